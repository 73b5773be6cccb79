//! The agent pool's spec and the pool's conditions, as functions of what is cached.

use k8s_openapi::{
    apimachinery::pkg::{apis::meta::v1::Time, util::intstr::IntOrString},
    jiff::Timestamp,
};
use kube::ResourceExt;
use serde_json::{Map, Value};

use crate::{kinds::*, types::*};

fn higher<'a>(a: Option<&'a str>, b: Option<&'a str>) -> Option<&'a str> {
    let parse = |version: Option<&str>| semver::Version::parse(version?.trim_start_matches('v')).ok();
    if a.is_none() || (b.is_some() && a != b && parse(a) < parse(b)) { b } else { a }
}

fn price(quantity: &IntOrString) -> Option<f64> {
    match quantity {
        IntOrString::Int(number) => Some(f64::from(*number)),
        IntOrString::String(text) => text.replace('m', "e-3").parse().ok(),
    }
}

fn for_azure(config: &LinuxConfig) -> Box<LinuxConfig> {
    let mut config = Box::new(config.clone());
    let rename =
        |(name, value): (String, Value)| (name.replace("Ipv4TCP", "Ipv4Tcp").replace("Ipv4IP", "Ipv4Ip"), value);
    config.sysctls = config.sysctls.into_iter().map(rename).collect();
    config
}

pub fn subnet_name<'a>(pool: &'a Pool, plane: &'a ControlPlane) -> &'a str {
    let default = plane.spec.virtual_network.subnet.name.as_ref().or(plane.metadata.name.as_ref());
    pool.spec.subnet_name.as_ref().or(default).map_or("", String::as_str)
}

fn subnet_id(pool: &Pool, plane: &ControlPlane) -> String {
    let network = &plane.spec.virtual_network;
    format!(
        "/subscriptions/{}/resourceGroups/{}/providers/Microsoft.Network/virtualNetworks/{}/subnets/{}",
        plane.spec.subscription_id,
        network.resource_group.as_ref().unwrap_or(&plane.spec.resource_group_name),
        network.name.as_ref().or(plane.metadata.name.as_ref()).map_or("", String::as_str),
        subnet_name(pool, plane),
    )
}

pub fn agent_pool_spec(pool: &Pool, machine: &MachinePool, plane: &ControlPlane, agent: &AgentPool) -> AgentPoolSpec {
    let (source, stored) = (&pool.spec, &agent.spec);
    let scaling = source.scaling.as_ref();
    let version = higher(machine.spec.template.spec.version.as_deref(), plane.status.auto_upgrade_version.as_deref());
    let version = higher(version.map(|v| v.trim_start_matches('v')), stored.orchestrator_version.as_deref());
    let prefix = source.node_public_ip_prefix_id.clone().map(|arm_id| AzureReference { arm_id });
    AgentPoolSpec {
        azure_name: source.name.clone().unwrap_or_else(|| pool.name_any()),
        owner: Owner { name: plane.name_any() },
        r#type: Some("VirtualMachineScaleSets".into()),
        mode: source.mode.clone(),
        os_type: source.os_type.clone().or_else(|| Some("Linux".into())),
        vm_size: Some(source.sku.clone()),
        count: scaling.and(agent.status.count).or(machine.spec.replicas).or(Some(1)),
        enable_auto_scaling: Some(scaling.is_some()),
        min_count: scaling.and_then(|limits| limits.min_size),
        max_count: scaling.and_then(|limits| limits.max_size),
        orchestrator_version: version.map(String::from),
        os_disk_size_gb: source.os_disk_size_gb.or(Some(0)),
        os_disk_type: source.os_disk_type.clone(),
        availability_zones: source.availability_zones.clone(),
        max_pods: source.max_pods,
        kubelet_disk_type: source.kubelet_disk_type.clone(),
        scale_set_priority: source.scale_set_priority.clone(),
        scale_down_mode: source.scale_down_mode.clone(),
        enable_ultra_ssd: source.enable_ultra_ssd,
        enable_node_public_ip: source.enable_node_public_ip,
        enable_fips: source.enable_fips,
        enable_encryption_at_host: source.enable_encryption_at_host,
        node_labels: source.node_labels.clone(),
        node_taints: source.taints.iter().map(|t| format!("{}={}:{}", t.key, t.value, t.effect)).collect(),
        tags: source.additional_tags.clone(),
        spot_max_price: source.spot_max_price.as_ref().and_then(price).or(stored.spot_max_price),
        vnet_subnet_reference: Some(AzureReference { arm_id: subnet_id(pool, plane) }),
        node_public_ip_prefix_reference: prefix.or_else(|| stored.node_public_ip_prefix_reference.clone()),
        kubelet_config: source.kubelet_config.as_ref().or(stored.kubelet_config.as_ref()).cloned(),
        linux_os_config: source.linux_os_config.as_deref().map(for_azure).or_else(|| stored.linux_os_config.clone()),
    }
}

/// The merge patch that turns `before` into `after`.
pub fn diff(before: Value, after: Value) -> Value {
    match (before, after) {
        (Value::Object(mut before), Value::Object(after)) => {
            let mut patch = Map::new();
            for (key, value) in after {
                let old = before.remove(&key).unwrap_or_default();
                if old != value {
                    patch.insert(key, diff(old, value));
                }
            }
            patch.extend(before.into_iter().map(|(key, _)| (key, Value::Null)));
            patch.into()
        }
        (_, after) => after,
    }
}

pub fn find<'a>(conditions: &'a [Condition], kind: &str) -> Option<&'a Condition> {
    conditions.iter().find(|condition| condition.r#type == kind)
}

pub fn false_condition(kind: &str, severity: &str, reason: &str, message: String) -> Condition {
    Condition {
        r#type: kind.into(),
        status: "False".into(),
        severity: Some(severity.into()),
        reason: Some(reason.into()),
        message: Some(message),
        ..Condition::default()
    }
}

pub fn creating() -> Condition {
    false_condition("AgentPoolsReady", "Info", "Creating", "agentpools creating or updating".into())
}

/// The `AgentPoolsReady` condition for an agent pool that needs no write.
pub fn readiness(agent: &AgentPool) -> Condition {
    match find(&agent.status.conditions, "Ready").filter(|ready| ready.observed_generation >= agent.metadata.generation)
    {
        Some(ready) if ready.status == "True" => {
            Condition { r#type: "AgentPoolsReady".into(), status: "True".into(), ..Condition::default() }
        }
        Some(ready) if ready.reason.as_deref() != Some("Reconciling") => {
            let cause = ready.message.as_deref().unwrap_or_default();
            let message = format!("agentpools failed to create or update. err: resource is not Ready: {cause}");
            false_condition("AgentPoolsReady", "Error", "Failed", message)
        }
        _ => creating(),
    }
}

/// Orders conditions for the summary, gravest first.
fn gravity(condition: &Condition) -> u8 {
    match (condition.status.as_str(), condition.severity.as_deref()) {
        ("False", Some("Error")) => 0,
        ("False", Some("Warning")) => 1,
        ("False", _) => 2,
        ("True", _) => 3,
        _ => 4,
    }
}

/// The pool's whole list of conditions.
pub fn with_conditions(stored: &[Condition], mut all: Vec<Condition>) -> Vec<Condition> {
    let is_others = |c: &&Condition| !matches!(c.r#type.as_str(), "Ready" | "AgentPoolsReady" | "NodesListed");
    all.extend(stored.iter().filter(is_others).cloned());
    all.sort_by(|a, b| a.r#type.cmp(&b.r#type));
    if let Some(gravest) = all.iter().min_by_key(|condition| gravity(condition)) {
        all.insert(0, Condition { r#type: "Ready".into(), ..gravest.clone() });
    }
    for new in &mut all {
        let unchanged = find(stored, &new.r#type).filter(|old| {
            old.status == new.status
                && old.severity == new.severity
                && old.reason == new.reason
                && old.message == new.message
        });
        new.last_transition_time =
            unchanged.map_or_else(|| Some(Time(Timestamp::now())), |old| old.last_transition_time.clone());
    }
    all
}
