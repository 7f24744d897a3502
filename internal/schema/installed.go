package schema

import (
	"fmt"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// CRDs are the user's own definitions, which take the place of the built-in schemas. A nil *CRDs has none.
// Only kinds that have a built-in schema are replaced: of the others it is not known what their webhooks supply.
type CRDs struct {
	// Fetch, if set, is asked once for a kind that was not added. It returns the CRD, or nil.
	Fetch func(*Kind) map[string]any

	kinds sync.Map // of *Kind to func() versions
}

// Add takes a CustomResourceDefinition, and reports whether it is that of a kind with a built-in schema.
func (c *CRDs) Add(definition map[string]any) (bool, error) {
	kind, served, err := readDefinition(definition)
	if served != nil {
		c.kinds.Store(kind, func() versions { return served })
	}
	return served != nil, err
}

// of returns the served versions of a kind, and whether they are the user's own.
func (c *CRDs) of(k *Kind) (served versions, own bool) {
	if c == nil || builtin[k.ID] == nil {
		return builtin[k.ID], false
	}
	load, found := c.kinds.Load(k)
	if !found {
		load, _ = c.kinds.LoadOrStore(k, sync.OnceValue(func() (fetched versions) {
			if c.Fetch != nil {
				_, fetched, _ = readDefinition(c.Fetch(k)) // An API server holds no CRD that cannot be read.
			}
			return fetched
		}))
	}
	if served = load.(func() versions)(); served == nil {
		return builtin[k.ID], false
	}
	return served, true
}

func readDefinition(content map[string]any) (*Kind, versions, error) {
	var definition apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &definition); err != nil {
		return nil, nil, err
	}
	kind := InGroup(definition.Spec.Group, definition.Spec.Names.Kind)
	if kind == nil || builtin[kind.ID] == nil {
		return nil, nil, nil
	}
	served := versions{}
	for version, root := range ServedSchemas(&definition) {
		c, err := newCRD(root)
		if err != nil {
			return nil, nil, fmt.Errorf("version %s: %w", version, err)
		}
		served[version] = func() *crd { return c }
	}
	if len(served) == 0 {
		return nil, nil, fmt.Errorf("it serves no version of %s that has a schema", kind.Name)
	}
	return kind, served, nil
}

// ServedSchemas returns the schema of each served version, as it applies to a manifest. It changes the definition.
func ServedSchemas(definition *apiextensionsv1.CustomResourceDefinition) map[string]*apiextensionsv1.JSONSchemaProps {
	schemas := map[string]*props{}
	for _, version := range definition.Spec.Versions {
		if !version.Served || version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
			continue
		}
		root := version.Schema.OpenAPIV3Schema
		if root.Properties != nil {
			// The API server discards a status that comes with the object, and describes metadata itself.
			root.Properties["status"], root.Properties["metadata"] = anything(), metadata()
			root.Properties["apiVersion"], root.Properties["kind"] = props{Type: "string"}, props{Type: "string"}
		}
		schemas[version.Name] = root
	}
	return schemas
}

type props = apiextensionsv1.JSONSchemaProps

func anything() props { return props{XPreserveUnknownFields: new(true)} }

func metadata() props {
	text := props{Type: "string"}
	texts := props{Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: &text}}
	fields := map[string]props{
		"name": text, "generateName": text, "namespace": text, "labels": texts, "annotations": texts,
		"finalizers": {Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &text}},
	}
	for _, serverSet := range []string{
		"creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "generation",
		"managedFields", "ownerReferences", "resourceVersion", "selfLink", "uid",
	} {
		fields[serverSet] = anything()
	}
	return props{Type: "object", Properties: fields}
}
