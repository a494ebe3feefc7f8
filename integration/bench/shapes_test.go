package bench

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkShapes runs the four common statements on tables of unusual shapes.
func BenchmarkShapes(b *testing.B) {
	raceCells(b, func(backEnd string) (cells []cell) {
		shapes := []shape{longKeyShape(), wideShape()}
		if backEnd == "PostgreSQL" {
			shapes = append(shapes, partitionedShape(), jsonShape(), policyShape())
		}
		for _, s := range shapes {
			cells = append(cells, s.cells(backEnd)...)
		}
		return cells
	})
}

// shape is a table t with the columns serial, which is the row's number, and version.
type shape struct {
	name string
	// ddl also stores some rows that no batch meets, with negative serials.
	ddl []string
	// row returns a struct whose first fields are the primary key.
	row func(serial int64, version int32) any
	// types holds each field's SQL type, and keyFields says how many of them make the key.
	types     []string
	keyFields int
	// session and settle are the cell's. A table that needs a session has a policy, and so refuses COPY.
	session, settle string
}

const otherRows = " FROM generate_series(-20000, -1) AS s (i)"

// rows returns cell.rows for one version, with only so many of the fields.
func (s shape) rows(version int32, fields int) func(int64, int) any {
	kept := reflect.StructOf(slices.Collect(reflect.TypeOf(s.row(0, 0)).Fields())[:fields])
	return func(first int64, n int) any {
		rows := reflect.MakeSlice(reflect.SliceOf(kept), n, n)
		for i := range n {
			from, to := reflect.ValueOf(s.row(first+int64(i), version)), rows.Index(i)
			for f := range fields {
				to.Field(f).Set(from.Field(f))
			}
		}
		return rows.Interface()
	}
}

func (s shape) cells(backEnd string) []cell {
	names := newBatch(s.rows(0, len(s.types))(0, 0)).names
	var sets, matches, arrays []string
	for i, name := range names {
		arrays = append(arrays, fmt.Sprintf("unnest($%d::%s[]) AS %s", i+1, s.types[i], name))
		if i < s.keyFields {
			matches = append(matches, "t."+name+" = stage."+name)
		} else {
			sets = append(sets, name+" = excluded."+name)
		}
	}
	// newCell takes the peers' statement over the table stage, and the number of fields that it needs.
	newCell := func(verb, ours string, every int, staged string, fields int) cell {
		c := cell{
			name: s.name + ", " + verb, ddl: s.ddl, table: "t", session: s.session, settle: s.settle, statement: ours, peer: fromStage(staged),
			rows: s.rows(2, fields), storedRows: s.rows(1, len(names)), every: every,
			digest: "SELECT count(*) || ' ' || coalesce(sum(version), 0) FROM t WHERE serial >= $1",
		}
		if backEnd == "PostgreSQL" {
			c.unnest = strings.Replace(staged, " stage", " (SELECT "+strings.Join(arrays[:fields], ", ")+") AS stage", 1)
		}
		return c
	}
	const ours = "INSERT INTO t FROM TABLE ?"
	staged := "INSERT INTO t (" + strings.Join(names, ", ") + ") SELECT * FROM stage"
	upsert := staged + " ON CONFLICT (" + strings.Join(names[:s.keyFields], ", ") + ") DO UPDATE SET " + strings.Join(sets, ", ")
	insert := newCell("insert", ours, 0, staged, len(names))
	if s.session == "" {
		insert.peer = map[string]peer{"DuckDB": appender, "PostgreSQL": copyFrom}[backEnd]
	}
	return []cell{
		insert,
		newCell("accept", ours+" ACCEPTING DUPLICATE KEYS", 10, staged+" ON CONFLICT DO NOTHING", len(names)),
		newCell("MODIFY", "MODIFY t FROM TABLE ?", 2, upsert, len(names)),
		newCell("DELETE", "DELETE FROM t FROM TABLE ?", 1, "DELETE FROM t USING stage WHERE "+strings.Join(matches, " AND "), s.keyFields),
	}
}

// longKeyShape has addresses of about 200 bytes, which differ only after their first 60.
func longKeyShape() shape {
	const site = "https://www.example.com/catalogue/garden-and-outdoor/product/"
	type page struct {
		URL     string `db:"url"`
		Serial  int64  `db:"serial"`
		Version int32  `db:"version"`
	}
	return shape{
		name: "long keys", types: []string{"text", "bigint", "integer"}, keyFields: 1,
		ddl: []string{
			"CREATE TABLE t (url TEXT PRIMARY KEY, serial BIGINT, version INTEGER)",
			"INSERT INTO t SELECT '" + site + "' || repeat(md5(i::TEXT), 4), i, 0" + otherRows, "ANALYZE t",
		},
		row: func(serial int64, version int32) any {
			hash := sha256.Sum256(fmt.Append(nil, serial))
			return page{fmt.Sprintf("%s%x?session=%x", site, hash, sha256.Sum256(hash[:])), serial, version}
		},
	}
}

// wideShape has 200 columns: integers, floats and short texts in turn.
func wideShape() shape {
	goTypes := map[string]reflect.Type{
		"bigint": reflect.TypeFor[int64](), "integer": reflect.TypeFor[int32](), "float8": reflect.TypeFor[float64](), "text": reflect.TypeFor[string](),
	}
	names, types := []string{"serial", "version"}, []string{"bigint", "integer"}
	for i := len(names); i < 200; i++ {
		names, types = append(names, fmt.Sprint("c", i)), append(types, []string{"integer", "float8", "text"}[i%3])
	}
	var fields []reflect.StructField
	var columns []string
	for i, name := range names {
		fields = append(fields, reflect.StructField{Name: strings.ToUpper(name), Type: goTypes[types[i]], Tag: reflect.StructTag(`db:"` + name + `"`)})
		columns = append(columns, name+" "+types[i])
	}
	rowType, words := reflect.StructOf(fields), strings.Fields("red green blue yellow black white grey")
	return shape{
		name: "200 columns", types: types, keyFields: 1,
		ddl: []string{
			"CREATE TABLE t (" + strings.Join(columns, ", ") + ", PRIMARY KEY (serial))",
			"INSERT INTO t (serial) SELECT i" + otherRows, "ANALYZE t",
		},
		row: func(serial int64, version int32) any {
			row := reflect.New(rowType).Elem()
			row.Field(0).SetInt(serial)
			row.Field(1).SetInt(int64(version))
			for i := 2; i < len(types); i++ {
				field, n := row.Field(i), (serial*int64(i)+int64(version))%1000
				switch types[i] {
				case "integer":
					field.SetInt(n)
				case "float8":
					field.SetFloat(float64(n) / 8)
				default:
					field.SetString(words[int(n)%len(words)])
				}
			}
			return row.Interface()
		},
	}
}

// partitionedShape has a partition for each of 48 months, and every batch reaches them all.
func partitionedShape() shape {
	const months, days = 48, 1461
	type reading struct {
		Serial  int64     `db:"serial"`
		Day     time.Time `db:"day"`
		Version int32     `db:"version"`
		Note    string    `db:"note"`
	}
	start := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	ddl := []string{"CREATE TABLE t (serial bigint, day date, version integer, note text, PRIMARY KEY (serial, day)) PARTITION BY RANGE (day)"}
	for month := range months {
		from, to := start.AddDate(0, month, 0).Format(time.DateOnly), start.AddDate(0, month+1, 0).Format(time.DateOnly)
		ddl = append(ddl, fmt.Sprintf("CREATE TABLE t%d PARTITION OF t FOR VALUES FROM ('%s') TO ('%s')", month, from, to))
	}
	return shape{
		name: "partitions", types: []string{"bigint", "date", "integer", "text"}, keyFields: 2,
		ddl: append(ddl, fmt.Sprint("INSERT INTO t SELECT -i, date '2024-01-01' + i % ", days, " FROM generate_series(1, 200000) AS s (i)"), "ANALYZE t"),
		row: func(serial int64, version int32) any {
			return reading{serial, start.AddDate(0, 0, int(serial*101%days)), version, fmt.Sprint("reading ", serial)}
		},
	}
}

func jsonShape() shape {
	type event struct {
		Serial  int64  `db:"serial"`
		Version int32  `db:"version"`
		Doc     string `db:"doc"`
	}
	return shape{
		name: "jsonb", types: []string{"bigint", "integer", "jsonb"}, keyFields: 1, settle: "SELECT gin_clean_pending_list('t_doc_idx')",
		ddl: []string{
			"CREATE TABLE t (serial bigint PRIMARY KEY, version integer, doc jsonb)",
			"INSERT INTO t SELECT i, 0, jsonb_build_object('user', i)" + otherRows, "CREATE INDEX ON t USING gin (doc)", "ANALYZE t",
		},
		row: func(serial int64, version int32) any {
			const doc = `{"user": %d, "version": %d, "tags": ["web", "campaign %d"], "page": {"path": "/products/%d"}}`
			return event{serial, version, fmt.Sprintf(doc, serial%5000, version, serial%50, serial%1000)}
		},
	}
}

// policyShape is written by one tenant among a hundred.
func policyShape() shape {
	type note struct {
		Tenant  int32  `db:"tenant"`
		Serial  int64  `db:"serial"`
		Version int32  `db:"version"`
		Body    string `db:"body"`
	}
	return shape{
		name: "row security", types: []string{"integer", "bigint", "integer", "text"}, keyFields: 2, session: "role=app&app.tenant=7",
		ddl: []string{
			"CREATE TABLE t (tenant integer, serial bigint, version integer, body text, PRIMARY KEY (tenant, serial))",
			"INSERT INTO t SELECT -i % 100, i" + otherRows, "ANALYZE t",
			"ALTER TABLE t ENABLE ROW LEVEL SECURITY", "CREATE POLICY own ON t USING (tenant = current_setting('app.tenant')::integer)",
			"DO $$ BEGIN CREATE ROLE app; EXCEPTION WHEN duplicate_object THEN END $$", "GRANT USAGE ON SCHEMA public TO app", "GRANT ALL ON t TO app",
		},
		row: func(serial int64, version int32) any { return note{7, serial, version, fmt.Sprint("note ", serial)} },
	}
}
