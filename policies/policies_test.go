package policies_test

import (
	"io/fs"
	"path"
	"slices"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/internal/catalogue"
	"github.com/capz-guard/capz-guard/internal/policytest"
	"github.com/capz-guard/capz-guard/policies"
	"github.com/capz-guard/capz-guard/test/examples"
)

// TestRego compiles every module in strict mode, and runs every Rego test and example.
func TestRego(t *testing.T) {
	asked := &questions{byFile: map[string][]*ast.Term{}}
	report, err := policytest.Suite{Files: policies.FS(), Name: "policies", Builtin: true, Asked: asked.add}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Run("compiled", asked.compareCompiled)
	tested := map[string]bool{}
	for _, outcome := range report.Outcomes {
		tested[outcome.File] = true
		if outcome.Failure != "" || outcome.Skipped {
			t.Errorf("%s: %s%s", outcome, outcome.Output, outcome.Failure)
		}
	}
	for _, rule := range report.Rules {
		for _, file := range []string{"rule_test.rego", "bad.yaml", "good.yaml"} {
			if !tested[path.Join("policies", path.Dir(rule.File), file)] {
				t.Errorf("%s: no test ran from %s", rule.ID, file)
			}
		}
	}
	if report.Coverage < 95 {
		t.Errorf("coverage is %.1f%%, below 95%%: %v", report.Coverage, report.Missed)
	}
}

func TestEveryFolderIsADescribedRule(t *testing.T) {
	set, err := examples.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	folders := map[string]bool{}
	for _, rule := range set.Rules {
		folders[path.Join(rule.Category, rule.ID)] = true
		for what, present := range map[string]bool{
			"a description": rule.Description != "", "a fix": rule.Fix != "", "evidence": len(rule.Evidence) > 0, "symptoms": len(rule.Symptoms) > 0,
		} {
			if !present {
				t.Errorf("%s lacks %s", rule.ID, what)
			}
		}
	}
	files, _ := fs.Glob(policies.FS(), "*/*/*")
	for _, file := range files {
		if !folders[path.Dir(file)] {
			t.Errorf("%s is in a folder that is not <category>/<id> of a rule", file)
		}
	}
}

func TestEverySymptomFindsItsRule(t *testing.T) {
	set, err := examples.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range set.Rules {
		for _, symptom := range rule.Symptoms {
			matches := catalogue.Search(set.Rules, `E0102 15:04:05 "Reconciler error" err="`+symptom+`: shop"`)
			if !slices.ContainsFunc(matches, func(m catalogue.Match) bool { return m.Rule == rule }) {
				t.Errorf("%q does not lead to %s", symptom, rule.ID)
			}
		}
	}
}
