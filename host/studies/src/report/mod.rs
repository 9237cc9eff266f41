//! A study's report, as text or as one HTML page that loads nothing else.

mod axis;
mod picture;
mod plot;
mod table;

use std::borrow::Borrow;
use std::io::{Read, Seek, SeekFrom};

use exacta_engine::destination::FileKind;
use maud::{DOCTYPE, Markup, PreEscaped, Render, html};

pub use self::axis::PlotAxis;
pub use self::picture::Picture;
pub use self::plot::{Colour, Plot, Series};
pub use self::table::ReportTable;

/// A report is known by its footer, so that no other page is taken for one.
pub const FILE: FileKind = FileKind {
    noun: "the report of a study",
    recognize: |file| {
        let mut end = Vec::new();
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(1 << 16)))?;
        file.read_to_end(&mut end)?;
        Ok(String::from_utf8_lossy(&end).contains("<footer>Made by <code>exacta study "))
    },
    streams: true,
};

pub struct StudyReport {
    pub title: &'static str,
    /// The first paragraph is the study's answer, in a sentence or two.
    pub introduction: Vec<String>,
    /// Markup to show between the introduction and the sections.
    pub exhibit: Option<Markup>,
    pub sections: Vec<Section>,
}

pub struct Section {
    pub title: &'static str,
    /// Each line is a paragraph.
    pub method: String,
    pub findings: Vec<String>,
    pub plots: Vec<Plot>,
    pub table: ReportTable,
}

impl StudyReport {
    pub fn findings(&self) -> impl Iterator<Item = &str> {
        self.sections.iter().flat_map(|section| &section.findings).map(String::as_str)
    }

    pub fn text(&self) -> String {
        let section = |it: &Section| format!("{}\n- {}", it.title, it.findings.join("\n- "));
        let with_findings = self.sections.iter().filter(|it| !it.findings.is_empty());
        let answer = self.introduction.first().cloned();
        answer.into_iter().chain(with_findings.map(section)).collect::<Vec<_>>().join("\n\n")
    }

    pub fn html(&self, command: &str) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body {
                    h1 { (self.title) }
                    @if let Some((answer, rest)) = self.introduction.split_first() {
                        p.answer { (typeset(answer)) }
                        @for paragraph in rest { p { (paragraph) } }
                    }
                    @if let Some(exhibit) = &self.exhibit { (exhibit) }
                    @for section in &self.sections { (section) }
                    footer {
                        "Made by " code { (command) } ", version " (env!("CARGO_PKG_VERSION"))
                        ", on " (std::env::consts::ARCH) ". With " code { "--json" }
                        " it prints the same numbers in full."
                    }
                }
            }
        };
        page.into_string()
    }
}

/// Gives numbers a true minus sign, where a hyphen would let a line break inside `2.6e-6`, and
/// keeps `t = 2` on one line.
fn typeset(text: &str) -> String {
    let word = |word: &str| match word.trim_end_matches([',', '.', ';', ':']).parse::<f64>() {
        Ok(_) => word.replace('-', "−"),
        Err(_) => word.into(),
    };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ").replace(" = ", "\u{a0}=\u{a0}")
}

/// `a, b and c`; nothing for no items.
pub fn listed<T: Borrow<str>>(items: &[T]) -> Option<String> {
    Some(match items.split_last()? {
        (only, []) => only.borrow().into(),
        (last, others) => format!("{} and {}", others.join(", "), last.borrow()),
    })
}

impl Render for Section {
    fn render(&self) -> Markup {
        html! {
            section {
                h2 { (self.title) }
                @for paragraph in self.method.lines() { p { (typeset(paragraph)) } }
                @if !self.findings.is_empty() {
                    ul.findings { @for finding in &self.findings { li { (typeset(finding)) } } }
                }
                div.plots { @for plot in &self.plots { (plot) } }
                (self.table)
            }
        }
    }
}
