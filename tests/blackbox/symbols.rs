//! `file_symbols` and `file_refs`.

use serde_json::json;

use crate::call::{Call, read, write};
use crate::world::{World, assert_contains};

const ZIG: &str = r#"[zig]
files = ["*.zig"]
comments = [{ start = "//" }]
strings = [{ start = '"', end = '"', escape = '\' }]
modifiers = 'pub\s+'
definitions = [{ kind = "function", pattern = 'fn\s+{{name}}' }]
"#;

fn outline(path: &str) -> Call {
    ("file_symbols", json!({"path": path}))
}

fn find(name: &str) -> Call {
    ("file_symbols", json!({"name": name}))
}

fn refs(name: &str) -> Call {
    ("file_refs", json!({"name": name}))
}

fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

/// As Notepad saves it.
fn set_users_rules(world: &World, rules: &str) {
    let saved = format!("\u{feff}# ${{ is no variable\n{rules}").replace('\n', "\r\n");
    std::fs::write(world.home("lang-rules.toml"), Vec::from_iter(saved.encode_utf16().flat_map(u16::to_le_bytes)))
        .unwrap();
}

#[test]
fn each_language_is_outlined_and_its_comments_and_strings_give_no_hits() {
    let samples = include_str!("symbols.txt").split("\n=== ").skip(1).map(|sample| {
        let (name, rest) = sample.split_once('\n').unwrap();
        (name, rest.split_once("\n--\n").unwrap())
    });
    let (mut world, mut calls, mut expected) = (World::new(), Vec::new(), Vec::new());
    for (name, (marked, symbols)) in samples {
        let source = marked.replace(['¶', '§'], "") + "\n";
        let lines_with = |mark| (1..).zip(marked.lines()).filter(move |(_, line)| line.contains(mark));
        let hits: Vec<(usize, bool)> =
            ['¶', '§'].into_iter().flat_map(|mark| lines_with(mark).map(move |line| (line.0, mark == '¶'))).collect();
        for (folder, bytes) in [("unix", source.clone().into()), ("windows", utf16(&source.replace('\n', "\r\n")))] {
            let path = format!("{folder}/{name}");
            world.write(&path, bytes);
            calls.extend([outline(&path), ("file_refs", json!({"name": "hit", "path": path}))]);
            expected.push((path, symbols.trim_end(), hits.clone()));
        }
    }
    assert_eq!(expected.len(), 2 * 17);
    let mut wrong = String::new();
    for (outcomes, (path, symbols, hits)) in world.calls_with(&[], calls).chunks(2).zip(expected) {
        let hit = |line: &str| Some((line.split(':').nth(1)?.parse().ok()?, line.contains("[definition")));
        if outcomes[0].ok().trim_end() != symbols {
            wrong += &format!("{path} has the outline\n{}\n", outcomes[0].text);
        }
        if outcomes[1].ok().lines().map(hit).collect::<Option<Vec<_>>>() != Some(hits) {
            wrong += &format!("{path} has the hits\n{}\n", outcomes[1].text);
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

fn project() -> World {
    let world = World::new();
    world.write("app.py", "def main():\n    Lexer().parse()\n");
    world.write("src/lib.rs", "impl Parser {\n    fn parse() {\n    }\n}\nfn parse_all() {}\n");
    world.write("src/z.py", "class Lexer:\n    def parse(self): pass\n");
    world.write("notes.md", "Call parse.\n");
    world.write(".gitignore", "built/\n");
    world.write("built/a.rs", "fn parse() {}\n");
    world
}

#[test]
fn references_come_after_definitions_and_say_where_they_are() {
    let [all, globbed, none] = project().calls([
        refs("parse"),
        ("file_refs", json!({"name": "Parser::parse()", "glob": "*.rs"})),
        refs("pars"),
    ]);
    assert_eq!(
        all.ok(),
        "src/lib.rs:2: [definition, method] fn parse() {\nsrc/z.py:2: [definition, method] def parse(self): pass\n\
         app.py:2: [in main] Lexer().parse()\n\
         [Skipped 1 file in no known language, where file_grep finds the name: notes.md]\n"
    );
    assert_eq!(
        globbed.ok(),
        "src/lib.rs:2: [definition, method] fn parse() {\n[These are the uses of anything named parse.]\n"
    );
    assert_contains(none.ok(), "No code in `.` has the name pars.");
}

#[test]
fn definitions_are_found_by_name_and_a_folder_is_outlined() {
    let [both, qualified, near, folder] =
        project().calls([find("parse"), find("Lexer.parse"), find("Parse_"), outline("src")]);
    let in_python = "src/z.py:2: [method Lexer.parse] def parse(self): pass\n";
    assert_eq!(both.ok(), format!("src/lib.rs:2-3: [method Parser.parse] fn parse() {{\n{in_python}"));
    assert_eq!(qualified.ok(), in_python);
    assert_contains(near.ok(), "Similar names:\nsrc/lib.rs:5: [function parse_all]");
    assert_eq!(folder.ok(), "src/lib.rs:\n1-4 impl Parser\n5 function parse_all\nsrc/z.py:\n1-2 class Lexer\n");
}

#[test]
fn a_flood_of_uses_hides_no_definition_and_a_long_outline_comes_in_pages() {
    let mut world = World::new();
    world.write("a.py", "common()\n".repeat(3000));
    world.write("z.py", "def common(): pass\n");
    world.write("long.go", (1..=3000).map(|number| format!("func f{number}() {{}}\n")).collect::<String>());
    let [uses, first] = world.calls([refs("common"), outline("long.go")]);
    assert!(uses.ok().starts_with("z.py:1: [definition, function]"), "{:.200}", uses.text);
    assert_contains(&uses.text, "a.py:200: common()\n[2800 more. Narrow");
    let next = first.ok().lines().count();
    assert_contains(&first.text, &format!("offset={next},"));
    let second = world.call("file_symbols", json!({"path": "long.go", "offset": next}));
    assert!(second.ok().starts_with(&format!("{next} function f{next}\n")));
}

#[test]
fn bad_arguments_and_files_say_what_to_do() {
    let mut world = project();
    world.write("binary.c", "\0\0");
    world.write("huge.js", "parse();\n".repeat(300_000));
    let [unknown, missing, binary, huge, pattern, skipped] = world.calls([
        outline("notes.md"),
        outline("SRC"),
        outline("binary.c"),
        outline("huge.js"),
        refs("pars.*"),
        refs("parse"),
    ]);
    unknown.fails_with("none of the known languages (rust, go,");
    missing.fails_with("SRC does not exist. Use file_find");
    binary.fails_with("is a binary file");
    huge.fails_with("too large to outline. Use file_grep");
    pattern.fails_with("For a pattern, use file_grep");
    assert_contains(skipped.ok(), "[Skipped 1 file too large or not readable: huge.js]");
}

#[test]
fn broken_and_deeply_nested_source_is_still_read() {
    let mut world = World::new();
    let endings = ["\"", "/*", "`${", "'\\", "<<~A\n", "f'{", "{([", "}])", "é\\é", "r#\"", "#if\n#else\n{"];
    let extensions = ["rs", "go", "py", "js", "ts", "java", "cs", "kt", "rb", "php", "c", "cpp", "yaml", "toml"];
    for (number, ending) in endings.iter().enumerate() {
        for extension in extensions {
            world.write(&format!("{number}.{extension}"), format!("found\n{}", ending.repeat(2000)));
        }
    }
    assert_eq!(
        world.call("file_refs", json!({"name": "found"})).ok().lines().count(),
        endings.len() * extensions.len()
    );
}

#[test]
fn a_denied_file_is_left_out_without_a_refusal() {
    let outcomes = project().calls_with(&["--deny", "read:src/z.py", "--fail-on-denied"], [find("parse")]);
    assert_eq!(outcomes[0].ok(), "src/lib.rs:2-3: [method Parser.parse] fn parse() {\n");
}

#[test]
fn an_outline_does_not_count_as_reading_the_file() {
    let mut world = project();
    let change = ("shell_exec", json!({"command": "echo 'def parse(): pass' >> app.py"}));
    let [.., stale] = world.calls([read("app.py"), change, outline("app.py"), refs("parse"), write("app.py", "")]);
    stale.fails_with("has changed since you last read it");
    assert_contains(&world.read("app.py"), "def parse");
}

#[test]
fn a_workspace_adds_a_language_however_its_file_is_saved() {
    let mut world = World::new();
    world.write("a.zig", "// fn main\npub fn main() void {\n    print(\"main\");\n}\n");
    let windows = ZIG.replace('\n', "\r\n");
    for rules in [ZIG.into(), format!("\u{feff}{windows}").into(), utf16(&windows)] {
        world.write(".reeve/lang-rules.toml", rules);
        let [symbols, uses] = world.calls([outline("a.zig"), refs("main")]);
        assert_eq!(symbols.ok(), "2-4 function main\n");
        assert_eq!(uses.ok(), "a.zig:2: [definition, function] pub fn main() void {\n");
    }
}

#[test]
fn the_workspaces_language_replaces_the_users_which_replaces_reeves() {
    let mut world = World::new();
    let go = |kind: &str| {
        format!("[go]\nfiles = ['*.go']\ndefinitions = [{{ kind = '{kind}', pattern = 'func {{{{name}}}}' }}]\n")
    };
    set_users_rules(&world, &(go("users") + "[python]\nlike = 'python'\nfiles = ['BUILD']\n"));
    world.write("a.go", "func f() {}\ntype T int\n");
    ["BUILD", "a.py"].into_iter().for_each(|path| world.write(path, "def rule(): pass\n"));
    let [replaced, added, kept] = world.calls(["a.go", "BUILD", "a.py"].map(outline));
    assert_eq!([replaced.ok(), added.ok(), kept.ok()], ["1 users f\n", "1 function rule\n", "1 function rule\n"]);
    world.write(".reeve/lang-rules.toml", go("ours"));
    assert_eq!(world.calls([outline("a.go")])[0].ok(), "1 ours f\n");
}

#[test]
fn an_error_in_the_rules_is_named_and_the_rest_goes_on_working() {
    let mut world = project();
    world.write("a.zig", "fn main() {}\n");
    set_users_rules(&world, "[lua]\nfiles = [\"*.lua\"\n");
    let broken = "[python]\nfiles = ['*.py']\ndefinitions = [{ kind = 'f', pattern = 'def (' }]\n";
    world.write(".reeve/lang-rules.toml", [broken, ZIG].concat());
    let [python, zig] = world.calls([outline("app.py"), outline("a.zig")]);
    assert!(python.ok().starts_with("1-2 function main\n") && zig.ok().starts_with("1 function main\n"));
    for expected in [
        "lang-rules.toml in Reeve's home, line 3, language `lua`: ",
        ".reeve/lang-rules.toml, line 1, language `python`: `pattern` 'def (' is not a regular expression",
        "Put a backslash before",
    ] {
        assert_contains(&python.text, expected);
    }
}
