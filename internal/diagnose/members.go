package diagnose

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// index finds the objects of a cluster at a cost that does not grow with the snapshot.
type index struct {
	*Snapshot
	named  map[types.NamespacedName][]*object // by the cluster that they say they belong to
	owned  map[key][]*object
	addons map[types.NamespacedName][]*object // by one label=value that the selector requires, or by ""
}

func (s *Snapshot) index() *index {
	x := &index{Snapshot: s, named: map[types.NamespacedName][]*object{}, owned: map[key][]*object{}, addons: map[types.NamespacedName][]*object{}}
	for _, o := range s.objects {
		if !o.clusterAPI() && !o.aso() {
			continue
		}
		if o.isAddon() {
			label := types.NamespacedName{Namespace: o.namespace}
			for name, value := range fieldpath.TextMap(o.content, "spec", "clusterSelector", "matchLabels") {
				label.Name = max(label.Name, name+"="+value)
			}
			x.addons[label] = append(x.addons[label], o)
			continue
		}
		if name := (types.NamespacedName{Namespace: o.namespace, Name: o.clusterName()}); name.Name != "" {
			x.named[name] = append(x.named[name], o)
			continue
		}
		for _, owner := range o.owners() {
			x.owned[owner] = append(x.owned[owner], o)
		}
	}
	return x
}

func (k key) isAddon() bool { return k.is("HelmChartProxy", "ClusterResourceSet") }

// shared reports whether objects of the kind serve many clusters.
func (k key) shared() bool { return k.isAddon() || k.is("AzureClusterIdentity", "ClusterClass") }

func (o *object) owners() (owners []key) {
	for _, ref := range o.list("metadata", "ownerReferences") {
		owners = append(owners, keyOf(ref, o.namespace))
	}
	return owners
}

// refs returns what the object names, by role.
func (o *object) refs() map[string]key {
	refs := map[string]key{}
	if !o.clusterAPI() {
		return refs
	}
	for _, spec := range []any{o.at("spec"), o.at("spec", "template", "spec"), o.at("spec", "machineTemplate"), o.at("spec", "machineTemplate", "spec")} {
		for role, path := range map[string][]string{
			"infrastructure": {"infrastructureRef"}, "controlPlane": {"controlPlaneRef"}, "bootstrap": {"bootstrap", "configRef"}, "identity": {"identityRef"},
		} {
			if k := keyOf(fieldpath.At(spec, path...), o.namespace); k.name != "" {
				refs[role] = k
			}
		}
	}
	if identity, found := refs["identity"]; found {
		refs["identity"] = key{o.group, "AzureClusterIdentity", identity.namespace, identity.name}
	}
	return refs
}

// resources returns the ASO objects that an AzureASOManaged object has made.
func (o *object) resources() (keys []key) {
	for _, entry := range o.list("status", "resources") {
		if k := keyOf(fieldpath.At(entry, "resource"), o.namespace); k.aso() {
			keys = append(keys, k)
		}
	}
	return keys
}

// cluster is the part of a snapshot that one diagnosis reads.
type cluster struct {
	// root is the Cluster, or a stand-in without content where the snapshot lacks it.
	root     *object
	members  map[key]*object
	machines []*machine
}

// cluster follows labels, owners and references, and never an equal name.
func (x *index) cluster(name types.NamespacedName) *cluster {
	c := &cluster{root: cmp.Or(x.objects[clusterKey(name)], &object{key: clusterKey(name)}), members: map[key]*object{}}
	queue := slices.Concat([]*object{c.root}, x.named[name], x.selecting(c.root))
	for i := 0; i < len(queue); i++ {
		o := queue[i]
		if o == nil || c.members[o.key] != nil {
			continue
		}
		if c.members[o.key] = o; o.shared() {
			continue
		}
		queue = append(queue, x.owned[o.key]...)
		for _, k := range slices.AppendSeq(o.resources(), maps.Values(o.refs())) {
			queue = append(queue, x.objects[k])
		}
	}
	c.machines = c.findMachines()
	return c
}

func (c *cluster) sorted() []*object { return slices.SortedFunc(maps.Values(c.members), byKey) }

// selecting returns the add-ons that select a Cluster.
func (x *index) selecting(root *object) (found []*object) {
	own := labels.Set(fieldpath.TextMap(root.content, "metadata", "labels"))
	candidates := slices.Clone(x.addons[types.NamespacedName{Namespace: root.namespace}])
	for name, value := range own {
		candidates = append(candidates, x.addons[types.NamespacedName{Namespace: root.namespace, Name: name + "=" + value}]...)
	}
	for _, addon := range candidates {
		var written metav1.LabelSelector
		if runtime.DefaultUnstructuredConverter.FromUnstructured(fieldpath.Map(addon.content, "spec", "clusterSelector"), &written) != nil {
			continue
		}
		// An empty selector means all to the Helm provider, and none to a ClusterResourceSet.
		if selector, err := metav1.LabelSelectorAsSelector(&written); err == nil && selector.Matches(own) && (addon.is("HelmChartProxy") || !selector.Empty()) {
			found = append(found, addon)
		}
	}
	return found
}

// parents returns, for each member, those that own it, name it as a part, or hold it in Azure.
func (c *cluster) parents() map[key][]key {
	asoByName := map[string][]key{}
	for k := range c.members {
		if k.aso() {
			asoByName[k.name] = append(asoByName[k.name], k)
		}
	}
	parents := map[key][]key{}
	link := func(child, parent key) {
		if child != parent && c.members[child] != nil && c.members[parent] != nil && !slices.Contains(parents[child], parent) {
			parents[child] = append(parents[child], parent)
		}
	}
	for _, o := range c.sorted() {
		for _, owner := range o.owners() {
			link(o.key, owner)
		}
		for _, part := range slices.AppendSeq(o.resources(), maps.Values(o.refs())) {
			if o.is("Cluster", "Machine", "MachinePool") || part.aso() {
				link(part, o.key)
			}
		}
		for _, holder := range asoByName[o.text("spec", "owner", "name")] {
			if holds(holder, o.key) {
				link(o.key, holder)
			}
		}
	}
	return parents
}

// holds tells which of the namesakes an ASO object's spec.owner means. ASO names a child's kind after its
// parent's plural, as in ManagedClustersAgentPool, and all else lies in a resource group.
func holds(holder, child key) bool {
	for _, parent := range []string{"ManagedCluster", "VirtualNetwork"} {
		if len(child.kind) > len(parent) && child.kind[:len(parent)+1] == parent+"s" {
			return holder.kind == parent
		}
	}
	return child.aso() && holder.kind == "ResourceGroup"
}
