//! The README's picture: one tank's error over time under each method, and the bytes of each.

use panzer_sim::yardstick::{Method, Score, Trial};

const SECONDS: f32 = 10.0;
const COLOURS: [&str; 3] = ["#0f7fb5", "#d9622b", "#8a5fc7"];
const GREY: &str = "#5b6676";

/// From a time and an error to pixels. The scale is logarithmic, from 1 mm to 3 m.
fn place(time: f32, error: f32) -> (f32, f32) {
    (62.0 + time / SECONDS * 470.0, 270.0 - (error.clamp(0.001, 3.0).log10() + 3.0) * 62.0)
}

fn text((x, y): (f32, f32), colour: &str, style: &str, words: &str) -> String {
    format!("<text x='{x:.0}' y='{y:.0}' fill='{colour}' {style}>{words}</text>\n")
}

pub fn draw(runs: &[(Trial, Method)], scores: &[Score]) -> String {
    let mut svg = "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 880 305' font-family='sans-serif' font-size='13'>\n\
                   <rect width='880' height='305' rx='8' fill='#fff'/>\n"
        .to_owned();
    let title = "font-weight='bold' font-size='14'";
    svg += &text((62.0, 28.0), "#1d2530", title, "How far one tank is drawn from where it is");
    svg += &text((580.0, 28.0), "#1d2530", title, "All 32 tanks: mean error and bytes");
    for (error, label) in [(0.001, "1 mm"), (0.01, "1 cm"), (0.1, "10 cm"), (1.0, "1 m")] {
        let (x, y) = place(0.0, error);
        svg += &format!("<path d='M{x} {y}h470' stroke='#e6e9ee'/>\n");
        svg += &text((x - 8.0, y + 4.0), GREY, "text-anchor='end'", label);
    }
    for time in [0.0, SECONDS / 2.0, SECONDS] {
        svg +=
            &text((place(time, 0.0).0, 290.0), GREY, "text-anchor='middle'", &format!("{time} s"));
    }

    let most_bytes = scores.iter().map(|score| score.down_bytes_per_s).fold(0.0, f64::max);
    for (index, ((_, method), score)) in runs.iter().zip(scores).enumerate().rev() {
        let frames = score.films[0].iter().take_while(|frame| frame[0] < SECONDS);
        let points = frames.map(|&[time, x, y, _, drawn_x, drawn_y, _]| {
            place(time, (drawn_x - x).hypot(drawn_y - y))
        });
        let points: String = points.map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
        let (colour, y) = (COLOURS[index], 78.0 + 72.0 * index as f32);
        svg += &format!(
            "<polyline points='{points}' fill='none' stroke='{colour}' stroke-width='1.5'/>\n"
        );

        let name =
            if *method == Method::Classic { "classic, as in the posts" } else { method.name() };
        let width = 200.0 * score.down_bytes_per_s / most_bytes;
        svg += &text(
            (580.0, y),
            colour,
            title,
            &format!("{name}: {:.1} cm", 100.0 * score.mean_error),
        );
        svg += &format!(
            "<rect x='580' y='{}' width='{width:.1}' height='18' fill='{colour}'/>\n",
            y + 10.0
        );
        svg += &text(
            (588.0 + width as f32, y + 24.0),
            GREY,
            "",
            &format!("{:.1} kB/s", score.down_bytes_per_s / 1000.0),
        );
    }
    svg + "</svg>\n"
}
