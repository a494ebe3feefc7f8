package rewrite_test

import (
	"fmt"
	"log"

	"github.com/go-dbsl/go-dbsl/rewrite"
)

func ExampleDialect_Parse() {
	s, err := rewrite.Postgres.Parse("UPDATE item SET qty = qty + ? WHERE id = ?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.Table, s.Set[0].Value, s.Match[0].Column.Text)
	fmt.Println(s.Plain)
	// Output:
	// item qty + ? id
	// UPDATE item SET qty = qty + $1 WHERE id = $2
}

func ExampleDialect_Insert() {
	for _, variant := range []string{"", " CARDINALITY 200000"} {
		fmt.Println(rewrite.Db2.Insert(rewrite.InsertSQL{
			Target:  rewrite.Target{Table: rewrite.Quote("T")},
			Columns: []string{"ID"},
			Values:  []string{"DBSL_C1"},
			From:    "TABLE(SYSPROC.MEMORY_TABLE(CAST(? AS BLOB(2G)))" + variant + ") AS DB6_MEMORY_TABLE (DBSL_C1 INTEGER)",

			IgnoreDuplicates: true,
		}))
	}
	// Output:
	// INSERT INTO "T" ("ID") (SELECT DBSL_C1 FROM TABLE(SYSPROC.MEMORY_TABLE(CAST(? AS BLOB(2G)))) AS DB6_MEMORY_TABLE (DBSL_C1 INTEGER)) IGNORE DUPLICATES
	// INSERT INTO "T" ("ID") (SELECT DBSL_C1 FROM TABLE(SYSPROC.MEMORY_TABLE(CAST(? AS BLOB(2G))) CARDINALITY 200000) AS DB6_MEMORY_TABLE (DBSL_C1 INTEGER)) IGNORE DUPLICATES
}
