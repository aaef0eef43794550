SELECT harness.define_agent('support', model => 'gpt');
