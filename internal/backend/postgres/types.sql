-- The typeFacts of each OID in the JSON array $1, by OID.
WITH RECURSIVE chain (declared, oid, modifier, counts) AS (
    SELECT value::oid, value::oid, -1, false FROM json_array_elements_text($1::json)
  UNION ALL
    SELECT chain.declared, t.typbasetype, greatest(chain.modifier, t.typtypmod),
           chain.counts OR coalesce(t.typdefault LIKE '%(%', false)
    FROM chain JOIN pg_catalog.pg_type t ON t.oid = chain.oid
    WHERE t.typtype = 'd'
)
SELECT json_object_agg(chain.declared::bigint, json_build_object(
    'OID', chain.oid::bigint,
    'Modifier', chain.modifier,
    'Name', format_type(chain.oid, -1),
    'Modified', format_type(chain.oid, chain.modifier),
    'Rounds', EXISTS (SELECT FROM pg_catalog.pg_type e WHERE e.oid IN (t.oid, t.typelem) AND e.typcategory IN ('D', 'N', 'T')),
    'Domain', chain.oid <> chain.declared,
    'Enum', t.typtype = 'e',
    'Many', t.typcategory = 'A' OR t.typtype = 'm',
    'Hidden', NOT has_schema_privilege(t.typnamespace, 'USAGE'),
    'Equals', (
      SELECT format('OPERATOR(%s.=)', o.oprnamespace::regnamespace) FROM pg_catalog.pg_operator o
      WHERE (o.oprname, o.oprleft, o.oprright, o.oprnamespace) = ('=', t.oid, t.oid, t.typnamespace) AND NOT pg_operator_is_visible(o.oid)),
    'Counts', chain.counts))
FROM chain LEFT JOIN pg_catalog.pg_type t ON t.oid = chain.oid
WHERE t.typtype IS DISTINCT FROM 'd'
