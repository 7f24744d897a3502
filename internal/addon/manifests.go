package addon

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
)

// readManifests reads the manifests in a ConfigMap.
func readManifests(configMap map[string]any) Contents {
	data, isMap := configMap["data"].(map[string]any)
	m := manifests{unknown: !isMap || configMap["binaryData"] != nil}
	for _, key := range slices.Sorted(maps.Keys(data)) {
		text := fieldpath.Text(data, key)
		if manifest.Overgrown([]byte(text)) {
			m.unknown = true
			continue
		}
		decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 1024)
		for {
			var document any
			if err := decoder.Decode(&document); err != nil {
				m.unknown = m.unknown || !errors.Is(err, io.EOF)
				break
			}
			m.add(document)
		}
	}
	c := Contents{"unknown": m.unknown, "workloads": m.workloads, "images": m.images, "kinds": m.kinds}
	if m.installation != nil { // in the shape that Calico's chart gives it
		c.withValues(map[string]any{"installation": m.installation}, true)
	}
	if len(m.workloads) > 0 && !slices.ContainsFunc(m.workloads, func(w any) bool { return fieldpath.Text(w, "os") != "windows" }) {
		c["os"] = "windows"
	}
	return c
}

type manifests struct {
	workloads, images, kinds []any
	installation             any
	unknown                  bool
}

func (m *manifests) add(document any) {
	kind := fieldpath.Text(document, "kind")
	items, isList := document.([]any)
	switch {
	case document == nil:
		return
	case isList || strings.HasSuffix(kind, "List"):
		for _, item := range append(items, fieldpath.List(document, "items")...) {
			m.add(item)
		}
		return
	case kind == "":
		m.unknown = true
		return
	}
	if !slices.Contains(m.kinds, any(kind)) {
		m.kinds = append(m.kinds, kind)
	}
	if kind == "Installation" && strings.HasPrefix(fieldpath.Text(document, "apiVersion"), "operator.tigera.io/") {
		m.installation = fieldpath.At(document, "spec")
	}
	spec := fieldpath.At(document, "spec")
	for _, pod := range []any{spec, fieldpath.At(spec, "template", "spec"), fieldpath.At(spec, "jobTemplate", "spec", "template", "spec")} {
		if containers := fieldpath.List(pod, "containers"); len(containers) > 0 {
			m.addWorkload(document, pod, slices.Concat(fieldpath.List(pod, "initContainers"), containers))
		}
	}
}

func (m *manifests) addWorkload(document, pod any, containers []any) {
	var images []any
	env := map[string]any{}
	for _, container := range containers {
		image := fieldpath.Text(container, "image")
		images = append(images, image)
		m.unknown = m.unknown || strings.HasPrefix(image, "${") && !strings.Contains(image, "/")
		for _, variable := range fieldpath.List(container, "env") {
			env[fieldpath.Text(variable, "name")] = fieldpath.At(variable, "value") // null where it comes from elsewhere
		}
	}
	hostPaths := []any{}
	for _, volume := range fieldpath.List(pod, "volumes") {
		if path := fieldpath.Text(volume, "hostPath", "path"); path != "" {
			hostPaths = append(hostPaths, path)
		}
	}
	hostNetwork := fieldpath.At(pod, "hostNetwork")
	m.images = append(m.images, images...)
	m.workloads = append(m.workloads, map[string]any{
		"kind": fieldpath.Text(document, "kind"), "name": fieldpath.Text(document, "metadata", "name"),
		"images": images, "env": env, "os": podOS(pod), "hostNetwork": hostNetwork != nil && hostNetwork != false, "hostPaths": hostPaths,
	})
}

// podOS returns the one operating system that a pod can run on, or "".
func podOS(pod any) string {
	os := cmp.Or(fieldpath.Text(pod, "nodeSelector", corev1.LabelOSStable), fieldpath.Text(pod, "nodeSelector", "beta.kubernetes.io/os"), fieldpath.Text(pod, "os", "name"))
	if os == "" && fieldpath.At(pod, "securityContext", "windowsOptions", "hostProcess") == true {
		return "windows"
	}
	terms := fieldpath.List(pod, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
	if os == "" && len(terms) == 1 {
		os, _ = readSelector(terms[0]).Wanted()[corev1.LabelOSStable].(string)
	}
	return os
}
