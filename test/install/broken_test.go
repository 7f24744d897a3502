package install

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/cluster"
)

const allowList = "rules:\n  image-not-allowed:\n    params: {allowed: [/golden/*]}\n"

// houseRule refuses every object of a kind, and has the param limit.
func houseRule(id, kind string) string {
	return fmt.Sprintf(`# METADATA
# title: A test
# custom: {kinds: [%s], params: {limit: {type: integer}}}
package rules.custom[%q]

findings contains {"message": "it is not allowed here"}
`, kind, id)
}

func configMap(name, labels, key, text string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": %q, "labels": {%s}}, "data": {%q: %q}}`, name, labels, key, text)
}

func settingsMap(text string) string {
	return configMap("capz-guard-settings", "", "settings.yaml", text)
}

func policyMap(name, text string) string {
	return configMap(name, `"capz-guard.dev/policy": "true"`, "rule.rego", text)
}

// refused returns a check that an object is refused with those words.
func refused(ns *cluster.Namespace, o *cluster.Object, words string) func() error {
	return func() error {
		if _, err := ns.Create(o, client.DryRunAll); err == nil || !strings.Contains(err.Error(), words) {
			return errors.Join(fmt.Errorf("a %s was not refused with %q", o.GetKind(), words), err)
		}
		return nil
	}
}

func awaitUnready(t *testing.T, replica *cluster.Guard, reason string) {
	t.Helper()
	cluster.Eventually(t, "a replica to say why it is not ready", func() error {
		_, err := cluster.Get("http://" + replica.ProbeAddress + "/readyz/policies")
		if err == nil {
			t.Fatalf("the replica is ready, in spite of %s", reason)
		}
		if !strings.Contains(err.Error(), reason) {
			return err
		}
		return nil
	})
}

func TestRollingRestartWithAFaultAdmitsNothingForbidden(t *testing.T) {
	s, ns := install(t), mgmt.Namespace(t)
	rule := houseRule("no-identities", "AzureClusterIdentity")
	s.system.MustApply(policyMap("house", rule))
	old := s.newReplica(allowList)
	must(t, s.run(old))
	identity, template := example(t, "correct.yaml", "AzureClusterIdentity")[0], example(t, "correct.yaml", "AzureMachineTemplate")[0]
	must(t, unstructured.SetNestedField(template.Object, map[string]any{"id": "/other"}, "spec", "template", "spec", "image"))
	limited := func() error {
		return errors.Join(refused(ns, identity, "[no-identities]")(), refused(ns, template, "[image-not-allowed]")())
	}
	cluster.Eventually(t, "the API server to call capz-guard", limited)
	defer steadily(t, refused(ns, identity, "capz-guard.dev"), refused(ns, template, "capz-guard.dev"))()

	t.Log("a new replica is given a misspelt param")
	misspelt := strings.Replace(allowList, "{allowed", "{allowad", 1)
	must(t, old.WriteSettings(misspelt))
	next, ready := s.newReplica(misspelt), make(chan error, 1)
	go func() { ready <- s.run(next) }()
	awaitUnready(t, next, "settings.yaml:5: rules.image-not-allowed.params.allowad")
	must(t, limited())

	t.Log("then a broken rule, stored as it would be if the call had failed")
	s.system.MustKubectl("patch", validating, "--patch", `{"webhooks": [{"name": "configmaps.capz-guard.dev", "clientConfig": {"service": {"path": "/none"}}}]}`)
	cluster.Eventually(t, "the broken rule to be stored", func() error { return s.system.Apply(policyMap("house", rule+"}")).Err })
	awaitUnready(t, next, "house/rule.rego:7")
	must(t, next.WriteSettings(allowList))
	cluster.Eventually(t, "only the rule to be at fault", func() error {
		settingsOK, errNext := next.Metric("capz_guard_settings_ok")
		policiesOK, errOld := old.Metric("capz_guard_policies_ok")
		if settingsOK != 1 || policiesOK != 0 {
			return errors.New("the metrics do not say so")
		}
		return errors.Join(errNext, errOld)
	})
	awaitUnready(t, next, "house/rule.rego:7")
	must(t, limited())

	t.Log("with no replica ready, ConfigMaps can be deleted and mended")
	s.system.MustKubectl("patch", validating, "--patch", `{"webhooks": [{"name": "configmaps.capz-guard.dev", "clientConfig": {"service": {"path": "/validate"}}}]}`)
	s.stop(old)
	s.system.MustApply(policyMap("other", "package {") + settingsMap(allowList))
	if holder := s.system.MustKubectl("get", "lease/capz-guard", "--output=jsonpath={.spec.holderIdentity}").Stdout; holder != "" {
		t.Errorf("%s leads the audit, with no rules", holder)
	}
	s.system.MustKubectl("delete", "configmap/other")
	s.system.MustApply(policyMap("house", rule))
	must(t, <-ready)
	cluster.Eventually(t, "the new replica to judge", limited)
}

func TestBrokenConfigMapIsRefusedWithItsLine(t *testing.T) {
	s, elsewhere := install(t), mgmt.Namespace(t)
	s.start(1, "--audit=false")
	const flux = "--field-manager=kustomize-controller"
	cluster.Eventually(t, "the API server to call capz-guard", func() error {
		if s.system.Apply(settingsMap("mod: warn"), "--dry-run=server").Err == nil {
			return errors.New("broken settings are accepted")
		}
		return nil
	})
	elsewhere.MustApply(settingsMap("mod: warn") + policyMap("a", "package {"))

	a, b := houseRule("team-a-sizes", "Machine"), houseRule("team-b-sizes", "Machine")
	limit := func(id string) string { return settingsMap("rules:\n  " + id + ":\n    params: {limit: 1}") }
	renamed := func(text string) string { return strings.ReplaceAll(text, "limit", "most") }
	for _, step := range []struct{ name, manifest, flag, refusal, warning string }{
		{name: "an unknown key", manifest: settingsMap("\nmod: warn"), refusal: `capz-guard-settings/settings.yaml:2: unknown key "mod"`},
		{name: "only a comment", manifest: settingsMap("# mode: warn"), refusal: "it holds no settings"},
		{name: "another file name", manifest: configMap("capz-guard-settings", "", "settings.yml", "{}"), refusal: "has no key settings.yaml"},
		{name: "a misspelt param", manifest: settingsMap(strings.Replace(allowList, "{allowed", "{allowad", 1)), flag: flux, refusal: "settings.yaml:3: "},
		{name: "a misspelt rule", manifest: limit("image-not-allowad"), flag: flux, refusal: `settings.yaml:2: rules.image-not-allowad: there is no rule`},
		{name: "broken Rego", manifest: policyMap("a", a+"}"), flag: flux, refusal: "a/rule.rego:7"},
		{name: "a built-in id", manifest: policyMap("a", houseRule("cni-missing", "Cluster")), flag: flux, refusal: "the rule id cni-missing is taken"},
		{name: "not ours", manifest: configMap("c", "", "rule.rego", "package {")},
		{name: "made ours", manifest: policyMap("c", "package {"), refusal: "c/rule.rego:1"},

		{name: "settings before their rule", manifest: limit("team-a-sizes"), warning: "no effect until there is one"},
		{name: "and the rule", manifest: policyMap("a", a)},
		{name: "a second of that id", manifest: policyMap("b", a), refusal: "the rule id team-a-sizes is taken by a/rule.rego"},
		{name: "a misspelt custom rule", manifest: limit("team-b-sizes"), refusal: "apply that rule's ConfigMap first"},
		{name: "which Flux may have next", manifest: limit("team-b-sizes"), flag: flux, warning: `did you mean "team-a-sizes"?`},
		{name: "back", manifest: limit("team-a-sizes")},
		{name: "a rule and at once its settings", manifest: policyMap("b", b) + limit("team-b-sizes")},
		{name: "a param that the rule lacks", manifest: renamed(limit("team-b-sizes")), refusal: `has no param "most"`},
		{name: "renamed in the rule", manifest: policyMap("b", renamed(b)), warning: "change the settings next"},
		{name: "and in the settings", manifest: renamed(limit("team-b-sizes"))},
		{name: "a rule removed before its settings", manifest: configMap("b", "", "rule.rego", "package {")},
		{name: "which can still be labelled", manifest: strings.Replace(renamed(limit("team-b-sizes")), `"labels": {`, `"labels": {"a": "b"`, 1)},
		{name: "and mended", manifest: settingsMap("{}")},
	} {
		result := s.system.Apply(step.manifest, strings.Fields(step.flag)...)
		if (result.Err != nil) != (step.refusal != "") || (len(result.Warnings) > 0) != (step.warning != "") || !strings.Contains(result.Stderr, step.refusal+step.warning) {
			t.Errorf("%s: want the refusal %q and the warning %q, got: %s", step.name, step.refusal, step.warning, result.Stderr)
		}
	}
}
