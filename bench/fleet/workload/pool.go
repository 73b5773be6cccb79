package workload

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"reckon/bench/fleet/rawjson"
)

// nodePool is a MachinePool, its pool and its agent pool.
type nodePool struct {
	cluster            *cluster
	name, azureName    string
	uid, scaleSet      string
	spec               object // The pool's.
	count, patch       int
	nodes              []node
	nodesMade          int
	conditions         conditions // The MachinePool's.
	failure            string     // What Azure says is wrong, if anything.
	upgrading          bool
	reported           []byte // The part of the agent pool's status that mirrors its spec.
	busyAt, replacedAt int    // See script.restedSlot.
}

type node struct {
	index int
	uid   string
}

var spotPrices = map[string]float64{"-1": -1, "125m": 0.125, "0.3": 0.3, "45m": 0.045, "2": 2}

func (p *nodePool) key() Key { return Key{p.cluster.namespace, p.name} }

func (p *nodePool) autoscaled() bool { return p.spec["scaling"] != nil }

// nodeCount is skewed: most pools are small and a few are not.
func (g *generator) nodeCount() int { return 1 + min(int(g.ExpFloat64()*3), 40) }

func (g *generator) newPool(c *cluster, mode string) *nodePool {
	g.pools++
	role := pick(g, roles...)
	p := &nodePool{cluster: c, azureName: role + strconv.FormatInt(int64(g.pools), 36), uid: g.uuid(),
		count: g.nodeCount(), patch: c.patch,
		conditions: g.newConditions("BootstrapReady", "InfrastructureReady", "ReplicasReady")}
	p.name = c.name + "-" + p.azureName
	p.scaleSet = fmt.Sprintf("aks-%s-%08d-vmss", p.azureName, g.IntN(1e8))
	p.spec = g.poolSpec(c, role)
	p.spec["name"], p.spec["mode"] = p.azureName, mode
	if g.chance(45) {
		p.spec["scaling"] = object{"minSize": 1, "maxSize": 41 + g.IntN(60)}
	}
	return p
}

func (g *generator) poolSpec(c *cluster, role string) object {
	spec := object{
		"sku":    fmt.Sprintf("Standard_%s%d%s_v%d", pick(g, "D", "D", "E", "F"), 2<<g.IntN(6), pick(g, "s", "ds", "as", "ads"), 3+g.IntN(4)),
		"osType": "Linux", "osDiskType": pick(g, "Managed", "Ephemeral"), "scaleDownMode": pick(g, "Delete", "Delete", "Deallocate"),
	}
	labels := object{"example.com/role": role}
	g.sometimes(50, labels, "example.com/team", c.team)
	g.sometimes(30, labels, "example.com/rollout", g.hex(7))
	g.sometimes(75, spec, "nodeLabels", labels)
	g.sometimes(70, spec, "additionalTags", g.tags(c))
	g.sometimes(30, spec, "taints", g.taints())
	g.sometimes(65, spec, "availabilityZones", pick(g, []string{"1", "2", "3"}, []string{"1", "2"}, []string{"3"}, []string{"2"}))
	g.sometimes(70, spec, "osDiskSizeGB", pick(g, 30, 64, 100, 128, 256, 512))
	g.sometimes(60, spec, "maxPods", pick(g, 30, 50, 60, 110, 250))
	g.sometimes(25, spec, "subnetName", "snet-"+role+"-"+g.hex(4))
	g.sometimes(20, spec, "enableEncryptionAtHost", g.chance(80))
	g.sometimes(10, spec, "enableUltraSSD", g.chance(50))
	g.sometimes(8, spec, "enableFIPS", true)
	g.sometimes(10, spec, "kubeletDiskType", pick(g, "OS", "Temporary"))
	g.sometimes(20, spec, "kubeletConfig", object{"cpuManagerPolicy": pick(g, "none", "static"), "cpuCfsQuota": g.chance(50),
		"imageGcHighThreshold": 70 + g.IntN(25), "imageGcLowThreshold": 40 + g.IntN(25), "containerLogMaxSizeMB": 10 * (1 + g.IntN(10))})
	g.sometimes(12, spec, "linuxOSConfig", object{"transparentHugePageEnabled": pick(g, "always", "madvise", "never"),
		"sysctls": object{"vmMaxMapCount": 65530 + g.IntN(190000), "netCoreSomaxconn": 4096 << g.IntN(5), "netIpv4TCPKeepaliveTime": 30 * (1 + g.IntN(200))}})
	if g.chance(15) {
		spec["scaleSetPriority"], spec["spotMaxPrice"] = "Spot", pick(g, "-1", "125m", "0.3", "45m", "2")
	}
	if g.chance(5) {
		spec["enableNodePublicIP"] = true
		spec["nodePublicIPPrefixID"] = c.armID(c.networkGroup, "Microsoft.Network/publicIPPrefixes/pip-"+g.hex(6))
	}
	return spec
}

func (g *generator) taints() []object {
	taints := []object{{"key": "example.com/dedicated", "value": pick(g, roles...), "effect": "NoSchedule"}}
	if g.chance(30) {
		taints = append(taints, object{"key": "example.com/drain", "value": "", "effect": pick(g, "NoExecute", "PreferNoSchedule")})
	}
	return taints
}

func (p *nodePool) subnet() string {
	if name, set := p.spec["subnetName"].(string); set {
		return name
	}
	return p.cluster.subnet
}

// agentPoolSpec is what a correct controller derives.
func (p *nodePool) agentPoolSpec() object {
	c := p.cluster
	spec := object{
		"azureName": p.azureName, "owner": object{"name": c.controlPlane()}, "type": "VirtualMachineScaleSets",
		"count": p.count, "enableAutoScaling": p.autoscaled(), "osDiskSizeGB": 0,
		"orchestratorVersion": c.version(max(p.patch, c.autoUpgradePatch)),
		"vnetSubnetReference": object{"armId": c.armID(c.networkGroup, "Microsoft.Network/virtualNetworks/"+c.network+"/subnets/"+p.subnet())},
	}
	for field, value := range p.spec {
		switch field {
		case "name", "subnetName":
		case "sku":
			spec["vmSize"] = value
		case "additionalTags":
			spec["tags"] = value
		case "scaling":
			spec["minCount"], spec["maxCount"] = value.(object)["minSize"], value.(object)["maxSize"]
		case "spotMaxPrice":
			spec[field] = spotPrices[value.(string)]
		case "nodePublicIPPrefixID":
			spec["nodePublicIPPrefixReference"] = object{"armId": value}
		case "linuxOSConfig":
			spec[field] = json.RawMessage(strings.ReplaceAll(string(rawjson.Of(value)), "Ipv4TCP", "Ipv4Tcp"))
		case "taints":
			var taints []string
			for _, taint := range value.([]object) {
				taints = append(taints, fmt.Sprintf("%s=%s:%s", taint["key"], taint["value"], taint["effect"]))
			}
			spec["nodeTaints"] = taints
		default:
			spec[field] = value
		}
	}
	return spec
}

// resize makes the MachinePool's nodes follow the count.
func (g *generator) resize(p *nodePool) {
	p.nodes = p.nodes[:min(len(p.nodes), p.count)]
	for len(p.nodes) < p.count {
		p.nodes = append(p.nodes, node{p.nodesMade, g.uuid()})
		p.nodesMade++
	}
}

func (p *nodePool) providerIDs() []string {
	prefix := "azure://" + p.cluster.armID(strings.ToLower(p.cluster.nodeGroup()), "Microsoft.Compute/virtualMachineScaleSets/"+p.scaleSet)
	var ids []string
	for _, n := range p.nodes {
		ids = append(ids, prefix+"/virtualMachines/"+strconv.Itoa(n.index))
	}
	return ids
}

func (p *nodePool) nodeRefs() []object {
	refs := make([]object, len(p.nodes))
	for i, n := range p.nodes {
		refs[i] = object{"apiVersion": "v1", "kind": "Node", "name": fmt.Sprintf("%s%06x", p.scaleSet, n.index), "uid": n.uid}
	}
	return refs
}

// createPool writes the MachinePool and the pool: as a user does, or as if they had long been running.
func (g *generator) createPool(p *nodePool, running bool) []Op {
	c, machineUID := p.cluster, g.uuid()
	machine := g.metadata(c, MachinePool, p.name, machineUID, "")
	machine["ownerReferences"] = ownedBy(Cluster, c.name, c.uid)
	machineSpec := object{"clusterName": c.name, "replicas": p.count, "minReadySeconds": 0,
		"template": object{"spec": object{"clusterName": c.name, "version": "v" + c.version(p.patch),
			"bootstrap": object{"dataSecretName": ""}, "infrastructureRef": reference(Pool, p.key())}}}
	pool, spec := g.metadata(c, Pool, p.name, p.uid, ""), maps.Clone(p.spec)
	pool["ownerReferences"] = ownedBy(MachinePool, p.name, machineUID)
	if running {
		g.resize(p)
		machineSpec["providerIDList"], spec["providerIDList"], spec["subnetName"] = p.providerIDs(), p.providerIDs(), p.subnet()
		pool["finalizers"] = []string{"azurecluster.infrastructure.cluster.x-k8s.io"}
		pool["annotations"].(object)["clusterctl.cluster.x-k8s.io/block-move"] = "true"
		if p.autoscaled() {
			machine["annotations"].(object)[ManagedByAnnotation] = "true"
		}
	}
	return []Op{
		g.createOp(MachinePool, c, p.name, c.tool, machine, machineSpec),
		g.createOp(Pool, c, p.name, c.tool, pool, spec),
	}
}

const operatorFinalizer = "serviceoperator.azure.com/finalizer"

func (g *generator) seedPool(p *nodePool) []Op {
	if g.chance(2) {
		p.failure = g.azureError(p)
	}
	c := p.cluster
	metadata := object{"uid": g.uuid(), "finalizers": []string{operatorFinalizer}, "ownerReferences": ownedBy(Pool, p.name, p.uid),
		"annotations": object{PolicyAnnotation: "manage", "serviceoperator.azure.com/credential-from": c.name + "-aso-secret"}}
	return append(g.createPool(p, true),
		g.statusOp(MachinePool, c, p.name, object{"phase": "Running", "observedGeneration": 1,
			"bootstrapReady": true, "infrastructureReady": true, "replicas": p.count, "readyReplicas": p.count,
			"availableReplicas": p.count, "nodeRefs": p.nodeRefs(), "conditions": p.conditions.render()}),
		g.createOp(AgentPool, c, p.name, "capz-controller-manager", metadata, p.agentPoolSpec()),
		g.report(p))
}

func (g *generator) azureError(p *nodePool) string {
	return fmt.Sprintf("Operation could not be completed as it results in exceeding the approved quota for %s in %s. Correlation ID %s",
		p.spec["sku"], p.cluster.location, g.uuid())
}

func (g *generator) nodeImage() string {
	return fmt.Sprintf("AKSUbuntu-2204gen2containerd-2025%02d.%02d.%d", 1+g.IntN(12), 1+g.IntN(28), g.IntN(3))
}

func (g *generator) readyCondition(reason, message string) []object {
	ready := object{"type": "Ready", "status": "True", "reason": "Succeeded", "lastTransitionTime": Timestamp(g.now),
		"observedGeneration": json.RawMessage(CurrentGeneration)}
	if message != "" {
		maps.Copy(ready, object{"status": "False", "severity": "Warning", "reason": reason, "message": message})
	}
	return []object{ready}
}

// report is Azure Service Operator's status for the agent pool's present spec.
func (g *generator) report(p *nodePool) Op {
	c, status := p.cluster, p.agentPoolSpec()
	status["vnetSubnetID"] = status["vnetSubnetReference"].(object)["armId"]
	for _, specOnly := range []string{"azureName", "owner", "vnetSubnetReference", "nodePublicIPPrefixReference"} {
		delete(status, specOnly)
	}
	maps.Copy(status, object{
		"id":   c.armID(c.group, "Microsoft.ContainerService/managedClusters/"+c.controlPlane()+"/agentPools/"+p.azureName),
		"name": p.azureName, "type": "Microsoft.ContainerService/managedClusters/agentPools", "properties_type": status["type"],
		"currentOrchestratorVersion": status["orchestratorVersion"], "osSKU": "Ubuntu", "powerState": object{"code": "Running"},
	})
	mirror := rawjson.Of(status)
	news := object{"conditions": g.readyCondition("QuotaExceeded", p.failure)}
	if p.reported == nil {
		news["provisioningState"], news["nodeImageVersion"] = "Succeeded", g.nodeImage()
	}
	patch := rawjson.Merge(rawjson.Diff(p.reported, mirror), rawjson.Of(news))
	p.reported = mirror
	return g.statusOp(AgentPool, c, p.name, json.RawMessage(patch))
}

// settled is the state in which a correct controller leaves the pool.
func (p *nodePool) settled() Want {
	want := Want{Key: p.key(), Spec: rawjson.Of(p.agentPoolSpec()), Policy: "manage",
		Replicas: Replicas(strconv.Itoa(p.count), p.autoscaled())}
	if p.failure != "" {
		message := "agentpools failed to create or update. err: resource is not Ready: " + p.failure
		want.Conditions = Condition("Ready", "False", "Error", "Failed", message) +
			Condition("AgentPoolsReady", "False", "Error", "Failed", message)
		return want
	}
	message := "waiting for Secret " + p.cluster.name + "-kubeconfig"
	want.Conditions = Condition("Ready", "False", "Info", "WaitingForKubeconfig", message) +
		Condition("AgentPoolsReady", "True", "", "", "") +
		Condition("NodesListed", "False", "Info", "WaitingForKubeconfig", message)
	return want
}
