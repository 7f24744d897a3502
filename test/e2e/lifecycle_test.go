package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/cluster"
)

const goodImage = "/subscriptions/" + subscription + "/resourceGroups/images/providers/Microsoft.Compute/images/ubuntu"

// faulty returns a cluster that makes all three headline mistakes.
func faulty(t *testing.T) objects {
	return withPool(t).noCNI().noSubscription().workerImage("ubuntu").
		patch("AzureMachinePool", `spec: {template: {image: {id: ubuntu}}}`)
}

func TestInstalledOverAFaultyCluster(t *testing.T) {
	ns := mgmt.Namespace(t)
	must(t, guard.Unregister())
	result := ns.Apply(faulty(t).String())
	must(t, errors.Join(guard.Register(), result.Err))
	provision(t, ns)
	t.Parallel()
	awaitWorkers(t, ns, 1)

	t.Log("re-apply, label, scale, pause")
	ns.MustApply(faulty(t).String())
	ns.MustKubectl("label", "clusters,azureclusters,azuremachinetemplates,azuremachinepools,azuremachines,machines,machinedeployments", "--all", "team=shop")
	must(t, mergePatch(ns, "machinepool/shop-pool", `spec: {replicas: 3}`).Err)
	must(t, mergePatch(ns, "machinedeployment/shop-workers", `spec: {replicas: 2}`).Err)
	awaitWorkers(t, ns, 2)
	ns.MustKubectl("scale", "machinedeployment/shop-workers", "--replicas=1")
	awaitWorkers(t, ns, 1)
	must(t, mergePatch(ns, "cluster/shop", `spec: {paused: true}`).Err)
	must(t, mergePatch(ns, "cluster/shop", `spec: {paused: false}`).Err)

	t.Log("one fault cannot be swapped for another")
	wantDenied(t, mergePatch(ns, "azuremachinepool/shop-pool", `spec: {template: {image: {id: debian}}}`), "image-ref-malformed")
	wantDenied(t, ns.Apply(correct(t).workerImage("ubuntu").only("AzureMachineTemplate/shop-workers").
		patch("AzureMachineTemplate", `metadata: {name: copy}`).String()), "image-ref-malformed")

	t.Log("repair, one fault at a time")
	must(t, mergePatch(ns, "azuremachinepool/shop-pool", `spec: {template: {image: {id: `+goodImage+`}}}`).Err)
	ns.MustApply(correct(t).only("AzureMachineTemplate/shop-workers").patch("AzureMachineTemplate", `metadata: {name: mended}`).String())
	must(t, mergePatch(ns, "machinedeployment/shop-workers", `spec: {template: {spec: {infrastructureRef: {name: mended}}}}`).Err)
	ns.MustKubectl("label", "cluster/shop", "cni=calico")
	cluster.Eventually(t, "a machine from the mended template", func() error {
		return hasMachineFrom(t, ns, "mended")
	})

	t.Log("delete")
	if !mgmt.ControllerManager {
		t.Skip("the rest needs kube-controller-manager, which envtest's bundle lacks")
	}
	ns.MustKubectl("delete", "cluster/shop", "--timeout="+cluster.Patience.String())
	ns.MustKubectl("delete", "namespace", ns.Name, "--wait=false")
	cluster.Eventually(t, "the namespace to go away", func() error {
		namespace := &corev1.Namespace{}
		if err := mgmt.Client.Get(t.Context(), client.ObjectKey{Name: ns.Name}, namespace); !apierrors.IsNotFound(err) {
			return errors.Join(fmt.Errorf("it is still there: %v", namespace.Status.Conditions), err)
		}
		return nil
	})
}

func hasMachineFrom(t *testing.T, ns *cluster.Namespace, template string) error {
	machines, err := list(t.Context(), ns.Name, "infrastructure.cluster.x-k8s.io/v1beta1", "AzureMachine")
	if err == nil && !slices.ContainsFunc(machines, func(m cluster.Object) bool {
		return m.GetAnnotations()["cluster.x-k8s.io/cloned-from-name"] == template
	}) {
		err = fmt.Errorf("none of %d AzureMachines was cloned from %s", len(machines), template)
	}
	return err
}

func TestControllersCloneAFaultyTemplateWithGuardUpAndDown(t *testing.T) {
	ns := mgmt.Namespace(t)
	applyUnjudged(ns, correct(t).workerImage("ubuntu"))
	provision(t, ns)
	first := awaitWorkers(t, ns, 1)[0]

	stopGuard(t)
	ns.MustKubectl("delete", "machine", first, "--wait=false")
	ns.MustKubectl("scale", "machinedeployment/shop-workers", "--replicas=2")
	for _, worker := range awaitWorkers(t, ns, 2) {
		if image := field(ns, "azuremachine/"+worker, ".spec.image.id"); worker == first || image != "ubuntu" {
			t.Errorf("worker %s has image %q; want a successor of %s with the template's faulty image", worker, image, first)
		}
	}
}

// stopGuard kills capz-guard until the test ends. The test must not be parallel.
func stopGuard(t *testing.T) {
	t.Helper()
	guard.Kill()
	t.Cleanup(func() { must(t, errors.Join(guard.Start(), guard.Register())) })
}

func TestWhileGuardIsDown(t *testing.T) {
	ns := mgmt.Namespace(t)
	held := correct(t).only("AzureCluster").patch("AzureCluster", `metadata: {finalizers: [example.com/hold]}`)
	ns.MustApply(slices.Concat(shared(t), held, correct(t).only("AzureMachineTemplate")).String())
	stopGuard(t)

	result := ns.Kubectl("label", "azurecluster/shop", "team=shop")
	if result.Err == nil || !strings.Contains(result.Stderr, "capz-guard.dev") {
		t.Fatalf("a person's change should fail for want of capz-guard, got: %s", result.Stderr)
	}

	t.Log("nothing else is held up")
	ns.MustKubectl("create", "secret", "generic", "plain")
	ns.MustKubectl("create", "configmap", "plain")
	ns.MustKubectl("run", "plain", "--image=plain")
	must(t, mergePatch(ns, "azurecluster/shop", `status: {ready: true}`, "--subresource=status").Err)
	ns.MustKubectl("delete", "azuremachinetemplate/shop-workers", "azureclusteridentity/azure", "azurecluster/shop", "--wait=false")
	must(t, mergePatch(ns, "azurecluster/shop", `metadata: {finalizers: null}`).Err)
	if left := stored(t, ns, "azureclusters"); len(left) != 0 {
		t.Errorf("still stored: %s", left)
	}
}

func TestTerminatingObjectTakesAnyUpdate(t *testing.T) {
	t.Parallel()
	ns := mgmt.Namespace(t)
	ns.MustApply(withPool(t).only("AzureMachinePool").patch("AzureMachinePool", `metadata: {finalizers: [example.com/hold]}`).String())
	const fault = `spec: {template: {image: {id: ubuntu}}}`
	wantDenied(t, mergePatch(ns, "azuremachinepool/shop-pool", fault), "image-ref-malformed")
	ns.MustKubectl("delete", "azuremachinepool/shop-pool", "--wait=false")
	wantSilence(t, mergePatch(ns, "azuremachinepool/shop-pool", fault))
	wantSilence(t, mergePatch(ns, "azuremachinepool/shop-pool", `metadata: {finalizers: null}`))
}

func TestDeletionIsNeverDenied(t *testing.T) {
	t.Parallel()
	ns := mgmt.Namespace(t)
	configureRules(t, ns, `{credential-in-use: {action: deny}, template-in-use: {action: deny}}`)
	ns.MustApply(correct(t).String())
	for object, rule := range map[string]string{"azureclusteridentity/azure": "credential-in-use", "azuremachinetemplate/shop-workers": "template-in-use"} {
		cluster.Eventually(t, "a warning about "+object, func() error {
			result := ns.MustKubectl("delete", object, "--dry-run=server")
			return expect("warn", rule, result.Warnings, nil)
		})
		wantWarned(t, ns.Kubectl("delete", object), rule)
	}
}
