package audit

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	openreports "github.com/openreports/reports-api/apis/openreports.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/settings"
)

const (
	source   = "capz-guard"
	excepted = "excepted"

	// Bounds for one object, so that a rule with endless findings cannot fill etcd.
	maxEvents, maxResults, maxMessage = 20, 200, 1024
)

// item is an Event or a report that should exist.
type item struct {
	ref
	// checksum stands for what it says, without its times.
	checksum string
	object   metav1.Object
}

// nameFor gives every replica the same name for the same thing, which is what prevents repeats.
func nameFor(parts ...string) string { return source + "-" + checksumOf(parts...) }

func checksumOf(parts ...string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

func (f finding) action() string {
	if f.Exception != "" {
		return excepted
	}
	return string(f.Action)
}

// itemsFor returns an Event for each finding that is shown, and one report for them all.
func itemsFor(o *graph.Object, findings []finding, failures []engine.RuleError) []item {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return !f.shown })
	if len(findings)+len(failures) == 0 {
		return nil
	}
	subject := corev1.ObjectReference{APIVersion: o.APIVersion, Kind: o.Kind.Name, Namespace: o.Namespace, Name: o.Name, UID: types.UID(o.UID)}
	r := &openreports.Report{
		TypeMeta: metav1.TypeMeta{APIVersion: reports.GroupVersion().String(), Kind: "Report"},
		// The garbage collector removes it with its object, even after capz-guard is uninstalled.
		ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{APIVersion: o.APIVersion, Kind: o.Kind.Name, Name: o.Name, UID: subject.UID}}},
		Source:     source, Scope: &subject,
	}
	var items []item
	var said []string
	for _, failure := range failures {
		r.Summary.Error++
		r.Results = append(r.Results, openreports.ReportResult{Source: source, Policy: failure.Rule, Result: "error", Description: clip(failure.Error())})
		said = append(said, failure.Error())
	}
	for _, f := range findings {
		event := &corev1.Event{
			TypeMeta:       metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
			InvolvedObject: subject, Source: corev1.EventSource{Component: source}, Count: 1,
			Type: corev1.EventTypeWarning, Message: clip(describe(f.Finding)), FirstTimestamp: metav1.NewTime(f.since),
		}
		result := openreports.ReportResult{
			Source: source, Policy: f.Rule, Description: event.Message, Timestamp: metav1.Timestamp{Seconds: f.since.Unix()},
			Properties: map[string]string{"basis": string(f.Basis), "path": clip(f.Path.String())},
		}
		if wouldDeny(f.Finding) {
			result.Properties["wouldDeny"] = "true"
		}
		switch f.action() {
		case excepted:
			event.Type, event.Reason, result.Result = corev1.EventTypeNormal, "PolicyException", "skip"
			r.Summary.Skip++
		case string(settings.Deny):
			event.Reason, result.Result = "PolicyViolation", "fail"
			r.Summary.Fail++
		default:
			event.Reason, result.Result = "PolicyWarning", "warn"
			r.Summary.Warn++
		}
		if len(items) < maxEvents {
			items = append(items, item{ref{events, f.id}, checksumOf(event.Reason, event.Message), event})
		}
		if len(r.Results) < maxResults {
			r.Results = append(r.Results, result)
		}
		said = append(said, event.Reason, event.Message, string(f.Basis), f.Path.String())
	}
	return append(items, item{ref{reports, nameFor(o.UID)}, checksumOf(said...), r})
}

// clip makes a message one line of bounded length.
func clip(text string) string {
	if text = report.Plain(text); len(text) <= maxMessage {
		return text
	}
	return strings.ToValidUTF8(text[:maxMessage-3], "") + "..."
}
