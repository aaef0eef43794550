-- On every node: scripted replies, so that the example runs offline.

SELECT harness.define_model('shop_model', replies => '[
    {"tool": "refund", "args": {"order_id": 1}},
    "I have dealt with order 1."]');
