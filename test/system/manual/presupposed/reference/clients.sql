SELECT harness.define_agent('analyst', model => 'gpt');
SET harness.tenant_setting = 'app.tenant_id';
