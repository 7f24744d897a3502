package check

import (
	"slices"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/redact"
	"github.com/capz-guard/capz-guard/internal/render"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// Report gives each finding its line, and adds what could not be read.
func (r *Result) Report() *report.Report {
	out := &report.Report{
		Errors:   distinct(slices.Concat(r.Set.Errors, r.Errors)),
		Notes:    distinct(slices.Clone(r.Set.Notes)),
		Objects:  r.Set.objects,
		Unjudged: r.Set.unjudged(),
	}
	findings := make([]report.Finding, len(r.Findings))
	parallel(len(r.Findings), func(i int) { findings[i] = r.Findings[i].report() })
	out.Findings = r.shownOnce(findings)
	for _, f := range r.Excepted {
		out.Suppress(f.report(), f.Exceptions)
	}
	for _, e := range r.Set.Entries {
		if e.Object.Kind.Judged() {
			out.Judged = append(out.Judged, report.Judged{File: e.Document.File, Object: reportObject(e.Object)})
		}
		// A chart's default values describe no cluster, and another provider's gets hardly a rule.
		if e.Object.Kind == schema.Cluster && !e.Root.OnlyDefaults() && !e.foreign() {
			out.Clusters++
		}
	}
	return out
}

// foreign reports whether the entry is another provider's.
func (e *Entry) foreign() bool { return e.Graph.Contexts(e.Object, 1)[0].Foreign() }

// shownOnce folds the findings that several roots have at one place, whatever each calls the object, into one that names them all.
func (r *Result) shownOnce(findings []report.Finding) []report.Finding {
	type fault struct {
		file, rule, action, kind, path string
		line, column                   int
		// nth tells apart those of one root.
		nth int
	}
	type inRoot struct {
		fault
		root *Root
	}
	first, counts := map[fault]int{}, map[inRoot]int{}
	shown := make([]report.Finding, 0, len(findings))
	for i, f := range findings {
		if len(f.Roots) > 0 {
			id := fault{f.File, f.Rule, f.Action, f.Object.Kind, f.Path, f.Line, f.Column, 0}
			counts[inRoot{id, r.Findings[i].Entry.Root}]++
			id.nth = counts[inRoot{id, r.Findings[i].Entry.Root}]
			if j, seen := first[id]; seen {
				shown[j].Roots = distinct(append(shown[j].Roots, f.Roots...))
				continue
			}
			first[id] = len(shown)
		}
		shown = append(shown, f)
	}
	return shown
}

func distinct[T comparable](items []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

func reportObject(o *graph.Object) report.Object {
	return report.Object{APIVersion: o.APIVersion, Kind: o.Kind.Name, Namespace: o.Namespace, Name: o.Name}
}

// secrets returns the filter of the values that Secrets gave to the root.
func (r *Root) secrets() redact.Filter {
	values := make([]any, len(r.Secrets))
	for i, value := range r.Secrets {
		values[i] = value
	}
	return redact.NewFilter(map[string]any{"data": values})
}

// hideSecrets takes those values out of the root's errors and gaps.
func (r *Root) hideSecrets() {
	filter := r.secrets()
	for i, m := range r.Errors {
		r.Errors[i].Message = filter.Text(m.Message)
	}
	for i, gap := range r.Gaps {
		r.Gaps[i].Message.Message = filter.Text(gap.Message.Message)
	}
}

// Redact takes those values out of a text.
func (r *Root) Redact(text string) string { return r.secrets().Text(text) }

// Place returns the line to edit for the finding.
func (f Finding) Place() render.Place {
	if f.Object.Key != f.Entry.Object.Key {
		return f.Entry.Origin.Place(nil)
	}
	return f.Entry.Origin.Place(f.Path)
}

func (f Finding) report() report.Finding {
	at, root := f.Place(), f.Entry.Root
	out := report.Finding{
		Rule: f.Rule, Action: string(f.Action), Basis: string(f.Basis), Object: reportObject(f.Object),
		Path: f.Path.String(), PathSegments: f.Path, File: at.Source.Name, Line: at.Line, Column: at.Column, Message: f.Message, Fix: f.Fix,
		Link: f.Link, Help: f.Help,
	}
	if root.Name != "" {
		out.Roots = []string{root.Name}
	}
	if len(root.Secrets) > 0 {
		filter := root.secrets()
		out.Message, out.Fix = filter.Text(out.Message), filter.Text(out.Fix)
	}
	if value, _ := f.Object.Get(f.Path...); at.Secret && value != nil && value != "" { // The message may quote any part of it.
		out.Message, out.Fix = out.Path+" breaks this rule. Its value comes from a Secret, and is not shown.", "see `capz-guard explain "+f.Rule+"`"
	}
	// A value's own line does not show what field it is for.
	const longest = 4096 // A longer line is a minified file, and shows nothing of use.
	if len(at.Source.Line(at.Line)) <= longest && !at.Secret && (root.Name == "" || !redact.Hidden(f.Entry.Origin.Content, f.Path)) {
		if line, _ := at.Source.Shown(at.Line); line != redact.Mark {
			out.Source = line
		}
	}
	return out
}
