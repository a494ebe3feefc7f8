// Package dbsl is a database/sql driver, named "dbsl", that makes a bulk write
// one atomic Exec. Import a back end to link it:
//
//	import _ "github.com/go-dbsl/go-dbsl/dbsl/duckdb" // or dbsl/db2, dbsl/postgres
//
//	db, err := sql.Open("dbsl", "duckdb:shop.duckdb")
//	res, err := db.Exec("INSERT INTO item (id, name) VALUES (?, ?) ACCEPTING DUPLICATE KEYS", ids, names)
//	res, err = db.Exec("MODIFY item FROM TABLE ?", items)
//
// An array statement has the outcome of the same statement run once per row,
// in input order, but all or nothing. Every other statement passes through to
// the back end's own driver. The manual is in the repository's docs folder.
package dbsl
