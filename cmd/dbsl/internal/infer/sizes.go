package infer

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Db2's default pages of 4 KB allow an index key of 1,024 bytes, with its overhead.
const (
	db2KeyBytes = 1000
	// db2FixedBytes is the most that a number or a time takes of them, and db2LengthBytes what a VARCHAR adds.
	db2FixedBytes, db2LengthBytes = 16, 4
)

// settleSizes decides the lengths and scales that a column's profile alone does not. The key is a list of positions.
func (in *inference) settleSizes(ctx context.Context, key []int) error {
	if in.Query != nil {
		if err := in.sizeNumbers(ctx); err != nil {
			return err
		}
	}
	if in.Dialect == sqltext.Db2 {
		in.shareKeyBytes(key)
	}
	return nil
}

var givenLength = regexp.MustCompile(`(?i)(?:char|binary)[a-z ]*\( *(\d+)`)

// shareKeyBytes narrows the key's text columns until the key fits. None gets less than a file's longest value.
func (in *inference) shareKeyBytes(key []int) {
	type claim struct {
		*profile
		least, more int
	}
	var claims []claim
	spare := db2KeyBytes
	for _, position := range key {
		p, given := &in.profiles[position], in.Types.Of(in.names[position])
		isText := p.column(in.Dialect, "", given).Type == p.textType(in.Dialect)
		if !isText && (given != "" || !p.isBinary()) {
			spare -= fixedBytes(given)
			continue
		}
		least := max(p.room, 1)
		if in.Query == nil { // a query's longest is only a bound or a guess
			least = max(least, min(p.longest, db2Varchar))
		}
		spare -= least + db2LengthBytes
		claims = append(claims, claim{p, least, p.db2Length() - least})
	}
	// What a short column does not want goes to the longer ones.
	slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Compare(a.more, b.more) })
	for i, c := range claims {
		granted := min(c.more, max(spare, 0)/(len(claims)-i))
		c.room = c.least + granted
		spare -= granted
	}
}

// fixedBytes returns what a column takes of a key if its type, which --type may have given, is not to be narrowed.
func fixedBytes(given string) int {
	length := givenLength.FindStringSubmatch(given)
	if length == nil {
		return db2FixedBytes
	}
	n, _ := strconv.Atoi(length[1]) // the pattern has matched digits
	return n + db2LengthBytes
}
