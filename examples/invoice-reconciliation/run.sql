-- Five invoices arrive: one is right, one too high, one has no order, and one was sent twice.

INSERT INTO payables.invoices (id, supplier, po, amount) VALUES
    (1, 'billing@paper.example.com',   'PO-1', 480),
    (2, 'billing@freight.example.com', 'PO-2', 1350),
    (3, 'billing@paper.example.com',   'PO-9', 60),
    (4, 'billing@tools.example.com',   'PO-3', 95),
    (5, 'billing@tools.example.com',   'PO-3', 95);

SELECT ended.task_id AS invoice, ended.status, ended.answer
FROM harness.runs r, harness.wait(r.id) AS ended
WHERE r.agent = 'payables' ORDER BY r.id;

SELECT id, po, amount, status, note FROM payables.invoices ORDER BY id;
