//! The files that git tracks or does not ignore.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::watcher::Feed;

/// Once the listing is current, every folder that matters to git is watched.
pub struct Listing {
    pub(crate) feed: Feed,
    /// `None` outside a repository.
    pub(crate) tracked: Option<Tracked>,
    /// Each file, with whether it is tracked.
    pub(crate) files: BTreeMap<String, bool>,
    /// Cached lists, without the untracked files and with them, until the files change.
    pub(crate) packed: [Option<Arc<Paths>>; 2],
}

/// Sorted paths, side by side in memory, where they are read several times as fast.
#[derive(Default)]
pub struct Paths {
    text: String,
    spans: Vec<Range<usize>>,
}

impl<'a> FromIterator<&'a str> for Paths {
    fn from_iter<I: IntoIterator<Item = &'a str>>(all: I) -> Self {
        let mut paths = Self::default();
        for path in all {
            paths.spans.push(paths.text.len()..paths.text.len() + path.len());
            paths.text.push_str(path);
        }
        paths
    }
}

impl Paths {
    pub fn count(&self) -> usize {
        self.spans.len()
    }

    pub fn get(&self, range: Range<usize>) -> Vec<&str> {
        self.spans[range].iter().map(|span| &self.text[span.clone()]).collect()
    }
}

impl Listing {
    /// In a plain folder nothing is tracked, so `include_untracked` makes no difference there.
    pub fn paths(&mut self, include_untracked: bool) -> Arc<Paths> {
        let wants_all = include_untracked || !self.is_from_git();
        let wanted = self
            .files
            .iter()
            .filter(|(_, is_tracked)| wants_all || **is_tracked)
            .map(|(path, _)| path.as_str());
        self.packed[usize::from(wants_all)].get_or_insert_with(|| Arc::new(wanted.collect())).clone()
    }

    pub fn is_from_git(&self) -> bool {
        self.tracked.is_some()
    }

    pub(crate) fn is_tracked_file(&self, path: &str) -> bool {
        self.files.get(path) == Some(&true)
    }

    /// The id of a file's content in the index, if it is an ordinary file there.
    pub(crate) fn staged_id(&self, path: &str) -> Option<&[u8]> {
        self.tracked.as_ref()?.paths.get(path)?.as_deref()
    }

    pub(crate) fn submodules(&self) -> &[String] {
        self.tracked.as_ref().map_or(&[], |tracked| &tracked.submodules)
    }
}

/// `0` is the character after `/`.
pub(crate) fn beneath(folder: &str) -> Range<String> {
    format!("{folder}/")..format!("{folder}0")
}

/// What is in the index, from the workspace's root.
pub(crate) struct Tracked {
    /// Each with the id of its content, unless it is a link, has a conflict, or is marked as not to be looked at.
    pub(crate) paths: BTreeMap<String, Option<Box<[u8]>>>,
    pub(crate) submodules: Vec<String>,
}
