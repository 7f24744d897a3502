package webhooks

import (
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// answer words a result, and counts and logs it.
func (j *judgement) answer(result engine.Result) answer {
	if len(result.Findings)+len(result.Errors) == 0 {
		return allow(resultAllowed)
	}
	var denials, warnings notes
	for _, f := range result.Findings {
		j.metrics.findings.WithLabelValues(f.Rule, f.Object.Kind.Name, string(f.Action)).Inc()
		n := j.findingNote(f)
		if f.Action == settings.Deny {
			denials = append(denials, n)
			continue
		}
		warnings = append(warnings, n)
		if n.rank == rankWouldDeny { // unlike f.WouldDeny, not for what enforcing would fill in
			j.metrics.wouldDeny.WithLabelValues(f.Rule, f.Object.Kind.Name).Inc()
		}
	}
	for _, failure := range result.Errors {
		j.metrics.ruleErrors.WithLabelValues(failure.Rule).Inc()
		j.logger(j.review).Error(failure, "a rule gave no answer", "rule", failure.Rule)
		if failure.Deny {
			denials = append(denials, j.errorNote(failure))
		} else {
			warnings = append(warnings, j.errorNote(failure))
		}
	}

	a := allow(resultAllowed)
	a.AuditAnnotations = map[string]string{}
	if len(denials) > 0 {
		message := plain(strings.Join(denials.lines(denialRunes), "\n"))
		a = deny(resultDenied, http.StatusForbidden, metav1.StatusReasonForbidden, message)
		a.AuditAnnotations = map[string]string{"denied": denials.rules(), "message": message}
		j.logger(j.review).Info("denied", "rules", denials.rules(), "message", message)
	}
	if len(warnings) > 0 {
		a.Warnings, a.AuditAnnotations["warned"] = warnings.lines(validateWarningRunes), warnings.rules()
	}
	if spared := slices.DeleteFunc(warnings, func(n note) bool { return n.rank != rankWouldDeny }); len(spared) > 0 {
		a.AuditAnnotations["would-deny"] = spared.rules()
		j.logger(j.review).Info("would be denied, but for warn mode", "rules", spared.rules())
	}
	return a
}
