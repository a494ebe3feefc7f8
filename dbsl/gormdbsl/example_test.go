package gormdbsl_test

import (
	"database/sql"
	"fmt"
	"log"
	"os"

	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"gorm.io/gorm/logger"

	"github.com/go-dbsl/go-dbsl/dbsl/gormdbsl"
	_ "github.com/go-dbsl/go-dbsl/dbsl/postgres"
)

type Product struct {
	gorm.Model
	Name string
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleNew() {
	pool, err := sql.Open("dbsl", os.Getenv("DATABASE_URL"))
	check(err)
	defer pool.Close()
	db, err := gorm.Open(postgres.New(postgres.Config{Conn: pool}), &gorm.Config{Logger: logger.Discard})
	check(err)
	check(db.Use(gormdbsl.New()))
	check(db.AutoMigrate(&Product{}))

	products := make([]Product, 20_000) // more than one statement of GORM's can take
	result := db.Create(products)
	fmt.Println(result.RowsAffected, "written, the last with id", products[len(products)-1].ID, result.Error)
	// Output: 20000 written, the last with id 20000 <nil>
}
