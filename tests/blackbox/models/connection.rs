//! Addresses, timeouts, proxies and certificates.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use scripted_model::{Reply, Server};

use super::{answering, list, with};
use crate::world::{Run, World};

#[test]
fn a_server_that_has_no_version_in_its_paths_is_found_once() {
    let missing = |message| Reply::error(404, message);
    let world = World::playing([
        missing("no"),
        list(),
        Reply::text("Done."),
        missing("no such model"),
        missing("no such page"),
    ]);
    let bare = with([&*format!("base_url=http://127.0.0.1:{}/gateway", world.server.port())]);
    Run::of(world.task(&[]).args(&bare)).expect(0);
    let paths: Vec<String> = world.server.requests().into_iter().map(|request| request.path).collect();
    assert_eq!(paths, ["/gateway/v1/chat/completions", "/gateway/chat/completions", "/gateway/chat/completions"]);
    Run::of(world.task(&[]).args(&bare)).expect(1).says("no such model");
}

#[test]
fn a_silent_server_is_given_up_on_and_asked_again() {
    let world = World::playing([Reply::unfinished([]).saying("Lost").then_stall(), Reply::text("Done.")]);
    let run = Run::of(world.task(&[]).args(with(["idle_timeout=2s"])))
        .expect(0)
        .says("was silent for 2s (providers.test.idle_timeout)");
    assert_eq!(run.stdout, "Done.\n");

    // It never accepts, so a handshake gets no answer.
    let deaf = TcpListener::bind("127.0.0.1:0").unwrap();
    let settings =
        with([&*format!("base_url=https://{}/v1", deaf.local_addr().unwrap()), "connect_timeout=0.2", "max_retries=0"]);
    Run::of(world.task(&[]).args(settings)).expect(1).says("within 200ms (providers.test.connect_timeout)");
}

#[test]
fn a_retry_waits_until_the_date_that_the_server_names() {
    let world =
        World::playing([Reply::error(429, "later").with_header("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT")]);
    world.run(&[]).expect(1).says("It asks for a wait of 2");
}

#[test]
fn a_proxy_is_used_except_for_what_is_listed_in_either_case() {
    let (world, proxy) = (answering(), Server::playing(vec![Reply::text("Proxied."); 9]));
    let (address, own) =
        (format!("http://me:word@127.0.0.1:{}", proxy.port()), format!("127.0.0.1:{}", world.server.port()));
    for (variables, expected) in [
        (&[("HTTP_PROXY", &*address)][..], "Proxied.\n"),
        (&[("all_proxy", &address), ("no_proxy", "other.example, 127.0.0.1:1")], "Proxied.\n"),
        (&[("HTTPS_PROXY", &address)], "Done.\n"),
        (&[("http_proxy", &address), ("NO_PROXY", "other.example, 127.0.0.1")], "Done.\n"),
        (&[("HTTP_PROXY", &address), ("NO_PROXY", "other.example"), ("no_proxy", &own)], "Done.\n"),
        (&[("HTTP_PROXY", &address), ("no_proxy", "127.0.0.0/8")], "Done.\n"),
        (&[("HTTP_PROXY", &address), ("NO_PROXY", "*")], "Done.\n"),
    ] {
        assert_eq!(
            Run::of(world.task(&[]).envs(variables.iter().copied())).expect(0).stdout,
            expected,
            "{variables:?}"
        );
    }
    let request = &proxy.requests()[0];
    assert_eq!(
        (&request.path, request.header("proxy-authorization")),
        (&format!("http://{own}/v1/chat/completions"), Some("Basic bWU6d29yZA=="))
    );
}

/// Gives its URL, and the certificate of the authority that signed its own.
fn private_server() -> (String, String) {
    let mut parameters = CertificateParams::default();
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters.distinguished_name.push(DnType::CommonName, "Test authority");
    let authority = CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new(["127.0.0.1".into()]).unwrap().signed_by(&key, &authority).unwrap();
    let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
    let config = Arc::new(
        ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], key)
            .unwrap(),
    );
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let (mut stream, mut request, mut bytes) =
                (StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), client), Vec::new(), [0; 4096]);
            while !request.ends_with(b"\"}]}")
                && let Ok(length @ 1..) = stream.read(&mut bytes)
            {
                request.extend(&bytes[..length]);
            }
            let body = r#"{"choices":[{"message":{"content":"Private."}}]}"#;
            let _ = write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        }
    });
    (url, authority.pem())
}

#[test]
fn a_private_authority_is_trusted_once_it_is_installed() {
    let (world, (url, authority)) = (World::new(), private_server());
    world.write("certificates/own.pem", authority);
    let run = |variable, path| {
        Run::of(world.task(&[]).args(with([&*format!("base_url={url}")])).env(variable, world.path(path)))
    };
    let refused = run("UNRELATED", "").expect(1).says(&url).says("certificate").says("SSL_CERT_FILE");
    assert!(!refused.stderr.contains("retry"));
    assert_eq!(run("SSL_CERT_FILE", "certificates/own.pem").expect(0).stdout, "Private.\n");
    // This stands for the system's store, which a test may not change.
    assert_eq!(run("SSL_CERT_DIR", "certificates").expect(0).stdout, "Private.\n");
}
