package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
)

// Load is one insert that may take the direct path.
type Load struct {
	// New estimates the rows that it adds, and Stored those that the table holds.
	New, Stored int
	Keys        KeyState
	// SortedBy holds the inputs by which the rows are sorted, or is nil.
	SortedBy []int
}

// KeyState is what is known about the unique keys of the rows to insert.
type KeyState uint8

// The states.
const (
	KeysUnchecked    KeyState = iota // a duplicate would be an error
	KeysSifted                       // a probe has left only new, distinct keys
	KeysLeftToServer                 // a conflict clause handles the duplicates
)

// KeysUnder returns the state in which a step inserts its rows.
func KeysUnder(step Step) KeyState {
	switch step.(type) {
	case *Sift, *Change:
		return KeysSifted
	case *Skip, *Upsert:
		return KeysLeftToServer
	}
	return KeysUnchecked
}

// Load describes an insert of so many rows on a route.
func (p *Plan) Load(route Route, rows int, keys KeyState) Load {
	load := Load{New: rows, Keys: keys}
	if route.Window > 0 {
		load.SortedBy = p.Order
	}
	return load
}

// Choice is what the direct path sets aside.
type Choice struct {
	// Parents holds the foreign keys. If Skips is set their checks are switched off, and otherwise they are dropped.
	Parents  []ParentCheck
	Skips    bool
	Rebuilds []Rebuild
	// StayingKeys and StayingIndexes hold why each of the other parts stays.
	StayingKeys, StayingIndexes []backend.Part
	// Gain estimates the time saved.
	Gain time.Duration
}

// Drops reports whether any part is dropped, for which the table has to be locked.
func (c *Choice) Drops() bool { return len(c.Rebuilds) > 0 || len(c.Parents) > 0 && !c.Skips }

// ForeignKeys returns those that are set aside.
func (c *Choice) ForeignKeys() (keys []backend.ForeignKey) {
	for _, check := range c.Parents {
		keys = append(keys, check.ForeignKey)
	}
	return keys
}

// IsEmpty reports whether all stays in place.
func (c *Choice) IsEmpty() bool { return len(c.Parents)+len(c.Rebuilds) == 0 }

// Patience is how long to wait for a lock. A wait in vain then costs only a few percent.
func (c *Choice) Patience() time.Duration {
	const share, least, most = 40, time.Millisecond, 500 * time.Millisecond
	return min(max(c.Gain/share, least), most)
}

// MayPay reports whether so many new rows could gain enough to look at the table's parts.
func (d *Direct) MayPay(rows int) bool {
	costs := d.planner.Traits.Thresholds.Direct
	gain := costs.Insert
	if d.planner.Shape.Checked { // it may have foreign keys
		gain += costs.Check
	}
	return times(rows, gain) >= costs.Least
}

func times(rows int, each time.Duration) time.Duration { return time.Duration(rows) * each }

// Choose picks the parts that are faster to set aside than to keep up for each row.
// It switches the checks of foreign keys off if it may, since that takes no table lock and does not read the table.
func (d *Direct) Choose(path *backend.DirectPath, load Load) *Choice {
	p, choice := d.planner, &Choice{}
	load.Stored = path.Rows
	cannotSkip := cmp.Or(path.CannotSkip, p.cannotSkipChecks(), choice.skipChecks(p, path, load))
	if cannotSkip != "" {
		choice = &Choice{}
		choice.dropForeignKeys(p, path, load, cannotSkip)
	}
	isDeferred := func(part backend.Part) bool { return part.Deferred }
	defersKey := slices.ContainsFunc(path.Indexes, func(index backend.Index) bool { return index.Deferred })
	if path.CannotDrop == "" && (defersKey || slices.ContainsFunc(choice.StayingKeys, isDeferred)) {
		undroppable := *path
		undroppable.CannotDrop = "a deferred check stays in place, and the server alters no table while one is due"
		return d.Choose(&undroppable, load)
	}
	choice.dropIndexes(p, path, load)
	return choice
}

// skipChecks sets all the foreign keys aside, or returns why it cannot: the checks have only one switch.
func (c *Choice) skipChecks(p *planner, path *backend.DirectPath, load Load) (obstacle string) {
	costs := p.Traits.Thresholds.Direct
	for _, key := range path.ForeignKeys {
		check, obstacle := p.parentCheck(key)
		if obstacle != "" {
			return "the checks cannot be switched off for " + key.Name + ", as " + obstacle
		}
		c.Parents, c.Skips = append(c.Parents, check), true
		c.Gain += times(load.New, costs.Check) - times(check.lookups(load), costs.Lookup+costs.Lock)
	}
	if c.Gain < 0 {
		return "locking the parents would take longer than checking each row"
	}
	return ""
}

// lookups is the most distinct parents that the rows can have.
func (c ParentCheck) lookups(load Load) int {
	if c.Values == nil {
		return 0
	}
	return min(load.New, c.ParentRows)
}

func (c *Choice) dropForeignKeys(p *planner, path *backend.DirectPath, load Load, cannotSkip string) {
	costs, rows := p.Traits.Thresholds.Direct, load.New+load.Stored
	for _, key := range path.ForeignKeys {
		check, unknown := p.parentCheck(key)
		// The server reads both tables, unless it is faster to look each row's parent up.
		validation := min(times(rows+key.ParentRows, costs.Scan), times(rows, costs.Scan+2*costs.Lookup))
		gain := times(load.New, costs.Check) - times(check.lookups(load), costs.Lookup) - validation - costs.Recreate
		key.Stays = cmp.Or(unknown, key.Stays, path.CannotDrop, ifNoGain(gain, "checking all the stored rows again would take longer"))
		if key.Stays == "" {
			c.Parents, c.Gain = append(c.Parents, check), c.Gain+gain
			continue
		}
		if unknown == "" {
			key.Stays += ", and " + cannotSkip
		}
		c.StayingKeys = append(c.StayingKeys, key.Part)
	}
}

func (c *Choice) dropIndexes(p *planner, path *backend.DirectPath, load Load) {
	costs := p.Traits.Thresholds.Direct
	for _, index := range path.Indexes {
		rebuild, needed := p.rebuild(index, load)
		gain := times(load.New, costs.Insert)
		if rebuild.ascending {
			gain = times(load.New, costs.Append)
		}
		gain -= times(load.New+load.Stored, costs.Build) + costs.Recreate
		if len(rebuild.Key.Columns) > 0 && load.Stored > 0 {
			gain -= times(load.New, costs.Lookup)
		}
		index.Stays = cmp.Or(path.CannotDrop, index.Stays, needed, ifNoGain(gain, "building it again would take longer than adding these rows"))
		if index.Stays == "" {
			c.Rebuilds, c.Gain = append(c.Rebuilds, rebuild), c.Gain+gain
		} else {
			c.StayingIndexes = append(c.StayingIndexes, index.Part)
		}
	}
}

// ifNoGain returns the reason why a part stays, or "" if setting it aside saves time.
func ifNoGain(gain time.Duration, reason string) string {
	if gain > 0 {
		return ""
	}
	return reason
}
