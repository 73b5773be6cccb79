package workload

import (
	"fmt"
)

// cluster is a Cluster and its control plane.
type cluster struct {
	index                              int
	namespace, name, uid               string
	team, stage, location              string
	subscription, group                string
	network, networkGroup, subnet      string
	tool                               string // The field manager that applies its manifests.
	minor, patch                       int    // Of the Kubernetes version.
	autoUpgradePatch                   int    // 0 if AKS has not upgraded the cluster.
	conditions, controlPlaneConditions conditions
}

func (c *cluster) controlPlane() string { return c.name + "-aks" }

func (c *cluster) version(patch int) string { return fmt.Sprintf("1.%d.%d", c.minor, patch) }

func (c *cluster) nodeGroup() string {
	return "MC_" + c.group + "_" + c.controlPlane() + "_" + c.location
}

func (c *cluster) armID(group, resource string) string {
	return "/subscriptions/" + c.subscription + "/resourceGroups/" + group + "/providers/" + resource
}

// newCluster adds a cluster. About five share a namespace and a subscription.
func (g *generator) newCluster() *cluster {
	c := &cluster{index: len(g.fleet), uid: g.uuid(), stage: pick(g, stages...), location: pick(g, locations...),
		minor: 29 + g.IntN(5), patch: 1 + g.IntN(12)}
	if c.index > 0 && g.chance(80) {
		last := g.fleet[c.index-1]
		c.team, c.namespace, c.subscription, c.tool = last.team, last.namespace, last.subscription, last.tool
	} else {
		c.team, c.subscription = pick(g, teams...), g.uuid()
		c.namespace = fmt.Sprintf("%s-%d", c.team, c.index)
		c.tool = pick(g, "argocd-controller", "kustomize-controller", "helm", "terraform")
	}
	c.name = fmt.Sprintf("%s-%s-%s-%d", c.team, c.stage, c.location, c.index)
	c.group = "rg-" + c.name + "-" + g.hex(4)
	c.network, c.subnet = "vnet-"+c.location+"-"+g.hex(6), pick(g, "nodes", "aks", "snet-"+g.hex(4))
	c.networkGroup = pick(g, c.group, "rg-network-"+c.team)
	if g.chance(25) {
		c.autoUpgradePatch = c.patch + 1 + g.IntN(3)
	}
	c.conditions = g.newConditions("ControlPlaneInitialized", "ControlPlaneReady", "InfrastructureReady")
	c.controlPlaneConditions = g.newConditions("ManagedClusterRunning", "ResourceGroupReady", "SubnetsReady", "VNetReady")
	g.fleet = append(g.fleet, c)
	return c
}

// metadata is what the cluster's deployment tool and Cluster API put on an object.
func (g *generator) metadata(c *cluster, kind Kind, name, uid, finalizer string) object {
	labels := object{"cluster.x-k8s.io/cluster-name": c.name, "example.com/team": c.team}
	g.sometimes(60, labels, "example.com/stage", c.stage)
	annotations := object{"example.com/commit": g.hex(16) + g.hex(16) + g.hex(8)}
	switch resource := Resources[kind]; c.tool {
	case "argocd-controller":
		annotations["argocd.argoproj.io/tracking-id"] =
			c.name + ":" + resource.Group + "/" + resource.Kind + ":" + c.namespace + "/" + name
	case "kustomize-controller":
		labels["kustomize.toolkit.fluxcd.io/name"] = c.name
		labels["kustomize.toolkit.fluxcd.io/namespace"] = "flux-system"
	case "helm":
		labels["app.kubernetes.io/managed-by"] = "Helm"
		annotations["meta.helm.sh/release-name"], annotations["meta.helm.sh/release-namespace"] = c.name, c.namespace
	}
	metadata := object{"uid": uid, "labels": labels, "annotations": annotations}
	if finalizer != "" {
		metadata["finalizers"] = []string{finalizer}
	}
	return metadata
}

func (g *generator) tags(c *cluster) object {
	tags := object{"team": c.team, "cost-center": fmt.Sprintf("cc-%05d", g.IntN(100000))}
	g.sometimes(60, tags, "environment", c.stage)
	g.sometimes(40, tags, "owner", c.team+"-"+pick(g, roles...)+"@example.com")
	g.sometimes(30, tags, "ticket", fmt.Sprintf("OPS-%d", g.IntN(90000)))
	return tags
}

func (g *generator) seedCluster(c *cluster) []Op {
	endpoint := object{"host": fmt.Sprintf("%s-%s.hcp.%s.azmk8s.io", c.name, g.hex(8), c.location), "port": 443}
	infrastructure := reference(ControlPlane, Key{c.namespace, c.name})
	infrastructure["kind"] = "AzureManagedCluster"
	spec := object{
		"clusterNetwork":       object{"services": object{"cidrBlocks": []string{fmt.Sprintf("172.%d.0.0/16", 16+g.IntN(16))}}},
		"controlPlaneEndpoint": endpoint,
		"controlPlaneRef":      reference(ControlPlane, Key{c.namespace, c.controlPlane()}),
		"infrastructureRef":    infrastructure,
	}
	planeMetadata := g.metadata(c, ControlPlane, c.controlPlane(), g.uuid(), "azuremanagedcontrolplane.infrastructure.cluster.x-k8s.io")
	planeMetadata["ownerReferences"] = ownedBy(Cluster, c.name, c.uid)
	planeStatus := object{"ready": true, "initialized": true, "version": "v" + c.version(c.patch),
		"conditions":        c.controlPlaneConditions.render(),
		"oidcIssuerProfile": object{"issuerURL": "https://" + c.location + ".oic.prod-aks.azure.com/" + g.uuid() + "/"}}
	if c.autoUpgradePatch > 0 {
		planeStatus["autoUpgradeVersion"] = "v" + c.version(c.autoUpgradePatch)
	}
	return []Op{
		g.createOp(Cluster, c, c.name, c.tool, g.metadata(c, Cluster, c.name, c.uid, "cluster.cluster.x-k8s.io"), spec),
		g.statusOp(Cluster, c, c.name, object{"phase": "Provisioned", "observedGeneration": 1,
			"controlPlaneReady": true, "infrastructureReady": true, "conditions": c.conditions.render()}),
		g.createOp(ControlPlane, c, c.controlPlane(), c.tool, planeMetadata, g.controlPlaneSpec(c, endpoint)),
		g.statusOp(ControlPlane, c, c.controlPlane(), planeStatus),
	}
}

func (g *generator) controlPlaneSpec(c *cluster, endpoint object) object {
	block := g.IntN(256)
	spec := object{
		"version": "v" + c.version(c.patch), "location": c.location, "subscriptionID": c.subscription,
		"resourceGroupName": c.group, "nodeResourceGroupName": c.nodeGroup(),
		"controlPlaneEndpoint": endpoint, "dnsPrefix": c.name, "sshPublicKey": g.sshKey(),
		"loadBalancerSKU": "Standard", "networkPlugin": pick(g, "azure", "azure", "kubenet"),
		"sku":               object{"tier": pick(g, "Free", "Standard", "Standard")},
		"oidcIssuerProfile": object{"enabled": true},
		"identityRef":       object{"kind": "AzureClusterIdentity", "name": c.team + "-identity", "namespace": c.namespace},
		"virtualNetwork": object{"name": c.network, "resourceGroup": c.networkGroup, "cidrBlock": fmt.Sprintf("10.%d.0.0/16", block),
			"subnet": object{"name": c.subnet, "cidrBlock": fmt.Sprintf("10.%d.%d.0/20", block, 16*g.IntN(16))}},
	}
	g.sometimes(80, spec, "additionalTags", g.tags(c))
	g.sometimes(50, spec, "networkPolicy", pick(g, "azure", "calico", "cilium"))
	g.sometimes(50, spec, "aadProfile", object{"managed": true, "adminGroupObjectIDs": []string{g.uuid()}})
	g.sometimes(30, spec, "apiServerAccessProfile", object{"authorizedIPRanges": []string{
		fmt.Sprintf("198.51.100.%d/32", g.IntN(256)), fmt.Sprintf("203.0.113.%d/32", g.IntN(256))}})
	g.sometimes(40, spec, "addonProfiles", []object{{"name": "omsagent", "enabled": true, "config": object{
		"logAnalyticsWorkspaceResourceID": c.armID(c.group, "Microsoft.OperationalInsights/workspaces/log-"+g.hex(8))}}})
	if c.autoUpgradePatch > 0 {
		spec["autoUpgradeProfile"] = object{"upgradeChannel": "patch"}
	}
	return spec
}
