-- Scripted replies, so that the example runs offline. The first answer comes
-- after only 13 calls, and two of its quotes include an e-mail address.

WITH answer (template) AS (VALUES ('{"areas": [
  {"area": "Sign-in", "friction_points": [
    {"problem": "Invitations expire too soon", "examples": [
      {"call_id": 1, "quote": "The invitation link had expired.%s"},
      {"call_id": 6, "quote": "My invitation was dead after a day."}]},
    {"problem": "Single sign-on loops", "examples": [
      {"call_id": 2, "quote": "Single sign-on loops back to the start.%s"},
      {"call_id": 7, "quote": "SSO sends me round in circles."}]}]},
  {"area": "Import", "friction_points": [
    {"problem": "Imports fail silently", "examples": [
      {"call_id": 3, "quote": "The CSV import stops without a message."},
      {"call_id": 8, "quote": "The upload failed and I cannot see why."}]},
    {"problem": "Dates are misread", "examples": [
      {"call_id": 4, "quote": "Days and months were swapped."},
      {"call_id": 9, "quote": "All our dates came in wrong."}]}]},
  {"area": "Billing", "friction_points": [
    {"problem": "The trial needs a card", "examples": [
      {"call_id": 5, "quote": "The trial asked for a card."},
      {"call_id": 10, "quote": "I cannot try it without paying details."}]}]}]}')),
reads (id, call) AS (
    SELECT id, jsonb_build_object('tool', 'read_call', 'args', jsonb_build_object('id', id))
    FROM generate_series(1, 20) AS id)
SELECT harness.define_model('onboarding_model', replies => jsonb_build_array(
    '{"tool": "list_failed_calls", "args": {}}'::jsonb,
    (SELECT jsonb_agg(call ORDER BY id) FROM reads WHERE id <= 13),
    format(template, ' Write to me at customer1@example.com.', ' Write to me at customer2@example.com.'),
    (SELECT jsonb_agg(call ORDER BY id) FROM reads WHERE id > 13),
    '{"tool": "write_note", "args": {"text": "5 of the 25 failed calls were not read.", "known_limit": true}}'::jsonb,
    format(template, '', '')))
FROM answer;
