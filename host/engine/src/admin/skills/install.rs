//! Putting skills in the user's home or the workspace, and taking them away.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use reeve_knowledge::skills::{Content, Document, Library, MAIN_FILE, OnDisk, folders_in, main_file};

use super::{SkillStatus, Skills};
use crate::Error;
use crate::admin::{Plugins, plugins};

/// More than these is a whole project, named by mistake.
const MAX_FILES: usize = 2000;
const MAX_MAIN_BYTES: u64 = 1 << 20;
const USUAL_PARTS: [&str; 3] = ["assets", "references", "scripts"];

pub struct InstalledSkill {
    pub name: String,
    pub folder: PathBuf,
    pub warnings: Vec<String>,
}

/// A skill on its way in.
struct Parcel {
    document: Document,
    files: Vec<(PathBuf, Bytes)>,
}

enum Bytes {
    InFile(PathBuf),
    Here(Vec<u8>),
}

impl Skills<'_> {
    /// `source` is a folder, a `SKILL.md` by its path or URL, or a built-in skill's name.
    pub fn install(&self, source: &str, is_for_project: bool, may_replace: bool) -> Result<InstalledSkill, Error> {
        let shown = plugins::shown(source);
        let Parcel { document: Document { name, notes, .. }, files } =
            self.fetch(source).map_err(|problem| Error::Setup(format!("{shown} cannot be installed: {problem}")))?;
        self.config.home().create();
        let root = self.roots(is_for_project)?.swap_remove(0);
        let folder = root.join(&name);
        let is_taken = folder.symlink_metadata().is_ok();
        if is_taken && !may_replace {
            let folder = folder.display();
            return Err(Error::Setup(format!(
                "{folder} exists already; to replace it and lose any edits, add --force"
            )));
        }
        let is_within = |place: &Path| folder.canonicalize().is_ok_and(|old| place.starts_with(old));
        if Path::new(source).canonicalize().is_ok_and(|place| is_within(&place)) && !folder.is_symlink() {
            return Err(Error::Setup(format!("{shown} is installed already, and cannot replace itself")));
        }
        put(&root, &folder, files, is_taken)
            .map_err(|error| Error::Setup(format!("cannot write to {}: {error}", root.display())))?;

        let place = self.authority.display(&folder);
        let own = self.list().into_iter().find(|skill| skill.place == place && skill.status != SkillStatus::Available);
        let unused = own.and_then(|own| own.problem).map(|problem| format!("it is not in use here: {problem}"));
        Ok(InstalledSkill { name, folder, warnings: notes.into_iter().chain(unused).collect() })
    }

    /// Gives the folder that is gone. Of a link, only the link goes.
    pub fn remove(&self, name: &str, is_for_project: bool) -> Result<PathBuf, Error> {
        let goes_by =
            |folder: &PathBuf| OnDisk::open(folder).and_then(|disk| disk.document()).is_ok_and(|it| it.name == name);
        // The other folders are shared with other programs, or may hold a project's code.
        let root = self.roots(is_for_project)?.swap_remove(0);
        let (own, others): (Vec<_>, Vec<_>) = folders_in(&root).into_iter().partition(|folder| folder.ends_with(name));
        let mut found = if own.is_empty() { others.into_iter().filter(goes_by).collect() } else { own };
        if found.len() > 1 {
            return Err(Error::Setup(format!(
                "several skills in {} are named {name}; give a folder's name",
                root.display()
            )));
        }
        let Some(folder) = found.pop() else {
            let origin =
                self.list().into_iter().find(|skill| skill.name == name).map(|skill| (skill.origin, skill.place));
            return Err(Error::Setup(match origin {
                Some((origin @ ("workspace" | "user"), place)) if is_for_project == (origin == "workspace") => {
                    format!("{name} is in {place}, where Reeve installs nothing; delete that folder yourself")
                }
                Some(("workspace", place)) => format!("{name} is the workspace's, in {place}; add --project"),
                Some(("user", place)) => format!("{name} is your own, in {place}; leave out --project"),
                Some(("plugin", place)) => format!("{name} comes with {place}; `reeve revoke` turns that off"),
                Some(("system", _)) => format!("{name} is the administrator's; one of your own of that name would win"),
                Some(_) => format!("{name} is built in, and you have no copy of it"),
                None => format!("there is no skill {name}; `reeve skills list` shows the names"),
            }));
        };
        let failed = |error| Error::Setup(format!("{} cannot be removed: {error}", folder.display()));
        fs::remove_dir_all(&folder).map_err(failed).map(|()| folder.clone())
    }

    /// A repository's link must not have files written or removed elsewhere.
    fn roots(&self, is_for_project: bool) -> Result<Vec<PathBuf>, Error> {
        if !is_for_project {
            return Ok(self.config.skill_roots().user);
        }
        let roots = self.config.skill_roots().workspace;
        let is_outside = |root: &&PathBuf| {
            let existing = root.ancestors().find(|folder| folder.symlink_metadata().is_ok());
            !existing
                .and_then(|folder| folder.canonicalize().ok())
                .is_some_and(|place| place.starts_with(self.authority.workspace()))
        };
        match roots.iter().find(is_outside) {
            Some(root) => Err(Error::Setup(format!("{} leads out of the workspace; remove that link", root.display()))),
            None => Ok(roots),
        }
    }

    fn fetch(&self, source: &str) -> Result<Parcel, String> {
        let path = Path::new(source);
        if source.starts_with("git@")
            || (source.contains("://") && !source.split('?').any(|part| part.ends_with(".md")))
        {
            return Err(format!(
                "only the URL of a {MAIN_FILE} itself can be fetched; clone a repository, and give the skill's folder"
            ));
        }
        if source.contains("://") {
            let bytes = Plugins::new(self.config).transfers().download(source, MAX_MAIN_BYTES, false)?;
            return lone(bytes, source.rsplit('/').nth(1));
        }
        // Reeve's own repository has a folder of each of these names.
        if let Some(skill) = Library::shipped().find(|skill| skill.name() == source && main_file(path).is_none())
            && let Content::Shipped(shipped) = skill.content
        {
            let files = shipped.paths().filter_map(|path| Some((path.into(), Bytes::Here(shipped.file(path)?))));
            return Ok(Parcel { files: files.collect(), document: skill.document });
        }
        let resolved = path.canonicalize().map_err(|error| {
            let names: Vec<String> = Library::shipped().map(|skill| skill.document.name).collect();
            format!("{error}; give a skill's folder, a {MAIN_FILE}, or one of {}", names.join(", "))
        })?;
        if resolved.is_dir() {
            return whole(&resolved);
        }
        let mut bytes = Vec::new();
        let read = fs::File::open(&resolved).and_then(|file| file.take(MAX_MAIN_BYTES + 1).read_to_end(&mut bytes));
        read.map_err(|error| error.to_string())?;
        let folder = resolved.parent().filter(|_| resolved.ends_with(MAIN_FILE));
        let mut parcel = lone(bytes, folder.and_then(Path::file_name).and_then(|name| name.to_str()))?;
        let parts = USUAL_PARTS.iter().filter(|part| folder.is_some_and(|folder| folder.join(part).is_dir()));
        parcel.document.notes.extend(parts.map(|part| format!("{part}/ is left out; to have it too, give the folder")));
        Ok(parcel)
    }
}

/// What lies beside a `SKILL.md` may be anything, as in a folder of downloads.
fn lone(bytes: Vec<u8>, folder: Option<&str>) -> Result<Parcel, String> {
    if bytes.len() as u64 > MAX_MAIN_BYTES {
        return Err(format!("it is over {} MiB", MAX_MAIN_BYTES >> 20));
    }
    Ok(Parcel {
        document: renamed(Document::parse(&bytes, folder)?),
        files: vec![(MAIN_FILE.into(), Bytes::Here(bytes))],
    })
}

fn whole(folder: &Path) -> Result<Parcel, String> {
    if main_file(folder).is_none() {
        let inner = [folder.into(), folder.join("skills")].map(|root| folders_in(&root)).concat();
        let inner: Vec<String> = inner.iter().map(|skill| skill.display().to_string()).collect();
        let advice = if inner.is_empty() { String::new() } else { format!("; give one of\n  {}", inner.join("\n  ")) };
        return Err(format!("it has no {MAIN_FILE}{advice}"));
    }
    let disk = OnDisk::open(folder)?;
    let (mut document, walked) = (renamed(disk.document()?), disk.walk(MAX_FILES));
    if walked.is_cut {
        return Err(format!("it has over {MAX_FILES} files, or a circle of links; give the skill's own folder"));
    }
    document
        .notes
        .extend(walked.strays.iter().map(|path| format!("{} leads out of it, and is left out", path.display())));
    Ok(Parcel { document, files: walked.files.into_iter().map(|(path, place)| (path, Bytes::InFile(place))).collect() })
}

/// Its new folder has its name, which settles any note about the old one.
fn renamed(mut document: Document) -> Document {
    document.notes.retain(|note| *note != Document::misplaced(&document.name));
    document
}

/// A failure leaves what was there, and no session sees half a skill.
fn put(root: &Path, folder: &Path, files: Vec<(PathBuf, Bytes)>, is_taken: bool) -> io::Result<()> {
    fs::create_dir_all(root)?;
    let stage = tempfile::Builder::new().prefix(".new-").tempdir_in(root)?;
    let (new, old) = (stage.path().join("new"), stage.path().join("old"));
    for (path, bytes) in files {
        let target = new.join(path);
        fs::create_dir_all(target.with_file_name(""))?;
        match bytes {
            Bytes::InFile(source) => fs::copy(source, target).map(drop)?,
            Bytes::Here(bytes) => fs::write(target, bytes)?,
        }
    }
    if is_taken {
        fs::rename(folder, &old)?;
    }
    fs::rename(new, folder).inspect_err(|_| _ = fs::rename(&old, folder))
}
