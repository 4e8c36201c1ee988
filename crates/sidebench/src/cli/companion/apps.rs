//! The names that a person gives to apps.

use sidebench_companion::{BROWSER_APP, Editor};

pub(super) fn editor_named(command: &str) -> Option<Editor> {
    Editor::ALL.into_iter().find(|editor| editor.command().eq_ignore_ascii_case(command))
}

/// The id of an editor's command or of `browser`. Anything else is taken to be an id.
pub(super) fn app_id(app: &str) -> &str {
    match editor_named(app) {
        Some(editor) => editor.app_id(),
        None if app.eq_ignore_ascii_case("browser") => BROWSER_APP,
        None => app,
    }
}
