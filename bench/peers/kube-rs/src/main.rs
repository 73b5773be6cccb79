//! The main path of the aks-pool controller on kube-rs, as a peer for the benchmark.

mod desired;
mod kinds;
mod reconciler;
mod types;
mod watches;

use std::{error::Error, sync::Arc};

use futures::{StreamExt, future};
use hyper_util::{client::legacy, rt::TokioExecutor};
use kube::{
    Client, Config,
    client::ConfigExt,
    config::{KubeConfigOptions, Kubeconfig},
};
use tower::{BoxError, ServiceBuilder};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const CONCURRENCY: u16 = 32;

/// kube's own client speaks HTTP/1.1 only, and every contestant is to use HTTP/2.
fn http2_client(config: Config) -> Result<Client, kube::Error> {
    let mut tcp = legacy::connect::HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let tls = hyper_rustls::HttpsConnectorBuilder::new()
        .with_tls_config(config.rustls_client_config()?)
        .https_only()
        .enable_http2()
        .wrap_connector(tcp);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .map_err(BoxError::from)
        .service(legacy::Client::builder(TokioExecutor::new()).http2_only(true).build(tls));
    Ok(Client::new(service, config.default_namespace))
}

// The controller is one task, so more threads would only add the cost of handing work over.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let path = match &arguments[1..] {
        [flag, path] if flag == "--kubeconfig" => path,
        _ => return Err("usage: kube-rs-peer --kubeconfig FILE".into()),
    };
    let config = Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &KubeConfigOptions::default()).await?;
    let client = http2_client(config)?;
    let (controller, cache) = watches::controller(&client);
    controller
        .with_config(kube::runtime::Config::default().concurrency(CONCURRENCY))
        .shutdown_on_signal()
        .run(reconciler::reconcile, reconciler::on_error, Arc::new(reconciler::Context::new(client, cache)))
        .for_each(|_| future::ready(()))
        .await;
    Ok(())
}
