package topology

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/webhooks"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// A group is the whole topology, the control plane or one set of workers: whatever has variables of its own.
type group struct {
	// path is in the Cluster.
	path      fieldpath.Path
	name      string
	variables *[]clusterv1.ClusterVariable
}

func topologyPath(segments ...any) fieldpath.Path {
	return fieldpath.Path{"spec", "topology"}.Child(segments...)
}

// groups lists the whole topology, the control plane, the MachineDeployments and the MachinePools, in that order.
func groups(t *clusterv1.Topology) []group {
	all := []group{{topologyPath(), "", &t.Variables}, {topologyPath("controlPlane"), "", &t.ControlPlane.Variables.Overrides}}
	for i := range t.Workers.MachineDeployments {
		md := &t.Workers.MachineDeployments[i]
		all = append(all, group{topologyPath("workers", "machineDeployments", i), md.Name, &md.Variables.Overrides})
	}
	for i := range t.Workers.MachinePools {
		mp := &t.Workers.MachinePools[i]
		all = append(all, group{topologyPath("workers", "machinePools", i), mp.Name, &mp.Variables.Overrides})
	}
	return all
}

// written returns the place of a variable's entry in the Cluster as its author wrote it, or nil.
func (g group) written(cluster map[string]any, name string) fieldpath.Path {
	for _, list := range []fieldpath.Path{g.path.Child("variables"), g.path.Child("variables", "overrides")} {
		entries, _ := list.Get(cluster)
		items, _ := entries.([]any)
		for i, item := range items {
			if entry, _ := item.(map[string]any); entry["name"] == name {
				return list.Child(i)
			}
		}
	}
	return nil
}

// value returns what the group holds at a reference such as image.tags[0], once defaults are applied.
func (g group) value(reference fieldpath.Path) (any, bool) {
	for _, variable := range *g.variables {
		var value any
		if variable.Name == reference[0] && json.Unmarshal(variable.Value.Raw, &value) == nil {
			return fieldpath.FromPointer(reference[1:].Pointer(), value).Get(value) // a number may be a key
		}
	}
	return nil, false
}

var variableField = regexp.MustCompile(`^spec\.topology\.(.*?)(?:\[([^]]*)\])?\.?variables(?:\.overrides)?(?:\[([^]]*)\])?`)

// defaultVariables does what CAPI's webhook does to the Cluster's variables, and keeps its complaints as faults.
func (r *run) defaultVariables(ctx context.Context) {
	var defined []string
	for _, v := range r.class.Spec.Variables {
		defined = append(defined, v.Name)
		r.class.Status.Variables = append(r.class.Status.Variables, clusterv1.ClusterClassStatusVariable{
			Name: v.Name,
			Definitions: []clusterv1.ClusterClassStatusVariableDefinition{
				{From: clusterv1.VariableDefinitionFromInline, Required: v.Required, Schema: v.Schema},
			},
		})
	}
	// CAPI defaults nothing beside a variable that it does not know.
	for _, g := range r.groups {
		*g.variables = slices.DeleteFunc(*g.variables, func(v clusterv1.ClusterVariable) bool {
			undefined := !slices.Contains(defined, v.Name)
			if undefined && !r.holdsStandIn(v.Name) {
				r.fault(Fault{Type: "undefined-variable", Name: v.Name, Known: defined, Path: g.written(r.written, v.Name).Child("name")})
			}
			return undefined
		})
	}
	unknownSchema := r.holdsStandIn(r.in.Class["spec"].(map[string]any)["variables"])
	for _, err := range (&webhooks.Cluster{}).DefaultAndValidateVariables(ctx, r.cluster, nil, r.class) {
		parts := variableField.FindStringSubmatch(err.Field)
		if parts == nil || r.holdsStandIn(err.BadValue) || unknownSchema && err.Type != field.ErrorTypeRequired {
			continue
		}
		fault := Fault{Type: "invalid-variable", Name: parts[3], Detail: err.Detail, Path: topologyPath("variables")}
		if fault.Name == "" { // A required variable is named only in the text.
			_, _ = fmt.Sscanf(err.Detail, "required variable %q", &fault.Name)
			fault.Type = "unset-variable"
		}
		for _, g := range r.groups {
			named := g.name == parts[2] && strings.HasPrefix(g.path.String(), strings.TrimSuffix("spec.topology."+parts[1], "."))
			if path := g.written(r.written, fault.Name); named && path != nil {
				fault.Path = path.Child("value")
				break
			}
		}
		r.fault(fault)
	}
}

// unknownAt reports whether a patch that reads the reference meets an unknown value: on the way to it, or anywhere in it.
func (r *run) unknownAt(reference fieldpath.Path) (onTheWay, within bool) {
	if reference[0] == "builtin" {
		return r.unknownBuiltin(reference)
	}
	for _, g := range r.groups {
		for depth := 1; depth <= len(reference); depth++ {
			value, _ := g.value(reference[:depth])
			_, isText := value.(string)
			onTheWay = onTheWay || depth < len(reference) && isText && r.holdsStandIn(value)
			within = within || depth == len(reference) && r.holdsStandIn(value)
		}
	}
	return onTheWay, within || onTheWay
}

func (r *run) unknownBuiltin(reference fieldpath.Path) (onTheWay, within bool) {
	last := reference[len(reference)-1]
	switch last {
	case "replicas":
		// No stand-in can pass for a number.
		unknown := slices.ContainsFunc(r.groups, func(g group) bool {
			replicas, _ := g.path.Child("replicas").Get(r.in.Cluster)
			return r.holdsStandIn(replicas)
		})
		return unknown, unknown
	case "version":
		return false, r.holdsStandIn(r.cluster.Spec.Topology.Version)
	case "name":
		return false, r.holdsStandIn(r.cluster.Name)
	}
	return false, r.holdsStandIn(r.in.Cluster)
}
