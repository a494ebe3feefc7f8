package postgres_test

import (
	"testing"
	"time"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestPostgresFindsKeysThatItRounds(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE DOMAIN millis AS timestamp(3)")
	for keyType, key := range map[string]any{
		"timestamp(3)": Nanoseconds, "timestamptz(0)": Nanoseconds, "time(1)": Nanoseconds, "timetz(2)": "14:30:05.126+02", "millis": Nanoseconds,
		"interval(0)": 1500 * time.Millisecond, "interval hour to minute": "01:02:03", "numeric(50,2)": "1.005", "numeric(9,2)": "1.005 ",
		"numeric(5,1)[]": []float64{1.26}, "real": 0.1, "timestamp(2)": "2026-04-25 14:30:05.1234567",
	} {
		FindsWhatItWrote(f, keyType, key)
	}
}
