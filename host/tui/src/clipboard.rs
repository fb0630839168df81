//! The clipboard, through the desktop's own programs and through the terminal.

use std::process::Stdio;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::time::timeout;

/// The program that holds the clipboard may hang.
const PATIENCE: Duration = Duration::from_secs(5);

/// Each with the variable that says that its desktop is there.
type Programs<const N: usize> = [(&'static str, &'static [&'static str]); N];

const COPIERS: Programs<3> = [
    ("WAYLAND_DISPLAY", &["wl-copy"]),
    ("DISPLAY", &["xclip", "-selection", "clipboard"]),
    ("DISPLAY", &["xsel", "--clipboard", "--input"]),
];
const IMAGE_READERS: Programs<2> = [
    ("WAYLAND_DISPLAY", &["wl-paste", "--type", "image"]),
    ("DISPLAY", &["xclip", "-selection", "clipboard", "-target", "image/png", "-out"]),
];

fn usable<const N: usize>(programs: Programs<N>) -> impl Iterator<Item = Command> {
    programs.into_iter().filter(|(variable, _)| std::env::var_os(variable).is_some()).map(|(_, argv)| {
        let mut command = Command::new(argv[0]);
        command.args(&argv[1..]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true);
        command
    })
}

/// Says whether a program took it.
pub async fn copy(text: &str) -> bool {
    for mut command in usable(COPIERS) {
        let copying = async {
            let mut child = command.stdin(Stdio::piped()).spawn().ok()?;
            child.stdin.take()?.write_all(text.as_bytes()).await.ok()?;
            child.wait().await.ok().filter(|status| status.success())
        };
        if let Ok(Some(_)) = timeout(PATIENCE, copying).await {
            return true;
        }
    }
    false
}

/// What asks a terminal to copy, which works over SSH too. It does not answer.
pub fn request(text: &str) -> String {
    format!("\x1b]52;c;{}\x07", STANDARD.encode(text))
}

pub async fn image() -> Option<Vec<u8>> {
    for mut command in usable(IMAGE_READERS) {
        if let Ok(Ok(output)) = timeout(PATIENCE, command.output()).await
            && output.status.success()
            && !output.stdout.is_empty()
        {
            return Some(output.stdout);
        }
    }
    None
}
