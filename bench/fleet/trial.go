package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"reckon/bench/fleet/feed"
	"reckon/bench/fleet/live"
	"reckon/bench/fleet/play"
	"reckon/bench/fleet/process"
	"reckon/bench/fleet/report"
	"reckon/bench/fleet/workload"
)

const (
	maxWindow  = 128
	rssSamples = 200
)

// trial is one contestant's run on a server of its own.
type trial struct {
	*options
	workload *workload.Workload
	prepared string // The live fleet's folder, or empty for the feed.
	dir      string
	run      report.Run

	player     *play.Player
	server     workload.Server
	contestant *process.Process
}

func (t *trial) path(name string) string { return filepath.Join(t.dir, name) }

func (t *trial) measure(ctx context.Context) (err error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if err := errors.Join(os.RemoveAll(t.dir), os.MkdirAll(t.dir, 0o700)); err != nil {
		return err
	}
	if err := t.serve(ctx, fail); err != nil {
		return err
	}
	defer t.server.Close()
	if err := os.WriteFile(t.path("kubeconfig"), t.server.Access().Kubeconfig(), 0o600); err != nil {
		return err
	}
	arguments := []string{t.program(t.run.Contestant), "--kubeconfig", t.path("kubeconfig")}
	if t.run.Contestant == report.Reckon {
		arguments = append(slices.Insert(arguments, 1, "run"), "--controllers", "aks-pool", "--data-dir", t.path("data"), "--key-file", t.path("key"))
	}
	if t.contestant, err = process.Start(t.wrap, arguments, t.environment(), t.path("contestant.log"), fail); err != nil {
		return err
	}
	defer t.contestant.Kill()
	if err := t.playAll(ctx); err != nil {
		return err
	}
	if t.run.Contestant == report.Reckon {
		return t.stopAndReplay()
	}
	return t.contestant.Stop()
}

// environment is what the contestant gets beyond the driver's own.
func (t *trial) environment() []string {
	switch {
	case t.run.Contestant == report.GOGC400:
		return []string{"GOGC=400"}
	case t.run.Contestant == report.KubeRS && t.run.Workload == report.FeedSmall:
		return []string{"MIMALLOC_ALLOW_THP=0"} // Only memory is compared there, and huge pages add to it.
	}
	return nil
}

func (t *trial) serve(ctx context.Context, fail func(error)) (err error) {
	t.player = play.New(func(op workload.Op) { t.server.Submit(op) })
	if t.prepared != "" {
		t.server, err = live.Start(ctx, t.prepared, t.path("control-plane"), t.player.Observe, fail)
		return err
	}
	if t.server, err = feed.Start(t.player.Observe, fail); err == nil {
		for _, op := range t.workload.Seed {
			t.player.Send(op)
		}
	}
	return err
}

// reading is the state of the meters once the contestant has converged and come to rest.
type reading struct {
	took, cpu, driverCPU time.Duration
	traffic              workload.Traffic
	latencies            play.Latencies
}

func (t *trial) phase(ctx context.Context, script []workload.Change, pace play.Pace) (r reading, err error) {
	start := time.Now()
	if r.latencies, err = t.player.Play(ctx, script, pace); err != nil {
		return r, err
	}
	r.took = time.Since(start)
	if r.cpu, err = t.contestant.Rest(ctx); err != nil {
		return r, err
	}
	if r.driverCPU, err = process.CPU(0); err != nil {
		return r, err
	}
	r.traffic, err = t.server.Traffic()
	return r, err
}

func (t *trial) pace() play.Pace {
	pace := play.Pace{Window: max(1, min(maxWindow, len(t.workload.Final)/8)), Rate: t.run.Rate}
	switch t.run.Workload {
	case report.FanOut:
		pace.Window = 0
	case report.Flat:
		every := max(1, t.run.Events/rssSamples)
		pace.Progress = func(sent int) {
			if sent%every == 0 {
				now, _, _ := t.contestant.Memory() // This fails only if the contestant died, which ends the run.
				t.run.RSSSamples = append(t.run.RSSSamples, now)
			}
		}
	}
	return pace
}

func (t *trial) playAll(ctx context.Context) error {
	start, err := t.phase(ctx, t.workload.Start, play.Pace{})
	if err != nil {
		return fmt.Errorf("at start-up: %w", err)
	}
	end, err := t.phase(ctx, t.workload.Script, t.pace())
	if err != nil {
		return err
	}
	r := &t.run
	r.StartSeconds, r.StartCPUSeconds = start.took.Seconds(), start.cpu.Seconds()
	r.Seconds, r.CPUSeconds = end.took.Seconds(), (end.cpu - start.cpu).Seconds()
	r.DriverCPUSeconds = (end.driverCPU - start.driverCPU).Seconds()
	r.Writes, r.Conflicts = end.traffic.Writes-start.traffic.Writes, end.traffic.Conflicts-start.traffic.Conflicts
	r.WatchEvents, r.StreamBytes = end.traffic.WatchEvents-start.traffic.WatchEvents, end.traffic.StreamBytes
	timed := append(end.latencies[workload.SpecChange], end.latencies[workload.StatusUpdate]...)
	r.LatencySamples, r.P50Millis, r.P99Millis, r.WorstMillis = len(timed), quantile(timed, 0.5), quantile(timed, 0.99), quantile(timed, 1)
	r.FanOutMillis = quantile(end.latencies[workload.FanOut], 1)
	if _, r.PeakRSSBytes, err = t.contestant.Memory(); err != nil {
		return err
	}
	r.EndState, err = t.player.Verify(t.workload.Final)
	return errors.Join(err, t.server.Drained())
}

// quantile is by nearest rank, in milliseconds.
func quantile(times []time.Duration, share float64) float64 {
	if len(times) == 0 {
		return 0
	}
	slices.Sort(times)
	return times[int(math.Ceil(share*float64(len(times))))-1].Seconds() * 1000
}

func diskBytes(dir string) (total int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		// A running log may drop a file at any time.
		if info, err := entry.Info(); err == nil {
			total += info.Size()
		}
		return nil
	})
	return total, err
}

func (t *trial) stopAndReplay() error {
	running, runningErr := diskBytes(t.path("data"))
	stopErr := t.contestant.Stop()
	stopped, stoppedErr := diskBytes(t.path("data"))
	t.run.DiskBytes = max(running, stopped)
	if err := errors.Join(runningErr, stopErr, stoppedErr); err != nil || t.run.Workload == report.Flat {
		return err
	}
	replay := exec.Command(t.reckon, "replay", t.path("data"), "--key-file", t.path("key"), "-o", "json")
	replay.Stderr = os.Stderr
	output, err := replay.Output()
	var counts struct{ Inputs, Decisions, Diverged, Unverifiable int64 }
	if err == nil {
		err = json.Unmarshal(output, &counts)
	}
	// A replay that skipped part of the run would look fast.
	if err == nil && (counts.Inputs < int64(t.run.Events) || counts.Decisions == 0 || counts.Diverged+counts.Unverifiable > 0) {
		err = fmt.Errorf("it did not verify all %d events", t.run.Events)
	}
	if err != nil {
		return fmt.Errorf("%s: %w: %.500s", replay, err, output)
	}
	t.run.ReplayCPUSeconds = (replay.ProcessState.UserTime() + replay.ProcessState.SystemTime()).Seconds()
	return nil
}
