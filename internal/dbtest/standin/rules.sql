-- Db2's rules for values, as far as PostgreSQL can be taught them.
CREATE SCHEMA sysibm;
SET search_path = public, sysibm;

CREATE VIEW sysibm.sysdummy1 AS SELECT 'Y'::varchar(1) AS ibmreqd;

CREATE FUNCTION sysibm.swap_case(name name) RETURNS varchar IMMUTABLE RETURN translate(name::text COLLATE "default",
  'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ', 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz');
CREATE FUNCTION sysibm.hextoraw(digits text) RETURNS bytea IMMUTABLE RETURN decode(digits, 'hex');
CREATE FUNCTION sysibm.hex(value text) RETURNS varchar IMMUTABLE RETURN upper(encode(convert_to(value, 'UTF8'), 'hex'));
CREATE FUNCTION sysibm.hex(value anycompatible) RETURNS varchar STABLE LANGUAGE sql AS 'SELECT sysibm.hex($1::text)';
CREATE FUNCTION sysibm.not_enforced_primary(nulls integer) RETURNS boolean IMMUTABLE RETURN true;
CREATE FUNCTION sysibm.not_enforced_unique(nulls integer) RETURNS boolean IMMUTABLE RETURN true;
CREATE FUNCTION sysibm.deny() RETURNS integer LANGUAGE plpgsql AS $$ BEGIN RAISE insufficient_privilege; END $$;
CREATE FUNCTION sysibm.identity_val_local() RETURNS varchar RETURN lastval();

CREATE FUNCTION sysibm.truth(n smallint) RETURNS boolean IMMUTABLE RETURN n <> 0;
CREATE CAST (smallint AS boolean) WITH FUNCTION sysibm.truth(smallint) AS ASSIGNMENT;
CREATE FUNCTION sysibm.truth(n bigint) RETURNS boolean IMMUTABLE RETURN n <> 0;
CREATE CAST (bigint AS boolean) WITH FUNCTION sysibm.truth(bigint) AS ASSIGNMENT;

-- An assignment or a cast to DECIMAL drops the digits past the scale.
CREATE FUNCTION sysibm.truncated(n numeric, modifier integer) RETURNS numeric IMMUTABLE STRICT
  RETURN pg_catalog."numeric"(trunc(n, (modifier - 4) & 65535), modifier);
UPDATE pg_cast SET castfunc = 'sysibm.truncated'::regproc WHERE castsource = 'numeric'::regtype AND casttarget = 'numeric'::regtype;

-- VARCHAR keeps trailing blanks, and compares and indexes as if it had none.
CREATE FUNCTION sysibm.padded_eq(varchar, varchar) RETURNS boolean LANGUAGE internal IMMUTABLE STRICT AS 'bpchareq';
CREATE FUNCTION sysibm.padded_ne(varchar, varchar) RETURNS boolean LANGUAGE internal IMMUTABLE STRICT AS 'bpcharne';
CREATE FUNCTION sysibm.padded_lt(varchar, varchar) RETURNS boolean LANGUAGE internal IMMUTABLE STRICT AS 'bpcharlt';
CREATE FUNCTION sysibm.padded_le(varchar, varchar) RETURNS boolean LANGUAGE internal IMMUTABLE STRICT AS 'bpcharle';
CREATE FUNCTION sysibm.padded_gt(varchar, varchar) RETURNS boolean LANGUAGE internal IMMUTABLE STRICT AS 'bpchargt';
CREATE FUNCTION sysibm.padded_ge(varchar, varchar) RETURNS boolean LANGUAGE internal IMMUTABLE STRICT AS 'bpcharge';
CREATE FUNCTION sysibm.padded_cmp(varchar, varchar) RETURNS integer LANGUAGE internal IMMUTABLE STRICT AS 'bpcharcmp';
CREATE FUNCTION sysibm.padded_hash(varchar) RETURNS integer LANGUAGE internal IMMUTABLE STRICT AS 'hashbpchar';
CREATE OPERATOR sysibm.= (FUNCTION = padded_eq, LEFTARG = varchar, RIGHTARG = varchar,
  COMMUTATOR = OPERATOR(sysibm.=), RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
CREATE OPERATOR sysibm.<> (FUNCTION = padded_ne, LEFTARG = varchar, RIGHTARG = varchar);
CREATE OPERATOR sysibm.< (FUNCTION = padded_lt, LEFTARG = varchar, RIGHTARG = varchar);
CREATE OPERATOR sysibm.<= (FUNCTION = padded_le, LEFTARG = varchar, RIGHTARG = varchar);
CREATE OPERATOR sysibm.> (FUNCTION = padded_gt, LEFTARG = varchar, RIGHTARG = varchar);
CREATE OPERATOR sysibm.>= (FUNCTION = padded_ge, LEFTARG = varchar, RIGHTARG = varchar);
CREATE OPERATOR CLASS sysibm.padded DEFAULT FOR TYPE varchar USING btree AS
  OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >, FUNCTION 1 padded_cmp(varchar, varchar);
CREATE OPERATOR CLASS sysibm.padded DEFAULT FOR TYPE varchar USING hash AS OPERATOR 1 =, FUNCTION 1 padded_hash(varchar);
