package duckdb

import (
	"context"
	"database/sql/driver"
	"slices"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/memtable"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// DuckDB's own INSERT OR IGNORE loses rows, and a duplicate's error aborts the
// transaction. So where the client cannot judge a key, the rows are evaluated
// first and their index expressions compared in SQL.

// evaluate returns a query for the rows as they would be stored, and the columns
// that it fixes: the given ones, and the defaults that keys need or sequences give.
func evaluate(table *backend.Table, columns []int, values []string, extra, from string) (query string, fixed []string) {
	var stored, generated []string
	for i := range table.Columns {
		c := &table.Columns[i]
		keyed := slices.ContainsFunc(table.Keys, func(k backend.Key) bool { return slices.Contains(k.Columns, i) })
		value, given := c.Default, slices.Index(columns, i)
		switch {
		case given >= 0 && !strings.EqualFold(values[given], "DEFAULT"):
			value = values[given]
		case c.Generated && keyed:
			generated = append(generated, c.Default+" AS "+rewrite.Quote(c.Name))
			continue
		case given < 0 && !keyed && !c.Sequence:
			continue
		case value == "":
			value = "NULL"
		}
		stored, fixed = append(stored, c.Typed(value)+" AS "+rewrite.Quote(c.Name)), append(fixed, c.Name)
	}
	query = "SELECT " + extra + strings.Join(stored, ", ") + from
	if generated != nil {
		query = "SELECT *, " + strings.Join(generated, ", ") + " FROM (" + query + ")"
	}
	return query, fixed
}

// insertFixed redirects an insert to the evaluated rows.
func insertFixed(insert rewrite.InsertSQL, fixed []string, from string) string {
	insert.Columns, insert.Values, insert.From = fixed, []string{rewrite.QuoteList(fixed)}, from
	return rewrite.DuckDB.Insert(insert)
}

// unclaimed is the condition that no row of the table, among those that others
// selects, has a key of the one row in dbsl_new.
func unclaimed(table *backend.Table, others string) string {
	var conditions []string
	for _, index := range indexesOf(table) {
		terms := make([]string, len(index))
		for i, expression := range index {
			terms[i] = expression + " = (SELECT " + expression + " FROM dbsl_new)"
		}
		conditions = append(conditions, "NOT EXISTS (FROM "+table.SQL+" WHERE "+strings.Join(terms, " AND ")+others+")")
	}
	return strings.Join(conditions, " AND ")
}

func (*session) GuardInsert(table *backend.Table, columns []int, insert rewrite.InsertSQL) string {
	row, fixed := evaluate(table, columns, insert.Values, "", "")
	return "WITH dbsl_new AS MATERIALIZED (" + row + ") " + insertFixed(insert, fixed, "dbsl_new WHERE "+unclaimed(table, ""))
}

func (*session) GuardUpdate(table *backend.Table, columns []int, update rewrite.ChangeSQL) string {
	columns, values := slices.Clone(columns), slices.Clone(update.Values)
	for i := range table.Columns {
		if c := &table.Columns[i]; !c.Generated && !slices.Contains(columns, i) {
			columns, values = append(columns, i), append(values, "dbsl_old."+rewrite.Quote(c.Name))
		}
	}
	match := strings.Join(update.Where, " AND ")
	row, _ := evaluate(table, columns, values, "", " FROM (FROM "+table.SQL+" WHERE "+match+") AS dbsl_old")
	update.Where = append(update.Where, unclaimed(table, " AND NOT ("+match+")"))
	return "WITH dbsl_new AS MATERIALIZED (" + row + ") " + rewrite.DuckDB.Change(update)
}

const stage = "temp.main.dbsl_stage"

func (*session) CanSkip(*backend.Table, int) (can, prefer bool) { return true, false }

func (*session) SkipSQL(insert *backend.Insert, source rewrite.Source) string {
	create, _ := stageSQL(insert, source, "row_number() OVER ()")
	return create
}

func stageSQL(insert *backend.Insert, source rewrite.Source, rowNumber string) (create string, fixed []string) {
	query, fixed := evaluate(insert.Table, insert.Columns, insert.SQL(source).Values, rowNumber+" AS dbsl_row, ", " FROM "+source.From)
	return "CREATE TEMP TABLE dbsl_stage AS " + query, fixed
}

// InsertSkipping evaluates the rows into a temporary table, which a rollback
// removes too, settles them there and inserts the survivors in input order.
func (s *session) InsertSkipping(ctx context.Context, insert *backend.Insert, skipping backend.Skipping) (outcome backend.Skipped, err error) {
	var fixed []string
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
	_, err = s.Send(ctx, insert.Rows.Select(memtable.RowNumber).Only(written), insert.Options, func(piece backend.Piece) (err error) {
		sql, args := backend.Bind(s, insertFixed(clauses, fixed, stage+" WHERE dbsl_row IN (FROM "+piece.From+") ORDER BY dbsl_row"), piece.Args)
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

func (s *session) settleStage(ctx context.Context, insert *backend.Insert) (memtable.RowSet, error) {
	from, to := insert.Rows.Bounds()
	stored := memtable.NewRowSet(to)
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
