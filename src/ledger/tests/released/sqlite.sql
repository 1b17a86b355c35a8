-- A ledger of schema 1, as commit f1027ab wrote it for three short conversations.
BEGIN TRANSACTION;
CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    at BIGINT NOT NULL,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    session TEXT,
    task TEXT NOT NULL,
    field TEXT NOT NULL,
    question TEXT,
    turn TEXT,
    call BIGINT
);
INSERT INTO "events" VALUES(1,1798237810186,'asked','anonymous','filled','rebook_order','new_date','ask_01a2af536e031c279e9c8d884dbd','ask_01a2af536e031c279e9c8d884dbd',NULL);
INSERT INTO "events" VALUES(2,1798237810190,'answered','anonymous','filled','rebook_order','new_date','ask_01a2af536e031c279e9c8d884dbd','turn_01a2af536e0dd43f1bc19a23c5b4',NULL);
INSERT INTO "events" VALUES(3,1798237810190,'filled','anonymous','filled','rebook_order','new_date','ask_01a2af536e031c279e9c8d884dbd','turn_01a2af536e0dd43f1bc19a23c5b4',NULL);
INSERT INTO "events" VALUES(4,1798237810191,'asked','anonymous','waiting','rebook_order','new_date','ask_01a2af536e0e1b3f69b8bbba714b','ask_01a2af536e0e1b3f69b8bbba714b',NULL);
INSERT INTO "events" VALUES(5,1798237810195,'answered','anonymous','waiting','rebook_order','new_date','ask_01a2af536e0e1b3f69b8bbba714b','ask_01a2af536e12f7a5ede85b5ba58a',NULL);
INSERT INTO "events" VALUES(6,1798237810195,'asked','anonymous','waiting','rebook_order','new_date','ask_01a2af536e12f7a5ede85b5ba58a','ask_01a2af536e12f7a5ede85b5ba58a',NULL);
INSERT INTO "events" VALUES(7,1798237810197,'answered','anonymous','waiting','rebook_order','new_date','ask_01a2af536e12f7a5ede85b5ba58a','turn_01a2af536e1412c5f71fdc8a8661',NULL);
INSERT INTO "events" VALUES(8,1798237810197,'escalated','anonymous','waiting','rebook_order','new_date','turn_01a2af536e1412c5f71fdc8a8661','turn_01a2af536e1412c5f71fdc8a8661',NULL);
INSERT INTO "events" VALUES(9,1798237810199,'asked','anonymous','answered','rebook_order','new_date','ask_01a2af536e1656a178055c45716d','ask_01a2af536e1656a178055c45716d',NULL);
INSERT INTO "events" VALUES(10,1798237810201,'answered','anonymous','answered','rebook_order','new_date','ask_01a2af536e1656a178055c45716d','ask_01a2af536e182f43f685665ac146',NULL);
INSERT INTO "events" VALUES(11,1798237810201,'asked','anonymous','answered','rebook_order','new_date','ask_01a2af536e182f43f685665ac146','ask_01a2af536e182f43f685665ac146',NULL);
INSERT INTO "events" VALUES(12,1798237810203,'answered','anonymous','answered','rebook_order','new_date','ask_01a2af536e182f43f685665ac146','turn_01a2af536e1affe86b5f65a2f5c9',NULL);
INSERT INTO "events" VALUES(13,1798237810203,'escalated','anonymous','answered','rebook_order','new_date','turn_01a2af536e1affe86b5f65a2f5c9','turn_01a2af536e1affe86b5f65a2f5c9',NULL);
INSERT INTO "events" VALUES(14,1798237810204,'answered','anonymous','answered','rebook_order','new_date','turn_01a2af536e1affe86b5f65a2f5c9',NULL,NULL);
CREATE TABLE fingerprints (
    id BIGINT NOT NULL,
    key TEXT NOT NULL,
    task TEXT NOT NULL,
    field TEXT NOT NULL,
    kind TEXT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (id, task, field, kind)
);
INSERT INTO "fingerprints" VALUES(3377488964009336225,'anonymous','rebook_order','new_date','open',1798237810201);
CREATE TABLE migrations (version BIGINT PRIMARY KEY);
INSERT INTO "migrations" VALUES(1);
CREATE TABLE notes (
    seq INTEGER PRIMARY KEY,
    at BIGINT NOT NULL,
    turn TEXT NOT NULL,
    author TEXT,
    text TEXT NOT NULL
);
INSERT INTO "notes" VALUES(1,1798237810206,'turn_01a2af536e0dd43f1bc19a23c5b4',NULL,'A good question.');
CREATE TABLE omissions (
    id BIGINT PRIMARY KEY,
    at BIGINT NOT NULL,
    key TEXT NOT NULL,
    task TEXT NOT NULL,
    field TEXT NOT NULL
);
INSERT INTO "omissions" VALUES(6898829624025508709,1798237810186,'anonymous','rebook_order','new_date');
INSERT INTO "omissions" VALUES(-8849241091382873136,1798237810191,'anonymous','rebook_order','new_date');
INSERT INTO "omissions" VALUES(-3097447331853484916,1798237810199,'anonymous','rebook_order','new_date');
CREATE TABLE questions (
    id TEXT PRIMARY KEY,
    at BIGINT NOT NULL,
    key TEXT NOT NULL,
    session TEXT,
    origin BIGINT NOT NULL,
    conversation BIGINT NOT NULL,
    position BIGINT NOT NULL,
    task TEXT NOT NULL,
    field TEXT NOT NULL,
    field_count BIGINT NOT NULL,
    kind TEXT NOT NULL,
    reason TEXT,
    owner TEXT,
    pending TEXT,
    response_schema TEXT,
    text TEXT,
    state TEXT NOT NULL,
    halts_at BIGINT NOT NULL,
    answered_at BIGINT,
    reply_position BIGINT,
    answer TEXT,
    answered_by TEXT,
    erase_answer_at BIGINT,
    delivered_by TEXT,
    delivered_at BIGINT,
    delivered_position BIGINT
);
INSERT INTO "questions" VALUES('ask_01a2af536e031c279e9c8d884dbd',1798237810186,'anonymous','filled',543404607553808055,543404607553808055,917638842332913244,'rebook_order','new_date',1,'open',NULL,'requester','{"asked_field":"new_date","why_blocking":"a rebooking needs a target date","on_silence":"the agent halts and changes nothing","owner":"requester","stop_condition":"no new date within 15 minutes"}','{"type":"string","format":"date"}','Which day suits you?','filled',1798238710186,1798237810190,-8740256174169797163,NULL,NULL,NULL,'turn_01a2af536e0dd43f1bc19a23c5b4',1798237810190,-8740256174169797163);
INSERT INTO "questions" VALUES('ask_01a2af536e0e1b3f69b8bbba714b',1798237810191,'anonymous','waiting',1181333725736046055,1181333725736046055,917638842332913244,'rebook_order','new_date',1,'open',NULL,'requester','{"asked_field":"new_date","why_blocking":"a rebooking needs a target date","on_silence":"the agent halts and changes nothing","owner":"requester","stop_condition":"no new date within 15 minutes"}','{"type":"string","format":"date"}','Which day suits you?','escalated',1798238710191,1798237810195,-1793443413312510254,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "questions" VALUES('ask_01a2af536e12f7a5ede85b5ba58a',1798237810195,'anonymous','waiting',1181333725736046055,1181333725736046055,-1793443413312510254,'rebook_order','new_date',1,'open',NULL,'requester','{"asked_field":"new_date","why_blocking":"a rebooking needs a target date","on_silence":"the agent halts and changes nothing","owner":"requester","stop_condition":"no new date within 15 minutes"}','{"type":"string","format":"date"}','Which day suits you?','escalated',1798238710195,1798237810197,8888249209367898866,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "questions" VALUES('turn_01a2af536e1412c5f71fdc8a8661',1798237810197,'anonymous','waiting',1181333725736046055,1181333725736046055,8888249209367898866,'rebook_order','new_date',1,'open','max_asks','requester','{"asked_field":"new_date","why_blocking":"a rebooking needs a target date","on_silence":"the agent halts and changes nothing","owner":"requester","stop_condition":"no new date within 15 minutes"}','{"type":"string","format":"date"}','What new date should I use?','open',1798238710197,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "questions" VALUES('ask_01a2af536e1656a178055c45716d',1798237810199,'anonymous','answered',3746165203950680783,3746165203950680783,917638842332913244,'rebook_order','new_date',1,'open',NULL,'requester','{"asked_field":"new_date","why_blocking":"a rebooking needs a target date","on_silence":"the agent halts and changes nothing","owner":"requester","stop_condition":"no new date within 15 minutes"}','{"type":"string","format":"date"}','Which day suits you?','escalated',1798238710199,1798237810201,-1793443413312510254,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "questions" VALUES('ask_01a2af536e182f43f685665ac146',1798237810201,'anonymous','answered',3746165203950680783,3746165203950680783,-1793443413312510254,'rebook_order','new_date',1,'open',NULL,'requester','{"asked_field":"new_date","why_blocking":"a rebooking needs a target date","on_silence":"the agent halts and changes nothing","owner":"requester","stop_condition":"no new date within 15 minutes"}','{"type":"string","format":"date"}','Which day suits you?','escalated',1798238710201,1798237810203,8888249209367898866,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "questions" VALUES('turn_01a2af536e1affe86b5f65a2f5c9',1798237810203,'anonymous','answered',3746165203950680783,3746165203950680783,8888249209367898866,'rebook_order','new_date',1,'open','max_asks','requester','{"asked_field":"new_date","why_blocking":"a rebooking needs a target date","on_silence":"the agent halts and changes nothing","owner":"requester","stop_condition":"no new date within 15 minutes"}','{"type":"string","format":"date"}','What new date should I use?','answered',1798238710203,1798237810204,NULL,'15 January 2031','desk',NULL,NULL,NULL,NULL);
CREATE TABLE spend (
    at BIGINT NOT NULL,
    key TEXT NOT NULL,
    provider TEXT NOT NULL,
    model TEXT NOT NULL,
    purpose TEXT NOT NULL,
    calls BIGINT NOT NULL,
    estimated_calls BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    cached_input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (at, key, provider, model, purpose)
);
INSERT INTO "spend" VALUES(1798236000000,'anonymous','main','m','clarify',5,0,50,0,25,0.075);
INSERT INTO "spend" VALUES(1798236000000,'anonymous','main','m','reply',8,0,80,0,40,0.12);
CREATE TABLE turns (
    id TEXT PRIMARY KEY,
    at BIGINT NOT NULL,
    key TEXT NOT NULL,
    session TEXT,
    conversation BIGINT NOT NULL,
    visitor BIGINT,
    task TEXT,
    mode TEXT NOT NULL,
    outcome TEXT NOT NULL,
    tokens BIGINT NOT NULL,
    clarify_tokens BIGINT NOT NULL,
    repair_tokens BIGINT NOT NULL,
    detail TEXT,
    rating TEXT
);
INSERT INTO "turns" VALUES('ask_01a2af536e031c279e9c8d884dbd',1798237810186,'anonymous','filled',543404607553808055,2816265643813841064,'rebook_order','enforce','ask',30,15,0,'{"messages_left_out":0,"messages":[{"role":"user","text":"Rebook order A-1182.","calls":[]}],"reply":"Which day suits you?","calls":[],"held":[{"name":"rebook_order","arguments":"{\"order_id\": \"A-1182\", \"new_date\": \"2031-01-15\"}"}],"evidence":[{"field":"order_id","message":0,"words":"A-1182"}],"assumptions":[],"violations":[{"task":"rebook_order","field":"new_date","kind":"no_evidence","detail":"new_date: nobody gave it"}]}',NULL);
INSERT INTO "turns" VALUES('turn_01a2af536e0dd43f1bc19a23c5b4',1798237810190,'anonymous','filled',543404607553808055,2816265643813841064,'rebook_order','enforce','deliver',15,0,0,'{"messages_left_out":0,"messages":[{"role":"user","text":"Rebook order A-1182.","calls":[]},{"role":"assistant","text":"Which day suits you?","calls":[]},{"role":"user","text":"2031-01-15","calls":[]}],"reply":null,"calls":[{"name":"rebook_order","arguments":"{\"order_id\": \"A-1182\", \"new_date\": \"2031-01-15\"}"}],"held":[],"evidence":[{"field":"order_id","message":0,"words":"A-1182"},{"field":"new_date","message":2,"words":"2031-01-15"}],"assumptions":[],"violations":[]}','up');
INSERT INTO "turns" VALUES('ask_01a2af536e0e1b3f69b8bbba714b',1798237810191,'anonymous','waiting',1181333725736046055,2816265643813841064,'rebook_order','enforce','ask',30,15,0,'{"messages_left_out":0,"messages":[{"role":"user","text":"Rebook order A-1182.","calls":[]}],"reply":"Which day suits you?","calls":[],"held":[{"name":"rebook_order","arguments":"{\"order_id\": \"A-1182\", \"new_date\": \"2031-01-15\"}"}],"evidence":[{"field":"order_id","message":0,"words":"A-1182"}],"assumptions":[],"violations":[{"task":"rebook_order","field":"new_date","kind":"no_evidence","detail":"new_date: nobody gave it"}]}',NULL);
INSERT INTO "turns" VALUES('ask_01a2af536e12f7a5ede85b5ba58a',1798237810195,'anonymous','waiting',1181333725736046055,2816265643813841064,'rebook_order','enforce','ask',30,15,0,'{"messages_left_out":0,"messages":[{"role":"user","text":"Rebook order A-1182.","calls":[]},{"role":"assistant","text":"Which day suits you?","calls":[]},{"role":"user","text":"Hm.","calls":[]}],"reply":"Which day suits you?","calls":[],"held":[{"name":"rebook_order","arguments":"{\"order_id\": \"A-1182\", \"new_date\": \"2031-01-15\"}"}],"evidence":[{"field":"order_id","message":0,"words":"A-1182"}],"assumptions":[],"violations":[{"task":"rebook_order","field":"new_date","kind":"no_evidence","detail":"new_date: nobody gave it"}]}',NULL);
INSERT INTO "turns" VALUES('turn_01a2af536e1412c5f71fdc8a8661',1798237810197,'anonymous','waiting',1181333725736046055,2816265643813841064,'rebook_order','enforce','escalate',15,0,0,'{"messages_left_out":0,"messages":[{"role":"user","text":"Rebook order A-1182.","calls":[]},{"role":"assistant","text":"Which day suits you?","calls":[]},{"role":"user","text":"Hm.","calls":[]},{"role":"assistant","text":"Which day suits you?","calls":[]},{"role":"user","text":"No idea.","calls":[]}],"reply":"I still don''t have the new date, so a person will take over from here.","calls":[],"held":[{"name":"rebook_order","arguments":"{\"order_id\": \"A-1182\", \"new_date\": \"2031-01-15\"}"}],"evidence":[{"field":"order_id","message":0,"words":"A-1182"}],"assumptions":[],"violations":[{"task":"rebook_order","field":"new_date","kind":"no_evidence","detail":"new_date: nobody gave it"}]}',NULL);
INSERT INTO "turns" VALUES('ask_01a2af536e1656a178055c45716d',1798237810199,'anonymous','answered',3746165203950680783,2816265643813841064,'rebook_order','enforce','ask',30,15,0,'{"messages_left_out":0,"messages":[{"role":"user","text":"Rebook order A-1182.","calls":[]}],"reply":"Which day suits you?","calls":[],"held":[{"name":"rebook_order","arguments":"{\"order_id\": \"A-1182\", \"new_date\": \"2031-01-15\"}"}],"evidence":[{"field":"order_id","message":0,"words":"A-1182"}],"assumptions":[],"violations":[{"task":"rebook_order","field":"new_date","kind":"no_evidence","detail":"new_date: nobody gave it"}]}',NULL);
INSERT INTO "turns" VALUES('ask_01a2af536e182f43f685665ac146',1798237810201,'anonymous','answered',3746165203950680783,2816265643813841064,'rebook_order','enforce','ask',30,15,0,'{"messages_left_out":0,"messages":[{"role":"user","text":"Rebook order A-1182.","calls":[]},{"role":"assistant","text":"Which day suits you?","calls":[]},{"role":"user","text":"Hm.","calls":[]}],"reply":"Which day suits you?","calls":[],"held":[{"name":"rebook_order","arguments":"{\"order_id\": \"A-1182\", \"new_date\": \"2031-01-15\"}"}],"evidence":[{"field":"order_id","message":0,"words":"A-1182"}],"assumptions":[],"violations":[{"task":"rebook_order","field":"new_date","kind":"no_evidence","detail":"new_date: nobody gave it"}]}',NULL);
INSERT INTO "turns" VALUES('turn_01a2af536e1affe86b5f65a2f5c9',1798237810203,'anonymous','answered',3746165203950680783,2816265643813841064,'rebook_order','enforce','escalate',15,0,0,'{"messages_left_out":0,"messages":[{"role":"user","text":"Rebook order A-1182.","calls":[]},{"role":"assistant","text":"Which day suits you?","calls":[]},{"role":"user","text":"Hm.","calls":[]},{"role":"assistant","text":"Which day suits you?","calls":[]},{"role":"user","text":"No idea.","calls":[]}],"reply":"I still don''t have the new date, so a person will take over from here.","calls":[],"held":[{"name":"rebook_order","arguments":"{\"order_id\": \"A-1182\", \"new_date\": \"2031-01-15\"}"}],"evidence":[{"field":"order_id","message":0,"words":"A-1182"}],"assumptions":[],"violations":[{"task":"rebook_order","field":"new_date","kind":"no_evidence","detail":"new_date: nobody gave it"}]}',NULL);
CREATE TABLE visitors (
    id BIGINT PRIMARY KEY,
    first_conversation BIGINT NOT NULL,
    at BIGINT NOT NULL
);
INSERT INTO "visitors" VALUES(2816265643813841064,543404607553808055,1798237810186);
CREATE TABLE webhooks (
    id TEXT PRIMARY KEY,
    at BIGINT NOT NULL,
    body TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    due_at BIGINT,
    taken_at BIGINT,
    last_error TEXT
);
CREATE INDEX turns_by_time ON turns (at);
CREATE INDEX questions_by_time ON questions (at);
CREATE INDEX questions_by_place ON questions (origin, position, at);
CREATE INDEX questions_open ON questions (halts_at) WHERE state = 'open';
CREATE INDEX questions_escalated ON questions (state, at) WHERE reason IS NOT NULL;
CREATE INDEX questions_with_answers ON questions (origin) WHERE answer IS NOT NULL;
CREATE INDEX questions_to_erase ON questions (erase_answer_at) WHERE erase_answer_at IS NOT NULL;
CREATE INDEX events_by_time ON events (at);
CREATE INDEX events_by_question ON events (question) WHERE question IS NOT NULL;
CREATE INDEX events_by_turn ON events (turn);
CREATE INDEX events_by_call ON events (call) WHERE call IS NOT NULL;
CREATE INDEX fingerprints_by_time ON fingerprints (at);
CREATE INDEX omissions_by_time ON omissions (at);
CREATE INDEX visitors_by_time ON visitors (at);
CREATE INDEX webhooks_due ON webhooks (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX notes_by_turn ON notes (turn);
COMMIT;
