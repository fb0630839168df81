//! `reeve plugin list`, `inspect`, `enable`, `disable`, `remove` and `publish`.

use reeve_engine::admin::{Plugins, Status, Summary};

use super::report;
use crate::exit::{Exit, Fatal, after_printing, print, print_json};
use crate::flags::Sources;
use crate::output::{self, one_line};
use crate::spinner::with_spinner;

/// `sha256:` and enough of the digest to tell builds apart.
const SHORT_DIGEST: usize = 19;

#[derive(clap::Args)]
pub struct List {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sources: Sources,
}

#[derive(clap::Args)]
pub struct Inspect {
    /// A plugin's name, or where a component is
    #[arg(value_name = "PLUGIN|FILE|URL|oci://REF")]
    plugin: String,
    /// Print a JSON object, with each tool's schema
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sources: Sources,
}

#[derive(clap::Args)]
pub struct Named {
    pub name: String,
    #[command(flatten)]
    pub sources: Sources,
}

#[derive(clap::Args)]
pub struct Publish {
    /// A plugin's name, or a component's file
    #[arg(value_name = "PLUGIN|FILE")]
    plugin: String,
    /// With no tag, it gets the plugin's version and `latest`
    #[arg(value_name = "oci://REF")]
    reference: String,
    #[command(flatten)]
    sources: Sources,
}

pub fn list(List { json, sources }: &List) -> Result<Exit, Fatal> {
    let all = Plugins::new(&sources.load(None)?).list()?;
    if *json {
        return print_json(&all);
    }
    let row = |Summary { name, version, digest, origin, kinds, status, problems, .. }: Summary| {
        let status = match status {
            Status::Granted => "granted".into(),
            Status::NotGranted => "not granted".into(),
            Status::Disabled => "disabled".into(),
            Status::Unusable => problems.join("; "),
        };
        [name, version, kinds.join(", "), origin.into(), digest[..SHORT_DIGEST].into(), status]
            .map(|cell| one_line(&cell))
    };
    let heading = ["NAME", "VERSION", "KIND", "ORIGIN", "DIGEST", "IN THIS WORKSPACE"].map(String::from);
    print(&output::table([heading].into_iter().chain(all.into_iter().map(row))))
}

pub fn inspect(Inspect { plugin, json, sources }: &Inspect) -> Result<Exit, Fatal> {
    let report = Plugins::new(&sources.load(None)?).inspect(plugin)?;
    after_printing(if *json { output::json(&report) } else { output::text(&report::describe(&report)) })
        .map(|()| Exit::Done)
}

pub fn set_disabled(Named { name, sources }: &Named, disabled: bool) -> Result<Exit, Fatal> {
    Plugins::new(&sources.load(None)?).set_disabled(name, disabled)?;
    print(&format!("{name} is {}.", if disabled { "off in every workspace" } else { "on wherever it is granted" }))
}

pub fn remove(Named { name, sources }: &Named) -> Result<Exit, Fatal> {
    let config = sources.load(None)?;
    Plugins::new(&config).remove(name)?;
    // The next plugin of this name would be offered them.
    if !config.values(Some(&format!("plugins.{name}"))).unwrap_or_default().is_empty() {
        output::warning(&format!("its settings are still there; `reeve config unset plugins.{name}` removes them"));
    }
    print(&format!("Removed {name}."))
}

pub fn publish(Publish { plugin, reference, sources }: &Publish) -> Result<Exit, Fatal> {
    let config = sources.load(None)?;
    let (reference, digest) = with_spinner("Publishing", || Plugins::new(&config).publish(plugin, reference))?;
    print(&format!("Published. To install it:\n  reeve plugin install {reference} --sha256 {digest}"))
}
