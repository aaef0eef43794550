# Two people decide one approval at once.  The second waits, and finds the first one's decision.

setup
{
    CREATE TABLE refunds (amount int);
    CREATE FUNCTION refund(amount int) RETURNS void LANGUAGE sql
        AS 'INSERT INTO refunds VALUES (amount)';
    CREATE VIEW asked AS SELECT id, run_id FROM harness.approvals ORDER BY id DESC LIMIT 1;
    DO $$ BEGIN
        PERFORM harness.define_tool('refund', 'refund');
        PERFORM harness.call_tool('refund', json_build_object('amount', 100));
    END $$;
}
teardown
{
    DELETE FROM harness.definition;
    DROP VIEW asked;
    DROP FUNCTION refund;
    DROP TABLE refunds;
}

session ann
setup               { BEGIN; }
step ann_approves   { SELECT harness.approve(id, args => json_build_object('amount', 40)) FROM asked; }
step ann_rejects    { SELECT harness.reject(id) FROM asked; }
step ann_cancels    { SELECT harness.cancel(run_id) FROM asked; }
step ann_commits    { COMMIT; }
step ann_rolls_back { ROLLBACK; }

session bob
step bob_approves   { SELECT harness.approve(id) FROM asked; }
step run_goes_on    { SELECT (harness.drive(run_id)).status FROM asked; TABLE refunds; }

permutation ann_approves bob_approves ann_commits run_goes_on
permutation ann_rejects bob_approves ann_commits run_goes_on
permutation ann_cancels bob_approves ann_commits run_goes_on
permutation ann_approves bob_approves ann_rolls_back run_goes_on
