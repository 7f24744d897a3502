package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/suggest"
)

// checkReferences finds where the named modules refer to what no rule and no data defines. To Rego that is
// merely undefined, so an allow-list would admit everything.
func checkReferences(compiler *ast.Compiler, names []string, data map[string]any) error {
	var mocked []ast.Ref
	var references []*ast.Term
	for _, name := range names {
		for _, definition := range compiler.Modules[name].Rules {
			ast.WalkWiths(definition, func(with *ast.With) bool {
				if ref, ok := with.Target.Value.(ast.Ref); ok {
					mocked = append(mocked, ref)
				}
				return false
			})
			ast.WalkTerms(definition, func(term *ast.Term) bool {
				if ref, ok := term.Value.(ast.Ref); ok && ref.HasPrefix(ast.DefaultRootRef) {
					references = append(references, &ast.Term{Value: ref, Location: firstLocation(term, definition)})
				}
				return false
			})
		}
	}
	var errs []error
	for _, term := range references {
		ref := term.Value.(ast.Ref)
		if len(compiler.GetRulesDynamicWithOpts(ref, ast.RulesOptions{IncludeHiddenModules: true})) > 0 || slices.ContainsFunc(mocked, ref.HasPrefix) {
			continue
		}
		if fault := missingPart(ref, compiler.RuleTree.Child(ast.DefaultRootDocument.Value), data); fault != "" {
			errs = append(errs, errorAt(term.Location, "%s", fault))
		}
	}
	return errors.Join(slices.CompactFunc(errs, func(a, b error) bool { return a.Error() == b.Error() })...)
}

// firstLocation is for a term that the compiler has made, which may have none.
func firstLocation(term *ast.Term, definition *ast.Rule) *ast.Location {
	if term.Location != nil {
		return term.Location
	}
	return definition.Location
}

// missingPart follows a reference through the rules and the data, as far as it is written out.
func missingPart(ref ast.Ref, rules *ast.TreeNode, data map[string]any) string {
	var value any = data
	for i, term := range ref[1:] {
		fields, isMap := value.(map[string]any)
		key, isKey := term.Value.(ast.String)
		if !isKey || value != nil && !isMap {
			return ""
		}
		known := slices.Collect(maps.Keys(fields))
		if rules != nil {
			for name := range rules.Children {
				known = append(known, segment(ast.NewTerm(name)))
			}
			rules = rules.Children[key]
		}
		if slices.Sort(known); !slices.Contains(known, string(key)) {
			return fmt.Sprintf("%s does not exist%s", ref[:i+2], hintForData(string(key), known, data))
		}
		value = fields[string(key)]
	}
	return ""
}

// hintForData knows that a data file in a subfolder lies under that folder's name.
func hintForData(key string, known []string, data map[string]any) string {
	var elsewhere []string
	fieldpath.Walk(data, func(path fieldpath.Path, _ any) {
		if i := slices.Index(path, any(key)); i >= 0 && path[0] != "facts" {
			elsewhere = append(elsewhere, fieldpath.Path{"data"}.Child(path[:i+1]...).String())
		}
	})
	if len(elsewhere) > 0 {
		return ": did you mean " + slices.Min(elsewhere) + "?"
	}
	return suggest.Hint(key, known)
}

// checkOverlap finds a rule that the data would hide.
func checkOverlap(compiler *ast.Compiler, data map[string]any) error {
	conflicts := ast.CheckPathConflicts(compiler, func(keys []string) (bool, error) {
		var value any = data
		for _, key := range keys {
			fields, isMap := value.(map[string]any)
			if !isMap {
				return true, nil
			}
			if value = fields[key]; value == nil {
				return false, nil
			}
		}
		return true, nil
	})
	if len(conflicts) == 0 {
		return nil
	}
	return Explain(conflicts)
}
