SELECT harness.start('support', 'Later.', jsonb_build_object('tenant_id', 'acme', 'start_at', now() + interval '1 day'));
