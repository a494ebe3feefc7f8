// Command dbsl loads files into DuckDB, Db2 and PostgreSQL with one atomic array
// statement, runs SQL, and shows how the driver is set up and what it would do.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	_ "github.com/go-dbsl/go-dbsl/dbsl/db2"
	_ "github.com/go-dbsl/go-dbsl/dbsl/postgres"
)

const (
	envDatabase     = "DBSL_DB"
	defaultDatabase = "duckdb:dbsl.duckdb"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// app is what the subcommands share.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	database       string
	timeout        time.Duration
	// config is set once the connection string has been read, and source once that of --from has.
	config, source *cli_ini.Config
	// started is set once the command line has been accepted.
	started bool
}

// run runs a command line and returns its exit code.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.rootCommand()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	root.PersistentPreRunE = func(*cobra.Command, []string) error { return a.start(cancel) }
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	if !a.started {
		err = usageError{err}
	}
	code := exitCode(ctx, err)
	message := a.errorText(err, code)
	if code == exitUsage {
		message += fmt.Sprintf("\nSee '%s --help'.", command.CommandPath())
	} else if (command.Name() == "load" || command.Name() == "copy") && code != exitUnknown && code != exitAfterCommit {
		message = "nothing was loaded: " + message
	}
	a.tell("dbsl: %s", message)
	return code
}

// start follows an accepted command line. --timeout cancels the work just as Ctrl-C does.
func (a *app) start(cancel context.CancelCauseFunc) error {
	if a.timeout < 0 {
		return fmt.Errorf("--timeout is %s; it takes a length of time, such as 90s or 10m", a.timeout)
	}
	if a.timeout > 0 {
		time.AfterFunc(a.timeout, func() { cancel(errTimedOut) })
	}
	a.started = true
	return nil
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "dbsl",
		Short: "Bulk writes for DuckDB, Db2 and PostgreSQL",
		Long: `dbsl loads files with one atomic array statement, and shows what the dbsl driver does.

Connection strings:
  duckdb:PATH                               a database file; duckdb: alone is a throwaway one
  postgres://USER@HOST/DATABASE             PostgreSQL
  HOSTNAME=…;PORT=…;DATABASE=…;UID=…;PWD=…  Db2, as is DSN=name

` + exitCodeHelp,
		Example: `  dbsl load --create --key id --accept-duplicates items.csv
  dbsl sql "SELECT count(*) FROM items"
  dbsl explain --rows 1000000 "INSERT INTO items FROM TABLE ?"
  dbsl check --db postgres://me@localhost/shop`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	// The variable is not the flag's default, which --help would print with its password.
	root.PersistentFlags().StringVar(&a.database, "db", "", "connection string `DSN` (default $"+envDatabase+", or "+defaultDatabase+")")
	root.PersistentFlags().DurationVar(&a.timeout, "timeout", 0, "give up and roll back after `DURATION`, such as 90s or 10m (default: never)")
	root.AddCommand(a.loadCommand(), a.copyCommand(), a.sqlCommand(), a.explainCommand(), a.configCommand(), a.checkCommand())
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return "(unknown)"
}

// tell writes a line to standard error, where a failure has nowhere to be reported.
func (a *app) tell(format string, args ...any) {
	_, _ = fmt.Fprintf(a.stderr, format+"\n", args...)
}

func isTerminal(stream io.Reader) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// terminalWidth returns 0 for a stream that is no terminal.
func terminalWidth(stream io.Writer) int {
	file, ok := stream.(*os.File)
	if !ok || !isTerminal(file) {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return cmp.Or(width, 80)
}

// completeWith offers a flag's values to the shell.
func completeWith(command *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}
