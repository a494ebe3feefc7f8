package duckdb_test

import (
	"database/sql"
	"fmt"
	"log"
	"testing"
)

type Order struct {
	ID       int64 `db:"id,default"` // generated
	Customer string
	Lines    []OrderLine `db:"-"`
}

type OrderLine struct {
	OrderID int64
	SKU     string
}

func saveOrders(tx *sql.Tx, orders []Order) error {
	_, err := tx.Exec("INSERT INTO orders FROM TABLE ? RETURNING id INTO ?", orders, sql.Out{Dest: &orders})
	if err != nil {
		return err
	}
	var lines []OrderLine
	for _, order := range orders {
		for _, line := range order.Lines {
			line.OrderID = order.ID
			lines = append(lines, line)
		}
	}
	_, err = tx.Exec("INSERT INTO order_line FROM TABLE ?", lines)
	return err
}

func Example_parentsAndChildren() {
	db := must(sql.Open("dbsl", "duckdb:"))
	defer db.Close()
	must(db.Exec(`CREATE SEQUENCE ids;
		CREATE TABLE orders (id BIGINT PRIMARY KEY DEFAULT nextval('ids'), customer VARCHAR);
		CREATE TABLE order_line (order_id BIGINT REFERENCES orders (id), sku VARCHAR)`))
	orders := []Order{
		{Customer: "Ann", Lines: []OrderLine{{SKU: "bolt"}, {SKU: "nut"}}},
		{Customer: "Bob", Lines: []OrderLine{{SKU: "washer"}}},
	}

	tx := must(db.Begin())
	if err := saveOrders(tx, orders); err != nil {
		log.Fatal(err)
	}
	if err := tx.Commit(); err != nil {
		log.Fatal(err)
	}
	printRows(must(db.Query("SELECT id, customer || ': ' || sku FROM orders JOIN order_line ON order_id = id ORDER BY sku")))
	// Output:
	// 1 Ann: bolt
	// 1 Ann: nut
	// 2 Bob: washer
}

type Change struct {
	ID      int64
	Name    string
	Version int64
	Deleted bool
}

func applyChanges(db *sql.DB, changes []Change, nextOffset int64) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	_, err = tx.Exec(`INSERT INTO customer FROM TABLE ? ON CONFLICT (id) DO UPDATE
		SET name = excluded.name, version = excluded.version, deleted = excluded.deleted
		WHERE customer.version < excluded.version`, changes)
	if err != nil {
		return err
	}
	_, err = tx.Exec("UPDATE stream SET next_offset = ? WHERE name = 'customer'", nextOffset)
	if err != nil {
		return err
	}
	return tx.Commit()
}

const streamSchema = `
	CREATE TABLE customer (id BIGINT PRIMARY KEY, name VARCHAR, version BIGINT NOT NULL, deleted BOOLEAN NOT NULL);
	CREATE TABLE stream (name VARCHAR PRIMARY KEY, next_offset BIGINT CHECK (next_offset >= 0));
	INSERT INTO stream VALUES ('customer', 0)`

func Example_changeStream() {
	db := must(sql.Open("dbsl", "duckdb:"))
	defer db.Close()
	must(db.Exec(streamSchema))

	changes := []Change{
		{ID: 1, Name: "Ann Lee", Version: 2},
		{ID: 1, Name: "Ann", Version: 1}, // late
		{ID: 2, Version: 2, Deleted: true},
	}
	if err := applyChanges(db, changes, 3); err != nil {
		log.Fatal(err)
	}
	olderThanItsDelete := []Change{{ID: 2, Name: "Bob", Version: 1}}
	if err := applyChanges(db, olderThanItsDelete, 4); err != nil {
		log.Fatal(err)
	}
	printRows(must(db.Query("SELECT id, name FROM customer WHERE NOT deleted")))
	fmt.Print("next offset: ")
	printRows(must(db.Query("SELECT next_offset, name FROM stream")))
	// Output:
	// 1 Ann Lee
	// next offset: 4 customer
}

func openTestDB(t *testing.T, schema string) *sql.DB {
	t.Helper()
	db, err := sql.Open("dbsl", "duckdb:")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	if _, err := db.Exec(schema); err != nil {
		t.Fatal(err)
	}
	return db
}

func TestChangesAreStoredOnlyWithTheirOffset(t *testing.T) {
	t.Parallel()
	for offset, want := range map[int64]int{1: 1, -1: 0} { // the CHECK refuses -1
		db := openTestDB(t, streamSchema)
		applied := applyChanges(db, []Change{{ID: 1, Name: "Ann", Version: 1}}, offset)
		var stored int
		if err := db.QueryRow("SELECT count(*) FROM customer").Scan(&stored); err != nil {
			t.Fatal(err)
		}
		if stored != want {
			t.Errorf("offset %d: got %d rows and the error %v, want %d rows", offset, stored, applied, want)
		}
	}
}
