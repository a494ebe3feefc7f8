// Package infer finds the table that --create makes: the narrowest types that keep every value.
package infer

import (
	"context"
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/colname"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/source"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Options say what the flags have fixed.
type Options struct {
	// Key holds the columns of the primary key.
	Key   []string
	Types Types
}

// Types holds the values of --type.
type Types []string

// typeOption takes such a value apart, and lets nothing but a type's name into the SQL.
var typeOption = regexp.MustCompile(`^(.+)= *([A-Za-z][\w .]*(?:\([\w ,]+\)[\w ]*)?(?:\[\d*\])*)$`)

// IsTypeOption reports whether Types may hold a text.
func IsTypeOption(text string) bool { return typeOption.MatchString(text) }

// Of returns the type that is given for a column, or "".
func (t Types) Of(name string) (sqlType string) {
	for _, option := range t {
		if parts := typeOption.FindStringSubmatch(option); colname.Loose(parts[1]) == colname.Loose(name) {
			sqlType = parts[2]
		}
	}
	return sqlType
}

// Column is a column of the new table.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Reading tells how a comma or a point was read, or which value has made the column text.
	Reading string `json:"reading"`
}

type inference struct {
	*source.Set
	Options
	// stored is the table that gains the columns, or nil if it is to be created.
	stored *backend.Shape
	// names and profiles have an element for each position.
	names    []string
	profiles []profile
	// tails holds the cells of each source's last rows.
	tails map[*source.Source][][]string
}

// Definition is the new table.
type Definition struct {
	Columns []Column
	// ColumnsSQL and KeySQL are what CREATE TABLE takes in parentheses. KeySQL is "" without a key.
	ColumnsSQL, KeySQL string
}

// Table looks at all the sources.
func Table(ctx context.Context, sources *source.Set, options Options) (table *Definition, err error) {
	err = sources.WithAllFields(ctx, func() (err error) {
		table, err = tableOf(ctx, sources, options)
		return err
	})
	return table, err
}

func tableOf(ctx context.Context, sources *source.Set, options Options) (*Definition, error) {
	in := &inference{Set: sources, Options: options, tails: map[*source.Source][][]string{}}
	if err := in.findNames(); err != nil {
		return nil, err
	}
	key, err := colname.KeyColumns(in.names, in.Key)
	if err != nil {
		return nil, infile.OptionErrorf("%w", err)
	}
	if err := in.findProfiles(ctx, key); err != nil {
		return nil, err
	}
	if err := in.settleSizes(ctx, key); err != nil {
		return nil, err
	}
	table := &Definition{}
	lines, keyNames := make([]string, len(in.names)), make([]string, len(key))
	for position, name := range in.names {
		column := in.profiles[position].column(in.Dialect, in.folded(name), in.Types.Of(name))
		table.Columns = append(table.Columns, column)
		lines[position] = sqltext.Quote(column.Name) + " " + column.Type
		if place := slices.Index(key, position); place >= 0 {
			lines[position] += " NOT NULL"
			keyNames[place] = column.Name
		}
	}
	if len(key) > 0 {
		table.KeySQL = primaryKey(in.Dialect, keyNames)
	}
	table.ColumnsSQL = strings.Join(lines, ", ")
	return table, nil
}

// folded returns a plain name as the server would store it, so that SQL can use it without quotes. The same kind of server has done that already.
func (in *inference) folded(name string) string {
	if !colname.IsPlain(name) || in.Query != nil && in.Query.Dialect == in.Dialect {
		return name
	}
	return in.Dialect.Fold(name)
}

func primaryKey(d sqltext.Dialect, columns []string) string {
	key := "PRIMARY KEY (" + sqltext.QuoteList(columns) + ")"
	if d == sqltext.Db2 {
		return key + " ENFORCED" // which is not the default in Db2 Warehouse
	}
	return key
}

// longestNames holds the most bytes in a column's name. PostgreSQL would cut a longer one.
var longestNames = map[sqltext.Dialect]int{sqltext.Postgres: 63, sqltext.Db2: 128}

// findNames gathers the names to load, in the order that they appear, and gives each a position.
func (in *inference) findNames() error {
	if err := in.IgnoreFields(); err != nil {
		return err
	}
	for _, src := range in.Sources {
		earlier := in.names
		for _, f := range src.Fields {
			if most := longestNames[in.Dialect]; most > 0 && f.IsLoaded() && len(f.Name) > most {
				return src.Fault(f.Line, f.Name, fmt.Errorf(
					"the name is past the server's limit of %d bytes; --columns with --header-line renames a CSV file's columns", most))
			}
			found, unclear := colname.Match(earlier, f.Name)
			repeats := slices.ContainsFunc(in.names, func(name string) bool { return strings.EqualFold(name, f.Name) })
			if f.IsLoaded() && !repeats && found < 0 && unclear == nil {
				in.names = append(in.names, f.Name)
			}
		}
	}
	for _, option := range in.Types {
		others := slices.DeleteFunc(slices.Clone(in.names), func(name string) bool { return Types{option}.Of(name) != "" })
		named := typeOption.FindStringSubmatch(option)[1]
		if len(others) != len(in.names)-1 && in.storedColumn(named) == nil {
			return infile.OptionErrorf("--type names %q, but takes one of these: %s", named, colname.List(in.names))
		}
	}
	_, err := in.AssignPositions(in.names)
	return err
}

func (in *inference) findProfiles(ctx context.Context, key []int) (err error) {
	for again := true; again && err == nil; {
		again, err = in.observe(ctx)
	}
	for i := 0; i < len(in.Sources) && err == nil; i++ {
		err = checkTail(ctx, in.Sources[i], in.tails[in.Sources[i]])
	}
	for i := 0; i < len(key) && err == nil; i++ {
		err = in.keepKeysApart(ctx, key[i])
	}
	return err
}

// declare starts each profile from the types that the sources give.
func (in *inference) declare() {
	in.profiles = make([]profile, len(in.names))
	for _, f := range in.LoadedFields() {
		p, stored := &in.profiles[f.Position], in.storedColumn(f.Name)
		if q := in.Query; q != nil {
			*p = profileOf(q.Types[q.FieldAt(f.Position)], q.Dialect, in.Dialect)
			p.unsized = p.unsized && stored == nil
			continue
		}
		p.undeclared = p.undeclared || f.Declared == "" || p.declared != "" && p.declared != f.Declared
		p.declared = f.Declared
		if f.Declared == "VARCHAR" || f.Declared == "BLOB" || in.Types.Of(in.names[f.Position]) != "" || showsNoLocale(stored) {
			p.family = familyText
		} else if f.JSON&source.JSONNested != 0 {
			p.family = max(p.family, familyJSON) // text from another file stays text
		}
	}
}

// observe makes the profiles anew, and reports whether they rest on a wrong reading of some ambiguous value.
func (in *inference) observe(ctx context.Context) (again bool, err error) {
	in.declare()
	clear(in.tails)
	if in.Query != nil {
		return false, nil
	}
	if err := in.observeValues(ctx); err != nil {
		return false, err
	}
	commas := slices.ContainsFunc(in.profiles, func(p profile) bool { return p.family == familyNumber && p.decimalComma })
	for _, f := range in.LoadedFields() {
		p := &in.profiles[f.Position]
		p.fitNotFinite(in.Dialect)
		isCode := in.Mark == 0 && !p.decimalComma && (p.spaced || p.dotted && !commas)
		if p.family == familyText || isCode { // text says nothing about numbers and dates
			p.family = familyText
			f.Spelling.Forget()
		}
	}
	return in.Settle(ctx)
}

// observeValues reads the files only if some field of theirs has no declared type.
func (in *inference) observeValues(ctx context.Context) error {
	needsRows := false
	for _, f := range in.LoadedFields() {
		if f.InFolder() {
			var value vector.Vector
			f.FillFromFolder(&value, 1)
			in.profiles[f.Position].observe(f, &value, 0)
		} else if in.profiles[f.Position].declaredType(in.Dialect) == "" {
			needsRows = true
		}
	}
	if !needsRows {
		return nil
	}
	return in.Pass(ctx, "inferring types", func(src *source.Source, p *source.Part) error {
		if err := src.EachField(p, func(f *source.Field, i int) { in.profiles[f.Position].observe(f, &p.Vectors[i], p.First) }); err != nil {
			return err
		}
		return p.InTurn(func() error { in.tails[src] = withTail(in.tails[src], src, p); return nil })
	})
}

// keepKeysApart makes text of a key column whose type would make one value of two spellings, such as 1.1 and 1.10.
func (in *inference) keepKeysApart(ctx context.Context, position int) error {
	key := &in.profiles[position]
	if key.family == familyJSON || key.notFinite != "" { // PostgreSQL cannot compare JSON, and a float makes no key
		key.family = familyText
	}
	if key.family == familyText || !key.freelySpelt || key.declaredType(in.Dialect) != "" {
		return nil
	}
	seed, spellings := maphash.MakeSeed(), map[uint64]uint64{}
	return in.Pass(ctx, "comparing keys", func(src *source.Source, p *source.Part) error {
		return src.EachField(p, func(f *source.Field, i int) {
			for row := 0; f.Position == position && row < p.Rows() && key.family != familyText; row++ {
				text := string(p.Vectors[i].Bytes(row))
				value, spelt := maphash.String(seed, strings.ToLower(f.Spelling.Meaning(strings.TrimSpace(text)))), maphash.String(seed, text)
				if earlier, seen := spellings[value]; seen && earlier != spelt {
					key.family = familyText
				}
				spellings[value] = spelt
			}
		})
	})
}
