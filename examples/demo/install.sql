-- Installs the extension, and lets the shop's help desk start runs.

CREATE EXTENSION harness;
SELECT harness.grant_access('helpdesk', 'run');
