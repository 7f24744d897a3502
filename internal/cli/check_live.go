package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/capz-guard/capz-guard/internal/check"
)

// liveFlags choose the cluster that check reads.
type liveFlags struct {
	enabled    bool
	kubeconfig kubeconfigFlags
}

func (f *liveFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.enabled, "live", false, "also see a cluster's objects, read-only, and judge a stored object as an update")
	flags.StringVar(&f.kubeconfig.file, "kubeconfig", "", "kubeconfig `file` for --live (default: as kubectl finds it)")
	f.kubeconfig.registerContext(cmd, "kubeconfig context for --live")
}

// load reads the input and, with --live, lays it over the cluster's objects.
func (f *liveFlags) load(ctx context.Context, in check.Input) (*check.Set, error) {
	if !f.enabled {
		if f.kubeconfig != (kubeconfigFlags{}) {
			return nil, errors.New("--kubeconfig and --context need --live")
		}
		return check.Load(in), nil
	}
	config, namespace, err := f.kubeconfig.load()
	if err != nil {
		return nil, err
	}
	in.Namespace = cmp.Or(in.Namespace, namespace)
	config.Timeout, config.WarningHandler = 30*time.Second, rest.NoWarnings{}
	return check.LoadLive(ctx, in, config)
}
