package db2

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// addKeys adds the keys in the rows of indexesSQL or constraintsSQL, which have a row for each column.
func (t *table) addKeys(rows []record) {
	shape := &t.shape
	for i, row := range rows {
		if i == 0 || row["KEYSCHEMA"] != rows[i-1]["KEYSCHEMA"] || row["KEYNAME"] != rows[i-1]["KEYNAME"] {
			shape.Keys = append(shape.Keys, newKey(row))
		}
		addKeyColumn(&shape.Keys[len(shape.Keys)-1], row, shape.Columns)
	}
}

func newKey(row record) backend.Key {
	key := backend.Key{Name: row["KEYNAME"], Primary: row["KEYTYPE"] == "P", Nulls: backend.NullsEqual, NotEnforced: row["ENFORCED"] == "N"}
	if row["NULLKEYS"] == "N" {
		key.Nulls = backend.AllNullDistinct
	}
	return key
}

func addKeyColumn(key *backend.Key, row record, columns []backend.Column) {
	i := slices.IndexFunc(columns, func(c backend.Column) bool { return c.Name == row["COLNAME"] })
	switch {
	case key.Opaque != "":
		return
	case i < 0 || cmp.Or(row["VIRTUAL"], "N") != "N":
		key.Opaque = "it is on an expression"
	case columns[i].Generated:
		key.Opaque = "it is on a generated column"
	default:
		key.Columns = append(key.Columns, i)
		return
	}
	key.Columns = make([]int, len(columns)) // the catalog does not say which of them it depends on
	for i := range key.Columns {
		key.Columns[i] = i
	}
}

func (t *table) notEnforcedKeys() []backend.Key {
	return slices.DeleteFunc(slices.Clone(t.shape.Keys), func(key backend.Key) bool { return !key.NotEnforced })
}

// hasNotEnforcedKey includes the tables behind a view.
func (t *table) hasNotEnforcedKey() bool {
	return t.hidesNotEnforcedKey || t.header.number("NOT_ENFORCED") > 0
}

// readsNotEnforcedKey reports whether a view reads a table with a NOT ENFORCED key.
func (s *session) readsNotEnforcedKey(ctx context.Context, view record) (bool, error) {
	bases, err := s.conn.records(ctx, basesSQL, view["TABSCHEMA"], view["TABNAME"])
	if err != nil {
		return false, err
	}
	for _, base := range bases {
		name := sqltext.Name{{Text: base["BSCHEMA"], Quoted: true}, {Text: base["BNAME"], Quoted: true}}
		header, err := s.header(ctx, name, sessionIsolation)
		found := header.number("NOT_ENFORCED") > 0
		if !found && header["TYPE"] == "V" {
			found, err = s.readsNotEnforcedKey(ctx, header)
		}
		if found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// insertsUnlessStored reports whether a statement inserts new keys, but skips or updates the stored ones.
func insertsUnlessStored(op *backend.Op) bool {
	s := op.Statement
	return s.AcceptDuplicates || op.Verb == sqltext.Modify || s.Merge != nil && len(s.Merge.Inserts) > 0
}

// whyUnforeseeable returns why no query can tell beforehand whether a row duplicates one of the keys, or "" if one can.
func (t *table) whyUnforeseeable(op *backend.Op, keys []backend.Key) string {
	if t.shape.HiddenKeys != "" {
		return t.shape.HiddenKeys
	}
	events := map[sqltext.Verb]backend.Events{sqltext.Insert: backend.OnInsert, sqltext.Update: backend.OnUpdate}[op.Verb]
	events = cmp.Or(events, backend.OnInsert|backend.OnUpdate)
	for _, key := range keys {
		if key.Opaque != "" {
			return "key " + key.Name + " cannot be compared: " + key.Opaque
		}
		if slices.ContainsFunc(key.Columns, func(c int) bool { return t.shape.Columns[c].Triggered&events != 0 }) {
			return "a trigger may set a column of key " + key.Name
		}
	}
	return ""
}

// checkNotEnforcedKeys refuses a statement that has to find the duplicates of a NOT ENFORCED key, and cannot.
func (t *table) checkNotEnforcedKeys(op *backend.Op) error {
	var reason string
	switch {
	case !t.hasNotEnforcedKey():
	case op.Statement.AcceptDuplicates:
		reason = t.whyUnforeseeable(op, t.notEnforcedKeys())
	case op.Verb == sqltext.Modify:
		reason = t.shape.HiddenKeys
	}
	if reason == "" {
		return nil
	}
	return fault.New(fault.NotSupported, "the duplicates of a NOT ENFORCED key cannot be found through %s, since %s; make the key ENFORCED", t.shape.SQL, reason)
}
