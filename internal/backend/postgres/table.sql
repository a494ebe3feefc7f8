-- The tableFacts of the table that the name $1 means, and their fingerprint.
-- The pg_get_ functions stand only in select lists. In a condition they could run on the rows of
-- other tables, and fail on one that is being dropped.
-- OIDs above 16383 are users'. With 16384 in it, the kept plan would depend on the table that has that OID.
WITH RECURSIVE root (oid) AS (
    SELECT to_regclass($1)::oid
), tree (oid) AS (
    SELECT oid FROM root
  UNION
    SELECT i.inhrelid FROM tree JOIN pg_catalog.pg_inherits i ON i.inhparent = tree.oid
), family (oids) AS (
    SELECT array_agg(oid ORDER BY oid) FROM tree
), referenced (oid, returns) AS (
    -- The tables that foreign keys lead to. A path back matters if it is direct or ends in an action.
    SELECT k.confrelid, true
    FROM family, pg_catalog.pg_constraint k
    WHERE k.conrelid = ANY (family.oids) AND k.contype = 'f'
  UNION
    SELECT k.confrelid, k.confdeltype NOT IN ('a', 'r') OR k.confupdtype NOT IN ('a', 'r')
    FROM referenced JOIN pg_catalog.pg_constraint k ON k.conrelid = referenced.oid AND k.contype = 'f'
), cascades (oid, by_delete, deletes, by_action) AS (
    -- The tables that a change reaches through the actions of foreign keys, whether
    -- it began as a DELETE, whether it arrives as one, and whether it has taken an action.
    SELECT unnest(family.oids), verb.deletes, verb.deletes, false FROM family, (VALUES (true), (false)) AS verb (deletes)
  UNION
    SELECT k.conrelid, cascades.by_delete, cascades.deletes AND k.confdeltype = 'c', true
    FROM cascades JOIN pg_catalog.pg_constraint k ON k.confrelid = cascades.oid AND k.contype = 'f'
    WHERE CASE WHEN cascades.deletes THEN k.confdeltype ELSE k.confupdtype END NOT IN ('a', 'r')
), ordered (by_delete) AS (
    -- There the order of the rows shows to a trigger, or where one foreign key acts on rows that another checks.
    SELECT cascades.by_delete
    FROM cascades JOIN pg_catalog.pg_trigger t ON t.tgrelid = cascades.oid
    WHERE cascades.by_action AND t.tgenabled <> 'D' AND (NOT t.tgisinternal OR t.tgconstraint = 0)
      AND t.tgtype & CASE WHEN cascades.deletes THEN 8 ELSE 16 END <> 0
  UNION
    SELECT cascades.by_delete
    FROM cascades JOIN pg_catalog.pg_constraint k ON k.confrelid = cascades.oid AND k.contype = 'f' AND k.conparentid = 0
    WHERE (k.conrelid, cascades.by_delete) IN (SELECT oid, by_delete FROM cascades)
    GROUP BY cascades.by_delete, k.conrelid
    HAVING count(DISTINCT CASE WHEN cascades.deletes THEN k.confdeltype ELSE k.confupdtype END) > 1
), index_names (oid, object_names) AS (
    -- The names of today, whatever the snapshot. Some versions fail when asked for that of a dropped index.
    SELECT i.indexrelid, CASE WHEN pg_index_has_property(i.indexrelid, 'clusterable') IS NOT NULL
      THEN (pg_identify_object_as_address('pg_catalog.pg_class'::regclass, i.indexrelid, 0)).object_names END
    FROM family JOIN pg_catalog.pg_index i ON i.indrelid = ANY (family.oids) AND i.indisunique
), origins (attnum, source, source_attnum) AS (
    -- The columns that a view's columns show, through any further views.
    SELECT a.attnum, root.oid, a.attnum FROM root JOIN pg_catalog.pg_attribute a ON a.attrelid = root.oid
  UNION
    SELECT origins.attnum, entry[2]::oid, entry[3]::smallint
    FROM origins JOIN pg_catalog.pg_rewrite r ON r.ev_class = origins.source AND r.ev_type = '1',
      regexp_matches(r.ev_action::text, ':resno ([0-9]+) :resname [^{}]* :resorigtbl ([0-9]+) :resorigcol ([0-9]+)', 'g') AS entry
    WHERE entry[1]::integer = origins.source_attnum
), types (oid) AS (
    -- The columns' types that users made, and those within them.
    SELECT a.atttypid FROM root JOIN pg_catalog.pg_attribute a ON a.attrelid = root.oid WHERE a.atttypid > 16383
  UNION
    SELECT part.oid
    FROM types JOIN pg_catalog.pg_type t ON t.oid = types.oid,
      LATERAL (
        VALUES (t.typbasetype), (t.typelem)
        UNION ALL SELECT atttypid FROM pg_catalog.pg_attribute WHERE attrelid = t.typrelid
        UNION ALL SELECT rngsubtype FROM pg_catalog.pg_range WHERE rngtypid = t.oid
      ) AS part (oid)
    WHERE part.oid > 16383
), expressions (class, oid, attnum) AS (
    SELECT d.tableoid, d.oid, d.adnum FROM root JOIN pg_catalog.pg_attrdef d ON d.adrelid = root.oid
  UNION ALL
    -- A domain has its own copy of a default that it inherits.
    SELECT t.tableoid, t.oid, a.attnum
    FROM root JOIN pg_catalog.pg_attribute a ON a.attrelid = root.oid JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
    WHERE NOT a.atthasdef AND t.typdefaultbin IS NOT NULL
  UNION ALL
    SELECT k.tableoid, k.oid, NULL FROM family JOIN pg_catalog.pg_constraint k ON k.conrelid = ANY (family.oids)
  UNION ALL
    SELECT k.tableoid, k.oid, NULL FROM types JOIN pg_catalog.pg_constraint k ON k.contypid = types.oid
  UNION ALL
    SELECT p.tableoid, p.oid, NULL FROM root JOIN pg_catalog.pg_policy p ON p.polrelid = root.oid
    WHERE row_security_active(root.oid)
), uses (attnum, function) AS (
    SELECT e.attnum, d.refobjid
    FROM expressions e JOIN pg_catalog.pg_depend d ON d.classid = e.class AND d.objid = e.oid
    WHERE d.refclassid = 'pg_catalog.pg_proc'::regclass AND d.refobjid NOT IN (SELECT aggfnoid FROM pg_catalog.pg_aggregate)
), sequences (oid) AS (
    -- The defaults name these, and any other relation but the table itself.
    SELECT DISTINCT d.refobjid
    FROM root, expressions e JOIN pg_catalog.pg_depend d ON d.classid = e.class AND d.objid = e.oid
    WHERE e.attnum IS NOT NULL AND d.refclassid = 'pg_catalog.pg_class'::regclass AND d.refobjid <> root.oid
), triggers AS (
    SELECT t.tableoid, t.oid, t.tgrelid, t.tgfoid, t.tgtype, t.tgargs, t.tgattr
    FROM root JOIN pg_catalog.pg_class c ON c.oid = root.oid, family, pg_catalog.pg_trigger t
    WHERE t.tgrelid = ANY (family.oids) AND (t.tgrelid = root.oid OR c.relkind = 'p') AND t.tgenabled <> 'D'
      AND (NOT t.tgisinternal OR t.tgconstraint = 0) -- some versions call a partition's copy internal
      AND t.tgtype & 28 <> 0 -- on INSERT, DELETE or UPDATE
), definitions (oid, definition) AS MATERIALIZED (
    -- They are today's, whatever the snapshot, and need no right to read pg_proc.
    SELECT oid, pg_get_functiondef(oid) FROM (SELECT function FROM uses UNION SELECT tgfoid FROM triggers) AS used (oid)
), functions (oid, definition, language, volatility) AS (
    SELECT oid, definition, head[1], coalesce(head[2], 'VOLATILE')
    FROM definitions, regexp_match(definition, E'\\n LANGUAGE ([^\\n]+)\\n(?: (IMMUTABLE|STABLE))?') AS head
), calls (attnum, volatility, writes) AS (
    -- The expressions' calls of functions that users wrote and that may read tables.
    SELECT uses.attnum, f.volatility, f.definition ~* '[[:<:]](insert|update|delete|merge|execute|perform|call)[[:>:]]'
    FROM uses JOIN functions f ON f.oid = uses.function
    WHERE f.volatility <> 'IMMUTABLE' AND f.language NOT IN ('c', 'internal')
)
SELECT json_build_object(
  'Fingerprint', $fingerprint,
  'Table', (
    SELECT json_build_object(
      'OID', root.oid::bigint,
      'Schema', address.object_names[1],
      'Name', address.object_names[2],
      'Kind', c.relkind,
      'Tree', family.oids::bigint[],
      'Reached', (SELECT array_agg(DISTINCT oid::bigint) FROM cascades WHERE by_action),
      'Sequences', (SELECT array_agg(oid::bigint ORDER BY oid) FROM sequences),
      'Functions', (
        SELECT json_agg(json_build_object('OID', oid::bigint, 'Digest', encode(sha256(convert_to(definition, 'UTF8')), 'hex')) ORDER BY oid)
        FROM definitions),
      'Domains', (SELECT array_agg(t.oid::bigint ORDER BY t.oid) FROM types JOIN pg_catalog.pg_type t ON t.oid = types.oid WHERE t.typtype = 'd'),
      'Readable', has_table_privilege(root.oid, 'SELECT'),
      'RowSecurity', row_security_active(root.oid),
      'Encoding', current_setting('server_encoding'),
      'Insertable', has_table_privilege(root.oid, 'INSERT'),
      'PartitionedBy', (
        SELECT array_agg(DISTINCT a.attname)
        FROM pg_catalog.pg_partitioned_table p JOIN pg_catalog.pg_attribute a ON a.attrelid = p.partrelid
        WHERE p.partrelid = ANY (family.oids) AND (a.attnum = ANY (p.partattrs) OR p.partexprs IS NOT NULL)),
      'Triggers', (
        SELECT jsonb_agg(DISTINCT jsonb_build_object(
          'Type', t.tgtype,
          'Volatile', f.volatility = 'VOLATILE',
          'Body', CASE WHEN f.language = 'plpgsql' THEN source END,
          'Symbol', CASE WHEN f.language IN ('c', 'internal') THEN source END,
          'Arguments', encode(t.tgargs, 'escape'),
          'Calls', EXISTS (
            SELECT FROM pg_catalog.pg_depend d
            WHERE (d.classid, d.objid, d.refclassid) = (t.tableoid, t.oid, 'pg_catalog.pg_proc'::regclass) AND d.refobjid <> f.oid),
          'Columns', (SELECT array_agg(attname ORDER BY attnum) FROM pg_catalog.pg_attribute WHERE attrelid = t.tgrelid AND attnum = ANY (t.tgattr))))
        FROM triggers t JOIN functions f ON f.oid = t.tgfoid,
          -- A definition ends in its source, between dollar quotes that stand nowhere else.
          split_part(f.definition, substring(f.definition FROM E'[$]function[x]*[$](?=\\n$)'), 2) AS source),
      'Rules', EXISTS (
        SELECT FROM pg_catalog.pg_rewrite r WHERE r.ev_class = root.oid AND r.ev_type <> '1' AND r.ev_enabled <> 'D'),
      'Inherited', c.relkind <> 'p' AND cardinality(family.oids) > 1,
      'Remote', EXISTS (SELECT FROM pg_catalog.pg_foreign_table f WHERE f.ftrelid = ANY (family.oids)),
      'Exclusion', EXISTS (SELECT FROM pg_catalog.pg_index i WHERE i.indrelid = ANY (family.oids) AND i.indisexclusion),
      'Partition', c.relispartition,
      'Checks', c.relispartition
        OR EXISTS (SELECT FROM pg_catalog.pg_constraint k WHERE k.conrelid = ANY (family.oids) AND k.contype = 'c')
        OR EXISTS (
          SELECT FROM pg_catalog.pg_attribute part
          JOIN pg_catalog.pg_attribute whole ON whole.attrelid = root.oid AND whole.attname = part.attname
          WHERE part.attrelid = ANY (family.oids) AND part.attnotnull AND NOT whole.attnotnull),
      'ForeignKeys', EXISTS (SELECT FROM referenced),
      'Referenced', (
        SELECT array_agg(DISTINCT a.attname)
        FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_attribute a ON a.attrelid = k.confrelid AND a.attnum = ANY (k.confkey)
        WHERE k.confrelid = ANY (family.oids)),
      'References', (
        SELECT json_agg((
          SELECT json_build_object(
            'Columns', array_agg(child.attname ORDER BY pair.n),
            'Parent', array_agg(parent.attname ORDER BY pair.n),
            'HasDefault', bool_or(child.atthasdef OR child.attidentity <> '' OR child.atttypid > 16383)) -- a domain may have one
          FROM unnest(k.conkey, k.confkey) WITH ORDINALITY AS pair (child, parent, n)
          JOIN pg_catalog.pg_attribute child ON (child.attrelid, child.attnum) = (root.oid, pair.child)
          JOIN pg_catalog.pg_attribute parent ON (parent.attrelid, parent.attnum) = (root.oid, pair.parent)) ORDER BY k.oid)
        FROM pg_catalog.pg_constraint k WHERE k.conrelid = root.oid AND k.confrelid = root.oid),
      'PartsRefer', EXISTS (
        SELECT FROM pg_catalog.pg_constraint k
        WHERE k.conrelid = ANY (family.oids) AND (k.conparentid = 0 OR c.relispartition) AND (k.conrelid, k.confrelid) <> (root.oid, root.oid)
          AND (k.confrelid = ANY (family.oids) OR k.confrelid IN (SELECT pg_partition_ancestors(root.oid)))),
      'OrderedDeletes', EXISTS (SELECT FROM ordered WHERE by_delete),
      'OrderedKeyUpdates', EXISTS (SELECT FROM ordered WHERE NOT by_delete),
      'TemporalKeys', (
        SELECT json_agg(index.object_names ORDER BY i.indexrelid)
        FROM pg_catalog.pg_index i JOIN index_names index ON index.oid = i.indexrelid
        WHERE i.indrelid = ANY (family.oids) AND i.indisexclusion AND i.indisunique),
      'Constraints', (
        SELECT json_object_agg(k.conname, json_build_object(
          'Check', pg_get_expr(k.conbin, k.conrelid),
          'Columns', a.names,
          'Plain', a.plain AND cardinality(a.names) = cardinality(k.conkey)))
        FROM pg_catalog.pg_constraint k, LATERAL (
          SELECT array_agg(attname) AS names, bool_and(attnum > 0 AND attcollation IN (0, 100)) AS plain -- 100 is the default collation
          FROM pg_catalog.pg_attribute WHERE attrelid = k.conrelid AND attnum = ANY (k.conkey)) a
        WHERE k.conrelid = root.oid AND k.contype IN ('c', 'f')),
      'Cycle', EXISTS (
        SELECT FROM referenced
        WHERE returns AND (oid = ANY (family.oids) OR oid IN (SELECT pg_partition_ancestors(root.oid)))),
      'DefaultWrites', EXISTS (SELECT FROM calls WHERE writes),
      -- A volatile default sees the rows before it in the statement; a stable one does not.
      'Queries', EXISTS (SELECT FROM calls WHERE attnum IS NULL OR volatility = 'STABLE')
        OR row_security_active(root.oid) AND EXISTS (
          SELECT FROM pg_catalog.pg_policy p
          WHERE p.polrelid = root.oid AND concat(p.polqual, p.polwithcheck) LIKE '%{SUBLINK%'),
      'Columns', (
        SELECT json_agg(json_build_object(
          'Name', a.attname,
          'OID', a.atttypid::bigint,
          'Modifier', a.atttypmod,
          'Declared', format_type(a.atttypid, a.atttypmod),
          'NotNull', a.attnotnull,
          'Readable', has_column_privilege(root.oid, a.attnum, 'SELECT'),
          'Writable', has_column_privilege(root.oid, a.attnum, 'INSERT') AND has_column_privilege(root.oid, a.attnum, 'UPDATE'),
          'Default', (
            SELECT pg_get_expr(d.adbin, d.adrelid) FROM pg_catalog.pg_attrdef d WHERE d.adrelid = a.attrelid AND d.adnum = a.attnum),
          'TypeDefault', (
            SELECT coalesce(pg_get_expr(t.typdefaultbin, 0), quote_literal(t.typdefault), CASE WHEN t.typtype = 'd' THEN 'NULL' END)
            FROM pg_catalog.pg_type t WHERE t.oid = a.atttypid AND NOT a.atthasdef AND a.attidentity = ''),
          'Counts', a.attidentity <> '' OR a.attnum IN (SELECT attnum FROM calls) OR (
            SELECT pg_get_expr(d.adbin, d.adrelid) LIKE '%nextval(%' FROM pg_catalog.pg_attrdef d
            WHERE d.adrelid = a.attrelid AND d.adnum = a.attnum),
          'Identity', (
            SELECT max(CASE WHEN s.relkind <> 'S' THEN NULL WHEN has_sequence_privilege(s.oid, 'USAGE') THEN format('nextval(''%s''::regclass)', s.oid) END)
            FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_class s ON (s.tableoid, s.oid) = (d.classid, d.objid)
            WHERE a.attidentity <> '' AND (d.refclassid, d.refobjid, d.refobjsubid, d.deptype) = (s.tableoid, a.attrelid, a.attnum, 'i')),
          'Calls', a.attnum IN (SELECT attnum FROM calls),
          'KeyDefault', CASE WHEN c.relkind = 'v' THEN (
            SELECT max(CASE WHEN base.attidentity <> '' THEN 'nextval(0)' ELSE pg_get_expr(d.adbin, d.adrelid) END)
            FROM origins
            JOIN pg_catalog.pg_attribute base ON (base.attrelid, base.attnum) = (origins.source, origins.source_attnum)
            JOIN pg_catalog.pg_index i ON i.indrelid = base.attrelid AND i.indisunique AND base.attnum = ANY (i.indkey)
            LEFT JOIN pg_catalog.pg_attrdef d ON (d.adrelid, d.adnum) = (base.attrelid, base.attnum)
            WHERE origins.attnum = a.attnum) END,
          'AlwaysIdentity', a.attidentity = 'a',
          'Generated', a.attgenerated <> '',
          'InExpression', (
            -- A condition that only compares cannot fail. 16 is boolean, and column 0 the whole row.
            SELECT string_agg(concat(i.indexprs, i.indpred), '') FROM pg_catalog.pg_index i
            WHERE i.indrelid = root.oid AND (i.indexprs IS NOT NULL OR i.indpred::text ~ 'FUNCEXPR|COERCE|:opresulttype (?!16 )')
          ) ~ format(':varattno (0|%s) ', a.attnum),
          'Reads', (
            SELECT array_agg(source.attname ORDER BY source.attnum)
            FROM pg_catalog.pg_attrdef d JOIN pg_catalog.pg_attribute source ON source.attrelid = d.adrelid
            WHERE a.attgenerated <> '' AND d.adrelid = a.attrelid AND d.adnum = a.attnum
              AND d.adbin::text LIKE format('%%:varattno %s %%', source.attnum)),
          'Nondeterministic', (SELECT NOT collisdeterministic FROM pg_catalog.pg_collation WHERE oid = a.attcollation)
        ) ORDER BY a.attnum)
        FROM pg_catalog.pg_attribute a
        WHERE a.attrelid = root.oid AND a.attnum > 0 AND NOT a.attisdropped),
      'Keys', (
        SELECT json_agg(json_build_object(
          'Schema', index.object_names[1],
          'Name', index.object_names[2],
          'Primary', i.indisprimary AND i.indrelid = root.oid,
          'Deferrable', NOT i.indimmediate,
          'NullsEqual', to_json(i) -> 'indnullsnotdistinct', -- not in every version
          'Partial', i.indpred IS NOT NULL,
          'Expression', i.indexprs IS NOT NULL,
          'Invalid', NOT i.indisvalid,
          'OnOnePart', i.indrelid <> root.oid,
          'Columns', parts.names,
          'Reads', (
            SELECT array_agg(a.attname ORDER BY a.attnum) FROM pg_catalog.pg_attribute a
            WHERE a.attrelid = i.indrelid AND a.attnum > 0 AND NOT a.attisdropped
              AND concat(i.indexprs, i.indpred) ~ format(':varattno (0|%s) ', a.attnum)), -- 0 is the whole row
          'Parts', CASE WHEN i.indpred IS NOT NULL OR i.indexprs IS NOT NULL THEN (
            SELECT array_agg(concat(
                pg_get_indexdef(i.indexrelid, n + 1, false),
                (SELECT format(' COLLATE %s.%I', collnamespace::regnamespace, collname) FROM pg_catalog.pg_collation
                 WHERE oid = i.indcollation[n] AND NOT collisdeterministic)) ORDER BY n)
            FROM generate_series(0, i.indnkeyatts - 1) AS n
            HAVING bool_and((SELECT opcdefault FROM pg_catalog.pg_opclass WHERE oid = i.indclass[n]))) END,
          'OwnCollation', parts.own_collation,
          'OwnOperators', parts.own_operators
        ) ORDER BY i.indexrelid)
        FROM pg_catalog.pg_index i JOIN index_names index ON index.oid = i.indexrelid,
          LATERAL (
            SELECT array_agg(a.attname ORDER BY n) AS names,
                   bool_or(i.indcollation[n] <> a.attcollation) AS own_collation,
                   bool_or(NOT (SELECT opcdefault FROM pg_catalog.pg_opclass WHERE oid = i.indclass[n])) AS own_operators
            FROM generate_series(0, i.indnkeyatts - 1) AS n -- which leaves out INCLUDE columns
            JOIN pg_catalog.pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[n]
          ) AS parts
        WHERE i.indrelid = ANY (family.oids) AND i.indisunique
          -- An index that is being built may start to refuse rows at any moment.
          AND i.indislive
          AND (i.indrelid = root.oid
            OR c.relkind = 'p' AND NOT EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhrelid = i.indexrelid))))
    FROM root
    CROSS JOIN family
    CROSS JOIN pg_identify_object_as_address('pg_catalog.pg_class'::regclass, root.oid, 0) AS address
    LEFT JOIN pg_catalog.pg_class c ON c.oid = root.oid
    WHERE root.oid IS NOT NULL))
