package e2e

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capz-guard/capz-guard/test/cluster"
)

// intent returns what is meant to survive a move or a re-apply, by object.
func intent(m objects) map[string]any {
	all := map[string]any{}
	for _, o := range m {
		all[ref(o)] = map[string]any{"spec": o.Object["spec"], "labels": o.GetLabels(), "annotations": o.GetAnnotations()}
	}
	return all
}

func TestFaultyProtectedClusterArrivesUnchangedByClusterctlMove(t *testing.T) {
	t.Parallel()
	source := mgmt.Namespace(t)
	manifest := faulty(t).patch("AzureClusterIdentity", `spec: {type: ServicePrincipal, clientSecret: {name: azure}}`).patch("Cluster", protect)
	applyUnjudged(source, manifest)
	provision(t, source)

	// The target would fill three of the faults and refuse the others, if a person applied them.
	other := secondCluster(t, cluster.Options{},
		"rules:\n  subscription-id-missing: {params: {default: "+subscription+"}}\n  cni-missing: {params: {addLabels: {cni: calico}}}\n")
	control := other.Namespace(t).Apply(manifest.String(), "--dry-run=server")
	wantDenied(t, control, "image-ref-malformed")
	must(t, expect("warn", "subscription-id-missing", control.Warnings, nil))

	clusterctl, err := mgmt.Upstream("clusterctl")
	must(t, err)
	awaitWorkers(t, source, 1)
	source.MustKubectl("wait", "cluster/shop", "--for=condition=ControlPlaneInitialized", "--timeout="+cluster.Patience.String())
	const resources = "clusters,azureclusters,azureclusteridentities,kubeadmcontrolplanes,machinedeployments,machinesets,machines," +
		"azuremachines,azuremachinetemplates,kubeadmconfigtemplates,machinepools,azuremachinepools"
	before := stored(t, source, resources)

	must(t, mgmt.Run("", clusterctl, "move", "--namespace", source.Name, "--to-kubeconfig", other.Kubeconfig).Err)

	if left := stored(t, source, "clusters,azureclusters,machines"); len(left) != 0 {
		t.Errorf("left behind:\n%s", left)
	}
	if diff := cmp.Diff(intent(before), intent(stored(t, other.In(t, source.Name), resources))); diff != "" {
		t.Errorf("the move changed the cluster (-source +target):\n%s", diff)
	}
}

func TestVeleroRestoreIsWarnedOfAndNotPatched(t *testing.T) {
	t.Parallel()
	ns := mgmt.Namespace(t)
	configureRules(t, ns, fillSubscription)
	restored := faulty(t).only("Cluster", "AzureCluster", "AzureMachinePool")
	for _, o := range restored {
		restored = restored.patch(ref(o), `metadata: {labels: {velero.io/restore-name: nightly}}`)
	}
	result := ns.Apply(restored.String())
	for _, rule := range []string{"cni-missing", "subscription-id-missing", "image-ref-malformed"} {
		wantWarned(t, result, rule)
	}
	if got := field(ns, "azurecluster/shop", ".spec.subscriptionID"); got != "" {
		t.Errorf("the restored object was filled with %q", got)
	}

	t.Log("the label stays, and counts on CREATE only")
	wantDenied(t, mergePatch(ns, "azuremachinepool/shop-pool", `spec: {template: {image: {id: debian}}}`), "image-ref-malformed")
}

func TestStrictRuleIgnoresMoveAndRestoreMarkers(t *testing.T) {
	t.Parallel()
	ns := mgmt.Namespace(t)
	configureRules(t, ns, `{image-not-allowed: {params: {allowed: ["/subscriptions/*/galleries/golden/*"]}}}`)
	template := correct(t).workerImage(goodImage).only("AzureMachineTemplate/shop-workers")
	wantDenied(t, ns.Apply(template.patch("AzureMachineTemplate", `metadata: {labels: {velero.io/restore-name: nightly}}`).String()), "image-not-allowed")
	wantDenied(t, ns.Apply(template.String(), "--field-manager=clusterctl"), "image-not-allowed")
}

func TestMerelyPausedClusterIsJudged(t *testing.T) {
	t.Parallel()
	wantDenied(t, mgmt.Namespace(t).Apply(correct(t).noCNI().only("Cluster").patch("Cluster", `spec: {paused: true}`).String()), "cni-missing")
}
