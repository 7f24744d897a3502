package diagnose

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/redact"
	"github.com/capz-guard/capz-guard/internal/source"
)

// ReadDump reads what kubectl get wrote, or Save. What is readable of a broken file still counts.
func ReadDump(files []source.File) (s *Snapshot, errs []error) {
	s = NewSnapshot()
	for _, file := range files {
		if file.Err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", file.Name, file.Err))
			continue
		}
		documents, faults := manifest.Parse(file.Name, file.Text, manifest.Options{})
		for _, fault := range faults {
			if !fault.NotObject || !file.InFolder {
				errs = append(errs, fault)
			}
		}
		for _, document := range documents {
			s.Add(document.Object)
		}
	}
	return s, errs
}

// Stored reports whether an API server has held any of the objects, which tells a dump from manifests.
func (s *Snapshot) Stored() bool { return !s.latest.IsZero() }

// The first document of a saved dump.
const (
	headerVersion = "capz-guard.dev/v1"
	headerKind    = "Snapshot"
)

type header struct {
	APIVersion string               `json:"apiVersion"`
	Kind       string               `json:"kind"`
	Time       time.Time            `json:"time"`
	Seen       seen                 `json:"seen"`
	Notes      []string             `json:"notes,omitempty"`
	Findings   map[string][]Finding `json:"findings"`
}

func (s *Snapshot) readHeader(content map[string]any) {
	var h header
	data, err := json.Marshal(content)
	if err == nil {
		err = json.Unmarshal(data, &h)
	}
	if err != nil {
		s.Notes = append(s.Notes, "the dump's Snapshot document is ignored: "+err.Error())
		return
	}
	s.Time, s.findings, s.Notes = h.Time, h.Findings, append(s.Notes, h.Notes...)
	s.seen = seen{Events: s.seen.Events || h.Seen.Events, ASO: s.seen.ASO || h.Seen.ASO}
}

func findingsKey(c *cluster, cause *Cause) string {
	return c.root.namespace + "/" + c.root.name + "/" + cause.Rule + "/" + cause.Object.String()
}

// Save writes a dump of the diagnosed clusters that is fit for a bug report, and that gives the same diagnosis.
func (r *Report) Save(w io.Writer) error {
	h := header{APIVersion: headerVersion, Kind: headerKind, Time: r.Now, Seen: r.snapshot.seen, Notes: r.snapshot.Notes, Findings: map[string][]Finding{}}
	documents, saved := []any{&h}, map[key]bool{}
	for i, c := range r.clusters {
		for _, cause := range r.Clusters[i].Causes {
			if cause.Findings != nil {
				h.Findings[findingsKey(c, &cause)] = cause.Findings
			}
		}
		filter := c.filter()
		for _, o := range c.sorted() {
			if saved[o.key] || o.content == nil {
				continue
			}
			documents, saved[o.key] = append(documents, o.shareable(filter)), true
			for n, e := range r.history[o.key] {
				// A boot log repeats bootstrap data, so only the lines that are quoted are kept.
				if e.source != fromBootLog || slices.ContainsFunc(r.Clusters[i].quoted, func(text string) bool { return strings.HasSuffix(text, scrub(e.message)) }) {
					e.message = filter.Text(e.message)
					documents = append(documents, e.document(n))
				}
			}
		}
	}
	ids := masks{}
	for _, document := range documents {
		var plain any
		data, err := json.Marshal(document)
		if err == nil {
			err = json.Unmarshal(data, &plain)
		}
		if err == nil {
			data, err = yaml.Marshal(mapText(plain, func(text string) string { return ids.apply(scrub(text)) }))
		}
		if err == nil {
			_, err = fmt.Fprintf(w, "---\n%s", data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e event) document(n int) map[string]any {
	about := map[string]any{"kind": e.about.kind, "namespace": e.about.namespace, "name": e.about.name}
	if e.about.group != "" {
		about["apiGroup"] = e.about.group
	}
	document := map[string]any{
		"apiVersion": "v1", "kind": "Event", "metadata": map[string]any{"namespace": e.about.namespace, "name": fmt.Sprintf("%s.%s.%d", e.about.name, strings.ToLower(e.about.kind), n)},
		"involvedObject": about, "reason": e.reason, "message": e.message, "type": e.eventType(), "source": map[string]any{"component": e.source},
	}
	if !e.time.IsZero() {
		document["lastTimestamp"] = e.time
	}
	return document
}

// shareable keeps only fields that are known to hold no secret and no bootstrap data.
func (o *object) shareable(filter redact.Filter) map[string]any {
	metadata := pick(o.at("metadata"), "name", "namespace", "uid", "generation", "labels", "ownerReferences", "finalizers", "creationTimestamp", "deletionTimestamp")
	annotations := map[string]any{}
	for name, value := range fieldpath.Map(o.content, "metadata", "annotations") {
		if strings.Contains(name, ".hook.") || strings.HasPrefix(name, "serviceoperator.azure.com/") ||
			slices.Contains([]string{"paused", "replicas-managed-by", "managed-by", "cloned-from-name"}, strings.TrimPrefix(name, "cluster.x-k8s.io/")) {
			annotations[name] = value
		}
	}
	if len(annotations) > 0 {
		metadata["annotations"] = annotations
	}
	status := mapText(o.at("status"), func(text string) string {
		if !strings.Contains(text, " ") { // no message, but a name or a state, which a hidden value may happen to equal
			return text
		}
		return filter.Text(text)
	})
	if o.aso() { // the rest mirrors the resource in Azure
		status = pick(status, "conditions", "id", "provisioningState", "powerState", "currentKubernetesVersion", "currentOrchestratorVersion")
	}
	if o.is("Pod") { // a container's last words can be anything
		for _, container := range slices.Concat(fieldpath.List(status, "containerStatuses"), fieldpath.List(status, "initContainerStatuses")) {
			delete(fieldpath.Map(container, "state", "terminated"), "message")
			delete(fieldpath.Map(container, "lastState", "terminated"), "message")
		}
	}
	document := map[string]any{"apiVersion": o.at("apiVersion"), "kind": o.kind, "metadata": metadata, "spec": shareableSpec(o.at("spec"))}
	if status != nil {
		document["status"] = status
	}
	return document
}

func shareableSpec(spec any) map[string]any {
	kept := pick(spec,
		"apiVersion", "kind", "name", "clusterName", "clusterRef", "clusterSelector", "clusterNetwork", "controlPlaneEndpoint", "paused", "replicas", "version",
		"infrastructureRef", "controlPlaneRef", "configRef", "identityRef", "class", "classRef", "providerID", "providerIDList", "instanceID", "failureDomain",
		"subscriptionID", "tenantID", "clientID", "type", "allowedNamespaces", "location", "resourceGroup", "resourceGroupName", "networkSpec",
		"vmSize", "sku", "osDisk", "osType", "image", "mode", "owner", "azureName", "kubernetesVersion", "orchestratorVersion",
		"chartName", "bindings", "nodeName", "taints", "unschedulable", "scaleDownMode", "rollout", "strategy")
	for _, name := range []string{"template", "spec", "machineTemplate", "bootstrap", "topology"} {
		if inner := fieldpath.Map(spec, name); inner != nil {
			kept[name] = shareableSpec(inner)
		}
	}
	for _, name := range []string{"resources", "containers"} {
		var items []any
		for _, item := range fieldpath.List(spec, name) {
			items = append(items, shareableSpec(item))
		}
		if items != nil {
			kept[name] = items
		}
	}
	return kept
}

func pick(document any, names ...string) map[string]any {
	picked := map[string]any{}
	for _, name := range names {
		if value := fieldpath.At(document, name); value != nil {
			picked[name] = value
		}
	}
	return picked
}
