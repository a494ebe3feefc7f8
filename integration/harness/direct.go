package harness

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// DirectWay has every INSERT and MODIFY carry the hint APPEND, and set aside all that it may for any number of rows.
type DirectWay string

// The ways differ in what becomes of foreign keys.
const (
	SkippingChecks      DirectWay = "skipping checks"
	DroppingForeignKeys DirectWay = "dropping foreign keys"
)

// Hinted returns a statement as the mode sends it.
func (m Mode) Hinted(statement string) string {
	inserts := strings.HasPrefix(statement, "INSERT") || strings.HasPrefix(statement, "MODIFY")
	if m.Direct == "" || !inserts {
		return statement
	}
	return "/*+ APPEND */ " + statement
}

// alwaysDirect is a connector whose sessions take rebuilding for free.
type alwaysDirect struct {
	lowThresholds
	way DirectWay
}

func (c alwaysDirect) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.lowThresholds.Connect(ctx)
	if err != nil {
		return nil, err
	}
	traits := conn.(interface{ Runner() *bulk.Runner }).Runner().Session.Traits()
	if traits.Dialect != sqltext.Postgres {
		return conn, nil
	}
	costs := &traits.Thresholds.Direct
	*costs = backend.DirectCosts{Check: time.Second, Insert: time.Second, Append: time.Second}
	if c.way == DroppingForeignKeys {
		costs.Lock = time.Hour
	}
	return conn, nil
}

// SetsAside checks the names of the foreign keys and indexes that the direct path has set aside.
func (o *Outcome) SetsAside(names ...string) *Outcome {
	o.T.Helper()
	got := Mapped(o.SetAside, func(line string) string {
		part, _, _ := strings.Cut(line, ": ")
		return strings.TrimPrefix(strings.TrimPrefix(part, "index "), "foreign key ")
	})
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(names))) {
		o.Failf("set aside %q, want %q; left in place: %q", o.SetAside, names, o.LeftInPlace)
	}
	return o
}

// Leaves checks that the direct path has left a part in place, for a reason with these words.
func (o *Outcome) Leaves(name, words string) *Outcome {
	o.T.Helper()
	if !slices.ContainsFunc(o.LeftInPlace, func(line string) bool { return strings.Contains(line, name+": ") && strings.Contains(line, words) }) {
		o.Failf("left in place %q, want %s because of %q; set aside: %q", o.LeftInPlace, name, words, o.SetAside)
	}
	return o
}

// DirectPath strikes around each call that the back end does not run through the unit.
func (t faultyTable) DirectPath(ctx context.Context) (*backend.DirectPath, error) {
	path, err := intercept(t.in, "DirectPath", func() (*backend.DirectPath, error) { return t.Table.(backend.DirectTable).DirectPath(ctx) }, nil)
	if err == nil {
		path.Controls = faultyControls{path.Controls, t.in}
	}
	return path, err
}

type faultyControls struct {
	backend.DirectControls
	in *Injector
}

func (c faultyControls) SkipChecks(ctx context.Context) error {
	return c.in.call("SkipChecks", func() error { return c.DirectControls.SkipChecks(ctx) })
}

func (c faultyControls) DropForeignKeys(ctx context.Context, keys []backend.ForeignKey) error {
	return c.in.call("DropForeignKeys", func() error { return c.DirectControls.DropForeignKeys(ctx, keys) })
}

func (c faultyControls) DropIndexes(ctx context.Context, indexes []backend.Index) error {
	return c.in.call("DropIndexes", func() error { return c.DirectControls.DropIndexes(ctx, indexes) })
}

func (c faultyControls) Restore(ctx context.Context) error {
	return c.in.call(Restore, func() error { return c.DirectControls.Restore(ctx) })
}

// Restore is the name of the call that ends the direct path.
const Restore = "Restore"
