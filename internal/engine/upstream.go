package engine

import (
	"slices"

	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// predictsUpstream reports whether a rule says what the webhooks of Cluster API or CAPZ would answer.
func predictsUpstream(rule *policy.Rule) bool { return !rule.Custom && rule.Category == "upstream" }

// leftToUpstream reports whether upstream's webhooks speak for themselves: the object is stored, or on its way to them.
func (t target) leftToUpstream() bool { return !t.object.Options.FromFile && !t.rendered }

// withoutRepeatsOfUpstream drops a predicted refusal where another rule denies the same field.
func (e *Engine) withoutRepeatsOfUpstream(findings []Finding) []Finding {
	predicted := func(f Finding) bool { return predictsUpstream(e.rules[f.Rule]) }
	if !slices.ContainsFunc(findings, predicted) {
		return findings
	}
	ours := slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return predicted(f) || f.Action != settings.Deny })
	return slices.DeleteFunc(findings, func(f Finding) bool {
		return predicted(f) && slices.ContainsFunc(ours, func(own Finding) bool { return own.Object.Key == f.Object.Key && slices.Equal(own.Path, f.Path) })
	})
}
