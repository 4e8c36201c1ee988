//! The bundle of `@github/copilot-sdk` that extensions import.

use sidebench_canvas::Sdk;
use sidebench_error::Result;

#[cfg(feature = "page")]
pub(crate) fn sdk() -> Result<Sdk> {
    Ok(Sdk {
        bundle: include_bytes!(concat!(env!("OUT_DIR"), "/page/canvases/sdk/dist/sdk.mjs")).into(),
        resolver: include_bytes!(concat!(env!("OUT_DIR"), "/page/canvases/sdk/dist/resolver.mjs")).into(),
    })
}

/// A build without it takes it from the folder `SIDEBENCH_CANVAS_SDK`.
#[cfg(not(feature = "page"))]
pub(crate) fn sdk() -> Result<Sdk> {
    use sidebench_error::{Code, Error};
    let read = |name| {
        std::fs::read(std::path::Path::new(&std::env::var_os("SIDEBENCH_CANVAS_SDK")?).join(name)).ok()
    };
    let files = read("sdk.mjs").zip(read("resolver.mjs"));
    files.map(|(bundle, resolver)| Sdk { bundle: bundle.into(), resolver: resolver.into() }).ok_or_else(
        || {
            Error::new(
                Code::InternalError,
                "this build has no canvas SDK",
                "Build without --no-default-features.",
            )
        },
    )
}
