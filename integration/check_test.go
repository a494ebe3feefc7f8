package integration

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/check"
)

func TestServerCheckPasses(t *testing.T) {
	onEveryTarget(t, func(t *testing.T, tg *target) {
		const threshold = 100
		f, findings := tg.open(t, dbsl.WithParallelThreshold(threshold)), 0
		must(t, check.Run(t.Context(), f.db, threshold, func(finding backend.Finding) {
			t.Log(finding.Subject, ":", finding.Result)
			findings++
		}))
		if findings == 0 {
			t.Error("the check found nothing to say")
		}
	})
}
