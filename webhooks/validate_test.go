package webhooks

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus/testutil"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/capz-guard/capz-guard/internal/schema"
)

const (
	terminating = `metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}`
	needsAddon  = `metadata: {labels: {needs: certain}}`
	movedState  = `{metadata: {finalizers: [cluster.cluster.x-k8s.io]}, spec: {paused: true}}`
)

// says makes the rule echo find the text, with that basis.
func says(basis, text string) string {
	return fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, basis, text)
}

func TestDenialNamesRuleFieldAndFix(t *testing.T) {
	s := newServer("")
	s.judge(t, create(azureCluster)).want("silent")
	r := s.judge(t, create(azureCluster, noSubscription)).want("Forbidden", "[no-subscription] spec.subscriptionID: it is empty. Fix: set it")
	if r.Result.Code != http.StatusForbidden || r.AuditAnnotations["denied"] != "no-subscription" {
		t.Errorf("status %d, audit annotations %v", r.Result.Code, r.AuditAnnotations)
	}
	reviews := testutil.ToFloat64(s.metrics.reviews.WithLabelValues("validate", "AzureCluster", "denied"))
	findings := testutil.ToFloat64(s.metrics.findings.WithLabelValues("no-subscription", "AzureCluster", "deny"))
	if reviews != 1 || findings != 1 {
		t.Errorf("counted %v denied reviews and %v findings, want one of each", reviews, findings)
	}
}

func TestUpdateAnswersOnlyForWhatItAdds(t *testing.T) {
	s, faulty := newServer(""), merged(azureCluster, noSubscription, says("certain", "one fault"))
	s.judge(t, update(faulty, `metadata: {labels: {team: shop}}`)).want("silent")
	s.judge(t, update(faulty, says("certain", "another fault"))).want("Forbidden", "another fault")
}

func TestExemptRequests(t *testing.T) {
	s := newServer("trustedUsers: [operator]\n" + fillSettings)
	breaks := func() request { return update(merged(azureCluster), noSubscription) }
	s.judge(t, breaks()).want("Forbidden")
	for _, user := range append(schema.Controllers(), "operator") {
		s.judge(t, breaks().by(user)).want("silent")
		if _, r := s.mutated(t, create(azureCluster, noSubscription).by(user)); r.Patch != nil {
			t.Errorf("%s was patched: %s", user, r.Patch)
		}
	}
	s.judge(t, update(merged(azureCluster, terminating), noSubscription)).want("silent")
	s.judge(t, breaks().with("subResource", "status")).want("silent")
	s.judge(t, create(`{apiVersion: v1, kind: Pod}`, says("certain", "a fault"))).want("silent")
	s.judge(t, create(azureCluster, noSubscription, terminating)).want("Forbidden")
}

func TestDeleteIsNeverDenied(t *testing.T) {
	s := newServer(`rules: {echo: {action: deny, strict: true}}`)
	s.judge(t, remove(azureCluster, says("certain", "still in use"))).want("warned", "still in use")
	s.limiters.quick = newLimiter(0, 0, 0)
	s.judge(t, remove(azureCluster)).want("warned", "unjudged")
}

func TestCopiesAreWarnedOfAndNotPatched(t *testing.T) {
	const owned = `metadata: {labels: {cluster.x-k8s.io/cluster-name: shop}, ownerReferences: [{kind: Cluster, name: shop}]}`
	const machine = `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {name: shop, ownerReferences: [{kind: RKE2ControlPlane, controller: true}]}}`
	fault := says("certain", "a fault")
	for name, q := range map[string]request{
		"restored":             create(azureCluster, noSubscription, fault, `metadata: {labels: {velero.io/restore-name: nightly}}`),
		"named manager":        create(azureCluster, noSubscription, fault).with("options", map[string]any{"fieldManager": "clusterctl"}),
		"user agent":           create(azureCluster, noSubscription, fault, `metadata: {managedFields: [{manager: kubectl}, {manager: clusterctl}]}`),
		"moved Cluster":        create(capiCluster, fault, movedState),
		"child of a moved one": create(azureCluster, noSubscription, fault, owned),
		"clone":                create(machine, fault),
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(fillSettings, object(capiCluster, movedState))
			s.judge(t, q).want("warned", "a fault")
			if _, r := s.mutated(t, q); r.Patch != nil {
				t.Errorf("it was patched: %s", r.Patch)
			}
			newServer(`rules: {echo: {strict: true}}`, object(capiCluster, movedState)).judge(t, q).want("Forbidden", "a fault")
		})
	}

	s := newServer("", object(capiCluster))
	s.judge(t, create(capiCluster, fault, `spec: {paused: true}`)).want("Forbidden")
	s.judge(t, create(azureCluster, fault, owned)).want("Forbidden")
	s.judge(t, update(merged(azureCluster, `metadata: {labels: {velero.io/restore-name: nightly}, managedFields: [{manager: clusterctl}]}`), fault)).want("Forbidden")
}

func TestOnlyCertainFindingsDeny(t *testing.T) {
	for _, basis := range []string{"related", "absent", "likely"} {
		newServer("").judge(t, create(azureCluster, says(basis, "a doubt"))).want("warned", "[echo] a doubt")
	}
}

func TestWarnModeSaysWhatItWouldHaveDone(t *testing.T) {
	s := newServer("mode: warn\n" + fillSettings)
	q := create(azureCluster, noSubscription, says("certain", "a fault"), says("likely", "a doubt"))
	r := s.judge(t, q).want("warned", "[echo] would be refused, but for warn mode: a fault", "[echo] a doubt", "[no-subscription] would be filled in")
	if _, m := s.mutated(t, q); m.Patch != nil || r.AuditAnnotations["would-deny"] != "echo" {
		t.Errorf("patch %s, audit annotations %v", m.Patch, r.AuditAnnotations)
	}
}

func TestVerdictThatRestsOnTheCacheIsConfirmed(t *testing.T) {
	const missesAddon = `metadata: {labels: {needs: absent}}`
	s := newServer("")
	s.readFrom()
	s.judge(t, create(capiCluster, needsAddon)).want("Forbidden", "[no-addon]")
	s.judge(t, create(capiCluster, missesAddon)).want("warned", "[no-addon]")

	live := s.readFrom(object(addon))
	s.judge(t, create(capiCluster, needsAddon)).want("silent")
	s.judge(t, create(capiCluster, missesAddon)).want("silent")
	s.judge(t, create(capiCluster)).want("silent")
	s.judge(t, create(capiCluster, needsAddon, says("certain", "a fault of its own"))).want("Forbidden")
	if live.reads != 2 {
		t.Errorf("%d live reads, want only the 2 that could change a verdict", live.reads)
	}

	live.prerequisites = live.fresh
	live.fail = func() error { return errors.New("no answer") }
	s.judge(t, create(capiCluster, needsAddon)).want("silent")
}

func TestOnlyStrictRulesDenyUnconfirmed(t *testing.T) {
	for settings, outcome := range map[string]string{"": "warned", `rules: {no-addon: {strict: true}}`: "Forbidden"} {
		s := newServer(settings)
		s.readFrom().fail = func() error { return errors.New("no answer") }
		s.judge(t, create(capiCluster, needsAddon)).want(outcome, "[no-addon]")
	}
}

func TestFaultThatTheObjectProvesNeedsNoConfirmation(t *testing.T) {
	s := newServer("", object(identity))
	s.readFrom().fail = func() error { return errors.New("no answer") }
	s.judge(t, create(azureCluster, `metadata: {labels: {tenant: ""}}`)).want("Forbidden", "its tenant is blank")
	s.judge(t, create(azureCluster, `{metadata: {labels: {tenant: two}}, spec: {identityRef: {name: azure}}}`)).want("warned", "not refused")
}

func TestNeighbourIsNamedOnlyInTheSameNamespace(t *testing.T) {
	const user = `{metadata: {name: payroll, labels: {tenant: hidden}}, spec: {identityRef: {name: azure, namespace: team}}}`
	newServer("", object(azureCluster, user)).judge(t, create(identity)).want("Forbidden", "[same-tenant] AzureCluster/payroll: it expects the tenant hidden")

	r := newServer("", object(azureCluster, user, `metadata: {namespace: finance}`)).judge(t, create(identity)).want("warned", "[same-tenant]", "another namespace")
	if all := fmt.Sprint(r.Warnings, r.AuditAnnotations); regexp.MustCompile("payroll|hidden|finance").MatchString(all) {
		t.Errorf("the answer quotes another namespace: %s", all)
	}
}

func TestDenialNeverReadsAsAnImmutableField(t *testing.T) {
	forbidden := regexp.MustCompile(`(?i)is[\s\pZ]+immutable|immutable[\s\pZ]+field`)
	for _, text := range []string{"it is immutable", "IS \t\n Immutable", "an immutable\u00a0FIELD", "is immutable field", "immutable field is immutable"} {
		if r := newServer("").judge(t, create(azureCluster, says("certain", text))).want("Forbidden", "unchangeable"); forbidden.MatchString(r.text()) {
			t.Errorf("%q became %q", text, r.text())
		}
	}
}

func TestAnswersFitTheAPIServersLimits(t *testing.T) {
	parts := []string{azureCluster, says("related", "the worst"), says("absent", strings.Repeat("é", 5000)+" will break")}
	for i := range 100 {
		parts = append(parts, says(fmt.Sprint("likely", i), fmt.Sprintf("doubt %d\nin two\u2028lines", i)),
			says(fmt.Sprint("certain", i), fmt.Sprint("fault ", i, strings.Repeat(" and so on", 20))))
	}
	r := newServer("").judge(t, create(parts...)).want("Forbidden")
	if length := utf8.RuneCountInString(r.text()); length > denialRunes || !regexp.MustCompile(`\nand \d+ more`).MatchString(r.text()) {
		t.Errorf("the denial has %d characters, and ends in %q", length, r.text()[len(r.text())-100:])
	}
	for _, warning := range r.Warnings {
		if _, err := utilnet.NewWarningHeader(299, "", warning); err != nil {
			t.Errorf("an API server would drop %q: %v", warning, err)
		}
	}
	if total := utf8.RuneCountInString(strings.Join(r.Warnings, "")); total+mutateWarningRunes > 4096 {
		t.Errorf("the warnings have %d characters", total)
	}
	last := len(r.Warnings) - 1
	if !strings.Contains(r.Warnings[0], "the worst") || !strings.HasSuffix(r.Warnings[1], "will break. Fix: remove the annotation") ||
		!strings.HasPrefix(r.Warnings[last], fmt.Sprintf("and %d more", 102-last)) {
		t.Errorf("want the most important first, each with its fix, then a count:\n%s", strings.Join(r.Warnings, "\n"))
	}
}
