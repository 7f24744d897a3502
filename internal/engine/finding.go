package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/internal/suggest"
)

// Stage says how much of the world is in view.
type Stage int

const (
	// Admission sees one request: others may follow, or be changing in the same apply.
	Admission Stage = iota
	// Check sees all the files of a change, but not what is installed by other means.
	Check
	// Complete sees everything.
	Complete
)

// action is the table from basis to verdict.
func (stage Stage) action(b policy.Basis) settings.Action {
	if b == policy.Certain || b == policy.Related && stage >= Check || b == policy.Absent && stage == Complete {
		return settings.Deny
	}
	return settings.Warn
}

// Finding is one mistake in one object.
type Finding struct {
	Rule         string
	Action       settings.Action
	Basis        policy.Basis
	Object       *graph.Object
	Path         fieldpath.Path
	Message, Fix string
	// Key tells the finding from the rule's others on the object, across versions of it.
	Key string
	// Fill sets fields that are empty, at admission and in files. Rewrite changes files only.
	Fill    []Fill
	Rewrite []Edit
	// Awaits marks a finding that an object later in the same apply could take away.
	Awaits bool
	// WouldDeny marks a warning that only warn mode keeps from being a denial.
	WouldDeny bool
	// Strict findings are not turned into warnings by the markers of a move or a restore.
	Strict bool
	// CrossObject findings rest on other objects too, and so on how fresh the graph is.
	CrossObject bool
	// Exception is the reason for which the settings let the finding pass.
	Exception string

	// cluster tells apart the findings that an object gets from each of several clusters that share it.
	cluster string
	// neverOld marks a finding that says nothing of the state in which it was made.
	neverOld bool
	// cause is a field of another object, from which a finding follows.
	cause cause
}

type cause struct {
	Kind string         `json:"kind"`
	Path fieldpath.Path `json:"path"`
}

// Fill is a value for a field that is absent, null or "".
type Fill struct {
	Rule  string         `json:"-"`
	Path  fieldpath.Path `json:"path"`
	Value any            `json:"value"`
}

// Edit is an RFC 6902 operation.
type Edit struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	From  string `json:"from,omitempty"`
	Value any    `json:"value"`
}

// RuleError is a rule that gave no answer.
type RuleError struct {
	Rule   string
	Object *graph.Object
	Err    error
	// Deny is set where the webhook must refuse the request for it: a strict rule failed on what the request answers for.
	Deny bool
}

func (e RuleError) Error() string {
	return fmt.Sprintf("rule %s failed on %s: %v", e.Rule, e.Object.Key, e.Err)
}

func (e RuleError) late() bool { return errors.Is(e.Err, errDeadline) }

// repeats reports whether two failures are the same.
func (e RuleError) repeats(other RuleError) bool {
	return e.Rule == other.Rule && e.Object.Key == other.Object.Key && (e.late() && other.late() || e.Err.Error() == other.Err.Error())
}

// Result is what the rules say of an object or a request.
type Result struct {
	// Findings has denials first.
	Findings []Finding
	// Excepted holds the findings that an exception lets pass. Only the audit reports them.
	Excepted []Finding
	Errors   []RuleError
	// AwaitsUse says that a template would have been judged further, had anything but a class used it.
	AwaitsUse bool
}

// Denied reports whether a finding or an error refuses the request.
func (r Result) Denied() bool {
	return len(r.Findings) > 0 && r.Findings[0].Action == settings.Deny ||
		slices.ContainsFunc(r.Errors, func(e RuleError) bool { return e.Deny })
}

// Fills returns the values that the findings would set in the object. Where two rules give one
// field different values, neither is used, and the error names both.
func (r Result) Fills(o *graph.Object) ([]Fill, []RuleError) {
	var fills []Fill
	for _, f := range r.Findings {
		for _, fill := range f.Fill {
			if value, _ := o.Get(fill.Path...); f.Object.Key == o.Key && (value == nil || value == "") && !o.Unknown(fill.Path) {
				fills = append(fills, fill)
			}
		}
	}
	var agreed []Fill
	var errs []RuleError
	for i, fill := range fills {
		same := func(other Fill) bool {
			return slices.Equal(other.Path, fill.Path) && reflect.DeepEqual(other.Value, fill.Value)
		}
		rival := slices.IndexFunc(fills, func(other Fill) bool {
			return (other.Path.HasPrefix(fill.Path) || fill.Path.HasPrefix(other.Path)) && !same(other)
		})
		if rival > i {
			errs = append(errs, RuleError{Rule: fill.Rule, Object: o, Err: fmt.Errorf(
				"rules %s and %s fill %s with different values", fill.Rule, fills[rival].Rule, fill.Path)})
		} else if rival < 0 && !slices.ContainsFunc(agreed, same) {
			agreed = append(agreed, fill)
		}
	}
	return agreed, errs
}

// identity is what makes two findings the same.
type identity struct {
	rule         string
	object       graph.Key
	key, cluster string
}

func (f Finding) identity() identity { return identity{f.Rule, f.Object.Key, f.Key, f.cluster} }

func compareFindings(a, b Finding) int {
	return cmp.Or(cmp.Compare(a.Action, b.Action), a.Object.Compare(b.Object.Key), cmp.Compare(a.Rule, b.Rule),
		cmp.Compare(a.Key, b.Key), cmp.Compare(a.Path.String(), b.Path.String()))
}

// decodeFindings reads the value of a rule's `findings`.
func decodeFindings(r *policy.Rule, o *graph.Object, value ast.Value) ([]Finding, error) {
	if set, ok := value.(ast.Set); ok && set.Len() == 0 {
		return nil, nil
	}
	items, ok := regovalue.ToGo(value).([]any)
	if !ok {
		return nil, errors.New("findings must be a set: write `findings contains {...} if ...`")
	}
	findings := make([]Finding, len(items))
	for i, item := range items {
		findings[i] = Finding{Rule: r.ID, Basis: r.Basis, Fix: r.Fix, Object: o, CrossObject: r.Reads.Parts.CrossObject()}
		if err := findings[i].decode(item); err != nil {
			return nil, err
		}
	}
	return findings, nil
}

func (f *Finding) decode(item any) error {
	fields, ok := item.(map[string]any)
	if !ok {
		return errors.New(`a finding must be an object, such as {"message": "..."}`)
	}
	var key any
	targets := map[string]any{
		"message": &f.Message, "fix": &f.Fix, "basis": &f.Basis, "key": &key, "path": &f.Path, "fill": &f.Fill, "rewrite": &f.Rewrite,
		"awaits": &f.Awaits, "cause": &f.cause,
	}
	for name, value := range fields {
		if targets[name] == nil {
			return fmt.Errorf("a finding has no field %q%s", name, suggest.HintOrList(name, slices.Sorted(maps.Keys(targets))))
		}
		data, _ := json.Marshal(value)
		if err := json.Unmarshal(data, targets[name]); err != nil {
			return fmt.Errorf("the %s of a finding has the wrong form: %s", name, data)
		}
	}
	switch {
	case f.Message == "":
		return errors.New("a finding needs a message")
	case f.Basis.Check() != nil:
		return f.Basis.Check()
	case len(f.Fill) > 0 && len(f.Rewrite) > 0:
		return errors.New("a finding may carry a fill or a rewrite, not both")
	}
	if f.Key = f.Message; key != nil {
		f.Key = fmt.Sprint(key)
	}
	errs := []error{normalise(f.Path), normalise(f.cause.Path)}
	for i := range f.Fill {
		f.Fill[i].Rule = f.Rule
		if errs = append(errs, normalise(f.Fill[i].Path)); len(f.Fill[i].Path) == 0 || f.Fill[i].Value == nil {
			return errors.New("a fill needs a path and a value")
		}
	}
	return errors.Join(errs...)
}

// normalise gives list positions the type that a path has for them.
func normalise(path fieldpath.Path) error {
	for i, segment := range path {
		switch s := segment.(type) {
		case string:
		case int64:
			path[i] = int(s)
		default:
			return fmt.Errorf("a path holds keys and list positions, not %v", segment)
		}
	}
	return nil
}
