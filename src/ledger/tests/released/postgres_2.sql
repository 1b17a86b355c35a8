-- A ledger of schema 2, as commit c34f2c8 wrote it for seven short conversations.
CREATE SCHEMA clarigate;
CREATE TABLE clarigate.cases (
    id text NOT NULL,
    at bigint NOT NULL,
    bytes bigint NOT NULL,
    request text NOT NULL
);
CREATE TABLE clarigate.events (
    seq bigint NOT NULL,
    at bigint NOT NULL,
    kind text NOT NULL,
    key text NOT NULL,
    session text,
    task text NOT NULL,
    field text NOT NULL,
    question text,
    turn text,
    call bigint,
    author text,
    decision text,
    answer text
);
ALTER TABLE clarigate.events ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME clarigate.events_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE clarigate.fingerprints (
    id bigint NOT NULL,
    key text NOT NULL,
    task text NOT NULL,
    field text NOT NULL,
    kind text NOT NULL,
    at bigint NOT NULL
);
CREATE TABLE clarigate.migrations (
    version bigint NOT NULL
);
CREATE TABLE clarigate.notes (
    seq bigint NOT NULL,
    at bigint NOT NULL,
    turn text NOT NULL,
    author text,
    text text NOT NULL
);
ALTER TABLE clarigate.notes ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME clarigate.notes_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE clarigate.omissions (
    id bigint NOT NULL,
    at bigint NOT NULL,
    key text NOT NULL,
    task text NOT NULL,
    field text NOT NULL
);
CREATE TABLE clarigate.questions (
    id text NOT NULL,
    at bigint NOT NULL,
    key text NOT NULL,
    session text,
    origin bigint NOT NULL,
    conversation bigint NOT NULL,
    "position" bigint NOT NULL,
    task text NOT NULL,
    field text NOT NULL,
    field_count bigint NOT NULL,
    kind text NOT NULL,
    reason text,
    owner text,
    pending text,
    response_schema text,
    text text,
    state text NOT NULL,
    halts_at bigint NOT NULL,
    answered_at bigint,
    reply_position bigint,
    answer text,
    answered_by text,
    erase_answer_at bigint,
    delivered_by text,
    delivered_at bigint,
    delivered_position bigint,
    binding text,
    proposed_hash text,
    proposed text,
    arguments text,
    decision text
);
CREATE TABLE clarigate.recent_spend (
    at bigint NOT NULL,
    key text NOT NULL,
    provider text NOT NULL,
    model text NOT NULL,
    purpose text NOT NULL,
    calls bigint NOT NULL,
    estimated_calls bigint NOT NULL,
    input_tokens bigint NOT NULL,
    cached_input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cost double precision NOT NULL
);
CREATE TABLE clarigate.spend (
    at bigint NOT NULL,
    key text NOT NULL,
    provider text NOT NULL,
    model text NOT NULL,
    purpose text NOT NULL,
    calls bigint NOT NULL,
    estimated_calls bigint NOT NULL,
    input_tokens bigint NOT NULL,
    cached_input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cost double precision NOT NULL
);
CREATE TABLE clarigate.stops (
    id text NOT NULL,
    at bigint NOT NULL,
    key text NOT NULL,
    session text,
    turn text NOT NULL,
    task text NOT NULL,
    mode text NOT NULL,
    outcome text NOT NULL,
    fields text NOT NULL,
    rules text NOT NULL,
    faults text NOT NULL,
    detail text,
    review text,
    reviewed_by text,
    reviewed_at bigint
);
CREATE TABLE clarigate.totals (
    span bigint NOT NULL,
    at bigint NOT NULL,
    key text NOT NULL,
    task text NOT NULL,
    mode text NOT NULL,
    outcome text NOT NULL,
    turns bigint NOT NULL,
    calls bigint NOT NULL,
    stops bigint NOT NULL,
    tokens bigint NOT NULL,
    clarify_tokens bigint NOT NULL,
    repair_tokens bigint NOT NULL
);
CREATE TABLE clarigate.turns (
    id text NOT NULL,
    at bigint NOT NULL,
    key text NOT NULL,
    session text,
    conversation bigint NOT NULL,
    visitor bigint,
    task text,
    mode text NOT NULL,
    outcome text NOT NULL,
    tokens bigint NOT NULL,
    clarify_tokens bigint NOT NULL,
    repair_tokens bigint NOT NULL,
    detail text,
    rating text,
    second_look text
);
CREATE TABLE clarigate.visitors (
    id bigint NOT NULL,
    first_conversation bigint NOT NULL,
    at bigint NOT NULL
);
CREATE TABLE clarigate.webhooks (
    id text NOT NULL,
    at bigint NOT NULL,
    body text NOT NULL,
    attempts bigint NOT NULL,
    due_at bigint,
    taken_at bigint,
    last_error text
);
INSERT INTO clarigate.cases VALUES ('turn_01a2cc5c16b9c58ebf820ae6e536', 1798724917090, 327, '{"now":"2026-12-31T13:48:37.090580123Z","messages":[{"role":"user","content":"Refund 900 on order A-111."}],"tools":[{"type":"function","function":{"name":"refund","parameters":{"type":"object","properties":{"order_id":{"type":"string"},"amount":{"type":"number"},"note":{"type":"string"}},"required":["order_id","amount"]}}}]}');
INSERT INTO clarigate.cases VALUES ('turn_01a2cc5c1780b2f97e0404978d3f', 1798724917270, 327, '{"now":"2026-12-31T13:48:37.270264606Z","messages":[{"role":"user","content":"Refund 900 on order A-111."}],"tools":[{"type":"function","function":{"name":"refund","parameters":{"type":"object","properties":{"order_id":{"type":"string"},"amount":{"type":"number"},"note":{"type":"string"}},"required":["order_id","amount"]}}}]}');
INSERT INTO clarigate.cases VALUES ('turn_01a2cc5c185954e4657ae2cec861', 1798724917355, 327, '{"now":"2026-12-31T13:48:37.355207908Z","messages":[{"role":"user","content":"Refund 900 on order A-111."}],"tools":[{"type":"function","function":{"name":"refund","parameters":{"type":"object","properties":{"order_id":{"type":"string"},"amount":{"type":"number"},"note":{"type":"string"}},"required":["order_id","amount"]}}}]}');
INSERT INTO clarigate.cases VALUES ('turn_01a2cc5c18a503637bdaf78f88d5', 1798724917425, 327, '{"now":"2026-12-31T13:48:37.425797614Z","messages":[{"role":"user","content":"Refund 900 on order A-111."}],"tools":[{"type":"function","function":{"name":"refund","parameters":{"type":"object","properties":{"order_id":{"type":"string"},"amount":{"type":"number"},"note":{"type":"string"}},"required":["order_id","amount"]}}}]}');
INSERT INTO clarigate.cases VALUES ('turn_01a2cc5c18d8085cb9c60b0b8f50', 1798724917483, 327, '{"now":"2026-12-31T13:48:37.483631011Z","messages":[{"role":"user","content":"Refund 900 on order A-111."}],"tools":[{"type":"function","function":{"name":"refund","parameters":{"type":"object","properties":{"order_id":{"type":"string"},"amount":{"type":"number"},"note":{"type":"string"}},"required":["order_id","amount"]}}}]}');
INSERT INTO clarigate.cases VALUES ('ask_01a2cc5c1950bad6ba5497c4e5f8', 1798724917594, 276, '{"now":"2026-12-31T13:48:37.594051214Z","messages":[{"role":"user","content":"Book a room from March 3 to March 7."}],"tools":[{"type":"function","function":{"name":"book_room","parameters":{"type":"object","properties":{"nights":{"type":"integer"}},"required":["nights"]}}}]}');
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (1, 1798724917090, 'escalated', 'anonymous', 'waiting', 'refund', 'amount', 'turn_01a2cc5c16b9c58ebf820ae6e536', 'turn_01a2cc5c16b9c58ebf820ae6e536', NULL, NULL, NULL, NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (2, 1798724917270, 'escalated', 'anonymous', 'approved', 'refund', 'amount', 'turn_01a2cc5c1780b2f97e0404978d3f', 'turn_01a2cc5c1780b2f97e0404978d3f', NULL, NULL, NULL, NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (3, 1798724917317, 'answered', 'anonymous', 'approved', 'refund', 'amount', 'turn_01a2cc5c1780b2f97e0404978d3f', NULL, NULL, 'desk', 'approve', '900');
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (4, 1798724917355, 'escalated', 'anonymous', 'text', 'refund', 'amount', 'turn_01a2cc5c185954e4657ae2cec861', 'turn_01a2cc5c185954e4657ae2cec861', NULL, NULL, NULL, NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (5, 1798724917393, 'answered', 'anonymous', 'text', 'refund', 'amount', 'turn_01a2cc5c185954e4657ae2cec861', NULL, NULL, 'desk', 'text', '150');
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (6, 1798724917425, 'escalated', 'anonymous', 'declined', 'refund', 'amount', 'turn_01a2cc5c18a503637bdaf78f88d5', 'turn_01a2cc5c18a503637bdaf78f88d5', NULL, NULL, NULL, NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (7, 1798724917451, 'declined', 'anonymous', 'declined', 'refund', 'amount', 'turn_01a2cc5c18a503637bdaf78f88d5', NULL, NULL, 'desk', 'decline', 'Too much.');
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (8, 1798724917483, 'escalated', 'anonymous', 'used', 'refund', 'amount', 'turn_01a2cc5c18d8085cb9c60b0b8f50', 'turn_01a2cc5c18d8085cb9c60b0b8f50', NULL, NULL, NULL, NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (9, 1798724917508, 'answered', 'anonymous', 'used', 'refund', 'amount', 'turn_01a2cc5c18d8085cb9c60b0b8f50', NULL, NULL, 'desk', 'approve', '900');
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (10, 1798724917547, 'filled', 'anonymous', 'used', 'refund', 'amount', 'turn_01a2cc5c18d8085cb9c60b0b8f50', 'turn_01a2cc5c1914f7142e05dbef5696', NULL, NULL, NULL, NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (11, 1798724917594, 'asked', 'anonymous', 'stay', 'book_room', 'nights', 'ask_01a2cc5c1950bad6ba5497c4e5f8', 'ask_01a2cc5c1950bad6ba5497c4e5f8', NULL, NULL, NULL, NULL);
INSERT INTO clarigate.fingerprints VALUES (3341104298518451166, 'anonymous', 'book_room', 'nights', 'check', 1798724917594);
INSERT INTO clarigate.migrations VALUES (1);
INSERT INTO clarigate.migrations VALUES (2);
INSERT INTO clarigate.omissions VALUES (7374545139796830126, 1798724917090, 'anonymous', 'refund', 'amount');
INSERT INTO clarigate.omissions VALUES (-7330745698127460246, 1798724917270, 'anonymous', 'refund', 'amount');
INSERT INTO clarigate.omissions VALUES (5990133305265837976, 1798724917355, 'anonymous', 'refund', 'amount');
INSERT INTO clarigate.omissions VALUES (4238442444592431723, 1798724917425, 'anonymous', 'refund', 'amount');
INSERT INTO clarigate.omissions VALUES (-6645368153746880859, 1798724917483, 'anonymous', 'refund', 'amount');
INSERT INTO clarigate.questions VALUES ('turn_01a2cc5c16b9c58ebf820ae6e536', 1798724917090, 'anonymous', 'waiting', 1181333725736046055, 1181333725736046055, 1843163221581861061, 'refund', 'amount', 1, 'open', 'other_owner', 'the lead', '{"asked_field":"amount","why_blocking":"over 100 needs a lead","on_silence":"the agent halts and changes nothing","owner":"the lead","stop_condition":"no amount within 15 minutes"}', '{"type":"number"}', NULL, 'open', 1798725817090, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"values":{"order_id":"ae906096656fa2b2ada5e467d8f64db8"},"is_whole":true}', '0cad733601dee074d0e4dbcef386504b', '900', '{"order_id":"A-111","amount":900}', NULL);
INSERT INTO clarigate.questions VALUES ('turn_01a2cc5c1780b2f97e0404978d3f', 1798724917270, 'anonymous', 'approved', 6601313170444370978, 6601313170444370978, 1843163221581861061, 'refund', 'amount', 1, 'open', 'other_owner', 'the lead', '{"asked_field":"amount","why_blocking":"over 100 needs a lead","on_silence":"the agent halts and changes nothing","owner":"the lead","stop_condition":"no amount within 15 minutes"}', '{"type":"number"}', NULL, 'answered', 1798725817270, 1798724917317, NULL, '900', 'desk', 9223372036854775807, NULL, NULL, NULL, '{"values":{"order_id":"ae906096656fa2b2ada5e467d8f64db8"},"is_whole":true}', '0cad733601dee074d0e4dbcef386504b', '900', '{"order_id":"A-111","amount":900}', 'approve');
INSERT INTO clarigate.questions VALUES ('turn_01a2cc5c185954e4657ae2cec861', 1798724917355, 'anonymous', 'text', 1413815588329835043, 1413815588329835043, 1843163221581861061, 'refund', 'amount', 1, 'open', 'other_owner', 'the lead', '{"asked_field":"amount","why_blocking":"over 100 needs a lead","on_silence":"the agent halts and changes nothing","owner":"the lead","stop_condition":"no amount within 15 minutes"}', '{"type":"number"}', NULL, 'answered', 1798725817355, 1798724917393, NULL, '150', 'desk', 9223372036854775807, NULL, NULL, NULL, '{"values":{"order_id":"ae906096656fa2b2ada5e467d8f64db8"},"is_whole":true}', '0cad733601dee074d0e4dbcef386504b', '900', '{"order_id":"A-111","amount":900}', 'text');
INSERT INTO clarigate.questions VALUES ('turn_01a2cc5c18a503637bdaf78f88d5', 1798724917425, 'anonymous', 'declined', -8717570678238998647, -8717570678238998647, 1843163221581861061, 'refund', 'amount', 1, 'open', 'other_owner', 'the lead', '{"asked_field":"amount","why_blocking":"over 100 needs a lead","on_silence":"the agent halts and changes nothing","owner":"the lead","stop_condition":"no amount within 15 minutes"}', '{"type":"number"}', NULL, 'declined', 1798725817425, 1798724917451, NULL, 'Too much.', 'desk', 9223372036854775807, NULL, NULL, NULL, '{"values":{"order_id":"ae906096656fa2b2ada5e467d8f64db8"},"is_whole":true}', '0cad733601dee074d0e4dbcef386504b', '900', '{"order_id":"A-111","amount":900}', 'decline');
INSERT INTO clarigate.questions VALUES ('turn_01a2cc5c18d8085cb9c60b0b8f50', 1798724917483, 'anonymous', 'used', -9152542033019837681, -9152542033019837681, 1843163221581861061, 'refund', 'amount', 1, 'open', 'other_owner', 'the lead', '{"asked_field":"amount","why_blocking":"over 100 needs a lead","on_silence":"the agent halts and changes nothing","owner":"the lead","stop_condition":"no amount within 15 minutes"}', '{"type":"number"}', NULL, 'filled', 1798725817483, 1798724917508, NULL, '900', 'desk', 1798725037547, 'turn_01a2cc5c1914f7142e05dbef5696', 1798724917547, 1531708529483492297, '{"values":{"order_id":"ae906096656fa2b2ada5e467d8f64db8"},"is_whole":true}', '0cad733601dee074d0e4dbcef386504b', '900', '{"order_id":"A-111","amount":900}', 'approve');
INSERT INTO clarigate.questions VALUES ('ask_01a2cc5c1950bad6ba5497c4e5f8', 1798724917594, 'anonymous', 'stay', -723734515573972495, -723734515573972495, -5109106342528006720, 'book_room', 'nights', 1, 'check', NULL, 'requester', '{"asked_field":"nights","why_blocking":"book_room cannot go ahead without nights","on_silence":"the agent halts and changes nothing","owner":"requester","stop_condition":"no nights within 15 minutes"}', NULL, NULL, 'open', 1798725817594, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO clarigate.recent_spend VALUES (1798724880000, 'anonymous', 'upstream', 'm', 'reply', 8, 0, 80, 0, 40, 0);
INSERT INTO clarigate.spend VALUES (1798722000000, 'anonymous', 'upstream', 'm', 'reply', 8, 0, 80, 0, 40, 0);
INSERT INTO clarigate.stops VALUES ('stop_01a2cc5c16b9c58ebf820ae6e536_0', 1798724917090, 'anonymous', 'waiting', 'turn_01a2cc5c16b9c58ebf820ae6e536', 'refund', 'enforce', 'escalate', '
amount
amount
', '
wrong_source
', '[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true,"detail":"amount: it comes from a source that the contract does not allow","message":0,"start":7,"end":10}]', '{"call":{"name":"refund","arguments":"{\"order_id\": \"A-111\", \"amount\": 900}"},"evidence":[{"field":"order_id","message":0,"words":"A-111","call":0,"path":"order_id","rule":"said","start":20,"end":25}],"assumptions":[]}', NULL, NULL, NULL);
INSERT INTO clarigate.stops VALUES ('stop_01a2cc5c1780b2f97e0404978d3f_0', 1798724917270, 'anonymous', 'approved', 'turn_01a2cc5c1780b2f97e0404978d3f', 'refund', 'enforce', 'escalate', '
amount
amount
', '
wrong_source
', '[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true,"detail":"amount: it comes from a source that the contract does not allow","message":0,"start":7,"end":10}]', '{"call":{"name":"refund","arguments":"{\"order_id\": \"A-111\", \"amount\": 900}"},"evidence":[{"field":"order_id","message":0,"words":"A-111","call":0,"path":"order_id","rule":"said","start":20,"end":25}],"assumptions":[]}', NULL, NULL, NULL);
INSERT INTO clarigate.stops VALUES ('stop_01a2cc5c185954e4657ae2cec861_0', 1798724917355, 'anonymous', 'text', 'turn_01a2cc5c185954e4657ae2cec861', 'refund', 'enforce', 'escalate', '
amount
amount
', '
wrong_source
', '[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true,"detail":"amount: it comes from a source that the contract does not allow","message":0,"start":7,"end":10}]', '{"call":{"name":"refund","arguments":"{\"order_id\": \"A-111\", \"amount\": 900}"},"evidence":[{"field":"order_id","message":0,"words":"A-111","call":0,"path":"order_id","rule":"said","start":20,"end":25}],"assumptions":[]}', NULL, NULL, NULL);
INSERT INTO clarigate.stops VALUES ('stop_01a2cc5c18a503637bdaf78f88d5_0', 1798724917425, 'anonymous', 'declined', 'turn_01a2cc5c18a503637bdaf78f88d5', 'refund', 'enforce', 'escalate', '
amount
amount
', '
wrong_source
', '[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true,"detail":"amount: it comes from a source that the contract does not allow","message":0,"start":7,"end":10}]', '{"call":{"name":"refund","arguments":"{\"order_id\": \"A-111\", \"amount\": 900}"},"evidence":[{"field":"order_id","message":0,"words":"A-111","call":0,"path":"order_id","rule":"said","start":20,"end":25}],"assumptions":[]}', NULL, NULL, NULL);
INSERT INTO clarigate.stops VALUES ('stop_01a2cc5c18d8085cb9c60b0b8f50_0', 1798724917483, 'anonymous', 'used', 'turn_01a2cc5c18d8085cb9c60b0b8f50', 'refund', 'enforce', 'escalate', '
amount
amount
', '
wrong_source
', '[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true,"detail":"amount: it comes from a source that the contract does not allow","message":0,"start":7,"end":10}]', '{"call":{"name":"refund","arguments":"{\"order_id\": \"A-111\", \"amount\": 900}"},"evidence":[{"field":"order_id","message":0,"words":"A-111","call":0,"path":"order_id","rule":"said","start":20,"end":25}],"assumptions":[]}', NULL, NULL, NULL);
INSERT INTO clarigate.stops VALUES ('stop_01a2cc5c1950bad6ba5497c4e5f8_0', 1798724917594, 'anonymous', 'stay', 'ask_01a2cc5c1950bad6ba5497c4e5f8', 'book_room', 'enforce', 'ask', '
nights
nights
', '
computed
', '[{"task":"book_room","field":"nights","kind":"undecided","call":0,"path":"nights","rule":"computed","final":false,"detail":"nights: it can be worked out from the conversation"}]', '{"call":{"name":"book_room","arguments":"{\"nights\": 4}"},"evidence":[],"assumptions":[]}', 'wrong', 'Dana', 1798724917634);
INSERT INTO clarigate.totals VALUES (1, 1798724917090, 'anonymous', 'refund', 'enforce', 'escalate', 0, 0, 1, 0, 0, 0);
INSERT INTO clarigate.totals VALUES (1, 1798724917270, 'anonymous', 'refund', 'enforce', 'escalate', 0, 0, 1, 0, 0, 0);
INSERT INTO clarigate.totals VALUES (1, 1798724917355, 'anonymous', 'refund', 'enforce', 'escalate', 0, 0, 1, 0, 0, 0);
INSERT INTO clarigate.totals VALUES (1, 1798724917425, 'anonymous', 'refund', 'enforce', 'escalate', 0, 0, 1, 0, 0, 0);
INSERT INTO clarigate.totals VALUES (1, 1798724917483, 'anonymous', 'refund', 'enforce', 'escalate', 0, 0, 1, 0, 0, 0);
INSERT INTO clarigate.totals VALUES (60000, 1798724880000, 'anonymous', 'refund', 'enforce', 'escalate', 5, 0, 5, 75, 0, 0);
INSERT INTO clarigate.totals VALUES (3600000, 1798722000000, 'anonymous', 'refund', 'enforce', 'escalate', 5, 0, 5, 75, 0, 0);
INSERT INTO clarigate.totals VALUES (1, 1798724917577, 'anonymous', 'refund', 'enforce', 'deliver', 0, 1, 0, 0, 0, 0);
INSERT INTO clarigate.totals VALUES (1, 1798724917594, 'anonymous', 'book_room', 'enforce', 'ask', 0, 0, 1, 0, 0, 0);
INSERT INTO clarigate.totals VALUES (60000, 1798724880000, 'anonymous', 'book_room', 'enforce', 'ask', 1, 0, 1, 15, 0, 0);
INSERT INTO clarigate.totals VALUES (60000, 1798724880000, 'anonymous', 'refund', 'enforce', 'deliver', 2, 3, 0, 30, 0, 0);
INSERT INTO clarigate.totals VALUES (3600000, 1798722000000, 'anonymous', 'book_room', 'enforce', 'ask', 1, 0, 1, 15, 0, 0);
INSERT INTO clarigate.totals VALUES (3600000, 1798722000000, 'anonymous', 'refund', 'enforce', 'deliver', 2, 3, 0, 30, 0, 0);
INSERT INTO clarigate.turns VALUES ('turn_01a2cc5c16b9c58ebf820ae6e536', 1798724917090, 'anonymous', 'waiting', 1181333725736046055, NULL, 'refund', 'enforce', 'escalate', 15, 0, 0, '{"violations":[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true}]}', NULL, NULL);
INSERT INTO clarigate.turns VALUES ('turn_01a2cc5c1780b2f97e0404978d3f', 1798724917270, 'anonymous', 'approved', 6601313170444370978, NULL, 'refund', 'enforce', 'escalate', 15, 0, 0, '{"violations":[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true}]}', NULL, NULL);
INSERT INTO clarigate.turns VALUES ('turn_01a2cc5c185954e4657ae2cec861', 1798724917355, 'anonymous', 'text', 1413815588329835043, NULL, 'refund', 'enforce', 'escalate', 15, 0, 0, '{"violations":[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true}]}', NULL, NULL);
INSERT INTO clarigate.turns VALUES ('turn_01a2cc5c18a503637bdaf78f88d5', 1798724917425, 'anonymous', 'declined', -8717570678238998647, NULL, 'refund', 'enforce', 'escalate', 15, 0, 0, '{"violations":[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true}]}', NULL, NULL);
INSERT INTO clarigate.turns VALUES ('turn_01a2cc5c18d8085cb9c60b0b8f50', 1798724917483, 'anonymous', 'used', -9152542033019837681, NULL, 'refund', 'enforce', 'escalate', 15, 0, 0, '{"violations":[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true}]}', NULL, NULL);
INSERT INTO clarigate.turns VALUES ('turn_01a2cc5c1914f7142e05dbef5696', 1798724917547, 'anonymous', 'used', -9152542033019837681, NULL, 'refund', 'enforce', 'deliver', 15, 0, 0, NULL, NULL, NULL);
INSERT INTO clarigate.turns VALUES ('turn_01a2cc5c193b699521866ef51215', 1798724917577, 'anonymous', 'parallel', -4405289732784074954, NULL, 'refund', 'enforce', 'deliver', 15, 0, 0, NULL, NULL, NULL);
INSERT INTO clarigate.turns VALUES ('ask_01a2cc5c1950bad6ba5497c4e5f8', 1798724917594, 'anonymous', 'stay', -723734515573972495, NULL, 'book_room', 'enforce', 'ask', 15, 0, 0, '{"violations":[{"task":"book_room","field":"nights","kind":"undecided","call":0,"path":"nights","rule":"computed","final":false}]}', NULL, NULL);
SELECT pg_catalog.setval('clarigate.events_seq_seq', 11, true);
SELECT pg_catalog.setval('clarigate.notes_seq_seq', 1, false);
ALTER TABLE ONLY clarigate.cases
    ADD CONSTRAINT cases_pkey PRIMARY KEY (id);
ALTER TABLE ONLY clarigate.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY clarigate.fingerprints
    ADD CONSTRAINT fingerprints_pkey PRIMARY KEY (id, task, field, kind);
ALTER TABLE ONLY clarigate.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY clarigate.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY clarigate.omissions
    ADD CONSTRAINT omissions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY clarigate.questions
    ADD CONSTRAINT questions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY clarigate.recent_spend
    ADD CONSTRAINT recent_spend_pkey PRIMARY KEY (at, key, provider, model, purpose);
ALTER TABLE ONLY clarigate.spend
    ADD CONSTRAINT spend_pkey PRIMARY KEY (at, key, provider, model, purpose);
ALTER TABLE ONLY clarigate.stops
    ADD CONSTRAINT stops_pkey PRIMARY KEY (id);
ALTER TABLE ONLY clarigate.totals
    ADD CONSTRAINT totals_pkey PRIMARY KEY (span, at, key, task, mode, outcome);
ALTER TABLE ONLY clarigate.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (id);
ALTER TABLE ONLY clarigate.visitors
    ADD CONSTRAINT visitors_pkey PRIMARY KEY (id);
ALTER TABLE ONLY clarigate.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);
CREATE INDEX cases_by_time ON clarigate.cases USING btree (at, bytes);
CREATE INDEX events_by_call ON clarigate.events USING btree (call) WHERE (call IS NOT NULL);
CREATE INDEX events_by_question ON clarigate.events USING btree (question) WHERE (question IS NOT NULL);
CREATE INDEX events_by_time ON clarigate.events USING btree (at);
CREATE INDEX events_by_turn ON clarigate.events USING btree (turn);
CREATE INDEX events_proceeded ON clarigate.events USING btree (at, key, task, call) WHERE (call IS NOT NULL);
CREATE INDEX fingerprints_by_time ON clarigate.fingerprints USING btree (at);
CREATE INDEX notes_by_turn ON clarigate.notes USING btree (turn);
CREATE INDEX omissions_by_time ON clarigate.omissions USING btree (at);
CREATE INDEX questions_by_place ON clarigate.questions USING btree (origin, "position", at);
CREATE INDEX questions_by_time ON clarigate.questions USING btree (at);
CREATE INDEX questions_escalated ON clarigate.questions USING btree (state, at) WHERE (reason IS NOT NULL);
CREATE INDEX questions_open ON clarigate.questions USING btree (halts_at) WHERE (state = 'open'::text);
CREATE INDEX questions_to_erase ON clarigate.questions USING btree (erase_answer_at) WHERE (erase_answer_at IS NOT NULL);
CREATE INDEX questions_with_answers ON clarigate.questions USING btree (origin) WHERE (answer IS NOT NULL);
CREATE INDEX stops_by_time ON clarigate.stops USING btree (at, id);
CREATE INDEX stops_by_turn ON clarigate.stops USING btree (turn);
CREATE INDEX stops_reviewed ON clarigate.stops USING btree (at, key, task, review) WHERE (review IS NOT NULL);
CREATE INDEX totals_by_time ON clarigate.totals USING btree (at);
CREATE INDEX turns_by_time ON clarigate.turns USING btree (at, conversation);
CREATE INDEX turns_rated ON clarigate.turns USING btree (at, key, task, rating) WHERE (rating IS NOT NULL);
CREATE INDEX turns_sampled ON clarigate.turns USING btree (at, key, task, mode, outcome, conversation, visitor) WHERE ((conversation % (64)::bigint) = 0);
CREATE INDEX visitors_by_time ON clarigate.visitors USING btree (at);
CREATE INDEX webhooks_due ON clarigate.webhooks USING btree (due_at) WHERE (due_at IS NOT NULL);
