package e2e

import (
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/cluster"
)

// shuffled runs test on random orders of a manifest. The subtest's name holds the seed.
func shuffled(t *testing.T, m objects, seeds uint64, test func(*testing.T, *cluster.Namespace, objects)) {
	m = m.withSSHKeys()
	for seed := range seeds {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			order := slices.Clone(m)
			rand.New(rand.NewPCG(seed, 0)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
			var refs []string
			for _, o := range order {
				refs = append(refs, ref(o))
			}
			t.Log(strings.Join(refs, " "))
			test(t, mgmt.Namespace(t), order)
		})
	}
}

func TestCorrectClusterIsAcceptedInAnyOrder(t *testing.T) {
	t.Parallel()
	shuffled(t, withPool(t), 10, func(t *testing.T, ns *cluster.Namespace, order objects) {
		for _, o := range order {
			if _, err := ns.Create(o); err != nil {
				t.Errorf("%s: %v", ref(o), err)
			}
		}
	})
}

func TestFaultShowsWhenItsLastObjectArrives(t *testing.T) {
	t.Parallel()
	workers := []string{"MachineDeployment/shop-workers", "AzureMachineTemplate/shop-workers"}
	for _, fault := range []struct {
		rule, want string
		manifest   objects
		parts      []string // the objects that together make the fault
	}{
		{"subscription-id-missing", "deny", correct(t).noSubscription(), []string{"AzureCluster/shop"}},
		{"image-ref-malformed", "deny", correct(t).workerImage("ubuntu"), workers[1:]},
		{
			"image-unavailable", "deny",
			correct(t).patch("AzureCluster", `spec: {location: japaneast}`).
				patch("AzureMachineTemplate/shop-control-plane", `spec: {template: {spec: {image: {id: `+goodImage+`}}}}`),
			append([]string{"Cluster/shop", "AzureCluster/shop"}, workers...),
		},
		{
			"version-skew", "warn",
			correct(t).patch("MachineDeployment", `spec: {template: {spec: {version: v1.35.0}}}`),
			append([]string{"Cluster/shop", "KubeadmControlPlane/shop"}, workers[0]),
		},
	} {
		t.Run(fault.rule, func(t *testing.T) {
			t.Parallel()
			shuffled(t, fault.manifest, uint64(2*len(fault.parts)), func(t *testing.T, ns *cluster.Namespace, order objects) {
				parts := order.only(fault.parts...)
				last := parts[len(parts)-1]
				for _, o := range order[:slices.Index(order, last)] {
					_, err := ns.Create(o)
					must(t, err)
				}
				cluster.Eventually(t, "the cache, so that "+ref(last)+" shows the fault", func() error {
					warnings, err := ns.Create(last, client.DryRunAll)
					return expect(fault.want, fault.rule, warnings, err)
				})
				warnings, err := ns.Create(last)
				must(t, expect(fault.want, fault.rule, warnings, err))
			})
		})
	}
}

// undeclared returns a Cluster that names no CNI, and has a label for an add-on to select.
func undeclared(t *testing.T) *cluster.Object {
	return correct(t).noCNI().only("Cluster").patch("Cluster", `metadata: {labels: {tier: shop}}`)[0]
}

// stalledWatch is a watch that delivers nothing while its lock is held.
type stalledWatch struct {
	io.ReadCloser
	hold *sync.RWMutex
}

func (w stalledWatch) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	w.hold.RLock()
	defer w.hold.RUnlock()
	return n, err
}

// laggingKubeconfig leads capz-guard to the API server through a proxy whose watches stall while hold is locked.
func laggingKubeconfig(t *testing.T, hold *sync.RWMutex) string {
	t.Helper()
	path, err := mgmt.ServiceAccountKubeconfig(cluster.GuardNamespace, "capz-guard")
	must(t, err)
	config := value(clientcmd.BuildConfigFromFlags("", path))
	proxy := httputil.NewSingleHostReverseProxy(value(url.Parse(config.Host)))
	proxy.Transport, proxy.ErrorLog = value(rest.TransportFor(config)), log.New(io.Discard, "", 0)
	proxy.ModifyResponse = func(response *http.Response) error {
		if response.Request.URL.Query().Has("watch") {
			response.Body = stalledWatch{response.Body, hold}
		}
		return nil
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	kubeconfig := value(clientcmd.LoadFromFile(path))
	kubeconfig.Clusters[kubeconfig.CurrentContext] = &clientcmdapi.Cluster{Server: server.URL}
	must(t, clientcmd.WriteToFile(*kubeconfig, path))
	return path
}

// The cache usually wins this race, so the test holds it back: only a live read can find the add-on.
func TestAddOnAppliedJustBeforeItsClusterCounts(t *testing.T) {
	ns := mgmt.Namespace(t)
	var hold sync.RWMutex
	replaceGuard(t, "", "--kubeconfig", laggingKubeconfig(t, &hold))
	hold.Lock()
	defer hold.Unlock()

	warnings, err := ns.Create(undeclared(t))
	must(t, expect("deny", "cni-missing", warnings, err))
	_, err = ns.Create(correct(t).patch("HelmChartProxy/calico", `spec: {clusterSelector: {matchLabels: {cni: null, tier: shop}}}`).only("HelmChartProxy/calico")[0])
	must(t, err)
	warnings, err = ns.Create(undeclared(t))
	must(t, expect("", "cni-missing", warnings, err))
}

// With the cache held back, each of the two objects would pass for want of the other.
func TestASampleAndItsUserSentTogetherMeetAStrictRule(t *testing.T) {
	first, second := mgmt.Namespace(t), mgmt.Namespace(t)
	var hold sync.RWMutex
	replaceGuard(t, `{names: ["*"], rules: {image-not-allowed: {params: {allowed: ["*/golden/*"]}}}}`, "--kubeconfig", laggingKubeconfig(t, &hold))
	hold.Lock()
	defer hold.Unlock()

	pair := correct(t).workerImage("replace-me").only("MachineDeployment", "AzureMachineTemplate/shop-workers")
	for _, ns := range []*cluster.Namespace{first, second} {
		_, err := ns.Create(pair[0])
		must(t, err)
		warnings, err := ns.Create(pair[1])
		must(t, expect("deny", "image-not-allowed", warnings, err))
		slices.Reverse(pair)
	}
}

func checkLateCRD(t *testing.T, c *cluster.Cluster) {
	ns := c.Namespace(t)
	shop := decode(t, machinePoolTemplate(t, ns)).only("Cluster").patch("Cluster", `metadata: {labels: {tier: shop}}`)[0]
	warnings, err := ns.Create(shop)
	must(t, expect("deny", "cni-missing", warnings, err))

	profile := decode(t, `
apiVersion: config.projectsveltos.io/v1beta1
kind: Profile
metadata: {name: cilium}
spec:
  clusterSelector: {matchLabels: {tier: shop}}
  helmCharts: [{chartName: cilium/cilium}]`)[0]
	must(t, c.InstallStub(profile.GroupVersionKind(), apiextensionsv1.NamespaceScoped))
	_, err = ns.Create(profile)
	must(t, err)
	cluster.Eventually(t, "the new kind of add-on to count", func() error {
		_, err := ns.Create(shop)
		return err
	})
}
