// Package webhooks answers the API server's admission reviews. It decides who and what is exempt,
// asks the engine about the rest, and words the answer.
package webhooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/reload"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// reviewTimeout leaves time to answer within the 10 seconds that the webhook configurations allow.
const reviewTimeout = 9 * time.Second

// Reader reads past the cache. It returns the whole graph, with what it has read laid over it.
type Reader interface {
	// Lacks reports whether the cache lacks something that the object cannot be judged without.
	Lacks(o *graph.Object) bool
	// Prerequisites reads that. On an error, it returns what it has.
	Prerequisites(ctx context.Context, o *graph.Object) (*graph.Graph, error)
	// Fresh reads what surrounds the objects, of which the first is the one under review.
	Fresh(ctx context.Context, g *graph.Graph, objects ...*graph.Object) (*graph.Graph, error)
	// Uses reads what makes machines together with the object. It returns g itself where that brings no news.
	Uses(ctx context.Context, g *graph.Graph, o *graph.Object, owners bool) (*graph.Graph, error)
}

// Options are what the handlers work with. Only Engine and Graph are required.
type Options struct {
	// Engine returns the rules and settings in force, or nil until they and the graph are ready.
	Engine func() *engine.Engine
	Graph  *graph.Graph
	// Reader confirms verdicts that rest on the graph. Without one, the graph is the truth.
	Reader Reader
	// ReviewConfigMap judges capz-guard's own ConfigMaps.
	ReviewConfigMap func(ctx context.Context, old, next *corev1.ConfigMap) reload.Verdict
	Log             logr.Logger
	Metrics         prometheus.Registerer
}

type webhook struct {
	Options
	metrics  *metrics
	limiters limiters
}

// New returns the handlers for /validate and /mutate, which share their limits.
func New(o Options) (validate, mutate http.Handler) {
	return (&webhook{Options: o, metrics: newMetrics(o.Metrics), limiters: newLimiters()}).handlers()
}

func (w *webhook) handlers() (validate, mutate http.Handler) {
	return w.handler("validate", w.validateAny), w.handler("mutate", w.mutate)
}

// The values of the label `result`.
const (
	resultAllowed = "allowed"
	resultDenied  = "denied"
	resultPatched = "patched"
	resultExempt  = "exempt"
	resultShed    = "shed"
	resultError   = "error"
)

// answer is a response with the name of its outcome.
type answer struct {
	admissionv1.AdmissionResponse
	result string
}

func allow(result string, warnings ...string) answer {
	return answer{admissionv1.AdmissionResponse{Allowed: true, Warnings: warnings}, result}
}

func deny(result string, code int32, reason metav1.StatusReason, message string) answer {
	status := &metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}
	if code == http.StatusTooManyRequests {
		status.Details = &metav1.StatusDetails{RetryAfterSeconds: 1}
	}
	return answer{admissionv1.AdmissionResponse{Result: status}, result}
}

// decider answers one review. The engine is nil until the server is ready.
type decider func(context.Context, *engine.Engine, *review) (answer, error)

func (w *webhook) handler(name string, decide decider) http.Handler {
	duration := w.metrics.duration.WithLabelValues(name)
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		start := time.Now()
		kind, result := w.serve(out, in, decide)
		w.metrics.reviews.WithLabelValues(name, kind, result).Inc()
		duration.Observe(time.Since(start).Seconds())
	})
}

func (w *webhook) serve(out http.ResponseWriter, in *http.Request, decide decider) (kind, result string) {
	r := &review{}
	defer r.release()
	if err := r.read(out, in, w.limiters.large); errors.Is(err, errBusy) {
		out.Header().Set("Retry-After", "1") // there is no uid to answer to, so the API server itself tries again
		http.Error(out, err.Error(), http.StatusTooManyRequests)
		return "", resultShed
	} else if err != nil {
		status := http.StatusBadRequest
		if tooLarge := (*http.MaxBytesError)(nil); errors.As(err, &tooLarge) {
			status, err = http.StatusRequestEntityTooLarge, fmt.Errorf("it is larger than %d MiB", maxBodyBytes>>20)
		}
		http.Error(out, "capz-guard cannot read this admission review: "+err.Error(), status)
		return "", resultError
	}

	ctx, cancel := context.WithTimeout(in.Context(), reviewTimeout)
	defer cancel()
	a := w.answer(ctx, r, decide)
	a.UID = r.uid
	out.Header().Set("Content-Type", "application/json")
	// Only a client that has gone away makes this fail.
	_ = json.NewEncoder(out).Encode(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: reviewVersion, Kind: reviewKind}, Response: &a.AdmissionResponse,
	})
	if r.kind != nil {
		kind = r.kind.Name
	}
	return kind, a.result
}

func (w *webhook) answer(ctx context.Context, r *review, decide decider) (a answer) {
	e := w.Engine()
	defer func() {
		if failure := recover(); failure != nil {
			w.logger(r).Error(fmt.Errorf("%v", failure), "a review panicked", "stack", string(debug.Stack()))
			a = w.unjudged(e, r, errPanicked)
		}
	}()
	a, err := decide(ctx, e, r)
	if err != nil {
		return w.unjudged(e, r, err)
	}
	return a
}

// The reasons for which a request gets no verdict.
var (
	errBusy       = errors.New("capz-guard is busy: try again")
	errNotReady   = errors.New("capz-guard is starting: try again, and read its log if this lasts")
	errTooComplex = fmt.Errorf("capz-guard judges no review with more than %d values or %d levels of nesting", maxValues, maxDepth)
	errPanicked   = errors.New("capz-guard has failed on this request: its log says where")
)

// unjudged refuses a request that got no verdict, unless no verdict could have refused it.
// One of no known kind is a ConfigMap, which must always be mendable.
func (w *webhook) unjudged(e *engine.Engine, r *review, err error) answer {
	a := deny(resultError, http.StatusInternalServerError, metav1.StatusReasonInternalError, err.Error())
	switch {
	case errors.Is(err, errBusy) || errors.Is(err, errNotReady):
		a = deny(resultShed, http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests, err.Error())
	case errors.Is(err, errTooComplex):
		a = deny(resultError, http.StatusRequestEntityTooLarge, metav1.StatusReasonRequestEntityTooLarge, err.Error())
	}
	if r.kind == nil || r.operation == policy.Delete && !r.protected || r.terminating || e != nil && w.warnMode(e, r) {
		return allow(a.result, "let through unjudged: "+err.Error())
	}
	return a
}

func (w *webhook) warnMode(e *engine.Engine, r *review) bool {
	return e.Scope(w.Graph, r.namespace).Mode == settings.ModeWarn
}

func (w *webhook) logger(r *review) logr.Logger {
	kind := ""
	if r.kind != nil {
		kind = r.kind.Name
	}
	return w.Log.WithValues("uid", r.uid, "operation", r.operation, "kind", kind, "namespace", r.namespace, "name", r.name,
		"user", r.user, "dryRun", r.dryRun)
}
