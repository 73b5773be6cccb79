package main

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These types hold every field that the workload's objects have, as an imported API package would, and no other.

type Condition struct {
	Type               string      `json:"type,omitzero"`
	Status             string      `json:"status,omitzero"`
	Severity           string      `json:"severity,omitzero"`
	Reason             string      `json:"reason,omitzero"`
	Message            string      `json:"message,omitzero"`
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitzero"`
	ObservedGeneration *int64      `json:"observedGeneration,omitzero"`
}

type Reference struct {
	APIVersion string `json:"apiVersion,omitzero"`
	Kind       string `json:"kind,omitzero"`
	Namespace  string `json:"namespace,omitzero"`
	Name       string `json:"name,omitzero"`
}

type Endpoint struct {
	Host string `json:"host,omitzero"`
	Port int32  `json:"port,omitzero"`
}

type ClusterSpec struct {
	Paused               *bool           `json:"paused,omitzero"`
	ClusterNetwork       *ClusterNetwork `json:"clusterNetwork,omitzero"`
	ControlPlaneEndpoint *Endpoint       `json:"controlPlaneEndpoint,omitzero"`
	ControlPlaneRef      *Reference      `json:"controlPlaneRef,omitzero"`
	InfrastructureRef    *Reference      `json:"infrastructureRef,omitzero"`
}

type ClusterNetwork struct {
	Services *NetworkRanges `json:"services,omitzero"`
}

type NetworkRanges struct {
	CIDRBlocks []string `json:"cidrBlocks,omitzero"`
}

type ClusterStatus struct {
	Phase               string      `json:"phase,omitzero"`
	ObservedGeneration  *int64      `json:"observedGeneration,omitzero"`
	ControlPlaneReady   *bool       `json:"controlPlaneReady,omitzero"`
	InfrastructureReady *bool       `json:"infrastructureReady,omitzero"`
	Conditions          []Condition `json:"conditions,omitzero"`
}

type ControlPlaneSpec struct {
	Version                string            `json:"version,omitzero"`
	Location               string            `json:"location,omitzero"`
	SubscriptionID         string            `json:"subscriptionID,omitzero"`
	ResourceGroupName      string            `json:"resourceGroupName,omitzero"`
	NodeResourceGroupName  string            `json:"nodeResourceGroupName,omitzero"`
	ControlPlaneEndpoint   *Endpoint         `json:"controlPlaneEndpoint,omitzero"`
	DNSPrefix              string            `json:"dnsPrefix,omitzero"`
	SSHPublicKey           string            `json:"sshPublicKey,omitzero"`
	LoadBalancerSKU        string            `json:"loadBalancerSKU,omitzero"`
	NetworkPlugin          string            `json:"networkPlugin,omitzero"`
	NetworkPolicy          string            `json:"networkPolicy,omitzero"`
	SKU                    *Tier             `json:"sku,omitzero"`
	OIDCIssuerProfile      *Issuer           `json:"oidcIssuerProfile,omitzero"`
	IdentityRef            *Reference        `json:"identityRef,omitzero"`
	VirtualNetwork         Network           `json:"virtualNetwork,omitzero"`
	AdditionalTags         map[string]string `json:"additionalTags,omitzero"`
	AADProfile             *Directory        `json:"aadProfile,omitzero"`
	APIServerAccessProfile *AccessProfile    `json:"apiServerAccessProfile,omitzero"`
	AddonProfiles          []Addon           `json:"addonProfiles,omitzero"`
	AutoUpgradeProfile     *AutoUpgrade      `json:"autoUpgradeProfile,omitzero"`
}

type Tier struct {
	Tier string `json:"tier,omitzero"`
}

type Issuer struct {
	Enabled   *bool  `json:"enabled,omitzero"`
	IssuerURL string `json:"issuerURL,omitzero"`
}

type Network struct {
	Name          string `json:"name,omitzero"`
	ResourceGroup string `json:"resourceGroup,omitzero"`
	CIDRBlock     string `json:"cidrBlock,omitzero"`
	Subnet        Subnet `json:"subnet,omitzero"`
}

type Subnet struct {
	Name      string `json:"name,omitzero"`
	CIDRBlock string `json:"cidrBlock,omitzero"`
}

type Directory struct {
	Managed             *bool    `json:"managed,omitzero"`
	AdminGroupObjectIDs []string `json:"adminGroupObjectIDs,omitzero"`
}

type AccessProfile struct {
	AuthorizedIPRanges []string `json:"authorizedIPRanges,omitzero"`
}

type Addon struct {
	Name    string            `json:"name,omitzero"`
	Enabled *bool             `json:"enabled,omitzero"`
	Config  map[string]string `json:"config,omitzero"`
}

type AutoUpgrade struct {
	UpgradeChannel string `json:"upgradeChannel,omitzero"`
}

type ControlPlaneStatus struct {
	Ready              *bool       `json:"ready,omitzero"`
	Initialized        *bool       `json:"initialized,omitzero"`
	Version            string      `json:"version,omitzero"`
	AutoUpgradeVersion string      `json:"autoUpgradeVersion,omitzero"`
	OIDCIssuerProfile  *Issuer     `json:"oidcIssuerProfile,omitzero"`
	Conditions         []Condition `json:"conditions,omitzero"`
}

type MachinePoolSpec struct {
	ClusterName     string          `json:"clusterName,omitzero"`
	Replicas        *int32          `json:"replicas,omitzero"`
	MinReadySeconds *int32          `json:"minReadySeconds,omitzero"`
	ProviderIDList  []string        `json:"providerIDList,omitzero"`
	Template        MachineTemplate `json:"template,omitzero"`
}

type MachineTemplate struct {
	Spec MachineSpec `json:"spec,omitzero"`
}

type MachineSpec struct {
	ClusterName       string    `json:"clusterName,omitzero"`
	Version           string    `json:"version,omitzero"`
	Bootstrap         Bootstrap `json:"bootstrap,omitzero"`
	InfrastructureRef Reference `json:"infrastructureRef,omitzero"`
}

type Bootstrap struct {
	DataSecretName string `json:"dataSecretName,omitzero"`
}

type MachinePoolStatus struct {
	Phase               string          `json:"phase,omitzero"`
	ObservedGeneration  *int64          `json:"observedGeneration,omitzero"`
	BootstrapReady      *bool           `json:"bootstrapReady,omitzero"`
	InfrastructureReady *bool           `json:"infrastructureReady,omitzero"`
	Replicas            *int32          `json:"replicas,omitzero"`
	ReadyReplicas       *int32          `json:"readyReplicas,omitzero"`
	AvailableReplicas   *int32          `json:"availableReplicas,omitzero"`
	NodeRefs            []NodeReference `json:"nodeRefs,omitzero"`
	Conditions          []Condition     `json:"conditions,omitzero"`
}

type NodeReference struct {
	APIVersion string `json:"apiVersion,omitzero"`
	Kind       string `json:"kind,omitzero"`
	Name       string `json:"name,omitzero"`
	UID        string `json:"uid,omitzero"`
}

type PoolSpec struct {
	NodeSettings
	Name                 string             `json:"name,omitzero"`
	SKU                  string             `json:"sku,omitzero"`
	SubnetName           string             `json:"subnetName,omitzero"`
	Scaling              *Scaling           `json:"scaling,omitzero"`
	Taints               []Taint            `json:"taints,omitzero"`
	AdditionalTags       map[string]string  `json:"additionalTags,omitzero"`
	SpotMaxPrice         *resource.Quantity `json:"spotMaxPrice,omitzero"`
	NodePublicIPPrefixID string             `json:"nodePublicIPPrefixID,omitzero"`
	ProviderIDList       []string           `json:"providerIDList,omitzero"`
}

type Scaling struct {
	MinSize *int32 `json:"minSize,omitzero"`
	MaxSize *int32 `json:"maxSize,omitzero"`
}

type Taint struct {
	Key    string `json:"key,omitzero"`
	Value  string `json:"value,omitzero"`
	Effect string `json:"effect,omitzero"`
}

type KubeletConfig struct {
	AllowedUnsafeSysctls  []string `json:"allowedUnsafeSysctls,omitzero"`
	ContainerLogMaxFiles  *int32   `json:"containerLogMaxFiles,omitzero"`
	ContainerLogMaxSizeMB *int32   `json:"containerLogMaxSizeMB,omitzero"`
	CPUCfsQuota           *bool    `json:"cpuCfsQuota,omitzero"`
	CPUCfsQuotaPeriod     string   `json:"cpuCfsQuotaPeriod,omitzero"`
	CPUManagerPolicy      string   `json:"cpuManagerPolicy,omitzero"`
	FailSwapOn            *bool    `json:"failSwapOn,omitzero"`
	ImageGcHighThreshold  *int32   `json:"imageGcHighThreshold,omitzero"`
	ImageGcLowThreshold   *int32   `json:"imageGcLowThreshold,omitzero"`
	PodMaxPids            *int32   `json:"podMaxPids,omitzero"`
	TopologyManagerPolicy string   `json:"topologyManagerPolicy,omitzero"`
}

type LinuxConfig struct {
	SwapFileSizeMB             *int32         `json:"swapFileSizeMB,omitzero"`
	TransparentHugePageEnabled string         `json:"transparentHugePageEnabled,omitzero"`
	TransparentHugePageDefrag  string         `json:"transparentHugePageDefrag,omitzero"`
	Sysctls                    map[string]any `json:"sysctls,omitzero"`
}

type PoolStatus struct {
	Ready      *bool       `json:"ready,omitzero"`
	Replicas   *int32      `json:"replicas,omitzero"`
	Conditions []Condition `json:"conditions,omitzero"`
}

type AgentPoolSpec struct {
	NodeSettings
	AgentSettings
	AzureName                   string          `json:"azureName,omitzero"`
	Owner                       Owner           `json:"owner,omitzero"`
	VnetSubnetReference         *AzureReference `json:"vnetSubnetReference,omitzero"`
	NodePublicIPPrefixReference *AzureReference `json:"nodePublicIPPrefixReference,omitzero"`
}

type Owner struct {
	Name string `json:"name,omitzero"`
}

type AzureReference struct {
	ARMID string `json:"armId,omitzero"`
}

type AgentPoolStatus struct {
	NodeSettings
	AgentSettings
	ID                         string      `json:"id,omitzero"`
	Name                       string      `json:"name,omitzero"`
	PropertiesType             string      `json:"properties_type,omitzero"`
	VnetSubnetID               string      `json:"vnetSubnetID,omitzero"`
	CurrentOrchestratorVersion string      `json:"currentOrchestratorVersion,omitzero"`
	NodeImageVersion           string      `json:"nodeImageVersion,omitzero"`
	OSSKU                      string      `json:"osSKU,omitzero"`
	ProvisioningState          string      `json:"provisioningState,omitzero"`
	PowerState                 *PowerState `json:"powerState,omitzero"`
	Conditions                 []Condition `json:"conditions,omitzero"`
}

type PowerState struct {
	Code string `json:"code,omitzero"`
}

type NodeSettings struct {
	Mode                   string            `json:"mode,omitzero"`
	OSType                 string            `json:"osType,omitzero"`
	OSDiskSizeGB           *int32            `json:"osDiskSizeGB,omitzero"`
	OSDiskType             string            `json:"osDiskType,omitzero"`
	AvailabilityZones      []string          `json:"availabilityZones,omitzero"`
	MaxPods                *int32            `json:"maxPods,omitzero"`
	KubeletDiskType        string            `json:"kubeletDiskType,omitzero"`
	ScaleSetPriority       string            `json:"scaleSetPriority,omitzero"`
	ScaleDownMode          string            `json:"scaleDownMode,omitzero"`
	EnableUltraSSD         *bool             `json:"enableUltraSSD,omitzero"`
	EnableNodePublicIP     *bool             `json:"enableNodePublicIP,omitzero"`
	EnableFIPS             *bool             `json:"enableFIPS,omitzero"`
	EnableEncryptionAtHost *bool             `json:"enableEncryptionAtHost,omitzero"`
	NodeLabels             map[string]string `json:"nodeLabels,omitzero"`
	KubeletConfig          *KubeletConfig    `json:"kubeletConfig,omitzero"`
	LinuxOSConfig          *LinuxConfig      `json:"linuxOSConfig,omitzero"`
}

type AgentSettings struct {
	Type                string            `json:"type,omitzero"`
	VMSize              string            `json:"vmSize,omitzero"`
	Count               *int32            `json:"count,omitzero"`
	EnableAutoScaling   *bool             `json:"enableAutoScaling,omitzero"`
	MinCount            *int32            `json:"minCount,omitzero"`
	MaxCount            *int32            `json:"maxCount,omitzero"`
	OrchestratorVersion string            `json:"orchestratorVersion,omitzero"`
	NodeTaints          []string          `json:"nodeTaints,omitzero"`
	Tags                map[string]string `json:"tags,omitzero"`
	SpotMaxPrice        *float64          `json:"spotMaxPrice,omitzero"`
}
