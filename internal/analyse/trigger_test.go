package analyse

import (
	"fmt"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

func TestRowLocalTrigger(t *testing.T) {
	for body, want := range map[string]string{
		"BEGIN NEW.updated_at := now(); RETURN NEW; END;":                                                         "[{updated_at false}] [NEW]",
		"begin if new is distinct from old then new.\"V\" = old.v + 1; else return null; end if; return new; end": "[{V true}] [NULL NEW]",
		"BEGIN IF NEW.n < 0 THEN RAISE EXCEPTION 'n is %', NEW.n; END IF; RETURN OLD; END":                        "[] [OLD]",

		"BEGIN NEW.n := count(*) FROM t; RETURN NEW; END":               "",
		"BEGIN IF EXISTS (SELECT FROM t) THEN NULL; END IF; END":        "",
		"BEGIN NEW.n := nextval('s'); RETURN NEW; END":                  "",
		"BEGIN NEW.n := mine(NEW.id); RETURN NEW; END":                  "",
		"BEGIN NEW := OLD; RETURN NEW; END":                             "",
		"BEGIN DELETE FROM t; RETURN NEW; END":                          "",
		"BEGIN RETURN NEW; EXCEPTION WHEN OTHERS THEN RETURN NULL; END": "",
		"DECLARE n int; BEGIN RETURN NEW; END":                          "",
	} {
		got := ""
		if trigger, ok := RowLocalTrigger(body); ok {
			got = fmt.Sprint(trigger.Assigns, trigger.Returns)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}

func TestReadTables(t *testing.T) {
	for value, want := range map[string]string{
		"lower(?)": "[] true", "(SELECT id FROM s.o WHERE code IN (?, ?))": "[s.o] true", "coalesce((SELECT max(n) FROM o), 0)": "[o] true",
		"(SELECT a.id FROM a JOIN b ON a.k IS DISTINCT FROM b.k ORDER BY 1, 2 LIMIT 1)": "[a b] true",
		"(SELECT id FROM o, t)": "[] false", "(SELECT id FROM o JOIN p USING (k), t WHERE true)": "[] false", "(SELECT id FROM (t JOIN o ON true))": "[] false",
		"(SELECT id FROM o ORDER BY random() LIMIT 1)": "[] false", "(SELECT sum(?) FROM o)": "[] false",
		"(SELECT mine(id) FROM o)": "[] false", "(WITH o AS (TABLE t) SELECT id FROM o)": "[] false", "(SELECT nextval('s') FROM o)": "[] false",
	} {
		e, err := sqltext.Postgres.Lex(value)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(ReadTables(sqltext.Postgres, e)); got != want {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
}
