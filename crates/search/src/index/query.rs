//! Which trigrams a line must have to match a regex. It may let too much through, and never too little.

use std::cell::Cell;
use std::collections::BTreeSet;

use regex_syntax::hir::{Class, Hir, HirKind};

/// Three bytes.
pub(crate) type Trigram = u32;
type Strings = BTreeSet<Vec<u8>>;

/// Larger sets cost more to look up than they save.
const MOST_EXACT: usize = 16;
const MOST_AT_A_SEAM: usize = 256;
/// More copies of a repeated part bring no new trigram.
const MOST_COPIES: u32 = 3;
const MOST_PARTS: usize = 1_000;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Query {
    Has(Trigram),
    /// With no parts, it holds for everything.
    All(BTreeSet<Query>),
    Any(BTreeSet<Query>),
}

/// What is known of the texts that a part of a regex matches.
#[derive(Clone)]
enum Shape {
    Exactly(Strings),
    /// Each text starts with one of `starts` and ends with one of `ends`, which have at most two bytes.
    Loosely {
        starts: Strings,
        ends: Strings,
        query: Query,
    },
}

pub(crate) fn trigram([first, second, third]: [u8; 3]) -> Trigram {
    u32::from_be_bytes([0, first, second, third])
}

impl Query {
    const ANYTHING: Self = Self::All(BTreeSet::new());

    /// Reads the pattern as `grep-regex` does.
    pub(crate) fn of(pattern: &str, literal: bool, ignore_case: bool) -> Self {
        let pattern = if literal { regex_syntax::escape(pattern) } else { pattern.into() };
        let mut parser = regex_syntax::ParserBuilder::new();
        parser.case_insensitive(ignore_case).multi_line(true).utf8(false);
        parser
            .build()
            .parse(&format!("(?:{pattern})"))
            .map_or(Self::ANYTHING, |regex| shape(&regex, &Cell::new(MOST_PARTS)).loosen().2)
    }

    /// Whether a line has the trigrams. The index works out the same for whole blocks.
    pub(crate) fn admits(&self, line: &str) -> bool {
        match self {
            Self::Has(wanted) => line.as_bytes().array_windows().any(|bytes| trigram(*bytes) == *wanted),
            Self::All(parts) => parts.iter().all(|part| part.admits(line)),
            Self::Any(parts) => parts.iter().any(|part| part.admits(line)),
        }
    }

    fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = BTreeSet::new();
        for part in parts {
            match part {
                // The smaller goes into the larger, or a long pattern would take quadratic time.
                Self::All(inner) if inner.len() > all.len() => {
                    let smaller = std::mem::replace(&mut all, inner);
                    all.extend(smaller);
                }
                Self::All(inner) => all.extend(inner),
                other => _ = all.insert(other),
            }
        }
        Self::All(all)
    }

    fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut parts = BTreeSet::from_iter(parts);
        match parts.len() {
            _ if parts.contains(&Self::ANYTHING) => Self::ANYTHING,
            1 => parts.pop_first().unwrap_or(Self::ANYTHING),
            _ => Self::Any(parts),
        }
    }

    fn one_of(strings: &Strings) -> Self {
        Self::any(
            strings
                .iter()
                .map(|string| Self::all(string.array_windows().map(|bytes| Self::Has(trigram(*bytes))))),
        )
    }
}

fn nothing() -> Strings {
    [vec![]].into()
}

fn joined(firsts: &Strings, seconds: &Strings) -> Strings {
    firsts.iter().flat_map(|first| seconds.iter().map(move |second| [&first[..], second].concat())).collect()
}

fn edges(strings: &Strings, edge: impl Fn(&[u8]) -> &[u8]) -> Strings {
    let edges: Strings = strings.iter().map(|string| edge(string).to_vec()).collect();
    if edges.len() > MOST_AT_A_SEAM { nothing() } else { edges }
}

fn starts_of(strings: &Strings) -> Strings {
    edges(strings, |string| &string[..string.len().min(2)])
}

fn ends_of(strings: &Strings) -> Strings {
    edges(strings, |string| &string[string.len().saturating_sub(2)..])
}

impl Shape {
    fn unknown() -> Self {
        Self::Loosely { starts: nothing(), ends: nothing(), query: Query::ANYTHING }
    }

    fn exactly(&self) -> Option<&Strings> {
        if let Self::Exactly(strings) = self { Some(strings) } else { None }
    }

    fn loosen(self) -> (Strings, Strings, Query) {
        match self {
            Self::Exactly(strings) => (starts_of(&strings), ends_of(&strings), Query::one_of(&strings)),
            Self::Loosely { starts, ends, query } => (starts, ends, query),
        }
    }

    fn then(self, next: Self) -> Self {
        let own = self.exactly().cloned();
        let nexts = next.exactly().cloned();
        if let Some((own, nexts)) =
            own.as_ref().zip(nexts.as_ref()).filter(|(a, b)| a.len() * b.len() <= MOST_EXACT)
        {
            return Self::Exactly(joined(own, nexts));
        }
        let (starts, ends, query) = self.loosen();
        let (next_starts, next_ends, next_query) = next.loosen();
        let seam = (ends.len() * next_starts.len() <= MOST_AT_A_SEAM)
            .then(|| Query::one_of(&joined(&ends, &next_starts)));
        Self::Loosely {
            starts: own.map_or(starts, |own| starts_of(&joined(&own, &next_starts))),
            ends: nexts.map_or(next_ends, |nexts| ends_of(&joined(&ends, &nexts))),
            query: Query::all([query, next_query].into_iter().chain(seam)),
        }
    }

    fn either(choices: Vec<Self>) -> Self {
        let exact: Option<Vec<&Strings>> = choices.iter().map(Self::exactly).collect();
        if let Some(sets) = exact.filter(|sets| sets.iter().map(|set| set.len()).sum::<usize>() <= MOST_EXACT)
        {
            return Self::Exactly(sets.into_iter().flatten().cloned().collect());
        }
        let (starts, ends, queries): (Vec<_>, Vec<_>, Vec<_>) =
            choices.into_iter().map(Self::loosen).collect();
        let union = |sets: Vec<Strings>| sets.into_iter().flatten().collect();
        Self::Loosely {
            starts: starts_of(&union(starts)),
            ends: ends_of(&union(ends)),
            query: Query::any(queries),
        }
    }
}

/// Each part takes one from the `budget`, and once that is spent nothing is known of the rest.
fn shape(regex: &Hir, budget: &Cell<usize>) -> Shape {
    let Some(left) = budget.get().checked_sub(1) else { return Shape::unknown() };
    budget.set(left);
    let shape = |part| shape(part, budget);
    let few = |strings: &mut dyn Iterator<Item = Vec<u8>>| {
        let strings: Strings = strings.take(MOST_EXACT + 1).collect();
        if strings.len() > MOST_EXACT { Shape::unknown() } else { Shape::Exactly(strings) }
    };
    let empty = Shape::Exactly(nothing());
    match regex.kind() {
        HirKind::Empty | HirKind::Look(_) => empty,
        HirKind::Literal(literal) => Shape::Exactly([literal.0.to_vec()].into()),
        HirKind::Class(Class::Unicode(class)) => few(&mut class
            .iter()
            .flat_map(|range| range.start()..=range.end())
            .map(|it| it.to_string().into_bytes())),
        HirKind::Class(Class::Bytes(class)) => {
            few(&mut class.iter().flat_map(|range| range.start()..=range.end()).map(|byte| vec![byte]))
        }
        HirKind::Capture(capture) => shape(&capture.sub),
        HirKind::Concat(parts) => parts.iter().map(shape).fold(empty, Shape::then),
        HirKind::Alternation(choices) => Shape::either(choices.iter().map(shape).collect()),
        HirKind::Repetition(repeated) => match (repeated.min, repeated.max) {
            (0, Some(1)) => Shape::either(vec![empty, shape(&repeated.sub)]),
            (0, _) => Shape::unknown(),
            (least, most) => {
                let copies = std::iter::repeat_n(shape(&repeated.sub), least.min(MOST_COPIES) as usize)
                    .fold(empty, Shape::then);
                if most == Some(least) && least <= MOST_COPIES {
                    return copies;
                }
                // The text both starts and ends with that many.
                let (starts, ends, query) = copies.loosen();
                Shape::Loosely { starts, ends, query }
            }
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_admits_what_matches_and_rules_out_a_near_miss() {
        for (pattern, matching, miss) in [
            ("needle", "a needle", "needl"),
            ("(?i)deadlock", "DeadLoc\u{212a}", "deadloop"),
            (r"[A-Z]+_SUSPEND\b", "PM_SUSPEND", "pm_suspend"),
            ("ERR_SYS|PME_TURN", "PME_TURN", "ERR_TURN"),
            ("colou?r", "color", "colou"),
            (r"fn \w+\(self", "fn a(self", "fn a(&self"),
            ("a(bc)+d", "abcbcd", "abcb"),
            ("x{5}", "xxxxx", "xx"),
            (r"v[0-9]\.[0-9]", "v1.2", "v1,2"),
            ("(?i)été", "ÉTÉ", "ete"),
            (r"(?-u:\xe9)|abc", "abc", ""),
        ] {
            let query = Query::of(pattern, false, false);
            assert_eq!([query.admits(matching), query.admits(miss)], [true, miss.is_empty()], "{pattern}");
        }
    }
}
