-- A real server's stream reaches follow() in pieces, which add up to the answer.

\o /dev/null
SELECT harness.define_agent('greeter', model => 'live', instructions => 'Answer in one sentence.',
    contract => '{"budget": {"max_model_calls": 1, "max_retries": 0}}');
\o

SET ROLE helpdesk;
DO $$
DECLARE
    run CONSTANT bigint := harness.start('greeter', 'What is a kettle for?');
    news record;
    latest text;
    shown text := '';
    pieces integer := 0;
BEGIN
    COMMIT;
    <<following>> LOOP
        FOR news IN SELECT * FROM harness.follow(run, latest) LOOP
            latest := news.cursor;
            RAISE NOTICE '% % %', clock_timestamp()::time(2), news.type, news.data;
            shown := CASE WHEN news.type = 'text.reset' THEN '' ELSE concat(shown, news.data ->> 'text') END;
            pieces := pieces + (news.type = 'text.delta')::integer;
            EXIT following WHEN news.type IN ('run.completed', 'run.failed', 'run.cancelled');
        END LOOP;
    END LOOP;
    ASSERT (SELECT answer = shown FROM harness.runs WHERE id = run), 'the text is not the answer';
    ASSERT pieces > 1, 'the answer came whole';
END $$;

SELECT finish, input_tokens, output_tokens, duration FROM harness.model_calls ORDER BY id DESC LIMIT 1;
