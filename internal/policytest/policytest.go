// Package policytest tests a folder of rules or causes: their Rego tests, and their bad.yaml and good.yaml.
package policytest

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/cover"
	"github.com/open-policy-agent/opa/v1/tester"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/policies"
)

// Suite is a folder of rules.
type Suite struct {
	Files fs.FS
	// Name goes before the name of each file in what is reported.
	Name string
	// Builtin says that the folder is capz-guard's own policies/ or causes/, with the library in it.
	Builtin bool
	// Only, if set, chooses the rules and other packages to test, by name.
	Only *regexp.Regexp
	// Asked, if set, is shown each input that a test gives to the rules of a file.
	Asked func(file string, input *ast.Term)
}

// Outcome is that of one test or one example.
type Outcome struct {
	Name, File string
	Line       int
	// Failure is empty for a pass. Output is what `print` wrote.
	Failure, Output string
	Skipped         bool
}

// Report is the outcome of a suite.
type Report struct {
	Set      *policy.Set
	Rules    []*policy.Rule
	Causes   []*policy.Cause
	Outcomes []Outcome
	// Coverage is the share of lines that the Rego tests reach, in percent. Missed lists the others, by file.
	Coverage float64
	Missed   map[string][]int
}

// Run compiles the folder and runs its tests. An error means that they could not run.
func (s Suite) Run(ctx context.Context) (*Report, error) {
	sources, err := policy.ReadSources(s.Files, s.Name)
	if err != nil {
		return nil, err
	}
	tree, measured := s.Files, sources.WithoutTests()
	set := &policy.Set{}
	switch {
	case s.Builtin && s.holdsBuiltinCauses():
		tree = policies.FS()
	case s.Builtin:
		set, err = policy.CheckBuiltin(s.Files)
	default:
		set, err = policy.Compile(sources)
		tree = policies.FS()
		for name, text := range policy.Glob(tree, "lib/*.rego", "fixture/*.rego").WithoutTests() {
			sources["capz-guard:"+name] = text
		}
	}
	if err != nil {
		return nil, err
	}
	diagnoser, causes, err := s.causes(set, sources)
	if err != nil {
		return nil, err
	}
	if s.Only != nil {
		maps.DeleteFunc(measured, func(name string, _ []byte) bool { return !s.Only.MatchString(name) })
		maps.DeleteFunc(sources, func(name string, _ []byte) bool { return policy.IsTest(name) && !s.Only.MatchString(name) })
	}
	report := &Report{Set: set, Rules: set.Rules, Causes: causes}
	if err := report.runRego(ctx, tree, sources, measured, s.Asked); err != nil {
		return nil, err
	}
	for _, rule := range set.Rules {
		if s.Only == nil || s.Only.MatchString(rule.File) {
			report.Outcomes = append(report.Outcomes, s.examples(ctx, set, rule)...)
		}
	}
	for _, cause := range causes {
		if s.Only == nil || s.Only.MatchString(cause.File) {
			report.Outcomes = append(report.Outcomes, s.causeExamples(ctx, diagnoser, cause)...)
		}
	}
	slices.SortStableFunc(report.Outcomes, func(a, b Outcome) int {
		return cmp.Or(strings.Compare(path.Dir(a.File), path.Dir(b.File)), strings.Compare(b.File, a.File), a.Line-b.Line)
	})
	return report, nil
}

func (r *Report) runRego(ctx context.Context, tree fs.FS, sources, measured policy.Sources, asked func(string, *ast.Term)) error {
	modules, err := sources.Parse()
	if err != nil {
		return err
	}
	data, err := policy.Data(tree, sources)
	if err != nil {
		return err
	}
	builtins := inputBuiltins()
	capabilities := *policy.Sandbox()
	capabilities.Builtins = slices.Clone(capabilities.Builtins)
	for _, builtin := range builtins {
		capabilities.Builtins = append(capabilities.Builtins, builtin.Decl)
	}
	coverage := cover.New()
	results, err := tester.NewRunner().
		SetCompiler(ast.NewCompiler().WithCapabilities(&capabilities).WithEnablePrintStatements(true)).
		SetModules(modules).SetStore(policy.NewStore(data)).AddCustomBuiltins(builtins).SetTimeout(30*time.Second).
		CapturePrintOutput(true).SetCoverageQueryTracer(tracer{coverage, asked}).RunTests(ctx, nil)
	if err != nil {
		return policy.Explain(err)
	}
	for result := range results {
		outcome := Outcome{Name: result.Name, File: result.Location.File, Line: result.Location.Row, Output: string(result.Output), Skipped: result.Skip}
		if result.Error != nil {
			outcome.Failure = result.Error.Error()
		} else if result.Fail {
			outcome.Failure = "the test is not true"
		}
		r.Outcomes = append(r.Outcomes, outcome)
	}
	maps.DeleteFunc(modules, func(name string, _ *ast.Module) bool { return measured[name] == nil })
	r.measure(coverage.Report(modules), modules)
	return nil
}

// tracer measures coverage, and tells of the inputs that rules are given.
type tracer struct {
	*cover.Cover
	asked func(file string, input *ast.Term)
}

func (t tracer) TraceEvent(event topdown.Event) {
	t.Cover.TraceEvent(event)
	if rule, ok := event.Node.(*ast.Rule); ok && t.asked != nil && event.Op == topdown.EnterOp && event.Input() != nil {
		t.asked(rule.Location.File, event.Input())
	}
}

func (r *Report) measure(report cover.Report, modules map[string]*ast.Module) {
	r.Missed = map[string][]int{}
	covered, all := 0, 0
	for name := range modules {
		file := report.Files[name]
		if file == nil {
			continue
		}
		for _, missed := range file.NotCovered {
			r.Missed[name] = append(r.Missed[name], missed.Start.Row)
		}
		r.Missed[name] = slices.Compact(r.Missed[name])
		covered, all = covered+file.CoveredLines, all+file.CoveredLines+file.NotCoveredLines
	}
	if all > 0 {
		r.Coverage = 100 * float64(covered) / float64(all)
	}
}

// String writes the outcome as a line that an editor can follow.
func (o Outcome) String() string {
	if o.Line == 0 {
		return fmt.Sprintf("%s: %s", o.File, o.Name)
	}
	return fmt.Sprintf("%s:%d: %s", o.File, o.Line, o.Name)
}
