--
-- PostgreSQL database dump
--



SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: harness; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS harness WITH SCHEMA pg_catalog;


--
-- Name: EXTENSION harness; Type: COMMENT; Schema: -; Owner: 
--

COMMENT ON EXTENSION harness IS 'durable runtime for model-driven agents';


--
-- Name: add(integer); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.add(n integer) RETURNS integer
    LANGUAGE plpgsql
    AS $$ BEGIN INSERT INTO effect VALUES ((harness.current_run()).id, n); RETURN n; END $$;


ALTER FUNCTION public.add(n integer) OWNER TO postgres;

--
-- Name: hear(bigint); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.hear(run_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$BEGIN PERFORM pg_advisory_xact_lock_shared(1); INSERT INTO heard VALUES (run_id); END$$;


ALTER FUNCTION public.hear(run_id bigint) OWNER TO postgres;

--
-- Name: is_first(integer); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.is_first(id integer) RETURNS boolean
    LANGUAGE sql
    RETURN (NOT (EXISTS (SELECT FROM harness.calls_of('stock_once'::text, 'id'::text, is_first.id) calls_of(id, run_id, step_id, tenant_id, tool, purpose, args, status, reason_code, reason, result, diff, wrote, attempts, recovers_action_id, compensate, resolved_by, idempotency_key, child_run_id, cost, created_at, started_at, finished_at, dry_run, needs_approval, recorded_action_id))));


ALTER FUNCTION public.is_first(id integer) OWNER TO postgres;

--
-- Name: is_polite(text); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.is_polite(goal text) RETURNS boolean
    LANGUAGE sql
    RETURN (goal <> 'Now!'::text);


ALTER FUNCTION public.is_polite(goal text) OWNER TO postgres;

--
-- Name: is_small(integer); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.is_small(n integer) RETURNS boolean
    LANGUAGE sql
    AS $$SELECT n < 100$$;


ALTER FUNCTION public.is_small(n integer) OWNER TO postgres;

--
-- Name: linger(); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.linger() RETURNS text
    LANGUAGE plpgsql
    AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN 'ok'; END $$;


ALTER FUNCTION public.linger() OWNER TO postgres;

--
-- Name: look(); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.look() RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$ BEGIN RETURN 'Nine shelves.'; END $$;


ALTER FUNCTION public.look() OWNER TO postgres;

--
-- Name: ramble(jsonb); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.ramble(request jsonb) RETURNS jsonb
    LANGUAGE sql
    RETURN jsonb_build_object('content', repeat('So it is. '::text, 80));


ALTER FUNCTION public.ramble(request jsonb) OWNER TO postgres;

--
-- Name: read_manual(); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.read_manual() RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$ BEGIN RETURN repeat('Turn it off. ', 2000); END $$;


ALTER FUNCTION public.read_manual() OWNER TO postgres;

--
-- Name: restock(integer); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.restock(id integer) RETURNS text
    LANGUAGE plpgsql
    AS $$ BEGIN UPDATE shelf s SET stock = stock + 1 WHERE s.id = restock.id; RETURN 'ok'; END $$;


ALTER FUNCTION public.restock(id integer) OWNER TO postgres;

--
-- Name: says_done(text); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.says_done(answer text) RETURNS boolean
    LANGUAGE sql
    RETURN (answer = 'Done.'::text);


ALTER FUNCTION public.says_done(answer text) OWNER TO postgres;

--
-- Name: take(); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.take() RETURNS text
    LANGUAGE plpgsql
    AS $$ BEGIN RETURN harness.claim('desk', '100 years'); END $$;


ALTER FUNCTION public.take() OWNER TO postgres;

--
-- Name: write_back(bigint); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.write_back(run_id bigint) RETURNS void
    LANGUAGE sql
    AS $$INSERT INTO public.written_back VALUES (run_id)$$;


ALTER FUNCTION public.write_back(run_id bigint) OWNER TO postgres;

--
-- Name: anthropic; Type: SERVER; Schema: -; Owner: postgres
--

CREATE SERVER anthropic FOREIGN DATA WRAPPER harness OPTIONS (
    api 'anthropic',
    url 'http://127.0.0.1:34437/v1'
);


ALTER SERVER anthropic OWNER TO postgres;

--
-- Name: USER MAPPING public SERVER anthropic; Type: USER MAPPING; Schema: -; Owner: postgres
--

CREATE USER MAPPING FOR public SERVER anthropic OPTIONS (
    api_key 'sk-stub-5f1c9e27a4d8b360'
);


--
-- Name: clerk; Type: SERVER; Schema: -; Owner: postgres
--

CREATE SERVER clerk FOREIGN DATA WRAPPER harness OPTIONS (
    api 'openai_chat',
    url 'http://127.0.0.1:34437/v1'
);


ALTER SERVER clerk OWNER TO postgres;

--
-- Name: USER MAPPING public SERVER clerk; Type: USER MAPPING; Schema: -; Owner: postgres
--

CREATE USER MAPPING FOR public SERVER clerk OPTIONS (
    api_key 'sk-stub-5f1c9e27a4d8b360'
);


--
-- Name: gemini; Type: SERVER; Schema: -; Owner: postgres
--

CREATE SERVER gemini FOREIGN DATA WRAPPER harness OPTIONS (
    api 'gemini',
    url 'http://127.0.0.1:34437/v1'
);


ALTER SERVER gemini OWNER TO postgres;

--
-- Name: USER MAPPING public SERVER gemini; Type: USER MAPPING; Schema: -; Owner: postgres
--

CREATE USER MAPPING FOR public SERVER gemini OPTIONS (
    api_key 'sk-stub-5f1c9e27a4d8b360'
);


--
-- Name: office; Type: SERVER; Schema: -; Owner: postgres
--

CREATE SERVER office FOREIGN DATA WRAPPER harness OPTIONS (
    api 'http',
    url 'http://127.0.0.1:46585'
);


ALTER SERVER office OWNER TO postgres;

--
-- Name: USER MAPPING public SERVER office; Type: USER MAPPING; Schema: -; Owner: postgres
--

CREATE USER MAPPING FOR public SERVER office OPTIONS (
    api_key 'bk-live-7c41d09e55ab3f26'
);


--
-- Name: openai_chat; Type: SERVER; Schema: -; Owner: postgres
--

CREATE SERVER openai_chat FOREIGN DATA WRAPPER harness OPTIONS (
    api 'openai_chat',
    url 'http://127.0.0.1:34437/v1'
);


ALTER SERVER openai_chat OWNER TO postgres;

--
-- Name: USER MAPPING public SERVER openai_chat; Type: USER MAPPING; Schema: -; Owner: postgres
--

CREATE USER MAPPING FOR public SERVER openai_chat OPTIONS (
    api_key 'sk-stub-5f1c9e27a4d8b360'
);


--
-- Name: openai_responses; Type: SERVER; Schema: -; Owner: postgres
--

CREATE SERVER openai_responses FOREIGN DATA WRAPPER harness OPTIONS (
    api 'openai_responses',
    url 'http://127.0.0.1:34437/v1'
);


ALTER SERVER openai_responses OWNER TO postgres;

--
-- Name: USER MAPPING public SERVER openai_responses; Type: USER MAPPING; Schema: -; Owner: postgres
--

CREATE USER MAPPING FOR public SERVER openai_responses OPTIONS (
    api_key 'sk-stub-5f1c9e27a4d8b360'
);


--
-- Name: tracker; Type: SERVER; Schema: -; Owner: postgres
--

CREATE SERVER tracker FOREIGN DATA WRAPPER harness OPTIONS (
    api 'mcp',
    url 'http://127.0.0.1:46771/mcp'
);


ALTER SERVER tracker OWNER TO postgres;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: effect; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.effect (
    run_id bigint,
    n integer
);


ALTER TABLE public.effect OWNER TO postgres;

--
-- Name: heard; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.heard (
    run_id bigint
);


ALTER TABLE public.heard OWNER TO postgres;

--
-- Name: shelf; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.shelf (
    id integer NOT NULL,
    stock integer NOT NULL
);


ALTER TABLE public.shelf OWNER TO postgres;

--
-- Name: written_back; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.written_back (
    run_id bigint
);


ALTER TABLE public.written_back OWNER TO postgres;

--
-- Data for Name: account; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.account (budget, key, period_start, used, held, max, tenant_id, run_id) FROM stdin;
tokens	keeper	2026-12-01 00:00:00+00	4476	0	\N	\N	\N
cap		-infinity	160	100	\N	\N	\N
tokens	agent	2026-12-01 00:00:00+00	1686	0	\N	\N	\N
tokens	helper	2026-12-01 00:00:00+00	423	0	\N	\N	\N
run.max_model_calls	2	-infinity	4	0	100	\N	2
run.max_tokens	2	-infinity	1110	0	2000000	\N	2
run.max_tool_calls	2	-infinity	2	0	200	\N	2
tokens	gemini	2026-12-01 00:00:00+00	126	16834	\N	\N	\N
run.max_cost	7	-infinity	0.000134	0.0330425	5	\N	7
tokens	talker	2026-12-01 00:00:00+00	2955	0	\N	\N	\N
tokens	openai_chat	2026-12-01 00:00:00+00	126	9024	\N	\N	\N
run.max_cost	4	-infinity	0.000134	0.01742400	5	\N	4
tokens	boss	2026-12-01 00:00:00+00	1837	0	\N	\N	\N
tokens	openai_responses	2026-12-01 00:00:00+00	126	16832	\N	\N	\N
run.max_cost	5	-infinity	0.000134	0.03304000	5	\N	5
tokens	chatter	2026-12-01 00:00:00+00	1455	0	\N	\N	\N
run.max_model_calls	12	-infinity	2	0	100	acme	12
run.max_tokens	12	-infinity	3292	0	2000000	acme	12
run.max_tool_calls	12	-infinity	2	0	200	acme	12
tokens	burner	2026-12-01 00:00:00+00	1584	0	\N	\N	\N
tokens	anthropic	2026-12-01 00:00:00+00	126	16834	\N	\N	\N
run.max_cost	6	-infinity	0.000134	0.0330425	5	\N	6
tokens	user	2026-12-01 00:00:00+00	74935	0	\N	\N	\N
tokens	listener	2026-12-01 00:00:00+00	1625	0	\N	\N	\N
tokens	replanner	2026-12-01 00:00:00+00	3275	0	\N	\N	\N
tokens	hopeful	2026-12-01 00:00:00+00	1576	0	\N	\N	\N
tokens	stuck	2026-12-01 00:00:00+00	5153	0	\N	\N	\N
tokens	dropped	2026-12-01 00:00:00+00	736	0	\N	\N	\N
tokens	rambler	2026-12-01 00:00:00+00	8178	0	\N	\N	\N
tokens	stocker_4	2026-12-01 00:00:00+00	1496	0	\N	\N	\N
tokens	stocker_5	2026-12-01 00:00:00+00	1496	0	\N	\N	\N
tokens	stocker_6	2026-12-01 00:00:00+00	4488	0	\N	\N	\N
tokens	asker	2026-12-01 00:00:00+00	767	0	\N	\N	\N
tokens	confirmer	2026-12-01 00:00:00+00	736	0	\N	\N	\N
tokens	spender	2026-12-01 00:00:00+00	647	0	\N	\N	\N
tokens	planner	2026-12-01 00:00:00+00	2558	0	\N	\N	\N
tokens	repairer	2026-12-01 00:00:00+00	1441	0	\N	\N	\N
tokens	regretter	2026-12-01 00:00:00+00	1824	0	\N	\N	\N
tokens	announcer	2026-12-01 00:00:00+00	93	0	\N	\N	\N
\.


--
-- Data for Name: attachment; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.attachment (id, role, role_id, tenant_id, name, media_type, width, height, pages, sha256, attached_at, content) FROM stdin;
1	bob	bob	\N	shelf.png	image/png	2	2	\N	\\xcf43e46875cb65af19f3c17256b5404e6bd94bdea1d1185faa82b17d6d443990	2026-12-31 21:58:16.350696+00	\\x89504e470d0a1a0a0000000d49484452000000020000000201000000005acd30890000000070614464dda4f1d70000000c49444154789c63606060000000040001f61738550000000049454e44ae426082
\.


--
-- Data for Name: attachment_use; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.attachment_use (run_id, attachment_id) FROM stdin;
15	1
\.


--
-- Data for Name: call; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.call (id, run_id, tenant_id, step_id, parent_id, message_id, ordinal, kind, purpose, name, status, reason_code, reason, verdict, args, result, detail, diff, fingerprint, wrote, idempotency_key, attempts, recoveries, ticket, hold, input_tokens, cached_tokens, cache_write_tokens, output_tokens, cost, due_at, created_at, started_at, finished_at, version, revision) FROM stdin;
1	1	\N	1	\N	1	\N	model	act	keeper	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":17}	\N	\N	f	\N	1	\N	\N	\N	1214	\N	\N	69	\N	\N	2026-12-31 21:58:16.14827+00	2026-12-31 21:58:16.14827+00	2026-12-31 21:58:16.14827+00	2	1
2	1	\N	1	1	2	\N	sql	act	add	blocked	guard	Refused by guard "small": Too large.	none	{"n":100}	\N	{"is_ordered":true}	\N	\N	f	c58c45fe-1a27-4be6-a2a5-042a0bc228c5	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.14827+00	\N	2026-12-31 21:58:16.15206+00	3	2
13	2	\N	2	12	10	\N	http	act	book	compensated	\N	\N	none	{"item":"a","amount":100}	{"item":"a","amount":100}	{"version":3,"write_number":1,"charged":[{"budget":"cap","key":"","quantity":"other","amount":100}],"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","writes":true,"response":{"status":200,"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Thu, 31 Dec 2026 21:58:16 GMT","content-type":"application/json","content-length":"28"}}}	\N	\N	t	c8bb8bab-adcb-4540-a5dd-7ce4aeb74170	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.167313+00	2026-12-31 21:58:16.167891+00	2026-12-31 21:58:16.170624+00	17	5
3	1	\N	1	1	2	1	builtin	act	remember	confirmed	\N	\N	none	{"content":"Tea, not coffee. Čaj, 茶."}	"Remembered."	\N	\N	\N	f	5ac8aa01-589b-4534-aaf9-d4eea4ca3655	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.14827+00	2026-12-31 21:58:16.15246+00	2026-12-31 21:58:16.155709+00	4	3
4	1	\N	1	1	2	2	builtin	act	save_artifact	confirmed	\N	\N	none	{"name":"note","content":"A file."}	{"saved":"note","bytes":7}	\N	\N	\N	f	7ea6490a-92f1-4aa1-a40e-c860a34be43c	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.14827+00	2026-12-31 21:58:16.156034+00	2026-12-31 21:58:16.156051+00	5	3
5	1	\N	1	\N	5	\N	model	act	keeper	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":17}	\N	\N	f	\N	1	\N	\N	\N	1520	\N	\N	15	\N	\N	2026-12-31 21:58:16.156158+00	2026-12-31 21:58:16.156158+00	2026-12-31 21:58:16.156158+00	5	1
6	1	\N	1	5	\N	\N	builtin	check	schema	confirmed	\N	\N	pass	{}	[]	{"criterion":"The answer is JSON that matches the schema","criterion_kind":"schema","scope":"run"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.156158+00	\N	2026-12-31 21:58:16.156394+00	6	2
7	1	\N	1	5	\N	1	builtin	check	no_pii	confirmed	\N	\N	fail	true	[{"kind":"email","text":"a**@*******.***"}]	{"criterion":"No PII","criterion_kind":"no_pii","scope":"run"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.156158+00	\N	2026-12-31 21:58:16.156406+00	6	2
8	1	\N	1	\N	7	\N	model	act	keeper	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":17}	\N	\N	f	\N	1	\N	\N	\N	1651	\N	\N	7	\N	\N	2026-12-31 21:58:16.156498+00	2026-12-31 21:58:16.156498+00	2026-12-31 21:58:16.156498+00	6	1
9	1	\N	1	8	\N	\N	builtin	check	schema	confirmed	\N	\N	pass	{}	[]	{"criterion":"The answer is JSON that matches the schema","criterion_kind":"schema","scope":"run"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.156498+00	\N	2026-12-31 21:58:16.156751+00	7	2
10	1	\N	1	8	\N	1	builtin	check	no_pii	confirmed	\N	\N	pass	true	[]	{"criterion":"No PII","criterion_kind":"no_pii","scope":"run"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.156498+00	\N	2026-12-31 21:58:16.156761+00	7	2
11	1	\N	\N	\N	\N	\N	hook	deliver	write_back	confirmed	\N	\N	none	{"id":11,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"0edb2751-55cd-4743-8736-65648de11a27"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.15685+00	2026-12-31 21:58:16.15685+00	2026-12-31 21:58:16.157762+00	8	2
12	2	\N	2	\N	9	\N	model	act	clerk	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","version":6,"sent_hash":2499499237}	\N	\N	f	\N	1	\N	\N	\N	327	\N	\N	9	\N	\N	2026-12-31 21:58:16.162692+00	2026-12-31 21:58:16.162692+00	2026-12-31 21:58:16.167313+00	3	2
14	2	\N	2	\N	11	\N	model	act	clerk	confirmed	\N	\N	none	\N	\N	{"finish":"stop","version":6,"sent_hash":692122382}	\N	\N	f	\N	1	\N	\N	\N	348	\N	\N	3	\N	\N	2026-12-31 21:58:16.170624+00	2026-12-31 21:58:16.170624+00	2026-12-31 21:58:16.172801+00	6	2
16	3	\N	5	\N	14	\N	model	act	clerk	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","version":6,"sent_hash":384342974}	\N	\N	f	\N	1	\N	\N	\N	195	\N	\N	9	\N	\N	2026-12-31 21:58:16.175036+00	2026-12-31 21:58:16.175036+00	2026-12-31 21:58:16.176712+00	3	2
18	3	\N	5	\N	16	\N	model	act	clerk	confirmed	\N	\N	none	\N	\N	{"finish":"stop","version":6,"sent_hash":4215869703}	\N	\N	f	\N	1	\N	\N	\N	216	\N	\N	3	\N	\N	2026-12-31 21:58:16.179345+00	2026-12-31 21:58:16.179345+00	2026-12-31 21:58:16.181017+00	6	2
19	3	\N	\N	\N	\N	\N	hook	deliver	write_back	confirmed	\N	\N	none	{"id":26,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"6b3456fe-8e82-4c34-8a5e-fde1d0ea7e70"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.181017+00	2026-12-31 21:58:16.181017+00	2026-12-31 21:58:16.181851+00	7	2
15	2	\N	3	\N	13	\N	child	act	helper	confirmed	\N	\N	none	\N	"Done."	{"run_id":3,"actions":"- book {\\"item\\":\\"b\\",\\"amount\\":100} confirmed: {\\"item\\":\\"b\\",\\"amount\\":100}","effects":[{"action":17,"run":3,"tool":"book","args":{"item":"b","amount":100},"result":{"item":"b","amount":100},"idempotency_key":"c91a9329-48bf-48f7-a173-dc1feefcf642","role_id":10,"role":"postgres","origin":35755923281028,"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","charged":[{"budget":"cap","key":"","quantity":"other","amount":100}],"write_number":2,"step":"1"}]}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.172801+00	2026-12-31 21:58:16.173821+00	2026-12-31 21:58:16.183325+00	8	3
20	2	\N	4	\N	18	\N	model	act	clerk	failed	invalid_request	HTTP 400: The stub was told to fail.	none	\N	\N	{"version":6,"sent_hash":3790472420}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.183325+00	2026-12-31 21:58:16.183325+00	2026-12-31 21:58:16.185303+00	9	2
17	3	\N	5	16	15	\N	http	act	book	compensated	\N	\N	none	{"item":"b","amount":100}	{"item":"b","amount":100}	{"version":3,"write_number":2,"charged":[{"budget":"cap","key":"","quantity":"other","amount":100}],"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","writes":true,"response":{"status":200,"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Thu, 31 Dec 2026 21:58:16 GMT","content-type":"application/json","content-length":"28"}}}	\N	\N	t	c91a9329-48bf-48f7-a173-dc1feefcf642	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.176712+00	2026-12-31 21:58:16.177197+00	2026-12-31 21:58:16.179345+00	5	5
22	2	\N	3	21	\N	\N	http	reconcile	find	confirmed	\N	\N	fail	{"item":"b","amount":100}	{"stands":false,"amount":100}	{"version":1,"response":{"status":200,"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Thu, 31 Dec 2026 21:58:16 GMT","content-type":"application/json","content-length":"32"}},"effect":{"action":17,"run":3,"tool":"book","args":{"item":"b","amount":100},"result":{"item":"b","amount":100},"idempotency_key":"c91a9329-48bf-48f7-a173-dc1feefcf642","role_id":10,"role":"postgres","origin":35755923281028,"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","charged":[{"budget":"cap","key":"","quantity":"other","amount":100}],"write_number":2,"step":"1"}}	\N	\N	f	e0f6d560-8f61-4b87-a9c8-31b0d626baf2	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.188585+00	2026-12-31 21:58:16.189043+00	2026-12-31 21:58:16.191611+00	13	4
21	2	\N	3	\N	\N	\N	http	compensate	unbook	confirmed	\N	\N	none	{"item":"b","amount":100}	{"item":"b","amount":70}	{"version":2,"write_number":3,"writes":true,"response":{"status":200,"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Thu, 31 Dec 2026 21:58:16 GMT","content-type":"application/json","content-length":"27"}},"effect":{"action":17,"run":3,"tool":"book","args":{"item":"b","amount":100},"result":{"item":"b","amount":100},"idempotency_key":"c91a9329-48bf-48f7-a173-dc1feefcf642","role_id":10,"role":"postgres","origin":35755923281028,"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","charged":[{"budget":"cap","key":"","quantity":"other","amount":100}],"write_number":2,"step":"1"},"settled":"compensated"}	\N	\N	t	91223d39-67c2-4735-a079-75f31ad44c35	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.185303+00	2026-12-31 21:58:16.185834+00	2026-12-31 21:58:16.188585+00	13	5
24	2	\N	2	23	\N	\N	http	reconcile	find	confirmed	\N	\N	fail	{"item":"a","amount":100}	{"stands":false,"amount":100}	{"version":1,"response":{"status":200,"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Thu, 31 Dec 2026 21:58:16 GMT","content-type":"application/json","content-length":"32"}},"effect":{"action":13,"run":2,"tool":"book","args":{"item":"a","amount":100},"result":{"item":"a","amount":100},"idempotency_key":"c8bb8bab-adcb-4540-a5dd-7ce4aeb74170","role_id":10,"role":"postgres","origin":35755923281028,"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","charged":[{"budget":"cap","key":"","quantity":"other","amount":100}],"write_number":1}}	\N	\N	f	769a64ef-e3f4-468b-a391-3e81bff2f15b	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.194868+00	2026-12-31 21:58:16.195191+00	2026-12-31 21:58:16.196216+00	17	4
23	2	\N	2	\N	\N	\N	http	compensate	unbook	confirmed	\N	\N	none	{"item":"a","amount":100}	{"item":"a","amount":70}	{"version":2,"write_number":4,"writes":true,"response":{"status":200,"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Thu, 31 Dec 2026 21:58:16 GMT","content-type":"application/json","content-length":"27"}},"effect":{"action":13,"run":2,"tool":"book","args":{"item":"a","amount":100},"result":{"item":"a","amount":100},"idempotency_key":"c8bb8bab-adcb-4540-a5dd-7ce4aeb74170","role_id":10,"role":"postgres","origin":35755923281028,"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","charged":[{"budget":"cap","key":"","quantity":"other","amount":100}],"write_number":1},"settled":"compensated"}	\N	\N	t	8a3c9898-a6e6-4f01-a29a-2221b25f84a9	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.191611+00	2026-12-31 21:58:16.193124+00	2026-12-31 21:58:16.194868+00	17	5
25	4	\N	6	\N	19	\N	model	act	openai_chat	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","version":20,"sent_hash":162666906}	\N	\N	f	\N	1	\N	\N	\N	54	\N	\N	4	0.000062	\N	2026-12-31 21:58:16.209671+00	2026-12-31 21:58:16.209671+00	2026-12-31 21:58:16.212644+00	3	2
26	4	\N	6	25	20	\N	sql	act	add	confirmed	\N	\N	none	{"n":1}	1	{"write_number":5}	\N	\N	t	601cbf21-b9c6-496a-aa93-16d6f95f9175	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.212644+00	2026-12-31 21:58:16.212961+00	2026-12-31 21:58:16.214787+00	4	2
27	4	\N	6	\N	21	\N	model	act	openai_chat	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","version":20,"sent_hash":1344435322}	\N	\N	f	\N	1	\N	\N	\N	64	\N	\N	4	0.000072	\N	2026-12-31 21:58:16.215027+00	2026-12-31 21:58:16.215027+00	2026-12-31 21:58:16.216405+00	5	2
28	4	\N	6	27	22	\N	sql	act	add	confirmed	\N	\N	none	{"n":2}	2	{"write_number":6}	\N	\N	t	f8aed395-a00e-489c-a7f0-e6ff22ad44e7	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.216405+00	2026-12-31 21:58:16.216674+00	2026-12-31 21:58:16.216839+00	6	2
53	11	acme	12	\N	47	\N	model	act	talker	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":28}	\N	\N	f	\N	1	\N	\N	\N	1497	\N	\N	11	\N	\N	2026-12-31 21:58:16.287511+00	2026-12-31 21:58:16.287511+00	2026-12-31 21:58:16.287511+00	3	1
54	11	acme	12	53	48	\N	sql	act	add_later	intended	\N	\N	none	{"n":3}	\N	\N	\N	\N	f	683bb0dd-2f19-4be3-ab98-8369ae329172	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.287511+00	\N	\N	3	1
29	4	\N	6	\N	23	\N	model	act	openai_chat	attempted	\N	\N	none	\N	\N	{"version":20,"sent_hash":1194975121}	\N	\N	f	\N	1	\N	309205331127716322	{"accounts":[{"budget":"tokens","key":"openai_chat","quantity":"tokens","period":849398400000000,"amount":9024},{"budget":"run.max_cost","key":"4","quantity":"cost","run":4,"amount":0.017424}],"input_tokens":832,"output_tokens":8192,"prefix":-655283417839741052,"origin":"openai_chat/openai_chat","api":0}	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.217034+00	2026-12-31 21:58:16.217034+00	\N	6	1
30	5	\N	7	\N	24	\N	model	act	openai_responses	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","version":22,"sent_hash":1562062556}	\N	\N	f	\N	1	\N	\N	\N	54	\N	\N	4	0.000062	\N	2026-12-31 21:58:16.224854+00	2026-12-31 21:58:16.224854+00	2026-12-31 21:58:16.227638+00	3	2
31	5	\N	7	30	25	\N	sql	act	add	confirmed	\N	\N	none	{"n":1}	1	{"write_number":7}	\N	\N	t	ee1c1348-01ae-4719-a49c-1efe019f3866	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.227638+00	2026-12-31 21:58:16.227952+00	2026-12-31 21:58:16.228156+00	4	2
32	5	\N	7	\N	26	\N	model	act	openai_responses	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","version":22,"sent_hash":1364362418}	\N	\N	f	\N	1	\N	\N	\N	64	\N	\N	4	0.000072	\N	2026-12-31 21:58:16.228336+00	2026-12-31 21:58:16.228336+00	2026-12-31 21:58:16.229577+00	5	2
33	5	\N	7	32	27	\N	sql	act	add	confirmed	\N	\N	none	{"n":2}	2	{"write_number":8}	\N	\N	t	1f30e0dd-817c-404f-ab86-11dea15bb6fc	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.229577+00	2026-12-31 21:58:16.229771+00	2026-12-31 21:58:16.229901+00	6	2
34	5	\N	7	\N	28	\N	model	act	openai_responses	attempted	\N	\N	none	\N	\N	{"version":22,"sent_hash":2726888034}	\N	\N	f	\N	1	\N	309205331127716325	{"accounts":[{"budget":"tokens","key":"openai_responses","quantity":"tokens","period":849398400000000,"amount":16832},{"budget":"run.max_cost","key":"5","quantity":"cost","run":5,"amount":0.03304}],"input_tokens":832,"output_tokens":16000,"prefix":4085519476296560961,"origin":"openai_responses/openai_responses","api":1}	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.230046+00	2026-12-31 21:58:16.230046+00	\N	6	1
35	6	\N	8	\N	29	\N	model	act	anthropic	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","version":24,"sent_hash":3838188381}	\N	\N	f	\N	1	\N	\N	\N	54	\N	\N	4	0.000062	\N	2026-12-31 21:58:16.235978+00	2026-12-31 21:58:16.235978+00	2026-12-31 21:58:16.238723+00	3	2
36	6	\N	8	35	30	\N	sql	act	add	confirmed	\N	\N	none	{"n":1}	1	{"write_number":9}	\N	\N	t	89bd7bf0-a818-4f98-aaf4-87f79f6e48f7	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.238723+00	2026-12-31 21:58:16.23905+00	2026-12-31 21:58:16.239346+00	4	2
37	6	\N	8	\N	31	\N	model	act	anthropic	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","version":24,"sent_hash":993703364}	\N	\N	f	\N	1	\N	\N	\N	64	\N	\N	4	0.000072	\N	2026-12-31 21:58:16.239567+00	2026-12-31 21:58:16.239567+00	2026-12-31 21:58:16.241018+00	5	2
38	6	\N	8	37	32	\N	sql	act	add	confirmed	\N	\N	none	{"n":2}	2	{"write_number":10}	\N	\N	t	6bad3645-8fac-43fb-a750-f57bb8590672	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.241018+00	2026-12-31 21:58:16.241241+00	2026-12-31 21:58:16.241378+00	6	2
39	6	\N	8	\N	33	\N	model	act	anthropic	attempted	\N	\N	none	\N	\N	{"version":24,"sent_hash":2435507963}	\N	\N	f	\N	1	\N	309205331127716328	{"accounts":[{"budget":"tokens","key":"anthropic","quantity":"tokens","period":849398400000000,"amount":16834},{"budget":"run.max_cost","key":"6","quantity":"cost","run":6,"amount":0.0330425}],"input_tokens":834,"output_tokens":16000,"prefix":-3023879484372426197,"origin":"anthropic/anthropic","api":2}	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.241534+00	2026-12-31 21:58:16.241534+00	\N	6	1
40	7	\N	9	\N	34	\N	model	act	gemini	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","version":26,"sent_hash":4119133741}	\N	\N	f	\N	1	\N	\N	\N	54	\N	\N	4	0.000062	\N	2026-12-31 21:58:16.247548+00	2026-12-31 21:58:16.247548+00	2026-12-31 21:58:16.250399+00	3	2
41	7	\N	9	40	35	\N	sql	act	add	confirmed	\N	\N	none	{"n":1}	1	{"write_number":11}	\N	\N	t	6152c3ff-36a7-43f1-a460-de217a6dd21d	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.250399+00	2026-12-31 21:58:16.250763+00	2026-12-31 21:58:16.250962+00	4	2
42	7	\N	9	\N	36	\N	model	act	gemini	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","version":26,"sent_hash":3940321859}	\N	\N	f	\N	1	\N	\N	\N	64	\N	\N	4	0.000072	\N	2026-12-31 21:58:16.2512+00	2026-12-31 21:58:16.2512+00	2026-12-31 21:58:16.252441+00	5	2
43	7	\N	9	42	37	\N	sql	act	add	confirmed	\N	\N	none	{"n":2}	2	{"write_number":12}	\N	\N	t	ee55f5d9-a803-4d2b-ae0b-0664001f3997	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.252441+00	2026-12-31 21:58:16.252641+00	2026-12-31 21:58:16.252773+00	6	2
44	7	\N	9	\N	38	\N	model	act	gemini	attempted	\N	\N	none	\N	\N	{"version":26,"sent_hash":4026229178}	\N	\N	f	\N	1	\N	309205331127716331	{"accounts":[{"budget":"tokens","key":"gemini","quantity":"tokens","period":849398400000000,"amount":16834},{"budget":"run.max_cost","key":"7","quantity":"cost","run":7,"amount":0.0330425}],"input_tokens":834,"output_tokens":16000,"prefix":3810092479249754908,"origin":"gemini/gemini","api":8}	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.252947+00	2026-12-31 21:58:16.252947+00	\N	6	1
45	8	\N	10	\N	39	\N	model	act	clerk	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","version":6,"sent_hash":60753183}	\N	\N	f	\N	1	\N	\N	\N	319	\N	\N	9	\N	\N	2026-12-31 21:58:16.255464+00	2026-12-31 21:58:16.255464+00	2026-12-31 21:58:16.257523+00	3	2
46	8	\N	10	45	40	\N	http	act	book	attempted	\N	\N	none	{"item":"d","amount":100}	\N	{"version":3,"write_number":13,"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","writes":true}	\N	\N	f	9d0ab87f-0bbc-4d18-a399-678684261b9c	1	\N	309205331127716333	{"accounts":[{"budget":"cap","key":"","quantity":"other","amount":100}]}	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.257523+00	2026-12-31 21:58:16.257869+00	\N	4	3
47	9	\N	11	\N	41	\N	model	act	clerk	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","version":6,"sent_hash":1843017174}	\N	\N	f	\N	1	\N	\N	\N	319	\N	\N	9	\N	\N	2026-12-31 21:58:16.260271+00	2026-12-31 21:58:16.260271+00	2026-12-31 21:58:16.261852+00	3	2
48	9	\N	11	47	42	\N	http	act	book	confirmed	\N	\N	none	{"item":"c","amount":100}	{"item":"c","amount":100}	{"version":3,"write_number":14,"charged":[{"budget":"cap","key":"","quantity":"other","amount":100}],"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","writes":true,"response":{"status":200,"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Thu, 31 Dec 2026 21:58:16 GMT","content-type":"application/json","content-length":"28"}}}	\N	\N	t	1dc450c7-f848-4f54-aacd-1393bad8f2ed	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.261852+00	2026-12-31 21:58:16.262201+00	2026-12-31 21:58:16.263642+00	5	4
49	9	\N	11	\N	43	\N	model	act	clerk	confirmed	\N	\N	none	\N	\N	{"finish":"stop","version":6,"sent_hash":975215426}	\N	\N	f	\N	1	\N	\N	\N	340	\N	\N	3	\N	\N	2026-12-31 21:58:16.263642+00	2026-12-31 21:58:16.263642+00	2026-12-31 21:58:16.26468+00	6	2
50	9	\N	\N	\N	\N	\N	hook	deliver	write_back	confirmed	\N	\N	none	{"id":84,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"be688978-e9cb-41da-81c7-4871f0d3fa13"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.26468+00	2026-12-31 21:58:16.26468+00	2026-12-31 21:58:16.265128+00	7	2
51	11	acme	12	\N	45	\N	model	act	talker	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":28}	\N	\N	f	\N	1	\N	\N	\N	1443	\N	\N	4	\N	\N	2026-12-31 21:58:16.280666+00	2026-12-31 21:58:16.280666+00	2026-12-31 21:58:16.280666+00	2	1
52	11	acme	12	51	46	\N	sql	act	take	confirmed	\N	\N	none	{}	"true"	{"write_number":15}	\N	\N	t	f94f1490-eed4-4f18-a817-33b8d52ae832	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.280666+00	2026-12-31 21:58:16.286873+00	2026-12-31 21:58:16.28732+00	3	2
55	11	acme	12	54	\N	\N	person	approve	add_later	stale	stale	The user has written since it was asked.	none	{"n":3}	\N	{"binding":"bc6a1982337f6a19e7c1e03ec80023935b195130ec285c25cbf6e327f92ed278","kind":"action","request":"add_later","risk_tier":"high","timeout_ms":3110400000000,"objectors":[],"callee":"public.add(integer)","unread":[{"verb":"hear","text":"Go.","at":852069496295282,"is_typed":true,"turn":12}]}	[{"table":"public.effect","op":"insert","key":{"run_id":11,"n":3},"changes":{"run_id":[null,11],"n":[null,3]}}]	{"places":[],"digest":"fdf19d894cd40868367ebea760f5c7772a86355a4117fdc31443bd4b309391b1","kept":[],"sources":[]}	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2125-07-25 21:58:16.292794+00	2026-12-31 21:58:16.292794+00	\N	2026-12-31 21:58:16.298085+00	5	2
56	11	acme	12	54	\N	\N	person	approve	add_later	attempted	\N	\N	none	{"n":3}	\N	{"binding":"bc6a1982337f6a19e7c1e03ec80023935b195130ec285c25cbf6e327f92ed278","kind":"action","request":"add_later","reason":"Since this was first asked, the user has written: \\"Go.\\"","risk_tier":"high","objectors":[],"callee":"public.add(integer)","said_since":["Go."]}	[{"table":"public.effect","op":"insert","key":{"run_id":11,"n":3},"changes":{"run_id":[null,11],"n":[null,3]}}]	{"places":[],"digest":"fdf19d894cd40868367ebea760f5c7772a86355a4117fdc31443bd4b309391b1","kept":[],"sources":[]}	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2125-07-25 21:58:16.292794+00	2026-12-31 21:58:16.298085+00	\N	\N	5	1
57	12	acme	13	\N	49	\N	model	act	boss	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":33}	\N	\N	f	\N	1	\N	\N	\N	1820	\N	\N	17	\N	\N	2026-12-31 21:58:16.298675+00	2026-12-31 21:58:16.298675+00	2026-12-31 21:58:16.298675+00	3	1
59	13	acme	14	\N	51	\N	model	act	chatter	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":30}	\N	\N	f	\N	1	\N	\N	\N	1444	\N	\N	11	\N	\N	2026-12-31 21:58:16.301546+00	2026-12-31 21:58:16.301546+00	2026-12-31 21:58:16.301546+00	2	1
60	13	acme	14	59	52	\N	sql	act	add_later	intended	\N	\N	none	{"n":4}	\N	\N	\N	\N	f	8ee775d5-d5cb-4a59-a342-ffc8a59d43b6	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.301546+00	\N	\N	2	1
61	13	acme	14	60	\N	\N	person	approve	add_later	attempted	\N	\N	none	{"n":4}	\N	{"binding":"bc6a1982337f6a19e7c1e03ec80023935b195130ec285c25cbf6e327f92ed278","kind":"action","request":"add_later","risk_tier":"high","timeout_ms":3110400000000,"objectors":[],"callee":"public.add(integer)"}	[{"table":"public.effect","op":"insert","key":{"run_id":13,"n":4},"changes":{"run_id":[null,13],"n":[null,4]}}]	{"places":[],"digest":"21a6a2cf2f8860699d3a8fade32977c1ddc856ab6317e094ec375fcca6599869","kept":[],"sources":[]}	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2125-07-25 21:58:16.303382+00	2026-12-31 21:58:16.303382+00	\N	\N	3	1
58	12	acme	13	57	50	\N	child	act	ask_chatter	attempted	waiting_for_approval	Run 13 of agent "chatter", waiting_for_approval: Approval 61 awaits a person: add_later	none	{"goal":"Chat."}	\N	{"version":32,"run_id":13}	\N	\N	f	9a8946ea-555c-4538-a73c-3b3a745dab6d	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.298675+00	2026-12-31 21:58:16.301179+00	\N	5	3
62	14	\N	15	\N	53	\N	model	act	burner	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":35}	\N	\N	f	\N	1	\N	\N	\N	1563	\N	\N	21	\N	\N	2026-12-31 21:58:16.30985+00	2026-12-31 21:58:16.30985+00	2026-12-31 21:58:16.30985+00	2	1
63	14	\N	15	62	54	\N	http	act	burn	unknown	server_error	The server answered with status 500: {}	none	{"item":"b","amount":100}	\N	{"version":5,"write_number":16,"writes":true,"maybe_done":true}	\N	\N	f	3ad04126-ef37-4917-ada5-8dc3bd45a37d	1	\N	\N	{}	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.30985+00	2026-12-31 21:58:16.310974+00	\N	4	4
64	14	\N	15	63	\N	\N	person	resolve	\N	attempted	\N	\N	none	\N	\N	{"kind":"unknown_outcome","request":"Action 63, a call of \\"burn\\", may or may not have happened. The server answered with status 500: {}","risk_tier":"high"}	\N	\N	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.312779+00	\N	\N	4	1
65	15	\N	\N	\N	\N	\N	sql	context	look	confirmed	\N	\N	none	{}	"Nine shelves."	\N	\N	\N	f	f642d299-c8a5-4575-a10b-ba822c2167c9	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.362321+00	2026-12-31 21:58:16.363362+00	2026-12-31 21:58:16.363501+00	3	2
66	15	\N	16	\N	55	\N	model	act	user	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":49}	\N	\N	f	\N	1	\N	\N	\N	5909	\N	\N	4	\N	\N	2026-12-31 21:58:16.363688+00	2026-12-31 21:58:16.363688+00	2026-12-31 21:58:16.363688+00	3	1
67	15	\N	16	66	56	\N	mcp	act	search	confirmed	\N	\N	none	{}	"ok"	{"version":48,"write_number":17,"writes":true,"response":{"status":200,"headers":{}}}	\N	\N	t	4100c7e8-411d-4e12-a666-3a7aa277b84f	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.363688+00	2026-12-31 21:58:16.364479+00	2026-12-31 21:58:16.367576+00	5	4
68	15	\N	16	\N	57	\N	model	act	user	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":49}	\N	\N	f	\N	1	\N	\N	\N	5962	\N	\N	12	\N	\N	2026-12-31 21:58:16.367576+00	2026-12-31 21:58:16.367576+00	2026-12-31 21:58:16.367576+00	5	1
70	15	\N	16	69	\N	\N	http	reconcile	find	confirmed	\N	\N	fail	{"item":"a"}	{"stands":false,"amount":100}	{"version":1,"response":{"status":200,"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Thu, 31 Dec 2026 21:58:16 GMT","content-type":"application/json","content-length":"32"}},"effect":{"action":69,"run":15,"tool":"order","args":{"item":"a"},"idempotency_key":"0d17c28d-9815-49aa-ab0c-08648955da8c","role_id":16960,"role":"bob","origin":35755923281028,"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","write_number":18}}	\N	\N	f	e89f17fa-9c84-422f-a52b-13b5ad1f0585	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.370125+00	2026-12-31 21:58:16.370499+00	2026-12-31 21:58:16.371512+00	9	4
69	15	\N	16	68	58	\N	http	act	order	failed	not_done	No reply came, and the receiver later said that the call had no effect.	none	{"item":"a"}	\N	{"version":47,"write_number":18,"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","writes":true,"maybe_done":true,"resolved_by":"reconcile"}	\N	\N	f	0d17c28d-9815-49aa-ab0c-08648955da8c	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.367576+00	2026-12-31 21:58:16.368223+00	2026-12-31 21:58:16.371512+00	9	5
71	15	\N	16	\N	59	\N	model	act	user	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":49}	\N	\N	f	\N	1	\N	\N	\N	6129	\N	\N	7	\N	\N	2026-12-31 21:58:16.371512+00	2026-12-31 21:58:16.371512+00	2026-12-31 21:58:16.371512+00	9	1
72	15	\N	16	71	60	\N	sql	act	read_manual	confirmed	\N	\N	none	{}	"Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. "	\N	\N	\N	f	d1dbb2d3-0b62-458b-a225-b630d1257c7c	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.371512+00	2026-12-31 21:58:16.371962+00	2026-12-31 21:58:16.372253+00	10	2
73	15	\N	16	\N	61	\N	model	act	user	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":49}	\N	\N	f	\N	1	\N	\N	\N	11236	\N	\N	4	\N	\N	2026-12-31 21:58:16.372631+00	2026-12-31 21:58:16.372631+00	2026-12-31 21:58:16.372631+00	10	1
74	15	\N	16	73	62	\N	sql	act	look	confirmed	\N	\N	none	{}	"Nine shelves."	\N	\N	\N	f	c148f636-4608-43f6-a07f-83369711ec0c	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.372631+00	2026-12-31 21:58:16.373111+00	2026-12-31 21:58:16.373147+00	11	2
75	15	\N	16	\N	63	\N	model	act	user	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":49}	\N	\N	f	\N	1	\N	\N	\N	11294	\N	\N	14	\N	\N	2026-12-31 21:58:16.373299+00	2026-12-31 21:58:16.373299+00	2026-12-31 21:58:16.373299+00	11	1
76	15	\N	16	75	64	\N	sql	act	stock_once	confirmed	\N	\N	none	{"id":1}	"ok"	{"write_number":19}	\N	\N	t	6aa4f47e-dae6-4885-a9d0-b9fdf7aadeda	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.373299+00	2026-12-31 21:58:16.373577+00	2026-12-31 21:58:16.375713+00	12	2
77	15	\N	16	\N	65	\N	model	act	user	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":49}	\N	\N	f	\N	1	\N	\N	\N	11357	\N	\N	16	\N	\N	2026-12-31 21:58:16.376029+00	2026-12-31 21:58:16.376029+00	2026-12-31 21:58:16.376029+00	12	1
78	15	\N	16	77	66	\N	sql	act	stock_if_quick	rejected	expired	Nobody decided in time.	none	{"id":2}	\N	\N	\N	\N	f	b0b52238-67f8-4fcf-a630-d687ff5a88e8	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:16.376029+00	\N	2026-12-31 21:58:17.381176+00	14	2
79	15	\N	16	78	\N	\N	person	approve	stock_if_quick	expired	expired	Nobody decided in time.	none	{"id":2}	\N	{"binding":"a3dce3557a52fd1aad3e2e90f091d10a9d445d60069ba0f21d4e647cd00f8c86","kind":"action","request":"stock_if_quick","risk_tier":"high","timeout_ms":1000,"objectors":[],"callee":"public.restock(integer)"}	[{"table":"public.shelf","op":"update","key":{"id":2},"changes":{"stock":[0,1]}}]	{"places":[],"digest":"a27d715a67b6a93ecd76cc66454cf2ea129ad3770d6bb398c5e828b0dd6f542f","kept":[],"sources":[]}	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.378371+00	2026-12-31 21:58:16.378371+00	\N	2026-12-31 21:58:17.381176+00	14	2
80	15	\N	16	\N	67	\N	model	act	user	confirmed	\N	\N	none	\N	\N	{"finish":"stop","empty":true,"estimated":true,"version":49}	\N	\N	f	\N	1	\N	\N	\N	11473	\N	\N	\N	\N	\N	2026-12-31 21:58:17.381176+00	2026-12-31 21:58:17.381176+00	2026-12-31 21:58:17.381176+00	14	1
81	15	\N	16	\N	69	\N	model	act	user	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":49}	\N	\N	f	\N	1	\N	\N	\N	11515	\N	\N	3	\N	\N	2026-12-31 21:58:17.381176+00	2026-12-31 21:58:17.381176+00	2026-12-31 21:58:17.381176+00	14	1
82	15	\N	\N	\N	\N	\N	hook	deliver	write_back	confirmed	\N	\N	none	{"id":137,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"898cb64f-33cd-4281-9e7f-8c9fc6121683"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.381176+00	2026-12-31 21:58:17.381176+00	2026-12-31 21:58:17.382398+00	15	2
83	16	\N	\N	\N	\N	\N	builtin	admit	\N	blocked	guard	Refused by guard "polite".	none	\N	\N	\N	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.569255+00	\N	2026-12-31 21:58:17.569767+00	3	2
84	17	\N	17	\N	71	\N	model	act	listener	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":52}	\N	\N	f	\N	1	\N	\N	\N	748	\N	\N	19	\N	\N	2026-12-31 21:58:17.576595+00	2026-12-31 21:58:17.576595+00	2026-12-31 21:58:17.576595+00	2	1
86	17	\N	17	85	\N	\N	person	ask	\N	cancelled	cancelled	A new message came before it was made.	none	{"question":"Which?"}	\N	{"kind":"question","request":"Which?","risk_tier":"low","timeout_ms":259200000}	\N	\N	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-03 21:58:17.577303+00	2026-12-31 21:58:17.577303+00	\N	2026-12-31 21:58:17.585264+00	4	2
85	17	\N	17	84	72	\N	builtin	act	ask_human	cancelled	cancelled	A new message came before it was made.	none	{"question":"Which?"}	\N	\N	\N	\N	f	c854d63c-16b6-41ea-accb-4ed7d2cd4513	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.576595+00	\N	2026-12-31 21:58:17.585264+00	4	2
87	17	\N	17	\N	74	\N	model	act	listener	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":52}	\N	\N	f	\N	1	\N	\N	\N	855	\N	\N	3	\N	\N	2026-12-31 21:58:17.587044+00	2026-12-31 21:58:17.587044+00	2026-12-31 21:58:17.587044+00	5	1
88	17	\N	\N	\N	\N	\N	hook	deliver	write_back	confirmed	\N	\N	none	{"id":149,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"bf3ff06e-8189-4db4-b288-39025a39bd1d"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.587044+00	2026-12-31 21:58:17.587044+00	2026-12-31 21:58:17.587586+00	6	2
89	18	\N	18	\N	76	\N	model	act	replanner	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":54}	\N	\N	f	\N	1	\N	\N	\N	806	\N	\N	19	\N	\N	2026-12-31 21:58:17.598121+00	2026-12-31 21:58:17.598121+00	2026-12-31 21:58:17.598121+00	2	1
91	18	\N	18	90	\N	\N	person	ask	\N	cancelled	cancelled	A new message came before it was made.	none	{"question":"Which?"}	\N	{"kind":"question","request":"Which?","risk_tier":"low","timeout_ms":259200000}	\N	\N	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-03 21:58:17.599028+00	2026-12-31 21:58:17.599028+00	\N	2026-12-31 21:58:17.605421+00	4	2
90	18	\N	18	89	77	\N	builtin	act	ask_human	cancelled	cancelled	A new message came before it was made.	none	{"question":"Which?"}	\N	\N	\N	\N	f	6896e39e-76b6-4e69-a144-3d3217880529	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.598121+00	\N	2026-12-31 21:58:17.605421+00	4	2
92	18	\N	\N	\N	79	\N	model	plan	replanner	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":54}	\N	\N	f	\N	1	\N	\N	\N	1577	\N	\N	45	\N	\N	2026-12-31 21:58:17.606523+00	2026-12-31 21:58:17.606523+00	2026-12-31 21:58:17.606523+00	5	1
93	18	\N	\N	92	\N	\N	builtin	check	plan	confirmed	\N	\N	pass	\N	[{"id":"again","step":"Begin","after":[]}]	{"criterion":"The plan is well formed, and within the run's scope","criterion_kind":"plan","scope":"plan","undone":[]}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.606523+00	\N	2026-12-31 21:58:17.6071+00	6	2
94	18	\N	20	\N	81	\N	model	act	replanner	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":54}	\N	\N	f	\N	1	\N	\N	\N	825	\N	\N	3	\N	\N	2026-12-31 21:58:17.607217+00	2026-12-31 21:58:17.607217+00	2026-12-31 21:58:17.607217+00	6	1
95	18	\N	\N	\N	\N	\N	hook	deliver	write_back	confirmed	\N	\N	none	{"id":164,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"66f6bf04-2253-44d6-bb7c-ec32f5d52513"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.607217+00	2026-12-31 21:58:17.607217+00	2026-12-31 21:58:17.607829+00	7	2
96	19	\N	21	\N	83	\N	model	act	hopeful	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":56}	\N	\N	f	\N	1	\N	\N	\N	719	\N	\N	17	\N	\N	2026-12-31 21:58:17.617304+00	2026-12-31 21:58:17.617304+00	2026-12-31 21:58:17.617304+00	2	1
98	19	\N	21	97	\N	\N	person	approve	stock_if_approved	stale	stale	What the call would do, or what it needs, changed after it was shown. Nothing was written.	none	{"id":3}	\N	{"binding":"a3dce3557a52fd1aad3e2e90f091d10a9d445d60069ba0f21d4e647cd00f8c86","kind":"action","request":"stock_if_approved","risk_tier":"high","timeout_ms":3110400000000,"objectors":[],"callee":"public.restock(integer)","decided_by":"postgres"}	[{"table":"public.shelf","op":"update","key":{"id":3},"changes":{"stock":[0,1]}}]	{"places":[],"digest":"ae33d2d1c0b2981b8bd6bb2986be6a56a0ede62401c8fd8ca85e6478c1ecb909","kept":[],"sources":[]}	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2125-07-25 21:58:17.619287+00	2026-12-31 21:58:17.619287+00	\N	2026-12-31 21:58:17.627315+00	5	3
99	19	\N	21	97	\N	\N	person	approve	stock_if_approved	rejected	rejected	A person said no.	none	{"id":3}	\N	{"binding":"a3dce3557a52fd1aad3e2e90f091d10a9d445d60069ba0f21d4e647cd00f8c86","kind":"action","request":"stock_if_approved","risk_tier":"high","timeout_ms":3110400000000,"objectors":[],"callee":"public.restock(integer)","decided_by":"postgres"}	[{"table":"public.shelf","op":"update","key":{"id":3},"changes":{"stock":[10,11]}}]	{"places":[],"digest":"a255d52813eeec6df1212ae9f3ac5777594f7915c3f27e43a9a4bc7007dcbd8c","kept":[],"sources":[]}	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2125-07-25 21:58:17.630915+00	2026-12-31 21:58:17.630915+00	\N	2026-12-31 21:58:17.637174+00	7	2
97	19	\N	21	96	84	\N	sql	act	stock_if_approved	rejected	rejected	A person said no.	none	{"id":3}	\N	\N	\N	\N	f	e19445d7-e993-4e3d-a1ab-e642375e5bb6	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.617304+00	\N	2026-12-31 21:58:17.638138+00	8	2
100	19	\N	21	\N	85	\N	model	act	hopeful	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":56}	\N	\N	f	\N	1	\N	\N	\N	834	\N	\N	6	\N	\N	2026-12-31 21:58:17.638138+00	2026-12-31 21:58:17.638138+00	2026-12-31 21:58:17.638138+00	8	1
101	19	\N	\N	\N	\N	\N	hook	deliver	write_back	confirmed	\N	\N	none	{"id":177,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"91e13555-121d-4922-ade4-c16cc2edb91b"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.638138+00	2026-12-31 21:58:17.638138+00	2026-12-31 21:58:17.638951+00	9	2
102	20	\N	22	\N	87	\N	model	act	stuck	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":58}	\N	\N	f	\N	1	\N	\N	\N	643	\N	\N	4	\N	\N	2026-12-31 21:58:17.649392+00	2026-12-31 21:58:17.649392+00	2026-12-31 21:58:17.649392+00	2	1
103	20	\N	22	102	88	\N	sql	act	look	confirmed	\N	\N	none	{}	"Nine shelves."	\N	\N	\N	f	cae2c4f2-b3df-4fbc-a9d4-0afced00f158	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.649392+00	2026-12-31 21:58:17.650285+00	2026-12-31 21:58:17.650337+00	3	2
104	20	\N	22	\N	89	\N	model	act	stuck	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":58}	\N	\N	f	\N	1	\N	\N	\N	701	\N	\N	4	\N	\N	2026-12-31 21:58:17.650627+00	2026-12-31 21:58:17.650627+00	2026-12-31 21:58:17.650627+00	3	1
105	20	\N	22	104	90	\N	sql	act	look	confirmed	\N	\N	none	{}	"Nine shelves."	\N	\N	\N	f	c2a5b82a-6966-4e39-aaa8-1f57292dee51	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.650627+00	2026-12-31 21:58:17.650901+00	2026-12-31 21:58:17.650937+00	4	2
106	20	\N	22	\N	91	\N	model	act	stuck	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":58}	\N	\N	f	\N	1	\N	\N	\N	759	\N	\N	4	\N	\N	2026-12-31 21:58:17.651112+00	2026-12-31 21:58:17.651112+00	2026-12-31 21:58:17.651112+00	4	1
107	20	\N	22	106	92	\N	sql	act	look	confirmed	\N	\N	none	{}	"Nine shelves."	\N	\N	\N	f	53529fd5-5e4a-44cf-a009-d250a212c62c	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.651112+00	2026-12-31 21:58:17.651344+00	2026-12-31 21:58:17.651371+00	5	2
108	20	\N	22	\N	94	\N	model	act	stuck	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":58}	\N	\N	f	\N	1	\N	\N	\N	890	\N	\N	4	\N	\N	2026-12-31 21:58:17.651688+00	2026-12-31 21:58:17.651688+00	2026-12-31 21:58:17.651688+00	5	1
109	20	\N	22	108	95	\N	sql	act	look	confirmed	\N	\N	none	{}	"Nine shelves."	\N	\N	\N	f	59254567-ec31-4814-a0c7-6cefb26ad294	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.651688+00	2026-12-31 21:58:17.651889+00	2026-12-31 21:58:17.651913+00	6	2
110	20	\N	22	\N	97	\N	model	act	stuck	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":58}	\N	\N	f	\N	1	\N	\N	\N	1021	\N	\N	4	\N	\N	2026-12-31 21:58:17.652013+00	2026-12-31 21:58:17.652013+00	2026-12-31 21:58:17.652013+00	6	1
111	20	\N	22	110	98	\N	sql	act	look	confirmed	\N	\N	none	{}	"Nine shelves."	\N	\N	\N	f	797a5baa-7711-4faf-aa0a-52ae8a714b7f	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.652013+00	2026-12-31 21:58:17.652178+00	2026-12-31 21:58:17.652198+00	7	2
112	20	\N	22	\N	99	\N	person	ask	\N	confirmed	\N	\N	none	\N	"Stop looking."	{"kind":"stuck","request":"The run is stuck. What should it do?","reason":"The model kept repeating its call of \\"look\\" without progress.","risk_tier":"low","timeout_ms":259200000,"decided_by":"bob"}	\N	\N	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-03 21:58:17.652287+00	2026-12-31 21:58:17.652287+00	\N	2026-12-31 21:58:17.657306+00	8	2
113	20	\N	22	\N	100	\N	model	act	stuck	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":58}	\N	\N	f	\N	1	\N	\N	\N	1116	\N	\N	3	\N	\N	2026-12-31 21:58:17.658424+00	2026-12-31 21:58:17.658424+00	2026-12-31 21:58:17.658424+00	9	1
114	20	\N	\N	\N	\N	\N	hook	deliver	write_back	confirmed	\N	\N	none	{"id":194,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"2a2479e8-fc76-4e39-8836-c17c62301553"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.658424+00	2026-12-31 21:58:17.658424+00	2026-12-31 21:58:17.658918+00	10	2
115	21	\N	23	\N	102	\N	model	act	dropped	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":60}	\N	\N	f	\N	1	\N	\N	\N	719	\N	\N	17	\N	\N	2026-12-31 21:58:17.670309+00	2026-12-31 21:58:17.670309+00	2026-12-31 21:58:17.670309+00	2	1
117	21	\N	23	116	\N	\N	person	approve	stock_if_approved	cancelled	cancelled	The run was cancelled before it was made or had ended.	none	{"id":3}	\N	{"binding":"a3dce3557a52fd1aad3e2e90f091d10a9d445d60069ba0f21d4e647cd00f8c86","kind":"action","request":"stock_if_approved","risk_tier":"high","timeout_ms":3110400000000,"objectors":[],"callee":"public.restock(integer)"}	[{"table":"public.shelf","op":"update","key":{"id":3},"changes":{"stock":[10,11]}}]	{"places":[],"digest":"a255d52813eeec6df1212ae9f3ac5777594f7915c3f27e43a9a4bc7007dcbd8c","kept":[],"sources":[]}	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2125-07-25 21:58:17.672135+00	2026-12-31 21:58:17.672135+00	\N	2026-12-31 21:58:17.677943+00	4	2
116	21	\N	23	115	103	\N	sql	act	stock_if_approved	cancelled	cancelled	The run was cancelled before it was made or had ended.	none	{"id":3}	\N	\N	\N	\N	f	cece066a-0b38-404f-a510-ec6c996d07b7	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.670309+00	\N	2026-12-31 21:58:17.677943+00	4	2
118	22	\N	24	\N	105	\N	model	act	rambler	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":62}	\N	\N	f	\N	1	\N	\N	\N	112	\N	\N	321	\N	\N	2026-12-31 21:58:17.688256+00	2026-12-31 21:58:17.688256+00	2026-12-31 21:58:17.692392+00	3	2
119	22	\N	\N	\N	\N	\N	hook	deliver	write_back	confirmed	\N	\N	none	{"id":207,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"0f20120b-dafe-4cf8-8f16-0ce74f81f3c3"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.692609+00	2026-12-31 21:58:17.692609+00	2026-12-31 21:58:17.693755+00	5	2
120	23	\N	25	\N	107	\N	model	act	rambler	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":62}	\N	\N	f	\N	1	\N	\N	\N	451	\N	\N	321	\N	\N	2026-12-31 21:58:17.696774+00	2026-12-31 21:58:17.696774+00	2026-12-31 21:58:17.698137+00	3	2
121	23	\N	\N	\N	\N	\N	hook	deliver	write_back	confirmed	\N	\N	none	{"id":211,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"b88cf5eb-b145-499d-b18d-f4abc5bc17c1"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.698309+00	2026-12-31 21:58:17.698309+00	2026-12-31 21:58:17.698876+00	5	2
122	24	\N	26	\N	109	\N	model	act	rambler	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":62}	\N	\N	f	\N	1	\N	\N	\N	790	\N	\N	321	\N	\N	2026-12-31 21:58:17.700581+00	2026-12-31 21:58:17.700581+00	2026-12-31 21:58:17.70125+00	3	2
123	24	\N	\N	\N	\N	\N	hook	deliver	write_back	confirmed	\N	\N	none	{"id":215,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"9d644cfb-7cdf-4aa7-9d5f-dc08a8bb9fb8"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.701373+00	2026-12-31 21:58:17.701373+00	2026-12-31 21:58:17.701679+00	5	2
124	25	\N	27	\N	111	\N	model	act	rambler	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":62}	\N	\N	f	\N	1	\N	\N	\N	1129	\N	\N	321	\N	\N	2026-12-31 21:58:17.703033+00	2026-12-31 21:58:17.703033+00	2026-12-31 21:58:17.703768+00	3	2
125	25	\N	\N	\N	\N	\N	hook	deliver	write_back	confirmed	\N	\N	none	{"id":219,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"7de4b545-2936-42e3-b7ea-8edee2da7b37"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.703983+00	2026-12-31 21:58:17.703983+00	2026-12-31 21:58:17.704402+00	5	2
126	26	\N	28	\N	113	\N	model	act	rambler	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":62}	\N	\N	f	\N	1	\N	\N	\N	1468	\N	\N	321	\N	\N	2026-12-31 21:58:17.705606+00	2026-12-31 21:58:17.705606+00	2026-12-31 21:58:17.706168+00	3	2
127	26	\N	\N	\N	\N	\N	hook	deliver	write_back	confirmed	\N	\N	none	{"id":223,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"ff307cf6-3171-4d25-8650-8bc2458d6ace"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.706273+00	2026-12-31 21:58:17.706273+00	2026-12-31 21:58:17.707773+00	5	2
128	27	\N	29	\N	115	\N	model	summarise	rambler	confirmed	\N	\N	none	\N	"So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is."	{"finish":"stop","estimated":true,"version":62}	\N	\N	f	\N	1	\N	\N	\N	1333	\N	\N	321	\N	\N	2026-12-31 21:58:17.709252+00	2026-12-31 21:58:17.709252+00	2026-12-31 21:58:17.710379+00	3	2
129	27	\N	29	\N	116	\N	model	act	rambler	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":62}	\N	\N	f	\N	1	\N	\N	\N	648	\N	\N	321	\N	\N	2026-12-31 21:58:17.710598+00	2026-12-31 21:58:17.710598+00	2026-12-31 21:58:17.71105+00	5	2
130	27	\N	\N	\N	\N	\N	hook	deliver	write_back	confirmed	\N	\N	none	{"id":228,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"b1ed82ba-6407-4531-8158-74b9459a68a1"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.711265+00	2026-12-31 21:58:17.711265+00	2026-12-31 21:58:17.711771+00	7	2
131	28	\N	30	\N	118	\N	model	act	stocker_4	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":64}	\N	\N	f	\N	1	\N	\N	\N	712	\N	\N	10	\N	\N	2026-12-31 21:58:17.717476+00	2026-12-31 21:58:17.717476+00	2026-12-31 21:58:17.717476+00	2	1
133	28	\N	30	\N	120	\N	model	act	stocker_4	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":64}	\N	\N	f	\N	1	\N	\N	\N	771	\N	\N	3	\N	\N	2026-12-31 21:58:17.721055+00	2026-12-31 21:58:17.721055+00	2026-12-31 21:58:17.721055+00	3	1
134	28	\N	\N	\N	\N	\N	hook	deliver	write_back	confirmed	\N	\N	none	{"id":234,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"b8432732-2db1-4979-8f5e-194eb9966b61"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.721055+00	2026-12-31 21:58:17.721055+00	2026-12-31 21:58:17.721551+00	4	2
135	29	\N	31	\N	122	\N	model	act	stocker_5	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":66}	\N	\N	f	\N	1	\N	\N	\N	712	\N	\N	10	\N	\N	2026-12-31 21:58:17.727318+00	2026-12-31 21:58:17.727318+00	2026-12-31 21:58:17.727318+00	2	1
136	29	\N	31	135	123	\N	sql	act	restock	confirmed	\N	\N	none	{"id":5}	"ok"	{"write_number":21,"compensate":"harness.undo"}	[{"table":"public.shelf","op":"update","key":{"id":5},"changes":{"stock":[0,1]}}]	\N	t	a2eccb62-afcf-4b93-a7cd-5b9e640abf9f	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.727318+00	2026-12-31 21:58:17.728076+00	2026-12-31 21:58:17.728768+00	3	2
137	29	\N	31	\N	124	\N	model	act	stocker_5	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":66}	\N	\N	f	\N	1	\N	\N	\N	771	\N	\N	3	\N	\N	2026-12-31 21:58:17.728976+00	2026-12-31 21:58:17.728976+00	2026-12-31 21:58:17.728976+00	3	1
138	29	\N	\N	\N	\N	\N	hook	deliver	write_back	confirmed	\N	\N	none	{"id":240,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"d5acdabb-28d4-43c3-a6a9-d5603a02b5d1"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.728976+00	2026-12-31 21:58:17.728976+00	2026-12-31 21:58:17.729416+00	4	2
139	30	\N	32	\N	126	\N	model	act	stocker_6	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":68}	\N	\N	f	\N	1	\N	\N	\N	712	\N	\N	10	\N	\N	2026-12-31 21:58:17.738023+00	2026-12-31 21:58:17.738023+00	2026-12-31 21:58:17.738023+00	2	1
132	28	\N	30	131	119	\N	sql	act	restock	compensated	\N	\N	none	{"id":4}	"ok"	{"write_number":20,"compensate":"harness.undo"}	[{"table":"public.shelf","op":"update","key":{"id":4},"changes":{"stock":[0,1]}}]	\N	t	73171e1b-73cd-4352-a0b7-7b2139669f84	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.717476+00	2026-12-31 21:58:17.718171+00	2026-12-31 21:58:17.720845+00	3	3
140	30	\N	32	139	127	\N	sql	act	restock	confirmed	\N	\N	none	{"id":6}	"ok"	{"write_number":22,"compensate":"harness.undo"}	[{"table":"public.shelf","op":"update","key":{"id":6},"changes":{"stock":[0,1]}}]	\N	t	21ab5bac-79dd-4384-a12f-d079476e0117	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.738023+00	2026-12-31 21:58:17.738924+00	2026-12-31 21:58:17.739556+00	3	2
141	30	\N	32	\N	128	\N	model	act	stocker_6	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":68}	\N	\N	f	\N	1	\N	\N	\N	771	\N	\N	3	\N	\N	2026-12-31 21:58:17.739749+00	2026-12-31 21:58:17.739749+00	2026-12-31 21:58:17.739749+00	3	1
142	30	\N	\N	\N	\N	\N	hook	deliver	write_back	confirmed	\N	\N	none	{"id":246,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"c2f666c3-e4ef-435f-9f44-19475577cf29"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.739749+00	2026-12-31 21:58:17.739749+00	2026-12-31 21:58:17.740095+00	4	2
145	32	\N	34	\N	\N	\N	builtin	act	harness.undo	intended	\N	\N	none	{}	\N	\N	\N	\N	f	015e886b-efba-48b0-a905-3a675bbc0432	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.749177+00	\N	\N	2	1
144	31	\N	33	143	\N	\N	person	approve	harness.undo	confirmed	\N	\N	none	{}	\N	{"binding":"","kind":"action","request":"harness.undo","reason":"Undo run 28.\\nAction 132 (restock) is undone from its rows.","risk_tier":"high","timeout_ms":259200000,"objectors":[],"decided_by":"postgres"}	[{"table":"public.shelf","op":"update","key":{"id":4},"changes":{"stock":[1,0]}}]	{"places":[],"digest":"1be5127b4f0b52acb6d51240b0158264e3046e07c1a2365473cdc8fc7c62fa2a","kept":[],"sources":[]}	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-03 21:58:17.747734+00	2026-12-31 21:58:17.747734+00	\N	2026-12-31 21:58:17.754022+00	4	2
143	31	\N	33	\N	\N	\N	builtin	act	harness.undo	confirmed	\N	\N	none	{}	{"actions":[132]}	{"write_number":23,"compensate":"harness.undo"}	[{"table":"public.shelf","op":"update","key":{"id":4},"changes":{"stock":[1,0]}}]	\N	t	8c25a26d-e2fb-4cc1-a897-69aba25adf83	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.745937+00	2026-12-31 21:58:17.756761+00	2026-12-31 21:58:17.758604+00	5	2
147	31	\N	\N	\N	\N	\N	hook	deliver	write_back	confirmed	\N	\N	none	{"id":261,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"2f350fc4-b9c6-4241-a871-f43a00d528cf"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.758853+00	2026-12-31 21:58:17.758853+00	2026-12-31 21:58:17.759349+00	6	2
148	33	\N	35	\N	130	\N	model	act	stocker_6	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":68}	\N	\N	f	\N	1	\N	\N	\N	712	\N	\N	10	\N	\N	2026-12-31 21:58:17.763007+00	2026-12-31 21:58:17.763007+00	2026-12-31 21:58:17.763007+00	2	1
149	33	\N	35	148	131	\N	sql	act	restock	confirmed	\N	\N	none	{"id":6}	"ok"	{"write_number":24,"dry_run":true,"compensate":"harness.undo"}	[{"table":"public.shelf","op":"update","key":{"id":6},"changes":{"stock":[1,2]}}]	\N	t	1a00b1de-948d-4103-ac04-ebf0b3d31b88	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.763007+00	2026-12-31 21:58:17.76351+00	2026-12-31 21:58:17.764046+00	3	2
150	33	\N	35	\N	132	\N	model	act	stocker_6	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":68}	\N	\N	f	\N	1	\N	\N	\N	771	\N	\N	3	\N	\N	2026-12-31 21:58:17.764198+00	2026-12-31 21:58:17.764198+00	2026-12-31 21:58:17.764198+00	3	1
151	34	\N	36	\N	134	\N	model	act	stocker_6	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":68}	\N	\N	f	\N	1	\N	\N	\N	712	\N	\N	10	\N	\N	2026-12-31 21:58:17.766031+00	2026-12-31 21:58:17.766031+00	2026-12-31 21:58:17.766031+00	2	1
152	34	\N	36	151	135	\N	sql	act	restock	confirmed	\N	\N	none	{"id":6}	"ok"	{"write_number":25,"dry_run":true,"recorded":140,"compensate":"harness.undo"}	[{"table":"public.shelf","op":"update","key":{"id":6},"changes":{"stock":[0,1]}}]	\N	t	fb62f74b-ddb5-420a-a4c8-58f7050ae664	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.766031+00	2026-12-31 21:58:17.766302+00	2026-12-31 21:58:17.766789+00	3	2
153	34	\N	36	\N	136	\N	model	act	stocker_6	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":68}	\N	\N	f	\N	1	\N	\N	\N	771	\N	\N	3	\N	\N	2026-12-31 21:58:17.766951+00	2026-12-31 21:58:17.766951+00	2026-12-31 21:58:17.766951+00	3	1
154	35	\N	37	\N	\N	\N	sql	act	stock_if_approved	intended	\N	\N	none	{"id":7}	\N	\N	\N	\N	f	8a04b4b3-216b-4c71-a1d3-a0706c6039ca	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.782021+00	\N	\N	2	1
155	35	\N	37	154	\N	\N	person	approve	stock_if_approved	attempted	\N	\N	none	{"id":7}	\N	{"binding":"a3dce3557a52fd1aad3e2e90f091d10a9d445d60069ba0f21d4e647cd00f8c86","kind":"action","request":"stock_if_approved","reason":"Call stock_if_approved, for the outside agent \\"bob\\".","risk_tier":"high","timeout_ms":3110400000000,"objectors":[],"callee":"public.restock(integer)"}	[{"table":"public.shelf","op":"update","key":{"id":7},"changes":{"stock":[0,1]}}]	{"places":[],"digest":"6722c09d9e103bee8836a950cf0c004924bce1c7b5a7d6438f346f1cfc5f3630","kept":[],"sources":[]}	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2125-07-25 21:58:17.786157+00	2026-12-31 21:58:17.786157+00	\N	\N	3	1
156	36	\N	38	\N	138	\N	model	act	asker	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":70}	\N	\N	f	\N	1	\N	\N	\N	748	\N	\N	19	\N	\N	2026-12-31 21:58:17.792642+00	2026-12-31 21:58:17.792642+00	2026-12-31 21:58:17.792642+00	2	1
146	32	\N	34	145	\N	\N	person	approve	harness.undo	attempted	\N	\N	none	{}	\N	{"binding":"","kind":"action","request":"harness.undo","reason":"Undo run 29.\\nAction 136 (restock) is undone from its rows.","risk_tier":"high","timeout_ms":259200000,"objectors":[]}	[{"table":"public.shelf","op":"update","key":{"id":5},"changes":{"stock":[1,0]}}]	{"places":[],"digest":"bca468e1881d06a46b8c85e897e8cb3f2f5a0c8e339a1dcfb57b94a9f8b687d9","kept":[],"sources":[]}	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2127-01-03 21:58:17.750172+00	2026-12-31 21:58:17.750172+00	\N	\N	3	1
157	36	\N	38	156	139	\N	builtin	act	ask_human	intended	\N	\N	none	{"question":"Which?"}	\N	\N	\N	\N	f	417b72c6-7a15-4492-a3a4-f7db6fdfbd28	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.792642+00	\N	\N	2	1
159	37	\N	39	\N	140	\N	model	act	confirmer	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":72}	\N	\N	f	\N	1	\N	\N	\N	719	\N	\N	17	\N	\N	2026-12-31 21:58:17.8026+00	2026-12-31 21:58:17.8026+00	2026-12-31 21:58:17.8026+00	2	1
160	37	\N	39	159	141	\N	sql	act	stock_if_confirmed	intended	\N	\N	none	{"id":8}	\N	\N	\N	\N	f	2db974b6-ee55-4fde-a20a-201557ca2cb3	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.8026+00	\N	\N	2	1
161	37	\N	39	160	\N	\N	person	approve	stock_if_confirmed	attempted	\N	\N	none	{"id":8}	\N	{"binding":"a3dce3557a52fd1aad3e2e90f091d10a9d445d60069ba0f21d4e647cd00f8c86","kind":"action","request":"stock_if_confirmed","risk_tier":"medium","timeout_ms":3110400000000,"objectors":[],"callee":"public.restock(integer)"}	[{"table":"public.shelf","op":"update","key":{"id":8},"changes":{"stock":[0,1]}}]	{"places":[],"digest":"8f39c08602f114c559e545adb2bc0fe9d1450529da5997761ea6768d3bae1dd4","kept":[],"sources":[]}	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2125-07-25 21:58:17.807651+00	2026-12-31 21:58:17.807651+00	\N	\N	3	1
162	38	\N	40	\N	142	\N	model	act	spender	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":74}	\N	\N	f	\N	1	\N	\N	\N	643	\N	\N	4	\N	\N	2026-12-31 21:58:17.821165+00	2026-12-31 21:58:17.821165+00	2026-12-31 21:58:17.821165+00	2	1
163	38	\N	40	162	143	\N	sql	act	look	confirmed	\N	\N	none	{}	"Nine shelves."	\N	\N	\N	f	18829537-bac7-492c-a770-a05d7876aec8	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.821165+00	2026-12-31 21:58:17.821934+00	2026-12-31 21:58:17.822003+00	3	2
164	38	\N	40	\N	144	\N	model	act	spender	intended	\N	\N	none	\N	\N	\N	\N	\N	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.822345+00	\N	\N	3	1
165	39	\N	\N	\N	\N	\N	builtin	check	plan	confirmed	\N	\N	pass	\N	[{"id":"ask","step":"Ask","after":[]},{"id":"tell","step":"Tell","after":["ask"]}]	{"criterion":"The plan is well formed, and within the run's scope","criterion_kind":"plan","scope":"plan"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.832216+00	\N	2026-12-31 21:58:17.832818+00	3	2
166	39	\N	\N	165	\N	\N	person	approve	\N	confirmed	\N	\N	none	[{"id":"ask","step":"Ask","after":[]},{"id":"tell","step":"Tell","after":["ask"]}]	\N	{"kind":"plan","request":"Accept the plan","reason":"Go.","risk_tier":"high","timeout_ms":259200000,"decided_by":"postgres","calls":[]}	[{"op":"add","step":"ask","agent":"planner","after":[],"recovery":{},"irreversible":[]},{"op":"add","step":"tell","agent":"planner","after":["ask"],"recovery":{},"irreversible":[]}]	\N	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-03 21:58:17.832944+00	2026-12-31 21:58:17.832944+00	\N	2026-12-31 21:58:17.840546+00	4	2
167	39	\N	41	\N	145	\N	model	act	planner	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":76}	\N	\N	f	\N	1	\N	\N	\N	806	\N	\N	19	\N	\N	2026-12-31 21:58:17.842428+00	2026-12-31 21:58:17.842428+00	2026-12-31 21:58:17.842428+00	5	1
169	39	\N	41	168	\N	\N	person	ask	\N	cancelled	cancelled	A new message came before it was made.	none	{"question":"Which?"}	\N	{"kind":"question","request":"Which?","risk_tier":"low","timeout_ms":259200000}	\N	\N	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-03 21:58:17.84296+00	2026-12-31 21:58:17.84296+00	\N	2026-12-31 21:58:17.849974+00	7	2
168	39	\N	41	167	146	\N	builtin	act	ask_human	cancelled	cancelled	A new message came before it was made.	none	{"question":"Which?"}	\N	\N	\N	\N	f	252b824e-a9fd-4dfd-a4a3-8c6a50d9b42a	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.842428+00	\N	2026-12-31 21:58:17.849974+00	7	2
170	39	\N	\N	\N	148	\N	model	plan	planner	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":76}	\N	\N	f	\N	1	\N	\N	\N	1688	\N	\N	45	\N	\N	2026-12-31 21:58:17.85127+00	2026-12-31 21:58:17.85127+00	2026-12-31 21:58:17.85127+00	8	1
171	39	\N	\N	170	\N	\N	builtin	check	plan	confirmed	\N	\N	pass	\N	[{"id":"again","step":"Begin","after":[]}]	{"criterion":"The plan is well formed, and within the run's scope","criterion_kind":"plan","scope":"plan","undone":[]}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.85127+00	\N	2026-12-31 21:58:17.851735+00	9	2
173	40	\N	43	\N	150	\N	model	act	repairer	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":78}	\N	\N	f	\N	1	\N	\N	\N	670	\N	\N	3	\N	\N	2026-12-31 21:58:17.861957+00	2026-12-31 21:58:17.861957+00	2026-12-31 21:58:17.861957+00	2	1
174	40	\N	43	173	\N	\N	sql	check	function	confirmed	\N	\N	fail	"public.says_done(pg_catalog.text)"	{"returned":false}	{"criterion":"It is done","criterion_kind":"function","scope":"run"}	\N	\N	f	\N	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.861957+00	\N	2026-12-31 21:58:17.862854+00	3	2
175	40	\N	43	\N	152	\N	model	act	repairer	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":78}	\N	\N	f	\N	1	\N	\N	\N	764	\N	\N	4	\N	\N	2026-12-31 21:58:17.863017+00	2026-12-31 21:58:17.863017+00	2026-12-31 21:58:17.863017+00	3	1
176	40	\N	43	175	153	\N	sql	act	linger	intended	\N	\N	none	{}	\N	\N	\N	\N	f	0f161110-f65c-4cb4-af15-74e9eafa069d	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.863017+00	\N	\N	3	1
172	39	\N	\N	171	\N	\N	person	approve	\N	attempted	\N	\N	none	[{"id":"again","step":"Begin","after":[]}]	\N	{"kind":"plan","request":"Accept the plan","reason":"Go.","risk_tier":"high","timeout_ms":259200000}	[{"op":"add","step":"again","agent":"planner","after":[],"recovery":{},"irreversible":[]}]	\N	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2127-01-03 21:58:17.851884+00	2026-12-31 21:58:17.851884+00	\N	\N	9	1
158	36	\N	38	157	\N	\N	person	ask	\N	attempted	\N	\N	none	{"question":"Which?"}	\N	{"kind":"question","request":"Which?","risk_tier":"low","timeout_ms":259200000}	\N	\N	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2127-01-03 21:58:17.793638+00	2026-12-31 21:58:17.793638+00	\N	\N	3	1
177	41	\N	44	\N	154	\N	model	act	regretter	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":80}	\N	\N	f	\N	1	\N	\N	\N	863	\N	\N	15	\N	\N	2026-12-31 21:58:17.976647+00	2026-12-31 21:58:17.976647+00	2026-12-31 21:58:17.976647+00	2	1
178	41	\N	44	177	155	\N	sql	act	stock_for_now	confirmed	\N	\N	none	{"id":9}	"ok"	{"write_number":26,"compensate":"linger"}	\N	\N	t	c78e334e-107e-40e8-a13b-5757924a81f7	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.976647+00	2026-12-31 21:58:17.9795+00	2026-12-31 21:58:17.981344+00	3	2
179	41	\N	44	\N	156	\N	model	act	regretter	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls","estimated":true,"version":80}	\N	\N	f	\N	1	\N	\N	\N	927	\N	\N	19	\N	\N	2026-12-31 21:58:17.981766+00	2026-12-31 21:58:17.981766+00	2026-12-31 21:58:17.981766+00	3	1
181	41	\N	44	180	\N	\N	person	ask	\N	cancelled	cancelled	The run was cancelled before it was made or had ended.	none	{"question":"Which?"}	\N	{"kind":"question","request":"Which?","risk_tier":"low","timeout_ms":259200000}	\N	\N	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-03 21:58:17.982165+00	2026-12-31 21:58:17.982165+00	\N	2026-12-31 21:58:17.984244+00	5	2
180	41	\N	44	179	157	\N	builtin	act	ask_human	cancelled	cancelled	The run was cancelled before it was made or had ended.	none	{"question":"Which?"}	\N	\N	\N	\N	f	27df55d9-61f9-4c28-a965-8fe19fed4fe1	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.981766+00	\N	2026-12-31 21:58:17.984244+00	5	2
182	41	\N	44	\N	\N	\N	sql	compensate	linger	intended	\N	\N	none	{}	\N	{"effect":{"action":178,"run":41,"tool":"stock_for_now","args":{"id":9},"result":"ok","idempotency_key":"c78e334e-107e-40e8-a13b-5757924a81f7","role_id":16960,"role":"bob","origin":35755923281028,"compensate":"linger","write_number":26}}	\N	\N	f	cc34e21d-ddcd-4341-a02c-ad1a656607fe	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:17.986246+00	\N	\N	6	1
183	42	\N	45	\N	159	\N	model	act	announcer	confirmed	\N	\N	none	\N	\N	{"finish":"stop","estimated":true,"version":82}	\N	\N	f	\N	1	\N	\N	\N	90	\N	\N	3	\N	\N	2026-12-31 21:58:18.098084+00	2026-12-31 21:58:18.098084+00	2026-12-31 21:58:18.098084+00	2	1
184	42	\N	\N	\N	\N	\N	hook	deliver	hear	intended	\N	\N	none	{"id":327,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"b3c4d8a9-550f-4e1d-8fed-2707ad646841"}	\N	\N	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:18.098084+00	2026-12-31 21:58:18.098084+00	\N	2	1
185	42	\N	\N	\N	\N	\N	hook	deliver	write_back	intended	\N	\N	none	{"id":327,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"d2c96bb5-e5bf-45fc-b3b5-18cdeb00da00"}	\N	\N	f	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-12-31 21:58:18.098084+00	2026-12-31 21:58:18.098084+00	\N	2	1
\.


--
-- Data for Name: call_argument; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.call_argument (run_id, call_id, key, started_at) FROM stdin;
2	13	192055512923441116	2026-12-31 21:58:16.167313+00
2	13	224415882303885502	2026-12-31 21:58:16.167313+00
2	15	822842345339606753	2026-12-31 21:58:16.172801+00
3	17	1098061514630647044	2026-12-31 21:58:16.176712+00
3	17	224415882303885502	2026-12-31 21:58:16.176712+00
12	58	1023471566688029247	2026-12-31 21:58:16.298675+00
12	58	521395124993394351	2026-12-31 21:58:16.298675+00
15	76	542851798810819816	2026-12-31 21:58:16.373577+00
\.


--
-- Data for Name: ceiling; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.ceiling (budget, key, max) FROM stdin;
tokens	keeper	1000000
\.


--
-- Data for Name: change; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.change (run_id, action_id, ordinal, tool, approver, actor, table_name, table_ref, key_refs, op, key, old_values, new_values, hidden, clipped, changed_at) FROM stdin;
28	132	1	restock	\N	\N	public.shelf	public.shelf	{public.shelf.id}	update	{"id": 4}	{"stock": 0}	{"stock": 1}	f	f	2026-12-31 21:58:17.7199+00
29	136	1	restock	\N	\N	public.shelf	public.shelf	{public.shelf.id}	update	{"id": 5}	{"stock": 0}	{"stock": 1}	f	f	2026-12-31 21:58:17.728494+00
30	140	1	restock	\N	\N	public.shelf	public.shelf	{public.shelf.id}	update	{"id": 6}	{"stock": 0}	{"stock": 1}	f	f	2026-12-31 21:58:17.739305+00
31	143	1	harness.undo	postgres	\N	public.shelf	public.shelf	{public.shelf.id}	update	{"id": 4}	{"stock": 1}	{"stock": 0}	f	f	2026-12-31 21:58:17.757802+00
\.


--
-- Data for Name: definition; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.definition (version, kind, name, spec, created_at, replaced_at) FROM stdin;
1	tool	find	{"server":"office","path":"/find/{item}","method":"GET","input_schema":{"type":"object","required":["item"],"properties":{"item":{"type":"string"},"amount":{"type":"number"}},"additionalProperties":false},"risk":"low","encoding":"query","approval_timeout":"P3D","uses":{}}	2026-12-31 21:58:16.045979+00	\N
2	tool	unbook	{"server":"office","path":"/unbook/{item}","method":"POST","input_schema":{"type":"object","required":["item"],"properties":{"item":{"type":"string"},"amount":{"type":"number"}},"additionalProperties":false},"risk":"high","encoding":"json","approval_timeout":"P3D","uses":{}}	2026-12-31 21:58:16.04752+00	\N
3	tool	book	{"server":"office","path":"/book/{item}","method":"POST","compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","input_schema":{"type":"object","required":["item"],"properties":{"item":{"type":"string"},"amount":{"type":"number"}},"additionalProperties":false},"risk":"low","encoding":"json","approval_timeout":"P3D","uses":{"tool":["unbook","find"]}}	2026-12-31 21:58:16.048995+00	\N
4	tool	risky	{"server":"office","path":"/book/{item}","method":"POST","compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","input_schema":{"type":"object","required":["item"],"properties":{"item":{"type":"string"},"amount":{"type":"number"}},"additionalProperties":false},"risk":"high","encoding":"json","approval_timeout":"P3D","uses":{"tool":["unbook","find"]}}	2026-12-31 21:58:16.050154+00	\N
5	tool	burn	{"server":"office","path":"/book/{item}","method":"POST","input_schema":{"type":"object","required":["item"],"properties":{"item":{"type":"string"},"amount":{"type":"number"}},"additionalProperties":false},"risk":"low","encoding":"json","approval_timeout":"P3D","uses":{}}	2026-12-31 21:58:16.051148+00	\N
6	model	clerk	{"server":"clerk","model":"clerk","max_output_tokens":8192,"uses":{}}	2026-12-31 21:58:16.052931+00	\N
7	agent	helper	{"model":"clerk","tools":["book","risky","burn"],"uses":{"model":["clerk"],"tool":["book","risky","burn"]}}	2026-12-31 21:58:16.054209+00	\N
8	tool	ask_helper	{"agent":"helper","description":"Helps","risk":"low","input_schema":{"type":"object","properties":{"goal":{"type":"string","minLength":1,"description":"The task, with everything needed to do it."}},"required":["goal"],"additionalProperties":false},"approval_timeout":"P3D","uses":{"agent":["helper"]}}	2026-12-31 21:58:16.055664+00	\N
9	agent	agent	{"model":"clerk","tools":["book","risky","burn","ask_helper","replan"],"uses":{"model":["clerk"],"tool":["book","risky","burn","ask_helper","replan"]}}	2026-12-31 21:58:16.056813+00	\N
10	tool	add	{"function":"public.add(integer)","risk":"low","search_path":"public, pg_temp","input_schema":{"type":"object","properties":{"n":{"type":"integer","minimum":-2147483648,"maximum":2147483647}},"required":["n"],"additionalProperties":false},"approval_timeout":"P3D","uses":{}}	2026-12-31 21:58:16.117547+00	\N
11	tool	take	{"function":"public.take()","risk":"low","search_path":"public, pg_temp","input_schema":{"type":"object","properties":{},"additionalProperties":false},"approval_timeout":"P3D","uses":{}}	2026-12-31 21:58:16.118809+00	\N
12	tool	add_later	{"function":"public.add(integer)","risk":"high","approval_timeout":"P100Y","search_path":"public, pg_temp","input_schema":{"type":"object","properties":{"n":{"type":"integer","minimum":-2147483648,"maximum":2147483647}},"required":["n"],"additionalProperties":false},"uses":{}}	2026-12-31 21:58:16.119611+00	\N
13	guard	small	{"function":"public.is_small(integer)","tools":["add"],"message":"Too large.","stage":"before","on_fail":"block","search_path":"public, pg_temp","uses":{"tool":["add"]}}	2026-12-31 21:58:16.121103+00	\N
14	budget	tokens	{"max":10000000,"measure":"tokens","per":["agent"],"period":"P1M","time_zone":"UTC","uses":{}}	2026-12-31 21:58:16.122028+00	\N
15	budget	cap	{"max":1000,"measure":"args.amount","tools":["book"],"uses":{"tool":["book"]}}	2026-12-31 21:58:16.124834+00	\N
16	hook	write_back	{"events":["run.completed"],"function":"public.write_back(bigint)","search_path":"public, pg_temp","content":false,"uses":{}}	2026-12-31 21:58:16.126653+00	\N
17	model	keeper	{"replies":[[{"tool":"add","args":{"n":100}},{"tool":"remember","args":{"content":"Tea, not coffee. Čaj, 茶."}},{"tool":"save_artifact","args":{"name":"note","content":"A file."}}],"[\\"Write to ann@example.com.\\"]","[\\"Done.\\"]"],"max_output_tokens":8192,"uses":{}}	2026-12-31 21:58:16.127305+00	\N
18	agent	keeper	{"model":"keeper","tools":["add","add_later","ask_helper","book","burn","find","risky","take","unbook"],"uses":{"model":["keeper"],"tool":["add","add_later","ask_helper","book","burn","find","risky","take","unbook"]}}	2026-12-31 21:58:16.128928+00	2026-12-31 21:58:16.13062+00
19	agent	keeper	{"model":"keeper","tools":["add","remember","save_artifact"],"uses":{"model":["keeper"],"tool":["add","remember","save_artifact"]}}	2026-12-31 21:58:16.130864+00	\N
20	model	openai_chat	{"server":"openai_chat","model":"openai_chat","price":{"input":1,"output":2},"max_output_tokens":8192,"uses":{}}	2026-12-31 21:58:16.202712+00	\N
21	agent	openai_chat	{"model":"openai_chat","tools":["add"],"uses":{"model":["openai_chat"],"tool":["add"]}}	2026-12-31 21:58:16.204602+00	\N
22	model	openai_responses	{"server":"openai_responses","model":"openai_responses","price":{"input":1,"output":2},"max_output_tokens":16000,"uses":{}}	2026-12-31 21:58:16.219635+00	\N
23	agent	openai_responses	{"model":"openai_responses","tools":["add"],"uses":{"model":["openai_responses"],"tool":["add"]}}	2026-12-31 21:58:16.22131+00	\N
24	model	anthropic	{"server":"anthropic","model":"anthropic","price":{"input":1,"output":2},"max_output_tokens":16000,"uses":{}}	2026-12-31 21:58:16.232002+00	\N
25	agent	anthropic	{"model":"anthropic","tools":["add"],"uses":{"model":["anthropic"],"tool":["add"]}}	2026-12-31 21:58:16.23296+00	\N
26	model	gemini	{"server":"gemini","model":"gemini","price":{"input":1,"output":2},"max_output_tokens":16000,"uses":{}}	2026-12-31 21:58:16.24373+00	\N
27	agent	gemini	{"model":"gemini","tools":["add"],"uses":{"model":["gemini"],"tool":["add"]}}	2026-12-31 21:58:16.244693+00	\N
28	model	talker	{"replies":[{"tool":"take","args":{}},{"tool":"add_later","args":{"n":3}},"Done."],"max_output_tokens":8192,"uses":{}}	2026-12-31 21:58:16.270075+00	\N
29	agent	talker	{"model":"talker","tools":["add","add_later","ask_helper","book","burn","find","risky","take","unbook"],"uses":{"model":["talker"],"tool":["add","add_later","ask_helper","book","burn","find","risky","take","unbook"]}}	2026-12-31 21:58:16.271701+00	\N
30	model	chatter	{"replies":[{"tool":"add_later","args":{"n":4}},"Done."],"max_output_tokens":8192,"uses":{}}	2026-12-31 21:58:16.272767+00	\N
31	agent	chatter	{"model":"chatter","tools":["add","add_later","ask_helper","book","burn","find","risky","take","unbook"],"uses":{"model":["chatter"],"tool":["add","add_later","ask_helper","book","burn","find","risky","take","unbook"]}}	2026-12-31 21:58:16.273749+00	\N
32	tool	ask_chatter	{"agent":"chatter","description":"Chats","risk":"low","input_schema":{"type":"object","properties":{"goal":{"type":"string","minLength":1,"description":"The task, with everything needed to do it."}},"required":["goal"],"additionalProperties":false},"approval_timeout":"P3D","uses":{"agent":["chatter"]}}	2026-12-31 21:58:16.275337+00	\N
33	model	boss	{"replies":[{"tool":"ask_chatter","args":{"goal":"Chat."}},"Done."],"max_output_tokens":8192,"uses":{}}	2026-12-31 21:58:16.276122+00	\N
34	agent	boss	{"model":"boss","tools":["add","add_later","ask_chatter","ask_helper","book","burn","find","risky","take","unbook"],"uses":{"model":["boss"],"tool":["add","add_later","ask_chatter","ask_helper","book","burn","find","risky","take","unbook"]}}	2026-12-31 21:58:16.277356+00	\N
35	model	burner	{"replies":[{"tool":"burn","args":{"item":"b","amount":100}},"Done."],"max_output_tokens":8192,"uses":{}}	2026-12-31 21:58:16.305834+00	\N
36	agent	burner	{"model":"burner","tools":["add","add_later","ask_chatter","ask_helper","book","burn","find","risky","take","unbook"],"uses":{"model":["burner"],"tool":["add","add_later","ask_chatter","ask_helper","book","burn","find","risky","take","unbook"]}}	2026-12-31 21:58:16.307507+00	\N
37	tool	restock	{"function":"public.restock(integer)","risk":"low","reversible":true,"search_path":"public, pg_temp","input_schema":{"type":"object","properties":{"id":{"type":"integer","minimum":-2147483648,"maximum":2147483647}},"required":["id"],"additionalProperties":false},"approval_timeout":"P3D","uses":{}}	2026-12-31 21:58:16.333302+00	\N
38	tool	read_manual	{"function":"public.read_manual()","risk":"low","search_path":"public, pg_temp","input_schema":{"type":"object","properties":{},"additionalProperties":false},"approval_timeout":"P3D","uses":{}}	2026-12-31 21:58:16.334864+00	\N
39	tool	look	{"function":"public.look()","risk":"low","search_path":"public, pg_temp","input_schema":{"type":"object","properties":{},"additionalProperties":false},"approval_timeout":"P3D","uses":{}}	2026-12-31 21:58:16.335864+00	\N
40	tool	linger	{"function":"public.linger()","risk":"low","search_path":"public, pg_temp","input_schema":{"type":"object","properties":{},"additionalProperties":false},"approval_timeout":"P3D","uses":{}}	2026-12-31 21:58:16.336891+00	\N
41	tool	stock_once	{"function":"public.restock(integer)","risk":"low","search_path":"public, pg_temp","input_schema":{"type":"object","properties":{"id":{"type":"integer","minimum":-2147483648,"maximum":2147483647}},"required":["id"],"additionalProperties":false},"approval_timeout":"P3D","uses":{}}	2026-12-31 21:58:16.337605+00	\N
42	tool	stock_for_now	{"compensate":"linger","function":"public.restock(integer)","risk":"low","search_path":"public, pg_temp","input_schema":{"type":"object","properties":{"id":{"type":"integer","minimum":-2147483648,"maximum":2147483647}},"required":["id"],"additionalProperties":false},"approval_timeout":"P3D","uses":{"tool":["linger"]}}	2026-12-31 21:58:16.338482+00	\N
43	tool	stock_if_confirmed	{"function":"public.restock(integer)","risk":"medium","approval_timeout":"P100Y","search_path":"public, pg_temp","input_schema":{"type":"object","properties":{"id":{"type":"integer","minimum":-2147483648,"maximum":2147483647}},"required":["id"],"additionalProperties":false},"uses":{}}	2026-12-31 21:58:16.339427+00	\N
44	tool	stock_if_approved	{"function":"public.restock(integer)","risk":"high","approval_timeout":"P100Y","search_path":"public, pg_temp","input_schema":{"type":"object","properties":{"id":{"type":"integer","minimum":-2147483648,"maximum":2147483647}},"required":["id"],"additionalProperties":false},"uses":{}}	2026-12-31 21:58:16.340244+00	\N
45	tool	stock_if_quick	{"function":"public.restock(integer)","risk":"high","approval_timeout":"PT1S","search_path":"public, pg_temp","input_schema":{"type":"object","properties":{"id":{"type":"integer","minimum":-2147483648,"maximum":2147483647}},"required":["id"],"additionalProperties":false},"uses":{}}	2026-12-31 21:58:16.340972+00	\N
46	guard	first	{"function":"public.is_first(integer)","tools":["stock_once"],"stage":"before","on_fail":"block","search_path":"public, pg_temp","looks_up":["stock_once"],"uses":{"tool":["stock_once"]}}	2026-12-31 21:58:16.341874+00	\N
47	tool	order	{"server":"office","path":"/book/{item}","method":"POST","compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","input_schema":{"type":"object","required":["item"],"properties":{"item":{"type":"string"},"amount":{"type":"number"}},"additionalProperties":false},"risk":"low","encoding":"json","approval_timeout":"P3D","uses":{"tool":["unbook","find"]}}	2026-12-31 21:58:16.343777+00	\N
48	tool	search	{"server":"tracker","path":"search","input_schema":{"type":"object"},"risk":"low","mcp":true,"approval_timeout":"P3D","uses":{}}	2026-12-31 21:58:16.347826+00	\N
49	model	user	{"replies":[{"tool":"search","args":{}},{"tool":"order","args":{"item":"a"}},{"tool":"read_manual","args":{}},{"tool":"look","args":{}},{"tool":"stock_once","args":{"id":1}},{"tool":"stock_if_quick","args":{"id":2}},"","Done."],"context_tokens":20000,"max_output_tokens":5000,"uses":{}}	2026-12-31 21:58:16.352323+00	\N
50	agent	user	{"model":"user","tools":["look","order","read_manual","search","stock_if_quick","stock_once"],"uses":{"model":["user"],"tool":["look","order","read_manual","search","stock_if_quick","stock_once"]}}	2026-12-31 21:58:16.353681+00	\N
51	guard	polite	{"function":"public.is_polite(pg_catalog.text)","agent":"user","stage":"start","on_fail":"block","search_path":"public, pg_temp","uses":{"agent":["user"]}}	2026-12-31 21:58:17.56661+00	\N
52	model	listener	{"replies":[{"tool":"ask_human","args":{"question":"Which?"}},"Done."],"context_tokens":20000,"max_output_tokens":5000,"uses":{}}	2026-12-31 21:58:17.573165+00	\N
53	agent	listener	{"model":"listener","tools":["ask_human"],"uses":{"model":["listener"],"tool":["ask_human"]}}	2026-12-31 21:58:17.574319+00	\N
54	model	replanner	{"replies":[{"tool":"ask_human","args":{"question":"Which?"}},"{\\"undo\\": [], \\"steps\\": [{\\"id\\": \\"again\\", \\"step\\": \\"Begin\\"}]}","Done."],"context_tokens":20000,"max_output_tokens":5000,"uses":{}}	2026-12-31 21:58:17.593876+00	\N
55	agent	replanner	{"model":"replanner","tools":["ask_human"],"uses":{"model":["replanner"],"tool":["ask_human"]}}	2026-12-31 21:58:17.59544+00	\N
56	model	hopeful	{"replies":[{"tool":"stock_if_approved","args":{"id":3}},"It was refused."],"context_tokens":20000,"max_output_tokens":5000,"uses":{}}	2026-12-31 21:58:17.613394+00	\N
57	agent	hopeful	{"model":"hopeful","tools":["stock_if_approved"],"uses":{"model":["hopeful"],"tool":["stock_if_approved"]}}	2026-12-31 21:58:17.614903+00	\N
58	model	stuck	{"replies":[{"tool":"look","args":{}},{"tool":"look","args":{}},{"tool":"look","args":{}},{"tool":"look","args":{}},{"tool":"look","args":{}},"Done."],"context_tokens":20000,"max_output_tokens":5000,"uses":{}}	2026-12-31 21:58:17.644904+00	\N
59	agent	stuck	{"model":"stuck","tools":["look"],"uses":{"model":["stuck"],"tool":["look"]}}	2026-12-31 21:58:17.646241+00	\N
60	model	dropped	{"replies":[{"tool":"stock_if_approved","args":{"id":3}}],"context_tokens":20000,"max_output_tokens":5000,"uses":{}}	2026-12-31 21:58:17.666313+00	\N
61	agent	dropped	{"model":"dropped","tools":["stock_if_approved"],"uses":{"model":["dropped"],"tool":["stock_if_approved"]}}	2026-12-31 21:58:17.668202+00	\N
62	model	rambler	{"function":"public.ramble(pg_catalog.jsonb)","context_tokens":2000,"max_output_tokens":400,"search_path":"public, pg_temp","uses":{}}	2026-12-31 21:58:17.682093+00	\N
63	agent	rambler	{"model":"rambler","uses":{"model":["rambler"]}}	2026-12-31 21:58:17.684332+00	\N
64	model	stocker_4	{"replies":[{"tool":"restock","args":{"id":4}},"Done."],"context_tokens":20000,"max_output_tokens":5000,"uses":{}}	2026-12-31 21:58:17.713673+00	\N
65	agent	stocker_4	{"model":"stocker_4","tools":["restock"],"uses":{"model":["stocker_4"],"tool":["restock"]}}	2026-12-31 21:58:17.714948+00	\N
66	model	stocker_5	{"replies":[{"tool":"restock","args":{"id":5}},"Done."],"context_tokens":20000,"max_output_tokens":5000,"uses":{}}	2026-12-31 21:58:17.723859+00	\N
67	agent	stocker_5	{"model":"stocker_5","tools":["restock"],"uses":{"model":["stocker_5"],"tool":["restock"]}}	2026-12-31 21:58:17.725034+00	\N
68	model	stocker_6	{"replies":[{"tool":"restock","args":{"id":6}},"Done."],"context_tokens":20000,"max_output_tokens":5000,"uses":{}}	2026-12-31 21:58:17.734117+00	\N
69	agent	stocker_6	{"model":"stocker_6","tools":["restock"],"uses":{"model":["stocker_6"],"tool":["restock"]}}	2026-12-31 21:58:17.735512+00	\N
70	model	asker	{"replies":[{"tool":"ask_human","args":{"question":"Which?"}},"Done."],"context_tokens":20000,"max_output_tokens":5000,"uses":{}}	2026-12-31 21:58:17.78888+00	\N
71	agent	asker	{"model":"asker","tools":["ask_human"],"uses":{"model":["asker"],"tool":["ask_human"]}}	2026-12-31 21:58:17.790014+00	\N
72	model	confirmer	{"replies":[{"tool":"stock_if_confirmed","args":{"id":8}},"Done."],"context_tokens":20000,"max_output_tokens":5000,"uses":{}}	2026-12-31 21:58:17.79881+00	\N
73	agent	confirmer	{"model":"confirmer","tools":["stock_if_confirmed"],"uses":{"model":["confirmer"],"tool":["stock_if_confirmed"]}}	2026-12-31 21:58:17.800256+00	\N
74	model	spender	{"replies":[{"tool":"look","args":{}},"Done."],"context_tokens":20000,"max_output_tokens":5000,"uses":{}}	2026-12-31 21:58:17.817524+00	\N
75	agent	spender	{"model":"spender","tools":["look"],"uses":{"model":["spender"],"tool":["look"]}}	2026-12-31 21:58:17.818845+00	\N
76	model	planner	{"replies":[{"tool":"ask_human","args":{"question":"Which?"}},"{\\"undo\\": [], \\"steps\\": [{\\"id\\": \\"again\\", \\"step\\": \\"Begin\\"}]}","Done."],"context_tokens":20000,"max_output_tokens":5000,"uses":{}}	2026-12-31 21:58:17.827734+00	\N
77	agent	planner	{"model":"planner","tools":["ask_human"],"uses":{"model":["planner"],"tool":["ask_human"]}}	2026-12-31 21:58:17.829234+00	\N
78	model	repairer	{"replies":["Not yet.",{"tool":"linger","args":{}},"Done.","Done."],"context_tokens":20000,"max_output_tokens":5000,"uses":{}}	2026-12-31 21:58:17.858247+00	\N
79	agent	repairer	{"model":"repairer","tools":["linger"],"uses":{"model":["repairer"],"tool":["linger"]}}	2026-12-31 21:58:17.859664+00	\N
80	model	regretter	{"replies":[{"tool":"stock_for_now","args":{"id":9}},{"tool":"ask_human","args":{"question":"Which?"}}],"context_tokens":20000,"max_output_tokens":5000,"uses":{}}	2026-12-31 21:58:17.870368+00	\N
81	agent	regretter	{"model":"regretter","tools":["ask_human","stock_for_now"],"uses":{"model":["regretter"],"tool":["ask_human","stock_for_now"]}}	2026-12-31 21:58:17.871777+00	\N
82	model	announcer	{"replies":["Done."],"max_output_tokens":8192,"uses":{}}	2026-12-31 21:58:17.992386+00	\N
83	agent	announcer	{"model":"announcer","tools":[],"uses":{"model":["announcer"]}}	2026-12-31 21:58:17.994093+00	\N
84	hook	hear	{"events":["run.completed"],"agent":"announcer","function":"public.hear(bigint)","search_path":"public, pg_temp","content":false,"uses":{"agent":["announcer"]}}	2026-12-31 21:58:17.995633+00	\N
\.


--
-- Data for Name: dry_write; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.dry_write (run_id, call_id, images, charges, memory, tables, recorded_charges, made_at) FROM stdin;
33	149	[{"schema":"public","table":"shelf","refs":{"":16961,"id":4294984257,"stock":8589951553},"key":["id"],"types":{"id":"integer","stock":"integer"},"rows":[{"old":{"id":"6","stock":"1"},"new":{"id":"6","stock":"2"},"new_at":{"block":0,"offset":35,"stamp":"16961/1170"},"label":{"id":6}}]}]	\N	\N	["public.shelf"]	\N	2026-12-31 21:58:17.763892+00
\.


--
-- Data for Name: event; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.event (run_id, id, type, data, created_at) FROM stdin;
1	1	run.started	{}	2026-12-31 21:58:16.14827+00
1	2	step.running	{"step_id":1,"key":"1"}	2026-12-31 21:58:16.14827+00
1	3	action.intended	{"action_id":2,"tool":"add"}	2026-12-31 21:58:16.14827+00
1	4	action.intended	{"action_id":3,"tool":"remember"}	2026-12-31 21:58:16.14827+00
1	5	action.intended	{"action_id":4,"tool":"save_artifact"}	2026-12-31 21:58:16.14827+00
1	6	action.blocked	{"action_id":2,"tool":"add","reason_code":"guard"}	2026-12-31 21:58:16.15206+00
1	7	action.confirmed	{"action_id":3,"tool":"remember"}	2026-12-31 21:58:16.155709+00
1	8	action.confirmed	{"action_id":4,"tool":"save_artifact"}	2026-12-31 21:58:16.156051+00
1	9	check.failed	{"check_id":7,"criterion":"No PII"}	2026-12-31 21:58:16.156406+00
1	10	step.passed	{"step_id":1,"key":"1"}	2026-12-31 21:58:16.15685+00
1	11	run.completed	{"status":"completed"}	2026-12-31 21:58:16.15685+00
2	12	run.started	{}	2026-12-31 21:58:16.162692+00
2	13	plan.set	{"version":1,"steps":3}	2026-12-31 21:58:16.162692+00
2	14	step.running	{"step_id":2,"key":"a"}	2026-12-31 21:58:16.162692+00
2	15	action.intended	{"action_id":13,"tool":"book"}	2026-12-31 21:58:16.167313+00
2	16	action.attempted	{"action_id":13,"tool":"book"}	2026-12-31 21:58:16.167891+00
2	17	action.confirmed	{"action_id":13,"tool":"book"}	2026-12-31 21:58:16.170624+00
2	18	step.passed	{"step_id":2,"key":"a"}	2026-12-31 21:58:16.172801+00
2	19	step.running	{"step_id":3,"key":"b"}	2026-12-31 21:58:16.172801+00
3	20	run.started	{}	2026-12-31 21:58:16.175036+00
3	21	step.running	{"step_id":5,"key":"1"}	2026-12-31 21:58:16.175036+00
3	22	action.intended	{"action_id":17,"tool":"book"}	2026-12-31 21:58:16.176712+00
3	23	action.attempted	{"action_id":17,"tool":"book"}	2026-12-31 21:58:16.177197+00
3	24	action.confirmed	{"action_id":17,"tool":"book"}	2026-12-31 21:58:16.179345+00
3	25	step.passed	{"step_id":5,"key":"1"}	2026-12-31 21:58:16.181017+00
3	26	run.completed	{"status":"completed"}	2026-12-31 21:58:16.181017+00
2	27	step.passed	{"step_id":3,"key":"b"}	2026-12-31 21:58:16.183325+00
2	28	step.running	{"step_id":4,"key":"c"}	2026-12-31 21:58:16.183325+00
2	29	action.intended	{"action_id":21,"tool":"unbook"}	2026-12-31 21:58:16.185303+00
2	30	run.compensating	{"status":"compensating","reason_code":"invalid_request"}	2026-12-31 21:58:16.185303+00
2	31	action.attempted	{"action_id":21,"tool":"unbook"}	2026-12-31 21:58:16.185834+00
2	32	action.confirmed	{"action_id":21,"tool":"unbook"}	2026-12-31 21:58:16.188585+00
2	33	action.intended	{"action_id":22,"tool":"find"}	2026-12-31 21:58:16.188585+00
2	34	action.attempted	{"action_id":22,"tool":"find"}	2026-12-31 21:58:16.189043+00
2	35	action.confirmed	{"action_id":22,"tool":"find"}	2026-12-31 21:58:16.191611+00
2	36	action.compensated	{"action_id":17,"tool":"book"}	2026-12-31 21:58:16.191611+00
2	37	action.intended	{"action_id":23,"tool":"unbook"}	2026-12-31 21:58:16.191611+00
2	38	action.attempted	{"action_id":23,"tool":"unbook"}	2026-12-31 21:58:16.193124+00
2	39	action.confirmed	{"action_id":23,"tool":"unbook"}	2026-12-31 21:58:16.194868+00
2	40	action.intended	{"action_id":24,"tool":"find"}	2026-12-31 21:58:16.194868+00
2	41	action.attempted	{"action_id":24,"tool":"find"}	2026-12-31 21:58:16.195191+00
2	42	action.confirmed	{"action_id":24,"tool":"find"}	2026-12-31 21:58:16.196216+00
2	43	action.compensated	{"action_id":13,"tool":"book"}	2026-12-31 21:58:16.196216+00
2	44	step.compensated	{"step_id":2,"key":"a"}	2026-12-31 21:58:16.196216+00
2	45	step.compensated	{"step_id":3,"key":"b"}	2026-12-31 21:58:16.196216+00
2	46	step.failed	{"step_id":4,"key":"c"}	2026-12-31 21:58:16.196216+00
2	47	run.failed	{"status":"failed","reason_code":"invalid_request"}	2026-12-31 21:58:16.196216+00
4	48	run.started	{}	2026-12-31 21:58:16.209671+00
4	49	step.running	{"step_id":6,"key":"1"}	2026-12-31 21:58:16.209671+00
4	50	action.intended	{"action_id":26,"tool":"add"}	2026-12-31 21:58:16.212644+00
4	51	action.confirmed	{"action_id":26,"tool":"add"}	2026-12-31 21:58:16.214787+00
4	52	action.intended	{"action_id":28,"tool":"add"}	2026-12-31 21:58:16.216405+00
4	53	action.confirmed	{"action_id":28,"tool":"add"}	2026-12-31 21:58:16.216839+00
5	54	run.started	{}	2026-12-31 21:58:16.224854+00
5	55	step.running	{"step_id":7,"key":"1"}	2026-12-31 21:58:16.224854+00
5	56	action.intended	{"action_id":31,"tool":"add"}	2026-12-31 21:58:16.227638+00
5	57	action.confirmed	{"action_id":31,"tool":"add"}	2026-12-31 21:58:16.228156+00
5	58	action.intended	{"action_id":33,"tool":"add"}	2026-12-31 21:58:16.229577+00
5	59	action.confirmed	{"action_id":33,"tool":"add"}	2026-12-31 21:58:16.229901+00
6	60	run.started	{}	2026-12-31 21:58:16.235978+00
6	61	step.running	{"step_id":8,"key":"1"}	2026-12-31 21:58:16.235978+00
6	62	action.intended	{"action_id":36,"tool":"add"}	2026-12-31 21:58:16.238723+00
6	63	action.confirmed	{"action_id":36,"tool":"add"}	2026-12-31 21:58:16.239346+00
6	64	action.intended	{"action_id":38,"tool":"add"}	2026-12-31 21:58:16.241018+00
6	65	action.confirmed	{"action_id":38,"tool":"add"}	2026-12-31 21:58:16.241378+00
7	66	run.started	{}	2026-12-31 21:58:16.247548+00
7	67	step.running	{"step_id":9,"key":"1"}	2026-12-31 21:58:16.247548+00
7	68	action.intended	{"action_id":41,"tool":"add"}	2026-12-31 21:58:16.250399+00
7	69	action.confirmed	{"action_id":41,"tool":"add"}	2026-12-31 21:58:16.250962+00
7	70	action.intended	{"action_id":43,"tool":"add"}	2026-12-31 21:58:16.252441+00
7	71	action.confirmed	{"action_id":43,"tool":"add"}	2026-12-31 21:58:16.252773+00
8	72	run.started	{}	2026-12-31 21:58:16.255464+00
8	73	plan.set	{"version":1,"steps":1}	2026-12-31 21:58:16.255464+00
8	74	step.running	{"step_id":10,"key":"d"}	2026-12-31 21:58:16.255464+00
8	75	action.intended	{"action_id":46,"tool":"book"}	2026-12-31 21:58:16.257523+00
8	76	action.attempted	{"action_id":46,"tool":"book"}	2026-12-31 21:58:16.257869+00
9	77	run.started	{}	2026-12-31 21:58:16.260271+00
9	78	plan.set	{"version":1,"steps":1}	2026-12-31 21:58:16.260271+00
9	79	step.running	{"step_id":11,"key":"c"}	2026-12-31 21:58:16.260271+00
9	80	action.intended	{"action_id":48,"tool":"book"}	2026-12-31 21:58:16.261852+00
9	81	action.attempted	{"action_id":48,"tool":"book"}	2026-12-31 21:58:16.262201+00
9	82	action.confirmed	{"action_id":48,"tool":"book"}	2026-12-31 21:58:16.263642+00
9	83	step.passed	{"step_id":11,"key":"c"}	2026-12-31 21:58:16.26468+00
9	84	run.completed	{"status":"completed"}	2026-12-31 21:58:16.26468+00
10	85	run.message	{"message":"The office has moved."}	2026-12-31 21:58:16.268801+00
11	86	run.started	{}	2026-12-31 21:58:16.280666+00
11	87	step.running	{"step_id":12,"key":"1"}	2026-12-31 21:58:16.280666+00
11	88	action.intended	{"action_id":52,"tool":"take"}	2026-12-31 21:58:16.280666+00
11	89	action.confirmed	{"action_id":52,"tool":"take"}	2026-12-31 21:58:16.28732+00
11	90	action.intended	{"action_id":54,"tool":"add_later"}	2026-12-31 21:58:16.287511+00
11	91	approval.pending	{"approval_id":55,"kind":"action","tool":"add_later","risk_tier":"high"}	2026-12-31 21:58:16.292794+00
11	92	run.waiting	{"status":"waiting_for_approval","reason_code":"action"}	2026-12-31 21:58:16.293122+00
12	93	run.started	{}	2026-12-31 21:58:16.296589+00
11	94	approval.stale	{"approval_id":55,"kind":"action","tool":"add_later","risk_tier":"high"}	2026-12-31 21:58:16.298085+00
11	95	approval.pending	{"approval_id":56,"kind":"action","tool":"add_later","risk_tier":"high"}	2026-12-31 21:58:16.298085+00
12	96	step.running	{"step_id":13,"key":"1"}	2026-12-31 21:58:16.298675+00
12	97	action.intended	{"action_id":58,"tool":"ask_chatter"}	2026-12-31 21:58:16.298675+00
12	98	action.attempted	{"action_id":58,"tool":"ask_chatter"}	2026-12-31 21:58:16.301179+00
13	99	run.started	{}	2026-12-31 21:58:16.301546+00
13	100	step.running	{"step_id":14,"key":"1"}	2026-12-31 21:58:16.301546+00
13	101	action.intended	{"action_id":60,"tool":"add_later"}	2026-12-31 21:58:16.301546+00
13	102	approval.pending	{"approval_id":61,"kind":"action","tool":"add_later","risk_tier":"high"}	2026-12-31 21:58:16.303382+00
13	103	run.waiting	{"status":"waiting_for_approval","reason_code":"action"}	2026-12-31 21:58:16.303556+00
12	104	run.waiting	{"status":"waiting_for_approval","reason_code":"child"}	2026-12-31 21:58:16.304009+00
14	105	run.started	{}	2026-12-31 21:58:16.30985+00
14	106	step.running	{"step_id":15,"key":"1"}	2026-12-31 21:58:16.30985+00
14	107	action.intended	{"action_id":63,"tool":"burn"}	2026-12-31 21:58:16.30985+00
14	108	action.attempted	{"action_id":63,"tool":"burn"}	2026-12-31 21:58:16.310974+00
14	109	action.unknown	{"action_id":63,"tool":"burn","reason_code":"server_error"}	2026-12-31 21:58:16.312779+00
14	110	run.unresolved	{"status":"unresolved","reason_code":"unknown_outcome"}	2026-12-31 21:58:16.312779+00
15	111	run.started	{}	2026-12-31 21:58:16.362321+00
15	112	action.intended	{"action_id":65,"tool":"look"}	2026-12-31 21:58:16.362321+00
15	113	action.confirmed	{"action_id":65,"tool":"look"}	2026-12-31 21:58:16.363501+00
15	114	step.running	{"step_id":16,"key":"1"}	2026-12-31 21:58:16.363688+00
15	115	action.intended	{"action_id":67,"tool":"search"}	2026-12-31 21:58:16.363688+00
15	116	action.attempted	{"action_id":67,"tool":"search"}	2026-12-31 21:58:16.364479+00
15	117	action.confirmed	{"action_id":67,"tool":"search"}	2026-12-31 21:58:16.367576+00
15	118	action.intended	{"action_id":69,"tool":"order"}	2026-12-31 21:58:16.367576+00
15	119	action.attempted	{"action_id":69,"tool":"order"}	2026-12-31 21:58:16.368223+00
15	120	action.unknown	{"action_id":69,"tool":"order","reason_code":"server_error"}	2026-12-31 21:58:16.370125+00
15	121	action.intended	{"action_id":70,"tool":"find"}	2026-12-31 21:58:16.370125+00
15	122	action.attempted	{"action_id":70,"tool":"find"}	2026-12-31 21:58:16.370499+00
15	123	action.confirmed	{"action_id":70,"tool":"find"}	2026-12-31 21:58:16.371512+00
15	124	action.failed	{"action_id":69,"tool":"order","reason_code":"not_done"}	2026-12-31 21:58:16.371512+00
15	125	action.intended	{"action_id":72,"tool":"read_manual"}	2026-12-31 21:58:16.371512+00
15	126	action.confirmed	{"action_id":72,"tool":"read_manual"}	2026-12-31 21:58:16.372253+00
15	127	action.intended	{"action_id":74,"tool":"look"}	2026-12-31 21:58:16.372631+00
15	128	action.confirmed	{"action_id":74,"tool":"look"}	2026-12-31 21:58:16.373147+00
15	129	action.intended	{"action_id":76,"tool":"stock_once"}	2026-12-31 21:58:16.373299+00
15	130	action.confirmed	{"action_id":76,"tool":"stock_once"}	2026-12-31 21:58:16.375713+00
15	131	action.intended	{"action_id":78,"tool":"stock_if_quick"}	2026-12-31 21:58:16.376029+00
15	132	approval.pending	{"approval_id":79,"kind":"action","tool":"stock_if_quick","risk_tier":"high"}	2026-12-31 21:58:16.378371+00
15	133	run.waiting	{"status":"waiting_for_approval","reason_code":"action"}	2026-12-31 21:58:16.37864+00
15	134	approval.expired	{"approval_id":79,"kind":"action","tool":"stock_if_quick","risk_tier":"high"}	2026-12-31 21:58:17.381176+00
15	135	action.rejected	{"action_id":78,"tool":"stock_if_quick","reason_code":"expired"}	2026-12-31 21:58:17.381176+00
15	136	step.passed	{"step_id":16,"key":"1"}	2026-12-31 21:58:17.381176+00
15	137	run.completed	{"status":"completed"}	2026-12-31 21:58:17.381176+00
16	138	run.started	{}	2026-12-31 21:58:17.569255+00
16	139	run.failed	{"status":"failed","reason_code":"guard"}	2026-12-31 21:58:17.569888+00
17	140	run.started	{}	2026-12-31 21:58:17.576595+00
17	141	step.running	{"step_id":17,"key":"1"}	2026-12-31 21:58:17.576595+00
17	142	action.intended	{"action_id":85,"tool":"ask_human"}	2026-12-31 21:58:17.576595+00
17	143	approval.pending	{"approval_id":86,"kind":"question","risk_tier":"low"}	2026-12-31 21:58:17.577303+00
17	144	run.waiting	{"status":"waiting_for_input","reason_code":"question"}	2026-12-31 21:58:17.577402+00
17	145	run.message	{"message":"The shop has moved."}	2026-12-31 21:58:17.585264+00
17	146	approval.cancelled	{"approval_id":86,"kind":"question","risk_tier":"low"}	2026-12-31 21:58:17.585264+00
17	147	action.cancelled	{"action_id":85,"tool":"ask_human","reason_code":"cancelled"}	2026-12-31 21:58:17.585264+00
17	148	step.passed	{"step_id":17,"key":"1"}	2026-12-31 21:58:17.587044+00
17	149	run.completed	{"status":"completed"}	2026-12-31 21:58:17.587044+00
18	150	run.started	{}	2026-12-31 21:58:17.598121+00
18	151	plan.set	{"version":1,"steps":2}	2026-12-31 21:58:17.598121+00
18	152	step.running	{"step_id":18,"key":"ask"}	2026-12-31 21:58:17.598121+00
18	153	action.intended	{"action_id":90,"tool":"ask_human"}	2026-12-31 21:58:17.598121+00
18	154	approval.pending	{"approval_id":91,"kind":"question","risk_tier":"low"}	2026-12-31 21:58:17.599028+00
18	155	run.waiting	{"status":"waiting_for_input","reason_code":"question"}	2026-12-31 21:58:17.599235+00
18	156	run.message	{"message":"The shop has moved."}	2026-12-31 21:58:17.605421+00
18	157	approval.cancelled	{"approval_id":91,"kind":"question","risk_tier":"low"}	2026-12-31 21:58:17.605421+00
18	158	action.cancelled	{"action_id":90,"tool":"ask_human","reason_code":"cancelled"}	2026-12-31 21:58:17.605421+00
18	159	step.cancelled	{"step_id":18,"key":"ask"}	2026-12-31 21:58:17.607217+00
18	160	step.skipped	{"step_id":19,"key":"tell"}	2026-12-31 21:58:17.607217+00
18	161	plan.set	{"version":2,"steps":1}	2026-12-31 21:58:17.607217+00
18	162	step.running	{"step_id":20,"key":"again"}	2026-12-31 21:58:17.607217+00
18	163	step.passed	{"step_id":20,"key":"again"}	2026-12-31 21:58:17.607217+00
18	164	run.completed	{"status":"completed"}	2026-12-31 21:58:17.607217+00
19	165	run.started	{}	2026-12-31 21:58:17.617304+00
19	166	step.running	{"step_id":21,"key":"1"}	2026-12-31 21:58:17.617304+00
19	167	action.intended	{"action_id":97,"tool":"stock_if_approved"}	2026-12-31 21:58:17.617304+00
19	168	approval.pending	{"approval_id":98,"kind":"action","tool":"stock_if_approved","risk_tier":"high"}	2026-12-31 21:58:17.619287+00
19	169	run.waiting	{"status":"waiting_for_approval","reason_code":"action"}	2026-12-31 21:58:17.619451+00
19	170	approval.approved	{"approval_id":98,"kind":"action","tool":"stock_if_approved","risk_tier":"high"}	2026-12-31 21:58:17.627315+00
19	171	approval.stale	{"approval_id":98,"kind":"action","tool":"stock_if_approved","risk_tier":"high"}	2026-12-31 21:58:17.629751+00
19	172	approval.pending	{"approval_id":99,"kind":"action","tool":"stock_if_approved","risk_tier":"high"}	2026-12-31 21:58:17.630915+00
19	173	run.waiting	{"status":"waiting_for_approval","reason_code":"action"}	2026-12-31 21:58:17.631081+00
19	174	approval.rejected	{"approval_id":99,"kind":"action","tool":"stock_if_approved","risk_tier":"high"}	2026-12-31 21:58:17.637174+00
19	175	action.rejected	{"action_id":97,"tool":"stock_if_approved","reason_code":"rejected"}	2026-12-31 21:58:17.638138+00
19	176	step.passed	{"step_id":21,"key":"1"}	2026-12-31 21:58:17.638138+00
19	177	run.completed	{"status":"completed"}	2026-12-31 21:58:17.638138+00
20	178	run.started	{}	2026-12-31 21:58:17.649392+00
20	179	step.running	{"step_id":22,"key":"1"}	2026-12-31 21:58:17.649392+00
20	180	action.intended	{"action_id":103,"tool":"look"}	2026-12-31 21:58:17.649392+00
20	181	action.confirmed	{"action_id":103,"tool":"look"}	2026-12-31 21:58:17.650337+00
20	182	action.intended	{"action_id":105,"tool":"look"}	2026-12-31 21:58:17.650627+00
20	183	action.confirmed	{"action_id":105,"tool":"look"}	2026-12-31 21:58:17.650937+00
20	184	action.intended	{"action_id":107,"tool":"look"}	2026-12-31 21:58:17.651112+00
20	185	action.confirmed	{"action_id":107,"tool":"look"}	2026-12-31 21:58:17.651371+00
20	186	action.intended	{"action_id":109,"tool":"look"}	2026-12-31 21:58:17.651688+00
20	187	action.confirmed	{"action_id":109,"tool":"look"}	2026-12-31 21:58:17.651913+00
20	188	action.intended	{"action_id":111,"tool":"look"}	2026-12-31 21:58:17.652013+00
20	189	action.confirmed	{"action_id":111,"tool":"look"}	2026-12-31 21:58:17.652198+00
20	190	approval.pending	{"approval_id":112,"kind":"stuck","risk_tier":"low"}	2026-12-31 21:58:17.652287+00
20	191	run.waiting	{"status":"waiting_for_input","reason_code":"stuck"}	2026-12-31 21:58:17.652287+00
20	193	step.passed	{"step_id":22,"key":"1"}	2026-12-31 21:58:17.658424+00
20	194	run.completed	{"status":"completed"}	2026-12-31 21:58:17.658424+00
21	195	run.started	{}	2026-12-31 21:58:17.670309+00
21	196	step.running	{"step_id":23,"key":"1"}	2026-12-31 21:58:17.670309+00
21	197	action.intended	{"action_id":116,"tool":"stock_if_approved"}	2026-12-31 21:58:17.670309+00
21	198	approval.pending	{"approval_id":117,"kind":"action","tool":"stock_if_approved","risk_tier":"high"}	2026-12-31 21:58:17.672135+00
21	199	run.waiting	{"status":"waiting_for_approval","reason_code":"action"}	2026-12-31 21:58:17.672294+00
22	204	run.started	{}	2026-12-31 21:58:17.688256+00
22	205	step.running	{"step_id":24,"key":"1"}	2026-12-31 21:58:17.688256+00
22	206	step.passed	{"step_id":24,"key":"1"}	2026-12-31 21:58:17.692609+00
22	207	run.completed	{"status":"completed"}	2026-12-31 21:58:17.692609+00
23	208	run.started	{}	2026-12-31 21:58:17.696774+00
23	209	step.running	{"step_id":25,"key":"1"}	2026-12-31 21:58:17.696774+00
23	210	step.passed	{"step_id":25,"key":"1"}	2026-12-31 21:58:17.698309+00
23	211	run.completed	{"status":"completed"}	2026-12-31 21:58:17.698309+00
24	212	run.started	{}	2026-12-31 21:58:17.700581+00
24	213	step.running	{"step_id":26,"key":"1"}	2026-12-31 21:58:17.700581+00
24	214	step.passed	{"step_id":26,"key":"1"}	2026-12-31 21:58:17.701373+00
24	215	run.completed	{"status":"completed"}	2026-12-31 21:58:17.701373+00
25	216	run.started	{}	2026-12-31 21:58:17.703033+00
25	217	step.running	{"step_id":27,"key":"1"}	2026-12-31 21:58:17.703033+00
25	218	step.passed	{"step_id":27,"key":"1"}	2026-12-31 21:58:17.703983+00
25	219	run.completed	{"status":"completed"}	2026-12-31 21:58:17.703983+00
26	220	run.started	{}	2026-12-31 21:58:17.705606+00
26	221	step.running	{"step_id":28,"key":"1"}	2026-12-31 21:58:17.705606+00
26	222	step.passed	{"step_id":28,"key":"1"}	2026-12-31 21:58:17.706273+00
26	223	run.completed	{"status":"completed"}	2026-12-31 21:58:17.706273+00
27	224	run.started	{}	2026-12-31 21:58:17.709252+00
27	225	step.running	{"step_id":29,"key":"1"}	2026-12-31 21:58:17.709252+00
27	226	history.summarised	{"message_id":116}	2026-12-31 21:58:17.710598+00
27	227	step.passed	{"step_id":29,"key":"1"}	2026-12-31 21:58:17.711265+00
27	228	run.completed	{"status":"completed"}	2026-12-31 21:58:17.711265+00
28	229	run.started	{}	2026-12-31 21:58:17.717476+00
28	230	step.running	{"step_id":30,"key":"1"}	2026-12-31 21:58:17.717476+00
28	231	action.intended	{"action_id":132,"tool":"restock"}	2026-12-31 21:58:17.717476+00
28	232	action.confirmed	{"action_id":132,"tool":"restock"}	2026-12-31 21:58:17.720845+00
28	233	step.passed	{"step_id":30,"key":"1"}	2026-12-31 21:58:17.721055+00
28	234	run.completed	{"status":"completed"}	2026-12-31 21:58:17.721055+00
29	235	run.started	{}	2026-12-31 21:58:17.727318+00
29	236	step.running	{"step_id":31,"key":"1"}	2026-12-31 21:58:17.727318+00
29	237	action.intended	{"action_id":136,"tool":"restock"}	2026-12-31 21:58:17.727318+00
29	238	action.confirmed	{"action_id":136,"tool":"restock"}	2026-12-31 21:58:17.728768+00
29	239	step.passed	{"step_id":31,"key":"1"}	2026-12-31 21:58:17.728976+00
29	240	run.completed	{"status":"completed"}	2026-12-31 21:58:17.728976+00
30	241	run.started	{}	2026-12-31 21:58:17.738023+00
30	242	step.running	{"step_id":32,"key":"1"}	2026-12-31 21:58:17.738023+00
30	243	action.intended	{"action_id":140,"tool":"restock"}	2026-12-31 21:58:17.738023+00
30	244	action.confirmed	{"action_id":140,"tool":"restock"}	2026-12-31 21:58:17.739556+00
30	245	step.passed	{"step_id":32,"key":"1"}	2026-12-31 21:58:17.739749+00
30	246	run.completed	{"status":"completed"}	2026-12-31 21:58:17.739749+00
31	247	run.started	{}	2026-12-31 21:58:17.745937+00
31	248	step.running	{"step_id":33,"key":"1"}	2026-12-31 21:58:17.745937+00
20	192	approval.approved	{"approval_id":112,"kind":"stuck","risk_tier":"low"}	2026-12-31 21:58:17.657306+00
21	200	approval.cancelled	{"approval_id":117,"kind":"action","tool":"stock_if_approved","risk_tier":"high"}	2026-12-31 21:58:17.677943+00
21	201	action.cancelled	{"action_id":116,"tool":"stock_if_approved","reason_code":"cancelled"}	2026-12-31 21:58:17.677943+00
21	202	step.cancelled	{"step_id":23,"key":"1"}	2026-12-31 21:58:17.677943+00
21	203	run.cancelled	{"status":"cancelled","reason_code":"cancelled"}	2026-12-31 21:58:17.677943+00
31	249	action.intended	{"action_id":143,"tool":"harness.undo"}	2026-12-31 21:58:17.745937+00
31	250	approval.pending	{"approval_id":144,"kind":"action","tool":"harness.undo","risk_tier":"high"}	2026-12-31 21:58:17.747734+00
31	251	run.waiting	{"status":"waiting_for_approval","reason_code":"action"}	2026-12-31 21:58:17.749177+00
32	252	run.started	{}	2026-12-31 21:58:17.749177+00
32	253	step.running	{"step_id":34,"key":"1"}	2026-12-31 21:58:17.749177+00
32	254	action.intended	{"action_id":145,"tool":"harness.undo"}	2026-12-31 21:58:17.749177+00
32	255	approval.pending	{"approval_id":146,"kind":"action","tool":"harness.undo","risk_tier":"high"}	2026-12-31 21:58:17.750172+00
32	256	run.waiting	{"status":"waiting_for_approval","reason_code":"action"}	2026-12-31 21:58:17.750328+00
31	258	action.confirmed	{"action_id":143,"tool":"harness.undo"}	2026-12-31 21:58:17.758604+00
31	259	action.compensated	{"action_id":132,"tool":"restock"}	2026-12-31 21:58:17.758604+00
31	260	step.passed	{"step_id":33,"key":"1"}	2026-12-31 21:58:17.758853+00
31	261	run.completed	{"status":"completed"}	2026-12-31 21:58:17.758853+00
33	262	run.started	{}	2026-12-31 21:58:17.763007+00
33	263	step.running	{"step_id":35,"key":"1"}	2026-12-31 21:58:17.763007+00
33	264	action.intended	{"action_id":149,"tool":"restock"}	2026-12-31 21:58:17.763007+00
33	265	action.confirmed	{"action_id":149,"tool":"restock"}	2026-12-31 21:58:17.764046+00
33	266	step.passed	{"step_id":35,"key":"1"}	2026-12-31 21:58:17.764198+00
33	267	run.completed	{"status":"completed"}	2026-12-31 21:58:17.764198+00
34	268	run.started	{}	2026-12-31 21:58:17.766031+00
34	269	step.running	{"step_id":36,"key":"1"}	2026-12-31 21:58:17.766031+00
34	270	action.intended	{"action_id":152,"tool":"restock"}	2026-12-31 21:58:17.766031+00
34	271	action.confirmed	{"action_id":152,"tool":"restock"}	2026-12-31 21:58:17.766789+00
34	272	step.passed	{"step_id":36,"key":"1"}	2026-12-31 21:58:17.766951+00
34	273	run.completed	{"status":"completed"}	2026-12-31 21:58:17.766951+00
31	257	approval.approved	{"approval_id":144,"kind":"action","tool":"harness.undo","risk_tier":"high"}	2026-12-31 21:58:17.754022+00
35	274	run.started	{}	2026-12-31 21:58:17.782021+00
35	275	step.running	{"step_id":37,"key":"1"}	2026-12-31 21:58:17.782021+00
35	276	action.intended	{"action_id":154,"tool":"stock_if_approved"}	2026-12-31 21:58:17.782021+00
35	277	approval.pending	{"approval_id":155,"kind":"action","tool":"stock_if_approved","risk_tier":"high"}	2026-12-31 21:58:17.786157+00
35	278	run.waiting	{"status":"waiting_for_approval","reason_code":"action"}	2026-12-31 21:58:17.786313+00
36	279	run.started	{}	2026-12-31 21:58:17.792642+00
36	280	step.running	{"step_id":38,"key":"1"}	2026-12-31 21:58:17.792642+00
36	281	action.intended	{"action_id":157,"tool":"ask_human"}	2026-12-31 21:58:17.792642+00
36	282	approval.pending	{"approval_id":158,"kind":"question","risk_tier":"low"}	2026-12-31 21:58:17.793638+00
36	283	run.waiting	{"status":"waiting_for_input","reason_code":"question"}	2026-12-31 21:58:17.793804+00
37	284	run.started	{}	2026-12-31 21:58:17.8026+00
37	285	step.running	{"step_id":39,"key":"1"}	2026-12-31 21:58:17.8026+00
37	286	action.intended	{"action_id":160,"tool":"stock_if_confirmed"}	2026-12-31 21:58:17.8026+00
37	287	approval.pending	{"approval_id":161,"kind":"action","tool":"stock_if_confirmed","risk_tier":"medium"}	2026-12-31 21:58:17.807651+00
37	288	run.waiting	{"status":"waiting_for_approval","reason_code":"action"}	2026-12-31 21:58:17.807874+00
38	289	run.started	{}	2026-12-31 21:58:17.821165+00
38	290	step.running	{"step_id":40,"key":"1"}	2026-12-31 21:58:17.821165+00
38	291	action.intended	{"action_id":163,"tool":"look"}	2026-12-31 21:58:17.821165+00
38	292	action.confirmed	{"action_id":163,"tool":"look"}	2026-12-31 21:58:17.822003+00
38	293	budget.exhausted	{"budget":"run.max_model_calls","key":"38"}	2026-12-31 21:58:17.822345+00
38	294	run.paused	{"status":"paused","reason_code":"budget_exhausted"}	2026-12-31 21:58:17.822345+00
39	295	run.started	{}	2026-12-31 21:58:17.832216+00
39	296	approval.pending	{"approval_id":166,"kind":"plan","risk_tier":"high"}	2026-12-31 21:58:17.832944+00
39	297	run.waiting	{"status":"waiting_for_approval","reason_code":"plan"}	2026-12-31 21:58:17.832944+00
39	298	approval.approved	{"approval_id":166,"kind":"plan","risk_tier":"high"}	2026-12-31 21:58:17.840546+00
39	299	plan.set	{"version":1,"steps":2}	2026-12-31 21:58:17.842428+00
39	300	step.running	{"step_id":41,"key":"ask"}	2026-12-31 21:58:17.842428+00
39	301	action.intended	{"action_id":168,"tool":"ask_human"}	2026-12-31 21:58:17.842428+00
39	302	approval.pending	{"approval_id":169,"kind":"question","risk_tier":"low"}	2026-12-31 21:58:17.84296+00
39	303	run.waiting	{"status":"waiting_for_input","reason_code":"question"}	2026-12-31 21:58:17.843115+00
39	304	run.message	{"message":"The shop has moved."}	2026-12-31 21:58:17.849974+00
39	305	approval.cancelled	{"approval_id":169,"kind":"question","risk_tier":"low"}	2026-12-31 21:58:17.849974+00
39	306	action.cancelled	{"action_id":168,"tool":"ask_human","reason_code":"cancelled"}	2026-12-31 21:58:17.849974+00
39	307	approval.pending	{"approval_id":172,"kind":"plan","risk_tier":"high"}	2026-12-31 21:58:17.851884+00
39	308	run.waiting	{"status":"waiting_for_approval","reason_code":"plan"}	2026-12-31 21:58:17.851884+00
40	309	run.started	{}	2026-12-31 21:58:17.861957+00
40	310	step.running	{"step_id":43,"key":"1"}	2026-12-31 21:58:17.861957+00
40	311	check.failed	{"check_id":174,"criterion":"It is done"}	2026-12-31 21:58:17.862854+00
40	312	action.intended	{"action_id":176,"tool":"linger"}	2026-12-31 21:58:17.863017+00
41	313	run.started	{}	2026-12-31 21:58:17.976647+00
41	314	step.running	{"step_id":44,"key":"1"}	2026-12-31 21:58:17.976647+00
41	315	action.intended	{"action_id":178,"tool":"stock_for_now"}	2026-12-31 21:58:17.976647+00
41	316	action.confirmed	{"action_id":178,"tool":"stock_for_now"}	2026-12-31 21:58:17.981344+00
41	317	action.intended	{"action_id":180,"tool":"ask_human"}	2026-12-31 21:58:17.981766+00
41	318	approval.pending	{"approval_id":181,"kind":"question","risk_tier":"low"}	2026-12-31 21:58:17.982165+00
41	319	run.waiting	{"status":"waiting_for_input","reason_code":"question"}	2026-12-31 21:58:17.982295+00
41	320	approval.cancelled	{"approval_id":181,"kind":"question","risk_tier":"low"}	2026-12-31 21:58:17.984244+00
41	321	action.cancelled	{"action_id":180,"tool":"ask_human","reason_code":"cancelled"}	2026-12-31 21:58:17.984244+00
41	322	run.compensating	{"status":"compensating","reason_code":"cancelled"}	2026-12-31 21:58:17.984244+00
41	323	action.intended	{"action_id":182,"tool":"linger"}	2026-12-31 21:58:17.986246+00
42	324	run.started	{}	2026-12-31 21:58:18.098084+00
42	325	step.running	{"step_id":45,"key":"1"}	2026-12-31 21:58:18.098084+00
42	326	step.passed	{"step_id":45,"key":"1"}	2026-12-31 21:58:18.098084+00
42	327	run.completed	{"status":"completed"}	2026-12-31 21:58:18.098084+00
\.


--
-- Data for Name: image; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.image (action_id, run_id, tables, refs) FROM stdin;
132	28	[{"schema":"public","table":"shelf","refs":{"":16961,"id":4294984257,"stock":8589951553},"key":["id"],"types":{"id":"integer","stock":"integer"},"rows":[{"old":{"id":"4","stock":"0"},"new":{"id":"4","stock":"1"},"new_at":{"block":0,"offset":25,"stamp":"16961/1104"},"label":{"id":4}}]}]	{public.shelf,public.shelf.id,public.shelf.stock}
136	29	[{"schema":"public","table":"shelf","refs":{"":16961,"id":4294984257,"stock":8589951553},"key":["id"],"types":{"id":"integer","stock":"integer"},"rows":[{"old":{"id":"5","stock":"0"},"new":{"id":"5","stock":"1"},"new_at":{"block":0,"offset":26,"stamp":"16961/1114"},"label":{"id":5}}]}]	{public.shelf,public.shelf.id,public.shelf.stock}
140	30	[{"schema":"public","table":"shelf","refs":{"":16961,"id":4294984257,"stock":8589951553},"key":["id"],"types":{"id":"integer","stock":"integer"},"rows":[{"old":{"id":"6","stock":"0"},"new":{"id":"6","stock":"1"},"new_at":{"block":0,"offset":27,"stamp":"16961/1124"},"label":{"id":6}}]}]	{public.shelf,public.shelf.id,public.shelf.stock}
143	31	[{"schema":"public","table":"shelf","refs":{"":16961,"id":4294984257,"stock":8589951553},"key":["id"],"types":{"id":"integer","stock":"integer"},"rows":[{"old":{"id":"4","stock":"1"},"new":{"id":"4","stock":"0"},"new_at":{"block":0,"offset":34,"stamp":"16961/1161"},"label":{"id":4}}]}]	{public.shelf,public.shelf.id,public.shelf.stock}
149	33	[{"schema":"public","table":"shelf","refs":{"":16961,"id":4294984257,"stock":8589951553},"key":["id"],"types":{"id":"integer","stock":"integer"},"rows":[{"old":{"id":"6","stock":"1"},"new":{"id":"6","stock":"2"},"new_at":{"block":0,"offset":35,"stamp":"16961/1170"},"label":{"id":6}}]}]	{public.shelf,public.shelf.id,public.shelf.stock}
152	34	[]	{}
\.


--
-- Data for Name: inbox; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.inbox (run_id, id, command) FROM stdin;
40	5	{"verb":"send","message":"From the inbox.","at":852069497868456,"is_typed":true}
\.


--
-- Data for Name: kept_setting; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.kept_setting (name, value, kept_at) FROM stdin;
harness.captured_settings	app.region	2026-12-31 21:58:16.116891+00
\.


--
-- Data for Name: lease; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.lease (resource, tenant_id, run_id, expires_at) FROM stdin;
desk	acme	11	2126-12-31 21:58:16.287033+00
\.


--
-- Data for Name: memory; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.memory (id, role, role_id, tenant_id, user_id, run_id, content, created_at) FROM stdin;
1	alice	alice	\N	ann	1	Tea, not coffee. Čaj, 茶.	2026-12-31 21:58:16.153815+00
\.


--
-- Data for Name: message; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.message (run_id, id, version, step_id, call_id, role, purpose, content, tool_calls, native, origin, prefix, created_at, attachments) FROM stdin;
1	1	2	1	\N	user	brief	Go.\n\nYour work will be checked against these criteria:\n- No PII\n\nWhen you are done, answer with one JSON value alone. Do not repeat this schema, which it must match:\n{}	\N	\N	\N	\N	2026-12-31 21:58:16.14827+00	\N
1	2	2	1	1	assistant	reply		[{"id":"call_1_1","name":"add","arguments":"{\\"n\\":100}"},{"id":"call_1_2","name":"remember","arguments":"{\\"content\\":\\"Tea, not coffee. Čaj, 茶.\\"}"},{"id":"call_1_3","name":"save_artifact","arguments":"{\\"name\\":\\"note\\",\\"content\\":\\"A file.\\"}"}]	\N	keeper	5222515418320276822	2026-12-31 21:58:16.14827+00	\N
1	3	5	1	2	tool	error	Error: the call was blocked, and nothing was changed. Refused by guard "small": Too large.\nIf the arguments were wrong, reply with a corrected tool call. Otherwise say that it was not done, and why.	\N	\N	\N	\N	2026-12-31 21:58:16.156158+00	\N
1	4	5	1	3	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:16.156158+00	\N
1	5	5	1	4	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:16.156158+00	\N
1	6	5	1	5	assistant	reply	["Write to ann@example.com."]	\N	\N	keeper	5184670740571649784	2026-12-31 21:58:16.156158+00	\N
1	7	6	1	7	user	repair	These checks failed:\n- No PII\n  Evidence: [{"kind":"email","text":"a**@*******.***"}]\n\nMend only these, and leave the rest as it is. Write the whole answer anew, changed so that it passes them.	\N	\N	\N	\N	2026-12-31 21:58:16.156498+00	\N
1	8	6	1	8	assistant	reply	["Done."]	\N	\N	keeper	6486029439314448142	2026-12-31 21:58:16.156498+00	\N
2	9	2	2	\N	user	brief	Go.\n\nThe plan:\na. book a (running)\nb. book b (pending)\nc. crash (pending)\n\nDo this step now, and no other. Then reply with its result.\na. book a	\N	\N	\N	\N	2026-12-31 21:58:16.162692+00	\N
2	10	3	2	12	assistant	reply		[{"id":"call_0_0","name":"book","arguments":"{\\"item\\": \\"a\\", \\"amount\\": 100}"}]	{"openai_chat":true}	clerk/clerk	-4935129350583040059	2026-12-31 21:58:16.167313+00	\N
2	11	5	2	13	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:16.170624+00	\N
2	12	6	2	14	assistant	reply	Done.	\N	{"openai_chat":true}	clerk/clerk	4550187857964126688	2026-12-31 21:58:16.172801+00	\N
2	13	6	3	\N	user	brief	Go.\n\nThe plan:\na. book a (passed)\nb. book b (running)\nc. crash (pending)\n\nResults of the steps that this one builds on:\na: Done.\n\nDo this step now, and no other. Then reply with its result.\nb. book b	\N	\N	\N	\N	2026-12-31 21:58:16.172801+00	\N
3	14	2	5	\N	user	brief	Go.\n\nThe plan:\na. book a (passed)\nb. book b (running)\nc. crash (pending)\n\nResults of the steps that this one builds on:\na: Done.\n\nDo this step now, and no other. Then reply with its result.\nb. book b	\N	\N	\N	\N	2026-12-31 21:58:16.175036+00	\N
3	15	3	5	16	assistant	reply		[{"id":"call_2_0","name":"book","arguments":"{\\"item\\": \\"b\\", \\"amount\\": 100}"}]	{"openai_chat":true}	clerk/clerk	-4726810472837659634	2026-12-31 21:58:16.176712+00	\N
3	16	5	5	17	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:16.179345+00	\N
3	17	6	5	18	assistant	reply	Done.	\N	{"openai_chat":true}	clerk/clerk	6375363575116187153	2026-12-31 21:58:16.181017+00	\N
2	18	8	4	\N	user	brief	Go.\n\nChanges already made, from the record (book: 2). Do not make them again:\n- book {"item":"a","amount":100}: {"item":"a","amount":100}\n- book {"item":"b","amount":100}: {"item":"b","amount":100}\n\nThe plan:\na. book a (passed)\nb. book b (passed)\nc. crash (running)\n\nResults of earlier steps:\na: Done.\n\nResults of the steps that this one builds on:\nb: Done.\n\nDo this step now. It is the last: your reply is the final answer.\nc. crash	\N	\N	\N	\N	2026-12-31 21:58:16.183325+00	\N
4	19	2	6	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:16.209671+00	\N
4	20	3	6	25	assistant	reply		[{"id":"call_4_0","name":"add","arguments":"{\\"n\\": 1}"}]	{"openai_chat":{"role":"assistant","reasoning_content":"","tool_calls":[{"id":"call_4_0","type":"function","function":{"name":"add","arguments":"{\\"n\\": 1}"},"extra_content":{"google":{"thought_signature":"++//NA=="}}}]}}	openai_chat/openai_chat	-8324425131532024584	2026-12-31 21:58:16.212644+00	\N
4	21	4	6	26	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:16.215027+00	\N
4	22	5	6	27	assistant	reply		[{"id":"call_5_0","name":"add","arguments":"{\\"n\\": 2}"}]	{"openai_chat":{"role":"assistant","reasoning_content":"","tool_calls":[{"id":"call_5_0","type":"function","function":{"name":"add","arguments":"{\\"n\\": 2}"},"extra_content":{"google":{"thought_signature":"++//NQ=="}}}]}}	openai_chat/openai_chat	4857746421661118199	2026-12-31 21:58:16.216405+00	\N
4	23	6	6	28	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:16.217034+00	\N
5	24	2	7	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:16.224854+00	\N
5	25	3	7	30	assistant	reply		[{"id":"call_6_0","name":"add","arguments":"{\\"n\\": 1}"}]	{"openai_responses":[{"type":"reasoning","id":"rs_++//Ng==","summary":[],"encrypted_content":"++//Ng=="},{"type":"function_call","call_id":"call_6_0","name":"add","arguments":"{\\"n\\": 1}"}]}	openai_responses/openai_responses	-5469822653388250020	2026-12-31 21:58:16.227638+00	\N
5	26	4	7	31	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:16.228336+00	\N
5	27	5	7	32	assistant	reply		[{"id":"call_7_0","name":"add","arguments":"{\\"n\\": 2}"}]	{"openai_responses":[{"type":"reasoning","id":"rs_++//Nw==","summary":[],"encrypted_content":"++//Nw=="},{"type":"function_call","call_id":"call_7_0","name":"add","arguments":"{\\"n\\": 2}"}]}	openai_responses/openai_responses	527866290717841569	2026-12-31 21:58:16.229577+00	\N
5	28	6	7	33	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:16.230046+00	\N
6	29	2	8	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:16.235978+00	\N
6	30	3	8	35	assistant	reply		[{"id":"call_8_0","name":"add","arguments":"{\\"n\\":1}"}]	{"anthropic":[{"type":"thinking","thinking":"","signature":"++//OA=="},{"type":"tool_use","id":"call_8_0","name":"add","input":{"n":1}}]}	anthropic/anthropic	8836944983247843612	2026-12-31 21:58:16.238723+00	\N
6	31	4	8	36	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:16.239567+00	\N
6	32	5	8	37	assistant	reply		[{"id":"call_9_0","name":"add","arguments":"{\\"n\\":2}"}]	{"anthropic":[{"type":"thinking","thinking":"","signature":"++//OQ=="},{"type":"tool_use","id":"call_9_0","name":"add","input":{"n":2}}]}	anthropic/anthropic	6918169588171482348	2026-12-31 21:58:16.241018+00	\N
6	33	6	8	38	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:16.241534+00	\N
7	34	2	9	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:16.247548+00	\N
7	35	3	9	40	assistant	reply		[{"id":"call_10_0","name":"add","arguments":"{\\"n\\":1}"}]	{"gemini":[{"functionCall":{"id":"call_10_0","name":"add","args":{"n":1}},"thoughtSignature":"++//MTA="}]}	gemini/gemini	-6734719983112706865	2026-12-31 21:58:16.250399+00	\N
7	36	4	9	41	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:16.2512+00	\N
7	37	5	9	42	assistant	reply		[{"id":"call_11_0","name":"add","arguments":"{\\"n\\":2}"}]	{"gemini":[{"functionCall":{"id":"call_11_0","name":"add","args":{"n":2}},"thoughtSignature":"++//MTE="}]}	gemini/gemini	-5226951104326076544	2026-12-31 21:58:16.252441+00	\N
7	38	6	9	43	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:16.252947+00	\N
8	39	2	10	\N	user	brief	Go.\n\nThe plan:\nd. book d (running)\n\nDo this step now. It is the last: your reply is the final answer.\nd. book d	\N	\N	\N	\N	2026-12-31 21:58:16.255464+00	\N
8	40	3	10	45	assistant	reply		[{"id":"call_12_0","name":"book","arguments":"{\\"item\\": \\"d\\", \\"amount\\": 100}"}]	{"openai_chat":true}	clerk/clerk	-4935129350583040093	2026-12-31 21:58:16.257523+00	\N
9	41	2	11	\N	user	brief	Go.\n\nThe plan:\nc. book c (running)\n\nDo this step now. It is the last: your reply is the final answer.\nc. book c	\N	\N	\N	\N	2026-12-31 21:58:16.260271+00	\N
9	42	3	11	47	assistant	reply		[{"id":"call_13_0","name":"book","arguments":"{\\"item\\": \\"c\\", \\"amount\\": 100}"}]	{"openai_chat":true}	clerk/clerk	-4935129350583040091	2026-12-31 21:58:16.261852+00	\N
9	43	5	11	48	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:16.263642+00	\N
9	44	6	11	49	assistant	reply	Done.	\N	{"openai_chat":true}	clerk/clerk	1645366098310156609	2026-12-31 21:58:16.26468+00	\N
11	45	2	12	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:16.280666+00	\N
11	46	2	12	51	assistant	reply		[{"id":"call_1_1","name":"take","arguments":"{}"}]	\N	talker	5402732403263993499	2026-12-31 21:58:16.280666+00	\N
11	47	3	12	52	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:16.287511+00	\N
11	48	3	12	53	assistant	reply		[{"id":"call_2_1","name":"add_later","arguments":"{\\"n\\":3}"}]	\N	talker	-2424700628402566201	2026-12-31 21:58:16.287511+00	\N
12	49	3	13	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:16.298675+00	\N
12	50	3	13	57	assistant	reply		[{"id":"call_1_1","name":"ask_chatter","arguments":"{\\"goal\\":\\"Chat.\\"}"}]	\N	boss	3351520770466163829	2026-12-31 21:58:16.298675+00	\N
13	51	2	14	\N	user	brief	Chat.	\N	\N	\N	\N	2026-12-31 21:58:16.301546+00	\N
13	52	2	14	59	assistant	reply		[{"id":"call_1_1","name":"add_later","arguments":"{\\"n\\":4}"}]	\N	chatter	4845561477072893960	2026-12-31 21:58:16.301546+00	\N
14	53	2	15	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:16.30985+00	\N
14	54	2	15	62	assistant	reply		[{"id":"call_1_1","name":"burn","arguments":"{\\"item\\":\\"b\\",\\"amount\\":100}"}]	\N	burner	-2761261174515907210	2026-12-31 21:58:16.30985+00	\N
15	55	3	16	\N	user	brief	Go.\n\nContext, read from the database at one instant:\nlook {}: Nine shelves.	\N	\N	\N	\N	2026-12-31 21:58:16.363688+00	[{"id":1,"name":"shelf.png","media_type":"image/png","size":81,"width":2,"height":2}]
15	56	3	16	66	assistant	reply		[{"id":"call_1_1","name":"search","arguments":"{}"}]	\N	user	-2143984788793678677	2026-12-31 21:58:16.363688+00	\N
15	57	5	16	67	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:16.367576+00	\N
15	58	5	16	68	assistant	reply		[{"id":"call_2_1","name":"order","arguments":"{\\"item\\":\\"a\\"}"}]	\N	user	7679571992744381798	2026-12-31 21:58:16.367576+00	\N
15	59	9	16	69	tool	error	Error: No reply came, and the receiver later said that the call had no effect.\nThe call failed, and nothing was changed. Do not write an answer yet. Reply with nothing but a tool call: one that looks up what you guessed, or this one corrected. Only if it cannot be done, say why.	\N	\N	\N	\N	2026-12-31 21:58:16.371512+00	\N
15	60	9	16	71	assistant	reply		[{"id":"call_3_1","name":"read_manual","arguments":"{}"}]	\N	user	3897574085579593466	2026-12-31 21:58:16.371512+00	\N
15	61	10	16	72	tool	excerpt	Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off. Turn it off.\n[Bytes 0 to 12999 of 26000 of artifact "result-72". The rest is too large to show; ask for less.]	\N	\N	\N	\N	2026-12-31 21:58:16.372631+00	\N
15	62	10	16	73	assistant	reply		[{"id":"call_4_1","name":"look","arguments":"{}"}]	\N	user	-6267329848152798404	2026-12-31 21:58:16.372631+00	\N
15	63	11	16	74	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:16.373299+00	\N
15	64	11	16	75	assistant	reply		[{"id":"call_5_1","name":"stock_once","arguments":"{\\"id\\":1}"}]	\N	user	6716022313229626388	2026-12-31 21:58:16.373299+00	\N
15	65	12	16	76	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:16.376029+00	\N
15	66	12	16	77	assistant	reply		[{"id":"call_6_1","name":"stock_if_quick","arguments":"{\\"id\\":2}"}]	\N	user	-5194175620105353287	2026-12-31 21:58:16.376029+00	\N
15	67	14	16	78	tool	error	Error: the call was rejected, and nothing was changed. Nobody decided in time.\nDo not make it again. Say that it was not done, and why.	\N	\N	\N	\N	2026-12-31 21:58:17.381176+00	\N
15	68	14	16	80	assistant	reply		\N	\N	user	4847059945822617743	2026-12-31 21:58:17.381176+00	\N
15	69	14	16	80	user	notice	Your reply was empty. Call a tool, or give your answer.	\N	\N	\N	\N	2026-12-31 21:58:17.381176+00	\N
15	70	14	16	81	assistant	reply	Done.	\N	\N	user	-7125414320061494724	2026-12-31 21:58:17.381176+00	\N
17	71	2	17	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.576595+00	\N
17	72	2	17	84	assistant	reply		[{"id":"call_1_1","name":"ask_human","arguments":"{\\"question\\":\\"Which?\\"}"}]	\N	listener	-3736483001145287966	2026-12-31 21:58:17.576595+00	\N
17	73	4	17	85	tool	error	Error: the call was cancelled. A new message came before it was made.	\N	\N	\N	\N	2026-12-31 21:58:17.585264+00	\N
17	74	5	17	85	user	news	The shop has moved.	\N	\N	\N	\N	2026-12-31 21:58:17.587044+00	\N
17	75	5	17	87	assistant	reply	Done.	\N	\N	listener	-2596914701036642595	2026-12-31 21:58:17.587044+00	\N
18	76	2	18	\N	user	brief	Go.\n\nThe plan:\nask. Ask (running)\ntell. Tell (pending)\n\nDo this step now, and no other. Then reply with its result.\nask. Ask	\N	\N	\N	\N	2026-12-31 21:58:17.598121+00	\N
18	77	2	18	89	assistant	reply		[{"id":"call_1_1","name":"ask_human","arguments":"{\\"question\\":\\"Which?\\"}"}]	\N	replanner	-673696376513414701	2026-12-31 21:58:17.598121+00	\N
18	78	4	18	90	tool	error	Error: the call was cancelled. A new message came before it was made.	\N	\N	\N	\N	2026-12-31 21:58:17.605421+00	\N
21	104	4	23	116	tool	error	Error: the call was cancelled. The run was cancelled before it was made or had ended.	\N	\N	\N	\N	2026-12-31 21:58:17.677943+00	\N
24	110	3	26	122	assistant	reply	So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. 	\N	{"openai_chat":true}	rambler	2111321895575632458	2026-12-31 21:58:17.70125+00	\N
25	111	2	27	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.703033+00	\N
18	79	5	\N	\N	user	replan	Go.\n\nWhat has changed since the start:\n- The shop has moved.\n\nThe tools that steps can use:\n- ask_human: Asks a person and waits for the answer. Use it only when you cannot go on without one.\n\nThe plan so far:\n- {"id":"ask","step":"Ask","after":[]} (running)\n- {"id":"tell","step":"Tell","after":["ask"]} (pending)\n\nWhy it must be revised:\n- The shop has moved.\n\nRevise the plan, keeping to every constraint. In "undo", name only the steps that are affected. In "steps", write all that is still to do, including what replaces an undone step; passed steps stay, and can be named in "after". Reply with JSON alone, in this schema:\n{"type":"object","properties":{"undo":{"type":"array","items":{"type":"string"},"description":"Ids of the steps that are affected. They and the steps that come after them are undone."},"steps":{"type":"array","items":{"type":"object","properties":{"id":{"type":"string","description":"A short, unique name."},"step":{"type":"string","description":"What to do."},"after":{"type":"array","items":{"type":"string"},"description":"Ids of the steps to wait for. Leave it out for the step before."},"allowed_tools":{"type":"array","items":{"type":"string"},"description":"The tools that the step needs. Leave it out for all."},"done_criteria":{"type":"array","items":{"type":"string"},"description":"What must be true when the step is done."},"calls":{"type":"array","items":{"type":"object","properties":{"tool":{"type":"string"},"args":{"type":"object"}},"required":["tool","args"],"additionalProperties":false},"description":"Calls whose exact arguments are known already."}},"required":["id","step"],"additionalProperties":false}}},"required":["steps"],"additionalProperties":false}	\N	\N	\N	\N	2026-12-31 21:58:17.606523+00	\N
18	80	5	\N	92	assistant	reply	{"undo": [], "steps": [{"id": "again", "step": "Begin"}]}	\N	\N	replanner	6836403167409738509	2026-12-31 21:58:17.606523+00	\N
18	81	6	20	\N	user	brief	Go.\n\nWhat has changed since the start:\n- The shop has moved.\n\nThe plan:\nagain. Begin (running)\n\nDo this step now. It is the last: your reply is the final answer.\nagain. Begin	\N	\N	\N	\N	2026-12-31 21:58:17.607217+00	\N
18	82	6	20	94	assistant	reply	Done.	\N	\N	replanner	-673696376513414696	2026-12-31 21:58:17.607217+00	\N
19	83	2	21	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.617304+00	\N
19	84	2	21	96	assistant	reply		[{"id":"call_1_1","name":"stock_if_approved","arguments":"{\\"id\\":3}"}]	\N	hopeful	5605342360402240776	2026-12-31 21:58:17.617304+00	\N
19	85	8	21	97	tool	error	Error: the call was rejected, and nothing was changed. A person said no.\nDo not make it again. Say that it was not done, and why.	\N	\N	\N	\N	2026-12-31 21:58:17.638138+00	\N
19	86	8	21	100	assistant	reply	It was refused.	\N	\N	hopeful	7823392741619400994	2026-12-31 21:58:17.638138+00	\N
20	87	2	22	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.649392+00	\N
20	88	2	22	102	assistant	reply		[{"id":"call_1_1","name":"look","arguments":"{}"}]	\N	stuck	-8777114342951413469	2026-12-31 21:58:17.649392+00	\N
20	89	3	22	103	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:17.650627+00	\N
20	90	3	22	104	assistant	reply		[{"id":"call_2_1","name":"look","arguments":"{}"}]	\N	stuck	-4028584321142884770	2026-12-31 21:58:17.650627+00	\N
20	91	4	22	105	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:17.651112+00	\N
20	92	4	22	106	assistant	reply		[{"id":"call_3_1","name":"look","arguments":"{}"}]	\N	stuck	941518058045420739	2026-12-31 21:58:17.651112+00	\N
20	93	5	22	107	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:17.651688+00	\N
20	94	5	22	107	user	notice	You have repeated the call of "look" with the same arguments and got the same result. Do something different, or give your answer. If you go on repeating it, the run will be stopped.	\N	\N	\N	\N	2026-12-31 21:58:17.651688+00	\N
20	95	5	22	108	assistant	reply		[{"id":"call_4_1","name":"look","arguments":"{}"}]	\N	stuck	7683447661190883233	2026-12-31 21:58:17.651688+00	\N
20	96	6	22	109	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:17.652013+00	\N
20	97	6	22	109	user	notice	You have repeated the call of "look" with the same arguments and got the same result. Do something different, or give your answer. If you go on repeating it, the run will be stopped.	\N	\N	\N	\N	2026-12-31 21:58:17.652013+00	\N
20	98	6	22	110	assistant	reply		[{"id":"call_5_1","name":"look","arguments":"{}"}]	\N	stuck	-2433207990740843817	2026-12-31 21:58:17.652013+00	\N
20	99	7	22	111	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:17.652287+00	\N
20	100	9	22	112	user	guidance	You were repeating yourself, so a person was asked. They say:\nStop looking.	\N	\N	\N	\N	2026-12-31 21:58:17.658424+00	\N
20	101	9	22	113	assistant	reply	Done.	\N	\N	stuck	2793853943597748731	2026-12-31 21:58:17.658424+00	\N
21	102	2	23	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.670309+00	\N
21	103	2	23	115	assistant	reply		[{"id":"call_1_1","name":"stock_if_approved","arguments":"{\\"id\\":3}"}]	\N	dropped	1106233841032501452	2026-12-31 21:58:17.670309+00	\N
22	105	2	24	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.688256+00	\N
22	106	3	24	118	assistant	reply	So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. 	\N	{"openai_chat":true}	rambler	-2952220229237359855	2026-12-31 21:58:17.692392+00	\N
23	107	2	25	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.696774+00	\N
23	108	3	25	120	assistant	reply	So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. 	\N	{"openai_chat":true}	rambler	-1775938467426956289	2026-12-31 21:58:17.698137+00	\N
24	109	2	26	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.700581+00	\N
39	145	5	41	\N	user	brief	Go.\n\nThe plan:\nask. Ask (running)\ntell. Tell (pending)\n\nDo this step now, and no other. Then reply with its result.\nask. Ask	\N	\N	\N	\N	2026-12-31 21:58:17.842428+00	\N
25	112	3	27	124	assistant	reply	So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. 	\N	{"openai_chat":true}	rambler	-1156227715831060754	2026-12-31 21:58:17.703768+00	\N
26	113	2	28	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.705606+00	\N
26	114	3	28	126	assistant	reply	So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. 	\N	{"openai_chat":true}	rambler	3892871832361436630	2026-12-31 21:58:17.706168+00	\N
27	115	2	29	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.709252+00	\N
27	116	4	29	128	user	summary	Go.\n\nYou have been working on this. The conversation grew too long, and this is a summary of it. Where it differs from the above, the above is right:\nSo it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So i [cut]\n\nGo on from its last turn, which was:\nAssistant: So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So [cut]\nUser: Go.	\N	\N	\N	\N	2026-12-31 21:58:17.710598+00	\N
27	117	5	29	129	assistant	reply	So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. 	\N	{"openai_chat":true}	rambler	9182634060007317899	2026-12-31 21:58:17.71105+00	\N
28	118	2	30	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.717476+00	\N
28	119	2	30	131	assistant	reply		[{"id":"call_1_1","name":"restock","arguments":"{\\"id\\":4}"}]	\N	stocker_4	5721971253971764277	2026-12-31 21:58:17.717476+00	\N
28	120	3	30	132	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:17.721055+00	\N
28	121	3	30	133	assistant	reply	Done.	\N	\N	stocker_4	7459755402952942323	2026-12-31 21:58:17.721055+00	\N
29	122	2	31	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.727318+00	\N
29	123	2	31	135	assistant	reply		[{"id":"call_1_1","name":"restock","arguments":"{\\"id\\":5}"}]	\N	stocker_5	-5391152644135866134	2026-12-31 21:58:17.727318+00	\N
29	124	3	31	136	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:17.728976+00	\N
29	125	3	31	137	assistant	reply	Done.	\N	\N	stocker_5	8063648231483544922	2026-12-31 21:58:17.728976+00	\N
30	126	2	32	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.738023+00	\N
30	127	2	32	139	assistant	reply		[{"id":"call_1_1","name":"restock","arguments":"{\\"id\\":6}"}]	\N	stocker_6	6921484969100734262	2026-12-31 21:58:17.738023+00	\N
30	128	3	32	140	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:17.739749+00	\N
30	129	3	32	141	assistant	reply	Done.	\N	\N	stocker_6	-2305897951690895829	2026-12-31 21:58:17.739749+00	\N
33	130	2	35	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.763007+00	\N
33	131	2	35	148	assistant	reply		[{"id":"call_1_1","name":"restock","arguments":"{\\"id\\":6}"}]	\N	stocker_6	6921484969100734266	2026-12-31 21:58:17.763007+00	\N
33	132	3	35	149	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:17.764198+00	\N
33	133	3	35	150	assistant	reply	Done.	\N	\N	stocker_6	-3243209624137380321	2026-12-31 21:58:17.764198+00	\N
34	134	2	36	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.766031+00	\N
34	135	2	36	151	assistant	reply		[{"id":"call_1_1","name":"restock","arguments":"{\\"id\\":6}"}]	\N	stocker_6	6921484969100734270	2026-12-31 21:58:17.766031+00	\N
34	136	3	36	152	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:17.766951+00	\N
34	137	3	36	153	assistant	reply	Done.	\N	\N	stocker_6	-3315830168128729581	2026-12-31 21:58:17.766951+00	\N
36	138	2	38	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.792642+00	\N
36	139	2	38	156	assistant	reply		[{"id":"call_1_1","name":"ask_human","arguments":"{\\"question\\":\\"Which?\\"}"}]	\N	asker	782386350585070914	2026-12-31 21:58:17.792642+00	\N
37	140	2	39	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.8026+00	\N
37	141	2	39	159	assistant	reply		[{"id":"call_1_1","name":"stock_if_confirmed","arguments":"{\\"id\\":8}"}]	\N	confirmer	-7699471147682910151	2026-12-31 21:58:17.8026+00	\N
38	142	2	40	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.821165+00	\N
38	143	2	40	162	assistant	reply		[{"id":"call_1_1","name":"look","arguments":"{}"}]	\N	spender	7386614974129685408	2026-12-31 21:58:17.821165+00	\N
38	144	3	40	163	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:17.822345+00	\N
39	146	5	41	167	assistant	reply		[{"id":"call_1_1","name":"ask_human","arguments":"{\\"question\\":\\"Which?\\"}"}]	\N	planner	-4889798587392627262	2026-12-31 21:58:17.842428+00	\N
39	147	7	41	168	tool	error	Error: the call was cancelled. A new message came before it was made.	\N	\N	\N	\N	2026-12-31 21:58:17.849974+00	\N
41	158	5	44	180	tool	error	Error: the call was cancelled. The run was cancelled before it was made or had ended.	\N	\N	\N	\N	2026-12-31 21:58:17.984244+00	\N
39	148	8	\N	\N	user	replan	Go.\n\nWhat has changed since the start:\n- The shop has moved.\n\nThe tools that steps can use:\n- ask_human: Asks a person and waits for the answer. Use it only when you cannot go on without one. Arguments: {"type":"object","properties":{"question":{"type":"string","minLength":1,"description":"A question that can be understood on its own."}},"required":["question"],"additionalProperties":false}\n\nThe plan so far:\n- {"id":"ask","step":"Ask","after":[]} (running)\n- {"id":"tell","step":"Tell","after":["ask"]} (pending)\n\nWhy it must be revised:\n- The shop has moved.\n\nRevise the plan, keeping to every constraint. In "undo", name only the steps that are affected. In "steps", write all that is still to do, including what replaces an undone step; passed steps stay, and can be named in "after". Reply with JSON alone, in this schema:\n{"type":"object","properties":{"undo":{"type":"array","items":{"type":"string"},"description":"Ids of the steps that are affected. They and the steps that come after them are undone."},"steps":{"type":"array","items":{"type":"object","properties":{"id":{"type":"string","description":"A short, unique name."},"step":{"type":"string","description":"What to do."},"after":{"type":"array","items":{"type":"string"},"description":"Ids of the steps to wait for. Leave it out for the step before."},"allowed_tools":{"type":"array","items":{"type":"string"},"description":"The tools that the step needs. Leave it out for all."},"done_criteria":{"type":"array","items":{"type":"string"},"description":"What must be true when the step is done."},"calls":{"type":"array","items":{"type":"object","properties":{"tool":{"type":"string"},"args":{"type":"object"}},"required":["tool","args"],"additionalProperties":false},"description":"Calls whose exact arguments are known already."}},"required":["id","step"],"additionalProperties":false}}},"required":["steps"],"additionalProperties":false}	\N	\N	\N	\N	2026-12-31 21:58:17.85127+00	\N
39	149	8	\N	170	assistant	reply	{"undo": [], "steps": [{"id": "again", "step": "Begin"}]}	\N	\N	planner	7682120935068286660	2026-12-31 21:58:17.85127+00	\N
40	150	2	43	\N	user	brief	Go.\n\nYour work will be checked against these criteria:\n- It is done	\N	\N	\N	\N	2026-12-31 21:58:17.861957+00	\N
40	151	2	43	173	assistant	reply	Not yet.	\N	\N	repairer	4798667212319739825	2026-12-31 21:58:17.861957+00	\N
40	152	3	43	174	user	repair	These checks failed:\n- It is done\n\nIf something is still to be done, reply with nothing but the tool call that does it. If only the answer is wrong, write the whole answer anew.	\N	\N	\N	\N	2026-12-31 21:58:17.863017+00	\N
40	153	3	43	175	assistant	reply		[{"id":"call_2_1","name":"linger","arguments":"{}"}]	\N	repairer	-9190546473179760280	2026-12-31 21:58:17.863017+00	\N
41	154	2	44	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:17.976647+00	\N
41	155	2	44	177	assistant	reply		[{"id":"call_1_1","name":"stock_for_now","arguments":"{\\"id\\":9}"}]	\N	regretter	7236374817022424592	2026-12-31 21:58:17.976647+00	\N
41	156	3	44	178	tool	result	\N	\N	\N	\N	\N	2026-12-31 21:58:17.981766+00	\N
41	157	3	44	179	assistant	reply		[{"id":"call_2_1","name":"ask_human","arguments":"{\\"question\\":\\"Which?\\"}"}]	\N	regretter	-2057595159907339724	2026-12-31 21:58:17.981766+00	\N
42	159	2	45	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-31 21:58:18.098084+00	\N
42	160	2	45	183	assistant	reply	Done.	\N	\N	announcer	-1795607287793387228	2026-12-31 21:58:18.098084+00	\N
\.


--
-- Data for Name: run; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.run (id, agent, agent_version, tool_versions, role, role_id, started_by, started_by_id, tenant_id, user_id, task_id, thread_id, parent_id, parent_call_id, root_id, depth, outer_accounts, approved_calls, contract, settings, continues, inherited, news, replan, stop_status, stop_code, stop_reason, stop_step_id, stop_compensates, status, reason_code, reason, answer, output, tokens, cost, tool_calls, active_ms, active_since, retried_after, origin, restored, created_at, started_at, finished_at, version, era, heard_after, key_seed, heard_turn, task_table, task_budget, attachments, undoes, dry_root_id, fork_of, fork, evaluation_id, caller, tool_key, call_key, repeats, objections, unseen, verified, unmade) FROM stdin;
3	helper	7	{"book":3,"risky":4,"burn":5}	postgres	postgres	postgres	postgres	\N	\N	\N	\N	2	15	2	1	[{"budget":"run.max_tokens","key":"2","quantity":"tokens","run":2},{"budget":"run.max_model_calls","key":"2","quantity":"model_calls","run":2},{"budget":"run.max_tool_calls","key":"2","quantity":"tool_calls","run":2}]	[]	{"user_goal":"Go.\\n\\nThe plan:\\na. book a (passed)\\nb. book b (running)\\nc. crash (pending)\\n\\nResults of the steps that this one builds on:\\na: Done.\\n\\nDo this step now, and no other. Then reply with its result.\\nb. book b","budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	Done.	\N	423	\N	1	6	\N	0	35755923281028	f	2026-12-31 21:58:16.173458+00	2026-12-31 21:58:16.175036+00	2026-12-31 21:58:16.181017+00	6	0	0	531f56f4-e0fe-40db-a4b0-2ff019200c8a	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
1	keeper	19	{"add":10,"remember":0,"save_artifact":0}	alice	alice	alice	alice	\N	ann	1	\N	\N	\N	1	0	\N	\N	{"task_id":"1","user_id":"ann","user_goal":"Go.","output_schema":{},"success_criteria":[{"text":"No PII","no_pii":true}],"budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"app.region":"north","TimeZone":"UTC"}	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	["Done."]	["Done."]	4476	\N	3	10	\N	0	35755923281028	f	2026-12-31 21:58:16.134327+00	2026-12-31 21:58:16.14827+00	2026-12-31 21:58:16.15685+00	7	0	0	\N	0	\N	{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	t	[{"action":2,"tool":"add","args":{"n":100},"status":"blocked"}]
2	agent	9	{"book":3,"risky":4,"burn":5,"ask_helper":8,"replan":0}	postgres	postgres	postgres	postgres	\N	\N	\N	\N	\N	\N	2	0	\N	\N	{"user_goal":"Go.","plan":[{"id":"a","step":"book a","after":[]},{"id":"b","step":"book b","after":["a"],"agent":"helper"},{"id":"c","step":"crash","after":["b"]}],"budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	failed	invalid_request	HTTP 400: The stub was told to fail.	4	t	failed	invalid_request	HTTP 400: The stub was told to fail.	\N	\N	687	\N	5	34	\N	0	35755923281028	f	2026-12-31 21:58:16.160837+00	2026-12-31 21:58:16.162692+00	2026-12-31 21:58:16.196216+00	17	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
13	chatter	31	{"add":10,"add_later":12,"ask_helper":8,"book":3,"burn":5,"find":1,"risky":4,"take":11,"unbook":2}	alice	alice	alice	alice	acme	\N	\N	\N	12	58	12	1	[{"budget":"run.max_tokens","key":"12","quantity":"tokens","run":12},{"budget":"run.max_model_calls","key":"12","quantity":"model_calls","run":12},{"budget":"run.max_tool_calls","key":"12","quantity":"tool_calls","run":12}]	\N	{"tenant_id":"acme","user_goal":"Chat.","on_failure":"keep_confirmed","budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"app.region":"north","TimeZone":"UTC"}	\N	\N	\N	\N	queued	\N	\N	\N	f	waiting_for_approval	action	Approval 61 awaits a person: add_later	\N	\N	1455	\N	1	3	\N	0	35755923281028	f	2026-12-31 21:58:16.301052+00	2026-12-31 21:58:16.301546+00	\N	3	0	0	b5b195a0-078f-4a0c-a203-1293d23321b7	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N
4	openai_chat	21	{"add":10}	alice	alice	alice	alice	\N	\N	\N	\N	\N	\N	4	0	\N	\N	{"user_goal":"Go.","budget":{"max_cost":5,"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"app.region":"north","TimeZone":"UTC"}	\N	\N	\N	\N	queued	\N	\N	\N	f	running	\N	\N	\N	\N	0	\N	0	0	2026-12-31 21:58:16.209671+00	0	35755923281028	f	2026-12-31 21:58:16.206644+00	2026-12-31 21:58:16.209671+00	\N	2	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N
5	openai_responses	23	{"add":10}	alice	alice	alice	alice	\N	\N	\N	\N	\N	\N	5	0	\N	\N	{"user_goal":"Go.","budget":{"max_cost":5,"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"app.region":"north","TimeZone":"UTC"}	\N	\N	\N	\N	queued	\N	\N	\N	f	running	\N	\N	\N	\N	0	\N	0	0	2026-12-31 21:58:16.224854+00	0	35755923281028	f	2026-12-31 21:58:16.222731+00	2026-12-31 21:58:16.224854+00	\N	2	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N
6	anthropic	25	{"add":10}	alice	alice	alice	alice	\N	\N	\N	\N	\N	\N	6	0	\N	\N	{"user_goal":"Go.","budget":{"max_cost":5,"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"app.region":"north","TimeZone":"UTC"}	\N	\N	\N	\N	queued	\N	\N	\N	f	running	\N	\N	\N	\N	0	\N	0	0	2026-12-31 21:58:16.235978+00	0	35755923281028	f	2026-12-31 21:58:16.234176+00	2026-12-31 21:58:16.235978+00	\N	2	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N
7	gemini	27	{"add":10}	alice	alice	alice	alice	\N	\N	\N	\N	\N	\N	7	0	\N	\N	{"user_goal":"Go.","budget":{"max_cost":5,"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"app.region":"north","TimeZone":"UTC"}	\N	\N	\N	\N	queued	\N	\N	\N	f	running	\N	\N	\N	\N	0	\N	0	0	2026-12-31 21:58:16.247548+00	0	35755923281028	f	2026-12-31 21:58:16.245642+00	2026-12-31 21:58:16.247548+00	\N	2	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N
11	talker	29	{"add":10,"add_later":12,"ask_helper":8,"book":3,"burn":5,"find":1,"risky":4,"take":11,"unbook":2}	alice	alice	alice	alice	acme	\N	\N	t	\N	\N	11	0	\N	\N	{"tenant_id":"acme","thread_id":"t","user_goal":"Go.","budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"app.region":"north","TimeZone":"UTC"}	\N	\N	\N	\N	queued	\N	\N	\N	f	waiting_for_approval	action	Approval 56 awaits a person: add_later	\N	\N	2955	\N	2	13	\N	0	35755923281028	f	2026-12-31 21:58:16.279388+00	2026-12-31 21:58:16.280666+00	\N	5	0	0	\N	12	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N
8	agent	9	{"book":3,"risky":4,"burn":5,"ask_helper":8,"replan":0}	postgres	postgres	postgres	postgres	\N	\N	\N	\N	\N	\N	8	0	\N	\N	{"user_goal":"Go.","budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3},"plan":[{"id":"d","step":"book d","after":[]}]}	{"TimeZone":"UTC"}	\N	\N	\N	\N	queued	\N	\N	\N	f	running	\N	\N	\N	\N	0	\N	0	0	2026-12-31 21:58:16.255464+00	0	35755923281028	f	2026-12-31 21:58:16.254694+00	2026-12-31 21:58:16.255464+00	\N	2	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N
14	burner	36	{"add":10,"add_later":12,"ask_chatter":32,"ask_helper":8,"book":3,"burn":5,"find":1,"risky":4,"take":11,"unbook":2}	postgres	postgres	postgres	postgres	\N	\N	\N	\N	\N	\N	14	0	\N	\N	{"user_goal":"Go.","budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	queued	\N	\N	\N	f	unresolved	unknown_outcome	Action 63, a call of "burn", may or may not have happened. The server answered with status 500: {}	\N	\N	1584	\N	1	3	\N	0	35755923281028	f	2026-12-31 21:58:16.308624+00	2026-12-31 21:58:16.30985+00	\N	4	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N
9	agent	9	{"book":3,"risky":4,"burn":5,"ask_helper":8,"replan":0}	postgres	postgres	postgres	postgres	\N	\N	\N	\N	\N	\N	9	0	\N	\N	{"user_goal":"Go.","budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3},"plan":[{"id":"c","step":"book c","after":[]}]}	{"TimeZone":"UTC"}	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	Done.	\N	671	\N	1	5	\N	0	35755923281028	f	2026-12-31 21:58:16.259768+00	2026-12-31 21:58:16.260271+00	2026-12-31 21:58:16.26468+00	6	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
10	agent	9	{"book":3,"risky":4,"burn":5,"ask_helper":8,"replan":0}	postgres	postgres	postgres	postgres	\N	\N	\N	\N	\N	\N	10	0	\N	\N	{"user_goal":"Go.","start_at":"2999-01-01T00:00:00+00:00","continues":9,"budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	9	{"steps":[{"spec":{"id":"c","step":"book c","after":[]},"output":"Done."}],"seen":["book"],"given":[{"id":"c","step":"book c","after":[]}],"goals":["Go."],"effects":[{"action":48,"run":9,"tool":"book","args":{"item":"c","amount":100},"result":{"item":"c","amount":100},"idempotency_key":"1dc450c7-f848-4f54-aacd-1393bad8f2ed","role_id":10,"role":"postgres","origin":35755923281028,"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","charged":[{"budget":"cap","key":"","quantity":"other","amount":100}],"write_number":14,"step":"c"}]}	["The office has moved."]	\N	queued	\N	\N	\N	f	queued	\N	\N	\N	\N	0	\N	0	0	\N	0	35755923281028	f	2026-12-31 21:58:16.267956+00	\N	\N	2	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N
12	boss	34	{"add":10,"add_later":12,"ask_chatter":32,"ask_helper":8,"book":3,"burn":5,"find":1,"risky":4,"take":11,"unbook":2}	alice	alice	alice	alice	acme	\N	\N	t	\N	\N	12	0	\N	\N	{"tenant_id":"acme","thread_id":"t","user_goal":"Go.","budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"app.region":"north","TimeZone":"UTC"}	\N	\N	\N	\N	queued	\N	\N	\N	f	waiting_for_approval	child	Run 13 of agent "chatter", waiting_for_approval: Approval 61 awaits a person: add_later	\N	\N	1837	\N	1	6	\N	0	35755923281028	f	2026-12-31 21:58:16.295282+00	2026-12-31 21:58:16.296589+00	\N	5	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N
15	user	50	{"look":39,"order":47,"read_manual":38,"search":48,"stock_if_quick":45,"stock_once":41}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	15	0	\N	\N	{"user_goal":"Go.","attachments":[1],"budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3},"context":[{"tool":"look","args":{}}]}	{"TimeZone":"UTC"}	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	Done.	\N	74935	\N	8	17	\N	0	35755923281028	f	2026-12-31 21:58:16.356504+00	2026-12-31 21:58:16.362321+00	2026-12-31 21:58:17.381176+00	14	0	0	\N	0	\N	\N	[{"id":1,"name":"shelf.png","media_type":"image/png","size":81,"width":2,"height":2}]	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[{"action":69,"tool":"order","args":{"item":"a"},"status":"failed"},{"action":78,"tool":"stock_if_quick","args":{"id":2},"status":"rejected"}]
18	replanner	55	{"ask_human":0}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	18	0	\N	\N	{"user_goal":"Go.","budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3},"plan":[{"id":"ask","step":"Ask","after":[]},{"id":"tell","step":"Tell","after":["ask"]}]}	{"TimeZone":"UTC"}	\N	\N	["The shop has moved."]	\N	completed	\N	\N	\N	t	completed	\N	\N	Done.	\N	3275	\N	1	4	\N	0	35755923281028	f	2026-12-31 21:58:17.596918+00	2026-12-31 21:58:17.598121+00	2026-12-31 21:58:17.607217+00	6	0	91	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
16	user	50	{"look":39,"order":47,"read_manual":38,"search":48,"stock_if_quick":45,"stock_once":41}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	16	0	\N	\N	{"user_goal":"Now!","budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	failed	guard	Refused by guard "polite".	\N	t	failed	guard	Refused by guard "polite".	\N	\N	0	\N	0	1	\N	0	35755923281028	f	2026-12-31 21:58:17.568009+00	2026-12-31 21:58:17.569255+00	2026-12-31 21:58:17.569888+00	3	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
17	listener	53	{"ask_human":0}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	17	0	\N	\N	{"user_goal":"Go.","budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	["The shop has moved."]	\N	completed	\N	\N	\N	t	completed	\N	\N	Done.	\N	1625	\N	1	3	\N	0	35755923281028	f	2026-12-31 21:58:17.575629+00	2026-12-31 21:58:17.576595+00	2026-12-31 21:58:17.587044+00	5	0	86	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
19	hopeful	57	{"stock_if_approved":44}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	19	0	\N	\N	{"user_goal":"Go.","budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	It was refused.	\N	1576	\N	1	8	\N	0	35755923281028	f	2026-12-31 21:58:17.616271+00	2026-12-31 21:58:17.617304+00	2026-12-31 21:58:17.638138+00	8	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[{"action":97,"tool":"stock_if_approved","args":{"id":3},"status":"rejected"}]
23	rambler	63	{}	bob	bob	bob	bob	\N	\N	\N	long	\N	\N	23	0	\N	\N	{"thread_id":"long","user_goal":"Go.","budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. 	\N	772	\N	0	2	\N	0	35755923281028	f	2026-12-31 21:58:17.696109+00	2026-12-31 21:58:17.696774+00	2026-12-31 21:58:17.698309+00	4	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
20	stuck	59	{"look":39}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	20	0	\N	\N	{"user_goal":"Go.","budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3},"on_stuck":"ask"}	{"TimeZone":"UTC"}	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	Done.	\N	5153	\N	5	5	\N	0	35755923281028	f	2026-12-31 21:58:17.647958+00	2026-12-31 21:58:17.649392+00	2026-12-31 21:58:17.658424+00	9	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
21	dropped	61	{"stock_if_approved":44}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	21	0	\N	\N	{"user_goal":"Go.","budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	cancelled	cancelled	Cancelled by role "bob".	\N	t	cancelled	cancelled	Cancelled by role "bob".	\N	\N	736	\N	1	2	\N	0	35755923281028	f	2026-12-31 21:58:17.669308+00	2026-12-31 21:58:17.670309+00	2026-12-31 21:58:17.677943+00	4	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[{"action":116,"tool":"stock_if_approved","args":{"id":3},"status":"cancelled"}]
22	rambler	63	{}	bob	bob	bob	bob	\N	\N	\N	long	\N	\N	22	0	\N	\N	{"thread_id":"long","history":[{"role":"user","content":"Hello."},{"role":"assistant","content":"Hello!"}],"user_goal":"Go.","budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. 	\N	433	\N	0	5	\N	0	35755923281028	f	2026-12-31 21:58:17.686075+00	2026-12-31 21:58:17.688256+00	2026-12-31 21:58:17.692609+00	4	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
24	rambler	63	{}	bob	bob	bob	bob	\N	\N	\N	long	\N	\N	24	0	\N	\N	{"thread_id":"long","user_goal":"Go.","budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. 	\N	1111	\N	0	1	\N	0	35755923281028	f	2026-12-31 21:58:17.700005+00	2026-12-31 21:58:17.700581+00	2026-12-31 21:58:17.701373+00	4	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
25	rambler	63	{}	bob	bob	bob	bob	\N	\N	\N	long	\N	\N	25	0	\N	\N	{"thread_id":"long","user_goal":"Go.","budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. 	\N	1450	\N	0	1	\N	0	35755923281028	f	2026-12-31 21:58:17.702624+00	2026-12-31 21:58:17.703033+00	2026-12-31 21:58:17.703983+00	4	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
26	rambler	63	{}	bob	bob	bob	bob	\N	\N	\N	long	\N	\N	26	0	\N	\N	{"thread_id":"long","user_goal":"Go.","budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. 	\N	1789	\N	0	1	\N	0	35755923281028	f	2026-12-31 21:58:17.70527+00	2026-12-31 21:58:17.705606+00	2026-12-31 21:58:17.706273+00	4	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
27	rambler	63	{}	bob	bob	bob	bob	\N	\N	\N	long	\N	\N	27	0	\N	\N	{"thread_id":"long","user_goal":"Go.","budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. 	\N	2623	\N	0	3	\N	0	35755923281028	f	2026-12-31 21:58:17.708722+00	2026-12-31 21:58:17.709252+00	2026-12-31 21:58:17.711265+00	6	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
28	stocker_4	65	{"restock":37}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	28	0	\N	\N	{"user_goal":"Go.","budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	Done.	\N	1496	\N	1	4	\N	0	35755923281028	f	2026-12-31 21:58:17.716131+00	2026-12-31 21:58:17.717476+00	2026-12-31 21:58:17.721055+00	3	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
31	\N	\N	{"harness.undo":0}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	31	0	\N	\N	{"user_goal":"Undo run 28.\\nAction 132 (restock) is undone from its rows.","on_failure":"keep","plan":[{"id":"1","step":"Undo","after":[]}],"budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	{"not_undone":[],"agent":"stocker_4","restores":[{"action":132,"run":28,"tool":"restock","args":{"id":4},"result":"ok","idempotency_key":"73171e1b-73cd-4352-a0b7-7b2139669f84","role_id":16960,"role":"bob","origin":35755923281028,"compensate":"harness.undo","write_number":20,"step":"1"}]}	\N	\N	completed	\N	\N	\N	f	completed	\N	\N	Action 132 (restock) was undone.	{"undone":[{"action":132,"tool":"restock"}],"not_undone":[]}	0	\N	1	9	\N	0	35755923281028	f	2026-12-31 21:58:17.745383+00	2026-12-31 21:58:17.745937+00	2026-12-31 21:58:17.758853+00	5	0	0	\N	0	\N	\N	\N	28	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
29	stocker_5	67	{"restock":37}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	29	0	\N	\N	{"user_goal":"Go.","budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	Done.	\N	1496	\N	1	2	\N	0	35755923281028	f	2026-12-31 21:58:17.726245+00	2026-12-31 21:58:17.727318+00	2026-12-31 21:58:17.728976+00	3	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
30	stocker_6	69	{"restock":37}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	30	0	\N	\N	{"user_goal":"Go.","budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	Done.	\N	1496	\N	1	2	\N	0	35755923281028	f	2026-12-31 21:58:17.736898+00	2026-12-31 21:58:17.738023+00	2026-12-31 21:58:17.739749+00	3	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
32	\N	\N	{"harness.undo":0}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	32	0	\N	\N	{"user_goal":"Undo run 29.\\nAction 136 (restock) is undone from its rows.","on_failure":"keep","plan":[{"id":"1","step":"Undo","after":[]}],"budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	{"not_undone":[],"agent":"stocker_5","restores":[{"action":136,"run":29,"tool":"restock","args":{"id":5},"result":"ok","idempotency_key":"a2eccb62-afcf-4b93-a7cd-5b9e640abf9f","role_id":16960,"role":"bob","origin":35755923281028,"compensate":"harness.undo","write_number":21,"step":"1"}]}	\N	\N	queued	\N	\N	\N	f	waiting_for_approval	action	Approval 146 awaits a person: harness.undo	\N	\N	0	\N	1	2	\N	0	35755923281028	f	2026-12-31 21:58:17.746287+00	2026-12-31 21:58:17.749177+00	\N	3	0	0	\N	0	\N	\N	\N	29	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N
33	stocker_6	69	{"restock":37}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	33	0	\N	\N	{"user_goal":"Go.","dry_run":true,"budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	Done.	\N	1496	\N	1	2	\N	0	35755923281028	f	2026-12-31 21:58:17.761773+00	2026-12-31 21:58:17.763007+00	2026-12-31 21:58:17.764198+00	3	0	0	\N	0	\N	\N	\N	\N	33	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
34	stocker_6	69	{"restock":37}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	34	0	\N	\N	{"user_goal":"Go.","budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3},"dry_run":true}	{"TimeZone":"UTC"}	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	Done.	\N	1496	\N	1	1	\N	0	35755923281028	f	2026-12-31 21:58:17.765546+00	2026-12-31 21:58:17.766031+00	2026-12-31 21:58:17.766951+00	3	0	0	\N	0	\N	\N	\N	\N	34	30	{"prelude":[],"replies":[],"news":[],"evaluation":"again","repetition":1}	34	\N	\N	\N	\N	\N	\N	f	[]
38	spender	75	{"look":39}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	38	0	\N	\N	{"user_goal":"Go.","budget":{"max_model_calls":1,"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_retries":5,"max_repairs":2,"max_replans":3},"on_budget":"pause"}	{"TimeZone":"UTC"}	\N	\N	\N	\N	queued	\N	\N	\N	f	paused	budget_exhausted	Budget "run.max_model_calls" has no room: 1 of 1 is used, and this call needs 1.	\N	\N	647	\N	1	2	\N	0	35755923281028	f	2026-12-31 21:58:17.820122+00	2026-12-31 21:58:17.821165+00	\N	3	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N
35	dropped	61	{"stock_if_approved":44}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	35	0	\N	\N	{"user_goal":"Call stock_if_approved, for the outside agent \\"bob\\".","plan":[{"id":"1","step":"stock_if_approved","after":[],"calls":[{"tool":"stock_if_approved","args":{"id":7}}]}],"budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	queued	\N	\N	\N	f	waiting_for_approval	action	Approval 155 awaits a person: stock_if_approved	\N	\N	0	\N	1	5	\N	0	35755923281028	f	2026-12-31 21:58:17.778518+00	2026-12-31 21:58:17.782021+00	\N	3	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	bob	50b9348252320ba714a9e01df2726291ba3c56aed1da3ae3dfb61f0d99ea494c	34b83286af7cf292fe0dee8cd99b9dcf8a3d25804fcde3522b54f378fe4cbb98	\N	\N	\N	f	\N
36	asker	71	{"ask_human":0}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	36	0	\N	\N	{"user_goal":"Go.","budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	queued	\N	\N	\N	f	waiting_for_input	question	Approval 158 awaits a person: Which?	\N	\N	767	\N	1	2	\N	0	35755923281028	f	2026-12-31 21:58:17.791283+00	2026-12-31 21:58:17.792642+00	\N	3	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N
39	planner	77	{"ask_human":0}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	39	0	\N	\N	{"user_goal":"Go.","budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3},"plan":[{"id":"ask","step":"Ask","after":[]},{"id":"tell","step":"Tell","after":["ask"]}],"approve_plan":true}	{"TimeZone":"UTC"}	\N	\N	["The shop has moved."]	{"reasons":["The shop has moved."],"briefs":1,"since":169}	queued	\N	\N	\N	f	waiting_for_approval	plan	Approval 172 awaits a person: Accept the plan	\N	\N	2558	\N	1	6	\N	0	35755923281028	f	2026-12-31 21:58:17.830889+00	2026-12-31 21:58:17.832216+00	\N	9	0	169	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N
37	confirmer	73	{"stock_if_confirmed":43}	bob	bob	bob	bob	\N	\N	\N	short	\N	\N	37	0	\N	\N	{"thread_id":"short","user_goal":"Go.","budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	queued	\N	\N	\N	f	waiting_for_approval	action	Approval 161 awaits a person: stock_if_confirmed	\N	\N	736	\N	1	6	\N	0	35755923281028	f	2026-12-31 21:58:17.801592+00	2026-12-31 21:58:17.8026+00	\N	3	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N
40	repairer	79	{"linger":40}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	40	0	\N	\N	{"user_goal":"Go.","success_criteria":[{"text":"It is done","function":"public.says_done(pg_catalog.text)"}],"budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	queued	\N	\N	\N	f	repairing	\N	\N	\N	\N	1441	\N	1	2	2026-12-31 21:58:17.863017+00	0	35755923281028	f	2026-12-31 21:58:17.860871+00	2026-12-31 21:58:17.861957+00	\N	3	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N
41	regretter	81	{"ask_human":0,"stock_for_now":42}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	41	0	\N	\N	{"user_goal":"Go.","budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	cancelled	cancelled	Cancelled by role "bob".	\N	t	compensating	cancelled	Cancelled by role "bob".	\N	\N	1824	\N	3	6	2026-12-31 21:58:17.984244+00	0	35755923281028	f	2026-12-31 21:58:17.872997+00	2026-12-31 21:58:17.976647+00	\N	6	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N
42	announcer	83	{}	bob	bob	bob	bob	\N	\N	\N	\N	\N	\N	42	0	\N	\N	{"user_goal":"Go.","budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"TimeZone":"UTC"}	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	Done.	\N	93	\N	0	0	\N	0	35755923281028	f	2026-12-31 21:58:17.996336+00	2026-12-31 21:58:18.098084+00	2026-12-31 21:58:18.098084+00	2	0	0	\N	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	[]
\.


--
-- Data for Name: slack_user; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.slack_user (team_id, user_id, role, role_id, tenant_id, all_tenants, created_by, created_at) FROM stdin;
T012AB3CD	U045EF6GH	bob	bob	\N	f	postgres	2026-12-31 21:58:17.776839+00
\.


--
-- Data for Name: step; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.step (id, run_id, version, plan_version, spec, is_final, status, retry_count, input, output, started_at, finished_at) FROM stdin;
25	23	4	1	{"id":"1","step":"Go.","after":[]}	t	passed	0	\N	"So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. "	2026-12-31 21:58:17.696774+00	2026-12-31 21:58:17.698309+00
1	1	7	1	{"id":"1","step":"Go.","after":[]}	t	passed	1	\N	["Done."]	2026-12-31 21:58:16.14827+00	2026-12-31 21:58:16.15685+00
26	24	4	1	{"id":"1","step":"Go.","after":[]}	t	passed	0	\N	"So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. "	2026-12-31 21:58:17.700581+00	2026-12-31 21:58:17.701373+00
5	3	6	1	{"id":"1","step":"Go.\\n\\nThe plan:\\na. book a (passed)\\nb. book b (running)\\nc. crash (pending)\\n\\nResults of the steps that this one builds on:\\na: Done.\\n\\nDo this step now, and no other. Then reply with its result.\\nb. book b","after":[]}	t	passed	0	\N	"Done."	2026-12-31 21:58:16.175036+00	2026-12-31 21:58:16.181017+00
27	25	4	1	{"id":"1","step":"Go.","after":[]}	t	passed	0	\N	"So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. "	2026-12-31 21:58:17.703033+00	2026-12-31 21:58:17.703983+00
2	2	17	1	{"id":"a","step":"book a","after":[]}	f	compensated	0	\N	"Done."	2026-12-31 21:58:16.162692+00	2026-12-31 21:58:16.196216+00
3	2	17	1	{"id":"b","step":"book b","after":["a"],"agent":"helper"}	f	compensated	0	{"a":"Done."}	"Done."	2026-12-31 21:58:16.172801+00	2026-12-31 21:58:16.196216+00
4	2	17	1	{"id":"c","step":"crash","after":["b"]}	t	failed	0	{"b":"Done."}	\N	2026-12-31 21:58:16.183325+00	2026-12-31 21:58:16.196216+00
6	4	2	1	{"id":"1","step":"Go.","after":[]}	t	running	0	\N	\N	2026-12-31 21:58:16.209671+00	\N
7	5	2	1	{"id":"1","step":"Go.","after":[]}	t	running	0	\N	\N	2026-12-31 21:58:16.224854+00	\N
8	6	2	1	{"id":"1","step":"Go.","after":[]}	t	running	0	\N	\N	2026-12-31 21:58:16.235978+00	\N
9	7	2	1	{"id":"1","step":"Go.","after":[]}	t	running	0	\N	\N	2026-12-31 21:58:16.247548+00	\N
10	8	2	1	{"id":"d","step":"book d","after":[]}	t	running	0	\N	\N	2026-12-31 21:58:16.255464+00	\N
11	9	6	1	{"id":"c","step":"book c","after":[]}	t	passed	0	\N	"Done."	2026-12-31 21:58:16.260271+00	2026-12-31 21:58:16.26468+00
12	11	2	1	{"id":"1","step":"Go.","after":[]}	t	running	0	\N	\N	2026-12-31 21:58:16.280666+00	\N
13	12	3	1	{"id":"1","step":"Go.","after":[]}	t	running	0	\N	\N	2026-12-31 21:58:16.298675+00	\N
14	13	2	1	{"id":"1","step":"Chat.","after":[]}	t	running	0	\N	\N	2026-12-31 21:58:16.301546+00	\N
15	14	2	1	{"id":"1","step":"Go.","after":[]}	t	running	0	\N	\N	2026-12-31 21:58:16.30985+00	\N
16	15	14	1	{"id":"1","step":"Go.","after":[]}	t	passed	0	\N	"Done."	2026-12-31 21:58:16.363688+00	2026-12-31 21:58:17.381176+00
17	17	5	1	{"id":"1","step":"Go.","after":[]}	t	passed	0	\N	"Done."	2026-12-31 21:58:17.576595+00	2026-12-31 21:58:17.587044+00
18	18	6	1	{"id":"ask","step":"Ask","after":[]}	f	cancelled	0	\N	\N	2026-12-31 21:58:17.598121+00	2026-12-31 21:58:17.607217+00
19	18	6	1	{"id":"tell","step":"Tell","after":["ask"]}	t	skipped	0	\N	\N	\N	2026-12-31 21:58:17.607217+00
20	18	6	2	{"id":"again","step":"Begin","after":[]}	t	passed	0	\N	"Done."	2026-12-31 21:58:17.607217+00	2026-12-31 21:58:17.607217+00
21	19	8	1	{"id":"1","step":"Go.","after":[]}	t	passed	0	\N	"It was refused."	2026-12-31 21:58:17.617304+00	2026-12-31 21:58:17.638138+00
22	20	9	1	{"id":"1","step":"Go.","after":[]}	t	passed	0	\N	"Done."	2026-12-31 21:58:17.649392+00	2026-12-31 21:58:17.658424+00
23	21	4	1	{"id":"1","step":"Go.","after":[]}	t	cancelled	0	\N	\N	2026-12-31 21:58:17.670309+00	2026-12-31 21:58:17.677943+00
24	22	4	1	{"id":"1","step":"Go.","after":[]}	t	passed	0	\N	"So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. "	2026-12-31 21:58:17.688256+00	2026-12-31 21:58:17.692609+00
28	26	4	1	{"id":"1","step":"Go.","after":[]}	t	passed	0	\N	"So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. "	2026-12-31 21:58:17.705606+00	2026-12-31 21:58:17.706273+00
29	27	6	1	{"id":"1","step":"Go.","after":[]}	t	passed	0	\N	"So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. So it is. "	2026-12-31 21:58:17.709252+00	2026-12-31 21:58:17.711265+00
30	28	3	1	{"id":"1","step":"Go.","after":[]}	t	passed	0	\N	"Done."	2026-12-31 21:58:17.717476+00	2026-12-31 21:58:17.721055+00
31	29	3	1	{"id":"1","step":"Go.","after":[]}	t	passed	0	\N	"Done."	2026-12-31 21:58:17.727318+00	2026-12-31 21:58:17.728976+00
32	30	3	1	{"id":"1","step":"Go.","after":[]}	t	passed	0	\N	"Done."	2026-12-31 21:58:17.738023+00	2026-12-31 21:58:17.739749+00
34	32	2	1	{"id":"1","step":"Undo","after":[]}	t	running	0	\N	\N	2026-12-31 21:58:17.749177+00	\N
33	31	5	1	{"id":"1","step":"Undo","after":[]}	t	passed	0	\N	{"undone":[{"action":132,"tool":"restock"}],"not_undone":[]}	2026-12-31 21:58:17.745937+00	2026-12-31 21:58:17.758853+00
35	33	3	1	{"id":"1","step":"Go.","after":[]}	t	passed	0	\N	"Done."	2026-12-31 21:58:17.763007+00	2026-12-31 21:58:17.764198+00
36	34	3	1	{"id":"1","step":"Go.","after":[]}	t	passed	0	\N	"Done."	2026-12-31 21:58:17.766031+00	2026-12-31 21:58:17.766951+00
37	35	2	1	{"id":"1","step":"stock_if_approved","after":[],"calls":[{"tool":"stock_if_approved","args":{"id":7}}]}	t	running	0	\N	\N	2026-12-31 21:58:17.782021+00	\N
38	36	2	1	{"id":"1","step":"Go.","after":[]}	t	running	0	\N	\N	2026-12-31 21:58:17.792642+00	\N
39	37	2	1	{"id":"1","step":"Go.","after":[]}	t	running	0	\N	\N	2026-12-31 21:58:17.8026+00	\N
40	38	2	1	{"id":"1","step":"Go.","after":[]}	t	running	0	\N	\N	2026-12-31 21:58:17.821165+00	\N
41	39	5	1	{"id":"ask","step":"Ask","after":[]}	f	running	0	\N	\N	2026-12-31 21:58:17.842428+00	\N
42	39	5	1	{"id":"tell","step":"Tell","after":["ask"]}	t	pending	0	\N	\N	\N	\N
43	40	3	1	{"id":"1","step":"Go.","after":[]}	t	running	1	\N	\N	2026-12-31 21:58:17.861957+00	\N
44	41	2	1	{"id":"1","step":"Go.","after":[]}	t	running	0	\N	\N	2026-12-31 21:58:17.976647+00	\N
45	42	2	1	{"id":"1","step":"Go.","after":[]}	t	passed	0	\N	"Done."	2026-12-31 21:58:18.098084+00	2026-12-31 21:58:18.098084+00
\.


--
-- Data for Name: token; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.token (name, hash, role, role_id, tenant_id, agent, created_by, created_at, expires_at) FROM stdin;
laptop	b050238430bb6b4b0f8354012c254cbf0b9fbbc2952729f2f472d1734d3d81e6	bob	bob	\N	dropped	postgres	2026-12-31 21:58:17.768883+00	infinity
\.


--
-- Data for Name: effect; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.effect (run_id, n) FROM stdin;
4	1
4	2
5	1
5	2
6	1
6	2
7	1
7	2
\.


--
-- Data for Name: heard; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.heard (run_id) FROM stdin;
\.


--
-- Data for Name: shelf; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.shelf (id, stock) FROM stdin;
2	0
7	0
8	0
1	1
3	10
5	1
6	1
4	0
9	1
\.


--
-- Data for Name: written_back; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.written_back (run_id) FROM stdin;
1
3
9
15
17
18
19
20
22
23
24
25
26
27
28
29
30
31
\.


--
-- Name: attachment_id; Type: SEQUENCE SET; Schema: harness; Owner: postgres
--

SELECT pg_catalog.setval('harness.attachment_id', 1, true);


--
-- Name: call_id; Type: SEQUENCE SET; Schema: harness; Owner: postgres
--

SELECT pg_catalog.setval('harness.call_id', 185, true);


--
-- Name: definition_version; Type: SEQUENCE SET; Schema: harness; Owner: postgres
--

SELECT pg_catalog.setval('harness.definition_version', 84, true);


--
-- Name: event_id; Type: SEQUENCE SET; Schema: harness; Owner: postgres
--

SELECT pg_catalog.setval('harness.event_id', 327, true);


--
-- Name: inbox_id; Type: SEQUENCE SET; Schema: harness; Owner: postgres
--

SELECT pg_catalog.setval('harness.inbox_id', 5, true);


--
-- Name: memory_id; Type: SEQUENCE SET; Schema: harness; Owner: postgres
--

SELECT pg_catalog.setval('harness.memory_id', 1, true);


--
-- Name: message_id; Type: SEQUENCE SET; Schema: harness; Owner: postgres
--

SELECT pg_catalog.setval('harness.message_id', 160, true);


--
-- Name: run_id; Type: SEQUENCE SET; Schema: harness; Owner: postgres
--

SELECT pg_catalog.setval('harness.run_id', 42, true);


--
-- Name: step_id; Type: SEQUENCE SET; Schema: harness; Owner: postgres
--

SELECT pg_catalog.setval('harness.step_id', 45, true);


--
-- Name: write_number; Type: SEQUENCE SET; Schema: harness; Owner: postgres
--

SELECT pg_catalog.setval('harness.write_number', 26, true);


--
-- Name: shelf shelf_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.shelf
    ADD CONSTRAINT shelf_pkey PRIMARY KEY (id);


--
-- Name: SCHEMA harness; Type: ACL; Schema: -; Owner: postgres
--

GRANT USAGE ON SCHEMA harness TO alice;
GRANT USAGE ON SCHEMA harness TO bob;


--
-- Name: FUNCTION any_json_in(cstring); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.any_json_in(cstring) TO alice;
GRANT ALL ON FUNCTION harness.any_json_in(cstring) TO bob;


--
-- Name: FUNCTION any_json_out(harness.any_json); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.any_json_out(harness.any_json) TO alice;
GRANT ALL ON FUNCTION harness.any_json_out(harness.any_json) TO bob;


--
-- Name: FUNCTION answer(approval bigint, text text, actor text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.answer(approval bigint, text text, actor text) TO alice;
GRANT ALL ON FUNCTION harness.answer(approval bigint, text text, actor text) TO bob;


--
-- Name: FUNCTION approve(approval bigint, comment text, args harness.any_json, actor text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.approve(approval bigint, comment text, args harness.any_json, actor text) TO alice;
GRANT ALL ON FUNCTION harness.approve(approval bigint, comment text, args harness.any_json, actor text) TO bob;


--
-- Name: FUNCTION attach(content bytea, media_type text, name text, tenant_id text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.attach(content bytea, media_type text, name text, tenant_id text) TO alice;
GRANT ALL ON FUNCTION harness.attach(content bytea, media_type text, name text, tenant_id text) TO bob;


--
-- Name: PROCEDURE await(IN run bigint, IN timeout interval, INOUT id bigint, INOUT status text, INOUT answer text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON PROCEDURE harness.await(IN run bigint, IN timeout interval, INOUT id bigint, INOUT status text, INOUT answer text) TO alice;
GRANT ALL ON PROCEDURE harness.await(IN run bigint, IN timeout interval, INOUT id bigint, INOUT status text, INOUT answer text) TO bob;


--
-- Name: FUNCTION call_status(run bigint, contract harness.any_json, agent text, caller text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.call_status(run bigint, contract harness.any_json, agent text, caller text) TO alice;
GRANT ALL ON FUNCTION harness.call_status(run bigint, contract harness.any_json, agent text, caller text) TO bob;


--
-- Name: FUNCTION call_tool(tool text, args harness.any_json, contract harness.any_json, agent text, caller text, repeat_of bigint); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.call_tool(tool text, args harness.any_json, contract harness.any_json, agent text, caller text, repeat_of bigint) TO alice;
GRANT ALL ON FUNCTION harness.call_tool(tool text, args harness.any_json, contract harness.any_json, agent text, caller text, repeat_of bigint) TO bob;


--
-- Name: FUNCTION is_in_doubt(action bigint); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.is_in_doubt(action bigint) TO alice;
GRANT ALL ON FUNCTION harness.is_in_doubt(action bigint) TO bob;


--
-- Name: COLUMN call.id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(id) ON TABLE harness.call TO alice;
GRANT SELECT(id) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.run_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(run_id) ON TABLE harness.call TO alice;
GRANT SELECT(run_id) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.tenant_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(tenant_id) ON TABLE harness.call TO alice;
GRANT SELECT(tenant_id) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.step_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(step_id) ON TABLE harness.call TO alice;
GRANT SELECT(step_id) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.parent_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(parent_id) ON TABLE harness.call TO alice;
GRANT SELECT(parent_id) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.message_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(message_id) ON TABLE harness.call TO alice;
GRANT SELECT(message_id) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.ordinal; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(ordinal) ON TABLE harness.call TO alice;
GRANT SELECT(ordinal) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.kind; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(kind) ON TABLE harness.call TO alice;
GRANT SELECT(kind) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.purpose; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(purpose) ON TABLE harness.call TO alice;
GRANT SELECT(purpose) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.name; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(name) ON TABLE harness.call TO alice;
GRANT SELECT(name) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.status; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(status) ON TABLE harness.call TO alice;
GRANT SELECT(status) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.reason_code; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(reason_code) ON TABLE harness.call TO alice;
GRANT SELECT(reason_code) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.reason; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(reason) ON TABLE harness.call TO alice;
GRANT SELECT(reason) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.verdict; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(verdict) ON TABLE harness.call TO alice;
GRANT SELECT(verdict) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.args; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(args) ON TABLE harness.call TO alice;
GRANT SELECT(args) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.result; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(result) ON TABLE harness.call TO alice;
GRANT SELECT(result) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.detail; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(detail) ON TABLE harness.call TO alice;
GRANT SELECT(detail) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.diff; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(diff) ON TABLE harness.call TO alice;
GRANT SELECT(diff) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.wrote; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(wrote) ON TABLE harness.call TO alice;
GRANT SELECT(wrote) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.idempotency_key; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(idempotency_key) ON TABLE harness.call TO alice;
GRANT SELECT(idempotency_key) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.attempts; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(attempts) ON TABLE harness.call TO alice;
GRANT SELECT(attempts) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.recoveries; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(recoveries) ON TABLE harness.call TO alice;
GRANT SELECT(recoveries) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.ticket; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(ticket) ON TABLE harness.call TO alice;
GRANT SELECT(ticket) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.hold; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(hold) ON TABLE harness.call TO alice;
GRANT SELECT(hold) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.input_tokens; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(input_tokens) ON TABLE harness.call TO alice;
GRANT SELECT(input_tokens) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.cached_tokens; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(cached_tokens) ON TABLE harness.call TO alice;
GRANT SELECT(cached_tokens) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.cache_write_tokens; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(cache_write_tokens) ON TABLE harness.call TO alice;
GRANT SELECT(cache_write_tokens) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.output_tokens; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(output_tokens) ON TABLE harness.call TO alice;
GRANT SELECT(output_tokens) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.cost; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(cost) ON TABLE harness.call TO alice;
GRANT SELECT(cost) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.due_at; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(due_at) ON TABLE harness.call TO alice;
GRANT SELECT(due_at) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.created_at; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(created_at) ON TABLE harness.call TO alice;
GRANT SELECT(created_at) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.started_at; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(started_at) ON TABLE harness.call TO alice;
GRANT SELECT(started_at) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.finished_at; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(finished_at) ON TABLE harness.call TO alice;
GRANT SELECT(finished_at) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.version; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(version) ON TABLE harness.call TO alice;
GRANT SELECT(version) ON TABLE harness.call TO bob;


--
-- Name: COLUMN call.revision; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(revision) ON TABLE harness.call TO alice;
GRANT SELECT(revision) ON TABLE harness.call TO bob;


--
-- Name: TABLE actions; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.actions TO alice;
GRANT SELECT ON TABLE harness.actions TO bob;


--
-- Name: FUNCTION calls_of(tool text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.calls_of(tool text) TO alice;
GRANT ALL ON FUNCTION harness.calls_of(tool text) TO bob;


--
-- Name: FUNCTION calls_of(tool text, since timestamp with time zone); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.calls_of(tool text, since timestamp with time zone) TO alice;
GRANT ALL ON FUNCTION harness.calls_of(tool text, since timestamp with time zone) TO bob;


--
-- Name: FUNCTION calls_of(tool text, argument text, value anycompatible, since timestamp with time zone); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.calls_of(tool text, argument text, value anycompatible, since timestamp with time zone) TO alice;
GRANT ALL ON FUNCTION harness.calls_of(tool text, argument text, value anycompatible, since timestamp with time zone) TO bob;


--
-- Name: FUNCTION cancel(run bigint, compensate boolean); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.cancel(run bigint, compensate boolean) TO alice;
GRANT ALL ON FUNCTION harness.cancel(run bigint, compensate boolean) TO bob;


--
-- Name: FUNCTION key_hash(key jsonb); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.key_hash(key jsonb) TO alice;
GRANT ALL ON FUNCTION harness.key_hash(key jsonb) TO bob;


--
-- Name: TABLE change; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.change TO alice;
GRANT SELECT ON TABLE harness.change TO bob;


--
-- Name: TABLE changes; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.changes TO alice;
GRANT SELECT ON TABLE harness.changes TO bob;


--
-- Name: FUNCTION changes_of(relation regclass, key jsonb); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.changes_of(relation regclass, key jsonb) TO alice;
GRANT ALL ON FUNCTION harness.changes_of(relation regclass, key jsonb) TO bob;


--
-- Name: FUNCTION claim(resource text, ttl interval); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.claim(resource text, ttl interval) TO alice;
GRANT ALL ON FUNCTION harness.claim(resource text, ttl interval) TO bob;


--
-- Name: FUNCTION conversation_to_decide(OUT thread_id text, OUT tenant_id text, OUT user_id text, OUT run_id bigint, OUT role text, OUT kind text, OUT content text, OUT attachments bigint[], OUT created_at timestamp with time zone, OUT ordinal bigint); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.conversation_to_decide(OUT thread_id text, OUT tenant_id text, OUT user_id text, OUT run_id bigint, OUT role text, OUT kind text, OUT content text, OUT attachments bigint[], OUT created_at timestamp with time zone, OUT ordinal bigint) TO alice;
GRANT ALL ON FUNCTION harness.conversation_to_decide(OUT thread_id text, OUT tenant_id text, OUT user_id text, OUT run_id bigint, OUT role text, OUT kind text, OUT content text, OUT attachments bigint[], OUT created_at timestamp with time zone, OUT ordinal bigint) TO bob;


--
-- Name: FUNCTION current_origin(); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.current_origin() TO alice;
GRANT ALL ON FUNCTION harness.current_origin() TO bob;


--
-- Name: COLUMN run.id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(id) ON TABLE harness.run TO alice;
GRANT SELECT(id) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.agent; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(agent) ON TABLE harness.run TO alice;
GRANT SELECT(agent) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.agent_version; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(agent_version) ON TABLE harness.run TO alice;
GRANT SELECT(agent_version) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.tool_versions; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(tool_versions) ON TABLE harness.run TO alice;
GRANT SELECT(tool_versions) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.role; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(role) ON TABLE harness.run TO alice;
GRANT SELECT(role) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.role_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(role_id) ON TABLE harness.run TO alice;
GRANT SELECT(role_id) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.started_by; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(started_by) ON TABLE harness.run TO alice;
GRANT SELECT(started_by) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.started_by_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(started_by_id) ON TABLE harness.run TO alice;
GRANT SELECT(started_by_id) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.tenant_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(tenant_id) ON TABLE harness.run TO alice;
GRANT SELECT(tenant_id) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.user_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(user_id) ON TABLE harness.run TO alice;
GRANT SELECT(user_id) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.task_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(task_id) ON TABLE harness.run TO alice;
GRANT SELECT(task_id) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.thread_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(thread_id) ON TABLE harness.run TO alice;
GRANT SELECT(thread_id) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.parent_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(parent_id) ON TABLE harness.run TO alice;
GRANT SELECT(parent_id) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.parent_call_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(parent_call_id) ON TABLE harness.run TO alice;
GRANT SELECT(parent_call_id) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.root_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(root_id) ON TABLE harness.run TO alice;
GRANT SELECT(root_id) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.depth; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(depth) ON TABLE harness.run TO alice;
GRANT SELECT(depth) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.outer_accounts; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(outer_accounts) ON TABLE harness.run TO alice;
GRANT SELECT(outer_accounts) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.approved_calls; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(approved_calls) ON TABLE harness.run TO alice;
GRANT SELECT(approved_calls) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.contract; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(contract) ON TABLE harness.run TO alice;
GRANT SELECT(contract) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.continues; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(continues) ON TABLE harness.run TO alice;
GRANT SELECT(continues) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.inherited; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(inherited) ON TABLE harness.run TO alice;
GRANT SELECT(inherited) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.news; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(news) ON TABLE harness.run TO alice;
GRANT SELECT(news) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.replan; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(replan) ON TABLE harness.run TO alice;
GRANT SELECT(replan) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.stop_status; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(stop_status) ON TABLE harness.run TO alice;
GRANT SELECT(stop_status) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.stop_code; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(stop_code) ON TABLE harness.run TO alice;
GRANT SELECT(stop_code) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.stop_reason; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(stop_reason) ON TABLE harness.run TO alice;
GRANT SELECT(stop_reason) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.stop_step_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(stop_step_id) ON TABLE harness.run TO alice;
GRANT SELECT(stop_step_id) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.stop_compensates; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(stop_compensates) ON TABLE harness.run TO alice;
GRANT SELECT(stop_compensates) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.status; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(status) ON TABLE harness.run TO alice;
GRANT SELECT(status) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.reason_code; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(reason_code) ON TABLE harness.run TO alice;
GRANT SELECT(reason_code) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.reason; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(reason) ON TABLE harness.run TO alice;
GRANT SELECT(reason) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.answer; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(answer) ON TABLE harness.run TO alice;
GRANT SELECT(answer) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.output; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(output) ON TABLE harness.run TO alice;
GRANT SELECT(output) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.tokens; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(tokens) ON TABLE harness.run TO alice;
GRANT SELECT(tokens) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.cost; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(cost) ON TABLE harness.run TO alice;
GRANT SELECT(cost) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.tool_calls; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(tool_calls) ON TABLE harness.run TO alice;
GRANT SELECT(tool_calls) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.active_ms; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(active_ms) ON TABLE harness.run TO alice;
GRANT SELECT(active_ms) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.active_since; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(active_since) ON TABLE harness.run TO alice;
GRANT SELECT(active_since) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.retried_after; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(retried_after) ON TABLE harness.run TO alice;
GRANT SELECT(retried_after) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.origin; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(origin) ON TABLE harness.run TO alice;
GRANT SELECT(origin) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.restored; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(restored) ON TABLE harness.run TO alice;
GRANT SELECT(restored) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.created_at; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(created_at) ON TABLE harness.run TO alice;
GRANT SELECT(created_at) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.started_at; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(started_at) ON TABLE harness.run TO alice;
GRANT SELECT(started_at) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.finished_at; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(finished_at) ON TABLE harness.run TO alice;
GRANT SELECT(finished_at) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.version; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(version) ON TABLE harness.run TO alice;
GRANT SELECT(version) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.era; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(era) ON TABLE harness.run TO alice;
GRANT SELECT(era) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.heard_after; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(heard_after) ON TABLE harness.run TO alice;
GRANT SELECT(heard_after) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.heard_turn; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(heard_turn) ON TABLE harness.run TO alice;
GRANT SELECT(heard_turn) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.task_table; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(task_table) ON TABLE harness.run TO alice;
GRANT SELECT(task_table) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.task_budget; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(task_budget) ON TABLE harness.run TO alice;
GRANT SELECT(task_budget) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.attachments; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(attachments) ON TABLE harness.run TO alice;
GRANT SELECT(attachments) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.undoes; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(undoes) ON TABLE harness.run TO alice;
GRANT SELECT(undoes) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.dry_root_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(dry_root_id) ON TABLE harness.run TO alice;
GRANT SELECT(dry_root_id) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.fork_of; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(fork_of) ON TABLE harness.run TO alice;
GRANT SELECT(fork_of) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.fork; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(fork) ON TABLE harness.run TO alice;
GRANT SELECT(fork) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.evaluation_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(evaluation_id) ON TABLE harness.run TO alice;
GRANT SELECT(evaluation_id) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.caller; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(caller) ON TABLE harness.run TO alice;
GRANT SELECT(caller) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.repeats; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(repeats) ON TABLE harness.run TO alice;
GRANT SELECT(repeats) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.objections; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(objections) ON TABLE harness.run TO alice;
GRANT SELECT(objections) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.unseen; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(unseen) ON TABLE harness.run TO alice;
GRANT SELECT(unseen) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.verified; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(verified) ON TABLE harness.run TO alice;
GRANT SELECT(verified) ON TABLE harness.run TO bob;


--
-- Name: COLUMN run.unmade; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(unmade) ON TABLE harness.run TO alice;
GRANT SELECT(unmade) ON TABLE harness.run TO bob;


--
-- Name: TABLE runs; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.runs TO alice;
GRANT SELECT ON TABLE harness.runs TO bob;


--
-- Name: FUNCTION current_run(); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.current_run() TO alice;
GRANT ALL ON FUNCTION harness.current_run() TO bob;


--
-- Name: FUNCTION drive(run bigint); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.drive(run bigint) TO alice;
GRANT ALL ON FUNCTION harness.drive(run bigint) TO bob;


--
-- Name: FUNCTION evaluate(name text, runs bigint[], agent text, repetitions integer); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.evaluate(name text, runs bigint[], agent text, repetitions integer) TO alice;
GRANT ALL ON FUNCTION harness.evaluate(name text, runs bigint[], agent text, repetitions integer) TO bob;


--
-- Name: TABLE event; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.event TO alice;
GRANT SELECT ON TABLE harness.event TO bob;


--
-- Name: TABLE events; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.events TO alice;
GRANT SELECT ON TABLE harness.events TO bob;


--
-- Name: FUNCTION events_after(cursor bigint, max_events bigint); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.events_after(cursor bigint, max_events bigint) TO alice;
GRANT ALL ON FUNCTION harness.events_after(cursor bigint, max_events bigint) TO bob;


--
-- Name: FUNCTION find_runs(words text, status text, agent text, tenant_id text, user_id text, before bigint, max_rows bigint); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.find_runs(words text, status text, agent text, tenant_id text, user_id text, before bigint, max_rows bigint) TO alice;
GRANT ALL ON FUNCTION harness.find_runs(words text, status text, agent text, tenant_id text, user_id text, before bigint, max_rows bigint) TO bob;


--
-- Name: FUNCTION follow(run bigint, after text, timeout interval); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.follow(run bigint, after text, timeout interval) TO alice;
GRANT ALL ON FUNCTION harness.follow(run bigint, after text, timeout interval) TO bob;


--
-- Name: FUNCTION follow(runs bigint[], after text, timeout interval, own_cursors boolean); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.follow(runs bigint[], after text, timeout interval, own_cursors boolean) TO alice;
GRANT ALL ON FUNCTION harness.follow(runs bigint[], after text, timeout interval, own_cursors boolean) TO bob;


--
-- Name: FUNCTION follow(run text, after text, timeout interval, own_cursors boolean); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.follow(run text, after text, timeout interval, own_cursors boolean) TO alice;
GRANT ALL ON FUNCTION harness.follow(run text, after text, timeout interval, own_cursors boolean) TO bob;


--
-- Name: FUNCTION forget(memory bigint, user_id text, tenant_id text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.forget(memory bigint, user_id text, tenant_id text) TO alice;
GRANT ALL ON FUNCTION harness.forget(memory bigint, user_id text, tenant_id text) TO bob;


--
-- Name: FUNCTION fork(run bigint, at bigint, agent text, contract harness.any_json); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.fork(run bigint, at bigint, agent text, contract harness.any_json) TO alice;
GRANT ALL ON FUNCTION harness.fork(run bigint, at bigint, agent text, contract harness.any_json) TO bob;


--
-- Name: FUNCTION has_access(level text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.has_access(level text) TO alice;
GRANT ALL ON FUNCTION harness.has_access(level text) TO bob;


--
-- Name: FUNCTION level_approve(); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.level_approve() TO bob;


--
-- Name: FUNCTION level_run(); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.level_run() TO alice;
GRANT ALL ON FUNCTION harness.level_run() TO bob;


--
-- Name: FUNCTION list_tools(agent text, contract harness.any_json); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.list_tools(agent text, contract harness.any_json) TO alice;
GRANT ALL ON FUNCTION harness.list_tools(agent text, contract harness.any_json) TO bob;


--
-- Name: FUNCTION mask_pii(text text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.mask_pii(text text) TO alice;
GRANT ALL ON FUNCTION harness.mask_pii(text text) TO bob;


--
-- Name: FUNCTION node(); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.node() TO alice;
GRANT ALL ON FUNCTION harness.node() TO bob;


--
-- Name: FUNCTION node_of(id bigint); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.node_of(id bigint) TO alice;
GRANT ALL ON FUNCTION harness.node_of(id bigint) TO bob;


--
-- Name: FUNCTION pause(run bigint); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.pause(run bigint) TO alice;
GRANT ALL ON FUNCTION harness.pause(run bigint) TO bob;


--
-- Name: FUNCTION recall(query text, user_id text, tenant_id text, max_rows bigint); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.recall(query text, user_id text, tenant_id text, max_rows bigint) TO alice;
GRANT ALL ON FUNCTION harness.recall(query text, user_id text, tenant_id text, max_rows bigint) TO bob;


--
-- Name: FUNCTION reject(approval bigint, reason text, actor text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.reject(approval bigint, reason text, actor text) TO alice;
GRANT ALL ON FUNCTION harness.reject(approval bigint, reason text, actor text) TO bob;


--
-- Name: FUNCTION remember(content text, user_id text, tenant_id text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.remember(content text, user_id text, tenant_id text) TO alice;
GRANT ALL ON FUNCTION harness.remember(content text, user_id text, tenant_id text) TO bob;


--
-- Name: FUNCTION report(run bigint, format text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.report(run bigint, format text) TO alice;
GRANT ALL ON FUNCTION harness.report(run bigint, format text) TO bob;


--
-- Name: FUNCTION resolve(action bigint, outcome text, result harness.any_json, actor text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.resolve(action bigint, outcome text, result harness.any_json, actor text) TO bob;


--
-- Name: FUNCTION resume(run bigint, budget harness.any_json); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.resume(run bigint, budget harness.any_json) TO alice;
GRANT ALL ON FUNCTION harness.resume(run bigint, budget harness.any_json) TO bob;


--
-- Name: FUNCTION retry(run bigint, budget harness.any_json); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.retry(run bigint, budget harness.any_json) TO alice;
GRANT ALL ON FUNCTION harness.retry(run bigint, budget harness.any_json) TO bob;


--
-- Name: PROCEDURE run(IN agent text, IN goal text, IN contract harness.any_json, INOUT id bigint, INOUT status text, INOUT answer text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON PROCEDURE harness.run(IN agent text, IN goal text, IN contract harness.any_json, INOUT id bigint, INOUT status text, INOUT answer text) TO alice;
GRANT ALL ON PROCEDURE harness.run(IN agent text, IN goal text, IN contract harness.any_json, INOUT id bigint, INOUT status text, INOUT answer text) TO bob;


--
-- Name: FUNCTION run_outcome(run bigint, OUT writes jsonb[], OUT checks_passed bigint, OUT checks_failed bigint, OUT tokens bigint, OUT cost numeric); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.run_outcome(run bigint, OUT writes jsonb[], OUT checks_passed bigint, OUT checks_failed bigint, OUT tokens bigint, OUT cost numeric) TO alice;
GRANT ALL ON FUNCTION harness.run_outcome(run bigint, OUT writes jsonb[], OUT checks_passed bigint, OUT checks_failed bigint, OUT tokens bigint, OUT cost numeric) TO bob;


--
-- Name: FUNCTION send(run bigint, message text, attachments bigint[]); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.send(run bigint, message text, attachments bigint[]) TO alice;
GRANT ALL ON FUNCTION harness.send(run bigint, message text, attachments bigint[]) TO bob;


--
-- Name: FUNCTION start(agent text, goal text, contract harness.any_json); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.start(agent text, goal text, contract harness.any_json) TO alice;
GRANT ALL ON FUNCTION harness.start(agent text, goal text, contract harness.any_json) TO bob;


--
-- Name: FUNCTION start_from_trigger(); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.start_from_trigger() TO alice;
GRANT ALL ON FUNCTION harness.start_from_trigger() TO bob;


--
-- Name: FUNCTION thread_report(run bigint, format text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.thread_report(run bigint, format text) TO alice;
GRANT ALL ON FUNCTION harness.thread_report(run bigint, format text) TO bob;


--
-- Name: FUNCTION to_decide(); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.to_decide() TO alice;
GRANT ALL ON FUNCTION harness.to_decide() TO bob;


--
-- Name: FUNCTION undo(run bigint, actions bigint[], actor text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.undo(run bigint, actions bigint[], actor text) TO alice;
GRANT ALL ON FUNCTION harness.undo(run bigint, actions bigint[], actor text) TO bob;


--
-- Name: FUNCTION validate_json(schema jsonb, value jsonb); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.validate_json(schema jsonb, value jsonb) TO alice;
GRANT ALL ON FUNCTION harness.validate_json(schema jsonb, value jsonb) TO bob;


--
-- Name: FUNCTION visible_tenant(); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.visible_tenant() TO alice;
GRANT ALL ON FUNCTION harness.visible_tenant() TO bob;


--
-- Name: FUNCTION wait(run bigint, timeout interval); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.wait(run bigint, timeout interval) TO alice;
GRANT ALL ON FUNCTION harness.wait(run bigint, timeout interval) TO bob;


--
-- Name: FUNCTION worker_processes(OUT kind text, OUT pid integer, OUT database oid, OUT run_id bigint, OUT started_at timestamp with time zone); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.worker_processes(OUT kind text, OUT pid integer, OUT database oid, OUT run_id bigint, OUT started_at timestamp with time zone) TO alice;
GRANT ALL ON FUNCTION harness.worker_processes(OUT kind text, OUT pid integer, OUT database oid, OUT run_id bigint, OUT started_at timestamp with time zone) TO bob;


--
-- Name: FOREIGN SERVER anthropic; Type: ACL; Schema: -; Owner: postgres
--

GRANT ALL ON FOREIGN SERVER anthropic TO PUBLIC;


--
-- Name: FOREIGN SERVER clerk; Type: ACL; Schema: -; Owner: postgres
--

GRANT ALL ON FOREIGN SERVER clerk TO PUBLIC;


--
-- Name: FOREIGN SERVER gemini; Type: ACL; Schema: -; Owner: postgres
--

GRANT ALL ON FOREIGN SERVER gemini TO PUBLIC;


--
-- Name: FOREIGN SERVER office; Type: ACL; Schema: -; Owner: postgres
--

GRANT ALL ON FOREIGN SERVER office TO PUBLIC;


--
-- Name: FOREIGN SERVER openai_chat; Type: ACL; Schema: -; Owner: postgres
--

GRANT ALL ON FOREIGN SERVER openai_chat TO PUBLIC;


--
-- Name: FOREIGN SERVER openai_responses; Type: ACL; Schema: -; Owner: postgres
--

GRANT ALL ON FOREIGN SERVER openai_responses TO PUBLIC;


--
-- Name: FOREIGN SERVER tracker; Type: ACL; Schema: -; Owner: postgres
--

GRANT ALL ON FOREIGN SERVER tracker TO bob;


--
-- Name: TABLE account; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.account TO alice;
GRANT SELECT ON TABLE harness.account TO bob;


--
-- Name: TABLE definition; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.definition TO alice;
GRANT SELECT ON TABLE harness.definition TO bob;


--
-- Name: TABLE agents; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.agents TO alice;
GRANT SELECT ON TABLE harness.agents TO bob;


--
-- Name: TABLE approvals; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.approvals TO alice;
GRANT SELECT ON TABLE harness.approvals TO bob;


--
-- Name: TABLE message; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.message TO alice;
GRANT SELECT ON TABLE harness.message TO bob;


--
-- Name: TABLE artifacts; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.artifacts TO alice;
GRANT SELECT ON TABLE harness.artifacts TO bob;


--
-- Name: TABLE attachment; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.attachment TO alice;
GRANT SELECT ON TABLE harness.attachment TO bob;


--
-- Name: TABLE attachment_use; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.attachment_use TO alice;
GRANT SELECT ON TABLE harness.attachment_use TO bob;


--
-- Name: TABLE attachments; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.attachments TO alice;
GRANT SELECT ON TABLE harness.attachments TO bob;


--
-- Name: TABLE budgets; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.budgets TO alice;
GRANT SELECT ON TABLE harness.budgets TO bob;


--
-- Name: TABLE ceiling; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.ceiling TO alice;
GRANT SELECT ON TABLE harness.ceiling TO bob;


--
-- Name: TABLE budget_usage; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.budget_usage TO alice;
GRANT SELECT ON TABLE harness.budget_usage TO bob;


--
-- Name: TABLE call_argument; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.call_argument TO alice;
GRANT SELECT ON TABLE harness.call_argument TO bob;


--
-- Name: TABLE checks; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.checks TO alice;
GRANT SELECT ON TABLE harness.checks TO bob;


--
-- Name: TABLE lease; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.lease TO alice;
GRANT SELECT ON TABLE harness.lease TO bob;


--
-- Name: TABLE claims; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.claims TO alice;
GRANT SELECT ON TABLE harness.claims TO bob;


--
-- Name: TABLE conversation; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.conversation TO alice;
GRANT SELECT ON TABLE harness.conversation TO bob;


--
-- Name: TABLE daily_spend; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.daily_spend TO alice;
GRANT SELECT ON TABLE harness.daily_spend TO bob;


--
-- Name: TABLE daily_tools; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.daily_tools TO alice;
GRANT SELECT ON TABLE harness.daily_tools TO bob;


--
-- Name: TABLE deliveries; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.deliveries TO alice;
GRANT SELECT ON TABLE harness.deliveries TO bob;


--
-- Name: TABLE dry_write; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.dry_write TO alice;
GRANT SELECT ON TABLE harness.dry_write TO bob;


--
-- Name: TABLE evaluations; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.evaluations TO alice;
GRANT SELECT ON TABLE harness.evaluations TO bob;


--
-- Name: TABLE guards; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.guards TO alice;
GRANT SELECT ON TABLE harness.guards TO bob;


--
-- Name: TABLE hooks; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.hooks TO alice;
GRANT SELECT ON TABLE harness.hooks TO bob;


--
-- Name: TABLE horizon; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.horizon TO alice;
GRANT SELECT ON TABLE harness.horizon TO bob;


--
-- Name: TABLE image; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.image TO alice;
GRANT SELECT ON TABLE harness.image TO bob;


--
-- Name: TABLE interruptions; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.interruptions TO alice;
GRANT SELECT ON TABLE harness.interruptions TO bob;


--
-- Name: TABLE kept_setting; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.kept_setting TO alice;
GRANT SELECT ON TABLE harness.kept_setting TO bob;


--
-- Name: TABLE memory; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.memory TO alice;
GRANT SELECT ON TABLE harness.memory TO bob;


--
-- Name: TABLE memories; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.memories TO alice;
GRANT SELECT ON TABLE harness.memories TO bob;


--
-- Name: TABLE messages; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.messages TO alice;
GRANT SELECT ON TABLE harness.messages TO bob;


--
-- Name: TABLE model_calls; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.model_calls TO alice;
GRANT SELECT ON TABLE harness.model_calls TO bob;


--
-- Name: TABLE models; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.models TO alice;
GRANT SELECT ON TABLE harness.models TO bob;


--
-- Name: TABLE origin; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.origin TO alice;
GRANT SELECT ON TABLE harness.origin TO bob;


--
-- Name: COLUMN queue.run_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(run_id) ON TABLE harness.queue TO alice;
GRANT SELECT(run_id) ON TABLE harness.queue TO bob;


--
-- Name: COLUMN queue.stage; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(stage) ON TABLE harness.queue TO alice;
GRANT SELECT(stage) ON TABLE harness.queue TO bob;


--
-- Name: COLUMN queue.wake_at; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(wake_at) ON TABLE harness.queue TO alice;
GRANT SELECT(wake_at) ON TABLE harness.queue TO bob;


--
-- Name: TABLE resolutions; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.resolutions TO alice;
GRANT SELECT ON TABLE harness.resolutions TO bob;


--
-- Name: TABLE revised_turn; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.revised_turn TO alice;
GRANT SELECT ON TABLE harness.revised_turn TO bob;


--
-- Name: TABLE slack_click; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.slack_click TO alice;
GRANT SELECT ON TABLE harness.slack_click TO bob;


--
-- Name: TABLE slack_user; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.slack_user TO alice;
GRANT SELECT ON TABLE harness.slack_user TO bob;


--
-- Name: TABLE slack_users; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.slack_users TO alice;
GRANT SELECT ON TABLE harness.slack_users TO bob;


--
-- Name: TABLE step; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.step TO alice;
GRANT SELECT ON TABLE harness.step TO bob;


--
-- Name: TABLE steps; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.steps TO alice;
GRANT SELECT ON TABLE harness.steps TO bob;


--
-- Name: TABLE stuck_runs; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.stuck_runs TO alice;
GRANT SELECT ON TABLE harness.stuck_runs TO bob;


--
-- Name: TABLE token; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.token TO alice;
GRANT SELECT ON TABLE harness.token TO bob;


--
-- Name: TABLE tokens; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.tokens TO alice;
GRANT SELECT ON TABLE harness.tokens TO bob;


--
-- Name: TABLE tools; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.tools TO alice;
GRANT SELECT ON TABLE harness.tools TO bob;


--
-- Name: TABLE undos; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.undos TO alice;
GRANT SELECT ON TABLE harness.undos TO bob;


--
-- Name: TABLE workers; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.workers TO alice;
GRANT SELECT ON TABLE harness.workers TO bob;


--
-- Name: TABLE effect; Type: ACL; Schema: public; Owner: postgres
--

GRANT ALL ON TABLE public.effect TO PUBLIC;


--
-- Name: TABLE heard; Type: ACL; Schema: public; Owner: postgres
--

GRANT ALL ON TABLE public.heard TO bob;


--
-- Name: TABLE shelf; Type: ACL; Schema: public; Owner: postgres
--

GRANT ALL ON TABLE public.shelf TO bob;


--
-- Name: TABLE written_back; Type: ACL; Schema: public; Owner: postgres
--

GRANT ALL ON TABLE public.written_back TO PUBLIC;


--
-- PostgreSQL database dump complete
--


