package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/redact"
	"github.com/capz-guard/capz-guard/internal/suggest"
)

// The types of Error.
const (
	UnknownField = "unknown-field"
	WrongType    = "type"
	Enum         = "enum"
	Required     = "required"
	// Blank is a required field of a template that upstream stores empty, so that a ClusterClass patch can supply it.
	Blank    = "blank"
	Invalid  = "invalid"
	Unserved = "unserved"
)

// Error is one reason for which the API server would refuse an object.
type Error struct {
	Path fieldpath.Path
	Type string
	// Message is a sentence that starts with the path. Suggestion says what to do about it.
	Message, Suggestion string
	// MaybeNewer marks an unknown field that looks like no slip, and so may be newer than the built-in schemas.
	MaybeNewer bool
}

// Validate is CRDs.Validate with the built-in schemas.
func (k *Kind) Validate(version string, obj map[string]any) []Error {
	return (*CRDs)(nil).Validate(k, version, obj)
}

// Validate checks a defaulted object against its CRD, CEL rules and Cluster API's defaults apart. A null is an unknown value, and passes.
func (c *CRDs) Validate(k *Kind, version string, obj map[string]any) []Error {
	served, own := c.of(k)
	if served[version] == nil {
		return k.unserved(version, served.names())
	}
	definition := served[version]()
	found := append(metadataErrors(obj), duplicates(definition.keyedLists(), obj)...)
	if !definition.outline().accepts(obj) {
		for _, e := range unknownFields(definition.whole, definition.whole, obj, nil) {
			e.MaybeNewer = e.MaybeNewer && !own && !served.declare(e.Path)
			found = append(found, e)
		}
		for _, err := range definition.validator().Validate(obj).Errors {
			// The other errors only sum up those of the branches of an anyOf.
			if failure := (*openapierrors.Validation)(nil); errors.As(err, &failure) {
				found = append(found, k.explain(failure, definition.whole, obj)...)
			}
		}
	}
	slices.SortFunc(found, func(a, b Error) int {
		return cmp.Or(cmp.Compare(a.Path.String(), b.Path.String()), cmp.Compare(b.Type, a.Type), cmp.Compare(a.Message, b.Message))
	})
	// One error a field is enough, and a wrong type sorts before what follows from it.
	return slices.CompactFunc(found, func(a, b Error) bool { return slices.Equal(a.Path, b.Path) })
}

func (k *Kind) unserved(version string, served []string) []Error {
	if served == nil {
		return nil
	}
	return []Error{{
		Path: fieldpath.Path{"apiVersion"}, Type: Unserved,
		Message:    fmt.Sprintf("apiVersion is %s/%s, and %s is served only as %s", k.Group, version, k.Name, strings.Join(served, " and ")),
		Suggestion: fmt.Sprintf("use %s/%s, and move the fields that differ between the versions", k.Group, served[0]),
	}}
}

func problem(path fieldpath.Path, errorType, predicate, suggestion string) []Error {
	return []Error{{Path: path, Type: errorType, Message: path.String() + " " + predicate, Suggestion: suggestion}}
}

// explain turns a failure into a sentence, or into nothing where the API server would not see it.
func (k *Kind) explain(failure *openapierrors.Validation, root *structural.Structural, obj map[string]any) []Error {
	path := resolve(failure.Name, obj)
	s := schemaAt(root, path)
	value, _ := path.Get(obj)
	shown := describe(value, redact.Hidden(obj, path))
	switch {
	case s == nil:
		return nil
	case failure.Code() == openapierrors.RequiredFailCode:
		return k.missing(path, s)
	case value == nil, value == "" && k.defaultsEmpty(path):
		return nil
	case !hasType(s, value):
		return problem(path, WrongType, fmt.Sprintf("must be %s, and is %s", typeName(s), shown), retype(s, value))
	case failure.Code() == openapierrors.EnumFailCode:
		allowed := make([]string, len(failure.Values))
		for i, v := range failure.Values {
			allowed[i] = fmt.Sprint(v)
		}
		suggestion := "use one of those values"
		if near := suggest.Nearest(fmt.Sprint(value), allowed); near != "" {
			suggestion = fmt.Sprintf("did you mean %q?", near)
		}
		return problem(path, Enum, fmt.Sprintf("is %s, and must be one of %s", shown, strings.Join(allowed, ", ")), suggestion)
	case failure.Code() == openapierrors.InvalidTypeCode && s.ValueValidation.Format == "byte":
		return problem(path, Invalid, "is not base64", "encode the value with base64")
	case failure.Code() == openapierrors.InvalidTypeCode && s.ValueValidation.Format == "date-time":
		return problem(path, Invalid, fmt.Sprintf("is %s, which is not a valid date-time", shown), `write it as "2026-01-31T09:00:00Z"`)
	case failure.Code() == openapierrors.InvalidTypeCode:
		return problem(path, Invalid, fmt.Sprintf("is %s, which is not a valid %s", shown, s.ValueValidation.Format), "correct the value")
	case isEmpty(value):
		return problem(path, Invalid, "may not be empty", "fill it in, or leave the field out if it is optional")
	}
	limit, suggestion := brokenLimit(failure, s.ValueValidation, value)
	return problem(path, Invalid, fmt.Sprintf("is %s, and %s", shown, limit), suggestion)
}

// resolve reads a path as the validators write it, a.b[0].c. The document tells which dots belong to a key.
func resolve(name string, document any) fieldpath.Path {
	var path fieldpath.Path
	for name = strings.TrimPrefix(name, "."); name != ""; name = strings.TrimPrefix(name, ".") {
		end := strings.IndexAny(name[1:]+".", ".[") + 1
		var segment any = name[:end]
		switch node := document.(type) {
		case []any:
			segment, _ = strconv.Atoi(strings.Trim(name[:end], "[]"))
		case map[string]any:
			for key := range node {
				if rest, ok := strings.CutPrefix(name, key); ok && len(key) > end && (rest == "" || rest[0] == '.' || rest[0] == '[') {
					segment, end = key, len(key)
				}
			}
		}
		path, name = append(path, segment), name[end:]
		document, _ = fieldpath.Path{segment}.Get(document)
	}
	return path
}

func schemaAt(s *structural.Structural, path fieldpath.Path) *structural.Structural {
	for _, segment := range path {
		if s == nil {
			return nil
		}
		key, isKey := segment.(string)
		child, declared := s.Properties[key]
		switch {
		case !isKey:
			s = s.Items
		case declared:
			s = &child
		case s.AdditionalProperties != nil:
			s = s.AdditionalProperties.Structural
		default:
			return nil
		}
	}
	return s
}

func hasType(s *structural.Structural, value any) bool {
	switch v := value.(type) {
	case string:
		return s.Type == "string" || s.XIntOrString
	case bool:
		return s.Type == "boolean"
	case int64:
		return s.Type == "integer" || s.Type == "number" || s.XIntOrString
	case float64:
		return s.Type == "number" || v == float64(int64(v)) && hasType(s, int64(v))
	case []any:
		return s.Type == "array"
	}
	return s.Type == "object"
}

func typeName(s *structural.Structural) string {
	switch s.Type {
	case "":
		return "a whole number or a string"
	case "integer":
		return "a whole number"
	case "boolean":
		return "true or false"
	case "array":
		return "a list"
	case "object":
		return "a map"
	}
	return "a " + s.Type
}

func describe(value any, hidden bool) string {
	const longest = 60
	switch v := value.(type) {
	case string:
		if hidden {
			return "a string"
		}
		if len(v) > longest {
			return fmt.Sprintf("a string of %d characters", len([]rune(v)))
		}
		return strconv.Quote(v)
	case bool:
		return fmt.Sprintf("the boolean %t", v)
	case []any:
		return "a list"
	case map[string]any:
		return "a map"
	}
	if hidden {
		return "a number"
	}
	return fmt.Sprintf("the number %v", value)
}

func retype(s *structural.Structural, value any) string {
	switch v := value.(type) {
	case bool, int64, float64:
		if s.Type == "string" {
			return "put the value in quotes"
		}
	case string:
		if _, err := strconv.Atoi(v); err == nil && s.Type == "integer" || s.Type == "boolean" && (v == "true" || v == "false") {
			return "remove the quotes"
		}
	}
	return "write it as " + typeName(s)
}

func duplicates(root *structural.Structural, obj map[string]any) (found []Error) {
	for _, err := range listtype.ValidateListSetsAndMaps(nil, root, obj) {
		if keys := fmt.Sprint(err.BadValue); err.Type == field.ErrorTypeDuplicate && !strings.Contains(keys, "<nil>") && keys != "map[]" {
			keys = strings.TrimPrefix(keys, "map")
			found = append(found, problem(resolve(err.Field, obj), Invalid, "repeats an earlier entry, "+keys, "remove one of the two")...)
		}
	}
	return found
}

func metadataErrors(obj map[string]any) (found []Error) {
	metadata, _ := obj["metadata"].(map[string]any)
	check := func(value any, faults func(string) []string, what, suggestion string, path ...any) {
		// Text that still holds a variable is the business of another rule.
		if text, ok := value.(string); ok && text != "" && !strings.Contains(text, "${") && len(faults(text)) > 0 {
			found = append(found, problem(fieldpath.Path{"metadata"}.Child(path...), Invalid,
				fmt.Sprintf("has the %s %q, which Kubernetes does not allow", what, text), suggestion)...)
		}
	}
	check(metadata["name"], validation.IsDNS1123Subdomain, "value", "use at most 253 lower-case letters, digits, '-' and '.'"+letterAtEnds, "name")
	check(metadata["namespace"], validation.IsDNS1123Label, "value", "use at most 63 lower-case letters, digits and '-'"+letterAtEnds, "namespace")
	const word = "at most 63 letters, digits, '-', '_' and '.'" + letterAtEnds
	labels, _ := metadata["labels"].(map[string]any)
	for key, value := range labels {
		check(key, validation.IsQualifiedName, "key", "after an optional domain and '/', use "+word, "labels", key)
		check(value, validation.IsValidLabelValue, "value", "use "+word, "labels", key)
	}
	annotations, _ := metadata["annotations"].(map[string]any)
	for key := range annotations {
		check(strings.ToLower(key), validation.IsQualifiedName, "key", "after an optional domain and '/', use "+word, "annotations", key)
	}
	name, hasName := metadata["name"]
	if _, generated := metadata["generateName"]; !generated && (!hasName || name == "") {
		found = append(found, problem(fieldpath.Path{"metadata", "name"}, Required, "is required, and is not set", "name the object")...)
	}
	return found
}
