//! First inputs, taken from the examples and the manual.

use std::path::Path;
use std::{env, fs};

/// Adds these inputs to the corpus that scripts/fuzz names.
pub fn plant(seeds: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let Some(corpus) = env::var_os("FUZZ_CORPUS") else { return };
    for (number, seed) in seeds.into_iter().enumerate() {
        fs::write(Path::new(&corpus).join(format!("seed-{number}")), seed).expect("the corpus is writable");
    }
}

/// The text of each file in `examples/`.
pub fn examples() -> Vec<String> {
    texts_in("examples")
}

/// The manual's code blocks, without the name of their language.
pub fn code_blocks() -> Vec<String> {
    let pages = texts_in("docs");
    let blocks = pages.iter().flat_map(|page| page.split("```").skip(1).step_by(2));
    blocks.filter_map(|block| Some(block.split_once('\n')?.1.to_owned())).collect()
}

/// The code in the lines of the manual's page on expressions, which has an example of each builtin.
pub fn expressions() -> Vec<String> {
    let lines = include_str!("../../docs/expressions.md").lines();
    lines.flat_map(|line| line.split('`').skip(1).step_by(2)).map(|code| code.replace("\\|", "|")).collect()
}

fn texts_in(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder));
    let mut paths: Vec<_> = entries.expect("the folder exists").flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths.iter().filter_map(|path| fs::read_to_string(path).ok()).collect()
}
