-- Scripted replies, so that the example runs offline.

SELECT harness.define_model('cleanup_model', replies => '[
    {"tool": "find_duplicates", "args": {}},
    {"tool": "merge_customers", "args": {"keep_id": 1, "drop_id": 2}},
    {"tool": "merge_customers", "args": {"keep_id": 3, "drop_id": 4}},
    "I found two pairs of duplicates and proposed a merge for each."]');
