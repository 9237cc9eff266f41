use clap::Command;
use clap_complete::Shell;
use exacta_engine::Result;

use super::output;

/// Print the script that completes commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  exacta completions bash > ~/.local/share/bash-completion/completions/exacta
  exacta completions zsh > ~/.zfunc/_exacta
  exacta completions fish > ~/.config/fish/completions/exacta.fish")]
pub struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut command: Command) -> Result<()> {
        // The generator panics on a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "exacta", &mut script);
        output::print(String::from_utf8_lossy(&script).trim_end())
    }
}
