-- A ledger of schema 1, as commit f1027ab wrote it for three short conversations.
CREATE SCHEMA clarigate;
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
    call bigint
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
    delivered_position bigint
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
    rating text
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
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (1, 1798237811519, 'asked', 'anonymous', 'filled', 'rebook_order', 'new_date', 'ask_01a2af5373386deefc5f183b73d3', 'ask_01a2af5373386deefc5f183b73d3', NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (2, 1798237811531, 'answered', 'anonymous', 'filled', 'rebook_order', 'new_date', 'ask_01a2af5373386deefc5f183b73d3', 'turn_01a2af537349d2c71a6f69a13e7d', NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (3, 1798237811531, 'filled', 'anonymous', 'filled', 'rebook_order', 'new_date', 'ask_01a2af5373386deefc5f183b73d3', 'turn_01a2af537349d2c71a6f69a13e7d', NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (4, 1798237811533, 'asked', 'anonymous', 'waiting', 'rebook_order', 'new_date', 'ask_01a2af53734c305581ed14e04232', 'ask_01a2af53734c305581ed14e04232', NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (5, 1798237811550, 'answered', 'anonymous', 'waiting', 'rebook_order', 'new_date', 'ask_01a2af53734c305581ed14e04232', 'ask_01a2af537353a19b58d66f641e11', NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (6, 1798237811550, 'asked', 'anonymous', 'waiting', 'rebook_order', 'new_date', 'ask_01a2af537353a19b58d66f641e11', 'ask_01a2af537353a19b58d66f641e11', NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (7, 1798237811558, 'answered', 'anonymous', 'waiting', 'rebook_order', 'new_date', 'ask_01a2af537353a19b58d66f641e11', 'turn_01a2af537365cce05aa9d708031f', NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (8, 1798237811558, 'escalated', 'anonymous', 'waiting', 'rebook_order', 'new_date', 'turn_01a2af537365cce05aa9d708031f', 'turn_01a2af537365cce05aa9d708031f', NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (9, 1798237811563, 'asked', 'anonymous', 'answered', 'rebook_order', 'new_date', 'ask_01a2af53736a00f487ee85121ee4', 'ask_01a2af53736a00f487ee85121ee4', NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (10, 1798237811567, 'answered', 'anonymous', 'answered', 'rebook_order', 'new_date', 'ask_01a2af53736a00f487ee85121ee4', 'ask_01a2af53736e22ba9c497c1da57d', NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (11, 1798237811567, 'asked', 'anonymous', 'answered', 'rebook_order', 'new_date', 'ask_01a2af53736e22ba9c497c1da57d', 'ask_01a2af53736e22ba9c497c1da57d', NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (12, 1798237811571, 'answered', 'anonymous', 'answered', 'rebook_order', 'new_date', 'ask_01a2af53736e22ba9c497c1da57d', 'turn_01a2af537372a0b644fedacbaa66', NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (13, 1798237811571, 'escalated', 'anonymous', 'answered', 'rebook_order', 'new_date', 'turn_01a2af537372a0b644fedacbaa66', 'turn_01a2af537372a0b644fedacbaa66', NULL);
INSERT INTO clarigate.events OVERRIDING SYSTEM VALUE VALUES (14, 1798237811575, 'answered', 'anonymous', 'answered', 'rebook_order', 'new_date', 'turn_01a2af537372a0b644fedacbaa66', NULL, NULL);
INSERT INTO clarigate.fingerprints VALUES (3377488964009336225, 'anonymous', 'rebook_order', 'new_date', 'open', 1798237811567);
INSERT INTO clarigate.migrations VALUES (1);
INSERT INTO clarigate.notes OVERRIDING SYSTEM VALUE VALUES (1, 1798237811581, 'turn_01a2af537349d2c71a6f69a13e7d', NULL, 'A good question.');
INSERT INTO clarigate.omissions VALUES (6898829624025508709, 1798237811519, 'anonymous', 'rebook_order', 'new_date');
INSERT INTO clarigate.omissions VALUES (-8849241091382873136, 1798237811533, 'anonymous', 'rebook_order', 'new_date');
INSERT INTO clarigate.omissions VALUES (-3097447331853484916, 1798237811563, 'anonymous', 'rebook_order', 'new_date');
INSERT INTO clarigate.questions VALUES ('ask_01a2af5373386deefc5f183b73d3', 1798237811519, 'anonymous', 'filled', 543404607553808055, 543404607553808055, 917638842332913244, 'rebook_order', 'new_date', 1, 'open', NULL, 'requester', '{"asked_field":"new_date","why_blocking":"a rebooking needs a target date","on_silence":"the agent halts and changes nothing","owner":"requester","stop_condition":"no new date within 15 minutes"}', '{"type":"string","format":"date"}', 'Which day suits you?', 'filled', 1798238711519, 1798237811531, -8740256174169797163, NULL, NULL, NULL, 'turn_01a2af537349d2c71a6f69a13e7d', 1798237811531, -8740256174169797163);
INSERT INTO clarigate.questions VALUES ('ask_01a2af53734c305581ed14e04232', 1798237811533, 'anonymous', 'waiting', 1181333725736046055, 1181333725736046055, 917638842332913244, 'rebook_order', 'new_date', 1, 'open', NULL, 'requester', '{"asked_field":"new_date","why_blocking":"a rebooking needs a target date","on_silence":"the agent halts and changes nothing","owner":"requester","stop_condition":"no new date within 15 minutes"}', '{"type":"string","format":"date"}', 'Which day suits you?', 'escalated', 1798238711533, 1798237811550, -1793443413312510254, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO clarigate.questions VALUES ('ask_01a2af53736a00f487ee85121ee4', 1798237811563, 'anonymous', 'answered', 3746165203950680783, 3746165203950680783, 917638842332913244, 'rebook_order', 'new_date', 1, 'open', NULL, 'requester', '{"asked_field":"new_date","why_blocking":"a rebooking needs a target date","on_silence":"the agent halts and changes nothing","owner":"requester","stop_condition":"no new date within 15 minutes"}', '{"type":"string","format":"date"}', 'Which day suits you?', 'escalated', 1798238711563, 1798237811567, -1793443413312510254, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO clarigate.questions VALUES ('ask_01a2af537353a19b58d66f641e11', 1798237811550, 'anonymous', 'waiting', 1181333725736046055, 1181333725736046055, -1793443413312510254, 'rebook_order', 'new_date', 1, 'open', NULL, 'requester', '{"asked_field":"new_date","why_blocking":"a rebooking needs a target date","on_silence":"the agent halts and changes nothing","owner":"requester","stop_condition":"no new date within 15 minutes"}', '{"type":"string","format":"date"}', 'Which day suits you?', 'escalated', 1798238711550, 1798237811558, 8888249209367898866, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO clarigate.questions VALUES ('turn_01a2af537365cce05aa9d708031f', 1798237811558, 'anonymous', 'waiting', 1181333725736046055, 1181333725736046055, 8888249209367898866, 'rebook_order', 'new_date', 1, 'open', 'max_asks', 'requester', '{"asked_field":"new_date","why_blocking":"a rebooking needs a target date","on_silence":"the agent halts and changes nothing","owner":"requester","stop_condition":"no new date within 15 minutes"}', '{"type":"string","format":"date"}', 'What new date should I use?', 'open', 1798238711558, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO clarigate.questions VALUES ('ask_01a2af53736e22ba9c497c1da57d', 1798237811567, 'anonymous', 'answered', 3746165203950680783, 3746165203950680783, -1793443413312510254, 'rebook_order', 'new_date', 1, 'open', NULL, 'requester', '{"asked_field":"new_date","why_blocking":"a rebooking needs a target date","on_silence":"the agent halts and changes nothing","owner":"requester","stop_condition":"no new date within 15 minutes"}', '{"type":"string","format":"date"}', 'Which day suits you?', 'escalated', 1798238711567, 1798237811571, 8888249209367898866, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO clarigate.questions VALUES ('turn_01a2af537372a0b644fedacbaa66', 1798237811571, 'anonymous', 'answered', 3746165203950680783, 3746165203950680783, 8888249209367898866, 'rebook_order', 'new_date', 1, 'open', 'max_asks', 'requester', '{"asked_field":"new_date","why_blocking":"a rebooking needs a target date","on_silence":"the agent halts and changes nothing","owner":"requester","stop_condition":"no new date within 15 minutes"}', '{"type":"string","format":"date"}', 'What new date should I use?', 'answered', 1798238711571, 1798237811575, NULL, '15 January 2031', 'desk', NULL, NULL, NULL, NULL);
INSERT INTO clarigate.spend VALUES (1798236000000, 'anonymous', 'main', 'm', 'clarify', 5, 0, 50, 0, 25, 0.075);
INSERT INTO clarigate.spend VALUES (1798236000000, 'anonymous', 'main', 'm', 'reply', 8, 0, 80, 0, 40, 0.12);
INSERT INTO clarigate.turns VALUES ('ask_01a2af5373386deefc5f183b73d3', 1798237811519, 'anonymous', 'filled', 543404607553808055, 2816265643813841064, 'rebook_order', 'enforce', 'ask', 30, 15, 0, '{"messages_left_out":0,"messages":[{"role":"user","text":"Rebook order A-1182.","calls":[]}],"reply":"Which day suits you?","calls":[],"held":[{"name":"rebook_order","arguments":"{\"order_id\": \"A-1182\", \"new_date\": \"2031-01-15\"}"}],"evidence":[{"field":"order_id","message":0,"words":"A-1182"}],"assumptions":[],"violations":[{"task":"rebook_order","field":"new_date","kind":"no_evidence","detail":"new_date: nobody gave it"}]}', NULL);
INSERT INTO clarigate.turns VALUES ('ask_01a2af53734c305581ed14e04232', 1798237811533, 'anonymous', 'waiting', 1181333725736046055, 2816265643813841064, 'rebook_order', 'enforce', 'ask', 30, 15, 0, '{"messages_left_out":0,"messages":[{"role":"user","text":"Rebook order A-1182.","calls":[]}],"reply":"Which day suits you?","calls":[],"held":[{"name":"rebook_order","arguments":"{\"order_id\": \"A-1182\", \"new_date\": \"2031-01-15\"}"}],"evidence":[{"field":"order_id","message":0,"words":"A-1182"}],"assumptions":[],"violations":[{"task":"rebook_order","field":"new_date","kind":"no_evidence","detail":"new_date: nobody gave it"}]}', NULL);
INSERT INTO clarigate.turns VALUES ('ask_01a2af537353a19b58d66f641e11', 1798237811550, 'anonymous', 'waiting', 1181333725736046055, 2816265643813841064, 'rebook_order', 'enforce', 'ask', 30, 15, 0, '{"messages_left_out":0,"messages":[{"role":"user","text":"Rebook order A-1182.","calls":[]},{"role":"assistant","text":"Which day suits you?","calls":[]},{"role":"user","text":"Hm.","calls":[]}],"reply":"Which day suits you?","calls":[],"held":[{"name":"rebook_order","arguments":"{\"order_id\": \"A-1182\", \"new_date\": \"2031-01-15\"}"}],"evidence":[{"field":"order_id","message":0,"words":"A-1182"}],"assumptions":[],"violations":[{"task":"rebook_order","field":"new_date","kind":"no_evidence","detail":"new_date: nobody gave it"}]}', NULL);
INSERT INTO clarigate.turns VALUES ('turn_01a2af537365cce05aa9d708031f', 1798237811558, 'anonymous', 'waiting', 1181333725736046055, 2816265643813841064, 'rebook_order', 'enforce', 'escalate', 15, 0, 0, '{"messages_left_out":0,"messages":[{"role":"user","text":"Rebook order A-1182.","calls":[]},{"role":"assistant","text":"Which day suits you?","calls":[]},{"role":"user","text":"Hm.","calls":[]},{"role":"assistant","text":"Which day suits you?","calls":[]},{"role":"user","text":"No idea.","calls":[]}],"reply":"I still don''t have the new date, so a person will take over from here.","calls":[],"held":[{"name":"rebook_order","arguments":"{\"order_id\": \"A-1182\", \"new_date\": \"2031-01-15\"}"}],"evidence":[{"field":"order_id","message":0,"words":"A-1182"}],"assumptions":[],"violations":[{"task":"rebook_order","field":"new_date","kind":"no_evidence","detail":"new_date: nobody gave it"}]}', NULL);
INSERT INTO clarigate.turns VALUES ('ask_01a2af53736a00f487ee85121ee4', 1798237811563, 'anonymous', 'answered', 3746165203950680783, 2816265643813841064, 'rebook_order', 'enforce', 'ask', 30, 15, 0, '{"messages_left_out":0,"messages":[{"role":"user","text":"Rebook order A-1182.","calls":[]}],"reply":"Which day suits you?","calls":[],"held":[{"name":"rebook_order","arguments":"{\"order_id\": \"A-1182\", \"new_date\": \"2031-01-15\"}"}],"evidence":[{"field":"order_id","message":0,"words":"A-1182"}],"assumptions":[],"violations":[{"task":"rebook_order","field":"new_date","kind":"no_evidence","detail":"new_date: nobody gave it"}]}', NULL);
INSERT INTO clarigate.turns VALUES ('ask_01a2af53736e22ba9c497c1da57d', 1798237811567, 'anonymous', 'answered', 3746165203950680783, 2816265643813841064, 'rebook_order', 'enforce', 'ask', 30, 15, 0, '{"messages_left_out":0,"messages":[{"role":"user","text":"Rebook order A-1182.","calls":[]},{"role":"assistant","text":"Which day suits you?","calls":[]},{"role":"user","text":"Hm.","calls":[]}],"reply":"Which day suits you?","calls":[],"held":[{"name":"rebook_order","arguments":"{\"order_id\": \"A-1182\", \"new_date\": \"2031-01-15\"}"}],"evidence":[{"field":"order_id","message":0,"words":"A-1182"}],"assumptions":[],"violations":[{"task":"rebook_order","field":"new_date","kind":"no_evidence","detail":"new_date: nobody gave it"}]}', NULL);
INSERT INTO clarigate.turns VALUES ('turn_01a2af537372a0b644fedacbaa66', 1798237811571, 'anonymous', 'answered', 3746165203950680783, 2816265643813841064, 'rebook_order', 'enforce', 'escalate', 15, 0, 0, '{"messages_left_out":0,"messages":[{"role":"user","text":"Rebook order A-1182.","calls":[]},{"role":"assistant","text":"Which day suits you?","calls":[]},{"role":"user","text":"Hm.","calls":[]},{"role":"assistant","text":"Which day suits you?","calls":[]},{"role":"user","text":"No idea.","calls":[]}],"reply":"I still don''t have the new date, so a person will take over from here.","calls":[],"held":[{"name":"rebook_order","arguments":"{\"order_id\": \"A-1182\", \"new_date\": \"2031-01-15\"}"}],"evidence":[{"field":"order_id","message":0,"words":"A-1182"}],"assumptions":[],"violations":[{"task":"rebook_order","field":"new_date","kind":"no_evidence","detail":"new_date: nobody gave it"}]}', NULL);
INSERT INTO clarigate.turns VALUES ('turn_01a2af537349d2c71a6f69a13e7d', 1798237811531, 'anonymous', 'filled', 543404607553808055, 2816265643813841064, 'rebook_order', 'enforce', 'deliver', 15, 0, 0, '{"messages_left_out":0,"messages":[{"role":"user","text":"Rebook order A-1182.","calls":[]},{"role":"assistant","text":"Which day suits you?","calls":[]},{"role":"user","text":"2031-01-15","calls":[]}],"reply":null,"calls":[{"name":"rebook_order","arguments":"{\"order_id\": \"A-1182\", \"new_date\": \"2031-01-15\"}"}],"held":[],"evidence":[{"field":"order_id","message":0,"words":"A-1182"},{"field":"new_date","message":2,"words":"2031-01-15"}],"assumptions":[],"violations":[]}', 'up');
INSERT INTO clarigate.visitors VALUES (2816265643813841064, 543404607553808055, 1798237811519);
SELECT pg_catalog.setval('clarigate.events_seq_seq', 14, true);
SELECT pg_catalog.setval('clarigate.notes_seq_seq', 1, true);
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
ALTER TABLE ONLY clarigate.spend
    ADD CONSTRAINT spend_pkey PRIMARY KEY (at, key, provider, model, purpose);
ALTER TABLE ONLY clarigate.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (id);
ALTER TABLE ONLY clarigate.visitors
    ADD CONSTRAINT visitors_pkey PRIMARY KEY (id);
ALTER TABLE ONLY clarigate.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);
CREATE INDEX events_by_call ON clarigate.events USING btree (call) WHERE (call IS NOT NULL);
CREATE INDEX events_by_question ON clarigate.events USING btree (question) WHERE (question IS NOT NULL);
CREATE INDEX events_by_time ON clarigate.events USING btree (at);
CREATE INDEX events_by_turn ON clarigate.events USING btree (turn);
CREATE INDEX fingerprints_by_time ON clarigate.fingerprints USING btree (at);
CREATE INDEX notes_by_turn ON clarigate.notes USING btree (turn);
CREATE INDEX omissions_by_time ON clarigate.omissions USING btree (at);
CREATE INDEX questions_by_place ON clarigate.questions USING btree (origin, "position", at);
CREATE INDEX questions_by_time ON clarigate.questions USING btree (at);
CREATE INDEX questions_escalated ON clarigate.questions USING btree (state, at) WHERE (reason IS NOT NULL);
CREATE INDEX questions_open ON clarigate.questions USING btree (halts_at) WHERE (state = 'open'::text);
CREATE INDEX questions_to_erase ON clarigate.questions USING btree (erase_answer_at) WHERE (erase_answer_at IS NOT NULL);
CREATE INDEX questions_with_answers ON clarigate.questions USING btree (origin) WHERE (answer IS NOT NULL);
CREATE INDEX turns_by_time ON clarigate.turns USING btree (at);
CREATE INDEX visitors_by_time ON clarigate.visitors USING btree (at);
CREATE INDEX webhooks_due ON clarigate.webhooks USING btree (due_at) WHERE (due_at IS NOT NULL);
