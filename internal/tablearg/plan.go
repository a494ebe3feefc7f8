package tablearg

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/tablearg/fielduse"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// New decides the type of each field that the statement uses. It asks the
// catalog about a table once at most, and only if the answer can matter.
func New(ctx context.Context, s *Statement, args []any, mapper *input.Mapper, traits *backend.Traits, describe Catalog) (*Tables, error) {
	ts := newTables(s, traits, describe)
	err := ts.open(ctx, args, mapper)
	if err == nil {
		err = ts.spreadMaps(ctx)
	}
	if err == nil {
		err = ts.chooseTypes()
	}
	if err == nil {
		return ts, nil
	}
	ts.Close()
	if slices.ContainsFunc(ts.arguments, func(table *argument) bool { return table.source.Started() }) {
		err = fault.Final(err)
	}
	return nil, err
}

// chooseTypes makes the fields anew from the arguments, and decides their types.
func (ts *Tables) chooseTypes() error {
	for _, table := range ts.arguments {
		if err := table.makeFields(ts.traits); err != nil {
			return err
		}
	}
	ts.names, ts.casts = nil, nil
	for i, table := range ts.occurrences {
		ts.names = append(ts.names, table.name(ts.traits.Dialect, ts.text.uses[i].qualified, ts.text.uses[i].bare))
	}
	ts.findUsed()
	for _, table := range ts.arguments {
		for i := range table.fields {
			if f := &table.fields[i]; f.used {
				f.findOwnType(table.input)
			}
		}
	}
	if len(ts.adapting()) == 0 {
		return nil
	}
	return ts.adapt()
}

func newTables(s *Statement, traits *backend.Traits, describe Catalog) *Tables {
	tables := &catalog{describe: describe, traits: traits, tables: map[string][]backend.Column{}, read: map[string]bool{}}
	return &Tables{statement: s.parsed, text: s, traits: traits, catalog: tables}
}

// adapting returns the used fields whose type depends on what they meet.
func (ts *Tables) adapting() (fields []*field) {
	for _, table := range ts.arguments {
		for i := range table.fields {
			if f := &table.fields[i]; f.used && f.adapts(ts.traits.Typing) {
				fields = append(fields, f)
			}
		}
	}
	return fields
}

// open finds the arguments, and the columns that LIKE has for them.
func (ts *Tables) open(ctx context.Context, args []any, mapper *input.Mapper) error {
	occurrences := ts.statement.TableArguments
	for i, occurrence := range occurrences {
		first := slices.IndexFunc(occurrences, func(o sqltext.TableArgument) bool {
			return o.Argument == occurrence.Argument && reflect.DeepEqual(o.Like, occurrence.Like) && slices.Equal(o.Columns, occurrence.Columns)
		})
		if first < i {
			ts.occurrences = append(ts.occurrences, ts.occurrences[first])
		} else {
			table, err := newArgument(ctx, args[occurrence.Argument], mapper, occurrence, ts.catalog)
			if err != nil {
				return err
			}
			ts.arguments, ts.occurrences = append(ts.arguments, table), append(ts.occurrences, table)
		}
	}
	for i, a := range occurrences {
		for k, b := range occurrences[:i] {
			if a.Argument == b.Argument && ts.occurrences[i] != ts.occurrences[k] && ts.occurrences[i].input.Streams() {
				return fault.New("42P08", "an iterator is read once, so each TABLE(?) of argument %d needs the same LIKE", a.Argument+1)
			}
		}
	}
	return nil
}

// findUsed marks the fields that the statement reads without naming them.
func (ts *Tables) findUsed() {
	var whole []bool
	for i, table := range ts.occurrences {
		for f := range table.fields {
			if !table.fields[f].used && whole == nil {
				whole = fielduse.Follow(ts.traits.Dialect, ts.statement, ts.names, noTables).Whole
			}
			table.fields[f].used = table.fields[f].used || whole[i]
		}
	}
}

// adapt gives the fields the types of what they meet in the statement.
func (ts *Tables) adapt() error {
	traced := fielduse.Follow(ts.traits.Dialect, ts.statement, ts.names, ts.catalog.forTrace)
	if ts.catalog.err != nil {
		return ts.catalog.err
	}
	for _, m := range traced.Meetings {
		f := ts.field(m.Field)
		f.meetings = append(f.meetings, meeting{m, ts.catalog.columnOf(m)})
	}
	ts.shareMeetings(traced.Pairs)
	ts.dropUnread(traced)
	ts.casts = map[fielduse.Site]string{}
	for _, f := range ts.adapting() {
		if err := f.adapt(ts.traits, ts.casts); err != nil {
			return err
		}
	}
	return nil
}

func (ts *Tables) field(f fielduse.Field) *field {
	return &ts.occurrences[f.Occurrence].fields[f.Index]
}

// dropUnread leaves out a field that has no SQL type, such as a map, if the name
// that seemed to mean it turns out to mean a column of another table.
func (ts *Tables) dropUnread(traced fielduse.Trace) {
	read := map[*field]bool{}
	for o, table := range ts.occurrences {
		for i := range table.fields {
			f := &table.fields[i]
			read[f] = read[f] || traced.Whole[o] || traced.Named[fielduse.Field{Occurrence: o, Index: i}]
		}
	}
	for f, isRead := range read {
		f.used = f.used && (isRead || f.own.Kind != sqltype.Other)
	}
}

// shareMeetings gives times that meet each other one type.
func (ts *Tables) shareMeetings(pairs [][2]fielduse.Field) {
	for changed := true; changed; {
		changed = false
		for _, pair := range pairs {
			a, b := ts.field(pair[0]), ts.field(pair[1])
			before := len(a.meetings) + len(b.meetings)
			a.learnFrom(b)
			b.learnFrom(a)
			changed = changed || len(a.meetings)+len(b.meetings) > before
		}
	}
}

// Assume stands in for [New] where there are no arguments, as in Explain. With
// no Go types to go by, it takes for text each field that LIKE gives no type.
// The result has Occurrences, Columns and SQL, but no rows.
func Assume(s *sqltext.Statement, traits *backend.Traits, describe Catalog) (*Tables, error) {
	ts := newTables(Read(traits.Dialect, s), traits, describe)
	for i := range s.TableArguments {
		names, fields, err := assumeFields(s, i, ts.catalog)
		if err != nil {
			return nil, err
		}
		ts.names = append(ts.names, names)
		ts.occurrences = append(ts.occurrences, &argument{sent: fields})
	}
	return ts, nil
}

// assumeFields returns the fields that Explain shows for an occurrence: those
// that the statement names, or else those that it is likely to have.
func assumeFields(s *sqltext.Statement, occurrence int, tables *catalog) (names []string, fields []field, err error) {
	dialect, table, like := tables.traits.Dialect, s.TableArguments[occurrence], &backend.Shape{}
	if table.Like != nil {
		like, err = likeColumns(table, tables)
		if err != nil {
			return nil, nil, err
		}
	}
	names, _ = fielduse.NamesUsed(dialect, s, occurrence)
	if len(names) == 0 && len(like.Columns) > 1 {
		names = like.Names()
	} else if len(names) == 0 {
		names = []string{dialect.Fold(input.ScalarName)}
	}
	fields = make([]field, len(names))
	for i, name := range names {
		f := &fields[i]
		f.target = value.Target{Field: i, Column: vector.Column{Name: name, Type: vector.Type{Kind: vector.Varchar}}}
		column := slices.IndexFunc(like.Columns, func(c backend.Column) bool {
			return strings.EqualFold(c.Name, name) || len(like.Columns) == 1 && len(names) == 1
		})
		if column >= 0 {
			f.column, f.like = &like.Columns[column], true
			f.copyRules()
			f.castToColumn()
		}
	}
	return names, fields, nil
}
