use clap_complete::Shell;

use crate::failure::Result;
use crate::print;

#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args) -> Result {
    // The generator panics if it cannot write, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::command_line(), "hawker", &mut script);
    print::line(String::from_utf8_lossy(&script).trim_end())
}
