package policy

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/causes"
	"github.com/capz-guard/capz-guard/internal/suggest"
	"github.com/capz-guard/capz-guard/policies"
)

// CauseCategory is the Category of every cause.
const CauseCategory = "cause"

// customOrder lets a team's cause yield to an exact error of Azure's, and win over the causes that know less.
const customOrder = 265

// Cause is one Rego package under `causes`: a reason for which a cluster gets stuck. Of a rule's Metadata it has Symptoms and Fix.
type Cause struct {
	*Rule `json:"-"`
	// Stage is where the cause holds a cluster up. Without one it is the stage of the object that shows it.
	Stage string `json:"stage"`
	// Order decides among the causes of one machine or pool: the lowest wins.
	Order int `json:"order"`
	// Explains lists the causes that follow from this one.
	Explains []string `json:"explains"`
	// Rules lists the rules whose findings would account for it.
	Rules []string `json:"rules"`
}

// Stages returns the steps by which a cluster comes up, and goes, in order.
func Stages() []string {
	return []string{"control", "identity", "network", "first-vm", "control-plane", "add-ons", "cloud-provider", "cni", "workers", "deletion"}
}

// Causes is a group of causes that are compiled together with their library.
type Causes struct {
	// All are in the order of their ids.
	All []*Cause

	set *Set
}

// BuiltinCauses compiles the embedded causes.
func BuiltinCauses() (*Causes, error) { return CompileCauseTree(causes.FS(), false) }

// CompileCauseTree compiles a tree laid out like causes/.
func CompileCauseTree(tree fs.FS, strict bool) (*Causes, error) {
	modules, err := Glob(tree, "lib/*.rego", "verdict/*.rego", "*/cause.rego").WithoutTests().Parse()
	if err != nil {
		return nil, err
	}
	facts, err := Data(policies.FS(), nil)
	if err != nil {
		return nil, err
	}
	return compileCauses(modules, facts, false, strict)
}

// Causes compiles the causes that lay among a set's custom rules, when first asked. It returns nil if there were none.
func (s *Set) Causes() (*Causes, error) {
	if s.causes == nil {
		return nil, nil
	}
	return s.causes()
}

func isCause(module *ast.Module) bool { return segment(module.Package.Path[1]) == "causes" }

// takeCauses removes the packages under `causes`, so that only diagnose pays for compiling them.
func takeCauses(modules map[string]*ast.Module) map[string]*ast.Module {
	taken := maps.Clone(modules)
	maps.DeleteFunc(taken, func(_ string, module *ast.Module) bool { return !isCause(module) })
	maps.DeleteFunc(modules, func(_ string, module *ast.Module) bool { return isCause(module) })
	return taken
}

func deferCauses(modules map[string]*ast.Module, data map[string]any) func() (*Causes, error) {
	if len(modules) == 0 {
		return nil
	}
	own := slices.Sorted(maps.Keys(modules))
	return sync.OnceValues(func() (*Causes, error) {
		library, err := Glob(causes.FS(), "lib/*.rego").WithoutTests().Parse()
		if err != nil {
			return nil, err
		}
		for name, module := range library {
			modules["capz-guard:"+name] = module
		}
		group, err := compileCauses(modules, data, true, false)
		if err == nil {
			err = checkReferences(group.set.compiler, own, data)
		}
		if err != nil {
			return nil, err
		}
		group.set.useMetered()
		return group, nil
	})
}

func compileCauses(modules map[string]*ast.Module, data map[string]any, custom, strict bool) (*Causes, error) {
	compiler := ast.NewCompiler().WithCapabilities(Sandbox()).WithStrict(strict)
	if compiler.Compile(modules); compiler.Failed() {
		return nil, Explain(compiler.Errors)
	}
	group := &Causes{set: &Set{compiler: compiler}}
	if err := group.set.useData(data); err != nil {
		return nil, err
	}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		module := modules[name]
		finds := slices.ContainsFunc(module.Rules, func(r *ast.Rule) bool { return r.Head.Ref()[0].Value == ast.Var("findings") })
		if isCause(module) && finds {
			cause, err := newCause(module, group.set, custom)
			group.All, errs = append(group.All, cause), append(errs, err)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	slices.SortFunc(group.All, func(a, b *Cause) int { return strings.Compare(a.ID, b.ID) })
	return group, nil
}

func newCause(module *ast.Module, set *Set, custom bool) (*Cause, error) {
	path, where := module.Package.Path, module.Package.Location
	c := &Cause{Order: customOrder, Rule: &Rule{
		ID: segment(path[len(path)-1]), Category: CauseCategory, File: where.File, Custom: custom,
		set: set, findings: documentAt(path.String() + ".findings"),
	}}
	block := packageAnnotations(module)
	if block == nil || block.Title == "" {
		return nil, errorAt(where, "cause %s needs a METADATA block with a title, right above its package line", c.ID)
	}
	c.Title, c.Description = block.Title, strings.TrimSpace(block.Description)
	for _, resource := range block.RelatedResources {
		c.Evidence = append(c.Evidence, resource.Ref.String())
	}
	fields := map[string]any{
		"stage": &c.Stage, "order": &c.Order, "explains": &c.Explains, "rules": &c.Rules, "symptoms": &c.Symptoms, "fix": &c.Fix,
	}
	for _, key := range slices.Sorted(maps.Keys(block.Custom)) {
		if fields[key] == nil {
			return nil, errorAt(locate(module, key+":"), "cause %s: unknown setting %q under custom%s", c.ID, key, suggest.HintOrList(key, slices.Sorted(maps.Keys(fields))))
		}
		data, err := json.Marshal(block.Custom[key])
		if err = errors.Join(err, json.Unmarshal(data, fields[key])); err != nil {
			return nil, errorAt(locate(module, key+":"), "cause %s: custom.%s has the wrong form: %v", c.ID, key, err)
		}
	}
	if c.Stage != "" && !slices.Contains(Stages(), c.Stage) {
		return nil, errorAt(locate(module, "stage:"), "cause %s: unknown stage %q%s", c.ID, c.Stage, suggest.HintOrList(c.Stage, Stages()))
	}
	return c, nil
}

// Verdict returns the value of data.verdict.result, which only the built-in causes have.
func (c *Causes) Verdict(ctx context.Context, q Query) (ast.Value, error) {
	return c.set.eval(ctx, documentAt("data.verdict.result"), q)
}
