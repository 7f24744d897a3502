package schema

import (
	"context"
	"maps"
	"slices"
	"sync"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// celBranch is a part of a schema that holds CEL rules. Each is compiled only once an object has a value there.
type celBranch struct {
	keys      []string
	validator func() *cel.Validator
}

// celBranches follows plain fields down to those that have rules of their own, or in their items.
func celBranches(s *structural.Structural, keys []string) (branches []celBranch) {
	if len(s.XValidations) > 0 || len(s.Properties) == 0 && holdsRules(s) {
		return []celBranch{{keys, sync.OnceValue(func() *cel.Validator { return cel.NewValidator(s, len(keys) == 0, celconfig.PerCallLimit) })}}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		branches = append(branches, celBranches(new(s.Properties[name]), slices.Concat(keys, []string{name}))...)
	}
	return branches
}

func holdsRules(s *structural.Structural) bool {
	if s == nil {
		return false
	}
	for _, child := range s.Properties {
		if holdsRules(&child) {
			return true
		}
	}
	return len(s.XValidations) > 0 || holdsRules(s.Items) || s.AdditionalProperties != nil && holdsRules(s.AdditionalProperties.Structural)
}

func (c *CRDs) celBranches(k *Kind, version string) []celBranch {
	if served, _ := c.of(k); served[version] != nil {
		return served[version]().cel()
	}
	return nil
}

// HasRules reports whether a version of a kind has CEL rules.
func (c *CRDs) HasRules(k *Kind, version string) bool { return len(c.celBranches(k, version)) > 0 }

// CheckRules evaluates the CEL rules of an object that fits its schema and holds no null. With an old object, which may
// be nil, transition rules run too.
func (c *CRDs) CheckRules(ctx context.Context, k *Kind, version string, obj, old map[string]any) (errs field.ErrorList) {
	for _, branch := range c.celBranches(k, version) {
		value := fieldpath.At(obj, branch.keys...)
		if value == nil {
			continue
		}
		var path *field.Path
		for _, key := range branch.keys {
			path = path.Child(key)
		}
		var before any
		if old != nil {
			before = fieldpath.At(old, branch.keys...)
		}
		found, _ := branch.validator().Validate(ctx, path, nil, value, before, celconfig.RuntimeCELCostBudget)
		errs = append(errs, found...)
	}
	return errs
}
