//! The cryptography behind every TLS connection.

use rustls::crypto::CryptoProvider;

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds with only a C compiler"
)]
pub fn crypto() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// For libraries that take the process's default. One that is there already stays.
pub fn install_crypto() {
    let _ = crypto().install_default();
}
