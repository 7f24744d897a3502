package reload

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/webhooks"
)

// rule refuses every identity with the message, and has one param.
func rule(id, message string) string {
	return fmt.Sprintf(`# METADATA
# title: A test
# custom: {kinds: [AzureClusterIdentity], params: {limit: {type: integer}}}
package rules.custom[%q]

findings contains {"message": %q}
`, id, message)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fixture is a loader whose clock is the test: it polls only when it is told to.
type fixture struct {
	*Loader
	t        *testing.T
	dir      string
	recorder *events.FakeRecorder
}

type syncedInformer struct{ cache.Controller }

func (syncedInformer) HasSynced() bool { return true }

func start(t *testing.T, settingsText string) *fixture {
	t.Helper()
	f := &fixture{t: t, dir: t.TempDir(), recorder: events.NewFakeRecorder(100)}
	f.write("settings.yaml", settingsText)
	f.write("folder.rego", rule("in-folder", "version 0"))
	var err error
	f.Loader, err = New(Options{
		Settings: filepath.Join(f.dir, "settings.yaml"), Folders: []string{f.dir},
		ReadFolder: func(path string) (policy.Sources, error) { return policy.ReadSources(os.DirFS(path), path) },
		ConfigMaps: &ConfigMaps{store: cache.NewStore(cache.MetaNamespaceKeyFunc), informer: syncedInformer{}, events: f.recorder},
	})
	must(t, err)
	if f.Engine() != nil {
		t.Error("it is ready before it has read the ConfigMaps")
	}
	f.poll()
	return f
}

func (f *fixture) write(name, text string) {
	must(f.t, os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o600))
}

func (f *fixture) change(name, text string) {
	f.write(name, text)
	f.poll()
	f.poll()
}

// apply stores a ConfigMap, whose age is the order of its name.
func (f *fixture) apply(name, text string) {
	must(f.t, f.ConfigMaps.store.Add(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(time.Unix(int64(name[0]), 0))},
		Data:       map[string]string{"rule.rego": text},
	}))
	f.poll()
}

// want checks the custom rules, as id@file, the metric, and the Events since the last call.
func (f *fixture) want(rules string, ok float64, eventPhrases ...string) {
	f.t.Helper()
	var got []string
	for _, r := range f.Loader.Engine().Rules() {
		if r.Custom && r.ID != "in-folder" {
			got = append(got, r.ID+"@"+filepath.Dir(r.File))
		}
	}
	if healthy := testutil.ToFloat64(f.policiesOK); strings.Join(got, " ") != rules || healthy != ok {
		f.t.Errorf("the rules are %q and capz_guard_policies_ok is %v, want %q and %v", got, healthy, rules, ok)
	}
	var recorded []string
	for len(f.recorder.Events) > 0 {
		recorded = append(recorded, <-f.recorder.Events)
	}
	if !slices.EqualFunc(recorded, eventPhrases, strings.Contains) {
		f.t.Errorf("the Events are %q, want %q", recorded, eventPhrases)
	}
}

func (f *fixture) wantSettings(mode settings.Mode, ok float64) {
	f.t.Helper()
	if got, healthy := f.Loader.Engine().Settings().Mode, testutil.ToFloat64(f.settingsOK); got != mode || healthy != ok {
		f.t.Errorf("the mode is %q and capz_guard_settings_ok is %v, want %q and %v", got, healthy, mode, ok)
	}
}

func TestSettingsKeepTheirLastGoodVersion(t *testing.T) {
	f := start(t, "rulez: {}")
	f.wantSettings(settings.ModeWarn, 0)
	f.change("settings.yaml", "mode: enforce\nrules: {removed-rule: {action: warn}}")
	f.wantSettings(settings.ModeEnforce, 1)
	for _, broken := range []string{"mode: wa", "", "mode: warn\nrules: {cni-missing: {params: {addLabels: 1}}}"} {
		f.change("settings.yaml", broken)
		f.wantSettings(settings.ModeEnforce, 0)
	}
	must(t, os.Remove(f.Settings))
	f.change("other", "")
	f.wantSettings(settings.ModeEnforce, 0)

	t.Log("a valid beginning is not taken while the file still grows")
	f.write("settings.yaml", "mode: warn\n")
	f.poll()
	f.wantSettings(settings.ModeEnforce, 0)

	t.Log("the kubelet swaps a link")
	must(t, os.Remove(f.Settings))
	must(t, os.Symlink("..data/settings.yaml", f.Settings))
	for _, mode := range []settings.Mode{settings.ModeWarn, settings.ModeEnforce} {
		version := ".." + string(mode)
		must(t, os.Mkdir(filepath.Join(f.dir, version), 0o700))
		must(t, os.Symlink(version, filepath.Join(f.dir, "..new")))
		must(t, os.Rename(filepath.Join(f.dir, "..new"), filepath.Join(f.dir, "..data")))
		f.change(version+"/settings.yaml", "mode: "+string(mode))
		f.wantSettings(mode, 1)
	}
}

func TestFaultCostsOnlyItsOwnConfigMap(t *testing.T) {
	f := start(t, "")
	f.apply("a", rule("one", "a"))
	f.apply("b", rule("two", "b"))
	f.want("one@a two@b", 1, "PolicyLoaded In force: one", "PolicyLoaded In force: two")

	f.apply("a", "package {")
	f.want("one@a two@b", 0, "PolicyRejected The last good version stays in force: a/rule.rego:1")
	f.apply("c", rule("cni-missing", "c"))
	f.want("one@a two@b", 0, "PolicyRejected None of its rules is in force: c/rule.rego: the rule id cni-missing is taken")
	must(t, f.ConfigMaps.store.Delete(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "c"}}))

	t.Log("the older one wants an id, and gets it once that is free")
	f.apply("a", rule("two", "a"))
	f.want("one@a two@b", 0, "the rule id two is taken")
	f.apply("b", rule("three", "b"))
	f.want("three@b two@a", 1, "In force: two", "In force: three")

	f.change("settings.yaml", "mode: enforce\nrules: {two: {params: {limit: many}}}")
	f.wantSettings(settings.ModeEnforce, 1)
	f.want("three@b", 0, "None of its rules is in force")
	f.change("settings.yaml", "rules: {two: {params: {limit: 2}}}")
	f.want("three@b two@a", 1, "In force: two")
}

// This test is for the race detector too.
func TestReloadUnderLoadDropsNoRequest(t *testing.T) {
	const review = `{"request": {"uid": "1", "operation": "CREATE", "object":
		{"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1", "kind": "AzureClusterIdentity", "metadata": {"name": "azure"}}}}`
	f := start(t, "")
	validate, _ := webhooks.New(webhooks.Options{Engine: f.Engine, Graph: graph.New()})
	denial := func() string {
		in, out := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader([]byte(review))), httptest.NewRecorder()
		in.Header.Set("Content-Type", "application/json")
		validate.ServeHTTP(out, in)
		var answered admissionv1.AdmissionReview
		if err := json.Unmarshal(out.Body.Bytes(), &answered); err != nil || answered.Response.Result == nil {
			return out.Body.String()
		}
		return answered.Response.Result.Message
	}
	var done atomic.Bool
	var clients sync.WaitGroup
	for range 3 {
		clients.Go(func() {
			for !done.Load() {
				if got := denial(); !strings.Contains(got, "[in-folder] version") {
					t.Errorf("the answer during a reload is %s", got)
					return
				}
			}
		})
	}
	for i := range 3 {
		version := fmt.Sprint("version ", i+1)
		f.change("folder.rego", rule("in-folder", version))
		f.change("folder.rego", "package {")
		f.change("settings.yaml", fmt.Sprintf("rules: {in-folder: {params: {limit: %d}}}", i))
		f.apply("a", rule("mapped", version))
		if got := denial(); !strings.Contains(got, "[in-folder] "+version) || !strings.Contains(got, "[mapped] "+version) {
			t.Errorf("want %s of both rules, got %s", version, got)
		}
	}
	done.Store(true)
	clients.Wait()
}
