package upstream

import (
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// These are what the API server refuses in an object of Cluster API, besides its schema and its webhooks.

// checkLabels looks at an object that defaults have changed, since they copy fields into labels.
func checkLabels(object []byte, patched bool) field.ErrorList {
	var partial metav1.PartialObjectMetadata
	if !patched || json.Unmarshal(object, &partial) != nil {
		return nil
	}
	return metav1validation.ValidateLabels(partial.Labels, field.NewPath("metadata", "labels"))
}

// checkReplicas holds the field to what the scale subresource takes.
func checkReplicas(content map[string]any) field.ErrorList {
	if replicas, _ := fieldpath.At(content, "spec", "replicas").(int64); replicas < 0 {
		return field.ErrorList{field.Invalid(field.NewPath("spec", "replicas"), replicas, "cannot be negative")}
	}
	return nil
}

// checkReferences finds those that no CRD can serve. A v1beta1 object is stored without the versions of its references,
// and to convert it back Cluster API looks up their CRDs.
func checkReferences(content map[string]any) (errs field.ErrorList) {
	if !isSpoke(content) {
		return nil
	}
	for _, name := range []string{
		"spec.controlPlaneRef", "spec.infrastructureRef", "spec.bootstrap.configRef", "spec.machineTemplate.infrastructureRef",
		"spec.template.spec.infrastructureRef", "spec.template.spec.bootstrap.configRef",
	} {
		ref := fieldpath.Map(content, strings.Split(name, ".")...)
		apiVersion, kind := fieldpath.Text(ref, "apiVersion"), fieldpath.Text(ref, "kind")
		group := runtimeschema.FromAPIVersionAndKind(apiVersion, kind).Group
		switch {
		case group+kind+fieldpath.Text(ref, "name") == "":
		case !strings.Contains(group, "."):
			errs = append(errs, field.Invalid(field.NewPath(name, "apiVersion"), apiVersion, "must name the API group of a CRD"))
		case len(validation.IsDNS1035Label(strings.ToLower(kind))) > 0:
			errs = append(errs, field.Invalid(field.NewPath(name, "kind"), kind, "must name the kind of a CRD"))
		}
	}
	return errs
}
