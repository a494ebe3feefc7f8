package contract_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"gorm.io/gorm"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestColumnListIgnoresOtherFields(t *testing.T) {
	type order struct {
		ID    int
		V     string
		Lines []Item
		Done  func()
	}
	orders := []order{{ID: 1, V: "a", Lines: Items(1, 2, "line")}, {ID: 2, V: "b"}}
	inBothForms(t, func(f *Fixture, form func(any) any) {
		f.Exec(InsertTableT, form(orders)).Fails("Lines")
		f.Exec("INSERT INTO t (id) FROM TABLE ?", form(orders)).Writes(2)
		f.Exec("MODIFY t (id, v) FROM TABLE ?", form(orders[:1])).Writes(1)
		f.WantT("1|a", "2|NULL")
		f.Exec(DeleteT, form(orders[1:])).Writes(1)

		f.Exec("MODIFY t (id, v) FROM TABLE ?", form([]struct{ ID, Vee int }{{1, 2}})).Fails("column v", "Vee")
		f.Exec(DeleteT, form([]struct{ Key, V int }{{1, 2}})).Fails("column id", "Key")
		f.Exec("INSERT INTO t (id, v) FROM TABLE ?", form([]struct{ ID int }{{3}})).Writes(1)
		f.WantT("1|a", "3|NULL")
	})
}

func TestGORMModels(t *testing.T) {
	type address struct {
		City string
		Zip  string `gorm:"column:code"`
	}
	type user struct {
		gorm.Model
		Name    string  `gorm:"size:20;not null;column:full_name"`
		Home    address `gorm:"embedded;embeddedPrefix:home_"`
		Age     int     `gorm:"-:migration"`
		Secret  string  `gorm:"-"`
		Total   int     `gorm:"->"`
		Friends []Item  `gorm:"many2many:friends"`
	}
	day := time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
	users := []user{
		{Model: gorm.Model{ID: 1, CreatedAt: day, UpdatedAt: day}, Name: "ann", Home: address{"Oslo", "0150"}, Age: 30},
		{Model: gorm.Model{ID: 2, CreatedAt: day, UpdatedAt: day, DeletedAt: gorm.DeletedAt{Time: day, Valid: true}}, Name: "bob"},
	}
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(`CREATE TABLE users (id BIGINT NOT NULL PRIMARY KEY, created_at TIMESTAMP, updated_at TIMESTAMP, deleted_at TIMESTAMP,
			full_name VARCHAR(20), home_city VARCHAR(20), home_code VARCHAR(20), age INTEGER)`)
		f.Exec("INSERT INTO users FROM TABLE ?", users).Fails("Name")
		f = f.With(t, dbsl.WithFieldTag("gorm"))
		f.Exec("INSERT INTO users FROM TABLE ?", slices.Values(users)).Writes(2).InBulk()
		f.WantRows("SELECT id, deleted_at, full_name, home_city, home_code, age FROM users ORDER BY id", "1|NULL|ann|Oslo|0150|30", "2|2026-01-02 00:00:00|bob|||0")
		f.WantQuery("SELECT u.id FROM users u JOIN TABLE(?) AS k ON k.full_name = u.full_name AND k.home_city = u.home_city", []any{users[:1]}, "1")
	})
}

func TestFreshGORMModelsTakeDefaults(t *testing.T) {
	type model struct {
		gorm.Model
		Name  string
		Stock int `gorm:"default:5"`
	}
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.TableG()
		f.Setup(`CREATE TABLE m (id ` + f.Types.GeneratedKey + ` NOT NULL PRIMARY KEY, created_at TIMESTAMP DEFAULT '2026-01-02 00:00:00',
			updated_at TIMESTAMP, deleted_at TIMESTAMP, name VARCHAR(9), stock INTEGER DEFAULT 5)`)
		f = f.With(t, dbsl.WithFieldTag("gorm"))
		f.Exec("INSERT INTO m FROM TABLE ?", []model{{Name: "a"}, {Name: "b", Stock: 1}}).Writes(2)
		f.WantRows("SELECT id, deleted_at, name, stock FROM m ORDER BY id", "1|NULL|a|5", "2|NULL|b|1")
		f.Exec("UPDATE m (id, name) FROM TABLE ?", []model{{Model: gorm.Model{ID: 2}, Name: "c"}}).Writes(1)
		f.Exec("DELETE FROM m FROM TABLE ?", []model{{Model: gorm.Model{ID: 1}}}).Writes(1)
		f.WantRows("SELECT id, name, stock FROM m", "2|c|1")
	})
}

func TestSqlcStructs(t *testing.T) {
	type author struct {
		ID       int64            `json:"id"`
		Name     pgtype.Text      `json:"pen_name,omitempty"`
		Royalty  pgtype.Numeric   `json:"royalty"`
		Born     pgtype.Date      `json:"born"`
		Seen     pgtype.Timestamp `json:"seen"`
		Books    pgtype.Int4      `json:"books"`
		Internal string           `json:"-"`
		Note     string           `db:"remark"`
	}
	day := time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
	authors := []author{{
		ID: 1, Name: pgtype.Text{String: "ann", Valid: true}, Born: pgtype.Date{Time: day, Valid: true},
		Seen: pgtype.Timestamp{Time: day, Valid: true}, Books: pgtype.Int4{Int32: 3, Valid: true}, Note: "n",
	}, {ID: 2}}
	Must(t, authors[0].Royalty.Scan("12.25"))
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE a (id BIGINT, pen_name VARCHAR(9), royalty DECIMAL(9,2), born DATE, seen TIMESTAMP, books INTEGER, remark VARCHAR(9))")
		f = f.With(t, dbsl.WithFieldTag("json"))
		f.Exec("INSERT INTO a FROM TABLE ?", authors).Writes(2).InBulk()
		f.WantRows("SELECT * FROM a ORDER BY id", "1|ann|12.25|2026-01-02 00:00:00|2026-01-02 00:00:00|3|n", "2|NULL|NULL|NULL|NULL|NULL|")
		f.WantQuery("SELECT a.id FROM a JOIN TABLE(?) AS k ON k.pen_name = a.pen_name", []any{authors}, "1")
	})
}

func TestFieldMapperIsItsConnectorsOwn(t *testing.T) {
	type row struct {
		ColID int
		ColV  string
	}
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		mapped := f.With(t, dbsl.WithFieldMapper(func(field reflect.StructField) string { return strings.TrimPrefix(field.Name, "Col") }))
		mapped.Exec(InsertTableT, []*row{{1, "a"}}).Writes(1)
		f.Exec(InsertTableT, []*row{{2, "b"}}).Fails("ColID")
		mapped.Exec("UPDATE t SET v = 'b' WHERE id IN (SELECT k.id FROM TABLE(? LIKE t) AS k)", []row{{1, ""}}).Writes(1)
		f.WantT("1|b")
	})
}
