package bulk

import (
	"context"
	"database/sql/driver"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
)

// This file refuses a DELETING MISSING that has taken a row for missing only because a trigger rewrites its key.

const stateTriggeredChange = "27000"

// deletedKeys holds the text of each deleted key, by its pattern of NULLs and then by column.
type deletedKeys map[uint64][][]string

func (d deletedKeys) add(key []driver.Value) {
	var nulls uint64
	for i, value := range key {
		if value == nil {
			nulls |= 1 << i
		}
	}
	if d[nulls] == nil {
		d[nulls] = make([][]string, len(key))
	}
	for i, value := range key {
		text, isText := value.(string)
		if !isText {
			text = "NULL"
		}
		d[nulls][i] = append(d[nulls][i], text)
	}
}

// deleteNoting runs a deletion that returns its keys.
func (a *attempt) deleteNoting(ctx context.Context, command backend.Command) error {
	rows, err := a.unit.Query(ctx, command)
	if err != nil {
		return err
	}
	a.deleted = deletedKeys{}
	return sqldriver.EachRow(rows, func(key []driver.Value) error {
		a.out.Deleted++
		a.deleted.add(key)
		return nil
	})
}

// checkStillDeleted can find only the statement's own rows: until it commits, no other writer can store these keys.
func (a *attempt) checkStillDeleted(ctx context.Context) error {
	op := a.plan.Op
	for nulls, columns := range a.deleted {
		if nulls != 0 && op.MatchNulls == backend.NullsDistinct {
			continue
		}
		args := make([]any, len(columns))
		for i, column := range columns {
			args[i] = column
		}
		place := 0
		err := render.EachNumber(ctx, a.unit, op.Dialect, op.Shape.FindKeys(op, nulls), args, func(found int) { place = found })
		if err != nil {
			return err
		}
		if place > 0 {
			return storedAgain(op, columns, place-1)
		}
	}
	return nil
}

func storedAgain(op *backend.Op, columns [][]string, row int) error {
	var names, key []string
	for i, m := range op.Match {
		names, key = append(names, op.Inputs[m.Input].Name), append(key, columns[i][row])
	}
	return fault.New(stateTriggeredChange, "DELETING MISSING would delete the row with (%s) = (%.200s), and a trigger would store another "+
		"under that key; give each key as the table stores it", strings.Join(names, ", "), strings.Join(key, ", "))
}
