use hawker_runtime::sign_webhook;
use http::{HeaderValue, Method};
use secrecy::ExposeSecret;

use super::runs;
use crate::api::{Api, Show};
use crate::failure::{Failure, Result};
use crate::input::{self, Input};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    /// The agent's slug or id
    agent: String,
    #[command(flatten)]
    input: Input,
    /// Deliveries with the same key start one run
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<HeaderValue>,
    #[command(flatten)]
    show: Show,
}

pub async fn run(args: Args, settings: &Settings) -> Result {
    let api = Api::anonymous(settings)?;
    let secret = match &settings.webhook_secret {
        Some(secret) => secret.clone(),
        None if args.input.is_stdin() => {
            return Err(Failure::usage("standard input holds the body, so set the secret in HAWKER_WEBHOOK_SECRET"));
        }
        None => input::secret("The webhook secret")?,
    };
    let body = args.input.read()?.map_or_else(|| "{}".to_owned(), |input| input.to_json());
    let timestamp = jiff::Timestamp::now().as_millisecond();
    let signature = sign_webhook(secret.expose_secret().trim(), &timestamp.to_string(), body.as_bytes());

    let mut request = api.request(Method::POST, &["agents", &args.agent, "webhook"], Some(body))?;
    request.headers.insert("x-suede-webhook-timestamp", timestamp.into());
    request.headers.insert("x-suede-webhook-signature", signature.parse().map_err(Failure::new)?);
    if let Some(key) = args.idempotency_key {
        request.headers.insert("idempotency-key", key);
    }
    runs::conclude(&api.send(request).await?, args.show.json)
}
