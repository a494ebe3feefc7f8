//go:build db2

// Package hideargs keeps the command line from go_ibm_db's init function. If
// that finds "trace" in it, it parses the program's flags, deletes the file
// named by -trace, and from then on logs every call, the password included.
//
// Of the packages whose imports are initialised, Go always initialises next the
// one with the lowest import path. This package's path is lower than
// go_ibm_db's, and it imports only what go_ibm_db imports, so it comes first in
// any program. It imports all of that, so that it comes as late as possible.
package hideargs

import (
	_ "database/sql" // see above
	_ "flag"
	"os"
	"slices"
	"strings"

	_ "github.com/ibmdb/go_ibm_db/api" // see above
)

const trigger = "trace"

var hidden []string

// init blanks only the arguments that complete the word, which go_ibm_db also finds across them.
func init() {
	tail := ""
	for i, arg := range os.Args {
		tail += arg
		if !strings.Contains(tail, trigger) {
			tail = tail[max(0, len(tail)-len(trigger)):]
			continue
		}
		if hidden == nil {
			hidden = slices.Clone(os.Args)
		}
		os.Args[i], tail = "", strings.TrimSuffix(tail, arg)
	}
}

// Restore puts the arguments back, in place, so that a slice of them taken meanwhile is right too.
func Restore() { copy(os.Args, hidden) }
