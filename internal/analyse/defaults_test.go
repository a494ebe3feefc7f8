package analyse_test

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

func TestDb2DefaultsAsItsCatalogSpellsThem(t *testing.T) {
	type kind struct{ generates, steady bool }
	for text, want := range map[string]kind{
		`'a'`: {}, `USER`: {}, `EMPTY_CLOB()`: {}, `"SYSIBM"."BLOB"('')`: {}, `DATE('2024-02-29')`: {}, `"APP"."MONEY"(0)`: {},
		`CURRENT DATE`: {true, true}, `current schema`: {true, true}, `CURRENT_DATE`: {true, true}, `"APP"."DAY"(CURRENT DATE)`: {true, true},
		`CURRENT TIME`: {true, false}, `CURRENT TIMESTAMP`: {true, false}, `CURRENT TIMESTAMP(3)`: {true, false},
	} {
		got := kind{analyse.Generates(sqltext.Db2, text), analyse.IsSteadyDefault(sqltext.Db2, text)}
		if got != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}
