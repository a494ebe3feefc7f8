package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/dbsl"
)

// jsonSummary is the output of load --json. Scripts rely on its names.
type jsonSummary struct {
	Table          string   `json:"table"`
	Created        bool     `json:"created"`
	RowsRead       int64    `json:"rows_read"`
	RowsWritten    int64    `json:"rows_written"`
	RowsSkipped    int      `json:"rows_skipped"`
	Route          string   `json:"route"`
	RouteReason    string   `json:"route_reason"`
	Variant        string   `json:"variant"`
	PlannedDegree  int      `json:"planned_degree"`
	ObservedDegree int      `json:"observed_degree"`
	DegreeReason   string   `json:"degree_reason"`
	BytesEncoded   int64    `json:"bytes_encoded"`
	BytesSpilled   int64    `json:"bytes_spilled"`
	Seconds        float64  `json:"seconds"`
	RowsPerSecond  int64    `json:"rows_per_second"`
	Notes          []string `json:"notes"`
}

func printSummary(w io.Writer, s *load.Summary, asJSON bool) error {
	speed := int64(float64(s.Rows) / max(s.Elapsed, time.Microsecond).Seconds())
	if asJSON {
		return json.NewEncoder(w).Encode(jsonSummary{
			Table: s.Table, Created: s.Created != "", RowsRead: s.Rows, RowsWritten: s.RowsWritten, RowsSkipped: len(s.Skipped),
			Route: s.Route, RouteReason: s.RouteReason, Variant: s.Variant,
			PlannedDegree: s.PlannedDegree, ObservedDegree: s.ObservedDegree, DegreeReason: s.DegreeReason,
			BytesEncoded: s.BytesEncoded, BytesSpilled: s.BytesSpilled,
			Seconds: s.Elapsed.Seconds(), RowsPerSecond: speed, Notes: append([]string{}, s.Notes...),
		})
	}
	table := s.Table
	if s.Created != "" {
		table += " (created)"
	}
	return printColumns(w, [][]string{
		{"table", table},
		{"rows read", fmt.Sprint(s.Rows)},
		{"rows written", fmt.Sprint(s.RowsWritten)},
		{"rows skipped", fmt.Sprint(len(s.Skipped))},
		{"route", withReason(s.Route, s.RouteReason)},
		{"degree", degree(&s.Report)},
		{"spilled", fmt.Sprintf("%d of %d bytes", s.BytesSpilled, s.BytesEncoded)},
		{"speed", fmt.Sprintf("%d rows/s (%.2f s)", speed, s.Elapsed.Seconds())},
	})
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
