//! Reflectors, indexes, and the predicates that decide which events reach the reconciler.

use std::{collections::HashMap, fmt::Debug, sync::Arc};

use futures::{Stream, StreamExt, future, stream};
use k8s_openapi::api::core::v1::Secret;
use kube::{
    Api, Client, Resource, ResourceExt,
    core::PartialObjectMeta,
    runtime::{
        Controller, WatchStreamExt,
        reflector::{ObjectRef, Store, store::Writer},
        watcher::{self, Event},
    },
};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use crate::kinds::*;

pub const KUBECONFIG_SUFFIX: &str = "-kubeconfig";

/// A namespace and a name.
pub type Key = (String, String);

pub trait Kind: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static {
    /// The next object up the chain of pool, MachinePool, Cluster and control plane.
    fn parent(&self) -> Option<(&str, &str)> {
        None
    }

    /// Whether something that the reconciler reads has changed, apart from the spec.
    fn differs(&self, _old: &Self) -> bool {
        false
    }
}

fn owner<'a>(object: &'a impl Resource, kind: &str) -> Option<(&'a str, &'a str)> {
    let owners = object.owner_references();
    let owner = owners.iter().find(|o| o.kind == kind && o.api_version.starts_with("cluster.x-k8s.io/"))?;
    Some((object.meta().namespace.as_deref()?, &owner.name))
}

impl Kind for Pool {
    fn parent(&self) -> Option<(&str, &str)> {
        owner(self, "MachinePool")
    }

    // The Ready condition sums up other writers' conditions too.
    fn differs(&self, _old: &Self) -> bool {
        true
    }
}

impl Kind for MachinePool {
    fn parent(&self) -> Option<(&str, &str)> {
        owner(self, "Cluster")
    }

    fn differs(&self, old: &Self) -> bool {
        self.annotations() != old.annotations() || self.parent() != old.parent()
    }
}

impl Kind for Cluster {
    fn parent(&self) -> Option<(&str, &str)> {
        let plane = self.spec.control_plane_ref.as_ref()?;
        Some((plane.namespace.as_ref().or(self.metadata.namespace.as_ref())?, &plane.name))
    }
}

impl Kind for ControlPlane {
    fn differs(&self, old: &Self) -> bool {
        self.status.initialized != old.status.initialized
            || self.status.auto_upgrade_version != old.status.auto_upgrade_version
    }
}

impl Kind for AgentPool {
    fn differs(&self, old: &Self) -> bool {
        self.annotations() != old.annotations()
            || self.owner_references() != old.owner_references()
            || self.status.conditions != old.status.conditions
            || self.status.count != old.status.count
            || self.status.enable_auto_scaling != old.status.enable_auto_scaling
    }
}

impl Kind for PartialObjectMeta<Secret> {}

pub fn key_of(object: &impl Resource) -> Key {
    (object.namespace().unwrap_or_default(), object.name_any())
}

/// The objects of one kind by their parent, since a `Store` has no indexes.
#[derive(Clone, Default)]
struct Index(Arc<Mutex<HashMap<Key, Vec<Key>>>>);

impl Index {
    fn update<K: Kind>(&self, old: Option<&K>, new: Option<&K>) {
        if old.and_then(K::parent) == new.and_then(K::parent) {
            return;
        }
        let edge =
            |object: &K| object.parent().map(|(namespace, name)| ((namespace.into(), name.into()), key_of(object)));
        let mut index = self.0.lock();
        if let Some((parent, child)) = old.and_then(edge)
            && let Some(children) = index.get_mut(&parent)
        {
            children.retain(|other| *other != child);
            if children.is_empty() {
                index.remove(&parent);
            }
        }
        if let Some((parent, child)) = new.and_then(edge) {
            index.entry(parent).or_insert_with(|| Vec::with_capacity(1)).push(child);
        }
    }

    /// Maps a stream of parents to one of their children.
    fn children<S: Stream<Item = Key>>(&self, parents: S) -> impl Stream<Item = Key> + use<S> {
        let index = self.0.clone();
        parents.flat_map(move |parent| stream::iter(index.lock().get(&parent).cloned().unwrap_or_default()))
    }
}

/// Keeps a store and an index, and yields the keys of the objects that changed in a way that matters.
fn reflect<K: Kind>(client: &Client) -> (Store<K>, Index, impl Stream<Item = Key> + use<K>) {
    let mut writer = Writer::<K>::default();
    let (store, index) = (writer.as_reader(), Index::default());
    let (reader, edges) = (store.clone(), index.clone());
    let events = watcher::watcher(Api::<K>::all(client.clone()), watcher::Config::default()).default_backoff();
    let events = events.filter_map(|event| future::ready(event.inspect_err(|error| eprintln!("watch: {error}")).ok()));
    let changes = events.flat_map(move |event| {
        let mut changed = Vec::new();
        match &event {
            Event::Apply(new) => {
                let old = reader.get(&ObjectRef::from_obj(new));
                edges.update(old.as_deref(), Some(new));
                if old.is_none_or(|old| old.meta().generation != new.meta().generation || new.differs(&old)) {
                    changed.push(key_of(new));
                }
            }
            Event::Delete(old) => {
                edges.update(Some(old), None);
                changed.push(key_of(old));
            }
            Event::Init => edges.0.lock().clear(),
            Event::InitApply(new) => edges.update(None, Some(new)),
            Event::InitDone => changed.extend(reader.state().iter().map(|old| key_of(&**old))),
        }
        writer.apply_watcher_event(&event);
        if matches!(event, Event::InitDone) {
            changed.extend(reader.state().iter().map(|new| key_of(&**new)));
        }
        stream::iter(changed)
    });
    (store, index, changes)
}

pub struct Cache {
    pub machines: Store<MachinePool>,
    pub clusters: Store<Cluster>,
    pub planes: Store<ControlPlane>,
    pub agents: Store<AgentPool>,
    pub secrets: Store<PartialObjectMeta<Secret>>,
}

impl Cache {
    pub async fn filled(&self) {
        let _ = future::join5(
            self.machines.wait_until_ready(),
            self.clusters.wait_until_ready(),
            self.planes.wait_until_ready(),
            self.agents.wait_until_ready(),
            self.secrets.wait_until_ready(),
        )
        .await;
    }
}

pub fn controller(client: &Client) -> (Controller<Pool>, Cache) {
    let (pools, pools_by_machine, changed_pools) = reflect::<Pool>(client);
    let (machines, machines_by_cluster, changed_machines) = reflect(client);
    let (clusters, clusters_by_plane, changed_clusters) = reflect(client);
    let (planes, _, changed_planes) = reflect(client);
    let (agents, _, changed_agents) = reflect(client);
    let (secrets, _, changed_secrets) = reflect(client);

    let of_secrets = changed_secrets.filter_map(|(namespace, name)| {
        future::ready(name.strip_suffix(KUBECONFIG_SUFFIX).map(|cluster| (namespace, cluster.to_owned())))
    });
    let of_planes = clusters_by_plane.children(changed_planes);
    let of_clusters =
        machines_by_cluster.children(stream::select(changed_clusters, stream::select(of_planes, of_secrets)));
    let of_machines = pools_by_machine.children(stream::select(changed_machines, of_clusters));
    let to_ref = |(namespace, name): Key| ObjectRef::new(&name).within(&namespace);
    let controller = Controller::for_stream(stream::pending(), pools)
        .reconcile_on(changed_pools.map(to_ref))
        .reconcile_on(changed_agents.map(to_ref))
        .reconcile_on(of_machines.map(to_ref));
    (controller, Cache { machines, clusters, planes, agents, secrets })
}
