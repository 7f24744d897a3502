package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// ruleFlags are the flags of every command that runs rules.
type ruleFlags struct {
	settings []string
	policies []string
	azure    azureFlags

	// found is set where settings names a file that the user did not.
	found  bool
	loaded *settings.Settings
}

// defaultSettings is the settings file of the commands that read manifests, where the working folder has one.
const defaultSettings = "capz-guard.yaml"

func (f *ruleFlags) findSettings() {
	if info, err := os.Stat(defaultSettings); len(f.settings) == 0 && err == nil && !info.IsDir() {
		f.settings, f.found = []string{defaultSettings}, true
	}
}

// loadSettings reads the file once, since it may be a pipe.
func (f *ruleFlags) loadSettings() (s *settings.Settings, err error) {
	if f.loaded == nil {
		f.loaded, err = settings.Load(f.settings...)
	}
	return f.loaded, err
}

// notes says which settings were used without being asked for, and what Azure did not answer.
func (f *ruleFlags) notes() []report.Message {
	if f.found {
		return append(f.azure.notes(), report.Message{Message: "used the settings in " + defaultSettings})
	}
	return f.azure.notes()
}

func (f *ruleFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.settings, "settings", nil, "settings `file` (repeatable: they are merged)")
	_ = cmd.MarkFlagFilename("settings", "yaml", "yml")
	f.registerPolicies(cmd)
	f.azure.register(cmd)
}

func (f *ruleFlags) registerPolicies(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.policies, "policy", nil, "`folder` or bundle of custom Rego rules (repeatable)")
}

// sets compiles the built-in rules, then each --policy folder.
func (f *ruleFlags) sets() ([]*policy.Set, error) {
	builtin, err := policy.Builtin()
	if err != nil {
		return nil, err
	}
	sets := []*policy.Set{builtin}
	for _, path := range f.policies {
		sources, err := readPolicies(path)
		if err != nil {
			return nil, err
		}
		set, err := policy.Compile(sources)
		if err != nil {
			return nil, err
		}
		sets = append(sets, set)
	}
	return sets, nil
}

// readPolicies reads a folder of Rego files, a bundle, or one Rego file.
func readPolicies(path string) (policy.Sources, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("reading the policies: %w", err)
	}
	var sources policy.Sources
	if info.IsDir() {
		sources, err = policy.ReadSources(os.DirFS(path), path)
	} else {
		sources, err = readPolicyFile(path)
	}
	if err == nil && len(sources.Modules()) == 0 {
		err = fmt.Errorf("%s holds no .rego file", path)
	}
	return sources, err
}

func readPolicyFile(path string) (policy.Sources, error) {
	content, err := os.ReadFile(path)
	if err != nil || !policy.IsBundle(path, content) {
		return policy.Sources{path: content}, err
	}
	files, err := policy.Unpack(path, content)
	if err != nil {
		return nil, err
	}
	return policy.Collect(path, files)
}

// engine makes the engine of a command that judges once.
func (f *ruleFlags) engine() (*engine.Engine, error) {
	e, err := f.catalogue()
	if err != nil {
		return nil, err
	}
	return e, errors.Join(e.UnsetParams...)
}

// catalogue makes an engine that may lack required params. A setting that names no rule is an error.
func (f *ruleFlags) catalogue() (*engine.Engine, error) {
	s, err := f.loadSettings()
	if err != nil {
		return nil, err
	}
	sets, err := f.sets()
	if err != nil {
		return nil, err
	}
	options, err := f.azure.options()
	if err != nil {
		return nil, err
	}
	e, err := engine.New(s, options, sets...)
	if err != nil {
		return nil, err
	}
	return e, errors.Join(e.UnknownRules...)
}

// noteIdleExceptions adds to the report of a run the exceptions that have had no effect on it.
func noteIdleExceptions(r *report.Report, e *engine.Engine) {
	matched := r.Uses
	if r.Change != nil { // it holds only the findings that are added
		matched = nil
	}
	for _, note := range e.IdleExceptions(matched) {
		r.Notes = append(r.Notes, report.Message(note))
	}
}
