package engine_test

import (
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/policy"
)

func TestCustomRulesCannotChangeOthers(t *testing.T) {
	if _, err := policy.Compile(policy.Sources{"a.rego": []byte("package lib\nrendered := true")}); err == nil {
		t.Error("a custom module joined the library")
	}
	rule := customRule("r", "kinds: [Cluster]", `findings contains {"message": "m"}`)
	if _, err := tryEngine("", rule, rule); err == nil || !strings.Contains(err.Error(), "the rule id r is taken") {
		t.Errorf("two rules with one id: %v", err)
	}
}

func TestSettingsAreHeldAgainstTheRules(t *testing.T) {
	for configured, want := range map[string]string{
		"rules:\n  subscription-id-missing:\n    params: {defaults: x}": `settings.yaml:3: rules.subscription-id-missing.params.defaults: rule subscription-id-missing has no param "defaults": did you mean "default"?`,
		"rules: {subscription-id-missing: {params: {default: prod}}}":   "default should match",
		"rules: {image-not-allowed: {params: {allowed: one}}}":          "must be of type array",
		"rules: {ccm-missing: {params: {a: b}}}":                        `has no param "a"`,
	} {
		if _, err := tryEngine(configured); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %s", configured, err, want)
		}
	}
	unknown := engineWith(t, "rules: {cni-mising: {}}\nexceptions: [{rule: gone, reason: r}]").UnknownRules
	if len(unknown) != 2 || !strings.Contains(unknown[0].Error(), `did you mean "cni-missing"?`) {
		t.Errorf("unknown rules: %v", unknown)
	}
}
