package fault

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"testing"
)

func TestStateIsTheOutermost(t *testing.T) {
	err := fmt.Errorf("loading: %w", &Error{Row: 3, Column: "qty", State: BadCast, Err: New(Syntax, "cause")})
	if StateOf(err) != BadCast || StateOf(errors.New("plain")) != "" || err.Error() != "loading: row 3, column qty: cause" {
		t.Errorf("got %s for %v", StateOf(err), err)
	}
}

func TestNothingInvitesARetry(t *testing.T) {
	unknown := Unknown(errors.Join(driver.ErrBadConn, context.Canceled))
	if errors.Is(unknown, driver.ErrBadConn) || errors.Is(unknown, context.Canceled) || !errors.Is(unknown, ErrOutcomeUnknown) {
		t.Errorf("Unknown gave %v", unknown)
	}
	if again := Unknown(unknown); again.Error() != unknown.Error() || again.State != OutcomeUnknown {
		t.Errorf("a second Unknown gave %v", again)
	}
	if errors.Is(Final(driver.ErrBadConn), driver.ErrBadConn) || Final(nil) != nil {
		t.Error("Final lets ErrBadConn through, or makes an error up")
	}
}

func TestWhichStatesBlameARow(t *testing.T) {
	for state, want := range map[string]bool{
		TooLong: true, DuplicateKey: true, TooLarge: true, "44000": true, "P0001": true, "45000": true, "U0001": true,
		"": false, "2200H": false, "27000": false, Conflict: false, Syntax: false, "55P03": false, "XX000": false,
	} {
		if BlamesRow(state) != want {
			t.Errorf("%q: got %t", state, !want)
		}
	}
}
