package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/capz-guard/capz-guard/internal/audit"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/live"
	"github.com/capz-guard/capz-guard/internal/reload"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
)

type auditCommand struct {
	rules                     ruleFlags
	kubeconfig                kubeconfigFlags
	namespace, output, failOn string
	secrets, installed        bool
	installedIn               string
}

func newAuditCommand() *cobra.Command {
	var c auditCommand
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Find mistakes in what a management cluster already holds",
		Long: `Find mistakes in what a management cluster already holds. It only reads, and needs nothing installed.
It uses the settings and policies that you name here or, with --installed, those of the capz-guard in the cluster.

Exit status: 0 nothing denied, 1 something denied, 2 bad usage or objects that could not be read.`,
		Example: `  capz-guard audit
  capz-guard audit --context mgmt --installed
  capz-guard audit --namespace team-a --settings settings.yaml -o json`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.kubeconfig.file, "kubeconfig", "", "kubeconfig `file` (default: as kubectl finds it)")
	c.kubeconfig.registerContext(cmd, "kubeconfig context (default: the current one)")
	flags.BoolVar(&c.installed, "installed", false, "use the settings and the policy ConfigMaps of the capz-guard in the cluster")
	flags.StringVar(&c.installedIn, "installed-in", defaultNamespace, "the `namespace` of that capz-guard; implies --installed")
	flags.StringVarP(&c.namespace, "namespace", "n", "", "judge only this namespace (default: all)")
	flags.BoolVar(&c.secrets, "read-secrets", false, "read the Secrets that objects name, to see which keys they have")
	flags.StringVarP(&c.output, "output", "o", "text", "`format`: "+strings.Join(report.Formats(), ", "))
	flags.StringVar(&c.failOn, "fail-on", report.Deny, "the mildest `verdict` that gives exit status 1: deny or warn")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(report.Formats(), cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions([]string{report.Deny, report.Warn}, cobra.ShellCompDirectiveNoFileComp))
	c.rules.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("settings", "installed")
	cmd.MarkFlagsMutuallyExclusive("settings", "installed-in")
	return cmd
}

func (c *auditCommand) run(cmd *cobra.Command, _ []string) error {
	if !slices.Contains(report.Formats(), c.output) {
		return fmt.Errorf("--output takes one of %s, not %q", strings.Join(report.Formats(), ", "), c.output)
	}
	if c.failOn != report.Deny && c.failOn != report.Warn {
		return fmt.Errorf("--fail-on takes deny or warn, not %q", c.failOn)
	}
	config, _, err := c.kubeconfig.load()
	if err != nil {
		return err
	}
	e, err := c.engine(cmd, config)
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
	noteIdleExceptions(r, e)
	for _, idle := range e.IdleSettings() {
		r.Notes = append(r.Notes, report.Message{Message: idle.Error()})
	}
	if r.Objects > 0 {
		r.Notes = append(r.Notes, audit.UntrustedControllers(cmd.Context(), config, e.Settings())...)
	}
	for _, err := range skipped {
		r.Errors = append(r.Errors, report.Message{Message: err.Error()})
	}
	printer := checkCommand{output: c.output, failOn: []string{c.failOn}}
	return printer.finish(cmd.OutOrStdout(), r, e)
}

// engine has the installed settings and rules, if those are wanted, and then accepts what a server would.
func (c *auditCommand) engine(cmd *cobra.Command, config *rest.Config) (*engine.Engine, error) {
	if !c.installed && !cmd.Flags().Changed("installed-in") {
		return c.rules.engine()
	}
	s, installed, err := reload.Installed(cmd.Context(), config, c.installedIn)
	if errors.Is(err, reload.ErrNotInstalled) {
		return nil, fmt.Errorf("%w: name capz-guard's namespace with --installed-in", err)
	}
	if err != nil {
		return nil, err
	}
	sets, err := c.rules.sets()
	if err != nil {
		return nil, err
	}
	options, err := c.rules.azure.options()
	if err != nil {
		return nil, err
	}
	e, err := engine.New(s, options, append(sets, installed...)...)
	if err != nil {
		return nil, err
	}
	return e, errors.Join(slices.Concat(e.MisspeltRules, e.UnsetParams)...)
}
