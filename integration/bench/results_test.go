package bench

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

// comparison is our time for some work beside a peer's.
type comparison struct {
	benchmark, work, peer string
	ours, theirs          time.Duration
	// limit is the time of the server alone, or 0 if that was not measured.
	limit time.Duration
}

func (c comparison) speed() float64 { return float64(c.theirs) / float64(c.ours) }

func (c comparison) String() string {
	line := fmt.Sprintf("%s | %s ms | %s, %s ms | %.2fx as fast", c.work, milliseconds(c.ours), c.peer, milliseconds(c.theirs), c.speed())
	if c.limit > 0 {
		line += fmt.Sprintf(" | the server alone, %.2fx", float64(c.theirs)/float64(c.limit))
	}
	return line
}

func milliseconds(d time.Duration) string {
	ms := float64(d) / float64(time.Millisecond)
	return fmt.Sprintf("%.*f", max(0, 2-int(math.Floor(math.Log10(ms)))), ms)
}

// comparisons holds all that this run has measured.
var comparisons []comparison

func compare(b *testing.B, work, peer string, ours, theirs time.Duration) {
	compareAll(b, work, peer, times{"ours": ours, "peer": theirs})
}

// compareAll takes the times of the contenders ours, peer and, if it has run, limit.
func compareAll(b *testing.B, work, peer string, t times) {
	c := comparison{strings.TrimPrefix(b.Name(), "Benchmark"), work, peer, t["ours"], t["peer"], t["limit"]}
	comparisons = append(comparisons, c)
	announce(b, c.String())
}

func tabulate(b *testing.B, title string, rows ...[]string) {
	announce(b, title)
	for _, row := range rows {
		announce(b, strings.Join(row, " | "))
	}
}

func announce(b *testing.B, line string) {
	b.ReportMetric(0, "ns/op") // the time of a whole race means nothing
	fmt.Println(line)
}
