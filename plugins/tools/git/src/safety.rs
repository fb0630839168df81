//! The options that keep git from running what a repository's configuration names.
//!
//! A setting on the command line beats every file, included ones too. Aliases need nothing, as none
//! can replace one of git's own commands, and no command used here checks a signature.

use reeve_plugin::Result;

use crate::command::fields;

/// An empty `core.fsmonitor`, since git before 2.35 would take `false` for a program.
const SETTINGS: [&str; 2] = ["core.fsmonitor=", "core.hooksPath=/dev/null"];
/// To look inside a submodule, git would start itself there, with that one's own configuration.
pub const SUBMODULE_OPTION: &str = "--ignore-submodules=dirty";
pub const DIFF_OPTIONS: [&str; 4] = ["--no-ext-diff", "--no-textconv", "--submodule=short", SUBMODULE_OPTION];
/// Git before 2.45 refuses this, so only a partial clone gets it.
pub const NO_FETCH: &str = "--no-lazy-fetch";

/// `keys` is the output of `git config --list --name-only -z`. Filters and configured hooks have no
/// common switch, so each is turned off by name.
pub fn options(keys: &[u8]) -> Result<Vec<String>> {
    let (mut settings, mut may_fetch) = (SETTINGS.map(String::from).to_vec(), false);
    for key in fields(keys) {
        let text = String::from_utf8_lossy(key);
        let Some((section, variable)) = text.rsplit_once('.') else { continue };
        may_fetch |= matches!(variable, "partialclone" | "promisor" | "partialclonefilter");
        let switches: &[&str] = match section.split_once('.') {
            Some(("filter", _)) => &["clean=", "smudge=", "process=", "required=false"],
            Some(("hook", _)) => &["enabled=false"],
            _ => continue,
        };
        // `-c` would end the key at the `=`, and an argument must be UTF-8.
        if section.contains('=') || text.as_bytes() != key {
            return Err(format!(
                "Git's configuration has {section:?}, whose program cannot be turned off under such a name, so git \
                 was not run. Tell the user, who can rename or remove that section."
            )
            .into());
        }
        for setting in switches.iter().map(|switch| format!("{section}.{switch}")) {
            if !settings.contains(&setting) {
                settings.push(setting);
            }
        }
    }
    let options = settings.into_iter().flat_map(|setting| ["-c".into(), setting]);
    Ok(options.chain(may_fetch.then(|| NO_FETCH.into())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_named_program_is_turned_off_once() {
        let keys = b"core.bare\0filter.a.b.clean\0filter.a.b.smudge\0hook.h.command\0remote.o.promisor\0";
        assert_eq!(
            options(keys).unwrap()[4..].join(" "),
            "-c filter.a.b.clean= -c filter.a.b.smudge= -c filter.a.b.process= -c filter.a.b.required=false \
             -c hook.h.enabled=false --no-lazy-fetch"
        );
    }

    #[test]
    fn a_name_that_an_option_cannot_spell_is_refused() {
        for keys in [&b"filter.a=b.clean\0"[..], b"filter.\xff.clean\0"] {
            assert!(options(keys).unwrap_err().to_string().contains("cannot be turned off"));
        }
    }
}
