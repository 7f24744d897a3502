package upstream

import (
	"context"
	"reflect"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// acceptor reports whether the webhooks of a kind accept a new object, which it may change.
type acceptor func(context.Context, runtime.Object) bool

// directly calls the code inside the handlers of a kind. That saves four fifths of their time, which goes to JSON and patches.
func directly[T runtime.Object](s *server) acceptor {
	var defaulter admission.Defaulter[T]
	if s.mutating != nil {
		defaulter = inside[admission.Defaulter[T]](s.mutating, "defaulter")
	}
	validator := inside[admission.Validator[T]](s.validating, "validator")
	request := admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{Operation: admissionv1.Create, DryRun: new(true)}}
	return func(ctx context.Context, o runtime.Object) bool {
		defer func() { _ = recover() }() // The handlers then meet the same, and say so.
		ctx = admission.NewContextWithRequest(quiet(ctx), request)
		if defaulter != nil && defaulter.Default(ctx, o.(T)) != nil {
			return false
		}
		_, err := validator.ValidateCreate(ctx, o.(T))
		return err == nil && len(metav1validation.ValidateLabels(o.(metav1.Object).GetLabels(), nil)) == 0
	}
}

// inside returns a field of a handler. Cluster API gives its defaulters and validators to nothing else.
func inside[T comparable](handler admission.Handler, name string) T {
	field := reflect.ValueOf(handler).Elem().FieldByName(name)
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Interface().(T)
}

// plainlyAccepted reports whether a new object passes. Where it does not, admit finds out why.
func (a admitter) plainlyAccepted(ctx context.Context, content map[string]any) bool {
	hub, err := a.toHub(content)
	return err == nil && a.webhooks().accepts(ctx, hub) && len(checkReplicas(content))+len(checkReferences(content)) == 0
}
