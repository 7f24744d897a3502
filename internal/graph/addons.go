package graph

import (
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capz-guard/capz-guard/internal/addon"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// addonKeys calls visit with each index entry that always leads to an add-on, or by which one finds a Cluster of a class.
func (o *Object) addonKeys(visit func(indexKey)) {
	if o.Topology {
		for key, value := range o.topologyLabels() {
			visit(keyOf(hasLabel, o.Namespace, key+"="+value))
		}
	}
	a := o.addon
	if a == nil {
		return
	}
	for _, cluster := range a.Clusters {
		visit(indexKey{selectsByName, clusterKey(cluster)})
	}
	for _, s := range a.Selectors {
		visit(keyOf(addonIn, o.Namespace, ""))
		if len(s.Required()) == 0 {
			visit(keyOf(selectsAny, a.Scope, ""))
		}
		for _, r := range s {
			visit(keyOf(selectsKey, a.Scope, r.Key))
			if a.Scope != "" && len(r.Values) > 0 {
				visit(keyOf(addonIn, "", r.Key+"="+r.Values[0]))
			}
		}
	}
}

// anchors returns, for each selector, the sets of index entries of which any one set may stand for it.
func (o *Object) anchors() [][][]indexKey {
	a := o.addon
	if a == nil {
		return nil
	}
	var anchors [][][]indexKey
	for _, s := range a.Selectors {
		var choices [][]indexKey
		for _, labels := range s.Required() {
			var choice []indexKey
			for _, label := range labels {
				choice = append(choice, keyOf(selectsLabel, a.Scope, label))
			}
			choices = append(choices, choice)
		}
		if len(choices) > 0 {
			anchors = append(anchors, choices)
		}
	}
	return anchors
}

func clusterKey(name types.NamespacedName) Key { return Key{schema.Cluster, name.Namespace, name.Name} }

// topologyLabels are those that the topology controller gives a Cluster with a class.
func (o *Object) topologyLabels() map[string]string {
	return map[string]string{clusterv1.ClusterNameLabel: o.Name, clusterv1.ClusterTopologyOwnedLabel: ""}
}

// reconciledLabels returns the labels that a Cluster has by the time that add-ons are installed.
func (o *Object) reconciledLabels() map[string]string {
	if !o.Topology {
		return o.labels
	}
	labels := map[string]string{}
	maps.Copy(labels, o.labels)
	maps.Copy(labels, o.topologyLabels())
	return labels
}

// fleetLabels returns those of Fleet's copy of a Cluster, to which Rancher adds the name and Fleet's add-on provider the class.
func (o *Object) fleetLabels() map[string]string {
	labels := map[string]string{"management.cattle.io/cluster-display-name": o.Name}
	maps.Copy(labels, o.reconciledLabels())
	for _, ref := range o.Refs {
		if ref.Kind == schema.ClusterClass {
			labels["clusterclass-name.fleet.addons.cluster.x-k8s.io"] = ref.Name
			labels["clusterclass-namespace.fleet.addons.cluster.x-k8s.io"] = ref.Namespace
		}
	}
	return labels
}

func (o *Object) selects(cluster *Object) addon.Match {
	if o.Kind.Group == schema.FleetBundle.Group {
		return o.addon.Selects(cluster.NamespacedName(), cluster.fleetLabels())
	}
	return o.addon.Selects(cluster.NamespacedName(), cluster.reconciledLabels())
}

// Addons returns input.addons: what each add-on that selects the Cluster installs.
func (g *Graph) Addons(cluster *Object) *ast.Term {
	var candidates []*Object
	labels := cluster.fleetLabels() // they include all others
	for _, scope := range []string{cluster.Namespace, ""} {
		candidates = append(candidates, g.lookup(keyOf(selectsAny, scope, ""), NoLimit)...)
		candidates = append(candidates, g.lookup(indexKey{selectsByName, Key{schema.Cluster, scope, cluster.Name}}, NoLimit)...)
		for key, value := range labels {
			entry := keyOf(selectsLabel, scope, key+"="+value)
			if holdsVariable(value) {
				entry = keyOf(selectsKey, scope, key)
			}
			candidates = append(candidates, g.lookup(entry, NoLimit)...)
		}
	}
	var installs []*ast.Term
	for _, o := range sortObjects(candidates) {
		switch o.selects(cluster) {
		case addon.Matches:
			installs = append(installs, g.installs(o)...)
		case addon.MayMatch:
			installs = append(installs, o.addon.MayInstall()...)
		case addon.NoMatch:
		}
	}
	return ast.ArrayTerm(installs...)
}

// installs returns what an add-on installs. That of a ClusterResourceSet lies in its ConfigMaps.
func (g *Graph) installs(o *Object) []*ast.Term {
	if o.Kind != schema.ClusterResourceSet {
		return o.addon.Installs
	}
	installs := slices.Clone(o.addon.Installs)
	for _, key := range o.Refs {
		if key.Kind != schema.ConfigMap { // the set's own entry stands for its Secrets
			continue
		}
		if configMap := g.Get(key); configMap != nil {
			installs = append(installs, o.addon.Adopt(configMap.addon))
		} else {
			installs = append(installs, o.addon.Unknown())
		}
	}
	return installs
}

// selectedBy returns the Clusters that an add-on selects, up to about limit.
func (g *Graph) selectedBy(o *Object, limit int) []*Object {
	a := o.addon
	var candidates []*Object
	for _, name := range a.Clusters {
		candidates = g.appendFound(candidates, []Key{clusterKey(name)})
	}
	if a.Scope == "" && len(a.Selectors)+len(a.Clusters) > len(candidates) {
		candidates = slices.DeleteFunc(g.Objects(), func(c *Object) bool { return c.Kind != schema.Cluster })
	}
	for _, s := range a.Selectors {
		if required := s.Required(); len(required) == 0 {
			candidates = append(candidates, g.lookup(allOf(schema.Cluster, a.Scope), limit)...)
		} else {
			for _, label := range required[0] {
				candidates = append(candidates, g.lookup(keyOf(hasLabel, a.Scope, label), limit)...)
			}
		}
	}
	return slices.DeleteFunc(sortObjects(candidates), func(c *Object) bool { return o.selects(c) == addon.NoMatch })
}
