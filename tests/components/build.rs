//! Compiles the test components.

use std::path::{Path, PathBuf};
use std::{env, fs};

use reeve_package::build;

const PACKAGES: [&str; 6] = ["meddler", "probe", "rogue-provider", "stray", "warden", "witness"];

fn main() -> build::Result<()> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..").canonicalize()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for (package, component) in PACKAGES.iter().zip(build::components(&root, &PACKAGES)?) {
        println!("cargo::rerun-if-changed={package}");
        fs::write(out.join(format!("{package}.wasm")), component)?;
    }
    println!("cargo::rerun-if-changed=wasi-probe\ncargo::rustc-check-cfg=cfg(has_wasip2)");
    if let Some(component) = build::for_wasip2(&root, "wasi-probe")? {
        fs::write(out.join("wasi-probe.wasm"), component)?;
        println!("cargo::rustc-cfg=has_wasip2");
    }
    Ok(())
}
