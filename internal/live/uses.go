package live

import (
	"context"
	"slices"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// Uses returns g with what decides, together with the object, which machines come to be: the objects that it names and
// g lacks, the classes that name it, and their Clusters. With owners, that includes the groups of machines of its
// namespace. It returns g itself where the cache had it all, or a read failed.
func (c *Cache) Uses(ctx context.Context, g *graph.Graph, o *graph.Object, owners bool) (*graph.Graph, error) {
	ctx, cancel := context.WithTimeout(ctx, freshTimeout)
	defer cancel()
	f := c.newFresh(g)
	f.asked[o.Key] = true

	var lists []listing
	for _, kind := range schema.Kinds() {
		if kind == schema.ClusterClass && o.Kind.Template() || owners && ownsMachines(kind) {
			lists = append(lists, listing{kind, o.Namespace})
		}
	}
	if err := f.readBehind(ctx, lists, o); err != nil {
		return g, err
	}
	isClass := func(other *graph.Object) bool { return other.Kind == schema.ClusterClass }
	if isClass(o) || slices.ContainsFunc(f.graph.Referrers(o.Key, graph.NoLimit), isClass) {
		if err := f.readBehind(ctx, []listing{{schema.Cluster, ""}}, o); err != nil {
			return g, err
		}
	}
	if !f.changed.Load() {
		return g, nil
	}
	return f.graph, nil
}

func ownsMachines(kind *schema.Kind) bool {
	return kind.ControlPlane() && !kind.Azure || kind == schema.MachineDeployment || kind == schema.MachineSet
}

// readBehind reads the objects of the lists on which the cache is behind, and all that is named around o and missing.
func (f *fresh) readBehind(ctx context.Context, lists []listing, o *graph.Object) error {
	stale, err := f.stale(ctx, lists)
	if err != nil {
		return err
	}
	return f.readAll(ctx, func(g *graph.Graph) []graph.Key { return slices.Concat(g.Missing(o), stale) })
}
