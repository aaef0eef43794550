CALL harness.run('renewals', 'Summarise the renewal risk of this account.',
                 '{"input": {"account_id": 7}}') \gset run_

SELECT output ->> 'risk' AS risk, reason.*
FROM harness.runs, jsonb_to_recordset(output -> 'reasons') AS reason (claim text, source text, quote text)
WHERE id = :run_id;

SELECT harness.report(:run_id) \g (format=unaligned tuples_only)
