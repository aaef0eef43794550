-- Every object of the extension has a comment.
BEGIN;
SELECT no_plan();

-- The members, and what belongs to them: indexes, constraints, policies and triggers.  Left out is
-- what PostgreSQL makes by itself, such as row and array types, and what needs no words.
CREATE VIEW objects AS
WITH member AS (
    SELECT classid, objid FROM pg_depend
    WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'harness')),
object AS (
    TABLE member
    UNION
    SELECT d.classid, d.objid
    FROM pg_depend d JOIN member m ON (m.classid, m.objid) = (d.refclassid, d.refobjid)
    WHERE d.deptype = 'a')
SELECT o.classid, o.objid, (pg_identify_object(o.classid, o.objid, 0)).*
FROM object o
WHERE NOT EXISTS (SELECT FROM pg_depend d
                  WHERE (d.classid, d.objid, d.objsubid) = (o.classid, o.objid, 0) AND d.deptype = 'i')
  AND o.classid <> 'pg_attrdef'::regclass
  AND NOT EXISTS (SELECT FROM pg_constraint c
                  WHERE (c.tableoid, c.oid) = (o.classid, o.objid) AND c.contype IN ('p', 'n'));

SELECT set_has('SELECT type FROM objects',
               $$SELECT unnest('{schema,table,view,sequence,index,table constraint,policy,trigger,
                                 function,procedure,type,cast,foreign-data wrapper}'::text[])$$,
               'objects of every kind are found');

SELECT is_empty($$
    SELECT type, identity FROM objects o
    WHERE NOT EXISTS (SELECT FROM pg_description d
                      WHERE (d.classoid, d.objoid, d.objsubid) = (o.classid, o.objid, 0))
$$, 'each has a comment');

SELECT isnt(obj_description(oid, 'pg_extension'), NULL, 'and so has the extension')
FROM pg_extension WHERE extname = 'harness';

SELECT finish();
ROLLBACK;
