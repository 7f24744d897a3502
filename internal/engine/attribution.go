package engine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/topology"
)

// attribution moves the findings of rendered objects, which nobody can edit, to the place that causes them.
type attribution struct {
	evaluation     *evaluation
	graph          *graph.Graph
	cluster, class *graph.Object
}

// confidential reports whether a message may reach someone who can read only one of the Cluster and its class.
func (a attribution) confidential() bool {
	return a.class.Namespace != a.cluster.Namespace && !a.cluster.Options.FromFile
}

// attribute reports false for a finding that the template gets by itself.
func (a attribution) attribute(f Finding, o renderedObject) (Finding, bool) {
	rule, origin := a.evaluation.rules[f.Rule], o.Origin(f.Path)
	template := a.graph.Get(graph.Key{Kind: schema.Named(o.Template.Kind), Namespace: a.class.Namespace, Name: o.Template.Name})
	leftBlank := template != nil && hasSchemaError(template, schema.Blank, origin.Path)
	if rule.AsWritten && (origin.Source == topology.FromTemplate && !leftBlank || origin.Source == topology.FromTopology) {
		return f, false
	}
	if origin.Operation != nil && hasSchemaError(o.node, schema.UnknownField, f.Path) { // the value is not to blame for where it went
		origin.Source, origin.Path = topology.FromPatch, origin.Operation
	}
	if _, exists := o.node.Get(f.Path...); !exists && origin.Source == topology.FromTemplate {
		origin = a.quoted(f.Message, origin)
	}
	var holder *graph.Object
	var where string
	switch origin.Source {
	case topology.FromVariable:
		where = "in the variable " + origin.Variable
	case topology.FromUnsetVariable:
		where = fmt.Sprintf("in the variable %s, which the Cluster does not set", origin.Variable)
	case topology.FromTopology:
		where = "in " + origin.Path.String()
	case topology.FromDefault:
		holder, where = a.class, fmt.Sprintf("in the variable %s, which the Cluster leaves to the default of %s", origin.Variable, a.class.Key)
	case topology.FromPatch:
		holder, where = a.class, fmt.Sprintf("in the patch %s of %s", origin.Patch, a.class.Key)
	case topology.FromTemplate:
		holder, where = template, fmt.Sprintf("in %s/%s, or by a patch of %s", o.Template.Kind, o.Template.Name, a.class.Key)
	}
	inCluster := holder == nil && origin.Source != topology.FromTemplate
	if a.confidential() {
		f.Message, f.Fix = rule.Title+".", rule.Fix
		if !inCluster {
			where = "in " + a.class.String() + " or its templates"
		}
	}

	// The class may be changing in the same apply as its Cluster, and a dry run sees the old one.
	if q := a.evaluation.request; q != nil && q.Operation == policy.Update && !inCluster && f.Basis == policy.Certain && !rule.Strict {
		f.Basis = policy.Related
	}
	f.Key = o.node.String() + " " + f.Key
	f.Object, f.Path, f.Fill, f.Rewrite, f.CrossObject = a.cluster, origin.Path, nil, nil, true
	switch {
	case inCluster:
	case holder != nil && a.inFiles(f.Rule):
		f.Object, f.Key = holder, a.cluster.Name+" "+f.Key
	default:
		f.Path = fieldpath.Path{"spec", "topology"}
	}
	f.Message = fmt.Sprintf("In the %s rendered for %s: %s", o.node.Kind.Name, a.user(o), f.Message)
	f.Fix = strings.TrimSuffix(where+": "+f.Fix, ": ")
	return f, true
}

func hasSchemaError(o *graph.Object, errorType string, path fieldpath.Path) bool {
	return slices.ContainsFunc(o.SchemaErrors, func(e schema.Error) bool { return e.Type == errorType && slices.Equal(e.Path, path) })
}

// inFiles reports whether a finding can point into the class without a change of verdict. In a cluster it never does:
// the request, the Events and the exceptions are all the Cluster's.
func (a attribution) inFiles(rule string) bool {
	return a.cluster.Options.FromFile && a.class.Namespace == a.cluster.Namespace && a.evaluation.verdict(a.graph, rule, a.cluster).exception == ""
}

func (a attribution) user(o renderedObject) string {
	switch {
	case o.Workers != "":
		return fmt.Sprintf("the workers %s of %s", o.Workers, a.cluster.Key)
	case o.node.Kind.Template():
		return "the control plane of " + a.cluster.String()
	}
	return a.cluster.String()
}

// quoted finds the cause of a finding about a field that the template does not have, such as a default image that
// the region lacks: it is the Cluster's variable whose value the message quotes.
func (a attribution) quoted(message string, otherwise topology.Origin) topology.Origin {
	const shortest = 4
	list := fieldpath.Path{"spec", "topology", "variables"}
	entries, _ := a.cluster.Get(list...)
	variables, _ := entries.([]any)
	for i, entry := range variables {
		variable, _ := entry.(map[string]any)
		value, _ := variable["value"].(string)
		if quotes, _ := regexp.MatchString(`(^|[\s"])`+regexp.QuoteMeta(value)+`([\s",]|\.?$|\. )`, message); quotes && len(value) >= shortest {
			return topology.Origin{Source: topology.FromVariable, Path: list.Child(i, "value"), Variable: fmt.Sprint(variable["name"])}
		}
	}
	return otherwise
}
