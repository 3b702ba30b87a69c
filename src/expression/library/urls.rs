//! URLs, as Go reads them: by RFC 3986, with nothing tidied. A browser's rules would give other hosts and paths.

use super::function::{
    Function, Operands, Outcome, STRING, boolean, charge, charge_text, global, list, method,
    string, value_type,
};
use cel::common::traits::Sizer;
use cel::common::types::{CelInt, CelMap, CelMapKey};
use std::collections::{BTreeMap, HashMap};
use std::net::Ipv6Addr;

const URL: &str = "kubernetes.URL";
// What each part may hold without an escape, beside letters, digits and `-_.~`.
const IN_USER: &str = "!$&'()*+,;=:@%";
const IN_HOST: &str = "!$&'()*+,;=:[]<>\"";
const IN_PATH: &str = "$&+,/:;=@";
const IN_FRAGMENT: &str = "$&+,/:;=@?!()*";
/// A path or a fragment that has only these besides is kept as it was written.
const TOLERATED: &str = "!'()*[]%";

/// Two are equal if Go would write them alike.
#[derive(Clone, Debug, Default, PartialEq)]
struct Url {
    scheme: String,
    /// What follows the scheme if that is not a slash, as in `mailto:me`.
    opaque: String,
    has_slashes: bool,
    user: Option<(Vec<u8>, Option<Vec<u8>>)>,
    /// With the port. It is not escaped.
    host: Vec<u8>,
    /// As in `https://name[::1]`.
    has_text_before_address: bool,
    path: String,
    query: Option<String>,
    fragment: String,
}

value_type!(Url, URL, {
    fn as_sizer(&self) -> Option<&dyn Sizer> {
        Some(self)
    }
});

impl Sizer for Url {
    fn size(&self) -> CelInt {
        let user = self.user.as_ref();
        let user = user.map_or(0, |(name, password)| {
            name.len() + password.as_ref().map_or(0, Vec::len)
        });
        let texts = [&self.scheme, &self.opaque, &self.path, &self.fragment];
        let texts: usize = texts.into_iter().chain(&self.query).map(String::len).sum();
        ((user + self.host.len() + texts) as i64).into()
    }
}

pub(super) const FUNCTIONS: &[Function] = &[
    global("url", &[STRING], url),
    global("isURL", &[STRING], |it| boolean(is_url(it.text(0))?)),
    method("getScheme", &[URL], |it| string(&it.get::<Url>(0)?.scheme)),
    method("getHost", &[URL], |it| string(host(it)?)),
    method("getHostname", &[URL], |it| {
        let (name, _) = split_port(host(it)?);
        string(in_brackets(name).unwrap_or(name))
    }),
    method("getPort", &[URL], |it| string(split_port(host(it)?).1)),
    method("getEscapedPath", &[URL], |it| {
        string(&it.get::<Url>(0)?.path)
    }),
    method("getQuery", &[URL], query),
];

/// Whether it is an absolute URL or an absolute path.
pub(super) fn is_url(text: &str) -> Result<bool, String> {
    // An escape takes three bytes.
    charge_text(3, text.len())?;
    Ok(unambiguous(parse(text, true))?.is_some())
}

fn url<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let text = it.text(0);
    let (main, fragment) = text.split_once('#').unwrap_or((text, ""));
    if is_url(text)?
        && let Some(url) = unambiguous(parse(main, false))?
        && let Some(fragment) = escaped(fragment, IN_FRAGMENT)
    {
        return Ok(Box::new(Url { fragment, ..url }));
    }
    Err("the text is neither an absolute URL nor an absolute path".into())
}

fn unambiguous(url: Option<Url>) -> Result<Option<Url>, String> {
    if url.as_ref().is_some_and(|url| url.has_text_before_address) {
        return Err(
            "the host has text before `[`, which some builds of Kubernetes drop and others refuse"
                .into(),
        );
    }
    Ok(url)
}

fn as_text(bytes: &[u8]) -> Result<&str, String> {
    Ok(str::from_utf8(bytes).or(Err("Fitout has no text for escapes that are not UTF-8"))?)
}

fn host<'a>(it: Operands<'a, '_>) -> Result<&'a str, String> {
    as_text(&it.get::<Url>(0)?.host)
}

/// A pair that is malformed is left out.
fn query<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let query = it.get::<Url>(0)?.query.as_deref().unwrap_or_default();
    let mut values = BTreeMap::<String, Vec<_>>::new();
    for pair in query.replace('+', " ").split('&') {
        charge(3)?;
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        if !pair.is_empty()
            && !pair.contains(';')
            && let (Some(key), Some(value)) = (unescape(key), unescape(value))
        {
            let value = string(as_text(&value)?)?;
            values.entry(as_text(&key)?.into()).or_default().push(value);
        }
    }
    let mut map = HashMap::new();
    for (key, items) in values {
        map.insert(CelMapKey::from(key), list(items)?);
    }
    Ok(Box::new(CelMap::from(map)))
}

/// A request has no fragment, and no host unless it has a scheme.
fn parse(text: &str, is_request: bool) -> Option<Url> {
    if text.contains(|c: char| c.is_ascii_control()) {
        return None;
    }
    let mut url = Url::default();
    if text == "*" {
        url.path = text.into();
        return Some(url);
    }
    let mut rest = text;
    if let Some((before, query)) = rest.split_once('?') {
        (rest, url.query) = (before, Some(query.into()));
    }
    if let Some((scheme, after)) = rest.split_once(':')
        && scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && !scheme.contains(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c))
    {
        (url.scheme, rest) = (scheme.to_ascii_lowercase(), after);
    }
    let has_scheme = !url.scheme.is_empty();
    if !rest.starts_with('/') {
        url.opaque = rest.into();
        return has_scheme.then_some(url);
    }
    if let Some(after) = rest.strip_prefix("//")
        && (has_scheme || (!is_request && !after.starts_with('/')))
    {
        let (mut host, path) = after.split_at_checked(after.find('/').unwrap_or(after.len()))?;
        if let Some((user, after)) = host.rsplit_once('@') {
            (url.user, host) = (Some(parse_user(user)?), after);
        }
        if let Some(bracket @ 1..) = host.rfind('[') {
            (url.has_text_before_address, host) = (true, host.get(bracket..)?);
        }
        (url.has_slashes, url.host, rest) = (!after.is_empty(), parse_host(host)?, path);
    }
    url.path = escaped(rest, IN_PATH)?;
    Some(url)
}

fn parse_user(text: &str) -> Option<(Vec<u8>, Option<Vec<u8>>)> {
    if !text.bytes().all(|byte| is_plain(byte, IN_USER)) {
        return None;
    }
    Some(match text.split_once(':') {
        Some((name, password)) => (unescape(name)?, Some(unescape(password)?)),
        None => (unescape(text)?, None),
    })
}

fn parse_host(text: &str) -> Option<Vec<u8>> {
    let (name, port) = split_port(text);
    let is_allowed = |byte: u8| !byte.is_ascii() || byte == b'%' || is_plain(byte, IN_HOST);
    // Only what cannot be written plainly may be escaped.
    let mut may_be_escaped: fn(u8) -> bool = |byte| !byte.is_ascii() || byte == b'%';
    if name.contains('[') {
        let inside = in_brackets(name)?;
        let (address, zone) = inside.split_once("%25").unwrap_or((inside, "none"));
        address.parse::<Ipv6Addr>().ok()?;
        if zone.is_empty() {
            return None;
        }
        may_be_escaped = |byte| byte == b'%' || byte == b' ' || is_plain(byte, IN_HOST);
    } else if port.is_empty() && name == text && text.contains(':') {
        return None;
    }
    let mut escapes = text.split('%').skip(1).map(|it| hex_byte(it.as_bytes()));
    if !text.bytes().all(is_allowed) || !escapes.all(|byte| byte.is_some_and(may_be_escaped)) {
        return None;
    }
    unescape(text)
}

fn split_port(host: &str) -> (&str, &str) {
    match host.rsplit_once(':') {
        Some((name, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => (name, port),
        _ => (host, ""),
    }
}

fn in_brackets(name: &str) -> Option<&str> {
    name.strip_prefix('[')?.strip_suffix(']')
}

fn is_plain(byte: u8, allowed: &str) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || allowed.as_bytes().contains(&byte)
}

fn hex_byte(text: &[u8]) -> Option<u8> {
    let digit = |at: usize| char::from(*text.get(at)?).to_digit(16);
    Some((digit(0)? * 16 + digit(1)?) as u8)
}

fn unescape(text: &str) -> Option<Vec<u8>> {
    let mut parts = text.split('%').map(str::as_bytes);
    let mut bytes = parts.next()?.to_vec();
    for part in parts {
        bytes.push(hex_byte(part)?);
        bytes.extend_from_slice(part.get(2..)?);
    }
    Some(bytes)
}

fn escaped(text: &str, allowed: &str) -> Option<String> {
    let bytes = unescape(text)?;
    if text
        .bytes()
        .all(|byte| is_plain(byte, allowed) || is_plain(byte, TOLERATED))
    {
        return Some(text.into());
    }
    let mut written = String::new();
    for byte in bytes {
        if is_plain(byte, allowed) {
            written.push(byte.into());
        } else {
            written += &format!("%{byte:02X}");
        }
    }
    Some(written)
}
