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
INSERT INTO "agents" VALUES('agt_0663872c2774b7e53c94d1c7aa19973f17','default','times','times',2,'{"public":true}','{"current":null,"previous":null}',0,1798282072782,1798282072915);
INSERT INTO "agents" VALUES('agt_0663872c2a5441215a9b130fefcf2113ec','default','gone','gone',1,'{}','{"current":null,"previous":null}',1,1798282072970,1798282072993);
INSERT INTO "agents" VALUES('agt_0663872c2b4982a961deea8b8b755bf4cc','default','notify','notify',1,'{}','{"current":"w+i/FGJCagxCW2tHeRvlMyrL9OkYhNUWdyt8t8NRwj3pJ2mnaR+Xvg6XH/yrfBMmk5bubbUf7PWrkT1wVByEO9453PSrn3AzUdnY0JvulO255+WdooMJrDF5nvbV5BMPwJJaljyFdP4=","previous":null}',0,1798282073033,1798282073033);
INSERT INTO "agents" VALUES('agt_0663872c2c438bdb2dc4ea37a9d82c91f8','default','refuse','refuse',1,'{}','{"current":null,"previous":null}',0,1798282073097,1798282073097);
INSERT INTO "agents" VALUES('agt_0663872c2d136bcf822b43f80deb25fb1e','default','order','order',1,'{}','{"current":null,"previous":null}',0,1798282073150,1798282073150);
INSERT INTO "agents" VALUES('agt_0663872c2dbe7e126dd54d1d7880786239','default','sold','sold',1,'{"priceUsdc":0.01,"payoutAddress":"0x2222222222222222222222222222222222222222"}','{"current":null,"previous":null}',0,1798282073194,1798282073194);
INSERT INTO "agents" VALUES('agt_0663872c2f825024cc6a4e1015169135cd','default','memory','memory',1,'{}','{"current":null,"previous":null}',0,1798282073309,1798282073309);
INSERT INTO "agents" VALUES('agt_0663872c3163cb5d135f0da0e0adf2a7fb','default','leap','leap',1,'{}','{"current":null,"previous":null}',0,1798282073433,1798282073433);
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
INSERT INTO "attempts" VALUES('run_0663872c343d76b41575f15880472f183e','charge',1,'d1469e5662f378359d285260b020e14310055fe80e7e71765e48db940f00e982',0,250000,250000,0,1798282073658,NULL,'{"result":{"status":200,"body":{"isValid":true,"success":true,"transaction":"0x7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a"}},"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Sat, 26 Dec 2026 10:47:53 GMT","content-type":"application/json","content-length":"119"}}');
INSERT INTO "attempts" VALUES('run_0663872c3aed4223f1cc8fa50e77145958','charge',1,'d1469e5662f378359d285260b020e14310055fe80e7e71765e48db940f00e982',0,250000,250000,0,1798282074082,NULL,'{"result":{"status":200,"body":{"isValid":true,"success":true,"transaction":"0x7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a"}},"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Sat, 26 Dec 2026 10:47:54 GMT","content-type":"application/json","content-length":"119"}}');
INSERT INTO "attempts" VALUES('run_0663872c3aed4223f1cc8fa50e77145958','ship',1,'d3b558b55842ac3b893def0ae67f913c6ebd5479af3c1dd64c6b158540220341',0,0,0,0,1798282074092,NULL,NULL);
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
INSERT INTO "claims" VALUES('b07710a66df1cb85afe07507c26eab9487f71521bac3581429ba85443ae299f5','run_0663872c335afdb7121d42527b1718a0d4','218e4c3e6137d4cc6ec0165be2ed9c2fe7b948ba928a1b0f5c772e5b117bc072',1798368473561);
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
INSERT INTO "flows" VALUES('wsp_0663872c262868ea43e33a59cff7cf293f','unfinished','"Café ☕"','4e4d4de6d2d94e8d57a134d3f2ad5a327886fbde',1798282072725,'{"id":"unfinished","name":"Café ☕","nodes":[]}');
INSERT INTO "flows" VALUES('default','times','null','9ea0c4f4bc9229ea93a41b1afc6e665b38c049a9',1798282072854,'{"id":"times","nodes":[{"id":"start","type":"input"},{"id":"work","type":"transform","params":{"expression":"in * 4"}},{"id":"reply","type":"output"}]}');
INSERT INTO "flows" VALUES('default','gone','null','350b27b9846aa6577f40a64872e50f61d556c8b0',1798282072953,'{"id":"gone","nodes":[{"id":"start","type":"input"},{"id":"reply","type":"output"}]}');
INSERT INTO "flows" VALUES('default','notify','null','e9d10568221559455ff8e5b45be43f42a321ac94',1798282073010,'{"id":"notify","nodes":[{"id":"start","type":"webhook"},{"id":"post","type":"http","params":{"method":"POST","url":"{{in.url}}","headers":{"x-token":"{{secret.TOKEN}}"}}},{"id":"reply","type":"output"}]}');
INSERT INTO "flows" VALUES('default','refuse','null','a0b7cf5d1bc83640dce4785a7f3a992202903e97',1798282073065,'{"id":"refuse","nodes":[{"id":"start","type":"input"},{"id":"charge","type":"http","params":{"method":"POST","url":"http://127.0.0.1:40367/charge","costUsdc":0.25}},{"id":"no","type":"fail","params":{"message":"Out of stock"}},{"id":"reply","type":"output"}]}');
INSERT INTO "flows" VALUES('default','order','null','4687d0e81e4bb3e555e79771bc14f13cb9c9f933',1798282073122,'{"id":"order","nodes":[{"id":"start","type":"input"},{"id":"charge","type":"http","params":{"method":"POST","url":"http://127.0.0.1:40367/charge","costUsdc":0.25}},{"id":"ship","type":"http","params":{"method":"POST","url":"http://127.0.0.1:40367/hang"}},{"id":"reply","type":"output"}]}');
INSERT INTO "flows" VALUES('default','sold','null','66a28a04d74e07abb5227095aff10f04c34d61ab',1798282073170,'{"id":"sold","nodes":[{"id":"start","type":"input"},{"id":"reply","type":"output"}]}');
INSERT INTO "flows" VALUES('default','memory','null','909a2d18a194a3505d145a6c563236854bfdb2b5',1798282073293,'{"id":"memory","nodes":[{"id":"start","type":"input"},{"id":"seen","type":"state.get","params":{"key":"last"}},{"id":"keep","type":"state.set","params":{"key":"last","value":"{{trigger}}"}},{"id":"before","type":"transform","params":{"expression":"nodes.seen"}},{"id":"reply","type":"output"}]}');
INSERT INTO "flows" VALUES('default','leap','null','96d897973ba17956e98f12eb179dc039024ffdf3',1798282073369,'{"id":"leap","nodes":[{"id":"tick","type":"schedule","params":{"cron":"0 0 29 2 *"}}]}');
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
INSERT INTO "listings" VALUES('times','times',4,'default','agt_0663872c2774b7e53c94d1c7aa19973f17',1798282072915,0,NULL,NULL,1798282072793,NULL,'{"message_protocol":"a2a","a2a_compliant":false,"http_methods":["POST"],"protocol":"REST","accepted_content_types":["application/json","text/plain"]}');
INSERT INTO "listings" VALUES('sold','sold',1,'default','agt_0663872c2dbe7e126dd54d1d7880786239',1798282073194,0,NULL,NULL,1798282073213,NULL,'{"message_protocol":"a2a","a2a_compliant":false,"http_methods":["POST"],"protocol":"REST","settlement_rail":["x402"],"price_schedule":[{"task":"run","price":0.01}],"payment_network":"eip155:84532","payment_pay_to":"0x2222222222222222222222222222222222222222","payment_asset":"0x036CbD53842c5426634e7929541eC2318f3dCF7e","accepted_content_types":["application/json","text/plain"]}');
INSERT INTO "listings" VALUES('buyer','buyer',2,'wsp_0663872c262868ea43e33a59cff7cf293f',NULL,NULL,0,'dc1e5c4626f70ae17e4425c2df8160aafb16913ddd0927d6f86768c9f7508cc4',NULL,1798282073450,NULL,'{"message_protocol":"a2a","a2a_compliant":false,"contact_email":"ops@example.com"}');
INSERT INTO "listings" VALUES('carrier','carrier',2,NULL,NULL,NULL,0,'f3d6bb547a42f022ffbe791338fb6a87036e769cc5c69988fd203bf3a746dcfe',NULL,1798282073475,NULL,'{"endpoint_url":"http://127.0.0.1:40367/","capabilities":[{"name":"freight","weight":1}],"message_protocol":"raw","a2a_compliant":false,"contact_email":"ops@example.com"}');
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
INSERT INTO "opinions" VALUES('carrier','org:wsp_0663872c262868ea43e33a59cff7cf293f','{"standing":75,"values":[800]}');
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
INSERT INTO "payments" VALUES('pay_0663872c2e77a2a99f17d6852cf8002c1b','sale','paid','default','agt_0663872c2dbe7e126dd54d1d7880786239','run_0663872c2e56a657907778a845199096fe','eip155:84532','0x036cbd53842c5426634e7929541ec2318f3dcf7e','0x1111111111111111111111111111111111111111','0x2222222222222222222222222222222222222222',10000,'0x0101010101010101010101010101010101010101010101010101010101010101','0x7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a',NULL,1798282073241,1798282073267,99999999999000,0,0,0,0,'5abe8c26f46d50b31324527d159b5e03e60e3913122926c301f13251913c0572',1798282373281,0,0,NULL,NULL);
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
INSERT INTO "programs" VALUES('8c3d4b1fa5a6ad96471921f974f5dbbf1da7483c',0,'[{"id":"refuse","nodes":[{"id":"start","type":"input"},{"id":"charge","type":"http","params":{"method":"POST","url":"http://127.0.0.1:40367/charge","costUsdc":0.25}},{"id":"no","type":"fail","params":{"message":"Out of stock"}},{"id":"reply","type":"output"}]}]');
INSERT INTO "programs" VALUES('94b88438953fd1cf41e4e3539c2479c3473b8032',20813,'[{"id":"order","nodes":[{"id":"start","type":"input"},{"id":"charge","type":"http","params":{"method":"POST","url":"http://127.0.0.1:40367/charge","costUsdc":0.25}},{"id":"ship","type":"http","params":{"method":"POST","url":"http://127.0.0.1:40367/hang"}},{"id":"reply","type":"output"}]}]');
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
INSERT INTO "refused_deliveries" VALUES('agt_0663872c2b4982a961deea8b8b755bf4cc','0663872c2b9b1a6036b3a054554b1f4ef7','{"at":"2026-12-26T10:47:53.053Z","address":"127.0.0.1","status":401,"reason":"malformed_signature","message":"x-suede-webhook-signature is missing, or is not `sha256=` and 64 hex digits. For GitHub, Stripe or Slack, set `launch.webhook.scheme`."}');
CREATE TABLE reputations (
    listing_id TEXT PRIMARY KEY,
    reputation TEXT NOT NULL
);
INSERT INTO "reputations" VALUES('carrier','{"revision":2,"workspaces":{"parties":1,"standing":75,"standing_times_value":13967553600000},"lone_agents":{"parties":0,"standing":0,"standing_times_value":0},"missed_reviews":0,"reviews":1,"counted_reviews":1,"counted_successes":1,"observed":{"calls":1,"successes":1,"latency_ms":8,"latest":[["org:wsp_0663872c262868ea43e33a59cff7cf293f",true]],"last_active":"2026-12-26T10:47:53.521Z"}}');
INSERT INTO "reputations" VALUES('buyer','{"revision":1,"workspaces":{"parties":0,"standing":0,"standing_times_value":0},"lone_agents":{"parties":0,"standing":0,"standing_times_value":0},"missed_reviews":0,"reviews":0,"counted_reviews":0,"counted_successes":0,"observed":{"calls":0,"successes":0,"latency_ms":0,"latest":[],"last_active":"2026-12-26T10:47:53.521Z"}}');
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
INSERT INTO "reviews" VALUES('carrier','0663872c3306ccd4e51354959b4b0d8a0f','txn_0663872c3289e6c644f5bdd7decf780fcf','buyer',9,1,1,1798282073534);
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
INSERT INTO "runs" VALUES('run_0663872c2e56a657907778a845199096fe','default','agt_0663872c2dbe7e126dd54d1d7880786239',1,'sold','9891c3a8d6cf933854ed8fe5ed233d82b20bd72a','start',NULL,0,0,NULL,0,0,0,'done',0,1798282073233,1798282073244,NULL,NULL,'"goods"','"goods"','[["start","done",1798282073244,0.042,0,null,"input",null],["reply","done",1798282073244,0.014,0,null,"input",null]]');
INSERT INTO "runs" VALUES('run_0663872c2fc5bf6662f0b6c4ec1021872c','default','agt_0663872c2f825024cc6a4e1015169135cd',1,'memory','4fca6f3430a8359b8090d4c8364e9b01ac5a7686','start',NULL,0,0,NULL,0,0,0,'done',0,1798282073327,1798282073356,NULL,NULL,'"remembered"','null','[["start","done",1798282073337,0.046,0,null,"input",null],["seen","done",1798282073337,7.658,0,null,"result",null],["keep","done",1798282073344,7.939,0,null,"result",null],["before","done",1798282073352,0.034,0,null,"result",null],["reply","done",1798282073353,0.004,0,null,"result",null]]');
INSERT INTO "runs" VALUES('run_0663872c335afdb7121d42527b1718a0d4','default','agt_0663872c2774b7e53c94d1c7aa19973f17',2,'times','da9b899d36520c615737085386121f27c20ddffe','start',NULL,0,0,NULL,0,0,0,'done',0,1798282073561,1798282073562,NULL,NULL,'7','21','[["start","done",1798282073562,0.036,0,null,"input",null],["work","done",1798282073562,0.035,0,null,"result",null],["reply","done",1798282073562,0.006,0,null,"result",null]]');
INSERT INTO "runs" VALUES('run_0663872c33c4bd931b4a0816a05e3cd35c','default',NULL,NULL,'times','793bbcf5199c8c2abb57790b45221e36e41fd847','start',NULL,0,0,NULL,0,0,0,'done',0,1798282073588,1798282073589,NULL,NULL,'0.5','2','[["start","done",1798282073589,0.03,0,null,"input",null],["work","done",1798282073589,0.024,0,null,"result",null],["reply","done",1798282073589,0.005,0,null,"result",null]]');
INSERT INTO "runs" VALUES('run_0663872c341320decf55ac58851a0fbf55','default',NULL,NULL,'order','94b88438953fd1cf41e4e3539c2479c3473b8032','start',NULL,0,0,NULL,0,0,1,'done',0,1798282073609,1798282073609,NULL,NULL,'{"id":9007199254740993}','{"status":200,"body":{"dryRun":true,"note":"HTTP request skipped during dry-run; no real request was made.","method":"POST","url":"http://127.0.0.1:40367/hang"}}','[["start","done",1798282073609,0.035,0,null,"input",null],["charge","done",1798282073609,0.202,0,null,"here",{"result":{"status":200,"body":{"dryRun":true,"note":"HTTP request skipped during dry-run; no real request was made.","method":"POST","url":"http://127.0.0.1:40367/charge"}},"headers":{}}],["ship","done",1798282073609,0.074,0,null,"here",{"result":{"status":200,"body":{"dryRun":true,"note":"HTTP request skipped during dry-run; no real request was made.","method":"POST","url":"http://127.0.0.1:40367/hang"}},"headers":{}}],["reply","done",1798282073609,0.009,0,null,"result",null]]');
INSERT INTO "runs" VALUES('run_0663872c343d76b41575f15880472f183e','default','agt_0663872c2c438bdb2dc4ea37a9d82c91f8',1,'refuse','8c3d4b1fa5a6ad96471921f974f5dbbf1da7483c','start',NULL,0,0,NULL,0,0,0,'error',250000,1798282073619,1798282073661,'{"nodeId":"no","code":"failed","message":"Out of stock"}',NULL,'{}','null','[["start","done",1798282073633,0.043,0,null,"input",null],["charge","done",1798282073633,27.839,0.25,null,"here",{"result":{"status":200,"body":{"isValid":true,"success":true,"transaction":"0x7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a7a"}},"headers":{"server":"BaseHTTP/0.6 Python/3.11.7","date":"Sat, 26 Dec 2026 10:47:53 GMT","content-type":"application/json","content-length":"119"}}],["no","error",1798282073661,0.035,0,{"code":"failed","message":"Out of stock"},"here",null]]');
INSERT INTO "runs" VALUES('run_0663872c351f44b27abf8b4c33ce52aa1f','default','agt_0663872c2774b7e53c94d1c7aa19973f17',2,'times','da9b899d36520c615737085386121f27c20ddffe','start',NULL,0,0,NULL,0,0,0,'done',0,1798282073677,1798282073681,NULL,NULL,'1','3','[["start","done",1798282073680,0.038,0,null,"input",null],["work","done",1798282073681,0.02,0,null,"result",null],["reply","done",1798282073681,0.004,0,null,"result",null]]');
INSERT INTO "runs" VALUES('run_0663872c3aed4223f1cc8fa50e77145958','default','agt_0663872c2d136bcf822b43f80deb25fb1e',1,'order','94b88438953fd1cf41e4e3539c2479c3473b8032','start',NULL,0,0,NULL,0,0,0,'running',0,1798282074058,NULL,NULL,NULL,'{}',NULL,NULL);
CREATE TABLE schedules (
    agent_id TEXT PRIMARY KEY,
    cron TEXT NOT NULL,
    timezone TEXT NOT NULL,
    next_at BIGINT,
    last_run TEXT
);
INSERT INTO "schedules" VALUES('agt_0663872c3163cb5d135f0da0e0adf2a7fb','0 0 29 2 *','UTC',1835395200000,NULL);
CREATE TABLE secrets (
    workspace_id TEXT NOT NULL,
    name TEXT NOT NULL,
    hosts TEXT NOT NULL,
    sealed TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (workspace_id, name)
);
INSERT INTO "secrets" VALUES('default','TOKEN','["127.0.0.1"]','2W1QUTL3bsxr/lXWZTtITuau65znMhzkl2zq/bwuquXs+2hXtfIyzHmWyJ3yRcOxMI2FssI=',1798282072742);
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
INSERT INTO "spending" VALUES('agt_0663872c2c438bdb2dc4ea37a9d82c91f8',20813,250000);
INSERT INTO "spending" VALUES('default',20813,500000);
INSERT INTO "spending" VALUES('agt_0663872c2d136bcf822b43f80deb25fb1e',20813,250000);
CREATE TABLE state (
    agent_id TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT,
    PRIMARY KEY (agent_id, name)
);
INSERT INTO "state" VALUES('agt_0663872c2f825024cc6a4e1015169135cd','last','"remembered"');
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
INSERT INTO "transactions" VALUES('txn_0663872c3289e6c644f5bdd7decf780fcf','buyer','carrier',1798282073508,'given',NULL,200,8,NULL);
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
INSERT INTO "versions" VALUES('agt_0663872c2774b7e53c94d1c7aa19973f17',1,'9df68e2469068ee002a08600e11d0dd4380c407b',1798282072782);
INSERT INTO "versions" VALUES('agt_0663872c2774b7e53c94d1c7aa19973f17',2,'da9b899d36520c615737085386121f27c20ddffe',1798282072830);
INSERT INTO "versions" VALUES('agt_0663872c2774b7e53c94d1c7aa19973f17',3,'793bbcf5199c8c2abb57790b45221e36e41fd847',1798282072881);
INSERT INTO "versions" VALUES('agt_0663872c2a5441215a9b130fefcf2113ec',1,'cd34199a4d36073b3cc455c56e137aa92b66882f',1798282072970);
INSERT INTO "versions" VALUES('agt_0663872c2b4982a961deea8b8b755bf4cc',1,'6f3603905e5b2d85c9aa298b8a6dbd9a582f07d4',1798282073033);
INSERT INTO "versions" VALUES('agt_0663872c2c438bdb2dc4ea37a9d82c91f8',1,'8c3d4b1fa5a6ad96471921f974f5dbbf1da7483c',1798282073097);
INSERT INTO "versions" VALUES('agt_0663872c2d136bcf822b43f80deb25fb1e',1,'94b88438953fd1cf41e4e3539c2479c3473b8032',1798282073150);
INSERT INTO "versions" VALUES('agt_0663872c2dbe7e126dd54d1d7880786239',1,'9891c3a8d6cf933854ed8fe5ed233d82b20bd72a',1798282073194);
INSERT INTO "versions" VALUES('agt_0663872c2f825024cc6a4e1015169135cd',1,'4fca6f3430a8359b8090d4c8364e9b01ac5a7686',1798282073309);
INSERT INTO "versions" VALUES('agt_0663872c3163cb5d135f0da0e0adf2a7fb',1,'0aaa8337e659f3a311f9a2118f51c1e0f19ad445',1798282073433);
CREATE TABLE workspace_keys (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL,
    digest TEXT NOT NULL UNIQUE,
    hint TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
INSERT INTO "workspace_keys" VALUES('key_0663872c2628f83c2ceabbe0e14e63da64','wsp_0663872c262868ea43e33a59cff7cf293f','122d005866e82212275f84a096b90c5a221bad6c658fb8b721124828fa8ce944','hawker-sk-2cb6',1798282072697);
CREATE TABLE workspaces (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    domain TEXT,
    daily_budget BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
INSERT INTO "workspaces" VALUES('default','default',NULL,100000000,1798282072475);
INSERT INTO "workspaces" VALUES('wsp_0663872c262868ea43e33a59cff7cf293f','shop','shop.example',100000000,1798282072697);
CREATE UNIQUE INDEX live_slugs ON agents (slug) WHERE withdrawn = 0;
CREATE INDEX runs_of_workspace ON runs (workspace_id, id);
CREATE INDEX runs_of_agent ON runs (agent_id, id);
CREATE INDEX runs_not_done ON runs (workspace_id, status, id) WHERE status <> 'done';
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
