-- The shop of tau-bench's retail domain, and its 16 tools.
--
-- Each task is a tenant.  It reads the initial records through views that lay
-- its own changed copies over them, so all tasks can run at once.

CREATE SCHEMA retail;
SET search_path = retail;

CREATE TABLE initial (
    kind     text,
    id       text,
    position bigint GENERATED ALWAYS AS IDENTITY,
    record   jsonb NOT NULL,
    PRIMARY KEY (kind, id)
);

CREATE TABLE changed (
    tenant text DEFAULT current_setting('app.tenant_id'),
    kind   text,
    id     text,
    record jsonb NOT NULL,
    PRIMARY KEY (tenant, kind, id)
);
ALTER TABLE changed ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON changed USING (tenant = current_setting('app.tenant_id'));

CREATE VIEW records WITH (security_invoker) AS
SELECT kind, id, position, coalesce(changed.record, initial.record) AS record
FROM initial LEFT JOIN changed USING (kind, id);

GRANT USAGE ON SCHEMA retail TO clerk;
GRANT SELECT ON initial, records TO clerk;
GRANT SELECT, INSERT, UPDATE ON changed TO clerk;

-- What the tools share.

CREATE FUNCTION require(condition boolean, complaint text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF condition IS NOT TRUE THEN
        RAISE EXCEPTION '%', complaint;
    END IF;
END $$;

CREATE FUNCTION found(value anyelement, kind text) RETURNS anyelement
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM retail.require(value IS NOT NULL, kind || ' not found');
    RETURN value;
END $$;

CREATE FUNCTION load(kind text, id text) RETURNS jsonb STABLE
RETURN found((SELECT record FROM records r WHERE (r.kind, r.id) = (load.kind, load.id)), kind);

CREATE FUNCTION save(kind text, id text, record jsonb) RETURNS jsonb
BEGIN ATOMIC
    INSERT INTO changed (kind, id, record) VALUES (kind, id, record)
    ON CONFLICT (tenant, kind, id) DO UPDATE SET record = excluded.record
    RETURNING changed.record;
END;

CREATE FUNCTION order_in(order_id text, status text, verb text) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    purchase jsonb := retail.load('order', order_id);
BEGIN
    PERFORM retail.require(purchase->>'status' = status,
                           format('non-%s order cannot be %s', status, verb));
    RETURN purchase;
END $$;

CREATE FUNCTION payment_method(purchase jsonb, method_id text) RETURNS jsonb STABLE
RETURN found(load('user', purchase->>'user_id')->'payment_methods'->method_id, 'payment method');

CREATE FUNCTION is_gift_card(method_id text) RETURNS boolean IMMUTABLE
RETURN strpos(method_id, 'gift_card') > 0;

CREATE FUNCTION can_pay(method jsonb, amount numeric) RETURNS boolean IMMUTABLE
RETURN method->>'source' <> 'gift_card' OR (method->>'balance')::numeric >= amount;

-- Adds a payment or a refund to an order's history; a gift card's balance follows.
CREATE FUNCTION transact(purchase jsonb, type text, amount numeric, method_id text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    owner jsonb := retail.load('user', purchase->>'user_id');
    balance text[] := ARRAY['payment_methods', method_id, 'balance'];
    credit numeric := CASE type WHEN 'refund' THEN amount ELSE -amount END;
BEGIN
    IF retail.is_gift_card(method_id) THEN
        PERFORM retail.save('user', purchase->>'user_id', jsonb_set(
            owner, balance, to_jsonb(round((owner #>> balance)::numeric + credit, 2))));
    END IF;
    RETURN jsonb_insert(purchase, '{payment_history,-1}', jsonb_build_object(
        'transaction_type', type, 'amount', amount, 'payment_method_id', method_id), true);
END $$;

-- The first id that is listed more often than the order has it.
CREATE FUNCTION missing_item(purchase jsonb, item_ids text[]) RETURNS text IMMUTABLE
RETURN (
    SELECT id FROM unnest(item_ids) WITH ORDINALITY AS listed (id, position)
    GROUP BY id
    HAVING count(*) > (SELECT count(*) FROM jsonb_array_elements(purchase->'items') AS line
                       WHERE line->>'item_id' = id)
    ORDER BY min(position) LIMIT 1);

CREATE FUNCTION line_of(purchase jsonb, item_id text) RETURNS integer IMMUTABLE
RETURN (
    SELECT min(position) - 1
    FROM jsonb_array_elements(purchase->'items') WITH ORDINALITY AS lines (line, position)
    WHERE line->>'item_id' = item_id);

CREATE FUNCTION variant(line jsonb, item_id text) RETURNS jsonb STABLE
RETURN load('product', line->>'product_id')->'variants'->item_id;

-- Checks a change of items, and returns what it costs.
CREATE FUNCTION price_difference(purchase jsonb, item_ids text[], new_item_ids text[])
RETURNS numeric LANGUAGE plpgsql STABLE AS $$
DECLARE
    missing text := retail.missing_item(purchase, item_ids);
    difference numeric := 0;
    line jsonb;
    variant jsonb;
BEGIN
    PERFORM retail.require(missing IS NULL, missing || ' not found');
    PERFORM retail.require(cardinality(item_ids) = cardinality(new_item_ids),
                           'the number of items to be exchanged should match');
    FOR i IN 1 .. cardinality(item_ids) LOOP
        line := purchase->'items'->retail.line_of(purchase, item_ids[i]);
        variant := retail.variant(line, new_item_ids[i]);
        PERFORM retail.require((variant->'available')::boolean,
                               format('new item %s not found or available', new_item_ids[i]));
        difference := difference + (variant->'price')::numeric - (line->'price')::numeric;
    END LOOP;
    RETURN round(difference, 2);
END $$;

CREATE FUNCTION sorted(ids text[]) RETURNS text[] IMMUTABLE
RETURN ARRAY(SELECT id FROM unnest(ids) AS id ORDER BY id COLLATE "C");

CREATE FUNCTION with_address(
    record jsonb, address1 text, address2 text, city text, state text, country text, zip text
) RETURNS jsonb STABLE
RETURN jsonb_set(record, '{address}', jsonb_build_object(
    'address1', address1, 'address2', address2, 'city', city, 'state', state,
    'country', country, 'zip', zip));

-- The tools that read.

CREATE FUNCTION find_user_id_by_email(email text) RETURNS text STABLE
RETURN found((
    SELECT id FROM records WHERE kind = 'user' AND lower(record->>'email') = lower(email)
), 'user');

CREATE FUNCTION find_user_id_by_name_zip(first_name text, last_name text, zip text)
RETURNS text STABLE
RETURN found((
    SELECT id FROM records
    WHERE kind = 'user'
      AND lower(record #>> '{name,first_name}') = lower(first_name)
      AND lower(record #>> '{name,last_name}') = lower(last_name)
      AND record #>> '{address,zip}' = zip
    ORDER BY position LIMIT 1
), 'user');

CREATE FUNCTION get_user_details(user_id text) RETURNS jsonb STABLE
RETURN load('user', user_id);

CREATE FUNCTION get_order_details(order_id text) RETURNS jsonb STABLE
RETURN load('order', order_id);

CREATE FUNCTION get_product_details(product_id text) RETURNS jsonb STABLE
RETURN load('product', product_id);

CREATE FUNCTION list_all_product_types() RETURNS json STABLE
RETURN (
    SELECT json_object_agg(record->>'name', id ORDER BY record->>'name' COLLATE "C")
    FROM records WHERE kind = 'product');

CREATE FUNCTION calculate(expression text) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    value numeric;
BEGIN
    PERFORM retail.require(expression ~ '^[-0-9+*/(). ]*$', 'invalid characters in expression');
    -- Spaces keep two operators from opening a comment; casts make division exact.
    EXECUTE 'SELECT ' || regexp_replace(regexp_replace(expression, '[-+*/]', ' \& ', 'g'),
                                        '[0-9.]+', '(\&)::numeric', 'g') INTO value;
    RETURN round(value, greatest(1, min_scale(round(value, 2))));
END $$;

CREATE FUNCTION think(thought text) RETURNS text IMMUTABLE
RETURN '';

CREATE FUNCTION transfer_to_human_agents(summary text) RETURNS text IMMUTABLE
RETURN 'Transfer successful';

-- The tools that write.

CREATE FUNCTION cancel_pending_order(order_id text, reason text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    purchase jsonb := retail.order_in(order_id, 'pending', 'cancelled');
    entry jsonb;
BEGIN
    PERFORM retail.require(reason IN ('no longer needed', 'ordered by mistake'), 'invalid reason');
    FOR entry IN SELECT jsonb_array_elements(purchase->'payment_history') LOOP
        purchase := retail.transact(
            purchase, 'refund', (entry->'amount')::numeric, entry->>'payment_method_id');
    END LOOP;
    RETURN retail.save('order', order_id, purchase || jsonb_build_object(
        'status', 'cancelled', 'cancel_reason', reason));
END $$;

CREATE FUNCTION modify_pending_order_address(
    order_id text, address1 text, address2 text, city text, state text, country text, zip text
) RETURNS jsonb
RETURN save('order', order_id, with_address(
    order_in(order_id, 'pending', 'modified'), address1, address2, city, state, country, zip));

CREATE FUNCTION modify_user_address(
    user_id text, address1 text, address2 text, city text, state text, country text, zip text
) RETURNS jsonb
RETURN save('user', user_id, with_address(
    load('user', user_id), address1, address2, city, state, country, zip));

CREATE FUNCTION modify_pending_order_payment(order_id text, payment_method_id text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    purchase jsonb := retail.order_in(order_id, 'pending', 'modified');
    method jsonb := retail.payment_method(purchase, payment_method_id);
    paid jsonb := purchase->'payment_history'->0;
    amount numeric := paid->'amount';
BEGIN
    PERFORM retail.require(
        jsonb_array_length(purchase->'payment_history') = 1 AND paid->>'transaction_type' = 'payment',
        'there should be exactly one payment for a pending order');
    PERFORM retail.require(paid->>'payment_method_id' <> payment_method_id,
                           'the new payment method should be different from the current one');
    PERFORM retail.require(retail.can_pay(method, amount),
                           'insufficient gift card balance to pay for the order');
    purchase := retail.transact(purchase, 'payment', amount, payment_method_id);
    purchase := retail.transact(purchase, 'refund', amount, paid->>'payment_method_id');
    RETURN retail.save('order', order_id, purchase);
END $$;

CREATE FUNCTION modify_pending_order_items(
    order_id text, item_ids text[], new_item_ids text[], payment_method_id text
) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    purchase jsonb := retail.order_in(order_id, 'pending', 'modified');
    difference numeric := retail.price_difference(purchase, item_ids, new_item_ids);
    line text[];
BEGIN
    PERFORM retail.require(
        retail.can_pay(retail.payment_method(purchase, payment_method_id), difference),
        'insufficient gift card balance to pay for the new item');
    purchase := retail.transact(purchase, CASE WHEN difference > 0 THEN 'payment' ELSE 'refund' END,
                                abs(difference), payment_method_id);
    FOR i IN 1 .. cardinality(item_ids) LOOP
        line := ARRAY['items', retail.line_of(purchase, item_ids[i])::text];
        purchase := jsonb_set(purchase, line, (purchase #> line)
            || (retail.variant(purchase #> line, new_item_ids[i]) - 'available'));
    END LOOP;
    RETURN retail.save('order', order_id, purchase || '{"status": "pending (item modified)"}');
END $$;

CREATE FUNCTION exchange_delivered_order_items(
    order_id text, item_ids text[], new_item_ids text[], payment_method_id text
) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    purchase jsonb := retail.order_in(order_id, 'delivered', 'exchanged');
    difference numeric := retail.price_difference(purchase, item_ids, new_item_ids);
BEGIN
    PERFORM retail.require(
        retail.can_pay(retail.payment_method(purchase, payment_method_id), difference),
        'insufficient gift card balance to pay for the price difference');
    RETURN retail.save('order', order_id, purchase || jsonb_build_object(
        'status', 'exchange requested',
        'exchange_items', retail.sorted(item_ids),
        'exchange_new_items', retail.sorted(new_item_ids),
        'exchange_payment_method_id', payment_method_id,
        'exchange_price_difference', difference));
END $$;

CREATE FUNCTION return_delivered_order_items(
    order_id text, item_ids text[], payment_method_id text
) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    purchase jsonb := retail.order_in(order_id, 'delivered', 'returned');
BEGIN
    PERFORM retail.payment_method(purchase, payment_method_id);
    PERFORM retail.require(
        retail.is_gift_card(payment_method_id)
            OR payment_method_id = purchase #>> '{payment_history,0,payment_method_id}',
        'payment method should be either the original payment method or a gift card');
    PERFORM retail.require(retail.missing_item(purchase, item_ids) IS NULL, 'some item not found');
    RETURN retail.save('order', order_id, purchase || jsonb_build_object(
        'status', 'return requested',
        'return_items', retail.sorted(item_ids),
        'return_payment_method_id', payment_method_id));
END $$;

RESET search_path;
