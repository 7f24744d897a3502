package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capz-guard/capz-guard/internal/audit"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/live"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
)

type auditCommand struct {
	rules                     ruleFlags
	kubeconfig                kubeconfigFlags
	namespace, output, failOn string
	secrets                   bool
}

func newAuditCommand() *cobra.Command {
	var c auditCommand
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Find mistakes in what a management cluster already holds",
		Long: `Find mistakes in what a management cluster already holds. It only reads, and needs nothing installed.
It uses the settings and policies that you name here, not those of a capz-guard in the cluster.

Exit status: 0 nothing denied, 1 something denied, 2 bad usage or objects that could not be read.`,
		Example: `  capz-guard audit
  capz-guard audit --namespace team-a --settings settings.yaml -o json`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.kubeconfig.file, "kubeconfig", "", "kubeconfig `file` (default: as kubectl finds it)")
	flags.StringVarP(&c.namespace, "namespace", "n", "", "judge only this namespace (default: all)")
	flags.BoolVar(&c.secrets, "read-secrets", false, "read the Secrets that objects name, to see which keys they have")
	flags.StringVarP(&c.output, "output", "o", "text", "`format`: "+strings.Join(report.Formats(), ", "))
	flags.StringVar(&c.failOn, "fail-on", report.Deny, "the mildest `verdict` that gives exit status 1: deny or warn")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(report.Formats(), cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions([]string{report.Deny, report.Warn}, cobra.ShellCompDirectiveNoFileComp))
	c.rules.register(cmd)
	return cmd
}

func (c *auditCommand) run(cmd *cobra.Command, _ []string) error {
	if !slices.Contains(report.Formats(), c.output) {
		return fmt.Errorf("--output takes one of %s, not %q", strings.Join(report.Formats(), ", "), c.output)
	}
	if c.failOn != report.Deny && c.failOn != report.Warn {
		return fmt.Errorf("--fail-on takes deny or warn, not %q", c.failOn)
	}
	e, err := c.rules.engine()
	if err != nil {
		return err
	}
	config, _, err := c.kubeconfig.load()
	if err != nil {
		return err
	}
	options := live.SnapshotOptions{Secrets: c.secrets}
	if c.namespace != "" {
		// A stand-in for an object of the namespace has the Namespace read even when it is empty.
		options.Namespaces = []string{c.namespace}
		options.For = []*graph.Object{{Key: graph.Key{Kind: schema.Cluster, Namespace: c.namespace}}}
	}
	g, skipped, err := live.Snapshot(cmd.Context(), config, options)
	if err != nil {
		return err
	}
	if c.namespace != "" && len(skipped) == 0 && g.Get(graph.Key{Kind: schema.Namespace, Name: c.namespace}) == nil {
		return fmt.Errorf("the cluster at %s has no namespace %q", config.Host, c.namespace)
	}

	r := audit.Once(cmd.Context(), e, g, c.namespace)
	r.Notes = append(r.Notes, c.rules.azure.notes()...)
	for _, err := range skipped {
		r.Errors = append(r.Errors, report.Message{Message: err.Error()})
	}
	printer := checkCommand{output: c.output, failOn: c.failOn}
	return printer.finish(cmd.OutOrStdout(), r, e)
}
