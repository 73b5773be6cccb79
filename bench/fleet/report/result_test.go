package report

import (
	"encoding/xml"
	"strings"
	"testing"
)

func TestRatiosAreBetweenMedians(t *testing.T) {
	var result Result
	for contestant, all := range map[string][]float64{Reckon: {1, 4, 2}, KubeRS: {3, 2, 8}} {
		for _, cpu := range all {
			result.Runs = append(result.Runs, Run{Workload: FeedLarge, Contestant: contestant, Events: 1e6, CPUSeconds: cpu, Seconds: 1})
		}
	}
	result.Summarize()
	if row := "| `feed_cpu_vs_kube_rs` | 1.50 (0.50–8) | 2 or more | **missed** |"; !strings.Contains(result.Markdown(), row) {
		t.Errorf("no row %s in\n%s", row, result.Markdown())
	}
	if value, named := result.Ratios["feed_cpu_vs_controller_runtime"]; !named || value != nil {
		t.Error("a ratio that was not measured must be null")
	}
	if err := xml.Unmarshal([]byte(result.SVG()), new(struct{})); err != nil {
		t.Error(err)
	}
}

func TestFailures(t *testing.T) {
	for _, row := range []struct {
		want string
		runs []Run
	}{
		{"different states", []Run{{Workload: Live, EndState: "a"}, {Workload: Live, EndState: "b"}}},
		{"memory_growth is 1.50", []Run{{Workload: Flat, Contestant: Reckon, RSSSamples: []int64{1, 2, 2, 3}}}},
		{"fan_out_stall is 0.90", []Run{{Workload: FanOut, Contestant: Reckon, WorstMillis: 9, FanOutMillis: 10}}},
		{"", []Run{{Workload: Flat, Contestant: Reckon, RSSSamples: []int64{1, 2, 2, 2}}}},
	} {
		result := Result{Runs: row.runs}
		result.Summarize()
		if got := strings.Join(result.Failures(), ""); !strings.Contains(got, row.want) || (got == "") != (row.want == "") {
			t.Errorf("got %q, want %q", got, row.want)
		}
	}
}
