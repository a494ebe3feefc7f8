package plan

import (
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// clientKey returns the inputs by which the client compares a key, or why only the server can compare it.
func (p *planner) clientKey(key *backend.Key, values []backend.Value) (compared sift.Key, obstacle string) {
	if key.Opaque != "" {
		return compared, fmt.Sprintf("key %s cannot be judged on the client: %s", key.Name, key.Opaque)
	}
	if len(key.Columns) > sift.MaxKeyColumns {
		return compared, fmt.Sprintf("key %s has over %d columns", key.Name, sift.MaxKeyColumns)
	}
	compared.Nulls = key.Nulls
	for _, c := range key.Columns {
		column, input := &p.Shape.Columns[c], inputOf(values, c)
		switch {
		case input == backend.Computed:
			return compared, fmt.Sprintf("the server computes column %s of key %s", column.Name, key.Name)
		case p.takesUnknownDefault(p.Inputs[input]):
			return compared, fmt.Sprintf("the server has the default for column %s of key %s", column.Name, key.Name)
		case p.isTriggered(c):
			return compared, fmt.Sprintf("a trigger may set column %s of key %s", column.Name, key.Name)
		case column.Inexact || p.Inputs[input].AsText:
			return compared, fmt.Sprintf("only the server can compare the values for column %s of key %s", column.Name, key.Name)
		}
		compared.Columns = append(compared.Columns, input)
		compared.Padded = append(compared.Padded, column.Padded)
	}
	if !p.generatesPartOf(compared.Columns) || key.Nulls == backend.NullsDistinct {
		return compared, ""
	}
	if slices.ContainsFunc(compared.Columns, func(input int) bool { return !p.Inputs[input].NotNull }) {
		return compared, fmt.Sprintf("a NULL in key %s may stand for itself or for a default", key.Name)
	}
	compared.Nulls = backend.NullsDistinct
	return compared, ""
}

// takesUnknownDefault reports whether a NULL in an input may stand for a default that other rows have too.
// An absent cell of MODIFY does not count, since its row goes by itself: see presencesHiding.
func (p *planner) takesUnknownDefault(in backend.Input) bool {
	mayDefault := in.Defaults || in.MayDefault() && p.Verb == sqltext.Insert
	return mayDefault && in.HasDefault() && (!in.Generates || in.Steady)
}

// insertKeys are some unique keys as an insert meets them.
type insertKeys struct {
	// compared holds those that the client can compare.
	compared []sift.Key
	// sequenceKeyReason is set if a sequence fills a unique key, which the client then cannot check.
	// Such a key is new in each row, unless the sequence is behind the stored values.
	sequenceKeyReason string
	// obstacle is set if the client cannot check some other key.
	obstacle string
}

func (p *planner) insertKeys(keys []backend.Key) (found insertKeys) {
	for i := range keys {
		key := &keys[i]
		compared, obstacle := p.clientKey(key, p.Tuples[0])
		switch {
		case obstacle == "":
			found.compared = append(found.compared, compared)
			if p.generatesPartOf(compared.Columns) {
				found.sequenceKeyReason = "the server generates some values of key " + key.Name
			}
		case key.Opaque == "" && slices.ContainsFunc(key.Columns, p.FromSequence):
			found.sequenceKeyReason = obstacle
		default:
			found.obstacle = obstacle
		}
	}
	return found
}

// probedKeys returns the table's keys, or only an obstacle if a query could not tell which rows clash with stored ones.
func (p *planner) probedKeys() insertKeys {
	if p.Shape.HiddenKeys != "" {
		return insertKeys{obstacle: p.Shape.HiddenKeys}
	}
	if p.Shape.DropsRows {
		return insertKeys{obstacle: "a trigger may change or drop an inserted row"}
	}
	return p.insertKeys(p.Shape.Keys)
}

// comparesGivenKeys reports whether the client can compare every key but those that the server makes up.
func (p *planner) comparesGivenKeys() bool {
	given := slices.DeleteFunc(slices.Clone(p.Shape.Keys), func(key backend.Key) bool { return slices.ContainsFunc(key.Columns, p.isMadeUp) })
	return p.Shape.HiddenKeys == "" && !p.Shape.DropsRows && p.insertKeys(given).obstacle == ""
}

func (p *planner) isTriggered(column int) bool {
	return p.Shape.Columns[column].Triggered&p.events() != 0
}

// collated returns an obstacle if the server's = may take values for equal that the client tells apart, or else "".
func (p *planner) collated(columns []int) string {
	for _, c := range columns {
		if column := &p.Shape.Columns[c]; column.Collated {
			return fmt.Sprintf("column %s may compare by a collation", column.Name)
		}
	}
	return ""
}

// assigned returns the columns that the statement may change in a stored row.
func (p *planner) assigned() []int {
	columns := backend.ColumnsOf(p.Set)
	updates := len(p.Set)+len(p.statement().Set) > 0
	for c := range p.Shape.Columns {
		if updates && p.Shape.Columns[c].Triggered&backend.OnUpdate != 0 {
			columns = append(columns, c)
		}
	}
	for _, a := range p.statement().Set {
		found := p.find(a.Column)
		for c := range p.Shape.Columns {
			if c == found || found < 0 {
				columns = append(columns, c)
			}
		}
	}
	return columns
}

func (p *planner) changesKey() bool { return slices.ContainsFunc(p.assigned(), p.Shape.InKey) }

// changesReferencedKey reports whether a foreign key could see each change of a row, and not just the last.
func (p *planner) changesReferencedKey() bool {
	changes := func(key backend.Key) bool { return key.Parts == nil && overlap(key.Columns, p.assigned()) }
	return p.Shape.Referenced && slices.ContainsFunc(p.Shape.Keys, changes)
}
