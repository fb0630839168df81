//! The sandbox. Each test aims only at files and listeners that it has set up itself.

mod backends;
mod environment;
mod files;
mod git;
mod network;
mod projects;
mod site;
mod sockets;
mod way_out;

#[derive(Clone, Copy, PartialEq)]
pub enum Backend {
    Bubblewrap,
    Landlock,
}

impl Backend {
    /// For what the backends are documented to do differently.
    pub fn pick<T>(self, under_bubblewrap: T, under_landlock: T) -> T {
        if self == Self::Bubblewrap { under_bubblewrap } else { under_landlock }
    }
}

/// Makes two tests of each function.
macro_rules! under_each_backend {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[test]
            fn bubblewrap() {
                super::$test($crate::sandbox::Backend::Bubblewrap);
            }

            #[test]
            fn landlock() {
                super::$test($crate::sandbox::Backend::Landlock);
            }
        }
    )+};
}
pub(crate) use under_each_backend;

fn put(path: std::path::PathBuf, content: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}

/// A command that runs a Python program.
fn python(program: &str) -> String {
    format!("python3 - <<'END'\n{program}\nEND")
}
