package play

import (
	"strings"
	"testing"

	"reckon/bench/fleet/workload"
)

func TestVerifyNamesWhatIsWrong(t *testing.T) {
	key := workload.Key{Namespace: "shop", Name: "web"}
	final := []workload.Want{{Key: key, Spec: []byte(`{"count":2}`), Conditions: workload.Condition("Ready", "True", "", "", "")}}
	for want, last := range map[string]workload.Object{
		"":                   {Kind: workload.MachinePool, Key: key},
		"spec":               {Kind: workload.AgentPool, Key: key, Spec: []byte(`{"count":3}`)},
		"list of conditions": {Kind: workload.Pool, Key: key, Status: []byte(`{"conditions":[{"status":"False","type":"Ready"}]}`)},
		"agent pool false":   {Kind: workload.AgentPool, Key: key, Gone: true},
		"2 pools are left":   {Kind: workload.AgentPool, Key: workload.Key{Name: "orphan"}},
	} {
		player := New(nil)
		player.Observe(workload.Object{Kind: workload.MachinePool, Key: key})
		player.Observe(workload.Object{Kind: workload.AgentPool, Key: key, Spec: final[0].Spec})
		player.Observe(workload.Object{Kind: workload.Pool, Key: key, Status: []byte(`{"conditions":[{"status":"True","type":"Ready"}]}`)})
		player.Observe(last)
		if _, err := player.Verify(final); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
