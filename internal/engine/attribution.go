package engine

import (
	"errors"
	"fmt"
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
	objects        []renderedObject
}

// confidential reports whether a message may reach someone who can read only one of the Cluster and its class.
func (a attribution) confidential() bool {
	return a.class.Namespace != a.cluster.Namespace && !a.cluster.Options.FromFile
}

// attribute reports false for a finding that the template gets by itself.
func (a attribution) attribute(f Finding, o renderedObject) (Finding, bool) {
	rule, origin := a.evaluation.rules[f.Rule], o.Origin(f.Path)
	template := templateOf(a.graph, a.class, o)
	leftBlank := template != nil && hasSchemaError(template, schema.Blank, origin.Path)
	if rule.AsWritten && (origin.Source == topology.FromTemplate && !leftBlank || origin.Source == topology.FromTopology && len(a.cluster.SchemaErrors) > 0) {
		return f, false
	}
	if predictsUpstream(rule) && origin.Source == topology.FromTemplate && a.evaluation.refusedAt(a.graph, template, origin.Path) {
		return f, false
	}
	if name := (fieldpath.Path{"metadata", "name"}); predictsUpstream(rule) && slices.Equal(f.Path, name) { // it begins with the Cluster's
		origin = topology.Origin{Source: topology.FromTopology, Path: name}
	}
	if origin.Operation != nil && hasSchemaError(o.node, schema.UnknownField, f.Path) { // the value is not to blame for where it went
		origin.Source, origin.Path = topology.FromPatch, origin.Operation
	}
	if _, exists := o.node.Get(f.Path...); !exists && origin.Source == topology.FromTemplate {
		origin = a.originOfCause(f.cause, origin)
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
	if q := a.evaluation.request; q != nil && q.Operation == policy.Update && !inCluster && f.Basis == policy.Certain &&
		!a.evaluation.verdict(a.graph, f.Rule, a.cluster).strict {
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
	excepted, _ := a.evaluation.exceptions(a.graph, Finding{Rule: rule, Object: a.cluster})
	return a.cluster.Options.FromFile && a.class.Namespace == a.cluster.Namespace && len(excepted) == 0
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

// originOfCause finds where the Cluster sets the field from which a finding follows, such as the region that lacks a default image.
func (a attribution) originOfCause(c cause, otherwise topology.Origin) topology.Origin {
	for _, o := range a.objects {
		if o.node.Kind.Name != c.Kind {
			continue
		}
		if origin := o.Origin(c.Path); origin.Source == topology.FromVariable || origin.Source == topology.FromTopology {
			return origin
		}
	}
	return otherwise
}

// attributeFailure moves a rule's failure on a rendered object to the Cluster.
func (a attribution) attributeFailure(e RuleError) RuleError {
	if a.confidential() && !e.late() {
		e.Err = errors.New("the cause may quote the class, which is in another namespace")
	}
	if e.Object.Key != a.cluster.Key {
		e.Err = fmt.Errorf("in the rendered %s: %w", e.Object.Kind.Name, e.Err)
	}
	e.Object = a.cluster
	return e
}
