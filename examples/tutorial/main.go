// Shop loads a product table and keeps it in step with a feed.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"github.com/go-dbsl/go-dbsl/dbsl"
	_ "github.com/go-dbsl/go-dbsl/dbsl/duckdb"
)

func main() {
	db, err := sql.Open("dbsl", "duckdb:")
	check(err)
	defer db.Close()

	_, err = db.Exec(`CREATE TABLE product (
		sku   TEXT PRIMARY KEY,
		name  TEXT NOT NULL,
		cents INTEGER NOT NULL CHECK (cents > 0))`)
	check(err)

	load(db)
	syncFeed(db)
	lookUp(db)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Product is a row of the table.
type Product struct {
	SKU   string
	Name  string
	Cents int
}

func load(db *sql.DB) {
	products := []Product{
		{"B1", "bolt", 10},
		{"N1", "nut", 5},
		{"W1", "washer", 2},
		{"N1", "another nut", 6}, // a duplicate key
	}
	_, err := db.Exec("INSERT INTO product FROM TABLE ?", products)
	fmt.Println("plain insert:", dbsl.SQLState(err))

	result, err := db.Exec("INSERT INTO product FROM TABLE ? ACCEPTING DUPLICATE KEYS", products)
	check(err)
	written, err := result.RowsAffected()
	check(err)
	fmt.Println("written:", written)
}

func syncFeed(db *sql.DB) {
	feed := []Product{
		{"B1", "bolt", 10}, // unchanged
		{"N1", "nut", 7},   // a new price
		{"S1", "screw", 8}, // new
		{"P1", "pin", 0},   // breaks the CHECK
	} // the washer is gone

	var report dbsl.Report
	ctx := dbsl.WithReport(context.Background(), &report)
	_, err := db.ExecContext(ctx, "MODIFY product FROM TABLE ? ONLY CHANGED DELETING MISSING REJECT LIMIT 10", feed)
	check(err)

	fmt.Printf("inserted %d, updated %d, unchanged %d, deleted %d\n",
		report.Inserted, report.Updated, report.Unchanged, report.Deleted)
	for _, bad := range report.Rejected {
		fmt.Printf("rejected row %d, column %s\n", bad.Row, bad.Column) // rows count from 1
	}
}

func lookUp(db *sql.DB) {
	skus := []string{"N1", "S1", "W1"}
	rows, err := db.Query("SELECT name, cents FROM product JOIN TABLE(?) AS k ON k.value = sku ORDER BY sku", skus)
	check(err)
	defer rows.Close()
	for rows.Next() {
		var p Product
		check(rows.Scan(&p.Name, &p.Cents))
		fmt.Println(p.Name, p.Cents)
	}
	check(rows.Err())
}
