//! What this machine has that commands need, and what it has that they must not see.

mod catalogue;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use reeve_broker::files::trace;
use reeve_config::is_secret_line;
use reeve_types::text;

pub use self::catalogue::Cache;
use self::catalogue::{
    CACHES, CREDENTIALS, CREDENTIALS_OF_ROOT, GIT_SETTINGS, PROGRAMS, SEARCH_PATHS, SETTINGS, SETTINGS_ABOVE,
};
use super::git;

/// Each is a mount.
const MAX_LINKED_PROGRAMS: usize = 32;
/// Folders of the home that hold much besides programs.
const MIXED_FOLDERS: [&str; 5] = ["", ".cache", ".config", ".local", ".local/share"];

#[derive(Clone)]
pub struct Place {
    /// Resolved.
    pub path: PathBuf,
    /// The links on the way there, each with its target.
    pub links: Vec<(PathBuf, PathBuf)>,
}

impl Place {
    pub fn at(path: &Path) -> Option<Self> {
        trace(path).ok().map(|(path, links)| Self { path, links })
    }
}

/// Files of settings with their secrets left out.
#[derive(Default)]
pub struct Redacted {
    pub originals: Vec<PathBuf>,
    pub text: String,
}

#[derive(Default)]
pub struct Machine {
    pub home: Option<Place>,
    pub programs: Vec<Place>,
    /// Those in the folders above the workspace that hold no secret.
    pub settings_above: Vec<Place>,
    /// With whether each is to be made if it is missing.
    pub caches: Vec<(Place, &'static Cache, bool)>,
    pub credentials: Vec<PathBuf>,
    /// By the variable that is to name the copy.
    pub redacted: BTreeMap<&'static str, Redacted>,
}

impl Machine {
    pub fn survey(workspace: &Path) -> Self {
        let mut machine = Self { home: locate("~"), ..Self::default() };
        let of_root = CREDENTIALS_OF_ROOT.iter().filter(|_| reeve_broker::audit::is_root());
        machine.credentials = existing(CREDENTIALS.iter().chain(of_root)).map(|place| place.path).collect();
        machine.programs = existing(PROGRAMS).collect();
        let searched: Vec<PathBuf> = SEARCH_PATHS.iter().flat_map(|variable| folders_in(variable)).collect();
        searched.iter().for_each(|folder| machine.add_programs(folder));
        machine.add_linked_programs(&searched);
        machine.add_settings();
        let above = workspace.ancestors().skip(1).flat_map(|folder| SETTINGS_ABOVE.map(|name| folder.join(name)));
        let is_harmless = |place: &Place| place.links.is_empty() && !text_at(place).lines().any(is_secret_line);
        machine.settings_above =
            above.filter(|path| path.is_file()).filter_map(|path| Place::at(&path)).filter(is_harmless).collect();

        let is_installed = |program: &str| searched.iter().any(|folder| folder.join(program).exists());
        let caches = CACHES
            .iter()
            .filter_map(|cache| Some((locate(cache.place)?, cache, cache.program.is_some_and(is_installed))));
        machine.caches = caches.filter(|(place, ..)| !machine.is_too_wide(&place.path)).collect();
        let programs = std::mem::take(&mut machine.programs);
        machine.programs = programs.into_iter().filter(|place| !machine.is_too_wide(&place.path)).collect();
        machine
    }

    /// A variable that names the home, or worse, must not open it.
    fn is_too_wide(&self, path: &Path) -> bool {
        let homes = self.home.iter().flat_map(|home| MIXED_FOLDERS.map(|folder| home.path.join(folder)));
        homes.chain(["/home", "/run", "/tmp", "/var"].map(PathBuf::from)).any(|mixed| mixed.starts_with(path))
    }

    fn has_programs_at(&self, path: &Path) -> bool {
        self.programs.iter().any(|known| path.starts_with(&known.path) && !self.is_too_wide(&known.path))
    }

    /// With the rest of the installation, if it is the `bin` of one. Of a project, just with its libraries.
    fn add_programs(&mut self, folder: &Path) {
        let Some(place) = Place::at(folder).filter(|place| place.path.is_dir()) else { return };
        let is_bin = ["bin", "sbin", "shims"].iter().any(|name| place.path.ends_with(name));
        let has_libraries = |top: &&Path| ["lib", "libexec", "pkg/tool"].iter().any(|name| top.join(name).is_dir());
        let top = place.path.parent().filter(|_| is_bin && !self.has_programs_at(&place.path)).filter(has_libraries);
        // Toolchains such as pyenv are clones too.
        let is_project = |top: &Path| {
            let has = |name: &str| top.join(name).exists();
            has(".env") || has("Gemfile") || (has(".git") && !has("libexec"))
        };
        self.programs.extend(
            top.map(|top| if is_project(top) { top.join("lib") } else { top.into() })
                .filter(|part| part.is_dir())
                .and_then(|part| Place::at(&part)),
        );
        self.programs.push(place);
    }

    /// Installers put a link in `~/.local/bin` to a program that is elsewhere.
    fn add_linked_programs(&mut self, searched: &[PathBuf]) {
        let Some(home) = self.home.clone() else { return };
        let folders =
            ["bin", ".local/bin"].map(|name| home.path.join(name)).into_iter().filter(|own| searched.contains(own));
        let entries = folders.flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
        let targets = entries.filter(|entry| entry.is_symlink() && entry.is_file()).filter_map(|link| Place::at(&link));
        let unknown: Vec<Place> =
            targets.filter(|target| !self.has_programs_at(&target.path)).take(MAX_LINKED_PROGRAMS).collect();
        for target in unknown {
            if let Some(bin) = target.path.parent().filter(|folder| folder.ends_with("bin")) {
                self.add_programs(bin);
            }
            self.programs.push(target);
        }
    }

    fn add_settings(&mut self) {
        for (spelling, variable) in SETTINGS {
            let Some(spelled) = spell(spelling) else { continue };
            let Some(place) = Place::at(&spelled).filter(|place| place.path.is_file()) else { continue };
            if *variable == Some(GIT_SETTINGS) {
                let named = git::files_named_in(&spelled);
                for named in named.iter().filter(|named| named.exists()).filter_map(|named| Place::at(named)) {
                    self.add_file(named, None);
                }
            }
            self.add_file(place, variable.map(|variable| (variable, spelled)));
        }
        self.redacted.retain(|_, copy| !copy.originals.is_empty());
    }

    /// `copy` is the variable that can name a copy, and the path by which the program knows the file.
    fn add_file(&mut self, place: Place, copy: Option<(&'static str, PathBuf)>) {
        let content = match &copy {
            Some((GIT_SETTINGS, spelled)) => git::with_whole_includes(spelled, &text_at(&place)),
            _ => text_at(&place),
        };
        let has_secret = content.lines().any(is_secret_line);
        if let Some(copy) = copy.map(|(variable, _)| self.redacted.entry(variable).or_default()) {
            // The lines under a heading that goes must not fall under the one before.
            let harmless = |line| match is_secret_line(line) {
                true if line.trim_start().starts_with('[') => "[withheld]",
                true => "",
                false => line,
            };
            copy.text.extend(content.lines().flat_map(|line| [harmless(line), "\n"]));
            copy.originals.extend(has_secret.then(|| place.path.clone()));
        }
        if has_secret { self.credentials.push(place.path) } else { self.programs.push(place) }
    }
}

fn text_at(place: &Place) -> String {
    text::decode(&place.path.is_file().then(|| fs::read(&place.path).ok()).flatten().unwrap_or_default()).into()
}

fn folders_in(variable: &str) -> Vec<PathBuf> {
    env::split_paths(&env::var_os(variable).unwrap_or_default()).filter(|folder| folder.is_absolute()).collect()
}

fn existing<'a>(spellings: impl IntoIterator<Item = &'a &'a str>) -> impl Iterator<Item = Place> {
    spellings
        .into_iter()
        .filter_map(|spelling| spell(spelling))
        .filter(|path| path.exists())
        .filter_map(|path| Place::at(&path))
}

fn locate(spelling: &str) -> Option<Place> {
    Place::at(&spell(spelling)?)
}

fn spell(spelling: &str) -> Option<PathBuf> {
    spelling.split('|').find_map(|one| {
        let (top, below) = one.split_once('/').unwrap_or((one, ""));
        let top = match top {
            "" => Some("/".into()),
            "~" => env::home_dir(),
            // `GOPATH` is a list, of which the first counts.
            variable => folders_in(&variable[1..]).into_iter().next(),
        };
        Some(top.filter(|top| top.is_absolute())?.join(below).components().collect())
    })
}
