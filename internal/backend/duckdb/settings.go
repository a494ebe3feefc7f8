package duckdb

import (
	"context"
	"math"
	"strconv"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

const (
	// insertionOrder must be off for the engine to insert on several threads.
	insertionOrder = "preserve_insertion_order"
	// filterKeys is the most keys that a join looks up in an index; for more it scans the table.
	filterKeys        = "dynamic_or_filter_threshold"
	defaultFilterKeys = 50
	// indexScanKeys is the most rows that the engine fetches through an index by default.
	indexScanKeys = 2048
)

// steerJoin has the next join look its keys up in an index, where that is faster than a scan.
func (s *session) steerJoin(ctx context.Context, rows int, keys rowsource.View) error {
	const worthASetting = 256 // for fewer keys, changing it back costs more than the scan saves
	if rows <= defaultFilterKeys || rows > indexScanKeys {
		return nil
	}
	if rows >= worthASetting && areDense(keys) {
		s.giveBack(filterKeys)
		return nil
	}
	return s.borrow(ctx, filterKeys, strconv.Itoa(indexScanKeys))
}

// areDense reports whether the keys are integers that lie close together, as recent ids do. Their rows tend to lie together too,
// and a scan that skips the rest of the table then takes a third of the time of the lookups.
func areDense(keys rowsource.View) bool {
	const widestMeanGap = 16
	if !keys.Columns()[0].Type.Kind.IsInteger() {
		return false
	}
	lowest, highest := math.Inf(1), math.Inf(-1)
	for block, err := range keys.Blocks() {
		if err != nil { // the join will meet it too
			return false
		}
		v := &block.Vectors[0]
		for row := range v.Rows {
			if !v.IsNull(row) {
				lowest, highest = min(lowest, float64(v.Int(row))), max(highest, float64(v.Int(row)))
			}
		}
	}
	return highest-lowest <= float64(widestMeanGap*keys.Len())
}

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
