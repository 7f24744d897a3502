package policytest

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/tester"
	"github.com/open-policy-agent/opa/v1/types"

	"github.com/capz-guard/capz-guard/causes"
	"github.com/capz-guard/capz-guard/internal/diagnose"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/source"
)

var errNoCluster = errors.New("it holds no Cluster")

func (s Suite) holdsBuiltinCauses() bool {
	_, err := fs.Stat(s.Files, "verdict")
	return err == nil
}

// causes compiles the folder's causes, if it has any, and adds what their tests import to the sources.
func (s Suite) causes(set *policy.Set, sources policy.Sources) (*diagnose.Diagnoser, []*policy.Cause, error) {
	if s.Builtin && s.holdsBuiltinCauses() {
		builtin, err := policy.CompileCauseTree(s.Files, true)
		if err != nil {
			return nil, nil, err
		}
		d, err := diagnose.New(builtin)
		return d, builtin.All, err
	}
	custom, err := set.Causes()
	if custom == nil {
		return nil, nil, err
	}
	for name, text := range policy.Glob(causes.FS(), "lib/*.rego", "fixture/*.rego").WithoutTests() {
		sources["capz-guard:causes/"+name] = text
	}
	builtin, err := policy.BuiltinCauses()
	if err != nil {
		return nil, nil, err
	}
	d, err := diagnose.New(builtin, set)
	return d, custom.All, err
}

// causeExamples diagnoses the dumps beside a cause. It must be a root cause of bad.yaml, and not of good.yaml.
func (s Suite) causeExamples(ctx context.Context, d *diagnose.Diagnoser, cause *policy.Cause) (outcomes []Outcome) {
	for file, verb := range map[string]string{"bad.yaml": "shows ", "good.yaml": "does not show "} {
		name := path.Join(s.folderOf(cause.Rule), file)
		data, err := fs.ReadFile(s.Files, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		outcome := Outcome{File: path.Join(s.Name, name), Name: verb + cause.ID}
		var found []string
		if err == nil {
			found, err = diagnoseExample(ctx, d, source.NewFile(outcome.File, data))
		}
		if err != nil {
			outcome.Failure = err.Error()
		} else if slices.Contains(found, cause.ID) != (file == "bad.yaml") {
			outcome.Failure = "the diagnosis is " + strings.Join(found, ", ")
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}

// diagnoseExample returns each cluster's verdict, followed by its causes.
func diagnoseExample(ctx context.Context, d *diagnose.Diagnoser, file source.File) (found []string, err error) {
	dump, errs := diagnose.ReadDump([]source.File{file})
	if len(errs) > 0 || len(dump.Clusters()) == 0 {
		return nil, cmp.Or(errors.Join(errs...), errNoCluster)
	}
	report, err := d.Run(ctx, dump, diagnose.Options{Clusters: dump.Clusters(), Now: cmp.Or(dump.Time, dump.Latest())})
	if err != nil {
		return nil, err
	}
	for _, cluster := range report.Clusters {
		found = append(found, cluster.Verdict)
		for _, cause := range cluster.Causes {
			found = append(found, cause.Rule)
		}
	}
	return found, nil
}

// diagnosisInputBuiltin lets a test build a cause's input from objects, at the time that data.dump counts from.
func diagnosisInputBuiltin() *tester.Builtin {
	const name = "guard.diagnosis_input"
	signature := types.NewFunction(types.Args(types.NewArray(nil, types.A)), types.A)
	build := func(_ rego.BuiltinContext, objects *ast.Term) (*ast.Term, error) {
		dump := diagnose.NewSnapshot()
		items, _ := regovalue.ToGo(objects.Value).([]any)
		for _, item := range items {
			content, _ := item.(map[string]any)
			dump.Add(content)
		}
		if len(dump.Clusters()) == 0 {
			return nil, rego.NewHaltError(errNoCluster)
		}
		return diagnose.Input(dump, dump.Clusters()[0], time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC))
	}
	return &tester.Builtin{
		Decl: &ast.Builtin{Name: name, Decl: signature},
		Func: rego.Function1(&rego.Function{Name: name, Decl: signature}, build),
	}
}
