-- Installs the extension and defines the model "demo".
--
-- psql variables: api, url, model, options and, if a key is needed,
-- key_variable.  Without them the replies are scripted.

CREATE EXTENSION harness;
SELECT harness.grant_access('helpdesk', 'run');

\if :{?url}
    CREATE SERVER provider FOREIGN DATA WRAPPER harness
        OPTIONS (api :'api', url :'url', timeout '10 min');
    GRANT USAGE ON FOREIGN SERVER provider TO helpdesk;
    \if :{?key_variable}
        CREATE USER MAPPING FOR PUBLIC SERVER provider OPTIONS (api_key_env :'key_variable');
    \endif
    SELECT harness.define_model('demo', server => 'provider', model => :'model', options => :'options');
\else
    SELECT harness.define_model('demo', replies => '[
        {"tool": "find_order", "args": {"order_id": 1042}},
        {"tool": "issue_refund", "args": {"order_id": 1042, "amount": 34.50}},
        "(Scripted.) I am sorry about the teapot. I have refunded $34.50."]');
\endif
