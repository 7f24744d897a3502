package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

// asoKind matches an entry of the pattern by which CAPZ has ASO install CRDs.
var asoKind = regexp.MustCompile(`([a-z]+)\.azure\.com/([A-Z]\w+);`)

// extractASO adds Kind.group.version.json for each ASO kind that CAPZ installs. No module holds ASO's CRDs, and
// controller-gen would have to compile all of ASO, so they are read off the markers of its Go types.
func extractASO(files map[string][]byte) error {
	aso, capz, err := asoModules()
	if err != nil {
		return err
	}
	installed, err := os.ReadFile(filepath.Join(capz, "config/aso/kustomization.yaml"))
	if err != nil {
		return err
	}
	for _, match := range asoKind.FindAllStringSubmatch(string(installed), -1) {
		group, kind := match[1], match[2]
		snake := strings.ToLower(regexp.MustCompile(`(.)([A-Z])`).ReplaceAllString(kind, "${1}_$2"))
		sources, _ := filepath.Glob(filepath.Join(aso, "api", group, "v*", snake+"_types_gen.go")) // The pattern is well formed.
		if len(sources) == 0 {
			return fmt.Errorf("ASO has no types for %s", match[0])
		}
		for _, source := range sources {
			dir := filepath.Dir(source)
			root, err := asoSchema(kind, dir, filepath.Join(aso, "pkg/genruntime"))
			if err != nil {
				return fmt.Errorf("reading %s: %w", source, err)
			}
			files[fmt.Sprintf("%s.%s.azure.com.%s.json", kind, group, filepath.Base(dir))] = append(root, '\n')
		}
	}
	return nil
}

// asoModules asks test/upstream, which builds CAPZ's manager and so has ASO at the version that CAPZ uses.
func asoModules() (aso, capz string, err error) {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", "", fmt.Errorf("locating this module: %w", err)
	}
	var dirs []string
	for _, path := range []string{"github.com/Azure/azure-service-operator/v2", "sigs.k8s.io/cluster-api-provider-azure"} {
		out, err := exec.Command("go", "-C", filepath.Join(strings.TrimSpace(string(root)), "test/upstream"), "mod", "download", "-json", path).Output()
		if err != nil {
			return "", "", fmt.Errorf("locating %s: %w", path, err)
		}
		var module struct{ Dir string }
		if err := json.Unmarshal(out, &module); err != nil {
			return "", "", err
		}
		dirs = append(dirs, module.Dir)
	}
	return dirs[0], dirs[1], nil
}

func asoSchema(kind, api, genruntime string) ([]byte, error) {
	types := goTypes{}
	err := errors.Join(types.read("", api), types.read("genruntime.", genruntime), types.read("core.", filepath.Join(genruntime, "core")))
	if err != nil {
		return nil, err
	}
	spec, err := types.schema(ast.NewIdent(kind+"_Spec"), nil)
	if err != nil {
		return nil, err
	}
	text := apiextensionsv1.JSONSchemaProps{Type: "string"}
	return json.Marshal(apiextensionsv1.JSONSchemaProps{Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{
		"apiVersion": text, "kind": text, "metadata": anyObject(), "spec": spec, "status": anyObject(),
	}})
}

func anyObject() apiextensionsv1.JSONSchemaProps {
	return apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)}
}

// goTypes holds type declarations by the names that an API package calls them.
type goTypes map[string]*ast.GenDecl

func (t goTypes) read(qualifier, dir string) error {
	paths, _ := filepath.Glob(filepath.Join(dir, "*.go")) // The pattern is well formed.
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") || strings.HasSuffix(path, "deepcopy.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, declaration := range file.Decls {
			if d, ok := declaration.(*ast.GenDecl); ok && d.Tok == token.TYPE {
				t[qualifier+typeSpec(d).Name.Name] = d
			}
		}
	}
	return nil
}

func typeSpec(d *ast.GenDecl) *ast.TypeSpec {
	spec, _ := d.Specs[0].(*ast.TypeSpec)
	return spec
}

// schema describes a type, with the limits that the markers of a comment set.
func (t goTypes) schema(expression ast.Expr, doc *ast.CommentGroup) (s apiextensionsv1.JSONSchemaProps, err error) {
	switch e := expression.(type) {
	case *ast.StarExpr:
		return t.schema(e.X, doc)
	case *ast.SelectorExpr:
		s, err = t.named(fmt.Sprintf("%s.%s", e.X, e.Sel))
	case *ast.Ident:
		s, err = t.named(e.Name)
	case *ast.StructType:
		s, err = t.object(e)
	case *ast.ArrayType:
		var item apiextensionsv1.JSONSchemaProps
		item, err = t.schema(e.Elt, nil)
		s.Type, s.Items = "array", &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &item}
	case *ast.MapType:
		var value apiextensionsv1.JSONSchemaProps
		value, err = t.schema(e.Value, nil)
		s.Type, s.AdditionalProperties = "object", &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: &value}
	default:
		err = fmt.Errorf("no schema for a %T", e)
	}
	if err != nil {
		return s, err
	}
	return s, applyMarkers(&s, doc)
}

func (t goTypes) named(name string) (apiextensionsv1.JSONSchemaProps, error) {
	if basic := map[string]string{"string": "string", "bool": "boolean", "int": "integer", "float64": "number"}[name]; basic != "" {
		return apiextensionsv1.JSONSchemaProps{Type: basic}, nil
	}
	if name == "v1.JSON" {
		return apiextensionsv1.JSONSchemaProps{XPreserveUnknownFields: ptr.To(true)}, nil
	}
	if t[name] == nil {
		return apiextensionsv1.JSONSchemaProps{}, fmt.Errorf("the type %s is not declared", name)
	}
	return t.schema(typeSpec(t[name]).Type, t[name].Doc)
}

func (t goTypes) object(e *ast.StructType) (apiextensionsv1.JSONSchemaProps, error) {
	s := apiextensionsv1.JSONSchemaProps{Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{}}
	for _, field := range e.Fields.List {
		if field.Tag == nil || len(field.Names) == 0 {
			return s, fmt.Errorf("a field of type %v has no JSON name", field.Type)
		}
		name, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
		child, err := t.schema(field.Type, field.Doc)
		if err != nil {
			return s, err
		}
		s.Properties[name] = child
		if strings.Contains(field.Doc.Text(), markerPrefix+"Required") {
			s.Required = append(s.Required, name)
		}
	}
	return s, nil
}

const markerPrefix = "+kubebuilder:validation:"

// applyMarkers relies on ASO writing each value as JSON, but for the braces of a list, and on each marker being
// named after its keyword.
func applyMarkers(s *apiextensionsv1.JSONSchemaProps, doc *ast.CommentGroup) error {
	for line := range strings.Lines(doc.Text()) {
		marker, isMarker := strings.CutPrefix(strings.TrimSpace(line), markerPrefix)
		keyword, value, hasValue := strings.Cut(marker, "=")
		if !isMarker || !hasValue {
			continue
		}
		if keyword == "Enum" {
			value = "[" + strings.Trim(value, "{}") + "]"
		}
		if err := json.Unmarshal([]byte("{"+strconv.Quote(keyword)+":"+value+"}"), s); err != nil {
			return fmt.Errorf("the marker %s: %w", marker, err)
		}
	}
	return nil
}
