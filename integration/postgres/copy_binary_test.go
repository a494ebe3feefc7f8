package postgres_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// Whether it goes in binary or in text, COPY stores of a text what the server's own cast makes of it.
func TestPostgresCopyReadsTextAsACastDoes(t *testing.T) {
	f := Postgres.OpenUnder(t, Mode{LowThresholds: true})
	arrays := []string{`{}`, `{1,NULL,-3}`, `{null}`, `{"1",+2}`, `{1.0}`, `{1,}`, `{,1}`, `{ 1}`, `{{1},{2}}`, `[2:2]={1}`, `{1}}`, `{"1"2}`, `{"1}`, `{99999}`, `{1e2}`, `{0x1}`}
	texts := append([]string{`{"",a,"NULL","\"\\",ż}`, `{a b}`, `{a\,b}`, `{"a\`, `{"\"}`, `{"}"}`, `{"a",}`, `{abcd}`}, arrays...)
	floats := append([]string{`{0.1,-0,16777217}`, `{NaN}`, `{0.` + strings.Repeat("0", 50) + `1}`, `{1` + strings.Repeat("0", 40) + `}`}, arrays...)
	numbers := []string{"0", "-0.000", "00012.3400", "1.", ".5", "-", "1e3", "NaN", "12345678901234567890.0000000001", "1.2.3", " 1"}
	for sqlType, values := range map[string][]string{
		"int2[]": arrays, "int8[]": arrays, "text[]": texts, "varchar(9)[]": texts, "float4[]": floats, "float8[]": floats,
		"numeric": numbers, "numeric(50,2)": numbers,
		"inet":        {"192.0.2.1", "192.0.2.1/8", "::ffff:192.0.2.1", "2001:db8::/32", "fe80::1%eth0", "192.0.02.1", "192.0.2/24", "192.0.2.1/33", ""},
		"interval(3)": {"0:00:00.000000", "-2562047:47:16.854775", "1:60:00.000000", "1:00:60.000000", "1:0a:00.000000", "+1:00:00.000500", "1 day"},
	} {
		f.Setup("DROP TABLE IF EXISTS t", "CREATE TABLE t (v "+sqlType+")")
		for _, value := range values {
			want, refused := ReadRows(f.Plain.Query("SELECT CAST($1::text AS "+sqlType+")::text", value))
			o := f.Exec(InsertTableT, []string{value})
			if refused != nil {
				o.FailsAt(1, "")
				continue
			}
			wantCopied(o.Writes(1))
			WantSameRows(t, sqlType+" "+value, QueryRows(t, f.Plain, "DELETE FROM t RETURNING v::text"), want)
		}
	}
}

func TestPostgresCopyGoesOnInText(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE t (id integer, v numeric CHECK (v > 0))")
	ids := IDs(1, 9000)
	values := Mapped(ids, Spell)
	values[4999] = "5e3"
	wantCopied(f.Exec(InsertT, ids, values).Writes(len(ids)))
	f.WantCount("t WHERE id = v", len(ids))
	values[7999] = "0"
	f.Exec(InsertT, ids, values).FailsAt(8000, "")
	f.WantCount("t", len(ids))
}

func TestPostgresDecimalsOfEveryScale(t *testing.T) {
	f, random := Postgres.Open(t), rand.New(rand.NewPCG(1, 2))
	digits := func(most int) string {
		return strings.Join(Mapped(make([]int, random.IntN(most+1)), func(int) string { return Spell(random.IntN(2) * random.IntN(10)) }), "")
	}
	for _, precision := range []int{18, 38} {
		for _, scale := range []int{0, 1, 2, 3, 4, 5, precision} {
			f.Setup("DROP TABLE IF EXISTS t", fmt.Sprintf("CREATE TABLE t (v numeric(%d,%d), spelled text)", precision, scale))
			values := Mapped(IDs(1, pgCopied), func(i int) string { return "-0"[i%2:] + digits(precision-scale) + "." + digits(scale) })
			f.Exec("INSERT INTO t VALUES (?, ?)", values, values).Writes(pgCopied)
			f.WantCount(fmt.Sprintf("t WHERE v::text = spelled::numeric(%d,%d)::text", precision, scale), pgCopied)
		}
	}
}

// The server checks foreign keys at the end of each COPY, so a cycle has to be in one.
func TestPostgresCopiesACycleWithAnUnusualNumber(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE t (id integer PRIMARY KEY, v numeric, next integer REFERENCES t)")
	ids := IDs(1, 5000)
	values := Mapped(ids, Spell)
	values[4999] = "5e3"
	next := append(IDs(2, 5000), 1)
	wantCopied(f.Exec("INSERT /*+ AS_SET */ INTO t VALUES (?, ?, ?)", ids, values, next).Writes(len(ids)))
	f.WantCount("t WHERE id = v", len(ids))
}
