package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/drone/envsubst/v2"

	"github.com/capz-guard/capz-guard/test/cluster"
)

// machinePoolTemplate returns CAPZ's own machine pool flavour, filled in as clusterctl would.
func machinePoolTemplate(t *testing.T, ns *cluster.Namespace) string {
	t.Helper()
	dir, err := mgmt.ModuleDir("sigs.k8s.io/cluster-api-provider-azure")
	must(t, err)
	template, err := os.ReadFile(filepath.Join(dir, "templates", "cluster-template-machinepool.yaml"))
	must(t, err)
	values := map[string]string{
		"CLUSTER_NAME": "shop", "CLUSTER_IDENTITY_NAME": "azure", "KUBERNETES_VERSION": "v1.34.3", "AZURE_LOCATION": "westeurope",
		"AZURE_SUBSCRIPTION_ID": subscription, "AZURE_TENANT_ID": subscription, "AZURE_CLIENT_ID_USER_ASSIGNED_IDENTITY": subscription,
		"AZURE_CONTROL_PLANE_MACHINE_TYPE": "Standard_D2s_v3", "AZURE_NODE_MACHINE_TYPE": "Standard_D2s_v3",
	}
	filled, err := envsubst.Eval(string(template), func(name string) string { return values[name] })
	must(t, err)
	return strings.ReplaceAll(filled, "namespace: default", "namespace: "+ns.Name)
}

// checkTemplateNeedsCNI returns the namespace in which the template was accepted at last.
func checkTemplateNeedsCNI(t *testing.T, c *cluster.Cluster, flags ...string) *cluster.Namespace {
	t.Helper()
	ns := c.Namespace(t)
	result := ns.Apply(machinePoolTemplate(t, ns), flags...)
	wantDenied(t, result, "cni-missing")
	if left := stored(t, ns, "clusters"); len(left) != 0 {
		t.Fatalf("refused, and yet stored:\n%s", left)
	}
	line := regexp.MustCompile(`capz-guard\.dev/cni: \w+`).FindString(result.Stderr)
	if line == "" {
		t.Fatalf("the message suggests no line to add:\n%s", result.Stderr)
	}
	ns = c.Namespace(t)
	ns.MustApply(decode(t, machinePoolTemplate(t, ns)).patch("Cluster", "metadata: {annotations: {"+line+"}}").String(), flags...)
	return ns
}

func TestUpstreamTemplateIsRefusedUntilItDeclaresACNI(t *testing.T) {
	for _, flag := range []string{"--server-side=false", "--server-side", "--dry-run=server"} {
		t.Run(flag, func(t *testing.T) { checkTemplateNeedsCNI(t, mgmt, flag) })
	}
}

// secondCluster starts a cluster without managers, with a capz-guard of its own.
func secondCluster(t *testing.T, o cluster.Options, settings string) *cluster.Cluster {
	t.Helper()
	var err error
	o.Binary, err = mgmt.Binary()
	must(t, err)
	c := cluster.ForTest(t, o)
	_, err = c.StartGuard(cluster.GuardOptions{Settings: settings})
	must(t, err)
	return c
}

func TestManagementClusterThatServesOnlyV1beta1(t *testing.T) {
	t.Parallel()
	c := secondCluster(t, cluster.Options{OnlyV1beta1: true}, "")
	ns := checkTemplateNeedsCNI(t, c)

	// The control plane's version comes from the cache, so capz-guard must be watching v1beta1.
	cluster.Eventually(t, "a warning that rests on the stored control plane", func() error {
		result := mergePatch(ns, "machinepool/shop-mp-0", `spec: {template: {spec: {version: v1.35.0}}}`, "--dry-run=server")
		return expect("warn", "version-skew", result.Warnings, result.Err)
	})

	// Here no other test can have installed the CRD.
	t.Run("a CRD that is installed later is picked up", func(t *testing.T) { checkLateCRD(t, c) })
}

func TestCorrectClusterGetsNoWarning(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"client-side": nil, "server-side": {"--server-side"}} {
		t.Run(name, func(t *testing.T) {
			ns := mgmt.Namespace(t)
			wantSilence(t, ns.Apply(withPool(t).String(), flags...))
			wantSilence(t, ns.Apply(withPool(t).String(), flags...))
		})
	}
}
