package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/go-dbsl/go-dbsl/cli_ini"
)

func (a *app) copyCommand() *cobra.Command {
	var f loadFlags
	var from string
	command := &cobra.Command{
		Use:   "copy --from DSN --table NAME [flags] [QUERY]",
		Short: "Copy a table or a query's result from another database, all or nothing",
		Long: `Copy rows from one database into a table of another: every row is written, or none.

QUERY is a query or a table's name in --from; by default it is --table. Values
arrive unchanged or are refused, and --create keeps their types.`,
		Example: `  dbsl copy --from postgres://me@localhost/shop --table items --create --key id
  dbsl copy --from duckdb:stock.duckdb --table items --modify "SELECT id, qty FROM stock"`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if from == "" || f.Table == "" {
				return usageError{errors.New("copy needs --from and --table")}
			}
			if len(args) > 0 {
				f.Query = args[0]
			}
			if err := f.check(command); err != nil {
				return err
			}
			return a.copyFrom(command.Context(), from, f)
		},
	}
	command.Flags().StringVar(&from, "from", "", "connection string `DSN` of the database to read")
	command.Flags().StringVarP(&f.Table, "table", "t", "", "`NAME` of the table to write")
	f.addWriteFlags(command)
	return command
}

func (a *app) copyFrom(ctx context.Context, from string, f loadFlags) (err error) {
	a.source, err = cli_ini.Load(from)
	if err != nil {
		return usageError{fmt.Errorf("--from: %w", err)}
	}
	if path := databaseFile(a.source); path != "" {
		if _, err := os.Stat(path); err != nil { // opening would make an empty database
			return adviseOnConnection(err, "--from")
		}
	}
	return a.withDatabase(ctx, func(db *sql.DB) error {
		if a.copiesBetweenLikeFiles() && f.Attach(ctx, db, databaseFile(a.source)) {
			return a.load(ctx, db, f)
		}
		return withOpen(ctx, from, "--from", func(source *sql.DB) error {
			f.From = source
			return a.load(ctx, db, f)
		})
	})
}

// copiesBetweenLikeFiles reports whether both databases are DuckDB's files, and have the same options.
func (a *app) copiesBetweenLikeFiles() bool {
	from, to := databaseFile(a.source), databaseFile(a.config)
	return from != "" && to != "" && a.source.DSN[len(from):] == a.config.DSN[len(to):]
}
