//! Other people's MCP and ACP programs, and the scripts of `tests/peers` that use their libraries.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// In a copy of `tests/peers` that has its packages.
pub fn peer(path: &str) -> String {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| install("peers"));
    FOLDER.join(path).to_str().unwrap().into()
}

/// A copy of this folder of `tests`, with its npm packages.
pub fn install(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).unwrap();
    for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)).unwrap().flatten() {
        fs::copy(file.path(), folder.join(file.file_name())).unwrap();
    }
    let (wanted, installed) = (fs::read(folder.join("package.json")).unwrap(), folder.join("installed.json"));
    if fs::read(&installed).ok().as_ref() != Some(&wanted) {
        let arguments = ["install", "--no-audit", "--no-fund", "--ignore-scripts", "--loglevel=error"];
        assert!(Command::new("npm").args(arguments).current_dir(&folder).status().unwrap().success());
        fs::write(installed, wanted).unwrap();
    }
    folder
}
