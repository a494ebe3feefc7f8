package harness

import (
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// intoClause is a RETURNING … INTO ?, with what single rows have returned for the same list.
type intoClause struct {
	columns []string
	got     []*intoRow
	// want has an entry for each input row, which is "" unless the row was written.
	want []string
}

// intoRow has a field for each column that a drawn table can have.
type intoRow struct{ C0, C1, C2, C3, C4, C5, C6, N any }

// IntoSteps returns the steps that insert, each with RETURNING … INTO ?.
func (tg *Target) IntoSteps() []Step {
	steps := slices.DeleteFunc(tg.Steps(), func(st Step) bool { return st.Name == UpdateStep.Name || st.Name == DeleteStep.Name })
	return Mapped(steps, func(st Step) Step {
		return Step{Name: st.Name, ByKey: st.ByKey, Run: func(e *Experiment) bool { return e.runInto(st) }}
	})
}

func (e *Experiment) runInto(st Step) bool {
	columns := Mapped(e.columns(), ColumnName)
	if e.counter != "" {
		columns = append(columns, "n")
	}
	if e.either("returns only the last column") {
		columns = columns[len(columns)-1:]
	}
	e.into = &intoClause{columns: columns}
	succeeded := st.Run(e)
	if !succeeded {
		e.into.want = nil
	}
	WantSameRows(e.T, e.Outcomes[0].title()+": the slice of INTO", Mapped(e.into.got, e.into.spell), e.into.want)
	return succeeded
}

// Single is that of Twins. Under INTO it also notes what the row returns.
func (e *Experiment) Single(statement string, cells ...int) rowStatement {
	if e.into == nil {
		return e.Twins.Single(statement, cells...)
	}
	return e.noting(statement+e.into.returning(), cells)
}

// inPlace is Single for an update by key that must not have RETURNING, with which DuckDB would delete the row and insert it again.
func (e *Experiment) inPlace(statement string, cells ...int) rowStatement {
	update := e.Twins.Single(statement, cells...)
	if e.into == nil {
		return update
	}
	read := e.noting("SELECT "+strings.Join(e.into.columns, ", ")+" FROM @"+e.whereStoredKey(), e.primary)
	return func(row []any) (int64, error) {
		affected, err := update(row)
		if affected == 0 {
			return 0, err
		}
		return read(row)
	}
}

// noting runs a statement that gives the columns of INTO, and notes them.
func (e *Experiment) noting(statement string, cells []int) rowStatement {
	statement = e.innerSQL(On(e.Model, statement))
	return func(row []any) (int64, error) {
		if cells != nil {
			row = Mapped(cells, func(i int) any { return row[i] })
		}
		var returned intoRow
		targets := Mapped(e.into.columns, func(column string) any { return returned.field(column).Addr().Interface() })
		err := e.Plain.QueryRow(statement, row...).Scan(targets...)
		switch {
		case errors.Is(err, sql.ErrNoRows):
			return 0, nil
		case err != nil:
			return 0, err
		}
		e.into.want[len(e.into.want)-1] = e.into.spell(&returned)
		return 1, nil
	}
}

func (c *intoClause) returning() string { return " RETURNING " + strings.Join(c.columns, ", ") }

// addTo adds the clause to an array statement, and has its oracle fill want.
func (c *intoClause) addTo(apply rowStatement, statement string, args []any) (rowStatement, string, []any) {
	noting := func(row []any) (int64, error) {
		c.want = append(c.want, "")
		return apply(row)
	}
	return noting, statement + c.returning() + " INTO ?", append(slices.Clip(args), sql.Out{Dest: &c.got})
}

func (c *intoClause) spell(row *intoRow) string {
	if row == nil {
		return ""
	}
	return fmt.Sprint(Mapped(c.columns, func(column string) any { return row.field(column).Interface() }))
}

func (r *intoRow) field(column string) reflect.Value {
	return reflect.ValueOf(r).Elem().FieldByName(strings.ToUpper(column))
}
