//! A reader of the event stream.

use std::io::{BufRead, BufReader, Lines};

use serde_json::{Value, json};
use sidebench_testkit::Calls;

use crate::bench::Caller;

pub(crate) struct Stream {
    lines: Lines<BufReader<ureq::BodyReader<'static>>>,
    pub(crate) start: i64,
}

#[derive(Debug, Default)]
pub(crate) struct Event {
    pub(crate) id: i64,
    pub(crate) kind: String,
    pub(crate) data: Value,
}

impl Stream {
    pub(crate) fn new(response: ureq::http::Response<ureq::Body>) -> Self {
        assert_eq!(response.status(), 200);
        let start = response.headers()["sidebench-cursor"].to_str().unwrap().parse().unwrap();
        Self { lines: BufReader::new(response.into_body().into_reader()).lines(), start }
    }

    pub(crate) fn paths(&mut self, count: usize) -> Value {
        self.take(count).map(|event| event.data["path"].clone()).collect()
    }
}

impl Iterator for Stream {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        let mut event = Event::default();
        loop {
            match self.lines.next()?.unwrap().split_once(": ") {
                Some(("id", id)) => event.id = id.parse().unwrap(),
                Some(("event", kind)) => event.kind = kind.into(),
                Some(("data", data)) => event.data = serde_json::from_str(data).unwrap(),
                None if !event.kind.is_empty() => return Some(event),
                _ => {}
            }
        }
    }
}

impl Caller {
    pub(crate) fn stream(&self, query: &str) -> Stream {
        Stream::new(self.get(&format!("/api/v1/events?{query}")))
    }

    /// Every change so far, oldest first.
    pub(crate) fn history(&self) -> Vec<Value> {
        let newest = self.call("editor::changes", json!({}))["changes"][0]["id"].clone();
        let mut stream = self.stream("after=0&type=editor::changed");
        let mut changes = Vec::<Value>::new();
        while changes.last().map_or(&Value::Null, |change| &change["id"]) != &newest {
            changes.push(stream.next().unwrap().data);
        }
        changes
    }
}
