package load

import (
	"context"
	"hash/maphash"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// spellingsPerPass bounds the memory of the search for a value with two spellings.
const spellingsPerPass = 2 << 20

// keepKeysApart makes text of each key column whose type would make one value
// of two spellings, such as 1.1 and 1.10.
func (l *loader) keepKeysApart(ctx context.Context, key []int, profiles []profile) error {
	for _, slot := range key {
		p := &profiles[slot]
		if p.class == classJSON { // which PostgreSQL cannot compare
			p.class = classText
		}
		if p.class == classText || !p.freelySpelt || p.declaredType(l.dialect) != "" {
			continue
		}
		merges, err := l.mergesSpellings(ctx, slot, p.class)
		if err != nil {
			return err
		}
		if merges {
			p.class = classText
		}
	}
	return nil
}

// mergesSpellings reports whether a slot has a value that is spelt in two ways.
// Each pass looks at its share of the values.
func (l *loader) mergesSpellings(ctx context.Context, slot int, c class) (merges bool, err error) {
	seed := maphash.MakeSeed()
	passes := uint64(1 + l.rowCount()/spellingsPerPass)
	spellings := map[uint64]uint64{}
	for share := uint64(0); share < passes && !merges && err == nil; share++ {
		clear(spellings)
		err = l.pass(ctx, "comparing keys", func(src *source, block *vector.Block) error {
			i := src.fieldAt(slot)
			for row := 0; i >= 0 && row < block.Rows() && !merges; row++ {
				text := string(block.Vectors[i].Bytes(row))
				meaning := src.fields[i].spelling.meaning(strings.TrimSpace(text), c)
				value := maphash.String(seed, meaning)
				if meaning == "" || value%passes != share {
					continue
				}
				spelt := maphash.String(seed, text)
				earlier, seen := spellings[value]
				merges = seen && earlier != spelt
				spellings[value] = spelt
			}
			return nil
		})
	}
	return merges, err
}

// meaning returns one text for all spellings of a value, or "" for NULL.
// Inference has read the value as one of the class, so it cannot fail.
func (sp *spelling) meaning(text string, c class) string {
	switch {
	case text == "" || c == classBoolean:
		return strings.ToLower(text)
	case c == classNumber:
		n, _ := sp.readNumber(text)
		whole, fraction := n.scaled(0)
		isNegative := n.negative && whole+fraction != ""
		return number{negative: isNegative, whole: whole, fraction: fraction}.String()
	}
	m, _ := sp.readMoment(text)
	return m.UTC().Format(time.RFC3339Nano)
}

// isPlainInteger reports whether text is a whole number in its one shortest spelling.
func isPlainInteger(text []byte) bool {
	n, _, ok := plainNumber(text)
	return ok && strconv.FormatInt(n, 10) == string(text)
}
