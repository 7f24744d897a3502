package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// Refusal is one reason that upstream's own code gives for refusing an object.
type Refusal struct {
	// By is "webhook", or "crd" for a CEL rule.
	By string
	// Path is in the object as it is written.
	Path fieldpath.Path
	// Type is "Required value", "Invalid value", "Forbidden" or the like, and "Immutable" for a field that cannot change.
	Type string
	// Reason is in upstream's words, without the value, which may be a credential.
	Reason string
}

func (r Refusal) same(other Refusal) bool {
	return r.By == other.By && r.Reason == other.Reason && slices.Equal(r.Path, other.Path)
}

var (
	immutable = regexp.MustCompile(`field is immutable|^cannot be modified`)
	// unseen matches what rests on the state of a running cluster, on a feature gate, or on an object that is not in view.
	unseen = regexp.MustCompile(`^version cannot be changed: |RuntimeSDK feature flag|` + errUnseen.Error())
)

// Refusals returns what Cluster API's webhooks and the CEL rules of the CRD hold against the object,
// whatever its unknown values are.
func (r Review) Refusals(ctx context.Context) []Refusal {
	_, hasWebhooks := admitterOf(r.Object.Kind, r.Object.APIVersion)
	if !hasWebhooks && !r.Object.Options.CRDs.HasRules(r.Object.Kind, versionOf(r.Object.APIVersion)) || BreaksSchema(ctx, r.Object) {
		return nil
	}
	object, old := newDocument(r.Object), newDocument(r.Old)
	without, with, ok := object.guesses()
	oldWithout, oldWith, oldOK := old.guesses()
	if !ok || !oldOK {
		return nil
	}
	certain := len(object.unknown)+len(old.unknown) == 0
	ctx, cancel := withView(ctx, r, certain)
	defer cancel()
	refusals := r.ask(ctx, with, oldWith)
	if certain || len(refusals) == 0 {
		return refusals
	}
	others := r.ask(ctx, without, oldWithout)
	return slices.DeleteFunc(refusals, func(refusal Refusal) bool {
		return object.concerns(refusal) || old.concerns(refusal) || !slices.ContainsFunc(others, refusal.same)
	})
}

func (r Review) ask(ctx context.Context, content, old map[string]any) (refusals []Refusal) {
	o := r.Object
	d := document{kind: o.Kind, version: versionOf(o.APIVersion), content: content}
	if a, ok := admitterOf(o.Kind, o.APIVersion); ok {
		refusals = d.explain(a.admit(ctx, content, old))
	}
	if len(refusals) == 0 && gainsClass(content, old) { // The webhook says so only once it has found the class.
		path := fieldpath.Path{"spec", "topology"}
		refusals = append(refusals, Refusal{By: "webhook", Path: path, Type: field.ErrorTypeForbidden.String(), Reason: "cannot be set on an existing Cluster"})
	}
	if r.Old == nil || r.Old.APIVersion != o.APIVersion {
		old = nil
	}
	for _, err := range o.Options.CRDs.CheckRules(context.WithoutCancel(ctx), o.Kind, d.version, content, old) {
		refusals = append(refusals, Refusal{By: "crd", Path: d.locate(err.Field), Type: err.Type.String(), Reason: err.Detail})
	}
	for i, refusal := range refusals {
		if immutable.MatchString(refusal.Reason) { // The rest of the text may be a diff of the two objects.
			refusals[i] = Refusal{By: refusal.By, Path: firstChange(refusal.Path, old, content), Type: "Immutable"}
		}
	}
	return refusals
}

func gainsClass(content, old map[string]any) bool {
	return old != nil && fieldpath.At(old, "spec", "topology") == nil && fieldpath.At(content, "spec", "topology") != nil &&
		fieldpath.At(content, "metadata", "annotations", clusterv1.ClusterTopologyUnsafeUpdateClassNameAnnotation) == nil
}

// explain turns a webhook's answer into refusals.
func (d document) explain(err error) (refusals []Refusal) {
	if err == nil || errors.Is(err, errPanic) || apierrors.IsInternalError(err) {
		return nil
	}
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || status.ErrStatus.Details == nil || len(status.ErrStatus.Details.Causes) == 0 {
		return []Refusal{{By: "webhook", Path: d.quotedIn(err.Error()), Type: field.ErrorTypeInvalid.String(), Reason: err.Error()}}
	}
	for _, cause := range status.ErrStatus.Details.Causes {
		errorType := field.ErrorType(cause.Type)
		refusal := Refusal{By: "webhook", Path: d.locate(cause.Field), Type: errorType.String(), Reason: detail(errorType, cause.Message)}
		refusal.Reason = strings.TrimPrefix(refusal.Reason, " in body ") // The schema validator had no name for the field.
		if quoted := d.quotedIn(cause.Message); len(refusal.Path) < 2 && quoted != nil || cause.Field == "metadata.labels" {
			refusal.Path = quoted
		}
		if errorType != field.ErrorTypeInternal && !unseen.MatchString(refusal.Reason) {
			refusals = append(refusals, refusal)
		}
	}
	return refusals
}

// detail returns the last part of a text in the form "type: value: detail". Some types have no value.
func detail(errorType field.ErrorType, message string) string {
	rest := strings.TrimPrefix(strings.TrimPrefix(message, errorType.String()), ": ")
	if slices.Contains([]field.ErrorType{field.ErrorTypeRequired, field.ErrorTypeForbidden, field.ErrorTypeTooLong}, errorType) {
		return rest
	}
	if quoted, err := strconv.QuotedPrefix(rest); err == nil {
		return strings.TrimPrefix(rest[len(quoted):], ": ")
	}
	decoder := json.NewDecoder(strings.NewReader(rest))
	if decoder.Decode(new(json.RawMessage)) != nil {
		return ""
	}
	return strings.TrimPrefix(rest[decoder.InputOffset():], ": ")
}

// SchemaErrors returns those of an object's schema errors that remain once Cluster API has set its defaults.
func SchemaErrors(ctx context.Context, o *graph.Object) []schema.Error {
	a, ok := admitterOf(o.Kind, o.APIVersion)
	mayGo := func(e schema.Error) bool { return e.Type != schema.UnknownField && e.Type != schema.WrongType }
	if !ok || !slices.ContainsFunc(o.SchemaErrors, mayGo) {
		return o.SchemaErrors
	}
	d := newDocument(o)
	_, content, ok := d.guesses()
	if !ok {
		content = d.content
	}
	ctx, cancel := withView(ctx, Review{Graph: graph.New(), Object: o}, false)
	defer cancel()
	defaulted, err := a.validated(ctx, content)
	if err != nil {
		return o.SchemaErrors
	}
	o.Options.CRDs.Default(o.Kind, d.version, defaulted)
	remaining := o.Options.CRDs.Validate(o.Kind, d.version, defaulted)
	return slices.DeleteFunc(slices.Clone(o.SchemaErrors), func(e schema.Error) bool {
		return mayGo(e) && !slices.ContainsFunc(remaining, func(other schema.Error) bool { return other.Path.HasPrefix(e.Path) || e.Path.HasPrefix(other.Path) })
	})
}

// BreaksSchema reports whether the API server would refuse the object before any validating webhook saw it.
func BreaksSchema(ctx context.Context, o *graph.Object) bool {
	return slices.ContainsFunc(SchemaErrors(ctx, o), func(e schema.Error) bool { return !e.MaybeNewer && e.Type != schema.Blank })
}
