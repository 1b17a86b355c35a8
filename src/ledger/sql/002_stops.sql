-- An escalation is bound to its call by hashes. `proposed` and `arguments` are stored only with
-- `show_arguments`. `decision` says how to read `answer`: text, value, approve or decline.
ALTER TABLE questions ADD COLUMN binding TEXT;
ALTER TABLE questions ADD COLUMN proposed_hash TEXT;
ALTER TABLE questions ADD COLUMN proposed TEXT;
ALTER TABLE questions ADD COLUMN arguments TEXT;
ALTER TABLE questions ADD COLUMN decision TEXT;
ALTER TABLE events ADD COLUMN author TEXT;
ALTER TABLE events ADD COLUMN decision TEXT;
ALTER TABLE events ADD COLUMN answer TEXT;
ALTER TABLE turns ADD COLUMN second_look TEXT;

-- Calls that were held, or would have been. `fields` and `rules` have a line break around each
-- name, for filtering.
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
-- Without `id`, SQLite reads and sorts every stop to serve a page of one.
CREATE INDEX stops_by_time ON stops (at, id);
CREATE INDEX stops_by_turn ON stops (turn);
CREATE INDEX stops_reviewed ON stops (at, key, task, review) WHERE review IS NOT NULL;

-- With `store_cases`: a stopped turn's request, under the turn's id.
CREATE TABLE cases (
    id TEXT PRIMARY KEY,
    at BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    request TEXT NOT NULL
);
CREATE INDEX cases_by_time ON cases (at, bytes);

-- Sums by the minute and by the hour, so that no page reads every turn. `span` is the length of
-- the period in milliseconds. A span of 1 holds what the rows of `turns` do not show themselves:
-- parallel calls and stops.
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
CREATE INDEX totals_by_time ON totals (at);
INSERT INTO totals
    SELECT 60000, at - at % 60000, key, COALESCE(task, ''), mode, outcome, COUNT(*),
        COUNT(*) FILTER (WHERE outcome = 'deliver'), 0, SUM(tokens), SUM(clarify_tokens), SUM(repair_tokens)
    FROM turns GROUP BY 2, 3, 4, 5, 6;
INSERT INTO totals
    SELECT 3600000, at - at % 3600000, key, task, mode, outcome, SUM(turns),
        SUM(calls), 0, SUM(tokens), SUM(clarify_tokens), SUM(repair_tokens)
    FROM totals GROUP BY 2, 3, 4, 5, 6;

-- With the conversation in this index, finding a run's turns reads no other turn's row.
DROP INDEX turns_by_time;
CREATE INDEX turns_by_time ON turns (at, conversation);
CREATE INDEX events_proceeded ON events (at, key, task, call) WHERE call IS NOT NULL;
CREATE INDEX turns_rated ON turns (at, key, task, rating) WHERE rating IS NOT NULL;
-- One conversation in 64, from which those of a long period are estimated.
CREATE INDEX turns_sampled ON turns (at, key, task, mode, outcome, conversation, visitor)
    WHERE conversation % 64 = 0;

-- The rows of `spend` again, by the minute, for the last two days.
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
INSERT INTO recent_spend SELECT * FROM spend WHERE at > (SELECT MAX(at) FROM spend) - 172800000;
