package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infer"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/dbsl"
)

// jsonSummary is the output of --json in load and copy. Scripts rely on its names.
type jsonSummary struct {
	Table          string         `json:"table"`
	Created        bool           `json:"created"`
	Columns        []infer.Column `json:"columns"`
	AddedColumns   []infer.Column `json:"added_columns"`
	DryRun         bool           `json:"dry_run"`
	RowsRead       int64          `json:"rows_read"`
	RowsWritten    int64          `json:"rows_written"`
	RowsSkipped    int            `json:"rows_skipped"`
	RowsRejected   int            `json:"rows_rejected"`
	RowsInserted   int64          `json:"rows_inserted"`
	RowsUpdated    int64          `json:"rows_updated"`
	RowsUnchanged  int64          `json:"rows_unchanged"`
	RowsDeleted    int64          `json:"rows_deleted"`
	Route          string         `json:"route"`
	RouteReason    string         `json:"route_reason"`
	Variant        string         `json:"variant"`
	PlannedDegree  int            `json:"planned_degree"`
	ObservedDegree int            `json:"observed_degree"`
	DegreeReason   string         `json:"degree_reason"`
	SetAside       []string       `json:"set_aside"`
	Locks          []string       `json:"locks"`
	LeftInPlace    []string       `json:"left_in_place"`
	BytesEncoded   int64          `json:"bytes_encoded"`
	BytesSpilled   int64          `json:"bytes_spilled"`
	Seconds        float64        `json:"seconds"`
	RowsPerSecond  int64          `json:"rows_per_second"`
	Notes          []string       `json:"notes"`
	Advice         string         `json:"advice"`
}

func rowsPerSecond(s *load.Summary) int64 {
	return int64(float64(s.Rows) / max(s.Elapsed, time.Microsecond).Seconds())
}

// listOf never returns nil, which JSON would spell as null.
func listOf[T any](items []T) []T { return append([]T{}, items...) }

func printJSONSummary(w io.Writer, s *load.Summary) error {
	return json.NewEncoder(w).Encode(jsonSummary{
		Table: s.Table, Created: s.Created != nil, Columns: listOf(s.Created), AddedColumns: listOf(s.Added), DryRun: s.DryRun,
		RowsRead: s.Rows, RowsWritten: s.RowsWritten, RowsSkipped: len(s.Skipped), RowsRejected: len(s.Rejected),
		RowsInserted: s.Inserted, RowsUpdated: s.Updated, RowsUnchanged: s.Unchanged, RowsDeleted: s.Deleted,
		Route: s.Route, RouteReason: s.RouteReason, Variant: s.Variant,
		PlannedDegree: s.PlannedDegree, ObservedDegree: s.ObservedDegree, DegreeReason: s.DegreeReason,
		SetAside: listOf(s.SetAside), Locks: listOf(s.Locks), LeftInPlace: listOf(s.LeftInPlace),
		BytesEncoded: s.BytesEncoded, BytesSpilled: s.BytesSpilled,
		Seconds: s.Elapsed.Seconds(), RowsPerSecond: rowsPerSecond(s), Notes: listOf(s.Notes), Advice: s.Advice,
	})
}

// printSummary leaves out the counts that must be 0 under the given flags.
func (f *loadFlags) printSummary(w io.Writer, s *load.Summary) error {
	table := s.Table
	switch {
	case s.DryRun:
		table += " (dry run: all of this was rolled back)"
	case s.Created != nil:
		table += " (created)"
	}
	lines := [][]string{{"table", table}}
	for _, c := range s.Created {
		lines = append(lines, []string{"column", withReason(c.Name+" "+c.Type, c.Reading)})
	}
	for _, c := range s.Added {
		lines = append(lines, []string{"added column", withReason(c.Name+" "+c.Type, c.Reading)})
	}
	for _, count := range []struct {
		name  string
		rows  int64
		shown bool
	}{
		{"read", s.Rows, true},
		{"written", s.RowsWritten, true},
		{"inserted", s.Inserted, f.Modify},
		{"updated", s.Updated, f.Modify},
		{"unchanged", s.Unchanged, f.OnlyChanged},
		{"deleted", s.Deleted, f.DeleteMissing},
		{"skipped", int64(len(s.Skipped)), true},
		{"rejected", int64(len(s.Rejected)), f.RejectLimit > 0},
	} {
		if count.shown {
			lines = append(lines, []string{"rows " + count.name, fmt.Sprint(count.rows)})
		}
	}
	lines = append(lines, [][]string{
		{"route", withReason(s.Route, s.RouteReason)},
		{"degree", degree(&s.Report)},
		{"spilled", fmt.Sprintf("%d of %d bytes", s.BytesSpilled, s.BytesEncoded)},
		{"speed", fmt.Sprintf("%d rows/s (%.2f s)", rowsPerSecond(s), s.Elapsed.Seconds())},
	}...)
	lines = append(lines, directLines(&s.Report)...)
	if s.Advice != "" {
		lines = append(lines, []string{"advice", s.Advice})
	}
	return printColumns(w, lines)
}

// directLines tells what the direct path did, and which locks it or a new column took.
func directLines(r *dbsl.Report) (lines [][]string) {
	add := func(label string, texts []string) {
		for _, text := range texts {
			lines = append(lines, []string{label, text})
		}
	}
	add("set aside", r.SetAside)
	add("lock", r.Locks)
	add("left in place", r.LeftInPlace)
	return lines
}

func withReason(choice, reason string) string {
	if reason == "" {
		return choice
	}
	return choice + " (" + reason + ")"
}

func degree(r *dbsl.Report) string {
	text := strconv.Itoa(r.PlannedDegree)
	switch {
	case r.PlannedDegree == 0:
		text = "left to the server"
	case r.ObservedDegree > 0:
		text += fmt.Sprintf(" planned, %d observed", r.ObservedDegree)
	}
	return withReason(text, r.DegreeReason)
}
