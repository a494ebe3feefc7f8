package plan

import (
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Step is one way to write a range of rows: one of the pointer types in this file.
// Where the rows themselves rule a step out, it names the next choice.
type Step interface {
	// Writers returns those that write so many rows, if nothing rules them out.
	Writers(rows int) []backend.Writer
}

// Writers holds ways to do one thing, fastest first.
type Writers []backend.Writer

// For returns the best writer for so many rows.
func (writers Writers) For(rows int) backend.Writer {
	for _, w := range writers {
		if rows >= w.Promise().MinRows {
			return w
		}
	}
	return nil
}

// RowByRow runs the plan's Singles.
type RowByRow struct{ Reason string }

// Insert writes every row, unless a trigger drops some.
type Insert struct{ Write Writers }

// Skip leaves the duplicates to the server, which takes the rows in order.
// Without ACCEPTING DUPLICATE KEYS, the first that it skips fails the statement.
type Skip struct {
	Write  backend.Writer
	Reason string
}

// Sift asks the server which rows clash with stored keys, settles the rest in input order, and inserts the survivors.
type Sift struct {
	Keys []sift.Key
	// Probes is unset where the writer drops stored keys, and nobody needs to know which.
	Probes bool
	Write  Writers
	// Duplicates, if set, takes over once a row turns out to be a duplicate.
	Duplicates Step
	// Drawing, if set, is used in place of Duplicates. It inserts the survivors, and uses up a sequence value for each skipped row.
	Drawing backend.Writer
	// Ahead, if set, is a query that gives a row if the sequence is past every stored key. Otherwise Duplicates takes over at once.
	Ahead string
	// Recheck, if set, gets the duplicates afterwards. It writes none, but a value that the server refuses fails the statement.
	Recheck backend.Writer
	// Server, if set, can take the step's place: see Plan.Route.
	Server backend.Writer
}

// Upsert runs an INSERT with a conflict clause, so that no statement meets one of the Keys twice.
type Upsert struct {
	Keys []sift.Key
	// Hashes stands in for the keys that only the server can compare.
	Hashes []Hash
	// Consecutive keeps all rows in order. Otherwise only those of one key keep theirs.
	Consecutive bool
	Write       Writers
}

// Hash is a query for the hash of each row's key: see backend.Shape.HashKeys. Its source has the Inputs.
type Hash struct {
	Inputs []int
	SQL    func(sqltext.Source) string
}

// Change runs MODIFY, UPDATE, DELETE or MERGE by the key that its rows Match.
type Change struct {
	Match sift.Key
	// Others holds the other unique keys that the rows supply. A row that may clash on one goes by itself.
	Others []sift.Key
	// Settles says that the client works out which of those do clash. Drawing is then as in Sift, for MODIFY's new rows.
	Settles bool
	Drawing backend.Writer
	// Required holds the inputs whose NULL sends a row by itself too: because it is an error only if
	// the row matches, or because it marks an absent cell without which such a key is unknown.
	Required []int
	// Probes says that a query has to tell beforehand which rows match, even if no key repeats.
	Probes bool
	// LastWins says that of the rows with one key, only the last to give each cell needs writing.
	LastWins bool
	// Indexed says that Match holds a unique key.
	Indexed bool
	// Filtered says that a condition without markers, or a policy, may narrow the table. The server may expect
	// one row of it, and kept from hashing it would read the whole batch again for each row that it finds.
	Filtered bool
	// Insert is set for MODIFY, and for a MERGE that must insert in input order. Write is nil if there is nothing to assign.
	Insert, Write Writers
	// Overwrite, if set, takes over a MODIFY where it is faster: see Plan.Route.
	Overwrite *Overwrite
}

// The reasons for which the rows themselves can rule a step out.
var (
	KeyRepeats = &RowByRow{"rows whose key repeats too often for set-based statements go one by one"}
	Unhashed   = &RowByRow{"only the server can compare the key, and the rows are few or it cannot tell beforehand"}
	Related    = &RowByRow{"rows that refer to their neighbours go one by one"}
	BadCast    = &RowByRow{"a value that cannot be cast is an error only where its row matches"}
	SlowJoin   = &RowByRow{"under row-level security the rows are too few for a join, or the statistics lack the tenant"}
	MayClash   = &RowByRow{"rows that may clash on another unique key or hold a refused NULL go one by one"}
)

// Writers implements Step.
func (*RowByRow) Writers(int) []backend.Writer { return nil }

// Writers implements Step.
func (s *Insert) Writers(rows int) []backend.Writer { return chosen(rows, s.Write) }

// Writers implements Step.
func (s *Skip) Writers(int) []backend.Writer { return []backend.Writer{s.Write} }

// Writers implements Step.
func (s *Sift) Writers(rows int) []backend.Writer { return chosen(rows, s.Write) }

// Writers implements Step.
func (s *Upsert) Writers(rows int) []backend.Writer { return chosen(rows, s.Write) }

// Writers implements Step.
func (s *Change) Writers(rows int) []backend.Writer { return chosen(rows, s.Insert, s.Write) }

func chosen(rows int, all ...Writers) (writers []backend.Writer) {
	for _, choices := range all {
		if choices != nil {
			writers = append(writers, choices.For(rows))
		}
	}
	return writers
}
