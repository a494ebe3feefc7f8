package memtable

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// FromRows returns a table of a []T, []*T, iter.Seq[T], iter.Seq2[T, error] or
// *Table. A struct T has a column per field; any other T is one column, "value".
//
// Each column gets the type that holds its Go values without loss. For a
// decimal type that is a DECIMAL with as many decimals as the values need, or
// text if no DECIMAL holds them all.
func FromRows(rows any, options Options) (*Table, error) {
	in, err := input.RowInput(rows)
	if err != nil {
		return nil, err
	}
	targets := make([]value.Target, len(in.Fields))
	numbers := map[int]*input.Formatted{}
	for i := range targets {
		natural, _ := in.TypeOf(i)
		if natural.Kind == sqltype.Decimal && !natural.HasScale {
			// Its scale is known only once all rows are read, so it is text until then.
			numbers[i] = in.Format(i, "")
			targets[i] = value.Target{Column: Column{Name: in.Fields[i].Name, Type: Type{Kind: Varchar}}, Field: i}
			continue
		}
		targets[i], err = in.NaturalTarget(i, natural)
		if err != nil {
			return nil, err
		}
	}
	table, err := fill(in, targets, options)
	if err != nil || len(numbers) == 0 {
		return table, err
	}
	defer table.Close()
	for i, formatted := range numbers {
		targets[i].Type = numberType(formatted)
	}
	return fill(input.StoreInput(table.store), targets, options)
}

// numberType returns the type that holds a field's numbers exactly.
func numberType(s *input.Formatted) Type {
	const narrow = 18 // fewer digits would save no space
	digits := max(s.Whole+s.Scale, narrow)
	if s.Special || s.Mixed() || digits > MaxPrecision {
		return Type{Kind: Varchar}
	}
	return Type{Kind: Decimal, Precision: uint8(digits), Scale: uint8(s.Scale)}
}

func fill(in *input.Input, targets []value.Target, options Options) (*Table, error) {
	table, err := New(value.WireColumns(targets), options)
	if err != nil {
		return nil, err
	}
	err = in.Fill(context.Background(), table.store, targets)
	if err != nil {
		_ = table.Close() // nothing in it is wanted
		return nil, err
	}
	return table, nil
}
