package policies_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/test/cluster"
	"github.com/capz-guard/capz-guard/test/examples"
	"github.com/capz-guard/capz-guard/webhooks"
)

// TestExamplesAtTheWebhook sends every rule's examples to the webhook's handlers. TestExamples in
// test/e2e sends a sample of them through an API server.
func TestExamplesAtTheWebhook(t *testing.T) {
	for _, rule := range must(examples.Load()) {
		t.Run(rule.ID, func(t *testing.T) {
			t.Parallel()
			rule.Check(t, inMemory)
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// inMemory calls the handlers in the API server's order, and stores what they admit straight in their graph.
func inMemory(t *testing.T, rule *examples.Rule) (examples.Server, string) {
	g := graph.New()
	validate, mutate := webhooks.New(webhooks.Options{Engine: func() *engine.Engine { return rule.Engine }, Graph: g})
	return func(old, object *cluster.Object) (answer examples.Answer) {
		var handlers []http.Handler
		switch kind := examples.KindOf(cmp.Or(object, old)); {
		case kind == nil:
			return answer
		case object == nil:
			handlers = []http.Handler{validate}
		case kind.Use == schema.Admitted:
			handlers = []http.Handler{mutate, validate}
		}
		object = object.DeepCopy()
		for _, handler := range handlers {
			response := review(t, handler, old, object)
			answer.Warnings = append(answer.Warnings, response.Warnings...)
			if !response.Allowed {
				answer.Denial = response.Result.Message
				return answer
			}
			if response.Patch != nil {
				patched := must(must(jsonpatch.DecodePatch(response.Patch)).Apply(must(object.MarshalJSON())))
				must(0, object.UnmarshalJSON(patched))
			}
		}
		if object == nil {
			return answer
		}
		if o := graph.NewObject(object.Object, graph.Options{}); !o.FromTemplate {
			g.Put(o)
		}
		return answer
	}, ""
}

func review(t *testing.T, handler http.Handler, old, object *cluster.Object) *admissionv1.AdmissionResponse {
	t.Helper()
	request := &admissionv1.AdmissionRequest{UID: "1", Operation: admissionv1.Update, Object: raw(object), OldObject: raw(old)}
	if old == nil {
		request.Operation = admissionv1.Create
	} else if object == nil {
		request.Operation = admissionv1.Delete
	}
	body := must(json.Marshal(admissionv1.AdmissionReview{Request: request}))
	in, out := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(body)), httptest.NewRecorder()
	in.Header.Set("Content-Type", "application/json")
	handler.ServeHTTP(out, in)
	var answered admissionv1.AdmissionReview
	if err := json.Unmarshal(out.Body.Bytes(), &answered); err != nil {
		t.Fatalf("no answer to the review: HTTP %d: %s", out.Code, out.Body)
	}
	return answered.Response
}

func raw(o *cluster.Object) runtime.RawExtension {
	if o == nil {
		return runtime.RawExtension{}
	}
	return runtime.RawExtension{Raw: must(o.MarshalJSON())}
}
