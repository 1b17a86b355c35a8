//! Chooses the rustls crypto provider for every TLS connection: to providers, Valkey and
//! PostgreSQL.

use rustls::crypto::CryptoProvider;

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds with only a C compiler"
)]
pub fn crypto() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Makes it the process's default, for libraries that use that. An existing default is kept.
pub fn install_crypto() {
    let _ = crypto().install_default();
}
