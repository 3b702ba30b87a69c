//! Image references: `[host[:port]/]path[:tag][@digest]`, by the grammar that container runtimes use.

use arcstr::ArcStr;
use std::fmt;
use std::str::FromStr;

const DOCKER_HUB: &str = "docker.io";
const LONGEST_PATH: usize = 255;
const LONGEST_TAG: usize = 128;

/// A valid reference. It prints as it was written, and compares by what it means.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    written: ArcStr,
    /// With the host in lower case, as DNS does not tell cases apart.
    normalized: ArcStr,
    /// Where the tag or digest starts in `normalized`.
    repository_end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum ReferenceError {
    #[error("it is empty")]
    Empty,
    #[error("it starts with a URL scheme")]
    Scheme,
    #[error("it holds white space")]
    Space,
    #[error("it is an image id, which cannot be pulled")]
    ImageId,
    #[error("the registry is not a host name with an optional port")]
    Host,
    #[error("the repository has capital letters")]
    Capitals,
    #[error("the repository may hold only a-z and 0-9, joined by `.`, `_`, `-` or `/`")]
    Path,
    #[error("the repository is longer than {LONGEST_PATH} characters")]
    PathLength,
    #[error(
        "a tag is 1 to {LONGEST_TAG} letters, digits, `_`, `.` or `-`, and starts with neither `.` nor `-`"
    )]
    Tag,
    #[error(
        "a digest is `sha256:` and 64 lowercase hex digits, or `sha384:` and 96, or `sha512:` and 128"
    )]
    Digest,
}

/// Whether the first part of a name is a registry, and not a Docker Hub account.
pub(crate) fn looks_like_host(part: &str) -> bool {
    part == "localhost"
        || part
            .bytes()
            .any(|byte| byte == b'.' || byte == b':' || byte.is_ascii_uppercase())
}

impl FromStr for Reference {
    type Err = ReferenceError;

    fn from_str(text: &str) -> Result<Self, ReferenceError> {
        let (named, digest) = cut(text, text.bytes().position(|byte| byte == b'@'));
        let last_mark = named.bytes().rposition(|byte| matches!(byte, b':' | b'/'));
        let (name, tag) = cut(
            named,
            last_mark.filter(|at| named.as_bytes().get(*at) == Some(&b':')),
        );
        let (host, path) = match cut(name, name.bytes().position(|byte| byte == b'/')) {
            (host, Some(path)) if looks_like_host(host) => (host, path),
            _ => (DOCKER_HUB, name),
        };
        let host = if host == "index.docker.io" {
            DOCKER_HUB
        } else {
            host
        };
        let library = if host == DOCKER_HUB && !path.contains('/') {
            "library/"
        } else {
            ""
        };
        // The grammar also takes a first part such as `a_b.c` for a path, which then has no host at all.
        let has_host = is_host(host);
        let is_hostless = !has_host && is_path_part(host.as_bytes());
        let length = library.len() + path.len() + if is_hostless { host.len() + 1 } else { 0 };
        let is_path = || {
            path.as_bytes()
                .split(|byte| *byte == b'/')
                .all(is_path_part)
        };
        let error = match () {
            () if text.is_empty() => Some(ReferenceError::Empty),
            () if is_hex(text, 64) => Some(ReferenceError::ImageId),
            () if !is_hostless && !has_host => Some(ReferenceError::Host),
            () if !is_path() => Some(match path.bytes().any(|byte| byte.is_ascii_uppercase()) {
                true => ReferenceError::Capitals,
                false => ReferenceError::Path,
            }),
            () if length > LONGEST_PATH => Some(ReferenceError::PathLength),
            () if !tag.is_none_or(is_tag) => Some(ReferenceError::Tag),
            () => (!digest.is_none_or(is_digest)).then_some(ReferenceError::Digest),
        };
        if let Some(error) = error {
            // Either of these breaks one of the rules above, and says more than that rule.
            return Err(match error {
                _ if text.as_bytes().windows(3).any(|it| it == b"://") => ReferenceError::Scheme,
                _ if text.contains(char::is_whitespace) => ReferenceError::Space,
                _ => error,
            });
        }
        let suffix = text.get(name.len()..).unwrap_or_default();
        let written = ArcStr::from(text);
        let is_normal = name.len() == host.len() + 1 + library.len() + path.len()
            && name.starts_with(host)
            && !host.bytes().any(|byte| byte.is_ascii_uppercase());
        let normalized = match is_normal {
            true => written.clone(),
            false => [&host.to_ascii_lowercase(), "/", library, path, suffix]
                .concat()
                .into(),
        };
        Ok(Self {
            written,
            repository_end: normalized.len() - suffix.len(),
            normalized,
        })
    }
}

/// What stands before and after the byte at `mark`. For texts this short, it is quicker than `split_once`.
fn cut(text: &str, mark: Option<usize>) -> (&str, Option<&str>) {
    let parts = mark.and_then(|at| Some((text.get(..at)?, text.get(at + 1..))));
    parts.unwrap_or((text, None))
}

fn is_host(text: &str) -> bool {
    let name = match cut(text, text.bytes().rposition(|byte| byte == b':')) {
        (name, Some(port))
            if !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit()) =>
        {
            name
        }
        _ => text,
    };
    let is_label = |label: &[u8]| {
        [label.first(), label.last()]
            .iter()
            .all(|end| end.is_some_and(u8::is_ascii_alphanumeric))
            && label
                .iter()
                .all(|byte| byte.is_ascii_alphanumeric() || *byte == b'-')
    };
    match name
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
    {
        Some(address) => {
            !address.is_empty()
                && address
                    .bytes()
                    .all(|byte| byte.is_ascii_hexdigit() || byte == b':')
        }
        None => name.as_bytes().split(|byte| *byte == b'.').all(is_label),
    }
}

fn is_path_part(part: &[u8]) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    let is_joint = |joint: &[u8]| {
        joint.iter().all(|byte| *byte == b'-') || matches!(joint, b"." | b"_" | b"__")
    };
    part.first().is_some_and(is_plain)
        && part.last().is_some_and(is_plain)
        && part.split(is_plain).all(is_joint)
}

fn is_tag(text: &str) -> bool {
    (1..=LONGEST_TAG).contains(&text.len())
        && !text.starts_with(['.', '-'])
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-'))
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length
        && text
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn is_digest(text: &str) -> bool {
    match text.split_once(':') {
        Some(("sha256", hex)) => is_hex(hex, 64),
        Some(("sha384", hex)) => is_hex(hex, 96),
        Some(("sha512", hex)) => is_hex(hex, 128),
        _ => false,
    }
}

impl Reference {
    pub fn as_str(&self) -> &str {
        &self.written
    }

    /// The long form, such as `docker.io/library/nginx:1`.
    pub fn normalized(&self) -> &str {
        &self.normalized
    }

    /// The long form, with no tag or digest.
    pub fn repository(&self) -> &str {
        self.normalized
            .get(..self.repository_end)
            .unwrap_or_default()
    }

    /// The registry's host, with its port.
    pub fn registry(&self) -> &str {
        self.repository().split('/').next().unwrap_or_default()
    }

    /// Whether its registry is a Service of the cluster, such as OpenShift's own.
    pub fn is_in_cluster(&self) -> bool {
        let host = self.registry().split(':').next().unwrap_or_default();
        host.ends_with(".svc") || host.ends_with(".svc.cluster.local")
    }

    /// `:tag`, `@digest`, both or neither.
    pub fn suffix(&self) -> &str {
        self.normalized
            .get(self.repository_end..)
            .unwrap_or_default()
    }

    /// As written, with no tag or digest.
    pub fn name(&self) -> &str {
        self.written.strip_suffix(self.suffix()).unwrap_or_default()
    }

    pub fn tag(&self) -> Option<&str> {
        self.suffix().strip_prefix(':')?.split('@').next()
    }

    pub fn digest(&self) -> Option<&str> {
        self.suffix().split_once('@').map(|(_, digest)| digest)
    }

    /// The same image on `docker.io`, when it names another of Docker Hub's hosts.
    pub fn on_docker_hub(&self) -> Option<Self> {
        let path = ["registry-1.docker.io/", "registry.hub.docker.com/"]
            .iter()
            .find_map(|host| self.normalized.strip_prefix(host))?;
        [DOCKER_HUB, path].join("/").parse().ok()
    }

    /// Whether `image` has this repository, and this tag or digest where one is given. No tag means `latest`.
    pub fn covers(&self, image: &Self) -> bool {
        let tag = image.tag().or(image.digest().is_none().then_some("latest"));
        let agrees = |wanted: Option<&str>, found| wanted.is_none() || wanted == found;
        (self.repository() == image.repository()
            || image
                .on_docker_hub()
                .is_some_and(|it| it.repository() == self.repository()))
            && agrees(self.tag(), tag)
            && agrees(self.digest(), image.digest())
    }

    /// It names no registry, so `docker.io` is an assumption: a node may search others.
    pub fn is_short(&self) -> bool {
        !self
            .name()
            .split_once('/')
            .is_some_and(|(host, _)| looks_like_host(host))
    }
}

impl PartialEq for Reference {
    fn eq(&self, other: &Self) -> bool {
        self.normalized == other.normalized
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn malformed_references_say_what_is_wrong() {
        for (text, want) in [
            ("", ReferenceError::Empty),
            ("https://m.example/App", ReferenceError::Scheme),
            ("app:1 ", ReferenceError::Space),
            ("-m.example/app", ReferenceError::Host),
            ("m.example/App", ReferenceError::Capitals),
            ("m.example/a//b", ReferenceError::Path),
            (&"a".repeat(250), ReferenceError::PathLength),
            (&"a".repeat(64), ReferenceError::ImageId),
            ("app:-1", ReferenceError::Tag),
            ("app@sha256:abc", ReferenceError::Digest),
        ] {
            assert_eq!(text.parse::<Reference>(), Err(want), "{text}");
        }
    }

    #[test]
    #[ignore = "needs FITOUT_CORPUS"]
    fn agrees_with_the_recorded_answers_of_the_go_library() {
        let path = std::path::Path::new(&std::env::var("FITOUT_CORPUS").unwrap())
            .join("image-references-expected.json");
        let recorded: serde_json::Value =
            serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        let cases = recorded["cases"].as_array().unwrap();
        assert_eq!(cases.len(), 142);
        for case in cases {
            let parsed = case["input"].as_str().unwrap().parse::<Reference>();
            assert_eq!(parsed.is_ok(), case["valid"], "{case}");
            if let Ok(reference) = parsed {
                let (domain, path) = (
                    case["domain"].as_str().unwrap().to_lowercase(),
                    case["path"].as_str().unwrap(),
                );
                assert_eq!(
                    reference.repository(),
                    format!("{domain}/{path}").trim_start_matches('/'),
                    "{case}"
                );
                assert_eq!(
                    (reference.tag(), reference.digest()),
                    (case["tag"].as_str(), case["digest"].as_str()),
                    "{case}"
                );
                assert!(
                    reference
                        .normalized()
                        .eq_ignore_ascii_case(case["normalized"].as_str().unwrap()),
                    "{case}"
                );
            }
        }
    }
}
