package duckdb_test

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

func Example_progress() {
	db := must(sql.Open("dbsl", "duckdb:"))
	defer db.Close()
	must(db.Exec("CREATE TABLE reading (value DOUBLE)"))

	var latest dbsl.Progress
	ctx := dbsl.WithProgress(context.Background(), func(p dbsl.Progress) {
		latest = p // a program would draw its bar here
	})
	must(db.ExecContext(ctx, "INSERT INTO reading FROM TABLE ?", make([]float64, 50_000)))
	fmt.Println(latest.RowsWritten, "of", latest.RowsRead)
	// Output: 50000 of 50000
}
