package plan

import (
	"maps"
	"slices"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// judgedWhole is the count of objects up to which all are judged, so that all old findings are counted.
const judgedWhole = 2000

// reach is the objects to which a change can add a finding.
type reach struct {
	keys       map[graph.Key]bool
	namespaces map[string]bool
	// everyCluster is set where an add-on may have come to miss its clusters, and so to be meant for any other.
	everyCluster bool
	// everyTopology is set for an identity, which a class may render into a Cluster of any namespace.
	everyTopology bool
}

// findReach follows each object that differs between the states, or has moved, in both of them.
func (p *planner) findReach() *reach {
	r := &reach{keys: map[graph.Key]bool{}, namespaces: map[string]bool{}}
	for _, s := range []*check.Set{p.base.Set, p.head} {
		for _, root := range s.Roots {
			for _, e := range root.Entries {
				twin := p.twins[e]
				if twin != nil && twin.Object.Equal(e.Object) && (p.sameRoot(twin.Root.Root, e.Root.Root) || p.sameRoot(e.Root.Root, twin.Root.Root)) {
					continue
				}
				r.add(e.Graph, e.Object, p.engine.FleetPeers(p.ctx, e.Graph, e.Object))
				relabelled := twin == nil || !maps.Equal(twin.Object.Labels(), e.Object.Labels())
				r.everyCluster = r.everyCluster || e.Object.IsAddon() || e.Object.Kind == schema.Cluster && relabelled
				r.everyTopology = r.everyTopology || e.Object.Kind == schema.AzureClusterIdentity
			}
		}
	}
	return r
}

func (r *reach) add(g *graph.Graph, o *graph.Object, peers []*graph.Object) {
	r.namespaces[o.Namespace] = true
	for _, other := range slices.Concat([]*graph.Object{o}, g.Affected(o), g.Referrers(o.Key, graph.NoLimit), peers) {
		r.keys[other.Key] = true
		for _, key := range other.Refs {
			r.keys[key] = true
		}
	}
}

func (r *reach) holds(e *check.Entry) bool {
	o := e.Object
	// What a class renders can clash with any other cluster, and only rendering it shows that.
	if r.keys[o.Key] || o.Kind == schema.Cluster && (r.everyCluster || o.Topology && (r.everyTopology || r.namespaces[o.Namespace])) {
		return true
	}
	return r.namespaces[o.Namespace] && len(e.Graph.Clusters(o, 1)) == 0
}
