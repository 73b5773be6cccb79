package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"reckon/bench/fleet/live"
	"reckon/bench/fleet/play"
	"reckon/bench/fleet/report"
	"reckon/bench/fleet/workload"
)

type size struct{ objects, events, runs int }

// stage is a workload and its sizes.
type stage struct {
	name        string
	full, quick size // A quick size with no runs is left out unless it is asked for.
}

var stages = []stage{
	{report.FeedLarge, size{50_000, 100_000, 3}, size{50_000, 20_000, 1}},
	{report.FeedMedium, size{5_000, 100_000, 3}, size{5_000, 20_000, 1}},
	{report.FeedSmall, size{2_000, 20_000, 3}, size{2_000, 4_000, 2}},
	{report.Live, size{9_000, 9_000, 3}, size{600, 1_200, 1}},
	{report.FanOut, size{30_000, 0, 1}, size{30_000, 0, 1}},
	{report.Flat, size{5_000, 1_000_000, 1}, size{5_000, 1_000_000, 0}},
}

// liveRates are tried in turn until every contestant's every run holds one.
var liveRates = []float64{150, 120, 90, 60, 40, 20, 10}

func (o *options) sizeOf(s stage) size {
	chosen := s.full
	if o.quick {
		chosen = s.quick
	}
	if len(o.workloads) == 0 && chosen.runs == 0 || len(o.workloads) > 0 && !slices.Contains(o.workloads, s.name) {
		return size{}
	}
	return size{cmp.Or(o.objects, chosen.objects), cmp.Or(o.events, chosen.events), cmp.Or(o.runs, chosen.runs, 1)}
}

// entrants leaves the peers out where no ratio or check reads them, unless they were asked for.
func (o *options) entrants(name string) []string {
	if len(o.contestants) > 0 {
		return o.contestants
	}
	if name == report.Flat || o.quick && (name == report.FeedMedium || name == report.FanOut) {
		return []string{report.Reckon}
	}
	if name == report.FeedLarge && !o.quick {
		return report.Contestants
	}
	return []string{report.Reckon, report.ControllerRuntime, report.KubeRS}
}

// runStage returns the runs that succeeded and an error for each that did not.
func (o *options) runStage(ctx context.Context, name string, size size) ([]report.Run, []error) {
	template := trial{options: o, run: report.Run{Workload: name, Objects: size.objects}}
	if name == report.FanOut {
		template.workload = workload.Fan(o.seed, size.objects/3)
	} else {
		template.workload = workload.Churn(workload.Options{Seed: o.seed, Objects: size.objects, Changes: size.events, FixedSet: name == report.Flat})
	}
	template.run.Events = len(template.workload.Script)
	if name != report.Live {
		return o.runRounds(ctx, template, size.runs)
	}
	log.Printf("%s: storing %d objects", name, size.objects)
	template.prepared = filepath.Join(o.scratch, "live-fleet")
	defer os.RemoveAll(template.prepared)
	if err := live.Prepare(ctx, template.prepared, template.workload); err != nil {
		return nil, []error{err}
	}
	rates := liveRates
	if o.rate > 0 {
		rates = []float64{o.rate}
	}
	for i := 0; ; i++ {
		template.run.Rate = rates[i]
		runs, failures := o.runRounds(ctx, template, size.runs)
		if i == len(rates)-1 || !errors.Is(errors.Join(failures...), play.ErrBehind) {
			return runs, failures
		}
		log.Printf("%s: %g events a second were not held; all start again at %g", name, rates[i], rates[i+1])
	}
}

func (o *options) runRounds(ctx context.Context, template trial, rounds int) (runs []report.Run, failures []error) {
	entrants := o.entrants(template.run.Workload)
	for round := range rounds {
		for turn := range entrants {
			t := template
			t.run.Contestant = entrants[(round+turn)%len(entrants)] // Each round has another go first.
			label := fmt.Sprintf("%s-%s-%d", t.run.Workload, t.run.Contestant, round+1)
			t.dir = filepath.Join(o.scratch, label)
			runtime.GC() // Not during the run.
			err := t.measure(ctx)
			if err == nil {
				runs = append(runs, t.run)
				log.Printf("%s: %.1f s of CPU after %.1f s to start, %d MiB, %d writes",
					label, t.run.CPUSeconds, t.run.StartCPUSeconds, t.run.PeakRSSBytes>>20, t.run.Writes)
			} else {
				failures = append(failures, fmt.Errorf("%s: %w", label, err))
				log.Print(failures[len(failures)-1])
			}
			behind := errors.Is(err, play.ErrBehind)
			if !o.keep && (err == nil || behind) {
				os.RemoveAll(t.dir)
			}
			if behind || ctx.Err() != nil {
				return runs, failures
			}
		}
	}
	return runs, failures
}
