package duckdb

import (
	"cmp"
	"context"
	"database/sql/driver"
	"slices"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// DuckDB's own INSERT OR IGNORE loses rows, and a duplicate's error aborts the
// transaction. So where the client cannot judge a key, the rows are evaluated
// first and their index expressions compared in SQL.

// evaluate returns a query for rows as they would be stored, and the columns that
// it fixes: the given ones, and the others that keys need or sequences fill.
// Those others keep the values that they have in from if updating is set.
func evaluate(table *backend.Table, columns []int, values []string, extra, from string, updating bool) (query string, fixed []int) {
	var stored, generated []string
	for i := range table.Columns {
		c := &table.Columns[i]
		keyed := slices.ContainsFunc(table.Keys, func(k backend.Key) bool { return slices.Contains(k.Columns, i) })
		value, given := cmp.Or(c.Default, "NULL"), slices.Index(columns, i)
		switch {
		case given >= 0 && !strings.EqualFold(values[given], "DEFAULT"):
			value = values[given]
		case c.Generated && keyed:
			generated = append(generated, c.Default+" AS "+rewrite.Quote(c.Name))
			continue
		case given < 0 && !keyed && !c.Sequence:
			continue
		case updating:
			value = rewrite.Quote(c.Name)
		}
		stored, fixed = append(stored, c.Typed(value)+" AS "+rewrite.Quote(c.Name)), append(fixed, i)
	}
	query = "SELECT " + extra + strings.Join(stored, ", ") + from
	if generated != nil {
		query = "SELECT *, " + strings.Join(generated, ", ") + " FROM (" + query + ")"
	}
	return query, fixed
}

func (*session) ClashQuery(table *backend.Table, columns []int, values []string, where string) (query string, evaluated []int) {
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
	for k, index := range indexesOf(table) {
		var terms []string
		for part, expression := range index {
			terms = append(terms, expression+" = "+newValue(&table.Keys[k], part, expression))
		}
		if where != "" {
			terms = append(terms, "NOT ("+where+")")
		}
		list += " OR EXISTS (FROM " + table.SQL + " WHERE " + strings.Join(terms, " AND ") + ")"
	}
	from := ""
	if where != "" {
		from = " FROM (FROM " + table.SQL + " WHERE " + where + ")"
	}
	row, fixed := evaluate(table, columns, values, "", from, where != "")
	for _, c := range fixed {
		if given := slices.Index(columns, c); where == "" && (given < 0 || !sqltext.IsSlot(values[given])) {
			list, evaluated = list+", (SELECT "+rewrite.Quote(table.Columns[c].Name)+"::VARCHAR FROM dbsl_new)", append(evaluated, c)
		}
	}
	// A value that cannot be cast is an error in a duplicate too.
	for i, value := range values {
		if sqltext.IsSlot(value) {
			list += ", " + table.Columns[columns[i]].Typed(value) + " IS NULL"
		}
	}
	if query = "SELECT " + list; strings.Contains(list, "FROM dbsl_new)") {
		query = "SELECT * FROM (WITH dbsl_new AS MATERIALIZED (" + row + ") " + query + ")"
	}
	return query, evaluated
}

const stage = "temp.main.dbsl_stage"

func (*session) CanSkip(*backend.Table, int) (can, prefer bool) { return true, false }

func (*session) SkipSQL(insert *backend.Insert, source sqltext.Source) string {
	create, _ := stageSQL(insert, source, "row_number() OVER ()")
	return create
}

func stageSQL(insert *backend.Insert, source sqltext.Source, rowNumber string) (create string, fixed []int) {
	query, fixed := evaluate(insert.Table, insert.Columns, insert.SQL(source).Values, rowNumber+" AS dbsl_row, ", " FROM "+source.From, false)
	return "CREATE TEMP TABLE dbsl_stage AS " + query, fixed
}

// InsertSkipping evaluates the rows into a temporary table, which a rollback
// removes too, settles them there and inserts the survivors in input order.
func (s *session) InsertSkipping(ctx context.Context, insert *backend.Insert, skipping backend.Skipping) (outcome backend.Skipped, err error) {
	var fixed []int
	var clauses rewrite.InsertSQL
	_, err = s.Send(ctx, insert.Rows.Numbered(), insert.Options, func(piece backend.Piece) error {
		var create string
		create, fixed = stageSQL(insert, piece.Source, piece.Columns[len(piece.Columns)-1])
		clauses = insert.SQL(piece.Source)
		sql, args := backend.Bind(s, create, piece.Args)
		outcome.SQL = sql
		_, err := s.Exec(ctx, sql, args...)
		return err
	})
	if err != nil {
		return outcome, err
	}
	written, err := s.settleStage(ctx, insert)
	if err != nil {
		return outcome, err
	}
	copy(skipping.Written, written)
	clauses.Columns = nil
	for _, c := range fixed {
		clauses.Columns = append(clauses.Columns, insert.Table.Columns[c].Name)
	}
	clauses.Values = []string{rewrite.QuoteList(clauses.Columns)}
	_, err = s.Send(ctx, insert.Rows.Select(rowsource.RowNumber).Only(written), insert.Options, func(piece backend.Piece) (err error) {
		clauses.From = stage + " WHERE dbsl_row IN (FROM " + piece.From + ") ORDER BY dbsl_row"
		sql, args := backend.Bind(s, rewrite.DuckDB.Insert(clauses), piece.Args)
		if skipping.Returned == nil {
			outcome.Written, err = s.Exec(ctx, sql, args...)
			return err
		}
		rows, err := s.Query(ctx, sql, args...)
		if err == nil {
			outcome.Written, err = skipping.Returned(rows, 0, nil)
		}
		return err
	})
	if err == nil {
		_, err = s.Exec(ctx, "DROP TABLE "+stage)
	}
	return outcome, err
}

func (s *session) settleStage(ctx context.Context, insert *backend.Insert) (rowsource.Set, error) {
	from, to := insert.Rows.Bounds()
	stored := rowsource.NewSet(to)
	var keys []*sift.Groups
	for _, index := range indexesOf(insert.Table) {
		names, parts := make([]string, len(index)), make([]string, len(index))
		for i, expression := range index {
			names[i] = "dbsl_k" + strconv.Itoa(i)
			parts[i] = expression + " AS " + names[i]
		}
		key, list := strings.Join(names, ", "), strings.Join(parts, ", ")
		groups := sift.NewGroups(from)
		// The second column is the first row with the same key, or NULL if the table has it.
		err := backend.QueryEach(ctx, s, "WITH keyed AS (FROM (SELECT dbsl_row, "+list+" FROM "+stage+") WHERE "+strings.Join(names, " IS NOT NULL AND ")+" IS NOT NULL)"+
			" SELECT dbsl_row, NULL FROM keyed JOIN (SELECT "+list+" FROM "+insert.Table.SQL+") USING ("+key+") UNION ALL"+
			" SELECT dbsl_row, min(dbsl_row) OVER (PARTITION BY "+key+") AS leader FROM keyed QUALIFY leader < dbsl_row",
			nil, func(row []driver.Value) error {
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
	return sift.Settle(from, to, stored, keys), nil
}
