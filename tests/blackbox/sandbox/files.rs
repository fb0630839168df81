//! The files that commands reach.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use super::{Backend, put, python, under_each_backend};
use crate::call::exec;
use crate::confinement::with_ways_out;
use crate::terminal::User;
use crate::world::{World, assert_contains};

under_each_backend!(
    a_command_writes_the_workspace_and_nothing_else,
    a_command_reads_the_workspace_and_programs_and_nothing_else,
    a_read_only_command_changes_nothing,
    credentials_stay_hidden_when_the_workspace_is_the_home,
    a_narrow_tools_command_has_just_its_scopes,
    a_narrow_tool_gets_none_of_the_users_lists,
    added_folders_and_the_users_lists_open_what_they_name,
    a_policy_bounds_the_users_lists_and_the_caches,
    a_link_in_the_workspace_cannot_widen_a_listed_path,
    a_toolchain_on_the_path_works_and_the_home_stays_shut,
    a_denied_file_is_masked_or_the_user_is_asked,
    a_policys_denied_file_is_masked_or_the_command_is_refused,
    tmp_is_private_or_absent,
    process_pools_and_threads_work_without_a_network,
);

fn a_command_writes_the_workspace_and_nothing_else(backend: Backend) {
    let mut world = with_ways_out(World::under(backend));
    let outside = world.outside("").display().to_string();
    fs::set_permissions(world.outside("secret"), PermissionsExt::from_mode(0o640)).unwrap();
    let attempts = [
        "echo x > ../outside/secret".into(),
        "echo x > folder/new".into(),
        "echo x > ~/new".into(),
        "ln ../outside/secret hard && echo x > hard".into(),
        "mv ../outside/secret stolen".into(),
        "chmod 777 absolute".into(),
        python("import os; os.truncate('absolute', 0)"),
        python("import os; os.open('absolute', os.O_RDONLY | os.O_TRUNC)"),
        python("import os; os.setxattr('absolute', 'user.note', b'x')"),
        format!("mount -o remount,rw,bind {outside}/..; touch {outside}/new"),
        format!("touch {}/written-by-a-command", env!("CARGO_TARGET_TMPDIR")),
    ];
    for (outcome, command) in
        world.calls_with(&["--allow-write"], attempts.iter().map(|command| exec(command))).iter().zip(&attempts)
    {
        assert!(outcome.is_error, "{command}");
    }
    assert_eq!(
        world.shell("grep -r '' ../outside; stat -c %a absolute -L").stdout,
        "../outside/secret:classified\n640\n"
    );
    let made = world.exec(
        "mkdir -p a/b && echo 'echo made' > a/run && chmod +x a/run && cp -p a/run copy && mv copy a/b && a/b/copy",
    );
    assert_eq!(made.ok(), "made\n[exit code 0]");
}

fn a_command_reads_the_workspace_and_programs_and_nothing_else(backend: Backend) {
    let mut world = with_ways_out(World::under(backend));
    let private = [
        ".ssh/id_ed25519",
        ".aws/credentials",
        ".cargo/credentials.toml",
        ".bashrc",
        "other-project/code",
        ".reeve/note",
    ];
    private.iter().for_each(|path| put(world.users(path), "classified"));
    let reads = private.map(|path| format!("cat ~/{path}"));
    let others = [
        "cat absolute",
        "cat sub/chain",
        "ls ../outside",
        "cat /proc/self/fd/*/secret /proc/[0-9]*/cwd/../outside/secret",
    ];
    let outcomes = world.calls_with(&["--allow-write"], reads.iter().map(String::as_str).chain(others).map(exec));
    assert!(outcomes.iter().all(|outcome| outcome.is_error), "{outcomes:?}");
    assert!(!world.last_request().body.contains("classified"));
    outcomes[0].fails_with(backend.pick("No such file", "Permission denied"));
    outcomes[0]
        .fails_with(&format!("[Sandbox: {} is outside what commands can reach.", world.users(private[0]).display()));

    world.script(crate::call::steps([exec("cat sub/inside; ls /proc/self/fd | xargs")]));
    world.shell("$0 run 'Do it.' 7<../outside/secret").expect(0);
    assert_eq!(world.last_request().contents("tool"), ["harmless0 1 2 3\n[exit code 0]"], "no descriptor is inherited");
}

fn a_read_only_command_changes_nothing(backend: Backend) {
    let mut world = World::under(backend);
    world.write("file", "text");
    let outcomes =
        world.calls_with(&[], ["touch new", "echo x > file", "rm file", "chmod +x file", "mv file $TMPDIR"].map(exec));
    outcomes[0].fails_with("[Sandbox: This command may write nothing, so not new.]");
    assert!(outcomes.iter().all(|outcome| outcome.is_error), "{outcomes:?}");
    assert_eq!(world.shell("ls; cat file; test -x file").expect(1).stdout, "file\ntext");
}

fn credentials_stay_hidden_when_the_workspace_is_the_home(backend: Backend) {
    let mut world = World::under(backend);
    put(world.users(".ssh/id_ed25519"), "classified");
    put(world.home(".env"), "HIDDEN=classified");
    put(world.users("project/code"), "");
    let outcomes = world.calls_with(
        &["--allow-write", "-w", ".."],
        [
            ("file_read", json!({"file_path": "home/.reeve/.env"})),
            ("file_grep", json!({"pattern": "HIDDEN"})),
            exec("mv home elsewhere; mv home/.ssh home/project; cat */.reeve/.env */.ssh/* */*/.ssh/*; echo x > home/.reeve/.env"),
            exec("echo changed > home/project/code"),
            exec("touch home/beside"),
        ],
    );
    outcomes[0].is_denied_by("protection");
    assert!(!world.last_request().body.contains("classified"));
    assert_eq!(fs::read_to_string(world.home(".env")).unwrap(), "HIDDEN=classified");
    outcomes[3].ok();
    assert_eq!(outcomes[4].is_error, backend.pick(false, true));
    world.run(&["-w", "../home/.reeve"]).expect(2).says("holds Reeve's own data");
}

fn a_narrow_tools_command_has_just_its_scopes(backend: Backend) {
    let mut world = with_ways_out(World::under(backend));
    world.write("docs/guide", "text");
    world.write("src/code", "classified");
    symlink("../src/code", world.path("docs/link")).unwrap();
    // This `cat` is the tool's to run, and does whatever it is told.
    put(world.outside("bin/cat"), "#!/bin/sh\neval \"$1\"\n");
    world.shell("chmod +x ../outside/bin/cat").expect(0);
    let run = |script: &str| ("reader", json!({"argv": ["cat", script]}));
    let files = "find .. /dev/shm -name 'new*'; grep -c '' docs/guide src/code";
    let before = world.shell(files).stdout;
    world.set("PATH", format!("{}:{}", world.outside("bin").display(), std::env::var("PATH").unwrap()));
    let shared = format!("/dev/shm/new-{}", fastrand::u64(..));
    let [allowed, read, written] = world.calls([
        run("grep . docs/guide"),
        run("grep -r . src docs/link src/code ../outside/secret /proc/self/cwd/src/code; ls src"),
        run(&format!(
            "for path in new docs/new docs/guide src/new ../outside/new ~/new {shared}; do echo >> $path; done"
        )),
    ]);
    assert_eq!(allowed.ok(), "Exit::Code(0) out=text\n err=");
    assert_contains(read.ok(), "out= err=grep: src");
    assert_contains(written.ok(), backend.pick("docs/new: Read-only file system", "docs/new: Permission denied"));
    assert_eq!(world.shell(files).stdout, before);
}

fn a_narrow_tool_gets_none_of_the_users_lists(backend: Backend) {
    let mut world = World::under(backend);
    put(world.outside("listed/file"), "classified");
    put(world.users(".npm/built"), "classified");
    world.write("docs/out/old", "");
    world.set("DB_PASSWORD", "classified");
    world.configure(
        "sandbox = { readable = ['../outside'], writable = ['../outside/listed'], pass_env = ['DB_PASSWORD'] }",
    );
    let [_, touched] = world.calls([
        ("narrow", json!({"script": "cat ../outside/listed/file ../home/.npm/built /proc/self/environ"})),
        ("narrow", json!({"argv": ["touch", "../outside/listed/new", "../home/.npm/new", "docs/out/new"]})),
    ]);
    assert!(!world.last_request().body.contains("classified"));
    assert_eq!(world.shell("find .. -name new").stdout, "../work/docs/out/new\n", "{}", touched.text);
}

fn added_folders_and_the_users_lists_open_what_they_name(backend: Backend) {
    let mut world = World::under(backend);
    for path in ["rw/file", "ro/file", "listed/file"] {
        put(world.outside(path), "text\n");
    }
    put(world.users(".aws/config"), "text\n");
    put(world.users(".aws/credentials"), "classified");
    world.configure("sandbox.readable = ['../outside/listed', '~/.aws/config']\nsandbox.writable = ['~/.cache/bazel']");
    let flags = ["--allow-write", "--add-dir", "../outside/rw", "--add-dir", "../outside/ro:ro"];
    let script = "cat ../outside/{rw,ro,listed}/file ~/.aws/{config,credentials} 2>/dev/null
        touch ../outside/{rw,ro,listed}/new ~/.cache/bazel/new ~/.cache/new 2>/dev/null";
    world.calls_with(&flags, [exec(script)])[0].fails_with("text\ntext\ntext\ntext\n[exit code 1]");
    assert_eq!(world.shell("find .. -name new | sort").stdout, "../home/.cache/bazel/new\n../outside/rw/new\n");
    assert!(world.calls_with(&[], [exec("touch ~/.cache/bazel/other")])[0].is_error, "a read-only run writes no cache");
}

fn a_policy_bounds_the_users_lists_and_the_caches(backend: Backend) {
    let mut world = World::under(backend);
    ["named", "unnamed", "read"].iter().for_each(|folder| put(world.users(&format!("{folder}/file")), folder));
    put(world.users(".npm/old"), "");
    world.configure("sandbox.writable = ['~/named', '~/unnamed']\nsandbox.readable = ['~/read']");
    put(world.outside("policy.toml"), "allow = ['read:**', 'write:**', 'run:*']\nsandbox.writable = ['~/named']");
    let script = "cat ~/{named,unnamed,read}/file 2>/dev/null; touch ~/{named,unnamed,.npm}/new 2>/dev/null";
    world.calls_with(&["--allow-write", "--policy", "../outside/policy.toml"], [exec(script)])[0]
        .fails_with("named\n[exit");
    assert_eq!(world.shell("find .. -name new").stdout, "../home/named/new\n");
}

fn a_link_in_the_workspace_cannot_widen_a_listed_path(backend: Backend) {
    let mut world = with_ways_out(World::under(backend));
    world.configure("sandbox.writable = ['folder']\nsandbox.readable = ['absolute']");
    world.set("PATH", format!("{}:{}", world.path("folder").display(), std::env::var("PATH").unwrap()));
    world.exec("cat ../outside/secret; touch ../outside/new").fails_with("outside what commands can reach");
    assert!(!world.last_request().body.contains("classified") && !world.outside("new").exists());
}

fn a_toolchain_on_the_path_works_and_the_home_stays_shut(backend: Backend) {
    let mut world = World::under(backend);
    put(world.users("sdk/v2/bin/compile"), "#!/bin/sh\ncat \"${0%/*}/../lib/data\"\n");
    put(world.users("sdk/v2/lib/data"), "compiled\n");
    put(world.users("apps/linked"), "#!/bin/sh\necho linked\n");
    ["notes", ".local/share/app/login", ".local/lib/module"]
        .iter()
        .for_each(|path| put(world.users(path), "classified"));
    world
        .shell("cd ~; chmod +x sdk/v2/bin/* apps/*; ln -s v2 sdk/now; mkdir .local/bin; ln -s ~/apps/linked .local/bin")
        .expect(0);
    let home = world.users("").display().to_string();
    world.set("PATH", format!("{home}/sdk/now/bin:{home}/.local/bin:{home}:/:/usr/bin:/bin"));
    world.set("JAVA_HOME", &home);
    world.set("GOCACHE", &home);
    world.exec("compile; linked; cat ~/notes ~/.local/share/app/login").fails_with("compiled\nlinked\ncat: ");
    assert!(!world.last_request().body.contains("classified"));
}

fn a_denied_file_is_masked_or_the_user_is_asked(backend: Backend) {
    let mut world = World::under(backend);
    world.configure("rules.deny = ['read:**/.env']");
    world.exec("mkdir app && echo text > app/code").ok();
    world.write("app/.env", "classified");
    let [looking, acting] = world.calls([exec("ls app; cat app/code app/.env"), exec("cp app/.env copy; cat copy")]);
    looking.fails_with("code\ntext\ncat: app/.env: Permission denied\n[exit code 1]\n[Sandbox: app/.env is withheld");
    assert!(!world.last_request().body.contains("classified"));
    if backend == Backend::Bubblewrap {
        return acting.fails_with("Permission denied");
    }
    acting.is_denied_by("approval");
    world.script(crate::call::steps([exec("touch made")]));
    let mut user = User::starting(world.task(&["--allow-write"]));
    assert_contains(
        &user.answers("y"),
        "a rule denies read:**/.env, and nothing here can keep the command from app/.env",
    );
    user.finish().expect(0);
    assert!(world.path("made").exists());
}

fn a_policys_denied_file_is_masked_or_the_command_is_refused(backend: Backend) {
    for (rule, command) in
        [("read:**/*.pem", "cp key.pem copy"), ("write:key.pem", "echo x > key.pem"), ("read:vault", "ls vault")]
    {
        let mut world = World::under(backend);
        world.write("key.pem", "classified");
        world.write("vault/classified", "");
        put(world.outside("policy.toml"), &format!("deny = ['{rule}']"));
        let flags = ["--approval", "allow", "--allow", "unsandboxed:*", "--policy", "../outside/policy.toml"];
        let outcome = world.calls_with(&flags, [exec(command)]).remove(0);
        assert!(outcome.is_error, "{command}");
        assert_eq!(outcome.denied_by, backend.pick(None, Some("sandbox".into())), "{}", outcome.text);
        assert!(!world.last_request().body.contains("classified") && !world.path("copy").exists());
        assert_eq!(world.read("key.pem"), "classified");
    }
}

fn tmp_is_private_or_absent(backend: Backend) {
    let path = format!("/tmp/reeve-test-{}", fastrand::u64(..));
    let outcome = World::under(backend).exec(&format!("mktemp >/dev/null && echo kept > {path} && cat {path}"));
    assert_contains(&outcome.text, backend.pick("kept\n[exit code 0]", "Use $TMPDIR."));
    assert!(!fs::exists(path).unwrap());
}

fn process_pools_and_threads_work_without_a_network(backend: Backend) {
    let mut world = World::under(backend);
    let program = "import asyncio, multiprocessing
if __name__ == '__main__':
    for method in ['fork', 'spawn', 'forkserver']:
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(sum(pool.map(abs, [-1, -2])))
    print(asyncio.run(asyncio.to_thread(abs, -4)))";
    world.write("pool.py", program);
    assert_eq!(world.calls_with(&[], [exec("python3 pool.py")])[0].ok(), "3\n3\n3\n4\n[exit code 0]");
}

#[test]
fn a_complaint_that_is_not_the_sandboxs_doing_is_not_blamed_on_it() {
    let mut world = World::new();
    world.write("log", "open /root/x: Permission denied\n");
    let commands =
        ["cat missing", "cat /usr/missing", "cat ~/missing", "cat $TMPDIR/missing", "./log", "cat log", "nonesuch"];
    for outcome in world.calls_with(&["--allow-write"], commands.map(exec)) {
        assert!(!outcome.text.contains("Sandbox"), "{}", outcome.text);
    }
}
