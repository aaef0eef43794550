-- A function stands in for the model, so that the example runs offline.
-- It gets a Chat Completions request, and goes by the last message.

CREATE FUNCTION public.payables_stand_in(request jsonb) RETURNS jsonb IMMUTABLE LANGUAGE plpgsql AS $$
DECLARE
    said   text := request #>> '{messages,-1,content}';
    tool   text := 'flag';
    reason text;
BEGIN
    IF request #>> '{messages,-1,role}' <> 'tool' THEN
        tool := 'look_up';
    ELSIF said IN ('matched', 'flagged') THEN
        RETURN jsonb_build_object('content', format('The invoice is %s.', said));
    ELSIF said LIKE 'Error:%' THEN
        reason := 'It was refused for payment.';
    ELSIF said::jsonb ->> 'order' IS NULL THEN
        reason := 'There is no such purchase order.';
    ELSIF said::jsonb #> '{invoice,amount}' <> said::jsonb #> '{order,amount}' THEN
        reason := format('The order is for %s.', said::jsonb #> '{order,amount}');
    ELSE
        tool := 'mark_matched';
    END IF;
    RETURN jsonb_build_object('tool_calls', jsonb_build_array(jsonb_build_object(
        'id', 'call_' || jsonb_array_length(request -> 'messages'), 'type', 'function',
        'function', jsonb_build_object(
            'name', tool, 'arguments', jsonb_strip_nulls(jsonb_build_object('reason', reason))::text))));
END
$$;

SELECT harness.define_model('payables_model', function => 'public.payables_stand_in');
