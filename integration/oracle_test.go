package integration

import (
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

// twins are two tables of one shape. Array statements write one of them through
// the driver, and single-row statements write the other through the inner driver.
// In SQL, @ stands for the table's name.
type twins struct {
	*fixture
	actual, model string
}

var twinNumber atomic.Int64

func (f *fixture) twins(ddl ...string) *twins {
	f.t.Helper()
	number := twinNumber.Add(1)
	tw := &twins{f, fmt.Sprint("actual", number), fmt.Sprint("model", number)}
	tw.both(ddl...)
	return tw
}

// both runs statements on each twin through the inner driver.
func (tw *twins) both(statements ...string) {
	tw.t.Helper()
	for _, statement := range statements {
		tw.setup(on(tw.actual, statement), on(tw.model, statement))
	}
}

func on(table, statement string) string { return strings.ReplaceAll(statement, "@", table) }

func (tw *twins) contents(table string) []string {
	tw.t.Helper()
	return slices.Sorted(slices.Values(queryRows(tw.t, tw.plain, "SELECT * FROM "+table)))
}

// array runs an array statement on its twin.
func (tw *twins) array(statement string, args ...any) *outcome {
	return tw.exec(on(tw.actual, statement), args...)
}

// rowStatement applies one input row and returns the rows that it affected.
type rowStatement func(row []any) (int64, error)

// single prepares a statement on the model. It takes the given cells of a row, or else all.
// The statement lasts as long as the pool.
func (tw *twins) single(statement string, cells ...int) rowStatement {
	tw.t.Helper()
	stmt, err := tw.plain.Prepare(tw.innerSQL(on(tw.model, statement)))
	must(tw.t, err)
	return func(row []any) (int64, error) {
		if cells != nil {
			row = mapped(cells, func(i int) any { return row[i] })
		}
		return rowsAffected(stmt.Exec(row...))
	}
}

func rowsAffected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// innerSQL respells the markers of a statement that has no other question marks.
func (tg *target) innerSQL(statement string) string {
	for n := 1; tg.dollarMarkers && strings.Contains(statement, "?"); n++ {
		statement = strings.Replace(statement, "?", fmt.Sprint("$", n), 1)
	}
	return statement
}

// orElse runs the second statement for a row that the first does not match.
func (first rowStatement) orElse(second rowStatement) rowStatement {
	return func(row []any) (int64, error) {
		if affected, err := first(row); affected > 0 || err != nil {
			return affected, err
		}
		return second(row)
	}
}

// verdict is what single-row statements made of a batch. Rows count from 1.
type verdict struct {
	affected int
	// skipped holds the rows that affected nothing.
	skipped []int
	// duplicate is the first row refused for its key, and refused the first
	// refused for another reason. An error may name either.
	duplicate, refused int
	cause              error
}

var duplicateMessage = regexp.MustCompile(`23505|(?i)duplicate key`)

// judge applies the rows one at a time.
func judge(apply rowStatement, rows [][]any, forgiving bool) verdict {
	var v verdict
	for i, row := range rows {
		affected, err := apply(row)
		isDuplicate := err != nil && duplicateMessage.MatchString(err.Error())
		switch {
		case err == nil && affected > 0:
			v.affected += int(affected)
		case err == nil || isDuplicate && forgiving:
			v.skipped = append(v.skipped, i+1)
		case !isDuplicate:
			v.refused, v.cause = i+1, errors.Join(v.cause, err)
			return v
		case v.duplicate == 0:
			v.duplicate, v.cause = i+1, err
		}
	}
	return v
}

// compare runs an array statement and checks it against the rows applied one at a
// time. It reports whether they succeeded; if not, the twins may have come to differ.
func (tw *twins) compare(apply rowStatement, rows [][]any, statement string, args ...any) bool {
	tw.t.Helper()
	before := tw.contents(tw.actual)
	forgiving := strings.Contains(statement, accept)
	want := judge(apply, rows, forgiving)
	got := tw.array(statement, args...)
	what := fmt.Sprintf("%s [%s; %s]", got.statement, got.Route, got.RouteReason)

	if want.cause != nil {
		if got.err == nil {
			got.failf("succeeded, but single rows fail: %v", want.cause)
		}
		row := want.refused
		if errors.Is(got.err, dbsl.ErrDuplicateKey) {
			row = want.duplicate
		}
		if row == 0 {
			got.failf("failed with %v, but single rows fail otherwise: %v", got.err, want.cause)
		}
		got.failsAt(row, "")
		wantSameRows(tw.t, what+" failed, but changed the table", tw.contents(tw.actual), before)
		tw.t.Logf("both ways fail: %v", want.cause)
		return false
	}
	got.writes(want.affected)
	wantSameRows(tw.t, what, tw.contents(tw.actual), tw.contents(tw.model))
	if forgiving || strings.Contains(statement, "FROM TABLE") {
		got.skips(want.skipped...)
	}
	return true
}

// compareColumns is compare for a statement with a slice, or a scalar, for each marker.
func (tw *twins) compareColumns(statement string, columns ...any) bool {
	tw.t.Helper()
	return tw.compare(tw.single(strings.Replace(statement, accept, "", 1)), transposed(columns), statement, columns...)
}

// compareValid is compareColumns for rows that the back end must accept.
func (tw *twins) compareValid(statement string, columns ...any) {
	tw.t.Helper()
	if !tw.compareColumns(statement, columns...) {
		tw.t.Fatalf("the back end refuses %s", statement)
	}
}

// transposed turns the arguments of an array statement into those of its single rows.
func transposed(columns []any) [][]any {
	isColumn := func(column any) bool {
		_, isBytes := column.([]byte)
		return !isBytes && reflect.ValueOf(column).Kind() == reflect.Slice
	}
	rows := make([][]any, reflect.ValueOf(columns[slices.IndexFunc(columns, isColumn)]).Len())
	for i := range rows {
		rows[i] = mapped(columns, func(column any) any {
			if isColumn(column) {
				column = reflect.ValueOf(column).Index(i).Interface()
			}
			if data, isBytes := column.([]byte); isBytes && data == nil {
				return nil // some inner drivers would store it as empty
			}
			return column
		})
	}
	return rows
}
