-- A stand-in for a model: a function that follows two rules.  It routes each
-- ticket, offers a credit for a double charge, and words its reply by what
-- became of that.
CREATE SCHEMA desk_model;
GRANT USAGE ON SCHEMA desk_model TO PUBLIC;

CREATE FUNCTION desk_model.call(tool text, args jsonb) RETURNS jsonb IMMUTABLE
    RETURN jsonb_build_object('tool_calls', jsonb_build_array(jsonb_build_object(
        'type', 'function', 'function', jsonb_build_object('name', tool, 'arguments', args::text))));

CREATE FUNCTION desk_model.reply(request jsonb) RETURNS jsonb IMMUTABLE LANGUAGE plpgsql AS $$
DECLARE
    asked text := jsonb_path_query_array(request, '$.messages[*] ? (@.role == "user").content');
    results jsonb := jsonb_path_query_array(request, '$.messages[*] ? (@.role == "tool").content');
    billing boolean := asked ILIKE '%charged twice%';
    credited text := substring(results ->> 1 FROM 'Credited [0-9.]*[0-9]');
BEGIN
    RETURN CASE
        WHEN asked ILIKE '%how many%' AND results = '[]' THEN desk_model.call('count_tickets', '{}')
        WHEN asked ILIKE '%how many%' THEN jsonb_build_object('content', results ->> 0)
        WHEN results = '[]' THEN desk_model.call('route_ticket',
            jsonb_build_object('queue', CASE WHEN billing THEN 'billing' ELSE 'support' END))
        WHEN NOT billing THEN '{"content": "Our support team will be in touch."}'
        WHEN results -> 1 IS NULL THEN
            desk_model.call('grant_credit', '{"amount": 30}') || '{"content": "A double charge."}'
        WHEN credited IS NULL THEN '{"content": "Our billing team will look into it."}'
        ELSE jsonb_build_object('content', format('Sorry about that. %s.', credited))
    END;
END $$;

SELECT harness.define_model('desk', function => 'desk_model.reply');
