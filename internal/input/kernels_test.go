package input_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// wantLikeBoxed checks that a value ends in its type's own loop as it does in an interface.
func wantLikeBoxed(t *testing.T, given any, to vector.Type, rules value.Rules) {
	t.Helper()
	typed := reflect.Append(reflect.Zero(reflect.SliceOf(reflect.TypeOf(given))), reflect.ValueOf(given))
	var results [2]string
	for i, column := range []any{typed.Interface(), []any{given}} {
		target := value.Target{Column: vector.Column{Name: "c", Type: to}, Rules: rules}
		rows, _, err := ok(input.ColumnInput(column))(t).Encode(t.Context(), []value.Target{target}, rowsource.Options{})
		results[i] = fmt.Sprint(err)
		if err == nil {
			results[i] = fmt.Sprint(rowsOf(t, rowsource.All(rows)))
		}
	}
	if results[0] != results[1] {
		t.Fatalf("%T %v into %s with %+v: got %s, want %s", given, given, to, rules, results[0], results[1])
	}
}

func TestDirectDecimalsAgreeWithSpelledOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range depth.Size(2000, 20_000) {
		precision := 1 + random.IntN(vector.MaxPrecision)
		to := vector.Type{Kind: vector.Decimal, Precision: uint8(precision), Scale: uint8(random.IntN(min(precision, 1<<random.IntN(6)) + 1))}
		rules, n := value.Rules{Rounding: value.Rounding(random.IntN(4))}, int64(random.Uint64())>>random.IntN(64)
		near := float64(n/5*5) / math.Pow10(int(to.Scale)+random.IntN(3)) // often a half
		for _, given := range []any{n, int32(n), near, float32(near), math.Nextafter(near, 0), math.Pow10(precision-int(to.Scale)) - near} {
			wantLikeBoxed(t, given, to, rules)
		}
	}
	for _, f := range []float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1), 5e-324, 1.005, 99.995} {
		wantLikeBoxed(t, f, vector.Type{Kind: vector.Decimal, Precision: 4, Scale: 2}, value.Rules{})
	}
}

func TestLibraryValuersAgreeWithTheirValues(t *testing.T) {
	id := uuid.MustParse("00112233-4455-6677-8899-aabbccddeeff")
	values := []any{
		id, &id, (*uuid.UUID)(nil), uuid.Nil,
		uuid.NullUUID{UUID: id, Valid: true},
		uuid.NullUUID{UUID: id},
		pgtype.UUID{Bytes: id, Valid: true},
		pgtype.Int2{Int16: -2, Valid: true},
		pgtype.Int4{Int32: 1 << 20, Valid: true},
		&pgtype.Int8{Int64: 1, Valid: true},
		pgtype.Int8{Int64: 1},
		pgtype.Float4{Float32: 0.1, Valid: true},
		pgtype.Float8{Float64: 2, Valid: true},
		pgtype.Bool{Bool: true, Valid: true},
		pgtype.Text{String: "12", Valid: true},
		pgtype.Text{String: "stale"},
		pgtype.Date{Time: time.Unix(0, 0).UTC(), Valid: true},
	}
	for _, given := range values {
		for kind := vector.SmallInt; kind <= vector.UUID; kind++ {
			to := vector.Type{Kind: kind}
			if kind == vector.Decimal {
				to.Precision, to.Scale = 12, 2
			}
			wantLikeBoxed(t, given, to, value.Rules{})
			wantLikeBoxed(t, given, to, value.Rules{NotNull: true})
		}
	}
}
