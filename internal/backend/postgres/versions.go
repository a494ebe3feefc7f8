package postgres

import (
	"fmt"
	"slices"
	"strings"
)

// catalogs holds the system catalogs that describe a table, each with its column for the table's OID.
var catalogs = [...][2]string{
	{"pg_class", "oid"},
	{"pg_attribute", "attrelid"},
	{"pg_attrdef", "adrelid"},
	{"pg_index", "indrelid"},
	{"pg_constraint", "conrelid"},
	{"pg_trigger", "tgrelid"},
	{"pg_rewrite", "ev_class"},
	{"pg_policy", "polrelid"},
	{"pg_inherits", "inhparent"},
}

func oidsSQL(oids []uint32) string {
	return "'{" + strings.Trim(strings.ReplaceAll(fmt.Sprint(oids), " ", ","), "[]") + "}'::oid[]"
}

// watched returns the table, its partitions, its sequences and the tables that its changes reach.
func (f *tableFacts) watched() []uint32 { return slices.Concat(f.Tree, f.Sequences, f.Reached) }

// versionsSQL is the system columns of each catalog row about the tables in an array, or about their schemas.
func versionsSQL(tables string) string {
	const rowsOf = "SELECT xmin, xmax, ctid FROM pg_catalog.%s WHERE %s = ANY (%s)"
	schemas := "ARRAY(SELECT relnamespace FROM pg_catalog.pg_class WHERE oid = ANY (" + tables + "))"
	selects := []string{fmt.Sprintf(rowsOf, "pg_namespace", "oid", schemas)}
	for _, catalog := range catalogs {
		selects = append(selects, fmt.Sprintf(rowsOf, catalog[0], catalog[1], tables))
	}
	return "(" + strings.Join(selects, " UNION ALL ") + ") AS versions"
}

// fingerprintSQL is a text that changes with any DDL on the tables in an array, and with the role or the
// search path, by which the catalog spells their facts. It is NULL under a snapshot that would hide new DDL.
func fingerprintSQL(tables string) string {
	const session = " || ' ' || hashtextextended(current_user || ' ' || current_setting('search_path'), 0)"
	return "CASE WHEN " + seesCommits + " THEN " + digestSQL(versionsSQL(tables)) + session + " END"
}

// domainFingerprintSQL is a text that a new default or check on one of its domains changes.
func domainFingerprintSQL(facts *tableFacts) string {
	return digestSQL(fmt.Sprintf("(SELECT xmin, ctid FROM pg_catalog.pg_type WHERE oid = ANY (%[1]s)"+
		" UNION ALL SELECT xmin, ctid FROM pg_catalog.pg_constraint WHERE contypid = ANY (%[1]s)) AS versions", oidsSQL(facts.Domains)))
}

// digestSQL adds hashes up, so that the order of the rows does not count.
func digestSQL(versions string) string {
	return "(SELECT concat(sum(hashtextextended(xmin::text || ctid::text, 0))) FROM " + versions + ")"
}

// alteredSQL tells whether the table has changed since the transaction's snapshot.
// A catalog row that has been replaced or deleted shows that in its xmax. A new partition has no visible row, but
// pg_partition_tree lists it. A new index has none either, but makes all indexes together larger than the visible ones.
// Those are measured first, so an index that grows meanwhile can only cause a false alarm.
func alteredSQL(facts *tableFacts) string {
	return "SELECT EXISTS (SELECT FROM " + versionsSQL(oidsSQL(facts.watched())) +
		" WHERE age(xmax) <= age((txid_snapshot_xmin(txid_current_snapshot()) % 4294967296)::text::xid))" +
		fmt.Sprintf(" OR EXISTS (SELECT FROM pg_partition_tree(%d::oid) WHERE relid <> ALL (%s))", facts.OID, oidsSQL(facts.Tree)) +
		" OR EXISTS (SELECT FROM unnest(" + oidsSQL(facts.Tree) + ") AS part" +
		" WHERE (SELECT coalesce(sum(pg_table_size(indexrelid)), 0) FROM pg_catalog.pg_index WHERE indrelid = part) < pg_indexes_size(part))"
}
