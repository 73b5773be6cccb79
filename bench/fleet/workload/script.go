package workload

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"time"

	"reckon/bench/fleet/rawjson"
)

// Options describe a fleet and its churn.
type Options struct {
	Seed     uint64
	Objects  int // Met to within two.
	Changes  int
	FixedSet bool // Status updates take the place of deletions.
}

// script adds the bookkeeping that spreads changes over the fleet.
type script struct {
	generator
	workload Workload
	handled  int // Changes so far that need the controller.
}

const changesPerFleetSecond = 20

func newScript(seed uint64, objects int) *script {
	s := &script{generator: generator{Rand: rand.New(rand.NewPCG(seed, 0))}}
	for objects >= 5 {
		pools := min(1+s.IntN(8), (objects-2)/3)
		if left := objects - 2 - 3*pools; left < 5 {
			pools += left / 3
		}
		s.addCluster(pools)
		objects -= 2 + 3*pools
	}
	return s
}

func (s *script) addCluster(pools int) *cluster {
	w := &s.workload
	born := scriptStart - 1000 - s.Int64N(year)
	s.now = born
	c := s.newCluster()
	if !slices.Contains(w.Namespaces, c.namespace) {
		w.Namespaces = append(w.Namespaces, c.namespace)
	}
	w.Seed = append(w.Seed, s.seedCluster(c)...)
	for mode := "System"; pools > 0; pools, mode = pools-1, "User" {
		s.now = born + s.Int64N(scriptStart-999-born)
		p := s.newPool(c, mode)
		w.Seed = append(w.Seed, s.seedPool(p)...)
		w.Start = append(w.Start, Change{Slot: len(s.slots), Steps: []Step{{Want: p.settled()}}})
		s.slots = append(s.slots, p)
	}
	s.now = scriptStart
	return c
}

func (s *script) finish() *Workload {
	for _, p := range s.slots {
		s.workload.Final = append(s.workload.Final, p.settled())
	}
	return &s.workload
}

// Churn makes a fleet and a mix of 90% status updates, 9% spec changes and 1% deletions.
func Churn(options Options) *Workload {
	s := newScript(options.Seed, options.Objects)
	for i := range options.Changes {
		s.now = scriptStart + int64(i/changesPerFleetSecond)
		var change Change
		switch roll := s.IntN(100); {
		case roll < 1 && !options.FixedSet:
			change = s.replace(s.busySlot())
		case roll >= 1 && roll < 10:
			change = s.changeSpec(s.busySlot())
		case roll >= 10 && roll < 12:
			change = s.changeInAzure(s.busySlot())
		default:
			change = s.routineStatus()
		}
		s.workload.Script = append(s.workload.Script, change)
	}
	return s.finish()
}

// Fan makes one change that so many pools read, and then spec changes to pools of other clusters.
func Fan(seed uint64, readers int) *Workload {
	const probes, probeInterval = 40, 10 * time.Millisecond
	s := newScript(seed, 10*probes)
	first := len(s.slots)
	c := s.addCluster(readers)
	c.autoUpgradePatch = max(c.patch, c.autoUpgradePatch) + 1
	for slot := first; slot < len(s.slots); slot++ {
		s.workload.Script = append(s.workload.Script, s.rollOut(FanOut, slot))
	}
	// The last reader carries the change itself, so that all are being timed when it is sent.
	s.workload.Script[readers-1].Ops = []Op{
		s.statusOp(ControlPlane, c, c.controlPlane(), object{"autoUpgradeVersion": "v" + c.version(c.autoUpgradePatch)})}
	for slot := range probes {
		probe := s.changeSpec(slot)
		probe.At = time.Duration(slot+1) * probeInterval
		s.workload.Script = append(s.workload.Script, probe)
	}
	return s.finish()
}

// restedSlot picks a pool that has not been busy of late, so that the script seldom has to wait for one.
func (s *script) restedSlot(last func(*nodePool) int) int {
	for {
		slot := s.IntN(len(s.slots))
		if at := last(s.slots[slot]); at == 0 || s.handled-at >= len(s.slots)/2 {
			return slot
		}
	}
}

func (s *script) busySlot() int {
	slot := s.restedSlot(func(p *nodePool) int { return p.busyAt })
	s.handled++
	s.slots[slot].busyAt = s.handled
	return slot
}

// routineStatus changes something that a correct controller ignores.
func (s *script) routineStatus() Change {
	slot := s.restedSlot(func(p *nodePool) int { return p.replacedAt })
	p, c := s.slots[slot], s.slots[slot].cluster
	var op Op
	switch roll := s.IntN(100); {
	case roll < 8:
		c.conditions.flip(&s.generator)
		slot, op = NoSlot, s.statusOp(Cluster, c, c.name, object{"conditions": c.conditions.render()})
	case roll < 16:
		c.controlPlaneConditions.flip(&s.generator)
		slot, op = NoSlot, s.statusOp(ControlPlane, c, c.controlPlane(), object{"conditions": c.controlPlaneConditions.render()})
	case roll < 58:
		op = s.statusOp(MachinePool, c, p.name, s.replaceNode(p))
	default:
		status := object{"provisioningState": "UpgradingNodeImageVersion"}
		if p.upgrading = !p.upgrading; !p.upgrading {
			status = object{"provisioningState": "Succeeded", "nodeImageVersion": s.nodeImage()}
		}
		op = s.statusOp(AgentPool, c, p.name, status)
	}
	return Change{Class: StatusUpdate, Slot: slot, Ops: []Op{op}}
}

// replaceNode takes a node out of a MachinePool's status, or brings its successor in.
func (s *script) replaceNode(p *nodePool) object {
	p.conditions.flip(&s.generator)
	s.resize(p)
	phase := "Running"
	if p.conditions.failing != 0 {
		gone := s.IntN(len(p.nodes))
		p.nodes, phase = slices.Delete(p.nodes, gone, gone+1), "ScalingUp"
	}
	return object{"phase": phase, "replicas": p.count, "readyReplicas": len(p.nodes), "availableReplicas": len(p.nodes),
		"nodeRefs": p.nodeRefs(), "conditions": p.conditions.render()}
}

// rollOut expects a new agent pool spec. Azure takes minutes, so it answers only once the pool says that it waits.
func (s *script) rollOut(class Class, slot int, ops ...Op) Change {
	p := s.slots[slot]
	p.failure = ""
	settled := p.settled()
	return Change{Class: class, Slot: slot, Ops: ops, Timed: true, Steps: []Step{
		{Want: Want{Key: p.key(), Spec: settled.Spec, Reason: "Creating"}, Then: []Op{s.report(p)}},
		{Want: settled},
	}}
}

func (s *script) recount(p *nodePool) {
	for old := p.count; p.count == old; {
		p.count = s.nodeCount()
	}
}

// changeInAzure is a status update that matters: an autoscaler's step, a failure or a recovery.
func (s *script) changeInAzure(slot int) Change {
	p := s.slots[slot]
	switch {
	case p.failure != "":
		p.failure = ""
	case p.autoscaled():
		s.recount(p)
		return s.rollOut(StatusUpdate, slot, s.statusOp(AgentPool, p.cluster, p.name, object{"count": p.count}))
	default:
		p.failure = s.azureError(p)
	}
	return Change{Class: StatusUpdate, Slot: slot, Ops: []Op{s.report(p)}, Steps: []Step{{Want: p.settled()}}}
}

func (s *script) changeSpec(slot int) Change {
	p, c := s.slots[slot], s.slots[slot].cluster
	kind, spec := MachinePool, any(nil)
	switch roll := s.IntN(100); {
	case roll < 20:
		p.patch = max(p.patch, c.autoUpgradePatch) + 1
		spec = object{"template": object{"spec": object{"version": "v" + c.version(p.patch)}}}
	case roll < 60 && !p.autoscaled():
		s.recount(p)
		spec = object{"replicas": p.count}
	default:
		before := rawjson.Of(p.spec)
		for string(rawjson.Of(p.spec)) == string(before) {
			s.editPool(p)
		}
		kind, spec = Pool, json.RawMessage(rawjson.Diff(before, rawjson.Of(p.spec)))
	}
	return s.rollOut(SpecChange, slot, s.op(Patch, kind, c, p.name, c.tool, object{"spec": spec}))
}

func (s *script) editPool(p *nodePool) {
	switch roll := s.IntN(100); {
	case roll < 40 && p.autoscaled():
		p.spec["scaling"] = object{"minSize": 1, "maxSize": 41 + s.IntN(60)}
	case roll < 60:
		p.spec["nodeLabels"] = object{"example.com/role": pick(&s.generator, roles...), "example.com/rollout": s.hex(7)}
	case roll < 85:
		p.spec["additionalTags"] = s.tags(p.cluster)
	default:
		delete(p.spec, "taints")
		s.sometimes(50, p.spec, "taints", s.taints())
	}
}

// replace deletes a pool and then adds another, so that the fleet keeps its size.
func (s *script) replace(slot int) Change {
	old, c := s.slots[slot], s.slots[slot].cluster
	p := s.newPool(c, old.spec["mode"].(string))
	p.busyAt, p.replacedAt = s.handled, s.handled
	s.slots[slot] = p
	finalizers := func(name string, list any) Op {
		return s.op(Patch, AgentPool, c, name, statusManagers[AgentPool], object{"metadata": object{"finalizers": list}})
	}
	settled := p.settled()
	return Change{Class: Deletion, Slot: slot, Ops: []Op{s.op(Delete, Pool, c, old.name, c.tool, object{})}, Steps: []Step{
		{Want{Key: old.key(), Reason: "Deleting", Deleting: true}, []Op{finalizers(old.name, nil)}},
		{Want{Key: old.key(), Gone: true}, append(s.createPool(p, false), s.op(Delete, MachinePool, c, old.name, c.tool, object{}))},
		{Want{Key: p.key(), Spec: settled.Spec, Policy: "skip", Reason: "Creating"}, []Op{
			finalizers(p.name, []string{operatorFinalizer}),
			s.statusOp(AgentPool, c, p.name, object{"conditions": s.readyCondition("AzureResourceNotFound", "the agent pool does not exist")})}},
		{Want{Key: p.key(), Policy: "manage", Reason: "Failed"}, []Op{s.report(p)}},
		{Want: settled},
	}}
}
