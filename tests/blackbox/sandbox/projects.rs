//! Real toolchains, in a home that has never been used, with nobody to ask.

use std::env;
use std::path::PathBuf;

use serde_json::json;

use super::site::Site;
use super::{Backend, put, under_each_backend};
use crate::call::exec;
use crate::world::{World, assert_contains};

under_each_backend!(
    a_cargo_project_builds_and_its_test_binds_a_port,
    a_go_project_builds_and_its_test_binds_a_port,
    a_python_project_tests_in_a_new_environment,
    npm_installs_from_the_allowed_registry_alone_and_tests,
);

#[track_caller]
fn succeeds(world: &mut World, command: &str, expected: &str) {
    let outcome = world.calls_with(&["--allow-write", "--fail-on-denied"], [exec(command)]).remove(0);
    assert_contains(outcome.ok(), expected);
    assert!(outcome.text.ends_with("[exit code 0]"), "{}", outcome.text);
}

fn a_cargo_project_builds_and_its_test_binds_a_port(backend: Backend) {
    let mut world = World::under(backend);
    world
        .set("RUSTUP_HOME", env::var_os("RUSTUP_HOME").map_or(env::home_dir().unwrap().join(".rustup"), PathBuf::from));
    // A dependency from git is what makes Cargo write its cache.
    put(world.outside("dependency/Cargo.toml"), "package = { name = 'dependency', edition = '2021' }");
    put(world.outside("dependency/src/lib.rs"), "pub const ADDRESS: &str = \"127.0.0.1:0\";");
    world.shell("cd ../outside/dependency && git init -q && git add . && git -c user.name=Test -c user.email=test@example.com commit -qm one").expect(0);
    world.configure("folders.read = ['../outside/dependency']");
    let source = world.outside("dependency").display().to_string();
    world.write(
        "Cargo.toml",
        format!("package = {{ name = 'app', edition = '2021' }}\ndependencies.dependency.git = 'file://{source}'"),
    );
    let test = "#[test] fn connects() {
        let server = std::net::TcpListener::bind(dependency::ADDRESS).unwrap();
        std::net::TcpStream::connect(server.local_addr().unwrap()).unwrap();
    }";
    world.write("src/lib.rs", test);
    succeeds(&mut world, "cargo test --lib", "test connects ... ok");
    assert!(world.users(".cargo/git/checkouts").exists());
}

fn a_go_project_builds_and_its_test_binds_a_port(backend: Backend) {
    let mut world = World::under(backend);
    world.write("go.mod", "module app\n\ngo 1.18\n");
    let test = r#"package app
import ("net"; "testing")
func TestConnects(t *testing.T) {
    server, err := net.Listen("tcp", ":0")
    if err != nil { t.Fatal(err) }
    if _, err := net.Dial("tcp", server.Addr().String()); err != nil { t.Fatal(err) }
}"#;
    world.write("app_test.go", test);
    succeeds(&mut world, "go test -v ./...", "--- PASS: TestConnects");
    assert!(world.users(".cache/go-build/README").exists());
    assert_eq!(
        world.calls_with(&[], [exec("go list")])[0].ok(),
        "app\n[exit code 0]",
        "a read-only run has a cache too"
    );
}

fn a_python_project_tests_in_a_new_environment(backend: Backend) {
    let mut world = World::under(backend);
    world.write("test_app.py", "import tempfile, unittest\nclass App(unittest.TestCase):\n  def test(self): tempfile.TemporaryFile().close()\n");
    succeeds(&mut world, "python3 -m venv --without-pip .venv && .venv/bin/python -m unittest", "Ran 1 test");
}

fn npm_installs_from_the_allowed_registry_alone_and_tests(backend: Backend) {
    let (mut world, allowed, other) = (World::under(backend), Site::at(2), Site::at(3));
    put(world.outside("package/package.json"), r#"{"name": "answer", "version": "1.0.0", "bin": "index.js"}"#);
    put(world.outside("package/index.js"), "#!/usr/bin/env node\nmodule.exports = 42");
    world.shell("cd ../outside && tar czf answer.tgz package").expect(0);
    for registry in [&allowed, &other] {
        let version = json!({"name": "answer", "version": "1.0.0", "bin": {"answer": "index.js"}, "dist": {"tarball": registry.url() + "/answer.tgz"}});
        registry.serve(
            "/answer",
            json!({"name": "answer", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}).to_string(),
        );
        registry.serve("/answer.tgz", std::fs::read(world.outside("answer.tgz")).unwrap());
    }
    world.configure(&format!("sandbox.network = ['{}']", allowed.address));
    world.write(".npmrc", format!("registry={}\naudit=false\nfetch-retries=0", allowed.url()));
    world.write("package.json", r#"{"scripts": {"test": "answer && node test.js"}}"#);
    let test = "const server = require('http').createServer((_, reply) => reply.end(`is ${require('answer')}`));
        server.listen(0, async () => {
            console.log(await (await fetch(`http://localhost:${server.address().port}`)).text());
            process.exit();
        });";
    world.write("test.js", test);

    world.exec(&format!("npm install answer --registry {}", other.url())).is_denied_by("approval");
    assert!(other.heads().is_empty() && !world.path("node_modules/answer").exists());
    succeeds(&mut world, "npm install answer && npm test", "is 42");
    assert!(world.users(".npm/_cacache").exists());
}
