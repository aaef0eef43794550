-- A help desk whose tenants share one role.  The model "desk" must exist.
CREATE ROLE desk_app LOGIN;
SELECT harness.grant_access('desk_app', 'run');
SELECT harness.grant_access('desk_app', 'approve');

SELECT format('ALTER DATABASE %I SET harness.tenant_setting = %L', current_database(), 'app.tenant_id')
\gexec

CREATE SCHEMA desk;

-- Once a transaction has set it, the setting stays behind as an empty string.
CREATE FUNCTION desk.tenant() RETURNS text STABLE
    RETURN nullif(current_setting('app.tenant_id', true), '');

CREATE TABLE desk.tickets (
    -- Beyond 2^53, where a JavaScript number would round.
    id        bigint GENERATED ALWAYS AS IDENTITY (START 9007199254740993) PRIMARY KEY,
    tenant_id text NOT NULL DEFAULT desk.tenant(),
    body      text NOT NULL,
    tags      text[] NOT NULL DEFAULT '{}',
    details   jsonb NOT NULL DEFAULT '{}',
    queue     text,
    reply     text,
    UNIQUE (tenant_id, id)
);

CREATE TABLE desk.credits (
    ticket_id bigint PRIMARY KEY,
    tenant_id text NOT NULL DEFAULT desk.tenant(),
    amount    numeric NOT NULL CHECK (amount > 0),
    FOREIGN KEY (tenant_id, ticket_id) REFERENCES desk.tickets (tenant_id, id)
);

ALTER TABLE desk.tickets ENABLE ROW LEVEL SECURITY;
ALTER TABLE desk.credits ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON desk.tickets USING (tenant_id = desk.tenant());
CREATE POLICY tenant ON desk.credits USING (tenant_id = desk.tenant());
GRANT USAGE ON SCHEMA desk TO desk_app;
GRANT SELECT, INSERT, UPDATE ON desk.tickets, desk.credits TO desk_app;

-- The tools and the hook name no tenant: they run as desk_app, under the
-- policies, with the tenant that was set when the ticket was inserted.
CREATE TYPE desk.queue AS ENUM ('billing', 'support');

CREATE FUNCTION desk.route_ticket(ticket_id bigint, queue desk.queue) RETURNS text
BEGIN ATOMIC
    UPDATE desk.tickets SET queue = route_ticket.queue WHERE id = ticket_id
    RETURNING format('Routed to %s', queue);
END;
COMMENT ON FUNCTION desk.route_ticket IS 'Put the ticket in the queue of a team.';

CREATE FUNCTION desk.grant_credit(ticket_id bigint, amount numeric) RETURNS text
BEGIN ATOMIC
    INSERT INTO desk.credits (ticket_id, amount) VALUES (ticket_id, amount)
    RETURNING format('Credited %s', amount);
END;
COMMENT ON FUNCTION desk.grant_credit IS 'Credit an amount to the customer who wrote the ticket.';

CREATE FUNCTION desk.count_tickets() RETURNS bigint STABLE
    RETURN (SELECT count(*) FROM desk.tickets);
COMMENT ON FUNCTION desk.count_tickets IS 'Count the tickets.';

CREATE FUNCTION desk.save_reply(input jsonb, answer text) RETURNS void
BEGIN ATOMIC
    UPDATE desk.tickets SET reply = answer WHERE id = (input ->> 'id')::bigint;
END;

SELECT harness.define_tool('route_ticket', function => 'desk.route_ticket', risk => 'low',
    bind => '{"ticket_id": "input.id"}');
SELECT harness.define_tool('grant_credit', function => 'desk.grant_credit', risk => 'high',
    bind => '{"ticket_id": "input.id"}');
SELECT harness.define_tool('count_tickets', function => 'desk.count_tickets');

SELECT harness.define_agent('triage', model => 'desk', tools => '{route_ticket,grant_credit}',
    instructions => 'Route the ticket, credit a double charge, and answer with a reply to the customer.');
SELECT harness.define_agent('analyst', model => 'desk', tools => '{count_tickets}',
    instructions => 'Answer questions about the help desk.');

SELECT harness.define_hook('save_reply', '{run.completed}', agent => 'triage',
    function => 'desk.save_reply');

CREATE TRIGGER triage AFTER INSERT ON desk.tickets FOR EACH ROW
    EXECUTE FUNCTION harness.start_from_trigger('triage', 'Triage this ticket.', '{}',
        '{"task_id": "id", "input": ["id", "body", "tags", "details"]}');
