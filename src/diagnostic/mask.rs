//! Keeps the password of a URL, such as a proxy's, out of messages.

/// `text` with `***` in place of each password in `USER:PASSWORD@HOST`, with or without a scheme before it.
pub(crate) fn mask_passwords(text: String) -> String {
    if !text.contains('@') {
        return text;
    }
    let words = text.split_inclusive(|c: char| c.is_whitespace() || c == '`' || c == '"');
    let mask_word = |word: &str| {
        let parts = word.split("://").enumerate();
        Vec::from_iter(
            parts.map(|(index, part)| mask_login(part, index > 0).unwrap_or_else(|| part.into())),
        )
        .join("://")
    };
    words.map(mask_word).collect()
}

fn mask_login(text: &str, has_scheme: bool) -> Option<String> {
    let (user, rest) = text
        .split_once(':')
        .filter(|(user, _)| !user.contains('/'))?;
    let before_path = rest.split('/').next()?;
    let end = match before_path.rfind('@') {
        Some(end) => end,
        None if before_path.parse::<u16>().is_ok() => return None,
        // A URL may not have a bare `/` in its password, but people write them.
        None => rest.find('@')?,
    };
    let host = rest.get(end..)?;
    // Without a scheme, it may well be an image with a tag and a digest.
    let is_digest = host
        .to_ascii_lowercase()
        .strip_prefix("@sha")
        .is_some_and(|it| it.starts_with(char::is_numeric));
    let is_host = has_scheme || (host.contains(['.', ':', '/']) && !is_digest);
    is_host.then(|| [user, ":***", host].concat())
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
            (
                "`http://me:s3@cret@proxy:3128/` and https://a:b@c",
                "`http://me:***@proxy:3128/` and https://a:***@c",
            ),
            ("http://me@proxy:3128", "http://me@proxy:3128"),
            (
                "docker://registry:5000/app@sha256:00",
                "docker://registry:5000/app@sha256:00",
            ),
            ("me:you@example", "me:you@example"),
            (
                "`me:secret@mirror.example/hub` is no prefix",
                "`me:***@mirror.example/hub` is no prefix",
            ),
            ("http://me:a/b@proxy", "http://me:***@proxy"),
            (
                r#"{"a":"http://me:secret@proxy","b":"c@d"}"#,
                r#"{"a":"http://me:***@proxy","b":"c@d"}"#,
            ),
            (
                "app:1@sha256:00 and quay.io/app:1@bad.digest",
                "app:1@sha256:00 and quay.io/app:1@bad.digest",
            ),
        ] {
            assert_eq!(mask_passwords(text.into()), want);
        }
    }
}
