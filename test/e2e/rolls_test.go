package e2e

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/test/cluster"
)

// rolled says whose machines a change replaces.
type rolled struct{ plane, workers bool }

// edit is one change. The next starts from its result, unless it is undone.
type edit struct {
	name   string
	change func(objects) objects
	undo   bool
}

func patching(name, patch string) func(objects) objects {
	return func(m objects) objects { return m.patch(name, patch) }
}

// rotating adds a copy of a template under another name, with a patch, and then patches its user.
func rotating(template, name, patch, user, use string) func(objects) objects {
	return func(m objects) objects {
		copied := m.only(template).patch(template, patch).patch(template, "metadata: {name: "+name+"}")
		return append(copied, m.patch(user, use)...)
	}
}

func TestMachinesAreReplacedExactlyWhenCheckSaysRoll(t *testing.T) {
	t.Parallel()
	const (
		plane, workers = "KubeadmControlPlane", "MachineDeployment"
		bigger         = `spec: {template: {spec: {vmSize: Standard_D8s_v5}}}`
		command        = `spec: {template: {spec: {preKubeadmCommands: [%s]}}}`
	)
	t.Run("plain", func(t *testing.T) {
		t.Parallel()
		compareRolls(t, correct(t).withSSHKeys(), []edit{
			{"a label for the machines", patching(workers, `spec: {template: {metadata: {labels: {team: web}}}}`), false},
			{"a drain timeout", patching(workers, `spec: {template: {spec: {deletion: {nodeDrainTimeoutSeconds: 5}}}}`), false},
			{"a bootstrap edited in place", patching("KubeadmConfigTemplate", fmt.Sprintf(command, "date")), false},
			{"the workers' version", patching(workers, `spec: {template: {spec: {version: v1.34.2}}}`), false},
			{"a failure domain", patching(workers, `spec: {template: {spec: {failureDomain: "1"}}}`), false},
			{"the same template under another name", rotating("AzureMachineTemplate/shop-workers", "next", `{}`,
				workers, `spec: {template: {spec: {infrastructureRef: {name: next}}}}`), false},
			{"CoreDNS", patching(plane, `spec: {kubeadmConfigSpec: {clusterConfiguration: {dns: {imageRepository: example.com}}}}`), false},
			{"a default spelt out", patching(plane, `spec: {kubeadmConfigSpec: {format: cloud-config}}`), false},
			{"the control plane's drain timeout", patching(plane, `spec: {machineTemplate: {spec: {deletion: {nodeDrainTimeoutSeconds: 5}}}}`), false},
			{"the init settings alone", patching(plane, `spec: {kubeadmConfigSpec: {initConfiguration: {nodeRegistration: {name: first}}}}`), false},
			{"a command of the control plane", patching(plane, `spec: {kubeadmConfigSpec: {preKubeadmCommands: [date]}}`), true},
			{"the control plane's template", rotating("AzureMachineTemplate/shop-control-plane", "plane-next", bigger,
				plane, `spec: {machineTemplate: {spec: {infrastructureRef: {name: plane-next}}}}`), true},
			{"the control plane's version", patching(plane, `spec: {version: v1.34.4}`), false},
		})
	})
	t.Run("class", func(t *testing.T) {
		t.Parallel()
		group := func(fields string) string {
			return `spec: {topology: {workers: {machineDeployments: [{class: worker, name: workers, replicas: 1, ` + fields + `}]}}}`
		}
		class := func(infrastructure, bootstrap string) string {
			return `spec: {workers: {machineDeployments: [{class: worker,
				infrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: ` + infrastructure + `}},
				bootstrap: {templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: ` + bootstrap + `}}}]}}`
		}
		const vm, noKey = "AzureMachineTemplate/small", `spec: {template: {spec: {sshPublicKey: null}}}`
		compareRolls(t, append(shared(t), load(t, "testdata/class.yaml")...).withSSHKeys(), []edit{
			{"a label for the machines", patching("Cluster", group(`metadata: {labels: {team: web}}`)), false},
			{"the same template under another name", rotating(vm, "same", `{}`, "ClusterClass", class("same", "small")), false},
			{"another size", rotating(vm, "big", bigger, "ClusterClass", class("big", "small")), false},
			{"a bootstrap edited in place", patching("KubeadmConfigTemplate", fmt.Sprintf(command, "date")), false},
			{"its default spelt out", patching("KubeadmConfigTemplate", `spec: {template: {spec: {format: cloud-config}}}`), false},
			{"a failure domain", patching("Cluster", group(`failureDomain: "1"`)), false},
			{"a template with no key", rotating(vm, "keyless", noKey, "ClusterClass", class("keyless", "small")), false},
			{"the same with no key, under another name", rotating(vm, "keyless-2", noKey, "ClusterClass", class("keyless-2", "small")), false},
			{"the control plane's command", rotating("KubeadmControlPlaneTemplate/small", "dated", `spec: {template: {spec: {kubeadmConfigSpec: {preKubeadmCommands: [date]}}}}`,
				"ClusterClass", `spec: {controlPlane: {templateRef: {name: dated}}}`), false},
		})
	})
}

// compareRolls makes each change to a running cluster, and holds what the controllers do against what check --base said.
func compareRolls(t *testing.T, m objects, edits []edit) {
	ns := mgmt.Namespace(t)
	applyUnjudged(ns, m)
	provision(t, ns)
	awaitWorkers(t, ns, 1)
	// The stand-in cluster looks initialised from the start, so its first machine has been given the settings to join too.
	first := ns.MustKubectl("get", "kubeadmconfigs", "--selector=cluster.x-k8s.io/control-plane", "--output=name").Stdout
	must(t, mergePatch(ns, strings.TrimSpace(first), `spec: {joinConfiguration: null}`, "--as=system:serviceaccount:capi-system:capi-manager", "--as-group=system:masters").Err)
	var machineSet string
	cluster.Eventually(t, "the control plane to be up to date", func() (err error) {
		ns.MustKubectl("annotate", "kubeadmcontrolplanes", "--all", "--overwrite", "nudge="+rand.Text())
		rolling := false
		if machineSet, rolling = reconciled(t, ns, m); rolling {
			err = errors.New("it is rolling")
		}
		return err
	})
	outcomes := map[rolled]bool{}
	for _, e := range edits {
		changed := e.change(m)
		said := saidToRoll(t, m, changed)
		next, rolling := reconciled(t, ns, changed)
		if did := (rolled{plane: rolling, workers: next != machineSet}); did != said {
			t.Errorf("%s: check said %+v, and the controllers did %+v", e.name, said, did)
		}
		outcomes[said], machineSet = true, next
		if e.undo {
			reconciled(t, ns, m)
		} else if m = changed; rolling && e.name != edits[len(edits)-1].name {
			t.Fatalf("%s has left the control plane rolling, which would hide the next change", e.name)
		}
	}
	if len(outcomes) < 3 {
		t.Errorf("the changes had only the outcomes %v", outcomes)
	}
}

func saidToRoll(t *testing.T, before, after objects) (said rolled) {
	t.Helper()
	base := filepath.Join(t.TempDir(), "before.yaml")
	must(t, os.WriteFile(base, []byte(before.String()), 0o600))
	result := mgmt.Run(after.String(), value(mgmt.Binary()), "check", "-", "--base", base, "-o", "json")
	var out struct{ Effects []report.Effect }
	if err := json.Unmarshal([]byte(result.Stdout), &out); err != nil || result.Err != nil {
		t.Fatalf("check --base: %v %v\n%s%s", err, result.Err, result.Stdout, result.Stderr)
	}
	for _, e := range out.Effects {
		ofPlane := e.Object.Kind == "KubeadmControlPlane" || strings.HasPrefix(e.Reason, "the control plane")
		said.plane = said.plane || e.Effect == report.Roll && ofPlane
		said.workers = said.workers || e.Effect == report.Roll && !ofPlane
	}
	return said
}

// reconciled applies a manifest, and waits until the controllers have acted on it. It returns the name of the
// workers' current MachineSet, and whether the control plane is replacing its machine.
func reconciled(t *testing.T, ns *cluster.Namespace, m objects) (machineSet string, rolling bool) {
	t.Helper()
	await := func(resource, condition string) (found objects) {
		cluster.Eventually(t, "the controller of "+resource, func() error {
			found = stored(t, ns, resource)
			if i := slices.IndexFunc(found, func(o *cluster.Object) bool { return conditionOf(o, condition) == "" }); i >= 0 {
				return fmt.Errorf("%s is not reconciled", ref(found[i]))
			}
			return nil
		})
		return found
	}
	applyUnjudged(ns, m.without("Cluster"))
	if len(m.only("ClusterClass")) > 0 {
		await("clusterclasses", "VariablesReady")
		// A change to a class leaves the Cluster's generation alone, so this one shows when that has been reconciled.
		generation := field(ns, "cluster/shop", ".metadata.generation")
		applyUnjudged(ns, m.only("Cluster").patch("Cluster", `spec: {topology: {controlPlane: {metadata: {annotations: {round: "`+generation+`"}}}}}`))
		await("clusters", "TopologyReconciled")
	}
	rolling = conditionOf(await("kubeadmcontrolplanes", "RollingOut")[0], "RollingOut") == "True"
	cluster.Eventually(t, "a MachineSet with the workers' template, be it new or updated in place", func() error {
		want, _, _ := unstructured.NestedMap(await("machinedeployments", "RollingOut")[0].Object, "spec", "template", "spec")
		for _, set := range stored(t, ns, "machinesets") {
			if got, _, _ := unstructured.NestedMap(set.Object, "spec", "template", "spec"); reflect.DeepEqual(got, want) {
				machineSet = set.GetName()
				return nil
			}
		}
		return errors.New("there is none")
	})
	return machineSet, rolling
}

// conditionOf returns the status of a condition that is up to date, or "".
func conditionOf(o *cluster.Object, name string) string {
	conditions, _, _ := unstructured.NestedSlice(o.Object, "status", "conditions")
	for _, item := range conditions {
		if c := item.(map[string]any); c["type"] == name && fmt.Sprint(c["observedGeneration"]) == fmt.Sprint(o.GetGeneration()) {
			return c["status"].(string)
		}
	}
	return ""
}
