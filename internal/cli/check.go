package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/report"
)

type checkCommand struct {
	rules          ruleFlags
	input          inputFlags
	live           liveFlags
	options        check.Options
	output, failOn string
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
  capz-guard check clusters/ --with addons/
  capz-guard check charts/cluster --values prod.yaml
  clusterctl generate cluster shop | capz-guard check -
  capz-guard check --template templates/cluster-template.yaml`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.output, "output", "o", "text", "`format`: "+strings.Join(report.Formats(), ", "))
	flags.StringVar(&c.failOn, "fail-on", report.Deny, "the mildest `verdict` that gives exit status 1: deny or warn")
	flags.BoolVar(&c.options.Complete, "complete", false, "the input is everything, so deny what is missing from it")
	flags.BoolVar(&c.options.Admission, "admission", false, "predict the webhook: apply its fills, then give its verdicts")
	cmd.MarkFlagsMutuallyExclusive("complete", "admission")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(report.Formats(), cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions([]string{report.Deny, report.Warn}, cobra.ShellCompDirectiveNoFileComp))
	c.input.register(cmd)
	c.live.register(cmd)
	c.rules.register(cmd)
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, paths []string) error {
	if !slices.Contains(report.Formats(), c.output) {
		return fmt.Errorf("--output takes one of %s, not %q", strings.Join(report.Formats(), ", "), c.output)
	}
	if c.failOn != report.Deny && c.failOn != report.Warn {
		return fmt.Errorf("--fail-on takes deny or warn, not %q", c.failOn)
	}
	in, err := c.input.input(cmd, paths, &c.rules)
	if err != nil {
		return err
	}
	// The rules compile while the files are parsed.
	compiled := sync.OnceValues(c.rules.engine)
	go func() { _, _ = compiled() }()
	bar := newProgress(cmd.ErrOrStderr())
	defer bar.clear()
	set, err := c.live.load(cmd.Context(), in)
	if err != nil {
		return err
	}
	e, err := compiled()
	if err != nil {
		return err
	}
	c.options.Progress = bar.show
	result, err := set.Judge(cmd.Context(), e, c.options)
	if err != nil {
		return err
	}
	r := result.Report()
	r.Notes = append(r.Notes, c.rules.notes()...)
	noteIdleExceptions(r, e)
	bar.clear()
	return c.finish(cmd.OutOrStdout(), r, e)
}

// finish writes the report, and turns it into an exit status.
func (c *checkCommand) finish(out io.Writer, r *report.Report, e *engine.Engine) error {
	o := report.Options{
		Format: c.output, Color: report.UseColor(out), FailOnWarn: c.failOn == report.Warn,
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
	case summary.Deny > 0 || summary.Warn > 0 && o.FailOnWarn:
		return exitDenied
	default:
		return nil
	}
}
