package bulk

import (
	"database/sql/driver"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/memtable"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// joined is the argument of a TABLE(?).
type joined struct {
	fields []memtable.Field
	rows   *memtable.Table
}

// runWithTables runs a statement that reads TABLE(?). It is one statement for
// the server, however many rows its tables have. A query's rows are returned open.
func (x *execution) runWithTables() (rows driver.Rows, err error) {
	if err := x.checkLength(); err != nil {
		return nil, err
	}
	tables := map[int]joined{}
	defer func() {
		for _, table := range tables {
			_ = table.rows.Close() // as in dropRows
		}
	}()
	largest := 0
	for _, argument := range x.Statement.TableArguments {
		if _, done := tables[argument]; done {
			continue
		}
		table, err := x.encodeJoined(x.Args[argument])
		if err != nil {
			return nil, err
		}
		tables[argument], largest = table, max(largest, table.rows.Len())
	}
	x.planJoin(largest)
	s := x.Statement
	if !s.Writes() && x.Query {
		x.report.Attempts = 1
		err = x.sendTables(tables, nil, x.Args, func(sql string, args []any) (err error) {
			rows, err = x.Session.Query(x.ctx, sql, args...)
			return err
		})
		if err != nil && rows != nil {
			return nil, errors.Join(err, rows.Close())
		}
		return rows, err
	}
	return nil, x.retrying(func() error {
		x.returned = returnedRows{}
		return x.inUnit(true, func() error {
			return x.sendTables(tables, nil, x.Args, func(sql string, args []any) (err error) {
				x.written, err = x.execute(len(s.Returning) > 0 || s.Yields() && x.Query,
					func() (int64, error) { return x.Session.Exec(x.ctx, sql, args...) },
					func() (driver.Rows, error) { return x.Session.Query(x.ctx, sql, args...) })
				return err
			})
		})
	})
}

func (x *execution) planJoin(rows int) {
	x.chooseVariant(rows)
	x.goSerial("the statement reads TABLE(?) in input order")
	if x.send.Whole = true; x.traits.ServerDegree && x.send.Large {
		x.send.Degree, x.report.PlannedDegree, x.report.DegreeReason = 0, 0, "the server chooses, given "+rewrite.Cardinality
	}
}

func (x *execution) encodeJoined(argument any) (joined, error) {
	input, err := memtable.RowInput(argument)
	if err != nil {
		return joined{}, err
	}
	x.spent = x.spent || input.Streams()
	targets, err := input.NaturalTargets()
	if err != nil {
		return joined{}, err
	}
	for i := 0; x.traits.Natural != nil && i < len(targets); i++ {
		x.traits.Natural(&targets[i])
	}
	rows, err := input.Encode(x.ctx, targets, x.tableOptions())
	if err != nil {
		return joined{}, err
	}
	encoded, spilled := rows.Size()
	x.report.Rows += int64(rows.Len())
	x.report.BytesEncoded += encoded
	x.report.BytesSpilled += spilled
	return joined{input.Fields, rows}, nil
}

// sendTables sends the tables that follow those in selects, then calls run.
func (x *execution) sendTables(tables map[int]joined, selects []string, args []any, run func(sql string, args []any) error) error {
	s, occurrence := x.Statement, len(selects)
	if occurrence == len(s.TableArguments) {
		sql, args := backend.Bind(x.Session, s.WithTables(func(i int) string { return selects[i] }), args)
		x.report.SQL = sql
		return run(sql, args)
	}
	table, options := tables[s.TableArguments[occurrence]], x.send
	options.FirstSlot, options.Large = len(args), table.rows.Len() > x.Settings.ParallelThreshold
	threads, err := x.Session.Send(x.ctx, table.rows.View(), options, func(piece backend.Piece) error {
		x.reportPiece(piece)
		for i := range table.fields {
			if table.rows.Len() == 0 && table.fields[i].Dynamic() && x.dialect == rewrite.DuckDB {
				piece.Columns[i] = "NULL" // no value has shown a type, and this compares with any
			}
		}
		return x.sendTables(tables, append(selects, x.selectFields(occurrence, table.fields, piece)), slices.Concat(args, piece.Args), run)
	})
	x.report.ObservedDegree = max(x.report.ObservedDegree, threads)
	return err
}

// selectFields names a memory table's columns as the statement spells them.
func (x *execution) selectFields(occurrence int, fields []memtable.Field, piece backend.Piece) string {
	qualified, bare := x.Statement.Spellings(x.dialect, occurrence)
	list := make([]string, len(fields))
	for i := range fields {
		name := x.dialect.Fold(snakeCase(fields[i].Name))
		if fields[i].Tagged {
			name = x.dialect.Fold(fields[i].Name)
		}
		for _, spellings := range [][]string{bare, qualified} {
			if found, err := fields[i].Match(spellings); err == nil && found >= 0 {
				name = spellings[found]
			}
		}
		list[i] = piece.Columns[i] + " AS " + rewrite.Quote(name)
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM " + piece.From
}

// snakeCase turns ItemID into item_id.
func snakeCase(name string) string {
	var out strings.Builder
	letters := []rune(name)
	for i, r := range letters {
		if i > 0 && unicode.IsUpper(r) && letters[i-1] != '_' &&
			(!unicode.IsUpper(letters[i-1]) || i+2 < len(letters) && unicode.IsLower(letters[i+1])) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}
