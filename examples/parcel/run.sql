-- Four parcels are collected and booked for Leeds. Each run then waits for approval to dispatch.

CREATE TEMPORARY TABLE shipments AS
SELECT parcel, harness.start('parcels', format('Send parcel %s to %s.', parcel, address),
                             jsonb_build_object('input', jsonb_build_object('parcel', parcel))) AS run
FROM parcels.orders ORDER BY parcel;
SELECT parcel, status FROM shipments, harness.wait(run);

-- The customers have moved, and one is now in a hurry.
UPDATE parcels.orders SET address = '9 Quay Street, York';
UPDATE parcels.orders SET within_days = 1 WHERE parcel = 'P2';
SELECT parcel, harness.send(run, 'Deliver it to 9 Quay Street, York'
                                 || CASE parcel WHEN 'P2' THEN ', by tomorrow.' ELSE '.' END)
FROM shipments;
SELECT parcel, status, reason FROM shipments, harness.wait(run);

-- The carrier refused to cancel P4's delivery. A person decides that it stands.
SELECT harness.resolve(id, 'stands') FROM harness.actions
WHERE tool = 'cancel_delivery' AND status = 'failed' AND run_id IN (SELECT run FROM shipments);
SELECT parcel, status FROM shipments, harness.wait(run);

SELECT harness.approve(id) FROM harness.approvals
WHERE status = 'pending' AND run_id IN (SELECT run FROM shipments);
SELECT parcel, status, output FROM shipments, harness.wait(run);

SELECT parcel, tool, status, resolved_by, reason
FROM shipments JOIN harness.actions ON run_id = run ORDER BY parcel, id;
