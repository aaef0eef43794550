-- A function stands in for the model, so that the example runs offline. Its plans are scripted,
-- and two of them break the rules. In a step, it makes the call that the plan lists.

CREATE SCHEMA travel_stand_in;

CREATE FUNCTION travel_stand_in.booking(id text, offer text, after text[]) RETURNS jsonb
RETURN jsonb_build_object('id', id, 'step', 'Book ' || offer, 'after', after, 'calls',
    jsonb_build_array(jsonb_build_object('tool', 'book', 'args', jsonb_build_object('offer', offer))));

CREATE FUNCTION travel_stand_in.plan(brief text, refusals int) RETURNS jsonb
LANGUAGE plpgsql SET search_path = travel_stand_in AS $$
DECLARE
    review jsonb := '{"id": "review", "step": "Look at the bookings", "after": ["berlin", "return"],
                      "calls": [{"tool": "list_bookings", "args": {}}]}';
BEGIN
    IF brief LIKE '%is delayed%' THEN
        RETURN jsonb_build_object('undo', ARRAY['berlin'],
            'steps', ARRAY[booking('berlin', 'H2', '{flight}'), review]);
    ELSIF brief LIKE '%T1 was withdrawn%' THEN
        -- M2 leaves a night without a hotel. M3 is too expensive, and starts too soon after the train.
        RETURN jsonb_build_object('undo', ARRAY['train'], 'steps', ARRAY[
            booking('train', 'T2', '{flight}'),
            booking('munich', (ARRAY['M2', 'M3', 'M4'])[refusals + 1], '{train}'),
            booking('return', (ARRAY['R1', 'R1', 'R2'])[refusals + 1], '{munich}'), review]);
    END IF;
    RETURN jsonb_build_object('steps', ARRAY[
        booking('flight', 'F1', '{}'), booking('berlin', 'H1', '{flight}'),
        booking('train', 'T1', '{flight}'), booking('munich', 'M1', '{train}'),
        booking('return', 'R1', '{munich}'), review]);
END $$;

CREATE FUNCTION travel_stand_in.reply(request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    brief text := request #>> '{messages,1,content}';
    latest text := request #>> '{messages,-1,content}';
    turns int := jsonb_array_length(request -> 'messages') / 2 - 1;
    called text[] := regexp_match(brief, 'the plan lists for it:\s+- (\w+) ([^\n]+)');
    message jsonb;
BEGIN
    IF called IS NULL THEN
        message := jsonb_build_object('content', travel_stand_in.plan(brief, turns)::text);
    ELSIF latest LIKE '%"withdrawn"%' THEN
        called := ARRAY['replan', '{"reason": "Train T1 was withdrawn."}'];
    ELSIF turns > 0 THEN
        message := jsonb_build_object('content', 'Booked: ' || string_agg(offer #>> '{}', ', '))
        FROM jsonb_path_query(latest::jsonb, '$[*] ? (@.state == "booked").offer') AS offer;
    END IF;
    RETURN jsonb_build_object('choices', jsonb_build_array(jsonb_build_object('message',
        coalesce(message, jsonb_build_object('tool_calls', jsonb_build_array(jsonb_build_object(
            'function', jsonb_build_object('name', called[1], 'arguments', called[2]))))))));
END $$;

SELECT harness.define_model('travel_model', function => 'travel_stand_in.reply');
