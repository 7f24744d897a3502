package reload

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// settingsFile is the settings, from one file or merged from several, followed over time as a source is.
type settingsFile struct {
	paths           []string
	version         settled
	sha256          [sha256.Size]byte
	latest, inForce *settings.Settings
	problem         error
	reported        lastSaid
}

// read parses the files if isNew says so of their content, and reports whether it did.
func (f *settingsFile) read(isNew func(checksum) bool) bool {
	texts, err := policy.Sources{}, error(nil)
	var all []byte
	for _, path := range f.paths {
		data, failure := os.ReadFile(path)
		texts[path], all, err = data, append(all, data...), errors.Join(err, failure)
	}
	if !isNew(checksumOf(texts, err)) {
		return false
	}
	f.sha256, f.latest, f.problem = sha256.Sum256(all), nil, err
	if err != nil {
		return true
	}
	files := make([]*settings.Settings, len(f.paths))
	for i, path := range f.paths {
		files[i], err = parseSettings(path, texts[path])
		f.problem = errors.Join(f.problem, err)
	}
	if f.problem == nil {
		f.latest = settings.Merge(files...)
	}
	return true
}

// parseSettings refuses a file that says nothing, which is what a failed edit or template leaves.
func parseSettings(name string, data []byte) (*settings.Settings, error) {
	s, err := settings.Parse(name, data)
	if err == nil && s.Blank() {
		return nil, fmt.Errorf("%s:1: it holds no settings: write {} if you want the defaults", name)
	}
	return s, err
}

// reportSettings says what has become of the settings, once for each version and outcome.
func (l *Loader) reportSettings(e *engine.Engine, problem error) {
	serving := l.Engine() != nil
	if !l.file.reported.differs(l.file.sha256, serving, problem, e.UnknownRules) {
		return
	}
	switch {
	case problem != nil && serving:
		l.Log.Error(problem, "the settings cannot be used: the last good ones stay in force, and no new replica will be ready")
	case problem != nil:
		l.Log.Error(problem, "the settings cannot be used: this replica stays unready until they are mended")
	case serving:
		l.Log.Info("settings loaded", "file", strings.Join(l.Settings, ", "), "sha256", fmt.Sprintf("%x", l.file.sha256))
		for _, idle := range e.IdleSettings() {
			l.Log.Info("a setting names no rule, and has no effect", "warning", idle.Error())
		}
		for _, idle := range e.IdleExceptions(nil) {
			l.Log.Info("an exception has no effect", "warning", idle.String())
		}
	}
}
