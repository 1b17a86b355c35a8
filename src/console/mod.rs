//! The pages on the admin address, and the routes that only they call.

mod files;
mod playground;
mod remedies;
mod views;

use std::sync::Arc;

use axum::Router;
use axum::routing::get;

use crate::server::Gateway;

/// What the playground offers when the gateway stands in front of a scripted model.
#[derive(Clone, Copy)]
pub struct Scripted {
    pub model: &'static str,
    /// First messages that the script has a part for.
    pub openers: &'static [&'static str],
}

#[derive(Clone)]
struct Console {
    gateway: Arc<Gateway>,
    scripted: Option<Scripted>,
}

pub fn routes(gateway: Arc<Gateway>) -> Router {
    let scripted = None;
    Console { gateway, scripted }.routes()
}

/// A console that opens on the playground, and says that the model is scripted.
pub fn demo_routes(gateway: Arc<Gateway>, scripted: Scripted) -> Router {
    let scripted = Some(scripted);
    Console { gateway, scripted }.routes()
}

impl Console {
    /// All that holds data is under `/api`, which the admin token guards.
    fn routes(self) -> Router {
        let playground = get(playground::preset).post(playground::turn);
        Router::new()
            .route("/api/console/gateway", get(views::gateway))
            .route("/api/console/contracts", get(views::contracts))
            .route("/api/console/matches", get(views::matches))
            .route("/api/console/playground", playground)
            .route("/api/stops/{id}/remedies", get(remedies::list))
            .with_state(self)
            .merge(files::routes())
    }
}
