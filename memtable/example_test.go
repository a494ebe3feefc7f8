package memtable_test

import (
	"fmt"
	"log"
	"math/big"

	"github.com/go-dbsl/go-dbsl/memtable"
)

func Example() {
	table, err := memtable.New([]memtable.Column{
		{Name: "id", Type: memtable.Type{Kind: memtable.Integer}},
		{Name: "price", Type: memtable.Type{Kind: memtable.Decimal, Precision: 6, Scale: 2}},
	}, memtable.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer table.Close()
	if err := table.AppendColumns([]int{1, 2}, []any{"9.5", nil}); err != nil {
		log.Fatal(err)
	}
	blob, err := table.MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}

	decoded, err := memtable.Decode(blob)
	if err != nil {
		log.Fatal(err)
	}
	for block, err := range decoded.View().Blocks() {
		if err != nil {
			log.Fatal(err)
		}
		for row := range block.Rows() {
			fmt.Println(block.Vectors[0].Value(row), block.Vectors[1].Value(row))
		}
	}
	// Output:
	// 1 9.50
	// 2 <nil>
}

func ExampleTable_Rows() {
	type item struct {
		ID    int32
		Price *big.Rat
	}
	table, err := memtable.FromRows([]item{{1, big.NewRat(19, 2)}, {2, nil}}, memtable.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer table.Close()
	fmt.Println(table.Columns())
	for row, err := range table.Rows() {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(row...)
	}
	// Output:
	// [{ID INTEGER} {Price DECIMAL(18,1)}]
	// 1 9.5
	// 2 <nil>
}
