// Package harness is what the integration tests share: targets, fixtures, checks of an outcome,
// random tables and a back end that fails on demand. Only tests import it.
//
// Its oracle is the contract's own sentence: the same statement, run once per row on the inner driver.
// A back end joins the contract with a [Target] here, which the contract's two TestMain functions name.
package harness
