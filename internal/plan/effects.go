package plan

import (
	"fmt"
	"slices"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
)

func clusterOf(g *graph.Graph, o *graph.Object) string {
	if clusters := g.Clusters(o, 1); len(clusters) > 0 {
		return clusters[0].Name
	}
	return ""
}

// findEffects works out what the change does to machines and to Azure resources.
func (p *planner) findEffects() {
	all := slices.Clone(p.deleted)
	for _, e := range p.head.Entries {
		all = append(append(all, p.pairs[e]), p.stored[e]...)
	}
	// A cluster that comes or goes as a whole is one effect.
	whole := map[graph.Key]bool{}
	for _, c := range all {
		if o := c.subject(); o.Kind == schema.Cluster && (c.Old == nil || c.New == nil) {
			whole[o.Key] = true
		}
	}
	for _, c := range all {
		g, o := c.state(), c.subject()
		switch {
		case c.Blueprint || !o.Kind.Judged() || o.FromTemplate || o.TopologyOwned && !o.Topology:
		case o.Kind != schema.Cluster && whole[graph.Key{Kind: schema.Cluster, Namespace: o.Namespace, Name: clusterOf(g, o)}]:
		case c.New == nil:
			p.deletion(c)
		case c.Old == nil:
			p.creation(c)
		case o.Topology && c.Old.Topology:
			p.topologyUpdate(c)
		default:
			p.plainUpdate(c)
		}
	}
}

func (c pair) subject() *graph.Object {
	if c.New == nil {
		return c.Old
	}
	return c.New
}

// state returns the graph that holds the subject.
func (c pair) state() *graph.Graph {
	if c.New == nil {
		return c.Before
	}
	return c.After
}

func named(o *graph.Object) place { return place{o, fieldpath.Path{"metadata", "name"}} }

func (p *planner) effect(c pair, effect string, at place, machines int64, reason string) *report.Effect {
	o, entry := c.subject(), p.holders[at.object]
	if entry == nil {
		entry, at.path = c.entry, nil
	}
	written := entry.Origin.Place(at.path).Message(c.entry.Root.Redact(reason))
	p.change.Effects = append(p.change.Effects, report.Effect{
		Effect: effect, Cluster: clusterOf(c.state(), o), File: written.File, Line: written.Line, Machines: machines, Reason: written.Message,
		Object: report.Object{APIVersion: o.APIVersion, Kind: o.Kind.Name, Namespace: o.Namespace, Name: o.Name},
	})
	return &p.change.Effects[len(p.change.Effects)-1]
}

// uncompared records, once for each cluster, that the effects on an object are not known.
func (p *planner) uncompared(g *graph.Graph, o *graph.Object, at report.Message, prefix string) {
	u := report.Uncompared{Cluster: clusterOf(g, o), Namespace: o.Namespace, File: at.File, Line: at.Line, Reason: prefix + at.Message}
	if u.Cluster != "" && !slices.ContainsFunc(p.change.Uncompared, func(v report.Uncompared) bool { return v.Cluster == u.Cluster && v.Namespace == u.Namespace }) {
		p.change.Uncompared = append(p.change.Uncompared, u)
	}
}

// machinesOf counts the machines of the groups that an object is part of.
func (p *planner) machinesOf(g *graph.Graph, o *graph.Object) (n int64) {
	if o.Topology {
		parts, _ := p.engine.Parts(p.ctx, g, o)
		for _, declared := range topologyGroups(o, parts) {
			n += declared.machines()
		}
	}
	for _, around := range g.Contexts(o, 1)[0].Groups {
		if found := plainGroup(g, around.Owner); !around.Owner.TopologyOwned {
			n += found.machines()
		}
	}
	return n
}

func (p *planner) creation(c pair) {
	if o := c.New; (o.Kind == schema.Cluster || o.OwnsMachines()) && !c.After.Contexts(o, 1)[0].Foreign() && !p.doubtsCreation(c.entry) {
		p.effect(c, report.Create, named(o), p.machinesOf(c.After, o), o.String()+" is new").Whole = o.Kind == schema.Cluster
	}
}

func (p *planner) deletion(c pair) {
	o, around := c.Old, c.Before.Contexts(c.Old, 1)[0]
	at, reason := named(c.entry.Object), o.String()+" is no longer in the files"
	if isDeployed(c.entry) {
		reason = o.String() + " is no longer deployed"
	}
	// A pool's own object holds its machines, unlike a template.
	bereaves := func(g graph.Group) bool {
		owner := c.After.Get(g.Owner.Key)
		return g.Infrastructure == o && !o.Kind.Template() && owner != nil && owner.Names(o.Key)
	}
	switch {
	case c.takenBy != "":
		p.effect(c, report.Delete, at, p.machinesOf(c.Before, o), c.takenBy).Whole = o.Kind == schema.Cluster
	case o.Kind == schema.Cluster || o.OwnsMachines() || slices.ContainsFunc(around.Groups, bereaves):
		p.effect(c, report.Delete, at, p.machinesOf(c.Before, o), reason).Whole = o.Kind == schema.Cluster
	case around.Cluster != nil && around.Cluster.Names(o.Key) && o.Kind.Azure:
		p.effect(c, report.Delete, at, p.machinesOf(c.Before, around.Cluster), reason+", and the cluster stands on it").Whole = true
	case len(around.Groups) == 0 && !o.Kind.Template():
		p.embeddedDeletions(c, partOf(o), part{}, 0)
	}
}

func (p *planner) plainUpdate(c pair) {
	if _, embeds := c.Old.Get("spec", "resources"); embeds && c.New.Kind.Azure && !c.New.Equal(c.Old) {
		p.embeddedDeletions(c, partOf(c.Old), partOf(c.New), p.machinesOf(c.Before, c.Old))
	}
	if !c.Old.OwnsMachines() || !c.New.OwnsMachines() || c.New.Equal(c.Old) && c.New.Kind != schema.MachinePool {
		return
	}
	old := plainGroup(c.Before, c.Old)
	now := plainGroup(c.After, c.New)
	p.groupUpdate(c, old, now)
}

func (p *planner) groupUpdate(c pair, old, now group) {
	now.replicas = now.replicasAfter(old)
	if step := now.machines() - old.machines(); step != 0 && now.replicas != nil && old.replicasKnown() {
		p.effect(c, report.Scale, place{now.written.object, now.replicasPath}, max(step, -step),
			fmt.Sprintf("%s goes from %s to %d machines", now.title, old.size(), now.machines()))
	}
	r := rollOf(old, now)
	switch machines := min(old.machines(), now.machines()); {
	case r == nil || machines == 0 && now.autoscaler() == nil:
	case !c.New.SameUnknowns(c.Old):
		p.uncompared(c.After, c.New, c.entry.Origin.Place(nil).Message(now.title+" has a value that is known in only one state"), "")
	case now.replacesOnDelete():
		p.rolled[c.New] = true
		p.effect(c, report.Roll, r.at, 0, fmt.Sprintf("%s: %s, but OnDelete replaces a machine only once it is deleted", now.title, r.why))
	default:
		if p.rolled[c.New] = true; r.firstOnly {
			machines = 1
		}
		p.effect(c, report.Roll, r.at, machines, now.title+": "+r.why)
	}
}

func (p *planner) topologyUpdate(c pair) {
	if c.New.Equal(c.Old) && sameClass(c) {
		return
	}
	oldParts, _ := p.engine.Parts(p.ctx, c.Before, c.Old)
	parts, _ := p.engine.Parts(p.ctx, c.After, c.New)
	before, after := topologyGroups(c.Old, oldParts), topologyGroups(c.New, parts)
	for _, now := range after {
		if i := slices.IndexFunc(before, func(old group) bool { return old.title == now.title }); i >= 0 {
			p.groupUpdate(c, before[i], now)
		} else if now.title != controlPlane {
			p.effect(c, report.Create, now.written, now.machines(), now.title+" is new")
		}
	}
	for _, old := range before {
		if old.title != controlPlane && !slices.ContainsFunc(after, func(now group) bool { return old.title == now.title }) {
			p.effect(c, report.Delete, place{c.New, old.written.path[:len(old.written.path)-1]}, old.machines(), old.title+" is no longer in the topology")
		}
	}
	for i, old := range oldParts {
		if j := slices.IndexFunc(parts, func(now engine.Part) bool { return now.Kind == old.Kind && now.Workers == old.Workers }); j >= 0 {
			p.embeddedDeletions(c, renderedPart(&oldParts[i]), renderedPart(&parts[j]), 0)
		}
	}
	open := func(parts []engine.Part) bool {
		return parts == nil || slices.ContainsFunc(parts, func(p engine.Part) bool { return p.Partial() })
	}
	if (open(oldParts) || open(parts)) && (!sameClass(c) || !sameVariables(c, before, after)) {
		p.uncompared(c.After, c.New, c.entry.Origin.Place(fieldpath.Path{"spec", "topology"}).Message(
			"its class cannot be rendered in full, so more machines may be replaced"), "")
	}
}

// sameClass reports whether a Cluster has the same class and templates in both states, or names the same that is not seen.
func sameClass(c pair) bool {
	keys := slices.Clone(c.New.Refs)
	for _, key := range c.New.Refs {
		if class := c.After.Get(key); class != nil && key.Kind == schema.ClusterClass {
			keys = append(keys, class.Refs...)
		}
	}
	return slices.Equal(c.Old.Refs, c.New.Refs) && !slices.ContainsFunc(keys, func(key graph.Key) bool { return !c.After.Get(key).Equal(c.Before.Get(key)) })
}

// sameVariables reports whether a Cluster gives its class the same to work with, but for replicas and the version.
func sameVariables(c pair, before, after []group) bool {
	given := func(cluster *graph.Object, groups []group) map[string]any {
		content := cluster.Unmasked()
		all := map[string]any{"": fieldpath.At(content, "spec", "topology", "variables")}
		for _, g := range groups {
			declared, _ := g.written.path.Get(content)
			all[g.title] = []any{fieldpath.At(declared, "class"), fieldpath.At(declared, "variables"), fieldpath.At(declared, "failureDomain")}
		}
		return all
	}
	old, now := given(c.Old, before), given(c.New, after)
	for title, values := range now {
		if _, differs := difference(nil, old[title], values); differs && (title == "" || old[title] != nil) {
			return false
		}
	}
	return true
}

// embeddedDeletions finds the ASO resources that leave an object, and that ASO then deletes in Azure.
func (p *planner) embeddedDeletions(c pair, old, now part, machines int64) {
	name := func(resource any) string {
		return fieldpath.Text(resource, "kind") + " " + fieldpath.Text(resource, "metadata", "name")
	}
	kept := fieldpath.List(now.content, "spec", "resources")
	if !old.object.Kind.Azure || now.seen() && now.object.Unknown(fieldpath.Path{"spec", "resources"}) {
		return
	}
	for i, resource := range fieldpath.List(old.content, "spec", "resources") {
		policy := fieldpath.Text(resource, "metadata", "annotations", "serviceoperator.azure.com/reconcile-policy")
		if policy == "skip" || policy == "detach-on-delete" || slices.ContainsFunc(kept, func(other any) bool { return name(other) == name(resource) }) {
			continue
		}
		at := old.at("spec", "resources", i)
		if now.seen() {
			at = now.at("spec", "resources", min(i, len(kept)-1))
		}
		e := p.effect(c, report.Delete, at, 0, fmt.Sprintf("the %s is no longer in the %s, so it is deleted in Azure with all that it holds", name(resource), old.object.Kind.Name))
		switch cluster := c.Before.Contexts(c.Old, 1)[0].Cluster; fieldpath.Text(resource, "kind") {
		case "ManagedClustersAgentPool":
			e.Machines = machines
		case "ResourceGroup", "ManagedCluster":
			if cluster != nil {
				e.Machines, e.Whole = p.machinesOf(c.Before, cluster), true
			}
		}
	}
}
