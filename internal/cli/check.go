package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/plan"
	"github.com/capz-guard/capz-guard/internal/report"
)

type checkCommand struct {
	rules        ruleFlags
	input        inputFlags
	live         liveFlags
	options      check.Options
	output, base string
	failOn       []string
}

func newCheckCommand() *cobra.Command {
	var c checkCommand
	cmd := &cobra.Command{
		Use:   "check PATH... | -",
		Short: "Find mistakes in files, folders or standard input",
		Long: `Find mistakes in files, folders or standard input. Kustomize overlays, Flux and Argo CD objects and Helm charts
are rendered first, from the repository alone.

Exit status: 0 nothing denied, 1 something denied, 2 bad usage or input that could not be read.`,
		Example: `  capz-guard check .
  capz-guard check . --base origin/main... --fail-on delete
  capz-guard check clusters/ --with addons/
  capz-guard check charts/cluster --values prod.yaml
  clusterctl generate cluster shop | capz-guard check -
  capz-guard check --template templates/cluster-template.yaml`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.output, "output", "o", "text", "`format`: "+strings.Join(report.Formats(), ", "))
	flags.StringSliceVar(&c.failOn, "fail-on", []string{report.Deny}, "`what` gives exit status 1 besides a denial: warn, or with a base an effect such as delete")
	flags.StringVar(&c.base, "base", "", "show only what changes from this Git `revision`, file or folder; REV... is its merge base with HEAD")
	flags.BoolVar(&c.options.Complete, "complete", false, "the input is everything, so deny what is missing from it")
	flags.BoolVar(&c.options.Admission, "admission", false, "predict the webhook: apply its fills, then give its verdicts")
	cmd.MarkFlagsMutuallyExclusive("complete", "admission")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(report.Formats(), cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions(failures(), cobra.ShellCompDirectiveNoFileComp))
	c.input.register(cmd)
	c.live.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("base", "live")
	c.rules.register(cmd)
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, paths []string) error {
	if !slices.Contains(report.Formats(), c.output) {
		return fmt.Errorf("--output takes one of %s, not %q", strings.Join(report.Formats(), ", "), c.output)
	}
	for _, failure := range c.failOn {
		if !slices.Contains(failures(), failure) {
			return fmt.Errorf("--fail-on takes %s, not %q", strings.Join(failures(), ", "), failure)
		}
		if slices.Contains(report.Effects(), failure) && c.base == "" && !c.live.enabled {
			return fmt.Errorf("--fail-on %s needs --base, since only a change has effects", failure)
		}
	}
	if cmd.Flags().Changed("base") && c.base == "" {
		return errors.New("--base is empty; is a variable not set?")
	}
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	var in states
	var err error
	if c.base == "" {
		in.head, err = c.input.input(cmd, paths, &c.rules)
	} else {
		in, err = c.states(ctx, cmd, paths)
	}
	if err != nil {
		return err
	}
	// The rules compile while the files are parsed.
	compiled := meanwhile(c.rules.engine)
	bar := newProgress(cmd.ErrOrStderr())
	defer bar.clear()
	set, err := c.live.load(ctx, in.head)
	if err != nil {
		return err
	}
	base := plan.Base{Relocate: in.relocate}
	if c.base != "" {
		earlier, err := in.base()
		if err != nil {
			return err
		}
		earlier.Other = set
		base.Set = check.Load(earlier)
	}
	e, err := compiled()
	if err != nil {
		return err
	}
	c.options.Progress = bar.show
	r, err := c.judge(ctx, e, base, set)
	if err != nil {
		return err
	}
	r.Notes = append(r.Notes, c.rules.notes()...)
	noteIdleExceptions(r, e)
	bar.clear()
	return c.finish(cmd.OutOrStdout(), r, e)
}

// meanwhile starts work, and returns a function that waits for its result.
func meanwhile[T any](work func() (T, error)) func() (T, error) {
	result := sync.OnceValues(work)
	go func() { _, _ = result() }()
	return result
}

func failures() []string { return append([]string{report.Deny, report.Warn}, report.Effects()...) }

func (c *checkCommand) judge(ctx context.Context, e *engine.Engine, base plan.Base, set *check.Set) (*report.Report, error) {
	if base.Set != nil || set.Stored != nil {
		return plan.Report(ctx, e, base, set, c.options)
	}
	result, err := set.Judge(ctx, e, c.options)
	if err != nil {
		return nil, err
	}
	return result.Report(), nil
}

// finish writes the report, and turns it into an exit status.
func (c *checkCommand) finish(out io.Writer, r *report.Report, e *engine.Engine) error {
	o := report.Options{
		Format: c.output, Color: report.UseColor(out), FailOnWarn: slices.Contains(c.failOn, report.Warn),
		Version: version(), Rules: map[string]report.Rule{},
	}
	for _, rule := range e.Rules() {
		described := report.Rule{Title: rule.Title, Description: rule.Description}
		if described.URL = rule.Link; rule.Link == "" && len(rule.Evidence) > 0 {
			described.URL = rule.Evidence[0]
		}
		o.Rules[rule.ID] = described
	}
	if err := r.Write(out, o); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	switch summary := r.Summary(); {
	case len(r.Errors) > 0:
		return exitUnusable
	case summary.Deny > 0 || summary.Warn > 0 && o.FailOnWarn || slices.ContainsFunc(c.failOn, r.Change.Has):
		return exitDenied
	default:
		return nil
	}
}
