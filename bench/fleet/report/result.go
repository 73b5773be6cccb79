// Package report turns runs into ratios, tables and a chart.
package report

import (
	"fmt"
	"slices"
)

// The contestants' names.
const (
	Reckon            = "reckon"
	ControllerRuntime = "controller-runtime"
	GOGC400           = "controller-runtime-gogc400" // The same program, trading memory for CPU.
	KubeRS            = "kube-rs"
)

// Contestants is all of them, in the order of the tables.
var Contestants = []string{Reckon, ControllerRuntime, GOGC400, KubeRS}

// The workloads' names.
const (
	FeedLarge  = "feed-large"
	FeedMedium = "feed-medium"
	FeedSmall  = "feed-small"
	Live       = "live"
	FanOut     = "fan-out"
	Flat       = "flat"
)

// Result is the file that --out writes.
type Result struct {
	Date    string            `json:"date"`
	Flags   []string          `json:"flags"`
	Machine map[string]string `json:"machine"`
	// Ratios are between medians. One that this run could not measure is null.
	Ratios map[string]*float64 `json:"ratios"`
	// Spread is each ratio's least and greatest value over any two runs.
	Spread map[string][2]float64 `json:"spread"`
	Checks []Check               `json:"checks"`
	Runs   []Run                 `json:"runs"`
	Errors []string              `json:"errors,omitempty"`
}

// Run is one contestant on one workload, once. Unless named otherwise, figures leave start-up out.
type Run struct {
	Workload   string  `json:"workload"`
	Contestant string  `json:"contestant"`
	Objects    int     `json:"objects"`
	Events     int     `json:"events"`
	Rate       float64 `json:"rate,omitempty"`
	EndState   string  `json:"end_state"`

	StartSeconds     float64 `json:"start_seconds"`
	StartCPUSeconds  float64 `json:"start_cpu_seconds"`
	Seconds          float64 `json:"seconds"`
	CPUSeconds       float64 `json:"cpu_seconds"`
	DriverCPUSeconds float64 `json:"driver_cpu_seconds"`
	Writes           int64   `json:"writes"`
	Conflicts        int64   `json:"conflicts"`
	WatchEvents      int64   `json:"watch_events,omitempty"`
	LatencySamples   int     `json:"latency_samples"`
	P50Millis        float64 `json:"p50_ms"`
	P99Millis        float64 `json:"p99_ms"`
	WorstMillis      float64 `json:"worst_ms"`
	FanOutMillis     float64 `json:"fan_out_ms,omitempty"`
	RSSSamples       []int64 `json:"rss_samples,omitempty"`

	// These take start-up in.
	PeakRSSBytes     int64   `json:"peak_rss_bytes"`
	StreamBytes      int64   `json:"stream_bytes,omitempty"`
	DiskBytes        int64   `json:"disk_bytes,omitempty"`
	ReplayCPUSeconds float64 `json:"replay_cpu_seconds,omitempty"`
}

// Check is a figure that must stay at or under a limit.
type Check struct {
	Name       string  `json:"name"`
	Contestant string  `json:"contestant"`
	Value      float64 `json:"value"`
	Limit      float64 `json:"limit"`
	Passed     bool    `json:"passed"`
}

type figure func(Run) float64

func cpuPerEvent(r Run) float64 { return r.CPUSeconds / float64(r.Events) * 1e6 }
func peakMiB(r Run) float64     { return float64(r.PeakRSSBytes) / (1 << 20) }
func startCPU(r Run) float64    { return r.StartCPUSeconds }
func p99(r Run) float64         { return r.P99Millis }

// series names one figure of one contestant's runs on one workload.
type series struct {
	workload, contestant string
	figure               figure
}

// values returns them sorted.
func (r *Result) values(of series) (values []float64) {
	for _, run := range r.Runs {
		if run.Workload == of.workload && run.Contestant == of.contestant {
			values = append(values, of.figure(run))
		}
	}
	slices.Sort(values)
	return values
}

func median(sorted []float64) float64 { return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2 }

type ratio struct {
	name        string
	over, under series
	target      float64
	atMost      bool
}

func versus(name, workload, peer string, of figure, target float64) ratio {
	return ratio{name: name, over: series{workload, peer, of}, under: series{workload, Reckon, of}, target: target}
}

func within(name, workload string, over, under figure, target float64) ratio {
	return ratio{name: name, over: series{workload, Reckon, over}, under: series{workload, Reckon, under}, target: target}
}

var ratios = []ratio{
	versus("feed_cpu_vs_controller_runtime", FeedLarge, ControllerRuntime, cpuPerEvent, 15),
	versus("feed_cpu_vs_kube_rs", FeedLarge, KubeRS, cpuPerEvent, 2),
	versus("live_cpu_vs_controller_runtime", Live, ControllerRuntime, cpuPerEvent, 5),
	versus("live_cpu_vs_kube_rs", Live, KubeRS, cpuPerEvent, 1.5),
	versus("startup_cpu_vs_kube_rs", FeedLarge, KubeRS, startCPU, 1),
	versus("live_p99_vs_controller_runtime", Live, ControllerRuntime, p99, 1),
	versus("rss_vs_controller_runtime", FeedLarge, ControllerRuntime, peakMiB, 4),
	versus("rss_vs_kube_rs", FeedLarge, KubeRS, peakMiB, 2),
	versus("small_rss_vs_controller_runtime", FeedSmall, ControllerRuntime, peakMiB, 1),
	versus("small_rss_vs_kube_rs", FeedSmall, KubeRS, peakMiB, 1),
	within("log_vs_raw_json", FeedMedium,
		func(r Run) float64 { return float64(r.StreamBytes) }, func(r Run) float64 { return float64(r.DiskBytes) }, 10),
	// A replay covers the whole log, so the run's start-up counts too.
	within("replay_vs_feed", FeedLarge,
		func(r Run) float64 { return r.StartCPUSeconds + r.CPUSeconds }, func(r Run) float64 { return r.ReplayCPUSeconds }, 1.5),
	{"cpu_growth_at_10x", series{FeedLarge, Reckon, cpuPerEvent}, series{FeedMedium, Reckon, cpuPerEvent}, 1.3, true},
}

// memoryGrowth compares the last quarter's peak with the second's. The first is for warming up.
func memoryGrowth(r Run) float64 {
	quarter := len(r.RSSSamples) / 4
	return float64(slices.Max(r.RSSSamples[3*quarter:])) / float64(slices.Max(r.RSSSamples[quarter:2*quarter]))
}

var checks = []struct {
	name, workload string
	figure         figure
	limit          float64
}{
	{"memory_growth", Flat, memoryGrowth, 1.1},
	{"fan_out_stall", FanOut, func(r Run) float64 { return r.WorstMillis / r.FanOutMillis }, 0.5},
}

// Summarize fills in the ratios and checks from the runs.
func (r *Result) Summarize() {
	r.Ratios, r.Spread, r.Checks = map[string]*float64{}, map[string][2]float64{}, []Check{}
	for _, row := range ratios {
		r.Ratios[row.name] = nil
		if over, under := r.values(row.over), r.values(row.under); len(over) > 0 && len(under) > 0 && under[0] > 0 {
			r.Ratios[row.name] = new(median(over) / median(under))
			r.Spread[row.name] = [2]float64{over[0] / under[len(under)-1], over[len(over)-1] / under[0]}
		}
	}
	for _, row := range checks {
		for _, contestant := range Contestants {
			if values := r.values(series{row.workload, contestant, row.figure}); len(values) > 0 {
				worst := slices.Max(values)
				r.Checks = append(r.Checks, Check{row.name, contestant, worst, row.limit, worst <= row.limit})
			}
		}
	}
}

// Failures lists what makes the benchmark fail: a broken run, different end states, or a check that reckon fails.
func (r *Result) Failures() []string {
	failures := slices.Clone(r.Errors)
	first := map[string]Run{}
	for _, run := range r.Runs {
		if other, seen := first[run.Workload]; !seen {
			first[run.Workload] = run
		} else if other.EndState != run.EndState {
			failures = append(failures, fmt.Sprintf("%s: %s and %s ended in different states", run.Workload, other.Contestant, run.Contestant))
		}
	}
	for _, check := range r.Checks {
		if check.Contestant == Reckon && !check.Passed {
			failures = append(failures, fmt.Sprintf("%s is %.2f, over its limit of %g", check.Name, check.Value, check.Limit))
		}
	}
	return failures
}
