//! The five custom resources.

use std::{borrow::Cow, collections::BTreeMap};

use k8s_openapi::{
    NamespaceResourceScope,
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference, Time},
};
use kube::Resource;
use serde::{Deserialize, Deserializer};

use crate::types::*;

/// `ObjectMeta` less `managedFields`. Skipping them in the parser is much cheaper than clearing them afterwards.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    name: Option<String>,
    namespace: Option<String>,
    uid: Option<String>,
    resource_version: Option<String>,
    generation: Option<i64>,
    creation_timestamp: Option<Time>,
    deletion_timestamp: Option<Time>,
    labels: Option<BTreeMap<String, String>>,
    annotations: Option<BTreeMap<String, String>>,
    finalizers: Option<Vec<String>>,
    owner_references: Option<Vec<OwnerReference>>,
}

fn without_managed_fields<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ObjectMeta, D::Error> {
    let read = Metadata::deserialize(deserializer)?;
    Ok(ObjectMeta {
        name: read.name,
        namespace: read.namespace,
        uid: read.uid,
        resource_version: read.resource_version,
        generation: read.generation,
        creation_timestamp: read.creation_timestamp,
        deletion_timestamp: read.deletion_timestamp,
        labels: read.labels,
        annotations: read.annotations,
        finalizers: read.finalizers,
        owner_references: read.owner_references,
        ..ObjectMeta::default()
    })
}

macro_rules! kind {
    ($name:ident, $spec:ty, $status:ty, $group:literal, $version:literal, $kind:literal, $plural:literal) => {
        #[derive(Clone, Debug, Default, Deserialize)]
        #[serde(default)]
        pub struct $name {
            #[serde(deserialize_with = "without_managed_fields")]
            pub metadata: ObjectMeta,
            pub spec: $spec,
            pub status: $status,
        }

        impl Resource for $name {
            type DynamicType = ();
            type Scope = NamespaceResourceScope;

            fn kind(_: &()) -> Cow<'_, str> {
                $kind.into()
            }
            fn group(_: &()) -> Cow<'_, str> {
                $group.into()
            }
            fn version(_: &()) -> Cow<'_, str> {
                $version.into()
            }
            fn plural(_: &()) -> Cow<'_, str> {
                $plural.into()
            }
            fn meta(&self) -> &ObjectMeta {
                &self.metadata
            }
            fn meta_mut(&mut self) -> &mut ObjectMeta {
                &mut self.metadata
            }
        }
    };
}

kind! { Cluster, ClusterSpec, ClusterStatus, "cluster.x-k8s.io", "v1beta1", "Cluster", "clusters" }
kind! { MachinePool, MachinePoolSpec, MachinePoolStatus, "cluster.x-k8s.io", "v1beta1", "MachinePool", "machinepools" }
kind! { ControlPlane, ControlPlaneSpec, ControlPlaneStatus,
"infrastructure.cluster.x-k8s.io", "v1beta1", "AzureManagedControlPlane", "azuremanagedcontrolplanes" }
kind! { Pool, PoolSpec, PoolStatus,
"infrastructure.cluster.x-k8s.io", "v1beta1", "AzureManagedMachinePool", "azuremanagedmachinepools" }
kind! { AgentPool, AgentPoolSpec, AgentPoolStatus,
"containerservice.azure.com", "v1api20231001", "ManagedClustersAgentPool", "managedclustersagentpools" }
