-- `is_requested` is 1 where an escalation is about its very value, and not about a gap. `raised_at`
-- and `raised_position` are those of the latest turn that spoke of it. `call_ids` is set by the
-- claim that uses its answer, and is an empty list where an earlier schema noted the delivery.
ALTER TABLE questions ADD COLUMN is_requested BIGINT NOT NULL DEFAULT 0;
ALTER TABLE questions ADD COLUMN raised_at BIGINT;
ALTER TABLE questions ADD COLUMN raised_position BIGINT;
ALTER TABLE questions ADD COLUMN call_ids TEXT;
UPDATE questions SET raised_at = at, raised_position = position,
    is_requested = CASE WHEN reason = 'other_owner' AND proposed_hash IS NOT NULL THEN 1 ELSE 0 END,
    call_ids = CASE WHEN state = 'filled' AND answered_at IS NOT NULL THEN '[]' END
    WHERE reason IS NOT NULL;
DROP INDEX questions_with_answers;
CREATE INDEX questions_claimed ON questions (delivered_at) WHERE call_ids IS NOT NULL;

-- `effect` is read or action. `look` is none, taken, or awaited where it was wanted and not taken.
-- `contract_rule` is the name of the contract's rule that made the stop, if one did.
ALTER TABLE stops ADD COLUMN effect TEXT;
ALTER TABLE stops ADD COLUMN look TEXT;
ALTER TABLE stops ADD COLUMN contract_rule TEXT;

-- A sample of the actions that went ahead. It has the columns of `stops`, and is reviewed alike.
CREATE TABLE deliveries (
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
    reviewed_at BIGINT,
    effect TEXT,
    look TEXT,
    contract_rule TEXT
);
CREATE INDEX deliveries_by_time ON deliveries (at, id);
CREATE INDEX deliveries_by_turn ON deliveries (turn);
CREATE INDEX deliveries_reviewed ON deliveries (at, key, task, review) WHERE review IS NOT NULL;

-- Each task's counters by name, so that a new counter needs no migration. `span` is as in `totals`,
-- and a turn's own share is in `turns.counts`. Earlier schemas kept no effect, and no such share: a
-- turn of theirs that delivered stands for one call, and a span of 1 holds its other calls and stops.
CREATE TABLE counts (
    span BIGINT NOT NULL,
    at BIGINT NOT NULL,
    key TEXT NOT NULL,
    task TEXT NOT NULL,
    effect TEXT NOT NULL,
    name TEXT NOT NULL,
    count BIGINT NOT NULL,
    PRIMARY KEY (span, at, key, task, effect, name)
);
CREATE INDEX counts_by_time ON counts (at);
ALTER TABLE turns ADD COLUMN counts TEXT;
INSERT INTO counts
    SELECT span, at, key, task, '', CASE mode WHEN 'enforce' THEN 'delivered' ELSE 'observed' END, SUM(calls)
    FROM totals WHERE calls > 0 GROUP BY 1, 2, 3, 4, 6;
INSERT INTO counts
    SELECT span, at, key, task, '', 'stops', SUM(stops) FROM totals WHERE stops > 0 GROUP BY 1, 2, 3, 4;
DELETE FROM totals WHERE turns = 0;
ALTER TABLE totals DROP COLUMN calls;
ALTER TABLE totals DROP COLUMN stops;
