-- The directFacts of the table with the OID $1. maySkip is replaced by a condition, which differs by version.
WITH root AS (
    SELECT c.oid, c.relkind, c.relnamespace, c.relname, format('%I.%I', n.nspname, c.relname) AS name, n.nspname
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    WHERE c.oid = $1::oid
), tree (oid) AS (
    SELECT $1::oid UNION SELECT relid::oid FROM pg_partition_tree($1::oid)
), foreign_keys AS (
    -- A key to a partitioned table has a copy for each of that table's partitions, which are left out here.
    SELECT k.*
    FROM tree JOIN pg_catalog.pg_constraint k ON k.conrelid = tree.oid AND k.contype = 'f'
    WHERE NOT EXISTS (
        SELECT FROM pg_catalog.pg_constraint whole WHERE whole.oid = k.conparentid AND whole.conrelid IN (SELECT oid FROM tree))
), sizes (oid, rows) AS (
    -- The statistics give the rows in a page, and the file gives the pages. Without statistics a page counts as 60 rows.
    SELECT wanted.oid, sum(pg_relation_size(c.oid) / current_setting('block_size')::int
        * CASE WHEN c.relpages > 0 AND c.reltuples >= 0 THEN greatest(c.reltuples / c.relpages, 4) ELSE 60 END)::bigint
    FROM (SELECT $1::oid UNION SELECT confrelid FROM foreign_keys) AS wanted (oid),
      LATERAL (SELECT wanted.oid UNION SELECT relid::oid FROM pg_partition_tree(wanted.oid)) AS part (oid)
      JOIN pg_catalog.pg_class c ON c.oid = part.oid
    GROUP BY wanted.oid
)
SELECT json_build_object(
  'Table', root.name,
  'Schema', quote_ident(root.nspname),
  'Rows', (SELECT rows FROM sizes WHERE oid = root.oid),
  'FixedSnapshot', current_setting('transaction_isolation') NOT IN ('read committed', 'read uncommitted'),
  'ChecksNothing', current_setting('session_replication_role') = 'replica',
  'Partitions', (SELECT array_agg(oid::bigint ORDER BY oid) FROM tree),
  'Triggers', (
    SELECT array_agg(t.oid::bigint ORDER BY t.oid)
    FROM tree JOIN pg_catalog.pg_trigger t ON t.tgrelid = tree.oid AND t.tgconstraint = 0 AND t.tgenabled <> 'D'),
  'CannotSkip', CASE
    WHEN NOT (maySkip) THEN 'the role may not set session_replication_role'
    WHEN EXISTS (SELECT FROM tree JOIN pg_catalog.pg_index i ON i.indrelid = tree.oid AND NOT i.indimmediate)
      THEN 'switching the checks off would silence a deferrable key'
    END,
  'CannotDrop', CASE
    WHEN NOT pg_has_role((SELECT relowner FROM pg_catalog.pg_class WHERE oid = root.oid), 'USAGE') THEN 'the role does not own the table'
    WHEN root.relkind = 'p' THEN 'the table is partitioned'
    WHEN EXISTS (
        SELECT FROM pg_catalog.pg_event_trigger
        WHERE evtenabled <> 'D' AND evtevent IN ('ddl_command_start', 'ddl_command_end', 'sql_drop'))
      THEN 'an event trigger would see the DDL'
    END,
  'ForeignKeys', (
    SELECT json_agg(json_build_object(
      'Name', k.conname,
      'Columns', pairs.columns,
      'Matches', pairs.matches,
      'Parent', parent.name,
      'Only', p.relkind <> 'p',
      'ParentRows', (SELECT rows FROM sizes WHERE oid = p.oid),
      'Deferrable', k.condeferrable,
      'Deferred', k.condeferred,
      'CannotCheck', CASE
        WHEN p.oid IN (SELECT oid FROM tree) OR p.oid IN (SELECT pg_partition_ancestors(root.oid)) THEN 'it refers to the table itself'
        WHEN NOT pairs.readable OR NOT has_schema_privilege(p.relnamespace, 'USAGE') THEN 'the role may not read ' || parent.name
        WHEN row_security_active(p.oid) THEN 'row-level security may hide rows of ' || parent.name
        WHEN k.confmatchtype = 'f' AND cardinality(k.conkey) > 1 AND NOT pairs.not_null THEN 'it is MATCH FULL'
        WHEN to_json(k) ->> 'conperiod' = 'true' THEN 'it has a PERIOD' -- not in every version
        END,
      'CannotLock', CASE WHEN NOT has_any_column_privilege(p.oid, 'UPDATE') THEN 'the role may not lock rows of ' || parent.name END,
      'Stays', CASE
        WHEN NOT k.convalidated THEN 'it is NOT VALID'
        WHEN k.conparentid <> 0 OR p.relkind = 'p' THEN 'each partition has a copy of it'
        WHEN NOT pairs.referable THEN 'the role has no right to refer to ' || parent.name
        WHEN row_security_active(root.oid) THEN 'under row-level security the server would still check each row'
        WHEN EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgconstraint = k.oid AND tgenabled <> 'O')
          THEN 'one of its triggers has been disabled or enabled by hand'
        WHEN EXISTS (
            SELECT FROM pg_catalog.pg_depend d
            WHERE (d.refclassid, d.refobjid) = ('pg_catalog.pg_constraint'::regclass, k.oid) AND d.deptype <> 'i')
          THEN 'another object depends on it'
        END,
      'Drop', format('ALTER TABLE %s DROP CONSTRAINT %I', root.name, k.conname),
      'Restore', array_remove(ARRAY[
        format('ALTER TABLE %s ADD CONSTRAINT %I %s', root.name, k.conname, pg_get_constraintdef(k.oid)),
        format('COMMENT ON CONSTRAINT %I ON %s IS ', k.conname, root.name) || quote_literal(obj_description(k.oid, 'pg_constraint'))], NULL)
    ) ORDER BY k.oid)
    FROM foreign_keys k JOIN pg_catalog.pg_class p ON p.oid = k.confrelid,
      LATERAL (SELECT format('%I.%I', nspname, p.relname) FROM pg_catalog.pg_namespace WHERE oid = p.relnamespace) AS parent (name),
      LATERAL (
        -- A match compares as the server's own check does, with the value as its column will store it.
        SELECT array_agg(child.attname ORDER BY pair.n) AS columns,
          json_agg(json_build_object(
            'Column', quote_ident(key.attname),
            'Operator', format('OPERATOR(%s.%s)', o.oprnamespace::regnamespace, o.oprname),
            'Stored', format_type(child.atttypid, child.atttypmod),
            'Left', format_type(o.oprleft, -1),
            'Right', format_type(o.oprright, -1)) ORDER BY pair.n) AS matches,
          bool_and(child.attnotnull) AS not_null,
          bool_and(has_column_privilege(p.oid, key.attnum, 'SELECT')) AS readable,
          bool_and(has_column_privilege(p.oid, key.attnum, 'REFERENCES')) AS referable
        FROM unnest(k.conkey, k.confkey, k.conpfeqop) WITH ORDINALITY AS pair (child, key, operator, n)
        JOIN pg_catalog.pg_attribute child ON (child.attrelid, child.attnum) = (k.conrelid, pair.child)
        JOIN pg_catalog.pg_attribute key ON (key.attrelid, key.attnum) = (p.oid, pair.key)
        JOIN pg_catalog.pg_operator o ON o.oid = pair.operator
      ) AS pairs),
  'Indexes', (
    SELECT json_agg(json_build_object(
      'Name', c.relname,
      'Unique', i.indisunique,
      'Deferrable', NOT i.indimmediate,
      'Ascending', (
        SELECT bool_or(s.correlation > 0.9)
        FROM pg_catalog.pg_stats s JOIN pg_catalog.pg_attribute a ON a.attname = s.attname
        WHERE (s.schemaname, s.tablename, a.attrelid, a.attnum) = (root.nspname, root.relname, root.oid, i.indkey[0])),
      'Stays', CASE
        WHEN NOT (i.indisvalid AND i.indisready AND i.indislive) THEN 'it is not valid'
        WHEN c.relispartition THEN 'it is part of a partitioned table''s index'
        WHEN i.indisexclusion OR NOT i.indimmediate THEN 'it belongs to an exclusion constraint or a deferrable key'
        WHEN am.amname NOT IN ('btree', 'gin') THEN 'a ' || am.amname || ' index is not known to be faster to build'
        WHEN i.indisreplident OR i.indisprimary AND (current_setting('wal_level') = 'logical'
            OR EXISTS (SELECT FROM pg_catalog.pg_publication WHERE puballtables)
            OR EXISTS (SELECT FROM pg_catalog.pg_publication_rel WHERE prrelid = root.oid))
          THEN 'replication identifies the rows by it'
        WHEN EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE conindid = c.oid AND contype = 'f') THEN 'a foreign key refers to it'
        WHEN EXISTS (
            SELECT FROM pg_catalog.pg_depend d
            WHERE (d.refclassid, d.refobjid) = (c.tableoid, c.oid)
              OR (d.refclassid, d.refobjid) = (k.tableoid, k.oid) AND d.objid <> c.oid)
          THEN 'another object depends on it'
        WHEN EXISTS (
            SELECT FROM pg_catalog.pg_depend d
            WHERE (d.classid, d.objid) = (c.tableoid, c.oid)
              AND d.refclassid IN ('pg_catalog.pg_proc'::regclass, 'pg_catalog.pg_extension'::regclass))
          THEN 'it depends on a function of yours or on an extension'
        WHEN EXISTS (SELECT FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attstattarget >= 0)
            OR i.indexprs IS NOT NULL AND EXISTS (SELECT FROM pg_catalog.pg_stats WHERE (schemaname, tablename) = (root.nspname, c.relname))
          THEN 'it has statistics of its own'
        WHEN is_computed AND (current_setting('extra_float_digits')::int < 1 OR current_setting('DateStyle') NOT LIKE 'ISO%')
          THEN 'extra_float_digits or DateStyle may garble its definition'
        WHEN NOT has_schema_privilege(root.relnamespace, 'CREATE') THEN 'the role may not create indexes in the schema'
        WHEN NOT has_tablespace_privilege(s.oid, 'CREATE') THEN 'the role may not create indexes in its tablespace'
        END,
      'Expressions', CASE WHEN is_computed THEN substring(definition FROM ' USING (?:btree|gin) [(].*') END,
      'Drop', CASE WHEN k.oid IS NULL THEN 'DROP INDEX ' || name ELSE format('ALTER TABLE ONLY %s DROP CONSTRAINT %I', root.name, k.conname) END,
      'Restore', array_remove(ARRAY[
        format('SET LOCAL default_tablespace = %L', coalesce(s.spcname, '')),
        definition,
        format('ALTER TABLE ONLY %s ADD CONSTRAINT %I ', root.name, c.relname)
          || CASE k.contype WHEN 'p' THEN 'PRIMARY KEY' WHEN 'u' THEN 'UNIQUE' END || format(' USING INDEX %I', c.relname),
        CASE WHEN i.indisclustered THEN format('ALTER TABLE ONLY %s CLUSTER ON %I', root.name, c.relname) END,
        format('COMMENT ON INDEX %s IS ', name) || quote_literal(obj_description(c.oid, 'pg_class')),
        format('COMMENT ON CONSTRAINT %I ON %s IS ', c.relname, root.name) || quote_literal(obj_description(k.oid, 'pg_constraint'))], NULL)
    ) ORDER BY c.oid)
    FROM pg_catalog.pg_index i
      JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid
      JOIN pg_catalog.pg_am am ON am.oid = c.relam
      LEFT JOIN pg_catalog.pg_tablespace s ON s.oid = c.reltablespace
      LEFT JOIN pg_catalog.pg_constraint k ON k.conrelid = i.indrelid AND k.conindid = c.oid AND k.contype IN ('p', 'u', 'x'),
      LATERAL (
        SELECT format('%I.%I', root.nspname, c.relname), pg_get_indexdef(c.oid), i.indexprs IS NOT NULL OR i.indpred IS NOT NULL
        OFFSET 0 -- or the planner may ask for the definitions of other tables' indexes
      ) AS index (name, definition, is_computed)
    WHERE i.indrelid = root.oid))
FROM root
