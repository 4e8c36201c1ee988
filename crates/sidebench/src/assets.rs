//! What npm builds and the binary embeds: the page, the VS Code extension and the canvas SDK.
//!
//! A build without them takes each from where a variable says, so that work on them needs no cargo.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

use include_dir::{Dir, include_dir};
use sidebench_canvas::Sdk;
use sidebench_error::{Code, Error, Result};

static EMBEDDED: Dir = include_dir!("$OUT_DIR/assets");

type Bytes = Cow<'static, [u8]>;

fn asset(path: &str, elsewhere: impl FnOnce() -> Option<PathBuf>) -> Option<Bytes> {
    if cfg!(feature = "page") {
        EMBEDDED.get_file(path).map(|file| file.contents().into())
    } else {
        std::fs::read(elsewhere()?).ok().map(Cow::Owned)
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(Into::into)
}

pub(crate) fn missing(what: &str) -> Error {
    Error::new(Code::NotFound, format!("this build has no {what}"), "Build without --no-default-features.")
}

pub(crate) fn page_file(path: &str) -> Option<Bytes> {
    let is_plain = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
    asset(&format!("web/{path}"), || Some(variable("SIDEBENCH_PAGE_DIR")?.join(path)).filter(|_| is_plain))
}

pub(crate) fn vsix() -> Result<Bytes> {
    asset("sidebench.vsix", || variable("SIDEBENCH_VSIX")).ok_or_else(|| missing("VS Code extension"))
}

pub(crate) fn canvas_sdk() -> Result<Sdk> {
    let file = |name| {
        asset(name, || Some(variable("SIDEBENCH_CANVAS_SDK")?.join(name)))
            .ok_or_else(|| missing("canvas SDK"))
    };
    Ok(Sdk { bundle: file("sdk.mjs")?, resolver: file("resolver.mjs")? })
}
