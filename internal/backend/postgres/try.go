package postgres

import "github.com/go-dbsl/go-dbsl/internal/fault"

// try runs one row's statement in a savepoint, so the unit survives a duplicate. It checks deferred keys at once.
func (u *unit) try(run func() error) error {
	checksKeys := u.nested && u.table != nil && u.table.checkDeferred != ""
	if checksKeys && !u.deferredClean {
		if err := u.checkDeferredKeys(); State(err) == fault.DuplicateKey {
			return fault.New(stateNotReady, "duplicates cannot be skipped while the transaction holds earlier ones on a deferred key of %s", u.table.shape.SQL)
		} else if err != nil {
			return err
		}
		u.deferredClean = true
	}
	return u.Nest(func() error {
		err := run()
		if err == nil && checksKeys {
			return u.checkDeferredKeys()
		}
		return err
	})
}

// Nest costs no round trip, since its commands go with the next statement. Its savepoints
// can share a name, because the server takes the latest.
func (u *unit) Nest(run func() error) error {
	const usualRows = 32
	u.agePlans(usualRows)
	u.pending = append(u.pending, step{sql: "SAVEPOINT dbsl_part"})
	err := run()
	if err != nil {
		u.pending = append(u.pending, step{sql: "ROLLBACK TO dbsl_part"})
	}
	u.pending = append(u.pending, step{sql: "RELEASE dbsl_part"})
	return err
}

// checkDeferredKeys runs the checks that are due at commit. Rolling back puts
// them, and the transaction's constraint modes, back as they were.
func (u *unit) checkDeferredKeys() error {
	return u.run(u.ctx, step{sql: "SAVEPOINT dbsl_check"}, step{sql: u.table.checkDeferred},
		step{sql: "ROLLBACK TO dbsl_check"}, step{sql: "RELEASE dbsl_check"})
}
