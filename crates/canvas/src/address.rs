//! Which URLs the page may be asked to frame.

use url::{Host, Url};

/// Checks a URL as a browser would parse it. The error says what is wrong with it.
pub(crate) fn check(url: &str, is_own_port: impl Fn(u16) -> bool) -> Result<(), &'static str> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("is not an http URL")?;
    let is_loopback = url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    });
    match url.port_or_known_default() {
        _ if !is_loopback => Err("is not on this machine's loopback"),
        // A frame runs scripts as its own origin, and Sidebench's origins hold the page's token or an editor's cookie.
        Some(port) if is_own_port(port) => Err("is one of Sidebench's own"),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_other_ports_of_loopback_pass() {
        let passes = |url| super::check(url, |port| port == 19380).is_ok();
        for url in ["http://127.0.0.1:1/?t=x", "http://LOCALHOST:1", "https://127.0.0.2", "http://[::1]:1/"] {
            assert!(passes(url), "{url}");
        }
        for url in [
            "http://127.0.0.1:19380/",
            "http://localhost:019380",
            "http://2130706433:19380",
            "http://other.example/",
            "http://127.0.0.1.other.example/",
            "http://localhost@other.example/",
            "http://other.example\\@127.0.0.1/",
            "http://0.0.0.0:1",
            "javascript://127.0.0.1/%0aalert(1)",
            "file:///etc/hosts",
            "/relative",
        ] {
            assert!(!passes(url), "{url}");
        }
    }
}
