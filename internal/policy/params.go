package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/suggest"
)

// CheckParam holds a param against its schema. A rule that declares none accepts those that its code reads.
func (r *Rule) CheckParam(name string, value any) error {
	if declared, ok := r.Params[name]; ok {
		if value == nil {
			return errors.New("has no value")
		}
		if result := validate.NewSchemaValidator(&declared, nil, name, strfmt.Default).Validate(value); !result.IsValid() {
			return errors.New(strings.ReplaceAll(result.Errors[0].Error(), " in body", ""))
		}
		return nil
	}
	known := slices.Sorted(maps.Keys(r.Params))
	if r.Params == nil {
		if known = r.Reads.params; r.Reads.anyParam || slices.Contains(known, name) {
			return nil
		}
	}
	return fmt.Errorf("rule %s has no param %q%s", r.ID, name, suggest.HintOrList(name, known))
}

// takeRequired lists the params that have `required: true`, and takes that out: in a JSON schema the key is for a list of fields.
func takeRequired(custom map[string]any) (names []string) {
	params := fieldpath.Map(custom, "params")
	for _, name := range slices.Sorted(maps.Keys(params)) {
		required, isFlag := fieldpath.At(params, name, "required").(bool)
		if isFlag {
			delete(fieldpath.Map(params, name), "required")
		}
		if required {
			names = append(names, name)
		}
	}
	return names
}

// WithDefaults returns input.params: the settings, over the defaults of the rule's schemas.
func (r *Rule) WithDefaults(configured map[string]any) map[string]any {
	params := maps.Clone(configured)
	for name, declared := range r.Params {
		if _, set := params[name]; !set && declared.Default != nil {
			if params == nil {
				params = map[string]any{}
			}
			params[name] = declared.Default
		}
	}
	return params
}
