package load_test

import (
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

func TestCopyOfAParentAndItsChild(t *testing.T) {
	t.Parallel()
	const family = `CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT); CREATE TABLE child () INHERITS (t);
		CREATE TABLE whole (id INTEGER) PARTITION BY RANGE (id); CREATE TABLE part PARTITION OF whole DEFAULT`
	const stored = "SELECT tableoid::regclass::text, * FROM t ORDER BY id"
	from := open(t, pgtest.SchemaDSN(t), family, "INSERT INTO t VALUES (1, 'a'); INSERT INTO child VALUES (2, 'b'); INSERT INTO whole VALUES (3)")
	db := open(t, pgtest.SchemaDSN(t), family)
	for _, table := range []string{"t", "child", "whole"} {
		db.mustLoad(t, load.Options{From: from.DB, Table: table})
	}
	db.expect(t, stored, "t|1|a", "child|2|b")
	db.expect(t, "TABLE whole", "3")

	feed := load.Options{From: from.DB, Query: "t", Modify: true, DeleteMissing: true}
	for _, feed.DeleteWhere = range []string{"", "id > 9 OR id > 0 -- all"} {
		db.exec(t, "INSERT INTO t VALUES (5, 'gone')")
		db.mustLoad(t, feed)
		db.expect(t, stored, "t|1|a", "child|2|b")
	}
	from.exec(t, "INSERT INTO t VALUES (2, 'of the parent')")
	if _, err := db.load(t, feed); err == nil || !strings.Contains(err.Error(), "table child inherits") {
		t.Errorf("got %v", err)
	}

	flat := open(t, pgtest.SchemaDSN(t), "CREATE TABLE t (id INTEGER, v TEXT)")
	flat.mustLoad(t, load.Options{From: from.DB})
	flat.expect(t, "SELECT id FROM t ORDER BY id", "1", "2", "2")
}
