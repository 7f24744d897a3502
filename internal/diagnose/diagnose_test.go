package diagnose

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/capz-guard/capz-guard/internal/policy"
)

const (
	worker  = "AzureMachine/workers-a"
	noCNI   = "NodeReady=False NodeNotReady 30 NetworkPluginNotReady"
	lost    = "RemoteConnectionProbe=False ProbeFailed 30 probe last succeeded at noon"
	started = "ControlPlaneInitialized=True Initialized 1000"
	leaving = "metadata: {deletionTimestamp: @%d, finalizers: [cluster.x-k8s.io/own]}"
)

type scenario struct {
	dump dump
	want string
}

func scenarios() map[string]scenario {
	healthy, aks := load("healthy.yaml"), load("aks.yaml")
	quota, full := response("QuotaExceeded", "No."), response("AllocationFailed", "No.")
	refused := healthy.noNode("workers-a", 30).patch(worker, "status: {ready: false, vmState: null}").says(worker, "VMRunning=False Failed 29 "+quota)
	failed := healthy.noNode("workers-a", 30).patch(worker, "status: {vmState: Failed}")
	starting := healthy.without("MachinePool", "AzureMachinePool", "AzureMachinePoolMachine").noNode("plane-a", 3).noNode("workers-a", 3).
		patch("Cluster/shop", "{metadata: {creationTimestamp: @8}, status: {initialization: {controlPlaneInitialized: false}}}").
		says("Cluster/shop", "Available=False NotAvailable 8").says("KubeadmControlPlane/plane", "Initialized=False NotInitialized 8").
		patch(worker, "status: {ready: false, vmState: null}").says(worker, "VMRunning=False WaitingForBootstrapData 3")
	network := func(minutes int) dump {
		created := fmt.Sprintf("metadata: {creationTimestamp: @%d}", minutes)
		return starting.without("Machine", "AzureMachine", "KubeadmConfig").patch("Cluster/shop", created+"\nstatus: {initialization: null}").
			patch("AzureCluster/net", created+"\nstatus: {ready: false}").says("AzureCluster/net", "Ready=False Creating 1")
	}
	deleting := healthy.without("Machine", "AzureMachine", "KubeadmConfig", "MachineSet", "MachinePool", "AzureMachinePool", "AzureMachinePoolMachine", "KubeadmControlPlane").
		patch("Cluster/shop", fmt.Sprintf(leaving, 60)).patch("AzureCluster/net", fmt.Sprintf(leaving, 50)).says("Cluster/shop", started, lost)
	node := func(name, id string) string {
		const condition = `type: Ready, status: "False", message: NetworkPluginNotReady`
		return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s, creationTimestamp: @30}, spec: {providerID: "%s"}, status: {conditions: [{%s}]}}`, name, id, condition)
	}
	quoted := "Ready=False Failed 9 group failed to create or update. err: resource is not Ready: The scope(s) are locked"
	outage := strings.Replace(response("Odd", "No."), "409", "503", 1)
	held := "Ready=False OperationNotAllowed %d Another operation (Upgrading) is in progress"
	noIdentity := healthy.noNode("workers-a", 9).patch(worker, "status: null").
		add(`{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, metadata: {name: small, labels: {cluster.x-k8s.io/cluster-name: shop}}}`).
		event("AzureMachineTemplate/small", "Failed", 1, response("ResourceGroupNotFound", "Resource group 'ids' could not be found."))
	const noSecret = "DataSecretAvailable=False DataSecretGenerationFailed 9 secret not found: default/small-azure-json"
	invalid := func(first, second string) dump {
		return healthy.says("AzureMachine/plane-a", "VMRunning=False Failed 5 "+response("InvalidParameter", first)).
			says(worker, "VMRunning=False Failed 5 "+response("InvalidParameter", second))
	}
	const rolling = "RollingOut=True RollingOut 200"
	outdated := healthy.add(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {name: d, creationTimestamp: @999}, spec: {clusterName: shop}}`).
		says("MachineDeployment/d", rolling).says("Cluster/shop", started, rolling)
	stopped := aks.patch("MachinePool/pool", "spec: {providerIDList: [azure:///a]}").says("MachinePool/pool", "ReplicasReady=False WaitingForReplicasReady 90").
		add(`{apiVersion: v1, kind: Node, metadata: {name: a}, spec: {providerID: "azure:///a", taints: [{key: node.cloudprovider.kubernetes.io/shutdown}]}}`).
		says("Node/a", "Ready=Unknown NodeStatusUnknown 90")
	deallocated := stopped.patch("AzureManagedMachinePool/pool", "spec: {scaleDownMode: Deallocate}")
	growing := healthy.patch("MachinePool/pool", "spec: {replicas: 2}").says("AzureMachinePool/pool", "Ready=False Creating 1").
		event("AzureMachinePool/pool", "ReconcileError", 50, response("VMExtensionProvisioningError", "CAPZ.Linux.Bootstrapping"))
	return map[string]scenario{
		"healthy": {healthy, "healthy"},
		"AKS":     {aks, "healthy"},

		"a network that is being made":  {network(19), "waiting; its network on AzureCluster/net"},
		"a network that takes too long": {network(21), "unknown; its network on AzureCluster/net"},
		"an error without a code":       {network(21).says("ResourceGroup/group", "Ready=False Failed 21 odd"), "unknown; Azure to finish on ResourceGroup/group"},
		"a group that is being adopted": {
			network(1).says("ResourceGroup/group", "Ready=False AzureResourceNotFound 1 "+response("ResourceGroupNotFound", "No.")),
			"waiting; Azure to finish on ResourceGroup/group",
		},
		"a summary that progress has overtaken": {
			network(9).says("AzureCluster/net", "Ready=False Failed 8 AADSTS7000215", "NetworkInfrastructureReady=False Failed 8 AADSTS7000215", "VNetReady=False Creating 1"),
			"waiting; its network on AzureCluster/net",
		},
		"kubeadm init under way": {starting, "waiting; kubeadm init on KubeadmControlPlane/plane"},
		"no first Machine":       {starting.without("Machine", "AzureMachine"), "waiting; the control plane to start on KubeadmControlPlane/plane"},
		"a rollout": {
			healthy.noNode("workers-a", 4).says("Cluster/shop", started, "RollingOut=True RollingOut 200"), "waiting; its Node on Machine/workers-a",
		},
		"a rollout between two machines": {
			healthy.patch("Machine/workers-a", "metadata: {creationTimestamp: @9}").says("KubeadmControlPlane/plane", "RollingOut=True RollingOut 200"),
			"waiting; its machines to settle on KubeadmControlPlane/plane",
		},
		"a rollout that has stopped": {
			healthy.says("KubeadmControlPlane/plane", "RollingOut=True RollingOut 200"), "unknown; its machines to settle on KubeadmControlPlane/plane",
		},
		"an AKS upgrade": {
			aks.says("ManagedCluster/shop", "Ready=False Reconciling 45").says("AzureManagedControlPlane/shop", "Ready=False Updating 45"),
			"waiting; Azure to finish on ManagedCluster/shop",
		},
		"an AKS upgrade without end": {aks.says("ManagedCluster/shop", "Ready=False Reconciling 61"), "unknown; Azure to finish on ManagedCluster/shop"},

		"an error on a worker":       {refused, "stuck; quota-exceeded on " + worker},
		"the copy, without original": {refused.without("AzureMachine").says("Machine/workers-a", "InfrastructureReady=False Failed 29 "+quota), "stuck; quota-exceeded on Machine/workers-a"},
		"a copy that lags":           {healthy.says("Machine/workers-a", "InfrastructureReady=False Failed 29 "+quota), "healthy"},
		"no Machines in the dump":    {healthy.without("Machine").event(worker, "ReconcileError", 20, "VMExtensionProvisioningError: "+quota), "healthy"},
		"no Cluster in the dump":     {refused.without("Cluster"), "stuck; quota-exceeded on " + worker},
		"ASO before CAPZ": {
			healthy.says("AzureCluster/net", quoted).says("ResourceGroup/group", "Ready=False ScopeLocked 9 The scope(s) are locked"),
			"stuck; resource-locked on ResourceGroup/group",
		},
		"CAPZ without ASO": {healthy.says("AzureCluster/net", quoted).without("ResourceGroup"), "stuck; resource-locked on AzureCluster/net"},

		"an Event that is history":    {healthy.event(worker, "ReconcileError", 20, quota), "healthy"},
		"an Event before the VM came": {healthy.noNode("workers-a", 5).event(worker, "ReconcileError", 9, quota), "waiting; its Node on Machine/workers-a"},
		"the newer Event": {
			failed.event(worker, "ReconcileError", 25, quota).event(worker, "ReconcileError", 20, full), "stuck; allocation-failed on " + worker,
		},
		"a vaguer Event after it": {
			failed.event(worker, "ReconcileError", 25, full).event(worker, "ReconcileError", 20, response("OperationNotAllowed", "The VM is not running.")),
			"stuck; allocation-failed on " + worker,
		},
		"a condition before an Event": {
			refused.says(worker, "VMRunning=False Failed 5 "+response("InvalidParameter", "No.")).event(worker, "ReconcileError", 25, quota),
			"stuck; azure-error on " + worker,
		},
		"an Event of an earlier namesake": {
			failed.add(`{apiVersion: v1, kind: Event, metadata: {name: e}, involvedObject: {kind: AzureMachine, name: workers-a, uid: old}, type: Warning, message: 'ERROR CODE: AllocationFailed'}`),
			"stuck; vm-failed on " + worker,
		},
		"an Event of the newer API": {
			failed.add(`{apiVersion: events.k8s.io/v1, kind: Event, metadata: {name: e}, regarding: {kind: AzureMachine, name: workers-a}, type: Warning, note: 'ERROR CODE: AllocationFailed'}`),
			"stuck; allocation-failed on " + worker,
		},
		"machines that fail and are replaced": {
			healthy.noNode("workers-a", 1).event("AzureMachine/workers-x", "ReconcileError", 25, full).event("AzureMachine/workers-y", "ReconcileError", 12, full),
			"stuck; allocation-failed on MachineSet/workers",
		},

		"two causes, the earlier stage first": {
			refused.says("Machine/plane-a", noCNI), "stuck; cni-not-ready on Machine/plane-a; quota-exceeded on " + worker,
		},
		"a pause hides all": {refused.patch("Cluster/shop", "spec: {paused: true}"), "stuck; paused on Cluster/shop"},
		"a paused part hides only itself": {
			refused.patch("Machine/plane-a", `metadata: {annotations: {cluster.x-k8s.io/paused: ""}}`), "stuck; paused on Machine/plane-a; quota-exceeded on " + worker,
		},
		"a lost probe makes Nodes stale": {
			healthy.says("Machine/plane-a", noCNI).says("Cluster/shop", started, lost), "stuck; apiserver-unreachable on Cluster/shop",
		},
		"a deleted control plane VM explains the probe": {
			healthy.says("Cluster/shop", started, lost).patch("AzureMachine/plane-a", `status: {failureMessage: VM with provider id "x" has been deleted}`),
			"stuck; deleted-outside on AzureMachine/plane-a",
		},
		"a deleted worker does not": {
			healthy.says("Cluster/shop", started, lost).patch(worker, `status: {failureMessage: VM with provider id "x" has been deleted}`),
			"stuck; apiserver-unreachable on Cluster/shop; deleted-outside on " + worker,
		},
		"an error of the network hides the wait for init": {
			starting.noNode("plane-a", 40).says("AzureCluster/net", "LoadBalancersReady=False Failed 9 "+quota), "stuck; quota-exceeded on AzureCluster/net",
		},
		"another add-on is no cause": {
			healthy.add(`{apiVersion: addons.cluster.x-k8s.io/v1alpha1, kind: HelmReleaseProxy, metadata: {name: g, creationTimestamp: @99}, spec: {chartName: grafana, clusterRef: {name: shop}}}`).
				says("HelmReleaseProxy/g", "HelmReleaseReady=False HelmInstallOrUpgradeFailed 90 no"),
			"healthy",
		},

		"a Node by its providerID": {
			healthy.add(node("odd", "azure:///subscriptions/BBBBBBBB-cccc-4ddd-8eee-ffffffffffff/resourceGroups/SHOP/providers/Microsoft.Compute/virtualMachines/workers-a")),
			"stuck; cni-not-ready on Node/odd",
		},
		"a Node of a pool by its host name": {
			healthy.patch("AzureMachinePoolMachine/pool-37", "status: {nodeRef: null}").add(node("pool000011", "")), "stuck; cloud-provider-missing on Node/pool000011",
		},
		"a Node of AKS": {
			aks.patch("MachinePool/pool", "spec: {providerIDList: [azure:///a, azure:///b]}").add(node("aks-0", "azure:///a")), "stuck; cni-not-ready on Node/aks-0",
		},
		"a namesake in the management cluster": {healthy.add(node("workers-a", "kind://docker/workers-a")), "healthy"},

		"a fresh outage":       {healthy.says("AzureCluster/net", "Ready=False Failed 1 "+outage), "waiting; Azure to accept a retry on AzureCluster/net"},
		"an outage that lasts": {healthy.says("AzureCluster/net", "Ready=False Failed 21 "+outage), "stuck; azure-error on AzureCluster/net"},
		"an outage whose message changes": {
			healthy.says("ResourceGroup/group", "Ready=False RetryableError 0 id 7").says("Cluster/shop", started, "InfrastructureReady=False Failed 21"),
			"stuck; azure-error on ResourceGroup/group",
		},
		"an outage since creation": {network(21).says("AzureCluster/net", "Ready=False Failed 0 "+outage), "stuck; azure-error on AzureCluster/net"},
		"an outage that a pool has not grown through": {
			healthy.says("AzureMachinePool/pool", "Ready=False Failed 0 "+outage, "ScaleSetDesiredReplicas=False ScaleSetScalingUp 21"),
			"stuck; azure-error on AzureMachinePool/pool",
		},
		"an outage that a pool grows through": {
			healthy.says("AzureMachinePool/pool", "Ready=False Failed 0 "+outage, "ScaleSetDesiredReplicas=False ScaleSetScalingUp 21").
				patch("AzureMachinePoolMachine/pool-37", "metadata: {creationTimestamp: @5}"),
			"waiting; Azure to accept a retry on AzureMachinePool/pool",
		},
		"an outage that failed a VM": {failed.event(worker, "ReconcileError", 1, outage), "stuck; azure-error on " + worker},
		"an outage in a deletion": {
			deleting.patch("ResourceGroup/group", fmt.Sprintf(leaving, 9)).says("ResourceGroup/group", "Ready=False Odd 1 "+outage),
			"waiting; Azure to accept a retry on ResourceGroup/group",
		},
		"AKS is busy":    {aks.says("ManagedClustersAgentPool/pool", fmt.Sprintf(held, 40)), "waiting; Azure to accept a retry on ManagedClustersAgentPool/pool"},
		"AKS stays busy": {aks.says("ManagedClustersAgentPool/pool", fmt.Sprintf(held, 61)), "stuck; azure-error on ManagedClustersAgentPool/pool"},

		"an identity that keeps azure.json away":   {noIdentity.says("KubeadmConfig/workers-a", noSecret), "stuck; azure-error on AzureMachineTemplate/small"},
		"a template's error that holds nothing up": {noIdentity, "waiting; its VM on " + worker},
		"one error on two machines":                {invalid("plane-a has a bad disk.", "workers-a has a bad disk."), "stuck; azure-error on AzureMachine/plane-a"},
		"two errors":                               {invalid("The disk is bad.", "The size is bad."), "stuck; azure-error on AzureMachine/plane-a; azure-error on " + worker},

		"a rollout that waits for deletions": {outdated.patch("MachineDeployment/d", "spec: {rollout: {strategy: {type: OnDelete}}}"), "healthy"},
		"the same in v1beta1":                {outdated.patch("MachineDeployment/d", "spec: {strategy: {type: OnDelete}}"), "healthy"},
		"a rollout that is paused":           {outdated.patch("MachineDeployment/d", "spec: {paused: true}"), "stuck; paused on MachineDeployment/d"},
		"a VM that AKS has deallocated":      {deallocated, "healthy"},
		"a running VM of such a pool":        {deallocated.patch("Node/a", "spec: {taints: null}"), "stuck; node-not-ready on Node/a"},
		"a VM that someone else stopped":     {stopped, "stuck; node-not-ready on Node/a"},
		"an old boot error of a pool":        {growing, "waiting; its scale set on AzureMachinePool/pool"},
		"the same, without instances":        {growing.without("AzureMachinePoolMachine"), "waiting; its scale set on AzureMachinePool/pool"},
		"the same, with its instance":        {growing.patch("AzureMachinePoolMachine/pool-37", "status: {nodeRef: null}"), "stuck; bootstrap-failed on AzureMachinePool/pool"},

		"a failed machine that is being replaced": {failed.patch("Machine/workers-a", fmt.Sprintf(leaving, 3)), "waiting; its deletion on Machine/workers-a"},
		"a deletion that goes on":                 {deleting.patch("ResourceGroup/group", fmt.Sprintf(leaving, 9)), "waiting; its deletion on ResourceGroup/group"},
		"a deletion that does not":                {deleting.without("ResourceGroup"), "stuck; deletion-blocked on AzureCluster/net"},
		"an error from before the deletion":       {deleting.says("AzureCluster/net", "PublicIPsReady=False Failed 90 "+quota), "stuck; deletion-blocked on AzureCluster/net"},
		"a deletion without an identity": {
			deleting.event("AzureCluster/net", "CreateClusterScopeFailed", 2, "failed to retrieve AzureClusterIdentity"), "stuck; identity-not-found on AzureCluster/net",
		},
	}
}

func TestVerdicts(t *testing.T) {
	for name, c := range scenarios() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := run(t, read(t, c.dump.String()))
			if got := summary(r.Clusters[0]); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			var saved bytes.Buffer
			must(0, r.Save(&saved))
			if diff := cmp.Diff(r.Clusters, run(t, read(t, saved.String())).Clusters, cmpopts.IgnoreUnexported(Diagnosis{})); diff != "" {
				t.Errorf("the saved dump has another diagnosis:\n%s", diff)
			}
		})
	}
}

func TestText(t *testing.T) {
	stuck := load("healthy.yaml").says("Machine/plane-a", noCNI).says("Machine/workers-a", noCNI).without("KubeadmConfig").
		add(`{apiVersion: addons.cluster.x-k8s.io/v1alpha1, kind: HelmReleaseProxy, metadata: {name: cni, creationTimestamp: @99}, spec: {chartName: cilium, clusterRef: {name: shop}}}`).
		says("HelmReleaseProxy/cni", "HelmReleaseReady=False HelmInstallOrUpgradeFailed 90 no\x1b[2J such\nchart")
	var text strings.Builder
	must(0, run(t, read(t, stuck.String())).WriteText(&text, false))
	const want = `default/shop: stuck
  [ ok ] control
  [ ok ] identity
  [ ok ] network
  [ ok ] first-vm
  [ ok ] control-plane
  [FAIL] add-ons
  [ ok ] cloud-provider
  [    ] cni
  [ ok ] workers

  HelmReleaseProxy/cni  [addon-install-failed]
    The add-on cilium cannot be installed.
    evidence: HelmReleaseProxy/cni, HelmReleaseReady=False (HelmInstallOrUpgradeFailed) for 90m: no [2J such chart
    explains: cni-not-ready on Machine/plane-a, Machine/workers-a
    fix: mend what the error names: the repository, the chart's version, its values, or the resources of the set

  not seen: Events, which alone hold some errors (kubectl get events)
  not seen: the KubeadmConfig of a Machine
  not seen: the workload cluster's Nodes and Pods (--workload-kubeconfig)
`
	if diff := cmp.Diff(want, text.String()); diff != "" {
		t.Error(diff)
	}
}

func TestSavedDumpHoldsNoSecret(t *testing.T) {
	const script, guid = "curl -u admin:hunter2hunter2 example.com", "bbbbbbbb-cccc-4ddd-8eee-ffffffffffff"
	d := load("healthy.yaml").noNode("workers-a", 30).
		add(`{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {cluster.x-k8s.io/cluster-name: shop}}, stringData: {value: hunter2}}`,
			`{apiVersion: v1, kind: ConfigMap, metadata: {name: c, labels: {cluster.x-k8s.io/cluster-name: shop}}, data: {value: hunter2}}`,
			`{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {nodeName: plane-a, containers: [{env: [{value: hunter2}], args: [hunter2]}]},
			  status: {containerStatuses: [{lastState: {terminated: {message: hunter2}}}]}}`).
		patch("KubeadmConfig/workers-a", `spec: {preKubeadmCommands: ["`+script+`"], files: [{content: hunter2}], joinConfiguration: {discovery: {bootstrapToken: {token: abcdef.0123456789abcdef}}}}`).
		patch("Cluster/shop", `{metadata: {annotations: {note: hunter2}}, spec: {topology: {variables: [{name: a, value: hunter2}]}}}`).
		patch(worker, `{spec: {vmExtensions: [{protectedSettings: {a: hunter2}}]}, status: {longRunningOperationStates: [{data: hunter2}]}}`).
		says(worker, "BootstrapSucceeded=False Failed 9 "+response("Odd", "ran "+script+" in "+strings.ToUpper(guid)+" with abcdef.0123456789abcdef"))
	s := read(t, d.String())
	must(0, s.AddLog("boot.log", strings.NewReader("Set hostname to workers-a\nfailed: echo hunter2\n"), noon))
	r := run(t, s)
	var saved, text bytes.Buffer
	must(0, r.Save(&saved))
	must(0, r.WriteJSON(&text))
	for _, secret := range []string{"hunter2", "0123456789abcdef"} {
		if strings.Contains(saved.String()+text.String(), secret) {
			t.Errorf("%s shows:\n%s%s", secret, &text, &saved)
		}
	}
	masked := guidPattern.FindAllString(saved.String(), -1)
	if len(masked) < 4 || strings.Contains(strings.ToLower(saved.String()), guid) || strings.Count(saved.String(), masked[0]) != len(masked) {
		t.Errorf("the one id became %q", masked)
	}
}

func TestClustersKeepToThemselves(t *testing.T) {
	all := scenarios()
	var text strings.Builder
	for namespace, name := range map[string]string{"a": "healthy", "b": "an error on a worker", "c": "healthy"} {
		for object := range all[name].dump {
			text.WriteString("---\n" + all[name].dump.patch(object, "metadata: {namespace: "+namespace+"}")[object] + "\n")
		}
	}
	text.WriteString("---\n{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {name: aws}, spec: {infrastructureRef: {kind: AWSCluster}}}")
	r := run(t, read(t, text.String()))
	var got []string
	for _, d := range r.Clusters {
		got = append(got, d.Namespace+" "+d.Verdict)
	}
	if diff := cmp.Diff([]string{"a healthy", "b stuck", "c healthy"}, got); diff != "" || !strings.Contains(fmt.Sprint(r.Notes), "AWSCluster") {
		t.Errorf("%s\nnotes: %q", diff, r.Notes)
	}
}

func TestCustomCauses(t *testing.T) {
	diagnose := func(metadata, body string) (string, error) {
		set, err := policy.Compile(policy.Sources{"mine.rego": []byte("# METADATA\n# title: Mine\n" + metadata + "package causes.custom.mine\nimport data.diagnosis\n" + body)})
		if err != nil {
			return "", err
		}
		d, err := New(builtin().builtin, set)
		if err != nil {
			return "", err
		}
		s := read(t, load("healthy.yaml").says(worker, "VMRunning=False Failed 1 "+response("OurOwn", "No.")).says("Machine/plane-a", noCNI).String())
		r, err := d.Run(t.Context(), s, Options{Clusters: s.Clusters(), Now: noon})
		if err != nil {
			return "", err
		}
		return summary(r.Clusters[0]), nil
	}
	for _, c := range []struct{ metadata, body, want string }{
		{"", `findings contains {"signal": s, "message": "m"} if some s in diagnosis.told_by({"OurOwn"}, "^$x")`, "stuck; cni-not-ready on Machine/plane-a; mine on " + worker},
		{"# custom: {stage: network, explains: [cni-not-ready]}\n", `findings contains {"object": input.cluster, "message": "m"}`, "stuck; mine on Cluster/shop; azure-error on " + worker},
		{"", `findings contains {"object": "Cluster/shop", "message": "m"}`, "cause mine (mine.rego): a finding needs"},
		{"# custom: {stage: netwrk}\n", `findings contains 1`, `mine.rego:3: cause mine: unknown stage "netwrk"`},
		{"", `findings contains http.send({})`, "mine.rego:5: http.send is not allowed"},
	} {
		if got, err := diagnose(c.metadata, c.body); got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %q, %v; want %s", c.body, got, err, c.want)
		}
	}
}

// BenchmarkDump reads and diagnoses one namespace of clusters, of which a tenth are stuck, and one cluster with many machines.
func BenchmarkDump(b *testing.B) {
	all := scenarios()
	for _, n := range []int{100, 1000} {
		var fleet strings.Builder
		large := all["healthy"].dump.String()
		for i := range n {
			d := all[map[bool]string{true: "an error on a worker", false: "healthy"}[i%10 == 0]].dump
			var pairs []string
			for _, name := range []string{"shop", "net", "group", "plane", "workers", "pool"} {
				pairs = append(pairs, `:"`+name, fmt.Sprintf(`:"c%d-%s`, i, name))
			}
			fleet.WriteString(strings.NewReplacer(pairs...).Replace(d.String()))
			broken := d.says("Machine/workers-a", noCNI)
			large += strings.ReplaceAll(dump{"m": broken["Machine/workers-a"], "vm": broken[worker]}.String(), "workers-a", fmt.Sprint("workers-", i))
		}
		for name, text := range map[string]string{"clusters": fleet.String(), "machines": large} {
			b.Run(fmt.Sprintf("%s=%d", name, n), func(b *testing.B) {
				for b.Loop() {
					if r := run(b, read(b, text)); !r.Stuck() {
						b.Fatal("nothing is stuck")
					}
				}
			})
		}
	}
}
