package gormdbsl

import (
	"database/sql/driver"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm/clause"

	"github.com/go-dbsl/go-dbsl/internal/into"
)

const typicalRowBytes = 200

// numbering is a copy of GORM's own SQL that also tells which rows it has written. PostgreSQL takes the rows
// one at a time, so a cell of each can put the row's number in a setting, for RETURNING to read.
type numbering struct {
	*batch
	// column holds those cells. typedNull gives their markers its type, and is never the result.
	column    int
	typedNull string

	query strings.Builder
	// rows counts the rows that have been numbered, and copied the bytes of GORM's SQL.
	rows, copied int
}

// newNumbering returns nil if the rows cannot be numbered.
func (p *plugin) newNumbering(b *batch) *numbering {
	stmt := b.db.Statement
	b.build(nil, []string{"INSERT"})
	table := strings.TrimPrefix(stmt.SQL.String(), "INSERT INTO ")
	isBareName := strings.HasSuffix(table, `"`+stmt.Table+`"`) && !strings.Contains(table, " ")
	if !p.onPostgres || !b.fitsGORM || len(b.fields) == 0 || !isBareName || slices.Contains(p.typeNames, stmt.Table) {
		return nil
	}
	for c, column := range b.values.Columns {
		if !slices.ContainsFunc(b.values.Values, func(row []any) bool { return !canCarryNumber(row[c]) }) {
			return &numbering{batch: b, column: c, typedNull: "(NULL::" + table + ")." + stmt.Quote(column)}
		}
	}
	return nil
}

// canCarryNumber reports whether a cell is plain text or a plain integer. Inside CASE a marker loses its
// column's domain, and pgx could then encode another value differently, such as a time or one with a String method.
func canCarryNumber(cell any) bool {
	bound, _ := boundValue(cell)
	v := reflect.Indirect(reflect.ValueOf(bound))
	isTextOrInteger := v.Kind() == reflect.String || v.CanInt() || v.CanUint()
	return isTextOrInteger && reflect.PointerTo(v.Type()).NumMethod() == 0
}

// Build stands in for the next row's cell in GORM's statement.
func (n *numbering) Build(builder clause.Builder) {
	n.copyRest()
	n.query.WriteString("CASE WHEN set_config('dbsl.row','" + strconv.Itoa(n.rows) + "',true) IS NULL THEN " + n.typedNull + " ELSE ")
	builder.AddVar(builder, n.values.Values[n.rows][n.column])
	n.copyRest()
	n.query.WriteString(" END")
	n.rows++
}

func (n *numbering) copyRest() {
	text := n.db.Statement.SQL.String()
	n.query.WriteString(text[n.copied:])
	n.copied = len(text)
}

// run reports false if GORM is to run its own SQL, since pgx has refused a value before the statement ran.
// The lost domain may be the cause: pgx takes an integer for a domain over text, but not for text.
func (n *numbering) run() (done bool) {
	written, err := n.send()
	if err != nil && strings.HasPrefix(err.Error(), "failed to encode args[") {
		return false
	}
	n.record(written, err)
	return true
}

// send notes what the statement returns for each model. It leaves GORM's own SQL in the statement, for the logger.
func (n *numbering) send() (written driver.RowsAffected, err error) {
	stmt, marked := n.db.Statement, slices.Clone(n.values.Values)
	for i := range marked {
		marked[i] = slices.Clone(marked[i])
		marked[i][n.column] = n
	}
	n.query.Grow(len(marked) * typicalRowBytes)
	n.build(marked, stmt.BuildClauses)
	n.copyRest()
	n.query.WriteString(",current_setting('dbsl.row')::int8")
	rows, err := stmt.ConnPool.QueryContext(stmt.Context, n.query.String(), stmt.Vars...)
	if err != nil {
		return 0, err
	}
	defer func() { _ = rows.Close() }() // Err tells all
	n.returned = make([]into.Row, len(marked))
	number, row := int64(0), make(into.Row, len(n.fields))
	var targets []any
	for i := range row {
		targets = append(targets, (*any)(&row[i]))
	}
	targets = append(targets, &number)
	for rows.Next() {
		err = rows.Scan(targets...)
		if err != nil {
			return 0, err
		}
		n.returned[number] = slices.Clone(row)
		written++
	}
	return written, rows.Err()
}
