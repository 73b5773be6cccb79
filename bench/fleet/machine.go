package main

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"

	"reckon/bench/fleet/live"
	"reckon/bench/fleet/report"
)

// lineAfter returns the rest of the first line that holds a marker.
func lineAfter(text []byte, marker string) string {
	_, rest, _ := strings.Cut(string(text), marker)
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Trim(line, " \t:\"")
}

// describeMachine leaves out what it cannot find.
func (o *options) describeMachine() map[string]string {
	facts := map[string]string{"cores": strconv.Itoa(runtime.NumCPU())}
	note := func(name, value string) {
		if value != "" {
			facts[name] = value
		}
	}
	for _, source := range [][3]string{
		{"cpu", "/proc/cpuinfo", "model name"},
		{"memory", "/proc/meminfo", "MemTotal"},
		{"kernel", "/proc/sys/kernel/osrelease", ""},
		{"load at the start", "/proc/loadavg", ""},
		{report.KubeRS, o.cargoLock, "name = \"kube\"\nversion ="},
	} {
		text, _ := os.ReadFile(source[1])
		note(source[0], lineAfter(text, source[2]))
	}
	facts["load at the start"], _, _ = strings.Cut(facts["load at the start"], " ")
	for name, marker := range map[string]string{"etcd": "Version", "kube-apiserver": "Kubernetes"} {
		if program, err := live.Find(name); err == nil {
			text, _ := exec.Command(program, "--version").Output()
			note(name, lineAfter(text, marker))
		}
	}
	if info, err := buildinfo.ReadFile(o.program(report.ControllerRuntime)); err == nil {
		for _, module := range info.Deps {
			if module.Path == "sigs.k8s.io/controller-runtime" {
				note(report.ControllerRuntime, module.Version+", "+info.GoVersion)
			}
		}
	}
	for _, name := range []string{"GOGC", "GOMEMLIMIT", "GOMAXPROCS"} {
		note(name, os.Getenv(name))
	}
	return facts
}
