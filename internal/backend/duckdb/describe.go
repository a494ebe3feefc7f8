package duckdb

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"reflect"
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

// watched is a table's description. It still holds while the watcher, an [engine.WatchQuery], gives no later binding.
type watched struct {
	table      *table
	definition definition
	watcher    *duckdb.Stmt // nil if it has to be looked up again
	binding    int64
	// mayBeHidden says that a new table could take the name without the watcher's noticing.
	mayBeHidden bool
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
	if d.watcher != nil && !d.mayBeHidden {
		var binding int64
		binding, watchErr = s.readWatcher(ctx, d)
		if watchErr == nil && binding <= d.binding {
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

// lookUp watches a table, and describes it unless its definition is as before.
func (s *session) lookUp(ctx context.Context, name sqltext.Name, d *watched) (err error) {
	wasWatched := d.watcher != nil
	d.unwatch()
	catalog := catalogReader{session: s}
	current, tables := catalog.readDefaults(ctx), catalog.read(ctx, tablesQuery)
	at, err := current.resolve(name, tables, nil)
	// Views are read only if one may hide the table. Without a search path that takes a temporary
	// view, and the statement that makes one has ended the watch.
	if err != nil || !wasWatched || len(name) == 2 || current.searchPath != "" {
		at, err = current.resolve(name, tables, catalog.read(ctx, viewsQuery))
	}
	if err != nil || catalog.err != nil {
		return cmp.Or(catalog.err, err)
	}
	d.watcher, err = s.prepare(ctx, engine.WatchQuery(at.sql()))
	if err != nil {
		return err
	}
	d.binding, d.mayBeHidden = engine.LatestBinding(), current.searchesOtherDatabase(name, at)
	if !s.inTransaction && !s.inUnit { // the table may have changed before it was watched
		tables = catalog.read(ctx, tablesQuery)
	}
	found := definition{place: at, collation: current.collation}
	found.addTables(tables)
	found.indexes, found.triggers = catalog.about(ctx, at, indexesQuery), catalog.about(ctx, at, triggersQuery)
	if catalog.err != nil || reflect.DeepEqual(found, d.definition) {
		return catalog.err
	}
	d.table, err = s.readTable(ctx, found)
	d.definition = found
	return err
}

// defaults are the settings that a description depends on. collation is a COLLATE clause, or "".
type defaults struct{ database, searchPath, collation string }

// readDefaults has a query of its own, because DuckDB plans one that reads a setting for each run.
func (c *catalogReader) readDefaults(ctx context.Context) (d defaults) {
	for _, row := range c.read(ctx, "SELECT current_database(), current_setting('search_path'), current_setting('default_collation')") {
		d = defaults{database: row[0].(string), searchPath: row[1].(string)}
		if row[2] != "" {
			d.collation = " COLLATE " + row[2].(string)
		}
	}
	return d
}

// place is where a table is.
type place struct{ database, schema, table string }

func (p place) sql() string { return sqltext.Quote(p.database, p.schema, p.table) }

// placeOf reads a row's first columns.
func placeOf(row []driver.Value) place {
	return place{row[0].(string), row[1].(string), row[2].(string)}
}

// resolve finds a name as the binder would. Asking the binder itself would
// abort the user's transaction if there were no such table.
func (d defaults) resolve(name sqltext.Name, tables, views catalogRows) (place, error) {
	last := name[len(name)-1]
	same := func(a, b string) bool { return sqltext.DuckDB.Same(sqltext.Ident{Text: a}, b) }
	for _, entry := range d.schemas(name[:len(name)-1]) {
		for i, row := range slices.Concat(tables, views) {
			switch at := placeOf(row); {
			case !same(entry.database, at.database) || !same(entry.schema, at.schema) || !same(last.Text, at.table):
			case i >= len(tables):
				return place{}, fault.New(fault.NotWritable, "%s is a view, which DuckDB cannot write to", name)
			default:
				return at, nil
			}
		}
	}
	return place{}, fault.New(fault.NoTable, "table %s does not exist", name)
}

// searchesOtherDatabase reports whether a name is looked for in another database before it is found at a place.
// The temporary one does not count, since only this connection can change it.
func (d defaults) searchesOtherDatabase(name sqltext.Name, at place) bool {
	if len(name) > 1 && strings.EqualFold(name[0].Text, at.database) {
		return false
	}
	for _, entry := range d.schemas(name[:len(name)-1]) {
		inDatabase := strings.EqualFold(entry.database, at.database)
		if inDatabase && strings.EqualFold(entry.schema, at.schema) {
			break
		}
		if !inDatabase && entry.database != "temp" {
			return true
		}
	}
	return false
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
