package duckdb

import (
	"cmp"
	"context"
	"database/sql/driver"
	"slices"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// DuckDB's own INSERT OR IGNORE loses rows, and a duplicate's error aborts the
// transaction. So where the client cannot judge a key, the rows are evaluated
// first and their index expressions compared in SQL.

// evaluate returns a query for rows as they would be stored, and the columns that
// it fixes: the given ones, and the others that keys need or sequences fill.
// In an update those others keep the values that they have in from.
func evaluate(table *backend.Shape, verb sqltext.Verb, columns []int, values []string, extra, from string) (query string, fixed []int) {
	var stored, generated []string
	for i := range table.Columns {
		c := &table.Columns[i]
		keyed := table.InKey(i)
		value, given := cmp.Or(c.Default, "NULL"), slices.Index(columns, i)
		switch {
		case given >= 0 && !strings.EqualFold(values[given], "DEFAULT"):
			value = values[given]
		case c.Generated && keyed:
			generated = append(generated, c.Default+" AS "+sqltext.Quote(c.Name))
			continue
		case given < 0 && !keyed && !c.Sequence:
			continue
		case verb == sqltext.Update:
			value = sqltext.Quote(c.Name)
		}
		stored, fixed = append(stored, c.Typed(value)+" AS "+sqltext.Quote(c.Name)), append(fixed, i)
	}
	query = "SELECT " + extra + strings.Join(stored, ", ") + from
	if generated != nil {
		query = "SELECT *, " + strings.Join(generated, ", ") + " FROM (" + query + ")"
	}
	return query, fixed
}

// clashQuery is a render.Skipper's Clash.
func (t *table) clashQuery(columns []int, values []string, where string) (query string, evaluated []int) {
	table := &t.shape
	// An index is used only for a comparison with the marker itself.
	newValue := func(key *backend.Key, part int, expression string) string {
		if key.Opaque == "" {
			if given := slices.Index(columns, key.Columns[part]); given >= 0 && sqltext.IsSlot(values[given]) {
				return table.Columns[columns[given]].Typed(values[given])
			}
		}
		return "(SELECT " + expression + " FROM dbsl_new)"
	}
	list := "false"
	for k, index := range t.indexes {
		var terms []string
		for part, expression := range index {
			terms = append(terms, expression+" = "+newValue(&table.Keys[k], part, expression))
		}
		if where != "" {
			terms = append(terms, "("+where+") IS NOT TRUE")
		}
		list += " OR EXISTS (FROM " + table.SQL + " WHERE " + strings.Join(terms, " AND ") + ")"
	}
	verb, from := sqltext.Insert, ""
	if where != "" {
		verb, from = sqltext.Update, " FROM (FROM "+table.SQL+" WHERE "+where+")"
		list = "(" + list + ") AND EXISTS (SELECT 1" + from + ")" // an update of no row clashes with none
		list += t.unlessReferred(columns, from)
		for i, value := range values {
			if c := &table.Columns[columns[i]]; c.NotNull && sqltext.IsSlot(value) { // such a NULL fails in a duplicate too
				list += " AND " + c.Typed(value) + " IS NOT NULL"
			}
		}
	}
	row, fixed := evaluate(table, verb, columns, values, "", from)
	for _, c := range fixed {
		if given := slices.Index(columns, c); where == "" && (given < 0 || !sqltext.IsSlot(values[given])) {
			list, evaluated = list+", (SELECT "+sqltext.Quote(table.Columns[c].Name)+"::VARCHAR FROM dbsl_new)", append(evaluated, c)
		}
	}
	// A value that cannot be cast is an error in a duplicate too.
	for i, value := range values {
		if sqltext.IsSlot(value) {
			list += ", " + table.Columns[columns[i]].Typed(value) + " IS NULL"
		}
	}
	query = "SELECT " + list
	if strings.Contains(list, "FROM dbsl_new)") {
		query = "SELECT * FROM (WITH dbsl_new AS MATERIALIZED (" + row + ") " + query + ")"
	}
	return query, evaluated
}

const stage = "temp.main.dbsl_stage"

// stageWriter evaluates the rows into a temporary table, which a rollback
// removes too, settles them there and inserts the survivors in input order.
type stageWriter struct {
	table *table
	op    *backend.Op
}

func (stageWriter) Promise() backend.Promise {
	return backend.Promise{Skips: backend.SkipsLikeSingleRows}
}

func (w stageWriter) SQL(source sqltext.Source) []string {
	create, _ := w.stageSQL(source, "row_number() OVER ()")
	return []string{create}
}

func (w stageWriter) stageSQL(source sqltext.Source, rowNumber string) (create string, fixed []int) {
	columns, values := backend.ColumnsOf(w.op.Inserted()), render.InsertOver(w.op, source).Values
	query, fixed := evaluate(w.op.Shape, sqltext.Insert, columns, values, rowNumber+" AS dbsl_row, ", " FROM "+source.From)
	return "CREATE TEMP TABLE dbsl_stage AS " + query, fixed
}

func (w stageWriter) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	var insert sqltext.InsertSQL
	create := render.SetWriter{Op: w.op, Render: func(source sqltext.Source) string {
		sql, fixed := w.stageSQL(source, source.Columns[len(source.Columns)-1])
		insert = render.InsertOver(w.op, source)
		insert.Columns = w.op.Shape.NamesOf(fixed)
		return sql
	}}
	batch.Delivery.Degree = 1
	var staged backend.Result
	err := create.Write(ctx, u, backend.Batch{Rows: batch.Rows.Numbered(), Delivery: batch.Delivery}, &staged)
	out.NoteSQL(sqltext.Insert, staged.InsertSQL)
	out.Threads = max(out.Threads, staged.Threads)
	if err != nil {
		return err
	}
	written, err := w.survivors(ctx, u, batch.Rows)
	if err != nil {
		return err
	}
	out.SkipAllBut(batch.Rows, written)
	if duplicates := batch.Rows.Select(rowsource.RowNumber).Only(written.Complement()); duplicates.Len() > 0 {
		remove := render.SetWriter{Op: w.op, Render: func(numbers sqltext.Source) string {
			return "DELETE FROM " + stage + " WHERE dbsl_row IN (FROM " + numbers.From + ")"
		}}
		err = remove.Write(ctx, u, backend.Batch{Rows: duplicates, Delivery: batch.Delivery}, &staged)
	}
	insert.Values, insert.From = []string{sqltext.QuoteList(insert.Columns)}, stage
	if insert.Returning != "" || hasSubquery(w.op) { // otherwise the engine keeps the order, unless the user has switched that off
		insert.From += " ORDER BY dbsl_row"
	}
	if err == nil {
		err = render.Run(ctx, u, render.Bind(sqltext.DuckDB, backend.Writes, sqltext.DuckDB.Insert(insert), nil), out)
	}
	if err == nil {
		_, err = u.Exec(ctx, backend.Command{SQL: "DROP TABLE " + stage, Effect: backend.Writes})
	}
	return err
}

// survivors returns the staged rows that single-row inserts would write.
func (w stageWriter) survivors(ctx context.Context, u backend.Unit, rows rowsource.View) (rowsource.Set, error) {
	from, to := rows.Bounds()
	stored := rowsource.NewSet(to)
	var keys []*sift.Groups
	for _, index := range w.table.indexes {
		names, parts := make([]string, len(index)), make([]string, len(index))
		for i, expression := range index {
			names[i] = "dbsl_k" + strconv.Itoa(i)
			parts[i] = expression + " AS " + names[i]
		}
		key, list := strings.Join(names, ", "), strings.Join(parts, ", ")
		groups := sift.NewGroups(from)
		// The second column is the first row with the same key, or NULL if the table has it.
		query := "WITH keyed AS NOT MATERIALIZED (FROM (SELECT dbsl_row, " + list + " FROM " + stage + ") WHERE " + strings.Join(names, " IS NOT NULL AND ") + " IS NOT NULL)" +
			" SELECT dbsl_row, NULL FROM keyed JOIN (SELECT " + list + " FROM " + w.op.Shape.SQL + ") USING (" + key + ") UNION ALL" +
			" SELECT dbsl_row, leader FROM keyed JOIN (SELECT " + key + ", min(dbsl_row) AS leader FROM keyed GROUP BY ALL HAVING count(*) > 1)" +
			" USING (" + key + ") WHERE leader < dbsl_row"
		err := render.QueryEach(ctx, u, backend.Command{SQL: query}, func(row []driver.Value) error {
			if leader, ok := row[1].(int64); ok {
				groups.Join(int(row[0].(int64)), int(leader), to)
			} else {
				stored.Add(int(row[0].(int64)))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		keys = append(keys, groups)
	}
	return sift.Survivors(from, to, stored, keys), nil
}
