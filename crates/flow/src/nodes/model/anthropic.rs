//! Anthropic's Messages API.

use serde_json::{Value as Json, json};
use url::Url;

use super::{Answer, Api, Asked, Shape, joined, text_of};
use crate::Model;
use crate::services::Tokens;

pub(super) struct Anthropic;

impl Api for Anthropic {
    /// Anthropic's own clients take a base without the version, and OpenAI's take one with it.
    fn url(&self, base: &Url) -> Url {
        joined(base, if base.path().trim_end_matches('/').ends_with("/v1") { "messages" } else { "v1/messages" })
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let key = key.map(|key| ("x-api-key", key.to_owned()));
        key.into_iter().chain([("anthropic-version", "2023-06-01".to_owned())]).collect()
    }

    fn body(&self, model: &Model, asked: &Asked) -> Json {
        let messages = json!([{ "role": "user", "content": asked.prompt }]);
        let mut body = json!({ "model": model.model, "max_tokens": asked.max_tokens, "messages": messages });
        if !asked.system.is_empty() {
            body["system"] = asked.system.into();
        }
        if let Some(temperature) = asked.temperature {
            body["temperature"] = temperature.into();
        }
        if let Some(schema) = asked.shape.and_then(Shape::structure) {
            body["output_config"] = json!({ "format": { "type": "json_schema", "schema": schema } });
        }
        body
    }

    fn answer(&self, body: &Json) -> Answer {
        match body["stop_reason"].as_str() {
            Some("refusal") => Answer::Refused(body["stop_details"]["explanation"].as_str().unwrap_or("").to_owned()),
            Some("max_tokens" | "model_context_window_exceeded") => Answer::CutShort,
            _ if !body["content"].is_array() => Answer::Broken("this is no message; check `api` and `base_url`".into()),
            Some("end_turn" | "stop_sequence") | None => Answer::Text(text_of(&body["content"])),
            Some(reason) => Answer::Broken(format!("it stopped with `{reason}`")),
        }
    }

    /// `input_tokens` leaves out what the cache read or wrote. `output_tokens` includes thinking.
    fn tokens(&self, usage: &Json) -> Option<Tokens> {
        let cached = ["cache_read_input_tokens", "cache_creation_input_tokens"].map(|field| usage[field].as_u64());
        let input = cached.into_iter().flatten().fold(usage["input_tokens"].as_u64()?, u64::saturating_add);
        Some(Tokens { input, output: usage["output_tokens"].as_u64()? })
    }
}
