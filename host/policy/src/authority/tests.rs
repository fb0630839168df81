//! Seeded properties: one more limit never lets more happen.

use fastrand::Rng;

use super::*;
use crate::{Access, Endpoint, Request, Script};

const CAPABILITIES: &[&str] = &[
    "read:**",
    "read:src/**",
    "read:**/*.pem",
    "read:src/a.rs",
    "read:/out/**",
    "read:src",
    "write:**",
    "write:src/**",
    "write:src/gen/**",
    "write:*.md",
    "write:/out/**",
    "run:*",
    "run:git",
    "run:git push",
    "run:ls",
    "run:rm",
    "unsandboxed:*",
    "unsandboxed:git push",
    "tool:t",
    "tool:*",
    "net:*",
    "net:GET https://h.example",
    "plan",
];
const PATHS: &[&str] =
    &["/w", "/w/a.md", "/w/src", "/w/src/a.rs", "/w/src/gen/k.pem", "/w/.git/config", "/added/src/b", "/out/c", "/x"];
const SCRIPTS: &[&str] = &["ls", "git push", "git status | ls", "ls > a", "$x push", "rm x", "ls '"];

fn some(random: &mut Rng, most: usize) -> Vec<&'static str> {
    (0..random.usize(..=most)).map(|_| *random.choice(CAPABILITIES).unwrap()).collect()
}

fn parsed(texts: Vec<&str>) -> Vec<Capability> {
    texts.into_iter().map(|text| text.parse().unwrap()).collect()
}

fn rule(random: &mut Rng, verdict: Verdict) -> Rule {
    let origin = random.choice([RuleOrigin::Config, RuleOrigin::Flag]).unwrap();
    Rule { verdict, capability: random.choice(CAPABILITIES).unwrap().parse().unwrap(), origin, source: String::new() }
}

fn policy(random: &mut Rng) -> Policy {
    let lines = [
        format!("allow = {:?}", some(random, 12)),
        format!("ask = {:?}", some(random, 2)),
        format!("deny = {:?}", some(random, 2)),
        "workspaces = ['/w', '/added']".into(),
        "require_sandbox = true".into(),
        "offline = true".into(),
        "sandbox.writable = ['target']".into(),
    ];
    Policy::parse(Path::new("p"), &lines.into_iter().filter(|_| random.bool()).collect::<Vec<_>>().join("\n"), None)
        .unwrap()
}

fn world(random: &mut Rng) -> (Authority, Holder) {
    let folder = |path: &str, kind, is_writable| Folder { path: path.into(), kind, is_writable, source: String::new() };
    let verdicts = [Verdict::Allow, Verdict::Allow, Verdict::Allow, Verdict::Ask, Verdict::Deny];
    let authority = Authority {
        folders: vec![folder("/w", FolderKind::Workspace, true), folder("/added", FolderKind::Added, random.bool())],
        mode: random.choice([Mode::ReadOnly, Mode::Ask, Mode::Auto, Mode::Allow]).unwrap(),
        policies: (0..random.usize(..2)).map(|_| policy(random)).collect(),
        rules: verdicts[..random.usize(..=5)].iter().map(|verdict| rule(random, *verdict)).collect(),
        sandbox: SandboxLists { hosts: vec![("h.example".parse().unwrap(), String::new())], ..SandboxLists::default() },
        ..Authority::default()
    };
    let mut grant = Grant::of(parsed(some(random, 40)));
    grant.remove(&parsed(some(random, 1)));
    let plugin = PluginId { name: "p".into(), digest: None };
    (authority, Holder { plugin, tool: "t".into(), needs: parsed(some(random, 40)), grant, ..Holder::unbounded() })
}

#[test]
fn one_more_policy_or_deny_rule_never_loosens_anything() {
    let scripts: Vec<Script> = SCRIPTS.iter().map(|source| Script::parse(source)).collect();
    let others = parsed(vec!["net:POST https://h.example/a", "net:http://10.0.0.1", "plan"]);
    let mut requests = vec![Request::Tool("t")];
    for path in PATHS.iter().map(Path::new) {
        requests.extend([Request::File(Access::Read, path), Request::File(Access::Write, path), Request::Enter(path)]);
    }
    for script in &scripts {
        requests.extend([true, false].map(|can_act| Request::Command { script, can_act }));
        requests.push(Request::Unsandboxed(script));
    }
    requests.extend(others.iter().map(Request::Other));
    let endpoints =
        ["https://h.example", "http://10.0.0.1"].map(|origin| Endpoint::of(&origin.parse().unwrap()).unwrap());
    requests.extend(endpoints.iter().map(|endpoint| Request::Connect { endpoint, can_act: true }));

    let (mut allowed, mut tightened) = (0, 0);
    for seed in 0..400 {
        let random = &mut Rng::with_seed(seed);
        let (before, holder) = world(random);
        let mut after = before.clone();
        if random.bool() {
            after.policies.insert(random.usize(..=after.policies.len()), policy(random));
        } else {
            after.rules.insert(random.usize(..=after.rules.len()), rule(random, Verdict::Deny));
        }
        for &request in &requests {
            let [was, is] = [&before, &after].map(|authority| authority.decide(&holder, request).verdict);
            assert!(is >= was, "seed {seed}: {request:?} went from {was:?} to {is:?}");
            allowed += usize::from(is == Verdict::Allow);
            tightened += usize::from(is > was);
        }
        for need in &holder.needs {
            assert!(
                before.admits(&holder, need).is_ok() || after.admits(&holder, need).is_err(),
                "seed {seed}: {need}"
            );
        }
        for access in [Access::Read, Access::Write] {
            let [was, is] =
                [&before, &after].map(|authority| authority.may_extend(&holder, access, Path::new("/out/c")));
            assert!(was || !is, "seed {seed}: commands gained a listed path");
            let earlier = before.subtrees(&holder, access);
            for top in after.subtrees(&holder, access) {
                assert!(earlier.iter().any(|around| top.starts_with(around)), "seed {seed}: commands gained {top:?}");
            }
        }
    }
    assert!(allowed > 2000 && tightened > 500, "too few cases of interest: {allowed} allowed, {tightened} tightened");
}

#[test]
fn deny_beats_ask_and_ask_beats_allow_in_any_order() {
    let all = parsed(vec!["write:**"]);
    let holder = Holder {
        plugin: PluginId { name: "p".into(), digest: None },
        tool: "t".into(),
        needs: all.clone(),
        grant: Grant::of(all.clone()),
        ..Holder::unbounded()
    };
    let (mut authority, _) = world(&mut Rng::with_seed(0));
    (authority.policies, authority.mode) = (Vec::new(), Mode::Ask);
    for verdicts in [
        [Verdict::Allow, Verdict::Allow],
        [Verdict::Allow, Verdict::Ask],
        [Verdict::Deny, Verdict::Allow],
        [Verdict::Ask, Verdict::Deny],
    ] {
        let rule =
            |verdict| Rule { verdict, capability: all[0].clone(), origin: RuleOrigin::Flag, source: String::new() };
        authority.rules = verdicts.map(rule).into();
        let decision = authority.decide(&holder, Request::File(Access::Write, Path::new("/w/a")));
        assert_eq!((decision.verdict, decision.by), (verdicts[0].max(verdicts[1]), Decider::Rule));
    }
}

#[test]
fn no_padding_turns_a_denial_into_a_question() {
    let capability = "run:git push".parse().unwrap();
    let denial = Rule { verdict: Verdict::Deny, capability, origin: RuleOrigin::Config, source: String::new() };
    let authority = Authority { mode: Mode::Allow, rules: vec![denial], ..Authority::default() };
    let judge = |source: &str| {
        let script = Script::parse(source);
        let decision = authority.decide(&Holder::unbounded(), Request::Command { script: &script, can_act: true });
        (script.is_beyond_bounds(), decision.verdict)
    };
    for source in [
        format!("{}\ngit push", ")".repeat(14_000)),
        format!("sh -c '{}\ngit push'", ")".repeat(14_000)),
        format!("{}git push{}", "( ".repeat(100), " )".repeat(100)),
        format!("{}git push {}", "env ".repeat(20), "x".repeat(30_000)),
        format!("a={}; echo {}; $git push", "x".repeat(4000), "$a ".repeat(300)),
        format!("cd {}; $git push", "a/".repeat(3000)),
    ] {
        assert_eq!(judge(&source), (true, Verdict::Deny), "{source:.40}");
    }
    assert_eq!(judge("$git push"), (false, Verdict::Ask));
}
