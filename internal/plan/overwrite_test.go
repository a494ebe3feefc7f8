package plan

import (
	"reflect"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/backend"
)

func TestWhereModifyIsAnUpsert(t *testing.T) {
	const modify, partial = "MODIFY t FROM TABLE ?", "MODIFY t (id, code) FROM TABLE ?"
	shaped := func(alter func(*backend.Shape)) change { return func(_ *Facts, t *table) { alter(&t.shape) } }
	hidden := shaped(func(s *backend.Shape) { s.HiddenKeys = "a policy" })
	checkedDefault := shaped(func(s *backend.Shape) { s.ChecksFirst, s.Columns[2].Default, s.Columns[3].Default = true, "0", "0" })
	for name, c := range map[string]struct {
		sql    string
		rows   int
		races  int
		change change
		want   Step
	}{
		"few rows":                          {sql: modify, rows: 1000, want: &Overwrite{}},
		"many rows":                         {sql: modify, rows: 1001, want: &Change{}},
		"few rows, with a checked default":  {sql: partial, rows: 499, change: checkedDefault, want: &Overwrite{}},
		"more rows, with a checked default": {sql: partial, rows: 500, change: checkedDefault, want: &Change{}},
		"partitions":                        {sql: modify, rows: 1e6, want: &Overwrite{}, change: shaped(func(s *backend.Shape) { s.Stores = []string{"a", "b"} })},
		"hidden keys":                       {sql: modify, rows: 1e6, change: hidden, want: &Overwrite{}},
		"after a duplicate":                 {sql: modify, races: 1, change: hidden, want: &RowByRow{}},
		"an opaque key":                     {sql: modify, rows: 1e6, change: opaqueKey, want: &Overwrite{}},
		"a second key":                      {sql: modify, change: uniqueCode, want: &Change{}},
		"UPDATE":                            {sql: "UPDATE t FROM TABLE ?", want: &Change{}},
		"accepting":                         {sql: modify + accepting, want: &Change{}},
		"rejecting":                         {sql: modify + " REJECT LIMIT 1", want: &Change{}},
		"returning":                         {sql: modify + " RETURNING id", want: &Change{}},
		"nothing to assign":                 {sql: "MODIFY t (id) FROM TABLE ?", want: &Change{}},
		"omitted columns":                   {sql: partial, want: &Overwrite{}},
		"an omitted NOT NULL":               {sql: partial, want: &Change{}, change: shaped(func(s *backend.Shape) { s.Columns[2].NotNull = true })},
		"a CHECK of their NULL":             {sql: partial, want: &Change{}, change: shaped(func(s *backend.Shape) { s.ChecksFirst = true })},
		"an omitted serial":                 {sql: partial, want: &Change{}, change: shaped(func(s *backend.Shape) { s.Columns[2].Sequence = true })},
		"a missing privilege":               {sql: modify, want: &Change{}, change: shaped(func(s *backend.Shape) { s.Columns[1].Restricted = true })},
		"an insert trigger":                 {sql: modify, want: &Change{}, change: shaped(func(s *backend.Shape) { s.Triggers = backend.OnInsert })},
		"an update trigger":                 {sql: modify, want: &Overwrite{}, change: shaped(func(s *backend.Shape) { s.Triggers = backend.OnUpdate })},
	} {
		changes := []change{offering(backend.Promise{Skips: backend.Overwrites})}
		if c.change != nil {
			changes = append(changes, c.change)
		}
		got := mustMake(t, c.sql, changes...).Route(Size{Rows: c.rows}, 0, History{Races: c.races}).Step
		if reflect.TypeOf(got) != reflect.TypeOf(c.want) {
			t.Errorf("%s: got %T, want %T", name, got, c.want)
		}
	}
}
