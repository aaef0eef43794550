SELECT setval('harness.run_id', 41);
CALL harness.run('support', 'Where is order 1042?');
