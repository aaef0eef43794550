-- A function stands in for the model, so that the example runs offline. It makes two mistakes on
-- purpose: in a hurry it forgets the signature, and it first claims the address that was asked for.

CREATE SCHEMA parcels_stand_in;

CREATE FUNCTION parcels_stand_in.says(content text) RETURNS jsonb
RETURN jsonb_build_object('content', content);

CREATE FUNCTION parcels_stand_in.calls(tool text, args jsonb) RETURNS jsonb
RETURN jsonb_build_object('tool_calls', jsonb_build_array(jsonb_build_object(
    'function', jsonb_build_object('name', tool, 'arguments', args::text))));

CREATE FUNCTION parcels_stand_in.message(brief text, latest text, turns int) RETURNS jsonb
LANGUAGE plpgsql SET search_path = parcels_stand_in AS $$
DECLARE
    step text := substring(brief FROM 'Do this step now[^\n]*\n(\w+)\.');
    hurried boolean := brief LIKE '%by tomorrow%';
    address text := CASE WHEN brief LIKE '%York%' THEN '9 Quay Street, York' ELSE '1 Mill Lane, Leeds' END;
    booked jsonb := substring(brief FROM '\n- book_delivery [^\n]*\}: (\{[^\n]*\})');
BEGIN
    RETURN CASE
        WHEN step IS NULL THEN says('{"undo": ["book"], "steps": [
            {"id": "book", "step": "Book its delivery to the new address", "after": ["collect"]},
            {"id": "dispatch", "step": "Dispatch it"}]}')
        WHEN step = 'collect' AND turns = 0 THEN calls('collect', '{}')
        WHEN step = 'book' AND (turns = 0 OR turns = 1 AND latest LIKE '%does not fit%') THEN
            calls('book_delivery', jsonb_build_object('address', address, 'service',
                CASE WHEN NOT hurried THEN 'standard' WHEN turns = 0 THEN 'locker' ELSE 'express' END))
        WHEN step <> 'dispatch' THEN says(latest)
        WHEN turns = 0 THEN calls('dispatch', jsonb_build_object('delivery', booked -> 'delivery'))
        ELSE says(jsonb_build_object('delivery', booked -> 'delivery', 'address',
            CASE WHEN turns = 1 THEN address ELSE booked ->> 'address' END)::text)
    END;
END $$;

CREATE FUNCTION parcels_stand_in.reply(request jsonb) RETURNS jsonb
RETURN jsonb_build_object('choices', jsonb_build_array(jsonb_build_object('message',
    parcels_stand_in.message(request #>> '{messages,1,content}', request #>> '{messages,-1,content}',
                             jsonb_array_length(request -> 'messages') / 2 - 1))));

SELECT harness.define_model('parcels_model', function => 'parcels_stand_in.reply');
