//! The HTTP routes. They translate; the runtime decides.

mod access;
mod api;
mod body;
mod connections;
mod error;
mod limits;
mod openapi;

use std::sync::Arc;

use hawker_runtime::Runtime;
use ipnet::IpNet;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub use limits::RateLimits;

pub struct Config {
    /// The base of every URL that is handed out.
    pub public_url: String,
    pub trusted_proxies: Vec<IpNet>,
    pub rate_limits: Option<RateLimits>,
}

struct Shared {
    runtime: Arc<Runtime>,
    public_url: String,
    limits: limits::Limits,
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
        runtime,
        public_url: config.public_url.trim_end_matches('/').into(),
        limits: limits::Limits::new(config.rate_limits, config.trusted_proxies),
    });
    let router = openapi::describe(api::routes(), &app.public_url)
        .fallback(error::no_route)
        .method_not_allowed_fallback(error::wrong_method)
        .with_state(app.clone());
    tokio::select! {
        () = connections::serve(listener, router, shutdown, app.runtime.drain()) => {}
        () = app.limits.forget_idle() => {}
    }
}
