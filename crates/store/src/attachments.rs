//! What goes with a prompt beside its words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;

use crate::{Db, RunId};

/// `runs::attachment` gives the content of one that has an id. Later releases may add kinds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Attachment {
    /// A file or folder that the prompt mentions.
    File {
        path: String,
    },
    /// Lines `start` to `end` of a file, counted from 1.
    Selection {
        attachment_id: String,
        path: String,
        start: u32,
        end: u32,
    },
    Image {
        attachment_id: String,
        name: String,
        media_type: String,
    },
}

impl Attachment {
    pub fn label(&self) -> String {
        match self {
            Self::File { path } => path.clone(),
            Self::Selection { path, start, end, .. } if start == end => format!("{path}:{start}"),
            Self::Selection { path, start, end, .. } => format!("{path}:{start}-{end}"),
            Self::Image { name, .. } => name.clone(),
        }
    }
}

impl Db<'_> {
    /// Stores the content of an image or a selection.
    pub fn add_attachment(&self, run_id: &RunId, attachment: &Attachment, bytes: &[u8]) -> Result<()> {
        let (id, path) = match attachment {
            Attachment::File { .. } => return Ok(()),
            Attachment::Selection { attachment_id, path, .. } => (attachment_id, Some(path)),
            Attachment::Image { attachment_id, .. } => (attachment_id, None),
        };
        self.execute(
            "INSERT INTO attachments VALUES (?1, ?2, ?3, ?4, ?5)",
            (id, run_id, path, self.now, bytes),
        )
        .map(drop)
    }

    pub fn attachment_bytes(&self, run_id: &RunId, id: &str) -> Result<Option<Vec<u8>>> {
        self.optional("SELECT bytes FROM attachments WHERE id = ?1 AND run_id = ?2", (id, run_id), |row| {
            row.get(0)
        })
    }
}
