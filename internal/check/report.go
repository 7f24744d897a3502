package check

import (
	"slices"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/report"
)

// Report gives each finding its line, and adds what could not be read.
func (r *Result) Report() *report.Report {
	out := &report.Report{
		Findings: make([]report.Finding, len(r.Findings)),
		Errors:   distinct(slices.Concat(r.Set.Errors, r.Errors)),
		Notes:    distinct(slices.Clone(r.Set.Notes)),
		Objects:  r.Set.objects,
	}
	parallel(len(r.Findings), func(i int) { out.Findings[i] = r.Findings[i].report() })
	for _, e := range r.Set.Entries {
		if e.Object.Kind.Judged() {
			out.Judged = append(out.Judged, report.Judged{File: e.Document.File, Object: reportObject(e.Object)})
		}
	}
	return out
}

func distinct(messages []report.Message) []report.Message {
	seen := map[report.Message]bool{}
	return slices.DeleteFunc(messages, func(m report.Message) bool {
		repeated := seen[m]
		seen[m] = true
		return repeated
	})
}

func reportObject(o *graph.Object) report.Object {
	return report.Object{APIVersion: o.APIVersion, Kind: o.Kind.Name, Namespace: o.Namespace, Name: o.Name}
}

func (f Finding) report() report.Finding {
	d, place := f.Entry.Document, f.Path
	if f.Object.Key != f.Entry.Object.Key {
		place = nil
	}
	line, column := d.Position(place)
	out := report.Finding{
		Rule: f.Rule, Action: string(f.Action), Basis: string(f.Basis), Object: reportObject(f.Object),
		Path: f.Path.String(), PathSegments: f.Path, File: d.File, Line: line, Column: column, Message: f.Message, Fix: f.Fix,
	}
	const longest = 4096 // A longer line is a minified file, and shows nothing of use.
	if len(d.Source.Line(line)) <= longest {
		out.Source, _ = d.Source.Shown(line)
	}
	return out
}
