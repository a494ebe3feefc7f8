package script

import (
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"math"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

func newColumn(name string, kind sqltype.Kind) Column {
	numeric := kind.IsExact() || kind.IsFloat()
	plain := numeric || kind.IsDateTime() || kind == sqltype.Boolean || kind == sqltype.UUID
	return Column{Name: name, Numeric: numeric, Plain: plain}
}

// cell scans a value as text that loads back to the same value.
type cell struct {
	sqlType *sqltype.Type
	text    *sql.NullString
}

// Scan implements [sql.Scanner].
func (c *cell) Scan(given any) (err error) {
	c.text.Valid = given != nil
	c.text.String, err = c.format(given)
	return err
}

func (c *cell) format(given any) (string, error) {
	switch v := given.(type) {
	case nil:
		return "", nil
	case string:
		return v, nil
	case []byte:
		return c.formatBytes(v), nil
	case int64:
		return strconv.FormatInt(v, 10), nil
	case bool:
		return strconv.FormatBool(v), nil
	case float32:
		return formatFloat(float64(v), 32), nil
	case float64:
		if c.sqlType.IsAmong("FLOAT4", "REAL") { // Db2's FLOAT has eight bytes
			return formatFloat(v, 32), nil
		}
		return formatFloat(v, 64), nil
	case time.Time:
		kind := c.sqlType.Kind
		hasDate := kind != sqltype.Time && kind != sqltype.TimeTZ
		return value.Braces.FormatTime(value.DateTime{Time: v, HasDate: hasDate, HasClock: kind != sqltype.Date, HasZone: kind.HasZone()}), nil
	case []any, map[string]any:
		text, err := json.Marshal(v)
		return string(text), err
	}
	return formatOther(given), nil
}

func (c *cell) formatBytes(b []byte) string {
	switch {
	case c.sqlType.Kind == sqltype.UUID && len(b) == len(uuid.UUID{}):
		return uuid.UUID(b).String()
	case c.sqlType.Kind == sqltype.Blob || c.sqlType.IsAmong("LONGVARBINARY", "GEOMETRY"):
		return `\x` + hex.EncodeToString(b)
	}
	return string(b)
}

// formatFloat uses an exponent only where plain digits would be unwieldy.
func formatFloat(f float64, bits int) string {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.FormatFloat(f, 'e', -1, bits)
	}
	return strconv.FormatFloat(f, 'f', -1, bits)
}
