package main

import (
	"bufio"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/delimited"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/script"
)

// maxScriptSize is the most SQL that is read from standard input.
const maxScriptSize = 16 << 20

// outputSize is the most bytes of a result that are written at a time.
const outputSize = 1 << 18

func (a *app) sqlCommand() *cobra.Command {
	var format, null string
	command := &cobra.Command{
		Use:   `sql [flags] "SQL"`,
		Short: "Run SQL and print its result",
		Long: `Run statements, separated by semicolons, and print their results: a table on a
terminal, CSV with a header otherwise. In CSV, NULL is an empty field and empty
text is "". Without an argument, or with -, the SQL is read from standard input.`,
		Example: `  dbsl sql "SELECT * FROM items ORDER BY id"
  dbsl sql "SELECT * FROM items" > items.csv
  dbsl sql < schema.sql`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			out := bufio.NewWriterSize(infile.WriterUntilDone(command.Context(), a.stdout), outputSize)
			if delimited.NeedsQuotes(null) {
				return usageError{fmt.Errorf("--null is %q; it takes text that needs no quotes, such as NULL", null)}
			}
			csv := &csvPrinter{Printer: delimited.Printer{Null: null}, out: out}
			printer, err := a.resultPrinter(format, csv)
			if err != nil {
				return err
			}
			text, err := a.readScript(command.Context(), args)
			if err != nil {
				return err
			}
			err = a.withConnection(command.Context(), func(conn *sql.Conn) error {
				return cmp.Or(script.Run(command.Context(), conn, text, printer), out.Flush())
			})
			if csv.emptyRows > 0 {
				a.tell("note: rows of nothing but NULLs (%d) are empty rows, which load passes over; give both commands --null NULL to keep them", csv.emptyRows)
			}
			return err
		},
	}
	command.Flags().StringVar(&format, "format", "", "`FORMAT`: table or csv (default: table on a terminal)")
	command.Flags().StringVar(&null, "null", "", "`TEXT` for NULL in CSV (default: an empty field)")
	completeWith(command, "format", "table", "csv")
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if message, _, _ := strings.Cut(err.Error(), "\n"); message != err.Error() || strings.Contains(message, ": -- ") {
			return errors.New(`SQL that starts with a comment reads as a flag: write dbsl sql -- "SQL", or give it on standard input`)
		}
		return err
	})
	return command
}

func (a *app) resultPrinter(format string, csv *csvPrinter) (script.Printer, error) {
	switch width := terminalWidth(a.stdout); {
	case format == "table" || format == "" && width > 0:
		return &tablePrinter{out: csv.out, width: width}, nil
	case format == "csv" || format == "":
		return csv, nil
	}
	return nil, usageError{fmt.Errorf("--format is %q; it takes table or csv", format)}
}

func (a *app) readScript(ctx context.Context, args []string) (string, error) {
	if len(args) == 1 && args[0] != "-" {
		return args[0], nil
	}
	if len(args) == 0 && isTerminal(a.stdin) {
		return "", usageError{errors.New("give the SQL as one argument, in quotes, or on standard input")}
	}
	text, err := infile.ReadText(ctx, a.stdin, maxScriptSize+1)
	if len(text) > maxScriptSize {
		return "", fmt.Errorf("the SQL is past the limit of %d MiB", maxScriptSize>>20)
	}
	return text, err
}
