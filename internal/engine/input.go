package engine

import (
	"cmp"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/upstream"
)

// target is one object in one of its clusters: what one input document describes.
type target struct {
	graph   *graph.Graph
	object  *graph.Object
	context graph.Context
	// topology is input.topology, for a Cluster with a class and for what that renders.
	topology *ast.Term
	// rendered marks an object that a class makes. For the Cluster of a class, object has the references that the
	// topology controller will give it, and written is the Cluster without them.
	rendered bool
	written  *graph.Object
	// fresh marks a template that is as good as created by the request, whatever its operation.
	fresh bool
	// from is the Cluster and the class of a rendered object.
	from *attribution
	// old is a rendered object as it was before the change, where a rule asks for that.
	old *graph.Object
}

// input builds the document for rules that read the given parts. docs/input.md describes it.
func (ev *evaluation) input(t target, wanted policy.Parts, params *ast.Term) *ast.Term {
	fields := make([]regovalue.Field, 0, 12)
	add := func(name string, value *ast.Term) { fields = append(fields, regovalue.Field{Name: name, Value: value}) }
	add("object", t.object.Term())
	add("params", params)
	add("topology", t.topology)
	add("cluster", t.context.Term(wanted.Kinds))
	if wanted.Has(policy.Groups) {
		add("groups", ev.groupsTerm(t.context.Groups))
	}
	if cluster := t.context.Cluster; cluster == nil {
		add("addons", ast.InternedEmptyArray)
	} else if wanted.Has(policy.Addons) {
		add("addons", t.graph.Addons(cluster))
	}
	if wanted.Has(policy.NearMisses) {
		add("nearMisses", t.graph.NearMisses(t.object, t.context.Cluster))
	}
	if wanted.Has(policy.StrayAddons) {
		add("strayAddons", t.graph.StrayAddons(t.context.Cluster))
	}
	if wanted.Has(policy.ResourceErrors) {
		add("resourceErrors", resourceErrorsTerm(t.object))
	}
	if wanted.Has(policy.Namespace) {
		add("namespace", namespaceTerm(t.graph, t.object.Namespace))
	}
	if wanted.Has(policy.Request) && (ev.request != nil || t.old != nil) {
		add("request", ev.requestTerm(t))
	}
	if wanted.Has(policy.Azure) && ev.azure != nil {
		if facts := ev.azureFacts(t); len(facts) > 0 {
			add("azure", regovalue.ToTerm(facts))
		}
	}
	if wanted.Has(policy.Upstream) {
		add("upstream", ev.upstreamTerm(t))
	}
	if wanted.Has(policy.SchemaErrors) {
		if errs := upstream.SchemaErrors(ev.ctx, t.object); len(errs) > 0 {
			add("schemaErrors", schemaErrorsTerm(errs))
		}
	}
	return regovalue.Object(fields...)
}

// azureFacts asks the library what there is to look up for the target, and looks that up.
func (ev *evaluation) azureFacts(t target) map[string]any {
	if !t.object.Kind.Azure {
		return nil
	}
	input := ev.input(t, policy.Parts{Fields: policy.Groups, Kinds: schema.AllKinds()}, ast.InternedEmptyObject)
	needs, err := ev.library.Library(ev.ctx, policy.Query{Input: input, Unknowns: true}, "lookups", "needs")
	if needs == nil || err != nil { // what cannot be asked stays unknown
		return nil
	}
	return ev.azure(fieldpath.Map(regovalue.ToGo(needs)))
}

// builtParts holds parts of the input that several objects of one evaluation get alike.
type builtParts struct {
	groups map[graph.Group]*ast.Term
	// request is the last that was asked for, and of says what that was.
	request *ast.Term
	of      requestView
}

// requestView is a request as one object sees it.
type requestView struct {
	*Request
	old       *graph.Object
	neighbour bool
}

func (ev *evaluation) groupsTerm(groups []graph.Group) *ast.Term {
	if ev.built.groups == nil && ev.request != nil {
		ev.built.groups = map[graph.Group]*ast.Term{}
	}
	terms := make([]*ast.Term, len(groups))
	for i, group := range groups {
		if terms[i] = ev.built.groups[group]; terms[i] == nil {
			terms[i] = groupTerm(group)
		}
		if ev.request != nil { // nothing else has neighbours
			ev.built.groups[group] = terms[i]
		}
	}
	return ast.ArrayTerm(terms...)
}

func groupTerm(group graph.Group) *ast.Term {
	return regovalue.Object(
		regovalue.Field{Name: "azureJSON", Value: group.AzureJSON.Term()}, regovalue.Field{Name: "bootstrap", Value: group.Bootstrap.Term()},
		regovalue.Field{Name: "infrastructure", Value: group.Infrastructure.Term()}, regovalue.Field{Name: "owner", Value: group.Owner.Term()})
}

func namespaceTerm(g *graph.Graph, name string) *ast.Term {
	fields := map[string]any{"name": name}
	if o := g.Get(graph.Key{Kind: schema.Namespace, Name: name}); o != nil {
		fields["labels"], fields["terminating"] = o.Labels(), o.Terminating
	}
	return regovalue.ToTerm(fields)
}

// someUpdate is the request behind a rendered object that has changed in files.
var someUpdate = &Request{Operation: policy.Update}

// requestTerm returns input.request, for the request's object or for a neighbour of it.
func (ev *evaluation) requestTerm(t target) *ast.Term {
	view := requestView{cmp.Or(ev.request, someUpdate), t.old, ev.amongNeighbours}
	if view.old == nil && view.Old != nil && view.Old.Key == t.object.Key {
		view.old = view.Old
	}
	if view == ev.built.of {
		return ev.built.request
	}
	fields := map[string]any{"operation": string(view.Operation), "user": view.User, "groups": view.Groups, "neighbour": view.neighbour}
	if view.Groups == nil {
		fields["groups"] = []any{}
	}
	if view.old != nil {
		fields["oldObject"] = view.old.Term()
	}
	ev.built.of, ev.built.request = view, regovalue.ToTerm(fields)
	return ev.built.request
}

// resourceErrorsTerm validates the ASO resources that an object embeds. It is nil where all are valid.
func resourceErrorsTerm(o *graph.Object) *ast.Term {
	resources, _ := o.Get("spec", "resources")
	var errs []schema.Error
	for i, resource := range fieldpath.List(resources) {
		for _, e := range schema.ValidateEmbedded(fieldpath.Map(resource)) {
			e.Path = fieldpath.Path{"spec", "resources", i}.Child(e.Path...)
			errs = append(errs, e)
		}
	}
	if errs == nil {
		return nil
	}
	return schemaErrorsTerm(errs)
}

func schemaErrorsTerm(errs []schema.Error) *ast.Term {
	items := make([]any, len(errs))
	for i, e := range errs {
		items[i] = map[string]any{"path": []any(e.Path), "type": e.Type, "message": e.Message, "suggestion": e.Suggestion, "maybeNewer": e.MaybeNewer}
	}
	return regovalue.ToTerm(items)
}
