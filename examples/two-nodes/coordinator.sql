-- On the coordinator, which needs no harness of its own.
-- Needs the variables "host1", "port1", "host2", "port2" and "password".

CREATE EXTENSION postgres_fdw;
CREATE EXTENSION plproxy;
CREATE SCHEMA fleet;

-- The nodes: one server each for reading, and one for all of them for the verbs.

\set connect1 'dbname=' :DBNAME ' host=' :host1 ' port=' :port1
\set connect2 'dbname=' :DBNAME ' host=' :host2 ' port=' :port2

CREATE SERVER node1 FOREIGN DATA WRAPPER postgres_fdw
    OPTIONS (dbname :'DBNAME', host :'host1', port :'port1', async_capable 'true');
CREATE SERVER node2 FOREIGN DATA WRAPPER postgres_fdw
    OPTIONS (dbname :'DBNAME', host :'host2', port :'port2', async_capable 'true');
CREATE SERVER nodes FOREIGN DATA WRAPPER plproxy OPTIONS (p0 :'connect1', p1 :'connect2');

-- Each role is itself on the nodes, so their access levels and row policies decide.
SELECT format('CREATE USER MAPPING FOR %I SERVER %I OPTIONS (user %1$L, password %3$L)',
              role, server, :'password')
FROM unnest('{shop_app,shop_manager}'::text[]) role, unnest('{node1,node2,nodes}'::text[]) server
\gexec
GRANT USAGE ON FOREIGN SERVER nodes TO shop_app, shop_manager;

-- The relations.  With the constraints, a query for one id asks one node.

CREATE SCHEMA node1;
CREATE SCHEMA node2;
CREATE USER MAPPING FOR CURRENT_USER SERVER node1 OPTIONS (user 'shop_app', password :'password');
CREATE USER MAPPING FOR CURRENT_USER SERVER node2 OPTIONS (user 'shop_app', password :'password');
IMPORT FOREIGN SCHEMA harness LIMIT TO (runs, steps, actions, approvals, checks, model_calls, events)
    FROM SERVER node1 INTO node1;
IMPORT FOREIGN SCHEMA harness LIMIT TO (runs, steps, actions, approvals, checks, model_calls, events)
    FROM SERVER node2 INTO node2;

SELECT format('ALTER FOREIGN TABLE node%s.%I ADD CHECK (%3$I >= %4$s AND %3$I < %5$s)',
              node, table_name, column_name, node * 10000000000000, (node + 1) * 10000000000000)
FROM generate_series(1, 2) node JOIN information_schema.columns ON table_schema = 'node' || node
WHERE column_name IN ('id', 'run_id')
\gexec

SELECT format('CREATE VIEW fleet.%1$I WITH (security_invoker) AS '
              'TABLE node1.%1$I UNION ALL TABLE node2.%1$I', table_name)
FROM information_schema.tables WHERE table_schema = 'node1'
\gexec

-- Routing.  PL/Proxy counts its partitions from 0.

CREATE TABLE fleet.tenants (id text PRIMARY KEY, node integer NOT NULL CHECK (node IN (1, 2)));
INSERT INTO fleet.tenants VALUES ('acme', 1), ('globex', 2);

-- PL/Proxy would take any other number for a hash, and pick some node.
CREATE FUNCTION fleet.partition_of_node(node bigint, subject text) RETURNS integer
    LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF node IS NULL OR node NOT IN (1, 2) THEN
        RAISE undefined_object USING MESSAGE = format('no node has %s', subject);
    END IF;
    RETURN node - 1;
END
$$;

CREATE FUNCTION fleet.partition_of_tenant(tenant text) RETURNS integer LANGUAGE sql STABLE
RETURN fleet.partition_of_node((SELECT node FROM fleet.tenants WHERE id = tenant),
                               format('tenant %L', tenant));

-- The division is what harness.node_of() does.
CREATE FUNCTION fleet.partition_of_id(id bigint) RETURNS integer LANGUAGE sql STABLE
RETURN fleet.partition_of_node(id / 10000000000000, format('id %s', id));

-- The verbs.  Any other is routed like one of these.

CREATE FUNCTION fleet.start(agent text, goal text, contract json) RETURNS bigint
    LANGUAGE plproxy AS $$
    CLUSTER 'nodes'; RUN ON fleet.partition_of_tenant(contract ->> 'tenant_id');
    TARGET harness.start;
$$;

CREATE FUNCTION fleet.wait(run bigint, timeout interval DEFAULT '30 seconds') RETURNS fleet.runs
    LANGUAGE plproxy AS $$
    CLUSTER 'nodes'; RUN ON fleet.partition_of_id(run); TARGET harness.wait;
$$;

CREATE FUNCTION fleet.cancel(run bigint, compensate boolean DEFAULT NULL) RETURNS boolean
    LANGUAGE plproxy AS $$
    CLUSTER 'nodes'; RUN ON fleet.partition_of_id(run); TARGET harness.cancel;
$$;

CREATE FUNCTION fleet.report(run bigint, format text DEFAULT 'markdown') RETURNS text
    LANGUAGE plproxy AS $$
    CLUSTER 'nodes'; RUN ON fleet.partition_of_id(run); TARGET harness.report;
$$;

CREATE FUNCTION fleet.approve(
    approval bigint, comment text DEFAULT NULL, args json DEFAULT NULL, actor text DEFAULT NULL
) RETURNS void LANGUAGE plproxy AS $$
    CLUSTER 'nodes'; RUN ON fleet.partition_of_id(approval); TARGET harness.approve;
$$;

CREATE FUNCTION fleet.reject(approval bigint, reason text DEFAULT NULL, actor text DEFAULT NULL)
    RETURNS void LANGUAGE plproxy AS $$
    CLUSTER 'nodes'; RUN ON fleet.partition_of_id(approval); TARGET harness.reject;
$$;

-- A follower keeps one cursor for each node.
CREATE FUNCTION fleet.events_after(node integer, after bigint, max_events bigint DEFAULT 1000)
    RETURNS SETOF fleet.events LANGUAGE plproxy AS $$
    CLUSTER 'nodes'; RUN ON fleet.partition_of_node(node, 'that number');
    SELECT * FROM harness.events_after(after, max_events);
$$;

GRANT USAGE ON SCHEMA fleet TO shop_app, shop_manager;
GRANT SELECT ON ALL TABLES IN SCHEMA fleet, node1, node2 TO shop_app, shop_manager;
