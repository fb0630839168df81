//! libFuzzer over the target that `FUZZ_TARGET` names. Without that, it writes each target's seeds to a folder of its
//! name in `FUZZ_CORPUS`, and lists the names.
#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs, process};

use reeve_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let Ok(name) = env::var("FUZZ_TARGET") else {
        write_seeds(env::var_os("FUZZ_CORPUS").expect("scripts/fuzz sets FUZZ_CORPUS").into());
        process::exit(0)
    };
    TARGETS.iter().find(|target| target.name == name).unwrap_or_else(|| {
        eprintln!("there is no target `{name}`; use one of {:?}", Vec::from_iter(TARGETS.iter().map(|it| it.name)));
        process::exit(2)
    })
});

fn write_seeds(corpus: PathBuf) {
    for target in TARGETS {
        let folder = corpus.join(target.name);
        fs::create_dir_all(&folder).expect("a folder for the corpus");
        for (number, seed) in (target.seeds)().iter().enumerate() {
            fs::write(folder.join(format!("seed-{number}")), seed).expect("room for a seed");
        }
        println!("{}", target.name);
    }
}

libfuzzer_sys::fuzz_target!(init: { LazyLock::force(&TARGET); }, |input: &[u8]| {
    (TARGET.check)(input);
});
