//! The image that `--where` asks about, and how other images compare with it.

use crate::diagnostic::{Code, Diagnostic};
use crate::image::KnownMirrors;
use crate::object::Reference;

pub(super) struct Wanted {
    /// As it was given.
    pub text: String,
    /// Absent when only a digest was given.
    image: Option<Reference>,
    pub digest: Option<String>,
    /// The repositories in which mirrors keep it.
    copies: Vec<String>,
}

impl Wanted {
    pub fn parse(text: &str) -> Result<Self, Box<Diagnostic>> {
        // Otherwise a digest alone would pass for a tag of `docker.io/library/sha256`.
        let digest = text.strip_prefix('@').unwrap_or(text);
        let is_digest = ["sha256:", "sha384:", "sha512:"]
            .iter()
            .any(|algorithm| digest.starts_with(algorithm));
        let parsed = if is_digest {
            format!("image@{digest}").parse()
        } else {
            text.parse::<Reference>()
        };
        let image = parsed.map_err(|error| {
            Diagnostic::error(
                Code::RequestInvalid,
                format!("`{text}` is not a repository or a digest: {error}"),
            )
            .help(
                "write `registry/repository`, with or without a tag or digest, or `sha256:DIGEST`",
            )
        })?;
        let image = image.on_docker_hub().unwrap_or(image);
        let digest = image.digest().map(String::from);
        Ok(Self {
            text: text.into(),
            image: (!is_digest).then_some(image),
            digest,
            copies: Vec::new(),
        })
    }

    pub fn add_copies(&mut self, mirrors: &[KnownMirrors]) {
        if let Some(image) = &self.image {
            self.copies
                .extend(mirrors.iter().flat_map(|known| known.copies_of(image)));
        }
    }

    /// Whether `image` is the wanted one. A digest names the same image in every repository.
    pub fn is(&self, image: &Reference) -> bool {
        match &self.digest {
            Some(digest) => image.digest() == Some(digest),
            None => {
                self.has_repository(image)
                    && self.tag().is_none_or(|tag| pulled_tag(image) == Some(tag))
            }
        }
    }

    /// Whether `image` lacks the tag or the digest that would tell it from the wanted one.
    pub fn lacks_version(&self, image: &Reference) -> bool {
        match &self.digest {
            Some(_) => image.digest().is_none(),
            None => self.tag().is_some() && pulled_tag(image).is_none(),
        }
    }

    /// Whether the tag and digest of `image` allow it to be the wanted one.
    pub fn may_have_version(&self, image: &Reference) -> bool {
        self.lacks_version(image)
            || self.digest.is_none() && self.tag().is_none_or(|tag| pulled_tag(image) == Some(tag))
    }

    /// Whether `image` is in the wanted repository, or in a mirror's copy of it. A catch-all mirror keeps the whole
    /// name, so its copies are known without its rule.
    pub fn has_repository(&self, image: &Reference) -> bool {
        let on_docker_hub = image.on_docker_hub();
        let found = on_docker_hub.as_ref().unwrap_or(image).repository();
        self.image.as_ref().is_some_and(|wanted| {
            found == wanted.repository()
                || self.copies.iter().any(|copy| copy == found)
                || ends_with_path(found, &wanted.repository().replace(':', "-"))
        })
    }

    /// Whether `prefix` is the wanted repository, or lies above it.
    pub fn starts_with(&self, prefix: &str) -> bool {
        let is_above = |repository: &str| {
            repository
                .strip_prefix(prefix)
                .is_some_and(|rest| rest.starts_with('/'))
        };
        prefix
            .parse()
            .is_ok_and(|image| self.has_repository(&image))
            || self
                .image
                .as_ref()
                .is_some_and(|wanted| is_above(wanted.repository()))
            || self.copies.iter().any(|copy| is_above(copy))
    }

    /// Whether one path is the end of the other, as with a mirror that Fitout was not told of, or a registry that
    /// the user left out.
    pub fn has_similar_path(&self, image: &Reference) -> bool {
        self.image.as_ref().is_some_and(|wanted| {
            let (wanted, found) = (path_of(wanted), path_of(image));
            wanted == found || ends_with_path(found, wanted) || ends_with_path(wanted, found)
        })
    }

    /// Whether the names end alike, or `image` lies under the wanted name as under a registry or an account.
    pub fn resembles(&self, image: &Reference) -> bool {
        self.image.as_ref().is_some_and(|wanted| {
            let is_under = |prefix: &str| {
                image
                    .repository()
                    .strip_prefix(prefix)
                    .is_some_and(|rest| rest.starts_with('/'))
            };
            last_part(wanted) == last_part(image)
                || is_under(wanted.name())
                || is_under(wanted.as_str())
                || is_under(&wanted.repository().replacen("/library/", "/", 1))
        })
    }

    fn tag(&self) -> Option<&str> {
        self.image.as_ref()?.tag()
    }
}

/// The tag that a node pulls, or that is written beside the digest.
fn pulled_tag(image: &Reference) -> Option<&str> {
    image.tag().or(image.digest().is_none().then_some("latest"))
}

fn ends_with_path(whole: &str, end: &str) -> bool {
    whole
        .strip_suffix(end)
        .is_some_and(|start| start.ends_with('/'))
}

/// The repository without its registry, or the `library/` that Docker Hub adds.
fn path_of(image: &Reference) -> &str {
    let repository = image.repository();
    let path = || {
        repository
            .split_once('/')
            .map_or(repository, |(_, path)| path)
    };
    repository
        .strip_prefix("docker.io/library/")
        .unwrap_or_else(path)
}

fn last_part(image: &Reference) -> Option<&str> {
    image.repository().rsplit('/').next()
}
