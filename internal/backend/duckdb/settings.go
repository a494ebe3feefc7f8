package duckdb

import "context"

const (
	// insertionOrder must be off for the engine to insert on several threads.
	insertionOrder = "preserve_insertion_order"
	// filterKeys is the most keys that a join looks up in an index; for more it scans the table.
	filterKeys        = "dynamic_or_filter_threshold"
	defaultFilterKeys = 50
	// indexScanKeys is the most rows that the engine fetches through an index by default.
	indexScanKeys = 2048
)

// borrow changes a setting for this connection only, until giveBack. Each only
// makes a statement faster, so a locked configuration is no error.
func (s *session) borrow(ctx context.Context, name, value string) error {
	if _, done := s.borrowed[name]; done {
		return nil
	}
	users, err := s.setting(uninterrupted(ctx), name)
	if err != nil || users == value || users == locked {
		return err
	}
	s.borrowed[name] = users
	return s.set(name, value)
}

// borrowable holds the settings that are restored before each of the user's statements.
// filterKeys is not restored earlier, since changing it costs as much as a small join.
var borrowable = []string{insertionOrder, filterKeys}

// giveBack fails only in an aborted transaction, and then leaves the setting for its next call.
func (s *session) giveBack(names ...string) {
	ctx := context.Background()
	for _, name := range names {
		users, isBorrowed := s.borrowed[name]
		if !isBorrowed {
			continue
		}
		now, err := s.setting(ctx, name)
		if err == nil && now != locked {
			err = s.control("RESET SESSION " + name)
			if err == nil {
				now, err = s.setting(ctx, name)
			}
			if err == nil && now != users { // the user had set it for the session
				err = s.set(name, users)
			}
		}
		if err == nil {
			delete(s.borrowed, name)
		}
	}
}

// locked stands for the value of a setting that cannot be changed.
const locked = "locked"

func (s *session) setting(ctx context.Context, name string) (string, error) {
	return queryValue[string](ctx, s, "SELECT if(current_setting('lock_configuration'), '"+locked+"', current_setting('"+name+"')::VARCHAR)")
}

func (s *session) set(name, value string) error {
	return s.control("SET SESSION " + name + " = " + value)
}
