\echo Use "ALTER EXTENSION harness UPDATE" to load this file. \quit

-- From the last release to this version.  The build puts each part that a line
-- "\i PART" names in its place, with CREATE OR REPLACE for its functions and views.

SET LOCAL search_path = pg_catalog, pg_temp;

-- The application goes on during an update, and takes its locks in any order.
-- In a deadlock PostgreSQL might abort the application's transaction.  So all
-- locks are taken first, and given back before anyone would look for a deadlock.
DO $$
DECLARE
    patience CONSTANT interval := current_setting('deadlock_timeout')::interval / 2;
    old_timeout CONSTANT text := current_setting('lock_timeout');
    give_up_at CONSTANT timestamptz := clock_timestamp() + NULLIF(old_timeout, '0')::interval;
    deadline timestamptz;
    relation regclass;
BEGIN
    LOOP
        deadline := clock_timestamp() + patience;
        BEGIN
            FOR relation IN
                SELECT oid FROM pg_class
                WHERE relnamespace = 'harness'::regnamespace AND relkind IN ('r', 'v') ORDER BY oid
            LOOP
                PERFORM set_config('lock_timeout', GREATEST(
                    1000 * extract(epoch FROM deadline - clock_timestamp()), 1)::bigint::text, true);
                EXECUTE format('LOCK %s', relation);
            END LOOP;
            EXIT;
        EXCEPTION WHEN lock_not_available THEN
            IF clock_timestamp() > give_up_at THEN
                RAISE;
            END IF;
            PERFORM pg_sleep_for(patience);
        END;
    END LOOP;
    PERFORM set_config('lock_timeout', old_timeout, true);
END
$$;

-- The stored data.

UPDATE harness.inbox SET command = json_build_object('verb', 'hook_time', 'ms', command -> 'ms')
WHERE command ->> 'verb' = 'held';

-- Functions and views.

\i sql/65_doctor.sql

-- Access.  A REVOKE here would make all grants on its object part of the extension,
-- so it is made only on the routines that are new, which have no privileges set yet.

DO $$
DECLARE
    routine regprocedure;
BEGIN
    FOR routine IN
        SELECT oid FROM pg_proc WHERE pronamespace = 'harness'::regnamespace AND proacl IS NULL
    LOOP
        EXECUTE format('REVOKE ALL ON ROUTINE %s FROM PUBLIC', routine);
    END LOOP;
END
$$;

CREATE FUNCTION harness.regrant() RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'harness_regrant';
SELECT harness.regrant();
DROP FUNCTION harness.regrant();
