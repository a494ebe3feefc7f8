package main

// The test in docs checks that the tutorial shows this program and this output.
func Example() {
	main()
	// Output:
	// plain insert: 23505
	// written: 3
	// inserted 1, updated 1, unchanged 1, deleted 1
	// rejected row 4, column cents
	// nut 7
	// screw 8
}
