-- The sandbox's tools, and an agent whose work counts only once the tests pass.

\if :{?url}
\else
    \set url http://127.0.0.1:8603/mcp
\endif
\getenv key BRIDGE_KEY

CREATE SERVER workspace FOREIGN DATA WRAPPER harness OPTIONS (api 'mcp', url :'url');
CREATE USER MAPPING FOR CURRENT_USER SERVER workspace OPTIONS (api_key :'key');

-- The risk is low only because of the sandbox. Without "risk", every call would need approval.
SELECT name, risk FROM harness.import_tools('workspace', risk => 'low');

SELECT harness.define_agent('coder',
    model => 'coding_model',
    instructions => 'Change the project as asked. Run its tests, and quote their output in your answer.',
    tools => '{list_files, read_file, write_file, run_tests}',
    contract => '{"success_criteria": [{"text": "The tests pass", "tool": "run_tests"}]}');
