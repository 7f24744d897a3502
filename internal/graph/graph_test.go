package graph

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/capz-guard/capz-guard/internal/addon"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// object reads a manifest given as a kind, a name, and flow YAML for the rest.
func object(t testing.TB, kind, name, rest string, options ...Options) *Object {
	t.Helper()
	content := map[string]any{}
	if err := yaml.Unmarshal([]byte("{"+rest+"}"), &content); err != nil {
		t.Fatal(err)
	}
	k := schema.Named(kind)
	content["kind"], content["apiVersion"] = kind, strings.TrimPrefix(k.Group+"/"+append(k.Versions(), "v1")[0], "/")
	fieldpath.Path{"metadata", "name"}.Set(content, name)
	return NewObject(content, append(options, Options{})[0])
}

func names(objects []*Object) string {
	var all []string
	for _, o := range objects {
		all = append(all, o.String())
	}
	return strings.Join(all, " ")
}

func workers(t testing.TB, name, cluster string) *Object {
	return object(t, "MachineDeployment", name, `spec: {clusterName: `+cluster+`, template: {spec: {
		infrastructureRef: {kind: AzureMachineTemplate, name: vm}, bootstrap: {configRef: {kind: KubeadmConfigTemplate, name: `+name+`}}}}}`)
}

func twoClusters(t testing.TB) *Graph {
	return New().Overlay(
		object(t, "AzureClusterIdentity", "id", `spec: {clientSecret: {name: key}}`),
		object(t, "Secret", "key", `stringData: {clientSecret: hunter2, empty: ""}`),
		object(t, "Cluster", "a", `spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: a}}`),
		object(t, "AzureCluster", "a", `spec: {identityRef: {name: id}}`),
		object(t, "Cluster", "b", `spec: {infrastructureRef: {kind: AzureCluster, name: b}}`),
		object(t, "AzureMachineTemplate", "vm", ``), object(t, "KubeadmConfigTemplate", "a", ``),
		workers(t, "a", "a"), workers(t, "b", "b"),
	)
}

func get(g *Graph, kind, name string) *Object { return g.Get(Key{schema.Named(kind), "default", name}) }

func TestASharedTemplateHasAContextForEachCluster(t *testing.T) {
	g := twoClusters(t)
	contexts := g.Contexts(get(g, "AzureMachineTemplate", "vm"), NoLimit)
	want := []string{"AzureCluster/a AzureClusterIdentity/id Cluster/a KubeadmConfigTemplate/a MachineDeployment/a", "Cluster/b MachineDeployment/b"}
	if len(contexts) != 2 {
		t.Fatalf("%d contexts", len(contexts))
	}
	for i, c := range contexts {
		if got := names(c.Related()); got != want[i] || len(c.Groups) != 1 || c.Groups[0].Owner.Name != c.Cluster.Name {
			t.Errorf("context %d: %s with groups %v, want %s", i, got, c.Groups, want[i])
		}
	}
}

func TestEachOfManyGroupsSeesAllTheOthers(t *testing.T) {
	g, kind := New(), schema.Named("MachineDeployment")
	for i := range manyOfAKind + 1 {
		g.Put(workers(t, fmt.Sprint("w", i), "shop"))
	}
	for _, o := range g.Objects() {
		seen := ast.NewSet(regovalue.Expand(o.Term()))
		peers := regovalue.Expand(g.Contexts(o, 1)[0].Term(schema.AllKinds())).Get(ast.StringTerm(kind.ID)).Value.(*ast.Array)
		if peers.Foreach(seen.Add); peers.Len() != manyOfAKind || seen.Len() != manyOfAKind+1 {
			t.Fatalf("%s sees %d groups, of which %d are others", o, peers.Len(), seen.Len()-1)
		}
	}
}

func TestAnIdentitySeesItsUsersAndNoSecretValue(t *testing.T) {
	g := twoClusters(t)
	related := g.Contexts(get(g, "AzureClusterIdentity", "id"), NoLimit)[0].Related()
	if got, want := names(related), "AzureCluster/a Cluster/a Secret/key"; got != want {
		t.Fatalf("%s, want %s", got, want)
	}
	if got := related[2].Term().String(); strings.Contains(got, "hunter2") || !strings.Contains(got, `{"clientSecret": true, "empty": false}`) {
		t.Errorf("the Secret reads %s", got)
	}
}

func TestAnOverlayLeavesItsParentAlone(t *testing.T) {
	g := twoClusters(t)
	vm := get(g, "AzureMachineTemplate", "vm")
	overlay := g.Overlay(workers(t, "c", "b"))
	overlay.Delete(get(g, "MachineDeployment", "a").Key)
	hidden := overlay.Without(func(o *Object) bool { return o.Name == "b" })
	for want, view := range map[string]*Graph{
		"MachineDeployment/a MachineDeployment/b": g, "MachineDeployment/b MachineDeployment/c": overlay, "MachineDeployment/c": hidden,
	} {
		if got := names(view.Referrers(vm.Key, NoLimit)); got != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
}

func TestOtherProvidersAreForeign(t *testing.T) {
	g := New().Overlay(
		object(t, "Cluster", "aws", `spec: {infrastructureRef: {kind: AWSCluster, name: aws}}`),
		object(t, "MachineDeployment", "aws", `spec: {clusterName: aws, template: {spec: {
			infrastructureRef: {kind: AWSMachineTemplate, name: aws}, bootstrap: {configRef: {kind: KubeadmConfigTemplate, name: aws}}}}}`),
		object(t, "KubeadmConfigTemplate", "aws", ``),
		object(t, "Cluster", "hci", `spec: {infrastructureRef: {kind: AzureStackHCICluster, name: hci}}`),
	)
	slip := New().Overlay(object(t, "Cluster", "slip", `spec: {infrastructureRef: {kind: AzureClusters, name: slip}}`))
	for graph, want := range map[*Graph]bool{g: true, twoClusters(t): false, slip: false} {
		for _, o := range graph.Objects() {
			if graph.Contexts(o, NoLimit)[0].Foreign() != want {
				t.Errorf("%s: foreign is not %v", o.Key, want)
			}
		}
	}
	if NewObject(map[string]any{"apiVersion": "postgresql.cnpg.io/v1", "kind": "Cluster"}, Options{}) != nil {
		t.Error("a Cluster of another API group was read")
	}
}

func TestReferencesInALoopEnd(t *testing.T) {
	loop := func(name, next string) *Object {
		return object(t, "KubeadmControlPlane", name, `spec: {machineTemplate: {spec: {infrastructureRef: {kind: KubeadmControlPlane, name: `+next+`}}}}`)
	}
	g := New().Overlay(loop("a", "b"), loop("b", "a"))
	if got := names(g.Affected(get(g, "KubeadmControlPlane", "a"))); got != "KubeadmControlPlane/b" {
		t.Errorf("affected: %s", got)
	}
}

func TestStatusChurnIsNoChange(t *testing.T) {
	at := func(rest string) *Object { return object(t, "AzureCluster", "a", rest) }
	if !at(`metadata: {resourceVersion: "1"}, status: {conditions: [1]}`).Equal(at(`metadata: {resourceVersion: "2"}, status: {conditions: [2]}`)) {
		t.Error("a status update counts as a change")
	}
	if at(`spec: {location: a}`).Equal(at(`spec: {location: b}`)) {
		t.Error("a change of spec does not count")
	}
}

func TestVariablesAreUnknownButNamesStillLink(t *testing.T) {
	o := object(t, "AzureCluster", "${NAME}", `spec: {location: "${LOCATION}", identityRef: {name: "${ID}"}}`, Options{Template: true})
	if value, found := o.Get("spec", "location"); !found || value != nil || !o.Unknown(fieldpath.Path{"spec", "location"}) {
		t.Errorf("location is %v", value)
	}
	if o.Name != "${NAME}" || o.Refs[0].Name != "${ID}" || fieldpath.Text(o.Unmasked(), "spec", "location") != "${LOCATION}" {
		t.Errorf("lost text: %v", o.Unmasked())
	}
}

// The indexes must find exactly the add-ons that trying every selector finds, through any churn.
func TestAddonIndexAgreesWithSelectors(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	labels := func() string { return "{" + pick("", "a: p,", "a: q,") + pick("", "b: p", "b: q") + "}" }
	g := New()
	for range 500 {
		expression := pick("", "{key: a, operator: In, values: [p, q]}", "{key: b, operator: NotIn, values: [p]}", "{key: b, operator: Exists}", "{key: a, operator: DoesNotExist}")
		name := fmt.Sprint("n", random.IntN(20))
		proxy := object(t, "HelmChartProxy", name, "metadata: {namespace: "+pick("default", "other")+"}, spec: {chartName: "+name+
			", clusterSelector: {matchLabels: "+labels()+", matchExpressions: ["+expression+"]}}")
		if g.Put(proxy); random.IntN(4) == 0 {
			g.Delete(proxy.Key)
		}
		cluster := object(t, "Cluster", "c", "metadata: {labels: "+labels()+"}")
		g.Put(cluster)
		var want, got []string
		for _, o := range g.Objects() {
			if selects := o.addon != nil && o.selects(cluster) == addon.Matches; selects != slices.Contains(g.Affected(o), cluster) {
				t.Fatalf("%s: selects is %v, and Affected disagrees", o.Key, selects)
			} else if selects {
				want = append(want, o.Name)
			}
		}
		for _, d := range regovalue.ToGo(g.Addons(cluster).Value).([]any) {
			got = append(got, fieldpath.Text(d, "chart"))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("add-ons %v, want %v", got, want)
		}
	}
	for _, o := range g.Objects() {
		g.Delete(o.Key)
	}
	if len(g.index) != 0 {
		t.Errorf("an empty graph keeps %d index entries", len(g.index))
	}
}
