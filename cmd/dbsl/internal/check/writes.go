package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

const (
	insertItems = "INSERT INTO {t} FROM TABLE ?"
	modifyItems = "MODIFY {t} FROM TABLE ?"
	accepting   = " ACCEPTING DUPLICATE KEYS"
	everyRow    = "1 = 1"
	// mostRows keeps the test short where the large variant starts late.
	mostRows = 50_000
)

// item is a row of the usual scratch table.
type item struct {
	ID    int32
	Label string
}

func items(first, count int, label string) []item {
	rows := make([]item, count)
	for i := range rows {
		rows[i] = item{int32(first + i), label}
	}
	return rows
}

// assumption is one test, which gives one line of the output.
type assumption struct {
	subject string
	// table is the scratch table's definition. passed is printed if the test passes without a result of its own.
	table, passed string
	test          func(*scratch)
}

func (c *Checker) verify(ctx context.Context, a assumption) error {
	result, err := c.onScratch(ctx, a.table, a.test)
	c.report(ctx, Finding{Subject: a.subject, Result: cmp.Or(result, a.passed)}, err)
	return err
}

// checkWrites runs each kind of write, on any back end. It fails only if it may not create a table.
func (c *Checker) checkWrites(ctx context.Context) error {
	table := "(id INTEGER NOT NULL PRIMARY KEY, label VARCHAR(20))"
	if c.dialect == sqltext.Db2 {
		table = db2Items
	}
	for _, a := range []assumption{
		{subject: "small insert", test: smallInsert},
		{subject: "accepting duplicates", test: acceptingDuplicates},
		{subject: "all or nothing", passed: "a duplicate key in row 2 left nothing behind", test: allOrNothing},
		{subject: "modify", test: modify},
		{subject: "update and delete", passed: "missing rows are skipped", test: updateAndDelete},
		{subject: "large insert", test: largeInsert},
	} {
		a.table = table
		refusal, refused := errors.AsType[untestable](c.verify(ctx, a))
		if refused {
			return fmt.Errorf("the tests need scratch tables, and creating one failed: %w", refusal.error)
		}
	}
	return nil
}

func (s *scratch) summarise(report dbsl.Report) {
	s.result = fmt.Sprintf("%d of %d rows written, %s", report.RowsWritten, report.Rows, describeRoute(report))
}

func smallInsert(s *scratch) {
	s.summarise(s.write(nil, insertItems, []item{{1, "one"}, {2, "zwölf €"}}))
	s.holds(2, "id = 1 AND label = 'one' OR id = 2 AND label = 'zwölf €'")
}

func acceptingDuplicates(s *scratch) {
	s.exec("INSERT INTO {t} VALUES (2, 'old')")
	s.summarise(s.write([]int{1, 3}, insertItems+accepting, []item{{2, "stored"}, {3, "first"}, {3, "second"}, {4, "last"}}))
	s.holdsOnly(3, "id = 2 AND label = 'old' OR id = 3 AND label = 'first' OR id = 4")
}

func allOrNothing(s *scratch) {
	s.exec("INSERT INTO {t} VALUES (1, 'old')")
	s.refuses(fault.DuplicateKey, 2, insertItems, []item{{5, "new"}, {1, "stored"}})
	s.holds(1, everyRow)
}

func modify(s *scratch) {
	s.exec("INSERT INTO {t} VALUES (1, 'old')")
	s.summarise(s.write(nil, modifyItems, items(1, 2, "new")))
	s.holdsOnly(2, "label = 'new'")
}

func updateAndDelete(s *scratch) {
	s.exec("INSERT INTO {t} VALUES (1, 'old'), (2, 'old')")
	s.write([]int{2}, "UPDATE {t} FROM TABLE ?", items(2, 2, "new"))
	s.write([]int{1}, "DELETE FROM {t} FROM TABLE ?", items(0, 2, ""))
	s.holdsOnly(1, "id = 2 AND label = 'new'")
}

func largeInsert(s *scratch) {
	rows := min(s.Settings.ParallelThreshold, mostRows) + 1
	s.summarise(s.write(nil, insertItems, items(1, rows, "large")))
	s.holds(rows, fmt.Sprint("label = 'large' AND id BETWEEN 1 AND ", rows))
}
