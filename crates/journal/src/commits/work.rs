//! Splits each file's difference from HEAD into parts with one author each.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};

use sidebench_error::Result;
use sidebench_store::{Author, AuthorKind, Change, ChangeId, ChangeKind, Version, Woven};
use sidebench_text::{AtomId, Encoding, Pending, PendingPart, Surroundings, decode, in_style_of};
use sidebench_workspace::files::PathState;
use sidebench_workspace::git::{GitEntry, Repository, SUBMODULE_MODE, SYMLINK_MODE, git_mode};
use sidebench_workspace::{Extent, Workspace, is_secret};

use super::differing::{Differing, with_histories};
use super::lasting::lasting_changes;
use crate::sweep::find_moved_lines;
use crate::uncommitted::changes_since;
use crate::weaving::{FileJournal, key_of};

/// More would take fewer git processes, and more memory.
pub(super) const BLOBS_AT_ONCE: usize = 100;
/// Each takes a run of the filter.
const VERSIONS_FILTERED: usize = 20;

pub(super) struct FileWork {
    /// Where the file is, or was until it was deleted.
    pub(super) path: String,
    /// Where HEAD has it, and as what.
    pub(super) head: Option<(String, GitEntry)>,
    /// It was moved from there, and another file has taken that name.
    pub(super) leaves_a_successor: bool,
    /// Its mode as git would record it. `None` if it is deleted.
    pub(super) mode: Option<u32>,
    /// Its bytes, unless it is deleted, too large or a submodule.
    pub(super) bytes: Option<Vec<u8>>,
    /// HEAD's text, if that is known as it would be on disk.
    pub(super) old_text: Option<(String, Encoding)>,
    /// Set if the content can be committed line by line. Its parts are the first of `parts`.
    pub(super) lines: Option<Pending>,
    pub(super) parts: Vec<Part>,
}

pub(super) struct Part {
    /// It is `outside` for what no recorded edit did, and for what an undo did.
    pub(super) author: Author,
    pub(super) change: Option<ChangeId>,
    pub(super) kind: PartKind,
    /// The parts without which it cannot be committed.
    pub(super) needs: BTreeSet<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PartKind {
    Lines {
        atom: Option<AtomId>,
        added: usize,
        removed: usize,
        line: usize,
    },
    /// A change to content that cannot be taken apart.
    Whole,
    Deletion,
    Move,
    Mode,
}

impl Part {
    fn of(change: Option<&Change>, kind: PartKind) -> Self {
        let author = owner(change.map(|change| &change.credit.author));
        Self { author, change: change.map(|change| change.id), kind, needs: BTreeSet::new() }
    }

    /// Others have since replaced all that it wrote.
    pub(super) fn is_empty(&self) -> bool {
        matches!(self.kind, PartKind::Lines { added: 0, removed: 0, .. })
    }
}

fn owner(author: Option<&Author>) -> Author {
    let is_nobody = |author: &&Author| matches!(author.kind, AuthorKind::Sidebench | AuthorKind::Outside);
    author.filter(|author| !is_nobody(author)).cloned().unwrap_or_else(Author::outside)
}

/// The files' common ground, on which each is taken apart.
struct Splitter<'a> {
    workspace: &'a Workspace,
    repository: &'a Repository<'a>,
    files: &'a [Differing],
    /// Those whose text git or the journal does not have as it is on disk.
    opaque: HashSet<String>,
    /// The lines that HEAD has in these files. They are read only once a line is found to have moved between files.
    committed_lines: OnceCell<HashSet<Version>>,
}

/// In path order.
pub(super) fn all_work(
    workspace: &Workspace,
    repository: &Repository,
    head: Option<&str>,
) -> Result<Vec<FileWork>> {
    workspace.recorder().catch_up(Extent::Workspace);
    find_moved_lines(workspace);
    let files = with_histories(workspace, &repository.against(head)?)?;
    let mut opaque = repository.filtered(&Vec::from_iter(files.iter().map(|file| file.path.as_str())));
    opaque.extend(files.iter().map(|file| file.path.clone()).filter(|path| is_secret(path)));
    let splitter =
        Splitter { workspace, repository, files: &files, opaque, committed_lines: OnceCell::new() };
    let mut all = Vec::new();
    for (file, blob) in splitter.with_blobs() {
        all.extend(Some(splitter.split(file, blob)?).filter(|work| !work.parts.is_empty()));
    }
    tie_successors_to_copied_work(&mut all);
    Ok(all)
}

/// After `mv f f.orig; sed … f.orig > f`, all of `f` is one author's, although it has others' uncommitted lines of `f.orig`.
fn tie_successors_to_copied_work(all: &mut [FileWork]) {
    for at in 0..all.len() {
        let FileWork { leaves_a_successor: true, head: Some((from, _)), lines: Some(lines), parts, .. } =
            &all[at]
        else {
            continue;
        };
        let Some(successor) = all.iter().position(|work| work.path == *from) else { continue };
        let Some((text, _)) = all[successor].bytes.as_deref().and_then(|bytes| decode(bytes).ok()) else {
            continue;
        };
        let successors_lines = HashSet::<&str>::from_iter(text.lines());
        let copied = lines.added_lines().filter(|(_, line)| {
            !line.trim().is_empty() && successors_lines.contains(line.trim_end_matches(['\r', '\n']))
        });
        let authors = Vec::from_iter(
            BTreeSet::from_iter(copied.map(|(part, _)| part))
                .into_iter()
                .map(|part| parts[part].author.clone()),
        );
        let parts = &mut all[successor].parts;
        for author in authors {
            let at = parts.len();
            for part in parts.iter_mut().filter(|part| !part.is_empty()) {
                part.needs.insert(at);
            }
            parts.push(Part {
                author,
                ..Part::of(None, PartKind::Lines { atom: None, added: 0, removed: 0, line: 0 })
            });
        }
    }
}

impl Splitter<'_> {
    /// Each file with HEAD's blob of it, unless it is opaque.
    fn with_blobs(&self) -> impl Iterator<Item = (&Differing, Option<Vec<u8>>)> {
        let id_of = |file: &Differing| {
            Some(file.head.as_ref().filter(|_| !self.opaque.contains(&file.path))?.1.blob.clone())
        };
        self.files.chunks(BLOBS_AT_ONCE).flat_map(move |some| {
            let mut blobs = self.repository.blobs(&Vec::from_iter(some.iter().filter_map(id_of))).into_iter();
            some.iter().map(move |file| (file, id_of(file).and_then(|_| blobs.next().flatten())))
        })
    }

    fn is_committed(&self, line: &str) -> bool {
        let key = |line: &str| Version::of(line.trim().as_bytes());
        let read = || {
            let mut lines = HashSet::new();
            for blob in self.with_blobs().filter_map(|(_, blob)| blob) {
                lines.extend(decode(&blob).iter().flat_map(|(text, _)| text.lines()).map(key));
            }
            lines
        };
        self.committed_lines.get_or_init(read).contains(&key(line))
    }

    fn split(&self, file: &Differing, blob: Option<Vec<u8>>) -> Result<FileWork> {
        let Differing { path, tracked_mode, head, leaves_a_successor, history, names } = file;
        let (state, bytes) = match self.workspace.files().peek(path) {
            PathState::File { state, bytes, .. } => (Some(state), bytes),
            _ => (None, None),
        };
        let submodule = tracked_mode.filter(|mode| *mode == SUBMODULE_MODE);
        let mode = submodule.or(state.map(|state| tracked_mode.unwrap_or(git_mode(state))));
        let mut work = FileWork {
            path: path.clone(),
            head: head.clone(),
            leaves_a_successor: *leaves_a_successor,
            mode,
            bytes,
            old_text: None,
            lines: None,
            parts: vec![],
        };
        let modes = [mode, head.as_ref().map(|(_, entry)| entry.mode)];
        let is_regular =
            modes.into_iter().flatten().all(|mode| mode != SYMLINK_MODE && mode != SUBMODULE_MODE);
        let is_read = state.is_none() || work.bytes.is_some();
        let old = if is_read { work.old_bytes(self.repository, blob)? } else { None };
        if is_regular && (old.is_some() || !self.opaque.contains(path) && head.is_none()) {
            work.old_text = work.text_of(old.as_deref());
        }
        if old.is_none() || old != work.bytes {
            let journal =
                FileJournal { store: self.workspace.store(), workspace: self.workspace.id(), names };
            journal.with_weave(|woven| {
                match woven.filter(|woven| is_read && woven.weave.version() == key_of(state)) {
                    Some(woven) => self.add_lines(&mut work, woven, history),
                    None => Ok(()),
                }
            })?;
            self.add_what_is_not_lines(&mut work, history, old)?;
        }
        work.add_name_and_mode(history);
        Ok(work)
    }

    fn add_lines(&self, work: &mut FileWork, woven: &Woven, history: &[Change]) -> Result<()> {
        let Some((old, _)) = &work.old_text else { return Ok(()) };
        let author_of = |id: i64| woven.authors.get(&ChangeId(id)).map(|by| &by.author);
        let have_one_author = |one, other| {
            author_of(one).zip(author_of(other)).is_some_and(|(one, other)| one.run_id == other.run_id)
        };
        let pending = woven.weave.pending(
            old,
            Surroundings {
                have_one_author: &have_one_author,
                is_committed_elsewhere: &|line| self.is_committed(line),
            },
        );
        for PendingPart { atom, was_never_here, added, removed, line, needs } in &pending.parts {
            let kind = PartKind::Lines { atom: *atom, added: *added, removed: *removed, line: *line };
            let mut part = Part {
                author: owner(atom.and_then(|atom| author_of(atom.0))),
                change: atom.map(|atom| ChangeId(atom.0)),
                kind,
                needs: needs.clone(),
            };
            if *was_never_here {
                part = Part::of(self.move_away_before(&work.path, history)?.as_ref(), kind);
            }
            work.parts.push(part);
        }
        // Lines in a file that someone else has begun are no file by themselves.
        if work.head.is_none() {
            let creation = lasting_changes(history, |_, state| state.is_some()).pop().map(|change| change.id);
            let first = work.parts.iter().position(|part| part.change == creation && !part.is_empty());
            for part in &mut work.parts {
                part.needs.extend(first);
            }
        }
        work.lines = Some(pending).filter(|pending| !pending.parts.is_empty());
        Ok(())
    }

    /// The move that freed the name for the file with this history.
    fn move_away_before(&self, path: &str, history: &[Change]) -> Result<Option<Change>> {
        let Some(first) = history.first().filter(|first| first.kind == ChangeKind::Created) else {
            return Ok(None);
        };
        self.workspace.store().read(|db| match db.last_move_from(self.workspace.id(), path, first.id)? {
            Some((id, _)) => db.change(id),
            None => Ok(None),
        })
    }

    /// `old` is HEAD's bytes, if those are known as they would be on disk.
    fn add_what_is_not_lines(
        &self,
        work: &mut FileWork,
        history: &[Change],
        old: Option<Vec<u8>>,
    ) -> Result<()> {
        let lasting = || lasting_changes(history, |_, state| state.map(|state| state.version));
        if work.mode.is_none() && work.head.is_some() {
            let deletion = lasting().pop().filter(|change| change.after.is_none());
            work.parts.push(Part {
                needs: (0..work.parts.len()).collect(),
                ..Part::of(deletion, PartKind::Deletion)
            });
        } else if work.mode.is_some() && work.lines.is_none() {
            let lasting = lasting();
            let old = old.map_or_else(|| self.bytes_before_filter(work, &lasting), |old| Ok(Some(old)))?;
            work.parts.extend(
                changes_since(lasting, old.as_deref())
                    .into_iter()
                    .map(|change| Part::of(change, PartKind::Whole)),
            );
            if work.parts.is_empty() {
                work.parts.push(Part::of(None, PartKind::Whole));
            }
            // Each needs the next, and the last the first.
            let count = work.parts.len();
            for (index, part) in work.parts.iter_mut().enumerate() {
                part.needs.insert((index + 1) % count);
            }
        }
        Ok(())
    }

    /// The earlier bytes of the file that git's filter turns into HEAD's blob.
    fn bytes_before_filter(&self, work: &FileWork, changes: &[&Change]) -> Result<Option<Vec<u8>>> {
        let Some((path, entry)) = &work.head else { return Ok(None) };
        for state in changes.iter().rev().take(VERSIONS_FILTERED).filter_map(|change| change.before) {
            if let Some(bytes) = self.workspace.store().read(|db| db.blob(state.version))?
                && self.repository.would_store_as(path, &bytes, &entry.blob)?
            {
                return Ok(Some(bytes));
            }
        }
        Ok(None)
    }
}

impl FileWork {
    /// HEAD's bytes, with the file's line ends if git converts those.
    fn old_bytes(&self, repository: &Repository, blob: Option<Vec<u8>>) -> Result<Option<Vec<u8>>> {
        let Some(((path, entry), old)) = self.head.as_ref().zip(blob) else { return Ok(None) };
        let converted = decode(&old).ok().zip(self.bytes.as_deref().and_then(|bytes| decode(bytes).ok()));
        let converted =
            converted.and_then(|((old, encoding), (now, _))| encoding.encode(&in_style_of(&old, &now)).ok());
        match converted.filter(|converted| *converted != old) {
            Some(converted) if repository.would_store_as(path, &converted, &entry.blob)? => {
                Ok(Some(converted))
            }
            _ => Ok(Some(old)),
        }
    }

    /// A new file starts from no text, in its own encoding.
    fn text_of(&self, old: Option<&[u8]>) -> Option<(String, Encoding)> {
        let (text, encoding) = decode(old.or(self.bytes.as_deref())?).ok()?;
        Some((if old.is_some() { text.into_owned() } else { String::new() }, encoding))
    }

    fn add_name_and_mode(&mut self, history: &[Change]) {
        let Some(((old_path, entry), mode)) = self.head.as_ref().zip(self.mode) else { return };
        if entry.mode != mode {
            let changes = Vec::from_iter(
                history.iter().filter(|change| change.before.is_some() && change.after.is_some()).cloned(),
            );
            let setter = lasting_changes(&changes, |_, state| state.map(git_mode)).pop();
            let creator = || lasting_changes(history, |_, state| state.is_some()).pop();
            self.parts.push(Part::of(setter.or_else(creator), PartKind::Mode));
        }
        if *old_path != self.path {
            // The old name is another file's now, so nothing can be committed under it.
            let at = self.parts.len();
            for part in self.parts.iter_mut().filter(|_| self.leaves_a_successor) {
                part.needs.insert(at);
            }
            self.parts.push(Part::of(lasting_changes(history, |path, _| path).pop(), PartKind::Move));
        }
    }
}
