package engine

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/policies"
)

const renderedRule = `# METADATA
# title: Bad machine
# custom: {kinds: [AzureMachineTemplate], fix: choose another}
package rules.machine

path := ["spec", "template", "spec"]

region := {"kind": "AzureCluster", "path": ["spec", "location"]}

findings contains {"path": array.concat(path, field), "message": "It is bad.", "key": field, "fill": [{"path": ["spec", "a"], "value": 1}]} if {
	walk(input.object.spec.template.spec, [field, "bad"])
}

findings contains {"path": array.concat(path, ["subnetName"]), "message": "No default here.", "cause": region} if {
	input.cluster.AzureCluster[0].spec.location == "eastus"
	input.topology.workers == "big"
}
`

func topologyEngine(t *testing.T, settingsText string) *Engine {
	t.Helper()
	sources := policy.Glob(policies.FS(), "schema/schema-invalid/rule.rego")
	sources["machine.rego"] = []byte(renderedRule)
	set, err := policy.Compile(sources)
	if err != nil {
		t.Fatal(err)
	}
	s, err := settings.Parse("settings.yaml", []byte("apiVersion: capz-guard.dev/v1\nkind: Settings\n"+settingsText))
	if err != nil {
		t.Fatal(err)
	}
	e, err := New(s, Options{}, set)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// topologyGraph loads the class that internal/topology tests with, after replacing each old text with its new one.
func topologyGraph(t *testing.T, options graph.Options, oldNew ...string) (g *graph.Graph, cluster *graph.Object) {
	t.Helper()
	data, err := os.ReadFile("../topology/testdata/class.yaml")
	if err != nil {
		t.Fatal(err)
	}
	documents, errs := manifest.Parse("class.yaml", []byte(strings.NewReplacer(oldNew...).Replace(string(data))), manifest.Options{Template: options.Template})
	if len(errs) > 0 {
		t.Fatal(errs[0])
	}
	g = graph.New()
	for _, d := range documents {
		o := graph.NewObject(d.Object, options)
		if g.Put(o); o.Kind == schema.Cluster {
			cluster = o
		}
	}
	return g, cluster
}

func describeRendered(t *testing.T, result Result) (places []string) {
	t.Helper()
	if len(result.Errors) > 0 {
		t.Fatal(result.Errors)
	}
	for _, f := range result.Findings {
		if len(f.Fill) > 0 {
			t.Errorf("a rendered object is filled: %v", f.Fill)
		}
		places = append(places, fmt.Sprint(f.Object.Key, " ", f.Path, " | ", f.Fix))
	}
	return places
}

func TestRenderedFindingsPointAtTheirCause(t *testing.T) {
	files, stored := graph.Options{Validate: true, FromFile: true}, graph.Options{}
	badTemplate := []string{"osType: Linux", "osType: bad"}
	const inTemplate = " | in AzureMachineTemplate/vm, or by a patch of ClusterClass/standard: choose another"
	for name, c := range map[string]struct {
		options graph.Options
		oldNew  []string
		want    string
		times   int
	}{
		"correct": {files, nil, "", 0},
		"override": {files, []string{"Standard_D8s_v3", "bad"},
			"Cluster/shop spec.topology.workers.machineDeployments[0].variables.overrides[0].value | in the variable size: choose another", 1},
		"default": {files, []string{"Standard_D2s_v3", "bad"}, "ClusterClass/standard spec.variables[2].schema.openAPIV3Schema.default" +
			" | in the variable size, which the Cluster leaves to the default of ClusterClass/standard: choose another", 1},
		"patch": {files, []string{"gallery: golden", "gallery: bad"},
			"ClusterClass/standard spec.patches[1].definitions[0].jsonPatches[1] | in the patch machines of ClusterClass/standard: choose another", 2},
		"template":              {files, badTemplate, "AzureMachineTemplate/vm spec.template.spec.osDisk.osType" + inTemplate, 2},
		"template in a cluster": {stored, badTemplate, "Cluster/shop spec.topology" + inTemplate, 2},
		"variable of another object": {files, []string{"value: westeurope", "value: eastus"},
			"Cluster/shop spec.topology.variables[1].value | in the variable location: choose another", 1},
		"misspelt patch": {files, []string{"spec/subscriptionID", "spec/subscriptionId"},
			"ClusterClass/standard spec.patches[0].definitions[0].jsonPatches[0] | in the patch cluster of ClusterClass/standard: did you mean subscriptionID?", 1},
		"misspelt template, which is judged by itself": {files, []string{"osType: Linux", "osTyp: Linux"}, "", 0},
		"class in an unknown namespace": {graph.Options{Template: true}, []string{"Standard_D8s_v3", "bad", "{name: standard}", "{name: standard, namespace: '${NS}'}"},
			"Cluster/shop spec.topology.workers.machineDeployments[0].variables.overrides[0].value | in the variable size: choose another", 1},
	} {
		t.Run(name, func(t *testing.T) {
			g, cluster := topologyGraph(t, c.options, c.oldNew...)
			var want []string
			for range c.times {
				want = append(want, c.want)
			}
			if diff := cmp.Diff(want, describeRendered(t, topologyEngine(t, "").Judge(t.Context(), g, cluster, Check))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestExceptionForAClusterCoversWhatItsClassRenders(t *testing.T) {
	g, cluster := topologyGraph(t, graph.Options{Validate: true, FromFile: true}, "osType: Linux", "osType: bad")
	result := topologyEngine(t, "exceptions: [{rule: machine, name: shop, reason: trial}]").Judge(t.Context(), g, cluster, Check)
	if len(result.Findings) > 0 || len(result.Excepted) != 2 {
		t.Errorf("got %+v", result)
	}
}

func TestUpdateOfATopologyAnswersForWhatItAdds(t *testing.T) {
	e := topologyEngine(t, "")
	g, old := topologyGraph(t, graph.Options{}, "osType: Linux", "osType: bad")
	for replacement, want := range map[string]int{"Standard_D4s_v3": 0, "bad": 1} {
		_, updated := topologyGraph(t, graph.Options{}, "Standard_D8s_v3", replacement, "replicas: 2", "replicas: 5")
		if got := describeRendered(t, e.Admit(t.Context(), g, Request{Operation: policy.Update, Object: updated, Old: old})); len(got) != want {
			t.Errorf("with the size %s: got %q", replacement, got)
		}
	}
}

func TestClassOfAnotherNamespaceIsNotQuoted(t *testing.T) {
	g, cluster := topologyGraph(t, graph.Options{}, "osType: Linux", "osType: bad",
		"{name: shop, namespace: default}", "{name: shop, namespace: team}", "{name: standard}", "{name: standard, namespace: default}")
	result := topologyEngine(t, "").Admit(t.Context(), g, Request{Operation: policy.Create, Object: cluster})
	if !result.Denied() {
		t.Fatalf("got %+v", result)
	}
	for _, f := range result.Findings {
		if text := f.Message + f.Fix; strings.Contains(text, "It is bad") || strings.Contains(text, "/vm") {
			t.Errorf("the requester is told %q", text)
		}
	}
}

func TestAFaultOfTheClassDoesNotBlockAnUpdateOfItsCluster(t *testing.T) {
	set, err := policy.Compile(policy.Sources{"r.rego": []byte(`# METADATA
# title: Old flag
# custom: {kinds: [AzureMachineTemplate], strict: false}
package rules.r

findings contains {"path": ["spec", "template", "spec", "osDisk", "osType"], "message": "m"} if input.cluster.Cluster[0].metadata.labels.upgraded
`)})
	if err != nil {
		t.Fatal(err)
	}
	e, err := New(&settings.Settings{}, Options{}, set)
	if err != nil {
		t.Fatal(err)
	}
	g, old := topologyGraph(t, graph.Options{})
	content := old.Map()
	content["metadata"].(map[string]any)["labels"] = map[string]any{"upgraded": "yes"}
	upgraded := graph.NewObject(content, graph.Options{})
	if result := e.Admit(t.Context(), g, Request{Operation: policy.Update, Object: upgraded, Old: old}); len(result.Findings) == 0 || result.Denied() {
		t.Errorf("the update must only be warned of: %v", result)
	}
	if !e.Admit(t.Context(), g, Request{Operation: policy.Create, Object: upgraded}).Denied() {
		t.Error("a new Cluster of that class must be refused")
	}
}
