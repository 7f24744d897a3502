package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/test/cluster"
)

// tryNoSubscription dry-runs an AzureCluster that lacks a subscription, and prints the one it ends up with.
func tryNoSubscription(t *testing.T, ns *cluster.Namespace, flags ...string) cluster.Result {
	manifest := correct(t).noSubscription().only("AzureCluster").String()
	return ns.Apply(manifest, append(flags, "--dry-run=server", "--output=jsonpath={.spec.subscriptionID}")...)
}

func TestWarnModeNeitherDeniesNorPatches(t *testing.T) {
	ns := mgmt.Namespace(t)
	wantDenied(t, tryNoSubscription(t, ns), "subscription-id-missing")
	configureAll(t, "mode: warn\nrules: "+fillSubscription)
	result := tryNoSubscription(t, ns)
	wantWarned(t, result, "subscription-id-missing")
	if result.Stdout != "" {
		t.Errorf("the subscription was filled with %q", result.Stdout)
	}
}

func TestExceptionHoldsUntilItExpires(t *testing.T) {
	current, expired := mgmt.Namespace(t), mgmt.Namespace(t)
	configureAll(t, fmt.Sprintf(`exceptions:
- {rule: subscription-id-missing, namespace: %s, name: "sh*", reason: set on the controller, expires: 2999-01-01}
- {rule: subscription-id-missing, namespace: %s, name: "sh*", reason: set on the controller, expires: 2001-01-01}`, current.Name, expired.Name))
	must(t, tryNoSubscription(t, current).Err)
	wantDenied(t, tryNoSubscription(t, expired), "subscription-id-missing")
}

func TestTrustedUserIsNotJudged(t *testing.T) {
	ns := mgmt.Namespace(t)
	configureAll(t, "trustedUsers: [operator]")
	wantSilence(t, tryNoSubscription(t, ns, "--as=operator", "--as-group=system:masters"))
	wantDenied(t, tryNoSubscription(t, ns, "--as=developer", "--as-group=system:masters"), "subscription-id-missing")
}

func TestNamespaceSettingsFollowItsLabels(t *testing.T) {
	t.Parallel()
	ns := mgmt.Namespace(t)
	configure(t, "", `{selector: {matchLabels: {billing: shared}}, rules: `+fillSubscription+`}`)
	wantDenied(t, tryNoSubscription(t, ns), "subscription-id-missing")
	ns.MustKubectl("label", "namespace", ns.Name, "billing=shared")
	cluster.Eventually(t, "the label to count", func() error {
		if result := tryNoSubscription(t, ns); result.Stdout != subscription {
			return errors.Join(fmt.Errorf("the subscription is %q", result.Stdout), result.Err)
		}
		return nil
	})
}

func TestBrokenSettingsKeepTheLastGoodOnes(t *testing.T) {
	ns := mgmt.Namespace(t)
	awaitHealth := func(want float64) {
		t.Helper()
		cluster.Eventually(t, "capz_guard_settings_ok", func() error {
			if got, err := guard.Metric("capz_guard_settings_ok"); err != nil || got != want {
				return errors.Join(fmt.Errorf("it is %v, want %v", got, want), err)
			}
			return nil
		})
	}
	configureAll(t, "rules: "+fillSubscription)
	awaitHealth(1)

	must(t, guard.WriteSettings("mode: warn\nrulez: {}\n"))
	awaitHealth(0)
	if got := tryNoSubscription(t, ns).Stdout; got != subscription {
		t.Errorf("the subscription is %q, want the last good settings' default", got)
	}
	if !strings.Contains(guard.Log(), "rulez") {
		t.Error("the log does not name the unknown key")
	}

	configure(t, "")
	awaitHealth(1)
	wantDenied(t, tryNoSubscription(t, ns), "subscription-id-missing")
}

// TestExamples gives these rules their facts and Secrets in its own process. Here the flags do.
func TestServeTakesFactsAndReadsSecrets(t *testing.T) {
	const image, identity = "../../policies/images/image-not-found/", "../../policies/identity/identity-secret-invalid/"
	allowSecrets(t)
	replaceGuard(t, "", "--facts", image+"facts.yaml", "--read-secrets")
	ns := mgmt.Namespace(t)
	wantDenied(t, ns.Apply(load(t, image+"bad.yaml").String()), "image-not-found")
	wrongKey := load(t, identity+"bad.yaml").patch("AzureClusterIdentity", "spec: {clientSecret: {namespace: "+ns.Name+"}}")
	wantWarned(t, ns.Apply(wrongKey.String()), "identity-secret-invalid")
}
