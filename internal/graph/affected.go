package graph

import (
	"slices"

	"github.com/capz-guard/capz-guard/internal/schema"
)

// Reach is a part of one cluster whose findings may change with an object.
type Reach struct {
	// Cluster has no name where the part belongs to none. The Cluster need not exist.
	Cluster Key
	// Through is nil for a cluster of the object itself. For any other it is what many clusters share: the
	// object, or the class or ClusterResourceSet that names it.
	Through *Object

	graph *Graph
	// The part is what surrounds centre, with centre, or that object alone.
	centre *Object
	alone  bool
}

// Reaches returns where a change to the object can be felt: in its clusters, in the objects that name it,
// directly or through a class, and in the clusters that it selects.
func (g *Graph) Reaches(o *Object) []Reach {
	var reaches []Reach
	add := func(through *Object, alone bool, centres ...*Object) {
		for _, centre := range centres {
			clusters := g.Clusters(centre, NoLimit)
			if len(clusters) == 0 {
				clusters = []Key{{schema.Cluster, centre.Namespace, ""}}
			}
			for _, cluster := range clusters {
				reaches = append(reaches, Reach{cluster, through, g, centre, alone})
			}
		}
	}
	switch {
	case o.Kind == schema.Namespace:
		add(o, false, g.lookup(allOf(schema.Cluster, o.Name), NoLimit)...)
	case o.Kind == schema.ConfigMap:
		for _, set := range g.Referrers(o.Key, NoLimit) {
			reaches = append(reaches, g.Reaches(set)...)
		}
	case o.addon != nil:
		add(o, false, g.selectedBy(o, NoLimit)...)
	case shared(o.Kind):
		add(o, o.Kind != schema.AzureClusterIdentity, g.Referrers(o.Key, NoLimit)...)
	default:
		add(nil, false, o)
		for _, class := range g.Referrers(o.Key, NoLimit) {
			if class.Kind == schema.ClusterClass {
				reaches = append(reaches, g.Reaches(class)...)
			}
		}
	}
	return reaches
}

// Objects returns the objects of the part that rules judge.
func (r Reach) Objects() []*Object {
	objects := []*Object{r.centre}
	if !r.alone {
		related := r.graph.context(r.centre, r.Cluster.Name).Related()
		objects = append(objects, slices.DeleteFunc(related, func(o *Object) bool { return shared(o.Kind) })...)
	}
	return slices.DeleteFunc(objects, func(o *Object) bool { return !o.Kind.Judged() || o.FromTemplate })
}

// Affected returns the other objects whose findings may change with this one, by key.
func (g *Graph) Affected(o *Object) []*Object {
	var affected []*Object
	for _, r := range g.Reaches(o) {
		affected = append(affected, r.Objects()...)
	}
	return slices.DeleteFunc(sortObjects(affected), func(a *Object) bool { return a.Key == o.Key })
}
