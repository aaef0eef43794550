-- What doctor() returns.

CREATE TYPE harness.diagnosis AS (check_name text, status text, finding text, fix text);
COMMENT ON TYPE harness.diagnosis IS 'A row of doctor()';
