-- A function stands in for the model, so that the example runs offline. It asks for the page of
-- each shop in the input, and then repeats the prices that it was shown.

CREATE SCHEMA pricing_stand_in;

CREATE FUNCTION pricing_stand_in.reply(request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    shops jsonb := (harness.current_run()).input -> 'shops';
    pages jsonb := jsonb_path_query_array(request, '$.messages[*] ? (@.role == "tool").content');
    message jsonb;
BEGIN
    IF pages = '[]' THEN
        SELECT jsonb_build_object('tool_calls', jsonb_agg(jsonb_build_object('function',
            jsonb_build_object('name', 'read_prices', 'arguments', jsonb_build_object('shop', shop)::text))))
        INTO message FROM jsonb_array_elements(shops) AS shop;
    ELSE
        SELECT jsonb_build_object('content', string_agg(format('%s: %s.', shops ->> n,
            coalesce(substring(pages ->> n FROM '\$\d+ a month'), 'no current price')), ' ' ORDER BY n))
        INTO message FROM generate_series(0, jsonb_array_length(shops) - 1) AS n;
    END IF;
    RETURN jsonb_build_object('choices', jsonb_build_array(jsonb_build_object('message', message)));
END $$;

SELECT harness.define_model('pricing_model', function => 'pricing_stand_in.reply');
