// Package sqldriver does for the driver's own calls what database/sql does for a user's.
package sqldriver

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
)

// Stmt is a statement that takes contexts.
type Stmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// Positional numbers arguments from 1.
func Positional[T any](args []T) []driver.NamedValue {
	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	return named
}

// Convert does to arguments, in place, what database/sql does before it calls a driver.
func Convert(args []driver.NamedValue, checker driver.NamedValueChecker) ([]driver.NamedValue, error) {
	kept := 0
	for i := range args {
		arg := &args[kept]
		*arg = args[i]
		arg.Ordinal = kept + 1
		err := checker.CheckNamedValue(arg)
		if errors.Is(err, driver.ErrSkip) {
			arg.Value, err = driver.DefaultParameterConverter.ConvertValue(arg.Value)
		}
		if err == nil {
			kept++
		} else if !errors.Is(err, driver.ErrRemoveArgument) {
			return nil, fmt.Errorf("sql: converting argument $%d type: %w", i+1, err)
		}
	}
	return args[:kept], nil
}

// EachRow calls visit with each row, in a slice that it reuses, and closes the rows.
func EachRow(rows driver.Rows, visit func([]driver.Value) error) (err error) {
	defer func() {
		if closeErr := rows.Close(); err == nil {
			err = closeErr
		}
	}()
	row := make([]driver.Value, len(rows.Columns()))
	for err == nil {
		err = rows.Next(row)
		if err == nil {
			err = visit(row)
		} else if errors.Is(err, io.EOF) && errors.Unwrap(err) == nil {
			return nil
		}
	}
	return err
}

// Commit commits a unit or the user's transaction, unless the server has aborted
// it. Some servers would report success, or commit only the later statements.
func Commit(s interface{ Lost() error }, tx driver.Tx) error {
	lost := s.Lost()
	if lost != nil {
		return errors.Join(lost, tx.Rollback())
	}
	return tx.Commit()
}
