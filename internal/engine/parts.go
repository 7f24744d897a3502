package engine

import (
	"context"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/topology"
)

// Part is an object that a class makes for a Cluster.
type Part struct {
	*graph.Object
	// Workers is the topology's name for the group that it belongs to, if any.
	Workers string
	// Template is what it is made from. It is nil for the owner of a group, and where that is not seen.
	Template *graph.Object

	cluster, class *graph.Object
	rendered       *topology.Object
}

// Parts returns what the class of a Cluster makes for it, and the class. It returns no part where that cannot be rendered.
func (e *Engine) Parts(ctx context.Context, g *graph.Graph, cluster *graph.Object) (parts []Part, class *graph.Object) {
	if class = ClassOf(g, cluster); class == nil {
		return nil, nil
	}
	_, objects, _ := e.newEvaluation(ctx, Check, nil).render(g, cluster, class) // topology-invalid tells of a failure
	for _, o := range objects {
		parts = append(parts, Part{o.node, o.Workers, templateOf(g, class, o), cluster, class, o.Object})
	}
	return parts, class
}

func templateOf(g *graph.Graph, class *graph.Object, o renderedObject) *graph.Object {
	kind := schema.Named(o.Template.Kind)
	if kind == nil {
		return nil
	}
	return g.Get(graph.Key{Kind: kind, Namespace: class.Namespace, Name: o.Template.Name})
}

// Origin returns the object and the field that give the part its value at a path.
func (p Part) Origin(path fieldpath.Path) (*graph.Object, fieldpath.Path) {
	switch origin := p.rendered.Origin(path); {
	case origin.Source == topology.FromDefault || origin.Source == topology.FromPatch:
		return p.class, origin.Path
	case origin.Source != topology.FromTemplate:
		return p.cluster, origin.Path
	case p.Template != nil:
		return p.Template, origin.Path
	}
	return p.cluster, fieldpath.Path{"spec", "topology"}
}
