package postgres

import (
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// largeJoinRows is where the planner may begin to compile a join.
const largeJoinRows = 1000

// A lookup in an index, from sorted keys, costs as much as scanning so many rows of the table.
const lookupRows, textLookupRows = 4, 12

// steerJoin turns off the plans that are slow for a join with unnest, whose values the planner cannot see.
// It would hash even a far larger table, and then visit its pages at random. rows is the size of one piece.
func (u *unit) steerJoin(rows, total int, delivery backend.Delivery) {
	if delivery.InOrder { // a nested loop follows its outer rows
		u.turnOff("enable_hashjoin", "")
		u.turnOff("enable_mergejoin", "")
		u.turnOff("enable_material", "") // or each row would scan a table that the statistics show empty
	} else {
		u.restore("enable_hashjoin", "enable_mergejoin") // after an earlier join of the unit
	}
	// Once the planner sees the size of a batch, it would rather scan a table a hundred times as large than look the keys up.
	mayScan := !delivery.Whole && len(delivery.Key) > 0 && total > reusedPlanRows
	if mayScan || delivery.Missing || !delivery.Whole && total > largeJoinRows {
		u.turnOff("jit", "") // compiling takes longer than it saves
	}
	// Where a policy leaves few rows, a planner that may not hash would compare each of them with every key.
	if !mayScan || u.table.facts.RowSecurity {
		return
	}
	// A table with more rows than these is not hashed, or not merged.
	hashes, merges := rows, rows*lookupRows
	if slices.Contains(delivery.Key, vector.Type{Kind: vector.Varchar}) { // which sorts slowly
		hashes, merges = rows*textLookupRows, rows*textLookupRows
	}
	if rows < total { // a merge would walk the index from its start for each piece
		hashes, merges = merges, 0
	}
	u.turnOff("enable_hashjoin", u.table.facts.ifLarger(hashes))
	u.turnOff("enable_mergejoin", u.table.facts.ifLarger(merges))
}

// partitionRows is the fewest rows a partition must hold on average. With fewer, a planner that may neither
// hash nor merge would rather compare each key with every stored row than pay for a lookup in every partition.
const partitionRows = 1000

// ifLarger is the clause for turnOff that holds if the table has more than so many rows.
// It adds the partitions up, since autovacuum never analyses their parent.
func (f *tableFacts) ifLarger(rows int) string {
	const clause = " FROM pg_catalog.pg_class WHERE oid = ANY (%s) AND relkind <> 'p' HAVING sum(reltuples) > %d"
	return fmt.Sprintf(clause, oidsSQL(f.Tree), max(rows, partitionRows*(len(f.Tree)-1)))
}

// hundredfold is one row that the planner takes for a hundred. Without it, a tenant that the statistics lack is
// expected to have one row, and DELETING MISSING then reads all the keys again for each row that it really has.
const hundredfold = "(SELECT * FROM generate_series(1, (SELECT 1)) LIMIT 100) AS dbsl_estimate (dbsl_one)"

// turnOff has the unit's further statements run without one of the planner's settings.
// where may limit that by a condition.
func (u *unit) turnOff(name, where string) { u.override(setting{name, "off"}, where) }

// setting is one of the server's, with a value.
type setting struct{ name, value string }

// override is turnOff for any setting. Like restore, it goes with the unit's next statement.
func (u *unit) override(s setting, where string) {
	u.pending = append(u.pending, step{
		sql: "SELECT current_setting('" + s.name + "'), set_config('" + s.name + "', '" + s.value + "', true)" + where,
		row: func(row [][]byte) {
			isNoted := slices.ContainsFunc(u.overridden, func(noted setting) bool { return noted.name == s.name })
			if !isNoted && string(row[0]) != s.value {
				u.overridden = append(u.overridden, setting{s.name, string(row[0])})
			}
		},
	})
}

// restore gives the named settings the user's values again, or all if none is named.
func (u *unit) restore(names ...string) {
	for _, s := range u.overridden {
		if names == nil || slices.Contains(names, s.name) {
			u.pending = append(u.pending, step{sql: "SELECT set_config($1, $2, true)", values: [][]byte{[]byte(s.name), []byte(s.value)}})
		}
	}
}
