package engine

import (
	"slices"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
)

// state runs the chosen rules on an object, as it is before or after a change.
type state func(filter) []Finding

func (ev *evaluation) state(g *graph.Graph, o *graph.Object) state {
	return func(choose filter) []Finding { return ev.findings(g, o, choose) }
}

// added returns the findings of the later state that the earlier one lacks. Only the rules that found something,
// or whose failure would deny, run on the earlier one.
func (ev *evaluation) added(g *graph.Graph, choose filter, later, earlier state) []Finding {
	findings, failures := ev.apart(later, choose)
	again := map[string]bool{}
	for _, f := range findings {
		again[f.Rule] = true
	}
	for _, failure := range failures {
		again[failure.Rule] = again[failure.Rule] || ev.stage != Admission || failure.Deny && ev.verdict(g, failure.Rule, failure.Object).strict
	}
	if len(again) == 0 {
		return nil
	}
	old, oldFailures := ev.apart(earlier, among(again))

	// A rule that fails as it did before has met a stored value, which is not this request's doing.
	stored := map[string]bool{}
	for i, failure := range failures {
		if ev.ctx.Err() == nil && slices.ContainsFunc(oldFailures, failure.repeats) {
			failures[i].Deny, failures[i].Old, stored[failure.Rule] = false, true, !failure.late()
		}
	}
	// One that ran out of time on the earlier state alone leaves open what is new.
	late := slices.DeleteFunc(oldFailures, func(e RuleError) bool { return !e.late() || slices.ContainsFunc(failures, e.repeats) })
	ev.errors = slices.Concat(ev.errors, failures, late)

	isOld := knownAmong(old)
	findings = slices.DeleteFunc(findings, func(f Finding) bool {
		if isOld(f) {
			ev.old = append(ev.old, f)
			return true
		}
		return slices.ContainsFunc(late, func(e RuleError) bool { return e.Rule == f.Rule })
	})
	if len(stored) > 0 && !ev.lenient { // the stored value must not hide what else the request does
		ev.lenient = true
		findings = append(findings, ev.added(g, among(stored), later, earlier)...)
		ev.lenient = false
	}
	return findings
}

// knownAmong returns a test for whether a finding is one of the old ones. Where several clusters share its
// object in both states, it must be so in the same cluster.
func knownAmong(old []Finding) func(Finding) bool {
	clusters := map[identity][]string{}
	for _, f := range old {
		if !f.neverOld {
			clusters[f.identity()] = append(clusters[f.identity()], f.cluster)
		}
	}
	return func(f Finding) bool {
		return slices.ContainsFunc(clusters[f.identity()], func(cluster string) bool { return cluster == f.cluster || cluster == "" || f.cluster == "" })
	}
}

// apart runs a state, and hands back its failures in place of recording them.
func (ev *evaluation) apart(s state, choose filter) ([]Finding, []RuleError) {
	recorded := len(ev.errors)
	findings := s(choose)
	failures := slices.Clone(ev.errors[recorded:])
	ev.errors = ev.errors[:recorded]
	return findings, failures
}

func among(ids map[string]bool) filter { return func(rule *policy.Rule) bool { return ids[rule.ID] } }
