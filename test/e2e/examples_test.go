package e2e

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/live"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/test/cluster"
	"github.com/capz-guard/capz-guard/test/examples"
	"github.com/capz-guard/capz-guard/webhooks"
)

var exampleSeed = flag.Uint64("example-seed", 1, "picks the rules that TestExamples sends to the API server")

// TestExamples sends rules' examples through the API server and upstream's webhooks. It takes a sample,
// unless -run names subtests: 'TestExamples/.' is every rule.
func TestExamples(t *testing.T) {
	rules := value(examples.Load())
	if !strings.Contains(flag.Lookup("test.run").Value.String(), "/") {
		rules = sample(rules, *exampleSeed)
	}
	server := newExampleServer(t, rules)
	for _, rule := range rules {
		if rule.ID == "aks-system-pool-missing" { // CAPZ itself refuses this update for the examples' kinds
			before := load(t, "testdata/aks-aso.yaml")
			rule.Before, rule.After = before, decode(t, strings.ReplaceAll(before.String(), "mode: System", "mode: User"))
		}
		t.Run(rule.ID, func(t *testing.T) {
			t.Parallel()
			if rule.CheckOnly() {
				server.checkUpstreamAgrees(t, rule)
				return
			}
			rule.Check(t, server.open)
		})
	}
}

// sample picks one rule of each category and way of being run. It keeps all that only check runs, since
// nothing but the API server can bear those out.
func sample(rules []*examples.Rule, seed uint64) (picked []*examples.Rule) {
	lot := func(rule *examples.Rule) string {
		return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, seed, rule.ID)))
	}
	seen := map[string]bool{}
	for _, rule := range slices.SortedFunc(slices.Values(rules), func(a, b *examples.Rule) int { return strings.Compare(lot(a), lot(b)) }) {
		group := fmt.Sprint(rule.Category, rule.Operations, rule.Needs, rule.ReadsSecrets())
		if rule.CheckOnly() || !seen[group] {
			picked = append(picked, rule)
		}
		seen[group] = true
	}
	return picked
}

// exampleServer is the webhook of TestExamples. Each run of an example has namespaces of its own, in
// which only its rule is in force.
type exampleServer struct {
	cache, cacheWithSecrets *live.Cache
	// unjudged writes as a controller, so that only the API server and upstream's webhooks have a say.
	unjudged client.Client
	handlers sync.Map // by the prefix of namespaces
}

// exampleRuns outlives a test, as its namespaces do.
var exampleRuns atomic.Int32

func newPrefix() string { return fmt.Sprintf("example%d-", exampleRuns.Add(1)) }

func newExampleServer(t *testing.T, rules []*examples.Rule) *exampleServer {
	t.Helper()
	for _, rule := range rules {
		must(t, installStubs(slices.Concat(rule.Bad, rule.Good))) // before the caches start, which are slow to notice
	}
	allowSecrets(t)
	controller := rest.CopyConfig(mgmt.Config)
	controller.Impersonate = rest.ImpersonationConfig{UserName: "system:serviceaccount:capi-system:capi-manager", Groups: []string{"system:masters"}}
	s := &exampleServer{
		cache: startCache(t, false), cacheWithSecrets: startCache(t, true),
		unjudged: value(client.New(controller, client.Options{Mapper: mgmt.Client.RESTMapper()})),
	}
	s.route("default", rules[0].Engine, s.cache) // for the requests that show whom the API server calls
	serveInProcess(t, s)
	return s
}

func (s *exampleServer) route(prefix string, e *engine.Engine, cache *live.Cache) {
	s.handlers.Store(strings.TrimSuffix(prefix, "-"), routes(webhooks.Options{Engine: func() *engine.Engine { return e }, Graph: cache.Graph(), Reader: cache}))
}

func (s *exampleServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	var body bytes.Buffer
	if err := json.NewDecoder(io.TeeReader(r.Body, &body)).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	prefix, _, _ := strings.Cut(review.Request.Namespace, "-")
	handler, found := s.handlers.Load(prefix)
	if !found {
		http.Error(w, "no example runs in the namespace "+review.Request.Namespace, http.StatusBadRequest)
		return
	}
	r.Body = io.NopCloser(&body)
	handler.(http.Handler).ServeHTTP(w, r)
}

// open is an examples.NewServer.
func (s *exampleServer) open(t *testing.T, rule *examples.Rule) (examples.Server, string) {
	prefix, cache := newPrefix(), s.cache
	if rule.ReadsSecrets() {
		cache = s.cacheWithSecrets
	}
	s.route(prefix, rule.Engine, cache)
	var sent objects
	return func(old, object *cluster.Object) (answer examples.Answer) {
		err := request(cluster.WithWarnings(t.Context(), &answer.Warnings), mgmt.Client, old, object)
		// Validating webhooks run side by side, and the API server reports the first refusal. So ours can
		// be relied on only for an object that upstream alone accepts.
		if refusedByGuard(err) {
			answer.Denial = err.Error()
			err = request(t.Context(), client.NewDryRunClient(s.unjudged), old, object)
		}
		if err != nil {
			t.Fatalf("the example must show a fault that upstream lets through, but: %v", err)
		}
		if object == nil || answer.Denial != "" {
			return answer
		}
		// The cache fetches a ConfigMap or a Secret only once another object names it.
		earlier := sent.only("ConfigMap", "Secret")
		sent = append(sent, object)
		for _, o := range append(objects{object}, earlier...) {
			cluster.Eventually(t, "the cache to hold "+ref(o), func() error { return upToDate(t.Context(), cache.Graph(), o, rule.ReadsSecrets()) })
		}
		return answer
	}, prefix
}

// upToDate returns an error unless the graph holds what it should of a stored object.
func upToDate(ctx context.Context, g *graph.Graph, o *cluster.Object, secrets bool) error {
	sent := graph.NewObject(o.DeepCopy().Object, graph.Options{})
	switch {
	case sent == nil || sent.FromTemplate || sent.Kind == schema.Secret && !secrets:
		return nil
	case sent.Kind.Use == schema.Referenced && len(g.Referrers(sent.Key, 1)) == 0:
		return nil
	}
	cached := g.Get(sent.Key)
	if cached == nil {
		return errors.New("it is missing")
	}
	current := &cluster.Object{}
	current.SetAPIVersion(cached.APIVersion)
	current.SetKind(o.GetKind())
	if err := mgmt.Client.Get(ctx, client.ObjectKeyFromObject(o), current); err != nil {
		return err
	}
	if stored := graph.NewObject(current.Object, graph.Options{}); !stored.Equal(cached) {
		return fmt.Errorf("it holds %s, and the API server %s", cached.Term(), stored.Term())
	}
	return nil
}

// request creates, updates or deletes an object, as an examples.Server does. It makes a missing namespace.
func request(ctx context.Context, c client.Client, old, object *cluster.Object) error {
	switch {
	case object == nil:
		return c.Delete(ctx, old.DeepCopy())
	case old != nil:
		return c.Patch(ctx, object.DeepCopy(), client.MergeFrom(old))
	case object.GetNamespace() != "":
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: object.GetNamespace()}}
		if err := client.IgnoreAlreadyExists(mgmt.Client.Create(ctx, namespace)); err != nil {
			return err
		}
	}
	return c.Create(ctx, object.DeepCopy(), client.FieldValidation(metav1.FieldValidationStrict))
}

// installStubs gives a CRD to each kind that has none.
func installStubs(m objects) error {
	for _, o := range m {
		if _, err := mgmt.Client.RESTMapper().RESTMapping(o.GroupVersionKind().GroupKind()); !meta.IsNoMatchError(err) {
			continue
		}
		scope := apiextensionsv1.NamespaceScoped
		if kind := examples.KindOf(o); kind != nil && !kind.Namespaced() {
			scope = apiextensionsv1.ClusterScoped
		}
		if err := mgmt.InstallStub(o.GroupVersionKind(), scope); err != nil {
			return err
		}
	}
	return nil
}

// checkUpstreamAgrees is for the rules that say early what the API server or upstream's webhooks would.
func (s *exampleServer) checkUpstreamAgrees(t *testing.T, rule *examples.Rule) {
	refusals := func(m objects) (all error) {
		for _, o := range examples.Moved(m, newPrefix()) {
			all = errors.Join(all, request(t.Context(), s.unjudged, nil, o))
		}
		return all
	}
	if err := refusals(rule.Good); err != nil {
		t.Errorf("good.yaml is refused: %v", err)
	}
	switch err := refusals(rule.Bad); {
	case err == nil:
		t.Error("bad.yaml is accepted")
	case rule.Category == "upstream" && !strings.Contains(err.Error(), "denied the request") && !strings.Contains(err.Error(), "is invalid"):
		t.Errorf("bad.yaml fails, but not by a refusal: %v", err)
	}
}
