-- The MCP sessions that receivers issued, each for the caller that opened it. An id is kept only as its digest.
CREATE TABLE mcp_sessions (
    caller TEXT NOT NULL,
    receiver TEXT NOT NULL,
    digest TEXT NOT NULL,
    version TEXT,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (caller, receiver, digest)
);
CREATE INDEX mcp_sessions_by_expiry ON mcp_sessions (expires_at);

-- The digest of the first proof that was sent with a call_ref.
CREATE TABLE call_refs (
    transaction_id TEXT PRIMARY KEY,
    proof_digest TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX call_refs_by_expiry ON call_refs (expires_at);
