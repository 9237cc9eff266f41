//! Why an interface cannot be used, and the commands that put it right.

use std::ffi::OsStr;
use std::fmt;

use super::interface::{CARRIER_WAIT, Interface, MTU};

/// Why an [`Ethernet`](super::Ethernet) link did not open.
///
/// It prints as the cause, and then each command of the remedy on an indented line.
#[derive(Clone, Debug)]
pub struct OpenError {
    cause: String,
    remedy: Vec<String>,
}

impl OpenError {
    pub(super) fn new(cause: impl Into<String>, remedy: impl Into<Vec<String>>) -> Self {
        Self { cause: cause.into(), remedy: remedy.into() }
    }

    /// Shell commands that should remove the cause, or show more of it. There may be none.
    pub fn remedy(&self) -> &[String] {
        &self.remedy
    }

    pub(super) fn unknown(name: &str, known: &[Interface]) -> Self {
        let names: Vec<_> = known.iter().map(|interface| shell_word(&interface.name)).collect();
        let known = if names.is_empty() { "none".into() } else { names.join(", ") };
        let cause = format!(
            "there is no Ethernet interface {}; this machine has {known}. To list all interfaces:",
            shell_word(name)
        );
        Self::new(cause, ["ip -brief link".into()])
    }

    pub(super) fn down(name: &str) -> Self {
        let name = shell_word(name);
        Self::new(
            format!("{name} is down. Bring it up; the second line keeps NetworkManager off it:"),
            [format!("sudo ip link set dev {name} up"), unmanage(&name)],
        )
    }

    pub(super) fn no_carrier(name: &str) -> Self {
        let name = shell_word(name);
        let cause = format!(
            "{name} has no carrier after {CARRIER_WAIT:?}: its link is down. Check the cable, and that \
             the device is powered and loaded. The first line shows the link; the second keeps \
             NetworkManager off it:"
        );
        Self::new(cause, [format!("ip link show dev {name}"), unmanage(&name)])
    }

    pub(super) fn small_mtu(name: &str, mtu: u32) -> Self {
        let name = shell_word(name);
        Self::new(
            format!("{name} has an MTU of {mtu}, and a frame of terms needs {MTU}. Raise it:"),
            [format!("sudo ip link set dev {name} mtu {MTU}")],
        )
    }
}

fn unmanage(name: &str) -> String {
    format!("sudo nmcli device set ifname {name} managed no")
}

/// One word of a command, safe to show on a terminal and to paste into a shell.
pub(super) fn shell_word(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref();
    let printable = word.to_str().filter(|text| !text.contains(char::is_control));
    match printable.and_then(|text| shlex::try_quote(text).ok()) {
        Some(quoted) => quoted.into_owned(),
        None => format!("$'{}'", word.as_encoded_bytes().escape_ascii()),
    }
}

impl fmt::Display for OpenError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        self.remedy.iter().try_for_each(|command| write!(f, "\n  {command}"))
    }
}

impl std::error::Error for OpenError {}

#[cfg(all(test, unix))]
mod tests {
    use std::process::Command;

    use super::shell_word;

    #[test]
    fn a_shell_reads_each_word_back_unchanged() {
        for word in ["eth0", "/opt/my tools/exacta", "a'b\"c", "$HOME;*!", "é\\", "\x1b[2J'\n"] {
            let quoted = shell_word(word);
            assert!(!quoted.contains(char::is_control), "{quoted:?}");
            let echo = Command::new("bash").arg("-c").arg(format!("printf %s {quoted}")).output();
            assert_eq!(echo.unwrap().stdout, word.as_bytes(), "{quoted}");
        }
    }
}
