-- Account records, and an agent whose every claim must quote one of them.

CREATE SCHEMA renewals;

CREATE TABLE renewals.records (
    source text PRIMARY KEY, account_id int NOT NULL, day date NOT NULL, body text NOT NULL);

INSERT INTO renewals.records VALUES
    ('usage-31',  7, '2026-05-01', 'Active seats fell from 120 to 64 in the last quarter.'),
    ('ticket-88', 7, '2026-05-12', 'From it@alder.example.com: the nightly export has failed three times this month.'),
    ('note-14',   7, '2026-05-20', 'Their sponsor has left. Procurement asked for a copy of the termination terms.'),
    ('note-15',   8, '2026-05-21', 'They are comparing us with a cheaper competitor.');

CREATE FUNCTION renewals.account_records(account_id int)
RETURNS TABLE (source text, day date, body text) STABLE
BEGIN ATOMIC
    SELECT r.source, r.day, r.body FROM renewals.records r WHERE r.account_id = $1 ORDER BY r.day;
END;
COMMENT ON FUNCTION renewals.account_records IS 'Returns the account''s usage figures, tickets and notes';

-- A citation must quote what this run was given. The run's record has that as it was read, so a
-- later edit of the table changes nothing, and another account's record does not count.
CREATE FUNCTION renewals.bad_citations(output jsonb, run_id bigint)
RETURNS TABLE (source text, quote text, problem text) STABLE LANGUAGE sql AS $$
    WITH given AS (
        SELECT record ->> 'source' AS source, record ->> 'body' AS body
        FROM harness.actions a, jsonb_array_elements(a.result) AS record
        WHERE a.run_id = $2 AND a.tool = 'account_records' AND a.status = 'confirmed')
    SELECT cited ->> 'source', cited ->> 'quote',
           CASE WHEN cited ->> 'source' IN (SELECT source FROM given)
                THEN 'The source does not say this.' ELSE 'The account has no such source.' END
    FROM jsonb_path_query(output, '$.reasons[*]') AS cited
    WHERE NOT EXISTS (SELECT FROM given
                      WHERE given.source = cited ->> 'source' AND strpos(body, cited ->> 'quote') > 0)
$$;

SELECT harness.define_tool('account_records', function => 'renewals.account_records',
    bind => '{"account_id": "input.account_id"}');
SELECT harness.define_agent('renewals', model => 'renewals_model', tools => '{account_records}',
    instructions => 'You assess the risk that an account will not renew. Quote a record, word for word, for each reason.',
    contract => '{
    "context": [{"tool": "account_records", "args": {}}],
    "output_schema": {"type": "object", "required": ["risk", "reasons"], "properties": {
        "risk": {"enum": ["low", "medium", "high"]},
        "reasons": {"type": "array", "minItems": 1, "items":
            {"type": "object", "required": ["claim", "source", "quote"], "properties": {
                "claim": {"type": "string"},
                "source": {"type": "string"},
                "quote": {"type": "string", "minLength": 10}}}}}},
    "success_criteria": [
        {"text": "Every reason quotes a record of this account", "function": "renewals.bad_citations"},
        {"text": "No personal data", "no_pii": true}]}');
