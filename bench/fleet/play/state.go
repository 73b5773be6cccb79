package play

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strconv"

	"reckon/bench/fleet/rawjson"
	"reckon/bench/fleet/workload"
)

// trio is the three objects of one key, as last seen.
type trio struct{ machine, pool, agent *workload.Object }

func (t *trio) set(object workload.Object) {
	held := &object
	if object.Gone {
		held = nil
	}
	switch object.Kind {
	case workload.MachinePool:
		t.machine = held
	case workload.Pool:
		t.pool = held
	case workload.AgentPool:
		t.agent = held
	}
}

// difference is an error that costs nothing until it is printed.
type difference struct {
	what      string
	got, want any
}

func (d *difference) Error() string { return fmt.Sprintf("%s is %q, want %q", d.what, d.got, d.want) }

func (t trio) differs(want *workload.Want) error {
	existing := func() string {
		return fmt.Sprintf("MachinePool %t, pool %t, agent pool %t", t.machine != nil, t.pool != nil, t.agent != nil)
	}
	switch {
	case want.Gone && t.pool == nil && t.agent == nil:
		return nil
	case want.Gone:
		return &difference{"what exists", existing(), "no pool and no agent pool"}
	case t.machine == nil || t.pool == nil || t.agent == nil:
		return &difference{"what exists", existing(), "all three"}
	case want.Spec != nil && !bytes.Equal(t.agent.Spec, want.Spec):
		return &difference{"the agent pool's spec", t.agent.Spec, want.Spec}
	}
	for _, check := range [...]struct {
		what, want string
		read       func(trio) string
	}{
		{"the agent pool's deletion", strconv.FormatBool(want.Deleting), trio.deleting},
		{"the reconcile policy", want.Policy, trio.policy},
		{"the reason of AgentPoolsReady", want.Reason, trio.reason},
		{"the pool's list of conditions", want.Conditions, trio.conditions},
		{"the MachinePool's replicas", want.Replicas, trio.replicas},
	} {
		if check.want == "" {
			continue
		}
		if got := check.read(t); got != check.want {
			return &difference{check.what, got, check.want}
		}
	}
	return nil
}

func (t trio) deleting() string { return strconv.FormatBool(t.agent.Deleting) }

func (t trio) policy() string { return rawjson.Text(t.agent.Annotations, workload.PolicyAnnotation) }

func (t trio) reason() string {
	for condition := range rawjson.Elements(rawjson.Get(t.pool.Status, "conditions")) {
		if rawjson.Text(condition, "type") == "AgentPoolsReady" {
			return rawjson.Text(condition, "reason")
		}
	}
	return ""
}

func (t trio) conditions() string {
	all := ""
	for c := range rawjson.Elements(rawjson.Get(t.pool.Status, "conditions")) {
		all += workload.Condition(rawjson.Text(c, "type"), rawjson.Text(c, "status"),
			rawjson.Text(c, "severity"), rawjson.Text(c, "reason"), rawjson.Text(c, "message"))
	}
	return all
}

func (t trio) replicas() string {
	return workload.Replicas(rawjson.Text(t.machine.Spec, "replicas"),
		rawjson.Text(t.machine.Annotations, workload.ManagedByAnnotation) == "true")
}

// Verify checks the whole fleet and returns a digest of its agent pool specs and pool conditions.
func (p *Player) Verify(final []workload.Want) (string, error) {
	p.catchUp()
	digest := sha256.New()
	for i := range final {
		seen := p.trio(final[i].Key)
		if err := seen.differs(&final[i]); err != nil {
			return "", fmt.Errorf("%s ended wrong: %w", final[i].Key, err)
		}
		fmt.Fprintf(digest, "%s %s %s\n", final[i].Key, seen.agent.Spec, seen.conditions())
	}
	if len(p.pools) != len(final) {
		return "", fmt.Errorf("objects of %d pools are left, want %d", len(p.pools), len(final))
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:8]), nil
}
