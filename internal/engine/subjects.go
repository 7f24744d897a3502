package engine

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	k8sschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/regovalue"
)

// subject is what a rule gets as input.object: an object, or an ASO resource that is embedded in one.
type subject struct {
	object     *graph.Object
	value      *ast.Term
	kind, name string
	// path leads to an embedded one.
	path fieldpath.Path
}

// subjectsOf returns those parts of an object that are of a rule's kinds.
func subjectsOf(rule *policy.Rule, o *graph.Object) (subjects []subject) {
	if rule.Names(o.Kind) {
		subjects = append(subjects, subject{object: o, value: o.Term(), kind: o.Kind.Name, name: o.Name})
	}
	if len(rule.Embedded) == 0 || !o.Kind.EmbedsASO() {
		return subjects
	}
	resources, _ := o.Get("spec", "resources")
	for i, resource := range fieldpath.List(resources) {
		kind := k8sschema.FromAPIVersionAndKind(fieldpath.Text(resource, "apiVersion"), fieldpath.Text(resource, "kind")).GroupKind()
		if slices.Contains(rule.Embedded, kind) {
			subjects = append(subjects, subject{
				o, regovalue.ToTerm(resource), kind.Kind, fieldpath.Text(resource, "metadata", "name"), fieldpath.Path{"spec", "resources", i},
			})
		}
	}
	return subjects
}

// ask runs a rule on each of its subjects in the target. The input and its cache serve those that need nothing of their own.
func (ev *evaluation) ask(rule *policy.Rule, t target, input *ast.Term, cache *policy.Cache) ([]Finding, error) {
	if len(rule.Embedded) == 0 && !rule.HasFleetKeys() {
		return ev.query(rule, t, input, cache)
	}
	var findings []Finding
	for _, s := range subjectsOf(rule, t.object) {
		own, err := ev.inputOf(rule, t, s, input)
		if err != nil {
			return ev.redacted(rule, t, findings, err)
		}
		found, err := ev.query(rule, t, own, nil)
		if err != nil {
			return findings, err
		}
		for _, f := range found {
			findings = append(findings, s.place(f))
		}
	}
	return findings, nil
}

// inputOf makes a subject's input from that of its object.
func (ev *evaluation) inputOf(rule *policy.Rule, t target, s subject, input *ast.Term) (*ast.Term, error) {
	input = s.replaceIn(input)
	if request := regovalue.At(input, "request"); s.path != nil && regovalue.At(request, "oldObject") != nil {
		input = regovalue.With(input, "request", regovalue.With(request, "oldObject", s.in(rule, ev.request.Old)))
	}
	if !rule.HasFleetKeys() {
		return input, nil
	}
	fleet, err := ev.fleet(rule, t, s)
	return regovalue.With(input, "fleet", fleet), err
}

func (s subject) replaceIn(input *ast.Term) *ast.Term {
	if s.path != nil {
		input = regovalue.With(input, "holder", s.object.Term())
	}
	return regovalue.With(input, "object", s.value)
}

// in returns the same resource in another version of its object, or nil.
func (s subject) in(rule *policy.Rule, o *graph.Object) *ast.Term {
	for _, other := range subjectsOf(rule, o) {
		if other.kind == s.kind && other.name == s.name {
			return other.value
		}
	}
	return nil
}

// place makes a finding of an embedded resource one of the object that holds it.
func (s subject) place(f Finding) Finding {
	if s.path == nil {
		return f
	}
	name := s.kind + "/" + s.name
	f.embeddedKind, f.embeddedName = s.kind, s.name
	f.Path, f.Key, f.Message = s.path.Child(f.Path...), name+" "+f.Key, name+": "+f.Message
	for i, fill := range f.Fill {
		f.Fill[i].Path = s.path.Child(fill.Path...)
	}
	for i, edit := range f.Rewrite {
		f.Rewrite[i].Path = s.path.Pointer() + edit.Path
		if edit.From != "" {
			f.Rewrite[i].From = s.path.Pointer() + edit.From
		}
	}
	return f
}
