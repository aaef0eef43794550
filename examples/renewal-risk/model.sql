-- Scripted replies, so that the example runs offline. The first answer
-- misquotes one record, and cites another that is not this account's.

SELECT harness.define_model('renewals_model', replies => jsonb_build_array(
    '{"risk": "high", "reasons": [
  {"claim": "Use has nearly halved", "source": "usage-31", "quote": "Active seats fell from 120 to 64"},
  {"claim": "Exports are unreliable", "source": "ticket-88", "quote": "the export fails every night"},
  {"claim": "A competitor is in", "source": "note-15", "quote": "comparing us with a cheaper competitor"}]}',
    '{"risk": "high", "reasons": [
  {"claim": "Use has nearly halved", "source": "usage-31", "quote": "Active seats fell from 120 to 64"},
  {"claim": "Exports are unreliable", "source": "ticket-88", "quote": "failed three times this month"},
  {"claim": "They may leave", "source": "note-14", "quote": "asked for a copy of the termination terms"}]}'));
