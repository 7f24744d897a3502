package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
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
	// Fill sets fields that are empty and adds to lists, at admission and in files. Rewrite changes files only.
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
	// Exceptions are those that let the finding pass, and Exception is the reason of the first.
	Exceptions []*settings.Exception
	Exception  string
	// Link is the page of the rule's owners. Help tells the reader of a denial about exceptions.
	Link, Help string

	// cluster tells apart the findings that an object gets from each of several clusters that share it.
	cluster string
	// embeddedKind and embeddedName are those of the ASO resource inside Object that it is about.
	embeddedKind, embeddedName string
	// neverOld marks a finding that says nothing of the state in which it was made.
	neverOld bool
	// cause is a field of another object, from which a finding follows.
	cause cause
}

type cause struct {
	Kind string         `json:"kind"`
	Path fieldpath.Path `json:"path"`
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
	// Old is set where the rule failed in the same way before the change.
	Old bool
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
	// Excepted holds the findings that an exception lets pass.
	Excepted []Finding
	// Old holds, for Compare, the findings that were there before the change.
	Old    []Finding
	Errors []RuleError
	// AwaitsUse says that a template would have been judged further, had anything but a class used it.
	AwaitsUse bool
}

// Denied reports whether a finding or an error refuses the request.
func (r Result) Denied() bool {
	return len(r.Findings) > 0 && r.Findings[0].Action == settings.Deny ||
		slices.ContainsFunc(r.Errors, func(e RuleError) bool { return e.Deny })
}

// identity is what makes two findings the same.
type identity struct {
	rule   string
	object graph.Key
	key    string
}

func (f Finding) identity() identity { return identity{f.Rule, f.Object.Key, f.Key} }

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
	var appends []Fill
	targets := map[string]any{
		"message": &f.Message, "fix": &f.Fix, "basis": &f.Basis, "key": &key, "path": &f.Path, "fill": &f.Fill, "rewrite": &f.Rewrite,
		"append": &appends, "awaits": &f.Awaits, "cause": &f.cause,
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
	for _, item := range appends {
		item.Append = true
		f.Fill = append(f.Fill, item)
	}
	switch {
	case f.Message == "":
		return errors.New("a finding needs a message")
	case f.Basis.Check() != nil:
		return f.Basis.Check()
	case len(f.Fill) > 0 && len(f.Rewrite) > 0:
		return errors.New("a finding may carry a rewrite, or else a fill and an append")
	}
	if f.Key = f.Message; key != nil {
		f.Key = fmt.Sprint(key)
	}
	errs := []error{normalise(f.Path), normalise(f.cause.Path)}
	for i := range f.Fill {
		f.Fill[i].Rule = f.Rule
		if errs = append(errs, normalise(f.Fill[i].Path)); len(f.Fill[i].Path) == 0 || f.Fill[i].Value == nil {
			return errors.New("a fill or an append needs a path and a value")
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
