//! The files, selected lines and images that go with a prompt: checked, stored, and put into its blocks.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{Attachment, Db, RunId, Token, random_hex};
use sidebench_workspace::{Workspace, is_secret};
use url::Url;

use super::mentions::{Mention, mentions};
use crate::Runs;
use crate::acp::Block;

pub const MAX_IMAGE_BYTES: usize = 5 << 20;
const MAX_IMAGES: usize = 8;
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MAX_NAME_BYTES: usize = 200;
const MAX_SELECTIONS: usize = 32;
const MAX_SELECTION_BYTES: usize = 256 << 10;
/// A pasted log may have any number of them, and each is looked for on the disk.
const MENTIONS_TRIED: usize = 200;

/// A PNG, JPEG, GIF or WebP of at most 5 MiB.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Image {
    pub name: Option<String>,
    /// Its bytes, in Base64.
    pub data: String,
}

/// Lines of a file as an editor shows them, saved or not.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    pub path: String,
    /// Counted from 1.
    pub start: u32,
    /// The last line.
    pub end: u32,
    /// At most 256 KiB.
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AttachmentRequest {
    pub run_id: RunId,
    pub attachment_id: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AttachmentContent {
    /// An image's bytes or a selection's UTF-8, in Base64.
    pub data: String,
}

/// Attachments that have been checked, each with its content.
#[derive(Default)]
pub(super) struct Attaching(Vec<(Attachment, Vec<u8>)>);

impl Attaching {
    pub(super) fn check(workspace: &Workspace, selections: &[Selection], images: &[Image]) -> Result<Self> {
        for (count, most, what) in
            [(images.len(), MAX_IMAGES, "images"), (selections.len(), MAX_SELECTIONS, "selections")]
        {
            if count > most {
                let message = format!("a prompt can have {most} {what}, and this one has {count}");
                return Err(Error::new(Code::TooLarge, message, "Send the rest with another prompt."));
            }
        }
        let mut all = Vec::new();
        for selection in selections {
            all.push(checked_selection(workspace, selection)?);
        }
        for (index, image) in images.iter().enumerate() {
            all.push(checked_image(image, index + 1)?);
        }
        Ok(Self(all))
    }

    /// Adds the files that `prompt` mentions. A path is tried from the folder `cwd` first, and then from the root.
    pub(super) fn with_mentions(mut self, workspace: &Workspace, prompt: &str, cwd: Option<&str>) -> Self {
        for Mention { path, lines } in mentions(prompt).take(MENTIONS_TRIED).filter(|it| !it.path.is_empty())
        {
            let from_cwd = cwd.map(|cwd| Path::new(cwd).join(path).to_string_lossy().into_owned());
            let mut tried = from_cwd.as_deref().into_iter().chain([path]);
            let Some(path) = tried.find_map(|path| existing(workspace, path)) else { continue };
            let quoted = lines
                .and_then(|lines| checked_selection(workspace, &lines_of(workspace, &path, lines)?).ok());
            let (attachment, bytes) = quoted.unwrap_or((Attachment::File { path }, vec![]));
            if self.0.iter().all(|(other, _)| other.label() != attachment.label()) {
                self.0.push((attachment, bytes));
            }
        }
        self
    }

    pub(super) fn store(&self, db: &Db, run_id: &RunId) -> Result<Vec<Attachment>> {
        for (attachment, bytes) in &self.0 {
            db.add_attachment(run_id, attachment, bytes)?;
        }
        Ok(self.0.iter().map(|(attachment, _)| attachment.clone()).collect())
    }
}

fn existing(workspace: &Workspace, path: &str) -> Option<String> {
    let path = workspace.target_path(path).ok()?;
    (!path.is_empty() && Path::new(workspace.root()).join(&path).exists()).then_some(path)
}

/// `None` if the file has no such lines, or its text is not in the history.
fn lines_of(workspace: &Workspace, path: &str, (start, end): (u32, u32)) -> Option<Selection> {
    let (_, text) = workspace.recorder().current_text(path).ok()??;
    let lines = Vec::from_iter(text.lines().take(end as usize).skip(start.checked_sub(1)? as usize));
    let end = start + u32::try_from(lines.len()).ok()?.checked_sub(1)?;
    Some(Selection { path: path.into(), start, end, text: lines.join("\n") })
}

fn checked_selection(workspace: &Workspace, selection: &Selection) -> Result<(Attachment, Vec<u8>)> {
    let Selection { start, end, ref text, .. } = *selection;
    let path = workspace.target_path(&selection.path)?;
    let hint = "Mention the file with @ instead.";
    if is_secret(&path) {
        return Err(Error::invalid(
            format!("{path} is secret, and a selection is kept with the transcript"),
            hint,
        ));
    }
    if text.len() > MAX_SELECTION_BYTES {
        return Err(Error::new(Code::TooLarge, format!("the selection in {path} is over 256 KiB"), hint));
    }
    if start == 0 || end < start {
        let message = format!("the selection in {path} goes from line {start} to line {end}");
        return Err(Error::invalid(message, "Lines are counted from 1."));
    }
    Ok((Attachment::Selection { attachment_id: random_hex::<8>()?, path, start, end }, text.clone().into()))
}

fn checked_image(Image { name, data }: &Image, number: usize) -> Result<(Attachment, Vec<u8>)> {
    let name = name.as_deref().filter(|name| !name.trim().is_empty());
    let name = name
        .map_or(format!("image {number}"), |name| name[..name.floor_char_boundary(MAX_NAME_BYTES)].into());
    let bytes = BASE64_STANDARD.decode(data).map_err(|error| {
        Error::invalid(
            format!("{name} is not in Base64: {error}"),
            "Send the bytes alone, and not a data: URL.",
        )
    })?;
    if bytes.len() > MAX_IMAGE_BYTES {
        return Err(Error::new(
            Code::TooLarge,
            format!("{name} is over 5 MiB"),
            "Crop it, or scale it down.",
        ));
    }
    let media_type =
        infer::get(&bytes).map(|kind| kind.mime_type()).filter(|kind| IMAGE_TYPES.contains(kind));
    let media_type = media_type.ok_or_else(|| {
        Error::invalid(
            format!("{name} is not a PNG, JPEG, GIF or WebP"),
            "Convert it, or mention the file with @.",
        )
    })?;
    Ok((Attachment::Image { attachment_id: random_hex::<8>()?, name, media_type: media_type.into() }, bytes))
}

/// The blocks of an attachment, for an agent that works in `root`. Content that has been forgotten is left out.
pub(super) fn blocks_of(db: &Db, run_id: &RunId, root: &str, attachment: &Attachment) -> Result<Vec<Block>> {
    let link = |path: &str| {
        let uri = Url::from_file_path(Path::new(root).join(path)).ok()?;
        Some(Block::Link { name: path.into(), uri: uri.into() })
    };
    let blocks = match attachment {
        Attachment::File { path } => [link(path), None],
        Attachment::Selection { attachment_id, path, start, end } => {
            let quote = db.attachment_bytes(run_id, attachment_id)?.map(|bytes| {
                let text = String::from_utf8_lossy(&bytes);
                // Some agents join blocks with nothing between them.
                Block::Text(format!("\nThe person points at lines {start} to {end} of {path}:\n\n{text}"))
            });
            [link(path), quote]
        }
        Attachment::Image { attachment_id, media_type, .. } => {
            let bytes = db.attachment_bytes(run_id, attachment_id)?;
            [bytes.map(|bytes| Block::Image { media_type: media_type.clone(), bytes }), None]
        }
    };
    Ok(blocks.into_iter().flatten().collect())
}

impl Runs {
    pub fn attachment(&self, token: &Token, request: &AttachmentRequest) -> Result<AttachmentContent> {
        let run = self.find_to_read(token, &request.run_id)?;
        let bytes =
            self.store.read(|db| db.attachment_bytes(&run.id, &request.attachment_id))?.ok_or_else(|| {
                Error::new(
                    Code::NotFound,
                    "the run has no such attachment",
                    "It may have been dropped with old history.",
                )
            })?;
        Ok(AttachmentContent { data: BASE64_STANDARD.encode(bytes) })
    }
}
