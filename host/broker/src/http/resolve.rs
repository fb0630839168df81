//! Looks a name up once, so that the address which is checked is the one which is used.

use reqwest::dns::{Addrs, Name, Resolve, Resolving};

use crate::proxy::Admits;

#[derive(Debug, thiserror::Error)]
#[error("the name leads to a private address")]
pub struct Private;

pub struct Checked(pub Admits);

impl Resolve for Checked {
    fn resolve(&self, name: Name) -> Resolving {
        let admits = self.0;
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let admitted: Vec<_> = found.filter(|address| admits(address.ip())).collect();
            if admitted.is_empty() {
                return Err(Private.into());
            }
            Ok(Box::new(admitted.into_iter()) as Addrs)
        })
    }
}

/// Whether a direct client would refuse the name. One that cannot be looked up leads nowhere.
pub async fn is_private(name: &str, admits: Admits) -> bool {
    let found = tokio::net::lookup_host((name, 0)).await;
    found.is_ok_and(|mut found| !found.any(|address| admits(address.ip())))
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;
    use std::time::Duration;

    use crate::http::{Client, Timeouts};

    #[tokio::test]
    async fn a_name_can_be_judged_without_a_connection() {
        assert!(super::is_private("localhost", |address| !address.is_loopback()).await);
        assert!(!super::is_private("localhost", |_| true).await);
    }

    #[tokio::test]
    async fn a_name_is_not_connected_to_unless_its_address_is_admitted() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url: url::Url = format!("http://localhost:{}", listener.local_addr().unwrap().port()).parse().unwrap();
        let timeouts = Timeouts { connect: Duration::from_secs(60), idle: Duration::from_secs(60) };

        let client = Client::direct(timeouts, |address| !address.is_loopback()).unwrap();
        assert!(client.send(url.clone(), &[], None).await.err().unwrap().is_private);
        assert!(listener.accept().is_err());

        listener.set_nonblocking(false).unwrap();
        let hanging_up = std::thread::spawn(move || listener.accept().is_ok());
        let client = Client::direct(timeouts, |address| address.is_ipv4()).unwrap();
        assert!(!client.send(url, &[], None).await.err().unwrap().is_private);
        assert!(hanging_up.join().unwrap());
    }
}
