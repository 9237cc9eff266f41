use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use exacta_core::{Format, FormatId, Rounding};
use exacta_tests::oracle;
use serde_json::Value;

/// A scratch folder to run in.
pub struct Shell(tempfile::TempDir);

impl Shell {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let shell = Self::new();
        files.iter().for_each(|(name, text)| shell.write(name, text));
        shell
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The command with these arguments, split at spaces, and pipes on all three streams.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_exacta"));
        command.args(args.split_whitespace()).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &str) -> Outcome {
        self.pipe(args, "")
    }

    pub fn pipe(&self, args: &str, input: impl AsRef<[u8]>) -> Outcome {
        let mut child = self.command(args).spawn().unwrap();
        let input = input.as_ref();
        // The command may refuse before it has read everything.
        let _ = child.stdin.take().unwrap().write_all(input);
        let start = String::from_utf8_lossy(&input[..input.len().min(200)]);
        Outcome::new(format!("exacta {args} < {start:?}"), child.wait_with_output().unwrap())
    }
}

pub fn pipe(args: &str, input: impl AsRef<[u8]>) -> Outcome {
    Shell::new().pipe(args, input)
}

pub fn fixture(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/fixtures").join(name)).unwrap()
}

#[derive(Debug)]
pub struct Outcome {
    #[expect(dead_code, reason = "shown when a test fails")]
    command: String,
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Outcome {
    pub fn new(command: String, output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            command,
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// What a run that succeeded printed.
    #[track_caller]
    pub fn output(&self) -> &str {
        self.ended(0)
    }

    /// What a run that ended with this code printed.
    #[track_caller]
    pub fn ended(&self, code: i32) -> &str {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self.stdout.trim_end()
    }

    #[track_caller]
    pub fn prints(&self, expected: &str) -> &Self {
        assert_eq!(self.output(), expected, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn says(&self, words: &[&str]) -> &Self {
        for word in words {
            assert!(self.stderr.contains(word), "no {word:?} in {self:#?}");
        }
        self
    }

    #[track_caller]
    pub fn is_quiet(&self) {
        assert_eq!((self.code, &self.stderr[..]), (Some(0), ""), "{self:#?}");
    }

    /// The run ended with this code and these words, and printed no result.
    #[track_caller]
    pub fn fails(&self, code: i32, words: &[&str]) {
        assert_eq!((self.code, &self.stdout[..]), (Some(code), ""), "{self:#?}");
        self.says(words);
    }

    #[track_caller]
    pub fn refuses(&self, words: &[&str]) {
        self.fails(2, words);
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.output()).unwrap()
    }

    /// The encoding of each result of `--json`.
    #[track_caller]
    pub fn bits(&self) -> Vec<u64> {
        let bits = |result: &Value| {
            u64::from_str_radix(&result["bits"].as_str().unwrap()[2..], 16).unwrap()
        };
        self.json()["results"].as_array().unwrap().iter().map(bits).collect()
    }
}

/// Doubles of both signs over many binades, so that every lost or repeated one shows.
pub fn scattered(seed: u64, len: usize) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| (rng.f64() - 0.5) * 2f64.powi(rng.i32(-20..8))).collect()
}

pub fn lines(values: &[f64]) -> String {
    values.iter().map(|value| format!("{value:e}\n")).collect()
}

pub fn exact_sum<F: Format>(terms: &[F]) -> u64 {
    oracle::sum(terms, F::ID, Rounding::Nearest).unwrap().value
}

pub fn exact_dot(x: &[f64], y: &[f64]) -> u64 {
    oracle::dot(x, y, FormatId::F64, Rounding::Nearest).unwrap().value
}

/// The most resident memory that a running command has had, less the pages of its own code. How many
/// of those are mapped depends on the kernel.
#[cfg(target_os = "linux")]
pub fn peak_megabytes(child: &std::process::Child) -> usize {
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let kilobytes = |field| {
        let value = status.split_whitespace().skip_while(|&word| word != field).nth(1);
        value.unwrap().parse::<usize>().unwrap()
    };
    (kilobytes("VmHWM:") - kilobytes("RssFile:")) / 1000
}
