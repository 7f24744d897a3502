package webhooks

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
	k8syaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// The objects of these tests, which are judged by the rules in testdata alone.
const (
	azureCluster = `{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster,
		metadata: {name: shop, namespace: team}, spec: {location: westeurope, subscriptionID: mine}}`
	capiCluster = `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: shop, namespace: team},
		spec: {infrastructureRef: {kind: AzureCluster, name: shop}}}`
	identity = `{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterIdentity,
		metadata: {name: azure, namespace: team}, spec: {tenantID: one}}`
	addon = `{apiVersion: addons.cluster.x-k8s.io/v1alpha1, kind: HelmChartProxy, metadata: {name: cni, namespace: team}, spec: {chartName: cilium}}`

	noSubscription = `spec: {subscriptionID: ""}`
	fillSettings   = `rules: {no-subscription: {params: {id: default}}}`
)

var testRules = sync.OnceValue(func() *policy.Set {
	return must(policy.Compile(must(policy.ReadSources(os.DirFS("testdata"), "testdata"))))
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// merged returns the JSON of the first YAML text with the others merged in.
func merged(texts ...string) json.RawMessage {
	result := []byte("{}")
	for _, text := range texts {
		if !json.Valid([]byte(text)) {
			text = string(must(yaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "\t", " ")))))
		}
		result = must(jsonpatch.MergePatch(result, []byte(text)))
	}
	return result
}

func object(texts ...string) *graph.Object {
	var content map[string]any
	if err := k8syaml.Unmarshal(merged(texts...), &content); err != nil {
		panic(err)
	}
	return graph.NewObject(content, graph.Options{})
}

// request builds the body of a review.
type request map[string]any

func create(texts ...string) request {
	return request{"uid": "1", "operation": "CREATE", "namespace": "team", "object": merged(texts...)}.by("alice")
}

func update(old json.RawMessage, changes ...string) request {
	return create(append([]string{string(old)}, changes...)...).with("operation", "UPDATE").with("oldObject", old)
}

func remove(texts ...string) request {
	return create().with("operation", "DELETE").with("object", nil).with("oldObject", merged(texts...))
}

func (q request) with(field string, value any) request { q[field] = value; return q }

func (q request) by(user string) request { return q.with("userInfo", map[string]any{"username": user}) }

func (q request) body() []byte {
	return must(json.Marshal(map[string]any{"apiVersion": reviewVersion, "kind": reviewKind, "request": q}))
}

type server struct {
	*webhook
	validating, mutating http.Handler
}

func newServer(settingsText string, cached ...*graph.Object) *server {
	e := must(engine.New(must(settings.Parse("settings.yaml", []byte(settingsText))), engine.Options{}, testRules()))
	s := &server{webhook: &webhook{
		Options: Options{Engine: func() *engine.Engine { return e }, Graph: graph.New().Overlay(cached...)},
		metrics: newMetrics(nil), limiters: newLimiters(),
	}}
	s.validating, s.mutating = s.handlers()
	return s
}

func post(handler http.Handler, body []byte) *httptest.ResponseRecorder {
	in := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(body))
	in.Header.Set("Content-Type", "application/json")
	out := httptest.NewRecorder()
	handler.ServeHTTP(out, in)
	return out
}

func send(t *testing.T, handler http.Handler, q request) response {
	t.Helper()
	out := post(handler, q.body())
	var answered admissionv1.AdmissionReview
	if err := json.Unmarshal(out.Body.Bytes(), &answered); err != nil || answered.Response == nil || answered.Response.UID != "1" {
		t.Errorf("no answer to the review: HTTP %d: %.500s", out.Code, out.Body)
		return response{t: t}
	}
	return response{t, *answered.Response}
}

func (s *server) judge(t *testing.T, q request) response { t.Helper(); return send(t, s.validating, q) }

// mutated returns the request's object after the patch, and the response.
func (s *server) mutated(t *testing.T, q request) (json.RawMessage, response) {
	t.Helper()
	r, sent := send(t, s.mutating, q).want("allowed"), q["object"].(json.RawMessage)
	if r.Patch == nil {
		return sent, r
	}
	return must(must(jsonpatch.DecodePatch(r.Patch)).Apply(sent)), r
}

type response struct {
	t *testing.T
	admissionv1.AdmissionResponse
}

func (r response) text() string {
	if r.Result != nil {
		return r.Result.Message
	}
	return strings.Join(r.Warnings, "\n")
}

// want checks the outcome, and phrases of the denial or the warnings. The outcome is silent, warned,
// allowed for either of them, or the reason of a denial.
func (r response) want(outcome string, phrases ...string) response {
	r.t.Helper()
	got := "silent"
	switch {
	case r.Result != nil && !r.Allowed:
		got = string(r.Result.Reason)
	case !r.Allowed:
		got = "unanswered"
	case outcome == "allowed":
		got = outcome
	case len(r.Warnings) > 0:
		got = "warned"
	}
	if got != outcome {
		r.t.Errorf("the outcome is %s, want %s: %.500s", got, outcome, r.text())
	}
	for _, phrase := range phrases {
		if !strings.Contains(r.text(), phrase) {
			r.t.Errorf("%q is missing from: %.500s", phrase, r.text())
		}
	}
	return r
}

// reader stands for an API server that is ahead of the cache.
type reader struct {
	prerequisites, fresh *graph.Graph
	fail                 func() error
	reads                int
}

func (s *server) readFrom(fresh ...*graph.Object) *reader {
	r := &reader{fresh: s.Graph.Overlay(fresh...), fail: func() error { return nil }}
	s.Reader = r
	return r
}

func (r *reader) Lacks(*graph.Object) bool { return r.prerequisites != nil }

func (r *reader) Prerequisites(context.Context, *graph.Object) (*graph.Graph, error) {
	return r.prerequisites, nil
}

func (r *reader) Uses(_ context.Context, g *graph.Graph, _ *graph.Object, _ bool) (*graph.Graph, error) {
	return g, nil
}

func (r *reader) Fresh(context.Context, *graph.Graph, ...*graph.Object) (*graph.Graph, error) {
	r.reads++
	return r.fresh, r.fail()
}
