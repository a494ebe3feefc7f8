package duckdb

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// table is a table as one session knows it.
type table struct {
	shape   backend.Shape
	session *session
	// indexes holds, for each key, the expressions that its index compares.
	indexes [][]string
	// sequences holds the names of those that the defaults use.
	sequences []string
	constraints
}

func (t *table) Shape() *backend.Shape { return &t.shape }

func (s *session) readView(ctx context.Context, name sqltext.Name) (*table, error) {
	t := &table{session: s}
	return t, s.each(ctx, "SELECT column_name, column_type FROM (DESCRIBE SELECT * FROM "+name.String()+")", nil, func(row []driver.Value) error {
		column := columnOfType(row[1].(string))
		column.Name = row[0].(string)
		t.shape.Columns = append(t.shape.Columns, column)
		return nil
	})
}

const columnsQuery = "SELECT column_name, data_type, is_nullable, coalesce(column_default, ''), is_generated FROM duckdb_columns()" +
	ofTable + " ORDER BY column_index"

func (s *session) readTable(ctx context.Context, d definition) (*table, error) {
	at, catalog := d.place, catalogReader{session: s}
	t := &table{session: s, shape: backend.Shape{Schema: at.schema, Name: at.table, SQL: at.sql(), Stores: []string{at.sql()}}}
	t.shape.BeforeStar, t.shape.ListsConstraints = sqltext.Quote(at.table), true
	columns, constraints := catalog.about(ctx, at, columnsQuery), catalog.about(ctx, at, constraintsQuery)
	if catalog.err != nil {
		return nil, catalog.err
	}
	collated := strings.Contains(fmt.Sprint(d.created, d.indexes, d.collation), "COLLATE ")
	for _, row := range columns {
		c := columnOfType(row[1].(string))
		c.Name, c.StoredType, c.NotNull, c.Default = row[0].(string), row[1].(string), !row[2].(bool), row[3].(string)
		c.Generated, c.Implicit, c.Collated = row[4].(bool), row[4].(bool), collated && c.Collation != ""
		t.addColumn(c)
	}
	for _, row := range constraints {
		t.addConstraint(at, row)
	}
	var indexed []int
	for _, row := range d.indexes {
		expressions := texts(row[1])
		indexed = append(indexed, t.named(strings.Join(expressions, ", "))...)
		if !row[2].(bool) {
			continue
		}
		if err := t.addIndex(ctx, row[0].(string), expressions); err != nil {
			return nil, err
		}
	}
	// To take a row out of an index, the engine decodes all the compressed text around it.
	indexesText := slices.ContainsFunc(t.shape.Columns, func(c backend.Column) bool {
		column := t.shape.Find(sqltext.DuckDB, sqltext.Ident{Text: c.Name})
		return c.SQLType == "VARCHAR" && (t.shape.InKey(column) || slices.Contains(indexed, column))
	})
	if t.shape.Referenced || indexesText {
		t.markReinserts(indexed)
	}
	for _, row := range d.triggers {
		t.addTrigger(row)
	}
	return t, t.findMacros(ctx)
}

func texts(list driver.Value) (out []string) {
	for _, item := range list.([]any) {
		out = append(out, item.(string))
	}
	return out
}

func (t *table) addColumn(c backend.Column) {
	tokens := sqltext.DuckDB.Tokens(c.Default)
	c.Sequence = !c.Generated && analyse.SequenceUses(tokens) > 0
	c.Generates = !c.Generated && analyse.Generates(sqltext.DuckDB, c.Default)
	c.FollowsOrder = !c.Generated && analyse.FollowsOrder(sqltext.DuckDB, tokens)
	if sequence, isCast := analyse.NextValueOf(c.Default); sequence != "" && !isCast && c.Type.Kind.IsInteger() {
		// The name is not resolved, so it must hold of every sequence that has it.
		c.Counter = &backend.Counter{Ahead: "SELECT 1::BIGINT FROM duckdb_sequences(), (SELECT max(" + sqltext.Quote(c.Name) + ") AS top FROM " + t.shape.SQL + ")" +
			" WHERE lower(sequence_name) = lower(" + sqltext.QuoteText(unqualified(sequence)) + ")" +
			" HAVING bool_and(increment_by > 0 AND NOT cycle AND (top IS NULL OR top <= coalesce(last_value, start_value - 1)))"}
	}
	// A vector at a time, two uses of one sequence would take their numbers in another order.
	for _, sequence := range analyse.Sequences(c.Default) {
		name := strings.ToLower(unqualified(sequence))
		if slices.Contains(t.sequences, name) {
			t.shape.Obstruct(backend.OnInsert, "the defaults use one sequence twice")
		}
		t.sequences = append(t.sequences, name)
	}
	t.shape.Checked = t.shape.Checked || c.Generated
	t.shape.Columns = append(t.shape.Columns, c)
}

// unqualified returns a sequence's name without its schema and quotes.
func unqualified(sequence string) string {
	return strings.Trim(sequence[strings.LastIndexByte(sequence, '.')+1:], `"`)
}

func (t *table) addKey(key backend.Key) {
	var compared []string
	for _, column := range key.Columns {
		compared = append(compared, t.compared(column))
	}
	t.shape.Keys, t.indexes = append(t.shape.Keys, key), append(t.indexes, compared)
}

// addReference is for a foreign key to the table itself.
func (t *table) addReference(columns, parent []int) {
	hasDefault := slices.ContainsFunc(columns, func(c int) bool { return t.shape.Columns[c].Default != "" })
	t.shape.References = append(t.shape.References, backend.Reference{Columns: columns, Parent: parent, HasDefault: hasDefault})
	t.shape.ChecksReferencesEarly = true
	t.shape.Obstruct(backend.OnDelete, "the table refers to itself, and DuckDB checks that only against earlier statements")
}

var triggerEvents = map[string]backend.Events{"INSERT": backend.OnInsert, "UPDATE": backend.OnUpdate, "DELETE": backend.OnDelete}

// addTrigger takes a trigger's event, and whether it is an AFTER or statement trigger.
func (t *table) addTrigger(row []driver.Value) {
	events := cmp.Or(triggerEvents[row[0].(string)], backend.OnAnyEvent)
	t.shape.Checked = true
	t.shape.Triggers |= events
	if row[1].(bool) {
		t.shape.Obstacles = append(t.shape.Obstacles, backend.AfterTrigger(events))
	} else {
		t.shape.Obstruct(events, "the table has a trigger")
	}
}

// findMacros counts a default as a sequence if it calls a macro or function of the user's, which may hide one.
func (t *table) findMacros(ctx context.Context) (err error) {
	for i := 0; err == nil && i < len(t.shape.Columns); i++ {
		c := &t.shape.Columns[i]
		if names := analyse.UnknownFunctions(sqltext.DuckDB, sqltext.DuckDB.Tokens(c.Default)); len(names) > 0 && !c.Generated {
			const query = "SELECT count(*) > 0 FROM duckdb_functions() WHERE NOT internal AND upper(function_name) IN (SELECT unnest(string_split($1, chr(10))))"
			c.DefaultCalls, err = queryValue[bool](ctx, t.session, query, strings.Join(names, "\n"))
			c.Sequence = c.Sequence || c.DefaultCalls
		}
	}
	drawing := slices.DeleteFunc(slices.Clone(t.shape.Columns), func(c backend.Column) bool { return !c.Sequence })
	if len(drawing) > 1 && slices.ContainsFunc(drawing, func(c backend.Column) bool { return c.DefaultCalls }) {
		t.shape.Obstruct(backend.OnInsert, "the defaults may use one sequence twice")
	}
	return err
}

func (t *table) compared(column int) string {
	return strings.TrimSpace(sqltext.Quote(t.shape.Columns[column].Name) + " " + t.shape.Columns[column].Collation)
}

func (t *table) addIndex(ctx context.Context, name string, expressions []string) error {
	key := backend.Key{Name: name}
	var compared []string
	for _, expression := range expressions {
		columns := t.named(expression)
		key.Columns = append(key.Columns, columns...)
		if _, plain := sqltext.DuckDB.ParseName(expression); plain && len(columns) == 1 && !t.shape.Columns[columns[0]].Generated {
			compared = append(compared, t.compared(columns[0]))
			continue
		}
		// Its type decides whether a collation could get between the expression and its index.
		sqlType, err := queryValue[string](ctx, t.session, "SELECT typeof((SELECT "+expression+" FROM "+t.shape.SQL+" LIMIT 0))")
		if err != nil {
			return err
		}
		key.Opaque = "it is on an expression"
		compared = append(compared, "("+expression+") "+columnOfType(sqlType).Collation)
	}
	// A generated column brings in those that it is computed from.
	for i := 0; i < len(key.Columns); i++ {
		if c := &t.shape.Columns[key.Columns[i]]; c.Generated {
			key.Columns = append(key.Columns, t.named(c.Default)...)
		}
	}
	t.shape.Keys, t.indexes = append(t.shape.Keys, key), append(t.indexes, compared)
	return nil
}

// named returns the columns that an expression may name.
func (t *table) named(expression string) (columns []int) {
	for _, id := range analyse.Identifiers(sqltext.DuckDB, expression) {
		if i := t.shape.Find(sqltext.DuckDB, id); i >= 0 {
			columns = append(columns, i)
		}
	}
	return columns
}
