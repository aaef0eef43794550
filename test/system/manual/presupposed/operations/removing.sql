CALL harness.run('support', 'Where is order 1042?');
SELECT harness.start('support', 'And now?', jsonb_build_object('start_at', now() + interval '1 day'));
