CALL harness.run('support', 'Refund order 1042.');
