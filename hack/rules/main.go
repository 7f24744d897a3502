// Command rules writes policies/compiled.txt, the built-in rules as OPA's planner compiles them.
package main

import (
	"context"
	"encoding/json"
	"log"
	"maps"
	"os"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/bundle"
	"github.com/open-policy-agent/opa/v1/compile"
	"github.com/open-policy-agent/opa/v1/ir"

	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/policies"
)

func main() {
	text, err := policy.Precompile(policies.FS(), plan)
	if err == nil {
		err = os.WriteFile("policies/compiled.txt", []byte(text), 0o666)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func plan(modules map[string]*ast.Module, entrypoints []string) (*ir.Policy, error) {
	sources := &bundle.Bundle{Data: map[string]any{}}
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		sources.Modules = append(sources.Modules, bundle.ModuleFile{URL: name, Path: name, Parsed: modules[name]})
	}
	compiler := compile.New().WithTarget(compile.TargetPlan).WithBundle(sources).WithEntrypoints(entrypoints...).
		WithCapabilities(policy.Sandbox()).WithPruneUnused(true)
	if err := compiler.Build(context.Background()); err != nil {
		return nil, err
	}
	var planned ir.Policy
	return &planned, json.Unmarshal(compiler.Bundle().PlanModules[0].Raw, &planned)
}
