//! Reads the watcher's feeds together with git's settings, which decide what is ignored and which no watch covers.

use std::path::Path;

use super::Git;
use crate::ignore_rules::IgnoreRules;
use crate::watcher::{Feed, FeedChanges, RULE_NAMES};

impl Git {
    /// A new feed first reports that everything has changed.
    pub fn new_feed(&self) -> Feed {
        self.watcher.subscribe()
    }

    /// The changes cover every finished write in a watched folder. So watch a folder before reading it.
    pub fn take_changes(&self, feed: &mut Feed) -> FeedChanges {
        let changes = feed.take(self.watcher.flush() && self.watcher.is_reliable());
        if changes.is_everything() && feed.is_precise() {
            self.depend_on_settings(feed);
        }
        changes
    }

    fn depend_on_settings(&self, feed: &mut Feed) {
        let root = self.jail.root();
        for folder in root.ancestors().skip(1) {
            for name in RULE_NAMES {
                feed.depend_on(folder.join(name));
            }
        }
        feed.depend_on(root.into());
        let git_dirs = self.git_dirs();
        // A repository that git cannot read just now is not watched.
        if git_dirs.is_empty() && root.ancestors().any(|folder| folder.join(".git").exists()) {
            feed.start_over();
        }
        for file in self.settings_files(&git_dirs) {
            feed.depend_on(file);
        }
        self.watcher.watch_git(git_dirs);
    }

    /// Gives a function that watches a folder unless git ignores it, and says whether it did.
    pub fn folder_watcher(&self) -> impl FnMut(&Path) -> bool {
        let mut rules = IgnoreRules::new(&self.jail);
        move |folder| {
            let Some(folder) = folder.to_str().filter(|folder| !rules.ignores(folder, true)) else {
                return false;
            };
            self.watcher.watch(folder);
            true
        }
    }
}
