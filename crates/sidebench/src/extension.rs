//! The VS Code extension, as the file that an editor installs.

use std::borrow::Cow;

use sidebench_error::Result;

#[cfg(feature = "page")]
pub(crate) fn vsix() -> Result<Cow<'static, [u8]>> {
    Ok(include_bytes!(concat!(env!("OUT_DIR"), "/page/editors/vscode/dist/sidebench.vsix")).into())
}

/// A build without it takes it from `SIDEBENCH_VSIX`, so that work on it needs no cargo.
#[cfg(not(feature = "page"))]
pub(crate) fn vsix() -> Result<Cow<'static, [u8]>> {
    use sidebench_error::{Code, Error};
    let bytes = std::env::var_os("SIDEBENCH_VSIX").and_then(|path| std::fs::read(path).ok());
    bytes.map(Cow::Owned).ok_or_else(|| {
        Error::new(
            Code::NotFound,
            "this build has no VS Code extension",
            "Build without --no-default-features.",
        )
    })
}
