use serde_json::{Value, json};

use super::{flow, launched, poster};
use crate::support::{Command, Folder, Server, eventually};

fn costly_folder() -> Folder {
    let folder = Folder::new();
    let mut costly = poster("costly", "https://shop.invalid/");
    costly["nodes"][1]["params"]["costUsdc"] = json!(100);
    folder.write("costly.json", costly.to_string());
    folder
}

async fn ceiling(check: Command) -> Value {
    check.await.success().json()["flows"][0]["worstCaseCostUsdc"].take()
}

#[tokio::test]
async fn a_flag_beats_a_variable_which_beats_the_file() {
    let folder = costly_folder();
    let check = |flags: &[&str]| folder.hawker([&["check", "costly.json", "--json"], flags].concat());
    assert_eq!(ceiling(check(&[])).await, 5);
    folder.write("hawker.toml", "\u{feff}# Ours\r\nrun_cost_ceiling_usdc = 4.5\r\n");
    assert_eq!(ceiling(check(&[]).env("RUN_COST_CEILING_USDC", "")).await, 4.5);
    folder.write("other.toml", "run_cost_ceiling_usdc = 3");
    assert_eq!(ceiling(check(&[]).env("HAWKER_CONFIG", "other.toml")).await, 3);
    assert_eq!(ceiling(check(&[]).env("RUN_COST_CEILING_USDC", "2")).await, 2);
    assert_eq!(ceiling(check(&["--run-cost-ceiling-usdc", "1"]).env("RUN_COST_CEILING_USDC", "2")).await, 1);
    check(&["--config", "gone.toml"]).await.exits(2).complains("gone.toml");
}

#[tokio::test]
async fn an_invalid_ceiling_falls_back_to_5_and_says_so() {
    let folder = costly_folder();
    for bad in ["lots", "-1", "NaN"] {
        let output = folder.hawker(["check", "costly.json"]).env("RUN_COST_CEILING_USDC", bad).await;
        output.success().prints("worst case 5 USDC").complains("RUN_COST_CEILING_USDC is invalid, so 5 applies");
    }
}

#[tokio::test]
async fn a_bad_value_stops_the_start_and_names_the_setting() {
    let folder = Folder::new();
    let cases = [
        ("HAWKER_LISTEN", "4020"),
        ("HAWKER_PUBLIC_URL", "https://user:hush@example.com"),
        ("HAWKER_ADMIN_KEY", "hush hush"),
        ("HAWKER_MASTER_KEY", "hush"),
        ("HAWKER_EGRESS_ALLOW", "http://db"),
        ("HAWKER_REGISTRY", "ajar"),
        ("HAWKER_REGISTRY_ALLOW", "http://db"),
        ("HAWKER_REVIEW_WINDOW", "24"),
        ("HAWKER_TRUSTED_PROXIES", "proxy"),
        ("HAWKER_RATE_LIMITS", "sometimes"),
        ("HAWKER_MAX_RUNS", "0"),
        ("HAWKER_LOG", "loud"),
        ("AGENT_DAILY_COST_CAP_USDC", "-1"),
        ("HAWKER_SECRET_1ST", "hush"),
    ];
    for (variable, value) in cases {
        let output = folder.hawker(["serve"]).env("HAWKER_LISTEN", "127.0.0.1:0").env(variable, value).await;
        assert!(!output.exits(2).complains(variable).stderr.contains("hush"));
    }
}

#[tokio::test]
async fn a_bad_file_stops_the_start_without_repeating_a_value() {
    let cases = [
        ("admin_kye = 'hush'", "did you mean `admin_key`?"),
        ("HAWKER_ADMIN_KEY = 'hush'", "did you mean `admin_key`?"),
        ("log = 'info'\nadmin_key = hush", "hawker.toml, line 2"),
        ("max_runs = 'hush'", "`max_runs` in hawker.toml"),
        ("[data]\npath = 'hush'", "`data` in hawker.toml"),
    ];
    for (text, complaint) in cases {
        let output = Folder::new().write("hawker.toml", text).hawker(["serve", "--listen", "127.0.0.1:0"]).await;
        assert!(!output.exits(2).complains(complaint).stderr.contains("hush"));
    }
}

#[tokio::test]
async fn an_unknown_variable_gets_a_suggestion_in_the_chosen_log_format() {
    let mut server = Server::builder().env("HAWKER_LISEN", "x").env("HAWKER_LOG_FORMAT", "json").start().await;
    let log = server.terminate().await.stderr;
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines[0]["message"], "HAWKER_LISEN is not a setting; did you mean HAWKER_LISTEN?");

    let mut quiet = Server::builder().env("HAWKER_LISEN", "x").env("HAWKER_LOG", "error").start().await;
    assert_eq!(quiet.terminate().await.stderr, "");
}

#[tokio::test]
async fn the_file_configures_the_server_and_its_clients() {
    let toml = "public_url = 'https://shop.invalid/hawker/'\nagent_daily_cost_cap_usdc = 2\naddress_rate = 1\n\
                address_burst = 1\ntrusted_proxies = ['10.0.0.0/8', '::1']\n";
    let builder = Server::builder().file("hawker.toml", toml).file("a.json", launched(flow("a", "1"), true));
    let server = builder.arg("a.json").start().await;
    let agent = server.folder().hawker(["agents", "show", "a"]).await.success();
    agent.prints("https://shop.invalid/hawker/api/agents/a/run").prints("2 USDC a day");
    eventually("a refusal", async || {
        let status = server.post("/api/agents/a/run", &json!({ "input": 1 })).anonymous().await.status;
        (status == 429).then_some(())
    })
    .await;
}

#[tokio::test]
async fn slips_from_pasting_are_named() {
    let folder = Folder::new();
    folder.write("in.json", "[NaN]").hawker(["eval", "--input", "@in.json", "in"]).await.exits(2).complains("no NaN");
    folder.write("a.json", r#"{"id":"\ud83d"}"#).hawker(["check", "a.json"]).await.exits(1).complains("surrogate pair");
    for (text, cause) in [("\nmax_runs\u{a0}= 1", "line 2: a no-break space"), ("```toml\n", "line 1: a Markdown")] {
        folder.write("hawker.toml", text).hawker(["check", "a.json"]).await.exits(2).complains(cause);
    }
}
