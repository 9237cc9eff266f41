//! The manual's `console` examples and its links. `docs/development.md` has the conventions.
#![cfg(all(feature = "cli", unix))]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// The README runs the command through cargo, which must not build it again here.
const PRELUDE: &str = r#"exec 2>&1
set -o pipefail
cargo() { [ "$1 $2 $3" = "run --release --" ] && exacta "${@:4}"; }
"#;

#[derive(Default)]
struct Page {
    /// From the root of the repository.
    path: PathBuf,
    anchors: Vec<String>,
    links: Vec<String>,
    /// The language and the text of each block of code.
    blocks: Vec<(String, String)>,
}

impl Page {
    fn read(path: PathBuf) -> Self {
        let source = fs::read_to_string(root().join(&path)).unwrap();
        let (mut page, mut text, mut language) =
            (Self { path, ..Self::default() }, String::new(), None);
        for event in Parser::new_ext(&source, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::Heading { .. } | Tag::CodeBlock(CodeBlockKind::Indented)) => {
                    text.clear()
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                    text.clear();
                    language = Some(name.into_string());
                }
                Event::Text(part) | Event::Code(part) => text.push_str(&part),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.push((language.take().unwrap_or_default(), text.clone()));
                }
                _ => {}
            }
        }
        page
    }

    /// Each command of the `console` blocks, with the output that the page shows for it.
    fn commands(&self) -> Vec<(&str, String)> {
        let mut commands: Vec<(&str, String)> = Vec::new();
        let blocks = self.blocks.iter().filter(|(language, _)| language == "console");
        for line in blocks.flat_map(|(_, text)| text.lines()) {
            match line.strip_prefix("$ ") {
                Some(command) => commands.push((command, String::new())),
                None => commands.last_mut().expect("a command comes first").1.extend([line, "\n"]),
            }
        }
        commands
    }
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn pages() -> Vec<Page> {
    let (mut pages, mut paths) =
        (Vec::new(), ["README.md", "samples", "docs"].map(PathBuf::from).to_vec());
    while let Some(path) = paths.pop() {
        if let Ok(entries) = fs::read_dir(root().join(&path)) {
            paths.extend(entries.map(|entry| path.join(entry.unwrap().file_name())));
        } else if path.extension().is_some_and(|it| it == "md") {
            pages.push(Page::read(path));
        }
    }
    pages
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|&it| it.is_alphanumeric() || " -_".contains(it));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

/// Whether the output is what the page shows, where `…` stands for any text.
fn matches(shown: &str, output: &str) -> bool {
    let Some((start, rest)) = shown.split_once('…') else { return shown == output };
    output
        .strip_prefix(start)
        .is_some_and(|tail| tail.char_indices().any(|(at, _)| matches(rest, &tail[at..])))
}

#[test]
fn commands_print_what_the_manual_shows() {
    let binaries = Path::new(env!("CARGO_BIN_EXE_exacta")).parent().unwrap();
    let search_path = format!("{}:{}", binaries.display(), env::var("PATH").unwrap());
    let (mut faults, mut count) = (String::new(), 0);
    for page in pages() {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink(root().join("samples"), folder.path().join("samples")).unwrap();
        for (command, shown) in page.commands() {
            let mut bash = Command::new("bash");
            bash.args(["-c", &format!("{PRELUDE}{command}")]).env("PATH", &search_path);
            let run = bash.current_dir(&folder).output().unwrap();
            let output = String::from_utf8_lossy(&run.stdout);
            if !matches(&shown, &output) || run.status.success() == shown.starts_with("error: ") {
                let (path, status) = (page.path.display(), run.status);
                faults +=
                    &format!("\n{path} shows\n$ {command}\n{shown}but got {status} and\n{output}");
            }
            count += 1;
        }
    }
    assert!(faults.is_empty(), "{faults}");
    assert!(count > 0, "no command was found");
}

#[test]
fn links_and_anchors_resolve() {
    let mut faults = String::new();
    for page in pages() {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target =
                if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            let resolves = root().join(&target).exists()
                && (anchor.is_empty() || Page::read(target).anchors.iter().any(|it| it == anchor));
            if !resolves {
                faults += &format!("\n{}: {link}", page.path.display());
            }
        }
    }
    assert!(faults.is_empty(), "these links lead nowhere:{faults}");
}

#[test]
fn no_example_escapes_its_runner() {
    let read = |path| fs::read_to_string(root().join(path)).unwrap();
    let doctests = read("tests/src/manual.rs");
    let c_tests = read("firmware/c/tests/test_c.py") + &read("firmware/c/tests/test_package.py");
    for page in pages() {
        let path = page.path.to_str().unwrap();
        for (language, _) in &page.blocks {
            match language.as_str() {
                "rust" => assert!(doctests.contains(path), "add {path} to tests/src/manual.rs"),
                "c" | "fortran" | "cmake" => {
                    assert!(c_tests.contains(path), "add {path} to a test in firmware/c/tests");
                }
                "console" | "pycon" | "sh" | "text" | "toml" | "csv" | "mermaid" => {}
                other => panic!("{path}: no test knows a block in the language {other:?}"),
            }
        }
    }
}
