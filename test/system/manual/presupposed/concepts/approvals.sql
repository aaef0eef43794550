CREATE FUNCTION shop.pay_out(customer_id int, amount numeric) RETURNS numeric RETURN amount;
SELECT harness.define_tool('pay_out', function => 'shop.pay_out');
SELECT harness.define_model('gpt', replies => '[{"tool": "pay_out", "args": {"customer_id": 8812, "amount": 60}}, "Paid."]');
SELECT harness.define_agent('support', model => 'gpt', tools => '{pay_out}');
SELECT harness.drive(harness.start('support', 'Pay me.')) FROM generate_series(1, 3);
SELECT ids[1] AS id_17, ids[2] AS id_18, ids[3] AS id_19 FROM (SELECT array_agg(id) AS ids FROM harness.approvals) a \gset
