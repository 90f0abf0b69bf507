
-- What agents keep between runs. `value` is JSON, or NULL while a run that is about to end holds the place.
CREATE TABLE state (
    agent_id TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT,
    PRIMARY KEY (agent_id, name)
);
