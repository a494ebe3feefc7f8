package tablearg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/input/rowsarg"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/tablearg/fielduse"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// argument is the argument of a TABLE(?).
type argument struct {
	source *rowsarg.Argument
	input  *input.Input
	// like holds the columns that LIKE names, of the table likeName. It is nil without that clause.
	like     *backend.Shape
	likeName sqltext.Name

	fields []field
	// sent holds the fields that are columns of rows.
	sent []field
	rows input.Rows
}

func newArgument(ctx context.Context, rows any, mapper *input.Mapper, occurrence sqltext.TableArgument, tables *catalog) (*argument, error) {
	source, err := rowsarg.Open(ctx, rows, mapper)
	if err != nil {
		return nil, err
	}
	table := &argument{source: source, input: source.Input, likeName: occurrence.Like}
	if occurrence.Like == nil {
		return table, nil
	}
	table.like, err = likeColumns(occurrence, tables)
	if err != nil {
		return nil, err
	}
	slicesAreListed := source.Records != nil && !source.Records.AreMaps() && occurrence.Columns != nil
	if slicesAreListed && (len(table.like.Columns) > 1 || !source.FillsAlone(&table.like.Columns[0])) {
		table.input, err = source.Records.ByPosition(table.like.Names())
	}
	return table, err
}

// makeFields gives the input's fields the types that need no look at the statement.
func (t *argument) makeFields(traits *backend.Traits) error {
	if len(t.input.Fields) > vector.MaxColumns {
		return fault.New(fault.TooManyColumns, "%d fields are past the limit of %d", len(t.input.Fields), vector.MaxColumns)
	}
	t.fields = make([]field, len(t.input.Fields))
	for i := range t.fields {
		f := &t.fields[i]
		f.target.Field, f.target.Name = i, t.input.Fields[i].Name
		if t.source.Result != nil {
			f.column = t.source.Result.OwnColumn(i, traits)
			f.like = f.column != nil
		}
	}
	if t.like == nil {
		return nil
	}
	return t.takeTypes(t.like, t.likeName)
}

// name returns what the statement calls each field, and marks as used those that it names.
func (t *argument) name(d sqltext.Dialect, qualified, bare []string) []string {
	names := make([]string, len(t.fields))
	for i := range names {
		label := &t.input.Fields[i]
		names[i] = d.Fold(snakeCase(label.Name))
		if label.Tagged {
			names[i] = d.Fold(label.Name)
		}
		for _, spellings := range [][]string{bare, qualified} {
			found, err := label.Match(spellings)
			if found >= 0 {
				names[i] = spellings[found]
			}
			t.fields[i].used = t.fields[i].used || found >= 0 || err != nil
		}
	}
	return names
}

// snakeCase turns ItemID into item_id.
func snakeCase(name string) string {
	var out strings.Builder
	letters := []rune(name)
	for i, r := range letters {
		if i > 0 && unicode.IsUpper(r) && letters[i-1] != '_' {
			endsAcronym := i+2 < len(letters) && unicode.IsLower(letters[i+1]) // as in URLPath, but not IDs
			if endsAcronym || !unicode.IsUpper(letters[i-1]) {
				out.WriteByte('_')
			}
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}

// encode converts the fields that the statement uses.
func (t *argument) encode(ctx context.Context, traits *backend.Traits, options rowsource.Options) (err error) {
	for _, f := range t.fields {
		if !f.used {
			continue
		}
		t.setResultColumn(&f, traits)
		if err := f.setTarget(t.input, traits); err != nil {
			return err
		}
		// A result's date may be infinity, which only the server reads.
		f.target.ServerParses = f.target.ServerParses || t.source.Result != nil && isTime(f.target.Type.Kind)
		t.sent = append(t.sent, f)
	}
	if t.sent == nil { // the rows still count, so one column has to travel
		f := field{target: t.fields[0].target}
		f.findOwnType(t.input)
		if t.input.Blank(0) {
			f.target.Type = vector.Type{Kind: vector.Varchar}
		} else if err := f.setTarget(t.input, traits); err != nil {
			return err
		}
		t.sent = []field{f}
	}
	rows, targets, err := t.input.Encode(ctx, targetsOf(t.sent), options)
	t.rows = rows
	if e, ok := errors.AsType[*fault.Error](err); ok && errors.Is(e, value.ErrNeedsDriver) {
		e.Err = fmt.Errorf("%w; convert the value, or %s", e.Err, likeRemedy)
	}
	for i := 0; err == nil && i < len(targets); i++ {
		t.sent[i].target = targets[i]
		err = t.sent[i].setCast(traits.Typing)
	}
	return err
}

// setResultColumn tells a *sql.Rows which column a field's values are converted for.
func (t *argument) setResultColumn(f *field, traits *backend.Traits) {
	isStored := f.like || slices.ContainsFunc(f.meetings, func(m meeting) bool { return m.Manner == fielduse.Stored })
	switch result := t.source.Result; {
	case result == nil:
	case isStored && f.column != nil:
		result.StoreIn(f.target.Field, f.column, traits)
	default:
		result.CompareWith(f.target.Field, f.column, traits)
	}
}

func targetsOf(fields []field) []value.Target {
	targets := make([]value.Target, len(fields))
	for i := range fields {
		targets[i] = fields[i].target
	}
	return targets
}

// likeColumns returns, as a table, the columns that a LIKE names.
func likeColumns(occurrence sqltext.TableArgument, tables *catalog) (*backend.Shape, error) {
	columns, err := tables.columns(occurrence.Like)
	all := &backend.Shape{Columns: columns}
	if err != nil || occurrence.Columns == nil {
		return all, err
	}
	listed := &backend.Shape{}
	for _, id := range occurrence.Columns {
		i := all.Find(tables.traits.Dialect, id)
		if i < 0 {
			return nil, fault.New(fault.NoColumn, "table %s has no column %s", occurrence.Like, sqltext.Name{id})
		}
		listed.Columns = append(listed.Columns, columns[i])
	}
	return listed, nil
}

// takeTypes gives each field the column of its name.
func (t *argument) takeTypes(like *backend.Shape, name sqltext.Name) error {
	matched := false
	for i := range t.fields {
		column, err := t.input.Fields[i].Match(like.Names())
		if err != nil {
			return err
		}
		if len(t.fields) == 1 && len(like.Columns) == 1 {
			column = 0
		}
		if column >= 0 {
			t.fields[i].column, t.fields[i].like, matched = &like.Columns[column], true, true
		}
	}
	if !matched {
		return fault.New(fault.NoColumn, "no field matches a column of %s; for single values write TABLE(? LIKE %[1]s(column))", name)
	}
	return nil
}
