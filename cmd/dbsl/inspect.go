package main

import (
	"cmp"
	"database/sql"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/backend/db2"
	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

func (a *app) explainCommand() *cobra.Command {
	var rows int
	var as string
	command := &cobra.Command{
		Use:   `explain [flags] "STATEMENT"`,
		Short: "Show how an array statement would run, without writing",
		Example: `  dbsl explain --rows 1000000 "INSERT INTO items FROM TABLE ? ACCEPTING DUPLICATE KEYS"
  dbsl explain --as db2 --rows 500 "INSERT INTO items (id, name) VALUES (?, ?)"`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			asDb2 := strings.EqualFold(as, string(cli_ini.Db2))
			if as != "" && !asDb2 {
				return usageError{fmt.Errorf("--as is %q; it takes db2", as)}
			}
			if rows < 0 || rows > vector.MaxRows {
				return usageError{fmt.Errorf("--rows takes 0 to %d", vector.MaxRows)}
			}
			return a.withConnection(command.Context(), func(conn *sql.Conn) error {
				if asDb2 && a.config.Backend != cli_ini.Db2 {
					if err := bulk.WithRunner(conn, poseAsDb2); err != nil {
						return err
					}
				}
				report, err := dbsl.Explain(command.Context(), conn, args[0], rows)
				if err != nil {
					return err
				}
				return a.printPlan(report, rows)
			})
		},
	}
	command.Flags().IntVar(&rows, "rows", 1000, "plan for `N` rows")
	command.Flags().StringVar(&as, "as", "", "`db2` shows what Db2 would get, for a table of any database")
	completeWith(command, "as", string(cli_ini.Db2))
	return command
}

// poseAsDb2 has a connection plan its statements as Db2 would. From then on it can only explain them.
func poseAsDb2(r *bulk.Runner) error {
	r.Session = db2.Offline(r.Session, r.Settings)
	return nil
}

func (a *app) printPlan(report *dbsl.Report, rows int) error {
	lines := [][]string{
		{"rows", fmt.Sprint(rows)},
		{"route", withReason(report.Route, report.RouteReason)},
		{"variant", cmp.Or(report.Variant, "none")},
		{"degree", degree(report)},
	}
	lines = append(lines, directLines(report)...)
	label := "sql"
	for line := range strings.SplitSeq(report.SQL, "\n") {
		lines, label = append(lines, []string{label, strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", " ")}), ""
	}
	return printColumns(a.stdout, lines)
}

func (a *app) configCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "config",
		Short: "Print each setting, its value and where that comes from",
		Long: `Print each setting, its value and where that comes from: the connection string,
db2cli.ini ($DB2CLIINIPATH), an SAP profile ($DBSL_PROFILE) or the default.
The database is not opened.`,
		Example: `  dbsl config --db "duckdb:shop.duckdb?LOBFileThreshold=1048576"
  DB2CLIINIPATH=/etc/db2 dbsl config --db DSN=sales`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			if err := a.loadConfig(); err != nil {
				return err
			}
			var lines [][]string
			for _, entry := range a.config.Entries() {
				lines = append(lines, []string{entry.Name, entry.Value, entry.Source})
			}
			return printColumns(a.stdout, lines)
		},
	}
}
