package audit

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/test/cluster"
)

// probe reports what a Cluster's labels ask for.
const probe = `# METADATA
# title: Probe
# custom:
#   kinds: [Cluster]
package rules.test.probe

labels := input.object.metadata.labels

findings contains {"message": labels.fault, "key": "fault"} if labels.fault

findings contains {"message": input.object.metadata.annotations["admin-password"]}

findings contains {"message": "no infrastructure", "basis": "absent"} if {
	labels.needs
	not input.cluster.AzureCluster
}

findings contains {"message": sprintf("%v", [to_number(labels.number)])} if labels.number

findings contains {"message": sprintf("fault %d", [i])} if {
	labels.many
	some i in numbers.range(1, 300)
}
`

var mgmt *cluster.Cluster

func TestMain(m *testing.M) {
	if flag.Parse(); testing.Short() {
		return // every test here needs the API server
	}
	var err error
	if mgmt, err = cluster.Start(cluster.Options{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status := m.Run()
	if err := mgmt.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

// fixture is an Auditor that writes to a real API server, with a graph and a clock that the test moves.
type fixture struct {
	*testing.T
	namespace      string
	graph          *graph.Graph
	engine         *engine.Engine
	auditor        *Auditor
	now            time.Time
	judged, writes int
	down           bool
	transport      http.RoundTripper
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, namespace: mgmt.Namespace(t).Name, graph: graph.New(), now: time.Now()}
	f.configure("")
	f.elect()
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) RoundTrip(r *http.Request) (*http.Response, error) {
	if f.down {
		return nil, os.ErrDeadlineExceeded
	}
	if r.Method != http.MethodGet && strings.Contains(r.URL.Path, f.namespace) {
		f.writes++
	}
	return f.transport.RoundTrip(r)
}

// elect replaces the Auditor by a new one, as a change of leader does.
func (f *fixture) elect() {
	config := rest.CopyConfig(mgmt.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		f.transport = next
		return f
	})
	var err error
	f.auditor, err = New(config, Options{Graph: f.graph, Grace: time.Minute, Engine: func() *engine.Engine { return f.engine }})
	f.must(err)
}

func (f *fixture) configure(text string) {
	s, err := settings.Parse("settings.yaml", []byte("apiVersion: capz-guard.dev/v1\nkind: Settings\n"+text))
	f.must(err)
	set, err := policy.Compile(policy.Sources{"probe.rego": []byte(probe)})
	f.must(err)
	// The engine asks for this once for each judgement.
	count := func(context.Context, settings.Azure) engine.AzureLookup { f.judged++; return nil }
	f.engine, err = engine.New(s, engine.Options{Azure: count}, set)
	f.must(err)
}

func (f *fixture) put(manifest string) {
	objects, err := cluster.Decode(manifest)
	f.must(err)
	o := graph.NewObject(objects[0].Object, graph.Options{Namespace: f.namespace})
	f.auditor.Changed(f.graph.Put(o), o)
}

func (f *fixture) putCluster(name, metadata string) {
	f.put(fmt.Sprintf(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: %s, %s},
  spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: %[1]s}}}`, name, metadata))
}

func (f *fixture) putInfrastructure(name string) {
	f.put("{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, metadata: {name: " + name + "}}")
}

func (f *fixture) pass(after time.Duration) error {
	f.now, f.judged, f.writes = f.now.Add(after), 0, 0
	return f.auditor.pass(f.Context(), f.now)
}

func (f *fixture) events() (found []string) {
	var list corev1.EventList
	f.must(mgmt.Client.List(f.Context(), &list, client.InNamespace(f.namespace)))
	for _, e := range list.Items {
		found = append(found, e.Reason+" "+e.Message)
	}
	return slices.Sorted(slices.Values(found))
}

// expect makes a pass after some time, and checks how many writes it took to leave these Events.
func (f *fixture) expect(after time.Duration, writes int, events ...string) {
	f.Helper()
	f.must(f.pass(after))
	if diff := cmp.Diff(events, f.events()); diff != "" || f.writes != writes {
		f.Fatalf("%d writes, want %d; Events -want +got:\n%s", f.writes, writes, diff)
	}
}

func TestEventFollowsItsFinding(t *testing.T) {
	f := newFixture(t)
	f.putCluster("a", "uid: one, labels: {fault: old}")
	f.expect(0, 1, "PolicyViolation [probe] old")
	f.putCluster("a", "uid: one, labels: {fault: old, other: change}")
	f.expect(tick, 0, "PolicyViolation [probe] old")
	f.elect()
	f.expect(refresh/2, 0, "PolicyViolation [probe] old")
	f.expect(refresh/2, 1, "PolicyViolation [probe] old")

	f.putCluster("a", `uid: one, labels: {fault: "new\n"}`)
	f.expect(tick, 1, `PolicyViolation [probe] new\n`)
	f.putCluster("a", `uid: again, labels: {fault: "new\n"}`)
	f.expect(tick, 2, `PolicyViolation [probe] new\n`)
	f.configure("mode: warn")
	f.expect(tick, 1, `PolicyWarning [probe] would be denied, but for warn mode: new\n`)
	f.configure("exceptions: [{rule: probe, reason: trial}]")
	f.expect(tick, 1, `PolicyException [probe] new\n (exception: trial)`)
	f.putCluster("a", "uid: again")
	f.expect(tick, 1)
	if n := len(f.auditor.records) + len(f.auditor.store.written); n != 0 {
		t.Errorf("%d entries are left in memory", n)
	}
}

func TestWarnModeMarksOnlyWhatEnforcingWouldDeny(t *testing.T) {
	f := newFixture(t)
	f.putCluster("a", "uid: one, labels: {fault: x}")
	for _, c := range []struct {
		settings string
		marked   int
	}{
		{"mode: warn", 1},
		{"mode: warn\nrules: {probe: {action: warn}}", 0},
		{"mode: warn\nexceptions: [{rule: probe, reason: trial}]", 0},
		{"mode: enforce", 0},
	} {
		f.configure(c.settings)
		f.must(f.pass(tick))
		const mark = "would be denied, but for warn mode: x"
		once := Once(t.Context(), f.engine, f.graph, "")
		got := []int{
			strings.Count(fmt.Sprint(f.events()), mark), strings.Count(fmt.Sprint(once.Findings, once.Notes), mark),
			int(testutil.ToFloat64(f.auditor.wouldDeny.WithLabelValues("probe"))),
		}
		if slices.Min(got) != c.marked || slices.Max(got) != c.marked {
			t.Errorf("%q: the Events, the report and the metric mark %v, want %d", c.settings, got, c.marked)
		}
	}
}

func TestEventHoldsNoCredential(t *testing.T) {
	f := newFixture(t)
	f.putCluster("a", "uid: one, annotations: {admin-password: hunter2}")
	f.expect(0, 1, "PolicyViolation [probe] (hidden)")
}

func TestAbsentWaitsForTheGracePeriodOnce(t *testing.T) {
	f := newFixture(t)
	f.putCluster("late", "uid: one, labels: {needs: it}")
	f.putCluster("never", "uid: two, labels: {needs: it}")
	f.expect(0, 0)
	f.putInfrastructure("late")
	f.expect(59*time.Second, 0)
	f.expect(time.Second, 1, "PolicyViolation [probe] no infrastructure")
	f.elect()
	f.expect(tick, 0, "PolicyViolation [probe] no infrastructure")
	f.putInfrastructure("never")
	f.expect(tick, 1)
}

func TestDeletionClears(t *testing.T) {
	f := newFixture(t)
	const event = "PolicyViolation [probe] x"
	for _, name := range []string{"terminating", "deleted", "unseen"} {
		f.putCluster(name, "labels: {fault: x}, uid: "+name)
	}
	f.expect(0, 3, event, event, event)
	f.putCluster("terminating", `labels: {fault: x}, uid: terminating, deletionTimestamp: "2026-01-01T00:00:00Z"`)
	f.auditor.Changed(f.graph.Delete(graph.Key{Kind: schema.Cluster, Namespace: f.namespace, Name: "deleted"}), nil)
	f.expect(tick, 2, event)
	f.graph.Delete(graph.Key{Kind: schema.Cluster, Namespace: f.namespace, Name: "unseen"})
	f.elect()
	f.expect(tick, 1)
}

func TestWorkFollowsTheChange(t *testing.T) {
	f := newFixture(t)
	for i := range 200 {
		f.putCluster(fmt.Sprint("c", i), "labels: {needs: it}")
		f.putInfrastructure(fmt.Sprint("c", i))
	}
	for _, step := range []struct {
		name   string
		change func()
		judged int
	}{
		{"the start", func() {}, 400},
		{"nothing", func() {}, 0},
		{"a write that changes nothing", func() { f.putInfrastructure("c7") }, 0},
		{"one Cluster", func() { f.putCluster("c7", "labels: {other: x}") }, 2},
		{"the settings", func() { f.configure("mode: warn") }, 400},
	} {
		step.change()
		if f.expect(tick, 0); f.judged != step.judged {
			t.Errorf("after %s it judged %d objects, want %d", step.name, f.judged, step.judged)
		}
	}
}

func TestNamespaceLabelsChooseSettings(t *testing.T) {
	f := newFixture(t)
	f.configure("namespaces: [{selector: {matchLabels: {tier: lab}}, mode: warn}]")
	f.put("{apiVersion: v1, kind: Namespace, metadata: {name: " + f.namespace + "}}")
	f.putCluster("a", "uid: one, labels: {fault: x}")
	f.expect(0, 1, "PolicyViolation [probe] x")
	f.put("{apiVersion: v1, kind: Namespace, metadata: {labels: {tier: lab}, name: " + f.namespace + "}}")
	f.expect(tick, 1, "PolicyWarning [probe] would be denied, but for warn mode: x")
}

func TestFailuresLoseNothing(t *testing.T) {
	f := newFixture(t)
	f.expect(0, 0)
	f.down = true
	f.putCluster("a", "uid: one, labels: {fault: x}")
	if err := f.pass(tick); err == nil || !strings.Contains(err.Error(), "Cluster/a") {
		t.Fatalf("with the API server down: got %v", err)
	}
	f.down = false
	f.expect(firstRetry, 1, "PolicyViolation [probe] x")

	f.putCluster("a", "uid: one, labels: {fault: x, number: none}")
	if err := f.pass(tick); err == nil || !strings.Contains(err.Error(), "rule probe failed") || len(f.events()) != 1 {
		t.Fatalf("with a failing rule: got %v and Events %q", err, f.events())
	}
}

func TestEventsAreBounded(t *testing.T) {
	f := newFixture(t)
	f.putCluster("a", "uid: one, labels: {many: x, fault: "+strings.Repeat("é", maxMessage)+"}")
	f.must(f.pass(0))
	events := f.events()
	if len(events) != maxEvents || len(slices.Max(events)) > len("PolicyViolation ")+maxMessage {
		t.Errorf("got %d Events, the last of %d bytes", len(events), len(slices.Max(events)))
	}
}

func TestSecondTermStartsAfresh(t *testing.T) {
	f := newFixture(t)
	f.putCluster("a", "uid: one, labels: {fault: x}")
	f.expect(0, 1, "PolicyViolation [probe] x")
	first := f.auditor
	ended, end := context.WithCancel(t.Context())
	end()
	f.must(first.Start(ended))
	registry := prometheus.NewRegistry()
	registry.MustRegister(first.Metrics()...)
	if families, err := registry.Gather(); err != nil || len(families) > 0 {
		t.Errorf("a standby reports %v (%v)", families, err)
	}

	f.elect()
	f.putCluster("a", "uid: one")
	f.putCluster("b", "uid: two, labels: {fault: other}")
	f.expect(tick, 2, "PolicyViolation [probe] other")
	f.auditor = first
	f.putCluster("a", "uid: one, labels: {fault: x}")
	f.putCluster("b", "uid: two")
	f.expect(tick, 2, "PolicyViolation [probe] x")
}
