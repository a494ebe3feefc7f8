package bulk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/trace"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// join is how the arguments of a statement's TABLE(?) reach the server.
type join struct {
	// occurrences has an entry for each TABLE(?). Those of one argument share it.
	arguments, occurrences []*joined
	// names holds, for each occurrence, what the statement calls each field.
	names [][]string
	// casts holds the references at which text takes another type.
	casts map[trace.Site]string
}

// joined is the argument of a TABLE(?).
type joined struct {
	input  *convert.Input
	fields []joinedField
	// sent holds the fields that are columns of rows.
	sent []joinedField
	rows rowsource.Store
}

// newJoin settles the type of each field that the statement uses.
func newJoin(s *rewrite.Statement, args []any, tables *catalog) (*join, error) {
	traits := tables.session.Traits()
	j := &join{}
	if err := j.open(s, args, tables); err != nil {
		return nil, err
	}
	j.findUsed(s, traits.Dialect)
	asks := false
	for _, table := range j.arguments {
		for i := range table.fields {
			f := &table.fields[i]
			if !f.used {
				continue
			}
			f.classify(table.input)
			if !f.adapts(traits.Typing) {
				continue
			}
			asks = true
			// Only text may go by a cached description, and only where the query can run again.
			if !f.isText() || table.input.Streams() {
				tables.refresh()
			}
		}
	}
	if !asks {
		return j, nil
	}
	err := j.adapt(s, tables)
	if tables.cached() && (err != nil || j.castsText()) {
		tables.refresh()
		return newJoin(s, args, tables)
	}
	return j, err
}

// open reads the arguments' fields, and gives them their names and the columns that LIKE has for them.
func (j *join) open(s *rewrite.Statement, args []any, tables *catalog) error {
	dialect, occurrences := tables.session.Traits().Dialect, s.Tables()
	for i, occurrence := range occurrences {
		first := slices.IndexFunc(occurrences, func(o rewrite.TableArgument) bool {
			return o.Argument == occurrence.Argument && reflect.DeepEqual(o.Like, occurrence.Like) && slices.Equal(o.Columns, occurrence.Columns)
		})
		if first < i {
			j.occurrences = append(j.occurrences, j.occurrences[first])
		} else {
			table, err := newJoined(args[occurrence.Argument], occurrence, tables)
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
				return stateError("42P08", "an iterator is read once, so each TABLE(?) of argument %d needs the same LIKE", a.Argument+1)
			}
		}
	}
	return nil
}

func newJoined(argument any, occurrence rewrite.TableArgument, tables *catalog) (*joined, error) {
	input, err := convert.RowInput(argument)
	if err != nil {
		return nil, err
	}
	if len(input.Fields) > vector.MaxColumns {
		return nil, stateError(fault.TooManyColumns, "%d fields are past the limit of %d", len(input.Fields), vector.MaxColumns)
	}
	table := &joined{input: input, fields: make([]joinedField, len(input.Fields))}
	for i := range table.fields {
		table.fields[i].target.Field, table.fields[i].target.Name = i, input.Fields[i].Name
	}
	if occurrence.Like == nil {
		return table, nil
	}
	like, err := likeColumns(occurrence, tables)
	if err != nil {
		return nil, err
	}
	return table, table.takeTypes(like, occurrence.Like)
}

// name returns what the statement calls each field, and marks as used those that it names.
func (t *joined) name(d rewrite.Dialect, qualified, bare []string) []string {
	names := make([]string, len(t.fields))
	for i := range names {
		field := &t.input.Fields[i]
		names[i] = d.Fold(snakeCase(field.Name))
		if field.Tagged {
			names[i] = d.Fold(field.Name)
		}
		for _, spellings := range [][]string{bare, qualified} {
			found, err := field.Match(spellings)
			if found >= 0 {
				names[i] = spellings[found]
			}
			t.fields[i].used = t.fields[i].used || found >= 0 || err != nil
		}
	}
	return names
}

// findUsed marks the fields that the statement reads without naming them.
func (j *join) findUsed(s *rewrite.Statement, d rewrite.Dialect) {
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
func (j *join) adapt(s *rewrite.Statement, tables *catalog) error {
	traits := tables.session.Traits()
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

func (j *join) field(f trace.Field) *joinedField {
	return &j.occurrences[f.Occurrence].fields[f.Index]
}

// dropNamesakes leaves out the fields without a type whose names the statement has only for something else.
func (j *join) dropNamesakes(traced trace.Trace) {
	read := map[*joinedField]bool{}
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
func (j *join) shareMeetings(pairs [][2]trace.Field) {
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

// castsText reports whether any text takes another type.
func (j *join) castsText() bool {
	return len(j.casts) > 0 || slices.ContainsFunc(j.arguments, func(t *joined) bool {
		return slices.ContainsFunc(t.fields, func(f joinedField) bool { return f.cast != "" })
	})
}

func (j *join) close() {
	for _, table := range j.arguments {
		if table.rows != nil {
			_ = table.rows.Close() // the file has no name and nothing in it is wanted
		}
	}
}

// encode converts the fields that the statement uses.
func (t *joined) encode(ctx context.Context, traits *backend.Traits, open convert.Open) (err error) {
	for _, f := range t.fields {
		if !f.used {
			continue
		}
		if err := f.aim(t.input, traits); err != nil {
			return err
		}
		t.sent = append(t.sent, f)
	}
	if t.sent == nil { // the rows still count
		t.sent = []joinedField{t.fields[0].blank(t.input)}
	}
	rows, targets, err := t.input.Encode(ctx, targetsOf(t.sent), open)
	t.rows = rows
	if e, ok := errors.AsType[*fault.Error](err); ok && errors.Is(e, convert.ErrNeedsDriver) {
		e.Err = fmt.Errorf("%w; convert the value, or %s", e.Err, likeRemedy)
	}
	for i := 0; err == nil && i < len(targets); i++ {
		t.sent[i].target = targets[i]
		err = t.sent[i].finish(traits.Typing)
	}
	return err
}

func targetsOf(fields []joinedField) []convert.Target {
	targets := make([]convert.Target, len(fields))
	for i := range fields {
		targets[i] = fields[i].target
	}
	return targets
}

// selectFields gives a memory table's columns their types, and the names that the statement has for them.
func selectFields(names []string, fields []joinedField, piece backend.Piece) string {
	list := make([]string, len(fields))
	for i, f := range fields {
		value := cmp.Or(f.constant, piece.Columns[i])
		if f.cast != "" {
			value = "CAST(" + value + " AS " + f.cast + ")"
		}
		list[i] = value + " AS " + rewrite.Quote(names[f.target.Field])
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM " + piece.From
}

// snakeCase turns ItemID into item_id.
func snakeCase(name string) string {
	var out strings.Builder
	letters := []rune(name)
	for i, r := range letters {
		if i > 0 && unicode.IsUpper(r) && letters[i-1] != '_' &&
			(!unicode.IsUpper(letters[i-1]) || i+2 < len(letters) && unicode.IsLower(letters[i+1])) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}
