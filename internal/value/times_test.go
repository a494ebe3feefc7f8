package value

import (
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

func TestEndOfTheDayIsReadFromTheDate(t *testing.T) {
	from := sqltype.Parse("TIME")
	for driver, midnight := range map[string]time.Time{
		"lib/pq":    time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC),
		"go_ibm_db": time.Date(1, 1, 1, 0, 0, 0, 0, time.Local),
	} {
		for want, value := range map[string]time.Time{"00:00:00": midnight, "24:00:00": midnight.Add(24 * time.Hour)} {
			got, err := Converter{Policy: Exact}.Convert(value, from, sqltype.Parse("TIME"))
			if got != want || err != nil {
				t.Errorf("%s's %s became %v, %v", driver, want, got, err)
			}
		}
	}
}
