package reload

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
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
		Settings: []string{filepath.Join(f.dir, "settings.yaml")}, Folders: []string{f.dir},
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

func (f *fixture) remove(name string) {
	must(f.t, f.ConfigMaps.store.Delete(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	f.poll()
}

// want checks the custom rules, as id@file, the metric, and the Events since the last call.
func (f *fixture) want(rules string, ok float64, eventPhrases ...string) {
	f.t.Helper()
	var got []string
	for _, r := range f.Engine().Rules() {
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
	if got, healthy := f.Engine().Settings().Mode, testutil.ToFloat64(f.settingsOK); got != mode || healthy != ok {
		f.t.Errorf("the mode is %q and capz_guard_settings_ok is %v, want %q and %v", got, healthy, mode, ok)
	}
}

// wantUnready checks that there is no engine, and the reason.
func (f *fixture) wantUnready(reason string) {
	f.t.Helper()
	if err := f.Ready(nil); f.Engine() != nil || err == nil || !strings.Contains(err.Error(), reason) || testutil.ToFloat64(f.rules) != 0 {
		f.t.Errorf("readiness is %v, want %s", err, reason)
	}
}

// brokenSettings would each take a limit away. The values are what is said of them.
var brokenSettings = map[string]string{
	"rulez: {}":           `settings.yaml:1: unknown key "rulez"`,
	"mode: wa":            "settings.yaml:1: mode",
	"":                    "settings.yaml:1: it holds no settings",
	"# mode: enforce\n":   "settings.yaml:1: it holds no settings",
	"---\n# mode: warn\n": "settings.yaml:1: it holds no settings",
	"mode: warn\nrules: {image-not-allowed: {params: {allowad: [a]}}}":                   "settings.yaml:2: rules.image-not-allowed.params.allowad",
	"mode: warn\nrules: {image-not-allowad: {params: {allowed: [a]}}}":                   `did you mean "image-not-allowed"?`,
	"mode: warn\nnamespaces: [{names: [a], rules: {image-not-allowad: {action: deny}}}]": `did you mean "image-not-allowed"?`,
	"mode: warn\nrules: {in-folder: {params: {limt: 1}}}":                                `did you mean "limit"?`,
	"mode: warn\nrules: {in-foldr: {params: {limit: 1}}}":                                `did you mean "in-folder"?`,
}

func TestStaysUnreadyUntilEverythingLoads(t *testing.T) {
	f := start(t, "mod: warn")
	f.wantUnready(`unknown key "mod"`)
	for text, reason := range brokenSettings {
		f.change("settings.yaml", text)
		f.wantUnready(reason)
	}
	must(t, os.Remove(f.Settings[0]))
	f.change("other", "")
	f.wantUnready("no such file")

	f.apply("a", "package {")
	f.change("settings.yaml", "mode: enforce\nrules: {removed-rule: {action: warn}}")
	f.wantUnready("a/rule.rego:1")
	f.apply("a", rule("in-folder", "a"))
	f.wantUnready("the rule id in-folder is taken")
	f.apply("a", rule("one", "a"))
	f.wantSettings(settings.ModeEnforce, 1)
	f.want("one@a", 1, "PolicyRejected A replica stays unready until this is mended: a/rule.rego:1", "is taken", "In force: one")
}

func TestSettingsKeepTheirLastGoodVersion(t *testing.T) {
	f := start(t, "mode: enforce")
	rules := len(f.Engine().Rules())
	for text := range brokenSettings {
		f.change("settings.yaml", text)
		if f.wantSettings(settings.ModeEnforce, 0); len(f.Engine().Rules()) != rules {
			t.Errorf("%q has unloaded rules", text)
		}
	}
	must(t, os.Remove(f.Settings[0]))
	f.change("other", "")
	f.wantSettings(settings.ModeEnforce, 0)

	t.Log("a valid beginning is not taken while the file still grows")
	f.write("settings.yaml", "mode: warn\n")
	f.poll()
	f.wantSettings(settings.ModeEnforce, 0)

	t.Log("the kubelet swaps a link")
	must(t, os.Remove(f.Settings[0]))
	must(t, os.Symlink("..data/settings.yaml", f.Settings[0]))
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
	f := start(t, "{}")
	f.apply("a", rule("one", "a"))
	f.apply("b", rule("two", "b"))
	f.want("one@a two@b", 1, "PolicyLoaded In force: one", "PolicyLoaded In force: two")

	f.apply("a", "package {")
	f.want("one@a two@b", 0, "PolicyRejected The last good version stays in force: a/rule.rego:1")
	f.apply("c", rule("cni-missing", "c"))
	f.want("one@a two@b", 0, "PolicyRejected None of its rules is in force: c/rule.rego: the rule id cni-missing is taken")
	f.remove("c")

	t.Log("the older one wants an id, and gets it once that is free")
	f.apply("a", rule("two", "a"))
	f.want("one@a two@b", 0, "the rule id two is taken")
	f.apply("b", rule("three", "b"))
	f.want("three@b two@a", 1, "In force: two", "In force: three")

	t.Log("the settings and other policies still change while one is broken")
	f.apply("c", "package {")
	f.change("settings.yaml", "mode: enforce")
	f.apply("d", rule("four", "d"))
	f.wantSettings(settings.ModeEnforce, 1)
	f.want("four@d three@b two@a", 0, "PolicyRejected", "In force: four")
}

func TestRuleAndItsSettingsChangeInEitherOrder(t *testing.T) {
	const configured = "mode: enforce\nrules: {team-b-sizes: {params: {limit: 1}}}"
	renamed := func(text string) string { return strings.ReplaceAll(text, "limit", "most") }
	f := start(t, "mode: warn")
	f.apply("a", rule("team-a-sizes", "a"))
	f.apply("z", "package {") // so that nothing gets in merely because everything fits
	f.want("team-a-sizes@a", 0, "In force", "PolicyRejected")

	t.Log("settings that look misspelt wait for their rule")
	f.change("settings.yaml", configured)
	f.wantSettings(settings.ModeWarn, 0)
	f.apply("b", rule("team-b-sizes", "b"))
	f.wantSettings(settings.ModeEnforce, 1)
	f.want("team-a-sizes@a team-b-sizes@b", 0, "In force: team-b-sizes")

	t.Log("a param is renamed in the rule first, and back in the settings first")
	f.apply("b", renamed(rule("team-b-sizes", "b")))
	f.want("team-a-sizes@a team-b-sizes@b", 0, "The last good version stays in force")
	f.change("settings.yaml", renamed(configured))
	f.wantSettings(settings.ModeEnforce, 1)
	f.want("team-a-sizes@a team-b-sizes@b", 0, "In force: team-b-sizes")
	f.change("settings.yaml", configured)
	f.wantSettings(settings.ModeEnforce, 0)
	f.apply("b", rule("team-b-sizes", "b"))
	f.wantSettings(settings.ModeEnforce, 1)

	t.Log("what a removed rule leaves in the settings is broken only while it looks misspelt")
	f.remove("b")
	f.wantSettings(settings.ModeEnforce, 0)
	f.remove("a")
	f.remove("z")
	f.wantSettings(settings.ModeEnforce, 1)
	f.want("", 1, "In force: team-b-sizes")
}

func TestSchemaThatPanicsIsOnlyAFault(t *testing.T) {
	f := start(t, "rules: {one: {params: {limit: 1}}}")
	f.apply("a", strings.Replace(rule("one", "a"), "type: integer", `$ref: "#/limit"`, 1))
	f.want("", 0, "PolicyRejected")
}

// This test is for the race detector too.
func TestReloadUnderLoadDropsNoRequest(t *testing.T) {
	f := start(t, "{}")
	identity := graph.NewObject(map[string]any{
		"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1", "kind": "AzureClusterIdentity", "metadata": map[string]any{"name": "azure"},
	}, graph.Options{})
	denial := func() (text string) {
		for _, found := range f.Engine().Admit(t.Context(), graph.New(), engine.Request{Operation: policy.Create, Object: identity}).Findings {
			text += "[" + found.Rule + "] " + found.Message
		}
		return text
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

func TestRuleWaitsForItsRequiredParam(t *testing.T) {
	const given = "rules: {one: {params: {limit: 1}}}"
	required := strings.Replace(rule("one", "a"), "type: integer", "required: true", 1)
	f := start(t, "mod: warn")
	f.apply("a", required)
	f.change("settings.yaml", "mode: warn")
	f.wantUnready("the param limit is required")
	f.change("settings.yaml", "mode: warn\n"+given)
	f.wantSettings(settings.ModeWarn, 1)
	for text, ok := range map[string]float64{
		"{}": 0, "rules: {one: {action: 'off'}}\nnamespaces: [{names: [a], rules: {one: {action: deny}}}]": 0,
		"mode: warn\nrules: {one: {action: 'off'}}\nnamespaces: [{names: [a], rules: {one: {action: deny, params: {limit: 1}}}}]": 1,
	} {
		f.change("settings.yaml", text)
		f.wantSettings(settings.ModeWarn, ok)
	}
}

func TestDamagedBundleLeavesTheLastGoodRules(t *testing.T) {
	sources := policy.Sources{"rule.rego": []byte(rule("one", "a") + "\nheld := data.held"), "data.yaml": []byte("held: 1")}
	built, err := sources.Bundle(".")
	must(t, err)
	f := start(t, "{}")
	store := func(bundle []byte) {
		must(t, f.ConfigMaps.store.Add(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a"}, BinaryData: map[string][]byte{"bundle.tar.gz": bundle}}))
		f.poll()
	}
	store(built)
	f.want("one@a", 1, "In force: one")
	store(built[:len(built)/2])
	f.want("one@a", 0, "The last good version stays in force: a/bundle.tar.gz cannot be read as a bundle")
}

func TestConfigMapMayHoldOnlyACause(t *testing.T) {
	const cause = "# METADATA\n# title: A test\npackage causes.mine\nfindings contains "
	f := start(t, "{}")
	f.apply("a", cause+`{"object": input.cluster, "message": "stuck"}`)
	f.want("", 1, "PolicyLoaded In force: mine")
	f.apply("a", cause+"http.send({})")
	f.want("", 0, "http.send is not allowed")
}
