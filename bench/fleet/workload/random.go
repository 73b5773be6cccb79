package workload

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"time"

	"reckon/bench/fleet/rawjson"
)

type object = map[string]any

// generator holds the seed's stream, the fleet's clock and the fleet as it should be by now.
type generator struct {
	*rand.Rand
	now   int64
	slots []*nodePool
	fleet []*cluster
	pools int // Ever made, to keep names unique.
}

const (
	scriptStart = 1_750_000_000
	year        = 365 * 24 * 3600
)

var (
	teams = []string{"payments", "search", "ads", "ledger", "media", "maps", "chat", "billing", "fraud", "catalog",
		"checkout", "mobile", "identity", "data", "ml", "edge", "support", "risk", "growth", "platform"}
	stages    = []string{"prod", "prod", "staging", "dev", "perf", "dr"}
	locations = []string{"westeurope", "northeurope", "eastus", "eastus2", "westus3", "centralus", "uksouth",
		"japaneast", "australiaeast", "swedencentral", "southeastasia", "brazilsouth"}
	roles = []string{"web", "api", "batch", "gpu", "cache", "db", "ingest", "build", "infra", "queue"}
)

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

// sometimes sets a field in that share of objects.
func (g *generator) sometimes(percent int, in object, key string, value any) {
	if g.chance(percent) {
		in[key] = value
	}
}

func (g *generator) hex(digits int) string { return fmt.Sprintf("%016x", g.Uint64())[:digits] }

func (g *generator) uuid() string {
	return g.hex(8) + "-" + g.hex(4) + "-4" + g.hex(3) + "-a" + g.hex(3) + "-" + g.hex(12)
}

func (g *generator) sshKey() string {
	key := make([]byte, 51)
	for i := range key {
		key[i] = byte(g.Uint32())
	}
	return base64.StdEncoding.EncodeToString([]byte("ssh-ed25519 " + base64.StdEncoding.EncodeToString(key)))
}

// Timestamp writes a time of the fleet's clock as Kubernetes does.
func Timestamp(unix int64) string { return time.Unix(unix, 0).UTC().Format(time.RFC3339) }

func (g *generator) op(verb Verb, kind Kind, c *cluster, name, manager string, body object) Op {
	return Op{Verb: verb, Kind: kind, Key: Key{c.namespace, name}, Manager: manager,
		Body: rawjson.Of(body), Time: g.now, Lane: c.index}
}

var statusManagers = map[Kind]string{
	Cluster: "capi-controller-manager", MachinePool: "capi-controller-manager",
	ControlPlane: "capz-controller-manager", AgentPool: "aso-controller",
}

func (g *generator) statusOp(kind Kind, c *cluster, name string, status any) Op {
	return g.op(PatchStatus, kind, c, name, statusManagers[kind], object{"status": status})
}

func (g *generator) createOp(kind Kind, c *cluster, name, manager string, metadata, spec object) Op {
	metadata["name"], metadata["namespace"] = name, c.namespace
	return g.op(Create, kind, c, name, manager, object{
		"apiVersion": Resources[kind].APIVersion(), "kind": Resources[kind].Kind, "metadata": metadata, "spec": spec})
}

func reference(kind Kind, key Key) object {
	return object{"apiVersion": Resources[kind].APIVersion(), "kind": Resources[kind].Kind,
		"namespace": key.Namespace, "name": key.Name}
}

func ownedBy(kind Kind, name, uid string) []object {
	return []object{{"apiVersion": Resources[kind].APIVersion(), "kind": Resources[kind].Kind,
		"name": name, "uid": uid, "controller": true, "blockOwnerDeletion": true}}
}

// conditions is a list of Cluster API conditions of which at most one is false.
type conditions struct {
	types   []string
	since   []int64
	failing int // An index into types, or 0: Ready is the summary.
}

func (g *generator) newConditions(types ...string) conditions {
	list := conditions{types: append([]string{"Ready"}, types...)}
	for range list.types {
		list.since = append(list.since, g.now+g.Int64N(900))
	}
	return list
}

// flip makes one condition false, or the false one true again.
func (c *conditions) flip(g *generator) {
	changed := c.failing
	if c.failing = 0; changed == 0 {
		changed = 1 + g.IntN(len(c.types)-1)
		c.failing = changed
	}
	c.since[0], c.since[changed] = g.now, g.now
}

func (c *conditions) render() []object {
	list := make([]object, len(c.types))
	for i, kind := range c.types {
		list[i] = object{"type": kind, "status": "True", "lastTransitionTime": Timestamp(c.since[i])}
		if c.failing != 0 && (i == 0 || i == c.failing) {
			list[i]["status"], list[i]["severity"], list[i]["reason"] = "False", "Info", "Updating"
			list[i]["message"] = "waiting for " + c.types[c.failing] + " since " + Timestamp(c.since[0])
		}
	}
	return list
}
