package policytest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/capz-guard/capz-guard/internal/azure"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/internal/source"
)

// examples judges the bad.yaml and good.yaml beside a rule, where they exist.
func (s Suite) examples(ctx context.Context, set *policy.Set, rule *policy.Rule) []Outcome {
	folder := s.folderOf(rule)
	var outcomes []Outcome
	for _, file := range []string{"bad.yaml", "good.yaml"} {
		data, err := fs.ReadFile(s.Files, path.Join(folder, file))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		outcome := Outcome{File: path.Join(s.Name, folder, file), Name: "breaks " + rule.ID}
		var findings []engine.Finding
		if err == nil {
			findings, err = s.judge(ctx, set, rule, folder, outcome.File, data)
		}
		if file == "good.yaml" {
			outcome.Name = "keeps " + rule.ID
		}
		switch {
		case err != nil:
			outcome.Failure = err.Error()
		case file == "bad.yaml" && len(findings) == 0:
			outcome.Failure = "the rule finds nothing"
		case file == "good.yaml" && len(findings) > 0:
			outcome.Failure = fmt.Sprintf("the rule finds, in %s: %s", findings[0].Object.Key, findings[0].Message)
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}

func (s Suite) folderOf(rule *policy.Rule) string {
	folder := path.Dir(rule.File)
	if relative, err := filepath.Rel(s.Name, folder); err == nil && !s.Builtin {
		return filepath.ToSlash(relative)
	}
	return folder
}

// judge returns a rule's findings on an example, as `check --complete` would. For a rule that runs on DELETE and not
// on CREATE, the example's last object is the one deleted. For one that runs only on UPDATE and reads the old
// object, the example is a change from good.yaml.
func (s Suite) judge(ctx context.Context, set *policy.Set, rule *policy.Rule, folder, name string, data []byte) ([]engine.Finding, error) {
	e, err := s.engine(set, rule, folder)
	if err != nil {
		return nil, err
	}
	g, objects, err := readExample(name, data)
	if err != nil {
		return nil, err
	}
	before := graph.New()
	if good, err := fs.ReadFile(s.Files, path.Join(folder, "good.yaml")); err == nil && onlyJudgesChanges(rule) {
		if before, _, err = readExample(path.Join(s.Name, folder, "good.yaml"), good); err != nil {
			return nil, err
		}
	}
	var findings []engine.Finding
	for i, o := range objects {
		result := e.Judge(ctx, g, o, engine.Complete)
		if old := before.Get(o.Key); old != nil && !old.Equal(o) {
			result = e.Admit(ctx, g, engine.Request{Operation: policy.Update, Object: o, Old: old, Stage: engine.Complete})
		} else if i == len(objects)-1 && rule.RunsOn(policy.Delete) && !rule.RunsOn(policy.Create) {
			result = e.Admit(ctx, g, engine.Request{Operation: policy.Delete, Old: o})
		}
		if len(result.Errors) > 0 {
			return nil, result.Errors[0]
		}
		findings = append(findings, slices.DeleteFunc(result.Findings, func(f engine.Finding) bool { return f.Rule != rule.ID })...)
	}
	return findings, nil
}

func onlyJudgesChanges(rule *policy.Rule) bool {
	return slices.Equal(rule.Operations, []policy.Operation{policy.Update}) && rule.Reads.Names("oldObject")
}

func readExample(name string, data []byte) (*graph.Graph, []*graph.Object, error) {
	documents, problems := manifest.Parse(name, source.NewFile(name, data).Text, manifest.Options{})
	if len(problems) > 0 {
		return nil, nil, problems[0]
	}
	var objects []*graph.Object
	for _, document := range documents {
		if o := graph.NewObject(document.Object, graph.Options{Validate: true, FromFile: true}); o != nil {
			objects = append(objects, o)
		}
	}
	if len(objects) == 0 {
		return nil, nil, errors.New("it holds no Cluster API object")
	}
	return graph.New().Overlay(objects...), objects, nil
}

// engine applies the settings.yaml and facts.yaml of a rule's folder, where they exist. It leaves off the other rules
// that need params.
func (s Suite) engine(set *policy.Set, rule *policy.Rule, folder string) (*engine.Engine, error) {
	configured := &settings.Settings{}
	if data, err := fs.ReadFile(s.Files, path.Join(folder, "settings.yaml")); err == nil {
		if configured, err = settings.Parse(path.Join(s.Name, folder, "settings.yaml"), data); err != nil {
			return nil, err
		}
	}
	var options engine.Options
	if data, err := fs.ReadFile(s.Files, path.Join(folder, "facts.yaml")); err == nil {
		facts, err := azure.Load(path.Join(s.Name, folder, "facts.yaml"), data)
		if err != nil {
			return nil, err
		}
		client := azure.New(azure.Options{Saved: facts})
		options.Azure = func(ctx context.Context, _ settings.Azure) engine.AzureLookup {
			return client.Begin(ctx, azure.Limits{})
		}
	}
	others := &settings.Settings{Rules: map[string]settings.Rule{}}
	for _, other := range set.Rules {
		if other != rule && len(other.Required) > 0 {
			others.Rules[other.ID] = settings.Rule{Action: settings.Off}
		}
	}
	e, err := engine.New(settings.Merge(configured, others), options, set)
	if err != nil {
		return nil, err
	}
	if len(e.UnsetParams) > 0 {
		return nil, fmt.Errorf("the examples take their settings from a settings.yaml beside them: %w", e.UnsetParams[0])
	}
	return e, nil
}
