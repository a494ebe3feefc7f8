package main

import (
	"encoding/json"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/check"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

func TestCheckAsJSONWithSpeeds(t *testing.T) {
	depth.OnlyDeep(t)
	onBackEnds(t, func(t *testing.T) {
		var document struct {
			OK       bool
			Findings []check.Finding
		}
		must(t, json.Unmarshal([]byte(call(t, exitOK, "", "check", "--json", "--speed", "--rows", "300")), &document))
		measured := 0
		for _, f := range document.Findings {
			if f.Speed != nil && f.Speed.Rows == 300 && f.Speed.Ratio > 0 {
				measured++
			}
		}
		if !document.OK || measured != 3 {
			t.Errorf("got %+v", document)
		}
	})
	expect(t, call(t, exitOK, "", "check", "--db", "duckdb:", "--speed", "--rows", "50"), `^speed CARDINALITY +ok: \d+ rows/s`)
	call(t, exitUsage, "", "check", "--rows", "0")
}
