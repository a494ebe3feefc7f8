// Package tablearg gives the fields of a statement's TABLE(?) the types that markers
// would have in their places, converts the arguments, and renders the SQL.
package tablearg

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/tablearg/fielduse"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Tables is how the arguments of a statement's TABLE(?) reach the server.
type Tables struct {
	statement *sqltext.Statement
	text      *Statement
	traits    *backend.Traits
	catalog   *catalog
	// occurrences has an entry for each TABLE(?). Those of one argument share it.
	arguments, occurrences []*argument
	// names holds, for each occurrence, what the statement calls each field.
	names [][]string
	// casts holds the references at which text takes another type.
	casts map[fielduse.Site]string
}

// Encode converts the arguments, once. Call Close also after an error.
func (ts *Tables) Encode(ctx context.Context, options rowsource.Options) error {
	for _, table := range ts.arguments {
		if err := table.encode(ctx, ts.traits, options); err != nil {
			return err
		}
	}
	return nil
}

// Stores returns the rows of each argument that Encode has converted.
func (ts *Tables) Stores() (stores []input.Rows) {
	for _, table := range ts.arguments {
		if table.rows != nil {
			stores = append(stores, table.rows)
		}
	}
	return stores
}

// Occurrences returns how often TABLE(?) stands in the statement.
func (ts *Tables) Occurrences() int { return len(ts.occurrences) }

// Rows returns what to send for an occurrence, after Encode.
func (ts *Tables) Rows(occurrence int) rowsource.View {
	return rowsource.All(ts.occurrences[occurrence].rows)
}

// Delivery adds to a statement's delivery what one occurrence allows.
func (ts *Tables) Delivery(occurrence int, delivery backend.Delivery) backend.Delivery {
	role := ts.text.uses[occurrence].role
	delivery.AnyOrder, delivery.AnyRepeats = role != fielduse.Listed, role == fielduse.Searched
	return delivery
}

// Columns returns the columns that travel for an occurrence, after Encode or [Assume].
func (ts *Tables) Columns(occurrence int) []vector.Column {
	return value.WireColumns(targetsOf(ts.occurrences[occurrence].sent))
}

// SQL renders the statement over a source for each occurrence, with slots for its markers.
func (ts *Tables) SQL(sources []sqltext.Source) string {
	subqueries := make([]string, len(sources))
	for i, source := range sources {
		subqueries[i] = selectFields(ts.names[i], ts.occurrences[i].sent, source)
	}
	return ts.text.render(subqueries, ts.casts)
}

// selectFields gives a memory table's columns their types, and the names that the statement has for them.
func selectFields(names []string, fields []field, source sqltext.Source) string {
	list := make([]string, len(fields))
	for i, f := range fields {
		value := cmp.Or(f.constant, source.Columns[i])
		if f.cast != "" {
			value = "CAST(" + value + " AS " + f.cast + ")"
		}
		list[i] = value + " AS " + sqltext.Quote(names[f.target.Field])
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM " + source.From
}

// Close frees the converted rows.
func (ts *Tables) Close() {
	for _, table := range ts.arguments {
		table.source.Close()
	}
	for _, store := range ts.Stores() {
		_ = store.Close() // the file has no name and nothing in it is wanted
	}
}

// WithRemedy adds the remedy to the server's complaint about types that do not
// go together. It changes e, and returns it.
func WithRemedy(e *fault.Error) *fault.Error {
	if slices.Contains([]string{"42804", "42818", "42821", "42883"}, e.State) {
		e.Err = fmt.Errorf("%w; if a field of TABLE(?) has the wrong type, %s", e.Err, likeRemedy)
	}
	return e
}
