-- A ledger of schema 2, as commit c34f2c8 wrote it for seven short conversations.
BEGIN TRANSACTION;
CREATE TABLE cases (
    id TEXT PRIMARY KEY,
    at BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    request TEXT NOT NULL
);
INSERT INTO "cases" VALUES('turn_01a2cc5c075196b0be84334e1964',1798724913136,327,'{"now":"2026-12-31T13:48:33.136767365Z","messages":[{"role":"user","content":"Refund 900 on order A-111."}],"tools":[{"type":"function","function":{"name":"refund","parameters":{"type":"object","properties":{"order_id":{"type":"string"},"amount":{"type":"number"},"note":{"type":"string"}},"required":["order_id","amount"]}}}]}');
INSERT INTO "cases" VALUES('turn_01a2cc5c080230ab6866b9c282fe',1798724913159,327,'{"now":"2026-12-31T13:48:33.159566984Z","messages":[{"role":"user","content":"Refund 900 on order A-111."}],"tools":[{"type":"function","function":{"name":"refund","parameters":{"type":"object","properties":{"order_id":{"type":"string"},"amount":{"type":"number"},"note":{"type":"string"}},"required":["order_id","amount"]}}}]}');
INSERT INTO "cases" VALUES('turn_01a2cc5c081abd16c7a11b62e612',1798724913191,326,'{"now":"2026-12-31T13:48:33.19191796Z","messages":[{"role":"user","content":"Refund 900 on order A-111."}],"tools":[{"type":"function","function":{"name":"refund","parameters":{"type":"object","properties":{"order_id":{"type":"string"},"amount":{"type":"number"},"note":{"type":"string"}},"required":["order_id","amount"]}}}]}');
INSERT INTO "cases" VALUES('turn_01a2cc5c08431341512ba334fffe',1798724913226,327,'{"now":"2026-12-31T13:48:33.226956217Z","messages":[{"role":"user","content":"Refund 900 on order A-111."}],"tools":[{"type":"function","function":{"name":"refund","parameters":{"type":"object","properties":{"order_id":{"type":"string"},"amount":{"type":"number"},"note":{"type":"string"}},"required":["order_id","amount"]}}}]}');
INSERT INTO "cases" VALUES('turn_01a2cc5c085bc403d6c1153bc235',1798724913255,327,'{"now":"2026-12-31T13:48:33.255953061Z","messages":[{"role":"user","content":"Refund 900 on order A-111."}],"tools":[{"type":"function","function":{"name":"refund","parameters":{"type":"object","properties":{"order_id":{"type":"string"},"amount":{"type":"number"},"note":{"type":"string"}},"required":["order_id","amount"]}}}]}');
INSERT INTO "cases" VALUES('ask_01a2cc5c089e030e89240f2b5ddc',1798724913324,276,'{"now":"2026-12-31T13:48:33.324156451Z","messages":[{"role":"user","content":"Book a room from March 3 to March 7."}],"tools":[{"type":"function","function":{"name":"book_room","parameters":{"type":"object","properties":{"nights":{"type":"integer"}},"required":["nights"]}}}]}');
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
, author TEXT, decision TEXT, answer TEXT);
INSERT INTO "events" VALUES(1,1798724913136,'escalated','anonymous','waiting','refund','amount','turn_01a2cc5c075196b0be84334e1964','turn_01a2cc5c075196b0be84334e1964',NULL,NULL,NULL,NULL);
INSERT INTO "events" VALUES(2,1798724913159,'escalated','anonymous','approved','refund','amount','turn_01a2cc5c080230ab6866b9c282fe','turn_01a2cc5c080230ab6866b9c282fe',NULL,NULL,NULL,NULL);
INSERT INTO "events" VALUES(3,1798724913168,'answered','anonymous','approved','refund','amount','turn_01a2cc5c080230ab6866b9c282fe',NULL,NULL,'desk','approve','900');
INSERT INTO "events" VALUES(4,1798724913191,'escalated','anonymous','text','refund','amount','turn_01a2cc5c081abd16c7a11b62e612','turn_01a2cc5c081abd16c7a11b62e612',NULL,NULL,NULL,NULL);
INSERT INTO "events" VALUES(5,1798724913206,'answered','anonymous','text','refund','amount','turn_01a2cc5c081abd16c7a11b62e612',NULL,NULL,'desk','text','150');
INSERT INTO "events" VALUES(6,1798724913226,'escalated','anonymous','declined','refund','amount','turn_01a2cc5c08431341512ba334fffe','turn_01a2cc5c08431341512ba334fffe',NULL,NULL,NULL,NULL);
INSERT INTO "events" VALUES(7,1798724913239,'declined','anonymous','declined','refund','amount','turn_01a2cc5c08431341512ba334fffe',NULL,NULL,'desk','decline','Too much.');
INSERT INTO "events" VALUES(8,1798724913255,'escalated','anonymous','used','refund','amount','turn_01a2cc5c085bc403d6c1153bc235','turn_01a2cc5c085bc403d6c1153bc235',NULL,NULL,NULL,NULL);
INSERT INTO "events" VALUES(9,1798724913261,'answered','anonymous','used','refund','amount','turn_01a2cc5c085bc403d6c1153bc235',NULL,NULL,'desk','approve','900');
INSERT INTO "events" VALUES(10,1798724913287,'filled','anonymous','used','refund','amount','turn_01a2cc5c085bc403d6c1153bc235','turn_01a2cc5c087977918bba674236d5',NULL,NULL,NULL,NULL);
INSERT INTO "events" VALUES(11,1798724913324,'asked','anonymous','stay','book_room','nights','ask_01a2cc5c089e030e89240f2b5ddc','ask_01a2cc5c089e030e89240f2b5ddc',NULL,NULL,NULL,NULL);
CREATE TABLE fingerprints (
    id BIGINT NOT NULL,
    key TEXT NOT NULL,
    task TEXT NOT NULL,
    field TEXT NOT NULL,
    kind TEXT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (id, task, field, kind)
);
INSERT INTO "fingerprints" VALUES(3341104298518451166,'anonymous','book_room','nights','check',1798724913324);
CREATE TABLE migrations (version BIGINT PRIMARY KEY);
INSERT INTO "migrations" VALUES(1);
INSERT INTO "migrations" VALUES(2);
CREATE TABLE notes (
    seq INTEGER PRIMARY KEY,
    at BIGINT NOT NULL,
    turn TEXT NOT NULL,
    author TEXT,
    text TEXT NOT NULL
);
CREATE TABLE omissions (
    id BIGINT PRIMARY KEY,
    at BIGINT NOT NULL,
    key TEXT NOT NULL,
    task TEXT NOT NULL,
    field TEXT NOT NULL
);
INSERT INTO "omissions" VALUES(7374545139796830126,1798724913136,'anonymous','refund','amount');
INSERT INTO "omissions" VALUES(-7330745698127460246,1798724913159,'anonymous','refund','amount');
INSERT INTO "omissions" VALUES(5990133305265837976,1798724913191,'anonymous','refund','amount');
INSERT INTO "omissions" VALUES(4238442444592431723,1798724913226,'anonymous','refund','amount');
INSERT INTO "omissions" VALUES(-6645368153746880859,1798724913255,'anonymous','refund','amount');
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
, binding TEXT, proposed_hash TEXT, proposed TEXT, arguments TEXT, decision TEXT);
INSERT INTO "questions" VALUES('turn_01a2cc5c075196b0be84334e1964',1798724913136,'anonymous','waiting',1181333725736046055,1181333725736046055,1843163221581861061,'refund','amount',1,'open','other_owner','the lead','{"asked_field":"amount","why_blocking":"over 100 needs a lead","on_silence":"the agent halts and changes nothing","owner":"the lead","stop_condition":"no amount within 15 minutes"}','{"type":"number"}',NULL,'open',1798725813136,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{"values":{"order_id":"ae906096656fa2b2ada5e467d8f64db8"},"is_whole":true}','0cad733601dee074d0e4dbcef386504b','900','{"order_id":"A-111","amount":900}',NULL);
INSERT INTO "questions" VALUES('turn_01a2cc5c080230ab6866b9c282fe',1798724913159,'anonymous','approved',6601313170444370978,6601313170444370978,1843163221581861061,'refund','amount',1,'open','other_owner','the lead','{"asked_field":"amount","why_blocking":"over 100 needs a lead","on_silence":"the agent halts and changes nothing","owner":"the lead","stop_condition":"no amount within 15 minutes"}','{"type":"number"}',NULL,'answered',1798725813159,1798724913168,NULL,'900','desk',9223372036854775807,NULL,NULL,NULL,'{"values":{"order_id":"ae906096656fa2b2ada5e467d8f64db8"},"is_whole":true}','0cad733601dee074d0e4dbcef386504b','900','{"order_id":"A-111","amount":900}','approve');
INSERT INTO "questions" VALUES('turn_01a2cc5c081abd16c7a11b62e612',1798724913191,'anonymous','text',1413815588329835043,1413815588329835043,1843163221581861061,'refund','amount',1,'open','other_owner','the lead','{"asked_field":"amount","why_blocking":"over 100 needs a lead","on_silence":"the agent halts and changes nothing","owner":"the lead","stop_condition":"no amount within 15 minutes"}','{"type":"number"}',NULL,'answered',1798725813191,1798724913206,NULL,'150','desk',9223372036854775807,NULL,NULL,NULL,'{"values":{"order_id":"ae906096656fa2b2ada5e467d8f64db8"},"is_whole":true}','0cad733601dee074d0e4dbcef386504b','900','{"order_id":"A-111","amount":900}','text');
INSERT INTO "questions" VALUES('turn_01a2cc5c08431341512ba334fffe',1798724913226,'anonymous','declined',-8717570678238998647,-8717570678238998647,1843163221581861061,'refund','amount',1,'open','other_owner','the lead','{"asked_field":"amount","why_blocking":"over 100 needs a lead","on_silence":"the agent halts and changes nothing","owner":"the lead","stop_condition":"no amount within 15 minutes"}','{"type":"number"}',NULL,'declined',1798725813226,1798724913239,NULL,'Too much.','desk',9223372036854775807,NULL,NULL,NULL,'{"values":{"order_id":"ae906096656fa2b2ada5e467d8f64db8"},"is_whole":true}','0cad733601dee074d0e4dbcef386504b','900','{"order_id":"A-111","amount":900}','decline');
INSERT INTO "questions" VALUES('turn_01a2cc5c085bc403d6c1153bc235',1798724913255,'anonymous','used',-9152542033019837681,-9152542033019837681,1843163221581861061,'refund','amount',1,'open','other_owner','the lead','{"asked_field":"amount","why_blocking":"over 100 needs a lead","on_silence":"the agent halts and changes nothing","owner":"the lead","stop_condition":"no amount within 15 minutes"}','{"type":"number"}',NULL,'filled',1798725813255,1798724913261,NULL,'900','desk',1798725033287,'turn_01a2cc5c087977918bba674236d5',1798724913287,1531708529483492297,'{"values":{"order_id":"ae906096656fa2b2ada5e467d8f64db8"},"is_whole":true}','0cad733601dee074d0e4dbcef386504b','900','{"order_id":"A-111","amount":900}','approve');
INSERT INTO "questions" VALUES('ask_01a2cc5c089e030e89240f2b5ddc',1798724913324,'anonymous','stay',-723734515573972495,-723734515573972495,-5109106342528006720,'book_room','nights',1,'check',NULL,'requester','{"asked_field":"nights","why_blocking":"book_room cannot go ahead without nights","on_silence":"the agent halts and changes nothing","owner":"requester","stop_condition":"no nights within 15 minutes"}',NULL,NULL,'open',1798725813324,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE recent_spend (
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
INSERT INTO "recent_spend" VALUES(1798724880000,'anonymous','upstream','m','reply',8,0,80,0,40,0.0);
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
INSERT INTO "spend" VALUES(1798722000000,'anonymous','upstream','m','reply',8,0,80,0,40,0.0);
CREATE TABLE stops (
    id TEXT PRIMARY KEY,
    at BIGINT NOT NULL,
    key TEXT NOT NULL,
    session TEXT,
    turn TEXT NOT NULL,
    task TEXT NOT NULL,
    mode TEXT NOT NULL,
    outcome TEXT NOT NULL,
    fields TEXT NOT NULL,
    rules TEXT NOT NULL,
    faults TEXT NOT NULL,
    detail TEXT,
    review TEXT,
    reviewed_by TEXT,
    reviewed_at BIGINT
);
INSERT INTO "stops" VALUES('stop_01a2cc5c075196b0be84334e1964_0',1798724913136,'anonymous','waiting','turn_01a2cc5c075196b0be84334e1964','refund','enforce','escalate','
amount
amount
','
wrong_source
','[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true,"detail":"amount: it comes from a source that the contract does not allow","message":0,"start":7,"end":10}]','{"call":{"name":"refund","arguments":"{\"order_id\": \"A-111\", \"amount\": 900}"},"evidence":[{"field":"order_id","message":0,"words":"A-111","call":0,"path":"order_id","rule":"said","start":20,"end":25}],"assumptions":[]}',NULL,NULL,NULL);
INSERT INTO "stops" VALUES('stop_01a2cc5c080230ab6866b9c282fe_0',1798724913159,'anonymous','approved','turn_01a2cc5c080230ab6866b9c282fe','refund','enforce','escalate','
amount
amount
','
wrong_source
','[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true,"detail":"amount: it comes from a source that the contract does not allow","message":0,"start":7,"end":10}]','{"call":{"name":"refund","arguments":"{\"order_id\": \"A-111\", \"amount\": 900}"},"evidence":[{"field":"order_id","message":0,"words":"A-111","call":0,"path":"order_id","rule":"said","start":20,"end":25}],"assumptions":[]}',NULL,NULL,NULL);
INSERT INTO "stops" VALUES('stop_01a2cc5c081abd16c7a11b62e612_0',1798724913191,'anonymous','text','turn_01a2cc5c081abd16c7a11b62e612','refund','enforce','escalate','
amount
amount
','
wrong_source
','[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true,"detail":"amount: it comes from a source that the contract does not allow","message":0,"start":7,"end":10}]','{"call":{"name":"refund","arguments":"{\"order_id\": \"A-111\", \"amount\": 900}"},"evidence":[{"field":"order_id","message":0,"words":"A-111","call":0,"path":"order_id","rule":"said","start":20,"end":25}],"assumptions":[]}',NULL,NULL,NULL);
INSERT INTO "stops" VALUES('stop_01a2cc5c08431341512ba334fffe_0',1798724913226,'anonymous','declined','turn_01a2cc5c08431341512ba334fffe','refund','enforce','escalate','
amount
amount
','
wrong_source
','[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true,"detail":"amount: it comes from a source that the contract does not allow","message":0,"start":7,"end":10}]','{"call":{"name":"refund","arguments":"{\"order_id\": \"A-111\", \"amount\": 900}"},"evidence":[{"field":"order_id","message":0,"words":"A-111","call":0,"path":"order_id","rule":"said","start":20,"end":25}],"assumptions":[]}',NULL,NULL,NULL);
INSERT INTO "stops" VALUES('stop_01a2cc5c085bc403d6c1153bc235_0',1798724913255,'anonymous','used','turn_01a2cc5c085bc403d6c1153bc235','refund','enforce','escalate','
amount
amount
','
wrong_source
','[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true,"detail":"amount: it comes from a source that the contract does not allow","message":0,"start":7,"end":10}]','{"call":{"name":"refund","arguments":"{\"order_id\": \"A-111\", \"amount\": 900}"},"evidence":[{"field":"order_id","message":0,"words":"A-111","call":0,"path":"order_id","rule":"said","start":20,"end":25}],"assumptions":[]}',NULL,NULL,NULL);
INSERT INTO "stops" VALUES('stop_01a2cc5c089e030e89240f2b5ddc_0',1798724913324,'anonymous','stay','ask_01a2cc5c089e030e89240f2b5ddc','book_room','enforce','ask','
nights
nights
','
computed
','[{"task":"book_room","field":"nights","kind":"undecided","call":0,"path":"nights","rule":"computed","final":false,"detail":"nights: it can be worked out from the conversation"}]','{"call":{"name":"book_room","arguments":"{\"nights\": 4}"},"evidence":[],"assumptions":[]}','wrong','Dana',1798724913339);
CREATE TABLE totals (
    span BIGINT NOT NULL,
    at BIGINT NOT NULL,
    key TEXT NOT NULL,
    task TEXT NOT NULL,
    mode TEXT NOT NULL,
    outcome TEXT NOT NULL,
    turns BIGINT NOT NULL,
    calls BIGINT NOT NULL,
    stops BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    clarify_tokens BIGINT NOT NULL,
    repair_tokens BIGINT NOT NULL,
    PRIMARY KEY (span, at, key, task, mode, outcome)
);
INSERT INTO "totals" VALUES(1,1798724913136,'anonymous','refund','enforce','escalate',0,0,1,0,0,0);
INSERT INTO "totals" VALUES(60000,1798724880000,'anonymous','refund','enforce','escalate',5,0,5,75,0,0);
INSERT INTO "totals" VALUES(3600000,1798722000000,'anonymous','refund','enforce','escalate',5,0,5,75,0,0);
INSERT INTO "totals" VALUES(1,1798724913159,'anonymous','refund','enforce','escalate',0,0,1,0,0,0);
INSERT INTO "totals" VALUES(1,1798724913191,'anonymous','refund','enforce','escalate',0,0,1,0,0,0);
INSERT INTO "totals" VALUES(1,1798724913226,'anonymous','refund','enforce','escalate',0,0,1,0,0,0);
INSERT INTO "totals" VALUES(1,1798724913255,'anonymous','refund','enforce','escalate',0,0,1,0,0,0);
INSERT INTO "totals" VALUES(60000,1798724880000,'anonymous','refund','enforce','deliver',2,3,0,30,0,0);
INSERT INTO "totals" VALUES(3600000,1798722000000,'anonymous','refund','enforce','deliver',2,3,0,30,0,0);
INSERT INTO "totals" VALUES(1,1798724913298,'anonymous','refund','enforce','deliver',0,1,0,0,0,0);
INSERT INTO "totals" VALUES(1,1798724913324,'anonymous','book_room','enforce','ask',0,0,1,0,0,0);
INSERT INTO "totals" VALUES(60000,1798724880000,'anonymous','book_room','enforce','ask',1,0,1,15,0,0);
INSERT INTO "totals" VALUES(3600000,1798722000000,'anonymous','book_room','enforce','ask',1,0,1,15,0,0);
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
, second_look TEXT);
INSERT INTO "turns" VALUES('turn_01a2cc5c075196b0be84334e1964',1798724913136,'anonymous','waiting',1181333725736046055,NULL,'refund','enforce','escalate',15,0,0,'{"violations":[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true}]}',NULL,NULL);
INSERT INTO "turns" VALUES('turn_01a2cc5c080230ab6866b9c282fe',1798724913159,'anonymous','approved',6601313170444370978,NULL,'refund','enforce','escalate',15,0,0,'{"violations":[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true}]}',NULL,NULL);
INSERT INTO "turns" VALUES('turn_01a2cc5c081abd16c7a11b62e612',1798724913191,'anonymous','text',1413815588329835043,NULL,'refund','enforce','escalate',15,0,0,'{"violations":[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true}]}',NULL,NULL);
INSERT INTO "turns" VALUES('turn_01a2cc5c08431341512ba334fffe',1798724913226,'anonymous','declined',-8717570678238998647,NULL,'refund','enforce','escalate',15,0,0,'{"violations":[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true}]}',NULL,NULL);
INSERT INTO "turns" VALUES('turn_01a2cc5c085bc403d6c1153bc235',1798724913255,'anonymous','used',-9152542033019837681,NULL,'refund','enforce','escalate',15,0,0,'{"violations":[{"task":"refund","field":"amount","kind":"no_evidence","call":0,"path":"amount","rule":"wrong_source","final":true}]}',NULL,NULL);
INSERT INTO "turns" VALUES('turn_01a2cc5c087977918bba674236d5',1798724913287,'anonymous','used',-9152542033019837681,NULL,'refund','enforce','deliver',15,0,0,NULL,NULL,NULL);
INSERT INTO "turns" VALUES('turn_01a2cc5c088ce067e92555b937e7',1798724913298,'anonymous','parallel',-4405289732784074954,NULL,'refund','enforce','deliver',15,0,0,NULL,NULL,NULL);
INSERT INTO "turns" VALUES('ask_01a2cc5c089e030e89240f2b5ddc',1798724913324,'anonymous','stay',-723734515573972495,NULL,'book_room','enforce','ask',15,0,0,'{"violations":[{"task":"book_room","field":"nights","kind":"undecided","call":0,"path":"nights","rule":"computed","final":false}]}',NULL,NULL);
CREATE TABLE visitors (
    id BIGINT PRIMARY KEY,
    first_conversation BIGINT NOT NULL,
    at BIGINT NOT NULL
);
CREATE TABLE webhooks (
    id TEXT PRIMARY KEY,
    at BIGINT NOT NULL,
    body TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    due_at BIGINT,
    taken_at BIGINT,
    last_error TEXT
);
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
CREATE INDEX stops_by_time ON stops (at, id);
CREATE INDEX stops_by_turn ON stops (turn);
CREATE INDEX stops_reviewed ON stops (at, key, task, review) WHERE review IS NOT NULL;
CREATE INDEX cases_by_time ON cases (at, bytes);
CREATE INDEX totals_by_time ON totals (at);
CREATE INDEX turns_by_time ON turns (at, conversation);
CREATE INDEX events_proceeded ON events (at, key, task, call) WHERE call IS NOT NULL;
CREATE INDEX turns_rated ON turns (at, key, task, rating) WHERE rating IS NOT NULL;
CREATE INDEX turns_sampled ON turns (at, key, task, mode, outcome, conversation, visitor)
    WHERE conversation % 64 = 0;
COMMIT;
