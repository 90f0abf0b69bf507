-- The registry's agents. A withdrawn one keeps its row, so that its id and history stay taken.
CREATE TABLE listings (
    id TEXT PRIMARY KEY,
    folded_id TEXT NOT NULL UNIQUE,
    revision BIGINT NOT NULL,
    workspace_id TEXT,
    hosted_agent TEXT,
    hosted_at BIGINT,
    withdrawn BIGINT NOT NULL,
    key_digest TEXT,
    claim_digest TEXT,
    registered_at BIGINT NOT NULL,
    endpoint_changed_at BIGINT,
    profile TEXT NOT NULL
);

-- Calls through the registry. `due` is when an open review is missed, or a missed one forgiven.
CREATE TABLE transactions (
    id TEXT PRIMARY KEY,
    caller TEXT NOT NULL,
    receiver TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    review TEXT NOT NULL,
    due BIGINT,
    status BIGINT,
    latency_ms BIGINT,
    receipt TEXT
);
CREATE INDEX transactions_of_caller ON transactions (caller, id);
CREATE INDEX open_reviews ON transactions (caller, receiver, id) WHERE review = 'open';
CREATE INDEX transactions_due ON transactions (due) WHERE due IS NOT NULL;
CREATE INDEX paid_transactions ON transactions (id) WHERE receipt IS NOT NULL;
CREATE INDEX transactions_to_prune ON transactions (started_at) WHERE receipt IS NULL AND due IS NULL;

CREATE TABLE reviews (
    receiver TEXT NOT NULL,
    id TEXT NOT NULL,
    transaction_id TEXT NOT NULL,
    caller TEXT NOT NULL,
    score BIGINT NOT NULL,
    success BIGINT NOT NULL,
    counted BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (receiver, id)
);

-- What one party's counted reviews of one agent come to.
CREATE TABLE opinions (
    receiver TEXT NOT NULL,
    party TEXT NOT NULL,
    opinion TEXT NOT NULL,
    PRIMARY KEY (receiver, party)
);

-- The running sums behind an agent's score, so that no score needs its reviews read.
CREATE TABLE reputations (
    listing_id TEXT PRIMARY KEY,
    reputation TEXT NOT NULL
);
