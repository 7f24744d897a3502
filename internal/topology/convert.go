package topology

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"github.com/capz-guard/capz-guard/internal/schema"
)

func versionOf(obj map[string]any) string {
	apiVersion, _ := obj["apiVersion"].(string)
	return apiVersion[strings.LastIndex(apiVersion, "/")+1:]
}

// decode reads a Cluster or a class of either version into its v1beta2 type. A stand-in where no text can be is left out.
func (r *run) decode(obj map[string]any, kind *schema.Kind, old conversion.Convertible, hub conversion.Hub) error {
	if r.holdsStandIn(obj) {
		obj = runtime.DeepCopyJSON(obj)
		for _, err := range kind.Validate(versionOf(obj), obj) {
			if value, _ := err.Path.Get(obj); err.Type == schema.WrongType && r.holdsStandIn(value) {
				err.Path.Set(obj, nil)
			}
		}
	}
	if versionOf(obj) != "v1beta1" {
		return runtime.DefaultUnstructuredConverter.FromUnstructured(obj, hub)
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj, old); err != nil {
		return err
	}
	return old.ConvertTo(hub)
}

// convert gives a template the API version that the class asks for, since that is what its patches address.
// Only kubeadm's templates differ in the fields that rules read.
func convert(template *unstructured.Unstructured, apiVersion string) error {
	if template.GetAPIVersion() == apiVersion {
		return nil
	}
	defer template.SetAPIVersion(apiVersion)
	switch template.GetKind() {
	case "KubeadmConfigTemplate":
		return convertSpec(template, &bootstrapv1beta1.KubeadmConfigTemplate{}, &bootstrapv1.KubeadmConfigTemplate{})
	case "KubeadmControlPlaneTemplate":
		return convertSpec(template, &controlplanev1beta1.KubeadmControlPlaneTemplate{}, &controlplanev1.KubeadmControlPlaneTemplate{})
	}
	return nil
}

func convertSpec(template *unstructured.Unstructured, old conversion.Convertible, hub conversion.Hub) error {
	from, to, step := any(hub), any(old), old.ConvertFrom
	if versionOf(template.Object) == "v1beta1" {
		from, to, step = old, hub, old.ConvertTo
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(template.Object, from); err != nil {
		return fmt.Errorf("reading %s: %w", template.GetName(), err)
	}
	if err := step(hub); err != nil {
		return fmt.Errorf("converting %s: %w", template.GetName(), err)
	}
	converted, err := runtime.DefaultUnstructuredConverter.ToUnstructured(to)
	schema.Named(template.GetKind()).Default("", converted)
	template.Object["spec"] = converted["spec"]
	return err
}
