//! The files below a folder, as a developer sees them: hidden ones in, ignored ones out.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use ignore::WalkBuilder;

pub struct Selection {
    start: PathBuf,
    has_root_rules: bool,
    filter: Option<Filter>,
}

struct Filter {
    globs: GlobSet,
    is_negated: bool,
    is_for_names: bool,
}

impl Selection {
    /// `start` is resolved. `root` is the workspace, from which a glob may be spelled.
    pub fn new(root: &Path, start: PathBuf, glob: Option<&str>) -> Result<Self, globset::Error> {
        let filter = glob.map(|glob| Filter::new(root, &start, glob)).transpose()?;
        let has_root_rules = [".gitignore", ".ignore"].iter().any(|name| root.join(name).exists());
        Ok(Self { start, has_root_rules, filter })
    }

    /// The regular files in path order. A folder is entered only if `may_enter` says so.
    ///
    /// The walk itself goes by path, so its results are names to be opened through the root.
    pub fn files(&self, may_enter: impl Fn(&Path) -> bool + Send + Sync + 'static) -> impl Iterator<Item = PathBuf> {
        // Outside a repository, nothing marks where the rules of parent folders should stop.
        let is_in_repository = self.start.ancestors().any(|folder| folder.join(".git").exists());
        WalkBuilder::new(&self.start)
            .hidden(false)
            .parents(is_in_repository || self.has_root_rules)
            .require_git(is_in_repository)
            .sort_by_file_name(Ord::cmp)
            .filter_entry(move |entry| {
                entry.file_name() != ".git"
                    && (!entry.file_type().is_some_and(|kind| kind.is_dir()) || may_enter(entry.path()))
            })
            .build()
            .flatten()
            .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
            .map(ignore::DirEntry::into_path)
            .filter(|path| self.filter.as_ref().is_none_or(|filter| filter.keeps(&self.start, path)))
    }
}

impl Filter {
    fn new(root: &Path, start: &Path, text: &str) -> Result<Self, globset::Error> {
        let (is_negated, text) = text.strip_prefix('!').map_or((false, text), |rest| (true, rest));
        let is_for_names = !text.contains('/');
        // Models often repeat the folder in the pattern, in either spelling.
        let folders = [start, start.strip_prefix(root).unwrap_or(start)];
        let text = text.trim_start_matches("./");
        let below = folders.iter().find_map(|folder| text.strip_prefix(folder.to_str()?)?.strip_prefix('/'));
        // Brackets are as likely to be in a name, such as `[id]`, as to mean a choice of characters.
        let spellings = below.into_iter().chain([text]).flat_map(|text| [text.into(), text.replace('[', "[[]")]);
        let globs = spellings.map(|text| GlobBuilder::new(&text).literal_separator(true).build());
        let globs = GlobSet::new(globs.collect::<Result<Vec<_>, _>>()?)?;
        Ok(Self { globs, is_negated, is_for_names })
    }

    fn keeps(&self, start: &Path, path: &Path) -> bool {
        let below = path.strip_prefix(start).ok().filter(|below| !self.is_for_names && *below != Path::new(""));
        let subject = below.map(Path::as_os_str).or(path.file_name()).unwrap_or_default();
        self.globs.is_match(subject) != self.is_negated
    }
}
