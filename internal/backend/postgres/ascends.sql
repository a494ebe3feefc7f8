-- A row if the sequence that fills the column $2 of the table $1 only ever counts up, and reading the
-- new rows is harmless. Under SERIALIZABLE that read could make the server refuse another writer.
SELECT 1
FROM pg_catalog.pg_attribute a, pg_catalog.pg_sequence s
WHERE (a.attrelid, a.attname) = ($1, $2) AND s.seqincrement > 0 AND NOT s.seqcycle
  AND current_setting('transaction_isolation') <> 'serializable'
  AND s.seqrelid = ANY (ARRAY(
      SELECT d.objid FROM pg_catalog.pg_depend d -- an identity's
      WHERE (d.refclassid, d.refobjid, d.refobjsubid, d.deptype) = ('pg_catalog.pg_class'::regclass, a.attrelid, a.attnum, 'i')
        AND d.classid = d.refclassid
    UNION ALL
      SELECT d.refobjid FROM pg_catalog.pg_attrdef def, pg_catalog.pg_depend d -- a default's
      WHERE (def.adrelid, def.adnum) = (a.attrelid, a.attnum)
        AND (d.classid, d.objid, d.refclassid) = (def.tableoid, def.oid, 'pg_catalog.pg_class'::regclass)))
