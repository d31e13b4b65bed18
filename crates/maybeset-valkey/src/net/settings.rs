//! Where the server is, and what is asked of it.

use std::net::IpAddr;
use std::time::Duration;

use redis::io::tcp::TcpSettings;
use redis::{ConnectionAddr, ConnectionInfo, IntoConnectionInfo, ProtocolVersion};

use crate::{Error, Result};

#[derive(Clone)]
pub struct Settings {
    pub seed: ConnectionInfo,
    pub timeout: Duration,
    pub accepts_data_loss: bool,
    pub waits_for_replicas: bool,
    /// The primary to ask for, if the URL is that of a Sentinel which watches several.
    pub service: Option<String>,
}

impl Settings {
    pub fn new(url: &str) -> Result<Self> {
        Ok(Self {
            seed: parse_url(url)?,
            timeout: Duration::from_secs(5),
            accepts_data_loss: false,
            waits_for_replicas: true,
            service: url.split_once('?').and_then(|(_, query)| {
                let mut pairs = query.split('&');
                pairs.find_map(|pair| Some(pair.strip_prefix("service=")?.to_owned()))
            }),
        })
    }

    /// Whether certificates are checked against host names, and not against IP addresses.
    pub fn needs_hostnames(&self) -> bool {
        let address = self.seed.addr();
        matches!(address, ConnectionAddr::TcpTls { host, .. } if host.parse::<IpAddr>().is_err())
    }

    /// Another node of the cluster, reached as the first one is.
    pub fn address(&self, new_host: &str, new_port: u16) -> ConnectionAddr {
        let mut address = self.seed.addr().clone();
        match &mut address {
            ConnectionAddr::TcpTls { host, port, .. } => {
                (*host, *port) = (new_host.to_owned(), new_port);
                address
            }
            _ => ConnectionAddr::Tcp(new_host.to_owned(), new_port),
        }
    }
}

fn parse_url(url: &str) -> Result<ConnectionInfo> {
    const FORM: &str = "the form is redis://[[user]:password@]host[:port][/database]";
    let (scheme, rest) = url.split_once("://").ok_or(Error::Url(FORM))?;
    // Such a password would be cut short, and its start be taken for the host or port and shown.
    let authority = rest.find(['/', '?', '#']).unwrap_or(rest.len());
    if authority > 0 && rest[authority..].contains('@') {
        return Err(Error::Url(
            "write / ? and # in a password as %2F %3F and %23",
        ));
    }
    if ["rediss", "valkeys"].contains(&&*scheme.to_ascii_lowercase()) {
        enable_tls()?;
    }
    let info = url.into_connection_info().map_err(|_| Error::Url(FORM))?;
    // RESP3 has other reply types, and a server that refuses its greeting repeats the password.
    let login = info.redis_settings().clone();
    Ok(info
        .set_redis_settings(login.set_protocol(ProtocolVersion::RESP2))
        .set_tcp_settings(TcpSettings::default().set_nodelay(true)))
}

#[cfg(feature = "tls")]
#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but is far quicker to build"
)]
fn enable_tls() -> Result<()> {
    // rustls panics without a provider. This changes nothing if the program has chosen one.
    _ = rustls::crypto::ring::default_provider().install_default();
    Ok(())
}

#[cfg(not(feature = "tls"))]
fn enable_tls() -> Result<()> {
    Err(Error::Url("TLS needs a build with the `tls` feature"))
}
