// Package reload keeps an engine in step with the settings file, the policy folders and the policy ConfigMaps of a
// server. It never serves fewer limits than were written: it starts only with all of them, and after that whatever is
// broken keeps its last good version.
package reload

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// pollEvery is how often files are read. Reading sees through any way of replacing a file, and a
// change counts once two reads in a row agree, so that a file is not taken while it is being written.
const pollEvery = 300 * time.Millisecond

// Options say where rules and settings come from.
type Options struct {
	// Settings are the paths of the files, which are merged. None gives the defaults.
	Settings []string
	// Folders are read by ReadFolder.
	Folders    []string
	ReadFolder func(path string) (policy.Sources, error)
	// ConfigMaps is nil where there is no cluster.
	ConfigMaps *ConfigMaps
	Engine     engine.Options
	Log        logr.Logger
	Metrics    prometheus.Registerer
}

// Loader holds the engine in force.
type Loader struct {
	Options
	builtin *policy.Set
	current atomic.Pointer[engine.Engine]
	// unready says why there is no engine yet.
	unready atomic.Pointer[error]

	mu      sync.Mutex
	file    settingsFile
	folders []*source
	mapped  []*source // the ConfigMaps, oldest first
	// stale is set until the first attempt at an engine, and again by each change.
	stale bool

	settingsOK, policiesOK, rules prometheus.Gauge
}

// New loads the built-in rules, the folders and the settings. A fault in a folder is an error.
// One in the settings is not, since they may yet be mended: until then there is no engine.
func New(o Options) (*Loader, error) {
	gauge := func(name, help string) prometheus.Gauge {
		g := prometheus.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
		if o.Metrics != nil {
			o.Metrics.MustRegister(g)
		}
		return g
	}
	l := &Loader{
		Options: o, file: settingsFile{paths: o.Settings, inForce: &settings.Settings{}}, stale: true,
		settingsOK: gauge("capz_guard_settings_ok", "1 if the settings file as it stands is in force."),
		policiesOK: gauge("capz_guard_policies_ok", "1 if every policy folder and ConfigMap as it stands is in force."),
		rules:      gauge("capz_guard_rules_loaded", "Rules in force, built-in and custom. 0 until everything has been loaded."),
	}
	l.unready.Store(new(errors.New("the policy ConfigMaps are still being read")))
	var err error
	if l.builtin, err = policy.Builtin(); err != nil {
		return nil, err
	}
	for _, path := range o.Folders {
		s := &source{name: path}
		sources, err := o.ReadFolder(path)
		s.version.force(checksumOf(sources, err))
		s.compile(sources, err)
		l.folders = append(l.folders, s)
		if _, err := l.build(&settings.Settings{}, l.sets(s)); s.problem != nil || err != nil {
			return nil, errors.Join(s.problem, err)
		}
		s.inForce = s.latest
	}
	l.file.read(l.file.version.force)
	if o.ConfigMaps == nil {
		l.assemble()
	}
	return l, nil
}

// Engine returns the engine in force, or nil until all the settings and policies have been loaded.
func (l *Loader) Engine() *engine.Engine { return l.current.Load() }

// Ready is a readiness check.
func (l *Loader) Ready(*http.Request) error {
	if l.Engine() == nil {
		return *l.unready.Load()
	}
	return nil
}

// NeedLeaderElection tells a manager that every replica loads for itself.
func (l *Loader) NeedLeaderElection() bool { return false }

// Start reloads until the context ends.
func (l *Loader) Start(ctx context.Context) error {
	if l.ConfigMaps != nil {
		go l.ConfigMaps.informer.RunWithContext(ctx)
	}
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			l.poll()
		}
	}
}

func (l *Loader) poll() {
	if l.ConfigMaps != nil && !l.ConfigMaps.informer.HasSynced() {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.folders {
		if sources, err := l.ReadFolder(s.name); s.version.changed(checksumOf(sources, err)) {
			s.compile(sources, err)
			l.stale = true
		}
	}
	if l.ConfigMaps != nil {
		l.pollConfigMaps()
	}
	if l.file.read(l.file.version.changed) || l.stale {
		l.assemble()
	}
}

func (l *Loader) sources() []*source { return slices.Concat(l.folders, l.mapped) }
