package spelling

import (
	"strings"
	"testing"
	"time"
)

func TestQuickClocksAreReadAsOthersAre(t *testing.T) {
	for _, text := range []string{"14:30", "4:30:05", "12:00 AM", "25.04.2026 14:30:05", "April 25, 2026, 2:30:05 PM", "4/25/2026  0:00"} {
		date, at, ok := cutPlainClock(text)
		g := clockAtEnd.FindStringSubmatch(text)
		if !ok || date+g[0] != text || at != (clock{iso: g[1], half: g[2]}) {
			t.Errorf("%q gave %q and %+v, but the pattern %q", text, date, at, g)
		}
	}
}

func TestALikelyOrderSparesAPassButSettlesNothing(t *testing.T) {
	for dates, want := range map[string]string{
		"02.01.2026 25.01.2026": "settled", "01/02/2026 01/25/2026": "settled", "25/01/2026 02/01/2026": "settled",
		"02/01/2026 25/01/2026": "again", "02.01.2026 03.01.2026": "doubt", "25/01/2026 02/01/2026 01/25/2026": "doubt",
	} {
		sp := New(0, 0, 0)
		for date := range strings.FieldsSeq(dates) {
			if _, err := sp.ReadDateTime(date); err != nil {
				t.Fatal(err)
			}
			sp.Row++
		}
		got := "settled"
		again, doubt := File{Fields: []*Spelling{&sp}, Note: func(int, string) {}}.Settle()
		if doubt != nil {
			got = "doubt"
		} else if again {
			got = "again"
		}
		if got != want {
			t.Errorf("%s: %s, want %s", dates, got, want)
		}
	}
}

// FuzzReadDateTime checks that whatever is read has the same meaning in ISO 8601.
func FuzzReadDateTime(f *testing.F) {
	for _, text := range []string{"25.04.2026 14:30", "2026-04-25-14.30.05.123456", "20260425143005", "25-Apr-2026 2:30 PM", "2026-04-25 16:30:05.5 +0200 CEST"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		sp := New(0, DayFirst, 0)
		m, err := sp.ReadDateTime(text)
		if err != nil || m.Year() > 9999 {
			return
		}
		again, err := sp.ReadDateTime(m.Format(time.RFC3339Nano))
		if err != nil || !again.Equal(m.Time) {
			t.Errorf("%q is %v, but that is %v, %v", text, m, again, err)
		}
	})
}
