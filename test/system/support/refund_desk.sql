-- The shop that the tests of guards, budgets and approvals share.

CREATE TABLE customers (id int PRIMARY KEY, household int NOT NULL, plan text NOT NULL);
CREATE TABLE chargebacks (customer int NOT NULL REFERENCES customers, is_open boolean NOT NULL);
CREATE TABLE refunds (
    id         int PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    customer   int NOT NULL REFERENCES customers,
    amount     numeric NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
GRANT ALL ON customers, chargebacks, refunds TO PUBLIC;

-- Customers 1 to 4 are one household's linked accounts.
INSERT INTO customers SELECT id, 1, 'monthly' FROM generate_series(1, 4) id;
INSERT INTO customers VALUES (5, 2, 'monthly'), (6, 2, 'monthly'), (8812, 3, 'monthly');

CREATE FUNCTION refund(customer_id int, amount numeric) RETURNS jsonb LANGUAGE sql AS $$
    INSERT INTO refunds (customer, amount) VALUES (customer_id, amount)
    RETURNING jsonb_build_object('refunded', amount)
$$;

CREATE FUNCTION change_plan(customer_id int, new_plan text) RETURNS void LANGUAGE sql AS $$
    UPDATE customers SET plan = new_plan WHERE id = customer_id
$$;

CREATE FUNCTION plan_of(customer_id int) RETURNS text LANGUAGE sql STABLE
    RETURN (SELECT plan FROM customers WHERE id = customer_id);

-- At most three refunds in seven days across linked accounts, and none during a chargeback.
CREATE FUNCTION within_policy(customer_id int) RETURNS boolean LANGUAGE sql STABLE AS $$
    WITH linked AS (
        SELECT other.id FROM customers own JOIN customers other USING (household)
        WHERE own.id = customer_id)
    SELECT count(*) < 3
           AND NOT EXISTS (SELECT FROM chargebacks WHERE is_open AND customer IN (TABLE linked))
    FROM refunds WHERE customer IN (TABLE linked) AND created_at > now() - interval '7 days'
$$;

DO $$ BEGIN
    PERFORM harness.define_tool('refund', function => 'refund', risk => 'low');
    PERFORM harness.define_tool('gated_refund', function => 'refund', risk => 'high');
    PERFORM harness.define_tool('change_plan', function => 'change_plan');
    PERFORM harness.define_tool('plan_of', function => 'plan_of');
END $$;
