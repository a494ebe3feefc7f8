// Package integration holds the tests that use the driver as a program would.
//
// One conformance suite runs on every back end. Its oracle is the contract's
// own sentence: the same statement, run once per row on the inner driver.
// A back end joins the suite by registering a target in a file of its own.
package integration
