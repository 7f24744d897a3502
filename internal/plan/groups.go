package plan

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// place is a field of an object that somebody wrote.
type place struct {
	object *graph.Object
	path   fieldpath.Path
}

// part is an object that describes machines, as written or as a class renders it. The zero value is one that is not seen.
type part struct {
	object   *graph.Object
	content  map[string]any
	rendered *engine.Part
}

func partOf(o *graph.Object) part {
	if o == nil {
		return part{}
	}
	return part{object: o, content: o.Unmasked()}
}

func (p part) seen() bool { return p.object != nil }

func (p part) is(kind string) bool { return p.seen() && p.object.Kind.ID == kind }

func (p part) get(path ...any) any {
	value, _ := fieldpath.Path(path).Get(p.content)
	return value
}

// at returns where a field of the part is written.
func (p part) at(path ...any) place {
	if p.rendered == nil {
		return place{p.object, path}
	}
	object, written := p.rendered.Origin(path)
	return place{object, written}
}

// first returns the first of some paths that has a value, with the value. They are one field in several API versions.
func (p part) first(paths ...fieldpath.Path) (fieldpath.Path, any) {
	for _, path := range paths {
		if value := p.get(path...); value != nil {
			return path, value
		}
	}
	return paths[0], nil
}

// controlPlane is the title of that group in a topology.
const controlPlane = "the control plane"

// group is a set of like machines in one state.
type group struct {
	// title names it in a sentence, and written is where it is declared.
	title   string
	written place
	// replicas is a field of written's object. A nil value is not set, or not known.
	replicas     *int64
	replicasPath fieldpath.Path
	version      string
	versionAt    place
	// deferred marks a group of a topology that is left behind in an upgrade.
	deferred bool

	owner, infrastructure, bootstrap part
}

func count(value any) *int64 {
	if n, ok := value.(int64); ok {
		return &n
	}
	return nil
}

// plainGroup returns the group that an object owns, if any.
func plainGroup(g *graph.Graph, o *graph.Object) group {
	if !o.OwnsMachines() {
		return group{}
	}
	found := group{title: o.String(), written: place{object: o}, owner: partOf(o), replicasPath: fieldpath.Path{"spec", "replicas"}}
	for _, around := range g.Contexts(o, 1)[0].Groups {
		if around.Owner == o {
			found.infrastructure, found.bootstrap = partOf(around.Infrastructure), partOf(around.Bootstrap)
		}
	}
	path, version := found.owner.first(machineSpec("version"), fieldpath.Path{"spec", "version"})
	found.versionAt = place{o, path}
	if path, own := found.agentPool("orchestratorVersion"); version == nil && own != nil {
		found.versionAt, version = found.infrastructure.at(path...), own
	}
	found.version, _ = version.(string)
	found.replicas = count(found.owner.get(found.replicasPath...))
	return found
}

// agentPool returns a field of the ASO resource that the group is in AKS, with its path in the infrastructure.
func (g group) agentPool(name string) (fieldpath.Path, any) {
	for i, resource := range fieldpath.List(g.infrastructure.content, "spec", "resources") {
		if fieldpath.Text(resource, "kind") == "ManagedClustersAgentPool" {
			return fieldpath.Path{"spec", "resources", i, "spec", name}, fieldpath.At(resource, "spec", name)
		}
	}
	return nil, nil
}

func machineSpec(path ...any) fieldpath.Path {
	return fieldpath.Path{"spec", "template", "spec"}.Child(path...)
}

// topologyGroups returns the groups of a Cluster with a class, in their order. Their parts are seen if it has been rendered.
func topologyGroups(cluster *graph.Object, parts []engine.Part) []group {
	content, topology := cluster.Unmasked(), fieldpath.Path{"spec", "topology"}
	declare := func(title string, path fieldpath.Path) group {
		g := group{title: title, written: place{cluster, path}, replicasPath: path.Child("replicas"), versionAt: place{cluster, topology.Child("version")}}
		replicas, _ := g.replicasPath.Get(content)
		g.replicas, g.version = count(replicas), fieldpath.Text(content, "spec", "topology", "version")
		return g
	}
	var groups []group
	plane := declare(controlPlane, topology.Child("controlPlane"))
	if plane.fill(parts, "", func(kind *schema.Kind) bool { return kind.ControlPlane() }); plane.owner.seen() || parts == nil && plane.replicas != nil {
		groups = append(groups, plane)
	}
	for _, list := range []struct {
		field, title string
		kind         *schema.Kind
	}{{"machineDeployments", "the group ", schema.MachineDeployment}, {"machinePools", "the pool ", schema.MachinePool}} {
		held := false // for all later groups of the list too
		for i, workers := range fieldpath.List(content, "spec", "topology", "workers", list.field) {
			name := fieldpath.Text(workers, "name")
			g := declare(list.title+name, topology.Child("workers", list.field, i))
			annotations := fieldpath.Map(workers, "metadata", "annotations")
			held = held || annotations[clusterv1.ClusterTopologyHoldUpgradeSequenceAnnotation] != nil
			g.deferred = held || annotations[clusterv1.ClusterTopologyDeferUpgradeAnnotation] != nil
			g.fill(parts, name, func(kind *schema.Kind) bool { return kind == list.kind })
			groups = append(groups, g)
		}
	}
	return groups
}

// fill finds the rendered owner of a group, and the parts that it names.
func (g *group) fill(parts []engine.Part, workers string, owns func(*schema.Kind) bool) {
	for i, p := range parts {
		if p.Workers == workers && owns(p.Kind) && p.OwnsMachines() {
			g.owner = renderedPart(&parts[i])
		}
	}
	for i, p := range parts {
		switch {
		case !g.owner.seen() || !g.owner.object.Names(p.Key):
		case p.Kind.Azure:
			g.infrastructure = renderedPart(&parts[i])
		default:
			g.bootstrap = renderedPart(&parts[i])
		}
	}
}

func renderedPart(p *engine.Part) part { return part{p.Object, p.Unmasked(), p} }
