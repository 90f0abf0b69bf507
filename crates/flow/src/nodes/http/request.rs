//! From the parameters of an `http` node to the request that it sends.

use std::time::Duration;

use hawker_expr::{Error, JsonTemplate, Scope, Template, Value};
use http::header::{CONTENT_LENGTH, CONTENT_TYPE, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value as Json};
use url::{Url, form_urlencoded};

use super::Http;
use crate::check::{Finding, NodeCheck, Secrets, child_pointer};
use crate::engine::{Wire, is_json};
use crate::{Failure, HttpRequest};

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'*');
const JSON_AS_TEXT: &str = "a `body` with placeholders cannot be sent as JSON, since data could change its structure";
/// Each template bounds its own text; this bounds a request made of many.
const MAX_FIELDS_BYTES: usize = 8 << 20;

type Fields = Vec<(String, Template)>;
type SecretSource<'a> = &'a dyn Fn(&str) -> String;

pub struct RequestTemplate {
    pub method: Method,
    /// The names of the secrets anywhere in the request.
    pub secrets: Vec<String>,
    url: Template,
    query: Fields,
    headers: Fields,
    body: Option<Body>,
    body_holds_secret: bool,
}

enum Body {
    Json(JsonTemplate),
    Form(Fields),
    Text(Template),
}

#[derive(Clone)]
pub struct Filled {
    pub url: String,
    headers: Vec<(String, String)>,
    body: Option<String>,
}

impl RequestTemplate {
    pub(super) fn compile(params: &Http, check: &mut NodeCheck) -> Option<Self> {
        let (query, headers) = (params.query.as_ref(), params.headers.as_ref());
        Self::new(params.method.into(), &params.url, query, headers, |check| compile_body(params, check), check)
    }

    /// For another node with a `url` and `headers`, which posts the JSON parameter at `at`.
    pub fn post(
        url: &str,
        headers: Option<&Map<String, Json>>,
        (at, json): (&str, &Json),
        check: &mut NodeCheck,
    ) -> Option<Self> {
        let body = |check: &mut NodeCheck| Some(Some(Body::Json(check.json_template(at, json, Secrets::Allowed)?)));
        Self::new(Method::POST, url, None, headers, body, check)
    }

    fn new(
        method: Method,
        written_url: &str,
        query: Option<&Map<String, Json>>,
        headers: Option<&Map<String, Json>>,
        body: impl FnOnce(&mut NodeCheck) -> Option<Option<Body>>,
        check: &mut NodeCheck,
    ) -> Option<Self> {
        let url = check.template("/url", written_url, Secrets::Allowed);
        if let (Some(true), Err(error)) = (url.as_ref().map(Template::is_literal), Url::parse(written_url)) {
            let suggestion = "write it in full, as in https://api.example.com/path";
            check.problem("/url", Finding::new("bad_value", format!("this is not a URL: {error}"), suggestion));
        }
        let query = compile_fields("/query", query, check);
        check_headers(headers, check);
        let headers = compile_fields("/headers", headers, check);
        let secrets_before_body = check.secrets().len();
        let body = body(check);
        let mut secrets = check.secrets().to_vec();
        let body_holds_secret = secrets.len() > secrets_before_body;
        secrets.sort_unstable();
        secrets.dedup();
        Some(Self { method, secrets, url: url?, query: query?, headers: headers?, body: body?, body_holds_secret })
    }

    pub fn fill(&self, scope: &dyn Scope, secrets: SecretSource) -> Result<Filled, Failure> {
        let encoded = |fields| {
            let pairs = fill_fields(fields, |template| template.fill_text(scope, secrets))?;
            let encode = |text| utf8_percent_encode(text, ENCODED);
            let pairs = pairs.iter().map(|(name, value)| format!("{}={}", encode(name), encode(value)));
            Ok::<_, Failure>(pairs.collect::<Vec<_>>().join("&"))
        };
        Ok(Filled {
            url: with_query(self.url.fill_url(scope, secrets)?, &encoded(&self.query)?),
            headers: fill_fields(&self.headers, |template| template.fill_header(scope, secrets))?,
            body: match &self.body {
                Some(Body::Json(tree)) => Some(tree.fill(scope, secrets)?.to_json()),
                Some(Body::Form(fields)) => Some(encoded(fields)?),
                Some(Body::Text(text)) => Some(text.fill_text(scope, secrets)?),
                None => None,
            },
        })
    }

    pub fn describe(&self, filled: &Filled) -> Value {
        let headers = filled.headers.iter().map(|(name, value)| (name.as_str(), value.as_str().into()));
        Value::object([
            ("method", self.method.as_str().into()),
            ("url", filled.url.as_str().into()),
            ("headers", Value::object(headers)),
            ("body", filled.body.as_deref().map_or(Value::Null, Value::from)),
        ])
    }

    /// With the body under the key that the node gives it, so that a test can match a part of it.
    pub fn show(&self, filled: &Filled) -> Value {
        let fields = |encoded: &str| {
            let pairs = form_urlencoded::parse(encoded.as_bytes());
            Value::object(pairs.map(|(name, value)| (name.into_owned(), value.as_ref().into())))
        };
        let query = filled.url.split('#').next().and_then(|url| url.split_once('?')).map(|(_, query)| fields(query));
        let headers = filled.headers.iter().map(|(name, value)| (name.as_str(), value.as_str().into()));
        let body = self.body.as_ref().zip(filled.body.as_deref()).map(|(kind, text)| match kind {
            Body::Json(_) => ("json", Value::parse_stored(text.as_bytes()).unwrap_or_default()),
            Body::Form(_) => ("form", fields(text)),
            Body::Text(_) => ("body", text.into()),
        });
        let line = [("method", self.method.as_str().into()), ("url", filled.url.as_str().into())];
        let query = query.map(|query| ("query", query));
        Value::object(line.into_iter().chain(query).chain([("headers", Value::object(headers))]).chain(body))
    }

    pub fn request(&self, filled: Filled, timeout: Duration, wire: &Wire) -> Result<HttpRequest, Failure> {
        let refusal = |message: String| Failure::new("http_bad_request", message);
        let url = Url::parse(&filled.url).map_err(|error| refusal(format!("`url` did not give a URL: {error}")))?;
        let mut headers = HeaderMap::new();
        let key = (self.method != Method::GET).then(|| ("idempotency-key", wire.idempotency_key()));
        let content_type = self.body.as_ref().map(|body| (CONTENT_TYPE.as_str(), body.content_type().to_owned()));
        let authored = filled.headers.iter().map(|(name, value)| (name.as_str(), value.clone()));
        // The author's headers come last, and so replace ours.
        for (name, value) in key.into_iter().chain(content_type).chain(authored) {
            let unsendable = || refusal(format!("the header `{name}` holds a character that cannot be sent"));
            let value = HeaderValue::try_from(value).map_err(|_| unsendable())?;
            headers.insert(HeaderName::try_from(name).map_err(|_| unsendable())?, value);
        }
        let sent_as_json = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).is_some_and(is_json);
        if sent_as_json && matches!(&self.body, Some(Body::Text(text)) if !text.is_literal()) {
            return Err(refusal(format!("{JSON_AS_TEXT}; use `json`")));
        }
        let (method, body_holds_secret) = (self.method.clone(), self.body_holds_secret);
        let body = filled.body.map(Into::into);
        Ok(HttpRequest { method, url, headers, body, body_holds_secret, follow_redirects: true, timeout, awaits: None })
    }
}

impl Body {
    fn content_type(&self) -> &'static str {
        match self {
            Self::Json(_) => "application/json",
            Self::Form(_) => "application/x-www-form-urlencoded",
            Self::Text(_) => "text/plain; charset=utf-8",
        }
    }
}

fn compile_fields(at: &str, fields: Option<&Map<String, Json>>, check: &mut NodeCheck) -> Option<Fields> {
    let compiled = fields.into_iter().flatten().map(|(name, value)| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        Some((name.clone(), check.template(&child_pointer(at, name), &text, Secrets::Allowed)?))
    });
    compiled.collect::<Vec<_>>().into_iter().collect()
}

fn check_headers(headers: Option<&Map<String, Json>>, check: &mut NodeCheck) {
    const MAX_HEADERS: usize = 100;
    let mut seen = Vec::new();
    for (name, value) in headers.into_iter().flatten() {
        let at = child_pointer("/headers", name);
        let (fault, suggestion) = match HeaderName::try_from(name) {
            Err(_) => ("is not a header name", "use letters, digits and hyphens"),
            Ok(name) if name == CONTENT_LENGTH || name == TRANSFER_ENCODING => ("is set from the body", "remove it"),
            Ok(name) if seen.contains(&name) => ("is given twice", "join the values with a comma"),
            Ok(_) if seen.len() == MAX_HEADERS => ("is past the 100 headers that a request may have", "remove it"),
            Ok(_) if value.as_str().is_some_and(|text| !text.contains("{{") && text.contains(['\r', '\n'])) => {
                ("holds a line break", "write the value on one line")
            }
            Ok(name) => {
                seen.push(name);
                continue;
            }
        };
        check.problem_with_key(&at, Finding::new("bad_value", format!("`{name}` {fault}"), suggestion));
    }
}

fn compile_body(params: &Http, check: &mut NodeCheck) -> Option<Option<Body>> {
    let mut bodies = Vec::new();
    if let Some(tree) = &params.json {
        bodies.push(("/json", check.json_template("/json", tree, Secrets::Allowed).map(Body::Json)));
    }
    if let Some(fields) = &params.form {
        bodies.push(("/form", compile_fields("/form", Some(fields), check).map(Body::Form)));
    }
    if let Some(text) = &params.body {
        let mut content_types =
            params.headers.iter().flatten().filter(|(name, _)| name.eq_ignore_ascii_case(CONTENT_TYPE.as_str()));
        if text.contains("{{") && content_types.any(|(_, value)| value.as_str().is_some_and(is_json)) {
            check.problem_with_key("/body", Finding::new("bad_value", JSON_AS_TEXT, "use `json` instead of `body`"));
        }
        bodies.push(("/body", check.template("/body", text, Secrets::Allowed).map(Body::Text)));
    }
    for (at, _) in bodies.iter().skip(1) {
        let finding = Finding::new("bad_value", "a request has one body", "keep one of `json`, `form` and `body`");
        check.problem_with_key(at, finding);
    }
    bodies.pop().map_or(Some(None), |(_, body)| body.map(Some))
}

fn fill_fields(
    fields: &Fields,
    fill: impl Fn(&Template) -> Result<String, Error>,
) -> Result<Vec<(String, String)>, Failure> {
    let mut bytes = 0;
    let filled = fields.iter().map(|(name, template)| {
        let text =
            fill(template).map_err(|error| Error { message: format!("in `{name}`: {}", error.message), ..error })?;
        bytes += text.len();
        if bytes > MAX_FIELDS_BYTES {
            return Err(Failure::new("http_bad_request", "the request's fields come to more than 8 MB; send less"));
        }
        Ok((name.clone(), text))
    });
    filled.collect()
}

fn with_query(mut url: String, query: &str) -> String {
    if !query.is_empty() {
        let end = url.find('#').unwrap_or(url.len());
        let separator = match url[..end].split_once('?') {
            None => "?",
            Some((_, "")) => "",
            Some(_) => "&",
        };
        url.insert_str(end, &format!("{separator}{query}"));
    }
    url
}
