// Package reload keeps an engine in step with the settings file, the policy folders and the policy
// ConfigMaps of a running server. Whatever is broken keeps its last good version, and costs nothing else.
package reload

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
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
	// Settings is the path of the file, or empty for the defaults.
	Settings string
	// Folders are read by ReadFolder.
	Folders    []string
	ReadFolder func(path string) (policy.Sources, error)
	// ConfigMaps is nil where there is no cluster.
	ConfigMaps *ConfigMaps
	Engine     engine.Options
	Log        logr.Logger
	Metrics    prometheus.Registerer
}

// Loader holds the engine in force. Apart from that, it belongs to the goroutine that runs Start.
type Loader struct {
	Options
	current atomic.Pointer[engine.Engine]
	ready   atomic.Bool

	builtin  *policy.Set
	settings *settings.Settings
	file     settled
	folders  []*source
	mapped   []*source // the ConfigMaps, oldest first

	settingsOK, policiesOK, rules prometheus.Gauge
}

// New loads the built-in rules, the folders and the settings. A fault in a folder is an error.
// One in the settings is not: the engine then only warns, until they are mended.
func New(o Options) (*Loader, error) {
	gauge := func(name, help string) prometheus.Gauge {
		g := prometheus.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
		if o.Metrics != nil {
			o.Metrics.MustRegister(g)
		}
		return g
	}
	l := &Loader{
		Options: o, settings: &settings.Settings{},
		settingsOK: gauge("capz_guard_settings_ok", "1 if the settings file as it stands is in force."),
		policiesOK: gauge("capz_guard_policies_ok", "1 if every policy folder and ConfigMap as it stands is in force."),
		rules:      gauge("capz_guard_rules_loaded", "Rules in force, built-in and custom."),
	}
	var err error
	if l.builtin, err = policy.Builtin(); err != nil {
		return nil, err
	}
	sets := []*policy.Set{l.builtin}
	for _, path := range o.Folders {
		s := &source{name: path}
		sources, err := o.ReadFolder(path)
		s.version.force(checksumOf(sources, err))
		if s.compile(sources, err); s.broken != nil {
			return nil, s.broken
		}
		l.folders, sets = append(l.folders, s), append(sets, s.latest)
	}
	if _, err := engine.New(l.settings, o.Engine, sets...); err != nil {
		return nil, err
	}
	data, err := l.readSettings()
	l.file.force(checksumOf(policy.Sources{"": data}, err))
	if err == nil {
		err = l.adopt(data)
	}
	if err != nil {
		l.settings = &settings.Settings{Mode: settings.ModeWarn}
		l.Log.Error(err, "THE SETTINGS CANNOT BE USED: RUNNING IN WARN MODE, SO NOTHING IS REFUSED OR FILLED UNTIL THEY ARE MENDED")
	}
	l.assemble()
	if err == nil {
		l.loaded(data)
	}
	l.ready.Store(o.ConfigMaps == nil)
	return l, nil
}

// Engine returns the engine in force, or nil until the policy ConfigMaps have been read.
func (l *Loader) Engine() *engine.Engine {
	if !l.ready.Load() {
		return nil
	}
	return l.current.Load()
}

// Ready is a readiness check.
func (l *Loader) Ready(*http.Request) error {
	if l.Engine() == nil {
		return errors.New("the policy ConfigMaps are still being read")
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
	changed := false
	for _, s := range l.folders {
		if sources, err := l.ReadFolder(s.name); s.version.changed(checksumOf(sources, err)) {
			s.compile(sources, err)
			changed = true
		}
	}
	synced := l.ConfigMaps != nil && l.ConfigMaps.informer.HasSynced()
	if synced && l.pollConfigMaps() {
		changed = true
	}
	data, adopted := l.pollSettings()
	if changed || adopted {
		l.assemble()
	}
	if adopted {
		l.loaded(data)
	}
	if synced {
		l.ready.Store(true)
	}
}

func (l *Loader) readSettings() ([]byte, error) {
	if l.Settings == "" {
		return nil, nil
	}
	return os.ReadFile(l.Settings)
}

func (l *Loader) pollSettings() (data []byte, adopted bool) {
	data, err := l.readSettings()
	if !l.file.changed(checksumOf(policy.Sources{"": data}, err)) {
		return nil, false
	}
	if err == nil && len(bytes.TrimSpace(data)) == 0 {
		err = fmt.Errorf("%s has been emptied, as if to be rewritten: write {} to go back to the defaults", l.Settings)
	}
	if err == nil {
		err = l.adopt(data)
	}
	if err != nil {
		l.settingsOK.Set(0)
		l.Log.Error(err, "the settings cannot be used: the earlier ones stay in force")
	}
	return data, err == nil
}

// adopt takes settings that fit the built-in rules. A custom rule that they do not fit is that rule's loss.
func (l *Loader) adopt(data []byte) error {
	s, err := settings.Parse(l.Settings, data)
	if err == nil {
		_, err = engine.New(s, l.Options.Engine, l.builtin)
	}
	if err == nil {
		l.settings = s
	}
	return err
}

func (l *Loader) loaded(data []byte) {
	l.settingsOK.Set(1)
	l.Log.Info("settings loaded", "file", l.Settings, "sha256", fmt.Sprintf("%x", sha256.Sum256(data)))
}

// assemble puts a new engine in force. The sets that are serving keep their places, so that a clash
// of rule ids costs the one that has brought it about.
func (l *Loader) assemble() {
	sources := slices.Concat(l.folders, l.mapped)
	sets := make([]*policy.Set, len(sources))
	build := func() (*engine.Engine, error) {
		placed := slices.DeleteFunc(slices.Clone(sets), func(s *policy.Set) bool { return s == nil })
		return engine.New(l.settings, l.Options.Engine, append([]*policy.Set{l.builtin}, placed...)...)
	}
	try := func(i int, set *policy.Set) error {
		previous := sets[i]
		sets[i] = set
		_, err := build()
		if err != nil {
			sets[i] = previous
		}
		return err
	}
	for _, serving := range []bool{true, false} {
		for i, s := range sources {
			if s.good != nil && s.serving == serving {
				_ = try(i, s.good) // if it no longer fits, the next loop says why
			}
		}
	}
	misfits := make([]error, len(sources))
	for progress := true; progress; { // one set may be waiting for an id that a later one gives up
		progress = false
		for i, s := range sources {
			if sets[i] != s.latest {
				misfits[i] = try(i, s.latest)
				progress = progress || misfits[i] == nil
			}
		}
	}

	e, _ := build() // every part of it has been tried
	l.current.Store(e)
	ok := 1.0
	for i, s := range sources {
		problem := errors.Join(s.broken, misfits[i])
		if l.report(s, sets[i], problem); problem != nil {
			ok = 0
		}
	}
	l.policiesOK.Set(ok)
	l.rules.Set(float64(len(e.Rules())))
	for _, unknown := range e.UnknownRules {
		if l.ConfigMaps == nil || l.ConfigMaps.informer.HasSynced() {
			l.Log.Info("a setting names no rule, and has no effect", "warning", unknown.Error())
		}
	}
}
