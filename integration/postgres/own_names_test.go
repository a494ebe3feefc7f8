package postgres_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestPostgresFindsARewrittenKeyThatHasTheDriversNames(t *testing.T) {
	t.Parallel()
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE t (dbsl_key0 int PRIMARY KEY, dbsl_place int)", "INSERT INTO t VALUES (1, 1)",
		pgFunction("NEW.dbsl_key0 := abs(NEW.dbsl_key0); RETURN NEW;"), "CREATE TRIGGER fired BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION fired()")
	f.Exec("MODIFY t (dbsl_key0) FROM TABLE ? DELETING MISSING", []int{-1}).Fails("trigger").WithState("27000")
	f.Exec("MODIFY t (dbsl_key0) FROM TABLE ? DELETING MISSING", []int{-2}).Writes(2)
}
