package script

import (
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/google/uuid"
)

// Type names as the three inner drivers give them.
var (
	numericType = regexp.MustCompile(`^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|INT[248]|BIGNUM|FLOAT[48]?|REAL|DOUBLE|DECIMAL|NUMERIC|DECFLOAT)$`)
	plainType   = regexp.MustCompile(`^(BOOL(EAN)?|UUID|DATE|TIME(STAMP)?(TZ)?)$`)
	binaryTypes = []string{"BLOB", "BYTEA", "BINARY", "VARBINARY", "LONGVARBINARY", "GEOMETRY"}
)

func newColumn(name, typeName string) Column {
	numeric := numericType.MatchString(typeName)
	return Column{Name: name, Numeric: numeric, Plain: numeric || plainType.MatchString(typeName)}
}

// cell scans a value as text that loads back to the same value.
type cell struct {
	typeName string
	text     *sql.NullString
}

// Scan implements [sql.Scanner].
func (c *cell) Scan(value any) (err error) {
	c.text.Valid = value != nil
	switch v := value.(type) {
	case nil:
		c.text.String = ""
	case string:
		c.text.String = v
	case []byte:
		c.text.String = c.spellBytes(v)
	case int64:
		c.text.String = strconv.FormatInt(v, 10)
	case bool:
		c.text.String = strconv.FormatBool(v)
	case float32:
		c.text.String = spellFloat(float64(v), 32)
	case float64:
		c.text.String = spellFloat(v, 64)
		if c.typeName == "FLOAT4" || c.typeName == "REAL" {
			c.text.String = spellFloat(v, 32)
		}
	case time.Time:
		c.text.String = c.spellTime(v)
	case duckdb.Decimal:
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(v.Scale)), nil)
		c.text.String = new(big.Rat).SetFrac(v.Value, unit).FloatString(int(v.Scale))
	case []any, map[string]any:
		var text []byte
		text, err = json.Marshal(v)
		c.text.String = string(text)
	default:
		c.text.String = fmt.Sprint(v)
	}
	return err
}

func (c *cell) spellBytes(b []byte) string {
	switch {
	case c.typeName == "UUID" && len(b) == len(uuid.UUID{}):
		return uuid.UUID(b).String()
	case slices.Contains(binaryTypes, c.typeName):
		return `\x` + hex.EncodeToString(b)
	}
	return string(b)
}

// spellFloat uses an exponent only where plain digits would be unwieldy.
func spellFloat(f float64, bits int) string {
	if math.IsInf(f, 1) {
		return "Infinity"
	} else if math.IsInf(f, -1) {
		return "-Infinity"
	}
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.FormatFloat(f, 'e', -1, bits)
	}
	return strconv.FormatFloat(f, 'f', -1, bits)
}

func (c *cell) spellTime(t time.Time) string {
	offset, era := "", ""
	if c.typeName == "TIMESTAMPTZ" {
		t, offset = t.UTC(), "+00"
	}
	// Go writes RFC 3339 several times as fast as any other layout.
	date, clock, _ := strings.Cut(t.Format(time.RFC3339Nano), "T")
	clock = clock[:strings.IndexAny(clock, "Z+-")]
	if t.Year() < 1 { // Go counts a year 0, which the servers call 1 BC
		date, era = fmt.Sprintf("%04d%s", 1-t.Year(), t.Format("-01-02")), " BC"
	}
	switch c.typeName {
	case "DATE":
		return date + era
	case "TIME":
		return clock
	}
	return date + " " + clock + offset + era
}
