//! These types hold every field that the workload's objects have, as generated ones would, and no other.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::{apis::meta::v1::Time, util::intstr::IntOrString};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Empty fields are left out when written, and may be absent when read.
macro_rules! structs {
    ($($name:ident { $($field:ident $(as $key:literal)?: $type:ty,)* })*) => {$(
        #[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name {$(
            #[serde(skip_serializing_if = "is_empty" $(, rename = $key)?)]
            pub $field: $type,
        )*}
    )*};
}

fn is_empty<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

structs! {
    Condition {
        r#type: String,
        status: String,
        severity: Option<String>,
        reason: Option<String>,
        message: Option<String>,
        last_transition_time: Option<Time>,
        observed_generation: Option<i64>,
    }
    Reference {
        api_version: Option<String>,
        kind: Option<String>,
        namespace: Option<String>,
        name: String,
    }
    Endpoint {
        host: String,
        port: i32,
    }
    ClusterSpec {
        paused: Option<bool>,
        cluster_network: Option<ClusterNetwork>,
        control_plane_endpoint: Option<Endpoint>,
        control_plane_ref: Option<Reference>,
        infrastructure_ref: Option<Reference>,
    }
    ClusterNetwork {
        services: Option<NetworkRanges>,
    }
    NetworkRanges {
        cidr_blocks: Vec<String>,
    }
    ClusterStatus {
        phase: Option<String>,
        observed_generation: Option<i64>,
        control_plane_ready: Option<bool>,
        infrastructure_ready: Option<bool>,
        conditions: Vec<Condition>,
    }
    ControlPlaneSpec {
        version: String,
        location: String,
        subscription_id as "subscriptionID": String,
        resource_group_name: String,
        node_resource_group_name: Option<String>,
        control_plane_endpoint: Option<Endpoint>,
        dns_prefix: Option<String>,
        ssh_public_key: Option<String>,
        load_balancer_sku as "loadBalancerSKU": Option<String>,
        network_plugin: Option<String>,
        network_policy: Option<String>,
        sku: Option<Tier>,
        oidc_issuer_profile: Option<Issuer>,
        identity_ref: Option<Reference>,
        virtual_network: Network,
        additional_tags: BTreeMap<String, String>,
        aad_profile: Option<Directory>,
        api_server_access_profile: Option<AccessProfile>,
        addon_profiles: Vec<Addon>,
        auto_upgrade_profile: Option<AutoUpgrade>,
    }
    Tier {
        tier: String,
    }
    Issuer {
        enabled: Option<bool>,
        issuer_url as "issuerURL": Option<String>,
    }
    Network {
        name: Option<String>,
        resource_group: Option<String>,
        cidr_block: Option<String>,
        subnet: Subnet,
    }
    Subnet {
        name: Option<String>,
        cidr_block: Option<String>,
    }
    Directory {
        managed: Option<bool>,
        admin_group_object_ids as "adminGroupObjectIDs": Vec<String>,
    }
    AccessProfile {
        authorized_ip_ranges as "authorizedIPRanges": Vec<String>,
    }
    Addon {
        name: String,
        enabled: Option<bool>,
        config: BTreeMap<String, String>,
    }
    AutoUpgrade {
        upgrade_channel: Option<String>,
    }
    ControlPlaneStatus {
        ready: Option<bool>,
        initialized: Option<bool>,
        version: Option<String>,
        auto_upgrade_version: Option<String>,
        oidc_issuer_profile: Option<Issuer>,
        conditions: Vec<Condition>,
    }
    MachinePoolSpec {
        cluster_name: String,
        replicas: Option<i32>,
        min_ready_seconds: Option<i32>,
        provider_id_list as "providerIDList": Vec<String>,
        template: MachineTemplate,
    }
    MachineTemplate {
        spec: MachineSpec,
    }
    MachineSpec {
        cluster_name: String,
        version: Option<String>,
        bootstrap: Bootstrap,
        infrastructure_ref: Reference,
    }
    Bootstrap {
        data_secret_name: Option<String>,
    }
    MachinePoolStatus {
        phase: Option<String>,
        observed_generation: Option<i64>,
        bootstrap_ready: Option<bool>,
        infrastructure_ready: Option<bool>,
        replicas: Option<i32>,
        ready_replicas: Option<i32>,
        available_replicas: Option<i32>,
        node_refs: Vec<NodeReference>,
        conditions: Vec<Condition>,
    }
    NodeReference {
        api_version: String,
        kind: String,
        name: String,
        uid: String,
    }
    PoolSpec {
        mode: Option<String>,
        os_type: Option<String>,
        os_disk_size_gb as "osDiskSizeGB": Option<i32>,
        os_disk_type: Option<String>,
        availability_zones: Vec<String>,
        max_pods: Option<i32>,
        kubelet_disk_type: Option<String>,
        scale_set_priority: Option<String>,
        scale_down_mode: Option<String>,
        enable_ultra_ssd as "enableUltraSSD": Option<bool>,
        enable_node_public_ip as "enableNodePublicIP": Option<bool>,
        enable_fips as "enableFIPS": Option<bool>,
        enable_encryption_at_host: Option<bool>,
        node_labels: BTreeMap<String, String>,
        kubelet_config: Option<Box<KubeletConfig>>,
        linux_os_config as "linuxOSConfig": Option<Box<LinuxConfig>>,
        name: Option<String>,
        sku: String,
        subnet_name: Option<String>,
        scaling: Option<Scaling>,
        taints: Vec<Taint>,
        additional_tags: BTreeMap<String, String>,
        spot_max_price: Option<IntOrString>,
        node_public_ip_prefix_id as "nodePublicIPPrefixID": Option<String>,
        provider_id_list as "providerIDList": Vec<String>,
    }
    Scaling {
        min_size: Option<i32>,
        max_size: Option<i32>,
    }
    Taint {
        key: String,
        value: String,
        effect: String,
    }
    KubeletConfig {
        allowed_unsafe_sysctls: Vec<String>,
        container_log_max_files: Option<i32>,
        container_log_max_size_mb as "containerLogMaxSizeMB": Option<i32>,
        cpu_cfs_quota: Option<bool>,
        cpu_cfs_quota_period: Option<String>,
        cpu_manager_policy: Option<String>,
        fail_swap_on: Option<bool>,
        image_gc_high_threshold: Option<i32>,
        image_gc_low_threshold: Option<i32>,
        pod_max_pids: Option<i32>,
        topology_manager_policy: Option<String>,
    }
    LinuxConfig {
        swap_file_size_mb as "swapFileSizeMB": Option<i32>,
        transparent_huge_page_enabled: Option<String>,
        transparent_huge_page_defrag: Option<String>,
        sysctls: BTreeMap<String, Value>,
    }
    PoolStatus {
        ready: Option<bool>,
        replicas: Option<i32>,
        conditions: Vec<Condition>,
    }
    AgentPoolSpec {
        mode: Option<String>,
        os_type: Option<String>,
        os_disk_size_gb as "osDiskSizeGB": Option<i32>,
        os_disk_type: Option<String>,
        availability_zones: Vec<String>,
        max_pods: Option<i32>,
        kubelet_disk_type: Option<String>,
        scale_set_priority: Option<String>,
        scale_down_mode: Option<String>,
        enable_ultra_ssd as "enableUltraSSD": Option<bool>,
        enable_node_public_ip as "enableNodePublicIP": Option<bool>,
        enable_fips as "enableFIPS": Option<bool>,
        enable_encryption_at_host: Option<bool>,
        node_labels: BTreeMap<String, String>,
        kubelet_config: Option<Box<KubeletConfig>>,
        linux_os_config as "linuxOSConfig": Option<Box<LinuxConfig>>,
        r#type: Option<String>,
        vm_size: Option<String>,
        count: Option<i32>,
        enable_auto_scaling: Option<bool>,
        min_count: Option<i32>,
        max_count: Option<i32>,
        orchestrator_version: Option<String>,
        node_taints: Vec<String>,
        tags: BTreeMap<String, String>,
        spot_max_price: Option<f64>,
        azure_name: String,
        owner: Owner,
        vnet_subnet_reference: Option<AzureReference>,
        node_public_ip_prefix_reference as "nodePublicIPPrefixReference": Option<AzureReference>,
    }
    Owner {
        name: String,
    }
    AzureReference {
        arm_id: String,
    }
    AgentPoolStatus {
        mode: Option<String>,
        os_type: Option<String>,
        os_disk_size_gb as "osDiskSizeGB": Option<i32>,
        os_disk_type: Option<String>,
        availability_zones: Vec<String>,
        max_pods: Option<i32>,
        kubelet_disk_type: Option<String>,
        scale_set_priority: Option<String>,
        scale_down_mode: Option<String>,
        enable_ultra_ssd as "enableUltraSSD": Option<bool>,
        enable_node_public_ip as "enableNodePublicIP": Option<bool>,
        enable_fips as "enableFIPS": Option<bool>,
        enable_encryption_at_host: Option<bool>,
        node_labels: BTreeMap<String, String>,
        kubelet_config: Option<Box<KubeletConfig>>,
        linux_os_config as "linuxOSConfig": Option<Box<LinuxConfig>>,
        r#type: Option<String>,
        vm_size: Option<String>,
        count: Option<i32>,
        enable_auto_scaling: Option<bool>,
        min_count: Option<i32>,
        max_count: Option<i32>,
        orchestrator_version: Option<String>,
        node_taints: Vec<String>,
        tags: BTreeMap<String, String>,
        spot_max_price: Option<f64>,
        id: Option<String>,
        name: Option<String>,
        properties_type as "properties_type": Option<String>,
        vnet_subnet_id as "vnetSubnetID": Option<String>,
        current_orchestrator_version: Option<String>,
        node_image_version: Option<String>,
        os_sku as "osSKU": Option<String>,
        provisioning_state: Option<String>,
        power_state: Option<PowerState>,
        conditions: Vec<Condition>,
    }
    PowerState {
        code: String,
    }
}
