package db2

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// catalogViews holds all that this file's queries read. A restrictive
// database hides them, and Db2 for z/OS and for i have none.
const catalogViews = `SYSCAT.TABLES, SYSCAT.COLUMNS, SYSCAT.TRIGGERS, SYSCAT.INDEXES, SYSCAT.INDEXCOLUSE,
 SYSCAT.TABCONST, SYSCAT.KEYCOLUSE, SYSCAT.TABDEP`

const (
	// isUniqueIndex leaves out the server's internal indexes, such as the page map of a column-organized table.
	isUniqueIndex = `I.UNIQUERULE <> 'D' AND I.INDEXTYPE NOT IN ('BLOK', 'CPMA', 'DIM', 'MDST', 'XPTH', 'XRGN')`
	// isNotEnforcedKey finds the keys that have no index.
	isNotEnforcedKey = `K.TYPE IN ('P', 'U') AND K.ENFORCED = 'N'`
)

// headerSQL reads a table's header: one row that changes with every DDL statement that matters to a write.
// In TRIGGERS the low four bits are the events of AFTER triggers, and the next four those of the others.
// PADS is 1 if comparisons ignore trailing blanks, which VARCHAR2 compatibility turns off.
const headerSQL = `SELECT T.TABSCHEMA, HEX(T.TABSCHEMA) AS TABSCHEMA_HEX, T.TABNAME, HEX(T.TABNAME) AS TABNAME_HEX, T.TYPE,
 T.BASE_TABSCHEMA, HEX(T.BASE_TABSCHEMA) AS BASE_TABSCHEMA_HEX, T.BASE_TABNAME, HEX(T.BASE_TABNAME) AS BASE_TABNAME_HEX,
 T.TABLEORG, T.TEMPORALTYPE, T.LOGGED, T.TBSPACEID, T.TABLEID, T.CONTROL, T.SECPOLICYID, T.CHECKCOUNT, T.PARENTS, T.CHILDREN, T.SELFREFS,
 (SELECT SUM(DISTINCT CASE G.TRIGEVENT WHEN 'I' THEN 1 WHEN 'U' THEN 2 WHEN 'D' THEN 4 ELSE 8 END * CASE G.TRIGTIME WHEN 'A' THEN 1 ELSE 16 END)
  FROM SYSCAT.TRIGGERS G WHERE G.TABSCHEMA = T.TABSCHEMA AND G.TABNAME = T.TABNAME) AS TRIGGERS,
 (SELECT MAX(G.CREATE_TIME) FROM SYSCAT.TRIGGERS G WHERE G.TABSCHEMA = T.TABSCHEMA AND G.TABNAME = T.TABNAME) AS TRIGGER_TIME,
 (SELECT COUNT(*) FROM SYSCAT.INDEXES I WHERE I.TABSCHEMA = T.TABSCHEMA AND I.TABNAME = T.TABNAME AND ` + isUniqueIndex + `) AS KEYS,
 (SELECT MAX(I.CREATE_TIME) FROM SYSCAT.INDEXES I WHERE I.TABSCHEMA = T.TABSCHEMA AND I.TABNAME = T.TABNAME) AS INDEX_TIME,
 (SELECT COUNT(*) FROM SYSCAT.TABCONST K WHERE K.TABSCHEMA = T.TABSCHEMA AND K.TABNAME = T.TABNAME AND ` + isNotEnforcedKey + `) AS NOT_ENFORCED,
 T.CREATE_TIME, T.ALTER_TIME,
 CASE WHEN CAST('a' AS VARCHAR(2)) = CAST('a ' AS VARCHAR(2)) THEN 1 ELSE 0 END AS PADS
FROM SYSCAT.TABLES T
WHERE T.TABSCHEMA = %s AND T.TABNAME = CAST(? AS VARCHAR(255))`

// columnsSQL keeps its rows narrow enough to be sorted on a page of 4 KB.
const columnsSQL = `SELECT COLNAME, HEX(COLNAME) AS COLNAME_HEX, TYPESCHEMA, TYPENAME, LENGTH, SCALE, TYPESTRINGUNITS, STRINGUNITSLENGTH,
 CODEPAGE, COLLATIONNAME, NULLS, IDENTITY, GENERATED, HIDDEN,
 CAST("DEFAULT" AS VARCHAR(600 OCTETS)) AS DEFAULT_TEXT, HEX(CAST("DEFAULT" AS VARCHAR(600 OCTETS))) AS DEFAULT_TEXT_HEX
FROM SYSCAT.COLUMNS WHERE TABSCHEMA = ? AND TABNAME = ? ORDER BY COLNO`

// indexesSQL keeps a unique index whose columns are not listed, such as one over XML patterns.
const indexesSQL = `SELECT I.INDSCHEMA AS KEYSCHEMA, I.INDNAME AS KEYNAME, HEX(I.INDNAME) AS KEYNAME_HEX, I.UNIQUERULE AS KEYTYPE, I.NULLKEYS,
 C.COLNAME, HEX(C.COLNAME) AS COLNAME_HEX, C.VIRTUAL
FROM SYSCAT.INDEXES I LEFT JOIN SYSCAT.INDEXCOLUSE C ON C.INDSCHEMA = I.INDSCHEMA AND C.INDNAME = I.INDNAME AND C.COLORDER <> 'I'
WHERE I.TABSCHEMA = ? AND I.TABNAME = ? AND ` + isUniqueIndex + ` ORDER BY I.INDSCHEMA, I.INDNAME, C.COLSEQ`

const constraintsSQL = `SELECT K.CONSTNAME AS KEYNAME, HEX(K.CONSTNAME) AS KEYNAME_HEX, K.TYPE AS KEYTYPE, K.ENFORCED, C.COLNAME, HEX(C.COLNAME) AS COLNAME_HEX
FROM SYSCAT.TABCONST K JOIN SYSCAT.KEYCOLUSE C ON C.TABSCHEMA = K.TABSCHEMA AND C.TABNAME = K.TABNAME AND C.CONSTNAME = K.CONSTNAME
WHERE K.TABSCHEMA = ? AND K.TABNAME = ? AND ` + isNotEnforcedKey + ` ORDER BY K.CONSTNAME, C.COLSEQ`

const beforeTriggersSQL = `SELECT TRIGEVENT, TEXT FROM SYSCAT.TRIGGERS WHERE TABSCHEMA = ? AND TABNAME = ? AND TRIGTIME = 'B'`

// basesSQL finds the tables, views and aliases that a view reads.
const basesSQL = `SELECT BSCHEMA, HEX(BSCHEMA) AS BSCHEMA_HEX, BNAME, HEX(BNAME) AS BNAME_HEX
FROM SYSCAT.TABDEP WHERE TABSCHEMA = ? AND TABNAME = ? AND BTYPE IN ('T', 'V', 'A')`

// maxAliases is the longest chain of aliases that is followed.
const maxAliases = 16

// isolation is the clause that ends a query.
type isolation string

const (
	sessionIsolation isolation = ""
	// cursorStability reads only what is committed.
	cursorStability isolation = " WITH CS"
	// readStability locks the rows read until the transaction ends. On the catalog, that makes DDL wait.
	readStability isolation = " WITH RS"
)

func isInSessionSchema(parts []string) bool { return len(parts) == 2 && parts[0] == "SESSION" }

// version changes whenever the header's table is altered or created again.
func (r record) version() string { return r["CREATE_TIME"] + " " + r["ALTER_TIME"] }

// header returns the catalog's row for the table that a name means, or nil.
func (s *session) header(ctx context.Context, name sqltext.Name, level isolation) (record, error) {
	parts, _ := storedName(name)
	// A declared temporary table hides a table of the schema SESSION, and a three-part name may be remote.
	if len(parts) > 2 || isInSessionSchema(parts) {
		return nil, nil
	}
	readable, err := s.mayRead(ctx, catalogViews, "")
	if err != nil || !readable {
		return nil, err
	}
	for range maxAliases {
		query, args := fmt.Sprintf(headerSQL, "CURRENT SCHEMA"), []any{parts[0]}
		if len(parts) == 2 {
			query, args = fmt.Sprintf(headerSQL, "CAST(? AS VARCHAR(255))"), append(args, parts[1])
		}
		found, err := s.conn.records(ctx, query+string(level), args...)
		switch {
		case State(err) == fault.NoPrivilege || isMissingTable(err): // the trial was undecided, or the right has been revoked since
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
