package e2e

import (
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/test/cluster"
)

const protect = `metadata: {annotations: {capz-guard.dev/protect: "true"}}`

func TestAProtectedClusterSurvivesTheDeletionOfItsFile(t *testing.T) {
	t.Parallel()
	ns := mgmt.Namespace(t)
	manifest := correct(t).withSSHKeys().patch("Cluster", protect)
	ns.MustApply(manifest.String())
	cluster.Eventually(t, "the cache to hold the Cluster", func() error {
		result := ns.Kubectl("delete", "azurecluster/shop", "--dry-run=server")
		return expect("deny", "cluster-protected", result.Warnings, result.Err)
	})
	remove := func() cluster.Result {
		return mgmt.Kubectl(manifest.String(), "delete", "--namespace", ns.Name, "--filename", "-", "--wait=false", "--ignore-not-found")
	}

	if refusals := strings.Count(remove().Stderr, "[cluster-protected]"); refusals != 3 {
		t.Errorf("%d deletions were refused, want 3", refusals)
	}
	left := stored(t, ns, "clusters,azureclusters,kubeadmcontrolplanes")
	for _, o := range left {
		if o.GetDeletionTimestamp() != nil {
			t.Errorf("%s is being deleted", ref(o))
		}
	}
	if len(left) != 3 {
		t.Errorf("left:\n%s", left)
	}

	ns.MustKubectl("annotate", "cluster/shop", "capz-guard.dev/protect-")
	must(t, remove().Err)
}

func TestAProtectedClusterGoesWithItsNamespace(t *testing.T) {
	t.Parallel()
	ns := mgmt.Namespace(t)
	ns.MustApply(correct(t).only("Cluster").patch("Cluster", protect).String())
	ns.MustKubectl("delete", "namespace", ns.Name, "--timeout="+cluster.Patience.String())
}
