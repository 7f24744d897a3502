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

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

//go:generate go run ./gen

//go:embed crds
var crdFiles embed.FS

// crd is the schema of one version of one kind.
type crd struct {
	whole *structural.Structural
	// defaults and keyedLists hold only the branches that lead to one.
	defaults   *structural.Structural
	keyedLists func() *structural.Structural
	outline    func() *outline
	validator  func() validate.ValueValidator
	cel        func() []celBranch
}

// versions holds the schemas of one kind.
type versions map[string]func() *crd

// names has the preferred version first.
func (v versions) names() []string {
	return slices.SortedFunc(maps.Keys(v), func(a, b string) int { return kubeversion.CompareKubeAwareVersionStrings(b, a) })
}

// builtin decodes each schema on first use, by kind.
var builtin = func() map[string]versions {
	index := map[string]versions{}
	names, _ := fs.Glob(crdFiles, "crds/*.json") // The pattern is well formed.
	for _, name := range names {
		base := strings.TrimSuffix(path.Base(name), ".json")
		kind, version := strings.TrimSuffix(base, path.Ext(base)), path.Ext(base)[1:]
		if index[kind] == nil {
			index[kind] = versions{}
		}
		index[kind][version] = sync.OnceValue(func() *crd {
			c, err := decode(name)
			if err != nil {
				panic(fmt.Errorf("decoding the embedded schema %s: %w", name, err))
			}
			return c
		})
	}
	return index
}()

func decode(name string) (*crd, error) {
	data, err := crdFiles.ReadFile(name)
	if err != nil {
		return nil, err
	}
	var root apiextensionsv1.JSONSchemaProps
	if err := json.Unmarshal(data, &root); err != nil {
		return nil, err
	}
	return newCRD(&root)
}

func newCRD(root *apiextensionsv1.JSONSchemaProps) (*crd, error) {
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(root, &internal, nil); err != nil {
		return nil, err
	}
	whole, err := structural.NewStructural(&internal)
	if err != nil {
		return nil, err
	}
	validator := sync.OnceValue(func() validate.ValueValidator { return newValidator(whole.ToKubeOpenAPI(), "") })
	branches := sync.OnceValue(func() []celBranch { return celBranches(whole, nil) })
	keyedLists := sync.OnceValue(func() *structural.Structural { return branchesTo(whole, isKeyed) })
	return &crd{whole: whole, defaults: branchesTo(whole, hasDefault), keyedLists: keyedLists, outline: lazyOutline(whole), validator: validator, cel: branches}, nil
}

// branchesTo returns a schema with only the fields and items that lead to a wanted part, or nil where there is none.
func branchesTo(s *structural.Structural, wanted func(*structural.Structural) bool) *structural.Structural {
	if s == nil || wanted(s) {
		return s
	}
	kept := &structural.Structural{Items: branchesTo(s.Items, wanted), Properties: map[string]structural.Structural{}}
	for name, child := range s.Properties {
		if branch := branchesTo(&child, wanted); branch != nil {
			kept.Properties[name] = *branch
		}
	}
	if kept.Items == nil && len(kept.Properties) == 0 {
		return nil
	}
	return kept
}

func hasDefault(s *structural.Structural) bool { return s.Default.Object != nil }

// isKeyed holds for a list whose entries must differ, and for a map whose values may hold one.
func isKeyed(s *structural.Structural) bool {
	return s.XListType != nil && *s.XListType != "atomic" || s.AdditionalProperties != nil && branchesTo(s.AdditionalProperties.Structural, isKeyed) != nil
}

// Versions returns the served versions, the preferred one first. It is nil for a kind without a CRD schema.
func (k *Kind) Versions() []string { return builtin[k.ID].names() }

// TypeAt returns the type of a field, which is empty where it may have several, and whether the schema declares the field.
func (k *Kind) TypeAt(version string, path fieldpath.Path) (valueType string, declared bool) {
	if load := builtin[k.ID][version]; load != nil {
		if s := schemaAt(load().whole, path); s != nil {
			return s.Type, true
		}
	}
	return "", false
}

// Default is CRDs.Default with the built-in schemas.
func (k *Kind) Default(version string, obj map[string]any) { (*CRDs)(nil).Default(k, version, obj) }

// Default changes the object as the API server does on reading it: null fields go, and CRD defaults come.
func (c *CRDs) Default(k *Kind, version string, obj map[string]any) {
	pruneNulls(obj)
	if served, _ := c.of(k); served[version] != nil {
		defaulting.Default(obj, served[version]().defaults)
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
	var all []*structural.Structural
	for _, k := range kinds {
		if builtin[k.ID] == nil {
			return map[string]any{}
		}
		for _, load := range builtin[k.ID] {
			all = append(all, load().whole)
		}
	}
	return union(all)
}

// union accepts anything where the schemas disagree on a type.
func union(schemas []*structural.Structural) map[string]any {
	var items []*structural.Structural
	fields := map[string][]*structural.Structural{}
	for _, s := range schemas {
		if s.Type == "" || s.Type != schemas[0].Type || s.XPreserveUnknownFields {
			return map[string]any{}
		}
		if s.Items != nil {
			items = append(items, s.Items)
		}
		for name, child := range s.Properties {
			fields[name] = append(fields[name], &child)
		}
	}
	out := map[string]any{"type": schemas[0].Type}
	if len(items) > 0 {
		out["items"] = union(items)
	}
	if len(fields) > 0 && !slices.ContainsFunc(schemas, func(s *structural.Structural) bool { return s.AdditionalProperties != nil }) {
		properties := map[string]any{}
		for name, children := range fields {
			properties[name] = union(children)
		}
		out["properties"], out["additionalProperties"] = properties, false
	}
	return out
}
