-- The stand-in of model.py.  Give its address with "psql -v url=...".
CREATE SERVER chat FOREIGN DATA WRAPPER harness OPTIONS (api 'openai_chat', url :'url');
CREATE USER MAPPING FOR PUBLIC SERVER chat;
SELECT harness.define_model('chat', server => 'chat', model => 'stand-in');
