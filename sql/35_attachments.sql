-- Images and PDFs.  The record describes them, and only this table has their bytes.

CREATE SEQUENCE harness.attachment_id;
COMMENT ON SEQUENCE harness.attachment_id IS 'Ids of attachments';

CREATE TABLE harness.attachment (
    id          bigint PRIMARY KEY DEFAULT pg_catalog.nextval('harness.attachment_id'),
    role        text NOT NULL,
    role_id     regrole NOT NULL,
    tenant_id   text,
    name        text,
    media_type  text NOT NULL,
    width       bigint,
    height      bigint,
    pages       bigint,
    sha256      bytea NOT NULL,
    attached_at timestamptz NOT NULL DEFAULT pg_catalog.clock_timestamp(),
    content     bytea NOT NULL
);
-- Such files are compressed already.
ALTER TABLE harness.attachment ALTER content SET STORAGE EXTERNAL;
CREATE INDEX attachment_content ON harness.attachment (sha256);
CREATE INDEX attachment_age ON harness.attachment (attached_at);
COMMENT ON TABLE harness.attachment IS 'Storage behind harness.attachments';
COMMENT ON INDEX harness.attachment_content IS 'For attach(): a file that is stored already';
COMMENT ON INDEX harness.attachment_age IS 'For pruning: the oldest files';

CREATE TABLE harness.attachment_use (
    run_id        bigint NOT NULL,
    attachment_id bigint NOT NULL,
    PRIMARY KEY (run_id, attachment_id)
);
CREATE INDEX attachment_users ON harness.attachment_use (attachment_id);
COMMENT ON TABLE harness.attachment_use IS 'The files that each run was given, or got from its tools';
COMMENT ON INDEX harness.attachment_users IS 'The runs that use a file';

SELECT pg_catalog.pg_extension_config_dump('harness.attachment', '');
SELECT pg_catalog.pg_extension_config_dump('harness.attachment_use', '');
SELECT pg_catalog.pg_extension_config_dump('harness.attachment_id', '');

ALTER TABLE harness.attachment ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.attachment_use ENABLE ROW LEVEL SECURITY;

CREATE POLICY readers ON harness.attachment_use FOR SELECT USING (
    (SELECT harness.has_access('monitor')) OR EXISTS (SELECT FROM harness.run r WHERE r.id = run_id));
COMMENT ON POLICY readers ON harness.attachment_use IS 'For monitors, and whoever sees the run';

CREATE POLICY readers ON harness.attachment FOR SELECT USING (
    (SELECT harness.has_access('monitor'))
    OR (role = CURRENT_USER::text
        AND role_id = (SELECT pg_catalog.to_regrole(pg_catalog.quote_ident(CURRENT_USER)))
        AND (SELECT harness.has_access('run'))
        AND ((SELECT harness.visible_tenant()) IS NULL
             OR tenant_id = (SELECT harness.visible_tenant())))
    OR (SELECT true FROM harness.attachment_use u WHERE u.attachment_id = id LIMIT 1));
COMMENT ON POLICY readers ON harness.attachment IS
    'For monitors; the role that owns it, within its tenant; whoever sees a run that uses it';

CREATE VIEW harness.attachments WITH (security_invoker) AS
SELECT id, role, tenant_id, name, media_type, pg_catalog.octet_length(content)::bigint AS size,
       width, height, pages, sha256, content,
       ARRAY(SELECT u.run_id FROM harness.attachment_use u WHERE u.attachment_id = a.id ORDER BY 1) AS runs,
       attached_at
FROM harness.attachment a;
COMMENT ON VIEW harness.attachments IS 'The images and PDFs that were attached, or came from tools';

CREATE FUNCTION harness.attach(
    content bytea, media_type text, name text DEFAULT NULL, tenant_id text DEFAULT NULL
) RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'harness_attach';
COMMENT ON FUNCTION harness.attach IS 'Stores an image or a PDF for runs to be given, and returns its id';
