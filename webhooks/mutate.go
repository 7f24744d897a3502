package webhooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/filled"
	"github.com/capz-guard/capz-guard/internal/policy"
)

// mutate fills a new object, and keeps an update from blanking what was filled. Its findings never
// deny: the validating webhook runs the same rules on the result.
func (w *webhook) mutate(ctx context.Context, e *engine.Engine, r *review) (answer, error) {
	if r.kind != nil && r.operation == policy.Update && !r.tooComplex {
		return w.restore(r)
	}
	if exempt(e, r) {
		return allow(resultExempt), nil
	}
	if err := cannotJudge(e, r); err != nil {
		return answer{}, err
	}
	if r.operation != policy.Create || !e.MayFill(r.kind) {
		return allow(resultAllowed), nil
	}
	j, err := w.begin(ctx, e, r)
	if err != nil || j.request.StrictRulesOnly {
		return allow(resultAllowed), err
	}
	fills, failures, err := j.fills(ctx)
	if err != nil {
		return answer{}, err
	}
	crossObject := func(f engine.Fill) bool { return e.CrossObject(f.Rule) }
	if w.Reader == nil || !slices.ContainsFunc(fills, crossObject) {
		return j.fill(fills, failures)
	}

	// A label that opts a Cluster in to one CNI must not join another that the cache has yet to see.
	err = j.readLive(ctx)
	if errors.Is(err, errUnread) {
		return j.fill(slices.DeleteFunc(fills, crossObject), failures)
	}
	if err != nil {
		return answer{}, err
	}
	fills, failures, err = j.fills(ctx)
	if err != nil {
		return answer{}, err
	}
	return j.fill(fills, failures)
}

func (j *judgement) fills(ctx context.Context) (fills []engine.Fill, failures []engine.RuleError, err error) {
	err = j.limiters.evaluate(ctx, j.engine, func(e *engine.Engine) []engine.RuleError {
		fills, failures = e.Fill(ctx, j.view, j.request)
		return failures
	})
	return fills, failures, err
}

func (j *judgement) fill(fills []engine.Fill, failures []engine.RuleError) (answer, error) {
	if len(fills)+len(failures) == 0 {
		return allow(resultAllowed), nil
	}
	patch := &filled.Patch{Object: content(j.review.object)} // as it was sent, without the CRD's defaults
	var made, failed notes
	for _, f := range fills {
		if f.Append && patch.Append(f.Path, f.Value) || !f.Append && patch.Fill(f.Path, f.Value) {
			j.metrics.findings.WithLabelValues(f.Rule, j.subject.Kind.Name, "fill").Inc()
			made = append(made, fillNote(f))
		}
	}
	for _, failure := range failures {
		j.metrics.ruleErrors.WithLabelValues(failure.Rule).Inc()
		failed = append(failed, j.errorNote(failure))
	}
	patch.Record()
	a, err := patched(patch)
	a.Warnings = slices.Concat(made, failed).lines(mutateWarningRunes)
	if len(made) > 0 {
		a.AuditAnnotations = map[string]string{"filled": made.rules(), "paths": paths(patch)}
		j.logger(j.review).Info("filled", "rules", made.rules(), "paths", paths(patch))
	}
	return a, err
}

// restore needs no rule and no setting, so it holds for every user, in every mode, and while the server starts.
func (w *webhook) restore(r *review) (answer, error) {
	if !r.old.Exists("metadata", "annotations", filled.Annotation) {
		return allow(resultAllowed), nil
	}
	patch := filled.Restore(content(r.old), content(r.object))
	a, err := patched(patch)
	if len(patch.Paths) > 0 {
		a.AuditAnnotations = map[string]string{"restored": paths(patch)}
		w.logger(r).Info("restored", "paths", paths(patch))
	}
	return a, err
}

func patched(patch *filled.Patch) (answer, error) {
	if len(patch.Operations) == 0 {
		return allow(resultAllowed), nil
	}
	a := allow(resultPatched)
	var err error
	a.PatchType = new(admissionv1.PatchTypeJSONPatch)
	if a.Patch, err = json.Marshal(patch.Operations); err != nil {
		return answer{}, fmt.Errorf("capz-guard cannot write its patch: %w", err)
	}
	return a, nil
}

func paths(patch *filled.Patch) string {
	list := fmt.Sprint(patch.Paths)
	return clip(list[1:len(list)-1], partRunes)
}
