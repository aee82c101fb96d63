//! Connections that notice when they are dropped. A model may think for minutes without sending
//! a byte, so no idle timeout can tell, and ureq has no setting for TCP keep-alive.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use rustix::net::sockopt;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    Buffers, ConnectProxyConnector, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout,
    RustlsConnector, SocksConnector, Transport,
};
use ureq::{Agent, Error, Proxy};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const PROBE_INTERVAL: Duration = Duration::from_secs(15);
const PROBES: u32 = 4;

pub fn agent(proxy: Option<Proxy>, timeout: Duration) -> Agent {
    #[allow(
        deprecated,
        reason = "the other provider makes installing the tool far slower"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider)
        .build();
    let config = Agent::config_builder()
        .tls_config(tls)
        .http_status_as_error(false)
        // A redirect would take the key and the source code to a host that nobody named.
        .max_redirects(0)
        .proxy(proxy)
        // Connections would idle through a round's builds, and be dead by the next.
        .max_idle_connections(0)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_global(Some(timeout))
        .user_agent(concat!("cargo-diversify/", env!("CARGO_PKG_VERSION")))
        .build();
    let connector =
        ().chain(SocksConnector::default())
            .chain(ConnectProxyConnector::default())
            .chain(KeepAlive)
            .chain(RustlsConnector::default());
    Agent::with_parts(config, connector, DefaultResolver::default())
}

#[derive(Debug)]
struct KeepAlive;

#[derive(Debug)]
struct Socket {
    stream: TcpStream,
    buffers: LazyBuffers,
}

impl<In: Transport> Connector<In> for KeepAlive {
    type Out = Either<In, Socket>;

    fn connect(
        &self,
        details: &ConnectionDetails,
        tunnel: Option<In>,
    ) -> Result<Option<Self::Out>, Error> {
        if let Some(tunnel) = tunnel {
            return Ok(Some(Either::A(tunnel)));
        }
        let config = details.config;
        Ok(Some(Either::B(Socket {
            stream: open(&details.addrs)?,
            buffers: LazyBuffers::new(config.input_buffer_size(), config.output_buffer_size()),
        })))
    }
}

impl Transport for Socket {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.stream.set_write_timeout(time_left(timeout)?)?;
        let sent = self.stream.write_all(&self.buffers.output()[..amount]);
        sent.map_err(|error| failed(error, timeout))
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.stream.set_read_timeout(time_left(timeout)?)?;
        let amount = loop {
            match self.stream.read(self.buffers.input_append_buf()) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                read => break read.map_err(|error| failed(error, timeout))?,
            }
        };
        self.buffers.input_appended(amount);
        Ok(amount > 0)
    }

    /// No connection is used for a second request.
    fn is_open(&mut self) -> bool {
        false
    }
}

fn open(addresses: &[SocketAddr]) -> io::Result<TcpStream> {
    let share = CONNECT_TIMEOUT / addresses.len().clamp(1, 4) as u32;
    let mut opened = Err(ErrorKind::AddrNotAvailable.into());
    for address in addresses {
        opened = opened.or_else(|_| TcpStream::connect_timeout(address, share));
    }
    let stream = opened?;
    stream.set_nodelay(true)?;
    sockopt::set_socket_keepalive(&stream, true)?;
    sockopt::set_tcp_keepidle(&stream, PROBE_INTERVAL)?;
    sockopt::set_tcp_keepintvl(&stream, PROBE_INTERVAL)?;
    sockopt::set_tcp_keepcnt(&stream, PROBES)?;
    Ok(stream)
}

fn time_left(timeout: NextTimeout) -> Result<Option<Duration>, Error> {
    if timeout.after.is_zero() {
        return Err(Error::Timeout(timeout.reason));
    }
    Ok(timeout.not_zero().map(|left| *left))
}

fn failed(error: io::Error, timeout: NextTimeout) -> Error {
    match error.kind() {
        ErrorKind::WouldBlock => Error::Timeout(timeout.reason),
        // The probes went unanswered.
        ErrorKind::TimedOut => Error::Io(ErrorKind::ConnectionAborted.into()),
        _ => error.into(),
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_connection_is_probed_while_it_idles() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let stream = open(&[listener.local_addr().unwrap()]).unwrap();
        assert_eq!(sockopt::socket_keepalive(&stream), Ok(true));
        assert_eq!(sockopt::tcp_keepidle(&stream), Ok(PROBE_INTERVAL));
    }

    /// What a proxy awaits, and what it answers.
    type Step = (Vec<u8>, &'static [u8]);

    /// The proxy answers in the service's place, after the steps for the service's port.
    fn through(scheme: &str, steps: fn(u16) -> Vec<Step>) {
        let [proxy, service] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [via, to] = [&proxy, &service].map(|it| it.local_addr().unwrap());
        std::thread::spawn(move || {
            let (mut stream, _) = proxy.accept().unwrap();
            let response = b"HTTP/1.1 200 X\r\ncontent-length: 5\r\n\r\nproxy";
            let last = (b"\r\n\r\n".to_vec(), &response[..]);
            for (awaited, answer) in steps(to.port()).into_iter().chain([last]) {
                let (mut heard, mut byte) = (Vec::new(), [0]);
                while !heard.ends_with(&awaited) {
                    stream.read_exact(&mut byte).unwrap();
                    heard.extend(byte);
                }
                stream.write_all(answer).unwrap();
            }
        });
        let proxy = Proxy::new(&format!("{scheme}://{via}")).ok();
        let request = agent(proxy, Duration::from_secs(30)).get(format!("http://{to}"));
        let body = request.call().unwrap().body_mut().read_to_string();
        assert_eq!(body.unwrap(), "proxy");
    }

    #[test]
    fn a_request_goes_through_an_http_or_a_socks_proxy() {
        through("http", |_| {
            vec![("\r\n\r\n".into(), b"HTTP/1.1 200 X\r\n\r\n")]
        });
        through("socks5", |port| {
            let target = [&[127, 0, 0, 1][..], &port.to_be_bytes()].concat();
            let granted = &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0];
            vec![(vec![5, 1, 0], &[5, 0]), (target, granted)]
        });
    }
}
