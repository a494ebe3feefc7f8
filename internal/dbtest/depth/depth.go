// Package depth divides the tests into the quick suite, which is plain go test, and the deep one.
// What the quick suite leaves out depends on the tests' names alone, so every run of it is the same.
package depth

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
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
		tb.Skip("left to the deep suite; set " + Variable + "=1 to run it")
	}
}

// Sample keeps about one in n of the subtests that call it in the quick suite, and skips the others.
func Sample(tb testing.TB, n int) {
	tb.Helper()
	if Pick(tb, n) != 0 {
		OnlyDeep(tb)
	}
}

// Pick returns a number below n that depends only on the test's name.
func Pick(tb testing.TB, n int) int {
	sum := sha256.Sum256([]byte(tb.Name()))
	return int(binary.BigEndian.Uint32(sum[:]) % uint32(n))
}

// Full reports whether a test takes every route, its largest inputs and fresh seeds.
// The deep suite does, unless under -short.
func Full() bool { return deep() && !testing.Short() }

// Size returns a number of rows or tries: the quick one, unless the run is [Full].
func Size(quick, full int) int {
	if Full() {
		return full
	}
	return quick
}

// Seed returns the fixed seed or, if the run is [Full], a fresh one.
func Seed(fixed uint64) uint64 {
	if Full() {
		return rand.Uint64()
	}
	return fixed
}
