//! Compiles the test components.

use std::path::{Path, PathBuf};
use std::{env, fs};

use reeve_package::build;

const PACKAGES: [&str; 2] = ["probe", "rogue-provider"];

fn main() -> build::Result<()> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..").canonicalize()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for (package, component) in PACKAGES.iter().zip(build::components(&root, &PACKAGES)?) {
        println!("cargo::rerun-if-changed={package}");
        fs::write(out.join(format!("{package}.wasm")), component)?;
    }
    Ok(())
}
