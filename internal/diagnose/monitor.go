package diagnose

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
)

// DefaultInterval is how often a Monitor looks.
const DefaultInterval = time.Minute

// batch bounds the clusters whose objects are in memory together.
const batch = 10

// MonitorOptions configure a Monitor.
type MonitorOptions struct {
	// Engine returns the current engine, or nil until it and the graph are complete.
	Engine   func() *engine.Engine
	Graph    *graph.Graph
	Interval time.Duration
	// Namespace, if set, is the only one looked at.
	Namespace string
	// Now is the clock. It defaults to time.Now.
	Now func() time.Time
}

// Monitor keeps an Event and a metric for each cause of each stuck Cluster. It watches nothing, and keeps
// nothing of a healthy cluster.
type Monitor struct {
	options MonitorOptions
	reader  *Reader
	gauge   *prometheus.GaugeVec
	// builtin is compiled when a cluster first looks unwell.
	builtin *policy.Causes
	notices *notices
}

// NewMonitor returns a Monitor, which does nothing until it is started.
func NewMonitor(config *rest.Config, o MonitorOptions) (*Monitor, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst, config.RateLimiter = 50, 100, nil
	if o.Now == nil {
		o.Now = time.Now
	}
	reader, err := NewReader(config)
	return &Monitor{options: o, reader: reader, gauge: prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "capz_guard_stuck_clusters", Help: "1 for each cause of each stuck Cluster. Only the leader reports them.",
	}, []string{"cluster_namespace", "cluster_name", "cause"})}, err
}

// Metric returns capz_guard_stuck_clusters.
func (m *Monitor) Metric() prometheus.Collector { return m.gauge }

// Start runs until ctx ends. It may be called again for a later term as leader.
func (m *Monitor) Start(ctx context.Context) error {
	m.notices = &notices{reader: m.reader, gauge: m.gauge}
	defer m.gauge.Reset()
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := m.pass(ctx); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "The diagnosis is incomplete, and will try again")
		}
	}, m.options.Interval)
	return nil
}

func (m *Monitor) pass(ctx context.Context) error {
	kinds, err := m.reader.discover()
	if err != nil {
		return err
	}
	suspects, err := m.suspects(ctx, kinds)
	if err != nil {
		return err
	}
	if err := m.notices.adopt(ctx, m.options.Namespace); err != nil {
		return err
	}
	var errs []error
	for _, name := range slices.Collect(maps.Keys(m.notices.written)) {
		if !slices.Contains(suspects[name.Namespace], name.Name) {
			errs = append(errs, m.notices.sync(ctx, name, nil, Diagnosis{}, m.options.Now()))
		}
	}
	if len(suspects) == 0 {
		return errors.Join(errs...)
	}
	d, err := m.diagnoser(ctx)
	if err != nil {
		return err
	}
	for namespace, names := range suspects {
		for some := range slices.Chunk(names, batch) {
			errs = append(errs, m.diagnose(ctx, d, kinds, namespace, some))
		}
	}
	return errors.Join(errs...)
}

// diagnoser goes on with the built-in causes when a custom one has a taken id.
func (m *Monitor) diagnoser(ctx context.Context) (d *Diagnoser, err error) {
	if m.builtin == nil {
		if m.builtin, err = policy.BuiltinCauses(); err != nil {
			return nil, err
		}
	}
	if e := m.options.Engine(); e != nil {
		if d, err = New(m.builtin, e.Sets()...); err == nil {
			return d, nil
		}
		log.FromContext(ctx).Error(err, "The custom causes are left out")
	}
	return New(m.builtin)
}

func (m *Monitor) diagnose(ctx context.Context, d *Diagnoser, kinds served, namespace string, names []string) error {
	s, err := m.reader.read(ctx, kinds, namespace, names)
	if err != nil {
		return err
	}
	checker := &Checker{Engine: m.options.Engine, Graph: func() *graph.Graph { return m.options.Graph }}
	var errs []error
	for _, name := range names { // one at a time, to leave the processor to the webhook
		cluster, now := types.NamespacedName{Namespace: namespace, Name: name}, m.options.Now()
		root, verdict := s.objects[clusterKey(cluster)], Diagnosis{}
		if root != nil {
			options := Options{Clusters: []types.NamespacedName{cluster}, Now: now, Check: checker}
			r, err := d.Run(ctx, s, options)
			if err != nil && len(d.groups) > 1 { // a custom cause must not silence the others
				errs = append(errs, err)
				r, err = d.withoutCustom().Run(ctx, s, options)
			}
			if err != nil {
				errs = append(errs, err)
				continue
			}
			if len(r.Clusters) > 0 {
				verdict = r.Clusters[0]
			}
		}
		errs = append(errs, m.notices.sync(ctx, cluster, root, verdict, now))
	}
	return errors.Join(errs...)
}

// suspects returns, by namespace, the clusters that do not look settled. A Cluster's own conditions
// leave out pools, and errors of Azure's that come after it was first ready.
func (m *Monitor) suspects(ctx context.Context, kinds served) (map[string][]string, error) {
	suspects := map[string][]string{}
	for group, names := range map[string][]string{
		clusterv1.GroupVersion.Group: {clusterv1.ClusterKind, "MachineDeployment", "MachinePool"},
		infrav1.GroupVersion.Group:   {infrav1.AzureClusterKind, infrav1.AzureManagedControlPlaneKind, infrav1.AzureASOManagedControlPlaneKind},
	} {
		for _, kind := range names {
			resource, found := kinds[schema.GroupKind{Group: group, Kind: kind}]
			if !found {
				continue
			}
			err := m.reader.list(ctx, resource, m.options.Namespace, "", func(content map[string]any) {
				o := newObject(content)
				if name := o.clusterName(); name != "" && !o.settled() && !slices.Contains(suspects[o.namespace], name) {
					suspects[o.namespace] = append(suspects[o.namespace], name)
				}
			})
			if err != nil && !apierrors.IsNotFound(err) {
				return nil, fmt.Errorf("listing %s: %w", resource.GroupResource(), err)
			}
		}
	}
	return suspects, nil
}

// settled may err towards false, which costs only a diagnosis.
func (o *object) settled() bool {
	if o.at("status") == nil || o.at("status", "ready") == false || o.at("metadata", "deletionTimestamp") != nil ||
		o.at("spec", "paused") == true || o.at("metadata", "annotations", clusterv1.PausedAnnotation) != nil {
		return false
	}
	legacy, current := o.conditionLists()
	if o.is("MachinePool") { // it has no newer condition but Paused
		current = slices.Concat(legacy, current)
	}
	return !slices.ContainsFunc(current, func(condition any) bool {
		badWhenTrue := slices.Contains([]string{"Paused", "Deleting", "ScalingUp", "ScalingDown", "RollingOut", "Remediating", "Updating"}, fieldpath.Text(condition, "type"))
		return (statusOf(condition) == "True") == badWhenTrue
	})
}
