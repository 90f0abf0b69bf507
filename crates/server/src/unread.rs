//! A body that is left unread ends its connection. The reply must say so, or the caller's next request is lost on it.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::{HeaderValue, header};
use axum::response::Response;
use http_body_util::BodyExt;
use tower_service::Service;

pub async fn answer_or_close(mut router: Router, request: Request) -> Result<Response, Infallible> {
    if request.body().size_hint().exact() == Some(0) {
        return router.call(request).await;
    }
    let is_read = Arc::new(AtomicBool::new(false));
    let read = is_read.clone();
    let at_end = async move {
        read.store(true, Ordering::Relaxed);
        None
    };
    let mut response = router.call(request.map(|body| Body::new(body.with_trailers(at_end)))).await?;
    if !is_read.load(Ordering::Relaxed) {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    Ok(response)
}
