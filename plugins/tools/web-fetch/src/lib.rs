//! `web_fetch`: up to five URLs, each made into text of which one window is shown.

mod cache;
mod charset;
mod clock;
mod compression;
mod document;
mod fetch;
mod find;
mod html;
mod pdf;
mod report;
mod window;

use reeve_plugin::{Arguments, Error, Output, Result};
use url::Url;

use crate::document::Manner;
use crate::report::View;

const MAX_URLS: usize = 5;
const MAX_FIND_BYTES: usize = 200;

#[derive(Arguments)]
struct Fetch {
    /// An http or https URL.
    url: Option<String>,
    /// Up to five, fetched together.
    urls: Option<Vec<String>>,
    /// Where in the text to start, as an earlier result gave it.
    offset: Option<usize>,
    /// Show only the places that have this text, in any case.
    find: Option<String>,
    /// The first page of a PDF to read.
    pdf_page: Option<usize>,
    /// Give HTML as its source.
    raw: Option<bool>,
    /// Fetch again, even if there is a recent copy.
    refresh: Option<bool>,
}

fn web_fetch(arguments: Fetch) -> Result<Output> {
    let mut written: Vec<&str> = Vec::new();
    for url in arguments.url.iter().chain(arguments.urls.iter().flatten()).map(|url| url.trim()) {
        if !url.is_empty() && !written.contains(&url) {
            written.push(url);
        }
        if written.len() > MAX_URLS {
            return Err(Error::new(format!("One call takes at most {MAX_URLS} URLs. Make several calls.")));
        }
    }
    if written.is_empty() {
        return Err(Error::new("Give `url`, or a list as `urls`."));
    }
    let find = arguments.find.as_deref().map(str::trim).filter(|find| !find.is_empty());
    if find.is_some_and(|find| find.len() > MAX_FIND_BYTES) {
        return Err(Error::new(format!("`find` has at most {MAX_FIND_BYTES} bytes. Give a few words.")));
    }
    let manner = Manner { is_raw: arguments.raw == Some(true), first_page: arguments.pdf_page.unwrap_or(1).max(1) };
    let view = View { offset: arguments.offset.unwrap_or(0), find, manner };
    let wish = match arguments.refresh {
        Some(true) => fetch::Wish::Anew,
        _ if view.offset > 0 || find.is_some() => fetch::Wish::AsBefore,
        _ => fetch::Wish::Fresh,
    };
    let urls: Vec<Result<Url>> = written.iter().map(|url| address(url)).collect();
    Ok(report::output(&written, fetch::all(urls, manner, wish)?, &view))
}

fn address(written: &str) -> Result<Url> {
    let url = match Url::parse(written) {
        Err(url::ParseError::RelativeUrlWithoutBase) if !written.starts_with(['/', '.', '#']) => {
            Url::parse(&format!("https://{written}"))
        }
        parsed => parsed,
    };
    match url {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(url) if url.scheme() == "file" => Err(Error::new("That is a local file. Use file_read.")),
        Ok(_) => Err(Error::new("Only a URL that begins with http:// or https:// can be fetched.")),
        Err(error) => Err(Error::new(format!("That is not a URL ({error}). Give one such as https://host/path."))),
    }
}

reeve_plugin::export_tools!(web_fetch);

#[cfg(test)]
mod tests {
    use super::address;

    #[test]
    fn an_address_is_completed_or_refused_with_the_reason() {
        assert_eq!(address("a.example/x y").unwrap().as_str(), "https://a.example/x%20y");
        assert_eq!(address("HTTP://Bücher.example").unwrap().as_str(), "http://xn--bcher-kva.example/");
        for (written, reason) in [("file:///a", "file_read"), ("ftp://a.example", "http://"), ("/a", "not a URL")] {
            assert!(address(written).unwrap_err().to_string().contains(reason), "{written}");
        }
    }
}
