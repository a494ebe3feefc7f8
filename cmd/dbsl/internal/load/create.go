package load

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// What Db2 allows.
const (
	db2Precision = 31
	db2Varchar   = 32672
)

var plainName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// storedName folds a plain name as the server would, so that SQL can use it without quotes.
func storedName(d rewrite.Dialect, name string) string {
	if plainName.MatchString(name) {
		return d.Fold(name)
	}
	return name
}

// createStatement infers a table from all the files.
func (l *loader) createStatement(ctx context.Context) (string, error) {
	names := l.fieldNames()
	if _, err := l.assignSlots(names); err != nil {
		return "", err
	}
	if err := l.checkNameLengths(); err != nil {
		return "", err
	}
	key, err := l.keyColumns(names)
	if err != nil {
		return "", err
	}
	profiles, err := l.infer(ctx, len(names))
	if err != nil {
		return "", err
	}
	for _, src := range l.sources {
		if err := src.checkTotals(ctx); err != nil {
			return "", err
		}
	}
	if err := l.keepKeysApart(ctx, key, profiles); err != nil {
		return "", err
	}
	var definitions, keyNames []string
	for i, name := range names {
		definition := rewrite.Quote(storedName(l.dialect, name)) + " " + profiles[i].sqlType(l.dialect)
		if slices.Contains(key, i) {
			definition += " NOT NULL"
		}
		definitions = append(definitions, definition)
	}
	for _, i := range key {
		keyNames = append(keyNames, storedName(l.dialect, names[i]))
	}
	if len(key) > 0 {
		definitions = append(definitions, "PRIMARY KEY ("+rewrite.QuoteList(keyNames)+")")
	}
	return "CREATE TABLE " + l.tableSQL() + " (" + strings.Join(definitions, ", ") + ")", nil
}

// longestNames holds the most bytes in a column's name. PostgreSQL would cut a longer one.
var longestNames = map[rewrite.Dialect]int{rewrite.Postgres: 63, rewrite.Db2: 128}

func (l *loader) checkNameLengths() error {
	most, limited := longestNames[l.dialect]
	for _, src := range l.sources {
		for _, f := range src.fields {
			if limited && f.isLoaded() && len(f.name) > most {
				return &InputError{File: src.name, Line: f.line, Column: fmt.Sprintf("%.100s", f.name), Err: fmt.Errorf(
					"the name is past the server's limit of %d bytes; --columns with --header-line renames a CSV file's columns", most)}
			}
		}
	}
	return nil
}

// fieldNames returns the names to load of all files, in the order that they appear.
func (l *loader) fieldNames() (names []string) {
	for _, src := range l.sources {
		earlier := names
		for _, f := range src.fields {
			repeats := slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, f.name) })
			if f.isLoaded() && !repeats && len(matchName(earlier, f.name)) == 0 {
				names = append(names, f.name)
			}
		}
	}
	return names
}

func (l *loader) keyColumns(names []string) (key []int, err error) {
	for _, name := range l.Key {
		found := matchName(names, name)
		if len(found) != 1 || slices.Contains(key, found[0]) {
			return nil, OptionError{fmt.Errorf("--key names %q, but takes each of these at most once: %s", name, listNames(names))}
		}
		key = append(key, found[0])
	}
	return key, nil
}

func (p *profile) sqlType(d rewrite.Dialect) string {
	return cmp.Or(p.declaredType(d), p.inferredType(d))
}

func (p *profile) inferredType(d rewrite.Dialect) string {
	isDb2 := d == rewrite.Db2
	switch {
	case p.class == classBoolean:
		return "BOOLEAN"
	case p.class == classNumber && isDb2:
		return cmp.Or(p.numberType(db2Precision), p.textType(d))
	case p.class == classNumber:
		return cmp.Or(p.numberType(vector.MaxPrecision), p.textType(d))
	case p.class == classDate && p.hasClock:
		return "TIMESTAMP"
	case p.class == classDate:
		return "DATE"
	case isDb2: // which has no JSON type, no zones and no fractions in a TIME
	case p.class == classTime:
		return "TIME"
	case p.class == classInstant:
		return "TIMESTAMP WITH TIME ZONE"
	case p.class == classJSON:
		return "JSON"
	}
	return p.textType(d)
}

func (p *profile) textType(d rewrite.Dialect) string {
	switch {
	case d == rewrite.DuckDB:
		return "VARCHAR"
	case d == rewrite.Postgres:
		return "TEXT"
	case p.longest > db2Varchar:
		return "CLOB(1G)"
	}
	const leastLength = 64 // with twice the longest value, this leaves room for later loads
	return fmt.Sprintf("VARCHAR(%d)", min(max(2*p.longest, leastLength), db2Varchar))
}

// portableTypes gives a Parquet column's type on PostgreSQL and on Db2. Where
// there is none, the values decide.
var portableTypes = map[string][2]string{
	"BOOLEAN": {"BOOLEAN", "BOOLEAN"}, "TINYINT": {"SMALLINT", "SMALLINT"}, "UTINYINT": {"SMALLINT", "SMALLINT"},
	"SMALLINT": {"SMALLINT", "SMALLINT"}, "USMALLINT": {"INTEGER", "INTEGER"}, "INTEGER": {"INTEGER", "INTEGER"},
	"UINTEGER": {"BIGINT", "BIGINT"}, "BIGINT": {"BIGINT", "BIGINT"}, "UBIGINT": {"DECIMAL(20,0)", "DECIMAL(20,0)"},
	"FLOAT": {"REAL", "REAL"}, "DOUBLE": {"DOUBLE PRECISION", "DOUBLE"}, "BLOB": {"BYTEA", "BLOB(1G)"},
	"DATE": {"DATE", "DATE"}, "TIMESTAMP": {"TIMESTAMP", "TIMESTAMP"}, "TIME": {"TIME"},
	"TIMESTAMP WITH TIME ZONE": {"TIMESTAMP WITH TIME ZONE"}, "UUID": {"UUID"}, "JSON": {"JSON"}, "INTERVAL": {"INTERVAL"},
}

func (p *profile) declaredType(d rewrite.Dialect) string {
	switch {
	case p.undeclared:
		return ""
	case d == rewrite.DuckDB && p.declared != `"NULL"`:
		return p.declared
	case d == rewrite.Db2 && isDb2Decimal(p.declared):
		return p.declared
	case d == rewrite.Db2:
		return portableTypes[p.declared][1]
	case isNested(p.declared):
		return "JSON"
	case strings.HasPrefix(p.declared, "DECIMAL("):
		return p.declared
	}
	return portableTypes[p.declared][0]
}

func isDb2Decimal(declared string) bool {
	var precision, scale int
	_, err := fmt.Sscanf(declared, "DECIMAL(%d,%d)", &precision, &scale)
	return err == nil && precision <= db2Precision && !isNested(declared)
}
