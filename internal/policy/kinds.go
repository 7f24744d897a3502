package policy

import (
	"slices"
	"strings"

	k8sschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/suggest"
)

// asoKinds lists the kinds of Azure Service Operator that may be named without their group.
func asoKinds() []string {
	return []string{
		"ResourceGroup.resources.azure.com", "ManagedCluster.containerservice.azure.com", "ManagedClustersAgentPool.containerservice.azure.com",
		"FleetsMember.containerservice.azure.com", "MaintenanceConfiguration.containerservice.azure.com", "Extension.kubernetesconfiguration.azure.com",
		"VirtualNetwork.network.azure.com", "VirtualNetworksSubnet.network.azure.com", "NatGateway.network.azure.com",
		"PrivateEndpoint.network.azure.com", "BastionHost.network.azure.com",
	}
}

// asoKind reads the name of a kind that a CAPZ object may embed: one of asoKinds, or any other with its group.
func asoKind(name string) (k8sschema.GroupKind, bool) {
	kind, slip := k8sschema.ParseGroupKind(name), false
	near := func(word, known string) bool { return suggest.Nearest(word, []string{known}) != "" }
	for _, listed := range asoKinds() {
		known := k8sschema.ParseGroupKind(listed)
		if name == known.Kind || name == listed {
			return known, true
		}
		slip = slip || kind.Group == known.Group && near(kind.Kind, known.Kind) || kind.Kind == known.Kind && near(kind.Group, known.Group)
	}
	return kind, strings.HasSuffix(kind.Group, ".azure.com") && !slip
}

// KindNames returns what rules and exceptions may call a kind without its group.
func KindNames() []string {
	var names []string
	for _, kind := range schema.Kinds() {
		if kind.Judged() {
			names = append(names, kind.ID)
		}
	}
	for _, name := range asoKinds() {
		names = append(names, k8sschema.ParseGroupKind(name).Kind)
	}
	return names
}

// readKinds sets Embedded, and returns the names that are no kind's.
func (r *Rule) readKinds() (unknown []string) {
	for _, name := range r.Kinds {
		if kind := schema.Named(name); name == "*" || kind != nil && kind.Judged() {
			continue
		}
		if kind, ok := asoKind(name); ok {
			r.Embedded = append(r.Embedded, kind)
		} else {
			unknown = append(unknown, name)
		}
	}
	return unknown
}

// Names reports whether the rule judges objects of the kind themselves. "*" leaves out HelmChartProxy, which is no part of a cluster.
func (r *Rule) Names(kind *schema.Kind) bool {
	return slices.Contains(r.Kinds, kind.ID) || slices.Contains(r.Kinds, "*") && kind.Judged() && kind != schema.HelmChartProxy
}

// JudgedKinds returns the kinds on which the rule runs: those that it names, and those that embed one that it names.
func (r *Rule) JudgedKinds() []*schema.Kind {
	return slices.DeleteFunc(schema.Kinds(), func(k *schema.Kind) bool { return !r.Names(k) && (len(r.Embedded) == 0 || !k.EmbedsASO()) })
}

// NamesOnlyTemplate reports whether the rule names a template that a class turns into another kind, and not that kind.
func (r *Rule) NamesOnlyTemplate(kind *schema.Kind) bool {
	if !r.Custom || strings.HasSuffix(kind.ID, "MachineTemplate") || strings.HasSuffix(kind.ID, "ConfigTemplate") { // a class copies these
		return false
	}
	made := schema.Named(strings.TrimSuffix(kind.ID, "Template"))
	return r.Names(kind) && (made == nil || !r.Names(made))
}
