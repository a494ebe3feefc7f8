package main

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/dbsl"
)

const (
	exitOK          = 0
	exitFailure     = 1
	exitUsage       = 2
	exitInput       = 3
	exitConnection  = 4
	exitUnknown     = 5
	exitAfterCommit = 6
	exitTimedOut    = 124 // as from timeout(1)
	exitInterrupted = 130
)

const exitCodeHelp = `Exit codes:
  0    success, also with skipped or rejected rows
  1    a statement or a check failed
  2    bad flags, arguments or settings
  3    bad input: a file, a row or a value
  4    the database could not be opened
  5    the connection broke during the commit; look at the table
  6    the rows are loaded, but writing the summary, --skipped or --rejects failed
  124  --timeout has passed, and the work was rolled back
  130  interrupted, and rolled back`

var errTimedOut = errors.New("--timeout has passed")

type (
	usageError      struct{ error }
	connectionError struct{ error }
)

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func exitCode(ctx context.Context, err error) int {
	switch {
	case errors.Is(err, dbsl.ErrOutcomeUnknown):
		return exitUnknown
	case is[*load.CommittedError](err):
		return exitAfterCommit
	case errors.Is(context.Cause(ctx), errTimedOut):
		return exitTimedOut
	case ctx.Err() != nil:
		return exitInterrupted
	case is[usageError](err) || is[infile.OptionError](err):
		return exitUsage
	case is[connectionError](err):
		return exitConnection
	case is[*infile.Error](err):
		return exitInput
	}
	return exitFailure
}

var (
	// strayPassword finds the password in a connection string that was typed in the wrong place.
	strayPassword = regexp.MustCompile(`(?i)(://[^:/@\s]*:)\S*(@)|((?:pwd|password)=)(?:\{[^}]*\}|[^;&\s]*)`)
	missingTable  = regexp.MustCompile(`(?i)(table|relation) .*does not exist|SQL0204N`)
)

// errorText returns an error as the user reads it.
func (a *app) errorText(err error, code int) string {
	switch code {
	case exitInterrupted:
		return "interrupted, and unfinished work was rolled back"
	case exitTimedOut:
		return "--timeout " + a.timeout.String() + " has passed, and unfinished work was rolled back"
	}
	message := strings.TrimPrefix(err.Error(), "dbsl: ")
	if code == exitFailure && a.source == nil && !is[*load.MissingTableError](err) && missingTable.MatchString(message) {
		message += "\nCheck the name and --db, or make the table from a file with 'dbsl load --create'."
	}
	for _, config := range []*cli_ini.Config{a.config, a.source} {
		if config != nil {
			message = config.Redact(message)
		}
	}
	lines := strings.Split(strayPassword.ReplaceAllString(message, "${1}${3}xxxxx${2}"), "\n")
	for i := range lines {
		lines[i] = printable(strings.ReplaceAll(lines[i], "\t", "  "))
	}
	return strings.Join(lines, "\n")
}
