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
