-- On the coordinator: a run for each tenant, one approved and one rejected.

SET ROLE shop_app;
SELECT fleet.start('support', 'Order 1 arrived broken.', '{"tenant_id": "acme", "task_id": "c-1"}') AS acme,
       fleet.start('support', 'Order 1 came late.', '{"tenant_id": "globex", "task_id": "c-1"}') AS globex
\gset
SELECT id, tenant_id, status FROM fleet.wait(:acme)
UNION ALL
SELECT id, tenant_id, status FROM fleet.wait(:globex);

SET ROLE shop_manager;
SELECT id, tenant_id, diff FROM fleet.approvals WHERE status = 'pending' ORDER BY id;
SELECT fleet.approve(id, actor => 'maria') FROM fleet.approvals WHERE run_id = :acme;
SELECT fleet.reject(id, 'Lateness earns no refund.') FROM fleet.approvals WHERE run_id = :globex;

SET ROLE shop_app;
SELECT (fleet.wait(:acme)).status, (fleet.wait(:globex)).status;
SELECT r.id, r.tenant_id, r.status, a.tool, a.status AS action
FROM fleet.runs r JOIN fleet.actions a ON a.run_id = r.id ORDER BY r.id;
SELECT fleet.report(:acme);
