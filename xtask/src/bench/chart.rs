//! Draws the benchmark's ratios as bars on a logarithmic scale.

use super::speed::Race;

const LEFT: f64 = 310.0;
const A_DECADE: f64 = 120.0;
const ROW: usize = 24;

pub(super) fn draw(races: &[Race]) -> String {
    let x = |ratio: f64| LEFT + A_DECADE * ratio.log10();
    let bottom = races.len() * ROW + 36;
    let text = |x: f64, y: usize, anchor: &str, text: &str| {
        format!("<text x='{x:.0}' y='{y}' text-anchor='{anchor}'>{text}</text>\n")
    };
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='740' height='{}' font-family='sans-serif' font-size='13' fill='#1f2328'>\n\
         <rect width='100%' height='100%' fill='#fff'/>\n",
        bottom + 28
    );
    svg += &text(LEFT, 20, "start", "Times as fast as ripgrep, fzf or git");
    for ratio in [1.0, 10.0, 100.0, 1000.0] {
        svg += &format!("<path d='M{:.0} 30V{bottom}' stroke='#d1d9e0'/>\n", x(ratio));
        svg += &text(x(ratio), bottom + 18, "middle", &format!("{ratio}×"));
    }
    for (race, top) in races.iter().zip((36..).step_by(ROW)) {
        let start = x(race.ratio.min(1.0));
        let end = x(race.ratio.max(1.0));
        svg += &format!(
            "<rect x='{start:.0}' y='{top}' width='{:.0}' height='16' fill='#2563d0'/>\n",
            end - start
        );
        svg += &text(LEFT - 20.0, top + 13, "end", &race.name);
        svg += &text(
            end + 6.0,
            top + 13,
            "start",
            &format!("{:.*}×", usize::from(race.ratio < 10.0), race.ratio),
        );
    }
    svg + "</svg>\n"
}
