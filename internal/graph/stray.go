package graph

import (
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/internal/addon"
	"github.com/capz-guard/capz-guard/internal/regovalue"
)

// StrayAddons returns {addon, namespace} for each add-on that selects no Cluster of its own namespace, and would select
// this one. It is nil unless the Cluster is in a file, since only the reader of files may learn of other namespaces.
func (g *Graph) StrayAddons(cluster *Object) *ast.Term {
	if cluster == nil || !cluster.Options.FromFile {
		return nil
	}
	labels := cluster.reconciledLabels()
	var candidates []*Object
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		candidates = append(candidates, g.lookup(keyOf(addonIn, "", key+"="+labels[key]), nearMissLimit)...)
	}
	var strays []any
	for _, o := range sortObjects(candidates) {
		if o.Namespace == cluster.Namespace || !o.Options.FromFile || o.addon.Selectors[0].Match(labels) != addon.Matches ||
			len(g.selectedBy(o, 1)) > 0 || len(g.selectedBy(o, nearMissLimit)) > 0 {
			continue
		}
		for _, entry := range g.installs(o) {
			strays = append(strays, map[string]any{"addon": entry, "namespace": o.Namespace})
		}
	}
	if strays == nil {
		return nil
	}
	return regovalue.ToTerm(strays)
}
