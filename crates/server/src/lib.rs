//! The HTTP routes. They translate; the runtime decides.

mod a2a;
mod access;
mod api;
mod body;
mod connections;
mod cookie;
mod csv;
mod error;
mod limits;
mod mcp;
mod metrics;
mod openapi;
mod places;
mod query_keys;
mod registry;
mod studio;
mod unread;

use std::sync::Arc;
use std::time::Duration;

use axum::middleware::from_fn_with_state;
use hawker_runtime::{Role, Runtime};
use ipnet::IpNet;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub use hawker_studio::FOLDER_VARIABLE as STUDIO_FOLDER_VARIABLE;
pub use limits::RateLimits;
pub use places::SPARE_CONNECTIONS;

pub struct Config {
    /// The base of every URL that is handed out.
    pub public_url: String,
    pub trusted_proxies: Vec<IpNet>,
    pub rate_limits: Option<RateLimits>,
    pub max_connections: usize,
    pub client_timeout: Duration,
}

struct Shared {
    runtime: Arc<Runtime>,
    public_url: String,
    cookie_name: String,
    limits: limits::Limits,
    places: places::Places,
    client_timeout: Duration,
    requests: metrics::Requests,
}

type App = Arc<Shared>;

impl Shared {
    fn url(&self, path: impl std::fmt::Display) -> String {
        format!("{}{path}", self.public_url)
    }
}

/// Serves until `shutdown`, and returns once the runs under way have had their time to finish.
pub async fn serve(listener: TcpListener, runtime: Arc<Runtime>, config: Config, shutdown: CancellationToken) {
    let app = Arc::new(Shared {
        cookie_name: runtime.session_cookie_name(),
        runtime,
        public_url: config.public_url.trim_end_matches('/').into(),
        limits: limits::Limits::new(config.rate_limits, config.trusted_proxies),
        places: places::Places::new(config.max_connections),
        client_timeout: config.client_timeout,
        requests: metrics::Requests::default(),
    });
    let routes = if app.runtime.config().role == Role::Worker { api::health_route().into() } else { all_routes(&app) };
    let router = routes
        .route("/metrics", axum::routing::get(metrics::scrape))
        .fallback(error::no_route)
        .method_not_allowed_fallback(error::wrong_method)
        .layer(from_fn_with_state(app.clone(), metrics::count))
        .with_state(app.clone());
    tokio::select! {
        () = connections::serve(listener, router, &app, shutdown) => {}
        () = app.limits.forget_idle() => {}
    }
}

fn all_routes(app: &App) -> axum::Router<App> {
    let mode = app.runtime.registry().mode();
    let described = openapi::describe(api::routes(mode).merge(registry::routes(mode)), &app.public_url);
    described.merge(mcp::routes()).merge(a2a::routes()).merge(studio::routes())
}
