package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

type loadFlags struct {
	load.Options
	skippedPath, rejectsPath string
	asJSON                   bool
}

func (a *app) loadCommand() *cobra.Command {
	var f loadFlags
	command := &cobra.Command{
		Use:   "load [flags] FILE...",
		Short: "Load CSV, TSV, JSON or Parquet files, all or nothing",
		Long: `Load files into a table with array statements: every row is written, or none.

Columns are matched by name, and their types decide how values are read. Files
may be packed with gzip, zstd, bzip2 or zip; - is standard input.`,
		Example: `  dbsl load --create --key id --accept-duplicates items.csv
  dbsl load --table coupon --null NA 2001q1.csv.gz 2001q2.csv.gz
  dbsl load --table items --modify --decimal-separator , --date-order dmy prices.csv
  produce | dbsl load --db postgres://me@localhost/shop --table events --json -`,
		RunE: func(command *cobra.Command, files []string) error {
			f.Files, f.Stdin = files, a.stdin
			if len(files) == 0 && f.Table != "" && !isTerminal(a.stdin) {
				f.Files = []string{infile.Standard}
			}
			if len(f.Files) == 0 {
				return usageError{errors.New("name a file to load, or - for standard input")}
			}
			if err := f.check(command); err != nil {
				return err
			}
			return a.withDatabase(command.Context(), func(db *sql.DB) error { return a.load(command.Context(), db, f) })
		},
	}
	flags := command.Flags()
	flags.StringVarP(&f.Table, "table", "t", "", "`NAME` of the table (default: the first file's)")
	f.addWriteFlags(command)
	flags.StringArrayVar(&f.Null, "null", nil, "unquoted `TEXT` that means NULL, as an empty field does; may be repeated")
	flags.StringVar(&f.Format, "format", "", "`FORMAT`: csv, tsv, jsonl, json or parquet (default: by name and content)")
	flags.StringVar(&f.Encoding, "encoding", "", "`NAME` of the text's encoding, such as windows-1252 (default: UTF-8)")
	flags.StringVar(&f.Delimiter, "delimiter", "", "`CHARACTER` between fields, or tab (default: detected)")
	flags.BoolVar(&f.NoQuotes, "no-quotes", false, "take double quotes for ordinary text")
	flags.BoolVar(&f.Quotes, "quotes", false, "have double quotes enclose fields also with --escape backslash and tabs")
	flags.StringVar(&f.Escape, "escape", "", "`STYLE` of escapes: backslash, as MySQL and PostgreSQL's text format write them, or none (default: ask in doubt)")
	flags.StringVar(&f.Binary, "binary", "", "`STYLE` of binary fields with backslashes: escape, as under PostgreSQL's bytea_output = escape, or raw")
	flags.IntVar(&f.HeaderLine, "header-line", 0, "the header is on line `N` (default: detected)")
	flags.StringSliceVar(&f.Columns, "columns", nil, "`NAMES` of the fields of a file without a header")
	flags.StringVar(&f.DecimalSeparator, "decimal-separator", "", "`MARK` before the decimals: . or ,")
	flags.StringVar(&f.DateOrder, "date-order", "", "`ORDER` of dates such as 03/04/2026: dmy, mdy or ymd")
	flags.StringVar(&f.TimeZone, "time-zone", "", "`ZONE` of times without an offset, such as Europe/Berlin")
	completeWith(command, "format", "csv", "tsv", "jsonl", "json", "parquet")
	completeWith(command, "escape", "backslash", "none")
	completeWith(command, "binary", "escape", "raw")
	completeWith(command, "date-order", "dmy", "mdy", "ymd")
	completeWith(command, "decimal-separator", ".", ",")
	completeWith(command, "encoding", "utf-8", "windows-1252", "utf-16le")
	return command
}

// addWriteFlags adds those that load and copy share.
func (f *loadFlags) addWriteFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.BoolVar(&f.Create, "create", false, "create the table if it is missing, with types that fit every value")
	flags.BoolVar(&f.AddColumns, "add-columns", false, "add the columns that the table lacks, and take files whose columns differ")
	flags.StringSliceVar(&f.Key, "key", nil, "`COLUMNS` of the new table's primary key, or of the unique key that --modify matches by")
	flags.StringArrayVar(&f.Type, "type", nil, "`COLUMN=TYPE` for a new column, such as version=TEXT; may be repeated")
	flags.StringSliceVar(&f.Ignore, "ignore", nil, "`NAMES` of fields to leave out")
	flags.BoolVar(&f.AcceptDuplicates, "accept-duplicates", false, "skip rows whose unique key is taken; the first one wins")
	flags.BoolVar(&f.Modify, "modify", false, "insert or update by primary key, or by --key; the last one wins")
	flags.BoolVar(&f.OnlyChanged, "only-changed", false, "with --modify, leave alone the rows that would not change")
	flags.BoolVar(&f.DeleteMissing, "delete-missing", false, "with --modify, delete the stored rows whose key the input lacks")
	flags.StringVar(&f.DeleteWhere, "delete-where", "", "SQL `CONDITION` that limits --delete-missing to a part of the table")
	flags.IntVar(&f.RejectLimit, "reject-limit", 0, "leave out up to `N` bad rows; with one more, nothing is loaded")
	flags.StringVar(&f.rejectsPath, "rejects", "", "write the rejected rows to `FILE`, or to numbered files where headers differ, and their causes to FILE"+causesSuffix)
	flags.StringVar(&f.skippedPath, "skipped", "", "list the skipped lines in `FILE`, or - for standard output")
	flags.BoolVar(&f.KeepIDs, "keep-ids", false, "store the input's ids, also in a GENERATED ALWAYS column, and move their sequences past them")
	flags.BoolVar(&f.Direct, "direct", false, "check foreign keys and build indexes once for all rows; may lock the table and its parents against everyone")
	flags.BoolVar(&f.Round, "round", false, "round values that have more decimals than their column")
	flags.BoolVar(&f.DryRun, "dry-run", false, "do the whole load, and roll it back")
	flags.BoolVar(&f.asJSON, "json", false, "print the summary as JSON")
}

func (f *loadFlags) check(command *cobra.Command) error {
	switch {
	case f.rejectsPath != "" && !command.Flags().Changed("reject-limit"):
		return usageError{errors.New("--rejects needs --reject-limit")}
	case f.rejectsPath == "-":
		return usageError{errors.New("--rejects needs a file's name")}
	case command.Flags().Changed("delete-where") && strings.TrimSpace(f.DeleteWhere) == "": // as from a variable that is not set
		return usageError{errors.New("--delete-where is empty: leave it out to mean the whole table")}
	case command.Flags().Changed("key") && len(f.Key) == 0:
		return usageError{errors.New("--key is empty: name its columns, or leave it out")}
	}
	return f.Check()
}

func (a *app) load(ctx context.Context, db *sql.DB, f loadFlags) error {
	f.Spill = rowsource.Options{Threshold: a.config.Settings.LOBFileThreshold, TempDir: a.config.Settings.TempDir}
	lists := &outputs{app: a, inputs: f.Files}
	defer lists.close()
	if err := lists.openAll(ctx, &f); err != nil {
		return err
	}
	bar := startProgress(a.stderr)
	f.Progress = bar.update
	summary, err := load.Load(ctx, db, f.Options)
	bar.stop()
	if summary == nil {
		return err
	}
	for _, note := range summary.Notes {
		a.tell("note: %s", printable(note))
	}
	show := f.printSummary
	if f.asJSON {
		show = printJSONSummary
	}
	if printErr := errors.Join(lists.finish(), show(a.stdout, summary)); err == nil && printErr != nil && f.DryRun {
		return printErr
	} else if err == nil && printErr != nil {
		return &load.CommittedError{Err: fmt.Errorf("writing the summary or a list failed: %w", printErr)}
	}
	return err
}
