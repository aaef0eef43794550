-- The shop that the manual's examples speak of.

CREATE EXTENSION harness;
CREATE ROLE app;

CREATE SCHEMA shop;
CREATE TABLE shop.households (id int PRIMARY KEY, changes int NOT NULL DEFAULT 0);
CREATE TABLE shop.customers (id int PRIMARY KEY, household int, iban text);
CREATE TABLE shop.orders (id int PRIMARY KEY, customer int, total numeric);
CREATE TABLE shop.refunds (customer int, amount numeric, created_at timestamptz DEFAULT now());
CREATE TABLE shop.chargebacks (customer int, is_open boolean);
CREATE TABLE shop.tickets (id int PRIMARY KEY, org_id text, body text, reply text);
INSERT INTO shop.households VALUES (7);
INSERT INTO shop.customers VALUES (8812, 7);
INSERT INTO shop.orders VALUES (1042, 8812, 120);

CREATE FUNCTION shop.find_order(order_id int) RETURNS shop.orders STABLE
    RETURN (SELECT o FROM shop.orders o WHERE id = order_id);
CREATE FUNCTION shop.issue_refund(customer_id int, amount numeric, currency text DEFAULT 'EUR') RETURNS void
BEGIN ATOMIC
    INSERT INTO shop.refunds VALUES (customer_id, amount);
END;

SELECT harness.define_model('gpt', replies => '["Done."]', price => '{"input": 0, "output": 0}');
SELECT harness.define_tool('find_order', function => 'shop.find_order');
SELECT harness.define_tool('issue_refund', function => 'shop.issue_refund', risk => 'low');
SELECT harness.define_agent('support', model => 'gpt', tools => '{find_order,issue_refund}');
