//! A web server on loopback, which also plays the user's own proxy.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub struct Site {
    pub address: SocketAddr,
    pages: Arc<Mutex<HashMap<String, Vec<u8>>>>,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Site {
    /// At `127.0.0.last`.
    pub fn at(last: u8) -> Self {
        let listener = TcpListener::bind(SocketAddr::from(([127, 0, 0, last], 0))).unwrap();
        let site = Self { address: listener.local_addr().unwrap(), pages: Arc::default(), heads: Arc::default() };
        site.serve("/", "welcome");
        let serving = site.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let serving = serving.clone();
                std::thread::spawn(move || serving.answer(&client));
            }
        });
        site
    }

    pub fn serve(&self, path: &str, content: impl Into<Vec<u8>>) {
        self.pages.lock().unwrap().insert(path.into(), content.into());
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The head of each request, and an empty one for a connection that sent none.
    pub fn heads(&self) -> Vec<String> {
        self.heads.lock().unwrap().clone()
    }

    fn answer(&self, mut client: &TcpStream) {
        let lines = BufReader::new(client).lines().map_while(Result::ok);
        let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
        self.heads.lock().unwrap().push(head.clone());
        if head.starts_with("CONNECT ") {
            let _ = client.write_all(b"HTTP/1.1 200 OK\r\n\r\n");
            return self.answer(client);
        }
        let page = self.pages.lock().unwrap().get(head.split(' ').nth(1).unwrap_or_default()).cloned();
        let (status, body) = page.map_or(("404 Not Found", Vec::new()), |page| ("200 OK", page));
        let start = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
        let _ = client.write_all(&[start.as_bytes(), &body].concat());
    }
}
