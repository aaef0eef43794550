-- On every node: its number, its tenant's data, and the agent.
-- Needs the variables "node" and "tenant".

SELECT harness.set_node(:node);

CREATE SCHEMA shop;
CREATE TABLE shop.orders (
    tenant_id text,
    id        integer,
    refunded  boolean NOT NULL DEFAULT false,
    PRIMARY KEY (tenant_id, id)
);
INSERT INTO shop.orders (tenant_id, id) VALUES (:'tenant', 1), (:'tenant', 2);

CREATE FUNCTION shop.refund(tenant text, order_id integer) RETURNS boolean LANGUAGE sql AS $$
    UPDATE shop.orders SET refunded = true WHERE tenant_id = tenant AND id = order_id
    RETURNING refunded
$$;
COMMENT ON FUNCTION shop.refund IS 'Refunds an order';

SELECT harness.define_tool('refund', function => 'shop.refund', risk => 'high',
    bind => '{"tenant": "tenant_id"}');
SELECT harness.define_agent('support', model => 'shop_model', tools => '{refund}',
    instructions => 'You settle complaints about orders.');

GRANT USAGE ON SCHEMA shop TO shop_app;
GRANT SELECT, UPDATE ON shop.orders TO shop_app;
SELECT harness.grant_access('shop_app', 'run');
SELECT harness.grant_access('shop_manager', 'approve');
