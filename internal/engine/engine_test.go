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
	e := engineWith(t, "rules: {cni-mising: {}}\nexceptions: [{rule: gone, reason: r}]")
	misspelt, idle := e.MisspeltRules, e.IdleSettings()
	if len(e.UnknownRules) != 2 || len(misspelt) != 1 || len(idle) != 1 || !strings.Contains(misspelt[0].Error(), `did you mean "cni-missing"?`) {
		t.Errorf("misspelt: %v; idle: %v", misspelt, idle)
	}
}
