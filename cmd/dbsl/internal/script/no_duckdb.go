//go:build !cgo

package script

import (
	"context"
	"fmt"
)

// Without cgo no DuckDB can be opened, so none of its results needs printing.

func (runner) printVectors(context.Context, string) (printed bool, err error) { return false, nil }

func formatOther(given any) string { return fmt.Sprint(given) }
