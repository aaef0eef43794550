-- The function behind the generated column harness.memory.words.

CREATE FUNCTION harness.memory_words(content text) RETURNS tsvector
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'harness_memory_words';
COMMENT ON FUNCTION harness.memory_words IS 'What recall() finds a memory by';
