//! OpenAI's chat completions, which most other servers speak too.

use serde_json::{Value as Json, json};
use url::Url;

use super::{Answer, Api, Asked, joined, text_of};
use crate::Model;
use crate::services::Tokens;

pub(super) struct OpenAi;

impl Api for OpenAi {
    fn url(&self, base: &Url) -> Url {
        joined(base, "chat/completions")
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect()
    }

    fn body(&self, model: &Model, asked: &Asked) -> Json {
        let system = (!asked.system.is_empty()).then(|| json!({ "role": "system", "content": asked.system }));
        let messages: Json = system.into_iter().chain([json!({ "role": "user", "content": asked.prompt })]).collect();
        let mut body = json!({ "model": model.model, "messages": messages });
        body[limit_field(&model.base_url)] = asked.max_tokens.into();
        if let Some(temperature) = asked.temperature {
            body["temperature"] = temperature.into();
        }
        if let Some(shape) = asked.shape.filter(|shape| shape.schema()["type"] == "object") {
            let format = json!({ "name": "reply", "schema": shape.schema(), "strict": shape.is_strict() });
            body["response_format"] = json!({ "type": "json_schema", "json_schema": format });
        }
        body
    }

    fn answer(&self, body: &Json) -> Answer {
        let choice = &body["choices"][0];
        // A gateway that has already sent its 200 reports a failure in the body.
        if let Some(error) = choice["error"]["message"].as_str().or(body["error"]["message"].as_str()) {
            return Answer::Broken(error.to_owned());
        }
        let message = &choice["message"];
        match (message["refusal"].as_str().filter(|why| !why.is_empty()), choice["finish_reason"].as_str()) {
            _ if !message.is_object() => {
                Answer::Broken("this is no chat completion; check `api` and `base_url`".into())
            }
            (Some(why), _) => Answer::Refused(why.to_owned()),
            (_, Some("content_filter")) => Answer::Refused("the provider's content filter stopped it".into()),
            (_, Some("length" | "model_length")) => Answer::CutShort,
            (_, Some(reason @ ("error" | "tool_calls"))) => Answer::Broken(format!("it stopped with `{reason}`")),
            _ if message["content"].is_null() => Answer::Broken("its message has no content".into()),
            _ => Answer::Text(text_of(&message["content"])),
        }
    }

    /// The two counts include cached and reasoning tokens, but some servers count reasoning only in the total.
    fn tokens(&self, usage: &Json) -> Option<Tokens> {
        let (input, output) = (usage["prompt_tokens"].as_u64()?, usage["completion_tokens"].as_u64()?);
        let total = usage["total_tokens"].as_u64().unwrap_or(0);
        Some(Tokens { input, output: output.max(total.saturating_sub(input)) })
    }
}

/// OpenAI's reasoning models refuse the older name, and Ollama ignores the newer one, and so the limit.
fn limit_field(base: &Url) -> &'static str {
    let host = base.host_str().unwrap_or_default();
    let by_openai = [".openai.com", ".azure.com"].iter().any(|domain| host.ends_with(domain));
    if by_openai { "max_completion_tokens" } else { "max_tokens" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_server_gets_the_limit_under_the_name_that_it_heeds() {
        for (base, field) in [
            ("https://api.openai.com/v1", "max_completion_tokens"),
            ("https://shop.openai.azure.com/openai/v1", "max_completion_tokens"),
            ("https://openrouter.ai/api/v1", "max_tokens"),
            ("http://127.0.0.1:11434/v1", "max_tokens"),
        ] {
            assert_eq!(limit_field(&base.parse().unwrap()), field, "{base}");
        }
    }
}
