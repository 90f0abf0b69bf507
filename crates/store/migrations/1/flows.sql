-- Times are Unix milliseconds, money is millionths of a USDC, and booleans are 0 or 1.

CREATE TABLE meta (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE workspaces (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    domain TEXT,
    daily_budget BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE workspace_keys (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL,
    digest TEXT NOT NULL UNIQUE,
    hint TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE secrets (
    workspace_id TEXT NOT NULL,
    name TEXT NOT NULL,
    hosts TEXT NOT NULL,
    sealed TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (workspace_id, name)
);

CREATE TABLE flows (
    workspace_id TEXT NOT NULL,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    revision TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    definition TEXT NOT NULL,
    PRIMARY KEY (workspace_id, id)
);

-- The hashes of what `serve` last took from each flow's file: the flow as saved, and with its subflows as launched.
CREATE TABLE deployed_files (
    flow_id TEXT PRIMARY KEY,
    saved TEXT,
    launched TEXT
);

-- A flow with every subflow that it reaches, under the hash of that text.
-- `used_on` is the last day on which it ran as a draft, counted from 1970.
CREATE TABLE programs (
    hash TEXT PRIMARY KEY,
    used_on BIGINT NOT NULL DEFAULT 0,
    definitions TEXT NOT NULL
);

-- A slug stays with the workspace that first used it, so that its old callers never reach a stranger.
CREATE TABLE slugs (
    slug TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL
);

CREATE TABLE agents (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL,
    flow_id TEXT NOT NULL,
    slug TEXT NOT NULL,
    version BIGINT NOT NULL,
    settings TEXT NOT NULL,
    webhook_secrets TEXT NOT NULL,
    withdrawn BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    UNIQUE (workspace_id, flow_id)
);
CREATE UNIQUE INDEX live_slugs ON agents (slug) WHERE withdrawn = 0;

CREATE TABLE versions (
    agent_id TEXT NOT NULL,
    version BIGINT NOT NULL,
    program TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (agent_id, version)
);

CREATE TABLE refused_deliveries (
    agent_id TEXT NOT NULL,
    id TEXT NOT NULL,
    delivery TEXT NOT NULL,
    PRIMARY KEY (agent_id, id)
);

-- The large columns come last, so that listing runs does not read them.
-- `alert` is set from the start if a failure is to start an `onError` flow, and cleared when that flow starts.
-- On PostgreSQL, `job` is the run's job, `epoch` rises whenever a server takes it, and `cancelling` asks that one to stop.
CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL,
    agent_id TEXT,
    version BIGINT,
    flow_id TEXT NOT NULL,
    program TEXT NOT NULL,
    trigger_node TEXT NOT NULL,
    event TEXT,
    alert BIGINT NOT NULL,
    hops BIGINT NOT NULL DEFAULT 0,
    job BIGINT,
    epoch BIGINT NOT NULL DEFAULT 0,
    cancelling BIGINT NOT NULL DEFAULT 0,
    dry_run BIGINT NOT NULL,
    status TEXT NOT NULL,
    cost BIGINT NOT NULL,
    started_at BIGINT NOT NULL,
    ended_at BIGINT,
    error TEXT,
    fatal_effects TEXT,
    input TEXT NOT NULL,
    result TEXT,
    steps TEXT
);
CREATE INDEX runs_of_workspace ON runs (workspace_id, id);
CREATE INDEX runs_of_agent ON runs (agent_id, id);
CREATE INDEX runs_not_done ON runs (workspace_id, status, id) WHERE status <> 'done';
CREATE INDEX runs_of_agent_not_done ON runs (agent_id, status, id) WHERE status <> 'done';
CREATE INDEX runs_to_alert ON runs (id) WHERE alert = 1 AND status = 'error';
CREATE INDEX runs_to_recover ON runs (agent_id, id) WHERE status = 'running';

-- What an unfinished run has used up. A run has no row until it has lasted a second, or changed servers.
CREATE TABLE recoveries (
    run_id TEXT PRIMARY KEY,
    ran_ms BIGINT NOT NULL,
    crashes BIGINT NOT NULL,
    handed_over BIGINT NOT NULL
);

-- On PostgreSQL, the steps of an unfinished run, a few to a row.
CREATE TABLE live_steps (
    run_id TEXT NOT NULL,
    epoch BIGINT NOT NULL,
    position BIGINT NOT NULL,
    steps TEXT NOT NULL,
    PRIMARY KEY (run_id, epoch, position)
);

-- The journal. Until an attempt ends it has neither a failure nor an output, and `cost` is its reservation.
CREATE TABLE attempts (
    run_id TEXT NOT NULL,
    path TEXT NOT NULL,
    attempt BIGINT NOT NULL,
    request_hash TEXT NOT NULL,
    repeatable BIGINT NOT NULL,
    reserved BIGINT NOT NULL,
    cost BIGINT NOT NULL,
    reopened BIGINT NOT NULL,
    written_at BIGINT NOT NULL,
    failure TEXT,
    output TEXT,
    PRIMARY KEY (run_id, path, attempt)
);

-- What an agent or a workspace has spent and reserved on a UTC day, counted from 1970.
CREATE TABLE spending (
    spender TEXT NOT NULL,
    day BIGINT NOT NULL,
    amount BIGINT NOT NULL,
    PRIMARY KEY (spender, day)
);

-- Idempotency keys and delivery signatures, each bound to the run that it started.
CREATE TABLE claims (
    digest TEXT PRIMARY KEY,
    run_id TEXT NOT NULL,
    input_hash TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX claims_of_run ON claims (run_id, expires_at);
CREATE INDEX claims_by_expiry ON claims (expires_at);
