//! The pages on the admin address.

use std::sync::Arc;

use crate::server::Gateway;

pub fn routes(_gateway: Arc<Gateway>) -> axum::Router {
    axum::Router::new()
}
