// Package policy loads, checks and compiles Rego rules.
package policy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/regovm"
	"github.com/capz-guard/capz-guard/policies"
)

// Set is a group of rules that are compiled together with the library. Sets do not see each other.
type Set struct {
	// Rules are in the order of their ids.
	Rules []*Rule

	// program is set for the built-in rules, which are compiled ahead. What it cannot decide goes to the interpreted ones.
	program     *regovm.Program
	interpreted func() (*Set, error)

	compiler *ast.Compiler
	store    storage.Store
	// reading is never closed, since nothing writes to the store.
	reading storage.Transaction
	// builtins is set for custom rules, whose use of memory is metered.
	builtins map[string]*topdown.Builtin
	causes   func() (*Causes, error)
}

// Interpreted compiles the embedded rules for OPA's interpreter. What CheckBuiltin proves of them is not proved again.
func Interpreted() (*Set, error) { return compileTree(policies.FS(), false) }

func builtinPatterns() []string { return []string{"lib/*.rego", "upstream/*.rego", "*/*/rule.rego"} }

const factsPattern = "facts/*.yaml"

// CheckBuiltin compiles a tree laid out like policies/ in strict mode, with its types checked.
func CheckBuiltin(tree fs.FS) (*Set, error) { return compileTree(tree, true) }

func compileTree(tree fs.FS, check bool) (*Set, error) {
	modules, err := Glob(tree, builtinPatterns()...).WithoutTests().Parse()
	if err != nil {
		return nil, err
	}
	rules, err := readRules(modules, false)
	if err != nil {
		return nil, err
	}
	if check {
		if err := verify(rules, modules, true); err != nil {
			return nil, err
		}
	}
	set, err := newSet(tree, rules, modules)
	if err != nil {
		return nil, err
	}
	return set, set.findFleetKeys()
}

// Compile compiles custom rules in the sandbox, and checks their types against the CRD schemas.
// Test files are left out. Errors name the file and line.
func Compile(sources Sources) (*Set, error) {
	modules, err := sources.WithoutTests().Parse()
	if err != nil {
		return nil, err
	}
	for _, module := range modules {
		if root := segment(module.Package.Path[1]); root == "lib" || root == "facts" {
			return nil, errorAt(module.Package.Location, "the package %s belongs to capz-guard: choose another name", root)
		}
	}
	causes := takeCauses(modules)
	own := slices.Sorted(maps.Keys(modules))
	rules, err := readRules(modules, true)
	if err != nil {
		return nil, err
	}
	library, err := Glob(policies.FS(), "lib/*.rego").WithoutTests().Parse()
	if err != nil {
		return nil, err
	}
	for name, module := range library {
		modules["capz-guard:"+name] = module
	}
	if err := verify(rules, modules, false); err != nil {
		return nil, err
	}
	set, err := newSet(policies.FS(), rules, modules)
	if err != nil {
		return nil, err
	}
	data, err := Data(policies.FS(), sources)
	if err != nil {
		return nil, err
	}
	err = errors.Join(checkReferences(set.compiler, own, data), checkOverlap(set.compiler, data), set.findFleetKeys())
	if err != nil {
		return nil, err
	}
	set.causes = deferCauses(causes, data)
	set.useMetered()
	return set, set.useData(data)
}

// readRules finds the packages that define `findings`. Other packages are helpers.
func readRules(modules map[string]*ast.Module, custom bool) ([]*Rule, error) {
	described := map[string]*ast.Module{} // by package: the module with its METADATA block
	var packages []string
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		module := modules[name]
		pkg, block := module.Package.Path.String(), packageAnnotations(module)
		if block != nil || described[pkg] == nil {
			described[pkg] = module
		}
		finds := slices.ContainsFunc(module.Rules, func(r *ast.Rule) bool { return r.Head.Ref()[0].Value == ast.Var("findings") })
		switch meant := finds || block != nil && block.Custom["kinds"] != nil; {
		case meant && isRule(module) && !slices.Contains(packages, pkg):
			packages = append(packages, pkg)
		case meant && !isRule(module):
			errs = append(errs, errorAt(module.Package.Location, `a rule's package must lie under rules, as in: package rules.custom["my-rule"]`))
		}
	}
	var rules []*Rule
	for _, pkg := range packages {
		rule, err := newRule(described[pkg], custom)
		rules, errs = append(rules, rule), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	slices.SortFunc(rules, func(a, b *Rule) int { return strings.Compare(a.ID, b.ID) })
	return rules, nil
}

// newSet compiles modules that have been verified, and so skips the stages that only check.
func newSet(tree fs.FS, rules []*Rule, modules map[string]*ast.Module) (*Set, error) {
	compiler := ast.NewCompiler().WithCapabilities(Sandbox()).WithSkipStages(
		ast.StageCheckTypes, ast.StageCheckRecursion, ast.StageCheckRuleConflicts, ast.StageCheckUndefinedFuncs,
		ast.StageCheckUnsafeBuiltins, ast.StageCheckDeprecatedBuiltins, ast.StageBuildRequiredCapabilities)
	if compiler.Compile(modules); compiler.Failed() {
		return nil, Explain(compiler.Errors)
	}
	data, err := Data(tree, nil)
	if err != nil {
		return nil, err
	}
	set := &Set{Rules: rules, compiler: compiler}
	if err := set.useData(data); err != nil {
		return nil, err
	}
	analysis := analyser{compiler: compiler, known: map[*ast.Rule]Reads{}}
	for _, r := range rules {
		findings := r.path.Append(ast.StringTerm("findings"))
		definitions := compiler.GetRulesWithPrefix(findings)
		if len(definitions) == 0 {
			return nil, errorAt(modules[r.File].Package.Location, "rule %s defines no `findings contains {...} if ...`", r.ID)
		}
		r.set = set
		r.findings = documentAt(findings.String())
		r.Reads = analysis.of(definitions...)
	}
	return set, nil
}

func (s *Set) useData(data map[string]any) (err error) {
	s.store = NewStore(data)
	s.reading, err = s.store.NewTransaction(context.Background())
	return err
}

// NewStore returns a store that holds the data ready to use.
func NewStore(data map[string]any) storage.Store {
	return inmem.NewFromObjectWithOpts(data, inmem.OptReturnASTValuesOnRead(true))
}

// Data returns the data of some sources, with each facts/NAME.yaml of a tree as facts.NAME.
func Data(tree fs.FS, sources Sources) (map[string]any, error) {
	data, err := sources.Data()
	if err != nil {
		return nil, err
	}
	facts := map[string]any{}
	for name, text := range Glob(tree, factsPattern) {
		var table any
		if err := yaml.UnmarshalStrict(text, &table); err != nil {
			return nil, fmt.Errorf("reading %s: %w", name, err)
		}
		facts[strings.TrimSuffix(path.Base(name), ".yaml")] = table
	}
	data["facts"] = facts
	return data, nil
}
