//! The TLS handshake. OpenSSL speaks with more servers than rustls does, and a handshake that fails has sent no
//! request, so it is declined unless the server's certificate is plainly wrong.

use std::fmt::Display;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, ClientConnection, InconsistentKeys, OtherError, StreamOwned};

use crate::connection::Connection;
use crate::error::{HttpError, Result};
use crate::request::{Caller, TlsOptions};
use crate::trust::{Rejection, Verifier};

pub(crate) struct TlsStream<'a>(StreamOwned<ClientConnection, Connection<'a>>);

#[expect(deprecated, reason = "the other provider is several times the size, and every host is sent a copy")]
pub(crate) fn configure(caller: &dyn Caller, options: &TlsOptions) -> Result<Arc<ClientConfig>> {
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let verifier = Verifier::new(caller, options, provider.signature_verification_algorithms)?;
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .map_err(declined_handshake)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let Some(certificate) = &options.client_cert else { return Ok(Arc::new(builder.with_no_client_auth())) };
    let key = options.client_key.as_ref().unwrap_or(certificate);
    let identity = read_identity(certificate, key, &provider).map_err(|error| {
        HttpError::Declined(format!("The client certificate '{}' or its key ({error})", certificate.display()))
    })?;
    Ok(Arc::new(builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))))
}

fn read_identity(
    certificate: &Path,
    key: &Path,
    provider: &CryptoProvider,
) -> std::result::Result<CertifiedKey, Box<dyn std::error::Error>> {
    let chain = CertificateDer::pem_file_iter(certificate)?.collect::<std::result::Result<_, _>>()?;
    let key = provider.key_provider.load_private_key(PrivateKeyDer::from_pem_file(key)?)?;
    let identity = CertifiedKey::new(chain, key);
    match identity.keys_match() {
        // Only the server has to understand the certificate, which may be of version 1.
        Ok(())
        | Err(rustls::Error::InvalidCertificate(_) | rustls::Error::InconsistentKeys(InconsistentKeys::Unknown)) => {
            Ok(identity)
        }
        Err(error) => Err(error.into()),
    }
}

fn declined_handshake(error: impl Display) -> HttpError {
    HttpError::Declined(format!("The TLS handshake with this server ({error})"))
}

fn handshake_error(error: io::Error) -> HttpError {
    if error.kind() == ErrorKind::TimedOut {
        return HttpError::not_sent("The handshake operation timed out");
    }
    let cause = error.get_ref().and_then(|cause| cause.downcast_ref());
    if let Some(rustls::Error::InvalidCertificate(CertificateError::Other(OtherError(fault)))) = cause
        && fault.is::<Rejection>()
    {
        return HttpError::not_sent(fault);
    }
    declined_handshake(error)
}

impl<'a> TlsStream<'a> {
    pub(crate) fn handshake(config: Arc<ClientConfig>, host: String, mut connection: Connection<'a>) -> Result<Self> {
        let name = ServerName::try_from(host).map_err(declined_handshake)?;
        let mut session = ClientConnection::new(config, name).map_err(declined_handshake)?;
        while session.is_handshaking() {
            session.complete_io(&mut connection).map_err(handshake_error)?;
        }
        Ok(Self(StreamOwned::new(session, connection)))
    }
}

impl Read for TlsStream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer) {
            // Many servers close without notice. A body that announced its length is still checked against it.
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(0),
            Err(error) if error.kind() == ErrorKind::TimedOut => {
                Err(io::Error::new(ErrorKind::TimedOut, "The read operation timed out"))
            }
            outcome => outcome,
        }
    }
}

impl Write for TlsStream<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
