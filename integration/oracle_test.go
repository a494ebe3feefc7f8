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

// twins are tables of one shape. Array statements write actual through the driver,
// and single-row statements write model through the inner driver. A report changes
// the route, so each array statement also writes quiet, and asks for none there.
// In SQL, @ stands for the table's name.
type twins struct {
	*fixture
	actual, quiet, model string
	// relatives are the suffixes of the tables, such as @_child, that count among a twin's contents.
	relatives []string
}

var twinNumber atomic.Int64

func (f *fixture) twins(ddl ...string) *twins {
	f.t.Helper()
	number := twinNumber.Add(1)
	tw := &twins{fixture: f, actual: fmt.Sprint("actual", number), quiet: fmt.Sprint("quiet", number), model: fmt.Sprint("model", number)}
	tw.both(ddl...)
	return tw
}

// both runs statements on each twin through the inner driver.
func (tw *twins) both(statements ...string) {
	tw.t.Helper()
	for _, statement := range statements {
		tw.setup(on(tw.actual, statement), on(tw.quiet, statement), on(tw.model, statement))
	}
}

func on(table, statement string) string { return strings.ReplaceAll(statement, "@", table) }

func (tw *twins) contents(table string) []string {
	tw.t.Helper()
	rows := queryRows(tw.t, tw.plain, "SELECT * FROM "+table)
	for _, suffix := range tw.relatives {
		for _, row := range queryRows(tw.t, tw.plain, "SELECT * FROM "+table+suffix) {
			rows = append(rows, suffix+": "+row)
		}
	}
	slices.Sort(rows)
	return rows
}

// array runs an array statement with a report, and checks that it ends alike without one.
func (tw *twins) array(statement string, args ...any) *outcome {
	tw.t.Helper()
	reported, quiet := tw.bothWays(statement, args...)
	if reported.err == nil {
		quiet.affects(int(reported.affected))
	} else {
		quiet.failsLike(reported)
	}
	wantSameRows(tw.t, quiet.title(), tw.contents(tw.quiet), tw.contents(tw.actual))
	return reported
}

// bothWays runs an array statement on actual with a report, and on quiet without.
func (tw *twins) bothWays(statement string, args ...any) (reported, quiet *outcome) {
	m := tw.mode
	m.unreported = false
	reported = tw.under(m).exec(on(tw.actual, statement), args...)
	m.unreported = true
	quiet = tw.under(m).exec(on(tw.quiet, statement), args...)
	return reported, quiet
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
	reported, _ := tw.compareBothWays(apply, rows, statement, args...)
	return reported.err == nil
}

// compareBothWays is compare for a caller that wants the outcomes.
func (tw *twins) compareBothWays(apply rowStatement, rows [][]any, statement string, args ...any) (reported, quiet *outcome) {
	tw.t.Helper()
	forgiving := strings.Contains(statement, accept)
	want := judge(apply, rows, forgiving)
	if want.cause != nil {
		return tw.wantFailure(want, statement, args)
	}
	reported, quiet = tw.bothWays(statement, args...)
	model := tw.contents(tw.model)
	reported.writes(want.affected)
	wantSameRows(tw.t, reported.title(), tw.contents(tw.actual), model)
	quiet.affects(want.affected)
	wantSameRows(tw.t, quiet.title(), tw.contents(tw.quiet), model)
	if forgiving || strings.Contains(statement, "FROM TABLE") {
		reported.skips(want.skipped...)
	}
	return reported, quiet
}

// wantFailure runs an array statement whose single rows have failed.
func (tw *twins) wantFailure(want verdict, statement string, args []any) (reported, quiet *outcome) {
	tw.t.Helper()
	actualBefore := tw.contents(tw.actual)
	quietBefore := tw.contents(tw.quiet)
	reported, quiet = tw.bothWays(statement, args...)
	reported.failsAs(want)
	wantSameRows(tw.t, reported.title()+" failed, but changed the table", tw.contents(tw.actual), actualBefore)
	quiet.failsAs(want)
	wantSameRows(tw.t, quiet.title()+" failed, but changed the table", tw.contents(tw.quiet), quietBefore)
	tw.t.Logf("both ways fail: %v", want.cause)
	return reported, quiet
}

// failsAs checks for an error that names a row which single-row statements refuse for that kind of reason.
func (o *outcome) failsAs(want verdict) {
	o.t.Helper()
	if o.err == nil {
		o.failf("succeeded, but single rows fail: %v", want.cause)
	}
	row := want.refused
	if errors.Is(o.err, dbsl.ErrDuplicateKey) {
		row = want.duplicate
	}
	if row == 0 {
		o.failf("failed with %v, but single rows fail otherwise: %v", o.err, want.cause)
	}
	o.failsAt(row, "")
}

// failsLike checks for an error with the row, column and SQLSTATE of another outcome's.
func (o *outcome) failsLike(other *outcome) {
	o.t.Helper()
	o.fails()
	if whereItFailed(o.err) != whereItFailed(other.err) {
		o.failf("failed with %v, but %s with %v", o.err, other.title(), other.err)
	}
}

// whereItFailed is what an error says apart from its cause, which may name the table.
func whereItFailed(err error) dbsl.Error {
	detail, ok := errors.AsType[*dbsl.Error](err)
	if !ok {
		return dbsl.Error{}
	}
	return dbsl.Error{Row: detail.Row, Column: detail.Column, SQLState: detail.SQLState}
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
