package plan

import (
	"strings"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
)

var testCosts = backend.DirectCosts{
	Least: 10 * time.Millisecond, Recreate: 1500 * time.Microsecond,
	Check: 4400, Lookup: 600, Lock: 700, Scan: 120, Insert: 1100, Append: 450, Build: 300,
}

func TestDirectPathChoosesBySizesAndRights(t *testing.T) {
	const insert, modify = "INSERT /*+ APPEND */ INTO t (id, code, n) VALUES (?, ?, ?)", "MODIFY /*+ APPEND */ t FROM TABLE ?"
	type rights struct{ cannotSkip, cannotDrop string }
	superuser, owner, inserter := rights{}, rights{cannotSkip: "no"}, rights{"no", "no"}
	for _, c := range []struct {
		name, sql   string
		rights      rights
		new, stored int
		want        string
	}{
		{"empty", insert, superuser, 300_000, 0, "skip fk, rebuild pk, rebuild index"},
		{"empty, as owner", insert, owner, 300_000, 0, "drop fk, rebuild pk, rebuild index"},
		{"empty, with no right", insert, inserter, 300_000, 0, ""},
		{"empty, with only the setting", insert, rights{cannotDrop: "no"}, 300_000, 0, "skip fk"},
		{"as many stored", insert, superuser, 300_000, 300_000, "skip fk, rebuild index"},
		{"ten times as many", insert, superuser, 300_000, 3_000_000, "skip fk"},
		{"ten times as many, as owner", insert, owner, 300_000, 3_000_000, "drop fk"},
		{"a hundred times as many", insert, superuser, 10_000, 1_000_000, "skip fk"},
		{"a hundred times as many, as owner", insert, owner, 10_000, 1_000_000, ""},
		{"a few rows", insert, owner, 300, 0, ""},
		{"accepting", insert + " ACCEPTING DUPLICATE KEYS", superuser, 300_000, 300_000, "skip fk, rebuild pk, rebuild index"},
		{"the server skips", insert + " ON CONFLICT (id) DO NOTHING", superuser, 300_000, 0, "skip fk, rebuild index"},
		{"an upsert of the parent", insert + " ON CONFLICT (id) DO UPDATE SET n = excluded.n", superuser, 300_000, 0, "skip fk, rebuild index"},
		{"an upsert that computes it", insert + " ON CONFLICT (id) DO UPDATE SET n = t.n + 1", superuser, 300_000, 0, "rebuild index"},
		{"MODIFY of an empty table", modify, superuser, 300_000, 0, "skip fk, rebuild pk, rebuild index"},
		{"MODIFY of stored rows", modify, superuser, 300_000, 1000, "skip fk, rebuild index"},
	} {
		p, err := Make(factsOf(t, c.sql, func(f *Facts, _ *table) { f.Traits.Thresholds.Direct = testCosts }))
		if err != nil || p.Direct.Obstacle != "" {
			t.Fatalf("%s: %v, %+v", c.name, err, p.Direct)
		}
		path := &backend.DirectPath{
			CannotSkip: c.rights.cannotSkip, CannotDrop: c.rights.cannotDrop, Rows: c.stored,
			ForeignKeys: []backend.ForeignKey{{Part: backend.Part{Name: "fk"}, Columns: []int{2}, ParentRows: 100_000}},
			Indexes:     []backend.Index{{Part: backend.Part{Name: "pk"}, Unique: true}, {Part: backend.Part{Name: "index"}}},
		}
		choice := p.Direct.Choose(path, Load{New: c.new, Keys: KeysUnder(p.Step)})
		var got []string
		for _, key := range choice.Parents {
			got = append(got, map[bool]string{true: "skip ", false: "drop "}[choice.Skips]+key.Name)
		}
		for _, index := range choice.Rebuilds {
			got = append(got, "rebuild "+index.Name)
		}
		if strings.Join(got, ", ") != c.want || len(got)+len(choice.StayingKeys)+len(choice.StayingIndexes) != 3 {
			t.Errorf("%s: %q, want %q; staying: %v %v", c.name, got, c.want, choice.StayingKeys, choice.StayingIndexes)
		}
	}
}
