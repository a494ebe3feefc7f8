package load

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/internal/input/rowsarg"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// On PostgreSQL a table shows the rows of those that inherit from it, but an insert stores every row in the table itself.
// Where both sides of a copy have such children, each child needs a copy of its own, and the parent's keeps to its own rows.
// A target without children gets all that the source shows. A partitioned table places each row, and needs none of this.

// parentOID gives a table's OID if it has children other than partitions, and else 0.
const parentOID = `SELECT coalesce(max(c.oid::bigint), 0) FROM pg_catalog.pg_class c JOIN pg_catalog.pg_inherits i ON i.inhparent = c.oid
	WHERE c.oid = pg_catalog.to_regclass($1) AND c.relkind <> 'p'`

// leaveChildrenOut sets ownRows if it is needed, and keeps --delete-missing to those.
func (l *loader) leaveChildrenOut(ctx context.Context) error {
	if l.table.dialect != sqltext.Postgres || l.table.Shape == nil || l.sourceTable(sqltext.Postgres) == "" {
		return nil
	}
	var oid int64
	if err := l.table.QueryRowContext(ctx, parentOID, l.table.SQL).Scan(&oid); err != nil || oid == 0 {
		return err
	}
	isParent, err := l.sourceIsParent(ctx)
	if err != nil {
		return fmt.Errorf("reading --from: %w", err)
	} else if !isParent {
		return nil
	}
	l.ownRows = fmt.Sprint("tableoid = ", oid)
	if l.DeleteWhere == "" {
		l.DeleteWhere = l.ownRows
	} else {
		l.DeleteWhere = l.ownRows + " AND (" + l.DeleteWhere + "\n)" // the condition may end in a comment
	}
	l.summary.Notes = append(l.summary.Notes, "only the table's own rows were copied: copy each table that inherits from it too")
	return nil
}

func (l *loader) sourceIsParent(ctx context.Context) (bool, error) {
	conn, err := l.From.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	traits, err := bulk.TraitsOf(conn)
	if err != nil || traits.Dialect != sqltext.Postgres {
		return false, err
	}
	var oid int64
	err = conn.QueryRowContext(ctx, parentOID, l.sourceTable(sqltext.Postgres)).Scan(&oid)
	return oid != 0, err
}

// checkChildrenKeys refuses a --modify that would overwrite a child's row, since no key is unique across the tables.
func (l *loader) checkChildrenKeys(ctx context.Context) error {
	t := l.table
	if l.ownRows == "" || !l.Modify || t.match == nil {
		return nil
	}
	var given []string
	for _, column := range t.match.Columns {
		if !slices.Contains(l.columns, column) {
			return nil // so no row matches
		}
		given = append(given, t.Columns[column].Typed("k."+sqltext.Quote(t.Columns[column].Name)))
	}
	query := fmt.Sprintf("SELECT tableoid::regclass::text FROM %s WHERE NOT %s AND (%s) IN (SELECT %s FROM TABLE(?) AS k) LIMIT 1",
		t.SQL, l.ownRows, t.quotedColumns(t.match.Columns), strings.Join(given, ", "))
	children, err := t.queryTexts(ctx, query, &rowsarg.Loaded{Rows: l.rows})
	if err != nil || len(children) == 0 {
		return err
	}
	return fmt.Errorf("table %s inherits from %s and has the key of a copied row, so --modify would overwrite its row: "+
		"delete that row first, or copy without --modify", children[0][0], t.name)
}
