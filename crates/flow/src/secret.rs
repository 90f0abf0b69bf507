//! Where secrets may go, and how they are kept out of what comes back.

use std::collections::HashMap;
use std::ops::Range;

use hawker_expr::Value;
use memchr::memmem;
use secrecy::ExposeSecret;
use url::{Host, Url};

use crate::Secret;

/// What stands in for a secret.
const MASK: &str = "***";

/// Fills the secrets of a template that is not about to be sent.
pub(crate) fn masked(_name: &str) -> String {
    MASK.to_owned()
}

/// Whether the text can name a secret: a letter, then up to 63 letters, digits and underscores.
pub fn is_secret_name(text: &str) -> bool {
    text.len() <= 64
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

impl Secret {
    /// Checks an entry of [`Secret::hosts`].
    pub fn check_host_pattern(pattern: &str) -> Result<(), String> {
        HostPattern::parse(pattern).map(drop).ok_or_else(|| {
            format!("`{pattern}` is not a host: write `api.example.com`, `api.example.com:8443` or `*.example.com`")
        })
    }

    pub(crate) fn may_go_to(&self, url: &Url) -> bool {
        self.hosts.iter().filter_map(|pattern| HostPattern::parse(pattern)).any(|pattern| pattern.matches(url))
    }
}

struct HostPattern {
    subdomains: bool,
    host: String,
    port: Option<u16>,
}

impl HostPattern {
    fn parse(pattern: &str) -> Option<Self> {
        let (subdomains, rest) = pattern.strip_prefix("*.").map_or((false, pattern), |rest| (true, rest));
        let (host, port) = match rest.rsplit_once(':') {
            Some((host, port)) if !rest.ends_with(']') => (host, Some(port.parse().ok()?)),
            _ => (rest, None),
        };
        let host = Host::parse(host.trim_end_matches('.')).ok()?;
        let is_label = |label: &str| {
            !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        let sound = if let Host::Domain(name) = &host { name.split('.').all(is_label) } else { !subdomains };
        sound.then(|| Self { subdomains, host: host.to_string(), port })
    }

    fn matches(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        let named = match host.strip_suffix(&self.host) {
            Some(front) if self.subdomains => front.ends_with('.'),
            front => front == Some(""),
        };
        named && self.port.is_none_or(|port| url.port_or_known_default() == Some(port))
    }
}

/// Replaces the secrets of a run with [`MASK`].
///
/// Encoders differ in what they escape, so the text is decoded and searched, rather than each spelling listed.
pub(crate) struct Mask<'a> {
    secrets: Vec<&'a str>,
}

/// Reads the escape at the start of some bytes: how long it is, and what it stands for.
type Unescape = fn(&[u8]) -> Option<(usize, Vec<u8>)>;

const ENCODINGS: [(u8, Unescape); 3] = [(b'%', percent_escape), (b'+', form_escape), (b'\\', json_escape)];

impl<'a> Mask<'a> {
    pub fn new(secrets: &'a HashMap<String, Secret>) -> Self {
        Self::of(secrets.values().map(|secret| secret.value.expose_secret()))
    }

    pub fn of(values: impl IntoIterator<Item = &'a str>) -> Self {
        // Servers trim header values, so what comes back may lack the space around a secret.
        Self { secrets: values.into_iter().map(str::trim).filter(|value| !value.is_empty()).collect() }
    }

    pub fn value(&self, value: &Value) -> Value {
        match value {
            _ if self.secrets.is_empty() => value.clone(),
            Value::String(text) => self.text(text).into(),
            Value::Number(number) => {
                let digits = number.to_string();
                // A long secret of digits is rounded by parsing, and still gives most of itself away.
                let rounded = |secret: &&str| secret.len() > 15 && secret.parse() == Ok(number.as_f64());
                let masked = if self.secrets.iter().any(rounded) { MASK.to_owned() } else { self.text(&digits) };
                if masked == digits { value.clone() } else { masked.into() }
            }
            Value::Array(items) => Value::array(items.iter().map(|item| self.value(item))),
            Value::Object(fields) => Value::object(fields.iter().map(|(key, item)| (self.text(key), self.value(item)))),
            Value::Null | Value::Bool(_) => value.clone(),
        }
    }

    pub fn text(&self, text: &str) -> String {
        let mut found: Vec<Range<usize>> = self.find(text.as_bytes()).collect();
        for (sign, unescape) in ENCODINGS {
            if !self.secrets.is_empty() && text.as_bytes().contains(&sign) {
                let (decoded, origins) = decode(text.as_bytes(), unescape);
                found.extend(self.find(&decoded).map(|range| origins[range.start]..origins[range.end]));
            }
        }
        found.sort_unstable_by_key(|range| range.start);
        let (mut masked, mut copied) = (String::new(), 0);
        for range in found {
            if range.start >= copied {
                masked += &text[copied..text.floor_char_boundary(range.start)];
                masked += MASK;
            }
            copied = copied.max(text.ceil_char_boundary(range.end));
        }
        masked + &text[copied..]
    }

    fn find(&self, bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let fitting = self.secrets.iter().filter(|secret| secret.len() <= bytes.len());
        fitting.flat_map(|secret| memmem::find_iter(bytes, *secret).map(|start| start..start + secret.len()))
    }
}

/// The decoded bytes, and where each began in the original, with the original's length last.
fn decode(bytes: &[u8], unescape: Unescape) -> (Vec<u8>, Vec<usize>) {
    let (mut decoded, mut origins, mut position) = (Vec::new(), Vec::new(), 0);
    while position < bytes.len() {
        let start = position;
        if let Some((length, meaning)) = unescape(&bytes[position..]) {
            decoded.extend(meaning);
            position += length;
        } else {
            decoded.push(bytes[position]);
            position += 1;
        }
        origins.resize(decoded.len(), start);
    }
    origins.push(bytes.len());
    (decoded, origins)
}

fn percent_escape(bytes: &[u8]) -> Option<(usize, Vec<u8>)> {
    Some((3, hex::decode(bytes.strip_prefix(b"%")?.get(..2)?).ok()?))
}

fn form_escape(bytes: &[u8]) -> Option<(usize, Vec<u8>)> {
    if bytes.starts_with(b"+") { Some((1, vec![b' '])) } else { percent_escape(bytes) }
}

fn json_escape(bytes: &[u8]) -> Option<(usize, Vec<u8>)> {
    let lengths: &[usize] = if bytes.strip_prefix(b"\\")?.starts_with(b"u") { &[6, 12] } else { &[2] };
    lengths.iter().find_map(|&length| {
        let literal = [b"\"", bytes.get(..length)?, b"\""].concat();
        Some((length, serde_json::from_slice::<String>(&literal).ok()?.into_bytes()))
    })
}
