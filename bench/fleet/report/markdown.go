package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// number keeps about three digits.
func number(value float64) string {
	switch {
	case value >= 100 || value == math.Trunc(value):
		return fmt.Sprintf("%.0f", value)
	case value >= 10:
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%.2f", value)
}

func withSpread(middle, least, greatest float64) string {
	if least == greatest {
		return number(middle)
	}
	return fmt.Sprintf("%s (%s–%s)", number(middle), number(least), number(greatest))
}

// table pads its cells, so that it reads in a terminal too.
func table(rows [][]string) string {
	if len(rows) == 1 {
		return ""
	}
	widths, rule := make([]int, len(rows[0])), make([]string, len(rows[0]))
	for column := range widths {
		for _, row := range rows {
			widths[column] = max(widths[column], utf8.RuneCountInString(row[column]))
		}
		rule[column] = strings.Repeat("-", widths[column])
	}
	var out strings.Builder
	for _, row := range slices.Insert(rows, 1, rule) {
		for column, cell := range row {
			fmt.Fprintf(&out, "| %-*s ", widths[column], cell)
		}
		out.WriteString("|\n")
	}
	return out.String() + "\n"
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}

func (r *Result) targets() string {
	rows := [][]string{{"Name", "Measured", "Target", "Verdict"}}
	for _, row := range ratios {
		if value := r.Ratios[row.name]; value != nil {
			target, met := fmt.Sprintf("%g or more", row.target), *value >= row.target
			if row.atMost {
				target, met = fmt.Sprintf("%g or less", row.target), *value <= row.target
			}
			spread := r.Spread[row.name]
			rows = append(rows, []string{"`" + row.name + "`", withSpread(*value, spread[0], spread[1]), target, verdict(met)})
		}
	}
	for _, check := range r.Checks {
		rows = append(rows, []string{"`" + check.Name + "`, " + check.Contestant, number(check.Value),
			fmt.Sprintf("%g or less", check.Limit), verdict(check.Passed)})
	}
	return table(rows)
}

type column struct {
	title  string
	figure figure
}

var churnColumns = []column{
	{"CPU µs/event", cpuPerEvent},
	{"Peak RSS MiB", peakMiB},
	{"Events/s", func(r Run) float64 { return float64(r.Events) / r.Seconds }},
	{"Writes", func(r Run) float64 { return float64(r.Writes) }},
	{"Conflicts", func(r Run) float64 { return float64(r.Conflicts) }},
	{"p50 ms", func(r Run) float64 { return r.P50Millis }},
	{"p99 ms", p99},
	{"Start-up CPU s", startCPU},
	{"Driver µs/event", func(r Run) float64 { return r.DriverCPUSeconds / float64(r.Events) * 1e6 }},
}

var fanOutColumns = []column{
	{"Last reader's write, ms", func(r Run) float64 { return r.FanOutMillis }},
	{"Slowest unrelated write, ms", func(r Run) float64 { return r.WorstMillis }},
}

func describe(run Run) string {
	if run.Workload == FanOut {
		return fmt.Sprintf("one change that %d pools read", run.Objects/3)
	}
	text := fmt.Sprintf("%d objects, %d events", run.Objects, run.Events)
	if run.Rate > 0 {
		text += fmt.Sprintf(" at %g a second", run.Rate)
	}
	return text
}

func (r *Result) workloadTable(first Run) string {
	columns := churnColumns
	if first.Workload == FanOut {
		columns = fanOutColumns
	}
	rows := [][]string{{"Contestant", "Runs"}}
	for _, c := range columns {
		rows[0] = append(rows[0], c.title)
	}
	for _, contestant := range Contestants {
		runs := len(r.values(series{first.Workload, contestant, peakMiB}))
		if runs == 0 {
			continue
		}
		row := []string{contestant, fmt.Sprint(runs)}
		for _, c := range columns {
			values := r.values(series{first.Workload, contestant, c.figure})
			row = append(row, withSpread(median(values), values[0], values[runs-1]))
		}
		rows = append(rows, row)
	}
	return fmt.Sprintf("**%s**: %s\n\n%s", first.Workload, describe(first), table(rows))
}

// Markdown writes the tables. A cell is a median, with the least and the greatest value in brackets.
func (r *Result) Markdown() string {
	out := r.targets()
	for _, first := range slices.CompactFunc(slices.Clone(r.Runs), func(a, b Run) bool { return a.Workload == b.Workload }) {
		out += r.workloadTable(first)
	}
	rows := [][]string{{"Setting", "Value"}, {"date", r.Date}, {"command", "`" + strings.Join(append([]string{"bench/compare"}, r.Flags...), " ") + "`"}}
	for _, name := range slices.Sorted(maps.Keys(r.Machine)) {
		rows = append(rows, []string{name, r.Machine[name]})
	}
	out += table(rows)
	for _, failure := range r.Failures() {
		out += "FAILED: " + failure + "\n"
	}
	return out
}
