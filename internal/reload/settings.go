package reload

import (
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// settingsFile is the settings, followed over time as a source is.
type settingsFile struct {
	path            string
	version         settled
	sha256          [sha256.Size]byte
	latest, inForce *settings.Settings
	problem         error
	reported        lastSaid
}

// read parses the file if isNew says so of its content, and reports whether it did.
func (f *settingsFile) read(isNew func(checksum) bool) bool {
	data, err := []byte("{}"), error(nil)
	if f.path != "" {
		data, err = os.ReadFile(f.path)
	}
	if !isNew(checksumOf(policy.Sources{"": data}, err)) {
		return false
	}
	f.sha256, f.latest, f.problem = sha256.Sum256(data), nil, err
	if err == nil {
		f.latest, f.problem = parseSettings(f.path, data)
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
		l.Log.Info("settings loaded", "file", l.Settings, "sha256", fmt.Sprintf("%x", l.file.sha256))
		for _, idle := range e.IdleSettings() {
			l.Log.Info("a setting names no rule, and has no effect", "warning", idle.Error())
		}
	}
}
