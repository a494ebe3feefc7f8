package source

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/colname"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// keyUse is what a part shows of a key, as it is written.
type keyUse struct {
	key string
	// row is where it first stands.
	row   int
	kinds JSONKinds
}

// keysOf returns a part's keys in the order that they appear, up to the first fault, and that with its key.
func (j *jsonFile) keysOf(p *Part) (uses []keyUse, row int, name string, err error) {
	decoder, placeOf := new(jsontext.Decoder), map[string]int{}
	for row, r := range p.records {
		name, err := eachMember(decoder, p.text[r.from:r.to], func(place int, key, value []byte) error {
			if place >= len(uses) || uses[place].key != string(key) {
				var known bool
				place, known = placeOf[string(key)]
				if !known {
					place, placeOf[string(key)] = len(uses), len(uses)
					uses = append(uses, keyUse{key: string(key), row: row})
				}
			}
			uses[place].kinds |= kindOfJSON[value[0]]
			return nil
		})
		if err != nil && !j.tolerates(err) {
			return uses, row, name, err
		}
	}
	return uses, 0, "", nil
}

// learnKeys adds a field for each new key, and stops at the first part that ends past an offset.
func (j *jsonFile) learnKeys(ctx context.Context, upTo int64) error {
	j.surveying = true
	defer func() { j.surveying = false }()
	var found []Field // the parts read j.Fields meanwhile
	clear(j.fieldOf)
	j.keys = nil
	err := j.Scan(ctx, func(p *Part) error {
		uses, faultRow, faultKey, fault := j.keysOf(p)
		return p.InTurn(func() (err error) {
			for _, use := range uses {
				i, known := j.fieldOf[use.key]
				if !known {
					found, i, err = withKey(found, use.key, p.Record(use.row).Line)
					j.fieldOf[use.key], j.keys = i, append(j.keys, knownKey{use.key, i})
				}
				if len(j.fieldOf) > vector.MaxColumns {
					err = errManyColumns
				}
				if err != nil {
					return p.Record(use.row).Fault(strings.Trim(use.key, `"`), err)
				}
				found[i].JSON |= use.kinds
			}
			if fault != nil {
				return p.Record(faultRow).Fault(faultKey, fault)
			} else if p.end > upTo && len(found) > 0 {
				return errStop
			}
			return nil
		})
	})
	j.Fields = slices.Concat(found, j.folders)
	return err
}

// fieldAt returns the field of a key, which mostly stands at the same place in each object.
func (j *jsonFile) fieldAt(place int, key []byte) (field int, known bool) {
	if place < len(j.keys) && j.keys[place].text == string(key) {
		return j.keys[place].field, true
	}
	field, known = j.fieldOf[string(key)]
	return field, known
}

// withKey returns the index of a key's field, which it adds unless one has that name in another case.
func withKey(fields []Field, key string, line int) (_ []Field, i int, err error) {
	name, err := appendUnquoted(nil, []byte(key))
	f := Field{Name: colname.Tidy(string(name)), Line: line}
	i = slices.IndexFunc(fields, func(other Field) bool { return strings.EqualFold(other.Name, f.Name) })
	if i < 0 {
		return append(fields, f), len(fields), err
	}
	return fields, i, err
}
