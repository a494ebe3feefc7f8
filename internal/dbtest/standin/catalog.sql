-- The columns of Db2's catalog views that the back end reads.
CREATE SCHEMA syscat;

CREATE VIEW sysibm.relations AS
SELECT c.oid, c.relkind, c.relrowsecurity, swap_case(n.nspname) AS tabschema, swap_case(c.relname) AS tabname
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p', 'v') AND c.relpersistence <> 't' AND n.nspname NOT IN ('syscat', 'sysibm');

-- A comment of ORGANIZE BY COLUMN stands for that clause. The times are transaction numbers.
CREATE VIEW syscat.tables AS
SELECT tabschema, tabname, CASE relkind WHEN 'v' THEN 'V' ELSE 'T' END AS type,
  NULL::varchar AS base_tabschema, NULL::varchar AS base_tabname,
  CASE obj_description(r.oid, 'pg_class') WHEN 'ORGANIZE BY COLUMN' THEN 'C' ELSE 'R' END AS tableorg,
  'N'::varchar AS temporaltype, CASE WHEN relrowsecurity THEN 'R' ELSE ' ' END AS control, 0 AS secpolicyid,
  2 AS tbspaceid, r.oid::bigint AS tableid,
  (SELECT count(*) FROM pg_constraint WHERE conrelid = r.oid AND contype = 'c') AS checkcount,
  (SELECT count(*) FROM pg_constraint WHERE conrelid = r.oid AND contype = 'f') AS parents,
  (SELECT count(*) FROM pg_constraint WHERE confrelid = r.oid AND contype = 'f') AS children,
  (SELECT count(*) FROM pg_constraint WHERE conrelid = r.oid AND confrelid = r.oid) AS selfrefs,
  r.oid::bigint AS create_time,
  (SELECT sum(xmin::text::bigint)::bigint FROM pg_attribute WHERE attrelid = r.oid) AS alter_time
FROM sysibm.relations r;

CREATE VIEW syscat.triggers AS
SELECT tabschema, tabname, CASE tgtype & 28 WHEN 4 THEN 'I' WHEN 8 THEN 'D' WHEN 16 THEN 'U' ELSE 'M' END AS trigevent,
  CASE tgtype & 66 WHEN 0 THEN 'A' WHEN 2 THEN 'B' ELSE 'I' END AS trigtime
FROM sysibm.relations r JOIN pg_trigger g ON g.tgrelid = r.oid AND NOT g.tgisinternal;

CREATE VIEW syscat.columns AS
SELECT tabschema, tabname, swap_case(attname) AS colname, attnum - 1 AS colno,
  CASE WHEN known.typename IS NULL THEN 'OTHER' ELSE 'SYSIBM  ' END AS typeschema,
  coalesce(known.typename, upper(t.typname)) AS typename,
  CASE WHEN t.typname = 'numeric' THEN (atttypmod - 4) >> 16
       WHEN known.typename IN ('VARCHAR', 'CHARACTER') THEN 4 * (atttypmod - 4)
       WHEN attlen < 0 THEN 2147483647 ELSE attlen END AS length,
  CASE t.typname WHEN 'numeric' THEN (atttypmod - 4) & 65535 WHEN 'timestamp' THEN coalesce(nullif(atttypmod, -1), 6) ELSE 0 END AS scale,
  CASE WHEN t.typcategory = 'S' THEN 'CODEUNITS32' END AS typestringunits,
  CASE WHEN t.typcategory = 'S' THEN nullif(atttypmod, -1) - 4 END AS stringunitslength,
  CASE WHEN t.typcategory = 'S' THEN 1208 ELSE 0 END AS codepage,
  CASE WHEN t.typcategory = 'S' THEN 'IDENTITY' END AS collationname,
  CASE WHEN attnotnull THEN 'N' ELSE 'Y' END AS nulls,
  (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = r.oid AND adnum = attnum AND attgenerated = '') AS "default",
  CASE attidentity WHEN '' THEN 'N' ELSE 'Y' END AS identity,
  CASE WHEN attidentity = 'a' OR attgenerated <> '' THEN 'A' WHEN attidentity = 'd' THEN 'D' ELSE ' ' END AS generated,
  ' '::varchar AS hidden
FROM sysibm.relations r
JOIN pg_attribute ON attrelid = r.oid AND attnum > 0 AND NOT attisdropped
JOIN pg_type t ON t.oid = atttypid
LEFT JOIN (VALUES ('int2', 'SMALLINT'), ('int4', 'INTEGER'), ('int8', 'BIGINT'), ('float4', 'REAL'), ('float8', 'DOUBLE'),
  ('numeric', 'DECIMAL'), ('bool', 'BOOLEAN'), ('bpchar', 'CHARACTER'), ('varchar', 'VARCHAR'), ('text', 'CLOB'),
  ('bytea', 'BLOB'), ('date', 'DATE'), ('time', 'TIME'), ('timestamp', 'TIMESTAMP')) AS known (typname, typename)
  ON known.typname = t.typname AND (atttypmod >= 0 OR t.typname NOT IN ('numeric', 'varchar'));

-- The only partial index is the one that stands for EXCLUDE NULL KEYS.
CREATE VIEW syscat.indexes AS
SELECT tabschema, tabname, tabschema AS indschema, swap_case(c.relname) AS indname, i.indexrelid::bigint AS create_time,
  CASE WHEN indisprimary THEN 'P' WHEN indisunique THEN 'U' ELSE 'D' END AS uniquerule,
  CASE WHEN indpred IS NULL THEN 'Y' ELSE 'N' END AS nullkeys
FROM sysibm.relations r JOIN pg_index i ON i.indrelid = r.oid JOIN pg_class c ON c.oid = i.indexrelid;

CREATE VIEW syscat.indexcoluse AS
SELECT tabschema AS indschema, swap_case(c.relname) AS indname, coalesce(swap_case(attname), 'K00') AS colname, k.colseq,
  CASE WHEN k.colseq > indnkeyatts THEN 'I' ELSE 'A' END AS colorder, CASE k.attnum WHEN 0 THEN 'Y' ELSE 'N' END AS virtual
FROM sysibm.relations r JOIN pg_index i ON i.indrelid = r.oid JOIN pg_class c ON c.oid = i.indexrelid
CROSS JOIN unnest(i.indkey) WITH ORDINALITY AS k (attnum, colseq)
LEFT JOIN pg_attribute a ON a.attrelid = r.oid AND a.attnum = k.attnum;
