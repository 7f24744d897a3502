package main

import (
	"encoding/json"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capz-guard/capz-guard/test/cluster"
)

const (
	// serial stands in a body for what is replaced in each request, so that no two are alike.
	serial = "SERIAL"
	// sampledClusters bounds how many of a fleet's clusters the reviews are about.
	sampledClusters = 500
)

type reviewKind struct {
	kind      string
	operation admissionv1.Operation
	path      string
	// variant is empty for the usual review of its kind and operation.
	variant string
}

// The variants.
const (
	newVersion = " of its version"
	withClass  = " with a class"
)

func (k reviewKind) String() string {
	return fmt.Sprint(k.kind, " ", k.operation, k.variant, " ", k.path)
}

func classReview() reviewKind {
	return reviewKind{"Cluster", admissionv1.Create, "/validate", withClass}
}

func plainReviews() (kinds []reviewKind) {
	for _, kind := range []string{"Cluster", "AzureCluster", "AzureMachineTemplate", "MachineDeployment"} {
		kinds = append(kinds, reviewKind{kind, admissionv1.Create, "/validate", ""}, reviewKind{kind, admissionv1.Update, "/validate", ""},
			reviewKind{kind, admissionv1.Create, "/mutate", ""})
	}
	return append(kinds, reviewKind{"KubeadmControlPlane", admissionv1.Update, "/validate", newVersion},
		reviewKind{"MachineDeployment", admissionv1.Update, "/validate", newVersion})
}

// reviews returns bodies about clusters from all over the fleet. The rest of each cluster is known to the
// webhook, so a CREATE is that of the last object to arrive, which is the one that costs the most.
func (f fleet) reviews() (map[reviewKind][][]byte, error) {
	bodies := map[reviewKind][][]byte{}
	for i := 0; i < f.size; i += max(1, f.size/sampledClusters) {
		// Each of the first ten, which share a namespace, stands for a new Cluster of its class too.
		objects, err := cluster.Decode(f.render(i, "cluster") + f.render(i%min(f.size, clustersInNamespace), "of class"))
		if err != nil {
			return nil, err
		}
		for _, k := range append(plainReviews(), classReview()) {
			for _, o := range objects {
				if o.GetKind() != k.kind || strings.Contains(o.GetName(), serial) != (k.variant == withClass) {
					continue
				}
				body, err := review(k, o)
				if err != nil {
					return nil, err
				}
				bodies[k] = append(bodies[k], body)
			}
		}
	}
	return bodies, nil
}

func review(k reviewKind, o *cluster.Object) ([]byte, error) {
	applied, err := o.MarshalJSON()
	if err != nil {
		return nil, err
	}
	old := o.DeepCopy()
	old.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: string(applied)})
	changed := old.DeepCopy()
	changed.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: string(applied), "example.com/revision": serial})
	request := &admissionv1.AdmissionRequest{
		UID: serial, Kind: metav1.GroupVersionKind(o.GroupVersionKind()), Namespace: o.GetNamespace(), Name: o.GetName(), Operation: k.operation,
		UserInfo: authenticationv1.UserInfo{Username: "developer", Groups: []string{"system:authenticated"}},
		Object:   runtime.RawExtension{Object: changed},
	}
	if k.variant == newVersion {
		path := map[string][]string{"KubeadmControlPlane": {"spec", "version"}, "MachineDeployment": {"spec", "template", "spec", "version"}}[k.kind]
		version, _, _ := unstructured.NestedString(old.Object, path...)
		if err := unstructured.SetNestedField(old.Object, version[:strings.LastIndex(version, ".")]+".0", path...); err != nil {
			return nil, err
		}
	}
	if k.operation == admissionv1.Update {
		request.OldObject.Object = old
	}
	return json.Marshal(admissionv1.AdmissionReview{TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"}, Request: request})
}
