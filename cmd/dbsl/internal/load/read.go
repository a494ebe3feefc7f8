package load

import (
	"context"
	"errors"
	"slices"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/cast"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/source"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// read fills the memory table in the types of the table's columns. It reads the
// sources again if a later row shows that an earlier one was misread, as 31/12/2026 does for 01/02/2026.
func (l *loader) read(ctx context.Context) (err error) {
	l.columns, err = l.sources.Bind(l.table.Shape)
	if err == nil && l.sources.Query != nil {
		return l.readQuery(ctx)
	}
	for again := true; again && err == nil; {
		again, err = l.fill(ctx)
	}
	if err != nil {
		return err
	}
	return l.refuseNulls(ctx)
}

var (
	errGivenNull = errors.New("NULL in a NOT NULL column")
	errAbsentKey = errors.New("--modify needs this column of the key in every row")
)

// refuseNulls checks the columns that some row lacks, since the driver cannot tell their NULLs apart as it converts them.
func (l *loader) refuseNulls(ctx context.Context) error {
	var refusals []source.Refusal
	for position := range l.absent {
		found, err := l.badNulls(position)
		if err != nil {
			return err
		}
		refusals = append(refusals, found...)
	}
	for _, r := range inRowOrder(refusals) {
		if err := l.refuse(r); err != nil {
			return l.sources.RowFault(ctx, r.Row, r.Column, err)
		}
	}
	return nil
}

// badNulls returns the first of a column's refusals, up to one more than the load may reject.
func (l *loader) badNulls(position int) (found []source.Refusal, err error) {
	column, absent := &l.table.Columns[l.columns[position]], l.absent[position]
	inMatch := l.table.inMatch(column.Name)
	// An absent key is written as NULL, which must not stand in for a default.
	isNeeded := l.Modify && inMatch && column.HasDefault() && column.TypeDefault != "NULL"
	if absent == nil || !column.NotNull && !isNeeded {
		return nil, nil
	}
	nulls := rowsource.NewSet(l.rows.Len())
	if err := rowsource.All(l.rows).Select(position).AddNulls(nulls); err != nil {
		return nil, err
	}
	for row := range rowsource.All(l.rows).Only(nulls).Numbers() {
		switch {
		case len(found) > l.RejectLimit:
			return found, nil
		case absent.Has(row) && isNeeded:
			found = append(found, source.Refusal{Row: row, Column: column.Name, Err: errAbsentKey, HidesKey: inMatch})
		case !absent.Has(row) && column.NotNull:
			found = append(found, source.Refusal{Row: row, Column: column.Name, Err: errGivenNull, HidesKey: inMatch})
		}
	}
	return found, nil
}

func inRowOrder(refusals []source.Refusal) []source.Refusal {
	slices.SortStableFunc(refusals, func(a, b source.Refusal) int { return a.Row - b.Row })
	return refusals
}

func (l *loader) dropRows() {
	if l.rows != nil {
		_ = l.rows.Close() // they are written, or not wanted
		l.rows = nil
	}
}

// loadedColumns returns the name and type of the column at each position.
func (l *loader) loadedColumns() []vector.Column {
	loaded := make([]vector.Column, len(l.columns))
	for position, column := range l.columns {
		loaded[position] = l.table.Columns[column].Column
	}
	return loaded
}

// newRows starts an empty memory table, and returns a converter for each loaded field.
func (l *loader) newRows(ctx context.Context) (_ map[*source.Field]*cast.Converter, err error) {
	loaded, fields := l.loadedColumns(), l.sources.LoadedFields()
	for _, f := range fields {
		if f.NeedsText {
			loaded[f.Position].Type = vector.Type{Kind: vector.Varchar}
		}
	}
	options := cast.Options{
		Syntax: l.table.traits.Typing.Syntax, Round: l.Round, Zone: l.zone, Decoded: l.encoding != nil, Binary: l.Binary, RejectLimit: l.RejectLimit,
	}
	converters := map[*source.Field]*cast.Converter{}
	for _, f := range fields {
		f.NeedsText = loaded[f.Position].Type != f.Column.Type
		converters[f], err = cast.New(ctx, f, options)
		if err != nil {
			return nil, err
		}
	}
	l.defaults = make([]*vector.Vector, len(loaded))
	for position := 0; l.sources.AreSparse() && position < len(loaded); position++ {
		l.defaults[position] = l.fixedDefault(ctx, &l.table.Columns[l.columns[position]], loaded[position])
	}
	l.dropRows()
	clear(l.refused)
	l.absent = make([]rowsource.Set, len(loaded))
	l.rows, err = rowsource.NewStore(loaded, l.Spill)
	return converters, err
}

// fill reads all the sources, and reports whether they have to be read again.
func (l *loader) fill(ctx context.Context) (again bool, err error) {
	converters, err := l.newRows(ctx)
	if err != nil {
		return false, err
	}
	err = l.sources.Pass(ctx, "reading", func(src *source.Source, p *source.Part) error {
		size := p.Rows()
		if err := l.convert(src, p, converters); err != nil {
			return err
		}
		if err := p.InTurn(func() error { return l.account(src, p, size) }); err != nil || size == 0 {
			return err
		}
		return l.rows.Put(src.First+p.First, &p.Out)
	})
	if err != nil {
		return false, err
	}
	again, err = l.sources.Settle(ctx)
	for _, c := range converters {
		again = again || c.LeftOut()
		if c.AssumedUTC {
			l.summary.Notes = []string{"times without an offset were taken as UTC; --time-zone names another zone"}
		}
	}
	return again, err
}

// convert fills a part's Out with the loaded columns, and adds its bad values to its refusals.
func (l *loader) convert(src *source.Source, p *source.Part, converters map[*source.Field]*cast.Converter) error {
	size, loaded := p.Rows(), l.rows.Columns()
	p.Out.Vectors = slices.Grow(p.Out.Vectors[:0], len(loaded))[:len(loaded)]
	for position, column := range loaded {
		p.Out.Vectors[position].Reset(column.Type)
	}
	err := src.EachField(p, func(f *source.Field, i int) {
		for _, r := range converters[f].Convert(&p.Out.Vectors[f.Position], &p.Vectors[i], p.First) {
			r.Column, r.HidesKey = f.Name, l.table.inMatch(f.Column.Name)
			p.Refused = append(p.Refused, r)
		}
	})
	for position := 0; position < len(loaded) && err == nil; position++ {
		v := &p.Out.Vectors[position]
		for v.Rows < size { // a column that this source leaves out
			v.AppendNull()
		}
		if fixed := l.defaults[position]; fixed != nil {
			*v = withDefault(v, p.AbsentAt(position, size), fixed)
		}
		if invalid := v.Validate(); invalid != nil {
			err = src.Fault(0, loaded[position].Name, invalid)
		}
	}
	return err
}

// account notes which of a part's rows are refused, and which lack a column.
func (l *loader) account(src *source.Source, p *source.Part, size int) error {
	first := src.First + p.First
	for _, r := range inRowOrder(p.Refused) {
		r.Row += first
		if err := l.refuse(r); err != nil {
			return p.Record(r.Row-first).Fault(r.Column, err)
		}
	}
	for position := range l.absent {
		if l.defaults[position] != nil {
			continue
		}
		for start, end := range p.AbsentAt(position, size).Runs(0, size) {
			for row := start; row < end; row++ {
				l.absent[position] = l.absent[position].With(first + row)
			}
		}
	}
	return nil
}
