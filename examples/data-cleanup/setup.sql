-- Customers with duplicates, and an agent that proposes merges.

CREATE SCHEMA cleanup;

CREATE TABLE cleanup.customers (id int PRIMARY KEY, name text NOT NULL, email text NOT NULL, phone text);
CREATE TABLE cleanup.orders (
    id int PRIMARY KEY, customer_id int NOT NULL REFERENCES cleanup.customers, total numeric NOT NULL);

INSERT INTO cleanup.customers VALUES
    (1, 'Alder Bakery',     'orders@alder.example.com',  NULL),
    (2, 'Alder Bakery Ltd', 'Orders@Alder.example.com ', '555-0101'),
    (3, 'Birch Cycles',     'office@mill.example.com',   '555-0102'),
    (4, 'Birch Cafe',       'office@mill.example.com',   '555-0103'),
    (5, 'Cedar Books',      'shop@cedar.example.com',    NULL);
INSERT INTO cleanup.orders VALUES (101, 1, 40), (102, 2, 75), (103, 3, 220), (104, 4, 18);

-- STABLE, so the agent calls it without asking.
CREATE FUNCTION cleanup.find_duplicates()
RETURNS TABLE (keep_id int, keep_name text, drop_id int, drop_name text) STABLE
BEGIN ATOMIC
    SELECT a.id, a.name, b.id, b.name
    FROM cleanup.customers a
    JOIN cleanup.customers b ON lower(trim(a.email)) = lower(trim(b.email)) AND a.id < b.id
    ORDER BY a.id, b.id;
END;
COMMENT ON FUNCTION cleanup.find_duplicates IS 'Lists pairs of customers with one e-mail address';

-- It writes, so each call waits for a person, who sees the rows that it would change.
CREATE FUNCTION cleanup.merge_customers(keep_id int, drop_id int) RETURNS text
BEGIN ATOMIC
    UPDATE cleanup.orders SET customer_id = keep_id WHERE customer_id = drop_id;
    UPDATE cleanup.customers
    SET phone = coalesce(phone, (SELECT d.phone FROM cleanup.customers d WHERE d.id = drop_id))
    WHERE id = keep_id;
    DELETE FROM cleanup.customers WHERE id = drop_id;
    SELECT 'merged';
END;
COMMENT ON FUNCTION cleanup.merge_customers IS 'Moves one customer''s orders to another, and deletes it';

CREATE FUNCTION cleanup.is_duplicate(keep_id int, drop_id int) RETURNS boolean STABLE
RETURN EXISTS (SELECT FROM cleanup.find_duplicates() d WHERE (d.keep_id, d.drop_id) = ($1, $2));

-- The rows of a check are its violations: here, pairs that are neither merged nor turned down.
CREATE FUNCTION cleanup.undecided_pairs(run_id bigint) RETURNS TABLE (keep_id int, drop_id int)
STABLE LANGUAGE sql AS $$
    SELECT keep_id, drop_id FROM cleanup.find_duplicates()
    EXCEPT
    SELECT (args ->> 'keep_id')::int, (args ->> 'drop_id')::int FROM harness.actions a
    WHERE a.run_id = $1 AND tool = 'merge_customers' AND status = 'rejected'
$$;

SELECT harness.define_tool('find_duplicates', function => 'cleanup.find_duplicates');
SELECT harness.define_tool('merge_customers', function => 'cleanup.merge_customers');
SELECT harness.define_guard('only_duplicates', function => 'cleanup.is_duplicate',
    tools => '{merge_customers}', message => 'Only a pair from find_duplicates can be merged.');
SELECT harness.define_agent('cleanup', model => 'cleanup_model',
    tools => '{find_duplicates,merge_customers}',
    instructions => 'Propose a merge for each pair of duplicates, one at a time. A person decides.',
    contract => '{"success_criteria": [
        {"text": "Every pair was merged or turned down", "function": "cleanup.undecided_pairs"}]}');
