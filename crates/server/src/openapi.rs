//! `/openapi.json`, made from the routes and their types.

use aide::OperationOutput;
use aide::axum::ApiRouter;
use aide::generate::GenContext;
use aide::openapi::{
    ApiKeyLocation, OpenApi, Operation, Parameter, ReferenceOr, Response, SecurityScheme, Server, StatusCode,
};
use aide::transform::TransformOperation;
use axum::Router;
use axum::http::header;
use axum::middleware::map_request_with_state;
use bytes::Bytes;
use schemars::JsonSchema;
use serde_json::json;

use crate::access::{KEY_SCHEME, Visitor};
use crate::query_keys::{QueryKeys, refuse_unknown};
use crate::{App, registry};

pub fn describe(routes: ApiRouter<App>, public_url: &str) -> Router<App> {
    let mut api = OpenApi::default();
    let router = routes.finish_api_with(&mut api, |api| {
        api.title("Hawker")
            .version(env!("CARGO_PKG_VERSION"))
            .server(Server { url: public_url.into(), ..Server::default() })
            .security_scheme(KEY_SCHEME, bearer_scheme("A workspace's key: `hawker-sk-…`."))
            .with(registry::describe_schemes)
    });
    for (path, item) in api.paths.iter_mut().flat_map(|paths| &mut paths.paths) {
        let names = path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
        if let ReferenceOr::Item(item) = item {
            item.parameters.extend(names.filter_map(|name| parameter("path", name, true, None)));
        }
    }
    let document = Bytes::from(serde_json::to_vec(&api).expect("every key in the document is text"));
    let get = async move |_: Visitor| ([(header::CONTENT_TYPE, "application/json")], document);
    let router = router.route_layer(map_request_with_state(QueryKeys::of(&api), refuse_unknown));
    router.route("/openapi.json", axum::routing::get(get))
}

pub fn bearer_scheme(description: &str) -> SecurityScheme {
    SecurityScheme::Http {
        scheme: "bearer".into(),
        bearer_format: None,
        description: Some(description.into()),
        extensions: Default::default(),
    }
}

pub fn header_scheme(name: &str, description: &str) -> SecurityScheme {
    SecurityScheme::ApiKey {
        location: ApiKeyLocation::Header,
        name: name.into(),
        description: Some(description.into()),
        extensions: Default::default(),
    }
}

/// Names an operation and says what it does.
pub fn about(id: &'static str, summary: &'static str) -> impl Fn(TransformOperation) -> TransformOperation {
    move |operation| operation.id(id).summary(summary)
}

pub type Replies = Vec<(Option<StatusCode>, Response)>;

/// Describes a JSON reply. Without a status it stands for all that are not listed.
pub fn reply_with<T: JsonSchema>(
    context: &mut GenContext,
    operation: &mut Operation,
    status: Option<u16>,
    description: &str,
) -> Replies {
    let reply = axum::Json::<T>::operation_response(context, operation).unwrap_or_default();
    vec![(status.map(StatusCode::Code), Response { description: description.into(), ..reply })]
}

pub fn add_header(operation: &mut Operation, name: &str, required: bool, description: &str) {
    operation.parameters.extend(parameter("header", name, required, Some(description)));
}

fn parameter(place: &str, name: &str, required: bool, description: Option<&str>) -> Option<ReferenceOr<Parameter>> {
    let parameter = json!({ "in": place, "name": name, "required": required, "description": description, "schema": { "type": "string" } });
    serde_json::from_value(parameter).ok().map(ReferenceOr::Item)
}
