package bench

import (
	"fmt"
	"slices"
	"time"
)

type product struct {
	ID     int64  `db:"id"`
	SKU    string `db:"sku"`
	Parent int64  `db:"parent"`
	Qty    int32  `db:"qty"`
}

// unnumbered is a product whose id the table gives.
type unnumbered struct {
	SKU    string `db:"sku"`
	Parent int64  `db:"parent"`
	Qty    int32  `db:"qty"`
}

func triggerOn(table, when, body string) []string {
	return []string{
		"CREATE FUNCTION fired() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " + body + " END $$",
		"CREATE TRIGGER fired " + when + " ON " + table + " FOR EACH ROW EXECUTE FUNCTION fired()",
	}
}

const touchesRow = "NEW.updated_at := now(); RETURN NEW;"

// productCell fills in what the cells on the table product share. extra follows its columns.
func productCell(c cell, extra string, ddl ...string) cell {
	c.table, c.digest = "product", "SELECT count(*) || ' ' || coalesce(sum(qty), 0) FROM product WHERE id >= $1"
	c.ddl = append([]string{"CREATE TABLE product (id BIGINT PRIMARY KEY, sku VARCHAR, parent BIGINT, qty INTEGER, updated_at TIMESTAMPTZ" + extra + ")"}, ddl...)
	c.rows = rowsOf(func(key int64) product { return product{key, fmt.Sprint("sku ", key), 0, 2} })
	return c
}

// numberedCell is for a table product that numbers its rows, and whose key is the sku.
func numberedCell(c cell) cell {
	c.table, c.digest = "product", "SELECT count(*) || ' ' || sum(qty) FROM product WHERE parent >= $1"
	c.ddl = []string{"CREATE SEQUENCE ids", "CREATE TABLE product (id BIGINT DEFAULT nextval('ids') PRIMARY KEY, sku VARCHAR UNIQUE, parent BIGINT, qty INTEGER)"}
	c.rows = rowsOf(func(key int64) unnumbered { return unnumbered{fmt.Sprint("sku ", key), key, 2} })
	return c
}

func featureCells(backEnd string) []cell {
	const (
		rows      = "INSERT INTO product FROM TABLE ?"
		accepting = rows + " ACCEPTING DUPLICATE KEYS"
		into      = "INSERT INTO product (id, sku, parent, qty) "
		values    = into + "VALUES ($1, $2, $3, $4)"
		staged    = into + "SELECT * FROM stage"
		nothing   = " ON CONFLICT DO NOTHING"
		upsert    = " ON CONFLICT (id) DO UPDATE SET sku = excluded.sku, parent = excluded.parent, qty = excluded.qty"
		changed   = upsert + " WHERE (product.sku, product.qty) IS DISTINCT FROM (excluded.sku, excluded.qty)"
		bySKU     = "INSERT INTO product (sku, parent, qty) "
		onSKU     = " ON CONFLICT (sku) DO UPDATE SET qty = product.qty + excluded.qty"
		lookUp    = "(SELECT qty FROM kind WHERE id = "
	)
	kinds := []string{"CREATE TABLE kind (id BIGINT PRIMARY KEY, qty INTEGER)", "INSERT INTO kind SELECT i, 7 FROM generate_series(0, 99) AS s (i)"}
	both := []cell{
		productCell(cell{name: "upsert of changed rows", statement: values + changed, peer: fromStage(staged + changed), every: 10}, ""),
		productCell(cell{name: "accepting, a CHECK", statement: accepting, peer: fromStage(staged + nothing), every: 10}, ", CHECK (qty > 0)"),
		numberedCell(cell{name: "accepting, a generated id", statement: accepting, peer: fromStage(bySKU + "SELECT * FROM stage ON CONFLICT (sku) DO NOTHING"), every: 10}),
		numberedCell(cell{name: "upsert beside a generated id", statement: bySKU + "VALUES ($1, $2, $3)" + onSKU, peer: fromStage(bySKU + "SELECT * FROM stage" + onSKU), every: 10}),
		productCell(cell{
			name: "insert with a subquery", statement: into + "VALUES ($1, $2, " + lookUp + "$3), $4)",
			peer: fromStage(into + "SELECT id, sku, " + lookUp + "parent), qty FROM stage"),
		}, "", kinds...),
	}
	if backEnd == "DuckDB" {
		return both
	}
	audit := append([]string{"CREATE TABLE audit (id bigint)"}, triggerOn("product", "AFTER INSERT", "INSERT INTO audit VALUES (NEW.id); RETURN NULL;")...)
	touched := triggerOn("product", "BEFORE INSERT OR UPDATE", touchesRow)
	return slices.Concat([]cell{
		productCell(cell{name: "insert, an UPDATE trigger", statement: rows, peer: copyFrom}, "", triggerOn("product", "BEFORE UPDATE", touchesRow)...),
		productCell(cell{name: "insert, a BEFORE trigger", statement: rows, peer: copyFrom}, "", touched...),
		productCell(cell{name: "insert, an AFTER trigger", statement: rows, peer: batched(values)}, "", audit...),
		productCell(cell{name: "accepting, an AFTER trigger", statement: accepting, peer: batched(values + nothing), every: 10}, "", audit...),
		productCell(cell{name: "insert, a self reference", statement: rows, peer: copyFrom}, ", FOREIGN KEY (parent) REFERENCES product", "INSERT INTO product (id) VALUES (0)"),
		productCell(cell{name: "MODIFY, a BEFORE trigger", statement: "MODIFY product FROM TABLE ?", peer: fromStage(staged + upsert), every: 2}, "", touched...),
		productCell(cell{
			name: "UPDATE, a BEFORE trigger", statement: "UPDATE product FROM TABLE ?", every: 1,
			peer: fromStage("UPDATE product SET sku = stage.sku, parent = stage.parent, qty = stage.qty FROM stage WHERE product.id = stage.id"),
		}, "", touched...),
		productCell(cell{
			name: "DELETE, a BEFORE trigger", statement: "DELETE FROM product FROM TABLE ?", every: 1,
			peer: fromStage("DELETE FROM product USING stage WHERE product.id = stage.id"),
		}, "", triggerOn("product", "BEFORE DELETE", "IF OLD.qty < 0 THEN RAISE 'in use'; END IF; RETURN OLD;")...),
	}, both)
}

type orderLine struct {
	Order   int64   `db:"order_id"`
	Line    int32   `db:"line"`
	Product int64   `db:"product_id"`
	Qty     int32   `db:"qty"`
	Price   float64 `db:"price"`
}

type contact struct {
	Tenant int32  `db:"tenant_id"`
	Email  string `db:"email"`
	Name   string `db:"name"`
	Seen   int64  `db:"seen"`
}

type sale struct {
	Day     time.Time `db:"day"`
	Store   int32     `db:"store_id"`
	Product int32     `db:"product_id"`
	Receipt int64     `db:"receipt"`
	Amount  float64   `db:"amount"`
}

type customer struct {
	Number int64  `db:"number"`
	Name   string `db:"name"`
}

// lookupTable makes a table with the ids from 0 to 999.
func lookupTable(name string) []string {
	return []string{"CREATE TABLE " + name + " (id INTEGER PRIMARY KEY)", "INSERT INTO " + name + " SELECT i FROM generate_series(0, 999) AS s (i)"}
}

// applicationCells models a shop, a service with many tenants, and a warehouse's star.
func applicationCells(backEnd string) []cell {
	bulk, generated, onTouch := copyFrom, "GENERATED ALWAYS AS (qty * price) STORED", triggerOn("contact", "BEFORE UPDATE", touchesRow)
	partitioned, partitions := " PARTITION BY RANGE (day)", []string{
		"CREATE TABLE sale_early PARTITION OF sale FOR VALUES FROM (MINVALUE) TO ('2026-01-15')", "CREATE TABLE sale_late PARTITION OF sale DEFAULT",
	}
	if backEnd == "DuckDB" {
		bulk, generated, onTouch, partitioned, partitions = appender, "", nil, "", nil
	}
	shop := cell{
		table: "line", digest: "SELECT count(*) || ' ' || sum(qty) FROM line WHERE order_id * 4 + line >= $1",
		rows: rowsOf(func(key int64) orderLine { return orderLine{key / 4, int32(key % 4), key % 1000, 2, 9.5} }),
		ddl: append(lookupTable("product"), `CREATE TABLE line (order_id BIGINT, line INTEGER, product_id INTEGER NOT NULL REFERENCES product,
			qty INTEGER NOT NULL CHECK (qty > 0), price DOUBLE PRECISION NOT NULL, total DOUBLE PRECISION `+generated+`, PRIMARY KEY (order_id, line))`),
	}
	newLines, changedLines := shop, shop
	newLines.name, newLines.statement, newLines.peer = "shop, new order lines", "INSERT INTO line FROM TABLE ?", bulk
	changedLines.name, changedLines.statement, changedLines.every = "shop, changed order lines", "MODIFY line FROM TABLE ?", 2
	changedLines.peer = fromStage(`INSERT INTO line (order_id, line, product_id, qty, price) SELECT * FROM stage
		ON CONFLICT (order_id, line) DO UPDATE SET product_id = excluded.product_id, qty = excluded.qty, price = excluded.price`)

	const (
		intoContact = "INSERT INTO contact (tenant_id, email, name, seen) "
		onContact   = " ON CONFLICT (tenant_id, email) DO UPDATE SET name = excluded.name, source = "
		mergeInto   = "MERGE INTO customer USING "
		mergeOn     = ` ON customer.number = stage.number WHEN MATCHED THEN UPDATE SET name = stage.name
			WHEN NOT MATCHED THEN INSERT (number, name) VALUES (stage.number, stage.name)`
	)
	return []cell{newLines, changedLines, {
		name: "tenants, upsert of contacts", table: "contact", every: 2,
		statement: intoContact + "VALUES ($1, $2, $3, $4)" + onContact + "$5", constants: []any{"import"},
		peer:   fromStage(intoContact + "SELECT * FROM stage" + onContact + "'import'"),
		digest: "SELECT count(*) || ' ' || count(source) FROM contact WHERE seen >= $1",
		rows: rowsOf(func(key int64) contact {
			return contact{int32(key % 1000), fmt.Sprint(key, "@example.com"), "a name", key}
		}),
		ddl: slices.Concat(lookupTable("tenant"), []string{"CREATE SEQUENCE ids", `CREATE TABLE contact (id BIGINT DEFAULT nextval('ids') PRIMARY KEY,
			tenant_id INTEGER NOT NULL REFERENCES tenant, email VARCHAR NOT NULL, name VARCHAR, seen BIGINT, source VARCHAR,
			updated_at TIMESTAMPTZ DEFAULT now(), UNIQUE (tenant_id, email))`}, onTouch),
	}, {
		name: "warehouse, facts", table: "sale", statement: "INSERT INTO sale FROM TABLE ?", peer: bulk,
		digest: "SELECT count(*) FROM sale WHERE receipt >= $1",
		rows: rowsOf(func(key int64) sale {
			return sale{time.Date(2026, 1, 1+int(key%28), 0, 0, 0, 0, time.UTC), int32(key % 50), int32(key % 1000), key, 4.5}
		}),
		ddl: slices.Concat(lookupTable("store"), lookupTable("ware"), []string{`CREATE TABLE sale (day DATE NOT NULL, store_id INTEGER REFERENCES store,
			product_id INTEGER REFERENCES ware, receipt BIGINT, amount DOUBLE PRECISION)` + partitioned}, partitions),
	}, {
		name: "warehouse, MERGE into a dimension", table: "customer", every: 2,
		statement: mergeInto + "(VALUES (CAST($1 AS BIGINT), CAST($2 AS VARCHAR))) AS stage (number, name)" + mergeOn, peer: fromStage(mergeInto + "stage" + mergeOn),
		digest: "SELECT count(*) FROM customer WHERE number >= $1",
		rows:   rowsOf(func(key int64) customer { return customer{key, fmt.Sprint("customer ", key)} }),
		ddl:    []string{"CREATE SEQUENCE ids", "CREATE TABLE customer (id BIGINT DEFAULT nextval('ids') PRIMARY KEY, number BIGINT UNIQUE, name VARCHAR)"},
	}}
}
