// Package integration holds the tests that use the driver as a program would.
//
// One conformance suite runs on every back end. Its oracle is the contract's
// own sentence: the same statement, run once per row on the inner driver.
// A back end joins the suite by registering a target in a file of its own.
//
// The random tests start from fixed seeds, so that a run can be repeated. For fresh ones:
//
//	go test ./integration -run SmallBatches -rapid.seed=0 -rapid.checks=200
//
// A failure prints the seed that repeats it.
package integration
