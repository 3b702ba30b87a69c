//! Keeps the password of a URL, such as a proxy's, out of messages.

/// `text` with `***` in place of each password in `SCHEME://USER:PASSWORD@HOST`.
pub(crate) fn mask_passwords(text: String) -> String {
    if !text.contains('@') {
        return text;
    }
    let mask = |after_scheme: &str| {
        let authority = after_scheme.split(|c: char| c == '/' || c.is_whitespace()).next()?;
        let (credentials, _) = authority.rsplit_once('@')?;
        let (user, _) = credentials.split_once(':')?;
        Some([user, ":***", after_scheme.get(credentials.len()..)?].concat())
    };
    let mut parts = text.split("://");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |masked, part| masked + "://" + mask(part).as_deref().unwrap_or(part))
}

/// Whether a source line may hold a password. It may not parse, so a URL with no scheme or a stray `/` counts too.
pub(super) fn may_hold_password(line: &str) -> bool {
    line.rsplit_once('@').is_some_and(|(before, after)| {
        let is_digest = after.starts_with("sha256:") && !before.contains('@');
        !is_digest && (before.contains("://") || before.to_ascii_lowercase().contains("proxy"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_passwords_are_masked() {
        for (text, want) in [
            ("`http://me:s3@cret@proxy:3128/` and https://a:b@c", "`http://me:***@proxy:3128/` and https://a:***@c"),
            ("http://me@proxy:3128", "http://me@proxy:3128"),
            ("docker://registry:5000/app@sha256:00", "docker://registry:5000/app@sha256:00"),
            ("me:you@example", "me:you@example"),
        ] {
            assert_eq!(mask_passwords(text.into()), want);
        }
    }
}
