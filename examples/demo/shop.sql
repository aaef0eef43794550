-- A small shop, as it was before it had an agent.

CREATE SCHEMA shop;

CREATE TABLE shop.customers (
    id   integer PRIMARY KEY,
    name text NOT NULL
);

CREATE TABLE shop.orders (
    id          integer PRIMARY KEY,
    customer_id integer NOT NULL REFERENCES shop.customers,
    item        text NOT NULL,
    amount_paid numeric(8, 2) NOT NULL,
    status      text NOT NULL DEFAULT 'delivered'
);

CREATE TABLE shop.refunds (
    id       integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    order_id integer NOT NULL REFERENCES shop.orders,
    amount   numeric(8, 2) NOT NULL CHECK (amount > 0),
    made_by  text NOT NULL DEFAULT current_user
);

INSERT INTO shop.customers VALUES (1, 'Ada'), (2, 'Ben');
INSERT INTO shop.orders VALUES
    (1041, 2, 'Wool blanket', 80.00),
    (1042, 1, 'Ceramic teapot', 34.50),
    (1043, 2, 'Desk lamp', 59.00);

CREATE FUNCTION shop.find_order(order_id integer) RETURNS shop.orders STABLE
BEGIN ATOMIC
    SELECT * FROM shop.orders WHERE id = order_id;
END;
COMMENT ON FUNCTION shop.find_order IS 'Looks up an order and the amount paid.';

CREATE FUNCTION shop.issue_refund(order_id integer, amount numeric) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    refundable numeric;
BEGIN
    SELECT o.amount_paid - (SELECT coalesce(sum(r.amount), 0) FROM shop.refunds r WHERE r.order_id = o.id)
    INTO refundable FROM shop.orders o WHERE o.id = issue_refund.order_id;

    IF NOT FOUND THEN
        RAISE EXCEPTION 'there is no order %', order_id;
    ELSIF amount > refundable THEN
        RAISE EXCEPTION 'only % of order % is left to refund', refundable, order_id;
    END IF;

    INSERT INTO shop.refunds (order_id, amount) VALUES (order_id, amount);
    UPDATE shop.orders SET status = CASE amount WHEN refundable THEN 'refunded' ELSE status END
    WHERE id = order_id;
    RETURN format('Refunded $%s for order %s.', round(amount, 2), order_id);
END $$;
COMMENT ON FUNCTION shop.issue_refund IS 'Refunds an amount of money for an order.';

CREATE ROLE helpdesk;
GRANT USAGE ON SCHEMA shop TO helpdesk;
GRANT SELECT ON ALL TABLES IN SCHEMA shop TO helpdesk;
GRANT INSERT ON shop.refunds TO helpdesk;
GRANT UPDATE (status) ON shop.orders TO helpdesk;
