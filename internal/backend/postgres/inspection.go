package postgres

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/typename"
)

//go:embed inspection.sql
var inspectionSQL string

// inspector returns nil for a type whose name tells all.
func (s *session) inspector(t *typeFacts) backend.Inspector {
	isUsers := t.OID >= firstUserOID && !t.Enum
	if !isUsers && !strings.Contains(t.Name, "range") && !strings.HasPrefix(t.Name, "money") {
		return nil
	}
	argument := fmt.Appendf(nil, "[%d, %d]", t.OID, t.Modifier)
	return func(ctx context.Context) (backend.Inspection, error) {
		var found backend.Inspection
		var parts []typePart
		err := s.inspect(ctx, nil, func(u *unit) error {
			if err := u.readJSON(ctx, &parts, inspectionSQL, argument); err != nil {
				return err
			}
			return u.readMoney(ctx, &found.Money)
		})
		if len(parts) > 0 { // a dropped type has none
			found.Type, _ = treeOf(parts)
		}
		return found, err
	}
}

// typePart is a type, or one that it is made of at some depth.
type typePart struct {
	Depth int
	// Kind is pg_type's typtype.
	Kind, Name string
	OID        uint32
}

// nestedForms holds the form of each kind that has members. A base type with one is an array.
var nestedForms = map[string]typename.Form{"b": typename.List, "c": typename.Composite, "r": typename.Range, "m": typename.Multirange}

// treeOf returns the first part with its members, and the parts after those.
func treeOf(parts []typePart) (tree typename.Tree, rest []typePart) {
	root, rest := parts[0], parts[1:]
	for len(rest) > 0 && rest[0].Depth > root.Depth {
		var member typename.Tree
		member, rest = treeOf(rest)
		tree.Members = append(tree.Members, member)
	}
	switch {
	case root.Kind == "d":
		return tree.Members[0], rest
	case tree.Members != nil:
		tree.Name, tree.Form = root.Name, nestedForms[root.Kind]
	case root.OID < firstUserOID: // a user's scalar stays without its name, which may be that of another database's type
		tree.Name = root.Name
	}
	return tree, rest
}
