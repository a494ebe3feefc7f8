package db2

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// headerSQL reads one row that changes with every DDL statement that matters to
// a write. TRIGGERS has a bit for each event of AFTER triggers, and then of the others. The last column tells whether
// trailing blanks are ignored, which VARCHAR2 compatibility turns off.
const headerSQL = `SELECT T.TABSCHEMA, T.TABNAME, T.TYPE, T.BASE_TABSCHEMA, T.BASE_TABNAME, T.TABLEORG, T.TEMPORALTYPE,
 T.TBSPACEID, T.TABLEID, T.CONTROL, T.SECPOLICYID, T.CHECKCOUNT, T.PARENTS, T.CHILDREN, T.SELFREFS,
 (SELECT SUM(DISTINCT CASE G.TRIGEVENT WHEN 'I' THEN 1 WHEN 'U' THEN 2 WHEN 'D' THEN 4 ELSE 8 END * CASE G.TRIGTIME WHEN 'A' THEN 1 ELSE 16 END)
  FROM SYSCAT.TRIGGERS G WHERE G.TABSCHEMA = T.TABSCHEMA AND G.TABNAME = T.TABNAME) AS TRIGGERS,
 (SELECT COUNT(*) FROM SYSCAT.INDEXES I WHERE I.TABSCHEMA = T.TABSCHEMA AND I.TABNAME = T.TABNAME AND I.UNIQUERULE <> 'D') AS KEYS,
 (SELECT MAX(I.CREATE_TIME) FROM SYSCAT.INDEXES I WHERE I.TABSCHEMA = T.TABSCHEMA AND I.TABNAME = T.TABNAME) AS INDEX_TIME,
 T.CREATE_TIME, T.ALTER_TIME,
 CASE WHEN CAST('a' AS VARCHAR(2)) = CAST('a ' AS VARCHAR(2)) THEN 1 ELSE 0 END AS PADS
FROM SYSCAT.TABLES T
WHERE T.TABSCHEMA = %s AND T.TABNAME = CAST(? AS VARCHAR(255))`

const columnsSQL = `SELECT COLNAME, TYPESCHEMA, TYPENAME, LENGTH, SCALE, TYPESTRINGUNITS, STRINGUNITSLENGTH, CODEPAGE, COLLATIONNAME,
 NULLS, CAST("DEFAULT" AS VARCHAR(1024)) AS DEFAULT_TEXT, IDENTITY, GENERATED, HIDDEN
FROM SYSCAT.COLUMNS WHERE TABSCHEMA = ? AND TABNAME = ? ORDER BY COLNO`

// keysSQL keeps a unique index whose columns are not listed, such as one over XML patterns.
const keysSQL = `SELECT I.INDSCHEMA, I.INDNAME, I.UNIQUERULE, I.NULLKEYS, C.COLNAME, C.VIRTUAL
FROM SYSCAT.INDEXES I LEFT JOIN SYSCAT.INDEXCOLUSE C ON C.INDSCHEMA = I.INDSCHEMA AND C.INDNAME = I.INDNAME AND C.COLORDER <> 'I'
WHERE I.TABSCHEMA = ? AND I.TABNAME = ? AND I.UNIQUERULE <> 'D' ORDER BY I.INDSCHEMA, I.INDNAME, C.COLSEQ`

// record is a row as text by column name, without trailing blanks. NULL is empty.
type record map[string]string

func (r record) number(column string) int {
	n, _ := strconv.Atoi(r[column]) // NULL counts as 0
	return n
}

func (s *session) records(ctx context.Context, query string, args ...any) (records []record, err error) {
	result, err := s.Query(ctx, backend.Command{SQL: query, Args: args})
	if err != nil {
		return nil, err
	}
	columns := result.Columns()
	err = backend.EachRow(result, func(values []driver.Value) error {
		r := make(record, len(columns))
		for i, value := range values {
			switch value := value.(type) {
			case nil:
			case []byte:
				r[columns[i]] = strings.TrimRight(string(value), " ")
			default:
				r[columns[i]] = fmt.Sprint(value)
			}
		}
		records = append(records, r)
		return nil
	})
	return records, err
}

// maxAliases is the longest chain of aliases that is followed.
const maxAliases = 16

// isolation is the clause that ends a query.
type isolation string

const (
	sessionIsolation isolation = ""
	// readStability keeps the rows locked until the transaction ends, and so DDL waiting.
	readStability isolation = " WITH RS"
)

// header returns the catalog's row for the table that a name means, or nil.
func (s *session) header(ctx context.Context, name rewrite.Name, level isolation) (record, error) {
	parts, _ := storedName(name)
	// A declared temporary table hides a table of the schema SESSION, and a three-part name may be remote.
	if len(parts) > 2 || len(parts) == 2 && parts[0] == "SESSION" {
		return nil, nil
	}
	for range maxAliases {
		query, args := fmt.Sprintf(headerSQL, "CURRENT SCHEMA"), []any{parts[0]}
		if len(parts) == 2 {
			query, args = fmt.Sprintf(headerSQL, "CAST(? AS VARCHAR(255))"), append(args, parts[1])
		}
		found, err := s.records(ctx, query+string(level), args...)
		switch {
		case stateOf(err) == fault.NoPrivilege: // a restrictive database hides its catalog
			return nil, nil
		case err != nil:
			return nil, err
		case len(found) == 0 && len(parts) == 1:
			parts = slices.Insert(parts, 0, "SYSPUBLIC")
		case len(found) == 0:
			return nil, nil
		case found[0]["TYPE"] == "A":
			parts = []string{found[0]["BASE_TABSCHEMA"], found[0]["BASE_TABNAME"]}
		default:
			return found[0], nil
		}
	}
	return nil, nil
}
