-- Notes, artifacts and long-term memory.
BEGIN;
SELECT no_plan();
\ir scripted_runs.psql

CALL script('actor', '["Done."]');
SELECT harness.define_agent('agent', 'actor', tools => '{add,write_note,save_artifact,read_artifact,remember,recall}');
SELECT throws_ok('CALL go()', '42501', 'agent "agent" cannot use memory in a run that has no user_id');
SELECT lives_ok($$CALL go('{"allowed_tools": ["add"]}')$$, 'unless the contract takes those tools away');
SELECT harness.define_agent('agent', 'actor', tools => '{add,write_note,save_artifact,read_artifact,remember,recall}',
                            shared_memory => true);

-- Notes

CALL script('actor', '[[{"tool": "write_note", "args": {"text": "The key is 42."}}, {"tool": "add", "args": {"n": 7}},
                        {"tool": "add", "args": {"n": "x"}}, {"tool": "save_artifact", "args": {"name": "a.md", "content": "A"}}],
                       "a", "b"]');
CALL go('{"plan": [{"step": "A"}, {"step": "B"}]}');
SELECT says(prompt('actor', 3), part, 'a later step is told ' || part)
FROM unnest(ARRAY['- The key is 42.', '- add {"n":7}: 7', '(add: 1)', '- a.md']) part;
CALL script('actor', '["Done."]');
CALL go();
SELECT omits(prompt('actor', 1), '42', 'a note is its run''s alone');

-- Artifacts

CALL script('actor', '[[
    {"tool": "save_artifact", "args": {"name": "r.md", "content": "draft"}},
    {"tool": "save_artifact", "args": {"name": "r.md", "content": "Grüße", "media_type": "text/markdown"}},
    {"tool": "save_artifact", "args": {"name": "p.png", "content": "AP8A", "encoding": "base64", "media_type": "image/png"}},
    {"tool": "save_artifact", "args": {"name": "bad", "content": "*", "encoding": "base64"}},
    {"tool": "save_artifact", "args": {"name": "result-1", "content": "forged"}}],
    {"tool": "read_artifact", "args": {"name": "r.md"}},
    {"tool": "read_artifact", "args": {"name": "r.md", "offset": 3}},
    {"tool": "read_artifact", "args": {"name": "r.md", "offset": 99}},
    {"tool": "read_artifact", "args": {"name": "lost"}}, "Done."]');
CALL go();
SELECT results_eq('SELECT name, media_type, content, bytes FROM harness.artifacts WHERE run_id = this_run() ORDER BY id',
                  $$VALUES ('r.md', 'text/plain', 'draft', NULL::bytea), ('r.md', 'text/markdown', 'Grüße', NULL),
                           ('p.png', 'image/png', NULL, '\x00ff00')$$,
                  'text and bytes are kept, each version; bad base64 and reserved names are not');
SELECT is(last_said('actor', 3), E'Grüße\n[Bytes 0 to 7 of 7 of artifact "r.md".]', 'the newest version is read');
SELECT is(left(last_said('actor', 4), 3), 'üße', 'an offset inside a character goes back to its start');
SELECT says(last_said('actor', 5), 'between 0 and 7', 'an offset beyond the end is an error');
SELECT says(last_said('actor', 6), 'p.png, r.md', 'an unknown name gets the list of names');

CALL script('actor', '[{"tool": "read_artifact", "args": {"name": "r.md"}}, "Done."]');
CALL go();
SELECT is(actions(), 'read_artifact failed tool_error', 'another run''s artifact cannot be read');

-- Long-term memory

CREATE FUNCTION recalled(query text, user_id text DEFAULT NULL, tenant_id text DEFAULT NULL) RETURNS text[]
    RETURN ARRAY(SELECT content FROM harness.recall(query, user_id, tenant_id));

SELECT count(harness.remember(content))
FROM unnest(ARRAY['Invoices go out on Mondays', 'Invoices for Acme need a purchase order', 'Die Rechnung ist bezahlt',
                  'It is what it is', 'See example.com/it''s?a=1&b=2', 'Invoices go out on Mondays']) content \gset
SELECT is(count(*), 5::bigint, 'the same text is kept once') FROM harness.memories;
SELECT is(recalled('what does an Acme invoice need?'),
          '{"Invoices for Acme need a purchase order", "Invoices go out on Mondays"}', 'any word matches, the best first');
SELECT is(recalled('Rechnung'), '{"Die Rechnung ist bezahlt"}', 'other languages are found');
SELECT is(recalled('what'), '{"It is what it is"}', 'and so are stop words alone');
SELECT is(cardinality(recalled('example.com/it''s?a=1&b=2')), 1, 'and an address');
SELECT is(recalled(query), '{}', format('%L is text, not a query', query))
FROM unnest(ARRAY['', '   ', '!zebra', ''' & ''', '\', 'zebra:* | (']) query;
SELECT is(count(*), 1::bigint, 'max_rows caps the matches') FROM harness.recall('invoices', max_rows => 1);
SELECT throws_ok($$SELECT harness.remember(' ')$$, '22023', NULL, 'an empty memory is refused');
SELECT throws_ok($$SELECT harness.remember(repeat('a ', 1000000))$$, '54000', NULL, 'and so is a huge one');

CALL script('actor', '[{"tool": "remember", "args": {"content": "Ann likes tea"}}, "Done."]');
CALL go('{"tenant_id": "acme", "user_id": "ann"}');
SELECT id AS tea FROM harness.memories WHERE run_id = this_run() \gset

CREATE FUNCTION recalled_by_run(contract jsonb) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    CALL script('actor', '[{"tool": "recall", "args": {"query": "tea"}}, "Done."]');
    CALL go(contract);
    RETURN last_said('actor', 2);
END $$;

SELECT is(recalled_by_run('{"tenant_id": "acme", "user_id": "ann"}'), '["Ann likes tea"]', 'a later run recalls it');
SELECT is(recalled('tea', 'ann', 'acme'), '{"Ann likes tea"}', 'and so does SQL');
SELECT is(recalled_by_run(jsonb_build_object('user_id', u, 'tenant_id', t)) || recalled('tea', u, t)::text
              || harness.forget(:tea, u, t), '[]{}false', format('user %L of tenant %L cannot recall or forget it', u, t))
FROM (VALUES ('bob', 'acme'), ('ann', 'initech'), (NULL, 'acme'), ('ann', NULL), (NULL, NULL)) AS others (u, t);

CREATE FUNCTION pry() RETURNS text[] RETURN recalled('tea', 'ann', 'acme');
SELECT harness.define_tool('pry', function => 'pry', risk => 'low'), harness.define_agent('prying', 'actor', tools => '{pry}');
CALL script('actor', '[{"tool": "pry"}, "Done."]');
CALL go('{"tenant_id": "acme", "user_id": "bob"}', 'prying');
SELECT is(actions(), 'pry failed permission_denied', 'nor can a tool in another user''s run');

CREATE ROLE memory_other;
SELECT harness.grant_access('memory_other', 'run');
SET ROLE memory_other;
SELECT is(recalled('tea', 'ann', 'acme')::text || harness.forget(:tea, 'ann', 'acme'), '{}false', 'nor can another role');
SELECT is_empty('SELECT FROM harness.memories', 'which sees none in the view');

RESET ROLE;
SET LOCAL harness.tenant_setting = 'app.tenant';
SET ROLE memory_other;
SET LOCAL app.tenant = 'acme';
SELECT harness.remember('Acme likes coffee') AS coffee \gset
SELECT is(recalled('coffee'), '{"Acme likes coffee"}', 'harness.tenant_setting supplies the tenant');
SET LOCAL app.tenant = 'initech';
SELECT is(recalled('coffee')::text || harness.forget(:coffee), '{}false', 'and keeps a pooled role''s tenants apart');
SELECT is_empty('SELECT FROM harness.memories', 'in the view too');
SELECT throws_ok($$SELECT recalled('coffee', NULL, 'acme')$$, '42501', NULL, 'another tenant cannot be named');
RESET ROLE;
RESET harness.tenant_setting;
DELETE FROM harness.kept_setting;

SELECT ok(harness.forget(:tea, 'ann', 'acme'), 'its owner can forget it');
SELECT is(recalled('tea', 'ann', 'acme'), '{}', 'and then it is gone');

SELECT finish();
ROLLBACK;
