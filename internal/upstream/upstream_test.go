package upstream

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
)

func parse(t testing.TB, text string) (content map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &content); err != nil {
		t.Fatal(err)
	}
	return content
}

func object(t testing.TB, crds *schema.CRDs, version, kind, spec string) *graph.Object {
	t.Helper()
	text := fmt.Sprintf("{apiVersion: %s/%s, kind: %s, metadata: {name: shop}, spec: {%s}}", schema.Named(kind).Group, version, kind, spec)
	return graph.NewObject(parse(t, text), graph.Options{Validate: true, FromFile: true, CRDs: crds})
}

func describe(refusals []Refusal) string {
	var lines []string
	for _, r := range refusals {
		lines = append(lines, fmt.Sprintf("%s: %s: %s", r.Path, r.Type, r.Reason))
	}
	return strings.Join(lines, "\n")
}

const (
	machines = "clusterName: shop, template: {spec: {clusterName: shop, bootstrap: {dataSecretName: a}, " +
		"infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: a}}}"
	topology = "topology: {class: absent, version: 1.34.3, workers: {machineDeployments: [{class: a, name: web}, {class: a, name: db%s}]}}"
)

func TestRefusalsPointIntoTheObjectAsWritten(t *testing.T) {
	for name, c := range map[string]struct{ kind, spec, want string }{
		"correct, without its class": {"Cluster", fmt.Sprintf(topology, ""), ""},
		"an entry by its name": {"Cluster", fmt.Sprintf(topology, ", strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0}}"),
			"spec.topology.workers.machineDeployments[1].strategy.rollingUpdate: Invalid value: maxUnavailable and maxSurge cannot both be 0"},
		"a renamed field": {"MachineHealthCheck", "clusterName: shop, selector: {matchLabels: {a: b}}, nodeStartupTimeout: 5s",
			"spec.nodeStartupTimeout: Invalid value: must be at least 30s"},
		"conversion fails": {"MachineHealthCheck", "clusterName: shop, selector: {matchLabels: {a: b}}, nodeStartupTimeout: soon",
			`spec.nodeStartupTimeout: Invalid value: time: invalid duration "soon"`},
		"no apiVersion in a reference": {"Cluster", "infrastructureRef: {kind: AzureCluster, name: shop}",
			"spec.infrastructureRef.apiVersion: Invalid value: must name the API group of a CRD"},
		"the scale subresource": {"MachineDeployment", "replicas: -1, " + machines, "spec.replicas: Invalid value: cannot be negative"},
	} {
		review := Review{Graph: graph.New(), Object: object(t, nil, "v1beta1", c.kind, c.spec)}
		if got := describe(review.Refusals(t.Context())); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestNothingIsRefusedForAFeatureGate(t *testing.T) {
	const reference = "{templateRef: {apiVersion: a.example/v1, kind: ATemplate, name: a}}"
	for kind, spec := range map[string]string{
		"ClusterClass":  "infrastructure: " + reference + ", controlPlane: " + reference + ", patches: [{name: a, external: {generatePatchesExtension: a}}]",
		"KubeadmConfig": "format: ignition",
		"Machine": "clusterName: a, bootstrap: {dataSecretName: a}, infrastructureRef: {apiGroup: a.example, kind: A, name: a}, " +
			"taints: [{key: a, effect: NoSchedule, propagation: Always}]",
	} {
		o := object(t, nil, "v1beta2", kind, spec)
		if got := describe(Review{Graph: graph.New(), Object: o}.Refusals(t.Context())); got != "" || len(o.SchemaErrors) > 0 {
			t.Errorf("%s: %s %v", kind, got, o.SchemaErrors)
		}
	}
}

func TestSchemaErrorsGiveWayToDefaults(t *testing.T) {
	const machine = "clusterName: shop, bootstrap: {dataSecretName: a}, infrastructureRef: {apiGroup: a.example, kind: A, name: a}"
	for _, c := range []struct{ version, kind, spec, want string }{
		{"v1beta1", "MachineDeployment", machines, ""},
		{"v1beta1", "MachineHealthCheck", "clusterName: a, selector: {}, unhealthyConditions: [{type: Ready, status: Unknown}]", ""},
		{"v1beta2", "MachineSet", "clusterName: shop, template: {spec: {failureDomain: '', " + machine + "}}", "spec.template.spec.failureDomain"},
	} {
		o := object(t, nil, c.version, c.kind, c.spec)
		var got []string
		for _, e := range SchemaErrors(t.Context(), o) {
			got = append(got, e.Path.String())
		}
		if strings.Join(got, " ") != c.want || len(got) >= len(o.SchemaErrors) {
			t.Errorf("%s: %q of %v, want %q", c.kind, got, o.SchemaErrors, c.want)
		}
	}
}

func TestTransitionRulesOfAUsersCRD(t *testing.T) {
	crds := &schema.CRDs{}
	if added, err := crds.Add(parse(t, `
spec:
  group: infrastructure.cluster.x-k8s.io
  names: {kind: AzureManagedCluster}
  versions:
  - name: v1beta1
    served: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf, message: cannot shrink}]}`)); !added {
		t.Fatal(err)
	}
	sized := func(size string) *graph.Object {
		return object(t, crds, "v1beta1", "AzureManagedCluster", "size: "+size)
	}
	for old, want := range map[*graph.Object]string{nil: "", sized("1"): "", sized("3"): "spec.size: Invalid value: cannot shrink"} {
		if got := describe(Review{Graph: graph.New(), Object: sized("2"), Old: old}.Refusals(t.Context())); got != want {
			t.Errorf("%q, want %q", got, want)
		}
	}
}

func TestAClusterCannotGainAClassThatIsOutOfView(t *testing.T) {
	const plain = "infrastructureRef: {apiGroup: a.example, kind: A, name: a}"
	review := Review{
		Graph: graph.New(), Old: object(t, nil, "v1beta2", "Cluster", plain),
		Object: object(t, nil, "v1beta2", "Cluster", plain+", topology: {classRef: {name: a}, version: v1.34.3}"),
	}
	if got, want := describe(review.Refusals(t.Context())), "spec.topology: Forbidden: cannot be set on an existing Cluster"; got != want {
		t.Errorf("%q, want %q", got, want)
	}
}

func TestAFileIsAppliedOverWhatAStoredV1beta1ObjectKeeps(t *testing.T) {
	template := func(spec string) *graph.Object {
		return object(t, nil, "v1beta1", "KubeadmControlPlaneTemplate", "template: {spec: {"+spec+"}}")
	}
	old := template("kubeadmConfigSpec: {verbosity: 1}")
	for spec, refused := range map[string]bool{
		"kubeadmConfigSpec: {verbosity: 1}, rolloutStrategy: {type: RollingUpdate}":          false,
		"kubeadmConfigSpec: {verbosity: 1}, rolloutStrategy: {rollingUpdate: {maxSurge: 0}}": true,
	} {
		if got := describe(Review{Graph: graph.New(), Object: template(spec), Old: old}.Refusals(t.Context())); (got != "") != refused {
			t.Errorf("%s: %q", spec, got)
		}
	}
}

func TestAnotherAPIVersionIsNoChange(t *testing.T) {
	const (
		older = "infrastructureRef: {apiVersion: a.example/v1, kind: ATemplate, name: a}"
		newer = "infrastructureRef: {apiGroup: a.example, kind: ATemplate, name: a}"
		group = "clusterName: a, selector: {}, template: {spec: {clusterName: a, bootstrap: {dataSecretName: a}, %s}}"
	)
	for kind, specs := range map[string][2]string{
		"KubeadmControlPlane": {"version: v1.34.3, kubeadmConfigSpec: {}, machineTemplate: {" + older + "}", "version: v1.34.3, machineTemplate: {spec: {" + newer + "}}"},
		"MachineDeployment":   {fmt.Sprintf(group, older), fmt.Sprintf(group, newer)},
		"Cluster":             {older, newer},
	} {
		a, b := object(t, nil, "v1beta1", kind, specs[0]), object(t, nil, "v1beta2", kind, specs[1])
		for _, review := range []Review{{Graph: graph.New(), Old: a, Object: b}, {Graph: graph.New(), Old: b, Object: a}} {
			if got := describe(review.Refusals(t.Context())); got != "" {
				t.Errorf("%s to %s: %s", kind, review.Object.APIVersion, got)
			}
		}
	}
}
