package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/types"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/suggest"
)

// verify runs every check of the compiler, with each rule's code held against the shape of its input.
func verify(rules []*Rule, modules map[string]*ast.Module, strict bool) error {
	var errs []error
	for _, r := range rules {
		input := inputSchema(r, modules)
		if len(r.Embedded) == 0 {
			delete(fieldpath.Map(input, "properties"), "holder")
		}
		var definition any = input
		block := packageAnnotations(modules[r.File])
		block.Schemas = append(block.Schemas, &ast.SchemaAnnotation{Path: ast.InputRootRef, Definition: &definition})
		ast.WalkTerms(modules[r.File], func(term *ast.Term) bool {
			errs = append(errs, checkLiteralBasis(term))
			if call, ok := term.Value.(ast.Call); ok {
				errs = append(errs, checkLookup(call, input))
			}
			return false
		})
	}
	checker := ast.NewCompiler().SetErrorLimit(0).WithStrict(strict).WithCapabilities(Sandbox()).
		WithUseTypeCheckAnnotations(true).WithSchemas(ast.NewSchemaSet()).WithOnlyStagesUpTo(ast.StageCheckDeprecatedBuiltins)
	checker.Compile(modules)
	if faults := slices.DeleteFunc(checker.Errors, comparesWithNull); len(faults) > 0 {
		errs = append(errs, Explain(faults))
	}
	return errors.Join(errs...)
}

// comparesWithNull recognises what the schemas rule out, and the input does not: any field may be unknown.
func comparesWithNull(e *ast.Error) bool {
	detail, ok := e.Details.(*ast.UnificationErrDetail)
	return ok && (detail.Left == types.Nl || detail.Right == types.Nl)
}

// checkLiteralBasis finds a misspelt basis in a finding that is written out.
func checkLiteralBasis(term *ast.Term) error {
	finding, ok := term.Value.(ast.Object)
	if !ok || finding.Get(ast.StringTerm("message")) == nil {
		return nil
	}
	if basis := finding.Get(ast.StringTerm("basis")); basis != nil && segment(basis) != "" && Basis(segment(basis)).Check() != nil {
		return errorAt(basis.Location, "%v", Basis(segment(basis)).Check())
	}
	return nil
}

// checkLookup finds a misspelt field in object.get(input..., path, ...) or lib.field, where the
// type checker sees only a string, and a misspelling would pass for an absent field.
func checkLookup(call ast.Call, input map[string]any) error {
	if name := call[0].String(); name != "object.get" && name != "lib.field" || len(call) < 3 {
		return nil
	}
	ref, ok := call[1].Value.(ast.Ref)
	if !ok || !ref.HasPrefix(ast.InputRootRef) {
		return nil
	}
	path := slices.Clone(ref[1:])
	if keys, isList := call[2].Value.(*ast.Array); isList {
		keys.Foreach(func(key *ast.Term) { path = append(path, key) })
	} else {
		path = append(path, call[2])
	}
	node := input
	for i, key := range path {
		properties, field := fieldpath.Map(node, "properties"), segment(key)
		if properties != nil && field != "" && properties[field] == nil && i >= len(ref)-1 {
			return errorAt(key.Location, "%s", noSuchField(ast.InputRootRef.Concat(path[:i+1]), field, slices.Sorted(maps.Keys(properties))))
		}
		if node = fieldpath.Map(node, "items"); node == nil {
			node = fieldpath.Map(properties, field)
		}
	}
	return nil
}

func noSuchField(ref ast.Ref, field string, known []string) string {
	return fmt.Sprintf("%s: there is no field %q%s", ref, field, suggest.HintOrList(field, known))
}

func closed(properties map[string]any) map[string]any {
	return map[string]any{"type": "object", "properties": properties, "additionalProperties": false}
}

func inputSchema(r *Rule, modules map[string]*ast.Module) map[string]any {
	open := map[string]any{}
	mentioned := map[string]bool{} // only these kinds' schemas are worth decoding
	for _, module := range modules {
		if module.Package.Path.Equal(r.path) {
			ast.WalkTerms(module, func(t *ast.Term) bool { mentioned[segment(t)] = true; return false })
		}
	}
	cluster := map[string]any{}
	for _, kind := range schema.Kinds() {
		if kind.Apart() { // a rule that looked for one there would never find it
			continue
		}
		cluster[kind.ID] = open
		if mentioned[kind.ID] {
			cluster[kind.ID] = map[string]any{"type": "array", "items": schema.JSONSchema(kind)}
		}
	}
	params := open
	if r.Params != nil {
		declared := map[string]any{}
		for name := range r.Params {
			declared[name] = open
		}
		params = closed(declared)
	}
	object := schema.JSONSchema(r.JudgedKinds()...)
	if len(r.Embedded) > 0 { // ASO's schemas are not built in
		object = open
	}
	return closed(map[string]any{
		"holder": open, "fleet": open,
		"object": object, "cluster": closed(cluster), "params": params,
		"request":   closed(map[string]any{"operation": open, "user": open, "groups": open, "neighbour": open, "oldObject": object}),
		"namespace": closed(map[string]any{"name": open, "labels": open, "terminating": open}),
		"groups":    open, "addons": open, "nearMisses": open, "schemaErrors": open, "topology": open, "azure": open, "upstream": open,
		"resourceErrors": open, "strayAddons": open,
	})
}

// Explain rewords the compiler's errors as one line each.
func Explain(err error) error {
	var compileErrors ast.Errors
	if !errors.As(err, &compileErrors) {
		return err
	}
	var errs []error
	for _, e := range compileErrors {
		message := e.Message
		if name, ok := strings.CutPrefix(message, "undefined function "); ok && ast.BuiltinMap[name] != nil {
			message = name + " is not allowed: rules have no network, files, clock or randomness"
		}
		if detail, ok := e.Details.(*ast.RefErrInvalidDetail); ok && len(detail.OneOf) > 0 {
			var known []string
			for _, value := range detail.OneOf {
				known = append(known, segment(ast.NewTerm(value)))
			}
			message = noSuchField(detail.Ref, segment(detail.Ref[detail.Pos]), known)
		} else if _, ok := e.Details.(*ast.ParserErrorDetail); !ok && e.Details != nil {
			message += " (" + strings.Join(strings.Fields(strings.Join(e.Details.Lines(), "; ")), " ") + ")"
		}
		if e.Location == nil {
			errs = append(errs, errors.New(message))
		} else if !slices.ContainsFunc(errs, func(seen error) bool { return seen.Error() == errorAt(e.Location, "%s", message).Error() }) {
			errs = append(errs, errorAt(e.Location, "%s", message))
		}
	}
	return errors.Join(errs...)
}
