package postgres_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/dbsl/postgres"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// pgPool returns a pgx pool of one connection. change may be nil.
func pgPool(t *testing.T, f *Fixture, change func(*pgxpool.Config)) *pgxpool.Pool {
	t.Helper()
	config, err := pgxpool.ParseConfig(f.DSN)
	Must(t, err)
	config.MaxConns = 1
	if change != nil {
		change(config)
	}
	pool, err := pgxpool.NewWithConfig(Background, config)
	Must(t, err)
	t.Cleanup(pool.Close)
	return pool
}

// pgOver returns the fixture with the driver on a connector of pgx.
func pgOver(t *testing.T, f *Fixture, inner driver.Connector, options ...dbsl.Option) *Fixture {
	t.Helper()
	connector, err := postgres.NewConnector(inner, options...)
	Must(t, err)
	other := f.In(t)
	other.DB = sql.OpenDB(connector)
	other.DB.SetMaxIdleConns(0)
	t.Cleanup(func() { Must(t, other.DB.Close()) })
	return other
}

// pgPrepared lists the driver's statements on a pool's one connection.
func pgPrepared(t *testing.T, pool *pgxpool.Pool) (names string) {
	t.Helper()
	Must(t, pool.QueryRow(Background, "SELECT string_agg(name, ' ' ORDER BY name) FROM pg_prepared_statements WHERE name LIKE 'dbsl%'").Scan(&names))
	return names
}

func TestPostgresBorrowsFromThePoolAndLeavesItOpen(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT)
	pool := pgPool(t, f, nil)
	sets := pgOver(t, f, stdlib.GetPoolConnector(pool))
	singles := pgOver(t, f, stdlib.GetPoolConnector(pool), dbsl.WithMemoryTable(false))
	var prepared string
	for round := range 20 {
		sets.Exec(InsertT+Accept, IDs(0, 2*round), "v").Writes(1).InBulk()
		singles.Exec(InsertT+Accept, IDs(0, 2*round+1), "v").Writes(1).RowByRow()
		if round == 1 {
			prepared = pgPrepared(t, pool)
		}
	}
	if now := pgPrepared(t, pool); now != prepared {
		t.Errorf("the connection has prepared %s, and had %s", now, prepared)
	}

	tx := sets.Begin(t)
	tx.Exec(InsertT, IDs(40, 41), "v").Writes(2)
	tx.Exec(InsertT, IDs(41, 42), "v").DuplicateAt(1)
	Must(t, tx.Commit())
	sets.WantQuery("INSERT INTO t VALUES (?, 'v') RETURNING id", []any{IDs(42, 43)}, "42", "43")
	Must(t, sets.DB.Close())
	Must(t, pool.Ping(Background))
	if stat := pool.Stat(); stat.NewConnsCount() != 1 || stat.AcquiredConns() != 0 {
		t.Errorf("the pool has made %d connections and lent %d", stat.NewConnsCount(), stat.AcquiredConns())
	}
	f.WantCount("t", 44)
}

func TestPostgresAsksForAFreshTokenForEachConnection(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT)
	config, err := pgx.ParseConfig(f.DSN)
	Must(t, err)
	token, asked := config.Password, 0
	config.Password = "expired"
	f = pgOver(t, f, stdlib.GetConnector(*config, stdlib.OptionBeforeConnect(func(_ context.Context, c *pgx.ConnConfig) error {
		c.Password = token
		asked++
		return nil
	})))
	f.Exec(InsertT, IDs(1, 2), "v").Writes(2)
	f.Exec(InsertT, IDs(3, 4), "v").Writes(2)
	if asked != 2 {
		t.Errorf("asked for %d tokens, want 2", asked)
	}
}

func TestPostgresRefusesAnotherDriversConnector(t *testing.T) {
	ours, err := dbsl.NewConnector(Postgres.Open(t).DSN)
	Must(t, err)
	for _, inner := range []driver.Connector{ours, nil} {
		if _, err := postgres.NewConnector(inner); err == nil {
			t.Errorf("%v was accepted", inner)
		}
	}
}

// pgTracer notes each query as its text and outcome.
type pgTracer struct{ queries []string }

func (tr *pgTracer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceQueryStartData) context.Context {
	return context.WithValue(ctx, tr, data.SQL)
}

func (tr *pgTracer) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, data pgx.TraceQueryEndData) {
	tr.queries = append(tr.queries, fmt.Sprintf("%s: %s%s", ctx.Value(tr), data.CommandTag, dbsl.SQLState(data.Err)))
}

func TestPostgresTracerSeesEachStatementOnce(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT)
	tracer := new(pgTracer)
	pool := pgPool(t, f, func(c *pgxpool.Config) { c.ConnConfig.Tracer = tracer })
	over := pgOver(t, f, stdlib.GetPoolConnector(pool))
	over.Exec(InsertTableT, Items(1, pgCopied, "v")).Writes(pgCopied)
	over.Exec(InsertTableT, Items(1, 2, "v")).DuplicateAt(1)
	Must(t, pgx.BeginFunc(Background, pool, func(tx pgx.Tx) error {
		pgNative(Background, f, tx, "/* two */ delete FROM t FROM TABLE ?", IDs(1, 2)).Writes(2)
		return pgNative(Background, f, tx, "DELETE FROM t WHERE id = ANY(?)", IDs(1, 3)).Affects(1).Err
	}))
	WantSameRows(t, "traced", tracer.queries, []string{
		fmt.Sprint(InsertTableT, ": INSERT 0 ", pgCopied), InsertTableT + ": 23505",
		"begin: BEGIN", "/* two */ delete FROM t FROM TABLE ?: DELETE 2", "DELETE FROM t WHERE id = ANY($1): DELETE 1", "commit: COMMIT",
	})
}

type pgAddress struct {
	Street string
	Number int
}

type pgPrintedAddress pgAddress

// String is what pgx would store if the type were not registered.
func (pgPrintedAddress) String() string { return `(wrong,0)` }

// pgPennies is a number that pgPenniesCodec stores a hundred times as large.
type pgPennies int64

type pgPenniesCodec struct{ pgtype.Int8Codec }

func (c pgPenniesCodec) PlanEncode(m *pgtype.Map, oid uint32, format int16, value any) pgtype.EncodePlan {
	if _, ok := value.(pgPennies); ok {
		return pgPenniesPlan{c.Int8Codec.PlanEncode(m, oid, format, int64(0))}
	}
	return c.Int8Codec.PlanEncode(m, oid, format, value)
}

type pgPenniesPlan struct{ pgtype.EncodePlan }

func (p pgPenniesPlan) Encode(value any, buffer []byte) ([]byte, error) {
	return p.EncodePlan.Encode(100*int64(value.(pgPennies)), buffer)
}

func TestPostgresEncodesByRegisteredTypes(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TYPE address AS (street text, number int)", "CREATE TYPE mood AS ENUM ('up', 'down')",
		"CREATE TABLE r (id int, home address, others address[], mood mood, doc jsonb, price bigint)")
	pool := pgPool(t, f, func(c *pgxpool.Config) {
		c.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
			for _, name := range []string{"address", "_address", "mood"} {
				loaded, err := conn.LoadType(ctx, name)
				if err != nil {
					return err
				}
				conn.TypeMap().RegisterType(loaded)
			}
			enveloped := func(v any) ([]byte, error) { return json.Marshal(map[string]any{"envelope": v}) }
			conn.TypeMap().RegisterType(&pgtype.Type{Name: "jsonb", OID: pgtype.JSONBOID, Codec: &pgtype.JSONBCodec{Marshal: enveloped, Unmarshal: json.Unmarshal}})
			conn.TypeMap().RegisterType(&pgtype.Type{Name: "int8", OID: pgtype.Int8OID, Codec: pgPenniesCodec{}})
			return nil
		}
	})
	type row struct {
		ID     int
		Home   *pgAddress
		Others []pgAddress
		Mood   NamedString
		Doc    map[string]int
		Price  pgPennies
	}
	kinds := []row{
		{0, &pgAddress{`Elm "St", (rear)`, 7}, []pgAddress{{"", 1}, {`a\b`, 2}}, "up", map[string]int{"a": 1}, 3},
		{1, nil, nil, "down", nil, 0},
	}
	for _, r := range kinds {
		_, err := pool.Exec(Background, "INSERT INTO r VALUES ($1, $2, $3, $4, $5, $6)", r.ID, r.Home, r.Others, r.Mood, r.Doc, r.Price)
		Must(t, err)
	}
	const distinct = "SELECT DISTINCT r::text FROM r ORDER BY 1"
	want := QueryRows(t, f.Plain, distinct)
	if len(want) != 2 || !strings.Contains(want[0], "envelope") || !strings.HasSuffix(want[0], ",300)") {
		t.Fatalf("pgx did not use the codecs: %q", want)
	}
	for _, n := range []int{2, pgCopied} {
		rows := Mapped(IDs(1, n), func(i int) row { return kinds[i%2] })
		pgOver(t, f, stdlib.GetPoolConnector(pool)).Exec("INSERT INTO r FROM TABLE ?", rows).Writes(n).InBulk()
		pgOver(t, f, stdlib.GetPoolConnector(pool), dbsl.WithMemoryTable(false)).Exec("INSERT INTO r FROM TABLE ?", rows).Writes(n)
		pgNative(Background, f, pool, "INSERT INTO r FROM TABLE ?", rows).Writes(n).InBulk()
		f.WantRows(distinct, want...)
	}
	pgNative(Background, f, pool, "INSERT INTO r (id, home) VALUES (2, ?)", []pgPrintedAddress{{"Oak", 1}, {"Ash", 2}}).Writes(2)
	f.WantRows("SELECT home FROM r WHERE id = 2 ORDER BY 1", "(Ash,2)", "(Oak,1)")
}

func TestPostgresTakesLibpqStrings(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT)
	c, err := pgx.ParseConfig(f.DSN)
	Must(t, err)
	dsn := fmt.Sprintf("host=%s port=%d user=%s dbname=%s options='-c search_path=%s'", c.Host, c.Port, c.User, c.Database, c.RuntimeParams["search_path"])
	f.DB = OpenPool(t, dsn+" dbs/db6/dbsl_use_memtab_for_atomic_modify=0 password='"+c.Password+"'")
	f.Exec(InsertT, IDs(1, 2), "v").Writes(2).RowByRow()

	for _, password := range []string{`password='it\'s hunter2'`, `password = hunter2`, `password=a\ hunter2`} {
		_, err := dbsl.NewConnector(dsn + " " + password + " sslmode=nonsense")
		if err == nil || strings.Contains(fmt.Sprintf("%v %#[1]v", err), "hunter2") || !strings.Contains(err.Error(), "sslmode") {
			t.Errorf("%s gave %v", password, err)
		}
	}
}
