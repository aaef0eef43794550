-- A new installation runs an agent.  Nothing here drives the run, so the workers must.
CREATE EXTENSION harness;

CREATE TABLE notes (note text, written_by int);
CREATE FUNCTION add_note(note text) RETURNS text LANGUAGE sql AS $$
    INSERT INTO public.notes VALUES (note, pg_backend_pid()) RETURNING 'saved'
$$;

SELECT harness.define_model('scripted',
    replies => '[{"tool": "add_note", "args": {"note": "Hello"}}, "Noted."]');
SELECT harness.define_tool('add_note', function => 'add_note', risk => 'low');
SELECT harness.define_agent('clerk', model => 'scripted', tools => '{add_note}');

SELECT harness.start('clerk', 'Take a note.') AS run \gset
SELECT harness.wait(:run, timeout => '60 s');

DO $$
BEGIN
    ASSERT (SELECT status = 'completed' AND answer = 'Noted.' FROM harness.runs);
    ASSERT (SELECT note = 'Hello' AND written_by <> pg_backend_pid() FROM notes);
END
$$;
