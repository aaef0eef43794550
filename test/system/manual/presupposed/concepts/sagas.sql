CREATE SERVER agency FOREIGN DATA WRAPPER harness OPTIONS (api 'http', url 'https://agency.example');
