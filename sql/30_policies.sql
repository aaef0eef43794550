-- Who sees which rows.  src/api/access.c has the same rules for the verbs.

-- The inbox has no policy: only the engine reads it.
ALTER TABLE harness.run ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.step ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.call ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.message ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.event ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.queue ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.inbox ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.account ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.ceiling ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.lease ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.memory ENABLE ROW LEVEL SECURITY;

-- The subqueries make each function run once a query, not once a row.
CREATE POLICY readers ON harness.run FOR SELECT USING (
    (SELECT harness.has_access('monitor'))
    OR (started_by = CURRENT_USER::text
        AND started_by_id = (SELECT pg_catalog.to_regrole(pg_catalog.quote_ident(CURRENT_USER)))
        AND (SELECT harness.has_access('run'))
        AND ((SELECT harness.visible_tenant()) IS NULL
             OR tenant_id = (SELECT harness.visible_tenant()))));
COMMENT ON POLICY readers ON harness.run IS
    'For monitors, and the role that started it, within its tenant';

CREATE POLICY readers ON harness.step FOR SELECT USING (
    (SELECT harness.has_access('monitor')) OR EXISTS (SELECT FROM harness.run r WHERE r.id = run_id));
COMMENT ON POLICY readers ON harness.step IS 'For monitors, and whoever sees the run';

-- Hooks belong to admins, so the run's starter sees neither their deliveries nor their errors.
-- An approval of medium risk is confirmed by the run's own user, so approvers do not see it.
CREATE POLICY readers ON harness.call FOR SELECT USING (
    (SELECT harness.has_access('monitor'))
    OR ((kind = 'person' OR status = 'unknown' OR purpose = 'compensate')
        AND detail ->> 'risk_tier' IS DISTINCT FROM 'medium'
        AND (SELECT harness.has_access('approve'))
        AND ((SELECT harness.visible_tenant()) IS NULL
             OR tenant_id = (SELECT harness.visible_tenant())))
    OR (kind <> 'hook' AND EXISTS (SELECT FROM harness.run r WHERE r.id = run_id)));
COMMENT ON POLICY readers ON harness.call IS
    'For monitors; approvers, what they must decide; whoever sees the run, all but deliveries';

CREATE POLICY readers ON harness.message FOR SELECT USING (
    (SELECT harness.has_access('monitor')) OR EXISTS (SELECT FROM harness.run r WHERE r.id = run_id));
COMMENT ON POLICY readers ON harness.message IS 'For monitors, and whoever sees the run';

CREATE POLICY readers ON harness.event FOR SELECT USING (
    (SELECT harness.has_access('monitor'))
    OR ((type LIKE 'approval.%' OR type = 'run.unresolved')
        AND (SELECT harness.has_access('approve'))
        AND (SELECT true FROM harness.call c WHERE c.run_id = event.run_id LIMIT 1))
    OR EXISTS (SELECT FROM harness.run r WHERE r.id = run_id));
COMMENT ON POLICY readers ON harness.event IS
    'For monitors; approvers, those about what they must decide; whoever sees the run';

-- Not EXISTS: the planner might hash all runs for it, which would make stuck_runs slow.
CREATE POLICY readers ON harness.queue FOR SELECT USING (
    (SELECT harness.has_access('monitor')) OR (SELECT true FROM harness.run r WHERE r.id = run_id));
COMMENT ON POLICY readers ON harness.queue IS 'For monitors, and whoever sees the run';

CREATE POLICY readers ON harness.lease FOR SELECT USING (
    (SELECT harness.has_access('monitor')) OR EXISTS (SELECT FROM harness.run r WHERE r.id = run_id));
COMMENT ON POLICY readers ON harness.lease IS 'For monitors, and whoever sees the run';

-- A budget's keys can name customers, so a role that starts runs sees only its own tenant's accounts.
CREATE POLICY readers ON harness.account FOR SELECT USING (
    (SELECT harness.has_access('monitor'))
    OR (run_id IS NULL
        AND tenant_id = (SELECT harness.visible_tenant())
        AND (SELECT harness.has_access('run'))));
COMMENT ON POLICY readers ON harness.account IS
    'For monitors; roles that start runs, their own tenant''s shared budgets';

CREATE POLICY readers ON harness.ceiling FOR SELECT USING (
    (SELECT harness.has_access('monitor'))
    OR EXISTS (SELECT FROM harness.account a WHERE a.budget = ceiling.budget AND a.key IN (
        ceiling.key,
        (SELECT E'\x1f' || pg_catalog.octet_length(t)::text || ':' || t FROM harness.visible_tenant() t) || ceiling.key)));
COMMENT ON POLICY readers ON harness.ceiling IS
    'For monitors, and whoever sees an account of that key';

CREATE POLICY readers ON harness.memory FOR SELECT USING (
    (SELECT harness.has_access('monitor'))
    OR (role = CURRENT_USER::text
        AND role_id = (SELECT pg_catalog.to_regrole(pg_catalog.quote_ident(CURRENT_USER)))
        AND (SELECT harness.has_access('run'))
        AND ((SELECT harness.visible_tenant()) IS NULL
             OR tenant_id = (SELECT harness.visible_tenant()))));
COMMENT ON POLICY readers ON harness.memory IS
    'For monitors, and the role that owns it, within its tenant';

CREATE POLICY readers ON harness.definition FOR SELECT USING (
    (SELECT harness.has_access('monitor')) OR (kind = 'budget' AND (SELECT harness.has_access('run'))));
COMMENT ON POLICY readers ON harness.definition IS
    'For monitors; roles that start runs, the budgets';
