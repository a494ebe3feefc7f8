-- The typeParts of the type whose OID and modifier are the JSON array $1. Each comes before its members.
WITH RECURSIVE part (path, oid, modifier) AS (
    SELECT ARRAY[]::integer[], ($1::json ->> 0)::oid, ($1::json ->> 1)::integer
  UNION ALL
    SELECT part.path || member.place, member.oid, member.modifier
    FROM part JOIN pg_catalog.pg_type t ON t.oid = part.oid, LATERAL (
        SELECT 0, t.typbasetype, t.typtypmod WHERE t.typtype = 'd'
      UNION ALL
        SELECT 0, t.typelem, part.modifier WHERE t.typtype = 'b' AND t.typcategory = 'A'
      UNION ALL
        SELECT attnum, atttypid, atttypmod FROM pg_catalog.pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped
      UNION ALL
        SELECT 0, rngsubtype, -1 FROM pg_catalog.pg_range WHERE rngtypid = t.oid
      UNION ALL
        SELECT 0, rngtypid, -1 FROM pg_catalog.pg_range r
        WHERE t.typtype = 'm' AND to_json(r) ->> 'rngmultitypid' = t.oid::text -- not in every version
    ) AS member (place, oid, modifier)
)
SELECT json_agg(json_build_object(
    'Depth', cardinality(part.path),
    'Kind', t.typtype,
    'Name', format_type(t.oid, part.modifier),
    'OID', t.oid::bigint) ORDER BY part.path)
FROM part JOIN pg_catalog.pg_type t ON t.oid = part.oid
