//go:build db2

package integration

import (
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

func TestDb2FunctionOptionChoosesTheFunction(t *testing.T) {
	f := standIn.open(t, dbsl.WithMemoryTableFunction("SYSPROC.NO_SUCH_FUNCTION"))
	f.setup("CREATE TABLE n (id INTEGER NOT NULL)")
	got := f.connect(t).exec("INSERT INTO n VALUES (?)", ids(1, 3))
	got.affects(3)
	if got.Route == dbsl.RouteMemoryTable || !strings.Contains(got.RouteReason, "NO_SUCH_FUNCTION") {
		t.Errorf("route %s: %s", got.Route, got.RouteReason)
	}
	f.wantCount("n", 3)
}
