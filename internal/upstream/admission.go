package upstream

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	utilconversion "sigs.k8s.io/cluster-api/util/conversion"
	"sigs.k8s.io/controller-runtime/pkg/conversion"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// errPanic marks a webhook that broke on what stands in for a cluster here. That says nothing of the object.
var errPanic = errors.New("a webhook of Cluster API panicked")

// admit does with an object what the API server would: it converts it, and calls the mutating and then the validating
// webhook. old is nil for a creation.
func (a admitter) admit(ctx context.Context, content, old map[string]any) error {
	if old == nil && a.plainlyAccepted(ctx, content) {
		return nil
	}
	return a.throughHandlers(ctx, content, old)
}

func (a admitter) throughHandlers(ctx context.Context, content, old map[string]any) error {
	var stored []byte
	if old != nil {
		var err error
		if stored, _, err = a.defaulted(ctx, old, nil); err != nil {
			return nil //nolint:nilerr // It is not known what is stored, and so not what would change.
		}
		content = appliedOver(content, old, stored)
	}
	object, patched, err := a.defaulted(ctx, content, stored)
	if err != nil {
		return err
	}
	if _, err := call(ctx, a.webhooks().validating, object, stored); err != nil {
		return err
	}
	if errs := slices.Concat(checkReplicas(content), checkReferences(content), checkLabels(object, patched)); len(errs) > 0 {
		return apierrors.NewInvalid(runtimeschema.GroupKind{}, "", errs)
	}
	return nil
}

// appliedOver adds to a v1beta1 object what an apply leaves of the stored one, and a file does not show.
func appliedOver(content, old map[string]any, stored []byte) map[string]any {
	annotation := fieldpath.Path{"metadata", "annotations", utilconversion.DataAnnotation}
	if _, read := annotation.Get(content); read || !isSpoke(content) {
		return content
	}
	content = runtime.DeepCopyJSON(content)
	annotation.Set(content, string(stored)) // Conversion restores from it what v1beta1 does not say.

	// This default of the CRD is a map, which stays when a part of it is written out.
	strategy := fieldpath.Path{"spec", "template", "spec", "rolloutStrategy"}
	before, _ := strategy.Get(old)
	if now, _ := strategy.Get(content); now != nil && holds(before, now) {
		strategy.Set(content, before)
	}
	return content
}

// defaulted returns the object in v1beta2 as the mutating webhook leaves it, and whether that changed it.
func (a admitter) defaulted(ctx context.Context, content map[string]any, stored []byte) (object []byte, patched bool, err error) {
	var converted any = content
	if isSpoke(content) {
		if converted, err = a.toHub(content); err != nil {
			return nil, false, err
		}
		// Conversion makes up a status, which an update could not change.
		if status := reflect.ValueOf(converted).Elem().FieldByName("Status"); status.IsValid() {
			status.SetZero()
		}
	}
	if object, err = json.Marshal(converted); err != nil || a.webhooks().mutating == nil {
		return object, false, err
	}
	response, err := call(ctx, a.webhooks().mutating, object, stored)
	if err != nil || len(response.Patches) == 0 {
		return object, false, err
	}
	if quick := withKeysSet(converted, response); quick != nil {
		object, err = json.Marshal(quick)
		return object, true, err
	}
	operations, err := json.Marshal(response.Patches)
	if err != nil {
		return nil, false, err
	}
	patch, err := jsonpatch.DecodePatch(operations)
	if err != nil {
		return nil, false, err
	}
	object, err = patch.Apply(object)
	return object, true, err
}

// withKeysSet returns a patched copy of an object where the patch only sets keys, as nearly all do, and else nil.
// The JSON Patch library takes longer for that than the webhooks themselves.
func withKeysSet(object any, response admission.Response) map[string]any {
	content, isMap := object.(map[string]any)
	if !isMap {
		return nil
	}
	content = runtime.DeepCopyJSON(content)
	for _, operation := range response.Patches {
		path := fieldpath.FromPointer(operation.Path, content)
		if _, isKey := path[len(path)-1].(string); !isKey || operation.Operation == "remove" || !path.Set(content, operation.Value) {
			return nil
		}
	}
	return content
}

// validated returns the object as the API server holds it against the schema: defaulted, and in its own version.
func (a admitter) validated(ctx context.Context, content map[string]any) (map[string]any, error) {
	object, patched, err := a.defaulted(ctx, content, nil)
	if err != nil || !patched {
		return content, err
	}
	var result map[string]any
	if !isSpoke(content) {
		err := json.Unmarshal(object, &result)
		return result, err
	}
	hub, spoke := a.hub(), a.spoke()
	if err := json.Unmarshal(object, hub); err != nil {
		return nil, err
	}
	if err := spoke.ConvertFrom(hub); err != nil {
		return nil, err
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(spoke)
}

func isSpoke(content map[string]any) bool {
	return versionOf(fieldpath.Text(content, "apiVersion")) != clusterv1.GroupVersion.Version
}

// toHub reads an object of either version into its v1beta2 type.
func (a admitter) toHub(content map[string]any) (conversion.Hub, error) {
	hub, spoke := a.hub(), a.spoke()
	if !isSpoke(content) {
		return hub, runtime.DefaultUnstructuredConverter.FromUnstructured(content, hub)
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, spoke); err != nil {
		return nil, err
	}
	if err := spoke.ConvertTo(hub); err != nil {
		return nil, err
	}
	kind := spoke.GetObjectKind().GroupVersionKind().GroupKind()
	hub.GetObjectKind().SetGroupVersionKind(kind.WithVersion(clusterv1.GroupVersion.Version))
	return hub, nil
}

func quiet(ctx context.Context) context.Context { return logr.NewContext(ctx, logr.Discard()) }

func call(ctx context.Context, handler admission.Handler, object, stored []byte) (response admission.Response, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errPanic, cause)
		}
	}()
	request := admissionv1.AdmissionRequest{Operation: admissionv1.Create, Object: runtime.RawExtension{Raw: object}, DryRun: new(true)}
	if stored != nil {
		request.Operation, request.OldObject.Raw = admissionv1.Update, stored
	}
	response = handler.Handle(quiet(ctx), admission.Request{AdmissionRequest: request})
	if !response.Allowed {
		return response, &apierrors.StatusError{ErrStatus: *response.Result}
	}
	return response, nil
}
