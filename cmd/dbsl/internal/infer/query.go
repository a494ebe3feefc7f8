package infer

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/source"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// onPostgres holds the types that a file's values decide, but that a copy has to choose unseen.
var onPostgres = map[string]string{"HUGEINT": "DECIMAL(39,0)", "UHUGEINT": "DECIMAL(39,0)", "BIGNUM": "NUMERIC", "TIMESTAMP_NS": "TIMESTAMP", "TIME_NS": "TIME"}

var (
	// unnamedType is how DuckDB's driver names an enum and a NULL, also inside another type.
	unnamedType = regexp.MustCompile(`(^|[ (])(?:ENUM|SQLNULL)($|[\[,)])`)
	// listType takes a list of any depth apart.
	listType = regexp.MustCompile(`^(.*?)((?:\[\d*\])*)$`)
)

// textLengths holds the longest text of some types that Db2 lacks.
var textLengths = map[string]int{
	"UUID": 36, "TIME": len("23:59:59.999999"), "TIME WITH TIME ZONE": len("23:59:59.999999+15:59:59"),
	"TIMESTAMP WITH TIME ZONE": len("294276-12-31 (BC) 23:59:59.999999+00"),
}

// profileOf is for a query's column, whose type is known.
func profileOf(column *sql.ColumnType, from, to sqltext.Dialect) profile {
	const usualLongest, mostLength = 1000, 10 << 20
	name := column.DatabaseTypeName()
	if from == sqltext.Db2 {
		name = sqltype.Parse(name).Base
	}
	parts := listType.FindStringSubmatch(unnamedType.ReplaceAllString(sqltype.OfResult(name).Name, "${1}VARCHAR$2"))
	own, brackets := parts[1], parts[2]
	p := profile{family: familyText, declared: sqltype.InDuckDB(own), longest: usualLongest}
	if brackets == "" {
		p.room = textLengths[p.declared]
	}
	if length, ok := column.Length(); ok && length > 0 && length <= mostLength && brackets == "" && from != sqltext.DuckDB {
		p.longest = int(length)
		if own == "VARCHAR" || own == "BPCHAR" {
			own = fmt.Sprintf("%s(%d)", own, length)
		}
	}
	if from == sqltext.Postgres && own == "BIT" { // which without its length is one bit
		own = "VARBIT"
	}
	_, isPortable := portableTypes[p.declared]
	switch precision, scale, ok := column.DecimalSize(); {
	case from == sqltext.DuckDB || isPortable:
	case own == "MONEY":
		p.declared, p.unsized = "DECIMAL(38,18)", true
	case own != "NUMERIC" && own != "DECIMAL":
		p.declared = "VARCHAR"
	case !ok || precision < 1 || precision > 1000 || scale > precision: // PostgreSQL's numeric without limits
		p.declared, p.unsized = "DECIMAL(38,18)", true
	default:
		own = fmt.Sprintf("DECIMAL(%d,%d)", precision, scale)
		p.declared = own
		if precision > vector.MaxPrecision && to != sqltext.Postgres {
			p.declared = "VARCHAR"
		}
	}
	switch {
	case to == sqltext.Postgres && from == to && !value.IsDigits(own): // the driver gives a number for a user's type
		p.kept = own + brackets
	case to == sqltext.Postgres && !sqltype.Parse(p.declared).Kind.IsNested():
		p.kept = cmp.Or(onPostgres[p.declared], p.sqlType(to)) + brackets
	default:
		p.declared += brackets
	}
	return p
}

// sizeNumbers gives a DECIMAL to each of a query's numbers whose type tells no digits. That costs a run of the query.
func (in *inference) sizeNumbers(ctx context.Context) error {
	var fields []int
	for position, name := range in.names {
		p, field := &in.profiles[position], in.Query.FieldAt(position)
		switch {
		case !p.unsized || p.kept != "" || in.Types.Of(name) != "":
		case sqltype.OfResult(in.Query.Types[field].DatabaseTypeName()).Holds(sqltype.Money):
			const moneyDigits = 19
			p.declareElements(fmt.Sprintf("DECIMAL(%d,%d)", moneyDigits, in.Query.MoneyScale))
		default:
			fields = append(fields, field)
		}
	}
	if fields == nil {
		return nil
	}
	err := in.Query.Survey(ctx, fields, func(f *source.Field, text string) { in.profiles[f.Position].countDigits(text) })
	for _, field := range fields {
		p := &in.profiles[in.Query.Fields[field].Position]
		p.declareElements(in.decimalFor(p))
	}
	return err
}

// countDigits takes a number or an array of them, as PostgreSQL writes it.
func (p *profile) countDigits(text string) {
	for number := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("{,}", r) }) {
		whole, fraction, _ := strings.Cut(strings.TrimLeft(number, "-0"), ".")
		if number == "NaN" || whole == "Infinity" {
			p.notFinite, p.misfit = number, number
		} else if number != "NULL" {
			p.whole, p.scale = max(p.whole, len(whole)), max(p.scale, len(strings.TrimRight(fraction, "0")))
		}
	}
}

// decimalFor returns the type that keeps the counted digits, and leaves later copies room on both sides of the point.
func (in *inference) decimalFor(p *profile) string {
	const usualScale = 18
	precision := maxPrecision(in.Dialect)
	mostScale := precision - p.whole
	switch {
	case p.notFinite != "" || mostScale < 0:
		return "VARCHAR"
	case p.scale <= mostScale:
		return fmt.Sprintf("DECIMAL(%d,%d)", precision, max(p.scale, min(usualScale, mostScale)))
	case in.Query.Round:
		return fmt.Sprintf("DECIMAL(%d,%d)", precision, min(usualScale, mostScale))
	}
	return "VARCHAR"
}

// declareElements keeps the brackets of a list.
func (p *profile) declareElements(sqlType string) {
	p.declared = sqlType + listType.FindStringSubmatch(p.declared)[2]
}
