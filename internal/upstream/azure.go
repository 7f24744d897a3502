package upstream

import (
	"encoding/base64"
	"slices"
	"sync"

	"golang.org/x/crypto/ssh"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	infraexpv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
)

var azureTypes = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(infrav1.AddToScheme(scheme))
	utilruntime.Must(infraexpv1.AddToScheme(scheme))
	return scheme
})

// azureInput is empty for an object that CAPZ's types cannot hold, which is a matter for the schema.
func (r Review) azureInput() map[string]any {
	object := asCAPZReads(r.Object)
	if object == nil {
		return map[string]any{}
	}
	input := map[string]any{"object": object, "sshKey": sshKeyState(object)}
	if old := asCAPZReads(r.Old); old != nil {
		input["oldObject"], input["stored"] = old, r.Old.UID != ""
	}
	return input
}

// asCAPZReads passes an object through its Go type, so that two values are equal in Rego if they are to CAPZ: an empty
// value is left out, unless the type tells it from an absent one. What is unknown is null.
func asCAPZReads(o *graph.Object) map[string]any {
	if o == nil {
		return nil
	}
	d := newDocument(o)
	for _, path := range d.unknown {
		path.Set(d.content, nil)
	}
	typed := throughType(o, d.content)
	if typed == nil {
		return nil
	}
	// An empty text that the type writes by itself says nothing.
	zero := typed
	if written := emptyTexts(d.content); len(written) > 0 {
		for _, path := range written {
			remove(d.content, path)
		}
		zero = throughType(o, d.content)
	}
	for _, path := range emptyTexts(zero) {
		remove(typed, path)
	}
	o.Kind.Default("", typed) // It drops the nulls that stand for empty lists.
	for _, path := range d.unknown {
		path.Set(typed, nil)
	}
	typed["status"], _ = o.Get("status")
	return typed
}

func throughType(o *graph.Object, content map[string]any) map[string]any {
	object, err := azureTypes().New(infrav1.GroupVersion.WithKind(o.Kind.Name))
	if err != nil || o.APIVersion != infrav1.GroupVersion.String() || runtime.DefaultUnstructuredConverter.FromUnstructured(content, object) != nil {
		return nil
	}
	result, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object) // What was read can be written.
	return result
}

func emptyTexts(content map[string]any) (paths []fieldpath.Path) {
	fieldpath.Walk(content, func(path fieldpath.Path, value any) {
		if value == "" {
			paths = append(paths, slices.Clone(path))
		}
	})
	return paths
}

// sshKeyState says what is wrong with the object's sshPublicKey: "not base64", "not a key", or nothing.
func sshKeyState(object map[string]any) string {
	spec := fieldpath.Map(object, "spec")
	for _, holder := range []any{spec, spec["template"], fieldpath.At(spec, "template", "spec")} {
		if encoded := fieldpath.Text(holder, "sshPublicKey"); encoded != "" {
			key, err := base64.StdEncoding.DecodeString(encoded)
			if err != nil {
				return "not base64"
			}
			if _, _, _, _, err := ssh.ParseAuthorizedKey(key); err != nil {
				return "not a key"
			}
		}
	}
	return ""
}
