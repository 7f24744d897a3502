package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// DefaultGrace is long enough for the rest of an apply, or the next stage of a sync, to arrive.
const DefaultGrace = 2 * time.Minute

const (
	// tick gathers the changes of one apply into one pass.
	tick = time.Second
	// resync catches what changes outside the graph, such as Azure's answers.
	resync = time.Hour
	// The bounds of the wait after a failed write or rule.
	firstRetry, lastRetry = 2 * time.Second, 5 * time.Minute
)

// Options configure an Auditor.
type Options struct {
	Graph *graph.Graph
	// Engine returns the current engine, or nil until it and the graph are complete.
	Engine func() *engine.Engine
	// Grace is how long something may be missing before that is reported.
	Grace time.Duration
}

// Auditor keeps Events and reports in step with the findings. It is a controller-runtime Runnable for the leader.
type Auditor struct {
	options Options
	// wouldDeny counts a part of the findings.
	findings, wouldDeny *prometheus.GaugeVec

	mu      sync.Mutex
	changed map[*graph.Object]bool // the versions that came or went since the last pass; nil on a standby

	// Only the loop in Start uses these.
	store    *store
	records  map[graph.Key]*record // of the objects that have findings or need another try
	engine   *engine.Engine
	nextFull time.Time
}

// record is the last judgement of one object.
type record struct {
	findings []finding
	due      time.Time
	retry    time.Duration
}

// finding is an engine's finding, followed over time.
type finding struct {
	engine.Finding
	id    string
	since time.Time
	shown bool // false during the grace period
}

// New returns an Auditor, which does nothing until it is started.
func New(config *rest.Config, o Options) (*Auditor, error) {
	if o.Grace < 0 {
		return nil, fmt.Errorf("the audit's grace period %s is negative", o.Grace)
	}
	config = rest.CopyConfig(config)
	config.QPS, config.Burst, config.RateLimiter, config.Timeout = 50, 100, nil, 30*time.Second
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("making the audit's client: %w", err)
	}
	return &Auditor{
		options: o, store: newStore(client), records: map[graph.Key]*record{},
		findings: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "capz_guard_audit_findings", Help: "Findings in stored objects. Only the leader reports them.",
		}, []string{"rule", "action"}),
		wouldDeny: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "capz_guard_audit_would_deny", Help: "Findings in stored objects that only warn mode keeps from being denials.",
		}, []string{"rule"}),
	}, nil
}

// Metrics returns the gauges of stored findings.
func (a *Auditor) Metrics() []prometheus.Collector {
	return []prometheus.Collector{a.findings, a.wouldDeny}
}

// NeedLeaderElection is true, so that one replica writes.
func (*Auditor) NeedLeaderElection() bool { return true }

// Changed notes a change that the graph already shows. Either side may be nil. It does not block.
func (a *Auditor) Changed(before, after *graph.Object) {
	if before.Equal(after) && (before == nil || before.UID == after.UID) {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.changed != nil {
		a.changed[before], a.changed[after] = true, true
	}
}

// takeChanged returns the versions noted so far, and notes those to come.
func (a *Auditor) takeChanged() map[*graph.Object]bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	changed := a.changed
	a.changed = map[*graph.Object]bool{}
	delete(changed, nil)
	return changed
}

// Start runs until ctx ends. It judges one object at a time, to leave the processor to the webhook.
// It may be called again for a later term as leader.
func (a *Auditor) Start(ctx context.Context) error {
	defer a.standBy()
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := a.pass(ctx, time.Now()); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "The audit is incomplete, and will try again")
		}
	}, tick)
	return nil
}

// standBy forgets all that another leader may now change.
func (a *Auditor) standBy() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.changed, a.engine, a.records, a.store = nil, nil, map[graph.Key]*record{}, newStore(a.store.client)
	a.findings.Reset()
	a.wouldDeny.Reset()
}

// pass judges the objects that need it, and returns the first failure.
func (a *Auditor) pass(ctx context.Context, now time.Time) error {
	e := a.options.Engine()
	if e == nil {
		return nil
	}
	listed, err := a.store.discover(ctx, now)
	if !a.store.listed[events] { // without them it would repeat what the last leader said
		return err
	}
	full := listed || e != a.engine || !now.Before(a.nextFull)
	if full {
		a.engine, a.nextFull = e, now.Add(resync)
	}
	for _, key := range a.pending(ctx, full, now) {
		if ctx.Err() != nil {
			break
		}
		err = cmp.Or(err, a.audit(ctx, key, now))
	}
	return err
}

// pending returns the keys of the objects to judge.
func (a *Auditor) pending(ctx context.Context, full bool, now time.Time) []graph.Key {
	g, keys, namespaces := a.options.Graph, map[graph.Key]bool{}, map[string]bool{}
	for o := range a.takeChanged() {
		if o.Kind != schema.Namespace {
			affected(g, o, keys)
			for _, peer := range a.engine.FleetPeers(ctx, g, o) {
				keys[peer.Key] = true
			}
		} else if current := g.Get(o.Key); current != nil && current != o {
			namespaces[o.Name] = true // its labels choose the settings of all that it holds
		}
	}
	if full || len(namespaces) > 0 {
		for _, o := range g.Objects() {
			if full || namespaces[o.Namespace] {
				keys[o.Key] = true
			}
		}
	}
	if full {
		for key := range a.store.written {
			keys[key] = true
		}
	}
	for key, r := range a.records {
		if !now.Before(r.due) {
			keys[key] = true
		}
	}
	return slices.SortedFunc(maps.Keys(keys), graph.Key.Compare)
}

// audit judges one object, which may be gone, and writes what has changed.
func (a *Auditor) audit(ctx context.Context, key graph.Key, now time.Time) error {
	previous, next := cmp.Or(a.records[key], &record{}), &record{due: now.Add(refresh)}
	var items []item
	var err error
	if o := a.options.Graph.Get(key); audited(a.options.Graph, o) {
		result := a.engine.Judge(ctx, a.options.Graph, o, engine.Complete)
		next.findings = a.follow(o, result, previous.findings, now)
		items = itemsFor(o, next.findings, result.Errors)
		if len(result.Errors) > 0 {
			err = result.Errors[0]
		}
	}
	oldest, writeErr := a.store.sync(ctx, key, items, now)
	next.dueBy(oldest.Add(refresh))
	for _, f := range next.findings {
		if !f.shown {
			next.dueBy(f.since.Add(a.options.Grace))
		}
	}
	if err = cmp.Or(writeErr, err); err != nil {
		next.retry = min(max(firstRetry, 2*previous.retry), lastRetry)
		next.dueBy(now.Add(next.retry))
		err = fmt.Errorf("auditing %s in namespace %s: %w", key, key.Namespace, err)
	}
	a.count(previous.findings, -1)
	a.count(next.findings, 1)
	if a.records[key] = next; len(next.findings) == 0 && err == nil {
		delete(a.records, key)
	}
	return err
}

func (r *record) dueBy(t time.Time) {
	if t.Before(r.due) {
		r.due = t
	}
}

// follow matches the findings of a judgement with the previous ones, and applies the grace period.
func (a *Auditor) follow(o *graph.Object, result engine.Result, previous []finding, now time.Time) []finding {
	current := slices.Concat(result.Findings, result.Excepted)
	since := map[string]time.Time{}
	for _, f := range previous {
		since[f.id] = f.since
		// A rule that gave no answer has not said that the fault is mended.
		if slices.ContainsFunc(result.Errors, func(e engine.RuleError) bool { return e.Rule == f.Rule }) {
			current = append(current, f.Finding)
		}
	}
	var findings []finding
	seen := map[string]bool{}
	for _, found := range current {
		f := finding{Finding: found, id: nameFor(o.UID, found.Rule, found.Key)}
		if seen[f.id] {
			continue
		}
		seen[f.id] = true
		event, reported := a.store.written[o.Key][ref{events, f.id}]
		f.since = cmp.Or(since[f.id], event.created, now)
		f.shown = f.Basis != policy.Absent || reported || now.Sub(f.since) >= a.options.Grace
		findings = append(findings, f)
	}
	return findings
}

func (a *Auditor) count(findings []finding, by float64) {
	for _, f := range findings {
		if f.shown {
			a.findings.WithLabelValues(f.Rule, f.action()).Add(by)
		}
		if f.shown && wouldDeny(f.Finding) {
			a.wouldDeny.WithLabelValues(f.Rule).Add(by)
		}
	}
}
