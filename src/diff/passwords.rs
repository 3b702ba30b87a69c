//! The passwords in URLs, such as a proxy's or a database's.

use std::collections::HashMap;

/// What follows the `://` of a URL that has a password.
struct Login<'a> {
    user: &'a str,
    password: &'a str,
    /// From the `@` to the next URL.
    rest: &'a str,
}

impl<'a> Login<'a> {
    fn read(text: &'a str) -> Option<Self> {
        let word = text.split(|c: char| c.is_whitespace() || c == '"').next()?;
        let (user, after) = word
            .split_once(':')
            .filter(|(user, _)| !user.contains(['/', '?', '#', '[']))?;
        let before_path = after.split(['/', '?', '#']).next()?;
        if is_port(before_path) && !before_path.contains('@') {
            return None;
        }
        // A URL may not have a bare `/` or `@` in its password, but people write them.
        let length = after.rfind('@')?;
        let (password, rest) = text.get(user.len() + 1..)?.split_at_checked(length)?;
        (!password.is_empty()).then_some(Self {
            user,
            password,
            rest,
        })
    }

    fn account(&self) -> (&'a str, &'a str) {
        (
            self.user,
            self.rest
                .split(|c: char| c.is_whitespace() || "/?#\",".contains(c))
                .next()
                .unwrap_or_default(),
        )
    }
}

/// A port may be followed by the next item of a list.
fn is_port(text: &str) -> bool {
    text.split([',', ';'])
        .next()
        .is_some_and(|digits| digits.parse::<u16>().is_ok())
}

/// `text` with `mask` for each password, or `changed` where `other` gives the same account another. `None` when it has
/// no password.
pub(super) fn mask_passwords(text: &str, other: &str, mask: &str, changed: &str) -> Option<String> {
    if !text.contains('@')
        || !text
            .split("://")
            .skip(1)
            .any(|part| Login::read(part).is_some())
    {
        return None;
    }
    let mut others: HashMap<_, Vec<&str>> = HashMap::new();
    for login in other.rsplit("://").filter_map(Login::read) {
        others
            .entry(login.account())
            .or_default()
            .push(login.password);
    }
    let mut parts = text.split("://");
    let mut masked = String::from(parts.next()?);
    for part in parts {
        masked += "://";
        match Login::read(part) {
            Some(login) => {
                let counterpart = others.get_mut(&login.account()).and_then(Vec::pop);
                let word = if counterpart.is_some_and(|other| other != login.password) {
                    changed
                } else {
                    mask
                };
                masked.extend([login.user, ":", word, login.rest]);
            }
            None => masked += part,
        }
    }
    Some(masked)
}
