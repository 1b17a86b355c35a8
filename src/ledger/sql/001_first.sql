-- Times are milliseconds since 1970. An origin is the hash of a key and a named session or,
-- without one, of a key, a user and an opening message. A conversation is an origin, split
-- where several people are seen to share it.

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
CREATE INDEX turns_by_time ON turns (at);

-- Escalations are the questions that have a reason. A question has the id of its turn.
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
CREATE INDEX questions_by_time ON questions (at);
CREATE INDEX questions_by_place ON questions (origin, position, at);
CREATE INDEX questions_open ON questions (halts_at) WHERE state = 'open';
CREATE INDEX questions_escalated ON questions (state, at) WHERE reason IS NOT NULL;
CREATE INDEX questions_with_answers ON questions (origin) WHERE answer IS NOT NULL;
CREATE INDEX questions_to_erase ON questions (erase_answer_at) WHERE erase_answer_at IS NOT NULL;

-- The events `delivered` and `rejected` are the rows of `turns` with those outcomes.
CREATE TABLE events (
    seq {serial},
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
CREATE INDEX events_by_time ON events (at);
CREATE INDEX events_by_question ON events (question) WHERE question IS NOT NULL;
CREATE INDEX events_by_turn ON events (turn);
CREATE INDEX events_by_call ON events (call) WHERE call IS NOT NULL;

CREATE TABLE fingerprints (
    id BIGINT NOT NULL,
    key TEXT NOT NULL,
    task TEXT NOT NULL,
    field TEXT NOT NULL,
    kind TEXT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (id, task, field, kind)
);
CREATE INDEX fingerprints_by_time ON fingerprints (at);

CREATE TABLE omissions (
    id BIGINT PRIMARY KEY,
    at BIGINT NOT NULL,
    key TEXT NOT NULL,
    task TEXT NOT NULL,
    field TEXT NOT NULL
);
CREATE INDEX omissions_by_time ON omissions (at);

CREATE TABLE visitors (
    id BIGINT PRIMARY KEY,
    first_conversation BIGINT NOT NULL,
    at BIGINT NOT NULL
);
CREATE INDEX visitors_by_time ON visitors (at);

-- One row an hour.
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

-- A webhook has the id of its escalation, and no due time once it is taken.
CREATE TABLE webhooks (
    id TEXT PRIMARY KEY,
    at BIGINT NOT NULL,
    body TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    due_at BIGINT,
    taken_at BIGINT,
    last_error TEXT
);
CREATE INDEX webhooks_due ON webhooks (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE notes (
    seq {serial},
    at BIGINT NOT NULL,
    turn TEXT NOT NULL,
    author TEXT,
    text TEXT NOT NULL
);
CREATE INDEX notes_by_turn ON notes (turn);
