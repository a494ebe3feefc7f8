package random_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

type feedRow struct {
	ID     int `db:",default"`
	Tenant int
	SKU    *string
	Code   *int
	Qty    int
	Kind   *int
	Status string `db:",default"`
}

// feed is a statement by the natural key (tenant, sku).
type feed struct {
	verb                                   string
	onlyChanged, deletes, accepts, returns bool
	// limit is that of REJECT LIMIT, or -1.
	limit int
	// nullsMatch says that the key takes NULL for a value.
	nullsMatch bool
	rows       []feedRow
}

const feedColumns = "tenant, sku, code, qty, kind, status"

func (c feed) sql() string {
	statement := c.verb + " @ FROM TABLE ?"
	for _, clause := range []struct {
		present bool
		text    string
	}{
		{c.verb != "INSERT", " KEY (sku, tenant)"},
		{c.onlyChanged, " ONLY CHANGED"},
		{c.deletes, " DELETING MISSING WHERE tenant = ?"},
		{c.accepts, Accept},
		{c.limit >= 0, " REJECT LIMIT " + Spell(c.limit)},
		{c.returns, " RETURNING " + feedColumns},
	} {
		if clause.present {
			statement += clause.text
		}
	}
	return statement
}

func drawFeedRows(t *rapid.T, n int, flaws []string) []feedRow {
	pick, rows := SeededPick(t), make([]feedRow, n)
	for i := range rows {
		r := feedRow{Tenant: pick(2), Qty: 1 + pick(2), Status: []string{"", "new", "old"}[pick(3)]}
		if pick(6) > 0 {
			r.SKU = new(Spell(pick(2 + n/2)))
		}
		r.Code = new(pick(40 * n))
		if pick(2) == 0 {
			r.Kind = new(1)
		}
		if len(flaws) > 0 && pick(8) == 0 {
			switch flaws[pick(len(flaws))] {
			case "range":
				r.Qty = 1 << 20
			case "check":
				r.Qty = 0
			case "parent":
				r.Kind = new(2)
			case "clash":
				r.Code = new(pick(2))
			}
		}
		rows[i] = r
	}
	return rows
}

func drawFeed(t *rapid.T, f *Fixture) feed {
	c := feed{verb: rapid.SampledFrom([]string{"MODIFY", "INSERT", "UPDATE", "MODIFY", "DELETE"}).Draw(t, "verb")}
	flag := func(name string, verbs ...string) bool {
		return rapid.Bool().Draw(t, name) && slices.Contains(verbs, c.verb)
	}
	c.onlyChanged, c.deletes = flag("only changed", "MODIFY", "UPDATE"), flag("deleting missing", "MODIFY")
	c.accepts, c.returns = flag("accepting", "MODIFY", "UPDATE", "INSERT"), flag("returning", "MODIFY", "INSERT") && f.Returning
	c.limit = rapid.SampledFrom([]int{1000, -1, 1000, 2}).Draw(t, "limit")
	flaws := []string{"clash"}
	if c.limit >= 0 {
		flaws = append(flaws, "range", "check", "parent")
	}
	c.rows = drawFeedRows(t, rapid.SampledFrom([]int{12, 3, 1, 50}).Draw(t, "rows"), flaws)
	return c
}

// feedOutcome is what the model and the driver are compared by.
type feedOutcome struct {
	inserted, updated, unchanged, deleted int64
	skipped, rejected                     []int
	returned                              []string
}

// model applies a feed one row at a time, through the inner driver.
type model struct {
	feed
	*Twins
	feedOutcome
}

func literal[T any](value *T) string {
	if value == nil {
		return "NULL"
	}
	return strings.ReplaceAll(fmt.Sprintf("%#v", *value), `"`, "'")
}

func (m *model) matching(r feedRow) string {
	if r.SKU == nil && m.nullsMatch {
		return fmt.Sprintf("tenant = %d AND sku IS NULL", r.Tenant)
	}
	if r.SKU == nil {
		return "1 = 0"
	}
	return fmt.Sprintf("tenant = %d AND sku = %s", r.Tenant, literal(r.SKU))
}

func (m *model) exec(statement string) (int64, error) {
	return RowsAffected(m.Plain.Exec(On(m.Model, statement)))
}

func (m *model) deleteMissing() {
	statement := "DELETE FROM @ WHERE tenant = 1"
	for _, r := range m.rows {
		statement += " AND CASE WHEN " + m.matching(r) + " THEN 1 ELSE 0 END = 0"
	}
	var err error
	m.deleted, err = m.exec(statement)
	Must(m.T, err)
}

// apply reports false for a row that is skipped because it matches none.
func (m *model) apply(r feedRow) (bool, error) {
	if r.Status == "" {
		r.Status = "new"
	}
	values := []string{Spell(r.Tenant), literal(r.SKU), literal(r.Code), Spell(r.Qty), literal(r.Kind), literal(&r.Status)}
	shown := strings.ReplaceAll(strings.Join(values, "|"), "'", "")
	stored := QueryRows(m.T, m.Plain, "SELECT "+feedColumns+" FROM "+m.Model+" WHERE "+m.matching(r))
	var statement string
	var count *int64
	switch {
	case m.verb != "DELETE" && r.Qty >= 1<<15:
		return false, errors.New("the value is out of range")
	case m.verb == "INSERT" || m.verb == "MODIFY" && stored == nil:
		statement, count = "INSERT INTO @ ("+feedColumns+") VALUES ("+strings.Join(values, ", ")+")", &m.inserted
	case stored == nil:
		return false, nil
	case m.verb == "DELETE":
		statement, count = "DELETE FROM @ WHERE "+m.matching(r), &m.deleted
	case m.onlyChanged && stored[0] == shown:
		statement, count = "DELETE FROM @ WHERE 1 = 0", &m.unchanged
	default:
		set := fmt.Sprintf("code = %s, qty = %s, kind = %s, status = %s", values[2], values[3], values[4], values[5])
		statement, count = "UPDATE @ SET "+set+" WHERE "+m.matching(r), &m.updated
	}
	if _, err := m.exec(statement); err != nil {
		return false, err
	}
	*count++
	if m.returns {
		m.returned = append(m.returned, shown)
	}
	return true, nil
}

// run reports whether the statement should succeed.
func (m *model) run() bool {
	if m.deletes {
		m.deleteMissing()
	}
	for i, r := range m.rows {
		found, err := m.apply(r)
		switch {
		case err == nil && found:
		case err == nil || m.accepts && IsDuplicate(err):
			m.skipped = append(m.skipped, i+1)
		default:
			m.rejected = append(m.rejected, i+1)
		}
	}
	return len(m.rejected) <= max(m.limit, 0)
}

func feedTwins(t *rapid.T, f *Fixture, c *feed) *Twins {
	var ddl []string
	if f.Types.GeneratedKeySetup != "" {
		ddl = append(ddl, "CREATE SEQUENCE @_ids")
	}
	id, unique := f.Types.GeneratedKey, "UNIQUE"
	if ddl != nil {
		id = "INTEGER DEFAULT nextval('@_ids')"
	}
	c.nullsMatch = f.NullKeysClash
	if f.Backend == cli_ini.Postgres && rapid.Bool().Draw(t, "nulls match") && QueryRows(t, f.Plain, "SHOW server_version_num")[0] >= "15" {
		c.nullsMatch, unique = true, "UNIQUE NULLS NOT DISTINCT"
	}
	ddl = append(ddl, "CREATE TABLE @_kind (id INTEGER NOT NULL PRIMARY KEY)", "INSERT INTO @_kind VALUES (1)",
		"CREATE TABLE @ (id "+id+` NOT NULL PRIMARY KEY, tenant INTEGER NOT NULL, sku VARCHAR(10), code INTEGER NOT NULL,
			qty SMALLINT CHECK (qty > 0), kind INTEGER REFERENCES @_kind (id), status VARCHAR(10) DEFAULT 'new' NOT NULL, `+unique+" (tenant, sku))")
	if rapid.Bool().Draw(t, "second key") {
		ddl = append(ddl, "CREATE UNIQUE INDEX @_code ON @ (code)")
	}
	return f.In(t).Twins(ddl...)
}

// runFeed returns nil if the statement fails.
func runFeed(t *rapid.T, tw *Twins, c feed) *feedOutcome {
	args := []any{c.rows}
	if rapid.Bool().Draw(t, "iterator") {
		args[0] = slices.Values(c.rows)
	}
	if c.deletes {
		args = append(args, 1)
	}
	var on Runner = tw.DB
	commit := func() error { return nil }
	if rapid.Bool().Draw(t, "in a transaction") {
		tx, err := tw.DB.Begin()
		Must(t, err)
		on, commit = tx, tx.Commit
	}
	var returned []string
	var o *Outcome
	if c.returns {
		returned, o = tw.QueryOn(Background, on, On(tw.Actual, c.sql()), args...)
	} else {
		o = tw.ExecOn(Background, on, On(tw.Actual, c.sql()), args...)
	}
	t.Logf("%s: %v; %s: %s", c.sql(), o.Err, o.Route, o.RouteReason)
	if err := commit(); o.Err != nil || err != nil {
		return nil
	}
	if o.RowsWritten != o.Inserted+o.Updated+o.Deleted || (o.Subrc == 4) != (len(o.Skipped)+len(o.Rejected) > 0) {
		t.Fatalf("the report disagrees with itself: %+v", o.Report)
	}
	rejected := Mapped(o.Rejected, func(e *dbsl.Error) int { return e.Row })
	return &feedOutcome{o.Inserted, o.Updated, o.Unchanged, o.Deleted, o.Skipped, rejected, returned}
}

func TestFeedsEndAsSingleRowsDo(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		pools := propertyPools(t, f)
		CheckProperty(t, 700_000_000, f.Scaled(depth.Size(60, 120)), func(t *rapid.T) {
			c := drawFeed(t, f)
			tw := feedTwins(t, pools[rapid.IntRange(0, len(pools)-1).Draw(t, "route")], &c)
			contents := func(table string) []string {
				return QueryRows(t, tw.Plain, "SELECT "+feedColumns+" FROM "+table+" ORDER BY id")
			}
			// Half of the stored rows are the feed's own.
			for _, r := range append(drawFeedRows(t, len(c.rows)/2+1, nil), c.rows[len(c.rows)/2:]...) {
				for _, table := range []string{tw.Model, tw.Actual} {
					stored := model{feed: feed{verb: "INSERT"}, Twins: &Twins{Fixture: tw.Fixture, Model: table}}
					_, _ = stored.apply(r) // a flawed row is not stored
				}
			}
			before, want := contents(tw.Actual), &model{feed: c, Twins: tw}
			succeeds := want.run()
			got := runFeed(t, tw, c)
			if !succeeds {
				WantSameRows(t, "after a failure", contents(tw.Actual), before)
			}
			if (got != nil) != succeeds || succeeds && fmt.Sprint(*got) != fmt.Sprint(want.feedOutcome) {
				t.Fatalf("got  %+v\nwant %+v", got, want.feedOutcome)
			}
			if succeeds {
				WantSameRows(t, "in the order of their ids", contents(tw.Actual), contents(tw.Model))
			}
		})
	})
}
