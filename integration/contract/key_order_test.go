package contract_test

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

// sortedRows is enough for the large variant, and for several blocks.
const sortedRows = 12_000

func shuffledIDs(first, last int) []int {
	ids := IDs(first, last)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	return ids
}

func onSortingBackEnds(t *testing.T, test func(t *testing.T, f *Fixture)) {
	t.Helper()
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		if f.Backend == cli_ini.Db2 {
			t.Skip("rows go to Db2 in input order")
		}
		test(t, f)
	})
}

func TestRowsAreStoredInKeyOrderUnlessThatCouldShow(t *testing.T) {
	ids := shuffledIDs(1, sortedRows)
	onSortingBackEnds(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE SEQUENCE numbers")
		const insert = "INSERT INTO @ (id) VALUES (?)"
		token := ", token UUID DEFAULT gen_random_uuid()"
		if _, err := f.Plain.Exec("SELECT gen_random_uuid()"); err != nil {
			token = "" // PostgreSQL 12 lacks it
		}
		for i, c := range []struct {
			columns, statement string
			want               []int
		}{
			{"", insert, IDs(1, sortedRows)},
			{"", insert + Accept, IDs(1, sortedRows)},
			{"", "MODIFY @ (id) FROM TABLE ?", IDs(1, sortedRows)},
			{", made TIMESTAMP DEFAULT now()" + token, insert, IDs(1, sortedRows)},
			{"", "/*+ NO_PARALLEL */ " + insert, ids},
			{"", insert + " OPTION (MAXDOP 1)", ids},
			{"", insert + " RETURNING id", ids},
			{", n INTEGER DEFAULT nextval('numbers')", insert, ids},
			{", r DOUBLE PRECISION DEFAULT random()", insert, ids},
			{", r DOUBLE PRECISION", "INSERT INTO @ VALUES (?, random())", ids},
			{", parent INTEGER REFERENCES @ (id)", insert, ids},
		} {
			table := fmt.Sprint("t", i)
			f.Setup(On(table, "CREATE TABLE @ (id INTEGER PRIMARY KEY"+c.columns+")"))
			o := f.Exec(On(table, c.statement), ids).Writes(sortedRows).InBulk()
			WantSameRows(t, c.columns+o.Statement, QueryRows(t, f.Plain, "SELECT id FROM "+table), Mapped(c.want, Spell))
		}
	})
}

func TestSortedRowsCountInInputOrder(t *testing.T) {
	type row struct {
		Code string
		N    int
		Note *string
	}
	rows := Mapped(shuffledIDs(1, sortedRows), func(id int) row {
		if id%3 == 0 {
			return row{fmt.Sprint("a long and common prefix ", id), id, nil}
		}
		return row{fmt.Sprint("a long and common prefix ", id), id, new(Spell(id))}
	})
	with := func(changes map[int]row) []row {
		changed := slices.Clone(rows)
		for i, r := range changes {
			changed[i] = r
		}
		return changed
	}
	onSortingBackEnds(t, func(t *testing.T, f *Fixture) {
		f = f.With(t, dbsl.WithLOBFileThreshold(1))
		f.Setup("CREATE TABLE t (code VARCHAR(40) PRIMARY KEY, n INTEGER CHECK (n > 0), note VARCHAR(10))")
		f.Exec(InsertTableT, with(map[int]row{4000: {Code: "z"}, 9000: {Code: "0"}})).FailsAt(4001, "")
		f.Exec(InsertTableT, with(map[int]row{7000: rows[6999], 9000: {Code: "0"}})).DuplicateAt(7001)
		f.WantCount("t", 0)

		repeated := with(map[int]row{5000: {Code: rows[10].Code, N: 1}, 11_000: {Code: rows[4999].Code, N: 1}})
		f.Exec(InsertTableT+Accept, slices.Values(repeated)).Writes(sortedRows-2).Skips(5001, 11_001)
		f.WantCount("t WHERE code = 'a long and common prefix ' || n AND coalesce(note, '') = CASE WHEN n % 3 = 0 THEN '' ELSE '' || n END", sortedRows-2)
	})
}

func TestPartlySortedSlicesLoseNoRow(t *testing.T) {
	ids := slices.Concat(IDs(1, 5000), shuffledIDs(5001, sortedRows), IDs(sortedRows+1, 2*sortedRows))
	onSortingBackEnds(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE t (id INTEGER PRIMARY KEY, v SMALLINT)", "INSERT INTO t VALUES (2, 2), (9000, 9000)")
		values := slices.Clone(ids)
		stored := slices.Index(ids, 9000)
		values[stored] = 1 << 20
		f.Exec(InsertT+Accept, ids, values).FailsAt(stored+1, "v")
		f.Exec(InsertT+Accept, ids, ids).Writes(len(ids)-2).Skips(2, stored+1)
		f.WantCount("t WHERE id = v", len(ids))
	})
}

// spelledNumber is a Valuer, and so the caller's code.
type spelledNumber int

func (n spelledNumber) Value() (driver.Value, error) { return Spell(int(n)), nil }

type gatheredRow struct {
	Code  *string
	N     int
	Note  sql.NullString
	Day   string
	State string `db:",default"`
	Again spelledNumber
}

// gatheredRows has NULL keys and some long values.
func gatheredRows(count int) []*gatheredRow {
	return Mapped(shuffledIDs(1, count), func(n int) *gatheredRow {
		row := &gatheredRow{N: n, Day: "2026-01-02", Again: spelledNumber(n)}
		if n%7 > 0 {
			row.Code = new(Spell(n))
		}
		if n%2 == 0 {
			row.State = "given"
		}
		if n%3 == 0 {
			row.Note = sql.NullString{String: Spell(n), Valid: true}
		}
		if n%2046 == 0 || n%3 == 0 && n < 60 {
			row.Note.String += strings.Repeat(" ", 300_000)
		}
		return row
	})
}

func TestGatheredRowsKeepTheirValuesAndNumbers(t *testing.T) {
	const intact = `t WHERE coalesce(code, '') = CASE WHEN n % 7 > 0 THEN '' || n ELSE '' END AND coalesce(again, '' || n) = '' || n
		AND coalesce(rtrim(note), '') = CASE WHEN n % 3 = 0 THEN '' || n ELSE '' END AND (state = 'new' OR n % 2 = 0)`
	onSortingBackEnds(t, func(t *testing.T, f *Fixture) {
		f = f.With(t, dbsl.WithParallelThreshold(0), dbsl.WithLOBFileThreshold(1<<20))
		f.Setup("CREATE TABLE t (code VARCHAR UNIQUE, n INTEGER CHECK (n > 0), note VARCHAR, day DATE, state VARCHAR DEFAULT 'new', again VARCHAR)")
		counts := []int{2049, 2048, 4097}
		lists := []string{"day, note, n, code, state", "code, n, note, day", "code, n, note, day, again"}
		for _, count := range counts[:depth.Size(1, len(counts))] {
			for _, columns := range lists[:depth.Size(1, len(lists))] {
				insert, rows := "INSERT INTO t ("+columns+") FROM TABLE ?", gatheredRows(count)
				wantRows := func(want int) {
					t.Helper()
					f.WantRows("SELECT COUNT(*), COUNT(DISTINCT n) FROM "+intact, Spell(want)+"|"+Spell(want))
					f.Setup("DELETE FROM t")
				}
				last, other := rows[count-1], rows[count-2]
				last.Day = "epoch" // only the server reads it
				f.Exec(insert, rows).Writes(count).InBulk()
				wantRows(count)

				last.Day, last.Code = "2026-01-02", rows[slices.IndexFunc(rows, func(r *gatheredRow) bool { return r.Code != nil })].Code
				f.Exec(insert, rows).DuplicateAt(count)
				f.Exec(insert+Accept, rows).Writes(count - 1).Skips(count)
				wantRows(count - 1)

				last.N = 1 << 40
				f.Exec(insert+Accept, rows).FailsAt(count, "n")
				other.N = -1
				wantRejected(f.Exec(insert+" REJECT LIMIT 2", rows).Writes(count-2), count-1, count)
				wantRows(count - 2)
			}
		}
	})
}
