SELECT harness.define_tool('list_calls', function => 'shop.find_order');
SELECT harness.define_agent('researcher', model => 'gpt');
SELECT harness.define_agent('analyst', model => 'gpt', tools => '{list_calls}');
