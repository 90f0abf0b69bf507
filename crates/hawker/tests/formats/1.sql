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
INSERT INTO "agents" VALUES('agt_06638834606cb028b779be5134217634fc','default','times','times',2,'{"public":true}','{"current":null,"previous":null}',0,1798286505700,1798286505743);
INSERT INTO "agents" VALUES('agt_06638834614051e477e474fba79655289c','default','gone','gone',1,'{}','{"current":null,"previous":null}',1,1798286505754,1798286505758);
INSERT INTO "agents" VALUES('agt_0663883461740d3ebd0b8a1a32b029f08f','default','notify','notify',1,'{}','{"current":"Za1eQm27syYAJlJ+YwwWKsUruMdzLl5ikpqSIUHDMpZnA6obqfljeZNpW1YQbSA/O9KWIlmaNZmZE0UKidSqq2k70K0pxmrqNZEosiThPZ2lyZbZYAADNDnp1YTHZWKauYIQuyad8ik=","previous":null}',0,1798286505767,1798286505767);
INSERT INTO "agents" VALUES('agt_0663883461b617b6e33ed63081ef263f93','default','refuse','refuse',1,'{}','{"current":null,"previous":null}',0,1798286505784,1798286505784);
INSERT INTO "agents" VALUES('agt_0663883461e33ccf7aa04621f3c7c468f9','default','order','order',1,'{}','{"current":null,"previous":null}',0,1798286505796,1798286505796);
INSERT INTO "agents" VALUES('agt_0663883462111124c3b276b33cfb1896d4','default','sold','sold',1,'{"priceUsdc":0.01,"payoutAddress":"0x2222222222222222222222222222222222222222"}','{"current":null,"previous":null}',0,1798286505808,1798286505808);
INSERT INTO "agents" VALUES('agt_06638834628fb5cf3e74ed6ce6679de54e','default','memory','memory',1,'{}','{"current":null,"previous":null}',0,1798286505840,1798286505840);
INSERT INTO "agents" VALUES('agt_06638834634d352aedc2fb14224bbc176b','default','leap','leap',1,'{}','{"current":null,"previous":null}',0,1798286505889,1798286505889);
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
INSERT INTO "attempts" VALUES('run_0663883464449deb1a9f45133a168338b6','charge',1,'bcb01960d98e7bc7e2eabbf122047caef384446f60522deb0aa6380ab8559be7',0,250000,250000,0,1798286505958,NULL,'{"result":{"status":200,"body":{"isValid":true,"success":true,"transaction":"0x7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a"}},"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Sat, 26 Dec 2026 12:01:45 GMT","content-type":"application/json","content-length":"119"}}');
INSERT INTO "attempts" VALUES('run_0663883467870cadf5e4b1fb097ee03f43','charge',1,'bcb01960d98e7bc7e2eabbf122047caef384446f60522deb0aa6380ab8559be7',0,250000,250000,0,1798286506177,NULL,'{"result":{"status":200,"body":{"isValid":true,"success":true,"transaction":"0x7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a"}},"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Sat, 26 Dec 2026 12:01:46 GMT","content-type":"application/json","content-length":"119"}}');
INSERT INTO "attempts" VALUES('run_0663883467870cadf5e4b1fb097ee03f43','ship',1,'89325f7ea7a625acad661d79bf498806559996ef50e7e50e925218c8a2c43597',0,0,0,0,1798286506179,NULL,NULL);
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
INSERT INTO "claims" VALUES('da67d3135df8437cf5edf66c036645d70dff48d45c94f77017ab96eb5cefe9f9','run_0663883463e71fbc9b424e5c7684abe0b4','218e4c3e6137d4cc6ec0165be2ed9c2fe7b948ba928a1b0f5c772e5b117bc072',1798372905927);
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
INSERT INTO "flows" VALUES('wsp_066388345ff9c993ae8988797dd6e6dcd6','unfinished','"Café ☕"','4e4d4de6d2d94e8d57a134d3f2ad5a327886fbde',1798286505677,'{"id":"unfinished","name":"Café ☕","nodes":[]}');
INSERT INTO "flows" VALUES('default','times','null','9ea0c4f4bc9229ea93a41b1afc6e665b38c049a9',1798286505725,'{"id":"times","nodes":[{"id":"start","type":"input"},{"id":"work","type":"transform","params":{"expression":"in * 4"}},{"id":"reply","type":"output"}]}');
INSERT INTO "flows" VALUES('default','gone','null','350b27b9846aa6577f40a64872e50f61d556c8b0',1798286505751,'{"id":"gone","nodes":[{"id":"start","type":"input"},{"id":"reply","type":"output"}]}');
INSERT INTO "flows" VALUES('default','notify','null','e9d10568221559455ff8e5b45be43f42a321ac94',1798286505761,'{"id":"notify","nodes":[{"id":"start","type":"webhook"},{"id":"post","type":"http","params":{"method":"POST","url":"{{in.url}}","headers":{"x-token":"{{secret.TOKEN}}"}}},{"id":"reply","type":"output"}]}');
INSERT INTO "flows" VALUES('default','refuse','null','1d77933f941921c138c24a390c3a2a56e53ad8ff',1798286505778,'{"id":"refuse","nodes":[{"id":"start","type":"input"},{"id":"charge","type":"http","params":{"method":"POST","url":"http://127.0.0.1:35823/charge","costUsdc":0.25}},{"id":"no","type":"fail","params":{"message":"Out of stock"}},{"id":"reply","type":"output"}]}');
INSERT INTO "flows" VALUES('default','order','null','def4f3248125cba4771b542225a4916e5fd047ac',1798286505790,'{"id":"order","nodes":[{"id":"start","type":"input"},{"id":"charge","type":"http","params":{"method":"POST","url":"http://127.0.0.1:35823/charge","costUsdc":0.25}},{"id":"ship","type":"http","params":{"method":"POST","url":"http://127.0.0.1:35823/hang"}},{"id":"reply","type":"output"}]}');
INSERT INTO "flows" VALUES('default','sold','null','66a28a04d74e07abb5227095aff10f04c34d61ab',1798286505802,'{"id":"sold","nodes":[{"id":"start","type":"input"},{"id":"reply","type":"output"}]}');
INSERT INTO "flows" VALUES('default','memory','null','909a2d18a194a3505d145a6c563236854bfdb2b5',1798286505833,'{"id":"memory","nodes":[{"id":"start","type":"input"},{"id":"seen","type":"state.get","params":{"key":"last"}},{"id":"keep","type":"state.set","params":{"key":"last","value":"{{trigger}}"}},{"id":"before","type":"transform","params":{"expression":"nodes.seen"}},{"id":"reply","type":"output"}]}');
INSERT INTO "flows" VALUES('default','leap','null','96d897973ba17956e98f12eb179dc039024ffdf3',1798286505862,'{"id":"leap","nodes":[{"id":"tick","type":"schedule","params":{"cron":"0 0 29 2 *"}}]}');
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
INSERT INTO "listings" VALUES('times','times',4,'default','agt_06638834606cb028b779be5134217634fc',1798286505743,0,NULL,NULL,1798286505703,NULL,'{"message_protocol":"a2a","a2a_compliant":false,"http_methods":["POST"],"protocol":"REST","accepted_content_types":["application/json","text/plain"]}');
INSERT INTO "listings" VALUES('sold','sold',1,'default','agt_0663883462111124c3b276b33cfb1896d4',1798286505808,0,NULL,NULL,1798286505810,NULL,'{"message_protocol":"a2a","a2a_compliant":false,"http_methods":["POST"],"protocol":"REST","settlement_rail":["x402"],"price_schedule":[{"task":"run","price":0.01}],"payment_network":"eip155:84532","payment_pay_to":"0x2222222222222222222222222222222222222222","payment_asset":"0x036CbD53842c5426634e7929541eC2318f3dCF7e","accepted_content_types":["application/json","text/plain"]}');
INSERT INTO "listings" VALUES('buyer','buyer',2,'wsp_066388345ff9c993ae8988797dd6e6dcd6',NULL,NULL,0,'2fd95ed3dbb7a91467eaee244c431a12021113f2df13aadd6646c3fea8d3085b',NULL,1798286505896,NULL,'{"message_protocol":"a2a","a2a_compliant":false,"contact_email":"ops@example.com"}');
INSERT INTO "listings" VALUES('carrier','carrier',2,NULL,NULL,NULL,0,'0be3d1db3ff14173139c801adc9471c20bccc97bb3fc5a894fcd1bb07d4f86fe',NULL,1798286505905,NULL,'{"endpoint_url":"http://127.0.0.1:35823/","capabilities":[{"name":"freight","weight":1}],"message_protocol":"raw","a2a_compliant":false,"contact_email":"ops@example.com"}');
CREATE TABLE live_steps (
    run_id TEXT NOT NULL,
    epoch BIGINT NOT NULL,
    position BIGINT NOT NULL,
    steps TEXT NOT NULL,
    PRIMARY KEY (run_id, epoch, position)
);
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
INSERT INTO "opinions" VALUES('carrier','org:wsp_066388345ff9c993ae8988797dd6e6dcd6','{"standing":75,"values":[800]}');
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
INSERT INTO "payments" VALUES('pay_06638834623cdc64bedbe5f643907bf486','sale','paid','default','agt_0663883462111124c3b276b33cfb1896d4','run_06638834623164e2a4a648dc431da67876','eip155:84532','0x036cbd53842c5426634e7929541ec2318f3dcf7e','0x1111111111111111111111111111111111111111','0x2222222222222222222222222222222222222222',10000,'0x0101010101010101010101010101010101010101010101010101010101010101','0x7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a',NULL,1798286505819,1798286505827,99999999999000,0,0,0,0,'98543d79f2951583b913d2decca4e297a61955cbe07c3b75b968f3ee0384d97b',1798286805830,0,0,NULL,NULL);
CREATE TABLE programs (
    hash TEXT PRIMARY KEY,
    used_on BIGINT NOT NULL DEFAULT 0,
    definitions TEXT NOT NULL
);
INSERT INTO "programs" VALUES('9df68e2469068ee002a08600e11d0dd4380c407b',0,'[{"id":"times","nodes":[{"id":"start","type":"input"},{"id":"work","type":"transform","params":{"expression":"in * 2"}},{"id":"reply","type":"output"}]}]');
INSERT INTO "programs" VALUES('da9b899d36520c615737085386121f27c20ddffe',0,'[{"id":"times","nodes":[{"id":"start","type":"input"},{"id":"work","type":"transform","params":{"expression":"in * 3"}},{"id":"reply","type":"output"}]}]');
INSERT INTO "programs" VALUES('793bbcf5199c8c2abb57790b45221e36e41fd847',20813,'[{"id":"times","nodes":[{"id":"start","type":"input"},{"id":"work","type":"transform","params":{"expression":"in * 4"}},{"id":"reply","type":"output"}]}]');
INSERT INTO "programs" VALUES('cd34199a4d36073b3cc455c56e137aa92b66882f',0,'[{"id":"gone","nodes":[{"id":"start","type":"input"},{"id":"reply","type":"output"}]}]');
INSERT INTO "programs" VALUES('6f3603905e5b2d85c9aa298b8a6dbd9a582f07d4',0,'[{"id":"notify","nodes":[{"id":"start","type":"webhook"},{"id":"post","type":"http","params":{"method":"POST","url":"{{in.url}}","headers":{"x-token":"{{secret.TOKEN}}"}}},{"id":"reply","type":"output"}]}]');
INSERT INTO "programs" VALUES('a719295c5dd64f05ced2fdbfb9ec4d989990fef6',0,'[{"id":"refuse","nodes":[{"id":"start","type":"input"},{"id":"charge","type":"http","params":{"method":"POST","url":"http://127.0.0.1:35823/charge","costUsdc":0.25}},{"id":"no","type":"fail","params":{"message":"Out of stock"}},{"id":"reply","type":"output"}]}]');
INSERT INTO "programs" VALUES('482b4d16ec5b46f0391c676b3799c5e27c0eb3f6',20813,'[{"id":"order","nodes":[{"id":"start","type":"input"},{"id":"charge","type":"http","params":{"method":"POST","url":"http://127.0.0.1:35823/charge","costUsdc":0.25}},{"id":"ship","type":"http","params":{"method":"POST","url":"http://127.0.0.1:35823/hang"}},{"id":"reply","type":"output"}]}]');
INSERT INTO "programs" VALUES('9891c3a8d6cf933854ed8fe5ed233d82b20bd72a',0,'[{"id":"sold","nodes":[{"id":"start","type":"input"},{"id":"reply","type":"output"}]}]');
INSERT INTO "programs" VALUES('4fca6f3430a8359b8090d4c8364e9b01ac5a7686',0,'[{"id":"memory","nodes":[{"id":"start","type":"input"},{"id":"seen","type":"state.get","params":{"key":"last"}},{"id":"keep","type":"state.set","params":{"key":"last","value":"{{trigger}}"}},{"id":"before","type":"transform","params":{"expression":"nodes.seen"}},{"id":"reply","type":"output"}]}]');
INSERT INTO "programs" VALUES('0aaa8337e659f3a311f9a2118f51c1e0f19ad445',0,'[{"id":"leap","nodes":[{"id":"tick","type":"schedule","params":{"cron":"0 0 29 2 *"}}]}]');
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
INSERT INTO "refused_deliveries" VALUES('agt_0663883461740d3ebd0b8a1a32b029f08f','06638834618d438eae951737123c6f036d','{"at":"2026-12-26T12:01:45.774Z","address":"127.0.0.1","status":401,"reason":"malformed_signature","message":"x-suede-webhook-signature is missing, or is not `sha256=` and 64 hex digits. For GitHub, Stripe or Slack, set `launch.webhook.scheme`."}');
CREATE TABLE reputations (
    listing_id TEXT PRIMARY KEY,
    reputation TEXT NOT NULL
);
INSERT INTO "reputations" VALUES('carrier','{"revision":2,"workspaces":{"parties":1,"standing":75,"standing_times_value":13967553600000},"lone_agents":{"parties":0,"standing":0,"standing_times_value":0},"missed_reviews":0,"reviews":1,"counted_reviews":1,"counted_successes":1,"observed":{"calls":1,"successes":1,"latency_ms":1,"latest":[["org:wsp_066388345ff9c993ae8988797dd6e6dcd6",true]],"last_active":"2026-12-26T12:01:45.916Z"}}');
INSERT INTO "reputations" VALUES('buyer','{"revision":1,"workspaces":{"parties":0,"standing":0,"standing_times_value":0},"lone_agents":{"parties":0,"standing":0,"standing_times_value":0},"missed_reviews":0,"reviews":0,"counted_reviews":0,"counted_successes":0,"observed":{"calls":0,"successes":0,"latency_ms":0,"latest":[],"last_active":"2026-12-26T12:01:45.916Z"}}');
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
INSERT INTO "reviews" VALUES('carrier','0663883463cf19495b0d4c1def280bf243','txn_0663883463ab2e14a6c90dfc9b5c9a51b8','buyer',9,1,1,1798286505921);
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
INSERT INTO "runs" VALUES('run_06638834623164e2a4a648dc431da67876','default','agt_0663883462111124c3b276b33cfb1896d4',1,'sold','9891c3a8d6cf933854ed8fe5ed233d82b20bd72a','start',NULL,0,0,NULL,0,0,0,'done',0,1798286505816,1798286505821,NULL,NULL,'"goods"','"goods"','[["start","done",1798286505821,0.031,0,null,"input",null],["reply","done",1798286505821,0.022,0,null,"input",null]]');
INSERT INTO "runs" VALUES('run_0663883462af0e2e45eacce38088825587','default','agt_06638834628fb5cf3e74ed6ce6679de54e',1,'memory','4fca6f3430a8359b8090d4c8364e9b01ac5a7686','start',NULL,0,0,NULL,0,0,0,'done',0,1798286505848,1798286505856,NULL,NULL,'"remembered"','null','[["start","done",1798286505850,0.04,0,null,"input",null],["seen","done",1798286505850,2.995,0,null,"result",null],["keep","done",1798286505853,1.576,0,null,"result",null],["before","done",1798286505855,0.029,0,null,"result",null],["reply","done",1798286505855,0.007,0,null,"result",null]]');
INSERT INTO "runs" VALUES('run_0663883463e71fbc9b424e5c7684abe0b4','default','agt_06638834606cb028b779be5134217634fc',2,'times','da9b899d36520c615737085386121f27c20ddffe','start',NULL,0,0,NULL,0,0,0,'done',0,1798286505928,1798286505928,NULL,NULL,'7','21','[["start","done",1798286505928,0.037,0,null,"input",null],["work","done",1798286505928,0.026,0,null,"result",null],["reply","done",1798286505928,0.004,0,null,"result",null]]');
INSERT INTO "runs" VALUES('run_066388346409d1eb2f7b8d67dfa9f5c4cf','default',NULL,NULL,'times','793bbcf5199c8c2abb57790b45221e36e41fd847','start',NULL,0,0,NULL,0,0,0,'done',0,1798286505937,1798286505937,NULL,NULL,'0.5','2','[["start","done",1798286505937,0.033,0,null,"input",null],["work","done",1798286505937,0.027,0,null,"result",null],["reply","done",1798286505937,0.006,0,null,"result",null]]');
INSERT INTO "runs" VALUES('run_0663883464337221940f2c7cbd5f6d26ea','default',NULL,NULL,'order','482b4d16ec5b46f0391c676b3799c5e27c0eb3f6','start',NULL,0,0,NULL,0,0,1,'done',0,1798286505948,1798286505948,NULL,NULL,'{"id":9007199254740993}','{"status":200,"body":{"dryRun":true,"note":"HTTP request skipped during dry-run; no real request was made.","method":"POST","url":"http://127.0.0.1:35823/hang"}}','[["start","done",1798286505948,0.024,0,null,"input",null],["charge","done",1798286505948,0.276,0,null,"here",{"result":{"status":200,"body":{"dryRun":true,"note":"HTTP request skipped during dry-run; no real request was made.","method":"POST","url":"http://127.0.0.1:35823/charge"}},"headers":{}}],["ship","done",1798286505948,0.089,0,null,"here",{"result":{"status":200,"body":{"dryRun":true,"note":"HTTP request skipped during dry-run; no real request was made.","method":"POST","url":"http://127.0.0.1:35823/hang"}},"headers":{}}],["reply","done",1798286505948,0.012,0,null,"result",null]]');
INSERT INTO "runs" VALUES('run_0663883464449deb1a9f45133a168338b6','default','agt_0663883461b617b6e33ed63081ef263f93',1,'refuse','a719295c5dd64f05ced2fdbfb9ec4d989990fef6','start',NULL,0,0,NULL,0,0,0,'error',250000,1798286505952,1798286505959,'{"nodeId":"no","code":"failed","message":"Out of stock"}',NULL,'{}','null','[["start","done",1798286505954,0.02,0,null,"input",null],["charge","done",1798286505954,5.014,0.25,null,"here",{"result":{"status":200,"body":{"isValid":true,"success":true,"transaction":"0x7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a"}},"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Sat, 26 Dec 2026 12:01:45 GMT","content-type":"application/json","content-length":"119"}}],["no","error",1798286505959,0.017,0,{"code":"failed","message":"Out of stock"},"here",null]]');
INSERT INTO "runs" VALUES('run_06638834646cbd8e1a075a4413be7bd2bb','default','agt_06638834606cb028b779be5134217634fc',2,'times','da9b899d36520c615737085386121f27c20ddffe','start',NULL,0,0,NULL,0,0,0,'done',0,1798286505962,1798286505963,NULL,NULL,'1','3','[["start","done",1798286505963,0.016,0,null,"input",null],["work","done",1798286505963,0.017,0,null,"result",null],["reply","done",1798286505963,0.004,0,null,"result",null]]');
INSERT INTO "runs" VALUES('run_0663883467870cadf5e4b1fb097ee03f43','default','agt_0663883461e33ccf7aa04621f3c7c468f9',1,'order','482b4d16ec5b46f0391c676b3799c5e27c0eb3f6','start',NULL,0,0,NULL,0,0,0,'running',0,1798286506166,NULL,NULL,NULL,'{}',NULL,NULL);
CREATE TABLE schedules (
    agent_id TEXT PRIMARY KEY,
    cron TEXT NOT NULL,
    timezone TEXT NOT NULL,
    next_at BIGINT,
    last_run TEXT
);
INSERT INTO "schedules" VALUES('agt_06638834634d352aedc2fb14224bbc176b','0 0 29 2 *','UTC',1835395200000,NULL);
CREATE TABLE secrets (
    workspace_id TEXT NOT NULL,
    name TEXT NOT NULL,
    hosts TEXT NOT NULL,
    sealed TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (workspace_id, name)
);
INSERT INTO "secrets" VALUES('default','TOKEN','["127.0.0.1"]','p4FpSNeoSD9ymnOn7u4Lywh1OLk3kJz9OWP+G120Oss07TDd5mnoMUUwZZsVlpvjcEQHFWs=',1798286505686);
CREATE TABLE slugs (
    slug TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL
);
INSERT INTO "slugs" VALUES('times','default');
INSERT INTO "slugs" VALUES('gone','default');
INSERT INTO "slugs" VALUES('notify','default');
INSERT INTO "slugs" VALUES('refuse','default');
INSERT INTO "slugs" VALUES('order','default');
INSERT INTO "slugs" VALUES('sold','default');
INSERT INTO "slugs" VALUES('memory','default');
INSERT INTO "slugs" VALUES('leap','default');
CREATE TABLE spending (
    spender TEXT NOT NULL,
    day BIGINT NOT NULL,
    amount BIGINT NOT NULL,
    PRIMARY KEY (spender, day)
);
INSERT INTO "spending" VALUES('agt_0663883461b617b6e33ed63081ef263f93',20813,250000);
INSERT INTO "spending" VALUES('default',20813,500000);
INSERT INTO "spending" VALUES('agt_0663883461e33ccf7aa04621f3c7c468f9',20813,250000);
CREATE TABLE state (
    agent_id TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT,
    PRIMARY KEY (agent_id, name)
);
INSERT INTO "state" VALUES('agt_06638834628fb5cf3e74ed6ce6679de54e','last','"remembered"');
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
INSERT INTO "transactions" VALUES('txn_0663883463ab2e14a6c90dfc9b5c9a51b8','buyer','carrier',1798286505913,'given',NULL,200,1,NULL);
CREATE TABLE unpaid_tasks (
    id TEXT PRIMARY KEY,
    agent_id TEXT NOT NULL,
    sender TEXT NOT NULL,
    input TEXT,
    expires_at BIGINT NOT NULL
);
CREATE TABLE versions (
    agent_id TEXT NOT NULL,
    version BIGINT NOT NULL,
    program TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (agent_id, version)
);
INSERT INTO "versions" VALUES('agt_06638834606cb028b779be5134217634fc',1,'9df68e2469068ee002a08600e11d0dd4380c407b',1798286505700);
INSERT INTO "versions" VALUES('agt_06638834606cb028b779be5134217634fc',2,'da9b899d36520c615737085386121f27c20ddffe',1798286505718);
INSERT INTO "versions" VALUES('agt_06638834606cb028b779be5134217634fc',3,'793bbcf5199c8c2abb57790b45221e36e41fd847',1798286505732);
INSERT INTO "versions" VALUES('agt_06638834614051e477e474fba79655289c',1,'cd34199a4d36073b3cc455c56e137aa92b66882f',1798286505754);
INSERT INTO "versions" VALUES('agt_0663883461740d3ebd0b8a1a32b029f08f',1,'6f3603905e5b2d85c9aa298b8a6dbd9a582f07d4',1798286505767);
INSERT INTO "versions" VALUES('agt_0663883461b617b6e33ed63081ef263f93',1,'a719295c5dd64f05ced2fdbfb9ec4d989990fef6',1798286505784);
INSERT INTO "versions" VALUES('agt_0663883461e33ccf7aa04621f3c7c468f9',1,'482b4d16ec5b46f0391c676b3799c5e27c0eb3f6',1798286505796);
INSERT INTO "versions" VALUES('agt_0663883462111124c3b276b33cfb1896d4',1,'9891c3a8d6cf933854ed8fe5ed233d82b20bd72a',1798286505808);
INSERT INTO "versions" VALUES('agt_06638834628fb5cf3e74ed6ce6679de54e',1,'4fca6f3430a8359b8090d4c8364e9b01ac5a7686',1798286505840);
INSERT INTO "versions" VALUES('agt_06638834634d352aedc2fb14224bbc176b',1,'0aaa8337e659f3a311f9a2118f51c1e0f19ad445',1798286505889);
CREATE TABLE workspace_keys (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL,
    digest TEXT NOT NULL UNIQUE,
    hint TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
INSERT INTO "workspace_keys" VALUES('key_066388345ffa3085a2e496fff2f14b8974','wsp_066388345ff9c993ae8988797dd6e6dcd6','e06fc8fb3efb23d428d0e6084ffee71392bf23bbe5c41c015c831a5e3e5b1074','hawker-sk-45d9',1798286505671);
CREATE TABLE workspaces (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    domain TEXT,
    daily_budget BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
INSERT INTO "workspaces" VALUES('default','default',NULL,100000000,1798286505592);
INSERT INTO "workspaces" VALUES('wsp_066388345ff9c993ae8988797dd6e6dcd6','shop','shop.example',100000000,1798286505671);
CREATE UNIQUE INDEX live_slugs ON agents (slug) WHERE withdrawn = 0;
CREATE INDEX runs_of_workspace ON runs (workspace_id, id);
CREATE INDEX runs_of_agent ON runs (agent_id, id);
CREATE INDEX runs_not_done ON runs (workspace_id, status, id) WHERE status <> 'done';
CREATE INDEX runs_of_agent_not_done ON runs (agent_id, status, id) WHERE status <> 'done';
CREATE INDEX runs_to_alert ON runs (id) WHERE alert = 1 AND status = 'error';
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
CREATE INDEX unpaid_tasks_by_expiry ON unpaid_tasks (expires_at);
CREATE INDEX waiting_tasks ON unpaid_tasks (expires_at, sender) WHERE input IS NOT NULL;
CREATE INDEX schedules_by_time ON schedules (next_at);
COMMIT;
