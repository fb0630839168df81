//! Looking through many files, on threads of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use reeve_broker::files::{self, Matches, Query};
use reeve_policy::Verdict;
use tokio_util::sync::CancellationToken;

use crate::read::{MAX_LISTED_ENTRIES, Sight};
use crate::{Error, ErrorKind, Gate, Listing, Pass, Result};

/// After this, what has been found is of more use than a longer wait.
const MAX_TIME: Duration = Duration::from_secs(30);
const MAX_MATCHES: u32 = 1000;
/// Compiling a pattern takes time and memory that grow with its length.
const MAX_PATTERN_BYTES: usize = 8 << 10;

pub struct Selection {
    pub path: String,
    pub glob: Option<String>,
    pub limit: u32,
}

struct Walk {
    selection: files::Selection,
    gate: Arc<Gate>,
    sight: Sight,
    cancel: CancellationToken,
    deadline: Instant,
}

impl Walk {
    fn is_over(&self) -> bool {
        self.cancel.is_cancelled() || Instant::now() > self.deadline
    }

    /// Whether each may be seen is still to be decided.
    fn files(&self) -> impl Iterator<Item = PathBuf> {
        let (sight, cancel, deadline) = (self.sight.clone(), self.cancel.clone(), self.deadline);
        let files = self
            .selection
            .files(move |folder| sight.has_folder(folder) && !cancel.is_cancelled() && Instant::now() <= deadline);
        files.take_while(|_| !self.is_over())
    }
}

impl Pass {
    pub async fn walk(&mut self, selection: Selection) -> Result<Listing> {
        let walk = self.start_walk(&selection, "listed", Verdict::Ask).await?;
        let limit = MAX_LISTED_ENTRIES.min(selection.limit as usize);
        in_background(move || {
            let mut found = walk
                .files()
                .filter(|path| walk.sight.has_file(path))
                .filter_map(|path| walk.gate.root.stat(&path).ok());
            let entries = found.by_ref().take(limit).collect();
            Ok(Listing { entries, truncated: found.next().is_some() || walk.is_over() })
        })
        .await
    }

    pub async fn search(&mut self, selection: Selection, query: Query) -> Result<Matches> {
        let walk = self.start_walk(&selection, "searched", Verdict::Allow).await?;
        check_length(&query.pattern)?;
        in_background(move || {
            let may_read = |path: &Path| !walk.is_over() && walk.sight.has_file(path);
            let found =
                walk.gate.root.search(walk.files(), may_read, &query, selection.limit.min(MAX_MATCHES)).map_err(
                    |error| {
                        Error::invalid(format!(
                            "The pattern is not a valid regular expression for one line. Put a backslash before \
                     any of ( ) [ ] {{ }} . * + ? that is meant literally.\n{error}"
                        ))
                    },
                )?;
            Ok(Matches { truncated: found.truncated || walk.is_over(), ..found })
        })
        .await
    }

    async fn start_walk(
        &mut self,
        Selection { path, glob, .. }: &Selection,
        outcome: &str,
        strictest: Verdict,
    ) -> Result<Walk> {
        let start = self.look(path, outcome).await?.path;
        let sight = Sight::of(self, if self.approved.contains(&start) { Verdict::Ask } else { strictest });
        glob.as_deref().map_or(Ok(()), check_length)?;
        let selection = files::Selection::new(&self.gate.workspace, start, glob.as_deref())
            .map_err(|error| Error::invalid(format!("The glob is not valid: {}.", error.kind())))?;
        Ok(Walk {
            selection,
            sight,
            gate: self.gate.clone(),
            cancel: self.cancel.clone(),
            deadline: Instant::now() + MAX_TIME,
        })
    }
}

fn check_length(pattern: &str) -> Result<()> {
    let too_long = || Error::invalid(format!("A pattern has at most {MAX_PATTERN_BYTES} bytes. Use a shorter one."));
    (pattern.len() <= MAX_PATTERN_BYTES).then_some(()).ok_or_else(too_long)
}

async fn in_background<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let failed = |error| Error::new(ErrorKind::Io, format!("The search failed: {error}."));
    tokio::task::spawn_blocking(work).await.map_err(failed)?
}
