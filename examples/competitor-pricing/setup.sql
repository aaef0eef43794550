-- A tool that reads price pages, a guard on their age, and an agent that reports the prices.

\if :{?url}
\else
    \set url http://127.0.0.1:8603
\endif

CREATE SCHEMA pricing;

-- A page without a date gives null, which fails a guard as false does.
CREATE FUNCTION pricing.is_fresh(response jsonb) RETURNS boolean STABLE
RETURN (response #>> '{headers,last-modified}')::timestamptz
    BETWEEN now() - interval '7 days' AND now() + interval '5 minutes';

CREATE SERVER shops FOREIGN DATA WRAPPER harness OPTIONS (api 'http', url :'url');

SELECT harness.define_tool('read_prices', server => 'shops', method => 'GET', path => '/{shop}/pricing',
    description => 'Reads a competitor''s price page', risk => 'low');

SELECT harness.define_guard('fresh_page', function => 'pricing.is_fresh', tools => '{read_prices}',
    stage => 'after', on_fail => 'ask', message => 'The page is not dated within the last 7 days.');

SELECT harness.define_agent('pricing', model => 'pricing_model', tools => '{read_prices}',
    instructions => 'You report competitors'' prices. If you cannot read a page, say so; never guess.');
