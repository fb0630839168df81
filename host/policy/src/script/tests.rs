use super::*;

fn words(prefix: &str) -> Vec<String> {
    prefix.split(' ').map(String::from).collect()
}

fn is_allowed(source: &str) -> bool {
    let prefixes = ["ls", "head", "git diff"].map(words);
    Script::parse(source).is_covered_by(&prefixes.each_ref().map(Vec::as_slice))
}

#[test]
fn a_script_is_allowed_when_every_part_is() {
    for source in [
        "cd src && git diff 2>&1 | head",
        "ls *.rs \"$HOME\" 'a b' 2>/dev/null; ls # rm x",
        "'ls' && \"git\" di\\ff \\\n --stat",
        "if ls a; then (ls b); else { ls $(ls); }; fi",
        "head < notes",
        &["ls"; 500].join(" && "),
    ] {
        assert!(is_allowed(source), "{source}");
    }
}

#[test]
fn nothing_rides_on_an_allowed_part() {
    for source in [
        "ls && rm x",
        "ls; rm x",
        "ls & rm x",
        "ls | rm x",
        "ls\nrm x",
        "ls $(rm x)",
        "ls `rm x`",
        "ls `ls \\`rm x\\``",
        "ls \"a$(rm x)\"",
        "ls <(rm x)",
        "ls ${a:-$(rm x)}",
        "ls <<< $(rm x)",
        "ls <<END\n$(rm x)\nEND",
        "ls <<END\n`rm x`\nEND",
        "ls > x",
        "ls >> x",
        "ls <\nrm",
        "ls <<<\nrm",
        "ls &> x",
        "ls >& x",
        "> x ls",
        "ls < /dev/tcp/host/80",
        "ls \\ #; rm x",
        "ls a#; rm x",
        "ls\r#; rm x",
        "ls\\\nof",
        "lsof",
        "./ls",
        "git push",
        "git $x diff",
        "git -c core.pager=x diff",
        "PATH=. ls",
        "PATH=.; ls",
        "export PATH=.; ls",
        "for PATH in .; do ls; done",
        "((PATH=0)); ls",
        "ls $((PATH=0)); ls",
        "ls() { rm x; }; ls",
        "cd $(rm x)",
        "ls 'unclosed",
        "ls )",
        &format!("{}ls{}", "ls $(".repeat(2000), ")".repeat(2000)),
    ] {
        assert!(!is_allowed(source), "{source:.80}");
    }
}

#[test]
fn a_forbidden_command_is_known_in_its_usual_disguises() {
    let verdict = |source: &str| Script::parse(source).touches(&words("git push"));
    for source in [
        "ls && git push origin",
        "/usr/bin/git -C sub --no-pager push",
        "A=1 \\git 'pu'sh",
        "git >/dev/null push",
        "ls | git 2>&1 push",
        "sudo -u me env A=1 timeout 5 git push",
        "bash -lc 'cd x; git push'",
        "eval git push",
        "env -S 'git push'",
        "flock f -c 'git push'",
        "bash -o pipefail -c 'git push'",
        "find . -exec git push ';'",
        "f() { git push; }; f",
        "x=$(git push)",
    ] {
        assert_eq!(verdict(source), Match::Yes, "{source}");
    }
    for source in [
        "$git push",
        "git $what",
        "git pu?h",
        "git {push,}",
        "git $'push'",
        "sh -c \"$x\"",
        "echo x | sh",
        "echo x | bash -s y",
        "bash -euo pipefail <<E\nx\nE",
        "echo push | xargs git",
        "ls 'unclosed",
    ] {
        assert_eq!(verdict(source), Match::Maybe, "{source}");
    }
    for source in [
        "git commit -m push",
        "git --no-pager stash push",
        "ls | xargs git add",
        "echo git push",
        "git log $x > out",
        "git -C \"$x\" status",
        "bash build.sh",
        "time cat $x",
    ] {
        assert_eq!(verdict(source), Match::No, "{source}");
    }
    assert_eq!(
        ["rm -fr x", "rm -r x -f", "rm -r x"].map(|source| Script::parse(source).touches(&words("rm -rf"))),
        [Match::Yes, Match::Yes, Match::No]
    );
    assert_eq!(Script::parse("git push origin --force").touches(&words("git push --force")), Match::Yes);
}

#[test]
fn a_suggested_rule_is_no_wider_than_its_job() {
    for (source, expected) in [
        ("cd app && make test", Some("run:make test")),
        ("cargo test --lib 2>&1 | tail -5", Some("run:cargo test, run:tail -5")),
        ("npm run build -- --watch", Some("run:npm run build")),
        ("rm 'a b'", Some("run:rm 'a b'")),
        ("git -C x status", Some("run:git -C x status")),
        ("rm $x", None),
        ("rm '*'", None),
        ("make test > log", None),
        ("cat x | bash", None),
    ] {
        let rules = Script::parse(source).rules_beyond(&[], Capability::Run);
        let shown = rules.map(|rules| rules.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "));
        assert_eq!(shown.as_deref(), expected, "{source}");
    }
}

#[test]
fn a_long_script_is_understood_and_of_an_endless_error_the_start_is() {
    let page = format!("cat <<END\n{}END\n", format!("{}\n", "<td>$value</td>".repeat(20)).repeat(300));
    for source in ["ls 'é' \"$a\" | head -1 && git diff\n".repeat(3000), page] {
        assert!(!Script::parse(&source).is_broken);
    }
    for garbage in [")", "cat <<a "] {
        let script = Script::parse(&format!("git push\nls\n{}", garbage.repeat(14_000)));
        assert!(script.is_broken && script.touches(&words("git push")) == Match::Yes, "{garbage}");
    }
}

#[test]
fn a_prefix_that_begins_with_an_assignment_touches_its_command() {
    let script = Script::parse("A=1 make\nB=2 make");
    assert!(script.touches(&words("B=2 make")) == Match::Yes && script.touches(&words("C=3 make")) == Match::No);
}
