package harness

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

// Twins are tables of one shape. Array statements write actual through the driver,
// and single-row statements write model through the inner driver. A report changes
// the route, so each array statement also writes quiet, and asks for none there.
// In SQL, @ stands for the table's name.
type Twins struct {
	*Fixture
	Actual, quiet, Model string
	// Relatives are the suffixes of the tables, such as @_child, that count among a twin's contents.
	Relatives []string
}

var twinNumber atomic.Int64

// Twins creates the tables from DDL in which @ is the name.
func (f *Fixture) Twins(ddl ...string) *Twins {
	f.T.Helper()
	number := twinNumber.Add(1)
	tw := &Twins{Fixture: f, Actual: fmt.Sprint("actual", number), quiet: fmt.Sprint("quiet", number), Model: fmt.Sprint("model", number)}
	tw.Both(ddl...)
	return tw
}

// Both runs statements on each twin through the inner driver.
func (tw *Twins) Both(statements ...string) {
	tw.T.Helper()
	for _, statement := range statements {
		tw.Setup(On(tw.Actual, statement), On(tw.quiet, statement), On(tw.Model, statement))
	}
}

// On puts a table's name in place of each @.
func On(table, statement string) string { return strings.ReplaceAll(statement, "@", table) }

// Contents returns the rows of one twin and of the tables that belong to it.
func (tw *Twins) Contents(table string) []string {
	tw.T.Helper()
	rows := QueryRows(tw.T, tw.Plain, "SELECT * FROM "+table)
	for _, suffix := range tw.Relatives {
		for _, row := range QueryRows(tw.T, tw.Plain, "SELECT * FROM "+table+suffix) {
			rows = append(rows, suffix+": "+row)
		}
	}
	slices.Sort(rows)
	return rows
}

// Array runs an array statement with a report, and checks that it ends alike without one.
func (tw *Twins) Array(statement string, args ...any) *Outcome {
	tw.T.Helper()
	reported, quiet := tw.bothWays(statement, args...)
	if reported.Err == nil {
		quiet.Affects(int(reported.Affected))
	} else {
		quiet.failsLike(reported)
	}
	WantSameRows(tw.T, quiet.title(), tw.Contents(tw.quiet), tw.Contents(tw.Actual))
	return reported
}

// bothWays runs an array statement on actual with a report, and on quiet without.
func (tw *Twins) bothWays(statement string, args ...any) (reported, quiet *Outcome) {
	m := tw.Mode
	m.Unreported = false
	reported = tw.Under(m).Exec(On(tw.Actual, statement), args...)
	m.Unreported = true
	quiet = tw.Under(m).Exec(On(tw.quiet, statement), args...)
	return reported, quiet
}

// rowStatement applies one input row and returns the rows that it affected.
type rowStatement func(row []any) (int64, error)

// Single prepares a statement on the model. It takes the given cells of a row, or else all.
// The statement lasts as long as the pool.
func (tw *Twins) Single(statement string, cells ...int) rowStatement {
	tw.T.Helper()
	stmt, err := tw.Plain.Prepare(tw.innerSQL(On(tw.Model, statement)))
	Must(tw.T, err)
	return func(row []any) (int64, error) {
		if cells != nil {
			row = Mapped(cells, func(i int) any { return row[i] })
		}
		return RowsAffected(stmt.Exec(row...))
	}
}

// RowsAffected turns the results of an Exec call into a count.
func RowsAffected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// innerSQL respells the markers of a statement that has no other question marks.
func (tg *Target) innerSQL(statement string) string {
	for n := 1; tg.DollarMarkers && strings.Contains(statement, "?"); n++ {
		statement = strings.Replace(statement, "?", fmt.Sprint("$", n), 1)
	}
	return statement
}

// OrElse runs the second statement for a row that the first does not match.
func (first rowStatement) OrElse(second rowStatement) rowStatement {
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
	Cause              error
}

var duplicateMessage = regexp.MustCompile(`23505|(?i)duplicate key`)

// IsDuplicate recognises an inner driver's error for a unique key.
func IsDuplicate(err error) bool { return err != nil && duplicateMessage.MatchString(err.Error()) }

// Judge applies the rows one at a time. The array statement says whether duplicates are skipped.
func Judge(apply rowStatement, rows [][]any, statement string) verdict {
	forgiving := strings.Contains(statement, Accept)
	var v verdict
	for i, row := range rows {
		affected, err := apply(row)
		isDuplicate := IsDuplicate(err)
		switch {
		case err == nil && affected > 0:
			v.affected += int(affected)
		case err == nil || isDuplicate && forgiving:
			v.skipped = append(v.skipped, i+1)
		case !isDuplicate:
			v.refused, v.Cause = i+1, errors.Join(v.Cause, err)
			return v
		case v.duplicate == 0:
			v.duplicate, v.Cause = i+1, err
		}
	}
	return v
}

// Compare runs an array statement and checks it against the rows applied one at a
// time. It reports whether they succeeded; if not, the twins may have come to differ.
func (tw *Twins) Compare(apply rowStatement, rows [][]any, statement string, args ...any) bool {
	tw.T.Helper()
	reported, _ := tw.compareBothWays(apply, rows, statement, args...)
	return reported.Err == nil
}

// compareBothWays is Compare for a caller that wants the outcomes.
func (tw *Twins) compareBothWays(apply rowStatement, rows [][]any, statement string, args ...any) (reported, quiet *Outcome) {
	tw.T.Helper()
	want := Judge(apply, rows, statement)
	if want.Cause != nil {
		return tw.wantFailure(want, statement, args)
	}
	reported, quiet = tw.bothWays(statement, args...)
	model := tw.Contents(tw.Model)
	reported.Writes(want.affected)
	WantSameRows(tw.T, reported.title(), tw.Contents(tw.Actual), model)
	quiet.Affects(want.affected)
	WantSameRows(tw.T, quiet.title(), tw.Contents(tw.quiet), model)
	if strings.Contains(statement, Accept) || strings.Contains(statement, "FROM TABLE") {
		reported.Skips(want.skipped...)
	}
	return reported, quiet
}

// wantFailure runs an array statement whose single rows have failed.
func (tw *Twins) wantFailure(want verdict, statement string, args []any) (reported, quiet *Outcome) {
	tw.T.Helper()
	actualBefore := tw.Contents(tw.Actual)
	quietBefore := tw.Contents(tw.quiet)
	reported, quiet = tw.bothWays(statement, args...)
	reported.failsAs(want)
	WantSameRows(tw.T, reported.title()+" failed, but changed the table", tw.Contents(tw.Actual), actualBefore)
	quiet.failsAs(want)
	WantSameRows(tw.T, quiet.title()+" failed, but changed the table", tw.Contents(tw.quiet), quietBefore)
	tw.T.Logf("both ways fail: %v", want.Cause)
	return reported, quiet
}

// failsAs checks for an error that names a row which single-row statements refuse for that kind of reason.
func (o *Outcome) failsAs(want verdict) {
	o.T.Helper()
	if o.Err == nil {
		o.Failf("succeeded, but single rows fail: %v", want.Cause)
	}
	row := want.refused
	// In a transaction DuckDB finds a row's missing parent before its duplicate among the new rows. The oracle commits each row.
	isOrphanToo := whereItFailed(o.Err).Row == want.duplicate && strings.Contains(o.Err.Error(), "Violates foreign key constraint because key")
	if errors.Is(o.Err, dbsl.ErrDuplicateKey) || isOrphanToo {
		row = want.duplicate
	}
	if row == 0 {
		o.Failf("failed with %v, but single rows fail otherwise: %v", o.Err, want.Cause)
	}
	o.FailsAt(row, "")
}

// failsLike checks for an error with the row, column and SQLSTATE of another outcome's.
func (o *Outcome) failsLike(other *Outcome) {
	o.T.Helper()
	o.Fails()
	if whereItFailed(o.Err) != whereItFailed(other.Err) {
		o.Failf("failed with %v, but %s with %v", o.Err, other.title(), other.Err)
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

// CompareColumns is Compare for a statement with a slice, or a scalar, for each marker.
func (tw *Twins) CompareColumns(statement string, columns ...any) bool {
	tw.T.Helper()
	return tw.Compare(tw.Single(strings.Replace(statement, Accept, "", 1)), Transposed(columns), statement, columns...)
}

// CompareValid is CompareColumns for rows that the back end must accept.
func (tw *Twins) CompareValid(statement string, columns ...any) {
	tw.T.Helper()
	if !tw.CompareColumns(statement, columns...) {
		tw.T.Fatalf("the back end refuses %s", statement)
	}
}

// Transposed turns the arguments of an array statement into those of its single rows.
func Transposed(columns []any) [][]any {
	isColumn := func(column any) bool {
		_, isBytes := column.([]byte)
		return !isBytes && reflect.ValueOf(column).Kind() == reflect.Slice
	}
	rows := make([][]any, reflect.ValueOf(columns[slices.IndexFunc(columns, isColumn)]).Len())
	for i := range rows {
		rows[i] = Mapped(columns, func(column any) any {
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
