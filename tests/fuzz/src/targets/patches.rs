//! Reading patches, and applying them.

use crate::patch::{Line, Mark};
use crate::{parse, placeholder, text};

/// Any text as a patch. It means the same with CRLF, and changes only as many lines as it says.
pub fn written(input: &[u8]) -> bool {
    let patch = String::from_utf8_lossy(input);
    let sections = parse::sections(&patch);
    if !patch.contains('\r') && patch.ends_with('\n') {
        assert_eq!(format!("{:?}", parse::sections(&patch.replace('\n', "\r\n"))), format!("{sections:?}"));
    }
    for section in sections.iter().flatten() {
        placeholder::find(&section.path, &section.hunks, |_| false);
        let count = |mark| section.lines().filter(|line| line.mark == mark).count();
        let old: String = section.hunks.iter().flat_map(|hunk| hunk.old()).flat_map(|line| [line.raw, "\n"]).collect();
        // The patch's own text is a file in which there are near misses.
        for file in [old.clone(), old.repeat(2), old.replace(' ', "\t"), format!("{patch}\n")] {
            let Ok(patched) = text::patch(&file, &section.hunks) else { continue };
            if !section.lines().any(|line: &Line| line.is_unterminated) {
                let [before, after] = [&file, &patched.text].map(|text| text.matches('\n').count());
                assert_eq!(after + count(Mark::Removed), before + count(Mark::Added), "{file:?}");
            }
        }
    }
    sections.is_ok()
}

/// Any text as a diff with all its context: `-` and `+` mark lines, and the rest are common. In either format, it
/// turns the old text into the new.
pub fn derived(input: &[u8]) -> bool {
    let source = String::from_utf8_lossy(input).replace('\r', "");
    let marked = |line: &str| format!("{}{line}\n", if line.starts_with(['-', '+']) { "" } else { " " });
    let lines: Vec<String> = source.lines().map(marked).collect();
    let [old, new] = ['+', '-']
        .map(|other| lines.iter().filter(|line| !line.starts_with(other)).map(|line| &line[1..]).collect::<String>());
    // Such a pair is read as the names of a file.
    let has_names = lines.windows(2).any(|pair| pair[0].starts_with("--- ") && pair[1].starts_with("+++ "));
    if old.is_empty() || old == new || has_names {
        return false;
    }
    let (body, [removed, added]) = (lines.concat(), [&old, &new].map(|text| text.matches('\n').count()));
    for patch in [
        format!("--- a/file\n+++ b/file\n@@ -1,{removed} +1,{added} @@\n{body}"),
        format!("*** Begin Patch\n*** Update File: file\n@@\n{body}*** End Patch\n"),
    ] {
        let sections = parse::sections(&patch).unwrap_or_else(|error| panic!("{error}\n{patch}"));
        let [section] = &sections[..] else { panic!("{sections:?}") };
        assert_eq!(text::patch(&old, &section.hunks).map(|patched| patched.text), Ok(new.clone()), "{patch}");
    }
    true
}
