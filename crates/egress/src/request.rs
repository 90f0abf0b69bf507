//! A request, and what each redirect makes of it.

use std::time::Duration;
use std::{fmt, mem};

use bytes::Bytes;
use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use http::{Method, StatusCode};
use url::Url;

use crate::error::Cause;

pub(crate) const MAX_REDIRECTS: usize = 5;
pub(crate) const MAX_HEADERS: usize = 1000;

/// These describe the connection and the framing, which are the client's business.
const CONNECTION_HEADERS: [&str; 10] = [
    "connection",
    "content-length",
    "expect",
    "host",
    "keep-alive",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];
const BODY_HEADERS: [HeaderName; 4] =
    [header::CONTENT_ENCODING, header::CONTENT_LANGUAGE, header::CONTENT_LOCATION, header::CONTENT_TYPE];
const CROSS_ORIGIN_HEADERS: [HeaderName; 3] = [header::ACCEPT, header::CONTENT_TYPE, header::USER_AGENT];

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
    /// Fail rather than let a redirect take the body to another origin.
    pub body_holds_secret: bool,
    /// Covers everything from DNS to the last byte of the last hop.
    pub timeout: Duration,
    /// When false, a redirect is returned like any other reply.
    pub follow_redirects: bool,
    /// Counted after decompression.
    pub max_reply_bytes: usize,
}

impl Request {
    /// A request that follows redirects and allows 10 seconds and a reply of 2 MB.
    pub fn new(method: Method, url: Url) -> Self {
        Self {
            method,
            url,
            headers: HeaderMap::new(),
            body: None,
            body_holds_secret: false,
            timeout: Duration::from_secs(10),
            follow_redirects: true,
            max_reply_bytes: 2 * 1024 * 1024,
        }
    }

    /// What is sent for the current hop.
    pub(crate) fn hop(&self) -> Result<reqwest::Request, Cause> {
        if self.method == Method::CONNECT {
            return Err(Cause::Connect);
        }
        if self.headers.len() > MAX_HEADERS {
            return Err(Cause::TooManyHeaders);
        }
        let mut hop = reqwest::Request::new(self.method.clone(), self.url.clone());
        let headers = hop.headers_mut();
        for (name, value) in &self.headers {
            // Asking for an encoding that we cannot undo would make the reply unreadable.
            let asks_for_encoding = name == header::ACCEPT_ENCODING && value != "identity";
            if !asks_for_encoding && !CONNECTION_HEADERS.contains(&name.as_str()) {
                headers.append(name, value.clone());
            }
        }
        headers.entry(header::ACCEPT_ENCODING).or_insert(HeaderValue::from_static("gzip, deflate, br"));
        match &self.body {
            Some(body) if !body.is_empty() => *hop.body_mut() = Some(body.clone().into()),
            // hyper gives an empty body no length, and some servers answer that with 411.
            _ if matches!(self.method, Method::POST | Method::PUT | Method::PATCH) => {
                headers.insert(header::CONTENT_LENGTH, HeaderValue::from_static("0"));
            }
            _ => {}
        }
        Ok(hop)
    }

    /// Where `reply` sends this request next, if it is a redirect to follow.
    pub(crate) fn next_url(&self, reply: &reqwest::Response) -> Result<Option<Url>, Cause> {
        if !self.follow_redirects || !matches!(reply.status().as_u16(), 301 | 302 | 303 | 307 | 308) {
            return Ok(None);
        }
        let resolve = |location: &HeaderValue| self.url.join(str::from_utf8(location.as_bytes()).ok()?).ok();
        reply.headers().get(header::LOCATION).map(|location| resolve(location).ok_or(Cause::BadRedirect)).transpose()
    }

    pub(crate) fn redirect(&mut self, status: StatusCode, url: Url) -> Result<(), Cause> {
        let previous = mem::replace(&mut self.url, url);
        if status == StatusCode::SEE_OTHER {
            self.method = Method::GET;
            self.body = None;
            for name in BODY_HEADERS {
                self.headers.remove(name);
            }
        }
        if self.url.origin() != previous.origin() {
            if self.body_holds_secret && self.body.is_some() {
                return Err(Cause::SecretRedirected);
            }
            let harmless = self.headers.iter().filter(|(name, _)| CROSS_ORIGIN_HEADERS.contains(name));
            self.headers = harmless.map(|(name, value)| (name.clone(), value.clone())).collect();
        }
        Ok(())
    }
}

/// Leaves out the path, the headers and the body, which may hold secrets.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("method", &self.method)
            .field("host", &self.url.host_str())
            .finish_non_exhaustive()
    }
}
