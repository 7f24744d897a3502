package graph

import (
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/internal/addon"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/suggest"
)

// The bounds on the add-ons, and on the names, that are tried for each near miss.
const (
	nearMissLimit = 16
	nearNameLimit = 256
)

// NearMisses returns what an object's labels and references were perhaps meant for. Cluster may be nil.
func (g *Graph) NearMisses(o, cluster *Object) *ast.Term {
	misses := g.nearNames(o)
	if cluster != nil {
		misses = append(misses, g.nearAddons(cluster)...)
	}
	return regovalue.ToTerm(misses)
}

// nearNames returns {kind, name, nearest} for each reference that leads nowhere, but close to an object of the namespace.
func (g *Graph) nearNames(o *Object) []any {
	var misses []any
	for _, key := range append(slices.Clone(o.Refs), Key{schema.Cluster, o.Namespace, o.clusterName}) {
		if key.Name == "" || key.Namespace != o.Namespace || g.Get(key) != nil {
			continue
		}
		var names []string
		for _, other := range g.lookup(allOf(key.Kind, key.Namespace), nearNameLimit) {
			names = append(names, other.Name)
		}
		if nearest := suggest.Nearest(key.Name, names); nearest != "" {
			misses = append(misses, map[string]any{"kind": key.Kind.Name, "name": key.Name, "nearest": nearest})
		}
	}
	return misses
}

// nearAddons returns add-ons that do not select the Cluster, but were perhaps meant to: each as
// {addon, labels} from its own namespace, or as {addon, otherNamespace} where only the namespace is wrong.
func (g *Graph) nearAddons(cluster *Object) []any {
	candidates := g.lookup(keyOf(addonIn, cluster.Namespace, ""), nearMissLimit)
	for _, key := range slices.Sorted(maps.Keys(cluster.labels)) {
		candidates = append(candidates, g.lookup(keyOf(selectsKey, cluster.Namespace, key), nearMissLimit)...)
		candidates = append(candidates, g.lookup(keyOf(addonIn, "", key+"="+cluster.labels[key]), nearMissLimit)...)
	}
	var misses []any
	for _, o := range sortObjects(candidates) {
		if o.selects(cluster) != addon.NoMatch {
			continue
		}
		for _, d := range g.installs(o) {
			if s := o.addon.Selectors[0]; o.Namespace == cluster.Namespace {
				misses = append(misses, map[string]any{"addon": d, "labels": s.Wanted()})
			} else if s.Match(cluster.reconciledLabels()) == addon.Matches {
				misses = append(misses, map[string]any{"addon": d, "otherNamespace": true})
			}
		}
	}
	return misses
}
