package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/fix"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/source"
)

type fixCommand struct {
	rules   ruleFlags
	input   inputFlags
	options fix.Options
	write   bool
}

func newFixCommand() *cobra.Command {
	var c fixCommand
	cmd := &cobra.Command{
		Use:   "fix PATH... | -",
		Short: "Mend mistakes in files, and add a CNI",
		Long: `Mend the mistakes for which a rule has a patch, and list the rest.

It prints a diff, or edits in place with --write. Comments, order, quotes and line ends stay.
The exit status is that of check on the mended files.`,
		Example: `  capz-guard fix clusters/
  capz-guard fix --cni calico --write shop.yaml
  clusterctl generate cluster shop | capz-guard fix --cni cilium --write - > shop.yaml`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.BoolVarP(&c.write, "write", "w", false, "edit the files; print standard input with its edits")
	flags.StringVar(&c.options.CNI, "cni", "", "add this `CNI`, and the Azure cloud provider, where a cluster lacks them: "+strings.Join(fix.CNIs(), " or "))
	flags.BoolVar(&c.options.Complete, "complete", false, "the input is everything, so deny what is missing from it")
	_ = cmd.RegisterFlagCompletionFunc("cni", cobra.FixedCompletions(fix.CNIs(), cobra.ShellCompDirectiveNoFileComp))
	c.input.register(cmd)
	c.rules.register(cmd)
	return cmd
}

func (c *fixCommand) run(cmd *cobra.Command, paths []string) error {
	in, err := c.input.input(cmd, paths, &c.rules)
	if err != nil {
		return err
	}
	e, err := c.rules.engine()
	if err != nil {
		return err
	}
	outcome, err := fix.Run(cmd.Context(), e, in, c.options)
	if err != nil {
		return err
	}
	verb, deliver := "would mend", printDiffs
	if c.write {
		verb, deliver = "mended", writeChanges
	}
	if err := deliver(cmd.OutOrStdout(), in, outcome); err != nil {
		return err
	}

	stderr := cmd.ErrOrStderr()
	for _, mended := range outcome.Mended {
		_, _ = fmt.Fprintln(stderr, verb, report.Plain(mended.String()))
	}
	if !c.write && len(outcome.Changes) > 0 {
		outcome.Report.Notes = append(outcome.Report.Notes, report.Message{Message: "nothing was written; this is what would remain after --write"})
	}
	outcome.Report.Notes = append(outcome.Report.Notes, c.rules.notes()...)
	return (&checkCommand{output: "text"}).finish(stderr, outcome.Report, e)
}

func printDiffs(out io.Writer, in check.Input, outcome *fix.Outcome) error {
	for _, change := range outcome.Changes {
		diff, err := change.Diff(in.Variables)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(out, diff); err != nil {
			return fmt.Errorf("writing the diff: %w", err)
		}
	}
	return nil
}

// writeChanges goes on past a file that cannot be written, and reports it as an error of the run.
func writeChanges(out io.Writer, in check.Input, outcome *fix.Outcome) error {
	var stream []byte // Standard input is passed on even if nothing in it changed.
	if i := slices.IndexFunc(in.Files, func(f source.File) bool { return f.Name == source.Stdin }); i >= 0 {
		stream = in.Files[i].Data
	}
	for _, change := range outcome.Changes {
		if change.File == source.Stdin {
			stream = change.After
		} else if err := change.Write(); err != nil {
			outcome.Report.Errors = append(outcome.Report.Errors, report.Message{File: change.File, Message: "cannot be written: " + err.Error()})
			outcome.Mended = slices.DeleteFunc(outcome.Mended, func(m report.Message) bool { return m.File == change.File })
		}
	}
	if _, err := out.Write(stream); err != nil {
		return fmt.Errorf("writing the mended input: %w", err)
	}
	return nil
}
