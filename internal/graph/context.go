package graph

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/internal/regovalue"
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

// Context is what surrounds an object in one of its clusters: the cluster's other objects, and those that the
// object names or that name it.
type Context struct {
	// ClusterName is empty where the object belongs to no cluster. Cluster is nil then, and until it is seen.
	ClusterName string
	Cluster     *Object
	// Groups holds the groups that the object is part of. A Cluster is part of all of its groups.
	Groups []Group

	object  *Object
	members *members
	// others holds what surrounds the object and is no member, by key.
	others []*Object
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

// ContextIn returns the surroundings of an object as a cluster of its namespace sees them, however many others
// share the object. It reports false where only others use it.
func (g *Graph) ContextIn(o *Object, clusterName string) (Context, bool) {
	if o.clusterName == "" && clusterName != "" && len(g.membersOf(Key{schema.Cluster, o.Namespace, clusterName}).naming(o.Key)) > 0 {
		return g.context(o, clusterName), true
	}
	switch names := g.clusterNames(o, referrerLimit, 0); {
	case len(names) == 0:
		return g.context(o, ""), true
	case o.clusterName != "" || slices.Equal(names, []string{clusterName}):
		return g.context(o, names[0]), true
	}
	return Context{}, false
}

func (g *Graph) context(o *Object, clusterName string) Context {
	c := Context{ClusterName: clusterName, object: o, members: noMembers}
	var others []*Object
	referrers := g.Referrers(o.Key, referrerLimit)
	switch {
	case clusterName != "":
		key := Key{schema.Cluster, o.Namespace, clusterName}
		if c.Cluster, c.members = g.Get(key), g.membersOf(key); !c.members.has(o.Key) {
			others = g.follow([]*Object{o})
		}
		referrers = slices.DeleteFunc(referrers, func(r *Object) bool { return !shared(r.Kind) })
	case shared(o.Kind):
		for _, referrer := range referrers {
			others = g.appendFound(others, g.Clusters(referrer, 1))
		}
	default:
		others = g.follow(append(slices.DeleteFunc(slices.Clone(referrers), isFromTemplate), o))
	}
	others = g.appendFound(slices.Concat(others, referrers, g.azureJSONReaders(o)), o.Refs)
	for _, name := range o.embedded {
		others = append(others, g.lookup(keyOf(embeds, o.Namespace, name), referrerLimit)...)
	}
	c.others = sortObjects(slices.DeleteFunc(others, func(r *Object) bool { return r.Key == o.Key || c.members.has(r.Key) }))
	if !shared(o.Kind) {
		c.Groups = g.groups(c)
	}
	return c
}

func (g *Graph) appendFound(objects []*Object, keys []Key) []*Object {
	for _, key := range keys {
		if o := g.Get(key); o != nil {
			objects = append(objects, o)
		}
	}
	return objects
}

func (g *Graph) groups(c Context) []Group {
	o := c.object
	candidates := append(append(make([]*Object, 0, 16), o), c.others...)
	if o.Kind == schema.Cluster {
		candidates = append(candidates, c.members.objects...)
	} else {
		for _, r := range c.members.naming(o.Key) {
			candidates = append(candidates, r.from)
		}
	}
	var groups []Group
	for _, owner := range sortObjects(slices.DeleteFunc(candidates, func(o *Object) bool { return !o.OwnsMachines() })) {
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
		group.AzureJSON = g.azureJSONSource(group, c)
		groups = append(groups, group)
	}
	return groups
}

// holds reports whether the key is the object's own, or that of one around it.
func (c Context) holds(key Key) bool {
	return holdsKey(c.others, key) || key == c.object.Key || c.members.has(key)
}

// Related returns the objects around the object, by key.
func (c Context) Related() []*Object { return c.merge(c.members.objects, c.others) }

// merge returns some members and some others in one list by key, without the object itself.
func (c Context) merge(members, others []*Object) []*Object {
	all := append(make([]*Object, 0, len(members)+len(others)), members...)
	if i, found := slices.BinarySearchFunc(all, c.object.Key, byKey); found {
		all = slices.Delete(all, i, i+1)
	}
	for _, other := range others {
		i, _ := slices.BinarySearchFunc(all, other.Key, byKey)
		all = slices.Insert(all, i, other)
	}
	return all
}

// ofKind returns the related objects of one kind. Where those are just the cluster's, it returns them as that too.
func (c Context) ofKind(kind *schema.Kind) ([]*Object, *sameKind) {
	var members, others []*Object
	for _, other := range c.others {
		if other.Kind == kind {
			others = append(others, other)
		}
	}
	if same := c.members.ofKind(kind); same != nil {
		if members = same.objects; len(others) == 0 && kind != c.object.Kind {
			return members, same
		}
	}
	return c.merge(members, others), nil
}

// eachKind calls visit once with each kind that a related object may have.
func (c Context) eachKind(visit func(*schema.Kind)) {
	var seen schema.KindSet
	for i := range c.members.kinds {
		kind := c.members.kinds[i].objects[0].Kind
		seen = seen.With(kind)
		visit(kind)
	}
	for _, other := range c.others {
		if !seen.Has(other.Kind) {
			seen = seen.With(other.Kind)
			visit(other.Kind)
		}
	}
}

// Term returns input.cluster, with the wanted kinds.
func (c Context) Term(wanted schema.KindSet) *ast.Term {
	fields := make([]regovalue.Field, 0, 16)
	c.eachKind(func(kind *schema.Kind) {
		if !wanted.Has(kind) {
			return
		}
		if peers := c.manyPeers(kind); peers != nil {
			fields = append(fields, regovalue.Field{Name: kind.ID, Value: peers})
		} else if objects, same := c.ofKind(kind); same != nil {
			fields = append(fields, regovalue.Field{Name: kind.ID, Value: same.term()})
		} else if len(objects) > 0 {
			fields = append(fields, regovalue.Field{Name: kind.ID, Value: arrayOf(objects)})
		}
	})
	if len(fields) == 0 {
		return ast.InternedEmptyObject
	}
	return regovalue.Object(fields...)
}

// manyPeers returns the other objects of the object's own kind, where the cluster has many.
func (c Context) manyPeers(kind *schema.Kind) *ast.Term {
	same := c.members.ofKind(kind)
	if kind != c.object.Kind || same == nil || len(same.objects) <= manyOfAKind || slices.ContainsFunc(c.others, func(o *Object) bool { return o.Kind == kind }) {
		return nil
	}
	if position, found := slices.BinarySearchFunc(same.objects, c.object.Key, byKey); found {
		return same.after(position)
	}
	return nil
}

// ChangedKinds returns the kinds of which two contexts of one object hold other objects, or other versions of them.
func (c Context) ChangedKinds(other Context) (changed schema.KindSet) {
	compare := func(kind *schema.Kind) {
		ours, _ := c.ofKind(kind)
		if theirs, _ := other.ofKind(kind); !slices.Equal(ours, theirs) {
			changed = changed.With(kind)
		}
	}
	c.eachKind(compare)
	other.eachKind(compare)
	return changed
}

// Partial reports whether the object or one around it holds an unknown value.
func (c Context) Partial() bool {
	return c.object.Partial() || c.members.partial || slices.ContainsFunc(c.others, (*Object).Partial)
}

// Foreign reports whether the object shows, by itself or by its surroundings, that it is another provider's.
func (c Context) Foreign() bool {
	o := c.object
	if o.provider != providerUnknown {
		return o.provider == providerOther
	}
	strongest := providerUnknown
	for _, group := range c.Groups {
		strongest = max(strongest, group.Owner.provider)
	}
	if c.Cluster != nil {
		strongest = max(strongest, c.Cluster.provider)
	}
	classes, _ := c.ofKind(schema.ClusterClass)
	for _, r := range c.members.naming(o.Key) {
		strongest = max(strongest, r.from.provider)
	}
	for _, related := range slices.Concat(classes, c.others) {
		if related.Kind == schema.ClusterClass || slices.Contains(related.Refs, o.Key) {
			strongest = max(strongest, related.provider)
		}
	}
	return strongest == providerOther
}
