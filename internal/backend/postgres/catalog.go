package postgres

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

var (
	//go:embed table.sql
	tableSQL string
	//go:embed types.sql
	typesSQL string
)

// kindView is a view's pg_class.relkind.
const kindView = "v"

// tableFacts is what the catalog says about a table. What any of its partitions has,
// such as a check or a foreign key, counts for the table.
type tableFacts struct {
	OID          uint32
	Schema, Name string
	Kind         string
	// Tree holds the table and all that inherit from it.
	Tree []uint32
	// Reached holds the tables that the actions of foreign keys to it change.
	Reached []uint32
	// Sequences holds those that its defaults name.
	Sequences []uint32
	// Functions holds the users' functions that its defaults, checks, policies and triggers call.
	Functions []functionFacts
	// Domains holds those in its columns' types, at any depth.
	Domains []uint32
	Columns []columnFacts
	Keys    []keyFacts

	// Triggers leaves out those of tables that inherit.
	Triggers []triggerFacts
	// References holds the foreign keys to the table itself.
	References []referenceFacts
	// PartitionedBy holds the columns that choose a partition, and Referenced those that foreign keys refer to.
	PartitionedBy, Referenced []string

	// Encoding is the database's.
	Encoding string

	Readable, Insertable, RowSecurity   bool
	Rules, Inherited, Remote, Partition bool
	Exclusion, Checks, ForeignKeys      bool
	// Cycle says that foreign keys lead back to the table, and PartsRefer that one joins two parts of its tree.
	Cycle, PartsRefer bool
	// OrderedDeletes and OrderedKeyUpdates say that the actions of foreign keys to it reach a trigger or meet each other.
	OrderedDeletes, OrderedKeyUpdates bool
	// Constraints holds the table's own CHECKs and foreign keys by name.
	Constraints map[string]constraintFacts
	// TemporalKeys holds the schema and name of each index of a key WITHOUT OVERLAPS.
	TemporalKeys [][2]string
	// Queries says that a default, a check or a policy may read tables, and DefaultWrites that a default may change some.
	Queries, DefaultWrites bool
	// Altered says that the table changed after the transaction's snapshot, and
	// Outdated that its columns did, so that only their names and types are known.
	Altered, Outdated bool
}

type functionFacts struct {
	OID uint32
	// Digest is that of its definition, which includes its name.
	Digest string
}

type referenceFacts struct {
	Columns, Parent []string
	HasDefault      bool
}

type columnFacts struct {
	Name string
	// OID and Modifier are the declared type.
	OID      uint32
	Modifier int32
	// Declared is that type in SQL, and Default the default's expression.
	Declared, Default string
	// TypeDefault is the type's default if the column has none of its own, and NULL for a domain without one.
	TypeDefault string
	// Identity draws an identity column's next value, if the role may do that itself.
	Identity string
	// KeyDefault is the default of the key column that a view's column shows.
	KeyDefault string
	Type       typeFacts
	NotNull    bool
	// Readable says that the role may select the column, and Writable that it may both insert and update it.
	Readable, Writable bool
	// Counts says that the default draws from a sequence, or may, and Calls that it calls a user's function.
	Counts, Calls             bool
	AlwaysIdentity, Generated bool
	Nondeterministic          bool
	// InExpression says that an index computes something from the column, which may fail.
	InExpression bool
	// Reads holds the columns that a generated one is computed from.
	Reads []string
}

// typeFacts describes a type with its domains taken off.
type typeFacts struct {
	OID      uint32
	Modifier int32
	// Name is the type without a length, and Modified with that of its domain.
	Name, Modified string
	// Rounds says that a modifier rounds values, as it does times and numbers.
	Rounds       bool
	Domain, Enum bool
	// Many says that a value has elements: it is an array or a multirange.
	Many bool
	// Hidden says that it is in a schema which the role may not use, so that no statement can name it.
	Hidden bool
	// Equals is the type's own = in full, if that is not on the search path.
	Equals string
	// Counts says that a domain has a default that calls a function.
	Counts bool
}

type keyFacts struct {
	Schema, Name string
	// Columns holds the key's plain columns, and Reads those in its expressions and condition.
	Columns, Reads                  []string
	Primary, Deferrable, NullsEqual bool
	Partial, Expression, Invalid    bool
	// Parts is backend.Key's.
	Parts []string
	// OnOnePart says that only a partition has the key.
	OnOnePart                  bool
	OwnCollation, OwnOperators bool
}

// readFacts reads a table's catalog entries, with their fingerprint. That is "" if they may
// be out of date, because the transaction reads from an earlier snapshot.
func (u *unit) readFacts(ctx context.Context, name string) (facts *tableFacts, fingerprint string, err error) {
	var answer struct {
		Table       *tableFacts
		Fingerprint string
	}
	sql := strings.Replace(tableSQL, "$fingerprint", fingerprintSQL("ARRAY(SELECT oid FROM cascades UNION TABLE sequences)"), 1)
	err = u.readJSON(ctx, &answer, sql, []byte(name))
	if err != nil {
		return nil, "", err
	}
	facts = answer.Table
	if facts == nil {
		return nil, "", fault.New(fault.NoTable, "table %s does not exist", name)
	}
	err = u.readTypes(ctx, facts.Columns)
	if err == nil && answer.Fingerprint == "" {
		err = u.catchUp(ctx, facts)
	}
	return facts, answer.Fingerprint, err
}

// catchUp compares facts from an old snapshot with a parsed query, since the parser sees the table as it is now.
func (u *unit) catchUp(ctx context.Context, facts *tableFacts) error {
	var live []columnFacts
	err := u.run(ctx, step{
		sql: "SELECT * FROM " + sqltext.Quote(facts.Schema, facts.Name),
		parsed: func(statement *pgconn.StatementDescription) {
			for _, field := range statement.Fields {
				live = append(live, columnFacts{Name: field.Name, OID: field.DataTypeOID, Modifier: field.TypeModifier})
			}
		},
	}, step{sql: alteredSQL(facts), row: func(row [][]byte) { facts.Altered = isTrue(row[0]) }})
	if err != nil || slices.EqualFunc(live, facts.Columns, func(l, c columnFacts) bool {
		return l.Name == c.Name && l.OID == c.Type.OID && l.Modifier == c.Type.Modifier
	}) {
		return err
	}
	facts.Columns, facts.Altered, facts.Outdated = live, true, true
	return u.readTypes(ctx, live)
}

// firstUserOID is the lowest OID that is not built in. Only built-in types are cached, since DDL cannot change them.
const firstUserOID = 16384

// readTypes fills in each column's Type.
func (u *unit) readTypes(ctx context.Context, columns []columnFacts) error {
	var unknown []uint32
	for _, c := range columns {
		if _, ok := u.session.builtinTypes[c.OID]; !ok && !slices.Contains(unknown, c.OID) {
			unknown = append(unknown, c.OID)
		}
	}
	var found map[uint32]typeFacts
	if len(unknown) > 0 {
		list, _ := json.Marshal(unknown) // numbers always marshal
		if err := u.readJSON(ctx, &found, typesSQL, list); err != nil {
			return err
		}
	}
	for i := range columns {
		c := &columns[i]
		c.Type = cmp.Or(u.session.builtinTypes[c.OID], found[c.OID])
		if c.OID < firstUserOID {
			u.session.builtinTypes[c.OID] = c.Type
		}
		c.Type.Modifier = max(c.Type.Modifier, c.Modifier)
	}
	return nil
}

// readJSON runs a catalog query that returns one JSON value. That travels as base64, so client_encoding cannot change it.
//
// Planning it takes several times as long as running it, so it stays prepared. Its argument $1 comes by way
// of a setting, since the server would plan a statement with parameters again for each of its first runs.
func (u *unit) readJSON(ctx context.Context, into any, sql string, argument []byte) error {
	sql = strings.ReplaceAll(sql, "$1", "current_setting('dbsl.argument')")
	sql = "SELECT encode(convert_to(answer::text, 'UTF8'), 'base64') FROM (" + sql + ") AS catalog (answer)"
	var encoded string
	query := step{sql: sql, row: func(row [][]byte) { encoded = string(row[0]) }}
	if !u.session.pooled {
		statement, err := u.keepIn(ctx, u.session.queries, sql)
		if err != nil {
			return u.staleIfSuspect(err)
		}
		query.name = statement.Name
	}
	u.turnOff("jit", "")
	err := u.run(ctx, step{sql: "SELECT set_config('dbsl.argument', $1, true)", values: [][]byte{argument}}, query)
	if State(err) == stateNoStatement { // as after DEALLOCATE ALL
		u.session.deallocateAll(ctx, u.session.queries)
	}
	if err != nil {
		return err
	}
	text, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
