SELECT harness.define_agent('desk', model => 'gpt', contract => '{"on_budget": "pause", "budget": {"max_tokens": 10}}');
