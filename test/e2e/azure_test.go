package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/cluster"
)

// provision stands in for Azure, for the cluster shop: it reports the AzureCluster ready and,
// until the test ends, gives each AzureMachine a Node. It writes as CAPZ's service account. The
// test's own API server plays the workload cluster.
func provision(t *testing.T, ns *cluster.Namespace) {
	t.Helper()
	ctx := t.Context()
	kubeconfig, err := os.ReadFile(mgmt.Kubeconfig)
	must(t, err)
	azureJSON := map[string][]byte{"control-plane-azure.json": []byte("{}"), "worker-node-azure.json": []byte("{}")}
	for name, data := range map[string]map[string][]byte{
		"shop-kubeconfig": {"value": kubeconfig}, "shop-control-plane-azure-json": azureJSON, "shop-workers-azure-json": azureJSON,
	} {
		meta := metav1.ObjectMeta{Namespace: ns.Name, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: "shop"}}
		must(t, mgmt.Client.Create(ctx, &corev1.Secret{ObjectMeta: meta, Data: data}))
	}
	kubeadmConfig := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "kubeadm-config"}}
	must(t, client.IgnoreAlreadyExists(mgmt.Client.Create(ctx, kubeadmConfig)))

	path, err := mgmt.ServiceAccountKubeconfig("capz-system", "capz-manager")
	must(t, err)
	capz := value(client.New(value(clientcmd.BuildConfigFromFlags("", path)), client.Options{}))
	var azureCluster *cluster.Object
	cluster.Eventually(t, "the AzureCluster, which a class makes", func() error {
		found, err := list(ctx, ns.Name, infrav1.GroupVersion.String(), infrav1.AzureClusterKind)
		if len(found) == 0 {
			return errors.Join(err, errors.New("there is none"))
		}
		azureCluster = &found[0]
		return nil
	})
	endpoint := value(url.Parse(mgmt.Config.Host))
	must(t, markReady(ctx, capz, azureCluster, fmt.Sprintf(`controlPlaneEndpoint: {host: %s, port: %s}`, endpoint.Hostname(), endpoint.Port())))

	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if err := bootMachines(ctx, capz, ns.Name); client.IgnoreNotFound(err) != nil && ctx.Err() == nil {
				t.Log("booting machines, to be tried again:", err)
			}
		}, 300*time.Millisecond)
	})
}

func markReady(ctx context.Context, capz client.Client, o *cluster.Object, spec string) error {
	if err := capz.Patch(ctx, o, client.RawPatch(types.MergePatchType, []byte(toJSON("spec: {"+spec+"}")))); err != nil {
		return err
	}
	return capz.Status().Patch(ctx, o, client.RawPatch(types.MergePatchType, []byte(`{"status":{"ready":true}}`)))
}

func list(ctx context.Context, namespace, apiVersion, kind string) ([]cluster.Object, error) {
	found := &unstructured.UnstructuredList{}
	found.SetAPIVersion(apiVersion)
	found.SetKind(kind + "List")
	err := mgmt.Client.List(ctx, found, client.InNamespace(namespace))
	return found.Items, err
}

// bootMachines gives a Node to each Machine that has its bootstrap data.
func bootMachines(ctx context.Context, capz client.Client, namespace string) error {
	machines, err := list(ctx, namespace, clusterv1.GroupVersion.String(), "Machine")
	for _, machine := range machines {
		data, _, _ := unstructured.NestedString(machine.Object, "spec", "bootstrap", "dataSecretName")
		if booted, _, _ := unstructured.NestedBool(machine.Object, "status", "initialization", "infrastructureProvisioned"); booted || data == "" {
			continue
		}
		azureMachine := &cluster.Object{}
		azureMachine.SetGroupVersionKind(infrav1.GroupVersion.WithKind(infrav1.AzureMachineKind))
		azureMachine.SetNamespace(namespace)
		azureMachine.SetName(machine.GetName())
		name := string(machine.GetUID())
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{ProviderID: "azure:///" + name}}
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		err = errors.Join(err, client.IgnoreAlreadyExists(mgmt.Client.Create(ctx, node)),
			markReady(ctx, capz, azureMachine, fmt.Sprintf("providerID: %q", node.Spec.ProviderID)))
	}
	return err
}

// awaitWorkers waits until the cluster has n workers and every Machine runs, and returns the workers' names.
func awaitWorkers(t *testing.T, ns *cluster.Namespace, n int) (workers []string) {
	t.Helper()
	cluster.Eventually(t, fmt.Sprintf("%d running workers", n), func() error {
		machines, err := list(t.Context(), ns.Name, clusterv1.GroupVersion.String(), "Machine")
		workers = nil
		for _, machine := range machines {
			if phase, _, _ := unstructured.NestedString(machine.Object, "status", "phase"); phase != string(clusterv1.MachinePhaseRunning) {
				return fmt.Errorf("%s is in phase %q", ref(&machine), phase)
			}
			if machine.GetLabels()[clusterv1.MachineDeploymentNameLabel] != "" {
				workers = append(workers, machine.GetName())
			}
		}
		if err == nil && (len(workers) != n || len(machines) != n+1) {
			err = fmt.Errorf("there are %d machines, and the workers are %q", len(machines), workers)
		}
		return err
	})
	return workers
}
