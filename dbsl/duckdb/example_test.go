package duckdb_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"

	"github.com/go-dbsl/go-dbsl/dbsl"
	_ "github.com/go-dbsl/go-dbsl/dbsl/duckdb"
	"github.com/go-dbsl/go-dbsl/memtable"
)

type Item struct {
	ID    int64
	Name  string
	Price *string `db:"unit_price"`
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// shop opens a throwaway database whose item table holds one row.
func shop() *sql.DB {
	db := must(sql.Open("dbsl", "duckdb:"))
	must(db.Exec("CREATE TABLE item (id BIGINT PRIMARY KEY, name VARCHAR NOT NULL, unit_price DECIMAL(6,2))"))
	must(db.Exec("INSERT INTO item VALUES (2, 'nut', 0.05)"))
	return db
}

func printRows(rows *sql.Rows) {
	for rows.Next() {
		var id int64
		var name string
		if err := rows.Scan(&id, &name); err != nil {
			log.Fatal(err)
		}
		fmt.Println(id, name)
	}
	if err := rows.Err(); err != nil {
		log.Fatal(err)
	}
}

func Example() {
	db := shop()
	defer db.Close()

	ids, names := []int64{1, 2, 3, 3}, []string{"bolt", "another nut", "washer", "another washer"}
	result := must(db.Exec("INSERT INTO item (id, name) VALUES (?, ?) ACCEPTING DUPLICATE KEYS", ids, names))

	fmt.Println(must(result.RowsAffected()), "written")
	printRows(must(db.Query("SELECT id, name FROM item ORDER BY id")))
	// Output:
	// 2 written
	// 1 bolt
	// 2 nut
	// 3 washer
}

func Example_modify() {
	db := shop()
	defer db.Close()

	must(db.Exec("MODIFY item FROM TABLE ?", []Item{{ID: 2, Name: "wing nut"}, {ID: 4, Name: "rivet"}, {ID: 4, Name: "blind rivet"}}))

	printRows(must(db.Query("SELECT id, name FROM item ORDER BY id")))
	// Output:
	// 2 wing nut
	// 4 blind rivet
}

func Example_iterator() {
	db := shop()
	defer db.Close()

	items := func(yield func(Item, error) bool) {
		for id := int64(100); id < 100_100; id++ {
			if !yield(Item{ID: id, Name: "screw"}, nil) {
				return
			}
		}
	}
	result := must(db.Exec("INSERT INTO item FROM TABLE ?", items))

	fmt.Println(must(result.RowsAffected()))
	// Output: 100000
}

func Example_join() {
	db := shop()
	defer db.Close()

	printRows(must(db.Query("SELECT id, name FROM item JOIN TABLE(?) AS k ON k.value = item.id", []int{1, 2, 3})))
	// Output: 2 nut
}

func Example_returning() {
	db := shop()
	defer db.Close()
	must(db.Exec("CREATE SEQUENCE tag_id; CREATE TABLE tag (id BIGINT PRIMARY KEY DEFAULT nextval('tag_id'), name VARCHAR UNIQUE)"))

	names := []string{"steel", "brass", "steel", "zinc"}
	printRows(must(db.Query("INSERT INTO tag (name) VALUES (?) ACCEPTING DUPLICATE KEYS RETURNING id, name", names)))
	// Output:
	// 1 steel
	// 2 brass
	// 4 zinc
}

func Example_memoryTableFunction() {
	db := shop()
	defer db.Close()

	table := must(memtable.FromRows([]Item{{ID: 7, Name: "pin"}, {ID: 8, Name: "clip"}}, memtable.Options{}))
	defer table.Close()
	blob := must(table.MarshalBinary())

	printRows(must(db.Query("SELECT id, name FROM memory_table(?)", blob)))
	// Output:
	// 7 pin
	// 8 clip
}

func Example_withReport() {
	db := shop()
	defer db.Close()

	var report dbsl.Report
	ctx := dbsl.WithReport(context.Background(), &report)
	must(db.ExecContext(ctx, "INSERT INTO item FROM TABLE ? ACCEPTING DUPLICATE KEYS", []Item{{ID: 1}, {ID: 2}, {ID: 3}, {ID: 3}}))

	fmt.Println(report.RowsWritten, report.Subrc, report.Skipped, report.Route)
	// Output: 2 4 [2 4] memory table
}

func Example_error() {
	db := shop()
	defer db.Close()

	_, err := db.Exec("INSERT INTO item VALUES (?, 'gear', ?)", []int{5, 6}, []string{"9.50", "12345.00"})
	fmt.Println(err)

	_, err = db.Exec("INSERT INTO item (id, name) VALUES (?, ?)", []int{1, 2, 3}, "cog")
	if e, ok := errors.AsType[*dbsl.Error](err); ok {
		fmt.Println(e.Row, e.SQLState, errors.Is(err, dbsl.ErrDuplicateKey))
	}
	// Output:
	// dbsl: row 2, column unit_price: 12345.00 is out of range for DECIMAL(6,2)
	// 2 23505 true
}

func Example_newConnector() {
	db := sql.OpenDB(must(dbsl.NewConnector("duckdb:", dbsl.WithMemoryTable(false))))
	defer db.Close()
	must(db.Exec("CREATE TABLE n (i INTEGER PRIMARY KEY)"))

	var report dbsl.Report
	must(db.ExecContext(dbsl.WithReport(context.Background(), &report), "INSERT INTO n VALUES (?) ACCEPTING DUPLICATE KEYS", []int{1, 2, 1}))

	fmt.Println(report.RowsWritten, report.Route+":", report.RouteReason)
	// Output: 2 row by row: dbs/db6/dbsl_use_memtab_for_atomic_modify is 0
}

func Example_explain() {
	db := sql.OpenDB(must(dbsl.NewConnector("duckdb:", dbsl.WithMaxDegree(8))))
	defer db.Close()
	must(db.Exec("CREATE TABLE n (i INTEGER)"))
	ctx := context.Background()
	conn := must(db.Conn(ctx))
	defer conn.Close()

	report := must(dbsl.Explain(ctx, conn, "INSERT INTO n FROM TABLE ?", 500_000))

	fmt.Println(report.SQL)
	fmt.Println(report.PlannedDegree, report.DegreeReason)
	// Output:
	// INSERT INTO "memory"."main"."n" ("i") SELECT DBSL_C1 FROM memory_table(?, hint := 'CARDINALITY 200000') AS DB6_MEMORY_TABLE (DBSL_C1)
	// 4 the source's size: 500000 rows fill 4 row groups of 122880
}
