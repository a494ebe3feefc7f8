package integration

import (
	"testing"
	"time"
)

// findsWhatItWrote checks that each statement by key means the row that the insert of that key wrote.
func findsWhatItWrote(f *fixture, keyType string, key any) {
	f.t.Helper()
	type row struct{ K, V any }
	f.setup("CREATE TABLE r (k " + keyType + " PRIMARY KEY, v INTEGER)")
	f.exec("MODIFY r FROM TABLE ?", []row{{key, 1}}).writes(1)
	f.exec("MODIFY r FROM TABLE ?", []row{{key, 2}, {key, 3}}).writes(2)
	f.wantRows("SELECT v FROM r", "3")
	f.exec("UPDATE r FROM TABLE ?", []row{{key, 4}}).writes(1)
	f.wantRows("SELECT v FROM r", "4")
	f.exec("DELETE FROM r FROM TABLE ?", []any{key}).writes(1)
	f.setup("DROP TABLE r")
}

var nanoseconds = time.Date(2026, 4, 25, 14, 30, 5, 123456789, time.FixedZone("", 7200))

func TestPostgresFindsKeysThatItRounds(t *testing.T) {
	f := postgres.open(t)
	f.setup("CREATE DOMAIN millis AS timestamp(3)")
	for keyType, key := range map[string]any{
		"timestamp(3)": nanoseconds, "timestamptz(0)": nanoseconds, "time(1)": nanoseconds, "timetz(2)": "14:30:05.126+02", "millis": nanoseconds,
		"interval(0)": 1500 * time.Millisecond, "interval hour to minute": "01:02:03", "numeric(50,2)": "1.005", "numeric(9,2)": "1.005 ",
		"numeric(5,1)[]": []float64{1.26}, "real": 0.1, "timestamp(2)": "2026-04-25 14:30:05.1234567",
	} {
		findsWhatItWrote(f, keyType, key)
	}
}

func TestDuckDBFindsKeysThatItRounds(t *testing.T) {
	f := duckDB.open(t)
	for keyType, key := range map[string]any{
		"TIMESTAMP_MS": nanoseconds, "TIMESTAMP_S": "2026-04-25 14:30:05.7", "TIMESTAMP": "2026-04-25 14:30:05.1234567",
		"DECIMAL(9,2)": " 1.005", "INTEGER": "1.6", "REAL": 0.1, "HUGEINT": 2.0, "VARCHAR": 1.5,
	} {
		findsWhatItWrote(f, keyType, key)
	}
}
