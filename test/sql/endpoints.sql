-- The options of servers and user mappings.
\set SHOW_CONTEXT never

CREATE SERVER everything FOREIGN DATA WRAPPER harness OPTIONS (
    api 'openai_chat', url 'https://models.example/openai/?api-version=1', timeout '90 s',
    max_in_flight '8', auth_header 'api-key', headers '{"X-Title": "Shop"}',
    ca_file '/etc/ssl/own.pem', max_tokens_field 'max_completion_tokens');
CREATE SERVER claude FOREIGN DATA WRAPPER harness
    OPTIONS (api 'anthropic', url 'HTTP://[::1]:8080', anthropic_version '2026-10-21');
CREATE SERVER s FOREIGN DATA WRAPPER harness
    OPTIONS (api 'openai_responses', url 'http://models.example/v1');

-- Required, unknown and misplaced options
CREATE SERVER t FOREIGN DATA WRAPPER harness;
CREATE SERVER t FOREIGN DATA WRAPPER harness OPTIONS (api 'anthropic');
ALTER SERVER s OPTIONS (DROP url);
ALTER SERVER s OPTIONS (ADD time_out '5');
ALTER SERVER s OPTIONS (ADD colour 'blue');
ALTER SERVER s OPTIONS (ADD api_key 'sk-secret');
ALTER SERVER s OPTIONS (ADD anthropic_version '2023-06-01');
ALTER SERVER s OPTIONS (ADD max_tokens_field 'max_tokens');
ALTER SERVER s OPTIONS (ADD ca_file '/etc/ssl/own.pem');
ALTER FOREIGN DATA WRAPPER harness OPTIONS (ADD url 'http://models.example');
CREATE FOREIGN TABLE f (a int) SERVER s OPTIONS (path '/a');

-- APIs
ALTER SERVER s OPTIONS (SET api 'openai-chat');
ALTER SERVER s OPTIONS (SET api 'cohere');
ALTER SERVER s OPTIONS (SET api 'gemini', SET url 'http://models.example/v1beta/openai/');
ALTER SERVER s OPTIONS (ADD platform 'vertex');
ALTER SERVER s OPTIONS (SET api 'gemini', ADD platform 'bedrock');
ALTER SERVER s OPTIONS (ADD idempotency_format 'uuid');

-- The APIs of hooks
CREATE SERVER chat FOREIGN DATA WRAPPER harness OPTIONS (api 'slack');
ALTER SERVER chat OPTIONS (ADD url 'https://hooks.slack.com/services/T0/B0/sk-secret');
ALTER SERVER chat OPTIONS (ADD url 'https://chat.example?sk-secret');
ALTER SERVER chat OPTIONS (ADD url 'https://chat.example:8065/');
ALTER SERVER chat OPTIONS (ADD auth_header 'X-Key');
ALTER SERVER chat OPTIONS (SET api 'webhook', ADD auth_header 'X-Key');
ALTER SERVER chat OPTIONS (SET api 'webhook', DROP url);
ALTER SERVER chat OPTIONS (SET api 'otlp', ADD idempotency_format 'bare');
CREATE USER MAPPING FOR PUBLIC SERVER chat OPTIONS (url 'chat.example/sk-secret');
CREATE USER MAPPING FOR PUBLIC SERVER chat OPTIONS (url 'https://me:sk-secret@chat.example/a');
CREATE USER MAPPING FOR PUBLIC SERVER chat OPTIONS (url 'https://chat.example/a?token=sk-secret');
SELECT harness.define_tool('post', server => 'chat', path => '/');
SELECT harness.define_model('chat', server => 'chat');

-- URLs
ALTER SERVER s OPTIONS (SET url 'models.example/v1');
ALTER SERVER s OPTIONS (SET url 'ftp://models.example/v1');
ALTER SERVER s OPTIONS (SET url 'https:///v1');
ALTER SERVER s OPTIONS (SET url 'https://models.example:99999/v1');
ALTER SERVER s OPTIONS (SET url 'https://me:sk-secret@models.example/v1');
ALTER SERVER s OPTIONS (SET url 'https://models.example/v1?alt=json&KEY=sk-secret');
ALTER SERVER s OPTIONS (SET url E'https://models.example/v1\r\nX-Other: 1');
ALTER SERVER s OPTIONS (SET url 'https://models.example/v1#top');
ALTER SERVER s OPTIONS (SET url 'https://models.example/@team/v1?monkey=1');

-- Other values
ALTER SERVER everything OPTIONS (SET timeout 'soon');
ALTER SERVER everything OPTIONS (SET timeout '0');
ALTER SERVER everything OPTIONS (SET timeout '1 year');
ALTER SERVER everything OPTIONS (SET max_in_flight '0');
ALTER SERVER everything OPTIONS (SET max_in_flight 'many');
ALTER SERVER everything OPTIONS (SET auth_header 'Authorization: Bearer sk-secret');
ALTER SERVER everything OPTIONS (SET ca_file 'own.pem');
ALTER SERVER everything OPTIONS (SET max_tokens_field 'max_token');
ALTER SERVER claude OPTIONS (SET anthropic_version E'1\nX-Other: 1');

-- Kinds of auth
ALTER SERVER s OPTIONS (ADD auth 'oath');
ALTER SERVER s OPTIONS (ADD auth 'oauth');
ALTER SERVER s OPTIONS (ADD token_url 'https://id.example/token');
ALTER SERVER s OPTIONS (ADD auth 'oauth', ADD token_url 'id.example/token');
ALTER SERVER s OPTIONS (ADD auth 'google', ADD token_auth 'client_secret_post');
ALTER SERVER s OPTIONS (ADD auth 'google', ADD auth_header 'X-Key');
ALTER SERVER s OPTIONS (ADD auth 'aws');
ALTER SERVER s OPTIONS (ADD auth 'aws', ADD aws_region 'us-east-1', ADD aws_service 'a:b');
ALTER SERVER chat OPTIONS (ADD auth 'aws');
CREATE SERVER bedrock FOREIGN DATA WRAPPER harness
    OPTIONS (api 'anthropic', url 'https://bedrock-runtime.us-east-1.amazonaws.com', auth 'aws');

-- User mappings: no error quotes a value
CREATE USER MAPPING FOR PUBLIC SERVER s OPTIONS (api_key 'sk-secret', headers '{"X-Org": "o"}');
ALTER USER MAPPING FOR PUBLIC SERVER s OPTIONS (ADD apikey 'sk-secret');
ALTER USER MAPPING FOR PUBLIC SERVER s OPTIONS (ADD timeout '5');
ALTER USER MAPPING FOR PUBLIC SERVER s OPTIONS (ADD tenant_keys 'acme=sk-secret');
ALTER USER MAPPING FOR PUBLIC SERVER s OPTIONS (ADD tenant_keys '{"acme": "sk-secret\nX-Other: 1"}');
ALTER USER MAPPING FOR PUBLIC SERVER s OPTIONS (ADD tenant_key_dir 'keys');
ALTER USER MAPPING FOR PUBLIC SERVER s OPTIONS (ADD api_key_env 'KEY');
ALTER USER MAPPING FOR PUBLIC SERVER s OPTIONS (SET api_key '');
ALTER USER MAPPING FOR PUBLIC SERVER s OPTIONS (SET api_key E'sk-secret\r\nX-Other: 1');
ALTER USER MAPPING FOR PUBLIC SERVER s OPTIONS (DROP api_key, ADD api_key_env 'sk-secret');
ALTER USER MAPPING FOR PUBLIC SERVER s OPTIONS (DROP api_key, ADD api_key_file 'sk-secret');
ALTER USER MAPPING FOR PUBLIC SERVER s OPTIONS (SET headers 'X-Org: sk-secret');
ALTER USER MAPPING FOR PUBLIC SERVER s OPTIONS (SET headers '{"X-Org": 7}');
ALTER USER MAPPING FOR PUBLIC SERVER s OPTIONS (SET headers '{"X-Org": "sk-secret\nX-Other: 1"}');
ALTER USER MAPPING FOR PUBLIC SERVER s OPTIONS (SET headers '{"X-Org\r\nX-Other": "1"}');
ALTER USER MAPPING FOR PUBLIC SERVER s OPTIONS (SET headers '{"content-length": "1"}');

-- Files and the environment are the superuser's
CREATE USER MAPPING FOR PUBLIC SERVER claude OPTIONS (api_key_env 'ANTHROPIC_API_KEY');
CREATE USER MAPPING FOR PUBLIC SERVER everything OPTIONS (api_key_file '/run/secrets/key');
CREATE ROLE regress_endpoint_owner;
GRANT USAGE ON FOREIGN DATA WRAPPER harness TO regress_endpoint_owner;
SET ROLE regress_endpoint_owner;
CREATE SERVER own FOREIGN DATA WRAPPER harness
    OPTIONS (api 'openai_chat', url 'https://models.example/v1');
ALTER SERVER own OPTIONS (ADD ca_file '/etc/ssl/own.pem');
CREATE USER MAPPING FOR PUBLIC SERVER own OPTIONS (api_key_env 'OPENAI_API_KEY');
CREATE USER MAPPING FOR PUBLIC SERVER own OPTIONS (api_key_file '/run/secrets/key');
CREATE USER MAPPING FOR PUBLIC SERVER own OPTIONS (tenant_key_dir '/run/secrets');
ALTER SERVER own OPTIONS (ADD auth 'google', ADD token_ca_file '/etc/ssl/own.pem');
CREATE USER MAPPING FOR PUBLIC SERVER own OPTIONS (api_key 'sk-secret');
RESET ROLE;

SELECT srvname, umoptions FROM pg_user_mappings ORDER BY srvname;

SET client_min_messages = warning;
DROP OWNED BY regress_endpoint_owner CASCADE;
DROP ROLE regress_endpoint_owner;
