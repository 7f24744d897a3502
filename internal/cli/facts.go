package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/report"
)

type factsCommand struct {
	rules ruleFlags
	input inputFlags
}

func newFactsCommand() *cobra.Command { return new(factsCommand).command() }

func (c *factsCommand) command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "facts PATH... | -",
		Short: "Print the Azure facts that manifests need, for --facts",
		Long: `Ask Azure about the images and VM sizes in some manifests, and print the answers.

With that file and --facts, check needs no credentials. Exit status: 0 every fact is known, 2 otherwise.`,
		Example: `  capz-guard facts clusters/ > azure-facts.yaml
  capz-guard check --facts azure-facts.yaml clusters/`,
		RunE: c.run,
	}
	c.input.register(cmd)
	c.rules.register(cmd)
	_ = cmd.Flags().MarkHidden("azure") // It is implied.
	return cmd
}

// run judges the manifests, so that it asks exactly what check will.
func (c *factsCommand) run(cmd *cobra.Command, paths []string) error {
	in, err := c.input.input(cmd, paths, &c.rules)
	if err != nil {
		return err
	}
	c.rules.azure.live = true
	e, err := c.rules.engine()
	if err != nil {
		return err
	}
	result, err := check.Load(in).Judge(cmd.Context(), e, check.Options{})
	if err != nil {
		return err
	}
	data, err := c.rules.azure.facts.Marshal()
	if err != nil {
		return err
	}
	if _, err := cmd.OutOrStdout().Write(data); err != nil {
		return fmt.Errorf("writing the facts: %w", err)
	}
	problems := slices.Concat(result.Report().Errors, c.rules.azure.notes())
	for _, problem := range problems {
		_, _ = fmt.Fprintln(cmd.ErrOrStderr(), "error:", report.Plain(problem.String()))
	}
	if len(problems) > 0 {
		return exitUnusable
	}
	return nil
}
