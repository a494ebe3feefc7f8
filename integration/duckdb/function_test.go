package duckdb_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"testing"
	"time"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/engine"
	"github.com/go-dbsl/go-dbsl/memtable"
)

func columnarBlob(t *testing.T, rows any) []byte {
	t.Helper()
	blob, err := TableOf(t, rows).MarshalBinary()
	Must(t, err)
	return blob
}

func TestMemoryTableFunction(t *testing.T) {
	type row struct {
		ID    int32
		Text  *string
		Data  []byte
		Ratio float64
		Flag  bool
		Stamp time.Time
	}
	f := DuckDB.Open(t)
	f.Setup(TableT)
	ExpectNoLeaks(t, engine.Live)
	blob := columnarBlob(t, []row{{1, new("longer than twelve bytes"), []byte("ab"), 0.5, true, Epoch}, {ID: 2, Stamp: Epoch}})
	f.WantQuery("SELECT id, text, data, ratio, flag, epoch(stamp)::BIGINT FROM memory_table(?)", []any{blob},
		"1|longer than twelve bytes|ab|0.5|true|-604800", "2|NULL|NULL|0|false|-604800")
	f.WantQuery("SELECT flag, id FROM memory_table(?) WHERE id = 2", []any{blob}, "false|2")
	f.WantQuery("SELECT COUNT(*) FROM memory_table(?)", []any{columnarBlob(t, []row{})}, "0")

	n := 3*memtable.BlockRows + 1
	blob = columnarBlob(t, Items(1, n, "v"))
	f.WantQuery("SELECT id FROM memory_table(?)", []any{blob}, Mapped(IDs(1, n), Spell)...)
	f.WantQuery("SELECT id FROM memory_table(?) LIMIT 1", []any{blob}, "1")
	f.WantQuery("SELECT COUNT(*) FROM memory_table($1) a JOIN memory_table($1) b USING (id)", []any{blob}, Spell(n))
	f.Exec("INSERT INTO t SELECT * FROM memory_table(?)", blob).Affects(n)
	// The function belongs to the database, so the inner driver's connections have it too.
	WantSameRows(t, "the inner driver", QueryRows(t, f.Plain, "SELECT MAX(id) FROM memory_table(?)", blob), []string{Spell(n)})
}

const db2Query = "SELECT * FROM memory_table(?, columns := 'ID INTEGER, V VARCHAR(255)')"

func TestMemoryTableFunctionReadsDb2Layout(t *testing.T) {
	f := DuckDB.Open(t)
	// A byte-order mark, then (1, 'A😀'), (NULL, NULL) and (-2, '').
	for _, spelled := range []string{
		"feff" + "0100000001" + "00060041d83dde00" + "ff" + "ffff" + "01fffffffe" + "0000",
		"fffe" + "0101000000" + "060041003dd800de" + "ff" + "ffff" + "01feffffff" + "0000",
	} {
		blob, err := hex.DecodeString(spelled)
		Must(t, err)
		f.WantQuery(db2Query, []any{blob}, "1|A😀", "NULL|NULL", "-2|")
		f.WantQuery(db2Query, []any{blob[:2]})
		for _, length := range []int{0, 1, 3, 6, 7, 8, 10, 14, 16, 17, len(blob) - 1} {
			_, got := f.Query(db2Query, blob[:length])
			got.Fails("memory table")
		}
	}

	n := memtable.BlockRows + 1
	blob, err := TableOf(t, Mapped(IDs(1, n), func(id int) rowOf32 { return rowOf32{int32(id), Spell(id)} })).MarshalDb2(binary.BigEndian)
	Must(t, err)
	f.WantQuery(db2Query, []any{blob}, Mapped(IDs(1, n), func(id int) string { return fmt.Sprintf("%d|%[1]d", id) })...)
}

type rowOf32 struct {
	ID int32
	V  string
}

func TestMemoryTableFunctionRefusesDamage(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup(TableT)
	ExpectNoLeaks(t, engine.Live)
	f.DB.SetMaxOpenConns(1)
	const insert = "INSERT INTO t SELECT * FROM memory_table(?)"
	blob := columnarBlob(t, []Item{{ID: 1, V: "one"}, {ID: 2, V: "longer than twelve"}})
	for i := range blob {
		f.Exec(insert, blob[:i]).Fails("memory table")
		flipped := bytes.Clone(blob)
		flipped[i] ^= 1 << (i % 8)
		f.Exec(insert, flipped).Fails("memory table")
	}
	f.Exec(insert, append(bytes.Clone(blob), 0)).Fails("memory table")

	// Damage in the last block comes to light after rows have flowed.
	late := columnarBlob(t, Items(1, 3*memtable.BlockRows, "v"))
	late[len(late)-100] ^= 1
	f.Exec(insert, late).Fails("memory table")

	for _, call := range []string{
		"memory_table(NULL::BLOB)", "memory_table('\\xFE\\xFF'::BLOB)", "memory_table('\\xFE\\xFF'::BLOB, columns := '')",
		"memory_table('\\xFE\\xFF'::BLOB, columns := NULL)", "memory_table('\\xFE\\xFF'::BLOB, columns := 'ID WIDGET')",
	} {
		f.Exec("SELECT * FROM " + call).Fails()
	}
	f.Exec(db2Query, blob).Fails()
	f.WantT()
	f.Exec(insert, blob).Affects(2)
}
