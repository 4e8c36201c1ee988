//! The errors that several operations on files share.

use sidebench_error::{Code, Error};

pub fn too_large(subject: &str, max_file_bytes: usize) -> Error {
    Error::new(
        Code::TooLarge,
        format!("{subject} is over max_file_bytes ({max_file_bytes} bytes)"),
        "Use another program for this file, or raise max_file_bytes in config.toml.",
    )
}

pub fn binary(subject: &str, why: sidebench_text::NotText) -> Error {
    Error::new(
        Code::BinaryFile,
        format!("{subject} is not text: {why}"),
        "Use another program for this file.",
    )
}

pub fn not_found(path: &str) -> Error {
    Error::io(path, &std::io::ErrorKind::NotFound.into())
}
