//! Which proxy the environment names for a service.

use ureq::{Proxy, ProxyProtocol};

use super::Endpoint;
use crate::domain::{Exit, Problem};
use crate::sources::model::environment::Environment;

/// A variable that cannot be used is an error, since going round a proxy may be a leak.
pub fn choose(endpoint: &Endpoint, environment: &Environment) -> Result<Option<Proxy>, Problem> {
    let variable = |name: &&str| {
        let spellings = [name.to_lowercase(), (*name).to_owned()];
        (spellings.into_iter()).find_map(|name| Some((environment.get(&name)?, name)))
    };
    let names: &[&str] = match endpoint.url.scheme_str() {
        Some("https") => &["HTTPS_PROXY", "ALL_PROXY", "HTTP_PROXY"],
        _ => &["HTTP_PROXY", "ALL_PROXY"],
    };
    let is_exempt = variable(&"NO_PROXY").is_some_and(|(list, _)| is_listed(endpoint, list));
    let named = names.iter().find_map(variable);
    let Some((url, name)) = named.filter(|_| !is_exempt && !endpoint.is_loopback()) else {
        return Ok(None);
    };
    Proxy::new(url).map(Some).map_err(|_| {
        Problem::new(format!("{name} is not a usable proxy"))
            .help("write it as `http://HOST:PORT` or `socks5h://HOST:PORT`")
            .exit(Exit::Usage)
    })
}

/// As with curl, a domain stands for its subdomains too.
fn is_listed(endpoint: &Endpoint, list: &str) -> bool {
    let entries = list.split([',', ' ']).filter(|entry| !entry.is_empty());
    let matcher = entries.fold(Proxy::builder(ProxyProtocol::Http), |matcher, entry| {
        matcher.no_proxy(entry).no_proxy(&format!(".{entry}"))
    });
    (matcher.build()).is_ok_and(|matcher| matcher.is_no_proxy(&endpoint.url))
}
