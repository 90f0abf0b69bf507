-- The schedule of each live agent that has one. `next_at` is its first occurrence that has not been dealt with.
CREATE TABLE schedules (
    agent_id TEXT PRIMARY KEY,
    cron TEXT NOT NULL,
    timezone TEXT NOT NULL,
    next_at BIGINT,
    last_run TEXT
);
CREATE INDEX schedules_by_time ON schedules (next_at);
