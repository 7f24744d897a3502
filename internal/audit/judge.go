// Package audit judges the objects that a cluster already holds: once, for a report, or
// continuously, for Events, OpenReports and a metric.
package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// Once judges the objects of one namespace, or of all when it is empty.
func Once(ctx context.Context, e *engine.Engine, g *graph.Graph, namespace string) *report.Report {
	r := &report.Report{}
	for _, o := range g.Objects() {
		if namespace != "" && o.Namespace != namespace || !audited(g, o) {
			continue
		}
		object := report.Object{APIVersion: o.APIVersion, Kind: o.Kind.Name, Namespace: o.Namespace, Name: o.Name}
		r.Objects++
		r.Judged = append(r.Judged, report.Judged{Object: object})
		result := e.Judge(ctx, g, o, engine.Complete)
		for _, f := range result.Findings {
			r.Findings = append(r.Findings, reported(f, object))
		}
		for _, f := range result.Excepted {
			r.Suppress(reported(f, object), f.Exceptions)
			r.Notes = append(r.Notes, report.Message{Message: fmt.Sprintf("%s/%s: %s", o.Namespace, o.Key, describe(f))})
		}
		for _, failure := range result.Errors {
			r.Errors = append(r.Errors, report.Message{Message: fmt.Sprintf("namespace %s: %v", o.Namespace, failure)})
		}
	}
	return r
}

func reported(f engine.Finding, object report.Object) report.Finding {
	return report.Finding{
		Rule: f.Rule, Action: string(f.Action), Basis: string(f.Basis), Object: object,
		Path: f.Path.String(), PathSegments: f.Path, Message: message(f), Fix: f.Fix, Link: f.Link, Help: f.Help,
	}
}

// audited leaves out what is being deleted: a cluster that is taken apart lacks things on purpose.
func audited(g *graph.Graph, o *graph.Object) bool {
	terminating := func(key graph.Key) bool {
		found := g.Get(key)
		return found != nil && found.Terminating
	}
	if o == nil || !o.Kind.Judged() || o.Terminating || terminating(graph.Key{Kind: schema.Namespace, Name: o.Namespace}) {
		return false
	}
	clusters := g.Clusters(o, graph.NoLimit)
	return len(clusters) == 0 || len(slices.DeleteFunc(clusters, terminating)) > 0
}

// affected adds the keys of the objects whose findings may rest on this version of an object.
func affected(g *graph.Graph, o *graph.Object, keys map[graph.Key]bool) {
	keys[o.Key] = true
	for _, key := range o.Refs {
		keys[key] = true
	}
	for _, other := range slices.Concat(g.Affected(o), g.Referrers(o.Key, graph.NoLimit)) {
		keys[other.Key] = true
	}
}

// wouldDeny reports whether only warn mode keeps a finding from being a denial.
func wouldDeny(f engine.Finding) bool { return f.WouldDeny && f.Exception == "" }

func message(f engine.Finding) string {
	if wouldDeny(f) {
		return "would be denied, but for warn mode: " + f.Message
	}
	return f.Message
}

func describe(f engine.Finding) string {
	text := "[" + f.Rule + "] " + message(f)
	if f.Exception != "" {
		return text + " (exception: " + f.Exception + ")"
	}
	for _, more := range [][2]string{{"fix", f.Fix}, {"see", f.Link}, {"help", f.Help}} {
		if more[1] != "" {
			text += " (" + more[0] + ": " + more[1] + ")"
		}
	}
	return text
}
