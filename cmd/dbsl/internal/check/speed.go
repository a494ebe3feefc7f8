package check

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Speed is the fastest of a way's runs.
type Speed struct {
	Rows          int     `json:"rows"`
	Seconds       float64 `json:"seconds"`
	RowsPerSecond float64 `json:"rows_per_second"`
	// Ratio is to the speed of single rows, or 0 if that is not known.
	Ratio float64 `json:"ratio"`
}

const (
	speedRuns = 3
	// Single rows go in statements of singlesBatch, and a run of them ends after singlesTime.
	singlesBatch, singlesTime = 1000, 3 * time.Second
)

// factTable is like a warehouse's, which has no key.
const factTable = "(request BIGINT, customer INTEGER, material INTEGER, posted DATE, region VARCHAR(20), currency VARCHAR(5), quantity INTEGER, amount DECIMAL(17,2))"

type fact struct {
	Request            int64
	Customer, Material int32
	Posted             time.Time
	Region, Currency   string
	Quantity           int32
	Amount             float64
}

func facts(count int) []fact {
	regions, currencies := []string{"North", "South", "East", "West", "Overseas"}, []string{"EUR", "USD", "JPY"}
	start := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	rows := make([]fact, count)
	for i := range rows {
		rows[i] = fact{
			Request: int64(i), Customer: int32(i * 7919 % 50_000), Material: int32(i * 31 % 2000), Posted: start.AddDate(0, 0, i%1500),
			Region: regions[i%len(regions)], Currency: currencies[i%len(currencies)], Quantity: int32(i % 97), Amount: float64(i%100_000) / 100,
		}
	}
	return rows
}

// way is one of the three ways to insert that SAP's description of parallel insert compares.
type way struct {
	subject string
	options []dbsl.Option
	// batch is the most rows in a statement.
	batch int
}

var ways = []way{
	{"speed row by row", []dbsl.Option{dbsl.WithMemoryTable(false)}, singlesBatch},
	{"speed small variant", []dbsl.Option{dbsl.WithMemoryTable(true), dbsl.WithParallelThreshold(math.MaxInt)}, math.MaxInt},
	{"speed CARDINALITY", []dbsl.Option{dbsl.WithMemoryTable(true), dbsl.WithParallelThreshold(0)}, math.MaxInt},
}

func (c *Checker) compareSpeeds(ctx context.Context) {
	table, rows, singleRate := c.speedTable(ctx), facts(c.SpeedRows), 0.0
	for _, w := range ways {
		speed, route, err := c.fastestRun(ctx, table, w, rows)
		if w.batch == singlesBatch {
			singleRate = speed.RowsPerSecond
		}
		result := fmt.Sprintf("%.0f rows/s", speed.RowsPerSecond)
		if singleRate > 0 {
			speed.Ratio = speed.RowsPerSecond / singleRate
			result += fmt.Sprintf(", %.1f×", speed.Ratio)
		}
		result += fmt.Sprintf("; %d rows in %.3f s, %s", speed.Rows, speed.Seconds, route)
		c.report(ctx, Finding{Subject: w.subject, Result: result, Speed: &speed}, err)
	}
}

// speedTable returns the definition of a table that is column-organized, if the server has that choice.
func (c *Checker) speedTable(ctx context.Context) string {
	if c.dialect != sqltext.Db2 {
		return factTable
	}
	organization, result := byColumn, "column-organized"
	if _, err := c.onScratch(ctx, factTable+byColumn, func(*scratch) {}); err != nil {
		organization, result = byRow, "row-organized, since the server refuses ORGANIZE BY COLUMN"
	}
	if ctx.Err() == nil {
		c.Found(Finding{Subject: "speed table", Status: Info, Result: result})
	}
	return factTable + organization
}

func (c *Checker) fastestRun(ctx context.Context, table string, w way, rows []fact) (best Speed, route string, err error) {
	// The tables are made through the way's own pool, which for an in-memory database is another database.
	own := *c
	own.DB, err = c.Open(w.options...)
	if err != nil {
		return Speed{}, "", err
	}
	defer own.DB.Close()
	for range speedRuns {
		var speed Speed
		route, err = own.onScratch(ctx, table, func(s *scratch) { speed = s.timeInsert(w, rows) })
		if err != nil {
			return Speed{}, "", err
		}
		if speed.RowsPerSecond > best.RowsPerSecond {
			best = speed
		}
	}
	return best, route, nil
}

func (s *scratch) timeInsert(w way, rows []fact) Speed {
	s.write(nil, insertItems, rows[:1]) // connects, surveys and describes before the clock starts
	s.exec("DELETE FROM {t}")
	var report dbsl.Report
	written, start := 0, time.Now()
	for s.err == nil && written < len(rows) && time.Since(start) < singlesTime {
		count := min(w.batch, len(rows)-written)
		report = s.write(nil, insertItems, rows[written:written+count])
		written += count
	}
	seconds := time.Since(start).Seconds()
	s.holds(written, everyRow)
	if w.batch == singlesBatch {
		report.RouteReason = "" // it is the option above
	}
	s.result = describeRoute(report)
	if report.ObservedDegree > 1 {
		s.result += fmt.Sprintf(", degree %d", report.ObservedDegree)
	}
	return Speed{Rows: written, Seconds: seconds, RowsPerSecond: float64(written) / seconds}
}
