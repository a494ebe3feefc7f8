package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// sequenceUse is a sequence that fills a column, and the table whose rows it fills: the loaded one, or a partition of that.
type sequenceUse struct{ sequence, table string }

// advanceSequences keeps later rows from drawing the ids that --keep-ids has stored.
func (l *loader) advanceSequences(ctx context.Context) error {
	if !l.KeepIDs || l.DryRun {
		return nil
	}
	for _, index := range l.columns {
		c := &l.table.Columns[index]
		uses, err := l.table.sequencesOf(ctx, c)
		for i := 0; i < len(uses) && err == nil; i++ {
			err = l.table.advance(ctx, c, uses[i])
		}
		if err != nil {
			return fmt.Errorf("moving the sequence of column %s: %w", c.Name, err)
		}
		mayDraw := strings.Contains(c.Default, "nextval(") || holdsNumbers(c) && (c.Sequence || c.ShowsGeneratedKey)
		if mayDraw && len(uses) == 0 {
			l.summary.Notes = append(l.summary.Notes, fmt.Sprintf(
				"column %s does not take a sequence's values as they are, so none was moved: if one is behind it, call setval", c.Name))
		}
	}
	return nil
}

func holdsNumbers(c *backend.Column) bool {
	return c.Declared.Kind.IsExact()
}

// postgresSequenceUses gives a column's default, or else its domain's, and the sequence that it owns.
// A row may come through any table above or below a partition, and each can have a default of its own.
const postgresSequenceUses = `SELECT family.filled::text, coalesce(pg_catalog.pg_get_expr(d.adbin, d.adrelid), pg_catalog.pg_get_expr(t.typdefaultbin, 0), ''),
		coalesce(pg_catalog.pg_get_serial_sequence(family.member::text, a.attname), '')
	FROM CAST($1::text AS regclass) AS own, LATERAL (
		SELECT own, own, 0
		UNION SELECT relid, own, 0 FROM pg_catalog.pg_partition_ancestors(own)
		UNION SELECT relid, relid, level FROM pg_catalog.pg_partition_tree(own)) AS family (member, filled, level)
	JOIN pg_catalog.pg_attribute a ON a.attrelid = family.member AND a.attname = $2
	JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
	LEFT JOIN pg_catalog.pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
	ORDER BY family.level`

// sequencesOf names each sequence once.
func (t *table) sequencesOf(ctx context.Context, c *backend.Column) (uses []sequenceUse, err error) {
	if !holdsNumbers(c) {
		return nil, nil
	}
	found := [][]string{{t.SQL, c.Default, ""}}
	if t.dialect == sqltext.Postgres {
		found, err = t.queryTexts(ctx, postgresSequenceUses, t.SQL, c.Name)
	}
	for _, row := range found {
		filled, expression, sequence := row[0], row[1], row[2]
		drawn, _ := analyse.NextValueOf(expression)
		sequence = cmp.Or(drawn, sequence)
		if sequence != "" && !slices.ContainsFunc(uses, func(d sequenceUse) bool { return d.sequence == sequence }) {
			uses = append(uses, sequenceUse{sequence, filled})
		}
	}
	return uses, err
}

// These give a sequence's full name, whether it ascends, its range, and SQL for the value that it has reached.
// A sequence that has been restarted has no last value, but may be far from its start.
const (
	postgresSequence = `SELECT seqrelid::regclass::text, seqincrement > 0, seqmin, seqmax,
			CASE WHEN pg_catalog.pg_sequence_last_value(seqrelid) IS NULL
			THEN format('(SELECT last_value::numeric - (%s) FROM %s)', sign(seqincrement), seqrelid::regclass)
			ELSE format('pg_catalog.pg_sequence_last_value(%s)', seqrelid) END
		FROM pg_catalog.pg_sequence WHERE seqrelid = $1::text::regclass`
	// DuckDB looks in the table's schema first. The START in a sequence's SQL is its next value.
	duckDBSequence = `SELECT format('"{}"."{}"."{}"', database_name, schema_name, sequence_name), increment_by > 0, min_value, max_value,
			(regexp_extract(sql, '.* START (-?\d+)', 1)::HUGEINT - sign(increment_by))::VARCHAR
		FROM duckdb_sequences()
		WHERE database_name = $1 AND lower(schema_name) IN (lower($2), 'main') AND lower(sequence_name) = lower($3)
		ORDER BY lower(schema_name) <> lower($2)`
)

func (t *table) describeSequence(ctx context.Context, sequence string) ([][]string, error) {
	if t.dialect == sqltext.Postgres {
		return t.queryTexts(ctx, postgresSequence, sequence)
	}
	own, name, schema := nameOf(t.dialect, t.SQL), nameOf(t.dialect, sequence), t.Schema
	if len(name) > 1 {
		schema = name[len(name)-2].Text
	}
	return t.queryTexts(ctx, duckDBSequence, own[0].Text, schema, name[len(name)-1].Text)
}

// advance moves a sequence on to the furthest stored value that it could give. It never moves one back, as other tables may share it.
func (t *table) advance(ctx context.Context, c *backend.Column, d sequenceUse) error {
	found, err := t.describeSequence(ctx, d.sequence)
	if err != nil {
		return err
	} else if len(found) == 0 {
		return fmt.Errorf("sequence %s was not found", d.sequence)
	}
	name, ascends, least, most, reached := found[0][0], found[0][1], found[0][2], found[0][3], found[0][4]
	furthest, beyond := "max", ">"
	if ascends != "true" {
		furthest, beyond = "min", "<"
	}
	column, literal := sqltext.Quote(c.Name), "'"+strings.ReplaceAll(name, "'", "''")+"'"
	stored := fmt.Sprintf("SELECT CAST(%s(%s) AS BIGINT) AS id FROM %s WHERE %[2]s BETWEEN %[4]s AND %[5]s", furthest, column, d.table, least, most)
	_, err = t.queryTexts(ctx, fmt.Sprintf("SELECT setval(%s, id) FROM (%s) AS kept WHERE id %s %s", literal, stored, beyond, reached))
	return err
}
