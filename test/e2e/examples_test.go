package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/test/cluster"
)

// example is a rule's bad.yaml or good.yaml.
type example struct {
	rule    *policy.Rule
	name    string // bad or good
	objects objects
}

// prefix begins the namespaces of one attempt at the example.
func (e *example) prefix(attempt any) string {
	return fmt.Sprintf("%s-%s-%v-", e.rule.ID, e.name, attempt)
}

func ruleFile(rule *policy.Rule, name string) string {
	return filepath.Join(mgmt.Root, "policies", rule.Category, rule.ID, name)
}

func readExample(t *testing.T, rule *policy.Rule, name string) *example {
	t.Helper()
	e := &example{rule, name, load(t, ruleFile(rule, name+".yaml"))}
	if slices.Contains(rule.Operations, policy.Create) {
		slices.SortStableFunc(e.objects, func(a, b *cluster.Object) int { return e.rank(a) - e.rank(b) })
	}
	return e
}

// TestExamples sends each rule's examples to the real API server, with only that rule switched on.
func TestExamples(t *testing.T) {
	set, err := policy.Builtin()
	must(t, err)
	var examples []*example
	var entries []string
	for _, rule := range set.Rules {
		pair := []*example{readExample(t, rule, "bad"), readExample(t, rule, "good")}
		entry, facts := onlyRule(t, set.Rules, pair[0], pair[1]), ruleFile(rule, "facts.yaml")
		// What is off by default stays off in the shared capz-guard: such a rule gets one of its own.
		switch _, err := os.Stat(facts); {
		case err == nil:
			t.Run(rule.ID, func(t *testing.T) {
				replaceGuard(t, entry, "--facts", facts)
				checkAll(t, predict(t, pair, []string{entry}, "--facts", facts))
			})
		case len(pair[0].objects.only("Secret")) > 0:
			t.Run(rule.ID, func(t *testing.T) {
				role, system := filepath.Join(mgmt.Root, "config/overlays/read-secrets/secrets-role.yaml"), mgmt.In(t, cluster.GuardNamespace)
				system.MustKubectl("apply", "--filename", role)
				t.Cleanup(func() { system.MustKubectl("delete", "--filename", role) })
				replaceGuard(t, entry, "--read-secrets")
				checkAll(t, predict(t, pair, []string{entry}))
			})
		default:
			examples, entries = append(examples, pair...), append(entries, entry)
		}
	}

	t.Parallel()
	configure(t, "", entries...)
	for e, predicted := range predict(t, examples, entries) {
		t.Run(e.rule.ID+"/"+e.name, func(t *testing.T) {
			t.Parallel()
			e.check(t, predicted)
		})
	}
}

// replaceGuard has the API server call another capz-guard until the test ends.
func replaceGuard(t *testing.T, entry string, flags ...string) {
	t.Helper()
	other, err := mgmt.StartGuard(cluster.GuardOptions{Settings: "namespaces: [" + entry + "]", Args: append(flags, "--audit=false")})
	t.Cleanup(func() { must(t, guard.Register()) })
	must(t, err)
	t.Cleanup(other.Kill)
}

func checkAll(t *testing.T, predictions map[*example]string) {
	for e, predicted := range predictions {
		t.Run(e.name, func(t *testing.T) { e.check(t, predicted) })
	}
}

// check compares the API server's verdict with the one that check --admission predicted.
func (e *example) check(t *testing.T, predicted string) {
	bad := e.name == "bad"
	if e.rule.Category == "schema" {
		e.checkAPIServerAgrees(t)
		return
	}
	if !bad && predicted != "" {
		t.Fatalf("check --admission gives %q", predicted)
	}
	e.attempt(t, predicted, func(prefix string, s *session) { s.create(e.moved(prefix)) })

	// A rule that is quiet on CREATE has to speak on the request that it is for.
	switch {
	case slices.Contains(e.rule.Operations, policy.Delete):
		want := ""
		if bad {
			want = "warn"
		}
		e.attempt(t, want, func(prefix string, s *session) {
			m := e.moved(prefix + "delete-")
			s.create(m)
			s.send(m[len(m)-1], func(ctx context.Context, o *cluster.Object) error { return mgmt.Client.Delete(ctx, o) })
		})
	case bad && predicted == "":
		good, broken := readExample(t, e.rule, "good"), e
		if e.rule.ID == "aks-system-pool-missing" { // CAPZ itself refuses this update for the examples' kinds
			good.objects = load(t, "testdata/aks-aso.yaml")
			broken = &example{e.rule, e.name, decode(t, strings.ReplaceAll(good.objects.String(), "mode: System", "mode: User"))}
		}
		e.attempt(t, "warn", func(prefix string, s *session) {
			s.change(good.moved(prefix+"update-"), broken.moved(prefix+"update-"))
		})
	}
}

// rank orders an example so that the objects which the rule judges find the others in place, as
// they do in check. A fault in a kind that the webhook does not match shows when a neighbour arrives.
func (e *example) rank(o *cluster.Object) int {
	spec, _ := o.Object["spec"].(map[string]any)
	switch kind := schema.Lookup(o.GetAPIVersion(), o.GetKind()); {
	case kind == schema.Namespace:
		return 0
	case kind == nil || kind.Use != schema.Admitted:
		return 1
	case spec["topology"] != nil:
		return 5
	case kind == schema.ClusterClass:
		return 4
	case slices.Contains(e.rule.Kinds, kind.Name):
		return 3
	}
	return 2
}

// onlyRule returns the entry of "namespaces" that gives a rule its settings.yaml, and turns the others off.
func onlyRule(t *testing.T, all []*policy.Rule, bad, good *example) string {
	t.Helper()
	var own struct{ Rules map[string]any }
	data, err := os.ReadFile(ruleFile(bad.rule, "settings.yaml"))
	if !errors.Is(err, fs.ErrNotExist) {
		must(t, errors.Join(err, yaml.Unmarshal(data, &own)))
	}
	rules := map[string]any{}
	for _, rule := range all {
		rules[rule.ID] = map[string]string{"action": "off"}
	}
	if rules[bad.rule.ID] = own.Rules[bad.rule.ID]; rules[bad.rule.ID] == nil {
		delete(rules, bad.rule.ID)
	}
	return string(value(json.Marshal(map[string]any{"names": []string{bad.prefix("*") + "*", good.prefix("*") + "*"}, "rules": rules})))
}

// moved returns the example with a prefix on each of its namespaces, in references as well.
func (e *example) moved(prefix string) (moved objects) {
	names := []string{metav1.NamespaceDefault}
	for _, o := range e.objects {
		names = append(names, o.GetNamespace())
		if o.GetKind() == "Namespace" {
			names = append(names, o.GetName())
		}
	}
	var rename func(key string, v any) any
	rename = func(key string, v any) any {
		switch v := v.(type) {
		case map[string]any:
			for k := range v {
				v[k] = rename(k, v[k])
			}
		case []any:
			for i := range v {
				v[i] = rename(key, v[i])
			}
		case string:
			if v != "" && slices.Contains(names, v) && slices.Contains([]string{"namespace", "classNamespace", "list", corev1.LabelMetadataName}, key) {
				return prefix + v
			}
		}
		return v
	}
	for _, o := range e.objects {
		o = o.DeepCopy()
		kind := schema.Lookup(o.GetAPIVersion(), o.GetKind())
		if o.GetNamespace() == "" && (kind == nil || kind.Namespaced()) {
			o.SetNamespace(metav1.NamespaceDefault)
		} else if o.GetNamespace() == "" {
			o.SetName(prefix + o.GetName())
		}
		rename("", o.Object)
		moved = append(moved, o)
	}
	return moved
}

// predict runs check --admission once on all examples, and returns each one's gravest verdict.
func predict(t *testing.T, examples []*example, entries []string, flags ...string) map[*example]string {
	t.Helper()
	dir := t.TempDir()
	settings := filepath.Join(dir, "settings.yaml")
	must(t, os.WriteFile(settings, []byte("namespaces: ["+strings.Join(entries, ",")+"]"), 0o600))
	args := append([]string{"check", "--admission", "--output=json", "--settings", settings}, flags...)
	byFile, verdicts := map[string]*example{}, map[*example]string{}
	for _, e := range examples {
		file := filepath.Join(dir, e.prefix(0)+".yaml")
		must(t, os.WriteFile(file, []byte(e.moved(e.prefix(0)).String()), 0o600))
		args, byFile[file], verdicts[e] = append(args, file), e, ""
	}
	binary, err := mgmt.Binary()
	must(t, err)
	result := mgmt.Run("", binary, args...)
	var report struct {
		Findings []struct{ Rule, Action, File string }
		Errors   []any
	}
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || len(report.Errors) > 0 {
		t.Fatalf("check --admission failed: %v %v\n%s", err, report.Errors, result.Stderr)
	}
	for _, f := range report.Findings {
		if e := byFile[f.File]; f.Rule == e.rule.ID {
			verdicts[e] = gravest(verdicts[e], f.Action)
		}
	}
	return verdicts
}

func gravest(a, b string) string {
	if a == "deny" || b == "" {
		return a
	}
	return b
}

// session sends requests, and keeps their gravest verdict for one rule.
type session struct {
	t       *testing.T
	rule    string
	pause   time.Duration
	verdict string
	said    []string
}

func (s *session) send(o *cluster.Object, request func(context.Context, *cluster.Object) error) {
	time.Sleep(s.pause)
	var warnings []string
	err := request(cluster.WithWarnings(s.t.Context(), &warnings), o.DeepCopy())
	if err != nil && !refusedByGuard(err) {
		s.t.Fatalf("upstream refuses %s: %v", ref(o), err)
	}
	s.verdict = gravest(s.verdict, verdict(s.rule, warnings, err))
	s.said = append(s.said, fmt.Sprintf("%s: %q, %v", ref(o), findings(warnings), err))
}

func (s *session) create(m objects) {
	for _, o := range m {
		s.send(o, create)
	}
}

// change stores one manifest and turns it into another. Only the change counts.
func (s *session) change(from, to objects) {
	s.create(from)
	s.verdict = ""
	for _, o := range to {
		old := from.only(ref(o))
		if len(old) == 0 {
			s.send(o, create)
			continue
		}
		s.send(o, func(ctx context.Context, o *cluster.Object) error {
			return mgmt.Client.Patch(ctx, o, client.MergeFrom(old[0]))
		})
	}
}

// create creates an object, and first its namespace and its CRD if need be.
func create(ctx context.Context, o *cluster.Object) error {
	scope := apiextensionsv1.ClusterScoped
	if o.GetNamespace() != "" {
		scope = apiextensionsv1.NamespaceScoped
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: o.GetNamespace()}}
		if err := client.IgnoreAlreadyExists(mgmt.Client.Create(ctx, namespace)); err != nil {
			return err
		}
	}
	if _, err := mgmt.Client.RESTMapper().RESTMapping(o.GroupVersionKind().GroupKind()); meta.IsNoMatchError(err) {
		if err := mgmt.InstallStub(o.GroupVersionKind(), scope); err != nil {
			return err
		}
	}
	return mgmt.Client.Create(ctx, o, client.FieldValidation(metav1.FieldValidationStrict))
}

// attempt repeats requests until they get the wanted verdict. A warning may rest on a cache that
// lags, so each new attempt, in new namespaces, leaves more time between them.
func (e *example) attempt(t *testing.T, want string, requests func(prefix string, s *session)) {
	var s *session
	for attempt, pause := range []time.Duration{0, 300 * time.Millisecond, 3 * time.Second} {
		s = &session{t: t, rule: e.rule.ID, pause: pause}
		if requests(e.prefix(attempt), s); s.verdict == want {
			return
		}
	}
	t.Errorf("the webhook gives %q, want %q:\n%s", s.verdict, want, strings.Join(s.said, "\n"))
}

// checkAPIServerAgrees is for the rules that only check runs, to say early what the API server would.
func (e *example) checkAPIServerAgrees(t *testing.T) {
	var refusals error
	for _, o := range e.moved(e.prefix(0)) {
		refusals = errors.Join(refusals, create(t.Context(), o))
	}
	if refusedByGuard(refusals) || (refusals != nil) != (e.name == "bad") {
		t.Errorf("the API server itself should refuse bad.yaml, and only that; its refusals: %v", refusals)
	}
}
