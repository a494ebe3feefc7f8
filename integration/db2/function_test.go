//go:build db2

package db2_test

import (
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestDb2FunctionOptionChoosesTheFunction(t *testing.T) {
	f := StandIn.Open(t, dbsl.WithMemoryTableFunction("SYSPROC.NO_SUCH_FUNCTION"))
	f.Setup("CREATE TABLE n (id INTEGER NOT NULL)")
	got := f.Connect(t).Exec("INSERT INTO n VALUES (?)", IDs(1, 3))
	got.Affects(3)
	if got.Route == dbsl.RouteMemoryTable || !strings.Contains(got.RouteReason, "NO_SUCH_FUNCTION") {
		t.Errorf("route %s: %s", got.Route, got.RouteReason)
	}
	f.WantCount("n", 3)
}
