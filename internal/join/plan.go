package join

import (
	"reflect"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/trace"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// New settles the type of each field that the statement uses. It asks the
// catalog about a table once at most, and only if the answer can matter.
func New(s *rewrite.Statement, args []any, traits *backend.Traits, describe Catalog) (*Join, error) {
	j := &Join{statement: s, traits: traits}
	tables := &catalog{describe: describe, traits: traits}
	if err := j.open(s, args, tables); err != nil {
		return nil, err
	}
	j.findUsed(s, traits.Dialect)
	asks := false
	for _, table := range j.arguments {
		for i := range table.fields {
			f := &table.fields[i]
			if f.used {
				f.classify(table.input)
				asks = asks || f.adapts(traits.Typing)
			}
		}
	}
	if !asks {
		return j, nil
	}
	if err := j.adapt(s, tables); err != nil {
		return nil, err
	}
	return j, nil
}

// open reads the arguments' fields, and gives them their names and the columns that LIKE has for them.
func (j *Join) open(s *rewrite.Statement, args []any, tables *catalog) error {
	dialect, occurrences := tables.traits.Dialect, s.Tables()
	for i, occurrence := range occurrences {
		first := slices.IndexFunc(occurrences, func(o rewrite.TableArgument) bool {
			return o.Argument == occurrence.Argument && reflect.DeepEqual(o.Like, occurrence.Like) && slices.Equal(o.Columns, occurrence.Columns)
		})
		if first < i {
			j.occurrences = append(j.occurrences, j.occurrences[first])
		} else {
			table, err := newArgument(args[occurrence.Argument], occurrence, tables)
			if err != nil {
				return err
			}
			j.arguments, j.occurrences = append(j.arguments, table), append(j.occurrences, table)
		}
		qualified, bare := trace.Spellings(dialect, s, i)
		j.names = append(j.names, j.occurrences[i].name(dialect, qualified, bare))
	}
	for i, a := range occurrences {
		for k, b := range occurrences[:i] {
			if a.Argument == b.Argument && j.occurrences[i] != j.occurrences[k] && j.occurrences[i].input.Streams() {
				return fault.New("42P08", "an iterator is read once, so each TABLE(?) of argument %d needs the same LIKE", a.Argument+1)
			}
		}
	}
	return nil
}

// findUsed marks the fields that the statement reads without naming them.
func (j *Join) findUsed(s *rewrite.Statement, d rewrite.Dialect) {
	var whole []bool
	for i, table := range j.occurrences {
		for f := range table.fields {
			if !table.fields[f].used && whole == nil {
				whole = trace.Follow(d, s, j.names, func(rewrite.Name) []trace.CatalogColumn { return nil }).Whole
			}
			table.fields[f].used = table.fields[f].used || whole[i]
		}
	}
}

// adapt gives the fields the types of what they meet in the statement.
func (j *Join) adapt(s *rewrite.Statement, tables *catalog) error {
	traits := tables.traits
	traced := trace.Follow(traits.Dialect, s, j.names, tables.forTrace)
	if tables.err != nil {
		return tables.err
	}
	for _, m := range traced.Meetings {
		f := j.field(m.Field)
		f.meetings = append(f.meetings, meeting{m, tables.columnOf(m)})
	}
	j.shareMeetings(traced.Pairs)
	j.dropNamesakes(traced)
	j.casts = map[trace.Site]string{}
	for _, table := range j.arguments {
		for i := range table.fields {
			f := &table.fields[i]
			if !f.used || !f.adapts(traits.Typing) {
				continue
			}
			if err := f.adapt(traits, j.casts); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *Join) field(f trace.Field) *field {
	return &j.occurrences[f.Occurrence].fields[f.Index]
}

// dropNamesakes leaves out the fields without a type whose names the statement has only for something else.
func (j *Join) dropNamesakes(traced trace.Trace) {
	read := map[*field]bool{}
	for o, table := range j.occurrences {
		for i := range table.fields {
			f := &table.fields[i]
			read[f] = read[f] || traced.Whole[o] || traced.Named[trace.Field{Occurrence: o, Index: i}]
		}
	}
	for f, isRead := range read {
		f.used = f.used && (isRead || f.class != convert.Composite)
	}
}

// shareMeetings gives times that meet each other one type.
func (j *Join) shareMeetings(pairs [][2]trace.Field) {
	for changed := true; changed; {
		changed = false
		for _, pair := range pairs {
			a, b := j.field(pair[0]), j.field(pair[1])
			before := len(a.meetings) + len(b.meetings)
			a.learnFrom(b)
			b.learnFrom(a)
			changed = changed || len(a.meetings)+len(b.meetings) > before
		}
	}
}
