//! Calls a daemon's operations over HTTP.

use std::fmt;
use std::io::{BufRead, BufReader};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::Value;

const PATIENCE: Duration = Duration::from_mins(2);

#[derive(Clone)]
pub(crate) struct Client {
    pub(crate) url: String,
    pub(crate) token: String,
    agent: ureq::Agent,
}

/// An error that the daemon answered with. When it gave no answer, the error is a [`ureq::Error`].
#[derive(Debug)]
pub(crate) struct Refusal {
    pub(crate) code: String,
    pub(crate) message: String,
    pub(crate) hint: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}. {}", self.code, self.message, self.hint)
    }
}

impl std::error::Error for Refusal {}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl Client {
    pub(crate) fn new(url: &str, token: &str) -> Self {
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent = config.timeout_recv_response(Some(PATIENCE)).build().into();
        Self { url: url.into(), token: token.into(), agent }
    }

    /// With connections of its own.
    pub(crate) fn with_token(&self, token: &str) -> Self {
        Self::new(&self.url, token)
    }

    pub(crate) fn call(&self, operation: &str, request: Value) -> Result<Value> {
        Ok(self.timed(operation, request)?.1)
    }

    /// From sending the request to having the answer's bytes, so that this program's own JSON does not count.
    pub(crate) fn timed(&self, operation: &str, request: Value) -> Result<(Duration, Value)> {
        let url = format!("{}/api/v1/{}", self.url, operation.replace("::", "/"));
        let post = self.agent.post(url).header("authorization", format!("Bearer {}", self.token));
        let body = request.to_string();
        let started = Instant::now();
        let mut response = post.send(body).context(operation.to_owned())?;
        let bytes = response.body_mut().with_config().limit(u64::MAX).read_to_vec()?;
        let took = started.elapsed();
        let answer = serde_json::from_slice::<Value>(&bytes)?;
        if response.status() != 200 {
            let [code, message, hint] =
                ["code", "message", "hint"].map(|it| text(&answer["error"][it]).into());
            return Err(Refusal { code, message, hint }).context(operation.to_owned());
        }
        Ok((took, answer))
    }

    /// The ids on the event stream, until that ends.
    pub(crate) fn event_ids(&self) -> Result<impl Iterator<Item = u64> + use<>> {
        let get = self.agent.get(format!("{}/api/v1/events", self.url));
        let response = get.header("authorization", format!("Bearer {}", self.token)).call()?;
        let lines = BufReader::new(response.into_body().into_reader()).lines().map_while(Result::ok);
        Ok(lines.filter_map(|line| line.strip_prefix("id: ")?.parse().ok()))
    }
}
