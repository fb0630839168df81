//! `reeve inspect trace --html` and `--web`.

use std::path::PathBuf;

use reeve_report::page::{self, Feed, Server};
use reeve_report::trace::Tracer;

use crate::exit::{Exit, Fatal};
use crate::{output, threads};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Write a web page that needs no other file
    #[arg(long, value_name = "FILE", conflicts_with = "web")]
    html: Option<PathBuf>,
    /// Serve that page to this machine, and follow the session as it goes on
    #[arg(long)]
    web: bool,
    /// The port for --web [default: any free one]
    #[arg(long, requires = "web", conflicts_with = "html")]
    port: Option<u16>,
}

impl Arguments {
    pub fn is_wanted(&self) -> bool {
        self.html.is_some() || self.web
    }
}

pub fn run(arguments: &Arguments, tracer: Tracer, turn: Option<u32>) -> Result<Exit, Fatal> {
    let feed = Feed::open(tracer, turn).map_err(|error| match error {
        page::Error::Trace(error) => error.into(),
        page::Error::Json(_) => Fatal::failed(error),
    })?;
    match &arguments.html {
        Some(path) => super::save(path, page::saved(&feed).as_bytes()).map(|()| Exit::Done),
        None => serve(feed, arguments.port.unwrap_or(0)),
    }
}

fn serve(feed: Feed, port: u16) -> Result<Exit, Fatal> {
    threads::serve(|stop| async move {
        let unbound = |error| format!("cannot listen on port {port}: {error}; choose another with --port");
        let server = Server::bind(feed, port).await.map_err(unbound)?;
        // No browser is started, since every user of the machine could read the token in its arguments.
        output::text(&server.url()).map_err(|error| format!("cannot write the output: {error}"))?;
        output::note(output::GOOD, "serving: ", "whoever has this address can read the session. Ctrl-C stops it.");
        stop.run_until_cancelled(server.run()).await;
        Ok(())
    })
}
