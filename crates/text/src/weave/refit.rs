//! Gives lines that come back the indentation and the line ends that the lines around them have got meanwhile.

use super::net::Net;
use super::{CarryId, LineId, StepIndex, Weave, line_end};
use crate::layout::indent;

/// A line's text in today's layout.
#[derive(Debug, Clone)]
pub(super) struct Refit {
    pub(super) text: String,
    /// The carry of a line nearby that it follows.
    pub(super) like: CarryId,
}

/// A line nearby, as it was and as it is.
struct Model<'a> {
    was: &'a str,
    is: &'a str,
    carry: Option<CarryId>,
}

impl Weave {
    /// The new layout of each of the `lines` that the hunk removed from one place at `step`. `None` for a line that
    /// fits as it is.
    pub(super) fn refit(&self, lines: &[LineId], net: &Net, step: StepIndex) -> Vec<Option<Refit>> {
        let filled = lines.iter().map(|line| self.text_of(*line)).filter(|text| !text.trim().is_empty());
        let least = filled.map(|text| indent(text).len()).min().unwrap_or(usize::MAX);
        let mut models = self.models(self.before(lines[0]), least, net, step);
        models.extend(self.models(self.after(lines[lines.len() - 1]), least, net, step));
        lines.iter().map(|line| refit_line(self.text_of(*line), &models)).collect()
    }

    /// The nearest line of each depth, outwards until one that is indented by no more than `least`.
    fn models(
        &self,
        outwards: impl Iterator<Item = LineId>,
        least: usize,
        net: &Net,
        step: StepIndex,
    ) -> Vec<Model<'_>> {
        let mut models: Vec<Model> = Vec::new();
        for line in outwards {
            let was = self.text_of(line);
            let is_deeper = models.last().is_some_and(|last| indent(was).len() >= indent(last.was).len());
            if is_deeper || was.trim().is_empty() || !self.was_visible_after(line, step) {
                continue;
            }
            let Some(neighbour) = self.neighbour_at(line, net, step) else { continue };
            let is = self.text_of(neighbour.today[0]);
            // A line that was joined to the one above has no indentation of its own any more.
            if neighbour.carries.first().is_none_or(|carry| self.carries[*carry].from[0] == line) {
                models.push(Model { was, is, carry: neighbour.carries.last().copied() });
            }
            if indent(was).len() <= least {
                break;
            }
        }
        models
    }
}

fn refit_line(text: &str, models: &[Model]) -> Option<Refit> {
    let mut refit = (text.to_owned(), None);
    let enclosing = models.iter().rev().filter(|model| text.starts_with(indent(model.was)));
    if let Some(model) = enclosing.max_by_key(|model| indent(model.was).len())
        && indent(model.was) != indent(model.is)
        && !text.trim().is_empty()
    {
        refit = ([indent(model.is), &text[indent(model.was).len()..]].concat(), model.carry);
    }
    if let Some(model) = models.iter().find(|model| line_end(model.was) == line_end(text))
        && line_end(model.is) != line_end(text)
    {
        refit.0.truncate(refit.0.len() - line_end(text).len());
        refit = (refit.0 + line_end(model.is), model.carry);
    }
    refit.1.map(|like| Refit { text: refit.0, like })
}
