package graph

import (
	"slices"

	"github.com/capz-guard/capz-guard/internal/schema"
)

// referrerLimit bounds what one shared object sees of those that name it.
const referrerLimit = 64

// Group is a set of like machines: a control plane, MachineDeployment, MachineSet, MachinePool or lone Machine.
type Group struct {
	Owner *Object
	// Infrastructure and Bootstrap are nil until they are seen. A control plane is its own bootstrap.
	Infrastructure, Bootstrap *Object
	// AzureJSON is set where the bootstrap reads the Secret that CAPZ writes for another object than Infrastructure.
	AzureJSON *Object
}

// Context is what surrounds an object in one of its clusters.
type Context struct {
	// Cluster is nil where the object belongs to none, or that has not been seen.
	Cluster *Object
	// Related holds the cluster's other objects, and those that the object names or that name it, by key.
	Related []*Object
	// Groups holds the groups that the object is part of. A Cluster is part of all of its groups.
	Groups []Group
}

// Contexts returns the surroundings of an object: one for each cluster that uses it, up to about limit,
// and one without a cluster where there is none.
func (g *Graph) Contexts(o *Object, limit int) []Context {
	names := g.clusterNames(o, limit, 0)
	if len(names) == 0 {
		names = []string{""}
	}
	contexts := make([]Context, len(names))
	for i, name := range names {
		contexts[i] = g.context(o, name)
	}
	return contexts
}

// Clusters returns the keys of the clusters that use an object, up to about limit. The Clusters need not exist.
func (g *Graph) Clusters(o *Object, limit int) []Key {
	var keys []Key
	for _, name := range g.clusterNames(o, limit, 0) {
		keys = append(keys, Key{schema.Cluster, o.Namespace, name})
	}
	return keys
}

func (g *Graph) clusterNames(o *Object, limit, depth int) []string {
	if o.clusterName != "" {
		return []string{o.clusterName}
	}
	const longestChain = 3 // template, control plane, Cluster; a longer one is a loop
	if shared(o.Kind) || depth == longestChain {
		return nil
	}
	var names []string
	for _, referrer := range g.Referrers(o.Key, limit) {
		names = append(names, g.clusterNames(referrer, limit, depth+1)...)
	}
	if len(names) == 0 && o.clusterLabel != "" {
		return []string{o.clusterLabel}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (g *Graph) context(o *Object, clusterName string) Context {
	var c Context
	var related []*Object
	referrers := g.Referrers(o.Key, referrerLimit)
	switch {
	case clusterName != "":
		key := Key{schema.Cluster, o.Namespace, clusterName}
		c.Cluster, related = g.Get(key), slices.Clone(g.membersOf(key))
		if !slices.Contains(related, o) {
			related = sortObjects(g.follow(append(related, o)))
		}
		referrers = slices.DeleteFunc(referrers, func(r *Object) bool { return !shared(r.Kind) })
	case shared(o.Kind):
		for _, referrer := range referrers {
			related = g.appendFound(related, g.Clusters(referrer, 1))
		}
		related = sortObjects(related)
	default:
		related = sortObjects(g.follow(append(slices.DeleteFunc(slices.Clone(referrers), isFromTemplate), o)))
	}
	others := append(g.appendFound(referrers, o.Refs), g.azureJSONReaders(o)...)
	for _, name := range o.embedded {
		others = append(others, g.lookup(keyOf(embeds, o.Namespace, name), referrerLimit)...)
	}
	for _, other := range others {
		if i, found := slices.BinarySearchFunc(related, other.Key, byKey); !found {
			related = slices.Insert(related, i, other)
		}
	}
	if !shared(o.Kind) {
		c.Groups = g.groups(o, related)
	}
	c.Related = slices.DeleteFunc(related, func(r *Object) bool { return r.Key == o.Key })
	return c
}

func isFromTemplate(o *Object) bool { return o.FromTemplate }

// members is the objects of a cluster, as they were after so many changes to the graph and its parents.
type members struct {
	cluster Key
	changes uint64
	objects []*Object
}

// membersOf returns the objects of a cluster, by key. Each of them asks for it in turn, so the answer is kept.
func (g *Graph) membersOf(cluster Key) []*Object {
	var changes uint64
	for layer := g; layer != nil; layer = layer.parent {
		changes += layer.changes.Load()
	}
	for i := range g.members {
		if known := g.members[i].Load(); known != nil && known.cluster == cluster && known.changes == changes {
			return known.objects
		}
	}
	objects := sortObjects(g.follow(slices.DeleteFunc(g.lookup(keyOf(memberOf, cluster.Namespace, cluster.Name), NoLimit), isFromTemplate)))
	g.members[g.next.Add(1)%uint32(len(g.members))].Store(&members{cluster, changes, objects})
	return objects
}

// follow adds all that the objects lead to, short of Secrets and of what a shared object names.
func (g *Graph) follow(objects []*Object) []*Object {
	seen := make(map[Key]struct{}, 2*len(objects))
	for _, o := range objects {
		seen[o.Key] = struct{}{}
	}
	for i := 0; i < len(objects); i++ {
		if shared(objects[i].Kind) {
			continue
		}
		for _, key := range objects[i].Refs {
			if _, found := seen[key]; !found && key.Kind != schema.Secret {
				seen[key] = struct{}{}
				if target := g.Get(key); target != nil {
					objects = append(objects, target)
				}
			}
		}
	}
	return objects
}

func (g *Graph) appendFound(objects []*Object, keys []Key) []*Object {
	for _, key := range keys {
		if o := g.Get(key); o != nil {
			objects = append(objects, o)
		}
	}
	return objects
}

func (g *Graph) groups(o *Object, candidates []*Object) []Group {
	var groups []Group
	for _, owner := range candidates {
		if owner.infrastructure == nil {
			continue
		}
		uses := *owner.infrastructure == o.Key || owner.bootstrap != nil && *owner.bootstrap == o.Key
		if owner != o && o.Kind != schema.Cluster && !uses {
			continue
		}
		group := Group{Owner: owner, Infrastructure: g.Get(*owner.infrastructure)}
		if owner.Kind.ControlPlane() {
			group.Bootstrap = owner
		} else if owner.bootstrap != nil {
			group.Bootstrap = g.Get(*owner.bootstrap)
		}
		group.AzureJSON = g.azureJSONSource(group, candidates)
		groups = append(groups, group)
	}
	return groups
}

// Foreign reports whether an object shows, by itself or by its surroundings, that it is another provider's.
func (c Context) Foreign(o *Object) bool {
	if o.provider != providerUnknown {
		return o.provider == providerOther
	}
	strongest := providerUnknown
	for _, group := range c.Groups {
		strongest = max(strongest, group.Owner.provider)
	}
	for _, related := range c.Related {
		if related == c.Cluster || related.Kind == schema.ClusterClass || slices.Contains(related.Refs, o.Key) {
			strongest = max(strongest, related.provider)
		}
	}
	return strongest == providerOther
}

// ClassTemplate reports whether ClusterClasses use the object, and nothing else does.
func (g *Graph) ClassTemplate(o *Object) bool {
	if !o.Kind.Template() {
		return false
	}
	referrers := g.Referrers(o.Key, referrerLimit)
	return len(referrers) > 0 && !slices.ContainsFunc(referrers, func(r *Object) bool { return r.Kind != schema.ClusterClass })
}

// Affected returns the other objects whose findings may change with this one: those of its clusters,
// and those that name it, directly or through a class, or that it selects. Each fan-out stops at about limit.
func (g *Graph) Affected(o *Object, limit int) []*Object {
	var affected []*Object
	switch {
	case o.Kind == schema.Namespace:
		for _, cluster := range g.lookup(allOf(schema.Cluster, o.Name), limit) {
			affected = append(append(affected, cluster), g.Affected(cluster, limit)...)
		}
	case o.Kind == schema.ConfigMap:
		for _, set := range g.Referrers(o.Key, limit) {
			affected = append(affected, g.Affected(set, limit)...)
		}
	case o.addon != nil:
		for _, cluster := range g.selectedBy(o, limit) {
			affected = append(append(affected, cluster), g.Affected(cluster, limit)...)
		}
	case shared(o.Kind):
		affected = g.Referrers(o.Key, limit)
	default:
		for _, c := range g.Contexts(o, limit) {
			for _, related := range c.Related {
				if !shared(related.Kind) {
					affected = append(affected, related)
				} else if related.Kind == schema.ClusterClass && slices.Contains(related.Refs, o.Key) {
					affected = append(affected, g.Referrers(related.Key, limit)...)
				}
			}
		}
	}
	return slices.DeleteFunc(sortObjects(affected), func(a *Object) bool { return a.Key == o.Key || !a.Kind.Judged() || a.FromTemplate })
}
