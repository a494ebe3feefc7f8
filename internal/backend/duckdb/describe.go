package duckdb

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/engine"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// keptTables bounds the descriptions that a session keeps.
const keptTables = 256

// watched is a table's description. It still holds while the watcher, an [engine.WatchQuery], gives the same binding.
type watched struct {
	table      *table
	definition string
	watcher    *duckdb.Stmt // nil if it has to be looked up again
	binding    int64
}

func (d *watched) unwatch() {
	if d.watcher != nil {
		_ = d.watcher.Close() // it cannot fail
		d.watcher = nil
	}
}

func (s *session) Describe(ctx context.Context, inquiry backend.Inquiry) (backend.Table, error) {
	if d := s.tables.Get(inquiry.Name.String()); d != nil && inquiry.Age == backend.Cached {
		return d.table, nil
	}
	t, err := s.describe(uninterrupted(ctx), inquiry.Name)
	if inquiry.Use == backend.Reading && fault.StateOf(err) == fault.NotWritable {
		t, err = s.readView(uninterrupted(ctx), inquiry.Name)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (s *session) describe(ctx context.Context, name sqltext.Name) (*table, error) {
	if err := s.catchUp(ctx); err != nil {
		return nil, err
	}
	d := cmp.Or(s.tables.Get(name.String()), &watched{})
	var watchErr error
	if d.watcher != nil {
		var binding int64
		binding, watchErr = s.readWatcher(ctx, d)
		if watchErr == nil && binding == d.binding {
			return d.table, nil
		}
	}
	s.tables.Take(name.String())
	// The watcher fails if its table is gone, and that aborts a transaction.
	if watchErr != nil && s.conn.aborted() {
		d.unwatch()
		return nil, fmt.Errorf("%w: %w", fault.ErrStale, watchErr)
	}
	if err := s.lookUp(ctx, name, d); err != nil {
		d.unwatch()
		return nil, err
	}
	s.tables.Put(name.String(), d)
	return d.table, nil
}

func (s *session) readWatcher(ctx context.Context, d *watched) (binding int64, err error) {
	rows, err := d.watcher.QueryContext(ctx, nil)
	if err != nil {
		return 0, s.noted(err)
	}
	err = sqldriver.EachRow(rows, func(row []driver.Value) error {
		binding = row[0].(int64)
		return nil
	})
	return binding, err
}

// lookUp starts watching before it reads, so that no change falls between the two.
func (s *session) lookUp(ctx context.Context, name sqltext.Name, d *watched) (err error) {
	d.unwatch()
	current, err := s.readDefaults(ctx)
	if err != nil {
		return err
	}
	at, err := s.resolve(ctx, name, current)
	if err != nil {
		return err
	}
	d.watcher, err = s.prepare(ctx, engine.WatchQuery(at.sql()))
	if err != nil {
		return err
	}
	d.binding, err = s.readWatcher(ctx, d)
	if err != nil {
		return err
	}
	definition, err := queryValue[string](ctx, s, definitionQuery, at.database, at.schema, at.table)
	definition = at.sql() + definition + current.collation
	if err != nil || definition == d.definition {
		return err
	}
	d.table, err = s.readTable(ctx, at, definition)
	d.definition = definition
	return err
}

const ofTable = " WHERE database_name = $1 AND schema_name = $2 AND table_name = $3"

// definitionQuery gives the DDL that a description is made from as one text, so that a change shows.
const definitionQuery = `SELECT string_agg(sql, chr(10) ORDER BY sql) FROM (
	SELECT sql FROM duckdb_tables()` + ofTable + `
	UNION ALL SELECT sql FROM duckdb_indexes()` + ofTable + `
	UNION ALL SELECT sql FROM duckdb_triggers()` + ofTable + `
	UNION ALL SELECT table_name || constraint_text FROM duckdb_constraints()
		WHERE database_name = $1 AND schema_name = $2 AND lower(referenced_table) = lower($3))`

// defaults are the settings that a description depends on. collation is a COLLATE clause, or "".
type defaults struct{ database, searchPath, collation string }

// readDefaults has a query of its own, because DuckDB keeps no plan for one that reads a setting.
func (s *session) readDefaults(ctx context.Context) (d defaults, err error) {
	const query = "SELECT current_database(), current_setting('search_path'), current_setting('default_collation')"
	err = s.each(ctx, query, nil, func(row []driver.Value) error {
		d = defaults{database: row[0].(string), searchPath: row[1].(string)}
		if row[2] != "" {
			d.collation = " COLLATE " + row[2].(string)
		}
		return nil
	})
	return d, err
}

// place is where a table is.
type place struct{ database, schema, table string }

func (p place) sql() string { return sqltext.Quote(p.database, p.schema, p.table) }

// resolve finds a name as the binder would. Asking the binder itself would
// abort the user's transaction if there were no such table.
func (s *session) resolve(ctx context.Context, name sqltext.Name, current defaults) (place, error) {
	var found []place
	views := map[place]bool{}
	last := name[len(name)-1]
	err := s.each(ctx, `SELECT database_name, schema_name, table_name, false FROM duckdb_tables() WHERE lower(table_name) = lower($1)
		UNION ALL SELECT database_name, schema_name, view_name, true FROM duckdb_views() WHERE lower(view_name) = lower($1)`,
		[]any{last.Text}, func(row []driver.Value) error {
			at := place{row[0].(string), row[1].(string), row[2].(string)}
			found, views[at] = append(found, at), row[3].(bool)
			return nil
		})
	if err != nil {
		return place{}, err
	}
	same := func(a, b string) bool { return sqltext.DuckDB.Same(sqltext.Ident{Text: a}, b) }
	for _, entry := range current.schemas(name[:len(name)-1]) {
		for _, at := range found {
			switch {
			case !same(entry.database, at.database) || !same(entry.schema, at.schema) || !same(last.Text, at.table):
			case views[at]:
				return place{}, fault.New(fault.NotWritable, "%s is a view, which DuckDB cannot write to", name)
			default:
				return at, nil
			}
		}
	}
	return place{}, fault.New(fault.NoTable, "table %s does not exist", name)
}

// schemas returns those, in order, that a name with this qualifier is looked for in.
func (d defaults) schemas(qualifier sqltext.Name) []place {
	if len(qualifier) == 2 {
		return []place{{database: qualifier[0].Text, schema: qualifier[1].Text}}
	}
	database, path := d.database, []place{{database: "temp", schema: "main"}}
	for _, entry := range analyse.Names(sqltext.DuckDB, d.searchPath) {
		at := place{database: database, schema: entry[len(entry)-1].Text}
		if len(entry) > 1 {
			at.database = entry[0].Text
		}
		path = append(path, at)
	}
	path = append(path, place{database: database, schema: "main"})
	if len(qualifier) == 0 {
		return path
	}
	// One qualifier is a schema or a database.
	part := qualifier[0].Text
	path = slices.DeleteFunc(path, func(at place) bool {
		return !strings.EqualFold(at.schema, part) && !strings.EqualFold(at.database, part)
	})
	return append(path, place{database: database, schema: part}, place{database: part, schema: "main"})
}
