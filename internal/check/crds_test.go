package check

import (
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/internal/source"
)

func TestAFieldThatMayBeNewerWarnsUntilTheCRDsAreKnown(t *testing.T) {
	const definition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {
  group: infrastructure.cluster.x-k8s.io, names: {kind: AzureMachineTemplate}, versions: [{name: v1beta1, served: true, schema: {openAPIV3Schema: {
    type: object, properties: {spec: {type: object, properties: {quantumSafe: {type: boolean}}}}}}}]}}`
	own, err := ReadCRDs([]source.File{source.NewFile("crds.yaml", []byte(definition))})
	if err != nil {
		t.Fatal(err)
	}
	set, err := policy.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	e, err := engine.New(&settings.Settings{}, engine.Options{}, set)
	if err != nil {
		t.Fatal(err)
	}
	const vm = "template: {spec: {vmSize: Standard_D2s_v5, osDisk: {osType: Linux}}}"
	for _, c := range []struct {
		kind, rest string
		crds       *schema.CRDs
		want       string
	}{
		{"AzureMachineTemplate", "spec: {quantumSafe: true, " + vm + "}", nil, "warn"},
		{"AzureMachineTemplate", "spec: {templat: {}, " + vm + "}", nil, "deny"},
		{"AzureMachineTemplate", "spec: {sshPublicKey: '', " + vm + "}", nil, "deny"},
		{"AzureMachineTemplate", "quantumSafe: true\nspec: {" + vm + "}", nil, "deny"},
		{"Cluster", "spec: {topology: {class: c, version: v1.34.0, classRef: {name: c}}}", nil, "deny"},
		{"AzureMachineTemplate", "spec: {quantumSafe: true}", own, ""},
		{"AzureMachineTemplate", "spec: {timeTravel: true}", own, "deny"},
		{"Cluster", "spec: {timeTravel: true}", own, "warn"},
	} {
		in := Input{Files: []source.File{source.NewFile("a.yaml", []byte(object(c.kind, "a", "a", c.rest)))}, CRDs: c.crds}
		result, err := Load(in).Judge(t.Context(), e, Options{Complete: true})
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, f := range result.Findings {
			if f.Rule == "schema-invalid" {
				got += string(f.Action)
			}
		}
		if got != c.want {
			t.Errorf("%s, own CRDs %v: %q, want %q", c.rest, c.crds != nil, got, c.want)
		}
	}
}

func TestCRDsThatCannotServeAreAnError(t *testing.T) {
	const head = "\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n"
	for text, want := range map[string]string{
		head + "spec: {group: other.example, names: {kind: Cluster}}":    "holds no CRD",
		head + "spec: {group: cluster.x-k8s.io, names: {kind: Cluster}}": "crds.yaml:2: the CRD cannot be used: it serves no version",
		head + "spec: [": "crds.yaml:4: invalid YAML",
	} {
		if _, err := ReadCRDs([]source.File{source.NewFile("crds.yaml", []byte(text))}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", text, err, want)
		}
	}
}
