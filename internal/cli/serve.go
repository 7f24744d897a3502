package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/capz-guard/capz-guard/certs"
	"github.com/capz-guard/capz-guard/internal/audit"
	"github.com/capz-guard/capz-guard/internal/diagnose"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/live"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/reload"
	"github.com/capz-guard/capz-guard/internal/source"
	"github.com/capz-guard/capz-guard/webhooks"
)

// defaultNamespace is where the manifests install capz-guard.
const defaultNamespace = "capz-guard-system"

type serveCommand struct {
	rules                                                      ruleFlags
	kubeconfig                                                 kubeconfigFlags
	namespace, certDir                                         string
	with                                                       []string
	webhookAddress, metricsAddress, probeAddress, pprofAddress string
	readSecrets, audit                                         bool
	auditGrace, diagnoseInterval, shutdownDelay                time.Duration
	certificate                                                certs.Options

	draining atomic.Bool
}

func newServeCommand() *cobra.Command {
	c := &serveCommand{}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the admission webhooks and the audit",
		Long: `Serve answers /validate and /mutate over TLS, /healthz and /readyz on the probe address, and
/metrics. It reloads the settings and the policies as they change. The address 0 turns a listener off.`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	c.rules.register(cmd)
	f := cmd.Flags()
	f.StringVar(&c.kubeconfig.file, "kubeconfig", "", "kubeconfig `file` (default: as kubectl, else the pod's service account)")
	f.StringArrayVar(&c.with, "with", nil, "take the other objects from this `path`, and use no API server (repeatable)")
	f.StringVar(&c.namespace, "namespace", cmp.Or(os.Getenv("POD_NAMESPACE"), defaultNamespace), "capz-guard's own `namespace`")
	f.StringVar(&c.webhookAddress, "webhook-bind-address", ":9443", "`address` of the webhooks")
	f.StringVar(&c.metricsAddress, "metrics-bind-address", ":8080", "`address` of the metrics")
	f.StringVar(&c.probeAddress, "health-probe-bind-address", ":8081", "`address` of the probes")
	f.StringVar(&c.pprofAddress, "pprof-bind-address", "0", "`address` of Go's profiler")
	f.StringVar(&c.certDir, "cert-dir", "", "`folder` with tls.crt and tls.key (default: issue and renew its own)")
	f.DurationVar(&c.certificate.CertValidity, "cert-validity", certs.DefaultCertValidity, "lifetime of its own certificate")
	f.DurationVar(&c.certificate.CAValidity, "ca-validity", certs.DefaultCAValidity, "lifetime of its own CA")
	f.StringSliceVar(&c.certificate.ExtraNames, "cert-san", nil, "further `names` or addresses for its own certificate")
	f.BoolVar(&c.readSecrets, "read-secrets", false, "read the Secrets that objects name, to see which keys they have")
	f.BoolVar(&c.audit, "audit", true, "audit stored objects, on the elected replica")
	f.DurationVar(&c.auditGrace, "audit-grace", audit.DefaultGrace, "how long the audit waits for something that is missing")
	f.DurationVar(&c.diagnoseInterval, "diagnose-interval", diagnose.DefaultInterval, "how often the audit looks for stuck clusters; 0 for never")
	f.DurationVar(&c.shutdownDelay, "shutdown-delay", 5*time.Second, "how long to go on answering after SIGTERM (0s with --with)")
	cmd.MarkFlagsMutuallyExclusive("kubeconfig", "with")
	return cmd
}

func (c *serveCommand) run(cmd *cobra.Command, _ []string) error {
	logger := logr.FromSlogHandler(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
	log.SetLogger(logger)
	klog.SetLoggerWithOptions(logger, klog.ContextualLogger(true))
	if len(c.with) > 0 && !cmd.Flags().Changed("shutdown-delay") {
		c.shutdownDelay = 0
	}
	signalled, stopSignals := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stopSignals()
	mgr, err := c.assemble(cmd, logger)
	if err != nil {
		return err
	}

	// A Service goes on sending requests to a pod for a moment after it is told to stop.
	ctx, stop := context.WithCancel(context.WithoutCancel(signalled))
	defer stop()
	defer context.AfterFunc(signalled, func() {
		stopSignals() // a second signal ends the process
		c.draining.Store(true)
		logger.Info("draining", "delay", c.shutdownDelay.String())
		time.AfterFunc(c.shutdownDelay, stop)
	})()
	logger.Info("starting", "version", version())
	return mgr.Start(ctx)
}

// assemble returns a manager that runs every part of the server.
func (c *serveCommand) assemble(cmd *cobra.Command, logger logr.Logger) (manager.Manager, error) {
	config, err := &rest.Config{}, error(nil) // a manager needs one, and by itself never uses it
	if len(c.with) == 0 {
		if config, _, err = c.kubeconfig.load(); err != nil {
			return nil, fmt.Errorf("%w, or serve from files by --with", err)
		}
	}
	mgr, err := manager.New(config, manager.Options{
		Logger: logger, HealthProbeBindAddress: c.probeAddress, PprofBindAddress: c.pprofAddress,
		Metrics: metricsserver.Options{BindAddress: c.metricsAddress},
	})
	if err != nil {
		return nil, fmt.Errorf("setting up the server: %w", err)
	}
	policies := reload.Options{
		Settings: c.rules.settings, Folders: c.rules.policies, ReadFolder: readPolicies, Log: logger, Metrics: metrics.Registry,
	}
	if policies.Engine, err = c.rules.azure.options(); err != nil {
		return nil, err
	}
	hooks := webhooks.Options{Log: logger, Metrics: metrics.Registry}
	if len(c.with) > 0 {
		err = c.fromFiles(cmd, mgr, policies, &hooks)
	} else {
		err = c.fromCluster(mgr, policies, &hooks)
	}
	if err != nil {
		return nil, err
	}
	runtime.GC() // The pace must not count the text of files.
	paceCollector(func(liveMiB int) int { return serverPace(hooks.Graph.Len(), liveMiB) })
	return mgr, errors.Join(c.listen(mgr, hooks), mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("shutdown", c.serving))
}

func (c *serveCommand) serving(*http.Request) error {
	if c.draining.Load() {
		return errors.New("the server is shutting down")
	}
	return nil
}

func (c *serveCommand) fromFiles(cmd *cobra.Command, mgr manager.Manager, policies reload.Options, hooks *webhooks.Options) error {
	hooks.Graph = graph.New()
	var errs []error
	for _, file := range source.Disk().Read(c.with, cmd.InOrStdin()) {
		if file.Err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", file.Name, file.Err))
			continue
		}
		documents, faults := manifest.Parse(file.Name, file.Text, manifest.Options{})
		for _, fault := range faults {
			errs = append(errs, fault)
		}
		for _, document := range documents {
			if o := graph.NewObject(document.Object, graph.Options{}); o != nil && !o.FromTemplate {
				hooks.Graph.Put(o.Frozen())
			}
			document.Object = nil
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	loader, err := reload.New(policies)
	if err != nil {
		return err
	}
	hooks.Engine = loader.Engine
	return errors.Join(mgr.Add(loader), mgr.AddReadyzCheck("policies", loader.Ready))
}

func (c *serveCommand) fromCluster(mgr manager.Manager, policies reload.Options, hooks *webhooks.Options) error {
	cache, err := live.NewCache(mgr.GetConfig(), c.readSecrets)
	if err != nil {
		return err
	}
	if policies.ConfigMaps, err = reload.NewConfigMaps(mgr.GetConfig(), c.namespace, mgr.GetEventRecorder("capz-guard")); err != nil {
		return err
	}
	loader, err := reload.New(policies)
	if err != nil {
		return err
	}
	hooks.Graph, hooks.Reader, hooks.ReviewConfigMap = cache.Graph(), cache, loader.Review
	hooks.Engine = func() *engine.Engine {
		if cache.Ready(nil) != nil {
			return nil
		}
		return loader.Engine()
	}
	err = errors.Join(mgr.Add(cache), mgr.AddReadyzCheck("objects", cache.Ready), mgr.Add(loader), mgr.AddReadyzCheck("policies", loader.Ready))
	if err != nil || !c.audit {
		return err
	}
	auditor, err := audit.New(mgr.GetConfig(), audit.Options{Graph: hooks.Graph, Engine: hooks.Engine, Grace: c.auditGrace})
	if err != nil {
		return err
	}
	cache.OnChange(auditor.Changed)
	metrics.Registry.MustRegister(auditor.Metrics()...)
	work, err := c.withMonitor(mgr, auditor, hooks)
	if err != nil {
		return err
	}
	return mgr.Add(&elected{config: mgr.GetConfig(), namespace: c.namespace, work: work, able: func() bool { return hooks.Engine() != nil }})
}
