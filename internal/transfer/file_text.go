package transfer

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
)

// FileRule applies a copy's rules for intervals, money and times with a zone to a file's text, also inside PostgreSQL's other types.
type FileRule struct {
	carrier
	to *sqlType
}

// FileOptions are the flags of a load.
type FileOptions struct{ Round bool }

var ruledInFiles = []kind{intervalKind, moneyKind, zonedClockKind}

// NewFileRule returns nil for a type that holds none of those.
func NewFileRule(column backend.Inspection, options FileOptions) *FileRule {
	to := typeOf(column.Type, &column.Money)
	if !slices.ContainsFunc(ruledInFiles, to.holds) {
		return nil
	}
	to.each(func(t *sqlType) {
		if !t.isNested() && !slices.Contains(ruledInFiles, t.kind) {
			t.kind = unknownKind // a file may spell these in more ways than a copy reads
		}
	})
	return &FileRule{carrier{postgres: true, round: options.Round, roundRemedy: "give --round to round it"}, to}
}

// IsForInterval reports whether the column is one interval.
func (r *FileRule) IsForInterval() bool { return r.to.kind == intervalKind }

// Apply returns the text to send, or refuses one that the server would change.
func (r *FileRule) Apply(text string) (string, error) {
	carried, err := r.carryText(text, textType, r.to)
	text, _ = carried.(string)
	return text, err
}
