package schema

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// nearMisses returns values around the limits of a schema, and of other types.
func nearMisses(s *structural.Structural, random *rand.Rand, depth int) []any {
	values := []any{nil, "", "a", "A b", "é", true, int64(0), int64(-1), int64(1) << 40, 1.5, []any{}, map[string]any{}, map[string]any{"other": "a"}}
	if v := s.ValueValidation; v != nil {
		for _, allowed := range v.Enum {
			values = append(values, allowed.Object)
		}
		for step := int64(-1); step <= 1; step++ {
			for _, n := range slices.DeleteFunc([]*float64{v.Minimum, v.Maximum}, func(n *float64) bool { return n == nil }) {
				values = append(values, int64(*n)+step)
			}
			for _, n := range slices.DeleteFunc([]*int64{v.MinLength, v.MaxLength}, func(n *int64) bool { return n == nil || *n < 1 }) {
				values = append(values, strings.Repeat("é", int(*n+step)), strings.Repeat("a", int(*n+step)))
			}
		}
	}
	pick := func(s *structural.Structural) any {
		choices, o := nearMisses(s, random, depth-1), lazyOutline(s)()
		if good := slices.DeleteFunc(slices.Clone(choices), func(v any) bool { return !o.accepts(v) }); len(good) > 0 && random.IntN(4) > 0 {
			choices = good
		}
		return choices[random.IntN(len(choices))]
	}
	if s.Items != nil && depth > 0 {
		values = append(values, []any{pick(s.Items)}, slices.Repeat([]any{pick(s.Items)}, 101))
	}
	if len(s.Properties) > 0 && depth > 0 {
		fields := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
			if required := s.ValueValidation != nil && slices.Contains(s.ValueValidation.Required, name); required != (random.IntN(8) == 0) {
				fields[name] = pick(new(s.Properties[name]))
			}
		}
		values = append(values, fields)
	}
	return values
}

func TestWhatIsPlainlyValidIsValid(t *testing.T) {
	random, accepted := rand.New(rand.NewPCG(2, 1)), 0
	var visit func(s *structural.Structural, at string)
	visit = func(s *structural.Structural, at string) {
		o := lazyOutline(s)()
		validator := newValidator(s.ToKubeOpenAPI(), "")
		for _, value := range nearMisses(s, random, 2) {
			if !o.accepts(value) {
				continue
			}
			accepted++
			if errs := validator.Validate(value).Errors; len(errs)+len(unknownFields(s, s, value, nil)) > 0 {
				t.Errorf("%s takes %.200s for valid: %v", at, fmt.Sprint(value), errs)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
			visit(new(s.Properties[name]), at+"."+name)
		}
		if s.Items != nil {
			visit(s.Items, at+"[]")
		}
	}
	for _, k := range Kinds() {
		for _, version := range k.Versions() {
			visit(builtin[k.ID][version]().whole, k.ID+"/"+version)
		}
	}
	if accepted < 10_000 {
		t.Errorf("only %d values were accepted, which proves little", accepted)
	}
}

// withRepeats returns a value that has every field of a schema, and the same entry twice in each list.
func withRepeats(s *structural.Structural) any {
	if s.Items != nil {
		return slices.Repeat([]any{withRepeats(s.Items)}, 2)
	}
	if s.Type != "object" {
		return "a"
	}
	fields := map[string]any{}
	for name := range s.Properties {
		fields[name] = withRepeats(new(s.Properties[name]))
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil {
		fields["any"] = withRepeats(s.AdditionalProperties.Structural)
	}
	return fields
}

func TestTheKeyedListsOfASchemaAreAllThatCanRepeat(t *testing.T) {
	found := 0
	for _, k := range Kinds() {
		for _, version := range k.Versions() {
			definition := builtin[k.ID][version]()
			object := withRepeats(definition.whole).(map[string]any)
			want := duplicates(definition.whole, object)
			if got := duplicates(definition.keyedLists(), object); len(got) != len(want) {
				t.Errorf("%s/%s: %d repeats are found, of %d", k.ID, version, len(got), len(want))
			}
			found += len(want)
		}
	}
	if found < 100 {
		t.Errorf("only %d repeats were found, which proves little", found)
	}
}
