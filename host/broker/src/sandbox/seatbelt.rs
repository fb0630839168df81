//! A profile for macOS's `sandbox-exec`. No command has been run under it.

use std::fmt::Write;
use std::path::Path;

use super::{Confinement, Layout, View};

/// What any program needs. No service that opens applications or holds secrets is among these.
const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read-metadata)
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
(allow system-socket (socket-domain AF_UNIX))
"#;

/// The last rule that matches decides, so each place follows those around it. `None` if a path is
/// not UTF-8, which a profile cannot spell.
pub fn profile(confinement: &Confinement) -> Option<String> {
    let (layout, mut profile) = (Layout::of(confinement), BASE.to_owned());
    let temporary = [(&confinement.temporary, &View::Writable)];
    for (path, view) in layout.0.iter().chain(temporary) {
        let place = format!("(subpath {})", quoted(path)?);
        let _ = match view {
            View::Writable => writeln!(profile, "(allow file-read* file-write* {place})"),
            View::ReadOnly => writeln!(profile, "(allow file-read* {place})\n(deny file-write* {place})"),
            View::Masked | View::Unseen => writeln!(profile, "(deny file-read* file-write* {place})"),
        };
    }
    // Rules go by name, so a guarded file must not be moved away with a folder above it.
    let guarded = layout.0.iter().filter(|(_, view)| **view != View::Writable);
    let mut above: Vec<&Path> = guarded.flat_map(|(path, _)| path.ancestors().skip(1)).collect();
    above.sort_unstable();
    above.dedup();
    for folder in above.into_iter().filter(|folder| layout.at(folder) == View::Writable) {
        let _ = writeln!(profile, "(deny file-write-unlink (literal {}))", quoted(folder)?);
    }
    let sockets = format!("unix-socket (subpath {})", quoted(&confinement.temporary)?);
    let _ = writeln!(profile, "(allow network-bind (local {sockets}))\n(allow network-outbound (remote {sockets}))");
    Some(profile)
}

fn quoted(path: &Path) -> Option<String> {
    Some(format!("\"{}\"", path.to_str()?.replace('\\', r"\\").replace('"', "\\\"")))
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::*;

    #[test]
    fn the_profile_says_what_the_confinement_does() {
        let paths = |paths: &[&str]| paths.iter().map(PathBuf::from).collect();
        let confinement = Confinement {
            folders: paths(&["/Users/dev/app", "/opt/unread"]),
            readable: paths(&["/usr", "/opt", "/Users/dev/.cargo", "/Users/dev/app"]),
            writable: paths(&["/Users/dev/app", "/Users/dev/.cargo/registry"]),
            read_only: paths(&["/Users/dev/app/.git/hooks", "/Users/dev/.gitconfig"]),
            hidden: paths(&[
                "/Users/dev/.cargo/credentials.toml",
                "/Users/dev/.ssh",
                r#"/Users/dev/app/a\"))(allow default"#,
            ]),
            temporary: "/private/tmp/reeve-1".into(),
            ..Confinement::default()
        };
        assert_eq!(profile(&confinement).unwrap(), include_str!("seatbelt.snapshot.sb"));
    }
}
