//! Finds the commands in a shell script. It guesses well enough to choose a rule, and guards nothing.

/// How deep `sh -c` is followed.
const MAX_DEPTH: usize = 3;
const KEYWORDS: [&str; 9] = ["!", "{", "do", "elif", "else", "if", "then", "until", "while"];
/// Each runs the command that follows it.
const LAUNCHERS: &str = "bunx,command,env,exec,nice,nohup,npx,stdbuf,sudo,time,timeout,uvx,xargs,\
    coverage run,npm exec,pdm run,pipenv run,pnpm dlx,pnpm exec,poetry run,python -m,uv run";

pub struct Command {
    /// As written, less variables that are set for it.
    pub written: Vec<String>,
    /// From the program that does the work, named without its folder.
    pub words: Vec<String>,
    pub reads_pipe: bool,
    /// Its standard output goes to a pipe.
    pub is_piped: bool,
}

impl Command {
    pub fn program(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    pub fn is(&self, programs: &[&str]) -> bool {
        programs.contains(&self.program())
    }

    pub fn has(&self, arguments: &[&str]) -> bool {
        let is_one = |word: &String| arguments.iter().any(|it| word == it || word.split('=').next() == Some(it));
        self.words.iter().skip(1).any(is_one)
    }

    /// The first argument that is neither an option nor a toolchain.
    pub fn subcommand(&self) -> &str {
        self.words.iter().skip(1).find(|word| !word.starts_with(['-', '+'])).map_or("", String::as_str)
    }
}

pub fn commands(script: &str) -> Vec<Command> {
    let mut commands = Vec::new();
    collect(script, 0, &mut commands);
    commands
}

fn collect(script: &str, depth: usize, commands: &mut Vec<Command>) {
    let mut reads_pipe = false;
    for (text, is_piped) in split(script) {
        let mut written = shlex::split(text).unwrap_or_else(|| text.split_whitespace().map(String::from).collect());
        let lead = written.iter().take_while(|word| word.contains('=') || KEYWORDS.contains(&word.as_str())).count();
        written.drain(..lead);
        let Some(first) = written.first() else {
            reads_pipe |= is_piped;
            continue;
        };
        // These pass everything on, so the command before them writes to wherever they do.
        if let Some(writer) = commands.last_mut().filter(|_| reads_pipe && (first == "tee" || first == "cat")) {
            (writer.is_piped, reads_pipe) = (is_piped, is_piped);
            continue;
        }
        let command = Command { words: launched(&written), written, reads_pipe, is_piped };
        reads_pipe = is_piped;
        match &command.words[..] {
            [_, option, inner, ..]
                if command.is(&["bash", "sh", "zsh"]) && matches!(&**option, "-c" | "-lc" | "-ec") && !is_piped =>
            {
                if depth < MAX_DEPTH {
                    collect(inner, depth + 1, commands);
                }
            }
            _ => commands.push(command),
        }
    }
}

fn launched(mut words: &[String]) -> Vec<String> {
    while let [first, rest @ ..] = words {
        let name = first.rsplit('/').next().unwrap_or(first);
        // python3.12 and gcc-14 are python and gcc.
        let name = name.trim_end_matches(|character: char| matches!(character, '0'..='9' | '.' | '-'));
        let length = LAUNCHERS.split(',').find_map(|launcher| match launcher.split_once(' ') {
            Some((program, verb)) => (program == name && rest.first().is_some_and(|it| it == verb)).then_some(2),
            None => (launcher == name).then_some(1),
        });
        let Some(length) = length else { return [&[name.to_owned()], rest].concat() };
        let is_option = |word: &&String| word.contains('=') || word.starts_with(|it| matches!(it, '-' | '0'..='9'));
        words = &words[length + words[length..].iter().take_while(is_option).count()..];
    }
    Vec::new()
}

/// Each simple command, and whether a pipe follows it.
fn split(script: &str) -> Vec<(&str, bool)> {
    let bytes = script.as_bytes();
    let mut parts = Vec::new();
    let (mut start, mut index, mut quote, mut substitutions) = (0, 0, None, 0);
    let mut delimiter = None;
    while let Some(&byte) = bytes.get(index) {
        let before = index.checked_sub(1).map_or(b' ', |before| bytes[before]);
        let after = bytes.get(index + 1).copied().unwrap_or(b' ');
        match byte {
            b'\\' if quote != Some(b'\'') => index += 1,
            _ if quote == Some(byte) => quote = None,
            _ if quote.is_some() => {}
            b'\'' | b'"' | b'`' => quote = Some(byte),
            b'(' if substitutions > 0 || matches!(before, b'$' | b'<') => substitutions += 1,
            b')' if substitutions > 0 => substitutions -= 1,
            _ if substitutions > 0 => {}
            b'#' if before.is_ascii_whitespace() => index += script[index..].lines().next().map_or(1, str::len) - 1,
            b'<' if before == b'<' && after != b'<' && !script[..index].ends_with("<<") => {
                let word = script[index + 1..].trim_start_matches(['-', ' ', '\'', '"', '\\']);
                delimiter = word.split(|it: char| !it.is_alphanumeric() && it != '_').next();
            }
            b'&' if matches!(before, b'>' | b'<') || after == b'>' => {}
            b';' | b'&' | b'|' | b'\n' | b'(' | b')' => {
                parts.push((&script[start..index], byte == b'|' && before != b'|' && after != b'|'));
                if let Some(delimiter) = delimiter.take_if(|_| byte == b'\n') {
                    for line in script[index + 1..].split_inclusive('\n') {
                        index += line.len();
                        if line.trim() == delimiter {
                            break;
                        }
                    }
                }
                start = index + 1;
            }
            _ => {}
        }
        index += 1;
    }
    parts.push((&script[start..], false));
    parts
}
