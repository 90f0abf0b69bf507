
-- Sales and purchases. A row outlives its run. Addresses and nonces are in lower case, and networks in CAIP-2.
CREATE TABLE payments (
    id TEXT PRIMARY KEY,
    direction TEXT NOT NULL,
    state TEXT NOT NULL,
    workspace_id TEXT NOT NULL,
    agent_id TEXT,
    run_id TEXT NOT NULL,
    network TEXT NOT NULL,
    asset TEXT NOT NULL,
    payer TEXT NOT NULL,
    recipient TEXT NOT NULL,
    amount BIGINT NOT NULL,
    nonce TEXT NOT NULL,
    transaction_hash TEXT,
    reason TEXT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    valid_before BIGINT NOT NULL,

    -- The rest belongs to sales. `run_cost` and `run_failed` are set when the run ends.
    run_cost BIGINT NOT NULL DEFAULT 0,
    run_failed BIGINT NOT NULL DEFAULT 0,
    settle_first BIGINT NOT NULL DEFAULT 0,
    -- An unpaid run that counts against its payer.
    blamed BIGINT NOT NULL DEFAULT 0,
    -- Of the signature, agent, input and Idempotency-Key, which a repeat must match until `repeat_until`.
    request_hash TEXT,
    repeat_until BIGINT,
    has_key BIGINT NOT NULL DEFAULT 0,
    -- How often it has been reconciled, and when that is next due.
    attempts BIGINT NOT NULL DEFAULT 0,
    due_at BIGINT,
    -- The signed payment, encrypted, for as long as it may have to be settled.
    sealed TEXT
);
CREATE UNIQUE INDEX payment_claims ON payments (payer, nonce, network, asset, direction);
CREATE INDEX payments_of_workspace ON payments (workspace_id, id);
CREATE INDEX earnings ON payments (workspace_id, created_at, agent_id, amount) WHERE direction = 'sale' AND state = 'paid';
CREATE INDEX payments_of_run ON payments (run_id);
CREATE INDEX purchases_sent ON payments (updated_at) WHERE state = 'sent';
CREATE INDEX purchase_receipts ON payments (transaction_hash) WHERE direction = 'purchase';
CREATE INDEX sales_due ON payments (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX sales_on_credit ON payments (payer, created_at)
    WHERE settle_first = 0 AND (blamed = 1 OR state IN ('claimed', 'settling', 'unknown'));
CREATE INDEX sales_at_a_loss ON payments (workspace_id, created_at) WHERE run_cost > 0 AND state IN ('void', 'refused');
