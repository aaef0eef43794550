SELECT setval('harness.run_id', 40);
CREATE FUNCTION planner(request jsonb) RETURNS jsonb RETURN jsonb_build_object('content',
    CASE WHEN request::text ~ 'undo' THEN '{"undo": [], "steps": [{"id": "late", "step": "Tell the hotel"}]}' ELSE 'Done.' END);
SELECT harness.define_model('planner', function => 'planner');
SELECT harness.define_agent('travel', model => 'planner');
CALL harness.run('travel', 'Book a trip to Munich.');
