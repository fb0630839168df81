//! Capabilities, policies and shell scripts.

use std::path::Path;

use reeve_policy::{
    Access, Authority, Capability, Folder, FolderKind, Holder, Mode, Policy, Request, Rule, RuleOrigin, Script, Verdict,
};

/// One on each line. Each means the same once it is saved, and inclusion is an order.
pub fn capabilities(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let all: Vec<Capability> = text.lines().take(4).filter_map(|line| line.parse().ok()).collect();
    for one in &all {
        let saved = one.to_string();
        assert_eq!(saved.parse::<Capability>().ok().as_ref(), Some(one), "{saved}");
        assert!(!one.in_words().is_empty());
        if let Capability::Read(scope) | Capability::Write(scope) = one {
            // A glob is compiled only for a path that has its letters.
            scope.covers(Path::new(scope.as_str()));
        }
        for other in &all {
            assert_eq!(one.overlaps(other), other.overlaps(one));
            if one.includes(other) {
                assert!(one.overlaps(other), "{one} and {other}");
                assert!(all.iter().all(|third| !other.includes(third) || one.includes(third)), "{all:?}");
            }
        }
    }
    !all.is_empty()
}

/// An error names the file, and no policy lets more happen than none.
pub fn policy(input: &[u8]) -> bool {
    let parsed = Policy::parse(Path::new("policy.toml"), &String::from_utf8_lossy(input), Some(Path::new("/home/me")));
    let Ok(policy) = parsed.inspect_err(|error| assert!(error.contains("policy.toml"), "{error}")) else {
        return false;
    };
    let _ = (policy.check_model("test/model"), policy.check_folder(Path::new("/work")));
    let free = authority(Mode::Ask, &[]);
    let (limited, script) = (Authority { policies: vec![policy], ..free.clone() }, Script::parse("git push"));
    for request in [
        Request::Tool("file_read"),
        Request::File(Access::Read, Path::new("/work/src/a.rs")),
        Request::File(Access::Write, Path::new("/work/.env")),
        Request::File(Access::Write, Path::new("/elsewhere")),
        Request::Command { script: &script, can_act: true },
        Request::Unsandboxed(&script),
    ] {
        assert!(verdict(&limited, request) >= verdict(&free, request), "{request:?}");
    }
    true
}

/// Whatever comes before it, a command on a line of its own neither rides on an allowance nor slips past a denial.
pub fn script(input: &[u8]) -> bool {
    let source = String::from_utf8_lossy(input);
    let longer = Script::parse(&format!("{source}\n\ngit push\n"));
    assert!(!longer.only_looks() && !longer.is_harmless());
    let command = |script| Request::Command { script, can_act: true };
    let allowing = authority(Mode::Ask, &[(Verdict::Allow, "run:ls"), (Verdict::Allow, "run:git diff")]);
    assert_ne!(verdict(&allowing, command(&longer)), Verdict::Allow);
    // After `<<`, the rest may be mere text.
    if !source.contains("<<") {
        assert_ne!(
            verdict(&authority(Mode::Allow, &[(Verdict::Deny, "run:git push")]), command(&longer)),
            Verdict::Allow
        );
    }

    // The rules that "always" would save spare the next question.
    let script = Script::parse(&source);
    script.recursive_deletes();
    let Some(rules) = allowing.suggest(&Holder::unbounded(), command(&script)) else { return false };
    let mut remembering = allowing.clone();
    remembering.rules.extend(rules.iter().map(|saved| rule(Verdict::Allow, &saved.to_string())));
    assert!(rules.is_empty() || verdict(&remembering, command(&script)) == Verdict::Allow, "{rules:?}");
    true
}

fn rule(verdict: Verdict, capability: &str) -> Rule {
    let capability = capability.parse().expect("a capability");
    Rule { verdict, capability, origin: RuleOrigin::Config, source: String::new() }
}

fn authority(mode: Mode, rules: &[(Verdict, &str)]) -> Authority {
    let folder = Folder { path: "/work".into(), kind: FolderKind::Workspace, is_writable: true, source: String::new() };
    let rules = rules.iter().map(|(verdict, capability)| rule(*verdict, capability)).collect();
    Authority { folders: vec![folder], mode, rules, ..Authority::default() }
}

fn verdict(authority: &Authority, request: Request<'_>) -> Verdict {
    authority.decide(&Holder::unbounded(), request).verdict
}
