package contract_test

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// decimal and nullDecimal have the shape of shopspring's and govalues' types.
type decimal struct{ text string }

func (d decimal) Value() (driver.Value, error) { return d.text, nil }
func (d decimal) Sign() int                    { return 1 }

type nullDecimal struct {
	Decimal decimal
	Valid   bool
}

func (d nullDecimal) Value() (driver.Value, error) {
	if !d.Valid {
		return nil, nil
	}
	return d.Decimal.Value()
}

// Decimal has the shape of apd's, with exported fields and exponents in its text.
type Decimal struct{ Coeff, Exponent int }

func (d Decimal) Value() (driver.Value, error) { return Spell(d.Coeff) + "E" + Spell(d.Exponent), nil }

// sequenceOf returns the elements of a slice as an iterator.
func sequenceOf[T any](values ...T) [2]any { return [2]any{values, slices.Values(values)} }

func TestTableArgumentDecimalsAreNumbers(t *testing.T) {
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		for _, forms := range [][2]any{
			sequenceOf(decimal{"9"}, decimal{"10"}, decimal{"-0.000000000000000000001"}),
			sequenceOf(nullDecimal{decimal{"9"}, true}, nullDecimal{}, nullDecimal{decimal{"10"}, true}),
			sequenceOf(sql.Null[decimal]{V: decimal{"9.5"}, Valid: true}, sql.Null[decimal]{}, sql.Null[decimal]{V: decimal{"10"}, Valid: true}),
			sequenceOf(Decimal{95, -1}, Decimal{1, 1}),
			sequenceOf(pgtype.Numeric{Int: big.NewInt(9), Valid: true}, pgtype.Numeric{}, pgtype.Numeric{Int: big.NewInt(1), Exp: 1, Valid: true}),
			sequenceOf(duckdb.Decimal{Width: 4, Scale: 1, Value: big.NewInt(95)}, duckdb.Decimal{Width: 4, Value: big.NewInt(10)}),
			sequenceOf(big.NewInt(9), nil, big.NewInt(10)),
			sequenceOf(*big.NewInt(9), *big.NewInt(10)),
			sequenceOf(big.NewRat(19, 2), big.NewRat(10, 1)),
			sequenceOf(big.NewFloat(9.25), big.NewFloat(10)),
			sequenceOf[any](9, decimal{"10"}, nil, 9.5),
			sequenceOf[any](9, 10),
		} {
			for _, values := range forms {
				f.WantQuery("SELECT CAST(max(value) AS INTEGER) FROM TABLE(?) AS k", []any{values}, "10")
			}
		}
		f.WantQuery("SELECT COUNT(DISTINCT value) FROM TABLE(?) AS k", []any{[]decimal{{"1.0"}, {"1"}, {"1.00000000000000000001"}}}, "2")
		f.WantQuery("SELECT COUNT(*) FROM TABLE(?) AS k WHERE value > 1", []any{[]decimal{}}, "0")
		_, got := f.Query("SELECT value FROM TABLE(?) AS k", []*big.Rat{big.NewRat(1, 2), big.NewRat(1, 3)})
		got.FailsAt(2, "value")

		long := "1." + strings.Repeat("1", 40)
		rows, got := f.Query("SELECT value FROM TABLE(?) AS k", []decimal{{long}})
		if !slices.Equal(rows, []string{long}) {
			got.Fails("exactly")
		}
	})
}

func TestTableArgumentJSONAndLists(t *testing.T) {
	type row struct {
		Doc    json.RawMessage
		Tags   []string
		Grid   [][]int
		Prices []decimal
		IDs    []uuid.UUID
	}
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		if f.Types.JSON == "" {
			t.Skip("the back end has no JSON and lists")
		}
		const odd = `a"b\'c, {NULL] `
		rows := []row{{json.RawMessage(`{"a": "ż"}`), []string{odd, "NULL", ""}, [][]int{{1, 2}, {3, 4}}, []decimal{{"9"}, {"10.5"}}, []uuid.UUID{{}}}, {}}
		for _, form := range sequenceOf(rows...) {
			f.WantQuery(`SELECT k.doc ->> 'a', k.tags[1], k.tags[2] || k.tags[3], k.grid[2][1] + 1, k.prices[1] < k.prices[2],
				CAST(k.ids[1] AS VARCHAR) FROM TABLE(?) AS k ORDER BY 1 NULLS LAST`, []any{form},
				"ż|"+odd+"|NULL|4|true|"+uuid.Nil.String(), "NULL|NULL|NULL|NULL|NULL|NULL")
		}
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'a'), (2, 'b')")
		f.WantQuery("SELECT id FROM t JOIN TABLE(?) AS k ON t.id = ANY (k.value)", []any{[][]int{{2, 3}, {}}}, "2")
	})
}

func TestTableArgumentPassesOverUnusedFields(t *testing.T) {
	type row struct {
		Labels map[string]int
		ID     int
		Broken string
	}
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'a'), (2, 'b')")
		for _, rows := range sequenceOf(row{map[string]int{}, 2, "\xff"}) {
			f.WantQuery("SELECT t.* FROM t JOIN TABLE(?) AS k USING (id)", []any{rows}, "2|b")
			f.WantQuery("SELECT * FROM t WHERE EXISTS (SELECT * FROM TABLE(?) AS k WHERE k.id = t.id)", []any{rows}, "2|b")
			f.WantQuery("SELECT COUNT(*) FROM TABLE(?) AS k", []any{rows}, "1")
			f.WantQuery("SELECT k.id AS labels FROM TABLE(?) AS k", []any{rows}, "2")
			_, got := f.Query("SELECT k.labels FROM TABLE(?) AS k", rows)
			got.Fails("Labels", "TABLE(? LIKE t)")
		}
	})
}
