package webhooks

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/valyala/fastjson"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/reload"
)

// validateAny tells capz-guard's own ConfigMaps from the objects that rules judge.
func (w *webhook) validateAny(ctx context.Context, e *engine.Engine, r *review) (answer, error) {
	if w.ReviewConfigMap != nil && text(r.object, "apiVersion") == "v1" && text(r.object, "kind") == "ConfigMap" {
		return w.validateConfigMap(ctx, r)
	}
	return w.validate(ctx, e, r)
}

// validateConfigMap refuses settings or a policy that no replica could load, whoever sends them and in every mode.
func (w *webhook) validateConfigMap(ctx context.Context, r *review) (answer, error) {
	if r.terminating || r.tooComplex {
		return allow(resultExempt), nil
	}
	old, errOld := configMap(r.old)
	next, errNext := configMap(r.object)
	if err := errors.Join(errOld, errNext); err != nil {
		return answer{}, err
	}
	next.Namespace = r.namespace
	var v reload.Verdict
	if err := w.limiters.slow.do(ctx, func() { v = w.ReviewConfigMap(ctx, old, next) }); err != nil {
		return answer{}, err
	}

	// For Flux and Helm, the ConfigMap that would make this one fit may be in the same apply, and is not stored first.
	if v.Misfit != nil && r.stopsAtFirstError {
		v.Warnings, v.Misfit = append(v.Warnings, v.Misfit.Error()), nil
	}
	if err := errors.Join(v.Broken, v.Misfit); err != nil {
		lines := strings.Split(clip(err.Error(), denialRunes), "\n")
		for i := range lines {
			lines[i] = oneLine(lines[i])
		}
		message := plain("capz-guard could not load this: " + strings.Join(lines, "\n"))
		w.logger(r).Info("denied", "message", message)
		return deny(resultDenied, http.StatusForbidden, metav1.StatusReasonForbidden, message), nil
	}
	for i, warning := range v.Warnings {
		v.Warnings[i] = "capz-guard: " + oneLine(clip(warning, partRunes))
	}
	return allow(resultAllowed, v.Warnings...), nil
}

// configMap returns an empty one for a value that is absent or null.
func configMap(value *fastjson.Value) (*corev1.ConfigMap, error) {
	decoded := &corev1.ConfigMap{}
	if value == nil {
		return decoded, nil
	}
	return decoded, json.Unmarshal(value.MarshalTo(nil), decoded)
}
