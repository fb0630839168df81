//! PDFs, which are put together here.

use std::io::Read;

use flate2::Compression;
use flate2::read::ZlibEncoder;
use serde_json::json;

use crate::plugins::api::{Api, reply};
use crate::world::{World, assert_contains};

fn stream(keys: &str, content: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    ZlibEncoder::new(content, Compression::fast()).read_to_end(&mut packed).unwrap();
    let head = format!("<< {keys} /Filter /FlateDecode /Length {} >>\nstream\n", packed.len());
    [head.as_bytes(), &packed, b"\nendstream"].concat()
}

/// Its pages have a one-byte font `/A`, a two-byte font `/B`, and a form `/X` that draws itself.
fn pdf(pages: &[&[u8]]) -> Vec<u8> {
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 6 + 2 * page)).collect();
    let resources = "/Font << /A << /Subtype /Type1 /BaseFont /Helvetica \
        /Encoding << /BaseEncoding /WinAnsiEncoding /Differences [1 /fi] >> >> \
        /B << /Subtype /Type0 /Encoding /Identity-H /DescendantFonts [<< /DW 1000 >>] /ToUnicode 4 0 R >> >> \
        /XObject << /X 5 0 R >>";
    let table = "/CIDInit /ProcSet findresource begin 12 dict begin begincmap \
        1 begincodespacerange <0000> <FFFF> endcodespacerange \
        2 beginbfchar <0001> <4E2D> <0002> <6587> endbfchar endcmap end end";
    let mut objects: Vec<Vec<u8>> = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".into(),
        format!("<< /Type /Pages /Kids [{kids}] /MediaBox [0 0 600 800] /Resources << {resources} >> >>").into(),
        "<< /Title <FEFF00C9007400E9> >>".into(),
        stream("", table.as_bytes()),
        stream("/Subtype /Form", format!("BT /A 9 Tf (form) Tj ET {}", "/X Do ".repeat(50)).as_bytes()),
    ];
    for content in pages {
        let link = "/Annots [<< /A << /URI (https://a.example/) >> >>]";
        objects.push(format!("<< /Type /Page /Parent 2 0 R /Contents {} 0 R {link} >>", objects.len() + 2).into());
        objects.push(stream("", content));
    }
    let (mut file, mut offsets) = (b"%PDF-1.4\n".to_vec(), String::new());
    for (number, object) in (1..).zip(&objects) {
        offsets += &format!("{:010} 00000 n \n", file.len());
        file.extend([format!("{number} 0 obj\n").as_bytes(), object, b"\nendobj\n"].concat());
    }
    let (size, start) = (objects.len() + 1, file.len());
    let trailer = format!("trailer\n<< /Size {size} /Root 1 0 R /Info 3 0 R >>\nstartxref\n{start}\n%%EOF");
    [file, format!("xref\n0 {size}\n0000000000 65535 f \n{offsets}{trailer}").into()].concat()
}

#[test]
fn a_pdf_gives_its_text_and_links_by_page() {
    let file = pdf(&[
        br"BT /A 10 Tf 12 TL 50 700 Td [(The) -300 (\001r) 20 (st)] TJ (caf\351) ' 0 -40 Td (End) Tj ET",
        b"BT /B 10 Tf <00010002> Tj ET",
    ]);
    let site = Api::new(move |_, _| reply(200, "content-type: application/octet-stream", &file));
    let from = |page: u32| json!({"url": site.at("/"), "pdf_page": page});
    let [whole, second, third] = World::new().fetch_with(&[&site], &[], [from(1), from(2), from(3)]);
    let link = "Link: <https://a.example/>";
    let last = format!("[Page 2 of 2]\n中文\n{link}");
    let expected = format!("Title: Été\n\n[Page 1 of 2]\nThe first\ncafé\n\nEnd\n{link}\n\n{last}");
    assert_eq!(whole.ok().split_once('\n').unwrap().1, expected);
    assert!(second.ok().ends_with(&last) && !second.text.contains("Page 1"));
    third.fails_with("pages end at 2");
}

#[test]
fn a_pdf_that_cannot_be_read_in_full_says_why() {
    let text: &[u8] = b"BT /A 10 Tf (Sound) Tj ET";
    let (bomb, looping) = (pdf(&[&vec![b' '; 17 << 20], text]), pdf(&[b"/X Do", text]));
    let site = Api::new(move |path, _| match path {
        "/scan" => reply(200, "", pdf(&[b"0 0 9 9 re f"])),
        "/glyphs" => reply(200, "", pdf(&[b"BT /B 10 Tf <00070008> Tj ET"])),
        "/bomb" => reply(200, "", &bomb),
        "/loop" => reply(200, "", &looping),
        _ => reply(200, "", "%PDF-1.7 and nothing else"),
    });
    let [scan, glyphs, bomb, looping, damaged] = World::new().fetch(&site, ["/scan", "/glyphs", "/bomb", "/loop", "/"]);
    assert_contains(scan.ok(), "may be scans");
    assert_contains(glyphs.ok(), "fonts do not say which letters");
    assert!(bomb.ok().contains("too large") && bomb.text.contains("Sound"));
    assert!(looping.ok().contains("too large") && looping.text.contains("form"));
    damaged.fails_with("The PDF is damaged");
}
