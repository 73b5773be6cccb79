//! One pass over a pool.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use kube::{
    Api, Client, Error, Resource, ResourceExt,
    api::{DeleteParams, Patch, PatchParams, PostParams, Preconditions},
    core::{NamespaceResourceScope, Request},
    runtime::{
        controller::Action,
        reflector::{ObjectRef, Store},
    },
};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::{
    desired::*,
    kinds::*,
    types::Condition,
    watches::{Cache, KUBECONFIG_SUFFIX, Key, Kind, key_of},
};

const FINALIZER: &str = "azurecluster.infrastructure.cluster.x-k8s.io";
const BLOCK_MOVE: &str = "clusterctl.cluster.x-k8s.io/block-move";
const PAUSED: &str = "cluster.x-k8s.io/paused";
const MANAGED_BY: &str = "cluster.x-k8s.io/replicas-managed-by";
const POLICY: &str = "serviceoperator.azure.com/reconcile-policy";
const CREDENTIAL: &str = "serviceoperator.azure.com/credential-from";

type Result<T = ()> = kube::Result<T>;

/// How far the cache must get before a pool is reconciled again. It saves the writes that a stale cache causes.
#[derive(Clone, Copy, Default, PartialEq)]
struct Floor {
    pool: u64,
    machine: u64,
    agent: u64,
    conflicted: bool,
}

impl Floor {
    /// A predicate may hide the version that caused a conflict, so then no event is certain to follow.
    fn retry(&self) -> Action {
        Action::requeue(Duration::from_millis(if self.conflicted { 10 } else { 1000 }))
    }
}

pub struct Context {
    client: Client,
    cache: Cache,
    floors: Mutex<HashMap<Key, (Floor, Instant)>>,
}

impl Context {
    pub fn new(client: Client, cache: Cache) -> Self {
        Self { client, cache, floors: Mutex::default() }
    }
}

fn version(object: &impl Resource) -> u64 {
    object.meta().resource_version.as_ref().and_then(|text| text.parse().ok()).unwrap_or(0)
}

/// Notes a write's outcome. A conflict means that there is a version after the one that was read.
fn wrote<K: Kind>(floor: &mut u64, read: &K, reply: Result<K>) -> Result<K> {
    *floor = match &reply {
        Ok(stored) => version(stored),
        Err(Error::Api(status)) if status.code == 409 => version(read) + 1,
        Err(_) => 0,
    };
    reply
}

fn get<K: Kind>(store: &Store<K>, key: Option<(&str, &str)>) -> Option<Arc<K>> {
    key.and_then(|(namespace, name)| store.get(&ObjectRef::new(name).within(namespace)))
}

fn annotation<'a>(object: &'a impl Resource, key: &str) -> Option<&'a str> {
    object.annotations().get(key).map(String::as_str)
}

pub async fn reconcile(pool: Arc<Pool>, context: Arc<Context>) -> Result<Action> {
    let cache = &context.cache;
    cache.filled().await;
    let key = key_of(&*pool);
    let agent = get(&cache.agents, Some((&key.0, &key.1)));
    let machine = get(&cache.machines, pool.parent());
    let cluster = machine.as_ref().and_then(|machine| get(&cache.clusters, machine.parent()));
    let plane = cluster.as_ref().and_then(|cluster| get(&cache.planes, cluster.parent()));
    let deleting = pool.metadata.deletion_timestamp.is_some();

    let last = context.floors.lock().remove(&key);
    if let Some((floor, since)) = last.filter(|(_, since)| since.elapsed() < Duration::from_secs(5))
        && (agent.is_some() || !deleting)
        && (version(&*pool) < floor.pool
            || machine.as_deref().map_or(0, version) < floor.machine
            || agent.as_deref().map_or(0, version) < floor.agent)
    {
        context.floors.lock().insert(key, (floor, since));
        return Ok(floor.retry());
    }

    let paused = annotation(&*pool, PAUSED).is_some() || cluster.as_ref().is_some_and(|c| c.spec.paused == Some(true));
    let mut pass = Pass { context: &context, pool, agent, floor: Floor::default() };
    let outcome = match (machine, cluster, plane) {
        _ if paused => Ok(()),
        (_, cluster, _) if deleting => pass.remove(cluster.as_deref()).await,
        (Some(machine), Some(cluster), Some(plane)) if plane.status.initialized == Some(true) => {
            pass.apply(&machine, &cluster, &plane).await
        }
        _ => Ok(()),
    };
    pass.floor.conflicted = matches!(&outcome, Err(Error::Api(status)) if status.code == 409);
    if pass.floor != Floor::default() {
        context.floors.lock().insert(key, (pass.floor, Instant::now()));
    }
    match outcome {
        _ if pass.floor.conflicted => Ok(pass.floor.retry()),
        Err(Error::Api(status)) if status.code == 404 => Ok(Action::await_change()),
        outcome => outcome.map(|()| Action::await_change()),
    }
}

pub fn on_error(pool: Arc<Pool>, error: &Error, _: Arc<Context>) -> Action {
    eprintln!("{}: {error}", pool.name_any());
    Action::requeue(Duration::from_secs(1))
}

struct Pass<'a> {
    context: &'a Context,
    pool: Arc<Pool>,
    agent: Option<Arc<AgentPool>>,
    floor: Floor,
}

impl Pass<'_> {
    fn api<K: Kind<Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        Api::namespaced(self.context.client.clone(), self.pool.metadata.namespace.as_deref().unwrap_or_default())
    }

    async fn patch<K: Kind<Scope = NamespaceResourceScope>>(&self, read: &K, mut patch: Value) -> Result<K> {
        patch["metadata"]["resourceVersion"] = read.resource_version().into();
        let (api, name, params) = (self.api::<K>(), read.name_any(), PatchParams::default());
        if patch.get("status").is_some() {
            api.patch_status(&name, &params, &Patch::Merge(patch)).await
        } else {
            api.patch(&name, &params, &Patch::Merge(patch)).await
        }
    }

    async fn patch_pool(&mut self, patch: Value) -> Result {
        let reply = self.patch(&*self.pool, patch).await;
        self.pool = Arc::new(wrote(&mut self.floor.pool, &*self.pool, reply)?);
        Ok(())
    }

    async fn set_conditions(&mut self, own: Vec<Condition>) -> Result {
        let stored = &self.pool.status;
        let conditions = with_conditions(&stored.conditions, own);
        if conditions == stored.conditions && stored.ready.is_some() {
            return Ok(());
        }
        self.patch_pool(json!({"status": {"ready": false, "conditions": conditions}})).await
    }

    async fn apply(&mut self, machine: &MachinePool, cluster: &Cluster, plane: &ControlPlane) -> Result {
        let held = self.pool.finalizers().iter().any(|name| name == FINALIZER);
        if !held || annotation(&*self.pool, BLOCK_MOVE).is_none() || self.pool.spec.subnet_name.is_none() {
            let mut finalizers = self.pool.finalizers().to_vec();
            finalizers.extend((!held).then(|| FINALIZER.into()));
            let metadata = json!({"finalizers": finalizers, "annotations": {BLOCK_MOVE: "true"}});
            self.patch_pool(json!({"metadata": metadata, "spec": {"subnetName": subnet_name(&self.pool, plane)}}))
                .await?;
        }
        self.write_agent_pool(machine, cluster, plane).await?;
        let Some(agent) = self.agent.clone().filter(|_| self.floor.agent == 0) else {
            return self.set_conditions(vec![creating()]).await;
        };
        let ready = readiness(&agent);
        if ready.status != "True" {
            return self.set_conditions(vec![ready]).await;
        }
        self.write_back(machine, &agent).await?;
        let (namespace, name) = key_of(cluster);
        let secret = name + KUBECONFIG_SUFFIX;
        if get(&self.context.cache.secrets, Some((&namespace, &secret))).is_some() {
            return Err(Error::Service("this peer does not list a workload cluster's Nodes".into()));
        }
        let nodes =
            false_condition("NodesListed", "Info", "WaitingForKubeconfig", format!("waiting for Secret {secret}"));
        self.set_conditions(vec![ready, nodes]).await
    }

    fn owned_agent_pool(&self) -> Option<Arc<AgentPool>> {
        self.agent.clone().filter(|agent| {
            agent.owner_references().iter().any(|owner| {
                owner.controller == Some(true)
                    && owner.kind == Pool::kind(&())
                    && Some(&owner.name) == self.pool.metadata.name.as_ref()
            })
        })
    }

    async fn write_agent_pool(&mut self, machine: &MachinePool, cluster: &Cluster, plane: &ControlPlane) -> Result {
        let credential = cluster.name_any() + "-aso-secret";
        if self.agent.is_none() {
            let absent = AgentPool::default();
            let mut owner = self.pool.controller_owner_ref(&()).unwrap_or_default();
            owner.block_owner_deletion = Some(true);
            let body = json!({
                "apiVersion": AgentPool::api_version(&()),
                "kind": AgentPool::kind(&()),
                "metadata": {"name": self.pool.name_any(), "ownerReferences": [owner], "annotations": {POLICY: "skip", CREDENTIAL: credential}},
                "spec": agent_pool_spec(&self.pool, machine, plane, &absent),
            });
            let request = Request::new(self.api::<AgentPool>().resource_url())
                .create(&PostParams::default(), body.to_string().into())
                .map_err(Error::BuildRequest)?;
            wrote(&mut self.floor.agent, &absent, self.context.client.request(request).await)?;
        } else if let Some(agent) =
            self.owned_agent_pool().filter(|agent| find(&agent.status.conditions, "Ready").is_some())
        {
            let spec = agent_pool_spec(&self.pool, machine, plane, &agent);
            if spec != agent.spec
                || annotation(&*agent, POLICY) != Some("manage")
                || annotation(&*agent, CREDENTIAL) != Some(&credential)
            {
                let metadata = json!({"annotations": {POLICY: "manage", CREDENTIAL: credential}});
                let reply = self
                    .patch(&*agent, json!({"metadata": metadata, "spec": diff(json!(agent.spec), json!(spec))}))
                    .await;
                wrote(&mut self.floor.agent, &*agent, reply)?;
            }
        }
        Ok(())
    }

    /// Makes the MachinePool follow Azure's autoscaler.
    async fn write_back(&mut self, machine: &MachinePool, agent: &AgentPool) -> Result {
        let managed_by = (agent.status.enable_auto_scaling == Some(true)).then_some("true");
        let replicas = managed_by.and(agent.status.count).or(machine.spec.replicas);
        if annotation(machine, MANAGED_BY) != managed_by || replicas != machine.spec.replicas {
            let patch = json!({"metadata": {"annotations": {MANAGED_BY: managed_by}}, "spec": {"replicas": replicas}});
            let reply = self.patch(machine, patch).await;
            wrote(&mut self.floor.machine, machine, reply)?;
        }
        Ok(())
    }

    async fn remove(&mut self, cluster: Option<&Cluster>) -> Result {
        let others: Vec<_> = self.pool.finalizers().iter().filter(|name| *name != FINALIZER).collect();
        if others.len() == self.pool.finalizers().len() {
            return Ok(());
        }
        let cluster_stays = cluster.is_none_or(|cluster| cluster.metadata.deletion_timestamp.is_none());
        let Some(agent) = self.owned_agent_pool().filter(|_| cluster_stays) else {
            self.patch_pool(json!({"metadata": {"finalizers": others}})).await?;
            // No pass follows the pool's end, so nothing would remove its floor.
            self.floor = Floor::default();
            return Ok(());
        };
        if agent.metadata.deletion_timestamp.is_none() {
            let params =
                DeleteParams::default().preconditions(Preconditions { uid: agent.uid(), resource_version: None });
            self.api::<AgentPool>().delete(&agent.name_any(), &params).await?;
            self.floor.agent = version(&*agent) + 1;
        }
        self.set_conditions(vec![false_condition("AgentPoolsReady", "Info", "Deleting", "agentpools deleting".into())])
            .await
    }
}
