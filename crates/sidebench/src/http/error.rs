//! Errors as HTTP answers.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use sidebench_error::{Code, Error};

pub(crate) struct Refusal(Error);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Self(error) = self;
        if error.code == Code::Internal {
            tracing::error!("{error}");
        }
        let mut response = (status(&error.code), Json(json!({ "error": error }))).into_response();
        if error.code == Code::Unauthenticated {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

fn status(code: &Code) -> StatusCode {
    use Code::*;
    match code {
        InvalidRequest | RootRequired | Unencodable => StatusCode::BAD_REQUEST,
        Unauthenticated => StatusCode::UNAUTHORIZED,
        Forbidden | OutsideWorkspace | ReadOnly | Untrusted => StatusCode::FORBIDDEN,
        NotFound | UnknownTarget => StatusCode::NOT_FOUND,
        MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
        AlreadyExists | AmbiguousMatch | Deleted | GitFailed | HeadMoved | NoMatch | NoUpstream
        | NotARepository | NotEmpty | NothingToUndo | OverlappingWorkspace | NotStored | ReadFirst
        | CannotSteer | NotLaunched | Stale | RunActive | StagedOutside | UnmergedPaths | Discarded
        | EditorUnavailable | UnappliedWork | DependsOnOthers => StatusCode::CONFLICT,
        TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        BinaryFile => StatusCode::UNSUPPORTED_MEDIA_TYPE,
        LimitReached => StatusCode::TOO_MANY_REQUESTS,
        Internal => StatusCode::INTERNAL_SERVER_ERROR,
        Unavailable | ExecutorUnreachable => StatusCode::SERVICE_UNAVAILABLE,
        InternalError => StatusCode::BAD_GATEWAY,
        Extensions(_) => StatusCode::UNPROCESSABLE_ENTITY,
        Timeout => StatusCode::GATEWAY_TIMEOUT,
        DiskFull => StatusCode::INSUFFICIENT_STORAGE,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_refusals_of_operations_on_files_keep_their_statuses() {
        let statuses = [
            (400, "invalid_request unencodable"),
            (403, "forbidden outside_workspace read_only"),
            (404, "not_found"),
            (409, "already_exists ambiguous_match deleted no_match not_empty not_stored read_first"),
            (413, "too_large"),
            (415, "binary_file"),
        ];
        for (expected, codes) in statuses {
            for code in codes.split(' ') {
                let error = Error::new(serde_json::from_value(code.into()).unwrap(), "", "");
                assert_eq!(Refusal::from(error).into_response().status(), expected, "{code}");
            }
        }
    }
}
