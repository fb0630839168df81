//! What `web_fetch` makes of each kind of response.

use std::io::Cursor;
use std::sync::{Arc, Barrier};

use serde_json::json;

use super::{RESULT_BYTES, gzip, html, next_offset};
use crate::plugins::api::{Api, reply};
use crate::world::{World, assert_contains};

fn long_page() -> String {
    (0..3000).map(|number| format!("<p id=p{number}>Paragraph {number} is 长.")).collect()
}

#[test]
fn a_page_becomes_markdown_with_links_from_where_redirects_led() {
    let site = Api::new(|path, _| match path {
        "/old" => reply(301, "location: /v2/guide/", ""),
        _ => html(
            "<title>The guide</title><style>p{}</style><nav><a href=/>Home</a></nav><h1>Guide</h1>\
             <p>See <a href=../api>the API</a>, which has all of the keys that a plugin can set, and more.\
             <script>track()</script><pre class=language-sh>a &amp;&amp;\n  b</pre>\
             <table><tr><th>Key<th>Default<tr><td><code>x</code><td>1</table><footer>Legal</footer>",
        ),
    });
    let [page] = World::new().fetch(&site, ["/old"]);
    let url = &site.url;
    assert_eq!(
        page.ok(),
        format!(
            "URL: {url}/old\nRedirected to: {url}/v2/guide/\nTitle: The guide\n\n# Guide\n\n\
             See [the API]({url}/v2/api), which has all of the keys that a plugin can set, and more.\n\n\
             ```sh\na &&\n  b\n```\n\n| Key | Default |\n|---|---|\n| `x` | 1 |"
        )
    );
}

#[test]
fn charsets_and_compression_are_undone_and_other_text_is_left_as_it_is() {
    const JSON: &str = "{\"a\":  \"<b>é</b>\"}";
    let site = Api::new(|path, _| match path {
        "/gbk" => reply(200, "content-type: text/html; charset=GBK", b"<p>\xd6\xd0\xce\xc4"),
        "/sjis" => html(b"<meta charset=Shift_JIS><p>\x93\xfa\x96\x7b"),
        "/bom" => reply(200, "content-type: text/plain; charset=utf-8", b"\xff\xfe\xe9\x00"),
        "/legacy" => html(b"<p>\x93caf\xe9\x94"),
        "/gzip" => reply(200, "content-type: text/html\r\ncontent-encoding: gzip", gzip(b"<h1>Packed</h1>")),
        "/br" => reply(200, "content-encoding: br", b"\x0b\x02\x80hello\x03"),
        "/json" => reply(200, "content-type: application/json", JSON),
        _ => reply(200, "content-type: text/plain", "<p>  as\n\n\n it is"),
    });
    let mut world = World::new();
    let pages = world.fetch(&site, ["/gbk", "/sjis", "/bom", "/legacy", "/gzip", "/br", "/json", "/plain"]);
    assert_eq!(
        pages.each_ref().map(|page| page.ok().split_once("\n\n").unwrap().1),
        ["中文", "日本", "é", "“café”", "# Packed", "hello", JSON, "<p>  as\n\n\n it is"]
    );
    let [source] = world.fetch_with(&[&site], &[], [json!({"url": site.at("/gzip"), "raw": true})]);
    assert!(source.ok().ends_with("<h1>Packed</h1>"));
}

#[test]
fn an_image_is_shown_and_a_binary_is_described() {
    let mut png = Cursor::new(Vec::new());
    image::RgbImage::new(4, 4).write_to(&mut png, image::ImageFormat::Png).unwrap();
    let site = Api::new(move |path, _| match path {
        "/picture" => reply(200, "", png.get_ref()),
        _ => reply(200, "content-type: application/zip", b"PK\x03\x04\0\0"),
    });
    let mut world = World::new();
    let [binary, picture] = world.fetch(&site, ["/archive", "/picture"]);
    assert_contains(binary.ok(), "a binary file (application/zip, 6 bytes)");
    assert_contains(picture.ok(), "It is an image.");
    assert_contains(&world.last_request().json().to_string(), "data:image/png;base64,");
}

#[test]
fn urls_may_come_as_a_string() {
    let site = Api::new(|path, _| html(format!("Page {path}")));
    let (a, b) = (site.at("/a"), site.at("/b"));
    let calls = [json!({"urls": a}), json!({"urls": json!([a, b]).to_string()})];
    let [one, both] = World::new().fetch_with(&[&site], &[], calls);
    assert_contains(one.ok(), "Page /a");
    assert_contains(both.ok(), "Page /a");
    assert_contains(both.ok(), "Page /b");
}

#[test]
fn five_urls_are_under_way_together_and_a_failure_spoils_no_other() {
    // None answers until all four have their requests.
    let all_asked = Arc::new(Barrier::new(4));
    let broken_off = b"HTTP/1.1 200 X\r\ncontent-length: 99\r\n\r\nhalf".to_vec();
    let [long, missing, broken, short] = [html(long_page()), reply(404, "", "No such page"), broken_off, html("Short")]
        .map(|response| {
            let all_asked = all_asked.clone();
            Api::new(move |_, _| {
                all_asked.wait();
                response.clone()
            })
        });
    let unnamed = Api::saying("private");
    let urls = [&long, &missing, &unnamed, &broken, &short].map(|server| server.at("/"));
    let [result] = World::new().fetch_with(&[&long, &missing, &broken, &short], &[], [json!({"urls": urls})]);
    let sections: Vec<&str> = result.ok().split("\n\n---\n\n").collect();
    let expected = ["Continue with offset=", "status 404.\nNo such page", "was refused", "broke off", "Short"];
    assert_eq!(sections.len(), 5);
    for ((section, url), expected) in sections.iter().zip(&urls).zip(expected) {
        assert!(section.starts_with(&format!("URL: {url}\n")), "{section}");
        assert_contains(section, expected);
    }
    assert_contains(&result.text, "the address is private");
    assert!((25 << 10..=RESULT_BYTES).contains(&result.text.len()) && unnamed.requests().is_empty());
}

#[test]
fn a_long_page_is_read_in_parts_that_leave_nothing_out() {
    let (site, mut world) = (Api::new(|_, _| html(long_page())), World::new());
    let (mut seen, mut next) = (Vec::new(), Some(0));
    while let Some(offset) = next {
        let [part] = world.fetch_with(&[&site], &[], [json!({"url": site.at("/"), "offset": offset})]);
        assert!(part.ok().len() <= RESULT_BYTES);
        seen.extend(part.text.lines().filter(|line| line.starts_with("Paragraph")).map(String::from));
        next = next_offset(&part.text);
    }
    assert_eq!(seen, (0..3000).map(|number| format!("Paragraph {number} is 长.")).collect::<Vec<_>>());
    assert_eq!(site.requests().len(), 1);
}

#[test]
fn find_and_a_fragment_go_straight_to_a_place() {
    let site = Api::new(|_, _| html(long_page()));
    let find = |text: &str| json!({"url": site.at("/"), "find": text});
    let [one, many, none, fragment, beyond] = World::new().fetch_with(
        &[&site],
        &[],
        [
            find("paragraph 2500 IS"),
            find("长"),
            find("absent"),
            json!({"url": site.at("/#p2900")}),
            json!({"url": site.at("/"), "offset": 999_999}),
        ],
    );
    for expected in ["[offset ", "Paragraph 2499 is", "Paragraph 2501 is", "[1 match in"] {
        assert_contains(one.ok(), expected);
    }
    assert!(one.text.len() < 1000 && many.text.len() <= RESULT_BYTES);
    assert!(many.ok().contains("[3000 matches") && next_offset(&many.text).is_some());
    assert_contains(none.ok(), "No match");
    assert!(fragment.ok().contains("Paragraph 2900 is") && !fragment.text.contains("Paragraph 2899 is"));
    beyond.fails_with("Use an offset below that");
}

#[test]
fn huge_deep_and_explosive_pages_give_a_bounded_result() {
    let bomb = gzip(&vec![b'a'; 1 << 20]).repeat(1000);
    let site = Api::new(move |path, _| match path {
        "/deep" => html(format!("start{}", "<div><b><ul><li>x".repeat(200_000))),
        "/links" => html(format!("<base href=/{}/>start{}", "b".repeat(1900), "<a href=x>x</a>".repeat(200_000))),
        "/bomb" => reply(200, "content-encoding: gzip", &bomb),
        _ => html(format!("start{}", "<p>x".repeat(10 << 20))),
    });
    let mut world = World::new();
    let urls = ["/huge", "/deep", "/links", "/bomb", "/huger"].map(|path| site.at(path));
    let [together, alone] = world.fetch_with(&[&site], &[], [json!({"urls": urls}), json!({"url": urls[0]})]);
    assert!(together.ok().len() <= RESULT_BYTES && alone.ok().len() <= RESULT_BYTES);
    assert_eq!(together.text.matches("[Only the start of it could be read.]").count(), 5, "{}", together.text);
    assert_eq!(together.text.matches("\n\nstart").count(), 4);
}

#[test]
fn the_user_agent_is_reeves_unless_it_is_set() {
    let (site, mut world) = (Api::saying("hello"), World::new());
    world.fetch(&site, ["/"]);
    world.configure("plugins.web-fetch.user_agent = 'Robot/2 (docs)'");
    world.fetch(&site, ["/"]);
    assert_contains(&site.requests()[0], "user-agent: reeve/");
    assert_contains(&site.requests()[1], "user-agent: Robot/2 (docs)\r\n");
    assert!(!site.requests()[1].contains("reeve"));
}

#[test]
fn wrong_arguments_are_told_the_fix() {
    let site = Api::saying("hello");
    let six: Vec<String> = (0..6).map(|number| site.at(&format!("/{number}"))).collect();
    let calls = [json!({}), json!({"urls": six}), json!({"url": "file:///a.txt"}), json!({"url": "http://"})];
    let outcomes = World::new().fetch_with(&[&site], &[], calls);
    for (outcome, fix) in outcomes.iter().zip(["Give `url`", "at most 5 URLs", "Use file_read", "not a URL"]) {
        outcome.fails_with(fix);
    }
    assert!(site.requests().is_empty());
}
