CREATE SERVER openai FOREIGN DATA WRAPPER harness OPTIONS (api 'openai_responses', url 'https://api.openai.com/v1');
