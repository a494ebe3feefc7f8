package duckdb

import (
	"database/sql"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/memtable"
)

// FuzzMemoryTable checks that the engine reads every value of just those BLOBs that the decoders accept.
func FuzzMemoryTable(f *testing.F) {
	const columns = "N BIGINT, T VARCHAR(255), D DOUBLE"
	type row struct {
		N int64
		T *string
		D float64
	}
	table, err := memtable.FromRows([]row{{1, nil, 0.5}, {2, new("longer than twelve bytes"), -1}, {3, new("żó"), 0}}, memtable.Options{})
	if err != nil {
		f.Fatal(err)
	}
	columnar, _ := table.MarshalBinary()
	db2, _ := table.MarshalDb2(binary.BigEndian)
	f.Add(columnar, "")
	f.Add(columnar[:len(columnar)/2], "")
	f.Add(db2, columns)
	f.Add(db2, "A SMALLINT")
	f.Add([]byte("DBSL locator unknown"), "")
	db, err := sql.Open("dbsl", "duckdb:")
	if err != nil {
		f.Fatal(err)
	}
	defer db.Close()
	f.Fuzz(func(t *testing.T, blob []byte, columns string) {
		if strings.ToValidUTF8(columns, "") != columns || strings.Contains(columns, "\x00") {
			t.Skip("not text that SQL can carry")
		}
		query, args := "SELECT count(*), sum(hash(m)) FROM memory_table(?) AS m", []any{blob}
		want, wantErr := memtable.Decode(blob)
		if columns != "" {
			query, args = strings.Replace(query, "?", "?, columns := ?", 1), append(args, columns)
			want, wantErr = memtable.DecodeDb2(blob, columns)
		}
		var rows int
		var digest any
		switch err := db.QueryRow(query, args...).Scan(&rows, &digest); {
		case err != nil && !strings.Contains(err.Error(), "memory_table: "), err != nil && strings.Contains(err.Error(), "internal error"):
			t.Fatal(err)
		case err == nil && (wantErr != nil || rows != want.Len()):
			t.Fatalf("the engine read %d rows, and the decoder said %v", rows, wantErr)
		case err != nil && wantErr == nil && !strings.Contains(err.Error(), "two columns are named"):
			t.Fatal(err)
		}
	})
}
