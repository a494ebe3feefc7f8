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
)

// flawedCase is a statement whose rows often have several faults at once. A row is its id, a, parent and v.
type flawedCase struct {
	*Twins
	verb                          string
	onlyChanged, accepts, rejects bool
	rows                          [][]any
	// pinned holds the ids whose indexed columns DuckDB cannot change in this transaction, since they had children when it began.
	pinned []any
	// unindexed counts the columns after the id that are in no index.
	unindexed int
}

var flawedColumns = []string{"id", "a", "parent", "v"}

func (c *flawedCase) sql() string {
	statement := c.verb + " @ (id, a, parent, v) FROM TABLE ?"
	if c.onlyChanged {
		statement += " ONLY CHANGED"
	}
	if c.accepts {
		statement += Accept
	}
	if c.rejects {
		statement += " REJECT LIMIT 100"
	}
	return statement
}

func literals(row ...any) []string {
	return Mapped(row, func(cell any) string { return strings.Replace(fmt.Sprint(cell), "<nil>", "NULL", 1) })
}

// single runs one row on the model. It returns the count that the row adds to, or nil if it matches none.
func (c *flawedCase) single(row []any, o *Outcome) (*int64, error) {
	exec := func(statement string) error {
		_, err := c.Plain.Exec(On(c.Model, statement))
		return err
	}
	cells := literals(row...)
	stored := QueryRows(c.T, c.Plain, On(c.Model, "SELECT id, a, parent, v FROM @ WHERE id = "+cells[0]))
	switch {
	case c.verb == "INSERT" || c.verb == "MODIFY" && stored == nil:
		return &o.Inserted, exec("INSERT INTO @ (id, a, parent, v) VALUES (" + strings.Join(cells, ", ") + ")")
	case stored == nil:
		return nil, nil
	case c.onlyChanged && stored[0] == strings.Join(cells, "|"):
		return &o.Unchanged, nil
	}
	// DuckDB would refuse to assign even the same value to an indexed column of a row that has children.
	set, old := "v = "+cells[3], strings.Split(stored[0], "|")
	for i := 1; i < 3; i++ {
		if cells[i] == old[i] {
			continue
		}
		set += ", " + flawedColumns[i] + " = " + cells[i]
		if i > c.unindexed && slices.Contains(c.pinned, row[0]) {
			return &o.Updated, errors.New("a foreign key refers to the row")
		}
	}
	return &o.Updated, exec("UPDATE @ SET " + set + " WHERE id = " + cells[0])
}

// singleRows returns what the rows come to, one statement each. Its errors tell only their rows.
func (c *flawedCase) singleRows() *Outcome {
	o := &Outcome{}
	for i, row := range c.rows {
		count, err := c.single(row, o)
		switch {
		case count == nil || c.accepts && IsDuplicate(err):
			o.Skipped = append(o.Skipped, i+1)
		case err == nil:
			*count++
		case c.rejects:
			o.Rejected = append(o.Rejected, &dbsl.Error{Row: i + 1})
		default:
			return &Outcome{Err: &dbsl.Error{Row: i + 1, Err: err}}
		}
	}
	o.Affected = o.Inserted + o.Updated
	return o
}

// fateOf leaves out which of a row's faults is named. Even single rows on DuckDB differ in that, inside and outside a transaction.
func fateOf(o *Outcome) string {
	if e, failed := errors.AsType[*dbsl.Error](o.Err); failed {
		return "an error in row " + Spell(e.Row)
	}
	rejected := Mapped(o.Rejected, func(e *dbsl.Error) int { return e.Row })
	return fmt.Sprint(o.Affected, o.Inserted, o.Updated, o.Unchanged, " skipping ", o.Skipped, " rejecting ", rejected)
}

func TestRowsWithSeveralFaultsEndAsSingleRowsDo(t *testing.T) {
	t.Parallel()
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		if tg.Backend == cli_ini.Db2 {
			t.Skip("the contract does not say which of a row's faults Db2 meets first")
		}
		f := tg.Open(t)
		pools := propertyPools(t, f)[:4]
		f.Setup("CREATE TABLE other (id INTEGER PRIMARY KEY)", "INSERT INTO other VALUES (1), (2), (3), (4), (5), (6), (7), (8)")
		CheckProperty(t, 730_000_000, max(f.Scaled(120), 3), func(t *rapid.T) {
			checkFlawedRows(t, rapid.SampledFrom(pools).Draw(t, "route").In(t))
		})
	})
}

func drawFlawedCase(t *rapid.T, f *Fixture, pick func(int) int, reference string) *flawedCase {
	const stored, ids = 6, 10
	oneOf := func(choices ...string) string { return choices[pick(len(choices))] }
	c := &flawedCase{verb: oneOf("MODIFY", "MODIFY", "UPDATE", "INSERT"), accepts: pick(4) > 0, rejects: pick(3) > 0}
	c.onlyChanged = c.verb != "INSERT" && pick(4) == 0
	unique := " UNIQUE"
	if pick(5) == 0 {
		unique, c.unindexed = "", 1
	}
	ddl := []string{fmt.Sprintf("CREATE TABLE @ (id INTEGER PRIMARY KEY, a INTEGER%s, parent INTEGER%s, v INTEGER, w INTEGER DEFAULT 0, CHECK (%s <> 3))",
		unique, reference, oneOf("v", "v", "v + w"))}
	parents := make([]any, ids+1)
	for id := 2; id <= ids; id++ {
		parents[id] = 1 + pick(min(id-1, 4))
	}
	for id := 1; id <= stored; id++ {
		ddl = append(ddl, "INSERT INTO @ VALUES ("+strings.Join(literals(id, id, parents[id], 0, id%2), ", ")+")")
	}
	if f.Backend == cli_ini.DuckDB && strings.Contains(reference, "@") {
		c.pinned = parents[:stored+1]
	}
	for range 1 + pick(16) {
		id := 1 + pick(ids)
		if c.verb == "INSERT" && id < stored {
			id = stored + pick(ids-stored+1)
		}
		row := []any{id, id, parents[id], pick(3)}
		if pick(2) == 0 {
			row[1] = 1 + pick(ids+2)
		}
		if pick(3) == 0 {
			row[2] = []any{nil, 1, 2, 5, 6, 7, 8, 9}[pick(8)]
		}
		if pick(3) == 0 && (c.rejects || pick(3) == 0) {
			row[3] = 3
		}
		c.rows = append(c.rows, row)
	}
	c.Twins = &Twins{Fixture: f, Actual: "actual", Model: "model"}
	setup := strings.Join(ddl, "; ")
	f.Setup(On(c.Actual, setup), On(c.Model, setup))
	t.Cleanup(func() { f.Setup("DROP TABLE actual; DROP TABLE model") })
	t.Log(ddl[0], "\n", parents, "\n", c.sql(), "\n", c.rows)
	return c
}

func checkFlawedRows(t *rapid.T, f *Fixture) {
	pick := SeededPick(t)
	c := drawFlawedCase(t, f, pick, []string{"", " REFERENCES other (id)", " REFERENCES @ (id)"}[pick(3)])
	contents := c.Contents(c.Model)
	want := c.singleRows()
	if want.Err == nil {
		contents = c.Contents(c.Model)
	}

	var on Runner = f.DB
	commit, inTransaction := func() error { return nil }, pick(2) == 0
	if inTransaction {
		tx, err := f.DB.Begin()
		Must(t, err)
		on, commit = tx, tx.Commit
	}
	got := f.ExecOn(Background, on, On(c.Actual, c.sql()), c.rows)
	ended := commit()
	if inTransaction && f.Backend == cli_ini.DuckDB && got.Err != nil && c.isUnforeseen(got, want) {
		return
	}
	if fateOf(got) != fateOf(want) {
		got.Failf("gave %s (%v), and single rows %s (%v)", fateOf(got), got.Err, fateOf(want), want.Err)
	}
	Must(t, ended)
	WantSameRows(t, c.sql(), c.Contents(c.Actual), contents)
}

// isUnforeseen reports whether the contract lets DuckDB find the error only by writing, and so end the transaction or name a later row.
func (c *flawedCase) isUnforeseen(got, want *Outcome) bool {
	inTree := c.pinned != nil && (c.verb != "INSERT" || c.accepts || c.rejects)
	if c.rejects {
		return inTree && errors.Is(got.Err, dbsl.ErrTransactionLost) && (c.accepts || ContainsFold(got.Err.Error(), "foreign key"))
	}
	return want.Err != nil && (inTree || got.Route == dbsl.RouteRowByRow || c.verb != "INSERT" && IsDuplicate(want.Err))
}
