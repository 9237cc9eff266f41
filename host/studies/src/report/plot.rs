//! Plots of lines or marks, as inline SVG. Colours and dashes are the page's, so they follow its
//! theme.

use std::fmt::Write;

use maud::{Markup, Render, html};

use super::axis::PlotAxis;
use super::listed;

const WIDTH: f64 = 480.0;
const HEIGHT: f64 = 320.0;
const LEFT: f64 = 72.0;
const LEFT_OF_NAMES: f64 = 138.0;
const RIGHT: f64 = WIDTH - 22.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = HEIGHT - 46.0;

/// A solid line with no more points than this shows each of them.
const MOST_MARKS: usize = 16;

/// Two lines coincide if this share of the shorter one is within a stroke's width of the other.
const COINCIDING_SHARE: f64 = 0.5;
const STROKE_WIDTH: f64 = 2.0;

/// Where each point of a series is drawn, if it is.
type Places = Vec<Option<(f64, f64)>>;

pub struct Plot {
    pub title: String,
    pub x: PlotAxis,
    pub y: PlotAxis,
    pub series: Vec<Series>,
}

#[derive(Clone, Copy)]
pub enum Colour {
    Blue,
    Red,
    Green,
    Purple,
    Gold,
    Cyan,
    Brown,
    Plain,
}

#[derive(Clone, Copy, PartialEq)]
enum LineStyle {
    Solid,
    Dashed,
    Dotted,
    Discs,
    Rings,
}

pub struct Series {
    name: String,
    colour: Colour,
    style: LineStyle,
    points: Vec<(f64, f64)>,
}

impl Series {
    /// A point with no place on the axes, such as a NaN, leaves a gap in the line.
    pub fn new(name: &str, colour: Colour, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self {
            name: name.into(),
            colour,
            style: LineStyle::Solid,
            points: points.into_iter().collect(),
        }
    }

    pub fn dashed(self) -> Self {
        Self { style: LineStyle::Dashed, ..self }
    }

    pub fn dotted(self) -> Self {
        Self { style: LineStyle::Dotted, ..self }
    }

    /// Marks, with no line between them.
    pub fn discs(self) -> Self {
        Self { style: LineStyle::Discs, ..self }
    }

    pub fn rings(self) -> Self {
        Self { style: LineStyle::Rings, ..self }
    }

    fn is_line(&self) -> bool {
        !matches!(self.style, LineStyle::Discs | LineStyle::Rings)
    }

    fn key(&self) -> Markup {
        self.styled(html! {
            @if self.is_line() { path d="M0 5H22" {} } @else { circle cx="15" cy="5" r="4" {} }
        })
    }

    fn styled(&self, shapes: Markup) -> Markup {
        let colour = match self.colour {
            Colour::Blue => "blue",
            Colour::Red => "red",
            Colour::Green => "green",
            Colour::Purple => "purple",
            Colour::Gold => "gold",
            Colour::Cyan => "cyan",
            Colour::Brown => "brown",
            Colour::Plain => "text",
        };
        let style = match self.style {
            LineStyle::Solid => "solid",
            LineStyle::Dashed => "dashed",
            LineStyle::Dotted => "dotted",
            LineStyle::Discs => "discs",
            LineStyle::Rings => "rings",
        };
        html! {
            g class={ "series " (style) }
                style={ "color: var(--" (colour) ")" } { (shapes) }
        }
    }

    fn draw(&self, places: &Places) -> Markup {
        let mut path = String::new();
        for stretch in places.split(Option::is_none) {
            for (index, (x, y)) in stretch.iter().flatten().enumerate() {
                let _ = write!(path, "{}{x} {y}", if index == 0 { 'M' } else { 'L' });
            }
        }
        let marked =
            !self.is_line() || self.style == LineStyle::Solid && places.len() <= MOST_MARKS;
        let radius = if self.is_line() { 3 } else { 4 };
        self.styled(html! {
            title { (self.name) }
            @if self.is_line() { path d=(path) {} }
            @for (x, y) in places.iter().flatten().filter(|_| marked) {
                circle cx=(x) cy=(y) r=(radius) {}
            }
        })
    }
}

/// A fraction of the way between two coordinates, to a tenth of a pixel.
fn between(from: f64, to: f64, fraction: f64) -> f64 {
    (10.0 * (from + (to - from) * fraction)).round() / 10.0
}

fn coincide(a: &Places, b: &Places) -> bool {
    let shorter = a.iter().flatten().count().min(b.iter().flatten().count());
    let pairs = a.iter().zip(b).filter_map(|(a, b)| a.zip(*b));
    let close = pairs.filter(|(a, b)| (a.0 - b.0).hypot(a.1 - b.1) <= STROKE_WIDTH).count();
    close > 1 && close as f64 >= COINCIDING_SHARE * shorter as f64
}

/// Names the lines that hide each other, which a reader would otherwise look for in vain.
fn coinciding(drawn: &[(&Series, Places)]) -> Option<String> {
    let mut groups: Vec<(&Places, Vec<String>)> = Vec::new();
    for (series, places) in drawn.iter().filter(|(series, _)| series.is_line()) {
        let name = format!("“{}”", series.name);
        match groups.iter_mut().find(|(first, _)| coincide(first, places)) {
            Some((_, names)) => names.push(name),
            None => groups.push((places, vec![name])),
        }
    }
    let shared = groups.iter().filter(|(_, names)| names.len() > 1);
    let lists: Vec<_> = shared.filter_map(|(_, names)| listed(names)).collect();
    (!lists.is_empty()).then(|| {
        format!("For half their length or more, these lines coincide: {}.", lists.join("; "))
    })
}

impl Render for Plot {
    fn render(&self) -> Markup {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let (across, up) = (self.x.fit(points().map(|p| p.0)), self.y.fit(points().map(|p| p.1)));
        let left = if self.y.has_names() { LEFT_OF_NAMES } else { LEFT };
        let (x_at, y_at) = (|at| between(left, RIGHT, at), |at| between(BOTTOM, TOP, at));
        let place = |&(x, y): &(f64, f64)| Some((x_at(across.fraction(x)?), y_at(up.fraction(y)?)));
        let drawn: Vec<_> =
            self.series.iter().map(|it| (it, it.points.iter().map(place).collect())).collect();
        html! {
            figure {
                figcaption { (self.title) }
                svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label=(self.title) {
                    @for (at, label) in across.ticks() {
                        line.grid x1=(x_at(at)) x2=(x_at(at)) y1=(TOP) y2=(BOTTOM) {}
                        text x=(x_at(at)) y=(BOTTOM + 18.0) text-anchor="middle" { (label) }
                    }
                    @for (at, label) in up.ticks() {
                        line.grid x1=(left) x2=(RIGHT) y1=(y_at(at)) y2=(y_at(at)) {}
                        text x=(left - 6.0) y=(y_at(at) + 4.0) text-anchor="end" { (label) }
                    }
                    text x=(x_at(0.5)) y=(HEIGHT - 8.0) text-anchor="middle" { (self.x.label) }
                    text transform="rotate(-90)" x=(-y_at(0.5)) y="12" text-anchor="middle" {
                        (self.y.label)
                    }
                    @for (series, places) in &drawn { (series.draw(places)) }
                }
                div.legend {
                    @for series in &self.series {
                        span { svg width="22" height="10" { (series.key()) } (series.name) }
                    }
                }
                @if let Some(note) = coinciding(&drawn) { p.note { (note) } }
            }
        }
    }
}
