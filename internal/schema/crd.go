package schema

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	kubeversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

//go:generate go run ./gen

//go:embed crds
var crdFiles embed.FS

// crd is the schema of one version of one kind.
type crd struct {
	whole *structural.Structural
	// defaults holds only the branches that lead to a default, and is nil where there is none.
	defaults  *structural.Structural
	validator func() validate.ValueValidator
}

// crds decodes each schema on first use, by kind and version.
var crds = func() map[string]map[string]func() *crd {
	index := map[string]map[string]func() *crd{}
	names, _ := fs.Glob(crdFiles, "crds/*.json") // The pattern is well formed.
	for _, name := range names {
		base := strings.TrimSuffix(path.Base(name), ".json")
		kind, version := strings.TrimSuffix(base, path.Ext(base)), path.Ext(base)[1:]
		if index[kind] == nil {
			index[kind] = map[string]func() *crd{}
		}
		index[kind][version] = sync.OnceValue(func() *crd {
			whole, err := decode(name)
			if err != nil {
				panic(fmt.Errorf("decoding the embedded schema %s: %w", name, err))
			}
			validator := sync.OnceValue(func() validate.ValueValidator { return newValidator(whole.ToKubeOpenAPI(), "") })
			return &crd{whole: whole, defaults: onlyDefaults(whole), validator: validator}
		})
	}
	return index
}()

func decode(name string) (*structural.Structural, error) {
	data, err := crdFiles.ReadFile(name)
	if err != nil {
		return nil, err
	}
	var external apiextensionsv1.JSONSchemaProps
	if err := json.Unmarshal(data, &external); err != nil {
		return nil, err
	}
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &internal, nil); err != nil {
		return nil, err
	}
	return structural.NewStructural(&internal)
}

func onlyDefaults(s *structural.Structural) *structural.Structural {
	if s == nil {
		return nil
	}
	kept := &structural.Structural{Items: onlyDefaults(s.Items), Properties: map[string]structural.Structural{}}
	// A null that is still there stands for an unknown value, and must not take the default.
	kept.Default, kept.Nullable = s.Default, true
	for name, child := range s.Properties {
		if branch := onlyDefaults(&child); branch != nil {
			kept.Properties[name] = *branch
		}
	}
	if kept.Default.Object == nil && kept.Items == nil && len(kept.Properties) == 0 {
		return nil
	}
	return kept
}

// Versions returns the served versions, the preferred one first. It is nil for a kind without a CRD schema.
func (k *Kind) Versions() []string {
	return slices.SortedFunc(maps.Keys(crds[k.ID]), func(a, b string) int {
		return kubeversion.CompareKubeAwareVersionStrings(b, a)
	})
}

// Default changes the object as the API server does on reading it: null fields go, and CRD defaults come.
func (k *Kind) Default(version string, obj map[string]any) {
	pruneNulls(obj)
	k.ApplyDefaults(version, obj)
}

// ApplyDefaults applies the CRD defaults and keeps nulls, for an object in which they stand for unknown values.
func (k *Kind) ApplyDefaults(version string, obj map[string]any) {
	if load := crds[k.ID][version]; load != nil {
		defaulting.Default(obj, load().defaults)
	}
}

// pruneNulls also reaches the free-form parts that the API server leaves alone: controllers read a null there as absent.
func pruneNulls(value any) {
	switch node := value.(type) {
	case map[string]any:
		for key, child := range node {
			if child == nil {
				delete(node, key)
			}
			pruneNulls(child)
		}
	case []any:
		for _, child := range node {
			pruneNulls(child)
		}
	}
}

// JSONSchema describes every served version of the kinds at once, for OPA's type checker. It accepts anything
// where one of them has no CRD schema.
func JSONSchema(kinds ...*Kind) map[string]any {
	var versions []*structural.Structural
	for _, k := range kinds {
		if crds[k.ID] == nil {
			return map[string]any{}
		}
		for _, load := range crds[k.ID] {
			versions = append(versions, load().whole)
		}
	}
	return union(versions)
}

// union accepts anything where the versions disagree on a type.
func union(versions []*structural.Structural) map[string]any {
	var items []*structural.Structural
	fields := map[string][]*structural.Structural{}
	for _, s := range versions {
		if s.Type == "" || s.Type != versions[0].Type || s.XPreserveUnknownFields {
			return map[string]any{}
		}
		if s.Items != nil {
			items = append(items, s.Items)
		}
		for name, child := range s.Properties {
			fields[name] = append(fields[name], &child)
		}
	}
	out := map[string]any{"type": versions[0].Type}
	if len(items) > 0 {
		out["items"] = union(items)
	}
	if len(fields) > 0 && !slices.ContainsFunc(versions, func(s *structural.Structural) bool { return s.AdditionalProperties != nil }) {
		properties := map[string]any{}
		for name, children := range fields {
			properties[name] = union(children)
		}
		out["properties"], out["additionalProperties"] = properties, false
	}
	return out
}
