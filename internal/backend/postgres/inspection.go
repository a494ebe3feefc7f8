package postgres

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

//go:embed inspection.sql
var inspectionSQL string

// inspector returns nil for a type whose name tells all.
func (s *session) inspector(t *typeFacts) func(context.Context) (*sqltype.Type, error) {
	isUsers := t.OID >= firstUserOID && !t.Enum
	if !isUsers && !strings.Contains(t.Name, "range") && !strings.HasPrefix(t.Name, "money") {
		return nil
	}
	argument := fmt.Appendf(nil, "[%d, %d]", t.OID, t.Modifier)
	return func(ctx context.Context) (*sqltype.Type, error) {
		var parts []typePart
		var money sqltype.Type
		err := s.inspect(ctx, nil, func(u *unit) error {
			if err := u.readJSON(ctx, &parts, inspectionSQL, argument); err != nil {
				return err
			}
			return u.readMoney(ctx, &money)
		})
		if len(parts) == 0 { // as after an error, or for a dropped type
			return &sqltype.Type{}, err
		}
		tree, _ := treeOf(parts, &money)
		return tree, err
	}
}

// typePart is a type, or one that it is made of at some depth.
type typePart struct {
	Depth int
	// Kind is pg_type's typtype.
	Kind, Name string
	OID        uint32
}

// nestedKinds holds each typtype that has members. A base type with one is an array.
var nestedKinds = map[string]sqltype.Kind{"b": sqltype.List, "c": sqltype.Composite, "r": sqltype.Range, "m": sqltype.Multirange}

// treeOf returns the first part with its members, and the parts after those.
func treeOf(parts []typePart, money *sqltype.Type) (tree *sqltype.Type, rest []typePart) {
	root, rest := parts[0], parts[1:]
	var members []*sqltype.Type
	for len(rest) > 0 && rest[0].Depth > root.Depth {
		var member *sqltype.Type
		member, rest = treeOf(rest, money)
		members = append(members, member)
	}
	switch {
	case root.Kind == "d":
		return members[0], rest
	case members != nil:
		return &sqltype.Type{Name: root.Name, Kind: nestedKinds[root.Kind], Members: members}, rest
	case root.OID == moneyOID:
		return money, rest
	}
	return new((&typeFacts{OID: root.OID}).declared(root.Name)), rest
}
