package integration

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
)

func TestSqlx(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		f.setup(tableT)
		db := sqlx.NewDb(f.db, "dbsl")
		wantAffected := func(want int64, result sql.Result, err error) {
			t.Helper()
			if got, err := rowsAffected(result, err); got != want || err != nil {
				t.Fatalf("%d rows, %v; want %d rows", got, err, want)
			}
		}
		result, err := db.Exec(insertTableT, items(1, 2, "table"))
		wantAffected(2, result, err)
		result, err = db.NamedExec("INSERT INTO t VALUES (:id, :v)"+accept, map[string]any{"id": ids(2, 3), "v": "named"})
		wantAffected(1, result, err)
		// For a slice of structs sqlx writes a VALUES list of its own.
		result, err = db.NamedExec("INSERT INTO t (id, v) VALUES (:id, :v)"+accept, items(3, 4, "values"))
		wantAffected(1, result, err)

		tx, err := db.Beginx()
		must(t, err)
		result, err = tx.NamedExec("MODIFY t FROM TABLE :rows", map[string]any{"rows": items(5, 5, "modify")})
		must(t, tx.Commit())
		wantAffected(1, result, err)

		var found []item
		must(t, db.Select(&found, `SELECT id AS "id", v AS "v" FROM t JOIN TABLE(?) AS k ON k.value = t.id ORDER BY 1`, ids(2, 9)))
		if want := []item{{2, "table"}, {3, "named"}, {4, "values"}, {5, "modify"}}; !slices.Equal(found, want) {
			t.Errorf("found %v, want %v", found, want)
		}
	})
}

func TestGORM(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		needs(t, f.backend != cli_ini.Db2, "use for GORM's PostgreSQL dialect")
		f.setup(tableT)
		db, err := gorm.Open(gormpostgres.New(gormpostgres.Config{Conn: f.db}), &gorm.Config{Logger: logger.Discard})
		must(t, err)
		wantAffected := func(want int64, result *gorm.DB) {
			t.Helper()
			if result.RowsAffected != want || result.Error != nil {
				t.Fatalf("%d rows, %v; want %d rows", result.RowsAffected, result.Error, want)
			}
		}
		// GORM spreads a bare slice over many markers, but passes these on whole.
		wantAffected(2, db.Exec(insertTableT, slices.Values(items(1, 2, "iterator"))))
		wantAffected(1, db.Exec(insertTableT, tableOf(t, items(3, 3, "table"))))
		var report dbsl.Report
		wantAffected(1, db.WithContext(dbsl.WithReport(background, &report)).Exec(insertTableT+accept, slices.Values(items(3, 4, "accept"))))
		if !slices.Equal(report.Skipped, []int{1}) {
			t.Errorf("the skipped rows are %v, want the first", report.Skipped)
		}
		if err := db.Exec(insertTableT, items(8, 9, "bare")).Error; err == nil {
			t.Error("a bare slice was accepted")
		}

		err = db.Transaction(func(tx *gorm.DB) error {
			wantAffected(2, tx.Exec(modifyT, slices.Values(items(4, 5, "undone"))))
			return tx.Exec(insertTableT, slices.Values(items(1, 1, "again"))).Error
		})
		if !errors.Is(err, dbsl.ErrDuplicateKey) {
			t.Errorf("got %v, want a duplicate key", err)
		}
		f.wantT("1|iterator", "2|iterator", "3|table", "4|accept")

		var found []item
		wantAffected(1, db.Raw("SELECT t.* FROM t JOIN TABLE(?) AS k ON k.value = t.id", slices.Values(ids(4, 9))).Scan(&found))
		if want := []item{{4, "accept"}}; !slices.Equal(found, want) {
			t.Errorf("found %v, want %v", found, want)
		}
	})
}
