package webhooks

import (
	"cmp"
	"context"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
)

// judgement is a request on its way to a verdict.
type judgement struct {
	*webhook
	engine  *engine.Engine
	review  *review
	request engine.Request
	subject *graph.Object
	// view is the graph that the rules see: the cached one at first.
	view *graph.Graph
}

// begin decodes the request, and reads what it cannot be judged without.
func (w *webhook) begin(ctx context.Context, e *engine.Engine, r *review) (*judgement, error) {
	j := &judgement{webhook: w, engine: e, review: r, request: r.decode(), view: w.Graph}
	j.request.StrictRulesOnly = isCopy(w.Graph, r, j.request.Object)
	j.request.StopsAtFirstError = r.stopsAtFirstError
	j.subject = cmp.Or(j.request.Object, j.request.Old)
	j.request.Addon = j.subject.IsAddon()
	if w.Reader == nil || j.request.Object == nil || !w.Reader.Lacks(j.subject) {
		return j, nil
	}
	return j, w.limiters.reads.do(ctx, func() {
		var err error
		if j.view, err = w.Reader.Prerequisites(ctx, j.subject); err != nil {
			w.logger(r).Error(err, "cannot read what the cache lacks")
		}
	})
}

func (j *judgement) admit(ctx context.Context) (result engine.Result, err error) {
	err = j.limiters.evaluate(ctx, j.engine, func(e *engine.Engine) []engine.RuleError {
		result = e.Admit(ctx, j.view, j.request)
		return result.Errors
	})
	return result, err
}

func (j *judgement) elsewhere(o *graph.Object) bool { return o.Namespace != j.subject.Namespace }
