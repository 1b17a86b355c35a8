//! The console's files, compiled in.

use axum::Router;
use axum::response::Redirect;
use axum::routing::get;
use http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};

/// Nothing inline, nothing from elsewhere, no frames, and no string that becomes markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! assets {
    ($($name:literal,)*) => {
        [$((concat!("/console/", $name), include_str!(concat!("assets/", $name)))),*]
    };
}

const PAGE: (&str, &str) = ("/", include_str!("assets/index.html"));

static ASSETS: &[(&str, &str)] = &assets![
    "api.js",
    "app.js",
    "base.css",
    "chart.js",
    "clarigate-question.js",
    "dom.js",
    "format.js",
    "logo.svg",
    "pages/contracts.js",
    "pages/answer.js",
    "pages/list.js",
    "pages/overview.js",
    "pages/stop.js",
    "pages/stops.js",
    "pages/queue.js",
    "pages/record.js",
    "pages/remedies.js",
    "pages/rules.js",
    "pages/standing.js",
    "pages/tasks.js",
    "pages/verdicts.js",
    "parts.css",
    "parts.js",
    "refresh.js",
    "playground/verdict.js",
    "playground/calls.js",
    "playground/page.js",
    "playground/playground.css",
    "playground/settings.js",
];

pub fn routes() -> Router {
    let guessed = Router::new()
        .route("/console", get(async || Redirect::temporary("./")))
        .route("/console/", get(async || Redirect::temporary("../")));
    let files = ASSETS.iter().chain([&PAGE]);
    files.fold(guessed, |router, &(path, text)| {
        let headers = move || {
            [
                (CONTENT_TYPE, media_type(path)),
                (CONTENT_SECURITY_POLICY, POLICY),
                (X_CONTENT_TYPE_OPTIONS, "nosniff"),
                (REFERRER_POLICY, "no-referrer"),
                // The addresses stay the same from one version to the next.
                (CACHE_CONTROL, "no-cache"),
            ]
        };
        router.route(path, get(move || async move { (headers(), text) }))
    })
}

fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    }
}
