// Package addon reads what an add-on installs, and which clusters it selects.
package addon

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// Addon is an object that installs something in clusters: which ones, and what.
type Addon struct {
	// Scope is the namespace in which the selectors look, or empty for all.
	Scope     string
	Selectors []Selector
	// Clusters are named outright. One without a namespace may be in any.
	Clusters []types.NamespacedName
	// Installs holds the add-on's entries of input.addons. Those of a ClusterResourceSet lie in its ConfigMaps: see Adopt.
	Installs []*ast.Term

	source *ast.Term
	// charts names the chart of each entry of Installs, or holds "".
	charts []string
}

// Equal reports whether rules could tell the two apart. Either may be nil.
func (a *Addon) Equal(other *Addon) bool {
	if a == nil || other == nil {
		return a == other
	}
	return reflect.DeepEqual(a.Selectors, other.Selectors) && slices.Equal(a.Clusters, other.Clusters) &&
		slices.EqualFunc(a.Installs, other.Installs, regovalue.Equal)
}

// Selects reports whether the add-on is installed in a Cluster.
func (a *Addon) Selects(cluster types.NamespacedName, labels map[string]string) Match {
	if slices.Contains(a.Clusters, cluster) || slices.Contains(a.Clusters, types.NamespacedName{Name: cluster.Name}) {
		return Matches
	}
	result := NoMatch
	if a.Scope == "" || a.Scope == cluster.Namespace {
		for _, s := range a.Selectors {
			result = max(result, s.Match(labels))
		}
	}
	return result
}

// Read returns nil for a kind that installs nothing. unknown tells which of the object's values are not known.
func Read(kind *schema.Kind, name types.NamespacedName, content map[string]any, unknown func(fieldpath.Path) bool) *Addon {
	spec := fieldpath.Map(content, "spec")
	a := &Addon{Scope: name.Namespace}
	var installs []Contents
	switch kind {
	case schema.ConfigMap:
		installs = append(installs, readManifests(content))
	case schema.ClusterResourceSet:
		a.addSelector(spec["clusterSelector"], false)
		if unknown(fieldpath.Path{"spec", "resources"}) ||
			slices.ContainsFunc(fieldpath.List(spec, "resources"), func(r any) bool { return fieldpath.Text(r, "kind") != schema.ConfigMap.Name }) {
			installs = append(installs, unknownContents())
		}
	case schema.HelmChartProxy:
		a.addSelector(spec["clusterSelector"], true)
		template := fieldpath.Text(spec, "valuesTemplate")
		c := readChart(fieldpath.Text(spec, "chartName"), fieldpath.Text(spec, "version"), template)
		c["valuesError"] = parseError(template)
		installs = append(installs, c)
	case schema.SveltosClusterProfile, schema.SveltosProfile:
		installs = a.readSveltos(spec)
	case schema.FleetBundle, schema.FleetGitRepo, schema.FleetHelmOp:
		installs = a.readFleet(kind, spec)
	case schema.FluxHelmRelease, schema.FluxKustomization:
		installs = a.readFlux(spec)
	default:
		return nil
	}
	selector := spec["clusterSelector"]
	if unknown(fieldpath.Path{"spec", "clusterSelector", "matchLabels"}) ||
		holdsVariable(fieldpath.Text(selector)+fieldpath.Text(selector, "matchLabels")+fieldpath.Text(selector, "matchExpressions")) { // it may select anything
		a.Selectors, installs = append(a.Selectors, nil), []Contents{unknownContents()}
	}
	a.source = regovalue.ToTerm(map[string]any{"kind": kind.Name, "name": name.Name})
	for _, c := range installs {
		a.Installs = append(a.Installs, a.entry(c))
		a.charts = append(a.charts, c.chart())
	}
	return a
}

func holdsVariable(s string) bool { return strings.Contains(s, "${") }

func (a *Addon) addSelector(value any, emptyMatchesAll bool) {
	if s := readSelector(value); len(s) > 0 || emptyMatchesAll {
		a.Selectors = append(a.Selectors, s)
	}
}

func (a *Addon) readSveltos(spec map[string]any) []Contents {
	a.addSelector(spec["clusterSelector"], false)
	for _, ref := range fieldpath.List(spec, "clusterRefs") {
		a.Clusters = append(a.Clusters, types.NamespacedName{Namespace: cmp.Or(fieldpath.Text(ref, "namespace"), a.Scope), Name: fieldpath.Text(ref, "name")})
	}
	if len(fieldpath.List(spec, "setRefs")) > 0 {
		a.Selectors = append(a.Selectors, unreadSelector())
	}
	var installs []Contents
	for _, chart := range fieldpath.List(spec, "helmCharts") {
		c := readChart(fieldpath.Text(chart, "chartName"), fieldpath.Text(chart, "chartVersion"), fieldpath.Text(chart, "values"))
		if fieldpath.At(chart, "valuesFrom") != nil {
			c["valuesComplete"] = false
		}
		installs = append(installs, c)
	}
	if len(fieldpath.List(spec, "policyRefs"))+len(fieldpath.List(spec, "kustomizationRefs"))+len(fieldpath.List(spec, "dependsOn")) > 0 {
		installs = append(installs, unknownContents())
	}
	return installs
}

// readFleet looks in every namespace, since Fleet registers a cluster in a workspace of its own choosing.
func (a *Addon) readFleet(kind *schema.Kind, spec map[string]any) []Contents {
	if a.Scope == "fleet-local" { // the management cluster itself
		return nil
	}
	a.Scope = ""
	targets := fieldpath.List(spec, "targets")
	if len(targets) == 0 && kind == schema.FleetGitRepo { // it goes to the cluster group "default"
		a.Selectors = append(a.Selectors, unreadSelector())
	}
	for _, target := range targets {
		a.addFleetTarget(target)
	}
	c := readChart(cmp.Or(fieldpath.Text(spec, "helm", "chart"), fieldpath.Text(spec, "helm", "repo")), fieldpath.Text(spec, "helm", "version"), "")
	if slices.ContainsFunc(targets, func(target any) bool { return fieldpath.At(target, "helm") != nil }) { // a target's own settings win
		return []Contents{namedChart(c.chart())}
	}
	return []Contents{c.withValues(fieldpath.At(spec, "helm", "values"), false)}
}

func (a *Addon) addFleetTarget(target any) {
	if name := fieldpath.Text(target, "clusterName"); name != "" {
		a.Clusters = append(a.Clusters, types.NamespacedName{Name: name})
		return
	}
	s := readSelector(fieldpath.At(target, "clusterSelector"))
	if fieldpath.Text(target, "clusterGroup") != "" || fieldpath.At(target, "clusterGroupSelector") != nil {
		s = append(s, unreadSelector()...)
	}
	a.Selectors = append(a.Selectors, s)
}

func (a *Addon) readFlux(spec map[string]any) []Contents {
	if spec["kubeConfig"] == nil { // it is for the management cluster
		return nil
	}
	secret := strings.TrimSuffix(fieldpath.Text(spec, "kubeConfig", "secretRef", "name"), "-user") // CAPZ's second one for AKS
	if name, ofCluster := strings.CutSuffix(secret, "-kubeconfig"); ofCluster {
		a.Clusters = []types.NamespacedName{{Namespace: a.Scope, Name: name}}
	} else {
		a.Selectors = []Selector{unreadSelector()}
	}
	chart := fieldpath.Map(spec, "chart", "spec")
	return []Contents{readChart(fieldpath.Text(chart, "chart"), fieldpath.Text(chart, "version"), "").withValues(spec["values"], spec["valuesFrom"] == nil)}
}
