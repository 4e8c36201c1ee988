//! A type for each kind of id, so that one cannot be passed for another.

use std::fmt::{self, Display, Formatter};
use std::num::ParseIntError;
use std::ops::Range;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! text_id {
    ($name:ident) => {
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        #[schemars(inline)]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<String> for $name {
            fn from(id: String) -> Self {
                Self(id)
            }
        }

        impl From<&str> for $name {
            fn from(id: &str) -> Self {
                Self(id.into())
            }
        }

        impl Display for $name {
            fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

text_id!(RunId);
text_id!(InvocationId);
text_id!(UndoId);

// Ids grow in the order in which changes are recorded, across all workspaces.
// This is no doc comment, which would replace the description of each field that has the type.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
#[schemars(inline)]
pub struct ChangeId(pub i64);

impl ChangeId {
    /// Lower than the id of any change.
    pub const ZERO: Self = Self(0);
    /// Higher than the id of any change.
    pub const MAX: Self = Self(i64::MAX);
    pub const ALL: Range<Self> = Self::ZERO..Self::MAX;

    pub fn next(self) -> Self {
        self.plus(1)
    }

    pub fn plus(self, count: i64) -> Self {
        Self(self.0.saturating_add(count))
    }

    pub fn minus(self, count: i64) -> Self {
        Self(self.0.saturating_sub(count))
    }
}

impl Display for ChangeId {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl FromStr for ChangeId {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}
