package bench

import (
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	gormpostgres "gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"

	"github.com/go-dbsl/go-dbsl/dbsl/gormdbsl"
)

// This file times GORM with the plugin beside plain GORM on pgx.

type gormProduct struct {
	gorm.Model
	SKU, Name string
	Price     float64
	Stock     int
	Active    bool
	Released  time.Time
}

type gormOrder struct {
	ID       uint
	Customer string
	Placed   time.Time
	Lines    []gormLine
}

type gormLine struct {
	ID, GormOrderID uint
	SKU             string
	Quantity        int
	Price           float64
}

func gormProducts(n int) []gormProduct {
	products := make([]gormProduct, n)
	for i := range products {
		products[i] = gormProduct{SKU: fmt.Sprint("sku ", i), Name: "a name", Price: float64(i%1000) / 4, Stock: i, Released: time.Unix(int64(i), 0)}
	}
	return products
}

func gormOrders(n int) []gormOrder {
	orders := make([]gormOrder, n)
	for i := range orders {
		orders[i] = gormOrder{Customer: fmt.Sprint("customer ", i), Placed: time.Unix(int64(i), 0)}
		for line := range 4 {
			orders[i].Lines = append(orders[i].Lines, gormLine{SKU: "a part", Quantity: line, Price: 2.5})
		}
	}
	return orders
}

func openGORM(pool *sql.DB) *gorm.DB {
	return must(gorm.Open(gormpostgres.New(gormpostgres.Config{Conn: pool}), &gorm.Config{Logger: logger.Discard}))
}

func BenchmarkGORM(b *testing.B) {
	d := openPostgres(b)
	ours, plain := openGORM(d.ours), openGORM(d.inner)
	check(ours.Use(gormdbsl.New()))
	check(plain.AutoMigrate(&gormProduct{}, &gormOrder{}, &gormLine{}))
	const truncate = "TRUNCATE gorm_products, gorm_orders, gorm_lines RESTART IDENTITY"

	// The limit is a COPY of the same rows, without GORM and without ids in return.
	large := func(b *testing.B, work, table string, count int, fresh func() any, byHand func(models any)) {
		var models any
		inBatches := func(db *gorm.DB, size int) func() { return func() { check(db.CreateInBatches(models, size).Error) } }
		t := race{
			before: func() { models = fresh(); d.reset(truncate) },
			after:  func() { d.expect("SELECT count(*) FROM "+table, count) },
			contenders: []contender{
				{"ours", func() { check(ours.Create(models).Error) }},
				{"ours by 3000", inBatches(ours, 3000)},
				{"limit", func() { byHand(models) }},
				{"by 500", inBatches(plain, 500)},
				{"by 3000", inBatches(plain, 3000)},
			},
		}.medians(*rounds)
		t["peer"] = min(t["by 500"], t["by 3000"])
		compareAll(b, "PostgreSQL: GORM's `Create` of "+work, "plain GORM at its best batch size", t)
		announce(b, fmt.Sprintf("the same in batches of 3,000 | %.2fx as fast", float64(t["peer"])/float64(t["ours by 3000"])))
	}
	b.Run("flat", func(b *testing.B) {
		large(b, "100k models", "gorm_products", 100_000, func() any { return gormProducts(100_000) }, func(models any) {
			must(d.ours.Exec("INSERT INTO gorm_products (created_at, updated_at, sku, name, price, stock, active, released) FROM TABLE ?", models))
		})
	})
	orders := func(b *testing.B, work string) {
		var lines []gormLine
		for i, order := range gormOrders(50_000) {
			for _, line := range order.Lines {
				line.GormOrderID = uint(i + 1)
				lines = append(lines, line)
			}
		}
		large(b, work, "gorm_lines", 200_000, func() any { return gormOrders(50_000) }, func(models any) {
			must(d.ours.Exec("INSERT INTO gorm_orders (customer, placed) FROM TABLE ?", models))
			must(d.ours.Exec("INSERT INTO gorm_lines (gorm_order_id, sku, quantity, price) FROM TABLE ?", lines))
		})
	}
	b.Run("orders", func(b *testing.B) { orders(b, "50k orders with 200k lines") })
	b.Run("no foreign key", func(b *testing.B) { // whose check takes the server half of a COPY's time
		check(plain.Migrator().DropConstraint(&gormOrder{}, "Lines"))
		orders(b, "50k orders with 200k lines, without a foreign key")
	})
}

// gormItem has a key to conflict on.
type gormItem struct {
	gorm.Model
	SKU      string `gorm:"unique"`
	Name     string
	Price    float64
	Stock    int
	Active   bool
	Released time.Time
}

// gormCall is a way to write items.
type gormCall struct {
	name string
	// meets says that every tenth item is stored already.
	meets bool
	write func(db *gorm.DB, items []gormItem) *gorm.DB
}

func gormCalls() []gormCall {
	create := func(clauses ...clause.Expression) func(*gorm.DB, []gormItem) *gorm.DB {
		return func(db *gorm.DB, items []gormItem) *gorm.DB { return db.Clauses(clauses...).Create(items) }
	}
	bySKU, stock := []clause.Column{{Name: "sku"}}, clause.AssignmentColumns([]string{"stock"})
	return []gormCall{
		{"Create", false, create()},
		{"DoNothing", true, create(clause.OnConflict{DoNothing: true})},
		{"UpdateAll", true, create(clause.OnConflict{Columns: bySKU, UpdateAll: true})},
		{"DoUpdates", true, create(clause.OnConflict{Columns: bySKU, DoUpdates: stock})},
		{"Save", true, func(db *gorm.DB, items []gormItem) *gorm.DB {
			for i, item := range items {
				if item.Stock%10 == 0 {
					items[i].ID = uint(storedIDs + item.Stock)
				}
			}
			return db.Save(items)
		}},
		{"pointers", false, func(db *gorm.DB, items []gormItem) *gorm.DB {
			pointers := make([]*gormItem, len(items))
			for i := range items {
				pointers[i] = &items[i]
			}
			return db.Create(pointers)
		}},
		{"maps", false, func(db *gorm.DB, items []gormItem) *gorm.DB {
			rows := make([]map[string]any, len(items))
			for i, item := range items {
				rows[i] = map[string]any{"sku": item.SKU, "name": item.Name, "price": item.Price, "stock": item.Stock}
			}
			return db.Table("gorm_items").CreateInBatches(rows, gormBatch) // the plugin leaves maps to GORM
		}},
	}
}

const (
	// storedIDs is the id of the first stored item, far from those that the sequence gives.
	storedIDs = 100_000_000
	// gormBatch is the most items that plain GORM gets at a time.
	gormBatch = 3000
)

// BenchmarkGORMCalls times each call on its own, in an open transaction, and with PrepareStmt.
func BenchmarkGORMCalls(b *testing.B) {
	d := openPostgres(b, "autovacuum=off")
	ours, plain := openGORM(d.ours), openGORM(d.inner)
	check(ours.Use(gormdbsl.New()))
	check(plain.AutoMigrate(&gormItem{}))
	sessions := map[string]func(*testing.B, *gorm.DB) *gorm.DB{
		"alone":    func(_ *testing.B, db *gorm.DB) *gorm.DB { return db },
		"prepared": func(_ *testing.B, db *gorm.DB) *gorm.DB { return db.Session(&gorm.Session{PrepareStmt: true}) },
		"transaction": func(b *testing.B, db *gorm.DB) *gorm.DB {
			tx := db.Begin()
			b.Cleanup(func() { check(tx.Commit().Error) })
			return tx
		},
	}
	for _, call := range gormCalls() {
		for _, session := range slices.Sorted(maps.Keys(sessions)) {
			for _, n := range []int{1, 2, 10, 100, 501, 1000, 100_000} {
				b.Run(fmt.Sprint(call.name, "/", session, "/", n), func(b *testing.B) {
					turns := *rounds * max(1, min(20, 2000/n))
					total := 2 * turns * n
					d.reset("TRUNCATE gorm_items", fmt.Sprintf(
						"INSERT INTO gorm_items (id, sku) SELECT %d + i, 'sku ' || i FROM generate_series(0, %d, 10) i WHERE %t",
						storedIDs, total-1, call.meets))
					b.Cleanup(func() { d.expect("SELECT count(*) FROM gorm_items", total) })
					t := call.race(n, sessions[session](b, ours), sessions[session](b, plain)).medians(turns)
					compareAll(b, fmt.Sprint("PostgreSQL: GORM, ", call.name, " of ", n, " models, ", session), "plain GORM", t)
				})
			}
		}
	}
}

// race gives each turn the next n items.
func (call gormCall) race(n int, ours, plain *gorm.DB) race {
	items, made := make([]gormItem, n), 0
	next := func() {
		for i := range items {
			items[i] = gormItem{SKU: fmt.Sprint("sku ", made), Name: "a name", Price: 2.5, Stock: made, Released: time.Unix(int64(made), 0)}
			made++
		}
	}
	inBatches := func(db *gorm.DB, size int) func() {
		return func() {
			for batch := range slices.Chunk(items, size) {
				check(call.write(db, batch).Error)
			}
		}
	}
	return race{before: next, contenders: []contender{{"ours", inBatches(ours, n)}, {"peer", inBatches(plain, gormBatch)}}}
}
