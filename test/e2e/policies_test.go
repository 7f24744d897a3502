package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/test/cluster"
)

// applyPolicy stores a ConfigMap with one rule of the same name, which judges the AzureClusters of one namespace.
func applyPolicy(t *testing.T, id string, ns *cluster.Namespace, condition string) {
	t.Helper()
	rule := fmt.Sprintf(`# METADATA
# title: A test
# custom: {kinds: [AzureCluster]}
package rules.custom[%q]

findings contains {"message": "it is not allowed here"} if {
	input.object.metadata.namespace == %q
	%s
}
`, id, ns.Name, condition)
	own := mgmt.In(t, cluster.GuardNamespace)
	own.MustApply(fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap",
		"metadata": {"name": %q, "labels": {"capz-guard.dev/policy": "true"}}, "data": {"rule.rego": %q}}`, id, rule))
	t.Cleanup(func() { own.MustKubectl("delete", "configmap", id, "--ignore-not-found") })
}

func tryAzureCluster(t *testing.T, ns *cluster.Namespace, patch string) cluster.Result {
	return ns.Apply(correct(t).only("AzureCluster").patch("AzureCluster", patch).String(), "--dry-run=server")
}

func awaitVerdict(t *testing.T, ns *cluster.Namespace, want, rule, patch string) {
	t.Helper()
	cluster.Eventually(t, fmt.Sprintf("the verdict %q of %s", want, rule), func() error {
		result := tryAzureCluster(t, ns, patch)
		return expect(want, rule, result.Warnings, result.Err)
	})
}

func awaitPoliciesOK(t *testing.T, want float64) {
	t.Helper()
	cluster.Eventually(t, "capz_guard_policies_ok", func() error {
		if got, err := guard.Metric("capz_guard_policies_ok"); err != nil || got != want {
			return errors.Join(fmt.Errorf("it is %v, want %v", got, want), err)
		}
		return nil
	})
}

func TestPolicyConfigMapsLoadLiveAndFailAlone(t *testing.T) {
	const east, north = `spec: {location: eastus}`, `spec: {location: northeurope}`
	ns, own := mgmt.Namespace(t), mgmt.In(t, cluster.GuardNamespace)
	must(t, tryAzureCluster(t, ns, east).Err)
	applyPolicy(t, "not-east", ns, `input.object.spec.location == "eastus"`)
	applyPolicy(t, "not-north", ns, `input.object.spec.location == "northeurope"`)
	awaitVerdict(t, ns, "deny", "not-east", east)
	awaitVerdict(t, ns, "deny", "not-north", north)

	t.Log("a version that does not load leaves the last good one")
	must(t, guard.Unregister()) // or it would be refused
	applyPolicy(t, "not-east", ns, `http.send({"method": "GET", "url": "http://127.0.0.1:1"})`)
	must(t, guard.Register())
	awaitPoliciesOK(t, 0)
	cluster.Eventually(t, "an Event on the ConfigMap", func() error {
		described := own.MustKubectl("describe", "configmap", "not-east").Stdout
		if _, events, _ := strings.Cut(described, "PolicyRejected"); !strings.Contains(events, "not-east/rule.rego:8") {
			return errors.New(described)
		}
		return nil
	})
	wantDenied(t, tryAzureCluster(t, ns, east), "not-east")

	wantDenied(t, tryAzureCluster(t, ns, north), "not-north")

	own.MustKubectl("delete", "configmap", "not-east")
	own.MustKubectl("label", "configmap", "not-north", "capz-guard.dev/policy-")
	awaitPoliciesOK(t, 1)
	awaitVerdict(t, ns, "", "not-north", north)
}

func TestLoopingRuleIsStoppedWhileOthersAreAnswered(t *testing.T) {
	const loops = `metadata: {labels: {loop: "yes"}}`
	ns := mgmt.Namespace(t)
	applyPolicy(t, "runs-for-minutes", ns, `input.object.metadata.labels.loop
	some a in numbers.range(1, 2000); some b in numbers.range(1, 2000); some c in numbers.range(1, 2000)
	a + b + c < 0`)
	awaitVerdict(t, ns, "deny", "runs-for-minutes", loops)

	stopped := make(chan cluster.Result, 1)
	go func() { stopped <- tryAzureCluster(t, ns, loops) }()
	for len(stopped) == 0 {
		must(t, tryAzureCluster(t, ns, `metadata: {labels: {team: shop}}`).Err)
	}
	result := <-stopped
	if wantDenied(t, result, "runs-for-minutes"); !strings.Contains(result.Stderr, "deadline") {
		t.Errorf("the denial does not say why: %s", result.Stderr)
	}
	if got, err := guard.Metric("capz_guard_rule_errors_total", `rule="runs-for-minutes"`); err != nil || got < 2 {
		t.Errorf("%v errors were counted (%v), want both", got, err)
	}
}
