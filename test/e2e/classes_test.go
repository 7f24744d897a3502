package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/test/cluster"
)

// withVariable returns the test class with a patch that copies a new variable to a field of the workers' VMs.
func withVariable(t *testing.T, name string) objects {
	t.Helper()
	class := load(t, "testdata/class.yaml").without("Cluster")
	spec := class.only("ClusterClass")[0].Object["spec"].(map[string]any)
	added := decode(t, fmt.Sprintf(`
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
variables: [{name: %[1]s, required: false, schema: {openAPIV3Schema: {type: string}}}]
patches:
- name: %[1]s
  definitions:
  - selector:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: AzureMachineTemplate
      matchResources: {machineDeploymentClass: {names: [worker]}}
    jsonPatches: [{op: add, path: /spec/template/spec/%[1]s, valueFrom: {variable: %[1]s}}]
`, name))[0].Object
	for _, list := range []string{"variables", "patches"} {
		spec[list] = append(spec[list].([]any), added[list].([]any)...)
	}
	return append(shared(t), class...)
}

// clusterWith returns the test class's Cluster with these variables, in YAML flow style.
func clusterWith(t *testing.T, variables ...string) string {
	t.Helper()
	return load(t, "testdata/class.yaml").only("Cluster").patch("Cluster", "spec: {topology: {variables: ["+strings.Join(variables, ", ")+"]}}").String()
}

const subscriptionVariable = "{name: subscriptionID, value: " + subscription + "}"

// awaitDenial repeats a dry run until capz-guard has seen the templates, and refuses.
func awaitDenial(t *testing.T, ns *cluster.Namespace, manifest, rule, text string) {
	t.Helper()
	cluster.Eventually(t, "a denial with "+rule, func() error {
		result := ns.Apply(manifest, "--dry-run=server")
		if verdict(rule, nil, result.Err) != "deny" || !strings.Contains(result.Stderr, text) {
			return fmt.Errorf("want %q, got: %s%s", text, result.Stdout, result.Stderr)
		}
		return nil
	})
}

func TestBadVariableIsRefusedWithTheCluster(t *testing.T) {
	t.Parallel()
	ns := mgmt.Namespace(t)
	wantSilence(t, ns.Apply(withVariable(t, "vmSize").String()))
	const size, badSize = "{name: vmSize, value: Standard_D4s_v5}", "{name: vmSize, value: D4s_v5}"

	awaitDenial(t, ns, clusterWith(t, subscriptionVariable, badSize), "vm-size-invalid", "in the variable vmSize")
	awaitDenial(t, ns, clusterWith(t, size, "{name: subscriptionID, value: Production}"), "topology-subscription-unresolved", "in the variable subscriptionID")
	awaitDenial(t, ns, clusterWith(t, size), "topology-subscription-unresolved", "which the Cluster does not set")

	wantSilence(t, ns.Apply(clusterWith(t, subscriptionVariable, size)))
	wantDenied(t, ns.Apply(clusterWith(t, subscriptionVariable, badSize)), "vm-size-invalid")
}

func TestBlankedKeyRollsMachinesWithoutEnd(t *testing.T) {
	t.Parallel()
	ns := mgmt.Namespace(t)
	ns.MustApply(withVariable(t, "sshPublicKey").String())
	faulty := clusterWith(t, subscriptionVariable, `{name: sshPublicKey, value: ""}`)
	awaitDenial(t, ns, faulty, "topology-endless-rollout", "in the variable sshPublicKey")

	// What the denial prevents. The control plane's template, whose key no patch writes, shows that nothing else rolls.
	applyUnjudged(ns, decode(t, faulty))
	defer mergePatch(ns, "cluster/shop", `spec: {paused: true}`)
	cluster.Eventually(t, "the workers to be rolled three times", func() error {
		if deployments := stored(t, ns, "machinedeployments"); len(deployments) == 0 || deployments[0].GetGeneration() <= 3 {
			return fmt.Errorf("the MachineDeployments are:\n%s", deployments)
		}
		return nil
	})
	if got := field(ns, "kubeadmcontrolplanes", ".items[0].metadata.generation"); got != "1" {
		t.Errorf("the control plane is at generation %s, want 1", got)
	}
	// The fault is old by now, so it blocks no other change.
	wantSilence(t, mergePatch(ns, "cluster/shop", `metadata: {labels: {team: shop}}`))
}

// check --base rests on this.
func TestOnlyAServerSideApplyLeavesAClusterItsEarlierDefault(t *testing.T) {
	t.Parallel()
	for flag, want := range map[string]string{"--server-side=true": "Standard_D4s_v5", "--server-side=false": "Standard_D8s_v5"} {
		ns := mgmt.Namespace(t)
		for _, size := range []string{"Standard_D4s_v5", "Standard_D8s_v5"} {
			class := withVariable(t, "vmSize")
			variables := class.only("ClusterClass")[0].Object["spec"].(map[string]any)["variables"].([]any)
			variables[len(variables)-1].(map[string]any)["schema"] = map[string]any{"openAPIV3Schema": map[string]any{"type": "string", "default": size}}
			applyUnjudged(ns, class)
			probe := strings.Replace(clusterWith(t, subscriptionVariable), "shop", "probe", 1)
			cluster.Eventually(t, "a new Cluster to get the default", func() error {
				if result := ns.Apply(probe, "--dry-run=server", "--output=json"); !strings.Contains(result.Stdout, size) {
					return fmt.Errorf("got: %s%s", result.Stdout, result.Stderr)
				}
				return nil
			})
			ns.MustApply(clusterWith(t, subscriptionVariable), flag)
		}
		if got := field(ns, "cluster/shop", `.spec.topology.variables[?(@.name=="vmSize")].value`); got != want {
			t.Errorf("%s: the stored size is %q, want %q", flag, got, want)
		}
	}
}
