//! The replies that stand in for the network.

use reeve_engine::admin::{CannedReply, HttpRequest};
use url::Url;

use super::file::Exchange;

#[derive(Default)]
pub struct Network {
    pub unused: Vec<Exchange>,
    pub faults: Vec<String>,
}

impl Network {
    pub fn answer(&mut self, request: &HttpRequest) -> Result<CannedReply, String> {
        let Some(at) = self.unused.iter().position(|exchange| exchange.is_for(request)) else {
            self.faults.push(format!("no [[case.http]] is left for {} {}", request.method, request.url));
            return Err("the test has no reply for it".into());
        };
        let exchange = self.unused.remove(at);
        self.faults.extend(exchange.faults_in(&request.headers, &request.body));
        Ok(exchange.reply())
    }

    pub fn finish(self) -> impl Iterator<Item = String> {
        self.faults.into_iter().chain(self.unused.into_iter().map(|exchange| {
            format!("{} {} was never requested", exchange.method.as_deref().unwrap_or("GET"), exchange.url)
        }))
    }
}

impl Exchange {
    fn is_for(&self, request: &HttpRequest) -> bool {
        let is_same = |url: Url| {
            let has_query = url.query_pairs().all(|pair| request.url.query_pairs().any(|sent| sent == pair));
            url.origin() == request.url.origin() && url.path() == request.url.path() && has_query
        };
        self.method.as_deref().unwrap_or("GET").eq_ignore_ascii_case(&request.method)
            && self.url.parse().is_ok_and(is_same)
    }

    pub fn faults_in(&self, headers: &[(String, String)], body: &[u8]) -> Vec<String> {
        let (mut faults, body) = (Vec::new(), String::from_utf8_lossy(body));
        for (name, expected) in &self.expect.headers {
            let sent =
                headers.iter().find(|(sent, _)| sent.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str());
            faults.extend(super::differs(&format!("the request's header {name}"), sent, expected));
        }
        faults.extend(self.expect.body.iter().filter_map(|part| super::lacks("the request's body", &body, part)));
        faults
    }

    pub fn reply(&self) -> CannedReply {
        let mut headers: Vec<_> =
            self.headers.iter().map(|(name, value)| (name.to_ascii_lowercase(), value.clone())).collect();
        if self.json.is_some() && headers.iter().all(|(name, _)| name != "content-type") {
            headers.push(("content-type".into(), "application/json".into()));
        }
        let json = self.json.as_ref().map(|json| json.to_string().into_bytes());
        let body = json.or(self.body.as_ref().map(|body| body.bytes().into())).unwrap_or_default();
        CannedReply { status: self.status.unwrap_or(200), headers, body: body.into() }
    }
}
