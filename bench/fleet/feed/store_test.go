package feed

import (
	"encoding/json"
	"testing"

	"reckon/bench/fleet/rawjson"
	"reckon/bench/fleet/workload"
)

func TestAnObjectsLife(t *testing.T) {
	s := newStore(func(workload.Object) {})
	for i, step := range []struct {
		verb                workload.Verb
		body                string
		refusal, generation string
		events              int
	}{
		{workload.Create, `{"metadata":{"finalizers":["f"]},"spec":{"a":1}}`, "", "1", 1},
		{workload.Create, `{"spec":{"a":1}}`, "AlreadyExists", "", 1},
		{workload.Patch, `{"spec":{"a":1},"status":{"ignored":1}}`, "", "1", 1},
		{workload.PatchStatus, `{"spec":{"ignored":1},"status":{"b":1}}`, "", "1", 2},
		{workload.Patch, `{"metadata":{"resourceVersion":"1000001"},"spec":{"a":2}}`, "Conflict", "", 2},
		{workload.Patch, `{"metadata":{"resourceVersion":"1000002"},"spec":{"a":2}}`, "", "2", 3},
		{workload.Delete, `{"preconditions":{"uid":"other"}}`, "Conflict", "", 3},
		{workload.Delete, ``, "", "3", 4},
		{workload.Patch, `{"metadata":{"finalizers":[]}}`, "", "3", 5},
		{workload.Patch, `{"spec":{"a":3}}`, "NotFound", "", 5},
	} {
		reply, refused := s.apply(&workload.Op{Verb: step.verb, Kind: workload.Pool, Key: workload.Key{Name: "web"}, Body: []byte(step.body)})
		reason := ""
		if refused != nil {
			reason = refused.reason
		} else if !json.Valid(reply) {
			t.Fatalf("step %d: %s is not JSON", i, reply)
		}
		events := len(s.tables[workload.Pool].history)
		if reason != step.refusal || rawjson.Text(reply, "metadata", "generation") != step.generation || events != step.events {
			t.Errorf("step %d: refusal %q, %d events, reply %s", i, reason, events, reply)
		}
	}
}
