CALL harness.run('onboarding', 'Find the five main friction points in failed onboarding calls.') \gset run_

-- What the model was told about its first answer.
SELECT content FROM harness.messages
WHERE run_id = :run_id AND purpose = 'repair' \g (format=unaligned tuples_only)

SELECT harness.report(:run_id) \g (format=unaligned tuples_only)
