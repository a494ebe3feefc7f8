package duckdb_test

import (
	"database/sql"
	"fmt"
)

func Example_returningInto() {
	db := catalogue()
	defer db.Close()
	products := []Product{{SKU: "pin", Price: 1}, {SKU: "rivet", Price: 2}}
	must(db.Exec("INSERT INTO product FROM TABLE ? RETURNING id, status INTO ?", products, sql.Out{Dest: &products}))
	for _, p := range products {
		fmt.Println(p.ID, p.SKU, p.Status)
	}

	var ids []int64 // the nut is stored already, so its element stays zero
	must(db.Exec("INSERT INTO product (tenant, sku) VALUES (1, ?) ACCEPTING DUPLICATE KEYS RETURNING id INTO ?",
		[]string{"washer", "nut"}, sql.Out{Dest: &ids}))
	fmt.Println(ids)
	// Output:
	// 4 pin draft
	// 5 rivet draft
	// [6 0]
}
