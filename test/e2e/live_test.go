package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/test/cluster"
)

// checkLive runs check --live as a user who may only read the namespace, and returns each finding as "action rule Kind".
func checkLive(t *testing.T, ns *cluster.Namespace, kubeconfig string, m objects) (found []string) {
	t.Helper()
	result := mgmt.Run(m.String(), value(mgmt.Binary()), "check", "-", "--live", "--kubeconfig", kubeconfig, "-n", ns.Name, "-o", "json")
	var r report.Report
	decoded := struct{ Findings, Errors any }{&r.Findings, &r.Errors}
	if err := json.Unmarshal([]byte(result.Stdout), &decoded); err != nil || len(r.Errors) > 0 {
		t.Fatalf("check --live: %v\n%s%s", err, result.Stdout, result.Stderr)
	}
	if denied := r.Summary().Deny > 0; denied != (result.Err != nil) {
		t.Errorf("check --live ended with %v after\n%s", result.Err, result.Stdout)
	}
	for _, f := range r.Findings {
		found = append(found, strings.Join([]string{f.Action, f.Rule, f.Object.Kind}, " "))
	}
	return found
}

func readOnlyKubeconfig(t *testing.T, ns *cluster.Namespace) string {
	t.Helper()
	ns.MustApply(`
{apiVersion: v1, kind: ServiceAccount, metadata: {name: reader}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list]}]}
`)
	ns.MustKubectl("create", "rolebinding", "reader", "--role=reader", "--serviceaccount="+ns.Name+":reader")
	return value(mgmt.ServiceAccountKubeconfig(ns.Name, "reader"))
}

func TestCheckLiveSeesStoredObjects(t *testing.T) {
	t.Parallel()
	ns := mgmt.Namespace(t)
	kubeconfig, own := readOnlyKubeconfig(t, ns), correct(t).without("AzureClusterIdentity", "HelmChartProxy")
	if found := checkLive(t, ns, kubeconfig, own); !slices.Contains(found, "warn cni-label-unmatched Cluster") {
		t.Errorf("with no add-on stored: %v", found)
	}
	applyUnjudged(ns, shared(t))
	if found := checkLive(t, ns, kubeconfig, own); len(found) > 0 {
		t.Errorf("with the add-ons and the identity stored: %v", found)
	}
	if found := checkLive(t, ns, kubeconfig, own.noSubscription()); !slices.Equal(found, []string{"deny subscription-id-missing AzureCluster"}) {
		t.Errorf("a new object with a fault: %v", found)
	}
}

func TestCheckLiveJudgesAnUpdate(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"--server-side=false", "--server-side=true"} {
		t.Run(mode[2:], func(t *testing.T) {
			t.Parallel()
			ns := mgmt.Namespace(t)
			kubeconfig, faulty := readOnlyKubeconfig(t, ns), correct(t).workerImage("not-an-id")
			ns.MustApply(faulty.String(), mode, "--as=system:serviceaccount:capi-system:capi-manager", "--as-group=system:masters")

			relabelled := faulty.patch("AzureMachineTemplate/shop-workers", "metadata: {labels: {team: web}}")
			if found := checkLive(t, ns, kubeconfig, relabelled); len(found) > 0 {
				t.Errorf("an update answers for a fault that is stored already: %v", found)
			}
			mistyped := faulty.only("Cluster").patch("Cluster", "metadata: {labels: {cni: calcio}}")
			if found := checkLive(t, ns, kubeconfig, mistyped); !slices.Contains(found, "warn cni-label-unmatched Cluster") {
				t.Errorf("an update that adds a fault: %v", found)
			}

			// The file drops a field that an earlier apply set.
			unlinked := faulty.only("MachineDeployment").patch("MachineDeployment", "spec: {clusterName: null}")
			if found := checkLive(t, ns, kubeconfig, unlinked); !slices.Contains(found, "deny schema-invalid MachineDeployment") {
				t.Errorf("an update that removes a required field: %v", found)
			}
		})
	}
}

func TestCheckLiveKeepsWhatWasFilled(t *testing.T) {
	t.Parallel()
	ns := mgmt.Namespace(t)
	configureRules(t, ns, fillSubscription)
	blank := correct(t).noSubscription()
	ns.MustApply(blank.String())
	if found := checkLive(t, ns, readOnlyKubeconfig(t, ns), blank); len(found) > 0 {
		t.Errorf("the same manifest again: %v", found)
	}
}

func TestCheckLiveHoldsAnObjectAgainstTheInstalledCRD(t *testing.T) {
	t.Parallel()
	ns := mgmt.Namespace(t)
	newer := correct(t).only("AzureCluster").patch("AzureCluster", `spec: {quantumRouting: true}`)
	if offline := mgmt.Run(newer.String(), value(mgmt.Binary()), "check", "-"); offline.Err != nil || !strings.Contains(offline.Stdout, "schema-invalid") {
		t.Errorf("a field that may be newer must only warn: %s", offline.Stdout)
	}
	kubeconfig := readOnlyKubeconfig(t, ns)
	ns.MustKubectl("create", "clusterrole", ns.Name, "--verb=get,list", "--resource=customresourcedefinitions")
	ns.MustKubectl("create", "clusterrolebinding", ns.Name, "--clusterrole="+ns.Name, "--serviceaccount="+ns.Name+":reader")
	cluster.Eventually(t, "the role to count", func() error {
		if found := checkLive(t, ns, kubeconfig, newer); !slices.Contains(found, "deny schema-invalid AzureCluster") {
			return fmt.Errorf("found %v", found)
		}
		return nil
	})
}
