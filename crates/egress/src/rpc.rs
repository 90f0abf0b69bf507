//! A JSON-RPC answer that may come as an event stream, as MCP's do.

use std::num::NonZeroUsize;

use http::HeaderValue;
use http::header::CONTENT_TYPE;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use sse_core::{SseDecoder, SseEvent};

use crate::{Error, Response, Streaming};

impl Streaming {
    /// As [`Self::finish`], but an event stream gives the answer to the request with the id `awaited`, as JSON.
    /// It is read no further, since a server may hold it open.
    pub async fn answer(mut self, awaited: Option<&Value>) -> Result<Response, Error> {
        let content_type = self.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let essence = content_type.split(';').next().unwrap_or_default().trim();
        if !essence.eq_ignore_ascii_case("text/event-stream") || !self.status.is_success() {
            return self.finish().await;
        }
        let mut body = String::new();
        if let Some(awaited) = awaited {
            body = self.event_that_answers(awaited).await?;
            self.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        Ok(Response { status: self.status, headers: self.headers, body: body.into(), url: self.url })
    }

    async fn event_that_answers(&mut self, awaited: &Value) -> Result<String, Error> {
        // The reply as a whole has a limit already.
        let mut events = SseDecoder::with_limit(NonZeroUsize::MAX);
        while let Some(mut chunk) = self.chunk().await? {
            while let Some(event) = events.next(&mut chunk) {
                if let Ok(SseEvent::Message(event)) = event
                    && answers(&event.data, awaited)
                {
                    return Ok(event.data);
                }
            }
        }
        Err(self.interrupted())
    }
}

fn answers(event: &str, awaited: &Value) -> bool {
    #[derive(Deserialize)]
    struct Head {
        id: Value,
        /// The server's own requests have ids too.
        method: Option<IgnoredAny>,
    }
    // An error has a null id when the server could not read ours.
    serde_json::from_str::<Head>(event).is_ok_and(|it| it.method.is_none() && (it.id == *awaited || it.id.is_null()))
}
