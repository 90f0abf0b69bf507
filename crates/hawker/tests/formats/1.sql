BEGIN TRANSACTION;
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
INSERT INTO "agents" VALUES('agt_06637bdfa22353336702e46a89c410dac5','default','times','times',2,'{"public":true}','{"current":null,"previous":null}',0,1798233544336,1798233544372);
INSERT INTO "agents" VALUES('agt_06637bdfa2eba2a90155d78487358ea5ca','default','gone','gone',1,'{}','{"current":null,"previous":null}',1,1798233544387,1798233544396);
INSERT INTO "agents" VALUES('agt_06637bdfa337c7f18ed07832fa22ebb2d9','default','notify','notify',1,'{}','{"current":"rZw3XcERBVzYU12d4Ms/avaQ2AJKxkhHPE9oQYhLmjIBn+PrDnx6b40c+VAFsRQrEBvV5jiz2wD3Neq+lZsi2kr+7ZOTyF1sz6DStGBpBiK+5n4Ka5yw2i6htJTFOYbEgmt5a11I5RI=","previous":null}',0,1798233544407,1798233544407);
INSERT INTO "agents" VALUES('agt_06637bdfa37925f0ef04cec5e086a84971','default','refuse','refuse',1,'{}','{"current":null,"previous":null}',0,1798233544423,1798233544423);
INSERT INTO "agents" VALUES('agt_06637bdfa3aa6fb9e6a824501c9fbd2a46','default','order','order',1,'{}','{"current":null,"previous":null}',0,1798233544436,1798233544436);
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
INSERT INTO "attempts" VALUES('run_06637bdfa47ede3c0a248c73ddf5270d78','charge',1,'0257504fbbb45559c73da626361496cf5d14328bcc95d96d7389d7ec01d8fe7e',0,250000,250000,0,1798233544498,NULL,'{"result":{"status":204,"body":""},"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Fri, 25 Dec 2026 21:19:04 GMT"}}');
INSERT INTO "attempts" VALUES('run_06637bdfa66a3930a9ca533c3b54c47aa1','charge',1,'0257504fbbb45559c73da626361496cf5d14328bcc95d96d7389d7ec01d8fe7e',0,250000,250000,0,1798233544623,NULL,'{"result":{"status":204,"body":""},"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Fri, 25 Dec 2026 21:19:04 GMT"}}');
INSERT INTO "attempts" VALUES('run_06637bdfa66a3930a9ca533c3b54c47aa1','ship',1,'1458d99c2687fa03c9ab0d7af5981b896a884bb377ccc4ee03e1668c12ac39ac',0,0,0,0,1798233544624,NULL,NULL);
CREATE TABLE call_refs (
    transaction_id TEXT PRIMARY KEY,
    proof_digest TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE TABLE claims (
    digest TEXT PRIMARY KEY,
    run_id TEXT NOT NULL,
    input_hash TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
INSERT INTO "claims" VALUES('3131a44f354020bc618e43c2e058134da7a3afafbfeb1bd85108e5995188acd9','run_06637bdfa43879692aedd591eb8fe1d4ce','218e4c3e6137d4cc6ec0165be2ed9c2fe7b948ba928a1b0f5c772e5b117bc072',1798319944472);
CREATE TABLE deployed_files (
    flow_id TEXT PRIMARY KEY,
    saved TEXT,
    launched TEXT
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
INSERT INTO "flows" VALUES('wsp_06637bdfa1d35b0440686668b2dc4123ba','unfinished','"Café ☕"','4e4d4de6d2d94e8d57a134d3f2ad5a327886fbde',1798233544320,'{"id":"unfinished","name":"Café ☕","nodes":[]}');
INSERT INTO "flows" VALUES('default','times','null','9ea0c4f4bc9229ea93a41b1afc6e665b38c049a9',1798233544360,'{"id":"times","nodes":[{"id":"start","type":"input"},{"id":"work","type":"transform","params":{"expression":"in * 4"}},{"id":"reply","type":"output"}]}');
INSERT INTO "flows" VALUES('default','gone','null','350b27b9846aa6577f40a64872e50f61d556c8b0',1798233544380,'{"id":"gone","nodes":[{"id":"start","type":"input"},{"id":"reply","type":"output"}]}');
INSERT INTO "flows" VALUES('default','notify','null','e9d10568221559455ff8e5b45be43f42a321ac94',1798233544400,'{"id":"notify","nodes":[{"id":"start","type":"webhook"},{"id":"post","type":"http","params":{"method":"POST","url":"{{in.url}}","headers":{"x-token":"{{secret.TOKEN}}"}}},{"id":"reply","type":"output"}]}');
INSERT INTO "flows" VALUES('default','refuse','null','aaf5daa22daad8ce163a78c13c0f1b8083f74c2a',1798233544415,'{"id":"refuse","nodes":[{"id":"start","type":"input"},{"id":"charge","type":"http","params":{"method":"POST","url":"http://127.0.0.1:40157/charge","costUsdc":0.25}},{"id":"no","type":"fail","params":{"message":"Out of stock"}},{"id":"reply","type":"output"}]}');
INSERT INTO "flows" VALUES('default','order','null','c21d67c2bba54a266ae3f9180aa834ac397732ca',1798233544429,'{"id":"order","nodes":[{"id":"start","type":"input"},{"id":"charge","type":"http","params":{"method":"POST","url":"http://127.0.0.1:40157/charge","costUsdc":0.25}},{"id":"ship","type":"http","params":{"method":"POST","url":"http://127.0.0.1:40157/hang"}},{"id":"reply","type":"output"}]}');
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
INSERT INTO "listings" VALUES('times','times',4,'default','agt_06637bdfa22353336702e46a89c410dac5',1798233544372,0,NULL,NULL,1798233544339,NULL,'{"message_protocol":"a2a","a2a_compliant":false,"http_methods":["POST"],"protocol":"REST","accepted_content_types":["application/json","text/plain"]}');
INSERT INTO "listings" VALUES('buyer','buyer',2,'wsp_06637bdfa1d35b0440686668b2dc4123ba',NULL,NULL,0,'dbc2ce0e039ee40e8ec59912c7aafa9b31a6cfa60eb0ed64947adde648c816ff',NULL,1798233544442,NULL,'{"message_protocol":"a2a","a2a_compliant":false,"contact_email":"ops@example.com"}');
INSERT INTO "listings" VALUES('carrier','carrier',2,NULL,NULL,NULL,0,'907cdb811d1baf2df14cdef0bbc3ec12ffc03a3d0edbbf73bf8fb76510a62525',NULL,1798233544451,NULL,'{"endpoint_url":"http://127.0.0.1:40157/","capabilities":[{"name":"freight","weight":1}],"message_protocol":"raw","a2a_compliant":false,"contact_email":"ops@example.com"}');
CREATE TABLE mcp_sessions (
    caller TEXT NOT NULL,
    receiver TEXT NOT NULL,
    digest TEXT NOT NULL,
    version TEXT,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (caller, receiver, digest)
);
CREATE TABLE meta (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
INSERT INTO "meta" VALUES('format','1');
INSERT INTO "meta" VALUES('key_check','ed445d93a982147e224b2cad9468780a1bdde5d55922b01345a5229338c9f525');
CREATE TABLE nonces (
    digest TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);
CREATE TABLE opinions (
    receiver TEXT NOT NULL,
    party TEXT NOT NULL,
    opinion TEXT NOT NULL,
    PRIMARY KEY (receiver, party)
);
INSERT INTO "opinions" VALUES('carrier','org:wsp_06637bdfa1d35b0440686668b2dc4123ba','{"standing":75,"values":[800]}');
CREATE TABLE programs (
    hash TEXT PRIMARY KEY,
    used_on BIGINT NOT NULL DEFAULT 0,
    definitions TEXT NOT NULL
);
INSERT INTO "programs" VALUES('9df68e2469068ee002a08600e11d0dd4380c407b',0,'[{"id":"times","nodes":[{"id":"start","type":"input"},{"id":"work","type":"transform","params":{"expression":"in * 2"}},{"id":"reply","type":"output"}]}]');
INSERT INTO "programs" VALUES('da9b899d36520c615737085386121f27c20ddffe',0,'[{"id":"times","nodes":[{"id":"start","type":"input"},{"id":"work","type":"transform","params":{"expression":"in * 3"}},{"id":"reply","type":"output"}]}]');
INSERT INTO "programs" VALUES('793bbcf5199c8c2abb57790b45221e36e41fd847',20812,'[{"id":"times","nodes":[{"id":"start","type":"input"},{"id":"work","type":"transform","params":{"expression":"in * 4"}},{"id":"reply","type":"output"}]}]');
INSERT INTO "programs" VALUES('cd34199a4d36073b3cc455c56e137aa92b66882f',0,'[{"id":"gone","nodes":[{"id":"start","type":"input"},{"id":"reply","type":"output"}]}]');
INSERT INTO "programs" VALUES('6f3603905e5b2d85c9aa298b8a6dbd9a582f07d4',0,'[{"id":"notify","nodes":[{"id":"start","type":"webhook"},{"id":"post","type":"http","params":{"method":"POST","url":"{{in.url}}","headers":{"x-token":"{{secret.TOKEN}}"}}},{"id":"reply","type":"output"}]}]');
INSERT INTO "programs" VALUES('a20ffe7101067f2477c3a3334cff7f91adea8657',0,'[{"id":"refuse","nodes":[{"id":"start","type":"input"},{"id":"charge","type":"http","params":{"method":"POST","url":"http://127.0.0.1:40157/charge","costUsdc":0.25}},{"id":"no","type":"fail","params":{"message":"Out of stock"}},{"id":"reply","type":"output"}]}]');
INSERT INTO "programs" VALUES('31f2f0d160c612f3bc3faa8e89c2be4d3083ebfa',20812,'[{"id":"order","nodes":[{"id":"start","type":"input"},{"id":"charge","type":"http","params":{"method":"POST","url":"http://127.0.0.1:40157/charge","costUsdc":0.25}},{"id":"ship","type":"http","params":{"method":"POST","url":"http://127.0.0.1:40157/hang"}},{"id":"reply","type":"output"}]}]');
CREATE TABLE recoveries (
    run_id TEXT PRIMARY KEY,
    ran_ms BIGINT NOT NULL,
    crashes BIGINT NOT NULL,
    handed_over BIGINT NOT NULL
);
CREATE TABLE refused_deliveries (
    agent_id TEXT NOT NULL,
    id TEXT NOT NULL,
    delivery TEXT NOT NULL,
    PRIMARY KEY (agent_id, id)
);
INSERT INTO "refused_deliveries" VALUES('agt_06637bdfa337c7f18ed07832fa22ebb2d9','06637bdfa34f6e3227e10438644e2427c5','{"at":"2026-12-25T21:19:04.413Z","address":"127.0.0.1","status":401,"reason":"malformed_signature","message":"x-suede-webhook-signature is missing, or is not `sha256=` and 64 hex digits."}');
CREATE TABLE reputations (
    listing_id TEXT PRIMARY KEY,
    reputation TEXT NOT NULL
);
INSERT INTO "reputations" VALUES('carrier','{"revision":2,"workspaces":{"parties":1,"standing":75,"standing_times_value":13967553600000},"lone_agents":{"parties":0,"standing":0,"standing_times_value":0},"missed_reviews":0,"reviews":1,"counted_reviews":1,"counted_successes":1,"observed":{"calls":1,"successes":1,"latency_ms":2,"latest":[["org:wsp_06637bdfa1d35b0440686668b2dc4123ba",true]],"last_active":"2026-12-25T21:19:04.462Z"}}');
INSERT INTO "reputations" VALUES('buyer','{"revision":1,"workspaces":{"parties":0,"standing":0,"standing_times_value":0},"lone_agents":{"parties":0,"standing":0,"standing_times_value":0},"missed_reviews":0,"reviews":0,"counted_reviews":0,"counted_successes":0,"observed":{"calls":0,"successes":0,"latency_ms":0,"latest":[],"last_active":"2026-12-25T21:19:04.462Z"}}');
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
INSERT INTO "reviews" VALUES('carrier','06637bdfa424555da62941e76bfc7aba85','txn_06637bdfa40191b65a290f7c2fe7f6e757','buyer',9,1,1,1798233544467);
CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL,
    agent_id TEXT,
    version BIGINT,
    flow_id TEXT NOT NULL,
    program TEXT NOT NULL,
    trigger_node TEXT NOT NULL,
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
INSERT INTO "runs" VALUES('run_06637bdfa43879692aedd591eb8fe1d4ce','default','agt_06637bdfa22353336702e46a89c410dac5',2,'times','da9b899d36520c615737085386121f27c20ddffe','start',0,'done',0,1798233544472,1798233544473,NULL,NULL,'7','21','[["start","done",1798233544472,0.032,0,null,"input",null],["work","done",1798233544473,0.022,0,null,"result",null],["reply","done",1798233544473,0.004,0,null,"result",null]]');
INSERT INTO "runs" VALUES('run_06637bdfa45589dbe95a2215e4e13a6bd8','default',NULL,NULL,'times','793bbcf5199c8c2abb57790b45221e36e41fd847','start',0,'done',0,1798233544480,1798233544480,NULL,NULL,'0.5','2','[["start","done",1798233544480,0.025,0,null,"input",null],["work","done",1798233544480,0.021,0,null,"result",null],["reply","done",1798233544480,0.003,0,null,"result",null]]');
INSERT INTO "runs" VALUES('run_06637bdfa46e3ed0d895e594ddd05c9523','default',NULL,NULL,'order','31f2f0d160c612f3bc3faa8e89c2be4d3083ebfa','start',1,'done',0,1798233544486,1798233544486,NULL,NULL,'{"id":9007199254740993}','{"status":200,"body":{"dryRun":true,"note":"HTTP request skipped during dry-run; no real request was made.","method":"POST","url":"http://127.0.0.1:40157/hang"}}','[["start","done",1798233544486,0.023,0,null,"input",null],["charge","done",1798233544486,0.158,0,null,"here",{"result":{"status":200,"body":{"dryRun":true,"note":"HTTP request skipped during dry-run; no real request was made.","method":"POST","url":"http://127.0.0.1:40157/charge"}},"headers":{}}],["ship","done",1798233544486,0.026,0,null,"here",{"result":{"status":200,"body":{"dryRun":true,"note":"HTTP request skipped during dry-run; no real request was made.","method":"POST","url":"http://127.0.0.1:40157/hang"}},"headers":{}}],["reply","done",1798233544486,0.004,0,null,"result",null]]');
INSERT INTO "runs" VALUES('run_06637bdfa47ede3c0a248c73ddf5270d78','default','agt_06637bdfa37925f0ef04cec5e086a84971',1,'refuse','a20ffe7101067f2477c3a3334cff7f91adea8657','start',0,'error',250000,1798233544490,1798233544500,'{"nodeId":"no","code":"failed","message":"Out of stock"}',NULL,'{}','null','[["start","done",1798233544492,0.039,0,null,"input",null],["charge","done",1798233544493,6.715,0.25,null,"here",{"result":{"status":204,"body":""},"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Fri, 25 Dec 2026 21:19:04 GMT"}}],["no","error",1798233544499,0.047,0,{"code":"failed","message":"Out of stock"},"here",null]]');
INSERT INTO "runs" VALUES('run_06637bdfa4b427e0cdc474a63752de31ea','default','agt_06637bdfa22353336702e46a89c410dac5',2,'times','da9b899d36520c615737085386121f27c20ddffe','start',0,'done',0,1798233544504,1798233544506,NULL,NULL,'1','3','[["start","done",1798233544506,0.044,0,null,"input",null],["work","done",1798233544506,0.025,0,null,"result",null],["reply","done",1798233544506,0.006,0,null,"result",null]]');
INSERT INTO "runs" VALUES('run_06637bdfa66a3930a9ca533c3b54c47aa1','default','agt_06637bdfa3aa6fb9e6a824501c9fbd2a46',1,'order','31f2f0d160c612f3bc3faa8e89c2be4d3083ebfa','start',0,'running',0,1798233544616,NULL,NULL,NULL,'{}',NULL,NULL);
CREATE TABLE secrets (
    workspace_id TEXT NOT NULL,
    name TEXT NOT NULL,
    hosts TEXT NOT NULL,
    sealed TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (workspace_id, name)
);
INSERT INTO "secrets" VALUES('default','TOKEN','["127.0.0.1"]','cZfBKzohCrtdKzBaCdhBrsx74rrnqXdaQAxYv9L6mqSH6xNiib99hiStvTWwq4atutZygRE=',1798233544326);
CREATE TABLE slugs (
    slug TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL
);
INSERT INTO "slugs" VALUES('times','default');
INSERT INTO "slugs" VALUES('gone','default');
INSERT INTO "slugs" VALUES('notify','default');
INSERT INTO "slugs" VALUES('refuse','default');
INSERT INTO "slugs" VALUES('order','default');
CREATE TABLE spending (
    spender TEXT NOT NULL,
    day BIGINT NOT NULL,
    amount BIGINT NOT NULL,
    PRIMARY KEY (spender, day)
);
INSERT INTO "spending" VALUES('agt_06637bdfa37925f0ef04cec5e086a84971',20812,250000);
INSERT INTO "spending" VALUES('default',20812,500000);
INSERT INTO "spending" VALUES('agt_06637bdfa3aa6fb9e6a824501c9fbd2a46',20812,250000);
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
INSERT INTO "transactions" VALUES('txn_06637bdfa40191b65a290f7c2fe7f6e757','buyer','carrier',1798233544458,'given',NULL,204,2,NULL);
CREATE TABLE versions (
    agent_id TEXT NOT NULL,
    version BIGINT NOT NULL,
    program TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (agent_id, version)
);
INSERT INTO "versions" VALUES('agt_06637bdfa22353336702e46a89c410dac5',1,'9df68e2469068ee002a08600e11d0dd4380c407b',1798233544336);
INSERT INTO "versions" VALUES('agt_06637bdfa22353336702e46a89c410dac5',2,'da9b899d36520c615737085386121f27c20ddffe',1798233544353);
INSERT INTO "versions" VALUES('agt_06637bdfa22353336702e46a89c410dac5',3,'793bbcf5199c8c2abb57790b45221e36e41fd847',1798233544366);
INSERT INTO "versions" VALUES('agt_06637bdfa2eba2a90155d78487358ea5ca',1,'cd34199a4d36073b3cc455c56e137aa92b66882f',1798233544387);
INSERT INTO "versions" VALUES('agt_06637bdfa337c7f18ed07832fa22ebb2d9',1,'6f3603905e5b2d85c9aa298b8a6dbd9a582f07d4',1798233544407);
INSERT INTO "versions" VALUES('agt_06637bdfa37925f0ef04cec5e086a84971',1,'a20ffe7101067f2477c3a3334cff7f91adea8657',1798233544423);
INSERT INTO "versions" VALUES('agt_06637bdfa3aa6fb9e6a824501c9fbd2a46',1,'31f2f0d160c612f3bc3faa8e89c2be4d3083ebfa',1798233544436);
CREATE TABLE workspace_keys (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL,
    digest TEXT NOT NULL UNIQUE,
    hint TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
INSERT INTO "workspace_keys" VALUES('key_06637bdfa1d3d5606328c895e02264c443','wsp_06637bdfa1d35b0440686668b2dc4123ba','b5aa0bc366a13c6464d0b1eff1f8f08a1462f5b16f41995a5808de7aff955ad5','hawker-sk-f8df',1798233544315);
CREATE TABLE workspaces (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    domain TEXT,
    daily_budget BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
INSERT INTO "workspaces" VALUES('default','default',NULL,100000000,1798233544267);
INSERT INTO "workspaces" VALUES('wsp_06637bdfa1d35b0440686668b2dc4123ba','shop','shop.example',100000000,1798233544315);
CREATE UNIQUE INDEX live_slugs ON agents (slug) WHERE withdrawn = 0;
CREATE INDEX runs_of_workspace ON runs (workspace_id, id);
CREATE INDEX runs_of_agent ON runs (agent_id, id);
CREATE INDEX runs_not_done ON runs (workspace_id, status, id) WHERE status <> 'done';
CREATE INDEX runs_to_recover ON runs (agent_id, id) WHERE status = 'running';
CREATE INDEX claims_of_run ON claims (run_id, expires_at);
CREATE INDEX claims_by_expiry ON claims (expires_at);
CREATE INDEX transactions_of_caller ON transactions (caller, id);
CREATE INDEX open_reviews ON transactions (caller, receiver, id) WHERE review = 'open';
CREATE INDEX transactions_due ON transactions (due) WHERE due IS NOT NULL;
CREATE INDEX paid_transactions ON transactions (id) WHERE receipt IS NOT NULL;
CREATE INDEX transactions_to_prune ON transactions (started_at) WHERE receipt IS NULL AND due IS NULL;
CREATE INDEX nonces_by_expiry ON nonces (expires_at);
CREATE INDEX mcp_sessions_by_expiry ON mcp_sessions (expires_at);
CREATE INDEX call_refs_by_expiry ON call_refs (expires_at);
COMMIT;
