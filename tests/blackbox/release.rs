//! What `make dist` ships.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use scripted_model::Reply;
use serde_json::json;

use crate::world::{Run, World, assert_contains};

/// Has `reeve` read and edit a file, with no machine code cached. Gives the plugins that it compiled.
fn edit(world: &mut World, reeve: impl Fn(&World) -> Command) -> Vec<String> {
    world.write("notes.txt", "one\n");
    world.script([
        Reply::call("file_read", json!({"file_path": "notes.txt"})),
        Reply::call("file_edit", json!({"file_path": "notes.txt", "old_string": "one", "new_string": "two"})),
        Reply::text("Done."),
    ]);
    let _ = fs::remove_dir_all(world.home("cache"));
    let mut command = reeve(world);
    command.args(["run", "--allow-write", "Count up."]).env_remove("REEVE_CACHE_DIR").env("REEVE_DEBUG", "1");
    let run = Run::of(&mut command).expect(0);
    assert_eq!((run.stdout.as_str(), world.read("notes.txt").as_str()), ("Done.\n", "two\n"));
    let compiles = run.stderr.lines().filter_map(|line| line.split_once("compiling")?.1.split('"').nth(1));
    compiles.map(String::from).collect()
}

#[test]
fn code_at_the_end_of_the_binary_saves_compiling_and_what_it_lacks_or_is_damaged_is_compiled() {
    let mut world = World::new();
    let binary = world.outside("reeve");
    let mut append =
        world.program(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/append-code"), &[env!("CARGO_BIN_EXE_reeve")]);
    Run::of(append.arg(&binary).args(["file-read", "openai-chat"])).expect(0);
    let reeve = |world: &World| world.program(binary.to_str().unwrap(), &[]);
    let compiled = edit(&mut world, reeve);
    let is_compiled =
        |compiled: &[String]| ["file-read", "openai-chat", "file-edit"].map(|name| compiled.contains(&name.into()));
    assert_eq!(is_compiled(&compiled), [false, false, true], "{compiled:?}");

    // Another process writes it, as a descriptor that a test's child inherits would make the file busy.
    let in_last_record = fs::metadata(&binary).unwrap().len() - 1000;
    world.shell(&format!("printf damage | dd of=../outside/reeve bs=1 seek={in_last_record} conv=notrunc")).expect(0);
    assert!(edit(&mut world, reeve).contains(&"file-read".into()));
}

#[test]
fn each_command_but_the_hidden_one_has_a_manual_page() {
    let world = World::new();
    world.reeve(&["dist", "man", "."]).expect(0);
    assert_contains(&world.read("reeve.1"), "reeve\\-run(1)");
    assert_contains(&world.read("reeve-run.1"), "\\-\\-allow\\-write");
    assert_contains(&world.read("reeve-session-undo.1"), "\\-\\-force");
    assert!(!world.path("reeve-dist.1").exists());
}

/// Checks the archive's sum, and gives the folder in it.
fn unpack(world: &World, archive: &Path) -> PathBuf {
    let name = archive.file_name().unwrap().to_str().unwrap();
    Run::of(world.program("sha256sum", &["--check", &format!("{name}.sha256")]).current_dir(archive.parent().unwrap()))
        .expect(0);
    Run::of(world.program("tar", &["-xf"]).arg(archive).current_dir(world.outside(""))).expect(0);
    world.outside(name.strip_suffix(".tar.gz").unwrap())
}

#[test]
#[ignore = "`make dist` runs it on the archive"]
fn the_archive_works_on_a_machine_that_has_nothing_else() {
    let mut world = World::new();
    let root = unpack(&world, Path::new(&std::env::var_os("ARCHIVE").expect("ARCHIVE is the archive's path")));
    for (file, expected) in [
        ("bash-completion/completions/reeve", "--allow-write"),
        ("zsh/site-functions/_reeve", "--allow-write"),
        ("fish/vendor_completions.d/reeve.fish", "allow-write"),
        ("man/man1/reeve.1.gz", "sandboxed"),
        ("doc/reeve/DEPENDENCIES", "\nwasmtime v"),
        ("doc/reeve/NOTICES.gz", "Apache License"),
    ] {
        let text = Run::of(world.program("zcat", &["--force"]).arg(root.join("share").join(file))).expect(0).stdout;
        assert_contains(&text, expected);
    }

    // No C library is there, and names are to be looked up by a module that is not there either.
    fs::write(world.outside("nsswitch.conf"), "hosts: mdns4\npasswd: systemd\n").unwrap();
    fs::write(world.outside("hosts"), "127.0.0.1 model.test\n").unwrap();
    let alone = |world: &World| {
        let mut bwrap = world.program("bwrap", &["--unshare-pid", "--proc", "/proc", "--dev", "/dev"]);
        let own = world.path("").parent().unwrap().to_owned();
        bwrap.arg("--bind").args([&own, &own]);
        for file in ["nsswitch.conf", "hosts"] {
            bwrap.arg("--ro-bind").arg(world.outside(file)).arg(format!("/etc/{file}"));
        }
        bwrap.env("REEVE_PROVIDERS__TEST__BASE_URL", world.server.base_url().replace("127.0.0.1", "model.test"));
        bwrap.env("REEVE_PROVIDERS__TEST__API_KEY", "").arg(root.join("bin/reeve"));
        bwrap
    };
    assert_eq!(edit(&mut world, alone), [""; 0], "nothing is compiled");
}
