package contract_test

import (
	"database/sql"
	"errors"
	"slices"
	"testing"

	"github.com/jmoiron/sqlx"
	gormpostgres "gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestSqlx(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		db := sqlx.NewDb(f.DB, "dbsl")
		wantAffected := func(want int64, result sql.Result, err error) {
			t.Helper()
			if got, err := RowsAffected(result, err); got != want || err != nil {
				t.Fatalf("%d rows, %v; want %d rows", got, err, want)
			}
		}
		result, err := db.Exec(InsertTableT, Items(1, 2, "table"))
		wantAffected(2, result, err)
		result, err = db.NamedExec("INSERT INTO t VALUES (:id, :v)"+Accept, map[string]any{"id": IDs(2, 3), "v": "named"})
		wantAffected(1, result, err)
		// For a slice of structs sqlx writes a VALUES list of its own.
		result, err = db.NamedExec("INSERT INTO t (id, v) VALUES (:id, :v)"+Accept, Items(3, 4, "values"))
		wantAffected(1, result, err)

		tx, err := db.Beginx()
		Must(t, err)
		result, err = tx.NamedExec("MODIFY t FROM TABLE :rows", map[string]any{"rows": Items(5, 5, "modify")})
		Must(t, tx.Commit())
		wantAffected(1, result, err)

		var found []Item
		Must(t, db.Select(&found, `SELECT id AS "id", v AS "v" FROM t JOIN TABLE(?) AS k ON k.value = t.id ORDER BY 1`, IDs(2, 9)))
		if want := []Item{{ID: 2, V: "table"}, {ID: 3, V: "named"}, {ID: 4, V: "values"}, {ID: 5, V: "modify"}}; !slices.Equal(found, want) {
			t.Errorf("found %v, want %v", found, want)
		}
	})
}

func TestGORM(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		if f.Backend == cli_ini.Db2 {
			t.Skip("the back end has no use for GORM's PostgreSQL dialect")
		}
		f.Setup(TableT)
		db, err := gorm.Open(gormpostgres.New(gormpostgres.Config{Conn: f.DB}), &gorm.Config{Logger: logger.Discard})
		Must(t, err)
		wantAffected := func(want int64, result *gorm.DB) {
			t.Helper()
			if result.RowsAffected != want || result.Error != nil {
				t.Fatalf("%d rows, %v; want %d rows", result.RowsAffected, result.Error, want)
			}
		}
		// GORM spreads a bare slice over many markers, but passes these on whole.
		wantAffected(2, db.Exec(InsertTableT, slices.Values(Items(1, 2, "iterator"))))
		wantAffected(1, db.Exec(InsertTableT, TableOf(t, Items(3, 3, "table"))))
		var report dbsl.Report
		wantAffected(1, db.WithContext(dbsl.WithReport(Background, &report)).Exec(InsertTableT+Accept, slices.Values(Items(3, 4, "accept"))))
		if !slices.Equal(report.Skipped, []int{1}) {
			t.Errorf("the skipped rows are %v, want the first", report.Skipped)
		}
		if err := db.Exec(InsertTableT, Items(8, 9, "bare")).Error; err == nil {
			t.Error("a bare slice was accepted")
		}

		err = db.Transaction(func(tx *gorm.DB) error {
			wantAffected(2, tx.Exec(ModifyT, slices.Values(Items(4, 5, "undone"))))
			return tx.Exec(InsertTableT, slices.Values(Items(1, 1, "again"))).Error
		})
		if !errors.Is(err, dbsl.ErrDuplicateKey) {
			t.Errorf("got %v, want a duplicate key", err)
		}
		f.WantT("1|iterator", "2|iterator", "3|table", "4|accept")

		var found []Item
		wantAffected(1, db.Raw("SELECT t.* FROM t JOIN TABLE(?) AS k ON k.value = t.id", slices.Values(IDs(4, 9))).Scan(&found))
		if want := []Item{{ID: 4, V: "accept"}}; !slices.Equal(found, want) {
			t.Errorf("found %v, want %v", found, want)
		}
	})
}
