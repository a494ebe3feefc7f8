package bench

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	gormpostgres "gorm.io/driver/postgres"
	"gorm.io/gorm"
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
	b.Run("orders", func(b *testing.B) {
		var lines []gormLine
		for i, order := range gormOrders(50_000) {
			for _, line := range order.Lines {
				line.GormOrderID = uint(i + 1)
				lines = append(lines, line)
			}
		}
		large(b, "50k orders with 200k lines", "gorm_lines", 200_000, func() any { return gormOrders(50_000) }, func(models any) {
			must(d.ours.Exec("INSERT INTO gorm_orders (customer, placed) FROM TABLE ?", models))
			must(d.ours.Exec("INSERT INTO gorm_lines (gorm_order_id, sku, quantity, price) FROM TABLE ?", lines))
		})
	})

	for _, n := range []int{1, 10, 100, 501, 1000} {
		b.Run(fmt.Sprint(n, " rows"), func(b *testing.B) {
			create := func(db *gorm.DB) func() {
				return func() {
					for range 10_000 / max(n, 50) {
						check(db.Create(gormProducts(n)).Error)
					}
				}
			}
			t := race{before: func() { d.reset(truncate) }, contenders: []contender{{"ours", create(ours)}, {"peer", create(plain)}}}.medians(*rounds)
			compareAll(b, fmt.Sprint("PostgreSQL: GORM's `Create` of ", n, " models, many times"), "plain GORM", t)
		})
	}
}
