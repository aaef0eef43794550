-- The rules of a day's schedule, as criteria of a plan. They know no particular problem: that is
-- the run's input, and each step carries a drive or a task. The rows of a rule are its violations.

CREATE SCHEMA realm;
SET search_path = realm;

CREATE TYPE span AS RANGE (subtype = time);

-- What a run was told, and the moves that had begun by then.
CREATE TABLE news (run bigint PRIMARY KEY, disruption jsonb NOT NULL, begun jsonb[] NOT NULL);

CREATE FUNCTION disruption(run_id bigint) RETURNS jsonb STABLE
RETURN (SELECT disruption FROM news WHERE run = run_id);

CREATE FUNCTION announce(run bigint, disruption jsonb) RETURNS boolean
BEGIN ATOMIC
    INSERT INTO news VALUES (run, disruption, ARRAY(
        SELECT s.input FROM harness.steps s
        WHERE s.run_id = run AND s.status IN ('running', 'passed')
              AND (s.input ->> 'start')::time < (disruption ->> 'announced')::time));
    SELECT harness.send(run, disruption::text);
END;

CREATE FUNCTION moves(plan jsonb)
RETURNS TABLE (step text, move jsonb, kind text, starts time, ends time) STABLE
BEGIN ATOMIC
    SELECT s ->> 'id', s -> 'input', s #>> '{input,kind}',
           (s #>> '{input,start}')::time, (s #>> '{input,end}')::time
    FROM jsonb_array_elements(plan) s;
END;

-- Each task of the problem, with the steps that do it, if any.
CREATE FUNCTION tasks(plan jsonb, input jsonb)
RETURNS TABLE (task text, terms jsonb, move jsonb, starts time, ends time) STABLE
BEGIN ATOMIC
    SELECT t ->> 'id', t, m.move, m.starts, m.ends
    FROM jsonb_array_elements(input -> 'tasks') t
    LEFT JOIN moves(plan) m ON m.move -> 'task' = t -> 'id';
END;

-- Where each person is between drives, and the drive that ends the stay, if any.
CREATE FUNCTION stays(plan jsonb, input jsonb, run_id bigint)
RETURNS TABLE (person text, place text, since time, until time, leaves_from text) STABLE
BEGIN ATOMIC
    WITH people AS (
        SELECT p ->> 'name' AS name, p ->> 'place' AS place,
               coalesce(CASE WHEN d -> 'person' = p -> 'name' THEN d ELSE p END ->> 'available',
                        '00:00')::time AS available
        FROM jsonb_array_elements(input -> 'people') p, disruption(run_id) d
    ), arrivals AS (
        SELECT name, NULL AS origin, place, NULL::time AS starts, available AS ends FROM people
        UNION ALL
        SELECT name, move ->> 'from', move ->> 'to', starts, ends
        FROM people JOIN moves(plan) ON move ->> 'driver' = name OR move -> 'passengers' ? name)
    SELECT name, place, ends, coalesce(lead(starts) OVER day, '24:00'), lead(origin) OVER day
    FROM arrivals WINDOW day AS (PARTITION BY name ORDER BY starts NULLS FIRST);
END;

CREATE FUNCTION joins(road jsonb, drive jsonb) RETURNS boolean IMMUTABLE
RETURN road IN (jsonb_build_array(drive -> 'from', drive -> 'to'),
                jsonb_build_array(drive -> 'to', drive -> 'from'));

CREATE FUNCTION uses_any(roads jsonb, drive jsonb) RETURNS boolean IMMUTABLE
RETURN EXISTS (SELECT FROM jsonb_array_elements(roads) road WHERE joins(road, drive));

-- Traffic slows only the part of a drive that comes after its announcement.
CREATE FUNCTION earliest_arrival(drive jsonb, minutes int, disruption jsonb) RETURNS time STABLE
BEGIN ATOMIC
    SELECT CASE WHEN uses_any(disruption -> 'roads', drive) AND usual > slow_from
                THEN slow_from + (usual - slow_from) * (disruption ->> 'travel_time_factor')::float
                ELSE usual END
    FROM (SELECT starts + make_interval(mins => minutes) AS usual,
                 greatest(starts, (disruption ->> 'announced')::time) AS slow_from
          FROM CAST(drive ->> 'start' AS time) starts) times;
END;

CREATE FUNCTION travel_time(plan jsonb, input jsonb, run_id bigint)
RETURNS TABLE (step text, arrives time, earliest time) STABLE
BEGIN ATOMIC
    SELECT step, ends, earliest
    FROM moves(plan)
    LEFT JOIN jsonb_array_elements(input -> 'roads') road
        ON joins(road -> 'between', move)
           AND NOT uses_any(disruption(run_id) -> 'closed_roads', move)
    CROSS JOIN earliest_arrival(move, (road ->> 'minutes')::int, disruption(run_id)) earliest
    WHERE kind = 'drive' AND (ends >= earliest) IS NOT TRUE;
END;

CREATE FUNCTION driver_has_car(plan jsonb, input jsonb) RETURNS TABLE (step text, driver text) STABLE
BEGIN ATOMIC
    SELECT step, move ->> 'driver'
    FROM moves(plan) LEFT JOIN jsonb_array_elements(input -> 'people') p ON p -> 'name' = move -> 'driver'
    WHERE kind = 'drive'
          AND (p ->> 'car' IS NULL
               OR jsonb_array_length(move -> 'passengers') >= (p #>> '{car,seats}')::int);
END;

-- Whoever starts the cooking may leave it to someone else.
CREATE FUNCTION whereabouts(plan jsonb, input jsonb, run_id bigint)
RETURNS TABLE (person text, not_at text, at time) STABLE
BEGIN ATOMIC
    SELECT person, leaves_from, until FROM stays(plan, input, run_id)
    WHERE leaves_from <> place OR until < since
    UNION ALL
    SELECT move ->> 'by', terms ->> 'place', starts FROM tasks(plan, input)
    WHERE move IS NOT NULL AND NOT EXISTS (
        SELECT FROM stays(plan, input, run_id)
        WHERE person = move ->> 'by' AND place = terms ->> 'place' AND since <= starts
              AND until >= CASE WHEN terms @> '{"needs_someone_home": true}' THEN starts ELSE ends END);
END;

CREATE FUNCTION task_window(plan jsonb, input jsonb)
RETURNS TABLE (task text, starts time, ends time) STABLE
BEGIN ATOMIC
    SELECT task, starts, ends FROM tasks(plan, input)
    WHERE move IS NULL OR starts < (terms ->> 'not_before')::time OR ends > (terms ->> 'finish_by')::time;
END;

CREATE FUNCTION task_duration(plan jsonb, input jsonb)
RETURNS TABLE (task text, minutes int, needs int) STABLE
BEGIN ATOMIC
    SELECT task, minutes, needs
    FROM tasks(plan, input), CAST(extract(epoch FROM ends - starts) / 60 AS int) minutes,
         CAST(coalesce(terms ->> 'minutes', '0') AS int) needs
    WHERE minutes < needs;
END;

CREATE FUNCTION someone_home_while_cooking(plan jsonb, input jsonb, run_id bigint)
RETURNS TABLE (task text, alone_from time, alone_until time) STABLE
BEGIN ATOMIC
    SELECT task, lower(gap), upper(gap)
    FROM tasks(plan, input), unnest(span_multirange(span(starts, ends)) - (
        SELECT coalesce(range_agg(span(since, until)), '{}') FROM stays(plan, input, run_id)
        WHERE place = terms ->> 'place' AND since < until)) gap
    WHERE terms @> '{"needs_someone_home": true}' AND starts < ends;
END;

CREATE FUNCTION deadline(plan jsonb, input jsonb, run_id bigint)
RETURNS TABLE (person text, place text, since time) STABLE
BEGIN ATOMIC
    SELECT person, place, since FROM stays(plan, input, run_id)
    WHERE leaves_from IS NULL
          AND (place <> input #>> '{deadline,place}' OR since > (input #>> '{deadline,time}')::time)
    ORDER BY person;
END;

-- Up to the announcement, a plan must tell what happened. A move under way may end at another time.
CREATE FUNCTION past_is_fixed(plan jsonb, run_id bigint)
RETURNS TABLE (happened jsonb, invented jsonb) STABLE
BEGIN ATOMIC
    WITH announcement AS (SELECT (disruption(run_id) ->> 'announced')::time AS at),
    past AS (
        SELECT is_fact, move,
               CASE WHEN (move ->> 'end')::time > at THEN move - 'end' ELSE move END AS so_far
        FROM announcement, (SELECT true, unnest(begun) FROM news WHERE run = run_id
                            UNION ALL SELECT false, move FROM moves(plan)) told (is_fact, move)
        WHERE (move ->> 'start')::time < at)
    SELECT fact.move, claim.move
    FROM (SELECT * FROM past WHERE is_fact) fact
    FULL JOIN (SELECT * FROM past WHERE NOT is_fact) claim USING (so_far)
    WHERE fact.move IS NULL OR claim.move IS NULL ORDER BY so_far ->> 'start';
END;

RESET search_path;
