package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/settings"
)

func isStrict(rule *policy.Rule, configured settings.Rule) bool {
	if configured.Strict != nil {
		return *configured.Strict
	}
	return rule.Strict
}

func strictAndOn(rule *policy.Rule, configured settings.Rule) bool {
	return isStrict(rule, configured) && configured.Action != settings.Off && (rule.Needs != "params" || len(configured.Params) > 0)
}

// strictRules returns the chosen rules that are strict in a namespace, and judge what is written.
func (e *Engine) strictRules(g *graph.Graph, namespace string, choose filter) (rules []*policy.Rule) {
	scope := e.Scope(g, namespace)
	for id, rule := range e.rules {
		if choose(rule) && strictAndOn(rule, scope.Rule(id)) && (rule.RunsOn(policy.Create) || rule.RunsOn(policy.Update)) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// HasStrictRules reports whether a rule may be strict in some namespace.
func (e *Engine) HasStrictRules() bool { return e.anyStrict }

func (e *Engine) findStrictRules() bool {
	found := false
	for _, rule := range e.rules {
		found = found || strictAndOn(rule, settings.Rule{})
	}
	e.settings.EachRule(func(_ fieldpath.Path, id string, configured settings.Rule) {
		rule := e.rules[id]
		found = found || rule != nil && (strictAndOn(rule, configured) || configured.Strict != nil && *configured.Strict)
	})
	return found
}

// unrendered returns a finding for each strict rule that would judge what a class makes, had that been rendered.
func (a attribution) unrendered(choose filter, cause error) (findings []Finding) {
	kinds := []*schema.Kind{schema.MachineDeployment, schema.MachinePool}
	for _, key := range a.class.Refs {
		kinds = append(kinds, key.Kind, schema.Named(strings.TrimSuffix(key.Kind.ID, "Template")))
	}
	for _, rule := range a.evaluation.strictRules(a.graph, a.cluster.Namespace, choose) {
		if slices.ContainsFunc(kinds, func(kind *schema.Kind) bool { return kind != nil && a.evaluation.sees(rule, kind) }) {
			f := a.unjudged(rule, "not rendered", fmt.Sprintf("what %s makes for %s", a.class.Key, a.cluster.Key), cause.Error())
			f.Fix, f.neverOld = "apply it again. If this lasts, make the patches of the class cheaper", true
			findings = append(findings, f)
		}
	}
	return findings
}

// unforeseen returns a finding for each strict rule that reads a field which only the topology controller can work out.
func (a attribution) unforeseen(choose filter, o renderedObject) (findings []Finding) {
	if len(o.Unforeseen) == 0 {
		return nil
	}
	for _, rule := range a.evaluation.strictRules(a.graph, a.cluster.Namespace, choose) {
		for _, field := range o.Unforeseen {
			if a.evaluation.sees(rule, o.node.Kind) && (rule.Reads.AnyField || rule.Reads.Names(field.Field)) {
				what := fmt.Sprintf("the %s rendered for %s", o.node.Kind.Name, a.user(o))
				f := a.unjudged(rule, "unforeseen in "+o.node.Kind.Name, what, field.Why)
				f.Fix = "write what the rule judges with a plain inline patch, or ask capz-guard's administrator for an exception"
				findings = append(findings, f)
				break
			}
		}
	}
	return findings
}

// sees reports whether a rule judges objects of the kind, or reads them when it judges a Cluster.
func (e *Engine) sees(rule *policy.Rule, kind *schema.Kind) bool {
	reads := rule.Reads.Parts.Kinds.Has(kind) || rule.Reads.Parts.Has(policy.Groups)
	return slices.Contains(e.byKind[kind], rule) || reads && slices.Contains(e.byKind[schema.Cluster], rule)
}

func (a attribution) unjudged(rule *policy.Rule, key, what, why string) Finding {
	if a.confidential() {
		why = "its class does not show it ahead"
	}
	return Finding{
		Rule: rule.ID, Basis: rule.Basis, Object: a.cluster, Path: fieldpath.Path{"spec", "topology"}, Key: key, CrossObject: true,
		Message: fmt.Sprintf("this rule is strict, and cannot judge %s: %s.", what, why),
	}
}
