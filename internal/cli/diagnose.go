package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capz-guard/capz-guard/internal/diagnose"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/live"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/source"
	"github.com/capz-guard/capz-guard/internal/suggest"
)

type diagnoseCommand struct {
	rules                        ruleFlags
	kubeconfig, workload         kubeconfigFlags
	from, logs                   []string
	namespace, now, save, output string
	all                          bool

	// faults are the parts of a dump that could not be read, and read the files that were.
	faults []error
	read   []string
	graph  func() *graph.Graph
}

func newDiagnoseCommand() *cobra.Command {
	var c diagnoseCommand
	cmd := &cobra.Command{
		Use:   "diagnose [CLUSTER]",
		Short: "Name the root cause of a stuck cluster",
		Long: `Name the root cause of a stuck cluster, with the evidence and the next step. It reads a management cluster
or a dump of one. It only reads, and needs nothing installed.

Exit status: 0 healthy or waiting, 1 stuck, 2 bad usage or input that could not be read.`,
		Example: `  capz-guard diagnose shop -n team-a
  capz-guard diagnose shop --workload-kubeconfig shop.kubeconfig --save shop-dump.yaml
  kubectl get cluster-api,events -o yaml | capz-guard diagnose --from - --now now --logs capz.log`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.namespace, "namespace", "n", "", "`namespace` of the clusters (default: the context's, or all of a dump)")
	flags.BoolVarP(&c.all, "all-namespaces", "A", false, "diagnose the clusters of every namespace")
	flags.StringVar(&c.kubeconfig.file, "kubeconfig", "", "kubeconfig `file` of the management cluster (default: as kubectl finds it)")
	c.kubeconfig.registerContext(cmd, "the kubeconfig's `context` to use")
	flags.StringVar(&c.workload.file, "workload-kubeconfig", "", "kubeconfig `file` of the workload cluster, to read its Nodes and Pods")
	flags.StringArrayVar(&c.from, "from", nil, "read a dump from this `path`: a file, a folder, or - (repeatable)")
	flags.StringVar(&c.now, "now", "", "the `time` to judge at, as in 2026-01-02T15:04:05Z, or now (default for a dump: its latest timestamp)")
	flags.StringArrayVar(&c.logs, "logs", nil, "a controller's log or a VM's boot log, as a `file` or - (repeatable)")
	flags.StringVar(&c.save, "save", "", "write a dump that is fit for a bug report to this `file`")
	flags.StringVarP(&c.output, "output", "o", "text", "`format`: text, json")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	c.rules.register(cmd)
	cmd.Flags().Lookup("policy").Usage = "`folder` of custom Rego causes and rules (repeatable)"
	cmd.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
	cmd.MarkFlagsMutuallyExclusive("from", "kubeconfig")
	cmd.MarkFlagsMutuallyExclusive("from", "context")
	return cmd
}

func (c *diagnoseCommand) run(cmd *cobra.Command, names []string) error {
	now, err := c.checkFlags()
	if err != nil {
		return err
	}
	// The Rego compiles while the objects are read.
	rules, causes := sync.OnceValues(c.rules.catalogue), sync.OnceValues(policy.BuiltinCauses)
	go func() { _, _ = rules() }()
	go func() { _, _ = causes() }()
	s, err := c.snapshot(cmd, names)
	if err != nil {
		return err
	}
	clusters, err := c.choose(s, names)
	if err != nil {
		return err
	}
	var notes []string
	if now = cmp.Or(now, s.Time); now.IsZero() {
		now = s.Latest()
		notes = append(notes, fmt.Sprintf("waits are counted up to %s, the dump's latest timestamp, and so may be too short: pass --now", now.Format(time.RFC3339)))
	}
	if err := c.addEvidence(cmd, s, now); err != nil {
		return err
	}
	e, err := rules()
	if err != nil {
		return err
	}
	builtin, err := causes()
	if err != nil {
		return err
	}
	d, err := diagnose.New(builtin, e.Sets()...)
	if err != nil {
		return err
	}
	checker := &diagnose.Checker{Engine: func() *engine.Engine { return e }, Graph: sync.OnceValue(c.graph)}
	r, err := d.Run(cmd.Context(), s, diagnose.Options{Clusters: clusters, Now: now, Check: checker})
	if err != nil {
		return err
	}
	r.Notes = append(r.Notes, notes...)
	return c.finish(cmd, r)
}

// checkFlags returns --now, or the zero time.
func (c *diagnoseCommand) checkFlags() (time.Time, error) {
	switch all := slices.Concat(c.from, c.logs); {
	case c.output != "text" && c.output != "json":
		return time.Time{}, fmt.Errorf("--output takes text or json, not %q", c.output)
	case len(all)-len(slices.DeleteFunc(all, func(path string) bool { return path == "-" })) > 1:
		return time.Time{}, errors.New("standard input can be read only once")
	case c.save == "-":
		return time.Time{}, errors.New("--save takes a file, since the diagnosis goes to standard output")
	case c.now == "":
		return time.Time{}, nil
	case c.now == "now":
		return time.Now(), nil
	}
	now, err := time.Parse(time.RFC3339, c.now)
	if err != nil {
		return now, fmt.Errorf("--now takes a time such as 2026-01-02T15:04:05Z, or the word now, not %q", c.now)
	}
	return now, nil
}

func (c *diagnoseCommand) snapshot(cmd *cobra.Command, names []string) (s *diagnose.Snapshot, err error) {
	if len(c.from) > 0 {
		files := source.Disk().Read(c.from, cmd.InOrStdin())
		for _, file := range files {
			c.read = append(c.read, file.Name)
		}
		s, c.faults = diagnose.ReadDump(files)
		c.graph = s.Graph
		return s, nil
	}
	config, namespace, err := c.kubeconfig.load()
	if err != nil {
		return nil, fmt.Errorf("%w, or read a dump with --from", err)
	}
	var scope live.SnapshotOptions
	if !c.all {
		c.namespace = cmp.Or(c.namespace, namespace)
		scope.Namespaces = []string{c.namespace}
	}
	c.graph = func() *graph.Graph {
		// With a kind left out, a rule would miss what is there. The diagnosis stands without findings.
		g, skipped, err := live.Snapshot(cmd.Context(), config, scope)
		if err != nil || len(skipped) > 0 {
			return nil
		}
		return g
	}
	reader, err := diagnose.NewReader(config)
	if err != nil {
		return nil, err
	}
	return reader.Read(cmd.Context(), c.namespace, names...)
}

// choose returns the clusters that were asked for, or says why there is none.
func (c *diagnoseCommand) choose(s *diagnose.Snapshot, names []string) ([]types.NamespacedName, error) {
	var chosen []types.NamespacedName
	var others []string
	for _, cluster := range s.Clusters() {
		if c.namespace != "" && cluster.Namespace != c.namespace {
			continue
		}
		if others = append(others, cluster.Name); len(names) == 0 || cluster.Name == names[0] {
			chosen = append(chosen, cluster)
		}
	}
	if len(chosen) > 0 && !s.Stored() {
		return nil, errors.New("these objects have no timestamps, so they are manifests, which `capz-guard check` judges: diagnose needs what `kubectl get -o yaml` prints")
	}
	if len(chosen) > 0 || c.all && len(c.from)+len(names)+len(s.Notes) == 0 {
		return chosen, nil
	}
	text := "found no Cluster"
	if len(names) > 0 {
		text += fmt.Sprintf(" %q", names[0])
	}
	if c.namespace != "" {
		text += fmt.Sprintf(" in the namespace %q (-A looks in all)", c.namespace)
	}
	if len(names) > 0 {
		text += suggest.Hint(names[0], others)
	}
	return nil, errors.Join(append(c.faults, errors.New(strings.Join(append([]string{text}, s.Notes...), "; ")))...)
}

// addEvidence reads the workload cluster and the logs.
func (c *diagnoseCommand) addEvidence(cmd *cobra.Command, s *diagnose.Snapshot, now time.Time) error {
	if c.workload.file != "" {
		config, _, err := c.workload.load()
		if err != nil {
			return fmt.Errorf("--workload-kubeconfig: %w", err)
		}
		reader, err := diagnose.NewReader(config)
		if err != nil {
			return err
		}
		reader.AddWorkload(cmd.Context(), s)
	}
	for _, path := range c.logs {
		if path == "-" {
			if err := s.AddLog(source.Stdin, cmd.InOrStdin(), now); err != nil {
				return err
			}
			continue
		}
		file, err := os.Open(path)
		if err != nil {
			return fmt.Errorf("--logs: %w", err)
		}
		if err := errors.Join(s.AddLog(path, file, now), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (c *diagnoseCommand) finish(cmd *cobra.Command, r *diagnose.Report) (err error) {
	if c.save != "" {
		if err := c.saveDump(r); err != nil {
			c.faults = append(c.faults, fmt.Errorf("--save: %w", err))
		}
	}
	for _, fault := range c.faults {
		r.Errors = append(r.Errors, fault.Error())
	}
	if out := cmd.OutOrStdout(); c.output == "json" {
		err = r.WriteJSON(out)
	} else {
		err = r.WriteText(out, report.UseColor(out))
	}
	switch {
	case err != nil:
		return fmt.Errorf("writing the report: %w", err)
	case len(r.Errors) > 0:
		return exitUnusable
	case r.Stuck():
		return exitDenied
	}
	return nil
}

func (c *diagnoseCommand) saveDump(r *diagnose.Report) error {
	if target, err := os.Stat(c.save); err == nil {
		if !target.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", c.save)
		}
		for _, path := range slices.Concat(c.read, c.logs, c.rules.settings, []string{c.kubeconfig.file, c.workload.file}) {
			if input, err := os.Stat(path); err == nil && os.SameFile(input, target) {
				return fmt.Errorf("%s is an input, and would be overwritten", c.save)
			}
		}
	}
	var dump bytes.Buffer
	if err := r.Save(&dump); err != nil {
		return err
	}
	return renameio.WriteFile(c.save, dump.Bytes(), 0o600)
}
