//! A proxy's URL. No message quotes one, as it may hold a password that is too malformed to mask.

/// For HTTP, then for HTTPS.
pub(super) const ADDRESS_VARIABLES: [[&str; 2]; 2] =
    [["HTTP_PROXY", "http_proxy"], ["HTTPS_PROXY", "https_proxy"]];
const SCHEMES: [&str; 6] = ["http", "https", "socks4", "socks4a", "socks5", "socks5h"];

/// A URL that curl, Go and Python all read the same way.
#[derive(Clone)]
pub(super) struct Address(String);

impl Address {
    /// The error is a phrase that follows the setting's name.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let text = text.trim();
        if text.is_empty() {
            return Err("is empty");
        }
        let (_, rest) = (text
            .split_once("://")
            .filter(|(scheme, _)| SCHEMES.contains(scheme)))
        .ok_or("does not start with http://, https:// or socks5://")?;
        let (credentials, host) = rest.rsplit_once('@').unwrap_or(("", rest));
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._~!$&'()*+,;=:".contains(c);
        let is_escape =
            |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
        if !credentials.chars().all(|c| is_plain(c) || c == '%')
            || !credentials.split('%').skip(1).all(is_escape)
        {
            return Err(
                "has a character in its user or password that must be percent-encoded, as @ is by %40",
            );
        }
        if !is_host_and_port(host.strip_suffix('/').unwrap_or(host)) {
            return Err("does not end in a host and an optional port");
        }
        Ok(Self(text.into()))
    }

    pub fn url(&self) -> &str {
        &self.0
    }

    pub fn has_login(&self) -> bool {
        self.0.contains('@')
    }

    /// The password does not count, as a stored revision lacks it. A token cannot be told from another.
    pub fn is_same_account(&self, other: &str) -> bool {
        let masked = self.masked();
        !masked.contains("//***@") && Self::parse(other).is_ok_and(|it| it.masked() == masked)
    }

    pub fn is_http(&self) -> bool {
        self.0.starts_with("http")
    }

    /// `None` unless the proxy itself is reached over plain HTTP.
    pub fn plain_host_and_port(&self) -> Option<(&str, &str)> {
        let rest = self.0.strip_prefix("http://")?.rsplit('@').next()?;
        Some(host_and_port(rest.trim_end_matches('/')))
    }

    /// A user with no password is a token.
    pub fn masked(&self) -> String {
        match self
            .0
            .split_once("://")
            .and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?)))
        {
            Some((scheme, (login, host))) => {
                let user = login.split_once(':').map(|(user, _)| format!("{user}:"));
                format!("{scheme}://{}***@{host}", user.unwrap_or_default())
            }
            None => self.0.clone(),
        }
    }
}

fn host_and_port(text: &str) -> (&str, &str) {
    let split = text
        .rsplit_once(':')
        .filter(|(_, port)| !port.ends_with(']'));
    split.unwrap_or((text, "80"))
}

fn is_host_and_port(text: &str) -> bool {
    let (host, port) = host_and_port(text);
    let is_host = match host
        .strip_prefix('[')
        .and_then(|host| host.strip_suffix(']'))
    {
        Some(address) => {
            address.contains(':')
                && address
                    .chars()
                    .all(|c| c.is_ascii_hexdigit() || ":.".contains(c))
        }
        None => {
            !host.is_empty()
                && host
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
        }
    };
    is_host && !port.starts_with('+') && port.parse::<u16>().is_ok_and(|port| port > 0)
}
