-- A shop's support chat, for many tenants.  The model "chat" must exist.
CREATE ROLE chat_app LOGIN;
CREATE ROLE chat_supervisor LOGIN;
SELECT harness.grant_access('chat_app', 'run');
SELECT harness.grant_access('chat_supervisor', 'approve');
GRANT USAGE ON FOREIGN SERVER chat TO chat_app;

SELECT format('ALTER DATABASE %I SET harness.tenant_setting = %L', current_database(), 'app.tenant_id')
\gexec

CREATE SCHEMA chat;

CREATE TABLE chat.orders (
    tenant_id text,
    id        integer,
    customer  text NOT NULL,
    item      text NOT NULL,
    price     numeric NOT NULL,
    refunded  numeric NOT NULL DEFAULT 0 CHECK (refunded BETWEEN 0 AND price),
    PRIMARY KEY (tenant_id, id)
);
INSERT INTO chat.orders VALUES ('acme', 1042, 'ann', 'teapot', 100), ('globex', 1042, 'ann', 'kettle', 60);

ALTER TABLE chat.orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON chat.orders USING (tenant_id = current_setting('app.tenant_id', true));
GRANT USAGE ON SCHEMA chat TO chat_app;
GRANT SELECT, UPDATE (refunded) ON chat.orders TO chat_app;

CREATE FUNCTION chat.refund(customer text, order_id integer, amount numeric) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    IF amount <= 0 THEN
        RAISE 'the amount must be positive';
    END IF;
    UPDATE chat.orders o SET refunded = refunded + amount
    WHERE o.id = order_id AND o.customer = refund.customer;
    IF NOT FOUND THEN
        RAISE 'this customer has no order %', order_id;
    END IF;
    RETURN format('Refunded %s.', amount);
END $$;
COMMENT ON FUNCTION chat.refund IS 'Refund an amount of one of the customer''s orders.';

CREATE FUNCTION chat.is_small(amount numeric) RETURNS boolean IMMUTABLE RETURN amount <= 50;

-- The customer confirms every refund, with a button or by writing.  Above 50, a supervisor is asked next.
SELECT harness.define_tool('refund', function => 'chat.refund', bind => '{"customer": "user_id"}',
    risk => 'medium', confirm => 'typed');
SELECT harness.define_guard('small_refund', 'chat.is_small', tools => '{refund}', on_fail => 'ask',
    message => 'The refund is above 50.');

SELECT harness.define_agent('support', model => 'chat', tools => '{refund,remember,recall}',
    instructions => 'You are a shop''s support. Refund damage that a photo shows. Remember what customers like.');
