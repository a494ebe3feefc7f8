package db2

import (
	"encoding/binary"
	"errors"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable"
)

// sendTexts sends some 400 KB, each piece in a statement, and returns the pieces' sizes.
func sendTexts(t *testing.T, s *session) (sizes []int, err error) {
	s.support.Store(&support{order: binary.LittleEndian})
	texts := make([]string, 2000)
	for i := range texts {
		texts[i] = strings.Repeat("a", 100)
	}
	table, err := memtable.FromRows(texts, memtable.Options{})
	must(t, err)
	err = s.send(t.Context(), rowsource.ViewOf(table), backend.Delivery{}, func(piece backend.Piece) error {
		sizes = append(sizes, len(piece.Args[0].(pieceBlob).data))
		_, err := sessionUnit{session: s}.Exec(t.Context(), backend.Command{SQL: "INSERT", Args: piece.Args})
		return err
	})
	return sizes, err
}

func TestTheSizeThatWorkedIsRemembered(t *testing.T) {
	const largest = 150_000
	for _, refusal := range []string{"SQLBindParameter: {HY104} CLI0135E", "SQLExecute: {22001} [IBM][CLI Driver] CLI0109E", "SQLExecute: {22001} SQL0302N"} {
		s, f := fakeSession(t)
		f.on = func(call string) error {
			if strings.Count(call, " ") > largest { // one for each byte of the argument
				return errors.New(refusal)
			}
			return nil
		}
		_, err := sendTexts(t, s)
		must(t, err)
		sizes, err := sendTexts(t, s)
		must(t, err)
		if len(sizes) < 3 || sizes[0] > largest || sizes[0] < largest/2 {
			t.Errorf("%s: the second statement had pieces of %v", refusal, sizes)
		}
	}
}

func TestOtherFailuresLeaveThePiecesAlone(t *testing.T) {
	for refusal, tries := range map[string]int{
		"SQLExecute: {22001} SQL0433N": 1, "SQLExecute: {HY008} CLI0150E": 1, "SQLExecute: {HYT00}": 1, "SQLRowCount: {HY001}": 1,
		"SQLExecute: {HY000} at any size": 4,
	} {
		s, f := fakeSession(t)
		f.fail("INSERT", errors.New(refusal))
		_, err := sendTexts(t, s)
		if err == nil || len(f.calls) != 2*tries || s.WorkableBytes() != 0 {
			t.Errorf("%s: got %v after %d calls, and a limit of %d", refusal, err, len(f.calls), s.WorkableBytes())
		}
	}
}
