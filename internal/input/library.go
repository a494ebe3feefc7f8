package input

import (
	"reflect"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// This file knows, by name, the Valuers of some common libraries. A type of the same name elsewhere may mean anything.

const pgtypePath = "github.com/jackc/pgx/v5/pgtype"

var uuidPaths = []string{"github.com/google/uuid", "github.com/gofrs/uuid", "github.com/satori/go.uuid"}

// pgtypeWrappers are {value, Valid} structs whose Value method gives that value. pgtypeTimes also have infinities.
var (
	pgtypeWrappers = []string{"Bool", "Int2", "Int4", "Int8", "Float4", "Float8", "Text"}
	pgtypeTimes    = []string{"Date", "Time", "Timestamp", "Timestamptz", "Interval"}
)

func isLibraryUUID(t reflect.Type) bool {
	path, _, _ := strings.Cut(t.PkgPath(), "/v5")
	return t.Name() == "UUID" && t.PkgPath() == pgtypePath || slices.Contains(uuidPaths, path) && strings.HasSuffix(t.Name(), "UUID")
}

func isPgtype(t reflect.Type, names []string) bool {
	return t.PkgPath() == pgtypePath && slices.Contains(names, t.Name())
}

// isLibraryValue reports whether a type's methods only read the value, and nothing can change a copy of it.
func isLibraryValue(t reflect.Type) bool {
	immutable := t.PkgPath() == "github.com/shopspring/decimal" && strings.HasSuffix(t.Name(), "Decimal")
	deletedAt := t.PkgPath() == "gorm.io/gorm" && t.Name() == "DeletedAt"
	return immutable || deletedAt || isLibraryUUID(t) || isPgtype(t, pgtypeWrappers) || isPgtype(t, pgtypeTimes)
}

// unwrapped returns the plain field inside a known Valuer, which converts much faster, if
// the target would get the same from its Value method. Otherwise it returns f.
func (f *Field) unwrapped(t *value.Target) *Field {
	if f.kind != value.GoDynamic || f.translate != nil || f.fill != nil || t.StandsInAsText() {
		return f
	}
	if !isPgtype(f.leaf, pgtypeWrappers) && (!isLibraryUUID(f.leaf) || t.Type.Kind != vector.UUID) {
		return f
	}
	inner := *f
	if f.leaf.Kind() == reflect.Struct {
		inner = f.flagged(f.leaf.Field(1).Offset)
		inner.leaf = f.leaf.Field(0).Type
	}
	if inner.leaf.Kind() == reflect.Array {
		inner.leaf = reflect.TypeFor[[16]byte]()
	}
	inner.kind, inner.byAddress = value.KindOf(inner.leaf), false
	return &inner
}
