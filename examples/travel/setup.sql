-- Offers, the rules of an itinerary, and an agent that books one at the agency.

\if :{?url}
\else
    \set url http://127.0.0.1:8601
\endif

CREATE SCHEMA travel;

-- A stay starts at the check-in that was agreed, and ends at check-out.
CREATE TABLE travel.offers (
    id text PRIMARY KEY, kind text NOT NULL, name text NOT NULL,
    starts timestamp NOT NULL, ends timestamp NOT NULL, price numeric NOT NULL);

INSERT INTO travel.offers VALUES
    ('F1', 'flight', 'Boston to Berlin',     '2027-06-01 01:00', '2027-06-01 14:00', 1400),
    ('H1', 'hotel',  'Berlin, 3 nights',     '2027-06-01 16:00', '2027-06-04 08:00',  600),
    ('H2', 'hotel',  'Berlin, 2 nights',     '2027-06-02 15:00', '2027-06-04 08:00',  400),
    ('T1', 'train',  'Berlin to Munich',     '2027-06-04 09:00', '2027-06-04 13:30',  150),
    ('T2', 'train',  'Berlin to Munich',     '2027-06-04 15:00', '2027-06-04 19:30',  180),
    ('M1', 'hotel',  'Munich, 3 nights',     '2027-06-04 15:00', '2027-06-07 08:00',  750),
    ('M2', 'hotel',  'Munich, 2 nights',     '2027-06-05 15:00', '2027-06-07 08:00',  500),
    ('M3', 'hotel',  'Munich suite, 3 nights', '2027-06-04 20:00', '2027-06-07 08:00', 1800),
    ('M4', 'hotel',  'Munich, 4 nights',     '2027-06-04 20:15', '2027-06-08 08:00',  900),
    ('R1', 'flight', 'Munich to Boston',     '2027-06-07 12:00', '2027-06-07 21:00', 1500),
    ('R2', 'flight', 'Munich to Boston',     '2027-06-08 12:00', '2027-06-08 21:00', 1300);

CREATE FUNCTION travel.list_offers() RETURNS SETOF travel.offers STABLE
BEGIN ATOMIC SELECT * FROM travel.offers ORDER BY starts; END;
COMMENT ON FUNCTION travel.list_offers IS 'Lists the flights, trains and hotels on offer';

-- What a plan books. A revised plan includes the steps that stay, so the rules see the whole trip.
CREATE FUNCTION travel.itinerary(plan jsonb) RETURNS SETOF travel.offers STABLE
BEGIN ATOMIC
    SELECT o.* FROM jsonb_path_query(plan, '$[*].calls[*] ? (@.tool == "book").args.offer') AS booked
    JOIN travel.offers o ON o.id = booked #>> '{}';
END;

-- The rows of a check are its violations.
CREATE FUNCTION travel.hotel_gaps(plan jsonb) RETURNS TABLE (night date, hotels bigint) STABLE
BEGIN ATOMIC
    SELECT night::date, count(stay.id)
    FROM (SELECT min(ends)::date AS arrival, max(starts)::date AS departure
          FROM travel.itinerary(plan) WHERE kind = 'flight') trip
    CROSS JOIN generate_series(arrival, departure - 1, interval '1 day') AS night
    LEFT JOIN travel.itinerary(plan) stay
        ON stay.kind = 'hotel' AND night >= stay.starts::date AND night < stay.ends::date
    GROUP BY night HAVING count(stay.id) <> 1 ORDER BY night;
END;

CREATE FUNCTION travel.short_transfers(plan jsonb)
RETURNS TABLE (leaving text, reaching text, minutes int) STABLE
BEGIN ATOMIC
    SELECT id, next_id, extract(epoch FROM next_starts - ends) / 60
    FROM (SELECT id, ends, lead(id) OVER trip AS next_id, lead(starts) OVER trip AS next_starts
          FROM travel.itinerary(plan) WINDOW trip AS (ORDER BY starts)) legs
    WHERE next_starts < ends + interval '45 minutes';
END;

CREATE FUNCTION travel.overspending(plan jsonb) RETURNS TABLE (total numeric) STABLE
BEGIN ATOMIC SELECT sum(price) FROM travel.itinerary(plan) HAVING sum(price) > 5000; END;

-- The key is sent without quotes, so that it is the same when it is looked up.
CREATE SERVER agency FOREIGN DATA WRAPPER harness
    OPTIONS (api 'http', url :'url', idempotency_format 'bare');

SELECT harness.define_tool('list_offers', function => 'travel.list_offers');
SELECT harness.define_tool('list_bookings', server => 'agency', method => 'GET', path => '/bookings',
    description => 'Lists the bookings and their states', input_schema => '{"type": "object"}');

-- The harness calls these two itself. It fills their arguments from the booking's call and result.
SELECT harness.define_tool('find_booking', server => 'agency', method => 'GET',
    path => '/keys/{idempotency_key}',
    input_schema => '{"type": "object", "required": ["idempotency_key"],
                      "properties": {"idempotency_key": {"type": "string"}}}');
SELECT harness.define_tool('cancel_booking', server => 'agency', method => 'DELETE',
    path => '/bookings/{booking}', idempotent => true,
    input_schema => '{"type": "object", "required": ["booking"],
                      "properties": {"booking": {"type": "string"}}}');

-- Of high risk: it needs a person, who can approve all of a plan's bookings at once.
SELECT harness.define_tool('book', server => 'agency', method => 'POST', path => '/bookings',
    description => 'Books an offer',
    input_schema => '{"type": "object", "required": ["offer"],
                      "properties": {"offer": {"type": "string"}}}',
    idempotent => true, compensate => 'cancel_booking', reconcile => 'find_booking',
    confirmed_if => '$.state == "booked" || $.state == "withdrawn"',
    failed_if => '$.state == "absent" || $.state == "cancelled"');

SELECT harness.define_agent('travel', model => 'travel_model',
    tools => '{list_offers,list_bookings,book,replan}',
    instructions => 'You book trips. Give each booking a step that lists its call, after only the steps '
        'that it depends on. End by looking at the bookings, and replan if one has failed.',
    contract => '{
    "plan": "auto",
    "approve_plan": true,
    "context": [{"tool": "list_offers", "args": {}}],
    "plan_criteria": [
        {"text": "One hotel for every night", "function": "travel.hotel_gaps"},
        {"text": "45 minutes for every transfer", "function": "travel.short_transfers"},
        {"text": "At most 5,000 in all", "function": "travel.overspending"}]}');
