package infer

import (
	"cmp"
	"database/sql"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
	"github.com/go-dbsl/go-dbsl/internal/typename"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// unnamedByPgx holds the built-in types for which PostgreSQL's driver gives only a number.
var unnamedByPgx = map[string]string{"790": "MONEY", "791": "_MONEY", "1266": "TIMETZ", "1270": "_TIMETZ"}

// onPostgres holds the types that a file's values decide, but that a copy has to choose unseen.
var onPostgres = map[string]string{"HUGEINT": "DECIMAL(39,0)", "UHUGEINT": "DECIMAL(39,0)", "BIGNUM": "NUMERIC", "TIMESTAMP_NS": "TIMESTAMP", "TIME_NS": "TIME"}

var (
	// unnamedType is how DuckDB's driver names an enum and a NULL, also inside another type.
	unnamedType = regexp.MustCompile(`(^|[ (])(?:ENUM|SQLNULL)($|[\[,)])`)
	// listType takes a list of any depth apart.
	listType = regexp.MustCompile(`^(.*?)((?:\[\d*\])*)$`)
)

// profileOf is for a query's column, whose type is known.
func profileOf(column *sql.ColumnType, from, to rewrite.Dialect) profile {
	const usualLongest, mostLength = 1000, 10 << 20
	name := column.DatabaseTypeName()
	if from == rewrite.Db2 {
		name = typename.Base(name)
	}
	name = cmp.Or(unnamedByPgx[name], name)
	if element, isArray := strings.CutPrefix(name, "_"); isArray {
		name = element + "[]"
	}
	parts := listType.FindStringSubmatch(unnamedType.ReplaceAllString(name, "${1}VARCHAR$2"))
	own, brackets := parts[1], parts[2]
	p := profile{family: familyText, declared: typename.InDuckDB(own), longest: usualLongest}
	if length, ok := column.Length(); ok && length > 0 && length <= mostLength && brackets == "" && from != rewrite.DuckDB {
		p.longest = int(length)
		if own == "VARCHAR" || own == "BPCHAR" {
			own = fmt.Sprintf("%s(%d)", own, length)
		}
	}
	if from == rewrite.Postgres && own == "BIT" { // which without its length is one bit
		own = "VARBIT"
	}
	_, isPortable := portableTypes[p.declared]
	switch precision, scale, ok := column.DecimalSize(); {
	case from == rewrite.DuckDB || isPortable:
	case own != "NUMERIC" && own != "DECIMAL":
		p.declared = "VARCHAR"
	case !ok || precision < 1 || precision > 1000 || scale > precision: // PostgreSQL's numeric without limits
		p.declared = "DECIMAL(38,18)"
	default:
		own = fmt.Sprintf("DECIMAL(%d,%d)", precision, scale)
		p.declared = own
		if precision > vector.MaxPrecision && to != rewrite.Postgres {
			p.declared = "VARCHAR"
		}
	}
	switch {
	case to == rewrite.Postgres && from == to && !spelling.IsDigits(own): // the driver gives a number for a user's type
		p.kept = own + brackets
	case to == rewrite.Postgres && !typename.IsNested(p.declared):
		p.kept = cmp.Or(onPostgres[p.declared], p.sqlType(to)) + brackets
	default:
		p.declared += brackets
	}
	return p
}
