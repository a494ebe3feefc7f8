// Package depth divides the tests into the quick suite, which is plain go test, and the deep one.
package depth

import (
	"os"
	"testing"
)

// Variable names the environment variable that, set to 1, selects the deep suite.
const Variable = "DBSL_TEST_DEEP"

func deep() bool { return os.Getenv(Variable) == "1" }

// OnlyDeep skips a slow test in the quick suite.
func OnlyDeep(tb testing.TB) {
	tb.Helper()
	if !deep() {
		tb.Skip("slow; set " + Variable + "=1 to run it")
	}
}

// Full reports whether a test takes every route and its largest inputs: in the deep suite, unless under -short.
func Full() bool { return deep() && !testing.Short() }

// Size returns a number of rows or tries: the quick one, unless the run is [Full].
func Size(quick, full int) int {
	if Full() {
		return full
	}
	return quick
}
