//! Picks values out of JSON answers, and waits for one.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

pub const PATIENCE: Duration = Duration::from_secs(60);

#[track_caller]
pub fn until<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "timed out waiting for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// One field of each object in a list.
pub fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

/// Several fields of one object, as a list.
pub fn pick(object: &Value, fields: &str) -> Value {
    fields
        .split(' ')
        .map(|field| {
            object.pointer(&format!("/{field}")).unwrap_or_else(|| panic!("no {field} in {object}")).clone()
        })
        .collect()
}

pub fn outcomes(undone: &Value) -> Value {
    undone["files"].as_array().unwrap().iter().map(|file| pick(file, "path outcome reasons")).collect()
}

/// Seeded random numbers.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}
