package load_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
)

func keyedBy(key ...string) load.Options {
	return load.Options{Create: true, Key: key, AcceptDuplicates: true}
}

func TestSpellingsOfOneKeyStayApart(t *testing.T) {
	onBackEnds(t, func(t *testing.T, db database) {
		for _, values := range []string{
			"1.1|1.10", "1|1.0", "1|01|+1", "0|-0", "1| 1", "1e3|1000", "1.0e3|1000", "1e-3|0.001", ".5|0.5", "-1|−1", "1,000,000|1000000",
			"true|TRUE", "2026-01-02|2026/1/2", "2026-01-02|2026-01-02 00:00", "01/02/2026|13/02/2026|1/2/2026", "14:30:00|2:30:00 PM",
			"2026-01-02T03:00:00Z|2026-01-02T04:00:00+01:00",
			"00112233-4455-6677-8899-aabbccddeeff|00112233-4455-6677-8899-AABBCCDDEEFF",
		} {
			db.exec(t, "DROP TABLE IF EXISTS t")
			db.mustLoad(t, keyedBy("v"), column(t, ",", values))
			db.expect(t, "SELECT v FROM t ORDER BY id", strings.Split(values, "|")...)
		}
	})
}

func TestKeysWithOneSpellingKeepTheirType(t *testing.T) {
	db := open(t, "duckdb:")
	for values, want := range map[string]string{
		"0|-1|1|1": "BIGINT|3", "1.10|1.2|1.10": "DECIMAL(18,2)|2", "2026/1/2|2026-01-03|2026/1/2": "DATE|2", "TRUE|false": "BOOLEAN|2",
	} {
		db.exec(t, "DROP TABLE IF EXISTS t")
		db.mustLoad(t, keyedBy("v"), column(t, ",", values))
		db.expect(t, "SELECT min(typeof(v)), count(*) FROM t", want)
	}
}

func TestLateSpellingInACompositeKey(t *testing.T) {
	var content strings.Builder
	content.WriteString("book,section\n")
	for i := range 20_000 {
		fmt.Fprintf(&content, "1,%d.1\n", i)
	}
	onBackEnds(t, func(t *testing.T, db database) {
		db.mustLoad(t, keyedBy("book", "section"), write(t, "a.csv", content.String()), write(t, "b.jsonl", `{"book":1,"section":7.10}`))
		db.expect(t, "SELECT book + 1, section FROM t WHERE section LIKE '7.%' ORDER BY length(section)", "2|7.1", "2|7.10")
	})
}
