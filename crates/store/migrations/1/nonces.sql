-- The nonces of signed requests, kept for as long as a replay could pass for fresh.
CREATE TABLE nonces (
    digest TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);
CREATE INDEX nonces_by_expiry ON nonces (expires_at);
