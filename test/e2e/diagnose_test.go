package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/internal/diagnose"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/test/cluster"
)

// diagnosis runs the command as if some time had passed, and returns the causes as "rule on Kind", and all that it printed.
func diagnosis(ns *cluster.Namespace, later time.Duration, flags ...string) (causes []string, output string) {
	args := []string{"diagnose", "shop", "-n", ns.Name, "-o", "json", "--now", time.Now().Add(later).Format(time.RFC3339)}
	result := mgmt.Run("", value(mgmt.Binary()), append(args, flags...)...)
	var report diagnose.Report
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || report.Stuck() != (result.Err != nil) {
		return []string{"a failure"}, result.Stdout + result.Stderr
	}
	for _, cause := range report.Clusters[0].Causes {
		causes = append(causes, cause.Rule+" on "+cause.Object.Kind)
	}
	return causes, result.Stdout
}

func awaitCause(t *testing.T, ns *cluster.Namespace, later time.Duration, want string, flags ...string) (output string) {
	t.Helper()
	cluster.Eventually(t, want, func() error {
		var causes []string
		if causes, output = diagnosis(ns, later, flags...); !slices.Contains(causes, want) {
			return fmt.Errorf("the diagnosis is %s", output)
		}
		return nil
	})
	return output
}

func wantText(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("want %q in:\n%s", phrase, text)
		}
	}
}

func TestDiagnose(t *testing.T) {
	t.Parallel()
	ns := mgmt.Namespace(t)
	manifest := correct(t).withSSHKeys()
	applyUnjudged(ns, manifest.without("AzureMachineTemplate/shop-workers"))
	provision(t, ns)

	t.Log("a missing template")
	wantText(t, awaitCause(t, ns, 6*time.Minute, "object-missing on MachineDeployment"), "AzureMachineTemplate does not exist", `"rule": "dangling-ref"`)
	applyUnjudged(ns, manifest.only("AzureMachineTemplate/shop-workers"))
	// A MachineDeployment does not watch its templates.
	ns.MustKubectl("label", "machinedeployment/shop-workers", "template=there")

	t.Log("a rollout, which stays at its first step since the stand-in's Nodes never count as available")
	old := awaitWorkers(t, ns, 1)[0]
	must(t, mergePatch(ns, "machinedeployment/shop-workers", `spec: {template: {spec: {failureDomain: "2"}}}`).Err)
	young := slices.DeleteFunc(awaitWorkers(t, ns, 2), func(name string) bool { return name == old })[0]
	ns.MustKubectl("wait", "cluster/shop", "--for=condition=RollingOut", "--timeout="+cluster.Patience.String())
	if causes, output := diagnosis(ns, 0, "--workload-kubeconfig", mgmt.Kubeconfig); causes != nil || !strings.Contains(output, `"verdict": "waiting"`) {
		t.Errorf("a cluster in mid-rollout got %s", output)
	}

	t.Log("a deletion that a hook holds")
	const hook = "pre-drain.delete.hook.machine.cluster.x-k8s.io/backup"
	ns.MustKubectl("annotate", "machine", old, hook+"=backup")
	ns.MustKubectl("delete", "machine", old, "--wait=false")
	cluster.Eventually(t, "the controller to meet the hook", func() error {
		if causes, output := diagnosis(ns, 31*time.Minute); !slices.Contains(causes, "deletion-blocked on Machine") || !strings.Contains(output, hook) {
			return fmt.Errorf("the diagnosis is %s", output)
		}
		return nil
	})

	t.Log("a Node without a CNI")
	node := field(ns, "machine/"+young, ".status.nodeRef.name")
	ns.MustKubectl("patch", "node", node, "--subresource=status", "--patch",
		toJSON(`status: {conditions: [{type: Ready, status: "False", reason: KubeletNotReady, message: "reason:NetworkPluginNotReady"}]}`))
	awaitCause(t, ns, 11*time.Minute, "cni-not-ready on Machine")
	saved := t.TempDir() + "/dump.yaml"
	awaitCause(t, ns, 11*time.Minute, "cni-not-ready on Node", "--workload-kubeconfig", mgmt.Kubeconfig, "--save", saved)
	awaitCause(t, ns, 11*time.Minute, "cni-not-ready on Node", "--from", saved)

	t.Log("a reader who may list only Clusters")
	ns.MustKubectl("create", "serviceaccount", "reader")
	ns.MustKubectl("create", "role", "reader", "--verb=list", "--resource=clusters")
	ns.MustKubectl("create", "rolebinding", "reader", "--role=reader", "--serviceaccount="+ns.Name+":reader")
	must(t, mergePatch(ns, "cluster/shop", `spec: {paused: true}`).Err)
	output := awaitCause(t, ns, 0, "paused on Cluster", "--kubeconfig", value(mgmt.ServiceAccountKubeconfig(ns.Name, "reader")))
	wantText(t, output, "you may not list", "machines.cluster.x-k8s.io", "the AzureCluster of a Cluster")
}

// The monitor runs here, under capz-guard's service account, so that its clock can be ahead. It has a custom cause that always fails.
func TestStuckClusterHasAnEventUntilItIsMended(t *testing.T) {
	t.Parallel()
	ns := mgmt.Namespace(t)
	applyUnjudged(ns, correct(t).only("Cluster"))
	config := value(clientcmd.BuildConfigFromFlags("", value(mgmt.ServiceAccountKubeconfig(cluster.GuardNamespace, "capz-guard"))))
	failing := value(policy.Compile(policy.Sources{"failing.rego": []byte("# METADATA\n# title: Failing\npackage causes.failing\nfindings contains 1")}))
	e := value(engine.New(&settings.Settings{}, engine.Options{}, failing))
	monitor := value(diagnose.NewMonitor(config, diagnose.MonitorOptions{
		Engine: func() *engine.Engine { return e }, Interval: time.Second, Namespace: ns.Name,
		Now: func() time.Time { return time.Now().Add(6 * time.Minute) },
	}))
	lead := func() (stop func()) {
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		t.Cleanup(running.Wait)
		running.Go(func() { _ = monitor.Start(ctx) }) // it has no error to return
		return func() { cancel(); running.Wait() }
	}
	await := func(want ...string) {
		t.Helper()
		cluster.Eventually(t, fmt.Sprint("the Events and series of ", want), func() error {
			var events corev1.EventList
			must(t, mgmt.Client.List(t.Context(), &events, client.InNamespace(ns.Name), client.MatchingFields{"reason": "ClusterStuck"}))
			var got []string
			for _, event := range events.Items {
				got = append(got, strings.Fields(event.Message)[0])
			}
			if series := testutil.CollectAndCount(monitor.Metric()); !slices.Equal(got, want) || series != len(want) {
				return fmt.Errorf("the Events are %q, and there are %d series", got, series)
			}
			return nil
		})
	}
	stop := lead()
	await("[object-missing]")
	wantText(t, ns.MustKubectl("describe", "cluster/shop").Stdout, "ClusterStuck", "does not exist")

	t.Log("the next leader takes over what this one wrote")
	stop()
	must(t, mergePatch(ns, "cluster/shop", `spec: {paused: true}`).Err)
	lead()
	await("[paused]")

	must(t, mergePatch(ns, "cluster/shop", `spec: {paused: false}`).Err)
	applyUnjudged(ns, correct(t).withSSHKeys())
	provision(t, ns)
	await()
}
