-- Defines the real model, "live".
--
-- psql variables: api, url, model, options, context_tokens (which may be empty)
-- and, if a key is needed, key_variable.

CREATE SERVER provider FOREIGN DATA WRAPPER harness
    OPTIONS (api :'api', url :'url', timeout '10 min');
GRANT USAGE ON FOREIGN SERVER provider TO helpdesk;
\if :{?key_variable}
    CREATE USER MAPPING FOR PUBLIC SERVER provider OPTIONS (api_key_env :'key_variable');
\endif
SELECT harness.define_model('live', server => 'provider', model => :'model', options => :'options',
    context_tokens => nullif(:'context_tokens', '')::integer);
