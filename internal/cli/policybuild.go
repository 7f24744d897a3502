package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/policytest"
	"github.com/capz-guard/capz-guard/internal/reload"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/settings"
)

type policyBuildCommand struct {
	output, name, namespace string
	configMap               bool
}

func newPolicyBuildCommand() *cobra.Command {
	var c policyBuildCommand
	cmd := &cobra.Command{
		Use:   "build [DIR]",
		Short: "Test the rules in a folder, and write them with their data as one OPA bundle",
		Long: `Test the rules in a folder, and write them with their data as one OPA bundle. --policy takes it in every command.

Exit status: 0 written, 1 a test failed, 2 bad usage or rules that do not load.`,
		Example: `  capz-guard policy build policies -o house.tar.gz
  capz-guard policy build policies --configmap | kubectl apply --server-side -f -`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.output, "output", "o", "", "`file` to write (default: standard output)")
	flags.BoolVar(&c.configMap, "configmap", false, "write the manifest of a ConfigMap that holds the bundle")
	flags.StringVar(&c.name, "name", "capz-guard-bundle", "`name` of that ConfigMap")
	flags.StringVarP(&c.namespace, "namespace", "n", defaultNamespace, "capz-guard's `namespace`, for that ConfigMap")
	return cmd
}

func (c *policyBuildCommand) run(cmd *cobra.Command, args []string) error {
	dir := append(args, ".")[0]
	if c.output == "" && !c.configMap && report.IsTerminal(cmd.OutOrStdout()) {
		return errors.New("a bundle is not text: name a file with --output")
	}
	if _, err := os.ReadDir(dir); err != nil {
		return err
	}
	if err := testBeforeBuilding(cmd, dir); err != nil {
		return err
	}
	sources, err := readPolicies(dir)
	if err != nil {
		return err
	}
	built, err := sources.Bundle(dir)
	if err == nil && c.configMap {
		built, err = c.manifest(built)
	}
	switch {
	case err != nil:
		return err
	case c.output == "" || c.output == "-":
		_, err = cmd.OutOrStdout().Write(built)
		return err
	}
	return maybe.WriteFile(c.output, built, 0o644) // in one step, since a server may be watching it
}

// testBeforeBuilding fails for all that would keep the bundle from loading, too.
func testBeforeBuilding(cmd *cobra.Command, dir string) error {
	tested, err := policytest.Suite{Files: os.DirFS(dir), Name: dir}.Run(cmd.Context())
	if err != nil {
		return err
	}
	if len(tested.Rules)+len(tested.Causes) == 0 {
		return fmt.Errorf("%s defines no rule", dir)
	}
	builtin, err := policy.Builtin()
	if err != nil {
		return err
	}
	if _, err := engine.New(&settings.Settings{}, engine.Options{}, builtin, tested.Set); err != nil {
		return err
	}
	text, passed := describeTests(tested, false, 0)
	if len(tested.Outcomes) > 0 {
		cmd.PrintErr(text)
	}
	if !passed {
		cmd.PrintErrln("nothing was written")
		return exitDenied
	}
	return nil
}

func (c *policyBuildCommand) manifest(bundle []byte) ([]byte, error) {
	if faults := validation.IsDNS1123Subdomain(c.name); len(faults) > 0 {
		return nil, fmt.Errorf("--name: %s", strings.Join(faults, "; "))
	}
	if len(bundle) > corev1.MaxSecretSize { // which holds for ConfigMaps too
		return nil, fmt.Errorf("the bundle has %d bytes, and a ConfigMap holds at most 1 MiB: split the folder, or mount the bundle for --policy", len(bundle))
	}
	return yaml.Marshal(corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: c.name, Namespace: c.namespace, Labels: map[string]string{reload.PolicyLabel: "true"}},
		BinaryData: map[string][]byte{"bundle.tar.gz": bundle},
	})
}
