package engine_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/schema"
)

var inFile = graph.Options{FromFile: true, Validate: true}

// standardClass returns a class with its Cluster, and the one object of each kind.
func standardClass(t testing.TB, options graph.Options) (*graph.Graph, map[string]*graph.Object) {
	t.Helper()
	data, err := os.ReadFile("../../test/agree/testdata/class.yaml")
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]string{"AZURE_SUBSCRIPTION_ID": "bbbbbbbb-cccc-4ddd-8eee-ffffffffffff", "AZURE_SSH_PUBLIC_KEY_B64": `""`}
	documents, problems := manifest.Parse("class.yaml", []byte(os.Expand(string(data), func(name string) string { return values[name] })), manifest.Options{})
	if len(problems) > 0 {
		t.Fatal(problems[0])
	}
	g, byKind := graph.New(), map[string]*graph.Object{}
	for _, document := range documents {
		o := graph.NewObject(document.Object, options)
		g.Put(o)
		byKind[o.Kind.Name] = o
	}
	return g, byKind
}

// with is changed, but keeps the object's options and UID.
func with(o *graph.Object, path string, value any) *graph.Object {
	content := o.Map()
	fieldpath.Path{"metadata", "uid"}.Set(content, o.UID)
	fieldpath.FromPointer("/"+strings.ReplaceAll(path, ".", "/"), content).Set(content, value)
	return graph.NewObject(content, o.Options)
}

func expectPredictions(t *testing.T, what string, result engine.Result, want ...string) {
	t.Helper()
	var got []string
	for _, f := range result.Findings {
		if strings.HasPrefix(f.Rule, "upstream-") {
			got = append(got, fmt.Sprintf("%s %s %s", f.Action, f.Object.Kind.Name, f.Path))
		}
	}
	if !slices.Equal(got, want) || len(result.Errors) > 0 {
		t.Errorf("%s: %q, want %q %v", what, got, want, result.Errors)
	}
}

func judgeUpdate(t *testing.T, e *engine.Engine, g *graph.Graph, stage engine.Stage, old, o *graph.Object) engine.Result {
	return e.Admit(t.Context(), g, engine.Request{Operation: policy.Update, Object: o, Old: old, Stage: stage})
}

const location = "spec.topology.variables.0.value"

func TestTheWebhookPredictsOnlyWhatAClassRenders(t *testing.T) {
	e := engineWith(t, "")
	g, objects := standardClass(t, graph.Options{})
	create := func(o *graph.Object) engine.Result {
		return e.Admit(t.Context(), g, engine.Request{Operation: policy.Create, Object: o})
	}
	cluster := objects["Cluster"]
	expectPredictions(t, "correct", create(cluster))
	expectPredictions(t, "even", create(with(cluster, "spec.topology.controlPlane.replicas", int64(2))), "deny Cluster spec.topology.controlPlane.replicas")
	expectPredictions(t, "long name", create(with(cluster, "metadata.name", strings.Repeat("n", 39))), "deny Cluster metadata.name")
	expectPredictions(t, "longest name", create(with(cluster, "metadata.name", strings.Repeat("n", 38))))
	expectPredictions(t, "plain", create(with(cluster, "spec.clusterNetwork.pods.cidrBlocks.0", "none")))
}

func TestAFaultOfAClassTemplateIsShownOnce(t *testing.T) {
	e := engineWith(t, "")
	g, objects := standardClass(t, inFile)
	template := with(objects["AzureMachineTemplate"], "spec.template.spec.sshPublicKey", "replace_me")
	g.Put(template)
	expectPredictions(t, "template", e.Judge(t.Context(), g, template, engine.Check), "deny AzureMachineTemplate spec.template.spec.sshPublicKey")
	expectPredictions(t, "Cluster", e.Judge(t.Context(), g, objects["Cluster"], engine.Check))
}

func TestAnUnknownNameInAClassHidesOnlyWhatRestsOnIt(t *testing.T) {
	e, options := engineWith(t, ""), inFile
	options.Template = true
	_, objects := standardClass(t, options)
	judge := func(class *graph.Object) engine.Result {
		return e.Judge(t.Context(), graph.New().Overlay(class), class, engine.Check)
	}
	class := with(objects["ClusterClass"], "spec.workers.machineDeployments.0.class", "${GROUP}")
	expectPredictions(t, "a group that a selector names", judge(class))
	expectPredictions(t, "a variable that a patch uses", judge(with(class, "spec.variables.0.name", "${VARIABLE}")))
	expectPredictions(t, "an undeclared variable", judge(with(class, "spec.variables.0.name", "other")),
		"deny ClusterClass spec.patches[0].definitions[0].jsonPatches[0].valueFrom.variable")
}

func TestUpdatesOfWhatAClassRendersInFiles(t *testing.T) {
	e := engineWith(t, "")
	g, objects := standardClass(t, inFile)
	cluster, class := objects["Cluster"], objects["ClusterClass"]
	expectPredictions(t, "location", judgeUpdate(t, e, g, engine.Check, cluster, with(cluster, location, "uksouth")), "deny Cluster spec.topology.variables[0].value")
	expectPredictions(t, "a template is rotated", judgeUpdate(t, e, g, engine.Check, cluster, with(cluster, "spec.topology.variables.2.value", int64(256))))
	expectPredictions(t, "upgrade", judgeUpdate(t, e, g, engine.Check, cluster, with(cluster, "spec.topology.version", "v1.35.0")))
	expectPredictions(t, "transition rule", judgeUpdate(t, e, g, engine.Check, cluster, with(cluster, "spec.topology.variables.3.value", "other")),
		"deny Cluster spec.topology.variables[3].value")

	moved := with(class, "spec.patches.0.definitions.0.jsonPatches.0.valueFrom", map[string]any{"template": "uksouth"})
	expectPredictions(t, "class", judgeUpdate(t, e, g, engine.Check, class, moved), "deny ClusterClass spec.patches[0].definitions[0].jsonPatches[0]")
}

func TestARefusedChangeOfAVariableCanBeTakenBack(t *testing.T) {
	e := engineWith(t, "")
	g, objects := standardClass(t, graph.Options{})
	cluster := with(objects["Cluster"], "metadata.uid", "1")
	moved := with(cluster, location, "uksouth")
	expectPredictions(t, "before the controller has made anything", judgeUpdate(t, e, g, engine.Admission, cluster, moved))

	for _, input := range e.Inputs(t.Context(), g, cluster, "") {
		if input.Object.Kind == schema.Named("AzureCluster") {
			part := graph.NewObject(fieldpath.Map(regovalue.ToGo(input.Document.Value), "object"), graph.Options{})
			g.Put(with(with(part, "metadata.uid", "2"), "metadata.name", "shop-k8f2x"))
			cluster = with(cluster, "spec.infrastructureRef", map[string]any{"apiGroup": part.Kind.Group, "kind": part.Kind.Name, "name": "shop-k8f2x"})
		}
	}
	moved = with(cluster, location, "uksouth")
	expectPredictions(t, "there", judgeUpdate(t, e, g, engine.Admission, cluster, moved), "deny Cluster spec.topology.variables[0].value")
	expectPredictions(t, "and back", judgeUpdate(t, e, g, engine.Admission, moved, cluster))
}

func TestAFileThatUpstreamRefusedMayBeMended(t *testing.T) {
	e := engineWith(t, "")
	_, objects := standardClass(t, inFile)
	const size = "spec.template.spec.osDisk.diskSizeGB"
	good := objects["AzureMachineTemplate"]
	expectPredictions(t, "never created", judgeUpdate(t, e, graph.New(), engine.Check, with(good, size, int64(4096)), good))
	expectPredictions(t, "created", judgeUpdate(t, e, graph.New(), engine.Check, with(good, size, int64(64)), good), "deny AzureMachineTemplate "+size)
}

// BenchmarkPredictions admits a new Cluster of a class, with the rules that predict upstream and without.
func BenchmarkPredictions(b *testing.B) {
	off := "rules:\n"
	for _, rule := range engineWith(b, "").Rules() {
		if rule.Category == "upstream" {
			off += "  " + rule.ID + ": {action: 'off'}\n"
		}
	}
	g, objects := standardClass(b, graph.Options{})
	for name, configured := range map[string]string{"on": "", "off": off} {
		b.Run(name, func(b *testing.B) {
			e := engineWith(b, configured)
			for b.Loop() {
				e.Admit(b.Context(), g, engine.Request{Operation: policy.Create, Object: objects["Cluster"]})
			}
		})
	}
}
