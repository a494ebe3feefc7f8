//go:build !cgo

package filereader

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// ErrNeedsCgo follows the name of what this build lacks.
var ErrNeedsCgo = errors.New("needs a dbsl that is built with cgo: install a C compiler and run CGO_ENABLED=1 go install ./cmd/dbsl")

// Reader reads nothing without cgo.
type Reader struct{}

// Open returns a Reader whose scans fail.
func Open(context.Context) (*Reader, error) { return &Reader{}, nil }

// On is the same as Open.
func On(driver.Conn) *Reader { return &Reader{} }

// Close does nothing.
func (*Reader) Close() {}

// Scan says what the build lacks.
func (*Reader) Scan(context.Context, string, []string, func(*vector.Block) error) error {
	return &ReadError{fmt.Sprint("Parquet ", ErrNeedsCgo)}
}
