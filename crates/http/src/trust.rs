//! Which servers' certificates are trusted, and which are so plainly wrong that OpenSSL would refuse them too.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, OtherError, RootCertStore, SignatureScheme};

use crate::error::{HttpError, Result};
use crate::request::{Caller, TlsOptions};

/// Where Linux's distributions and macOS keep the file that `SSL_CERT_FILE` replaces.
const USUAL_BUNDLES: [&str; 4] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/cert.pem", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"];

/// Ansible trusts the certificates in these folders as well as OpenSSL's own.
const MORE_FOLDERS: [&str; 4] =
    ["/etc/ansible", "/etc/pki/ca-trust/extracted/pem", "/etc/pki/tls/certs", "/usr/share/ca-certificates/cacert.org"];

/// A certificate's fault, in OpenSSL's words.
#[derive(Debug)]
pub(crate) struct Rejection(String);

impl fmt::Display for Rejection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: {}", self.0)
    }
}

impl std::error::Error for Rejection {}

#[derive(Debug)]
pub(crate) struct Verifier {
    validate_certs: bool,
    trusted: Vec<CertificateDer<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub(crate) fn new(
        caller: &dyn Caller,
        options: &TlsOptions,
        algorithms: WebPkiSupportedAlgorithms,
    ) -> Result<Self> {
        let trusted = match &options.ca_path {
            _ if !options.validate_certs => Vec::new(),
            Some(file) => certificates_in(file)?,
            None => system_certificates(caller),
        };
        Ok(Self { validate_certs: options.validate_certs, trusted, algorithms })
    }

    fn verify(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        now: UnixTime,
    ) -> std::result::Result<(), Error> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(self.trusted.iter().cloned());
        let parsed = ParsedCertificate::try_from(certificate)?;
        verify_server_cert_signed_by_trust_anchor(&parsed, &roots, intermediates, now, self.algorithms.all)?;
        verify_server_name(&parsed, name)
    }

    /// Gives nothing where OpenSSL may judge otherwise.
    fn plain_fault(
        &self,
        error: &Error,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
    ) -> Option<String> {
        let Error::InvalidCertificate(error) = error else { return None };
        let parsed = webpki::EndEntityCert::try_from(certificate).ok()?;
        let own_key = webpki::anchor_from_trusted_cert(certificate).ok()?.subject_public_key_info;
        let mut anchors = self.trusted.iter().flat_map(webpki::anchor_from_trusted_cert);
        let is_trusted_itself = anchors.any(|anchor| anchor.subject_public_key_info == own_key);
        match error {
            CertificateError::Expired | CertificateError::ExpiredContext { .. } => {
                Some("certificate has expired".into())
            }
            CertificateError::NotValidYetContext { .. } => Some("certificate is not yet valid".into()),
            CertificateError::NotValidForNameContext { .. } => {
                let mismatch = match name {
                    ServerName::IpAddress(_) => "IP address",
                    // Without such names, OpenSSL goes by the common name.
                    _ if parsed.valid_dns_names().next().is_none() => return None,
                    _ => "Hostname",
                };
                Some(format!("{mismatch} mismatch, certificate is not valid for '{}'.", name.to_str()))
            }
            _ if is_trusted_itself => None,
            _ if is_self_signed(certificate) => Some("self-signed certificate".into()),
            CertificateError::UnknownIssuer if intermediates.iter().any(is_self_signed) => {
                Some("self-signed certificate in certificate chain".into())
            }
            CertificateError::UnknownIssuer => Some("unable to get local issuer certificate".into()),
            _ => None,
        }
    }
}

fn is_self_signed(certificate: &CertificateDer<'_>) -> bool {
    webpki::EndEntityCert::try_from(certificate).is_ok_and(|parsed| parsed.issuer() == parsed.subject())
}

fn certificates_in(file: &Path) -> Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<std::result::Result<Vec<_>, _>>) {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        _ => Err(HttpError::Declined(format!("'{}', which cannot be read as certificates,", file.display()))),
    }
}

/// A file that cannot be read is passed over, as by OpenSSL. That can only make fewer servers trusted.
fn system_certificates(caller: &dyn Caller) -> Vec<CertificateDer<'static>> {
    let bundle = caller.variable("SSL_CERT_FILE").map(PathBuf::from);
    let usual_bundle = || USUAL_BUNDLES.iter().map(PathBuf::from).find(|path| path.is_file());
    let mut files = Vec::from_iter(bundle.or_else(usual_bundle));
    let folders = caller.variable("SSL_CERT_DIR").unwrap_or_else(|| "/etc/ssl/certs".into());
    for folder in std::env::split_paths(&folders) {
        files.extend(files_in(&folder).filter(|path| has_hashed_name(path)));
    }
    for folder in MORE_FOLDERS {
        let is_certificate =
            |path: &PathBuf| path.extension().is_some_and(|end| end == "pem" || end == "cer" || end == "crt");
        files.extend(files_in(Path::new(folder)).filter(is_certificate));
    }
    let contents = files.iter().filter(|file| file.is_file()).filter_map(|file| std::fs::read(file).ok());
    contents.flat_map(|content| CertificateDer::pem_slice_iter(&content).flatten().collect::<Vec<_>>()).collect()
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).filter(|path| path.is_file())
}

/// In its own folder OpenSSL looks only at names such as `5ed36f99.0`, so another file that lies there is not trusted.
fn has_hashed_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split_once('.').is_some_and(|(hash, number)| {
        hash.len() == 8 && hash.bytes().all(|digit| digit.is_ascii_hexdigit()) && number.parse::<u32>().is_ok()
    })
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> std::result::Result<ServerCertVerified, Error> {
        if self.validate_certs
            && let Err(error) = self.verify(certificate, intermediates, name, now)
        {
            return Err(match self.plain_fault(&error, certificate, intermediates, name) {
                Some(fault) => CertificateError::Other(OtherError(Arc::new(Rejection(fault)))).into(),
                None => error,
            });
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> std::result::Result<HandshakeSignatureValid, Error> {
        if !self.validate_certs {
            return Ok(HandshakeSignatureValid::assertion());
        }
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> std::result::Result<HandshakeSignatureValid, Error> {
        if !self.validate_certs {
            return Ok(HandshakeSignatureValid::assertion());
        }
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
