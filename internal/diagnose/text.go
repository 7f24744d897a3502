package diagnose

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/capz-guard/capz-guard/internal/report"
)

// WriteJSON writes the report for programs.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// WriteText writes the report for people.
func (r *Report) WriteText(w io.Writer, color bool) error {
	p := &printer{color: color}
	for i, d := range r.Clusters {
		if i > 0 && (d.Verdict != Healthy || r.Clusters[i-1].Verdict != Healthy) {
			p.line("")
		}
		p.diagnosis(d)
	}
	if len(r.Clusters) > 0 && len(r.Notes)+len(r.Errors) > 0 {
		p.line("")
	}
	p.each("note: %s", r.Notes)
	p.each("error: %s", r.Errors)
	_, err := io.WriteString(w, p.String())
	return err
}

type printer struct {
	strings.Builder
	color bool
}

func (p *printer) line(format string, args ...any) { p.styled("", format, args...) }

func (p *printer) each(format string, items []string) {
	for _, item := range items {
		p.line(format, item)
	}
}

// styled writes one line, in the colour of a verdict or of a stage's state.
func (p *printer) styled(state, format string, args ...any) {
	text := report.Plain(fmt.Sprintf(format, args...))
	style := map[string]string{Healthy: "32", Waiting: "1;33", Stuck: "1;31", Unknown: "1;31", "failed": "1;31", "pending": "2"}[state]
	if p.color && style != "" {
		text = "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	p.WriteString(text + "\n")
}

func (p *printer) diagnosis(d Diagnosis) {
	p.styled(d.Verdict, "%s/%s: %s", d.Namespace, d.Name, strings.Replace(d.Verdict, Unknown, "stuck, for an unknown reason", 1))
	if d.Verdict != Healthy {
		for _, stage := range d.Stages {
			p.styled(stage.State, "  %s %s", map[string]string{"ok": "[ ok ]", Waiting: "[wait]", "failed": "[FAIL]", "pending": "[    ]"}[stage.State], stage.Name)
		}
	}
	for _, c := range d.Causes {
		p.line("")
		p.styled(Stuck, "  %s  [%s]", c.Object, c.Rule)
		p.line("    %s", c.Message)
		p.each("    evidence: %s", c.Evidence)
		if c.Others != nil {
			p.line("    also on: %s", some(c.Others))
		}
		for _, follows := range c.Consequences {
			p.line("    explains: %s on %s", follows.Rule, some(follows.Objects))
		}
		p.line("    fix: %s", c.Fix)
		for _, f := range c.Findings {
			p.line("    check finds in %s [%s]: %s", f.Object, f.Rule, f.Message)
			p.line("      fix: %s", f.Fix)
		}
	}
	for _, w := range d.Waits {
		p.line("")
		p.line("  %s has waited %s for %s (limit %s)", w.Object, human(w.Seconds), w.For, human(w.LimitSeconds))
		p.each("    evidence: %s", w.Evidence)
		if w.Others != nil {
			p.line("    also: %s", some(w.Others))
		}
	}
	if d.Verdict != Healthy && len(d.Notes)+len(d.Missing)+len(d.Collect) > 0 {
		p.line("")
	}
	p.each("  note: %s", d.Notes)
	p.each("  not seen: %s", d.Missing)
	p.each("  next: %s", d.Collect)
}

// some names the first few objects.
func some(objects []Object) string {
	const limit = 3
	var names []string
	for _, o := range objects[:min(len(objects), limit)] {
		names = append(names, o.String())
	}
	if len(objects) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(objects)-limit)
	}
	return strings.Join(names, ", ")
}
