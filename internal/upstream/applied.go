package upstream

import (
	"reflect"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
)

// StoredPart returns the object among a cluster's that the topology controller has made from a rendered one, or nil.
func StoredPart(rendered *graph.Object, related []*graph.Object) *graph.Object {
	role := func(o *graph.Object) [2]any {
		deployment, _ := o.Get("metadata", "labels", clusterv1.ClusterTopologyMachineDeploymentNameLabel)
		pool, _ := o.Get("metadata", "labels", clusterv1.ClusterTopologyMachinePoolNameLabel)
		return [2]any{deployment, pool}
	}
	i := slices.IndexFunc(related, func(o *graph.Object) bool {
		return o.Kind == rendered.Kind && o.TopologyOwned && !o.FromTemplate && o.UID != "" && role(o) == role(rendered)
	})
	if i < 0 {
		return nil
	}
	return related[i]
}

// RenderedUpdate returns the update that the topology controller sends when a rendering changes. stored, which may be nil,
// is what the controller has made so far. Without it the object's name is unknown, since it ends in random letters.
func RenderedUpdate(g *graph.Graph, rendered, earlier, stored *graph.Object) Review {
	content, old := rendered.Map(), earlier.Map()
	var name any
	if stored != nil {
		name, old["spec"] = stored.Name, applied(old["spec"], content["spec"], stored.Map()["spec"])
		fieldpath.Path{"metadata", "uid"}.Set(old, stored.UID)
	}
	named := func(content map[string]any) *graph.Object {
		fieldpath.Path{"metadata", "name"}.Set(content, name)
		o := graph.NewObject(content, graph.Options{CRDs: rendered.Options.CRDs, Template: rendered.Options.Template, Rendered: true})
		o.SchemaErrors = rendered.SchemaErrors
		return o
	}
	return Review{Graph: g, Object: named(content), Old: named(old)}
}

// applied returns an earlier rendering without the differences that are none to the stored object: where that holds the new
// value already, or never took the earlier one. So a change that upstream refused can be taken back.
func applied(earlier, now, stored any) any {
	if reflect.DeepEqual(earlier, now) {
		return earlier
	}
	if fields, changed := fieldpath.Map(earlier), fieldpath.Map(now); fields != nil && changed != nil {
		result := map[string]any{}
		for _, side := range []map[string]any{fields, changed} {
			for key := range side {
				if value := applied(fields[key], changed[key], fieldpath.At(stored, key)); value != nil || isNull(fields, key) || isNull(changed, key) {
					result[key] = value
				}
			}
		}
		return result
	}
	if unset := earlier == nil || earlier == ""; unset && holds(stored, now) || !unset && !holds(stored, earlier) {
		return now
	}
	return earlier
}

func isNull(fields map[string]any, key string) bool {
	value, present := fields[key]
	return present && value == nil
}

// holds reports whether a stored value is the written one, but for the fields that defaults have added.
func holds(stored, written any) bool {
	switch node := written.(type) {
	case map[string]any:
		for key, value := range node {
			if !holds(fieldpath.At(stored, key), value) {
				return false
			}
		}
		return stored != nil
	case []any:
		items, _ := stored.([]any)
		return len(items) >= len(node) && slices.EqualFunc(items[:len(node)], node, holds)
	}
	return stored == written
}
