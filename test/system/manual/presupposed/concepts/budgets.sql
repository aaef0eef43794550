SELECT setval('harness.run_id', 41);
CALL harness.run('support', 'Think hard.', '{"tenant_id": "acme", "budget": {"max_tokens": 10}, "on_budget": "pause"}');
