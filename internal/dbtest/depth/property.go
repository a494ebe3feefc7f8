package depth

import (
	"flag"
	"fmt"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// rapidFlags guards the flags, which are rapid's only way to take a seed.
var rapidFlags sync.Mutex

// CheckProperty runs a property on so many cases, from what [Seed] makes of the seed.
// The flags -rapid.seed and -rapid.checks choose others; seed 0 is a fresh one.
func CheckProperty(t *testing.T, seed, cases int, property func(*rapid.T)) {
	rapidFlags.Lock()
	defer rapidFlags.Unlock()
	if testing.Short() {
		cases *= 5 // rapid would run a fifth of them, which may be none
	}
	setUnlessGiven(t, "rapid.seed", Seed(uint64(seed)))
	setUnlessGiven(t, "rapid.checks", cases)
	setUnlessGiven(t, "rapid.nofailfile", true)
	rapid.Check(t, property)
}

// setUnlessGiven sets a flag that is not on the command line.
func setUnlessGiven(t *testing.T, name string, value any) {
	given := false
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	if given {
		return
	}
	// Setting the value directly leaves the flag out of Visit, which so lists the user's flags only.
	if err := flag.Lookup(name).Value.Set(fmt.Sprint(value)); err != nil {
		t.Fatal(err)
	}
}
