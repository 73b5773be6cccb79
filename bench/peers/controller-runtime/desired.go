package main

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func same[T comparable](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }

func isTrue(flag *bool) bool { return flag != nil && *flag }

func higher(a, b string) string {
	if b != "" && a != b && semver.Compare("v"+strings.TrimPrefix(a, "v"), "v"+strings.TrimPrefix(b, "v")) < 0 {
		return b
	}
	return a
}

func (f *family) subnetName() string {
	return cmp.Or(f.pool.Spec.SubnetName, f.plane.Spec.VirtualNetwork.Subnet.Name, f.plane.Name)
}

func (f *family) subnetID() string {
	plane := &f.plane.Spec
	return "/subscriptions/" + plane.SubscriptionID +
		"/resourceGroups/" + cmp.Or(plane.VirtualNetwork.ResourceGroup, plane.ResourceGroupName) +
		"/providers/Microsoft.Network/virtualNetworks/" + cmp.Or(plane.VirtualNetwork.Name, f.plane.Name) +
		"/subnets/" + f.subnetName()
}

var sysctlNames = strings.NewReplacer("Ipv4TCP", "Ipv4Tcp", "Ipv4IP", "Ipv4Ip")

func forAzure(config *LinuxConfig) *LinuxConfig {
	if config == nil || config.Sysctls == nil {
		return config
	}
	renamed := *config
	renamed.Sysctls = make(map[string]any, len(config.Sysctls))
	for name, value := range config.Sysctls {
		renamed.Sysctls[sysctlNames.Replace(name)] = value
	}
	return &renamed
}

// agentPoolSpec shares lists and maps with the cached objects, and modifies none.
func (f *family) agentPoolSpec() AgentPoolSpec {
	pool, stored := &f.pool.Spec, &f.agent.Spec
	version := strings.TrimPrefix(higher(f.machine.Spec.Template.Spec.Version, f.plane.Status.AutoUpgradeVersion), "v")
	spec := AgentPoolSpec{
		NodeSettings: pool.NodeSettings,
		AgentSettings: AgentSettings{
			Type: "VirtualMachineScaleSets", VMSize: cmp.Or(pool.SKU, stored.VMSize), Tags: pool.AdditionalTags,
			Count: cmp.Or(f.machine.Spec.Replicas, new(int32(1))), EnableAutoScaling: new(pool.Scaling != nil),
			OrchestratorVersion: higher(version, stored.OrchestratorVersion), SpotMaxPrice: stored.SpotMaxPrice,
		},
		AzureName: cmp.Or(pool.Name, f.pool.Name), Owner: Owner{Name: f.plane.Name},
		VnetSubnetReference: &AzureReference{f.subnetID()}, NodePublicIPPrefixReference: stored.NodePublicIPPrefixReference,
	}
	spec.OSType = cmp.Or(pool.OSType, "Linux")
	spec.OSDiskSizeGB = cmp.Or(pool.OSDiskSizeGB, new(int32))
	spec.KubeletConfig = cmp.Or(pool.KubeletConfig, stored.KubeletConfig)
	spec.LinuxOSConfig = cmp.Or(forAzure(pool.LinuxOSConfig), stored.LinuxOSConfig)
	if pool.Scaling != nil {
		spec.MinCount, spec.MaxCount = pool.Scaling.MinSize, pool.Scaling.MaxSize
		spec.Count = cmp.Or(f.agent.Status.Count, spec.Count)
	}
	for _, taint := range pool.Taints {
		spec.NodeTaints = append(spec.NodeTaints, taint.Key+"="+taint.Value+":"+taint.Effect)
	}
	if pool.SpotMaxPrice != nil {
		quantity := pool.SpotMaxPrice.DeepCopy()
		if price, err := strconv.ParseFloat(quantity.AsDec().String(), 64); err == nil {
			spec.SpotMaxPrice = &price
		}
	}
	if pool.NodePublicIPPrefixID != "" {
		spec.NodePublicIPPrefixReference = &AzureReference{pool.NodePublicIPPrefixID}
	}
	return spec
}

func find(conditions []Condition, kind string) *Condition {
	if at := slices.IndexFunc(conditions, func(c Condition) bool { return c.Type == kind }); at >= 0 {
		return &conditions[at]
	}
	return nil
}

func notReady(severity, reason, message string) Condition {
	return Condition{Type: "AgentPoolsReady", Status: "False", Severity: severity, Reason: reason, Message: message}
}

var (
	creating = notReady("Info", "Creating", "agentpools creating or updating")
	deleting = notReady("Info", "Deleting", "agentpools deleting")
)

// readiness is the AgentPoolsReady condition for an agent pool that needs no write.
func readiness(agent *AgentPool) Condition {
	ready := find(agent.Status.Conditions, "Ready")
	switch {
	case ready == nil || ready.ObservedGeneration == nil || *ready.ObservedGeneration < agent.Generation:
		return creating
	case ready.Status == "True":
		return Condition{Type: "AgentPoolsReady", Status: "True"}
	case ready.Reason == "Reconciling":
		return creating
	}
	return notReady("Error", "Failed", "agentpools failed to create or update. err: resource is not Ready: "+ready.Message)
}

// gravity orders conditions for the summary, gravest first.
func gravity(c Condition) int {
	if c.Status == "False" {
		return slices.Index([]string{"Error", "Warning", "Info"}, c.Severity)
	}
	return 4 + slices.Index([]string{"True", "Unknown"}, c.Status)
}

// withConditions returns the pool's whole list of conditions, and whether that differs from the stored one.
func withConditions(stored, own []Condition) ([]Condition, bool) {
	for _, c := range stored {
		if c.Type != "Ready" && c.Type != "AgentPoolsReady" && c.Type != "NodesListed" {
			own = append(own, c)
		}
	}
	slices.SortFunc(own, func(a, b Condition) int { return cmp.Compare(a.Type, b.Type) })
	summary := slices.MinFunc(own, func(a, b Condition) int { return gravity(a) - gravity(b) })
	summary.Type = "Ready"
	all := slices.Insert(own, 0, summary)
	changed := len(all) != len(stored)
	for i := range all {
		c, old := &all[i], find(stored, all[i].Type)
		if old != nil && old.Status == c.Status && old.Severity == c.Severity && old.Reason == c.Reason && old.Message == c.Message {
			*c = *old
		} else {
			c.LastTransitionTime, changed = metav1.Now(), true
		}
	}
	return all, changed
}
