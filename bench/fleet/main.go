// Fleet runs reckon and its peers on the same workloads and compares them. bench/compare builds and starts it.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"reckon/bench/fleet/live"
	"reckon/bench/fleet/report"
)

type options struct {
	quick, keep            bool
	out, svg, from         string
	contestants, workloads []string
	reckon, wrap           string
	objects, events, runs  int
	rate                   float64
	seed                   uint64

	root, built, scratch, cargoLock string
}

func listFlag(name, what string, into *[]string, known []string) {
	flag.Func(name, what+": a `LIST` from "+strings.Join(known, ","), func(value string) error {
		for item := range strings.SplitSeq(value, ",") {
			if !slices.Contains(known, item) {
				return fmt.Errorf("%q is none of %s", item, strings.Join(known, ", "))
			}
			*into = append(*into, item)
		}
		return nil
	})
}

func parseOptions() (*options, error) {
	o := &options{root: os.Getenv("RECKON_ROOT")}
	o.built, o.cargoLock = filepath.Join(o.root, "build/bench"), filepath.Join(o.root, "bench/peers/kube-rs/Cargo.lock")
	var names []string
	for _, s := range stages {
		names = append(names, s.name)
	}
	flag.CommandLine.Init("bench/compare", flag.ExitOnError)
	flag.Usage = func() { log.Print("Usage: bench/compare [OPTION...]"); flag.PrintDefaults() }
	flag.BoolVar(&o.quick, "quick", false, "fewer events and runs, a smaller live fleet, and no flat workload")
	flag.StringVar(&o.out, "out", "", "write the result as JSON to `FILE`")
	flag.StringVar(&o.svg, "svg", "", "write a chart to `FILE`")
	flag.StringVar(&o.from, "from", "", "run nothing, and report on the result in `FILE`")
	listFlag("contestants", "who runs", &o.contestants, report.Contestants)
	listFlag("workloads", "what runs", &o.workloads, names)
	flag.StringVar(&o.reckon, "reckon", filepath.Join(o.root, "build/reckon"), "the reckon `BINARY`")
	flag.StringVar(&o.wrap, "wrap", "", "a shell `COMMAND` to put before each contestant's, such as 'perf record -g --'")
	flag.BoolVar(&o.keep, "keep", false, "keep each run's output, data directory and key")
	flag.IntVar(&o.objects, "objects", 0, "use this many objects in every workload")
	flag.IntVar(&o.events, "events", 0, "use this many events in every workload")
	flag.IntVar(&o.runs, "runs", 0, "run everything this many times")
	flag.Float64Var(&o.rate, "rate", 0, "events a second in the live workload (default: the highest that holds, up to 150)")
	flag.Uint64Var(&o.seed, "seed", 1, "the workloads' seed")
	flag.Parse()
	switch {
	case flag.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q; see --help", flag.Arg(0))
	case o.objects != 0 && o.objects < 100 || o.events != 0 && o.events < 100:
		return nil, errors.New("--objects and --events must be 100 or more")
	case o.runs < 0 || o.rate < 0:
		return nil, errors.New("--runs and --rate must be positive")
	}
	var err error
	o.reckon, err = filepath.Abs(o.reckon)
	return o, err
}

func (o *options) program(contestant string) string {
	switch contestant {
	case report.Reckon:
		return o.reckon
	case report.KubeRS:
		return filepath.Join(o.built, "cargo/release/kube-rs-peer")
	}
	return filepath.Join(o.built, "controller-runtime-peer")
}

// prepare finds what is missing before the first run rather than after the last.
func (o *options) prepare() (err error) {
	for _, path := range []string{o.out, o.svg} {
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
	}
	for _, s := range stages {
		if o.sizeOf(s).runs == 0 {
			continue
		}
		for _, contestant := range o.entrants(s.name) {
			if _, err := exec.LookPath(o.program(contestant)); err != nil {
				return fmt.Errorf("build %s, or leave it out with --contestants: %w", contestant, err)
			}
		}
		for _, server := range []string{"etcd", "kube-apiserver"} {
			if _, err := live.Find(server); err != nil && s.name == report.Live {
				return err
			}
		}
	}
	// Not the system's temporary folder, which may be in memory: reckon's syncs are to be real.
	o.scratch, err = os.MkdirTemp(o.built, "run-")
	return err
}

func (o *options) benchmark() (*report.Result, error) {
	if err := o.prepare(); err != nil {
		return nil, err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	debug.SetGCPercent(200) // The driver has memory to spare, and no CPU.
	result := &report.Result{Date: time.Now().UTC().Format(time.DateOnly), Flags: os.Args[1:], Machine: o.describeMachine()}
	for _, s := range stages {
		if size := o.sizeOf(s); size.runs > 0 && ctx.Err() == nil {
			runs, failures := o.runStage(ctx, s.name, size)
			result.Runs = append(result.Runs, runs...)
			for _, failure := range failures {
				result.Errors = append(result.Errors, failure.Error())
			}
		}
	}
	if os.Remove(o.scratch) != nil {
		log.Printf("the runs' files are in %s", o.scratch)
	}
	return result, nil
}

func load(path string) (result *report.Result, err error) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &result)
	}
	if err == nil && (result == nil || len(result.Runs) == 0) {
		err = errors.New("it holds no runs")
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a result that --out wrote: %w", path, err)
	}
	return result, nil
}

func run() (passed bool, err error) {
	o, err := parseOptions()
	if err != nil {
		return false, err
	}
	var result *report.Result
	if o.from != "" {
		result, err = load(o.from)
	} else {
		result, err = o.benchmark()
	}
	if err != nil {
		return false, err
	}
	result.Summarize()
	fmt.Print(result.Markdown())
	if o.out != "" {
		var text []byte
		if text, err = json.MarshalIndent(result, "", "  "); err == nil {
			err = os.WriteFile(o.out, append(text, '\n'), 0o644)
		}
	}
	if o.svg != "" {
		err = errors.Join(err, os.WriteFile(o.svg, []byte(result.SVG()), 0o644))
	}
	return len(result.Failures()) == 0, err
}

func main() {
	log.SetFlags(0)
	switch passed, err := run(); {
	case err != nil:
		log.Print("bench/compare: ", err)
		os.Exit(2)
	case !passed:
		os.Exit(1)
	}
}
