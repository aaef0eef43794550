BEGIN;
SELECT no_plan();

SELECT is(harness.mask_pii(original), masked, original)
FROM (VALUES
    ('Write to ann@example.com.', 'Write to [email].'),
    ('<Ann.O''Neil+shop@mail.example.co.uk>', '<[email]>'),
    ('''ann@example.com'', _bob@example.org', '''[email]'', [email]'),
    ('jürgen@bücher.example oder änne@example.de', '[email] oder [email]'),
    ('连络ann@example.com谢谢', '连络[email]谢谢'),
    ('4155550132@example.com', '[email]'),
    ('ann@example.xn--p1ai- or not', '[email]- or not'),
    ('{"a": "hi\nann@example.com\n415-555-0132"}', '{"a": "hi\n[email]\n[phone]"}'),

    ('+1 (415) 555-0132', '[phone]'),
    ('+14155550132, +442079460958', '[phone], [phone]'),
    ('+44 (0)20 7946 0958', '[phone]'),
    ('+49 30 901820', '[phone]'),
    ('+1 415 555 0132 24 hours a day', '[phone] 24 hours a day'),
    ('(415) 555-0132 or (415)555-0133', '[phone] or [phone]'),
    ('(415-555-0132)', '([phone])'),
    ('415.555.0132 415 555 0133', '[phone] [phone]'),
    ('1-800-555-0199x12', '[phone]x12'),
    ('555-123-4567/555-123-4568', '[phone]/[phone]'),
    (U&'415\2011555\20110132', '[phone]'),
    ('020 7946 0958; 07700 900123; 01.99.00.12.34', '[phone]; [phone]; [phone]'),
    ('My phone number is 4155550132.', 'My phone number is [phone].'),
    ('Call me on 555-0132', 'Call me on [phone]'),
    ('{"phone_number": "4155550132"}', '{"phone_number": "[phone]"}'),
    ('About the order, try 415-555-0132', 'About the order, try [phone]'),
    ('My order. 415-555-0132', 'My order. [phone]'),

    ('4111111111111111', '[card]'),
    ('4111 1111 1111 1111 12/30', '[card] 12/30'),
    ('5555-5555-5555-4444', '[card]'),
    ('3782 822463 10005 and 378282246310005', '[card] and [card]'),
    ('2223003122003222, 6011111111111117', '[card], [card]'),
    ('order 4111 1111 1111 1111', 'order [card]'),
    ('card 4222222222222', 'card [card]'),

    ('DE89 3704 0044 0532 0130 00 by Friday', '[iban] by Friday'),
    ('GB82WEST12345698765432.', '[iban].'),
    ('fr14 2004 1010 0505 0001 3m02 606', '[iban]'),
    ('IBAN:NO9386011117947', 'IBAN:[iban]'),

    ('078-05-1120', '[ssn]'),
    ('SSN: 078051120', 'SSN: [ssn]'),
    ('social security number is 078 05 1120', 'social security number is [ssn]')
) AS hits (original, masked);

SELECT is(harness.mask_pii(harmless), harmless, 'left alone: ' || harmless)
FROM unnest(ARRAY[
    '', '@', '+', '(', 'a@', '\',
    '@ann, ann@localhost, react@18.2.0, logo@2x.png, 3@4.50',
    '2030-01-31, 01/31/2030, 31.01.2030, 01-02-2030 10:30, 01.02.2030 12 people',
    '2030-01-31T14:30:00+05:30, 2030-01-31 14:30:00.123456+00, 09:00-17:00, 2029-2030',
    'the call on 2030-01-31 14:30, the call of 01-02-2030, call 1234567',
    '1893456000, 1893456000000, 20300131143000',
    '#W2378156, 112-1234567-1234567, ORD-415-555-0132, 415-555-0132-A, credit_card_9513926',
    'order 415-555-0132, invoice no. 078-05-1120, order id 4111111111111111',
    '$1,234,567.89, 1 234 567,89, +1234567890.12, +12 345 678, 250 500 1000, 0.4111111111111111',
    '1.2.3, 10.15.7, 120.0.6099.109, 1.0.0+20300131144700',
    '550e8400-e29b-41d4-a716-446655440000, 41111111-1111-1111-8111-411111111111',
    '192.168.100.200, 10.0.0.1:5432, call 192.168.100.200, 2001:db8::8a2e:370:7334',
    '+37.7749295, -122.4194155',
    '978-0-306-40615-7, 0-306-40615-2, 02134-1234',
    '4111111111111112, 4111 1111 1111 1112, 1234567812345670, 41111111111111110000',
    'DE88 3704 0044 0532 0130 00, GB82WEST12345698765432X, ZZ82WEST12345698765432',
    '000-12-3456, 666-12-3456, 900-12-3456, 123-00-4567, 123-45-0000, 078051120, 4155550132'
]) AS harmless;

SELECT is(harness.mask_pii(NULL), NULL, 'NULL stays NULL');

-- A scan that went back over these would never finish.
SELECT ok(harness.mask_pii(repeat(unit, 100000) || ' ann@example.com') LIKE '% [email]',
          'a long run of ' || quote_literal(unit))
FROM unnest(ARRAY['a', '1', 'a@', '1 ', '1-', 'a.', '(', 'DE89 ', 'é']) AS unit;

SELECT * FROM finish();
ROLLBACK;
