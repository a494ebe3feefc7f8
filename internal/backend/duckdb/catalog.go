package duckdb

import (
	"cmp"
	"context"
	"database/sql/driver"
	"regexp"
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
	constraints
}

func (t *table) Shape() *backend.Shape { return &t.shape }

type tableReader struct {
	*backend.Shape
	indexes   [][]string
	sequences []string
}

func (s *session) readView(ctx context.Context, name sqltext.Name) (*table, error) {
	t := &table{session: s}
	return t, s.each(ctx, "SELECT column_name, column_type FROM (DESCRIBE SELECT * FROM "+name.String()+")", nil, func(row []driver.Value) error {
		column := columnOfType(row[1].(string))
		column.Name = row[0].(string)
		t.shape.Columns = append(t.shape.Columns, column)
		return nil
	})
}

// sequenceCall finds a sequence's name, without its schema.
var sequenceCall = regexp.MustCompile(`(?:next|curr)val\('(?:[^']*\.)?"?([^'"]*)`)

// plainDraw is a default that is nothing but such a call.
var plainDraw = regexp.MustCompile(`^nextval\('(?:[^']*\.)?"?([^'"]*)"?'\)$`)

func (s *session) readTable(ctx context.Context, at place, definition string) (*table, error) {
	r := tableReader{Shape: &backend.Shape{Schema: at.schema, Name: at.table, SQL: at.sql(), Stores: []string{at.sql()}}}
	each := func(sql string, visit func([]driver.Value) error) error {
		return s.each(ctx, sql, []any{at.database, at.schema, at.table}, visit)
	}
	collated := strings.Contains(definition, "COLLATE ")
	err := each("SELECT column_name, data_type, is_nullable, coalesce(column_default, ''), is_generated FROM duckdb_columns()"+ofTable+" ORDER BY column_index",
		func(row []driver.Value) error {
			r.addColumn(row[0].(string), row[1].(string), row[2].(bool), row[3].(string), row[4].(bool), collated)
			return nil
		})
	if err != nil {
		return nil, err
	}
	err = each("SELECT constraint_type, constraint_name, constraint_column_names, coalesce(referenced_table, ''), referenced_column_names FROM duckdb_constraints()"+ofTable,
		func(row []driver.Value) error {
			r.addConstraint(row[0].(string), row[1].(string), texts(row[2]), row[3].(string), texts(row[4]))
			return nil
		})
	if err != nil {
		return nil, err
	}
	// Each expression's type decides whether a collation could get between it and its index.
	var unique [][]string
	err = each("SELECT list_prepend(index_name, expressions::VARCHAR[]) FROM duckdb_indexes()"+ofTable+" AND is_unique", func(row []driver.Value) error {
		unique = append(unique, texts(row[0]))
		return nil
	})
	for i := 0; err == nil && i < len(unique); i++ {
		err = r.addIndex(unique[i][0], unique[i][1:], func(expression string) (string, error) {
			return queryValue[string](ctx, s, "SELECT typeof((SELECT "+expression+" FROM "+r.SQL+" LIMIT 0))")
		})
	}
	if err == nil {
		err = each("SELECT event_manipulation, action_timing = 'AFTER' OR for_each = 'STATEMENT' FROM duckdb_triggers()"+ofTable, r.addTrigger)
	}
	if err == nil {
		err = r.findMacros(ctx, s)
	}
	r.Referenced = slices.Contains(strings.Split(definition, "\n"), referenceMark)
	if err != nil {
		return nil, err
	}
	t := &table{shape: *r.Shape, session: s, indexes: r.indexes}
	return t, t.readConstraints(ctx, at)
}

func texts(list driver.Value) (out []string) {
	for _, item := range list.([]any) {
		out = append(out, item.(string))
	}
	return out
}

func (r *tableReader) addColumn(name, sqlType string, nullable bool, defaultSQL string, generated, collated bool) {
	c := columnOfType(sqlType)
	c.Name, c.NotNull, c.Default = name, !nullable, defaultSQL
	c.Generated, c.Implicit, c.Collated = generated, generated, collated && c.Collation != ""
	tokens, _ := sqltext.DuckDB.Lex(defaultSQL) // the engine wrote it
	c.Sequence = !generated && analyse.SequenceUses(tokens) > 0
	c.Generates = !generated && analyse.Generates(sqltext.DuckDB, defaultSQL)
	c.FollowsOrder = !generated && analyse.FollowsOrder(sqltext.DuckDB, tokens)
	c.StoredType = sqlType
	if draw := plainDraw.FindStringSubmatch(defaultSQL); draw != nil && c.Type.Kind.IsInteger() {
		// The name is not resolved, so it must hold of every sequence that has it.
		c.Counter = &backend.Counter{Ahead: "SELECT 1::BIGINT FROM duckdb_sequences(), (SELECT max(" + sqltext.Quote(name) + ") AS top FROM " + r.SQL + ")" +
			" WHERE lower(sequence_name) = lower('" + draw[1] + "')" +
			" HAVING bool_and(increment_by > 0 AND NOT cycle AND (top IS NULL OR top <= coalesce(last_value, start_value - 1)))"}
	}
	// A vector at a time, two uses of one sequence would take their numbers in another order.
	for _, use := range sequenceCall.FindAllStringSubmatch(defaultSQL, -1) {
		name := strings.ToLower(use[1])
		if slices.Contains(r.sequences, name) {
			r.Obstruct(backend.OnInsert, "the defaults use one sequence twice")
		}
		r.sequences = append(r.sequences, name)
	}
	r.Checked = r.Checked || generated
	r.Columns = append(r.Columns, c)
}

func (r *tableReader) addConstraint(kind, name string, columns []string, referenced string, parent []string) {
	switch kind {
	case "PRIMARY KEY", "UNIQUE":
		key := backend.Key{Name: name, Primary: kind == "PRIMARY KEY", Columns: r.find(columns)}
		var compared []string
		for _, column := range key.Columns {
			compared = append(compared, r.compared(column))
		}
		r.Keys, r.indexes = append(r.Keys, key), append(r.indexes, compared)
	case "FOREIGN KEY", "CHECK":
		r.Checked = true
		if strings.EqualFold(referenced, r.Name) {
			r.addReference(r.find(columns), r.find(parent))
		}
	}
}

func (r *tableReader) find(names []string) (columns []int) {
	for _, name := range names {
		columns = append(columns, r.Find(sqltext.DuckDB, sqltext.Ident{Text: name}))
	}
	return columns
}

// addReference is for a foreign key to the table itself. An update may be a delete and an insert to the engine.
func (r *tableReader) addReference(columns, parent []int) {
	hasDefault := slices.ContainsFunc(columns, func(c int) bool { return r.Columns[c].Default != "" })
	r.References = append(r.References, backend.Reference{Columns: columns, Parent: parent, HasDefault: hasDefault})
	r.Obstruct(backend.OnUpdate|backend.OnDelete, "the table refers to itself, and DuckDB checks that only against earlier statements")
}

var triggerEvents = map[string]backend.Events{"INSERT": backend.OnInsert, "UPDATE": backend.OnUpdate, "DELETE": backend.OnDelete}

// addTrigger takes a trigger's event, and whether it is an AFTER or statement trigger.
func (r *tableReader) addTrigger(row []driver.Value) error {
	events := cmp.Or(triggerEvents[row[0].(string)], backend.OnAnyEvent)
	r.Checked = true
	r.Triggers |= events
	if row[1].(bool) {
		r.Obstacles = append(r.Obstacles, backend.AfterTrigger(events))
	} else {
		r.Obstruct(events, "the table has a trigger")
	}
	return nil
}

// findMacros counts a default as a sequence if it calls a macro or function of the user's, which may hide one.
func (r *tableReader) findMacros(ctx context.Context, s *session) (err error) {
	for i := 0; err == nil && i < len(r.Columns); i++ {
		c := &r.Columns[i]
		tokens, _ := sqltext.DuckDB.Lex(c.Default) // the engine wrote it
		if names := analyse.UnknownFunctions(sqltext.DuckDB, tokens); len(names) > 0 && !c.Generated {
			const query = "SELECT count(*) > 0 FROM duckdb_functions() WHERE NOT internal AND upper(function_name) IN (SELECT unnest(string_split($1, chr(10))))"
			c.DefaultCalls, err = queryValue[bool](ctx, s, query, strings.Join(names, "\n"))
			c.Sequence = c.Sequence || c.DefaultCalls
		}
	}
	drawing := slices.DeleteFunc(slices.Clone(r.Columns), func(c backend.Column) bool { return !c.Sequence })
	if len(drawing) > 1 && slices.ContainsFunc(drawing, func(c backend.Column) bool { return c.DefaultCalls }) {
		r.Obstruct(backend.OnInsert, "the defaults may use one sequence twice")
	}
	return err
}

func (r *tableReader) compared(column int) string {
	return strings.TrimSpace(sqltext.Quote(r.Columns[column].Name) + " " + r.Columns[column].Collation)
}

func (r *tableReader) addIndex(name string, expressions []string, typeOf func(string) (string, error)) error {
	key := backend.Key{Name: name}
	var compared []string
	for _, expression := range expressions {
		columns := r.named(expression)
		key.Columns = append(key.Columns, columns...)
		if _, plain := sqltext.DuckDB.ParseName(expression); plain && len(columns) == 1 && !r.Columns[columns[0]].Generated {
			compared = append(compared, r.compared(columns[0]))
			continue
		}
		sqlType, err := typeOf(expression)
		if err != nil {
			return err
		}
		key.Opaque = "it is on an expression"
		compared = append(compared, "("+expression+") "+columnOfType(sqlType).Collation)
	}
	// A generated column brings in those that it is computed from.
	for i := 0; i < len(key.Columns); i++ {
		if c := &r.Columns[key.Columns[i]]; c.Generated {
			key.Columns = append(key.Columns, r.named(c.Default)...)
		}
	}
	r.Keys, r.indexes = append(r.Keys, key), append(r.indexes, compared)
	return nil
}

// named returns the columns that an expression may name.
func (r *tableReader) named(expression string) (columns []int) {
	for _, id := range analyse.Identifiers(sqltext.DuckDB, expression) {
		if i := r.Find(sqltext.DuckDB, id); i >= 0 {
			columns = append(columns, i)
		}
	}
	return columns
}
