package bulk

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// judgedKey is a key whose equality the memory table's values decide.
type judgedKey struct {
	sift.Key // its Columns are targets
	name     string
}

// judge returns a key in terms of the memory table, or why the client cannot compare it.
func (x *execution) judge(key *backend.Key, values []value) (judged judgedKey, unjudged string) {
	p := x.plan
	if key.Opaque != "" {
		return judged, fmt.Sprintf("key %s cannot be judged on the client: %s", key.Name, key.Opaque)
	}
	if len(key.Columns) > sift.MaxKeyColumns {
		return judged, fmt.Sprintf("key %s has over %d columns", key.Name, sift.MaxKeyColumns)
	}
	judged.name, judged.Nulls = key.Name, key.Nulls
	for _, c := range key.Columns {
		column, target := &p.table.Columns[c], targetOf(values, c)
		switch {
		case target == computed:
			return judged, fmt.Sprintf("the server computes column %s of key %s", column.Name, key.Name)
		case column.Inexact || p.targets[target].AsText:
			return judged, fmt.Sprintf("only the server can compare the values for column %s of key %s", column.Name, key.Name)
		}
		judged.Columns, judged.Padded = append(judged.Columns, target), append(judged.Padded, column.Padded)
	}
	return judged, ""
}

// insertKeys returns the keys that an insert can judge, and why it cannot judge
// some other. With trusting set, a key that draws on a sequence is taken to be new.
func (x *execution) insertKeys(trusting bool) (keys []judgedKey, unjudged string) {
	if x.plan.table.Unprobed != "" {
		return nil, x.plan.table.Unprobed
	}
	for i := range x.plan.table.Keys {
		key := &x.plan.table.Keys[i]
		judged, why := x.judge(key, x.plan.tuples[0])
		if why == "" {
			keys = append(keys, judged)
		} else if !trusting || !x.drawn(key) {
			unjudged = why
		}
	}
	return keys, unjudged
}

// secondaryKeys returns the other unique keys that MODIFY or UPDATE … FROM TABLE
// supplies, or why one that it changes cannot be judged.
func (x *execution) secondaryKeys() (keys []judgedKey, unjudged string) {
	p := x.plan
	for i := range p.table.Keys {
		key := &p.table.Keys[i]
		outside := func(v value) bool { return !slices.Contains(key.Columns, v.column) }
		if key.Opaque == "" && !slices.ContainsFunc(p.match, outside) {
			continue // it holds the primary key, so no other row can have it
		}
		judged, why := x.judge(key, slices.Concat(p.match, p.set))
		switch {
		case why == "":
			keys = append(keys, judged)
		case touches(p.set, key.Columns) || x.Statement.Verb == rewrite.Modify && x.Statement.AcceptDuplicates:
			return nil, why
		}
	}
	return keys, ""
}

// probe adds to found the rows whose key the table holds. With other set, that
// must be in a row with another primary key.
func (x *execution) probe(rows rowsource.View, key judgedKey, groups *sift.Groups, other bool, found rowsource.Set) error {
	p := x.plan
	targets := slices.Clone(key.Columns)
	for i := 0; other && i < len(p.match); i++ {
		targets = append(targets, p.match[i].target)
	}
	rows = rows.Select(append(slices.Clone(targets), rowsource.RowNumber)...)
	ask := func(rows rowsource.View, nulls uint64) error {
		return x.eachNumber(rows, x.joining(key.Columns), func(piece backend.Piece) string {
			terms := make([]string, len(targets))
			for i, target := range targets {
				if terms[i] = x.equals(target, p.read(target, piece.Columns[i])); i < len(key.Columns) && nulls&(1<<i) != 0 {
					terms[i] = rewrite.Quote(p.origins[target].Name) + " IS NULL"
				}
			}
			on := strings.Join(terms[:len(key.Columns)], " AND ")
			if other {
				on += " AND NOT (" + strings.Join(terms[len(key.Columns):], " AND ") + ")"
			}
			return "SELECT " + piece.Columns[len(targets)] + " FROM " + piece.From + " JOIN " + p.table.SQL + " ON " + on
		}, found.Add)
	}
	// Each pattern of NULLs gets a plain join of its own, which a server can hash.
	for nulls, set := range groups.WithNull {
		if err := ask(rows.Only(set), nulls); err != nil {
			return err
		}
	}
	return ask(rows, 0)
}

// joining returns the options for rows that are joined by the targets of a unique key.
func (x *execution) joining(key []int) backend.SendOptions {
	options := x.send
	for _, target := range key {
		options.Key = append(options.Key, x.plan.targets[target].Type)
	}
	return options
}

// equals compares a target's column with an expression as the unique keys do.
func (x *execution) equals(target int, expression string) string {
	origin := x.plan.origins[target]
	column := rewrite.Quote(origin.Name)
	if origin.Collation != "" {
		column += " " + origin.Collation
	}
	return column + " = " + expression
}

// eachNumber runs a query over the rows that returns row numbers.
func (x *execution) eachNumber(rows rowsource.View, options backend.SendOptions, query func(backend.Piece) string, visit func(row int)) error {
	_, to := rows.Bounds()
	_, err := x.Session.Send(x.ctx, rows, options, func(piece backend.Piece) error {
		sql, args := backend.Bind(x.Session, query(piece), piece.Args)
		return backend.QueryEach(x.ctx, x.Session, sql, args, func(values []driver.Value) error {
			row, ok := values[0].(int64)
			if !ok || row < 0 || row >= int64(to) {
				return fmt.Errorf("the server returned %v for a row number", values[0])
			}
			visit(int(row))
			return nil
		})
	})
	return err
}

// survivors returns the rows of a range that single-row inserts would write.
// Unless probing is set it looks only for duplicates within the range.
func (x *execution) survivors(rows rowsource.View, keys []judgedKey, probing bool) (rowsource.Set, error) {
	from, to := rows.Bounds()
	stored, all := rowsource.NewSet(to), make([]*sift.Groups, len(keys))
	for i, key := range keys {
		var err error
		if all[i], err = x.grouper.Group(x.ctx, rows, key.Key); err == nil && probing {
			err = x.probe(rows, key, all[i], false, stored)
		}
		if err != nil {
			return nil, err
		}
	}
	return sift.Settle(from, to, stored, all), nil
}
