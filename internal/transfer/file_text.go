package transfer

import "github.com/go-dbsl/go-dbsl/internal/backend"

// FileRule applies a copy's rules for intervals and money to a file's text, also inside PostgreSQL's other types.
type FileRule struct {
	carrier
	to *sqlType
}

// FileOptions are the flags of a load.
type FileOptions struct{ Round bool }

// NewFileRule returns nil for a type that holds neither.
func NewFileRule(column backend.Inspection, options FileOptions) *FileRule {
	to := typeOf(column.Type, &column.Money)
	if !to.holds(intervalKind) && !to.holds(moneyKind) {
		return nil
	}
	to.each(func(t *sqlType) {
		if !t.isNested() && t.kind != intervalKind && t.kind != moneyKind {
			t.kind = unknownKind // a file may spell these in more ways than a copy reads
		}
	})
	return &FileRule{carrier{postgres: true, round: options.Round, roundRemedy: "give --round to round it"}, to}
}

// Apply returns the text to send, or refuses one that the server would change.
func (r *FileRule) Apply(text string) (string, error) {
	carried, err := r.carryText(text, textType, r.to)
	text, _ = carried.(string)
	return text, err
}
