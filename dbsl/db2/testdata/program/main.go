//go:build db2

// This program imports go_ibm_db before the back end, has a -trace flag of its
// own, and prints the arguments that it saw while initialising.
package main

import (
	"database/sql"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"

	_ "github.com/ibmdb/go_ibm_db"

	_ "github.com/go-dbsl/go-dbsl/dbsl/db2"
)

var (
	arguments = strings.Join(os.Args, " ")
	_         = flag.String("trace", "", "the program's own flag")
	_         = flag.Bool("v", false, "another")
)

func main() {
	flag.Parse()
	db, err := sql.Open("dbsl", os.Getenv("DSN"))
	if err != nil {
		log.Fatal(err)
	}
	var answer int
	if err := db.QueryRow("SELECT 42 FROM SYSIBM.SYSDUMMY1").Scan(&answer); err != nil {
		log.Fatal(err)
	}
	fmt.Println(arguments, answer)
}
