package value

import (
	"fmt"
	"strings"
	"testing"
)

func TestNumeralsAreParsed(t *testing.T) {
	for text, want := range map[string]string{
		"0": "0", "-0.00": "0", "+007.50": "7.5", ".5": "0.5", "5.": "5", "1.25e1": "12.5", "12E-4": "0.0012", "-1e+3": "-1000",
		"": "", ".": "", "-": "", "e5": "", "1e": "", "1e10000": "", "1,5": "", "1 000": "", "NaN": "", "0x10": "", "1_000": "", "--1": "",
	} {
		n, ok := ParseNumeral(text)
		if got := n.Shortest().String(); ok != (want != "") || ok && got != want {
			t.Errorf("%q: got %s, %t; want %q", text, got, ok, want)
		}
	}
}

func TestTimesAreParsed(t *testing.T) {
	for text, want := range map[string]string{
		"2026-04-25":                     "2026-04-25",
		"2026-4-5":                       "2026-04-05 loose",
		"20260425":                       "2026-04-25 loose",
		"2024-02-29T23:59:59.123456789":  "2024-02-29 23:59:59.123456789",
		"2026-04-25 14:30":               "2026-04-25 14:30:00 loose",
		"2026-04-25 24:00:00":            "2026-04-25 24:00:00 loose",
		"2026-04-25 14:30:05Z":           "2026-04-25 14:30:05+00",
		"2026-04-25 00:30:05+02":         "2026-04-24 22:30:05+00",
		"2026-04-25 14:30:05-05:30":      "2026-04-25 20:00:05+00",
		"2026-04-25 14:30:05 +0200":      "2026-04-25 12:30:05+00 loose",
		"2026-04-25 14:30:05 UTC":        "2026-04-25 14:30:05+00 loose",
		"1890-01-01 00:53:28+00:53:28":   "1890-01-01 00:00:00+00 loose",
		"0044-03-15 BC":                  "0044-03-15 BC loose",
		"0044-03-15 (BC) 10:00:00":       "0044-03-15 10:00:00 BC loose",
		"0001-02-29 10:00:00+00 BC":      "0001-02-29 10:00:00+00 BC loose",
		"294276-12-31":                   "294276-12-31 loose",
		"4:30:05.50":                     "04:30:05.5",
		"24:00":                          "24:00:00 loose",
		"10:00:00+05:30":                 "10:00:00+05:30",
		"2026-04-25 14:30:05.1234567891": "2026-04-25 14:30:05.123456789 loose",
	} {
		m, ok := ParseDateTime(text)
		got := Braces.FormatTime(m)
		if m.isLoose {
			got += " loose"
		}
		if !ok || got != want {
			t.Errorf("%q: got %s, %t; want %s", text, got, ok, want)
		}
	}
}

func TestOtherTextIsNoTime(t *testing.T) {
	for _, text := range []string{
		"", "2026", "0000-01-01", "2026-02-29", "2026-13-01", "2026-04-00", "26-04-25", "04/25/2026", "2026-04-25 ", "2026-04-25Z",
		"2026-04-25 14", "25:00", "24:00:01", "14:60", "23:59:60", "14:30:05.", "14:30:05,5", "14:30.5", "14:30:05+16", "14:30:05+2",
		"14:30:05+02:", "14:30:05 CEST", "14:30:05 BC", "2026-04-25t14:30:05", "202604251", "02026-04-25", "infinity",
	} {
		if m, ok := ParseDateTime(text); ok {
			t.Errorf("%q was read as %s", text, Braces.FormatTime(m))
		}
	}
}

func TestArraysAreParsed(t *testing.T) {
	for text, want := range map[string]string{
		`{}`: "", `{ }`: "", `{1,2}`: "1|2", `{ a b , null}`: "a b|∅", `{"NULL","",",}"}`: "NULL||,}", `{"a\"\\b",O'Hara}`: `a"\b|O'Hara`,
		`{{1,2},{"}",4}}`: `<{1,2}>|<{"}",4}>`, "{\u00a0}": "\u00a0",
	} {
		var got []string
		ok := EachElement(text, func(e Element) bool {
			switch {
			case e.IsNull:
				e.Text = "∅"
			case e.IsArray:
				e.Text = fmt.Sprintf("<%s>", e.Text)
			}
			got = append(got, e.Text)
			return true
		})
		if !ok || strings.Join(got, "|") != want {
			t.Errorf("%s: got %q, %t; want %s", text, got, ok, want)
		}
	}
	for _, text := range []string{``, `{`, `1,2`, `[1]`, `{1,}`, `{,1}`, `{1}}`, `{"1"2}`, `{"1}`, `{"}`, `{"1\"}`, `{a"b}`, `{"a""b"}`, `[0:0]={1}`} {
		if EachElement(text, func(Element) bool { return true }) {
			t.Errorf("%s was taken for an array", text)
		}
	}
}
