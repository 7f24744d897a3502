package causes_test

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/causes"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/policytest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// TestRego compiles every module in strict mode, and runs every Rego test and example. The library and the
// verdict are tested on whole clusters, in internal/diagnose.
func TestRego(t *testing.T) {
	report := must(policytest.Suite{Files: causes.FS(), Name: "causes", Builtin: true}.Run(t.Context()))
	tested := map[string]bool{}
	for _, outcome := range report.Outcomes {
		tested[outcome.File] = true
		if outcome.Failure != "" || outcome.Skipped {
			t.Errorf("%s: %s%s", outcome, outcome.Output, outcome.Failure)
		}
	}
	for _, file := range must(fs.Glob(causes.FS(), "*/cause.rego")) {
		for _, name := range []string{"cause_test.rego", "bad.yaml"} {
			if !tested[path.Join("causes", path.Dir(file), name)] {
				t.Errorf("%s: no test ran from %s", path.Dir(file), name)
			}
		}
		if missed := report.Missed[path.Join("causes", file)]; len(missed) > 0 {
			t.Errorf("%s: no test reaches the lines %v", file, missed)
		}
	}
}

func TestEveryFolderIsADescribedCause(t *testing.T) {
	var ids, rules []string
	for _, rule := range must(policy.Builtin()).Rules {
		rules = append(rules, rule.ID)
	}
	all, orders := must(policy.BuiltinCauses()).All, map[int]bool{}
	for _, cause := range all {
		ids = append(ids, cause.ID)
	}
	for _, cause := range all {
		unknown := func(names, known []string) []string {
			return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(known, name) })
		}
		for what, present := range map[string]bool{
			"a description": cause.Description != "", "a fix": cause.Fix != "", "evidence": len(cause.Evidence) > 0, "symptoms": len(cause.Symptoms) > 0,
			"an order of its own": !orders[cause.Order], "an id that no rule has": !slices.Contains(rules, cause.ID),
			"a folder of its name": path.Dir(cause.File) == cause.ID,
		} {
			if !present {
				t.Errorf("%s lacks %s", cause.ID, what)
			}
		}
		if names := slices.Concat(unknown(cause.Rules, rules), unknown(cause.Explains, ids)); len(names) > 0 {
			t.Errorf("%s names what does not exist: %s", cause.ID, strings.Join(names, ", "))
		}
		orders[cause.Order] = true
	}
}
