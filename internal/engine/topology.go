package engine

import (
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/suggest"
	"github.com/capz-guard/capz-guard/internal/topology"
)

const (
	keptRenderings = 128
	// siblingLimit bounds the other Clusters of a class that are rendered beside one. A name that the class fixes clashes with any.
	siblingLimit = 3
)

// classes renders ClusterClasses, and keeps the results as rules see them.
type classes struct {
	renderer *topology.Renderer
	rendered *lru.Cache[*topology.Rendering, []renderedObject]
}

// renderedObject is one object that a class makes.
type renderedObject struct {
	*topology.Object
	node *graph.Object
	// term is its input.topology.
	term *ast.Term
}

func newClasses() *classes {
	rendered, _ := lru.New[*topology.Rendering, []renderedObject](keptRenderings) // it fails only for a size below one
	return &classes{renderer: topology.NewRenderer(), rendered: rendered}
}

// topologyFindings judges a Cluster that has a topology, and each object that its class renders for it.
func (ev *evaluation) topologyFindings(g *graph.Graph, cluster *graph.Object, choose filter) []Finding {
	class := ClassOf(g, cluster)
	if class == nil || ev.request != nil && ev.request.Operation == policy.Delete || g.Contexts(class, 1)[0].Foreign() {
		return ev.plainFindings(target{graph: g, object: cluster}, choose)
	}
	from := attribution{evaluation: ev, graph: g, cluster: cluster, class: class}
	var findings []Finding
	rendering, objects, err := ev.render(g, cluster, class)
	if err != nil {
		rendering = &topology.Rendering{Faults: []topology.Fault{{Type: "not-rendered", Path: fieldpath.Path{"spec", "topology"}, Detail: err.Error()}}}
		findings = from.unrendered(choose, err)
	}
	term := regovalue.ToTerm(map[string]any{"class": class.Name, "faults": from.faults(rendering.Faults)})
	if len(objects) == 0 {
		return append(findings, ev.plainFindings(target{graph: g, object: cluster, topology: term}, choose)...)
	}
	from.objects = objects

	// What the controller has made so far gives way to what it is going to make.
	view := g.Without(func(o *graph.Object) bool {
		if !o.TopologyOwned || o.Topology || o.Namespace != cluster.Namespace {
			return false
		}
		name, _ := o.Get("metadata", "labels", clusterv1.ClusterNameLabel)
		return name == cluster.Name
	})
	linked := withReferences(cluster, rendering.Objects)
	view.Put(linked)
	for _, o := range slices.Concat(ev.siblings(g, cluster, class, objects), objects) {
		view.Put(o.node)
	}

	failures := len(ev.errors)
	findings = ev.plainFindings(target{graph: view, object: linked, topology: term, written: cluster}, choose)
	for i := range findings {
		findings[i].Object = cluster
	}
	for _, o := range objects {
		// A patch can write what no schema allows, and no file shows it.
		applies := choose.and(func(rule *policy.Rule) bool { return !rule.AsWritten || rule.Category == "schema" })
		t := target{graph: view, object: o.node, topology: o.term, rendered: true, from: &from, fresh: o.node.Kind.Template()}
		for _, f := range ev.plainFindings(t, applies) {
			if f, ok := from.attribute(f, o); ok {
				findings = append(findings, f)
			}
		}
		findings = append(findings, from.unforeseen(choose, o)...)
	}
	for i := failures; i < len(ev.errors); i++ {
		ev.errors[i] = from.attributeFailure(ev.errors[i])
	}
	return findings
}

// ClassOf returns a Cluster's class, or nil. In a template, a namespace that holds a variable may be any.
func ClassOf(g *graph.Graph, cluster *graph.Object) *graph.Object {
	i := slices.IndexFunc(cluster.Refs, func(key graph.Key) bool { return key.Kind == schema.ClusterClass })
	if i < 0 {
		return nil
	}
	key := cluster.Refs[i]
	if class := g.Get(key); class != nil || !cluster.Options.Template {
		return class
	}
	for _, o := range g.Objects() {
		if o.Kind == key.Kind && o.Name == key.Name && strings.Contains(o.Namespace+key.Namespace, "${") {
			return o
		}
	}
	return nil
}

// render returns the rendering, and those of its objects that are of known kinds.
func (ev *evaluation) render(g *graph.Graph, cluster, class *graph.Object) (*topology.Rendering, []renderedObject, error) {
	in := topology.Input{
		Cluster: cluster.Unmasked(), Class: class.Unmasked(), Templates: map[topology.Ref]map[string]any{},
		UID: cluster.UID, Variables: cluster.Options.Template,
	}
	for _, key := range class.Refs {
		if template := g.Get(key); template != nil {
			in.Templates[topology.Ref{Kind: key.Kind.Name, Name: key.Name}] = template.Unmasked()
		}
	}
	rendering, err := ev.classes.renderer.Render(ev.ctx, in)
	if err != nil {
		return nil, nil, err
	}
	objects, cached := ev.classes.rendered.Get(rendering)
	if cached {
		return rendering, objects, nil
	}
	options := cluster.Options
	options.Rendered = true
	for _, key := range append(slices.Clone(class.Refs), class.Key) { // A stored Cluster may get its class from files.
		if part := g.Get(key); part != nil && part.Options.Validate && !options.Validate {
			options.Validate, options.CRDs = true, part.Options.CRDs
		}
	}
	for _, o := range rendering.Objects {
		if node := graph.NewObject(runtime.DeepCopyJSON(o.Object), options); node != nil {
			objects = append(objects, renderedObject{o, node, renderedTerm(o, class)})
		}
	}
	ev.classes.rendered.Add(rendering, objects)
	return rendering, objects, nil
}

// renderedBefore returns a rendered object as it was before its Cluster, class or template changed, or nil.
func (ev *evaluation) renderedBefore(t target) *graph.Object {
	if ev.before == nil || ev.before == t.from.graph || ev.request != nil && ev.request.Old == nil {
		return nil
	}
	cluster := ev.before.Get(t.from.cluster.Key)
	if cluster == nil || ClassOf(ev.before, cluster) == nil {
		return nil
	}
	if ev.earlier == nil || ev.earlier.cluster != cluster {
		_, objects, _ := ev.render(ev.before, cluster, ClassOf(ev.before, cluster)) // What cannot be rendered has made nothing.
		ev.earlier = &earlierRendering{cluster, objects}
	}
	for _, o := range ev.earlier.objects {
		if o.node.Key == t.object.Key {
			return o.node
		}
	}
	return nil
}

// earlierRendering is what a Cluster's class made before the change.
type earlierRendering struct {
	cluster *graph.Object
	objects []renderedObject
}

// siblings returns the ASO objects of other Clusters of the class, which in files nothing else would show.
func (ev *evaluation) siblings(g *graph.Graph, cluster, class *graph.Object, own []renderedObject) []renderedObject {
	embedsNone := func(o renderedObject) bool { _, embeds := o.node.Get("spec", "resources"); return !embeds }
	if !cluster.Options.FromFile || embedsNone(own[0]) {
		return nil
	}
	var objects []renderedObject
	for _, sibling := range g.Referrers(class.Key, siblingLimit) {
		if sibling.Topology && sibling.Namespace == cluster.Namespace && sibling.Key != cluster.Key {
			_, theirs, _ := ev.render(g, sibling, class) // its own judgement tells of a failure
			objects = append(objects, theirs...)
		}
	}
	return slices.DeleteFunc(objects, embedsNone)
}

// withReferences returns the Cluster as the topology controller leaves it: naming its infrastructure and control plane.
func withReferences(cluster *graph.Object, objects []*topology.Object) *graph.Object {
	content := cluster.Map()
	for i, field := range []string{"infrastructureRef", "controlPlaneRef"} {
		target := objects[i].Object
		name, _ := fieldpath.Path{"metadata", "name"}.Get(target)
		ref := map[string]any{"apiVersion": target["apiVersion"], "kind": target["kind"], "name": name}
		if apiVersion, _ := target["apiVersion"].(string); cluster.APIVersion == clusterv1.GroupVersion.String() {
			ref["apiGroup"], _, _ = strings.Cut(apiVersion, "/")
			delete(ref, "apiVersion")
		}
		fieldpath.Path{"spec", field}.Set(content, ref)
	}
	linked := graph.NewObject(content, graph.Options{Template: cluster.Options.Template, FromFile: cluster.Options.FromFile, Rendered: true})
	linked.SchemaErrors = cluster.SchemaErrors
	return linked
}

func renderedTerm(o *topology.Object, class *graph.Object) *ast.Term {
	list := func(values []topology.Patched) []any {
		items := make([]any, len(values))
		for i, p := range values {
			items[i] = map[string]any{"path": []any(p.At), "blank": p.Blank, "source": string(p.Source), "variable": p.Variable, "patch": p.Patch}
		}
		return items
	}
	return regovalue.ToTerm(map[string]any{
		"class": class.Name, "template": o.Template.Name, "workers": o.Workers, "patched": list(o.Patched), "withheld": list(o.Withheld),
	})
}

// faults returns input.topology.faults.
func (a attribution) faults(faults []topology.Fault) []any {
	items := make([]any, len(faults))
	for i, f := range faults {
		if a.confidential() {
			f.Known, f.Patch, f.Detail = nil, "", ""
		}
		items[i] = map[string]any{
			"type": f.Type, "path": []any(f.Path), "name": f.Name, "detail": f.Detail,
			"nearest": suggest.Nearest(f.Name, f.Known), "patch": f.Patch, "target": f.Target,
		}
	}
	return items
}
