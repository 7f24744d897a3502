package check

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	managedpath "sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/filled"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/live"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// LoadLive is Load, with the files laid over the objects that a cluster stores, as kubectl apply would
// but in memory. An entry that is stored already becomes an update. The cluster is only read.
func LoadLive(ctx context.Context, in Input, config *rest.Config) (*Set, error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	in.live, in.CRDs = true, cmp.Or(in.CRDs, &schema.CRDs{})
	in.CRDs.Fetch = fetchCRD(ctx, client)
	s := Load(in)
	stored, skipped, err := live.Snapshot(ctx, config, s.needs())
	if err != nil {
		return nil, err
	}
	for _, err := range skipped {
		s.Notes = append(s.Notes, report.Message{Message: "left out of --live: " + err.Error()})
	}
	const requests = 8
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requests)
	for _, e := range s.Entries {
		if e.Object.Kind.Judged() && stored.Get(e.Object.Key) != nil {
			group.Go(func() error { return e.applyTo(ctx, client) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	s.Stored = stored
	s.Arrange()
	return s, nil
}

// needs asks for the namespaces of the files, so that a tenant's own access is enough. For a fleet,
// one list of each kind is quicker.
func (s *Set) needs() live.SnapshotOptions {
	const fleet = 50
	var o live.SnapshotOptions
	for _, e := range slices.Concat(s.Entries, s.context) {
		o.For = append(o.For, e.Object)
		if e.Object.Kind.Judged() {
			o.Namespaces = append(o.Namespaces, e.Object.Namespace)
		}
	}
	slices.Sort(o.Namespaces)
	if o.Namespaces = slices.Compact(o.Namespaces); len(o.Namespaces) > fleet {
		o.Namespaces = nil
	}
	return o
}

// applyTo reads the stored object in the file's API version, so that the two can be merged.
func (e *Entry) applyTo(ctx context.Context, client dynamic.Interface) error {
	o := e.Object
	resource := runtimeschema.FromAPIVersionAndKind(o.APIVersion, o.Kind.Name).GroupVersion().WithResource(o.Kind.Resource)
	current, err := client.Resource(resource).Namespace(o.Namespace).Get(ctx, o.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) { // It is gone, or the file's version is not served, which a rule reports.
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading %s in the namespace %s: %w", o.Key, o.Namespace, err)
	}
	updated := runtime.DeepCopyJSON(current.Object)
	applied, others := owners(current)
	merge(updated, applied, others, e.written)
	filled.Restore(current.Object, updated)
	e.written = nil
	e.Object, e.Stored = graph.NewObject(updated, o.Options), graph.NewObject(current.Object, o.Options)
	return nil
}

// merge sets what a file holds, and removes what an earlier apply set and the file no longer holds.
// What controllers and defaults have added stays, but defaults go with their map.
func merge(stored, applied, others, file map[string]any) {
	for key, before := range applied {
		if _, kept := file[key]; !kept {
			child, _ := stored[key].(map[string]any)
			fields, isMap := before.(map[string]any)
			merge(child, fields, fieldpath.Map(others, key), nil)
			if !isMap || len(child) == 0 || others[key] == nil && key != "annotations" && key != "labels" {
				delete(stored, key)
			}
		}
	}
	for key, value := range file {
		fields, isMap := value.(map[string]any)
		if child, wasMap := stored[key].(map[string]any); isMap && wasMap {
			before, _ := applied[key].(map[string]any)
			merge(child, before, fieldpath.Map(others, key), fields)
		} else {
			stored[key] = value
		}
	}
}

// owners returns the fields that people or their tools have applied, on the client's side or the server's, and those
// that others have set.
func owners(o *unstructured.Unstructured) (applied, others map[string]any) {
	applied, others = map[string]any{}, map[string]any{}
	_ = json.Unmarshal([]byte(o.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &applied) // It may be absent.
	for _, entry := range o.GetManagedFields() {
		var fields managedpath.Set
		if entry.FieldsV1 == nil || entry.Manager == "kubectl-client-side-apply" || fields.FromJSON(bytes.NewReader(entry.FieldsV1.Raw)) != nil {
			continue
		}
		owner := others
		if entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == "" &&
			!strings.HasPrefix(entry.Manager, "capi-") && !strings.HasPrefix(entry.Manager, "capz-") {
			owner = applied
		}
		fields.Iterate(func(path managedpath.Path) { addManaged(owner, path) })
	}
	return applied, others
}

// addManaged marks a field as owned. A list counts as a whole.
func addManaged(applied map[string]any, path managedpath.Path) {
	for _, element := range path {
		if element.FieldName == nil {
			return
		}
		child := fieldpath.Map(applied, *element.FieldName)
		if child == nil {
			child = map[string]any{}
		}
		applied[*element.FieldName], applied = child, child
	}
	if last := *path[len(path)-1].FieldName; last == "ref" || strings.HasSuffix(last, "Ref") { // A reference is owned as a whole.
		applied["apiVersion"], applied["kind"], applied["name"] = true, true, true
	}
}
