-- Telling a copy of the database from the original.
--
-- Each run records its origin: a random number, which a dump does not carry,
-- mixed with the database's OID, which a template does not pass on.  A standby
-- and pg_upgrade keep both.  A run of another origin was restored or copied.

-- A physical copy also keeps the number and the OID.  To detect one, the row names the
-- server that last advanced the runs; see src/store/server.h.
CREATE TABLE harness.origin (
    seed   bigint NOT NULL,
    era    bigint NOT NULL DEFAULT 0,
    server json,
    secret uuid NOT NULL DEFAULT pg_catalog.gen_random_uuid()
);
ALTER TABLE harness.origin REPLICA IDENTITY FULL;
COMMENT ON TABLE harness.origin IS 'One random number for this installation; not in dumps, so that a restore shows';
COMMENT ON COLUMN harness.origin.secret IS 'Signs the buttons of messages to Slack';
ALTER TABLE harness.origin ENABLE ROW LEVEL SECURITY;
INSERT INTO harness.origin
VALUES (('x' || pg_catalog.right(pg_catalog.gen_random_uuid()::text, 12))::bit(48)::bigint);
