package examples

import (
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/test/cluster"
)

// apart returns copies of the objects in namespaces of their own. For a rule that compares clusters across
// namespaces, they get a subscription of their own too.
func (r *Rule) apart(objects []*cluster.Object, prefix string) []*cluster.Object {
	objects = Moved(objects, prefix)
	for _, o := range objects {
		if spec := fieldpath.Map(o.Object, "spec"); r.HasFleetKeys() && spec["subscriptionID"] != nil {
			spec["subscriptionID"] = fmt.Sprintf("bbbbbbbb-cccc-4ddd-8eee-%.6x", sha256.Sum256(fmt.Append(nil, prefix, spec["subscriptionID"])))
		}
	}
	return objects
}

// Moved returns copies of the objects with a prefix on each of their namespaces, in references as well.
func Moved(objects []*cluster.Object, prefix string) (moved []*cluster.Object) {
	names := []string{metav1.NamespaceDefault}
	for _, o := range objects {
		names = append(names, o.GetNamespace())
		if o.GetKind() == "Namespace" {
			names = append(names, o.GetName())
		}
	}
	var rename func(key string, v any) any
	rename = func(key string, v any) any {
		switch v := v.(type) {
		case map[string]any:
			for k := range v {
				v[k] = rename(k, v[k])
			}
		case []any:
			for i := range v {
				v[i] = rename(key, v[i])
			}
		case string:
			if v != "" && slices.Contains(names, v) && slices.Contains([]string{"namespace", "classNamespace", "list", corev1.LabelMetadataName}, key) {
				return prefix + v
			}
		}
		return v
	}
	for _, o := range objects {
		o = o.DeepCopy()
		kind := KindOf(o)
		if o.GetNamespace() == "" && (kind == nil || kind.Namespaced()) {
			o.SetNamespace(metav1.NamespaceDefault)
		} else if o.GetNamespace() == "" {
			o.SetName(prefix + o.GetName())
		}
		rename("", o.Object)
		moved = append(moved, o)
	}
	return moved
}
