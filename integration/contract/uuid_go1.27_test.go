//go:build go1.27

package contract_test

import (
	"database/sql"
	"fmt"
	"testing"
	"uuid"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/dbsl/gormdbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// standardUUIDs starts with one whose bytes could pass for text.
var standardUUIDs = []uuid.UUID{uuid.UUID([]byte("sixteen letters.")), uuid.Max()}

func TestStandardUUIDIsStoredAsItsText(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		for i, column := range []string{"VARCHAR(36)", f.Types.UUID} {
			if column == "" {
				continue
			}
			table := fmt.Sprint("u", i)
			f.Setup(On(table, "CREATE TABLE @ (id INTEGER, u "+column+")"))
			f.Exec(On(table, "INSERT INTO @ VALUES (?, ?)"), IDs(1, 2), standardUUIDs).Writes(2)
			f.Exec(On(table, "INSERT INTO @ VALUES (?, ?)"), IDs(3, 4), []any{standardUUIDs[0], &standardUUIDs[1]}).Writes(2)
			f.Exec(On(table, "INSERT INTO @ VALUES (?, ?)"), IDs(5, 6), standardUUIDs[0]).Writes(2)
			first, second := standardUUIDs[0].String(), standardUUIDs[1].String()
			f.WantRows(On(table, "SELECT CAST(u AS VARCHAR(36)) FROM @ ORDER BY id"), first, second, first, second, first, first)
			f.WantQuery(On(table, "SELECT id FROM @ JOIN TABLE(?) AS k ON k.value = u ORDER BY id"), []any{standardUUIDs[1:]}, "2", "4")
			f.Exec(On(table, "DELETE FROM @ WHERE u = ?"), standardUUIDs).Writes(6)
		}
	})
}

func TestStandardUUIDIsReturned(t *testing.T) {
	onEveryReturningRoute(t, func(t *testing.T, f *Fixture) {
		if f.Types.UUID == "" {
			t.Skip("the back end has no UUID")
		}
		f.Setup("CREATE TABLE u (u UUID, text VARCHAR(36))")
		const insert = "INSERT INTO u VALUES (?, ?) RETURNING u, text"
		var filled []struct {
			U    uuid.UUID
			Text *uuid.UUID
		}
		f.Exec(insert+" INTO ?", standardUUIDs, standardUUIDs, sql.Out{Dest: &filled}).Writes(2)
		wantElements(t, filled, fmt.Sprintf("[{%v %[1]v} {%v %[2]v}]", standardUUIDs[0], standardUUIDs[1]))
		var scanned uuid.UUID
		Must(t, f.DB.QueryRow(insert, standardUUIDs, "").Scan(&scanned, new(string)))
		if scanned != standardUUIDs[0] {
			t.Errorf("Scan gave %v", scanned)
		}
	})
}

func TestGORMPluginFillsWhatGo127Scans(t *testing.T) {
	t.Parallel()
	type keyed struct {
		ID   uuid.UUID `gorm:"type:uuid;default:gen_random_uuid()"`
		Name string
	}
	type tagged struct {
		Name string
		Tags []string `gorm:"type:text[];default:string_to_array('a b', ' ')"`
	}
	f := Postgres.Open(t)
	var report dbsl.Report
	db := openGORM(t, f.DB).WithContext(dbsl.WithReport(Background, &report))
	Must(t, db.Use(gormdbsl.New()))
	Must(t, db.AutoMigrate(&keyed{}, &tagged{}))

	keys := Mapped(IDs(1, pluginRows), func(i int) keyed { return keyed{Name: Spell(i)} })
	Must(t, db.Create(keys).Error)
	f.WantRows("SELECT id FROM keyeds ORDER BY name::int", Mapped(keys, func(k keyed) string { return k.ID.String() })...)
	if report.RowsWritten != pluginRows {
		t.Errorf("the plugin wrote %d rows", report.RowsWritten)
	}
	tags := make([]tagged, pluginRows)
	Must(t, db.Create(tags).Error)
	wantElements(t, tags[pluginRows-1].Tags, "[a b]")
}
