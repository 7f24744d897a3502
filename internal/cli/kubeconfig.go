package cli

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// kubeconfigFlags choose an API server as kubectl does: in the given file, else by $KUBECONFIG or ~/.kube/config,
// else from inside a pod.
type kubeconfigFlags struct{ file, context string }

func (f *kubeconfigFlags) registerContext(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVar(&f.context, "context", "", usage)
	_ = cmd.RegisterFlagCompletionFunc("context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		config, _ := f.clientConfig().RawConfig()
		return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
	})
}

func (f *kubeconfigFlags) clientConfig() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.file
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: f.context})
}

// load also returns the context's namespace. Clients are not throttled, since every reader bounds itself.
func (f *kubeconfigFlags) load() (config *rest.Config, namespace string, err error) {
	clientConfig := f.clientConfig()
	if config, err = clientConfig.ClientConfig(); err == nil {
		namespace, _, err = clientConfig.Namespace()
	}
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", fmt.Errorf("found no cluster to connect to: pass --kubeconfig or set %s", clientcmd.RecommendedConfigPathEnvVar)
	} else if err != nil {
		return nil, "", fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.QPS = -1
	return config, namespace, nil
}
