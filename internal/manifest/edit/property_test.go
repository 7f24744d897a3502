package edit

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
)

// styler writes random values in random styles, and notes which path each line belongs to.
type styler struct {
	*rand.Rand
	step, listStep string
	lines          []string
	owners         []fieldpath.Path
}

func pick[T any](r *rand.Rand, items ...T) T { return items[r.IntN(len(items))] }

func (s *styler) value(depth int) any {
	switch n := s.IntN(5); {
	case depth > 0 && n < 2:
		object := map[string]any{}
		for range s.IntN(4) {
			object[pick(s.Rand, "a", "b", "c/d", "é", "on", "7")] = s.value(depth - 1)
		}
		return object
	case depth > 0 && n == 2:
		list := []any{}
		for range s.IntN(4) {
			list = append(list, s.value(depth-1))
		}
		return list
	}
	return pick[any](s.Rand, nil, true, 42, 1.5, "", "word", "two words", "no", "1.30", "it's", "a: b # c", "😀, [x]", "one\n# two\n")
}

func (s *styler) flow(value any) string {
	var entries []string
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			entries = append(entries, s.flow(key)+": "+s.flow(value[key]))
		}
		return "{" + strings.Join(entries, ", ") + pick(s.Rand, "}", " }")
	case []any:
		for _, item := range value {
			entries = append(entries, s.flow(item))
		}
		return "[" + strings.Join(entries, pick(s.Rand, ", ", " , ")) + "]"
	case string:
		if slices.Contains([]string{"a", "b", "é", "c/d", "word", "two words"}, value) && s.IntN(3) > 0 {
			return value
		}
		if !strings.Contains(value, "\n") && s.IntN(2) == 0 {
			return "'" + strings.ReplaceAll(value, "'", "''") + "'"
		}
		return strconv.Quote(value)
	case nil:
		return pick(s.Rand, "null", "~")
	}
	return fmt.Sprint(value)
}

func (s *styler) line(p fieldpath.Path, text string) {
	s.lines, s.owners = append(s.lines, text), append(s.owners, p)
}

func (s *styler) comment() string { return pick(s.Rand, "", "", "  # note: {x}") }

// entry writes a value behind its key or dash, which stands at the indent.
func (s *styler) entry(p fieldpath.Path, indent, lead string, value any) {
	object, _ := value.(map[string]any)
	list, _ := value.([]any)
	switch block := s.IntN(4) > 0 || len(p) == 1; {
	case block && len(object) > 0 && strings.HasSuffix(lead, "-"):
		for i, key := range slices.Sorted(maps.Keys(object)) {
			if i > 0 {
				lead = indent + " "
			}
			first := len(s.lines)
			s.entry(p.Child(key), indent+"  ", lead+" "+s.flow(key)+":", object[key])
			if i <= 1 {
				s.owners[first] = p // The dash may move between these lines.
			}
		}
	case block && len(object) > 0:
		s.line(p, lead+s.comment())
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if s.IntN(6) == 0 {
				s.line(p, pick(s.Rand, "", "# loose"))
			}
			s.entry(p.Child(key), indent+s.step, indent+s.step+s.flow(key)+":", object[key])
		}
	case block && len(list) > 0 && !strings.HasSuffix(lead, "-"):
		s.line(p, lead+s.comment())
		for i, item := range list {
			s.entry(p.Child(i), indent+s.listStep, indent+s.listStep+"-", item)
		}
	case block && len(list) > 0:
		s.line(p, lead+" [")
		for i, item := range list {
			s.line(p, indent+"  "+s.flow(item)+map[bool]string{true: ",", false: pick(s.Rand, ",", "")}[i < len(list)-1]+s.comment())
		}
		s.line(p, indent+" ]")
	case block && value == "one\n# two\n":
		s.line(p, lead+" |"+s.comment())
		s.line(p, indent+"  one")
		s.line(p, indent+"  # two")
	case block && value == nil:
		s.line(p, lead+s.comment())
	default:
		s.line(p, lead+pick(s.Rand, " ", "   ")+s.flow(value)+s.comment())
	}
}

// operation picks a change somewhere under p, and returns the paths whose lines it may touch.
func (s *styler) operation(p fieldpath.Path, value any) (Operation, fieldpath.Path) {
	object, isObject := value.(map[string]any)
	list, isList := value.([]any)
	switch deeper := s.IntN(4) > 0; {
	case deeper && len(object) > 0:
		key := pick(s.Rand, slices.Sorted(maps.Keys(object))...)
		return s.operation(p.Child(key), object[key])
	case deeper && len(list) > 0:
		i := s.IntN(len(list))
		return s.operation(p.Child(i), list[i])
	case isObject && s.IntN(2) == 0:
		return addOp(p.Child("new").Pointer(), s.value(2)), p.Child("new")
	case isList && s.IntN(2) == 0:
		return addOp(p.Child(s.IntN(len(list)+1)).Pointer(), s.value(2)), p.Child(-1)
	}
	parent, last := split(p)
	if _, isKey := last.(string); isKey && s.IntN(4) == 0 {
		return Operation{Op: "move", From: p.Pointer(), Path: parent.Child("new").Pointer()}, p
	}
	return Operation{Op: pick(s.Rand, "replace", "remove"), Path: p.Pointer(), Value: s.value(2)}, p
}

// An independent reader and an independent RFC 6902 library say what each edit must give.
func TestEditProperty(t *testing.T) {
	for seed := range uint64(2000) {
		s := &styler{Rand: rand.New(rand.NewPCG(seed, 1))}
		s.step, s.listStep = pick(s.Rand, "  ", "    "), pick(s.Rand, "", "  ")
		spec := map[string]any{"a": s.value(3), "b": s.value(3)}
		s.line(fieldpath.Path{"apiVersion"}, "apiVersion: v1")
		s.line(fieldpath.Path{"kind"}, "kind: K")
		s.entry(fieldpath.Path{"spec"}, "", "spec:", spec)
		operation, touched := s.operation(fieldpath.Path{"spec"}, spec)

		lineEnd := pick(s.Rand, "\n", "\r\n")
		text := strings.Join(s.lines, lineEnd) + lineEnd
		original, err := kubeyaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, text)
		}
		if seed%5 == 0 {
			data, _ := json.MarshalIndent(json.RawMessage(original), "", s.step)
			text, s.lines = pick(s.Rand, string(original), strings.ReplaceAll(string(data), "\n", lineEnd)), nil
		}
		sibling := "# first" + lineEnd + "{apiVersion: v1, kind: Other}" + lineEnd + "---" + lineEnd

		stored, err := edited(t, sibling+text, manifest.Options{}, operation)
		got, siblingKept := strings.CutPrefix(stored, sibling)
		fail := func(why any) { t.Fatalf("seed %d, %+v: %v\n%s\n=== became\n%s", seed, operation, why, text, got) }
		if err != nil {
			fail(err)
		}
		if !siblingKept || strings.Contains(text, "\r") && strings.Count(got, "\n") != strings.Count(got, "\r\n") {
			fail("the line ends or the other document changed")
		}
		if have, _ := kubeyaml.YAMLToJSON([]byte(got)); !sameJSON(have, patched(t, original, operation)) {
			fail("the values are wrong")
		}
		rest := strings.Split(got, lineEnd)
		for i, line := range s.lines {
			if owner := s.owners[i]; !owner.HasPrefix(touched) && !touched.HasPrefix(owner) {
				found := slices.Index(rest, line)
				if found < 0 {
					fail("lost the line " + line)
				}
				rest = rest[found+1:]
			}
		}
	}
}

func patched(t *testing.T, document []byte, o Operation) []byte {
	t.Helper()
	data, _ := json.Marshal([]map[string]any{{"op": o.Op, "path": o.Path, "from": o.From, "value": o.Value}})
	patch, err := jsonpatch.DecodePatch(data)
	if err == nil {
		document, err = patch.Apply(document)
	}
	if err != nil {
		t.Fatalf("%+v: %v", o, err)
	}
	return document
}

func sameJSON(a, b []byte) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

// Whatever the text, an edit is refused and changes nothing, or the file still holds as many objects.
func FuzzEdit(f *testing.F) {
	for _, text := range []string{"a: &x {k: [1, b: 2]}\nb: *x\n", "a:\n- ? k\n  : |+\n\n", "a: !!str\nb: {k, l: }", "a: ${V:=x}\r\nb: 'x\n  y'"} {
		for op := range 6 {
			f.Add(editHead+text, uint8(op), "/a", "/b/k", "text")
		}
	}
	f.Add(`{"apiVersion":"v1","kind":"K","a":[{}]}`, uint8(1), "/a/0/k", "", " x\n")
	f.Fuzz(func(t *testing.T, text string, op uint8, path, from, value string) {
		o := manifest.Options{Template: op >= 128}
		documents, errs := manifest.Parse("f", []byte(text), o)
		if len(documents) == 0 || len(errs) > 0 || strings.Contains(path+from, "kind") || strings.Contains(path+from, "apiVersion") {
			return
		}
		editor := New(documents[0].Source)
		untouched := string(editor.Bytes())
		name := []string{"set", "add", "replace", "remove", "move", "copy"}[op%6]
		if err := editor.Apply(documents[0], Operation{Op: name, Path: path, From: from, Value: value}); err != nil {
			if string(editor.Bytes()) != untouched {
				t.Fatalf("a refused edit changed the file: %v", err)
			}
			return
		}
		if after, errs := manifest.Parse("f", editor.Bytes(), o); len(errs) > 0 || len(after) != len(documents) {
			t.Fatalf("%d objects became %d, with errors %v:\n%s", len(documents), len(after), errs, editor.Bytes())
		}
	})
}
