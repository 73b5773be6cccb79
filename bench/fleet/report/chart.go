package report

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

var panels = []struct {
	title, unit, workload string
	figure                figure
}{
	{"CPU an event, feed", "µs", FeedLarge, cpuPerEvent},
	{"CPU an event, live", "µs", Live, cpuPerEvent},
	{"Peak RSS, large fleet", "MiB", FeedLarge, peakMiB},
	{"Peak RSS, small fleet", "MiB", FeedSmall, peakMiB},
	{"p99 from change to write, live", "ms", Live, p99},
}

// SVG draws a panel of bars for each headline figure. Every axis starts at zero.
func (r *Result) SVG() string {
	const width, left, longest, rowHeight = 720, 200.0, 420.0, 24
	var body strings.Builder
	y := 4
	for _, panel := range panels {
		at := slices.IndexFunc(r.Runs, func(run Run) bool { return run.Workload == panel.workload })
		if at < 0 {
			continue
		}
		y += rowHeight + 4
		fmt.Fprintf(&body, `<text x="16" y="%d"><tspan font-weight="bold">%s</tspan> (%s)</text>`+"\n",
			y, panel.title, html.EscapeString(describe(r.Runs[at])))
		y += 10
		greatest := 1e-9
		for _, contestant := range Contestants {
			greatest = slices.Max(append(r.values(series{panel.workload, contestant, panel.figure}), greatest))
		}
		x := func(value float64) float64 { return left + longest*value/greatest }
		for _, contestant := range Contestants {
			values := r.values(series{panel.workload, contestant, panel.figure})
			if len(values) == 0 {
				continue
			}
			colour, middle, end := "#9aa5b1", median(values), x(slices.Max(values))
			if contestant == Reckon {
				colour = "#1f6feb"
			}
			fmt.Fprintf(&body, `<text x="%g" y="%d" text-anchor="end">%s</text>`, left-8, y+14, contestant)
			fmt.Fprintf(&body, `<rect x="%g" y="%d" width="%.1f" height="18" fill="%s"/>`, left, y, x(middle)-left, colour)
			fmt.Fprintf(&body, `<path d="M%.1f %dH%.1f" stroke="#1f2328"/>`, x(values[0]), y+9, end)
			fmt.Fprintf(&body, `<text x="%.1f" y="%d">%s %s</text>`+"\n", end+6, y+14, number(middle), panel.unit)
			y += rowHeight
		}
	}
	const caption = "Shorter is better. Bars are medians; lines span the runs."
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" role="img" font-family="sans-serif" font-size="13" fill="#1f2328">
<title>CPU, memory and latency by contestant</title>
<rect width="100%%" height="100%%" fill="#fff"/>
%[3]s<text x="16" y="%d" fill="#59636e">%s</text>
</svg>
`, width, y+40, body.String(), y+24, caption)
}
