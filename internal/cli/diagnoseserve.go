package cli

import (
	"context"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/capz-guard/capz-guard/internal/diagnose"
	"github.com/capz-guard/capz-guard/webhooks"
)

// withMonitor has the leader diagnose stuck clusters beside its audit.
func (c *serveCommand) withMonitor(mgr manager.Manager, auditor manager.Runnable, hooks *webhooks.Options) (manager.Runnable, error) {
	if c.diagnoseInterval <= 0 {
		return auditor, nil
	}
	monitor, err := diagnose.NewMonitor(mgr.GetConfig(), diagnose.MonitorOptions{Engine: hooks.Engine, Graph: hooks.Graph, Interval: c.diagnoseInterval})
	if err != nil {
		return nil, err
	}
	metrics.Registry.MustRegister(monitor.Metric())
	return manager.RunnableFunc(func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error { return auditor.Start(ctx) })
		group.Go(func() error { return monitor.Start(ctx) })
		return group.Wait()
	}), nil
}
