-- Orders, the carrier's tools, and an agent that gets a parcel on its way.

\if :{?url}
\else
    \set url http://127.0.0.1:8602
\endif

CREATE SCHEMA parcels;

CREATE TABLE parcels.orders (
    parcel text PRIMARY KEY, address text NOT NULL, within_days int NOT NULL, signed boolean NOT NULL);
CREATE TABLE parcels.services (name text PRIMARY KEY, days int NOT NULL, signed boolean NOT NULL);

INSERT INTO parcels.orders SELECT 'P' || n, '1 Mill Lane, Leeds', 5, true FROM generate_series(1, 4) n;
INSERT INTO parcels.services VALUES ('standard', 4, true), ('locker', 1, false), ('express', 1, true);

-- Every booking is checked against the whole current order, whatever the latest message left out.
CREATE FUNCTION parcels.fits_order(parcel text, address text, service text) RETURNS boolean STABLE
RETURN EXISTS (SELECT FROM parcels.orders o, parcels.services s
               WHERE (o.parcel, o.address, s.name) = ($1, $2, $3)
                 AND s.days <= o.within_days AND s.signed >= o.signed);

-- calls_of() has every run's calls that happened or may have, and none that was compensated.
CREATE FUNCTION parcels.has_no_delivery(parcel text) RETURNS boolean STABLE LANGUAGE sql AS $$
    SELECT NOT EXISTS (SELECT FROM harness.calls_of('book_delivery', 'parcel', $1))
$$;

-- The answer must repeat what the carrier confirmed.
CREATE FUNCTION parcels.is_confirmed(output jsonb, run_id bigint) RETURNS boolean STABLE LANGUAGE sql AS $$
    SELECT EXISTS (SELECT FROM harness.actions a
                   WHERE a.run_id = $2 AND tool = 'dispatch' AND status = 'confirmed' AND result @> output)
$$;

-- The key is sent without quotes, so that it is the same when it is looked up.
CREATE SERVER carrier FOREIGN DATA WRAPPER harness
    OPTIONS (api 'http', url :'url', idempotency_format 'bare');

SELECT harness.define_tool('collect', server => 'carrier', method => 'POST', path => '/collections',
    description => 'Has the parcel collected', risk => 'low', bind => '{"parcel": "input.parcel"}',
    input_schema => '{"type": "object", "required": ["parcel"], "properties": {"parcel": {"type": "string"}}}');
SELECT harness.define_tool('dispatch', server => 'carrier', method => 'POST', path => '/dispatches',
    description => 'Sends a booked delivery on its way', risk => 'medium',
    input_schema => '{"type": "object", "required": ["delivery"], "properties": {"delivery": {"type": "string"}}}');

SELECT harness.define_tool('find_delivery', server => 'carrier', method => 'GET', path => '/keys/{idempotency_key}',
    input_schema => '{"type": "object", "required": ["idempotency_key"],
                      "properties": {"idempotency_key": {"type": "string"}}}');
SELECT harness.define_tool('cancel_delivery', server => 'carrier', method => 'DELETE', path => '/deliveries/{delivery}',
    input_schema => '{"type": "object", "required": ["delivery"], "properties": {"delivery": {"type": "string"}}}');

-- Not idempotent: if its reply is lost, the harness asks find_delivery, and does not send it again.
SELECT harness.define_tool('book_delivery', server => 'carrier', method => 'POST', path => '/deliveries',
    description => 'Books a delivery: standard (4 days, signed), locker (1 day) or express (1 day, signed)',
    risk => 'low', bind => '{"parcel": "input.parcel"}',
    input_schema => '{"type": "object", "required": ["parcel", "address", "service"], "properties": {
        "parcel": {"type": "string"}, "address": {"type": "string"}, "service": {"type": "string"}}}',
    compensate => 'cancel_delivery', reconcile => 'find_delivery',
    confirmed_if => '$.state == "booked" || $.state == "dispatched"',
    failed_if => '$.state == "absent" || $.state == "cancelled"');

SELECT harness.define_guard('fits_order', function => 'parcels.fits_order', tools => '{book_delivery}',
    message => 'The address, the speed or the signature does not fit the order.');
SELECT harness.define_guard('one_delivery', function => 'parcels.has_no_delivery', tools => '{book_delivery}',
    message => 'The parcel has a delivery already.');

SELECT harness.define_agent('parcels', model => 'parcels_model', tools => '{collect,book_delivery,dispatch}',
    instructions => 'You get a parcel on its way, and say where it is really going.',
    contract => '{
    "constraints": ["The recipient must sign for the parcel."],
    "plan": [
        {"id": "collect", "step": "Have the parcel collected", "allowed_tools": ["collect"]},
        {"id": "book", "step": "Book its delivery", "allowed_tools": ["book_delivery"]},
        {"id": "dispatch", "step": "Dispatch it", "allowed_tools": ["dispatch"]}],
    "output_schema": {"type": "object", "required": ["delivery", "address"],
        "properties": {"delivery": {"type": "string"}, "address": {"type": "string"}}},
    "success_criteria": [{"text": "The carrier confirmed this dispatch", "function": "parcels.is_confirmed"}]}');
