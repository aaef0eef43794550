-- The deliveries of events to hooks.

CREATE VIEW harness.deliveries WITH (security_invoker) AS
SELECT id, name AS hook, run_id, tenant_id,
       (args ->> 'id')::bigint AS event_id,
       args ->> 'type' AS event_type,
       CASE WHEN status IN ('intended', 'attempted') THEN 'pending'
            WHEN status = 'confirmed' THEN 'delivered'
            ELSE status END AS status,
       attempts, reason_code, reason AS error,
       due_at AS next_attempt_at,
       detail ->> 'key' AS idempotency_key,
       created_at, finished_at
FROM harness.call
WHERE kind = 'hook';
COMMENT ON VIEW harness.deliveries IS 'One row for each event and each hook that wanted it';

CREATE FUNCTION harness.redeliver(
    hook     text DEFAULT NULL,
    run      bigint DEFAULT NULL,
    delivery bigint DEFAULT NULL
) RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'harness_redeliver';
COMMENT ON FUNCTION harness.redeliver IS
    'Has the failed and waiting deliveries that match tried again now, and counts them';
