package live_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/live"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/test/cluster"
)

const fleet = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop, labels: {tier: web}}
spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: shop}}
---
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata: {name: cni}
spec: {clusterSelector: {matchLabels: {tier: web}}, resources: [{kind: ConfigMap, name: named}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: named}, data: {a: "kind: First"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: unnamed}, data: {a: "kind: Other"}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata: {name: azure}
spec: {type: ServicePrincipal, tenantID: a, clientID: b, clientSecret: {name: password}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: clone, ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineSet, name: set, uid: "1", controller: true}]}
spec: {clusterName: shop, bootstrap: {dataSecretName: a}, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachine, name: clone}}
`

const (
	secret       = `{apiVersion: v1, kind: Secret, metadata: {name: password}, stringData: {clientSecret: hunter2}}`
	azureCluster = `{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, metadata: {name: shop}, spec: {location: eastus}}`
	chart        = `{apiVersion: addons.cluster.x-k8s.io/v1alpha1, kind: HelmChartProxy, metadata: {name: %s}, spec: {chartName: %[1]s, clusterSelector: {}}}`
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// apply takes YAML in flow style too, which kubectl would otherwise read as JSON.
func apply(ns *cluster.Namespace, documents ...string) {
	ns.MustApply("---\n" + strings.Join(documents, "\n---\n"))
}

func key(ns *cluster.Namespace, kind, name string) graph.Key {
	return graph.Key{Kind: schema.Named(kind), Namespace: ns.Name, Name: name}
}

// shows checks what rules can see of a namespace. A phrase that starts with ! must be absent.
func shows(g *graph.Graph, ns *cluster.Namespace, phrases ...string) error {
	var seen strings.Builder
	for _, o := range g.Objects() {
		if o.Namespace == ns.Name {
			fmt.Fprintln(&seen, o.Key, o.Term())
			if o.Kind == schema.Cluster {
				fmt.Fprintln(&seen, g.Addons(o))
			}
		}
	}
	for _, phrase := range phrases {
		if text, unwanted := strings.CutPrefix(phrase, "!"); strings.Contains(seen.String(), text) == unwanted {
			return fmt.Errorf("want %s in:\n%s", phrase, &seen)
		}
	}
	return nil
}

func await(t *testing.T, cache *live.Cache, ns *cluster.Namespace, phrases ...string) {
	t.Helper()
	cluster.Eventually(t, "the cache", func() error { return shows(cache.Graph(), ns, phrases...) })
}

// watch starts a cache, and returns when it has synced.
func watch(t *testing.T, kubeconfig string, secrets bool, onChange func(old, current *graph.Object)) (cache *live.Cache, stop func()) {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	must(t, err)
	cache, err = live.NewCache(config, secrets)
	must(t, err)
	if onChange != nil {
		cache.OnChange(onChange)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = cache.Start(ctx) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	cluster.Eventually(t, "the cache to sync", func() error { return cache.Ready(nil) })
	return cache, stop
}

func TestAgainstAnAPIServer(t *testing.T) {
	c := cluster.ForTest(t, cluster.Options{})
	for _, test := range []struct {
		name string
		run  func(*testing.T, *cluster.Cluster, *cluster.Namespace)
	}{
		{"cache", testCache}, {"fresh read", testFresh}, {"snapshot", testSnapshot}, {"forbidden kinds", testForbidden}, {"restart", testRestart},
	} {
		t.Run(test.name, func(t *testing.T) {
			ns := c.Namespace(t)
			apply(ns, fleet)
			test.run(t, c, ns)
		})
	}
}

func testCache(t *testing.T, c *cluster.Cluster, ns *cluster.Namespace) {
	changes := make(chan string, 100)
	cache, _ := watch(t, c.Kubeconfig, true, func(old, current *graph.Object) {
		if old != nil && current != nil && old.Kind == schema.Cluster {
			changes <- old.Labels()["tier"] + " to " + current.Labels()["tier"]
		}
	})
	must(t, shows(cache.Graph(), ns, "Cluster/shop", "cluster.x-k8s.io/v1beta2", "First", `"missing": true`, "!unnamed", "!Machine/clone"))

	apply(ns, secret, `{apiVersion: v1, kind: ConfigMap, metadata: {name: named}, data: {a: "kind: Second"}}`)
	await(t, cache, ns, "Second", `"keys": {"clientSecret": true}`, "!hunter2", "!aHVudGVyMg")
	ns.MustKubectl("patch", "clusterresourceset/cni", "--type=merge", "--patch", `{"spec": {"resources": [{"kind": "ConfigMap", "name": "unnamed"}]}}`)
	ns.MustKubectl("delete", "azureclusteridentity/azure")
	await(t, cache, ns, "Other", "!ConfigMap/named", "!Secret/", "!AzureClusterIdentity/")

	ns.MustKubectl("patch", "cluster/shop", "--subresource=status", "--type=merge", "--patch", `{"status": {"phase": "Pending"}}`)
	ns.MustKubectl("patch", "cluster/shop", "--subresource=status", "--type=merge", "--patch", `{"status": {"observedGeneration": 7}}`)
	ns.MustKubectl("label", "cluster/shop", "tier=db", "--overwrite")
	if got := []string{<-changes, <-changes}; !slices.Equal(got, []string{"web to web", "web to db"}) {
		t.Errorf("the changes are %q, want only the phase and the label", got)
	}
}

// A cache that has been stopped is one that lags.
func testFresh(t *testing.T, c *cluster.Cluster, ns *cluster.Namespace) {
	apply(ns, fmt.Sprintf(chart, "removed"))
	cache, stop := watch(t, c.Kubeconfig, false, nil)
	stop()
	apply(ns, azureCluster, fmt.Sprintf(chart, "added"), `{apiVersion: v1, kind: ConfigMap, metadata: {name: named}, data: {a: "kind: Second"}}`)
	ns.MustKubectl("delete", "helmchartproxy/removed")
	shop := cache.Graph().Get(key(ns, "Cluster", "shop"))
	fresh, err := cache.Fresh(t.Context(), cache.Graph(), shop)
	must(t, err)
	must(t, shows(fresh, ns, "added", "Second", "eastus", "!removed", "!Secret/"))
	must(t, shows(cache.Graph(), ns, "!added", "First", "!eastus", "removed"))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := cache.Fresh(ended, cache.Graph(), shop); !errors.Is(err, context.Canceled) {
		t.Errorf("a read that could not be made returned %v", err)
	}

	late := c.Namespace(t)
	apply(late, `
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: class}
spec:
  infrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterTemplate, name: template}}
  controlPlane: {templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: missing}}`,
		`{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterTemplate, metadata: {name: template}, spec: {template: {spec: {location: eastus}}}}`)
	complete, err := cache.Prerequisites(t.Context(), object(t, late, `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, spec: {topology: {classRef: {name: class}}}}`))
	must(t, err)
	must(t, shows(complete, late, "ClusterClass/class", "AzureClusterTemplate/template"))
	if complete.Get(graph.Key{Kind: schema.Namespace, Name: late.Name}) == nil {
		t.Error("the new namespace was not read")
	}
}

func object(t *testing.T, ns *cluster.Namespace, text string) *graph.Object {
	t.Helper()
	decoded, err := cluster.Decode("---\n" + text)
	must(t, err)
	return graph.NewObject(decoded[0].Object, graph.Options{Namespace: ns.Name})
}

func testSnapshot(t *testing.T, c *cluster.Cluster, ns *cluster.Namespace) {
	other := c.Namespace(t)
	apply(other, azureCluster)
	whole, skipped, err := live.Snapshot(t.Context(), c.Config, live.SnapshotOptions{})
	must(t, errors.Join(append(skipped, err)...))
	must(t, errors.Join(shows(whole, ns, "First", "!unnamed", "!Machine/clone", "!Secret/"), shows(whole, other, "eastus")))

	inFile := object(t, other, strings.Replace(azureCluster, "location: eastus", "identityRef: {name: azure, namespace: "+ns.Name+"}", 1))
	narrow, _, err := live.Snapshot(t.Context(), c.Config, live.SnapshotOptions{Namespaces: []string{other.Name}, For: []*graph.Object{inFile}, Secrets: true})
	must(t, err)
	must(t, errors.Join(shows(narrow, ns, "AzureClusterIdentity/azure", "Secret/password", "!Cluster/shop"), shows(narrow, other, "eastus")))
}

func testForbidden(t *testing.T, c *cluster.Cluster, ns *cluster.Namespace) {
	ns.MustKubectl("create", "serviceaccount", "reader")
	allow := func(resource string) {
		ns.MustKubectl("create", "clusterrole", resource, "--verb=get,list,watch", "--resource="+resource)
		ns.MustKubectl("create", "clusterrolebinding", resource, "--clusterrole="+resource, "--serviceaccount="+ns.Name+":reader")
	}
	allow("clusters")
	kubeconfig, err := c.ServiceAccountKubeconfig(ns.Name, "reader")
	must(t, err)
	cache, _ := watch(t, kubeconfig, false, nil)
	await(t, cache, ns, "Cluster/shop", "!ClusterResourceSet/")
	_, err = cache.Fresh(t.Context(), cache.Graph(), cache.Graph().Get(key(ns, "Cluster", "shop")))
	must(t, err)

	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	must(t, err)
	g, skipped, err := live.Snapshot(t.Context(), config, live.SnapshotOptions{})
	must(t, errors.Join(err, shows(g, ns, "Cluster/shop")))
	if !strings.Contains(fmt.Sprint(skipped), "clusterresourcesets") {
		t.Errorf("the snapshot does not say what it skipped: %v", skipped)
	}

	allow("clusterresourcesets")
	await(t, cache, ns, "ClusterResourceSet/cni")
}

func testRestart(t *testing.T, c *cluster.Cluster, ns *cluster.Namespace) {
	cache, _ := watch(t, c.Kubeconfig, false, func(old, current *graph.Object) {
		if current == nil && old.Kind != schema.AzureClusterIdentity {
			t.Errorf("%s was dropped during the restart", old.Key)
		}
	})
	must(t, c.RestartAPIServer(nil))
	apply(ns, azureCluster, `{apiVersion: v1, kind: ConfigMap, metadata: {name: named}, data: {a: "kind: Second"}}`)
	ns.MustKubectl("delete", "azureclusteridentity/azure")
	await(t, cache, ns, "eastus", "Second", "!AzureClusterIdentity/")
}
