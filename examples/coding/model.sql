-- A function stands in for the model, so that the example runs offline. Its edits are scripted. The
-- first loses a cent, and it claims success without a test; the second follows the failed check.

CREATE SCHEMA coding_stand_in;

CREATE FUNCTION coding_stand_in.calls(tool text, args jsonb) RETURNS jsonb
RETURN jsonb_build_object('tool_calls', jsonb_build_array(jsonb_build_object(
    'function', jsonb_build_object('name', tool, 'arguments', args::text))));

CREATE FUNCTION coding_stand_in.writes(source text, body text) RETURNS jsonb
RETURN coding_stand_in.calls('write_file', jsonb_build_object(
    'path', 'prices.py', 'text', replace(source, 'raise NotImplementedError', body)));

CREATE FUNCTION coding_stand_in.reply(request jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = coding_stand_in AS $$
DECLARE
    latest text := request #>> '{messages,-1,content}';
    results jsonb := jsonb_path_query_array(request, '$.messages[*] ? (@.role == "tool").content');
    source text := (results ->> 0)::jsonb ->> 'text';
BEGIN
    RETURN jsonb_build_object('choices', jsonb_build_array(jsonb_build_object('message', CASE
        WHEN latest LIKE '%FAIL: test_no_cent_is_lost%' THEN
            writes(source, 'return [cents // people + (n < cents % people) for n in range(people)]')
        ELSE CASE jsonb_array_length(results)
            WHEN 0 THEN calls('read_file', '{"path": "prices.py"}')
            WHEN 1 THEN writes(source, 'return [cents // people] * people')
            WHEN 2 THEN '{"content": "I wrote share(), and it works."}'
            WHEN 3 THEN calls('run_tests', '{}')
            ELSE jsonb_build_object('content',
                                    E'I wrote share(). The tests say:\n' || (latest::jsonb ->> 'output'))
        END
    END)));
END $$;

SELECT harness.define_model('coding_model', function => 'coding_stand_in.reply');
