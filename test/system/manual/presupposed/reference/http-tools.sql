-- The stub model's port hangs up on a request without a body, which leaves a write in doubt.
CREATE SERVER silent FOREIGN DATA WRAPPER harness OPTIONS (api 'http', url 'https://silent.example');
SELECT harness.define_tool('void_charge', server => 'silent', method => 'DELETE', path => '/charge', risk => 'low');
SELECT harness.define_model('gpt', replies => '[{"tool": "void_charge", "args": {}}, "Done."]');
SELECT harness.define_agent('support', model => 'gpt', tools => '{void_charge}');
CALL harness.run('support', 'Void it.');
CALL harness.run('support', 'Void it.');
SELECT min(id) AS id_812, max(id) AS id_813 FROM harness.actions WHERE status = 'unknown' \gset
