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
-- Name: is_small(integer); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.is_small(n integer) RETURNS boolean
    LANGUAGE sql
    AS $$SELECT n < 100$$;


ALTER FUNCTION public.is_small(n integer) OWNER TO postgres;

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
    url 'http://127.0.0.1:56831/v1'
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
    url 'http://127.0.0.1:56831/v1'
);


ALTER SERVER clerk OWNER TO postgres;

--
-- Name: USER MAPPING public SERVER clerk; Type: USER MAPPING; Schema: -; Owner: postgres
--

CREATE USER MAPPING FOR public SERVER clerk OPTIONS (
    api_key 'sk-stub-5f1c9e27a4d8b360'
);


--
-- Name: office; Type: SERVER; Schema: -; Owner: postgres
--

CREATE SERVER office FOREIGN DATA WRAPPER harness OPTIONS (
    api 'http',
    url 'http://127.0.0.1:42201'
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
    url 'http://127.0.0.1:56831/v1'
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
    url 'http://127.0.0.1:56831/v1'
);


ALTER SERVER openai_responses OWNER TO postgres;

--
-- Name: USER MAPPING public SERVER openai_responses; Type: USER MAPPING; Schema: -; Owner: postgres
--

CREATE USER MAPPING FOR public SERVER openai_responses OPTIONS (
    api_key 'sk-stub-5f1c9e27a4d8b360'
);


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
tokens	keeper	2026-12-01 00:00:00+00	4371	0	\N	\N	\N
cap		-infinity	160	100	\N	\N	\N
tokens	agent	2026-12-01 00:00:00+00	1686	0	\N	\N	\N
tokens	helper	2026-12-01 00:00:00+00	423	0	\N	\N	\N
run.max_model_calls	2	-infinity	4	0	100	\N	2
run.max_tokens	2	-infinity	1110	0	2000000	\N	2
run.max_tool_calls	2	-infinity	2	0	200	\N	2
run.max_model_calls	11	-infinity	2	0	100	acme	11
run.max_tokens	11	-infinity	3201	0	2000000	acme	11
tokens	openai_chat	2026-12-01 00:00:00+00	126	9028	\N	\N	\N
run.max_cost	4	-infinity	0.000134	0.017220	5	\N	4
tokens	openai_responses	2026-12-01 00:00:00+00	126	9028	\N	\N	\N
run.max_cost	5	-infinity	0.000134	0.017220	5	\N	5
tokens	anthropic	2026-12-01 00:00:00+00	126	9030	\N	\N	\N
run.max_cost	6	-infinity	0.000134	0.017222	5	\N	6
tokens	talker	2026-12-01 00:00:00+00	2971	0	\N	\N	\N
tokens	boss	2026-12-01 00:00:00+00	1738	0	\N	\N	\N
tokens	chatter	2026-12-01 00:00:00+00	1463	0	\N	\N	\N
run.max_tool_calls	11	-infinity	2	0	200	acme	11
tokens	burner	2026-12-01 00:00:00+00	1592	0	\N	\N	\N
\.


--
-- Data for Name: call; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.call (id, run_id, version, revision, tenant_id, step_id, parent_id, message_id, ordinal, kind, purpose, name, status, reason_code, reason, verdict, args, result, detail, diff, fingerprint, wrote, idempotency_key, attempts, recoveries, ticket, hold, input_tokens, cached_tokens, cache_write_tokens, output_tokens, cost, due_at, created_at, started_at, finished_at) FROM stdin;
1	1	2	1	\N	1	\N	1	0	model	act	keeper	confirmed	\N	\N	none	\N	\N	{"estimated":true,"finish":"tool_calls"}	\N	\N	f	\N	1	0	\N	\N	1209	0	0	69	\N	\N	2026-12-25 15:46:38.133814+00	2026-12-25 15:46:38.133814+00	2026-12-25 15:46:38.133814+00
2	1	3	2	\N	1	1	2	0	sql	act	add	blocked	guard	Refused by guard "small": Too large.	none	{"n":100}	\N	\N	\N	\N	f	8e34ad39-674a-4be3-8b9a-a91958abff8e	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.133814+00	\N	2026-12-25 15:46:38.142428+00
3	1	4	2	\N	1	1	2	1	builtin	act	remember	confirmed	\N	\N	none	{"content":"Tea, not coffee. Čaj, 茶."}	"Remembered."	\N	\N	\N	f	499ff81e-0021-4ac0-b7df-e5dae61833cd	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.133814+00	2026-12-25 15:46:38.143232+00	2026-12-25 15:46:38.152647+00
4	1	5	2	\N	1	1	2	2	builtin	act	save_artifact	confirmed	\N	\N	none	{"name":"note","content":"A file."}	{"saved":"note","bytes":7}	\N	\N	\N	f	b8e0170c-0155-4807-96e3-382823e621cf	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.133814+00	2026-12-25 15:46:38.15314+00	2026-12-25 15:46:38.153209+00
5	1	5	1	\N	1	\N	5	0	model	act	keeper	confirmed	\N	\N	none	\N	\N	{"estimated":true,"finish":"stop"}	\N	\N	f	\N	1	0	\N	\N	1470	0	0	15	\N	\N	2026-12-25 15:46:38.153369+00	2026-12-25 15:46:38.153369+00	2026-12-25 15:46:38.153369+00
6	1	6	2	\N	1	5	\N	0	builtin	check	schema	confirmed	\N	\N	pass	{}	[]	{"criterion":"The answer is JSON that matches the schema","criterion_kind":"schema","scope":"run"}	\N	\N	f	\N	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.153369+00	\N	2026-12-25 15:46:38.155563+00
7	1	6	2	\N	1	5	\N	1	builtin	check	no_pii	confirmed	\N	\N	fail	true	[{"kind":"email","text":"a**@*******.***"}]	{"criterion":"No PII","criterion_kind":"no_pii","scope":"run"}	\N	\N	f	\N	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.153369+00	\N	2026-12-25 15:46:38.155651+00
8	1	6	1	\N	1	\N	7	0	model	act	keeper	confirmed	\N	\N	none	\N	\N	{"estimated":true,"finish":"stop"}	\N	\N	f	\N	1	0	\N	\N	1601	0	0	7	\N	\N	2026-12-25 15:46:38.155931+00	2026-12-25 15:46:38.155931+00	2026-12-25 15:46:38.155931+00
9	1	7	2	\N	1	8	\N	0	builtin	check	schema	confirmed	\N	\N	pass	{}	[]	{"criterion":"The answer is JSON that matches the schema","criterion_kind":"schema","scope":"run"}	\N	\N	f	\N	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.155931+00	\N	2026-12-25 15:46:38.164442+00
10	1	7	2	\N	1	8	\N	1	builtin	check	no_pii	confirmed	\N	\N	pass	true	[]	{"criterion":"No PII","criterion_kind":"no_pii","scope":"run"}	\N	\N	f	\N	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.155931+00	\N	2026-12-25 15:46:38.16446+00
11	1	8	2	\N	\N	\N	\N	0	hook	deliver	write_back	confirmed	\N	\N	none	{"id":11,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"547b0db7-e2eb-405e-b03d-d184bfaa4ced"}	\N	\N	f	\N	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.164743+00	2026-12-25 15:46:38.164743+00	2026-12-25 15:46:38.168014+00
12	2	3	2	\N	2	\N	9	0	model	act	clerk	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls"}	\N	\N	f	\N	1	0	\N	\N	327	0	0	9	\N	\N	2026-12-25 15:46:38.173557+00	2026-12-25 15:46:38.173557+00	2026-12-25 15:46:38.180842+00
14	2	6	2	\N	2	\N	11	0	model	act	clerk	confirmed	\N	\N	none	\N	\N	{"finish":"stop"}	\N	\N	f	\N	1	0	\N	\N	348	0	0	3	\N	\N	2026-12-25 15:46:38.189611+00	2026-12-25 15:46:38.189611+00	2026-12-25 15:46:38.195634+00
15	2	8	3	\N	3	\N	13	0	child	act	helper	confirmed	\N	\N	none	\N	"Done."	{"run_id":3,"actions":"- book {\\"item\\":\\"b\\",\\"amount\\":100} confirmed: {\\"item\\":\\"b\\",\\"amount\\":100}","effects":[{"action":17,"run":3,"tool":"book","args":{"item":"b","amount":100},"result":{"item":"b","amount":100},"idempotency_key":"3e7c658d-fb76-4de8-9c63-9e17602aa73f","role_id":10,"role":"postgres","origin":212758354533139,"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","charged":[{"budget":"cap","key":"","quantity":"other","amount":100}],"step":"1"}]}	\N	\N	f	\N	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.195634+00	2026-12-25 15:46:38.196721+00	2026-12-25 15:46:38.220753+00
13	2	17	5	\N	2	12	10	0	http	act	book	compensated	\N	\N	none	{"item":"a","amount":100}	{"item":"a","amount":100}	{"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","version":3,"writes":true,"response":{"status":200,"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Fri, 25 Dec 2026 15:46:38 GMT","content-type":"application/json","content-length":"28"}},"charged":[{"budget":"cap","key":"","quantity":"other","amount":100}]}	\N	\N	t	afe3b7ff-1453-4e30-a2f4-b9ca05512493	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.180842+00	2026-12-25 15:46:38.181569+00	2026-12-25 15:46:38.189611+00
16	3	3	2	\N	5	\N	14	0	model	act	clerk	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls"}	\N	\N	f	\N	1	0	\N	\N	195	0	0	9	\N	\N	2026-12-25 15:46:38.198961+00	2026-12-25 15:46:38.198961+00	2026-12-25 15:46:38.204862+00
18	3	6	2	\N	5	\N	16	0	model	act	clerk	confirmed	\N	\N	none	\N	\N	{"finish":"stop"}	\N	\N	f	\N	1	0	\N	\N	216	0	0	3	\N	\N	2026-12-25 15:46:38.214737+00	2026-12-25 15:46:38.214737+00	2026-12-25 15:46:38.216623+00
19	3	7	2	\N	\N	\N	\N	0	hook	deliver	write_back	confirmed	\N	\N	none	{"id":26,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"d03d45f2-e80c-458f-95aa-ec385ff4556e"}	\N	\N	f	\N	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.216623+00	2026-12-25 15:46:38.216623+00	2026-12-25 15:46:38.21776+00
20	2	9	2	\N	4	\N	18	0	model	act	clerk	failed	invalid_request	HTTP 400: The stub was told to fail.	none	\N	\N	\N	\N	\N	f	\N	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.220753+00	2026-12-25 15:46:38.220753+00	2026-12-25 15:46:38.225961+00
17	3	5	5	\N	5	16	15	0	http	act	book	compensated	\N	\N	none	{"item":"b","amount":100}	{"item":"b","amount":100}	{"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","version":3,"writes":true,"response":{"status":200,"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Fri, 25 Dec 2026 15:46:38 GMT","content-type":"application/json","content-length":"28"}},"charged":[{"budget":"cap","key":"","quantity":"other","amount":100}]}	\N	\N	t	3e7c658d-fb76-4de8-9c63-9e17602aa73f	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.204862+00	2026-12-25 15:46:38.205491+00	2026-12-25 15:46:38.214737+00
22	2	13	4	\N	3	21	\N	0	http	reconcile	find	confirmed	\N	\N	fail	{"item":"b","amount":100}	{"stands":false,"amount":100}	{"effect":{"action":17,"run":3,"tool":"book","args":{"item":"b","amount":100},"result":{"item":"b","amount":100},"idempotency_key":"3e7c658d-fb76-4de8-9c63-9e17602aa73f","role_id":10,"role":"postgres","origin":212758354533139,"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","charged":[{"budget":"cap","key":"","quantity":"other","amount":100}],"step":"1"},"version":1,"writes":false,"response":{"status":200,"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Fri, 25 Dec 2026 15:46:38 GMT","content-type":"application/json","content-length":"32"}}}	\N	\N	f	76ae1a99-a937-49fe-ba44-92f570c084c1	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.229956+00	2026-12-25 15:46:38.230557+00	2026-12-25 15:46:38.233127+00
21	2	13	5	\N	3	\N	\N	0	http	compensate	unbook	confirmed	\N	\N	none	{"item":"b","amount":100}	{"item":"b","amount":70}	{"effect":{"action":17,"run":3,"tool":"book","args":{"item":"b","amount":100},"result":{"item":"b","amount":100},"idempotency_key":"3e7c658d-fb76-4de8-9c63-9e17602aa73f","role_id":10,"role":"postgres","origin":212758354533139,"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","charged":[{"budget":"cap","key":"","quantity":"other","amount":100}],"step":"1"},"version":2,"writes":true,"response":{"status":200,"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Fri, 25 Dec 2026 15:46:38 GMT","content-type":"application/json","content-length":"27"}},"settled":"compensated"}	\N	\N	t	cd2e90f6-b03f-42e0-b610-24824b62bb51	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.225961+00	2026-12-25 15:46:38.227544+00	2026-12-25 15:46:38.229956+00
24	2	17	4	\N	2	23	\N	0	http	reconcile	find	confirmed	\N	\N	fail	{"item":"a","amount":100}	{"stands":false,"amount":100}	{"effect":{"action":13,"run":2,"tool":"book","args":{"item":"a","amount":100},"result":{"item":"a","amount":100},"idempotency_key":"afe3b7ff-1453-4e30-a2f4-b9ca05512493","role_id":10,"role":"postgres","origin":212758354533139,"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","charged":[{"budget":"cap","key":"","quantity":"other","amount":100}]},"version":1,"writes":false,"response":{"status":200,"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Fri, 25 Dec 2026 15:46:38 GMT","content-type":"application/json","content-length":"32"}}}	\N	\N	f	0b04c1c7-40f4-493b-a6c2-e108fab2367b	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.236245+00	2026-12-25 15:46:38.23675+00	2026-12-25 15:46:38.238391+00
23	2	17	5	\N	2	\N	\N	0	http	compensate	unbook	confirmed	\N	\N	none	{"item":"a","amount":100}	{"item":"a","amount":70}	{"effect":{"action":13,"run":2,"tool":"book","args":{"item":"a","amount":100},"result":{"item":"a","amount":100},"idempotency_key":"afe3b7ff-1453-4e30-a2f4-b9ca05512493","role_id":10,"role":"postgres","origin":212758354533139,"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","charged":[{"budget":"cap","key":"","quantity":"other","amount":100}]},"version":2,"writes":true,"response":{"status":200,"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Fri, 25 Dec 2026 15:46:38 GMT","content-type":"application/json","content-length":"27"}},"settled":"compensated"}	\N	\N	t	0c5b6804-97e7-48fe-a3d3-e30aea9f6847	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.233127+00	2026-12-25 15:46:38.234434+00	2026-12-25 15:46:38.236245+00
25	4	3	2	\N	6	\N	19	0	model	act	openai_chat	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls"}	\N	\N	f	\N	1	0	\N	\N	54	0	0	4	0.000062	\N	2026-12-25 15:46:38.256786+00	2026-12-25 15:46:38.256786+00	2026-12-25 15:46:38.259507+00
26	4	4	2	\N	6	25	20	0	sql	act	add	confirmed	\N	\N	none	{"n":1}	1	\N	\N	\N	t	48b169aa-7755-49f7-9834-0f9e79f6d14a	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.259507+00	2026-12-25 15:46:38.259906+00	2026-12-25 15:46:38.261592+00
27	4	5	2	\N	6	\N	21	0	model	act	openai_chat	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls"}	\N	\N	f	\N	1	0	\N	\N	64	0	0	4	0.000072	\N	2026-12-25 15:46:38.2619+00	2026-12-25 15:46:38.2619+00	2026-12-25 15:46:38.266843+00
28	4	6	2	\N	6	27	22	0	sql	act	add	confirmed	\N	\N	none	{"n":2}	2	\N	\N	\N	t	9059001c-4370-44f0-aa50-51bd38cdb480	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.266843+00	2026-12-25 15:46:38.26728+00	2026-12-25 15:46:38.267815+00
29	4	6	1	\N	6	\N	23	0	model	act	openai_chat	attempted	\N	\N	none	\N	\N	\N	\N	\N	f	\N	1	0	3943072906173433400	{"accounts":[{"budget":"tokens","key":"openai_chat","quantity":"tokens","period":849398400000000,"amount":9028},{"budget":"run.max_cost","key":"4","quantity":"cost","run":4,"amount":0.01722}],"input_tokens":836,"output_tokens":8192,"prefix":-655283417839741052,"origin":"openai_chat/openai_chat","api":0}	0	0	0	0	\N	\N	2026-12-25 15:46:38.268879+00	2026-12-25 15:46:38.268879+00	\N
30	5	3	2	\N	7	\N	24	0	model	act	openai_responses	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls"}	\N	\N	f	\N	1	0	\N	\N	54	0	0	4	0.000062	\N	2026-12-25 15:46:38.286288+00	2026-12-25 15:46:38.286288+00	2026-12-25 15:46:38.291561+00
31	5	4	2	\N	7	30	25	0	sql	act	add	confirmed	\N	\N	none	{"n":1}	1	\N	\N	\N	t	d7137e35-49b9-49ad-b1d1-7a7bee5ade0b	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.291561+00	2026-12-25 15:46:38.29256+00	2026-12-25 15:46:38.293145+00
32	5	5	2	\N	7	\N	26	0	model	act	openai_responses	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls"}	\N	\N	f	\N	1	0	\N	\N	64	0	0	4	0.000072	\N	2026-12-25 15:46:38.293556+00	2026-12-25 15:46:38.293556+00	2026-12-25 15:46:38.295456+00
33	5	6	2	\N	7	32	27	0	sql	act	add	confirmed	\N	\N	none	{"n":2}	2	\N	\N	\N	t	87774b41-e19b-4750-a914-791d27929f60	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.295456+00	2026-12-25 15:46:38.295963+00	2026-12-25 15:46:38.296235+00
34	5	6	1	\N	7	\N	28	0	model	act	openai_responses	attempted	\N	\N	none	\N	\N	\N	\N	\N	f	\N	1	0	3943072906173433403	{"accounts":[{"budget":"tokens","key":"openai_responses","quantity":"tokens","period":849398400000000,"amount":9028},{"budget":"run.max_cost","key":"5","quantity":"cost","run":5,"amount":0.01722}],"input_tokens":836,"output_tokens":8192,"prefix":4085519476296560961,"origin":"openai_responses/openai_responses","api":1}	0	0	0	0	\N	\N	2026-12-25 15:46:38.296542+00	2026-12-25 15:46:38.296542+00	\N
35	6	3	2	\N	8	\N	29	0	model	act	anthropic	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls"}	\N	\N	f	\N	1	0	\N	\N	54	0	0	4	0.000062	\N	2026-12-25 15:46:38.305209+00	2026-12-25 15:46:38.305209+00	2026-12-25 15:46:38.308462+00
36	6	4	2	\N	8	35	30	0	sql	act	add	confirmed	\N	\N	none	{"n":1}	1	\N	\N	\N	t	e6645fae-d9d0-44a9-8e6f-428b03957841	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.308462+00	2026-12-25 15:46:38.309163+00	2026-12-25 15:46:38.309471+00
37	6	5	2	\N	8	\N	31	0	model	act	anthropic	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls"}	\N	\N	f	\N	1	0	\N	\N	64	0	0	4	0.000072	\N	2026-12-25 15:46:38.309803+00	2026-12-25 15:46:38.309803+00	2026-12-25 15:46:38.31175+00
38	6	6	2	\N	8	37	32	0	sql	act	add	confirmed	\N	\N	none	{"n":2}	2	\N	\N	\N	t	22bd3f54-adfb-4b25-b8b0-f4c31d924e29	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.31175+00	2026-12-25 15:46:38.31243+00	2026-12-25 15:46:38.312642+00
47	10	3	2	acme	11	46	41	0	sql	act	take	confirmed	\N	\N	none	{}	"true"	\N	\N	\N	t	efe944b0-9306-4d5f-9d2e-2c5b3ae97203	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.379663+00	2026-12-25 15:46:38.385585+00	2026-12-25 15:46:38.386259+00
39	6	6	1	\N	8	\N	33	0	model	act	anthropic	attempted	\N	\N	none	\N	\N	\N	\N	\N	f	\N	1	0	3943072906173433406	{"accounts":[{"budget":"tokens","key":"anthropic","quantity":"tokens","period":849398400000000,"amount":9030},{"budget":"run.max_cost","key":"6","quantity":"cost","run":6,"amount":0.017222}],"input_tokens":838,"output_tokens":8192,"prefix":-3023879484372426197,"origin":"anthropic/anthropic","api":2}	0	0	0	0	\N	\N	2026-12-25 15:46:38.312912+00	2026-12-25 15:46:38.312912+00	\N
40	7	3	2	\N	9	\N	34	0	model	act	clerk	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls"}	\N	\N	f	\N	1	0	\N	\N	319	0	0	9	\N	\N	2026-12-25 15:46:38.320411+00	2026-12-25 15:46:38.320411+00	2026-12-25 15:46:38.323607+00
41	7	4	3	\N	9	40	35	0	http	act	book	attempted	\N	\N	none	{"item":"d","amount":100}	\N	{"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","version":3,"writes":true}	\N	\N	f	d43a1ac1-96ae-44f8-b16a-b3efae9e2d2d	1	0	3943072906173433408	{"accounts":[{"budget":"cap","key":"","quantity":"other","amount":100}]}	0	0	0	0	\N	\N	2026-12-25 15:46:38.323607+00	2026-12-25 15:46:38.325342+00	\N
42	8	3	2	\N	10	\N	36	0	model	act	clerk	confirmed	\N	\N	none	\N	\N	{"finish":"tool_calls"}	\N	\N	f	\N	1	0	\N	\N	319	0	0	9	\N	\N	2026-12-25 15:46:38.32892+00	2026-12-25 15:46:38.32892+00	2026-12-25 15:46:38.330941+00
43	8	5	4	\N	10	42	37	0	http	act	book	confirmed	\N	\N	none	{"item":"c","amount":100}	{"item":"c","amount":100}	{"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","version":3,"writes":true,"response":{"status":200,"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Fri, 25 Dec 2026 15:46:38 GMT","content-type":"application/json","content-length":"28"}},"charged":[{"budget":"cap","key":"","quantity":"other","amount":100}]}	\N	\N	t	20dc41b8-b43b-441d-ba69-ef8b0185d316	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.330941+00	2026-12-25 15:46:38.3324+00	2026-12-25 15:46:38.335693+00
44	8	6	2	\N	10	\N	38	0	model	act	clerk	confirmed	\N	\N	none	\N	\N	{"finish":"stop"}	\N	\N	f	\N	1	0	\N	\N	340	0	0	3	\N	\N	2026-12-25 15:46:38.335693+00	2026-12-25 15:46:38.335693+00	2026-12-25 15:46:38.338121+00
45	8	7	2	\N	\N	\N	\N	0	hook	deliver	write_back	confirmed	\N	\N	none	{"id":78,"type":"run.completed","data":{"status":"completed"}}	\N	{"key":"229e5271-8c47-4438-bd4a-d3dedae9de58"}	\N	\N	f	\N	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.338121+00	2026-12-25 15:46:38.338121+00	2026-12-25 15:46:38.338879+00
46	10	2	1	acme	11	\N	40	0	model	act	talker	confirmed	\N	\N	none	\N	\N	{"estimated":true,"finish":"tool_calls"}	\N	\N	f	\N	1	0	\N	\N	1451	0	0	4	\N	\N	2026-12-25 15:46:38.379663+00	2026-12-25 15:46:38.379663+00	2026-12-25 15:46:38.379663+00
48	10	3	1	acme	11	\N	42	0	model	act	talker	confirmed	\N	\N	none	\N	\N	{"estimated":true,"finish":"tool_calls"}	\N	\N	f	\N	1	0	\N	\N	1505	0	0	11	\N	\N	2026-12-25 15:46:38.386627+00	2026-12-25 15:46:38.386627+00	2026-12-25 15:46:38.386627+00
49	10	3	1	acme	11	48	43	0	sql	act	add_later	intended	\N	\N	none	{"n":3}	\N	\N	\N	\N	f	61c75c8e-a6cd-4e82-a671-a5c25424e9fe	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.386627+00	\N	\N
50	10	4	1	acme	11	49	\N	0	person	approve	add_later	attempted	\N	\N	none	{"n":3}	\N	{"kind":"action","risk_tier":"high","request":"add_later","timeout_ms":3110400000000,"objectors":[],"callee":"public.add(integer)"}	[{"table":"public.effect","op":"insert","key":{"run_id":10,"n":3},"changes":{"run_id":[null,10],"n":[null,3]}}]	{"digest":"bcd8b0d7027622f94af876ddccdb2d60ff5b525f83cc92ecac177d370e7c88e2","now":851528798387119,"places":[],"kept":[]}	f	\N	0	0	\N	\N	0	0	0	0	\N	2125-07-19 15:46:38.389131+00	2026-12-25 15:46:38.389131+00	\N	\N
51	11	2	1	acme	12	\N	44	0	model	act	boss	confirmed	\N	\N	none	\N	\N	{"estimated":true,"finish":"tool_calls"}	\N	\N	f	\N	1	0	\N	\N	1721	0	0	17	\N	\N	2026-12-25 15:46:38.396816+00	2026-12-25 15:46:38.396816+00	2026-12-25 15:46:38.396816+00
53	12	2	1	acme	13	\N	46	0	model	act	chatter	confirmed	\N	\N	none	\N	\N	{"estimated":true,"finish":"tool_calls"}	\N	\N	f	\N	1	0	\N	\N	1452	0	0	11	\N	\N	2026-12-25 15:46:38.400803+00	2026-12-25 15:46:38.400803+00	2026-12-25 15:46:38.400803+00
54	12	2	1	acme	13	53	47	0	sql	act	add_later	intended	\N	\N	none	{"n":4}	\N	\N	\N	\N	f	8d10fb1f-c5ba-430d-9b55-fdb3f12aa8f7	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.400803+00	\N	\N
55	12	3	1	acme	13	54	\N	0	person	approve	add_later	attempted	\N	\N	none	{"n":4}	\N	{"kind":"action","risk_tier":"high","request":"add_later","timeout_ms":3110400000000,"objectors":[],"callee":"public.add(integer)"}	[{"table":"public.effect","op":"insert","key":{"run_id":12,"n":4},"changes":{"run_id":[null,12],"n":[null,4]}}]	{"digest":"b32f66ac9f252349905eb5f740004d4d92e7dfb9c1a3c170159dca815f5e03ba","now":851528798401580,"places":[],"kept":[]}	f	\N	0	0	\N	\N	0	0	0	0	\N	2125-07-19 15:46:38.402469+00	2026-12-25 15:46:38.402469+00	\N	\N
52	11	4	3	acme	12	51	45	0	child	act	ask_chatter	attempted	waiting_for_approval	Run 12 of agent "chatter", waiting_for_approval: Approval 55 awaits a person: add_later	none	{"goal":"Chat."}	\N	{"version":30,"run_id":12}	\N	\N	f	9c1a0de3-d0a3-4392-a4a1-31fdd4604a5c	1	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.396816+00	2026-12-25 15:46:38.400225+00	\N
56	13	2	1	\N	14	\N	48	0	model	act	burner	confirmed	\N	\N	none	\N	\N	{"estimated":true,"finish":"tool_calls"}	\N	\N	f	\N	1	0	\N	\N	1571	0	0	21	\N	\N	2026-12-25 15:46:38.422189+00	2026-12-25 15:46:38.422189+00	2026-12-25 15:46:38.422189+00
57	13	4	4	\N	14	56	49	0	http	act	burn	unknown	server_error	The server answered with status 500: {}	none	{"item":"b","amount":100}	\N	{"version":5,"writes":true,"maybe_done":true}	\N	\N	f	791ed662-6f68-4737-b723-80c13b1fcca3	1	0	\N	{}	0	0	0	0	\N	\N	2026-12-25 15:46:38.422189+00	2026-12-25 15:46:38.428275+00	\N
58	13	4	1	\N	14	57	\N	0	person	resolve	\N	attempted	\N	\N	none	\N	\N	{"kind":"unknown_outcome","risk_tier":"high","request":"Action 57, a call of \\"burn\\", may or may not have happened. The server answered with status 500: {}"}	\N	\N	f	\N	0	0	\N	\N	0	0	0	0	\N	\N	2026-12-25 15:46:38.42995+00	\N	\N
\.


--
-- Data for Name: ceiling; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.ceiling (budget, key, max) FROM stdin;
tokens	keeper	1000000
\.


--
-- Data for Name: definition; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.definition (version, kind, name, spec, created_at, replaced_at) FROM stdin;
1	tool	find	{"server":"office","path":"/find/{item}","method":"GET","input_schema":{"type":"object","required":["item"],"properties":{"item":{"type":"string"},"amount":{"type":"number"}},"additionalProperties":false},"risk":"low","encoding":"query","approval_timeout":"P3D","uses":{}}	2026-12-25 15:46:37.992941+00	\N
2	tool	unbook	{"server":"office","path":"/unbook/{item}","method":"POST","input_schema":{"type":"object","required":["item"],"properties":{"item":{"type":"string"},"amount":{"type":"number"}},"additionalProperties":false},"risk":"high","encoding":"json","approval_timeout":"P3D","uses":{}}	2026-12-25 15:46:37.994587+00	\N
3	tool	book	{"server":"office","path":"/book/{item}","method":"POST","compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","input_schema":{"type":"object","required":["item"],"properties":{"item":{"type":"string"},"amount":{"type":"number"}},"additionalProperties":false},"risk":"low","encoding":"json","approval_timeout":"P3D","uses":{"tool":["unbook","find"]}}	2026-12-25 15:46:37.996758+00	\N
4	tool	risky	{"server":"office","path":"/book/{item}","method":"POST","compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","input_schema":{"type":"object","required":["item"],"properties":{"item":{"type":"string"},"amount":{"type":"number"}},"additionalProperties":false},"risk":"high","encoding":"json","approval_timeout":"P3D","uses":{"tool":["unbook","find"]}}	2026-12-25 15:46:38.004416+00	\N
5	tool	burn	{"server":"office","path":"/book/{item}","method":"POST","input_schema":{"type":"object","required":["item"],"properties":{"item":{"type":"string"},"amount":{"type":"number"}},"additionalProperties":false},"risk":"low","encoding":"json","approval_timeout":"P3D","uses":{}}	2026-12-25 15:46:38.006003+00	\N
6	model	clerk	{"server":"clerk","model":"clerk","max_output_tokens":8192,"uses":{}}	2026-12-25 15:46:38.008238+00	\N
7	agent	helper	{"model":"clerk","tools":["book","risky","burn"],"uses":{"model":["clerk"],"tool":["book","risky","burn"]}}	2026-12-25 15:46:38.012386+00	\N
8	tool	ask_helper	{"agent":"helper","description":"Helps","risk":"low","input_schema":{"type":"object","properties":{"goal":{"type":"string","minLength":1,"description":"The task, with everything needed to do it."}},"required":["goal"],"additionalProperties":false},"approval_timeout":"P3D","uses":{"agent":["helper"]}}	2026-12-25 15:46:38.01627+00	\N
9	agent	agent	{"model":"clerk","tools":["book","risky","burn","ask_helper","replan"],"uses":{"model":["clerk"],"tool":["book","risky","burn","ask_helper","replan"]}}	2026-12-25 15:46:38.017744+00	\N
10	tool	add	{"function":"public.add(integer)","risk":"low","search_path":"public, pg_temp","input_schema":{"type":"object","properties":{"n":{"type":"integer","minimum":-2147483648,"maximum":2147483647}},"required":["n"],"additionalProperties":false},"approval_timeout":"P3D","uses":{}}	2026-12-25 15:46:38.081662+00	\N
11	tool	take	{"function":"public.take()","risk":"low","search_path":"public, pg_temp","input_schema":{"type":"object","properties":{},"additionalProperties":false},"approval_timeout":"P3D","uses":{}}	2026-12-25 15:46:38.083289+00	\N
12	tool	add_later	{"function":"public.add(integer)","risk":"high","approval_timeout":"P100Y","search_path":"public, pg_temp","input_schema":{"type":"object","properties":{"n":{"type":"integer","minimum":-2147483648,"maximum":2147483647}},"required":["n"],"additionalProperties":false},"uses":{}}	2026-12-25 15:46:38.08471+00	\N
13	guard	small	{"function":"public.is_small(integer)","tools":["add"],"message":"Too large.","stage":"before","on_fail":"block","search_path":"public, pg_temp","uses":{"tool":["add"]}}	2026-12-25 15:46:38.088572+00	\N
14	budget	tokens	{"max":10000000,"measure":"tokens","per":["agent"],"period":"P1M","uses":{}}	2026-12-25 15:46:38.092211+00	\N
15	budget	cap	{"max":1000,"measure":"args.amount","tools":["book"],"uses":{"tool":["book"]}}	2026-12-25 15:46:38.093655+00	\N
16	hook	write_back	{"events":["run.completed"],"function":"public.write_back(bigint)","search_path":"public, pg_temp","content":false,"uses":{}}	2026-12-25 15:46:38.101403+00	\N
17	model	keeper	{"replies":[[{"tool":"add","args":{"n":100}},{"tool":"remember","args":{"content":"Tea, not coffee. Čaj, 茶."}},{"tool":"save_artifact","args":{"name":"note","content":"A file."}}],"[\\"Write to ann@example.com.\\"]","[\\"Done.\\"]"],"max_output_tokens":8192,"uses":{}}	2026-12-25 15:46:38.102442+00	\N
18	agent	keeper	{"model":"keeper","tools":["add","add_later","ask_helper","book","burn","find","risky","take","unbook"],"uses":{"model":["keeper"],"tool":["add","add_later","ask_helper","book","burn","find","risky","take","unbook"]}}	2026-12-25 15:46:38.104325+00	2026-12-25 15:46:38.106393+00
19	agent	keeper	{"model":"keeper","tools":["add","remember","save_artifact"],"uses":{"model":["keeper"],"tool":["add","remember","save_artifact"]}}	2026-12-25 15:46:38.106636+00	\N
20	model	openai_chat	{"server":"openai_chat","model":"openai_chat","price":{"input":1,"output":2},"max_output_tokens":8192,"uses":{}}	2026-12-25 15:46:38.247099+00	\N
21	agent	openai_chat	{"model":"openai_chat","tools":["add"],"uses":{"model":["openai_chat"],"tool":["add"]}}	2026-12-25 15:46:38.248677+00	\N
22	model	openai_responses	{"server":"openai_responses","model":"openai_responses","price":{"input":1,"output":2},"max_output_tokens":8192,"uses":{}}	2026-12-25 15:46:38.271667+00	\N
23	agent	openai_responses	{"model":"openai_responses","tools":["add"],"uses":{"model":["openai_responses"],"tool":["add"]}}	2026-12-25 15:46:38.27759+00	\N
24	model	anthropic	{"server":"anthropic","model":"anthropic","price":{"input":1,"output":2},"max_output_tokens":8192,"uses":{}}	2026-12-25 15:46:38.298871+00	\N
25	agent	anthropic	{"model":"anthropic","tools":["add"],"uses":{"model":["anthropic"],"tool":["add"]}}	2026-12-25 15:46:38.300691+00	\N
26	model	talker	{"replies":[{"tool":"take","args":{}},{"tool":"add_later","args":{"n":3}},"Done."],"max_output_tokens":8192,"uses":{}}	2026-12-25 15:46:38.351556+00	\N
27	agent	talker	{"model":"talker","tools":["add","add_later","ask_helper","book","burn","find","risky","take","unbook"],"uses":{"model":["talker"],"tool":["add","add_later","ask_helper","book","burn","find","risky","take","unbook"]}}	2026-12-25 15:46:38.356473+00	\N
28	model	chatter	{"replies":[{"tool":"add_later","args":{"n":4}},"Done."],"max_output_tokens":8192,"uses":{}}	2026-12-25 15:46:38.358933+00	\N
29	agent	chatter	{"model":"chatter","tools":["add","add_later","ask_helper","book","burn","find","risky","take","unbook"],"uses":{"model":["chatter"],"tool":["add","add_later","ask_helper","book","burn","find","risky","take","unbook"]}}	2026-12-25 15:46:38.3648+00	\N
30	tool	ask_chatter	{"agent":"chatter","description":"Chats","risk":"low","input_schema":{"type":"object","properties":{"goal":{"type":"string","minLength":1,"description":"The task, with everything needed to do it."}},"required":["goal"],"additionalProperties":false},"approval_timeout":"P3D","uses":{"agent":["chatter"]}}	2026-12-25 15:46:38.368602+00	\N
31	model	boss	{"replies":[{"tool":"ask_chatter","args":{"goal":"Chat."}},"Done."],"max_output_tokens":8192,"uses":{}}	2026-12-25 15:46:38.36981+00	\N
32	agent	boss	{"model":"boss","tools":["add","add_later","ask_chatter","ask_helper","book","burn","find","risky","take","unbook"],"uses":{"model":["boss"],"tool":["add","add_later","ask_chatter","ask_helper","book","burn","find","risky","take","unbook"]}}	2026-12-25 15:46:38.372698+00	\N
33	model	burner	{"replies":[{"tool":"burn","args":{"item":"b","amount":100}},"Done."],"max_output_tokens":8192,"uses":{}}	2026-12-25 15:46:38.408581+00	\N
34	agent	burner	{"model":"burner","tools":["add","add_later","ask_chatter","ask_helper","book","burn","find","risky","take","unbook"],"uses":{"model":["burner"],"tool":["add","add_later","ask_chatter","ask_helper","book","burn","find","risky","take","unbook"]}}	2026-12-25 15:46:38.416581+00	\N
\.


--
-- Data for Name: event; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.event (run_id, id, type, data, created_at) FROM stdin;
1	1	run.started	{}	2026-12-25 15:46:38.133814+00
1	2	step.running	{"step_id":1,"key":"1"}	2026-12-25 15:46:38.133814+00
1	3	action.intended	{"action_id":2,"tool":"add"}	2026-12-25 15:46:38.133814+00
1	4	action.intended	{"action_id":3,"tool":"remember"}	2026-12-25 15:46:38.133814+00
1	5	action.intended	{"action_id":4,"tool":"save_artifact"}	2026-12-25 15:46:38.133814+00
1	6	action.blocked	{"action_id":2,"tool":"add","reason_code":"guard"}	2026-12-25 15:46:38.142428+00
1	7	action.confirmed	{"action_id":3,"tool":"remember"}	2026-12-25 15:46:38.152647+00
1	8	action.confirmed	{"action_id":4,"tool":"save_artifact"}	2026-12-25 15:46:38.153209+00
1	9	check.failed	{"check_id":7,"criterion":"No PII"}	2026-12-25 15:46:38.155651+00
1	10	step.passed	{"step_id":1,"key":"1"}	2026-12-25 15:46:38.164743+00
1	11	run.completed	{"status":"completed"}	2026-12-25 15:46:38.164743+00
2	12	run.started	{}	2026-12-25 15:46:38.173557+00
2	13	plan.set	{"version":1,"steps":3}	2026-12-25 15:46:38.173557+00
2	14	step.running	{"step_id":2,"key":"a"}	2026-12-25 15:46:38.173557+00
2	15	action.intended	{"action_id":13,"tool":"book"}	2026-12-25 15:46:38.180842+00
2	16	action.attempted	{"action_id":13,"tool":"book"}	2026-12-25 15:46:38.181569+00
2	17	action.confirmed	{"action_id":13,"tool":"book"}	2026-12-25 15:46:38.189611+00
2	18	step.passed	{"step_id":2,"key":"a"}	2026-12-25 15:46:38.195634+00
2	19	step.running	{"step_id":3,"key":"b"}	2026-12-25 15:46:38.195634+00
3	20	run.started	{}	2026-12-25 15:46:38.198961+00
3	21	step.running	{"step_id":5,"key":"1"}	2026-12-25 15:46:38.198961+00
3	22	action.intended	{"action_id":17,"tool":"book"}	2026-12-25 15:46:38.204862+00
3	23	action.attempted	{"action_id":17,"tool":"book"}	2026-12-25 15:46:38.205491+00
3	24	action.confirmed	{"action_id":17,"tool":"book"}	2026-12-25 15:46:38.214737+00
3	25	step.passed	{"step_id":5,"key":"1"}	2026-12-25 15:46:38.216623+00
3	26	run.completed	{"status":"completed"}	2026-12-25 15:46:38.216623+00
2	27	step.passed	{"step_id":3,"key":"b"}	2026-12-25 15:46:38.220753+00
2	28	step.running	{"step_id":4,"key":"c"}	2026-12-25 15:46:38.220753+00
2	29	action.intended	{"action_id":21,"tool":"unbook"}	2026-12-25 15:46:38.225961+00
2	30	run.compensating	{"status":"compensating","reason_code":"invalid_request"}	2026-12-25 15:46:38.225961+00
2	31	action.attempted	{"action_id":21,"tool":"unbook"}	2026-12-25 15:46:38.227544+00
2	32	action.confirmed	{"action_id":21,"tool":"unbook"}	2026-12-25 15:46:38.229956+00
2	33	action.intended	{"action_id":22,"tool":"find"}	2026-12-25 15:46:38.229956+00
2	34	action.attempted	{"action_id":22,"tool":"find"}	2026-12-25 15:46:38.230557+00
2	35	action.confirmed	{"action_id":22,"tool":"find"}	2026-12-25 15:46:38.233127+00
2	36	action.compensated	{"action_id":17,"tool":"book"}	2026-12-25 15:46:38.233127+00
2	37	action.intended	{"action_id":23,"tool":"unbook"}	2026-12-25 15:46:38.233127+00
2	38	action.attempted	{"action_id":23,"tool":"unbook"}	2026-12-25 15:46:38.234434+00
2	39	action.confirmed	{"action_id":23,"tool":"unbook"}	2026-12-25 15:46:38.236245+00
2	40	action.intended	{"action_id":24,"tool":"find"}	2026-12-25 15:46:38.236245+00
2	41	action.attempted	{"action_id":24,"tool":"find"}	2026-12-25 15:46:38.23675+00
2	42	action.confirmed	{"action_id":24,"tool":"find"}	2026-12-25 15:46:38.238391+00
2	43	action.compensated	{"action_id":13,"tool":"book"}	2026-12-25 15:46:38.238391+00
2	44	step.compensated	{"step_id":2,"key":"a"}	2026-12-25 15:46:38.238391+00
2	45	step.compensated	{"step_id":3,"key":"b"}	2026-12-25 15:46:38.238391+00
2	46	step.failed	{"step_id":4,"key":"c"}	2026-12-25 15:46:38.238391+00
2	47	run.failed	{"status":"failed","reason_code":"invalid_request"}	2026-12-25 15:46:38.238391+00
4	48	run.started	{}	2026-12-25 15:46:38.256786+00
4	49	step.running	{"step_id":6,"key":"1"}	2026-12-25 15:46:38.256786+00
4	50	action.intended	{"action_id":26,"tool":"add"}	2026-12-25 15:46:38.259507+00
4	51	action.confirmed	{"action_id":26,"tool":"add"}	2026-12-25 15:46:38.261592+00
4	52	action.intended	{"action_id":28,"tool":"add"}	2026-12-25 15:46:38.266843+00
4	53	action.confirmed	{"action_id":28,"tool":"add"}	2026-12-25 15:46:38.267815+00
5	54	run.started	{}	2026-12-25 15:46:38.286288+00
5	55	step.running	{"step_id":7,"key":"1"}	2026-12-25 15:46:38.286288+00
5	56	action.intended	{"action_id":31,"tool":"add"}	2026-12-25 15:46:38.291561+00
5	57	action.confirmed	{"action_id":31,"tool":"add"}	2026-12-25 15:46:38.293145+00
5	58	action.intended	{"action_id":33,"tool":"add"}	2026-12-25 15:46:38.295456+00
5	59	action.confirmed	{"action_id":33,"tool":"add"}	2026-12-25 15:46:38.296235+00
6	60	run.started	{}	2026-12-25 15:46:38.305209+00
6	61	step.running	{"step_id":8,"key":"1"}	2026-12-25 15:46:38.305209+00
6	62	action.intended	{"action_id":36,"tool":"add"}	2026-12-25 15:46:38.308462+00
6	63	action.confirmed	{"action_id":36,"tool":"add"}	2026-12-25 15:46:38.309471+00
6	64	action.intended	{"action_id":38,"tool":"add"}	2026-12-25 15:46:38.31175+00
6	65	action.confirmed	{"action_id":38,"tool":"add"}	2026-12-25 15:46:38.312642+00
7	66	run.started	{}	2026-12-25 15:46:38.320411+00
7	67	plan.set	{"version":1,"steps":1}	2026-12-25 15:46:38.320411+00
7	68	step.running	{"step_id":9,"key":"d"}	2026-12-25 15:46:38.320411+00
7	69	action.intended	{"action_id":41,"tool":"book"}	2026-12-25 15:46:38.323607+00
7	70	action.attempted	{"action_id":41,"tool":"book"}	2026-12-25 15:46:38.325342+00
8	71	run.started	{}	2026-12-25 15:46:38.32892+00
8	72	plan.set	{"version":1,"steps":1}	2026-12-25 15:46:38.32892+00
8	73	step.running	{"step_id":10,"key":"c"}	2026-12-25 15:46:38.32892+00
8	74	action.intended	{"action_id":43,"tool":"book"}	2026-12-25 15:46:38.330941+00
8	75	action.attempted	{"action_id":43,"tool":"book"}	2026-12-25 15:46:38.3324+00
8	76	action.confirmed	{"action_id":43,"tool":"book"}	2026-12-25 15:46:38.335693+00
8	77	step.passed	{"step_id":10,"key":"c"}	2026-12-25 15:46:38.338121+00
8	78	run.completed	{"status":"completed"}	2026-12-25 15:46:38.338121+00
9	79	run.message	{"message":"The office has moved."}	2026-12-25 15:46:38.347065+00
10	80	run.started	{}	2026-12-25 15:46:38.379663+00
10	81	step.running	{"step_id":11,"key":"1"}	2026-12-25 15:46:38.379663+00
10	82	action.intended	{"action_id":47,"tool":"take"}	2026-12-25 15:46:38.379663+00
10	83	action.confirmed	{"action_id":47,"tool":"take"}	2026-12-25 15:46:38.386259+00
10	84	action.intended	{"action_id":49,"tool":"add_later"}	2026-12-25 15:46:38.386627+00
10	85	approval.pending	{"approval_id":50,"kind":"action","tool":"add_later"}	2026-12-25 15:46:38.389131+00
10	86	run.waiting	{"status":"waiting_for_approval","reason_code":"action"}	2026-12-25 15:46:38.389724+00
11	87	run.started	{}	2026-12-25 15:46:38.396816+00
11	88	step.running	{"step_id":12,"key":"1"}	2026-12-25 15:46:38.396816+00
11	89	action.intended	{"action_id":52,"tool":"ask_chatter"}	2026-12-25 15:46:38.396816+00
11	90	action.attempted	{"action_id":52,"tool":"ask_chatter"}	2026-12-25 15:46:38.400225+00
12	91	run.started	{}	2026-12-25 15:46:38.400803+00
12	92	step.running	{"step_id":13,"key":"1"}	2026-12-25 15:46:38.400803+00
12	93	action.intended	{"action_id":54,"tool":"add_later"}	2026-12-25 15:46:38.400803+00
12	94	approval.pending	{"approval_id":55,"kind":"action","tool":"add_later"}	2026-12-25 15:46:38.402469+00
12	95	run.waiting	{"status":"waiting_for_approval","reason_code":"action"}	2026-12-25 15:46:38.403827+00
11	96	run.waiting	{"status":"waiting_for_approval","reason_code":"child"}	2026-12-25 15:46:38.404865+00
13	97	run.started	{}	2026-12-25 15:46:38.422189+00
13	98	step.running	{"step_id":14,"key":"1"}	2026-12-25 15:46:38.422189+00
13	99	action.intended	{"action_id":57,"tool":"burn"}	2026-12-25 15:46:38.422189+00
13	100	action.attempted	{"action_id":57,"tool":"burn"}	2026-12-25 15:46:38.428275+00
13	101	action.unknown	{"action_id":57,"tool":"burn","reason_code":"server_error"}	2026-12-25 15:46:38.42995+00
13	102	run.unresolved	{"status":"unresolved","reason_code":"unknown_outcome"}	2026-12-25 15:46:38.42995+00
\.


--
-- Data for Name: inbox; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.inbox (run_id, id, command) FROM stdin;
\.


--
-- Data for Name: lease; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.lease (resource, tenant_id, run_id, expires_at) FROM stdin;
desk	acme	10	2126-12-25 15:46:38.385824+00
\.


--
-- Data for Name: memory; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.memory (id, role, role_id, tenant_id, user_id, run_id, content, created_at) FROM stdin;
1	alice	alice	\N	ann	1	Tea, not coffee. Čaj, 茶.	2026-12-25 15:46:38.147909+00
\.


--
-- Data for Name: message; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.message (run_id, id, version, step_id, call_id, role, purpose, content, tool_calls, native, origin, prefix, created_at) FROM stdin;
1	1	2	1	\N	user	brief	Go.\n\nYour work will be checked against these criteria:\n- The answer is JSON that matches the schema\n- No PII\n\nGive the answer as JSON alone, in this schema:\n{}	\N	\N	\N	\N	2026-12-25 15:46:38.133814+00
1	2	2	1	1	assistant	reply		[{"id":"call_1_1","name":"add","arguments":"{\\"n\\":100}"},{"id":"call_1_2","name":"remember","arguments":"{\\"content\\":\\"Tea, not coffee. Čaj, 茶.\\"}"},{"id":"call_1_3","name":"save_artifact","arguments":"{\\"name\\":\\"note\\",\\"content\\":\\"A file.\\"}"}]	\N	keeper	5222515418320276822	2026-12-25 15:46:38.133814+00
1	3	5	1	2	tool	error	Error: the call was blocked, and nothing was changed. Refused by guard "small": Too large.	\N	\N	\N	\N	2026-12-25 15:46:38.153369+00
1	4	5	1	3	tool	result	\N	\N	\N	\N	\N	2026-12-25 15:46:38.153369+00
1	5	5	1	4	tool	result	\N	\N	\N	\N	\N	2026-12-25 15:46:38.153369+00
1	6	5	1	5	assistant	reply	["Write to ann@example.com."]	\N	\N	keeper	5184670740571649784	2026-12-25 15:46:38.153369+00
1	7	6	1	7	user	repair	These checks failed:\n- No PII\n  Evidence: [{"kind":"email","text":"a**@*******.***"}]\n\nMend only these, and leave the rest as it is. Write the whole answer anew, changed so that it passes them.	\N	\N	\N	\N	2026-12-25 15:46:38.155931+00
1	8	6	1	8	assistant	reply	["Done."]	\N	\N	keeper	6486029439314448142	2026-12-25 15:46:38.155931+00
2	9	2	2	\N	user	brief	Go.\n\nThe plan:\na. book a (running)\nb. book b (pending)\nc. crash (pending)\n\nDo this step now, and no other. Then reply with its result.\na. book a	\N	\N	\N	\N	2026-12-25 15:46:38.173557+00
2	10	3	2	12	assistant	reply		[{"id":"call_0_0","name":"book","arguments":"{\\"item\\": \\"a\\", \\"amount\\": 100}"}]	{"openai_chat":{"role":"assistant","tool_calls":[{"id":"call_0_0","type":"function","function":{"name":"book","arguments":"{\\"item\\": \\"a\\", \\"amount\\": 100}"}}]}}	clerk/clerk	-4935129350583040059	2026-12-25 15:46:38.180842+00
2	11	5	2	13	tool	result	\N	\N	\N	\N	\N	2026-12-25 15:46:38.189611+00
2	12	6	2	14	assistant	reply	Done.	\N	{"openai_chat":{"role":"assistant","content":"Done."}}	clerk/clerk	4550187857964126688	2026-12-25 15:46:38.195634+00
2	13	6	3	\N	user	brief	Go.\n\nThe plan:\na. book a (passed)\nb. book b (running)\nc. crash (pending)\n\nResults of the steps that this one builds on:\na: Done.\n\nDo this step now, and no other. Then reply with its result.\nb. book b	\N	\N	\N	\N	2026-12-25 15:46:38.195634+00
3	14	2	5	\N	user	brief	Go.\n\nThe plan:\na. book a (passed)\nb. book b (running)\nc. crash (pending)\n\nResults of the steps that this one builds on:\na: Done.\n\nDo this step now, and no other. Then reply with its result.\nb. book b	\N	\N	\N	\N	2026-12-25 15:46:38.198961+00
3	15	3	5	16	assistant	reply		[{"id":"call_2_0","name":"book","arguments":"{\\"item\\": \\"b\\", \\"amount\\": 100}"}]	{"openai_chat":{"role":"assistant","tool_calls":[{"id":"call_2_0","type":"function","function":{"name":"book","arguments":"{\\"item\\": \\"b\\", \\"amount\\": 100}"}}]}}	clerk/clerk	-4726810472837659634	2026-12-25 15:46:38.204862+00
3	16	5	5	17	tool	result	\N	\N	\N	\N	\N	2026-12-25 15:46:38.214737+00
3	17	6	5	18	assistant	reply	Done.	\N	{"openai_chat":{"role":"assistant","content":"Done."}}	clerk/clerk	6375363575116187153	2026-12-25 15:46:38.216623+00
2	18	8	4	\N	user	brief	Go.\n\nChanges already made, from the record (book: 2). Do not make them again:\n- book {"item":"a","amount":100}: {"item":"a","amount":100}\n- book {"item":"b","amount":100}: {"item":"b","amount":100}\n\nThe plan:\na. book a (passed)\nb. book b (passed)\nc. crash (running)\n\nResults of earlier steps:\na: Done.\n\nResults of the steps that this one builds on:\nb: Done.\n\nDo this step now. It is the last: your reply is the final answer.\nc. crash	\N	\N	\N	\N	2026-12-25 15:46:38.220753+00
4	19	2	6	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-25 15:46:38.256786+00
4	20	3	6	25	assistant	reply		[{"id":"call_4_0","name":"add","arguments":"{\\"n\\": 1}"}]	{"openai_chat":{"role":"assistant","reasoning_content":"","tool_calls":[{"id":"call_4_0","type":"function","function":{"name":"add","arguments":"{\\"n\\": 1}"},"extra_content":{"google":{"thought_signature":"c2lnbmVk+4/=="}}}]}}	openai_chat/openai_chat	-8324425131532024584	2026-12-25 15:46:38.259507+00
4	21	4	6	26	tool	result	\N	\N	\N	\N	\N	2026-12-25 15:46:38.2619+00
4	22	5	6	27	assistant	reply		[{"id":"call_5_0","name":"add","arguments":"{\\"n\\": 2}"}]	{"openai_chat":{"role":"assistant","reasoning_content":"","tool_calls":[{"id":"call_5_0","type":"function","function":{"name":"add","arguments":"{\\"n\\": 2}"},"extra_content":{"google":{"thought_signature":"c2lnbmVk+5/=="}}}]}}	openai_chat/openai_chat	4857746421661118199	2026-12-25 15:46:38.266843+00
4	23	6	6	28	tool	result	\N	\N	\N	\N	\N	2026-12-25 15:46:38.268879+00
5	24	2	7	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-25 15:46:38.286288+00
5	25	3	7	30	assistant	reply		[{"id":"call_6_0","name":"add","arguments":"{\\"n\\": 1}"}]	{"openai_responses":[{"type":"reasoning","id":"rs_c2lnbmVk+6/==","summary":[],"encrypted_content":"c2lnbmVk+6/=="},{"type":"function_call","call_id":"call_6_0","name":"add","arguments":"{\\"n\\": 1}"}]}	openai_responses/openai_responses	-5469822653388250020	2026-12-25 15:46:38.291561+00
5	26	4	7	31	tool	result	\N	\N	\N	\N	\N	2026-12-25 15:46:38.293556+00
5	27	5	7	32	assistant	reply		[{"id":"call_7_0","name":"add","arguments":"{\\"n\\": 2}"}]	{"openai_responses":[{"type":"reasoning","id":"rs_c2lnbmVk+7/==","summary":[],"encrypted_content":"c2lnbmVk+7/=="},{"type":"function_call","call_id":"call_7_0","name":"add","arguments":"{\\"n\\": 2}"}]}	openai_responses/openai_responses	527866290717841569	2026-12-25 15:46:38.295456+00
5	28	6	7	33	tool	result	\N	\N	\N	\N	\N	2026-12-25 15:46:38.296542+00
6	29	2	8	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-25 15:46:38.305209+00
6	30	3	8	35	assistant	reply		[{"id":"call_8_0","name":"add","arguments":"{\\"n\\":1}"}]	{"anthropic":[{"type":"thinking","thinking":"","signature":"c2lnbmVk+8/=="},{"type":"tool_use","id":"call_8_0","name":"add","input":{"n":1}}]}	anthropic/anthropic	8836944983247843612	2026-12-25 15:46:38.308462+00
6	31	4	8	36	tool	result	\N	\N	\N	\N	\N	2026-12-25 15:46:38.309803+00
6	32	5	8	37	assistant	reply		[{"id":"call_9_0","name":"add","arguments":"{\\"n\\":2}"}]	{"anthropic":[{"type":"thinking","thinking":"","signature":"c2lnbmVk+9/=="},{"type":"tool_use","id":"call_9_0","name":"add","input":{"n":2}}]}	anthropic/anthropic	6918169588171482348	2026-12-25 15:46:38.31175+00
6	33	6	8	38	tool	result	\N	\N	\N	\N	\N	2026-12-25 15:46:38.312912+00
7	34	2	9	\N	user	brief	Go.\n\nThe plan:\nd. book d (running)\n\nDo this step now. It is the last: your reply is the final answer.\nd. book d	\N	\N	\N	\N	2026-12-25 15:46:38.320411+00
7	35	3	9	40	assistant	reply		[{"id":"call_10_0","name":"book","arguments":"{\\"item\\": \\"d\\", \\"amount\\": 100}"}]	{"openai_chat":{"role":"assistant","tool_calls":[{"id":"call_10_0","type":"function","function":{"name":"book","arguments":"{\\"item\\": \\"d\\", \\"amount\\": 100}"}}]}}	clerk/clerk	-4935129350583040082	2026-12-25 15:46:38.323607+00
8	36	2	10	\N	user	brief	Go.\n\nThe plan:\nc. book c (running)\n\nDo this step now. It is the last: your reply is the final answer.\nc. book c	\N	\N	\N	\N	2026-12-25 15:46:38.32892+00
8	37	3	10	42	assistant	reply		[{"id":"call_11_0","name":"book","arguments":"{\\"item\\": \\"c\\", \\"amount\\": 100}"}]	{"openai_chat":{"role":"assistant","tool_calls":[{"id":"call_11_0","type":"function","function":{"name":"book","arguments":"{\\"item\\": \\"c\\", \\"amount\\": 100}"}}]}}	clerk/clerk	-4935129350583040096	2026-12-25 15:46:38.330941+00
8	38	5	10	43	tool	result	\N	\N	\N	\N	\N	2026-12-25 15:46:38.335693+00
8	39	6	10	44	assistant	reply	Done.	\N	{"openai_chat":{"role":"assistant","content":"Done."}}	clerk/clerk	1217946346175025476	2026-12-25 15:46:38.338121+00
10	40	2	11	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-25 15:46:38.379663+00
10	41	2	11	46	assistant	reply		[{"id":"call_1_1","name":"take","arguments":"{}"}]	\N	talker	5402732403263993502	2026-12-25 15:46:38.379663+00
10	42	3	11	47	tool	result	\N	\N	\N	\N	\N	2026-12-25 15:46:38.386627+00
10	43	3	11	48	assistant	reply		[{"id":"call_2_1","name":"add_later","arguments":"{\\"n\\":3}"}]	\N	talker	-2334206423390090246	2026-12-25 15:46:38.386627+00
11	44	2	12	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-25 15:46:38.396816+00
11	45	2	12	51	assistant	reply		[{"id":"call_1_1","name":"ask_chatter","arguments":"{\\"goal\\":\\"Chat.\\"}"}]	\N	boss	3275590836417729547	2026-12-25 15:46:38.396816+00
12	46	2	13	\N	user	brief	Chat.	\N	\N	\N	\N	2026-12-25 15:46:38.400803+00
12	47	2	13	53	assistant	reply		[{"id":"call_1_1","name":"add_later","arguments":"{\\"n\\":4}"}]	\N	chatter	4845561477072893967	2026-12-25 15:46:38.400803+00
13	48	2	14	\N	user	brief	Go.	\N	\N	\N	\N	2026-12-25 15:46:38.422189+00
13	49	2	14	56	assistant	reply		[{"id":"call_1_1","name":"burn","arguments":"{\\"item\\":\\"b\\",\\"amount\\":100}"}]	\N	burner	-8920078692705411081	2026-12-25 15:46:38.422189+00
\.


--
-- Data for Name: run; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.run (id, version, agent, agent_version, tool_versions, role, role_id, started_by, started_by_id, tenant_id, user_id, task_id, thread_id, parent_id, parent_call_id, root_id, depth, outer_accounts, approved_calls, contract, settings, thread_pending, continues, inherited, news, replan, stop_status, stop_code, stop_reason, stop_step_id, stop_compensates, status, reason_code, reason, answer, output, tokens, cost, tool_calls, active_ms, active_since, retried_after, origin, restored, created_at, started_at, finished_at) FROM stdin;
1	7	keeper	19	{"add":10,"remember":0,"save_artifact":0}	alice	alice	alice	alice	\N	ann	1	\N	\N	\N	1	0	\N	\N	{"task_id":"1","user_id":"ann","user_goal":"Go.","output_schema":{},"success_criteria":[{"text":"No PII","no_pii":true}],"budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"app.region":"north"}	\N	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	["Done."]	["Done."]	4371	\N	3	32	\N	0	212758354533139	f	2026-12-25 15:46:38.109907+00	2026-12-25 15:46:38.133814+00	2026-12-25 15:46:38.164743+00
2	17	agent	9	{"book":3,"risky":4,"burn":5,"ask_helper":8,"replan":0}	postgres	postgres	postgres	postgres	\N	\N	\N	\N	\N	\N	2	0	\N	\N	{"user_goal":"Go.","plan":[{"id":"a","step":"book a","after":[]},{"id":"b","step":"book b","after":["a"],"agent":"helper"},{"id":"c","step":"crash","after":["b"]}],"budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	\N	\N	\N	\N	\N	\N	failed	invalid_request	HTTP 400: The stub was told to fail.	4	t	failed	invalid_request	HTTP 400: The stub was told to fail.	\N	\N	687	\N	5	61	\N	0	212758354533139	f	2026-12-25 15:46:38.171825+00	2026-12-25 15:46:38.173557+00	2026-12-25 15:46:38.238391+00
12	3	chatter	29	{"add":10,"add_later":12,"ask_helper":8,"book":3,"burn":5,"find":1,"risky":4,"take":11,"unbook":2}	alice	alice	alice	alice	acme	\N	\N	\N	11	52	11	1	[{"budget":"run.max_tokens","key":"11","quantity":"tokens","run":11},{"budget":"run.max_model_calls","key":"11","quantity":"model_calls","run":11},{"budget":"run.max_tool_calls","key":"11","quantity":"tool_calls","run":11}]	\N	{"tenant_id":"acme","user_goal":"Chat.","budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"app.region":"north"}	\N	\N	\N	\N	\N	queued	\N	\N	\N	f	waiting_for_approval	action	Approval 55 awaits a person: add_later	\N	\N	1463	\N	1	4	\N	0	212758354533139	f	2026-12-25 15:46:38.399907+00	2026-12-25 15:46:38.400803+00	\N
3	6	helper	7	{"book":3,"risky":4,"burn":5}	postgres	postgres	postgres	postgres	\N	\N	\N	\N	2	15	2	1	[{"budget":"run.max_tokens","key":"2","quantity":"tokens","run":2},{"budget":"run.max_model_calls","key":"2","quantity":"model_calls","run":2},{"budget":"run.max_tool_calls","key":"2","quantity":"tool_calls","run":2}]	[]	{"user_goal":"Go.\\n\\nThe plan:\\na. book a (passed)\\nb. book b (running)\\nc. crash (pending)\\n\\nResults of the steps that this one builds on:\\na: Done.\\n\\nDo this step now, and no other. Then reply with its result.\\nb. book b","budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	\N	\N	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	Done.	\N	423	\N	1	11	\N	0	212758354533139	f	2026-12-25 15:46:38.196377+00	2026-12-25 15:46:38.198961+00	2026-12-25 15:46:38.216623+00
4	5	openai_chat	21	{"add":10}	alice	alice	alice	alice	\N	\N	\N	\N	\N	\N	4	0	\N	\N	{"user_goal":"Go.","budget":{"max_cost":5,"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"app.region":"north"}	\N	\N	\N	\N	\N	queued	\N	\N	\N	f	running	\N	\N	\N	\N	126	0.000134	2	0	2026-12-25 15:46:38.256786+00	0	212758354533139	f	2026-12-25 15:46:38.252792+00	2026-12-25 15:46:38.256786+00	\N
5	5	openai_responses	23	{"add":10}	alice	alice	alice	alice	\N	\N	\N	\N	\N	\N	5	0	\N	\N	{"user_goal":"Go.","budget":{"max_cost":5,"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"app.region":"north"}	\N	\N	\N	\N	\N	queued	\N	\N	\N	f	running	\N	\N	\N	\N	126	0.000134	2	0	2026-12-25 15:46:38.286288+00	0	212758354533139	f	2026-12-25 15:46:38.280866+00	2026-12-25 15:46:38.286288+00	\N
6	5	anthropic	25	{"add":10}	alice	alice	alice	alice	\N	\N	\N	\N	\N	\N	6	0	\N	\N	{"user_goal":"Go.","budget":{"max_cost":5,"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"app.region":"north"}	\N	\N	\N	\N	\N	queued	\N	\N	\N	f	running	\N	\N	\N	\N	126	0.000134	2	0	2026-12-25 15:46:38.305209+00	0	212758354533139	f	2026-12-25 15:46:38.301999+00	2026-12-25 15:46:38.305209+00	\N
7	3	agent	9	{"book":3,"risky":4,"burn":5,"ask_helper":8,"replan":0}	postgres	postgres	postgres	postgres	\N	\N	\N	\N	\N	\N	7	0	\N	\N	{"user_goal":"Go.","budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3},"plan":[{"id":"d","step":"book d","after":[]}]}	\N	\N	\N	\N	\N	\N	queued	\N	\N	\N	f	running	\N	\N	\N	\N	328	\N	1	0	2026-12-25 15:46:38.320411+00	0	212758354533139	f	2026-12-25 15:46:38.314963+00	2026-12-25 15:46:38.320411+00	\N
8	6	agent	9	{"book":3,"risky":4,"burn":5,"ask_helper":8,"replan":0}	postgres	postgres	postgres	postgres	\N	\N	\N	\N	\N	\N	8	0	\N	\N	{"user_goal":"Go.","budget":{"max_runtime_minutes":50000000,"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_retries":5,"max_repairs":2,"max_replans":3},"plan":[{"id":"c","step":"book c","after":[]}]}	\N	\N	\N	\N	\N	\N	completed	\N	\N	\N	t	completed	\N	\N	Done.	\N	671	\N	1	10	\N	0	212758354533139	f	2026-12-25 15:46:38.327197+00	2026-12-25 15:46:38.32892+00	2026-12-25 15:46:38.338121+00
9	2	agent	9	{"book":3,"risky":4,"burn":5,"ask_helper":8,"replan":0}	postgres	postgres	postgres	postgres	\N	\N	\N	\N	\N	\N	9	0	\N	\N	{"user_goal":"Go.","start_at":"2999-01-01T00:00:00+00:00","continues":8,"budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	\N	\N	8	{"steps":[{"spec":{"id":"c","step":"book c","after":[]},"output":"Done."}],"given":[{"id":"c","step":"book c","after":[]}],"goals":["Go."],"effects":[{"action":43,"run":8,"tool":"book","args":{"item":"c","amount":100},"result":{"item":"c","amount":100},"idempotency_key":"20dc41b8-b43b-441d-ba69-ef8b0185d316","role_id":10,"role":"postgres","origin":212758354533139,"compensate":"unbook","reconcile":"find","confirmed_if":"$.stands == true","failed_if":"$.stands == false","charged":[{"budget":"cap","key":"","quantity":"other","amount":100}],"step":"c"}]}	["The office has moved."]	\N	queued	\N	\N	\N	f	queued	\N	\N	\N	\N	0	\N	0	0	\N	0	212758354533139	f	2026-12-25 15:46:38.345154+00	\N	\N
10	4	talker	27	{"add":10,"add_later":12,"ask_helper":8,"book":3,"burn":5,"find":1,"risky":4,"take":11,"unbook":2}	alice	alice	alice	alice	acme	\N	\N	t	\N	\N	10	0	\N	\N	{"tenant_id":"acme","thread_id":"t","user_goal":"Go.","budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"app.region":"north"}	\N	\N	\N	\N	\N	queued	\N	\N	\N	f	waiting_for_approval	action	Approval 50 awaits a person: add_later	\N	\N	2971	\N	2	11	\N	0	212758354533139	f	2026-12-25 15:46:38.375928+00	2026-12-25 15:46:38.379663+00	\N
11	4	boss	32	{"add":10,"add_later":12,"ask_chatter":30,"ask_helper":8,"book":3,"burn":5,"find":1,"risky":4,"take":11,"unbook":2}	alice	alice	alice	alice	acme	\N	\N	t	\N	\N	11	0	\N	\N	{"tenant_id":"acme","thread_id":"t","user_goal":"Go.","budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	{"app.region":"north"}	[{"message_id":43,"ordinal":0,"tool":"add_later","args":{"n":3},"status":"intended","reason":null,"result":null}]	\N	\N	\N	\N	queued	\N	\N	\N	f	waiting_for_approval	child	Run 12 of agent "chatter", waiting_for_approval: Approval 55 awaits a person: add_later	\N	\N	1738	\N	1	9	\N	0	212758354533139	f	2026-12-25 15:46:38.393222+00	2026-12-25 15:46:38.396816+00	\N
13	4	burner	34	{"add":10,"add_later":12,"ask_chatter":30,"ask_helper":8,"book":3,"burn":5,"find":1,"risky":4,"take":11,"unbook":2}	postgres	postgres	postgres	postgres	\N	\N	\N	\N	\N	\N	13	0	\N	\N	{"user_goal":"Go.","budget":{"max_tokens":2000000,"max_tool_calls":200,"max_model_calls":100,"max_runtime_minutes":60,"max_retries":5,"max_repairs":2,"max_replans":3}}	\N	\N	\N	\N	\N	\N	queued	\N	\N	\N	f	unresolved	unknown_outcome	Action 57, a call of "burn", may or may not have happened. The server answered with status 500: {}	\N	\N	1592	\N	1	8	\N	0	212758354533139	f	2026-12-25 15:46:38.42008+00	2026-12-25 15:46:38.422189+00	\N
\.


--
-- Data for Name: step; Type: TABLE DATA; Schema: harness; Owner: postgres
--

COPY harness.step (id, run_id, version, plan_version, spec, is_final, status, retry_count, input, output, started_at, finished_at) FROM stdin;
1	1	7	1	{"id":"1","step":"Go.","after":[]}	t	passed	1	\N	["Done."]	2026-12-25 15:46:38.133814+00	2026-12-25 15:46:38.164743+00
5	3	6	1	{"id":"1","step":"Go.\\n\\nThe plan:\\na. book a (passed)\\nb. book b (running)\\nc. crash (pending)\\n\\nResults of the steps that this one builds on:\\na: Done.\\n\\nDo this step now, and no other. Then reply with its result.\\nb. book b","after":[]}	t	passed	0	\N	"Done."	2026-12-25 15:46:38.198961+00	2026-12-25 15:46:38.216623+00
2	2	17	1	{"id":"a","step":"book a","after":[]}	f	compensated	0	\N	"Done."	2026-12-25 15:46:38.173557+00	2026-12-25 15:46:38.238391+00
3	2	17	1	{"id":"b","step":"book b","after":["a"],"agent":"helper"}	f	compensated	0	{"a":"Done."}	"Done."	2026-12-25 15:46:38.195634+00	2026-12-25 15:46:38.238391+00
4	2	17	1	{"id":"c","step":"crash","after":["b"]}	t	failed	0	{"b":"Done."}	\N	2026-12-25 15:46:38.220753+00	2026-12-25 15:46:38.238391+00
6	4	2	1	{"id":"1","step":"Go.","after":[]}	t	running	0	\N	\N	2026-12-25 15:46:38.256786+00	\N
7	5	2	1	{"id":"1","step":"Go.","after":[]}	t	running	0	\N	\N	2026-12-25 15:46:38.286288+00	\N
8	6	2	1	{"id":"1","step":"Go.","after":[]}	t	running	0	\N	\N	2026-12-25 15:46:38.305209+00	\N
9	7	2	1	{"id":"d","step":"book d","after":[]}	t	running	0	\N	\N	2026-12-25 15:46:38.320411+00	\N
10	8	6	1	{"id":"c","step":"book c","after":[]}	t	passed	0	\N	"Done."	2026-12-25 15:46:38.32892+00	2026-12-25 15:46:38.338121+00
11	10	2	1	{"id":"1","step":"Go.","after":[]}	t	running	0	\N	\N	2026-12-25 15:46:38.379663+00	\N
12	11	2	1	{"id":"1","step":"Go.","after":[]}	t	running	0	\N	\N	2026-12-25 15:46:38.396816+00	\N
13	12	2	1	{"id":"1","step":"Chat.","after":[]}	t	running	0	\N	\N	2026-12-25 15:46:38.400803+00	\N
14	13	2	1	{"id":"1","step":"Go.","after":[]}	t	running	0	\N	\N	2026-12-25 15:46:38.422189+00	\N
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
\.


--
-- Data for Name: written_back; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.written_back (run_id) FROM stdin;
1
3
8
\.


--
-- Name: call_id; Type: SEQUENCE SET; Schema: harness; Owner: postgres
--

SELECT pg_catalog.setval('harness.call_id', 58, true);


--
-- Name: definition_version; Type: SEQUENCE SET; Schema: harness; Owner: postgres
--

SELECT pg_catalog.setval('harness.definition_version', 34, true);


--
-- Name: event_id; Type: SEQUENCE SET; Schema: harness; Owner: postgres
--

SELECT pg_catalog.setval('harness.event_id', 102, true);


--
-- Name: inbox_id; Type: SEQUENCE SET; Schema: harness; Owner: postgres
--

SELECT pg_catalog.setval('harness.inbox_id', 2, true);


--
-- Name: memory_id; Type: SEQUENCE SET; Schema: harness; Owner: postgres
--

SELECT pg_catalog.setval('harness.memory_id', 1, true);


--
-- Name: message_id; Type: SEQUENCE SET; Schema: harness; Owner: postgres
--

SELECT pg_catalog.setval('harness.message_id', 49, true);


--
-- Name: run_id; Type: SEQUENCE SET; Schema: harness; Owner: postgres
--

SELECT pg_catalog.setval('harness.run_id', 13, true);


--
-- Name: step_id; Type: SEQUENCE SET; Schema: harness; Owner: postgres
--

SELECT pg_catalog.setval('harness.step_id', 14, true);


--
-- Name: SCHEMA harness; Type: ACL; Schema: -; Owner: postgres
--

GRANT USAGE ON SCHEMA harness TO alice;


--
-- Name: FUNCTION any_json_in(cstring); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.any_json_in(cstring) TO alice;


--
-- Name: FUNCTION any_json_out(harness.any_json); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.any_json_out(harness.any_json) TO alice;


--
-- Name: FUNCTION answer(approval bigint, text text, actor text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.answer(approval bigint, text text, actor text) TO alice;


--
-- Name: FUNCTION approve(approval bigint, comment text, args harness.any_json, actor text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.approve(approval bigint, comment text, args harness.any_json, actor text) TO alice;


--
-- Name: FUNCTION call_tool(tool text, args harness.any_json, contract harness.any_json); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.call_tool(tool text, args harness.any_json, contract harness.any_json) TO alice;


--
-- Name: FUNCTION is_in_doubt(action bigint); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.is_in_doubt(action bigint) TO alice;


--
-- Name: COLUMN call.id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(id) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.run_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(run_id) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.version; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(version) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.revision; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(revision) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.tenant_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(tenant_id) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.step_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(step_id) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.parent_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(parent_id) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.message_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(message_id) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.ordinal; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(ordinal) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.kind; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(kind) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.purpose; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(purpose) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.name; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(name) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.status; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(status) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.reason_code; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(reason_code) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.reason; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(reason) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.verdict; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(verdict) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.args; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(args) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.result; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(result) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.detail; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(detail) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.diff; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(diff) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.wrote; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(wrote) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.idempotency_key; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(idempotency_key) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.attempts; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(attempts) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.recoveries; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(recoveries) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.ticket; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(ticket) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.hold; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(hold) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.input_tokens; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(input_tokens) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.cached_tokens; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(cached_tokens) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.cache_write_tokens; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(cache_write_tokens) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.output_tokens; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(output_tokens) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.cost; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(cost) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.due_at; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(due_at) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.created_at; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(created_at) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.started_at; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(started_at) ON TABLE harness.call TO alice;


--
-- Name: COLUMN call.finished_at; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(finished_at) ON TABLE harness.call TO alice;


--
-- Name: TABLE actions; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.actions TO alice;


--
-- Name: FUNCTION calls_of(tool text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.calls_of(tool text) TO alice;


--
-- Name: FUNCTION cancel(run bigint, compensate boolean); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.cancel(run bigint, compensate boolean) TO alice;


--
-- Name: FUNCTION claim(resource text, ttl interval); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.claim(resource text, ttl interval) TO alice;


--
-- Name: FUNCTION current_origin(); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.current_origin() TO alice;


--
-- Name: COLUMN run.id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(id) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.version; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(version) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.agent; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(agent) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.agent_version; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(agent_version) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.tool_versions; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(tool_versions) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.role; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(role) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.role_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(role_id) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.started_by; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(started_by) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.started_by_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(started_by_id) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.tenant_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(tenant_id) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.user_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(user_id) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.task_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(task_id) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.thread_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(thread_id) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.parent_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(parent_id) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.parent_call_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(parent_call_id) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.root_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(root_id) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.depth; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(depth) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.outer_accounts; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(outer_accounts) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.approved_calls; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(approved_calls) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.contract; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(contract) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.thread_pending; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(thread_pending) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.continues; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(continues) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.inherited; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(inherited) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.news; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(news) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.replan; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(replan) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.stop_status; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(stop_status) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.stop_code; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(stop_code) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.stop_reason; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(stop_reason) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.stop_step_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(stop_step_id) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.stop_compensates; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(stop_compensates) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.status; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(status) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.reason_code; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(reason_code) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.reason; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(reason) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.answer; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(answer) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.output; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(output) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.tokens; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(tokens) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.cost; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(cost) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.tool_calls; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(tool_calls) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.active_ms; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(active_ms) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.active_since; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(active_since) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.retried_after; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(retried_after) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.origin; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(origin) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.restored; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(restored) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.created_at; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(created_at) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.started_at; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(started_at) ON TABLE harness.run TO alice;


--
-- Name: COLUMN run.finished_at; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(finished_at) ON TABLE harness.run TO alice;


--
-- Name: TABLE runs; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.runs TO alice;


--
-- Name: FUNCTION current_run(); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.current_run() TO alice;


--
-- Name: FUNCTION drive(run bigint); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.drive(run bigint) TO alice;


--
-- Name: TABLE event; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.event TO alice;


--
-- Name: TABLE events; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.events TO alice;


--
-- Name: FUNCTION events_after(cursor bigint, max_events bigint); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.events_after(cursor bigint, max_events bigint) TO alice;


--
-- Name: FUNCTION forget(memory bigint, user_id text, tenant_id text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.forget(memory bigint, user_id text, tenant_id text) TO alice;


--
-- Name: FUNCTION has_access(level text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.has_access(level text) TO alice;


--
-- Name: FUNCTION level_run(); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.level_run() TO alice;


--
-- Name: FUNCTION mask_pii(text text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.mask_pii(text text) TO alice;


--
-- Name: FUNCTION node(); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.node() TO alice;


--
-- Name: FUNCTION node_of(id bigint); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.node_of(id bigint) TO alice;


--
-- Name: FUNCTION pause(run bigint); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.pause(run bigint) TO alice;


--
-- Name: FUNCTION recall(query text, user_id text, tenant_id text, max_rows bigint); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.recall(query text, user_id text, tenant_id text, max_rows bigint) TO alice;


--
-- Name: FUNCTION reject(approval bigint, reason text, actor text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.reject(approval bigint, reason text, actor text) TO alice;


--
-- Name: FUNCTION remember(content text, user_id text, tenant_id text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.remember(content text, user_id text, tenant_id text) TO alice;


--
-- Name: FUNCTION report(run bigint, format text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.report(run bigint, format text) TO alice;


--
-- Name: FUNCTION resume(run bigint, budget harness.any_json); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.resume(run bigint, budget harness.any_json) TO alice;


--
-- Name: FUNCTION retry(run bigint, budget harness.any_json); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.retry(run bigint, budget harness.any_json) TO alice;


--
-- Name: PROCEDURE run(IN agent text, IN goal text, IN contract harness.any_json, INOUT id bigint, INOUT status text, INOUT answer text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON PROCEDURE harness.run(IN agent text, IN goal text, IN contract harness.any_json, INOUT id bigint, INOUT status text, INOUT answer text) TO alice;


--
-- Name: FUNCTION send(run bigint, message text); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.send(run bigint, message text) TO alice;


--
-- Name: FUNCTION start(agent text, goal text, contract harness.any_json); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.start(agent text, goal text, contract harness.any_json) TO alice;


--
-- Name: FUNCTION start_from_trigger(); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.start_from_trigger() TO alice;


--
-- Name: FUNCTION validate_json(schema jsonb, value jsonb); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.validate_json(schema jsonb, value jsonb) TO alice;


--
-- Name: FUNCTION visible_tenant(); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.visible_tenant() TO alice;


--
-- Name: FUNCTION wait(run bigint, timeout interval); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.wait(run bigint, timeout interval) TO alice;


--
-- Name: FUNCTION worker_processes(OUT kind text, OUT pid integer, OUT database oid, OUT run_id bigint, OUT started_at timestamp with time zone); Type: ACL; Schema: harness; Owner: postgres
--

GRANT ALL ON FUNCTION harness.worker_processes(OUT kind text, OUT pid integer, OUT database oid, OUT run_id bigint, OUT started_at timestamp with time zone) TO alice;


--
-- Name: FOREIGN SERVER anthropic; Type: ACL; Schema: -; Owner: postgres
--

GRANT ALL ON FOREIGN SERVER anthropic TO PUBLIC;


--
-- Name: FOREIGN SERVER clerk; Type: ACL; Schema: -; Owner: postgres
--

GRANT ALL ON FOREIGN SERVER clerk TO PUBLIC;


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
-- Name: TABLE account; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.account TO alice;


--
-- Name: TABLE definition; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.definition TO alice;


--
-- Name: TABLE agents; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.agents TO alice;


--
-- Name: TABLE approvals; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.approvals TO alice;


--
-- Name: TABLE message; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.message TO alice;


--
-- Name: TABLE artifacts; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.artifacts TO alice;


--
-- Name: TABLE budgets; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.budgets TO alice;


--
-- Name: TABLE ceiling; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.ceiling TO alice;


--
-- Name: TABLE budget_usage; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.budget_usage TO alice;


--
-- Name: TABLE checks; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.checks TO alice;


--
-- Name: TABLE lease; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.lease TO alice;


--
-- Name: TABLE claims; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.claims TO alice;


--
-- Name: TABLE daily_spend; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.daily_spend TO alice;


--
-- Name: TABLE daily_tools; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.daily_tools TO alice;


--
-- Name: TABLE deliveries; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.deliveries TO alice;


--
-- Name: TABLE guards; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.guards TO alice;


--
-- Name: TABLE hooks; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.hooks TO alice;


--
-- Name: TABLE interruptions; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.interruptions TO alice;


--
-- Name: TABLE memory; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.memory TO alice;


--
-- Name: TABLE memories; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.memories TO alice;


--
-- Name: TABLE messages; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.messages TO alice;


--
-- Name: TABLE model_calls; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.model_calls TO alice;


--
-- Name: TABLE models; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.models TO alice;


--
-- Name: TABLE origin; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.origin TO alice;


--
-- Name: COLUMN queue.run_id; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(run_id) ON TABLE harness.queue TO alice;


--
-- Name: COLUMN queue.stage; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(stage) ON TABLE harness.queue TO alice;


--
-- Name: COLUMN queue.wake_at; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT(wake_at) ON TABLE harness.queue TO alice;


--
-- Name: TABLE step; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.step TO alice;


--
-- Name: TABLE steps; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.steps TO alice;


--
-- Name: TABLE stuck_runs; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.stuck_runs TO alice;


--
-- Name: TABLE tools; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.tools TO alice;


--
-- Name: TABLE workers; Type: ACL; Schema: harness; Owner: postgres
--

GRANT SELECT ON TABLE harness.workers TO alice;


--
-- Name: TABLE effect; Type: ACL; Schema: public; Owner: postgres
--

GRANT ALL ON TABLE public.effect TO PUBLIC;


--
-- Name: TABLE written_back; Type: ACL; Schema: public; Owner: postgres
--

GRANT ALL ON TABLE public.written_back TO PUBLIC;


--
-- PostgreSQL database dump complete
--


