use std::time::Duration;

use super::*;

fn document(html: &str) -> Document {
    read(html, &"https://a.example/docs/page".parse().unwrap(), Deadline::distant())
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (html, markdown) in cases {
        assert_eq!(document(html).text, *markdown, "{html}");
    }
}

#[test]
fn text_keeps_its_blocks_and_marks() {
    check(&[
        ("<h2>A <i>b</i></h2><p>c\n &amp;<b> d </b>e<p>f<br>g<b></b>", "## A *b*\n\nc & **d** e\n\nf\ng"),
        ("<ol start=9><li><p>a<li>b<ul><li>c<li>d</ul></ol>e", "9. a\n\n10. b\n    - c\n    - d\n\ne"),
        ("a<blockquote><p>b<p>c</blockquote>d", "a\n\n> b\n>\n> c\n\nd"),
        ("<ul><li><input type=checkbox checked> a<li></ul>", "- [x] a"),
        ("<dl><dt>a<dd>b<dt>c</dl>", "a\nb\nc"),
        ("<b><p>a</p><p>b</p></b>", "a\n\nb"),
        ("<math><mi>x</mi><annotation encoding='application/x-tex'>x^2</annotation></math>", "$x^2$"),
    ]);
}

#[test]
fn code_is_kept_exactly() {
    check(&[
        ("<pre><code class=language-c>a &lt; <b>b</b>\n\n\n  c\n</code></pre>", "```c\na < b\n\n\n  c\n```"),
        ("<pre><div>```</div><div>b</div><button>Copy</button></pre>", "````\n```\nb\n````"),
        ("<ul><li>a<pre>b\nc</pre></ul>", "- a\n\n  ```\n  b\n  c\n  ```"),
        ("<pre><input><code>a</code><code>b</code></pre>", "```\na\nb\n```"),
        ("<code>a_b</code> <code>`</code>", "`a_b` `` ` ``"),
    ]);
}

#[test]
fn links_lead_where_they_did() {
    check(&[
        ("<a href='../a b'>x</a> <a href=//b.example>y</a>", "[x](https://a.example/a%20b) [y](https://b.example/)"),
        ("<base href=/v2/><a href=x>x</a>", "[x](https://a.example/v2/x)"),
        ("<a href=page#b>x</a> <a href=javascript:go()>y</a><a href=/z></a>", "[x](#b) y"),
        ("<h1><a href=#a>A</a><a href=#a>¶</a></h1>", "# A"),
        ("<img alt=Plot src=/p.png><img src=/dot.gif><img alt=B src=data:,x>", "![Plot](https://a.example/p.png)![B]"),
    ]);
}

#[test]
fn tables_keep_their_columns() {
    check(&[
        (
            "<table><tr><th colspan=2>a<th>b<tr><td rowspan=2>c|<td><p>d<p>e<td><tr><td>f<td>g</table>",
            "| a | | b |\n|---|---|---|\n| c\\| | d e | |\n| | f | g |",
        ),
        ("<table><tr><td class=linenos>1<td><pre>a</pre></table>", "```\na\n```"),
        ("<table>a<tr><td>b<td>c</table>", "a\nb\nc"),
    ]);
}

#[test]
fn furniture_goes_unless_it_is_all_there_is() {
    check(&[
        ("<nav>n</nav>x<main><header>a</header><aside>b</aside></main><footer>f</footer>", "a\n\nb"),
        ("<header>h</header><div class=sidebar>s</div><p>The text<script>'<p>'</script><style>p{}</style>", "The text"),
        ("a<p hidden>b<p style='display: none'>c<p role=tabpanel hidden>d", "a\n\nd"),
        ("<svg><title/><text>s</text></svg><noscript><p>a</p></noscript>", "a"),
        ("<main>a</main><p>Much more than that", "a\n\nMuch more than that"),
        ("The text<aside class=note>a</aside><aside role=doc-tip>b</aside><aside>c</aside>", "The text\n\na\n\nb"),
        ("The text<aside class='x box--Warning'><header>a</header></aside><aside class=tooltip>b", "The text\n\na"),
        ("<nav>only</nav>", "only"),
    ]);
}

#[test]
fn an_empty_page_is_explained() {
    assert!(document("<div id=app></div><script src=a.js></script>").note.unwrap().contains("scripts"));
    let note = document("<meta http-equiv=Refresh content='0; URL=new'>").note.unwrap();
    assert!(note.ends_with("https://a.example/docs/new"));
}

#[test]
fn depth_size_and_time_are_bounded() {
    for tag in ["<div>", "<ul><li>", "<blockquote>", "<table><tr><td>", "<b>", "<code>"] {
        let text = document(&format!("{}<script>code</script>deep", tag.repeat(3000))).text;
        assert!(text.contains("deep") && !text.contains("code") && text.len() < 1000, "{tag}");
    }
    let wide = document(&format!("<table><tr>{}", "<td colspan=999 rowspan=999>a".repeat(80_000)));
    assert!(wide.text.len() < 5 << 20 && wide.note.is_some());
    let late = read(&"<p>a".repeat(9999), &"https://a.example".parse().unwrap(), Deadline::after(Duration::ZERO));
    assert!(late.text.starts_with("a\n\na") && late.note.unwrap() == CUT_NOTE);
}
