package load_test

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
)

func TestEscapedBytesNeedAFlag(t *testing.T) {
	t.Parallel()
	onBackEnds(t, func(t *testing.T, db database) {
		db.exec(t, "CREATE TABLE t (id INTEGER, v BYTEA)")
		for _, c := range []struct{ field, escaped string }{{`\336\255`, "\xde\xad"}, {`a\\b\000`, "a\\b\x00"}} {
			file := write(t, "t.csv", "id,v\n1,"+c.field+"\n")
			_, err := db.load(t, load.Options{RejectLimit: 5}, file)
			expectFault(t, err, "line 2, column v", "--binary escape", "--binary raw")
			for style, want := range map[string]string{"escape": c.escaped, "raw": c.field} {
				db.mustLoad(t, load.Options{Binary: style}, file)
				db.expect(t, "DELETE FROM t RETURNING v", want)
			}
		}
		noEscape := write(t, "t.csv", "id,v\n1,C:\\dir\\400\n")
		_, err := db.load(t, load.Options{Binary: "escape"}, noEscape)
		expectFault(t, err, "line 2, column v", "octal")
		db.mustLoad(t, load.Options{}, noEscape)
		db.expect(t, "SELECT v FROM t", `C:\dir\400`)
	})
}
