package engine

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
)

// Fill is a value for a field that is absent, null or "". With Append, it is an item for a list that lacks it.
type Fill struct {
	Rule   string         `json:"-"`
	Path   fieldpath.Path `json:"path"`
	Value  any            `json:"value"`
	Append bool           `json:"-"`
}

// Apply changes a decoded object, and reports whether the path leads anywhere in it.
func (f Fill) Apply(content map[string]any) bool {
	if f.Append {
		return f.Path.Append(content, runtime.DeepCopyJSONValue(f.Value))
	}
	return f.Path.Set(content, runtime.DeepCopyJSONValue(f.Value))
}

// Same reports whether two fills do the same, whichever rules they come from.
func (f Fill) Same(other Fill) bool {
	return f.Append == other.Append && slices.Equal(f.Path, other.Path) && reflect.DeepEqual(f.Value, other.Value)
}

// rivals reports whether only one of two fills can be had. Different items of one list are no rivals.
func (f Fill) rivals(other Fill) bool {
	if f.Append && other.Append && fieldpath.ItemID(f.Value) != fieldpath.ItemID(other.Value) {
		return false
	}
	return (other.Path.HasPrefix(f.Path) || f.Path.HasPrefix(other.Path)) && !f.Same(other)
}

func (f Fill) neededBy(o *graph.Object) bool {
	value, _ := o.Get(f.Path...)
	if f.Append {
		return !o.Unknown(f.Path) && fieldpath.IndexOf(fieldpath.List(value), f.Value) < 0
	}
	return !o.Unknown(f.Path) && (value == nil || value == "")
}

func mayFill(rule *policy.Rule) bool {
	fills, _ := rule.Patches()
	return fills && rule.RunsOn(policy.Create)
}

// Fills returns the values that the findings would set in the object: the same for the webhook, `check` and `fix`.
// Where two rules give one field different values, neither is used, and the error names both.
func (r Result) Fills(o *graph.Object) (agreed []Fill, errs []RuleError) {
	var fills []Fill
	for _, f := range r.Findings {
		for _, fill := range f.Fill {
			switch {
			case f.Object.Key != o.Key || !fill.neededBy(o):
			case fill.Apply(o.Map()):
				fills = append(fills, fill)
			default:
				errs = append(errs, RuleError{Rule: fill.Rule, Object: o, Err: fmt.Errorf("it cannot fill %s: a fill makes no list item, "+
					"and replaces no value on its way. `append` adds an item to a list", fill.Path)})
			}
		}
	}
	for i, fill := range fills {
		if rival := slices.IndexFunc(fills, fill.rivals); rival > i {
			errs = append(errs, RuleError{Rule: fill.Rule, Object: o, Err: fmt.Errorf(
				"rules %s and %s fill %s with different values", fill.Rule, fills[rival].Rule, fill.Path)})
		} else if rival < 0 && !slices.ContainsFunc(agreed, fill.Same) {
			agreed = append(agreed, fill)
		}
	}
	return agreed, errs
}
