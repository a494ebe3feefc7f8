package analyse_test

import (
	"strings"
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

func TestDefaultsThatMakeUpAValue(t *testing.T) {
	type kind struct{ generates, steady bool }
	for text, want := range map[string]kind{
		"": {}, "0": {}, "'now()'::character varying(5)": {}, "CAST('1.5' AS DECIMAL(4,2))": {},
		"CURRENT_DATE": {true, true}, "lower(current_setting('app.tenant'::text))": {true, true},
		"now()": {true, false}, "LOCALTIMESTAMP": {true, false}, "COALESCE(CURRENT_DATE, mine())": {true, false},
	} {
		got := kind{analyse.Generates(sqltext.Postgres, text), analyse.IsSteadyDefault(sqltext.Postgres, text)}
		if got != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func TestSequencesOfADefault(t *testing.T) {
	type uses struct {
		all, next string
		isCast    bool
	}
	for text, want := range map[string]uses{
		"nextval('s')":                             {"s", "s", false},
		`nextval('app."It''s"'::regclass)`:         {`app."It's"`, `app."It's"`, false},
		"CAST(nextval('s') AS DECIMAL(9,2))":       {"s", "s", true},
		"(nextval('s'::regclass))::integer":        {"s", "s", true},
		"nextval(('s'::text)::regclass)":           {"s", "s", true},
		"(nextval('s'::regclass) + 1)":             {all: "s"},
		"(nextval('a') * 100 + currval('b'))::int": {all: "a b"},
		"0": {},
	} {
		got := uses{all: strings.Join(analyse.Sequences(text), " ")}
		got.next, got.isCast = analyse.NextValueOf(text)
		if got != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}
