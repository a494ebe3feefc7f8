package plan

import "testing"

func TestNext(t *testing.T) {
	var (
		insert        = Policy{Array: true, Sets: true}
		accept        = Policy{Array: true, Sets: true, Accepts: true}
		modify        = Policy{Array: true, Sets: true, Modifies: true}
		singles       = Policy{Array: true}
		merge         = Policy{Array: true, Sets: true, Merges: true}
		fragile       = Policy{Array: true, Sets: true, Fragile: true}
		feed          = Policy{Array: true, Sets: true, MayDeleteLast: true}
		rejects       = Policy{Array: true, Sets: true, Restarts: true, PrechecksSingles: true, RejectLimit: 50}
		rejectsSingly = Policy{Array: true, Restarts: true, PrechecksSingles: true, RejectLimit: 50}
		// rejectsInTransaction may not risk finding one bad row too many after its first write.
		rejectsInTransaction = Policy{Array: true, Sets: true, Restarts: true, PrechecksSingles: true, RejectLimit: 50, Fragile: true}

		searched  = History{Attempts: 1, Searched: true}
		restarted = History{Attempts: 1, Earlier: 20}
		first     = History{Attempts: 1}
		later     = History{Attempts: 2, Contended: true, Races: 1}
	)
	// next is what the following attempt is told.
	type next struct {
		action            Action
		contended, singly bool
	}
	for name, c := range map[string]struct {
		policy  Policy
		history History
		failure Failure
		want    next
	}{
		"a lost connection":             {insert, first, Failure{Class: Classify("08006")}, next{action: Fail}},
		"a cancellation":                {insert, first, Failure{Class: Classify("57014")}, next{action: Fail}},
		"no sequence value left":        {insert, first, Failure{Class: Classify("2200H")}, next{action: Fail}},
		"a changed table":               {insert, first, Failure{Class: Stale}, next{action: Replan}},
		"a changed table, rows spent":   {singles, first, Failure{Class: Stale, Spent: true}, next{action: Replan}},
		"a changed table under a join":  {Policy{}, first, Failure{Class: Stale}, next{action: Fail}},
		"a first deadlock":              {insert, first, Failure{Class: Classify("40P01")}, next{Retry, true, false}},
		"a second deadlock":             {insert, later, Failure{Class: Locking}, next{Pause, true, false}},
		"a deadlock under a join":       {Policy{}, first, Failure{Class: Locking}, next{Retry, true, false}},
		"a deadlock, rows spent":        {singles, first, Failure{Class: Locking, Spent: true}, next{action: Fail}},
		"the last conflict but one":     {insert, History{Attempts: MaxAttempts - 1, Contended: true}, Failure{Class: Serialization}, next{Pause, true, true}},
		"the last conflict":             {insert, History{Attempts: MaxAttempts}, Failure{Class: Serialization}, next{action: Fail}},
		"a conflict with the snapshot":  {insert, first, Failure{Class: Serialization, FixedSnapshot: true}, next{action: Fail}},
		"the same, skipping duplicates": {accept, first, Failure{Class: Serialization, FixedSnapshot: true}, next{Retry, false, true}},
		"the same again, singly":        {accept, History{Attempts: 2, RowByRow: "x"}, Failure{Class: Serialization, FixedSnapshot: true}, next{Fail, false, true}},
		"a deadlock with a snapshot":    {insert, first, Failure{Class: Locking, FixedSnapshot: true}, next{Retry, true, false}},
		"a plain insert's duplicate":    {insert, first, Failure{Class: Classify("23505")}, next{action: Locate}},
		"a key after the probe":         {accept, first, Failure{Class: Duplicate}, next{Retry, true, false}},
		"a miscount":                    {insert, first, Failure{Class: Miscount}, next{Retry, true, false}},
		"a fourth race":                 {modify, History{Attempts: 4, Contended: true, Races: 3}, Failure{Class: Duplicate}, next{Pause, true, true}},
		"a key that no probe covers":    {Policy{Array: true, Sets: true, Modifies: true, HiddenKeys: true}, later, Failure{Class: Duplicate}, next{Pause, true, true}},
		"an updated row's duplicate":    {modify, first, Failure{Class: Duplicate, Row: 3}, next{action: Fail}},
		"an inserted row's duplicate":   {modify, first, Failure{Class: Duplicate, Row: 3, Inserting: true}, next{action: Retry}},
		"the same on the only key":      {Policy{Array: true, Modifies: true, OneKey: true}, first, Failure{Class: Duplicate, Row: 3, Inserting: true}, next{Retry, true, false}},
		"the same row again":            {modify, History{Attempts: 2, ClashedRow: 3}, Failure{Class: Duplicate, Row: 3, Inserting: true}, next{action: Fail}},
		"a MERGE's duplicate":           {merge, first, Failure{Class: Duplicate}, next{Retry, true, false}},
		"its fourth":                    {merge, History{Attempts: 4, Contended: true, Races: 3}, Failure{Class: Duplicate}, next{Locate, true, false}},
		"its first, beside a sequence":  {Policy{Array: true, Sets: true, Merges: true, Draws: true}, first, Failure{Class: Duplicate}, next{Locate, true, false}},
		"a single MERGE's duplicate":    {Policy{Array: true, Merges: true}, first, Failure{Class: Duplicate, Row: 3}, next{action: Retry}},
		"a CHECK":                       {insert, first, Failure{Class: Classify("23514")}, next{action: Locate}},
		"a CHECK that names its row":    {insert, first, Failure{Class: Data, Row: 2}, next{action: Fail}},
		"a CHECK that no search found":  {insert, History{Attempts: 1, Searched: true}, Failure{Class: Data}, next{Retry, false, true}},
		"a deferred foreign key":        {insert, History{Attempts: 1, Searched: true}, Failure{Class: Data, AtCommit: true}, next{action: Fail}},
		"SQL that the server refuses":   {insert, first, Failure{Class: Classify("42883")}, next{Retry, false, true}},
		"the same, singly":              {singles, first, Failure{Class: Statement}, next{action: Fail}},
		"a refused upsert":              {modify, first, Failure{Class: Statement, Overwrote: true}, next{action: Retry}},
		"bad data under a join":         {Policy{}, first, Failure{Class: Data}, next{action: Fail}},

		"a lost transaction":             {rejects, first, Failure{Class: Fatal, State: "23514", Row: 2, Deferred: true}, next{action: Fail}},
		"a search's row":                 {merge, searched, Failure{Class: Located, State: "23505", Row: 2}, next{action: Fail}},
		"a CHECK without savepoints":     {fragile, first, Failure{Class: Data}, next{action: Fail}},
		"any failure of deferred rows":   {insert, first, Failure{Class: Final, Deferred: true}, next{action: Convert}},
		"a changed table, rows deferred": {insert, first, Failure{Class: Stale, Deferred: true}, next{action: Replan}},
		"a missing row with children":    {feed, first, Failure{Class: Blocked}, next{action: DeleteLast}},
		"the same after the writes":      {feed, History{Attempts: 2, DeletesLast: true}, Failure{Class: Blocked}, next{action: Fail}},
		"the same without savepoints":    {rejects, first, Failure{Class: Blocked, State: "23503", Row: 2}, next{action: Fail}},

		"a CHECK to reject":           {rejects, first, Failure{Class: Data, State: "23514", Row: 2}, next{action: Locate}},
		"its search's row":            {rejects, searched, Failure{Class: Located, State: "23514", Row: 2}, next{action: Reject}},
		"a search without a row":      {rejects, searched, Failure{Class: Located, State: "23505"}, next{action: Fail}},
		"a single row to reject":      {Policy{Array: true, Restarts: true}, first, Failure{Class: Data, State: "23514", Row: 2}, next{action: Reject}},
		"one that a precheck may see": {rejectsSingly, first, Failure{Class: Data, State: "23514", Row: 2}, next{action: Retry}},
		"one that it has missed":      {rejectsSingly, restarted, Failure{Class: Data, State: "23514", Row: 2}, next{action: Reject}},
		"a sequence that has run out": {Policy{Array: true, Restarts: true}, first, Failure{Class: Data, State: "2200H", Row: 2}, next{action: Fail}},
		"foreseen rows":               {rejects, first, Failure{Class: Foreseen, Rows: 100}, next{action: Reject}},
		"ever more of them":           {rejects, restarted, Failure{Class: Foreseen, Rows: 100}, next{Reject, false, true}},
		"the same among many rows":    {rejects, restarted, Failure{Class: Foreseen, Rows: 1e6}, next{action: Reject}},
		"the same in a transaction":   {rejectsInTransaction, restarted, Failure{Class: Foreseen, Rows: 100}, next{action: Reject}},
		"the same within the limit":   {rejectsInTransaction, restarted, Failure{Class: Foreseen, Rows: 50}, next{Reject, false, true}},
	} {
		action, h := c.policy.Next(c.history, c.failure)
		if got := (next{action, h.Contended, h.RowByRow != ""}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

// Reject counts as an end: the statement starts over with fewer rows.
func TestEveryFailureComesToAnEnd(t *testing.T) {
	for bits := range 1 << 16 {
		has := func(bit int) bool { return bits>>bit&1 == 1 }
		policy := Policy{
			Array: true, Sets: has(0), Accepts: has(1), Modifies: has(2), OneKey: has(3), HiddenKeys: has(4),
			Merges: has(10), Draws: has(11), Fragile: has(12), MayDeleteLast: has(13), Restarts: has(14), PrechecksSingles: has(14),
		}
		for class := Final; class <= Statement; class++ {
			f := Failure{
				Class: class, State: "23514", Row: bits >> 5 & 1,
				Inserting: has(6), AtCommit: has(7), FixedSnapshot: has(8), Spent: has(9), Deferred: has(15),
			}
			h, searches := History{Attempts: 1}, 0
			for action := Retry; action != Fail && action != Reject; {
				action, h = policy.Next(h, f)
				switch action {
				case Locate:
					searches++
				case Convert:
					f.Deferred = false
				case Retry, Pause, Replan, DeleteLast:
					h.Attempts++
				}
				if h.Attempts > MaxAttempts || h.Earlier > MaxAttempts || searches > 1 {
					t.Fatalf("%+v, %+v: %d attempts and %d searches", policy, f, h.Attempts, searches)
				}
			}
		}
	}
}
