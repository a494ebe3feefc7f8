package db2

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

func fakeSession(t *testing.T) (*session, *fake) {
	t.Helper()
	f := &fake{}
	s, err := newConnector(t, f, fakeDSN).Connect(t.Context())
	must(t, err)
	f.calls = nil
	return s.(*session), f
}

func TestSurveyLeavesTheUsersTransaction(t *testing.T) {
	s, f := fakeSession(t)
	_, err := s.conn.Begin()
	must(t, err)
	f.fail("MEMORY_TABLE", serverError("42884"))
	_, err = s.supported(t.Context())
	must(t, err)
	calls := slices.DeleteFunc(f.calls, func(call string) bool { return call == "prepare" || strings.Contains(call, "MEMORY_TABLE") })
	if want := []string{"begin", "open", "SET CURRENT LOCK TIMEOUT NOT WAIT", "close"}; !slices.Equal(calls, want) {
		t.Errorf("got %q, want %q", calls, want)
	}
}

func TestWithoutASecondConnectionNothingIsTried(t *testing.T) {
	s, f := fakeSession(t)
	_, err := s.conn.Begin()
	must(t, err)
	f.fail("open", errors.New("SQLDriverConnect: {08001} too many connections for "+fakeDSN))
	for range 2 {
		found, err := s.supported(t.Context())
		must(t, err)
		if !strings.Contains(found.unusable, "second connection") || strings.Contains(found.unusable, "s3cret") {
			t.Errorf("got %+v", found)
		}
	}
	f.want(t, "begin", "open")
	must(t, s.Lost())
}

func TestAnInconclusiveSurveyIsNotRepeatedForEver(t *testing.T) {
	s, f := fakeSession(t)
	f.fail("MEMORY_TABLE", serverError("58004"))
	for attempt := range maxInconclusive + 2 {
		f.calls = nil
		_, err := s.supported(t.Context())
		must(t, err)
		if asked := len(f.calls) > 0; asked != (attempt < maxInconclusive) {
			t.Errorf("attempt %d made %d calls", attempt+1, len(f.calls))
		}
	}
}

func TestColumnsThatTheInnerDriverCannotRead(t *testing.T) {
	for _, refusal := range []error{errors.New("unsupported column type -96"), errors.New("SQLBindCol: {HY090} CLI0131E")} {
		s, f := fakeSession(t)
		f.fail("SELECT *", refusal)
		_, err := s.describeListed(t.Context(), fields("TABSCHEMA=APP TABNAME=T TYPE=T"))
		must(t, err)
		_, err = s.Describe(t.Context(), backend.Inquiry{Name: sqltext.Name{{Text: "session"}, {Text: "t"}}})
		if State(err) != fault.NoTable || !errors.Is(err, refusal) {
			t.Errorf("a table outside the catalog gave %v, so its statements would not run as written", err)
		}
	}
}

func TestATemporaryTableIsNeverLocked(t *testing.T) {
	s, _ := fakeSession(t)
	for kind, want := range map[string]bool{"T": true, "G": false} {
		if got := s.needsLock(catalogTable("TYPE="+kind, itemColumns), backend.Scope{Contended: true}); got != want {
			t.Errorf("type %s: got %t", kind, got)
		}
	}
}

func TestANameInNoKnownCodePageIsAnError(t *testing.T) {
	columns := []string{"COLNAME", "COLNAME_HEX"}
	for converted, readable := range map[string]bool{"Ä": true, "\xC4": false, substitute: false} {
		r := record{"COLNAME": converted, "COLNAME_HEX": "C4"}
		err := r.restoreNames(columns)
		if readable != (err == nil) || !readable && !strings.Contains(err.Error(), "DB2CODEPAGE=1208") {
			t.Errorf("%q: got %v", converted, err)
		}
	}
}
