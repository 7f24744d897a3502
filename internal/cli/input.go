package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/source"
)

// inputFlags are the flags of every command that reads manifests.
type inputFlags struct {
	with, vars, crds, values, exclude []string
	namespace                         string
	env, template                     bool
}

func (f *inputFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.with, "with", nil, "`path` of objects that are seen but not judged (repeatable)")
	flags.StringArrayVar(&f.crds, "crds", nil, "`path` of the CRDs that are installed, in place of the built-in schemas (repeatable)")
	flags.StringArrayVar(&f.values, "values", nil, "values `file` for the charts that no release names (repeatable)")
	flags.StringArrayVar(&f.exclude, "exclude", nil, "leave out the files and folders that match this `glob` (repeatable)")
	flags.StringVarP(&f.namespace, "namespace", "n", "", "namespace of objects that have none (default \"default\")")
	flags.BoolVar(&f.env, "env", false, "substitute ${VARIABLES} from the environment, as clusterctl does")
	flags.StringArrayVar(&f.vars, "var", nil, "substitute one variable, given as `NAME=value` (repeatable)")
	flags.BoolVar(&f.template, "template", false, "treat a value that holds a variable as unknown")
	_ = cmd.MarkFlagFilename("with", "yaml", "yml", "json")
	_ = cmd.RegisterFlagCompletionFunc("namespace", cobra.NoFileCompletions)
	_ = cmd.RegisterFlagCompletionFunc("var", cobra.NoFileCompletions)
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt)
}

// input reads the paths, and those of --with, from the disk.
func (f *inputFlags) input(cmd *cobra.Command, paths []string, rules *ruleFlags) (check.Input, error) {
	if len(paths) == 0 {
		return check.Input{}, fmt.Errorf(`name a file or a folder, or "-" for standard input (see %s --help)`, cmd.CommandPath())
	}
	return f.read(source.Disk(), cmd, paths, rules)
}

func (f *inputFlags) read(tree *source.Tree, cmd *cobra.Command, paths []string, rules *ruleFlags) (check.Input, error) {
	variables, err := f.variables()
	if err != nil {
		return check.Input{}, err
	}
	rules.findSettings()
	s, err := rules.loadSettings()
	if err != nil {
		return check.Input{}, err
	}
	if tree, err = tree.Excluding(slices.Concat(s.Exclude, f.exclude)); err != nil {
		return check.Input{}, err
	}
	stdin := cmd.InOrStdin()
	in := check.Input{
		Files: tree.Read(paths, stdin), With: tree.Read(f.with, stdin), Values: tree.Read(f.values, stdin),
		Namespace: f.namespace, Variables: variables,
	}
	for _, name := range rules.settings {
		own := tree.Path(name)
		in.Files = slices.DeleteFunc(in.Files, func(file source.File) bool { return file.Path == own && file.InFolder })
	}
	if len(f.crds) > 0 {
		in.CRDs, err = check.ReadCRDs(source.Disk().Read(f.crds, stdin))
	}
	return in, err
}

func (f *inputFlags) variables() (manifest.Options, error) {
	o := manifest.Options{Template: f.template}
	given := map[string]string{}
	for _, pair := range f.vars {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return o, errors.New("--var takes NAME=value")
		}
		given[name] = value
	}
	if f.env || len(given) > 0 {
		o.Lookup = func(name string) (string, bool) {
			if value, found := given[name]; found || !f.env {
				return value, found
			}
			return os.LookupEnv(name)
		}
	}
	return o, nil
}
