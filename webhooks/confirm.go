package webhooks

import (
	"context"
	"errors"
	"slices"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// errUnread is a live read that the API server did not answer.
var errUnread = errors.New("the related objects could not be read")

// withRecentUses judges the request again if the cache has missed an object that makes machines with this one. Otherwise
// a template and its user, sent a millisecond apart, would each pass a strict rule for want of the other.
func (j *judgement) withRecentUses(ctx context.Context, cached engine.Result) (engine.Result, error) {
	if j.Reader == nil || cached.Denied() || !j.engine.HasStrictRules() || !j.mayHaveRecentUses() {
		return cached, nil
	}
	view := j.view
	err := j.limiters.reads.do(ctx, func() {
		var err error
		if view, err = j.Reader.Uses(ctx, j.view, j.subject, cached.AwaitsUse); err != nil {
			j.logger(j.review).Error(err, "cannot look for recent uses of a template")
		}
	})
	if err != nil || view == j.view {
		return cached, err
	}
	j.view = view
	return j.admit(ctx)
}

// mayHaveRecentUses reports whether the request writes a template or a class, or starts to name an object that is not seen.
func (j *judgement) mayHaveRecentUses() bool {
	o, old := j.request.Object, j.request.Old
	switch {
	case o == nil:
		return false
	case o.Kind.Template() || o.Kind == schema.ClusterClass:
		return !o.SameSpec(old)
	}
	return !o.SameLinks(old) && len(j.view.Missing(o)) > 0
}

// needsLiveRead reports whether the verdict may be the work of a stale cache.
func (j *judgement) needsLiveRead(result engine.Result) bool {
	deniesAlone := func(f engine.Finding) bool { return f.Action == settings.Deny && !restsOnOthers(f) }
	if j.Reader == nil || slices.ContainsFunc(result.Findings, deniesAlone) ||
		slices.ContainsFunc(result.Errors, func(e engine.RuleError) bool { return e.Deny }) {
		return false
	}
	return slices.ContainsFunc(result.Findings, worthConfirming)
}

func worthConfirming(f engine.Finding) bool {
	return restsOnOthers(f) && (f.Action == settings.Deny || f.Basis == policy.Absent || f.WouldDeny)
}

// restsOnOthers holds for all that is found in a Cluster with a topology, since its class is another object.
func restsOnOthers(f engine.Finding) bool { return f.CrossObject || f.Object.Topology }

// neighboursIn returns the other objects that have a finding to confirm.
func (j *judgement) neighboursIn(result engine.Result) (neighbours []*graph.Object) {
	for _, f := range result.Findings {
		if worthConfirming(f) && f.Object.Key != j.subject.Key && !slices.Contains(neighbours, f.Object) {
			neighbours = append(neighbours, f.Object)
		}
	}
	return neighbours
}

// readLive replaces the view with a live one. It fails with errUnread or errBusy.
func (j *judgement) readLive(ctx context.Context, neighbours ...*graph.Object) error {
	if err := j.limiters.reads.enter(ctx); err != nil {
		return err
	}
	defer j.limiters.reads.leave()
	view, err := j.Reader.Fresh(ctx, j.view, append([]*graph.Object{j.subject}, neighbours...)...)
	if err != nil {
		j.logger(j.review).Error(err, "cannot confirm a verdict by a live read")
		return errUnread
	}
	j.view = view
	return nil
}

// downgradeUnconfirmed answers with warnings for the denials that could not be confirmed. Those of strict rules
// stand, and so do those that the object proves alone.
func (j *judgement) downgradeUnconfirmed(ctx context.Context, result engine.Result) (answer, error) {
	alone, err := j.admitAlone(ctx)
	if err != nil {
		return answer{}, err
	}
	for i, f := range result.Findings {
		proven := f.Basis == policy.Certain && slices.ContainsFunc(alone.Findings, func(other engine.Finding) bool {
			return other.Rule == f.Rule && other.Object == f.Object && other.Key == f.Key
		})
		if f.Action == settings.Deny && !f.Strict && !proven {
			result.Findings[i].Action = settings.Warn
			result.Findings[i].Message += " (not refused, since " + errUnread.Error() + " to confirm it)"
		}
	}
	return j.answer(result), nil
}

// admitAlone returns what the object proves without any other. A Cluster proves nothing, since it is denied for what it lacks.
func (j *judgement) admitAlone(ctx context.Context) (engine.Result, error) {
	if j.subject.Kind == schema.Cluster {
		return engine.Result{}, nil
	}
	lone := *j
	lone.view = j.view.Without(func(o *graph.Object) bool { return o.Kind != schema.Namespace })
	return lone.admit(ctx)
}
