-- Purchase orders, and a trigger that starts one run for each invoice that arrives.

CREATE SCHEMA payables;

CREATE TABLE payables.purchase_orders (number text PRIMARY KEY, supplier text NOT NULL, amount numeric NOT NULL);
CREATE TABLE payables.invoices (
    id       int PRIMARY KEY,
    supplier text NOT NULL,
    po       text,
    amount   numeric NOT NULL,
    status   text NOT NULL DEFAULT 'new' CHECK (status IN ('new', 'matched', 'flagged')),
    note     text
);

INSERT INTO payables.purchase_orders VALUES
    ('PO-1', 'billing@paper.example.com', 480),
    ('PO-2', 'billing@freight.example.com', 1200),
    ('PO-3', 'billing@tools.example.com', 95);

CREATE FUNCTION payables.look_up(invoice_id int) RETURNS jsonb STABLE
RETURN (SELECT jsonb_build_object('invoice', to_jsonb(i), 'order', to_jsonb(o))
        FROM payables.invoices i LEFT JOIN payables.purchase_orders o ON o.number = i.po
        WHERE i.id = invoice_id);
COMMENT ON FUNCTION payables.look_up IS 'Returns the invoice and its purchase order, if it has one';

CREATE FUNCTION payables.mark_matched(invoice_id int) RETURNS text
BEGIN ATOMIC
    UPDATE payables.invoices SET status = 'matched' WHERE id = invoice_id RETURNING status;
END;
COMMENT ON FUNCTION payables.mark_matched IS 'Releases the invoice for payment';

CREATE FUNCTION payables.flag(invoice_id int, reason text) RETURNS text
BEGIN ATOMIC
    UPDATE payables.invoices SET status = 'flagged', note = reason WHERE id = invoice_id RETURNING status;
END;
COMMENT ON FUNCTION payables.flag IS 'Holds the invoice for a person, with the reason';

-- Whatever the model thinks, and however many runs work at once, no order is paid twice.
CREATE FUNCTION payables.may_be_paid(invoice_id int) RETURNS boolean STABLE
RETURN EXISTS (
    SELECT FROM payables.invoices i
    JOIN payables.purchase_orders o ON (o.number, o.supplier, o.amount) = (i.po, i.supplier, i.amount)
    WHERE i.id = invoice_id
      AND NOT EXISTS (SELECT FROM payables.invoices paid WHERE paid.po = i.po AND paid.status = 'matched'));

CREATE FUNCTION payables.is_settled(input jsonb) RETURNS boolean STABLE
RETURN (SELECT status <> 'new' FROM payables.invoices WHERE id = (input ->> 'id')::int);

-- invoice_id is bound: the model never sees it, so a run can touch only its own invoice.
SELECT harness.define_tool(name, function => 'payables.' || name, risk => 'low',
                           bind => '{"invoice_id": "input.id"}')
FROM unnest('{look_up,mark_matched,flag}'::text[]) AS name;

SELECT harness.define_guard('agrees_with_order', function => 'payables.may_be_paid',
    tools => '{mark_matched}',
    message => 'The invoice differs from its purchase order, or the order is already paid.');

SELECT harness.define_agent('payables', model => 'payables_model', tools => '{look_up,mark_matched,flag}',
    instructions => 'Match the invoice if its supplier and amount are those of its order. Otherwise flag it.',
    contract => '{"success_criteria": [
                      {"text": "The invoice is matched or flagged", "function": "payables.is_settled"}],
                  "budget": {"max_tool_calls": 6}}');

-- The run is queued in the transaction of the INSERT. task_id makes it one run for each invoice.
CREATE TRIGGER reconcile AFTER INSERT ON payables.invoices FOR EACH ROW
EXECUTE FUNCTION harness.start_from_trigger(
    'payables', 'Reconcile this invoice.', '{}', '{"task_id": "id", "input": ["id"]}');
