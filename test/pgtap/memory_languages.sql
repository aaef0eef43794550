-- Memory finds words in scripts that have no spaces, and ignores accents.
BEGIN;
SELECT no_plan();

CREATE TABLE known (content text, queries text[]);
INSERT INTO known VALUES
    ('客户希望每周一收到发票', '{发票, 发票寄到哪里？, 票}'),
    ('他养了一只猫', '{猫, 我的猫多大}'),
    ('買家Acme的訂單號是8812，很急', '{acme, 8812, ＡＣＭＥ, 訂單, Acme公司}'),
    ('請求書は毎週月曜日に送ってください', '{月曜日, 請求書はいつ？}'),
    ('コーヒーが好きです', '{コーヒー, ｺｰﾋｰ, コーヒーは？}'),
    ('고객은 월요일에 청구서를 원합니다', '{청구서, 청구서는, 월요일}'),
    ('차를 좋아해요', '{차, 차는}'),
    ('ลูกค้าต้องการใบแจ้งหนี้วันจันทร์', '{ใบแจ้งหนี้, ส่งใบแจ้งหนี้เมื่อไร}'),
    ('เขาดื่มน้ำชา', '{น้ำ, ชา}'),
    ('José lives in São Paulo', ARRAY['jose', 'JOSÉ', 'Sao', U&'Jose\0301']),
    ('Zoe sent two resumes', '{Zoë, résumé}'),
    ('Łukasz Sørensen, Große Straße', '{lukasz, sorensen, strasse}'),
    ('Đặng Thị Hằng', '{dang, hang}'),
    ('«Ёлка» в Αθήνα', '{елка, ΑΘΗΝΑ}'),
    ('كِتَاب جديد', '{كتاب}'),
    ('मुझे काम चाहिए', '{काम}');
SELECT count(harness.remember(content)) FROM known;

CREATE FUNCTION recalled(query text, user_id text DEFAULT NULL) RETURNS text[]
    RETURN ARRAY(SELECT content FROM harness.recall(query, user_id));

SELECT is(recalled(query), ARRAY[content], format('%s finds its memory, and no other', query))
FROM known, unnest(queries) query;
SELECT is(recalled(query), '{}', format('%s is not found by a part that it shares', query))
FROM unnest('{发货, 火曜, コーラ, 청소, ลูกบอล, कम, 。, ＇｜！＼}'::text[]) query;

SELECT count(harness.remember(content, 'ann')) FROM unnest('{má, mà, ma}'::text[]) content;
SELECT is((recalled('má', 'ann'))[1], 'má', 'the exact spelling comes first');
SELECT is(cardinality(recalled('má', 'ann')), 3, 'and the others follow');

CREATE TABLE longest AS
SELECT string_agg(chr(x'4e00'::int + n * n % 20011), '') || '发票' AS content FROM generate_series(1, 21800) n
UNION ALL
SELECT string_agg(chr(x'0e01'::int + abs(hashint4(n) % 46)), '') || 'ใบแจ้งหนี้' FROM generate_series(1, 21800) n;
SELECT count(harness.remember(content, 'bob')) FROM longest;
SELECT is(cardinality(recalled('发票 ใบแจ้งหนี้', 'bob')), 2, 'the last word of the longest memory is found');
SELECT is(cardinality(recalled(content, 'bob')), 1, 'and the longest query finds it') FROM longest;

SELECT * FROM finish();
ROLLBACK;
