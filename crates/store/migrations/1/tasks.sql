
-- Tasks that wait for a payment. `input` is JSON, or NULL once the caller has declined. A paid one is a claim instead.
CREATE TABLE unpaid_tasks (
    id TEXT PRIMARY KEY,
    agent_id TEXT NOT NULL,
    sender TEXT NOT NULL,
    input TEXT,
    expires_at BIGINT NOT NULL
);
CREATE INDEX unpaid_tasks_by_expiry ON unpaid_tasks (expires_at);
CREATE INDEX waiting_tasks ON unpaid_tasks (expires_at, sender) WHERE input IS NOT NULL;
