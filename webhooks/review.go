package webhooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/valyala/fastjson"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/schema"
)

const (
	reviewVersion = "admission.k8s.io/v1"
	reviewKind    = "AdmissionReview"
)

// review is the request of an AdmissionReview. Its objects are decoded only if they are needed.
type review struct {
	uid             types.UID
	operation       policy.Operation
	namespace, name string
	user            string
	// kind is nil where no rule can judge the request: for other kinds, subresources and CONNECT.
	kind *schema.Kind
	// terminating marks an update of an object that is being deleted.
	terminating, dryRun bool
	// protected marks the deletion of a Cluster that asks not to be deleted.
	protected bool
	// tooComplex marks a review of which only the outline has been parsed.
	tooComplex bool
	// These are read early, since decoding drops the managed fields.
	managedByClusterctl, stopsAtFirstError bool

	request, object, old *fastjson.Value
	scratch              *scratch
	limiter              *limiter // the large one, while the review holds a slot there
}

func text(value *fastjson.Value, keys ...string) string { return string(value.GetStringBytes(keys...)) }

func (r *review) parse(root *fastjson.Value) error {
	if cmp.Or(text(root, "apiVersion"), reviewVersion) != reviewVersion || cmp.Or(text(root, "kind"), reviewKind) != reviewKind {
		return errors.New("it must be an " + reviewKind + " of " + reviewVersion)
	}
	q := root.Get("request")
	r.request, r.object, r.old = q, q.Get("object"), q.Get("oldObject")
	r.uid, r.operation = types.UID(text(q, "uid")), policy.Operation(text(q, "operation"))
	r.user, r.dryRun = text(q, "userInfo", "username"), q.GetBool("dryRun")
	subject, field := r.object, "object"
	switch {
	case r.uid == "":
		return errors.New("it has no request.uid")
	case r.operation == "CONNECT" || text(q, "subResource") != "":
		return nil
	case r.operation == policy.Delete && r.old.GetObject() == nil: // nothing to judge, and nothing to refuse
		return nil
	case r.operation == policy.Delete:
		subject, field = r.old, "oldObject"
	case r.operation != policy.Create && r.operation != policy.Update:
		return fmt.Errorf("request.operation is %.40q, not CREATE, UPDATE, DELETE or CONNECT", r.operation)
	}
	apiVersion, kind := text(subject, "apiVersion"), text(subject, "kind")
	if apiVersion == "" || kind == "" {
		return fmt.Errorf("request.%s is not an object with an apiVersion and a kind", field)
	}
	if known := schema.Lookup(apiVersion, kind); known != nil && known.Judged() {
		r.kind = known
	}
	if r.operation == policy.Update && r.kind != nil && schema.Lookup(text(r.old, "apiVersion"), text(r.old, "kind")) != r.kind {
		return errors.New("request.oldObject is not an object of the same kind as request.object")
	}
	r.namespace = cmp.Or(text(q, "namespace"), text(subject, "metadata", "namespace"))
	r.name = cmp.Or(text(subject, "metadata", "name"), text(subject, "metadata", "generateName"))
	r.terminating = r.operation != policy.Create &&
		cmp.Or(text(r.old, "metadata", "deletionTimestamp"), text(subject, "metadata", "deletionTimestamp")) != ""
	r.protected = r.kind == schema.Cluster && text(r.old, "metadata", "annotations", protectAnnotation) == "true" &&
		!r.old.Exists("metadata", "annotations", movedAnnotation)
	r.managedByClusterctl = r.operation == policy.Create && r.managedBy(moveManager)
	r.stopsAtFirstError = slices.ContainsFunc(allOrNothingManagers(), r.managedBy)
	return nil
}

// managedBy looks at the managed fields too, since a client that names no manager is known there by its user agent.
// Those of an update also name earlier writers, so there only the request's own word counts.
func (r *review) managedBy(manager string) bool {
	for _, entry := range r.object.GetArray("metadata", "managedFields") {
		if r.operation == policy.Create && string(entry.GetStringBytes("manager")) == manager {
			return true
		}
	}
	return text(r.request, "options", "fieldManager") == manager
}

// decode returns the request for the engine.
func (r *review) decode() engine.Request {
	q := engine.Request{Operation: r.operation, User: r.user}
	for _, group := range r.request.GetArray("userInfo", "groups") {
		q.Groups = append(q.Groups, text(group))
	}
	options := graph.Options{Namespace: r.namespace}
	if r.operation != policy.Delete {
		q.Object = graph.NewObject(content(r.object), options)
	}
	if r.operation != policy.Create {
		q.Old = graph.NewObject(content(r.old), options)
	}
	return q
}

// outline cuts a review that is too complex to judge down to what tells whether it is exempt.
func outline(body []byte) ([]byte, error) {
	type object struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Metadata   struct {
			Name              string `json:"name"`
			DeletionTimestamp string `json:"deletionTimestamp"`
		} `json:"metadata"`
	}
	var kept struct {
		Request struct {
			UID         string `json:"uid"`
			Operation   string `json:"operation"`
			Namespace   string `json:"namespace"`
			SubResource string `json:"subResource"`
			UserInfo    struct {
				Username string `json:"username"`
			} `json:"userInfo"`
			Object    *object `json:"object"`
			OldObject *object `json:"oldObject"`
		} `json:"request"`
	}
	if err := json.Unmarshal(body, &kept); err != nil {
		return nil, err
	}
	return json.Marshal(kept)
}
