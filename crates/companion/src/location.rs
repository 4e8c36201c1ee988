//! Absolute paths as editors on any system send them, and web addresses, compared by whole segments.

use std::{fmt, io};

use sidebench_error::{Code, Error, Result};
use sidebench_store::{Source, Subject};
use url::Url;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Location {
    kind: Kind,
    /// Empty, a drive, `\\server\share` or an origin.
    anchor: String,
    segments: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Posix,
    Windows,
    Web,
}

impl Location {
    /// Gives `None` unless the path is absolute. `.` and `..` are resolved by name alone.
    pub(crate) fn of_path(path: &str) -> Option<Self> {
        // Windows' long form of the same paths.
        if let Some(long) = path.strip_prefix(r"\\?\") {
            let short = long.strip_prefix(r"UNC\").map_or(long.into(), |share| format!(r"\\{share}"));
            return Self::of_short_path(&short).filter(|short| short.kind == Kind::Windows);
        }
        Self::of_short_path(path)
    }

    fn of_short_path(path: &str) -> Option<Self> {
        let (kind, anchor, rest) = match path.as_bytes() {
            bytes if bytes.contains(&0) => return None,
            [b'/', ..] => (Kind::Posix, String::new(), path),
            [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic() => {
                (Kind::Windows, path[..2].to_uppercase(), &path[2..])
            }
            [b'\\', b'\\', ..] => {
                let mut parts = path[2..].splitn(3, ['\\', '/']);
                let mut name = || parts.next().filter(|name| !matches!(*name, "" | ".."));
                let anchor = format!(r"\\{}\{}", name()?, name()?);
                (Kind::Windows, anchor, parts.next().unwrap_or_default())
            }
            _ => return None,
        };
        Some(Self { kind, anchor, segments: vec![] }.join(rest))
    }

    /// Gives `None` unless the origin is as a browser writes it: http or https, in lower case, with no default port.
    pub(crate) fn of_origin(origin: &str) -> Option<Self> {
        let url = Url::parse(origin).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        (url.origin().ascii_serialization() == origin).then(|| Self {
            kind: Kind::Web,
            anchor: origin.into(),
            segments: vec![],
        })
    }

    /// A `root` in a request: a folder as it really is and as it is written, or an origin.
    pub(crate) fn named(root: &str) -> Result<Vec<Self>> {
        let written = Self::of_path(root).or_else(|| Self::of_origin(root)).ok_or_else(|| {
            Error::invalid(
                format!("root {root:?} is not an absolute path"),
                "Give a folder's full path, or an origin.",
            )
        })?;
        Ok(Self::really_at(root).ok().flatten().into_iter().chain([written]).collect())
    }

    /// Where a path leads on this machine, through its symlinks. It need not exist. `None` for another system's.
    pub(crate) fn really_at(path: &str) -> io::Result<Option<Self>> {
        if !path.starts_with('/') {
            return Ok(None);
        }
        Ok(Self::of_path(&soft_canonicalize::soft_canonicalize(path)?.to_string_lossy()))
    }

    pub(crate) fn root_of(subject: &Subject) -> Option<Self> {
        match subject.source {
            Source::Editor => Self::of_path(&subject.root),
            Source::Browser => Self::of_origin(&subject.root),
        }
    }

    /// The subject's file or page, or else its root.
    pub(crate) fn of(subject: &Subject) -> Option<Self> {
        Some(Self::root_of(subject)?.join(subject.path.as_deref().unwrap_or_default()))
    }

    pub(crate) fn join(mut self, relative: &str) -> Self {
        let is_windows = self.kind == Kind::Windows;
        for segment in relative.split(|relative| relative == '/' || is_windows && relative == '\\') {
            match segment {
                "" | "." => {}
                ".." => {
                    self.segments.pop();
                }
                name => self.segments.push(name.into()),
            }
        }
        self
    }

    pub(crate) fn is_within(&self, folder: &Self) -> bool {
        let same = |(a, b): (&String, &String)| {
            a == b || self.kind == Kind::Windows && a.to_lowercase() == b.to_lowercase()
        };
        self.segments.len() >= folder.segments.len()
            && same((&self.anchor, &folder.anchor))
            && self.segments.iter().zip(&folder.segments).all(same)
    }

    pub(crate) fn is_within_any(&self, folders: &[Self]) -> bool {
        folders.iter().any(|folder| self.is_within(folder))
    }

    /// The path from `folder`, with `/`. It is empty for the folder itself.
    pub(crate) fn relative_to(&self, folder: &Self) -> Option<String> {
        self.is_within(folder).then(|| self.segments[folder.segments.len()..].join("/"))
    }

    /// The location with `/` as its separator on every system, for matching patterns.
    pub(crate) fn slashed(&self) -> String {
        format!("{}/{}", self.anchor.replace('\\', "/"), self.segments.join("/"))
    }

    /// All that a pattern is tried on. A page is also tried under its bare host, and each domain above that.
    pub(crate) fn spellings(&self) -> Vec<String> {
        let origin = Url::parse(&self.anchor).ok().filter(|_| self.kind == Kind::Web);
        let host = origin.as_ref().and_then(Url::host_str);
        let domains = std::iter::successors(host, |domain| Some(domain.split_once('.')?.1));
        let pages = domains.map(|domain| format!("{domain}/{}", self.segments.join("/")));
        [self.slashed()].into_iter().chain(pages).collect()
    }

    /// The name of each folder around the location, from the top, and then its own.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = String> {
        let names = [&self.anchor].into_iter().chain(&self.segments);
        names.scan(String::new(), |path, name| {
            *path += &if self.kind == Kind::Windows { name.to_lowercase() } else { name.clone() };
            path.push('/');
            Some(path.clone())
        })
    }
}

/// The real path of `root`, which need not exist, if that is within `own`.
pub fn confine(root: &str, own: &str) -> Result<String> {
    let real = Location::named(root)?.swap_remove(0);
    if Location::of_path(own).is_some_and(|own| real.is_within(&own)) {
        Ok(real.to_string())
    } else {
        Err(Error::new(Code::Forbidden, format!("this token is confined to {own}"), "Name a folder in it."))
    }
}

/// Writes the location as its own system does.
impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::Web if self.segments.is_empty() => write!(formatter, "{}", self.anchor),
            Kind::Windows => write!(formatter, r"{}\{}", self.anchor, self.segments.join(r"\")),
            _ => write!(formatter, "{}", self.slashed()),
        }
    }
}
