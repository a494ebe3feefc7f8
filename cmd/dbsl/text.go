package main

import (
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// printable escapes the characters that a terminal would act on.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:max(0, most-1)]) + "…"
	}
	return text
}

func padding(text string, width int) string {
	return strings.Repeat(" ", max(0, width-uniseg.StringWidth(text)))
}

// widen makes each width at least that of its column's widest cell.
func widen(widths []int, rows [][]string) {
	for _, row := range rows {
		for i, text := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(text))
		}
	}
}

// printColumns prints rows of equal length, aligned.
func printColumns(w io.Writer, rows [][]string) error {
	var out strings.Builder
	widths := make([]int, len(rows[0]))
	widen(widths, rows)
	for _, row := range rows {
		last := len(row) - 1
		for i, text := range row[:last] {
			out.WriteString(printable(text) + padding(text, widths[i]+2))
		}
		out.WriteString(printable(row[last]) + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}
