package edit

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capz-guard/capz-guard/internal/manifest"
)

const editHead = "apiVersion: v1\nkind: K\n"

func edited(t *testing.T, text string, o manifest.Options, operations ...Operation) (string, error) {
	t.Helper()
	documents, errs := manifest.Parse("f.yaml", []byte(text), o)
	if len(errs) > 0 {
		t.Fatal(errs[0])
	}
	last := documents[len(documents)-1]
	editor := New(last.Source)
	err := editor.Apply(last, operations...)
	return string(editor.Bytes()), err
}

func setOp(path string, value any) Operation { return Operation{Op: "set", Path: path, Value: value} }
func addOp(path string, value any) Operation { return Operation{Op: "add", Path: path, Value: value} }
func removeOp(path string) Operation         { return Operation{Op: "remove", Path: path} }

func TestEditKeepsTheRest(t *testing.T) {
	type object = map[string]any
	for name, c := range map[string]struct {
		before    string
		operation Operation
		after     string
	}{
		"plain value":         {"a:   old   # c\nb: 1\n", setOp("/a", "new"), "a:   new   # c\nb: 1\n"},
		"single quotes":       {"a: 'it''s'\n", setOp("/a", "new"), "a: 'new'\n"},
		"empty string":        {"a: \"\" # c\n", setOp("/a", "new"), "a: \"new\" # c\n"},
		"no value":            {"a:  # c\nb: 1\n", setOp("/a", "new"), "a: new  # c\nb: 1\n"},
		"text like a boolean": {"a: x\n", setOp("/a", "no"), "a: \"no\"\n"},
		"folded plain value":  {"a: one\n  two\nb: 1\n", setOp("/a", "x"), "a: x\nb: 1\n"},
		"block text":          {"a: |\n  one\n  # two\nb: 1\n", setOp("/a", "x\ny\n"), "a: |\n  x\n  y\nb: 1\n"},
		"unshared anchor":     {"a: &x old\n", setOp("/a", "new"), "a: &x new\n"},
		"alias":               {"a: &x old\nb: *x\n", setOp("/b", "new"), "a: &x old\nb: new\n"},
		"merged key":          {"a: &x {k: 1}\nb:\n  <<: *x\n", setOp("/b/k", 2), "a: &x {k: 1}\nb:\n  <<: *x\n  k: 2\n"},
		"new parents":         {"m:\n    name: x # c\n# below\ns: 1\n", setOp("/m/labels/a~1b", "c"), "m:\n    name: x # c\n    labels:\n        a/b: c\n# below\ns: 1\n"},
		"null parent":         {"m: null # c\n", setOp("/m/k", "v"), "m: # c\n  k: v\n"},
		"empty parent":        {"m: {}\n", setOp("/m/k", "v"), "m:\n  k: v\n"},
		"indented lists":      {"l:\n  - 1\n", setOp("/m", []any{"x"}), "l:\n  - 1\nm:\n  - x\n"},
		"after kept lines":    {"a: |+\n  x\n\n", setOp("/b", 1), "a: |+\n  x\n\nb: 1\n"},
		"unended text":        {"a: |\n  x", setOp("/b", 1), "b: 1\na: |\n  x"},
		"no final line break": {"a: 1", setOp("/b", 2), "a: 1\nb: 2"},
		"mixed line ends":     {"a:\r\n  b: 1\r\nc: 2\n", setOp("/a/d", 3), "a:\r\n  b: 1\r\n  d: 3\r\nc: 2\n"},
		"wide characters":     {"a: {é😀: ü, b: x}\n", setOp("/a/b", "z"), "a: {é😀: ü, b: z}\n"},
		"only what differs":   {"a:\n  k: 1 # c\n  l: 2\n", setOp("/a", object{"k": 1, "m": 3}), "a:\n  k: 1 # c\n  m: 3\n"},
		"first item":          {"l:\n- a\n", addOp("/l/0", object{"k": 1, "m": 2}), "l:\n- k: 1\n  m: 2\n- a\n"},
		"last item":           {"l:\n- a # c\nb: 1\n", addOp("/l/-", "z"), "l:\n- a # c\n- z\nb: 1\n"},
		"flow key":            {"a: { k: 1 }\n", setOp("/a/m", "x, y"), "a: { k: 1, m: 'x, y' }\n"},
		"flow lines":          {"a: [\n  x # c\n]\n", addOp("/a/-", "z"), "a: [\n  x, # c\n  z\n]\n"},
		"remove key":          {"a:\n  # c\n  k: 1 # gone\n  l: 2\n", removeOp("/a/k"), "a:\n  # c\n  l: 2\n"},
		"remove behind dash":  {"l:\n- k: 1\n  m: 2\n", removeOp("/l/0/k"), "l:\n- m: 2\n"},
		"remove item":         {"l:\n- k: 1\n  m: 2\n- z\n", removeOp("/l/0"), "l:\n- z\n"},
		"remove only key":     {"a: # c\n  k: 1\nb: 2\n", removeOp("/a/k"), "a: {} # c\nb: 2\n"},
		"remove in flow":      {"a: [x, z, w]\n", removeOp("/a/2"), "a: [x, z]\n"},
		"rename":              {"a:   # c\n  k: 1\n", Operation{Op: "move", From: "/a", Path: "/b"}, "b:   # c\n  k: 1\n"},
		"move":                {"a: 1\nb:\n  k: 2\n", Operation{Op: "move", From: "/a", Path: "/b/a"}, "b:\n  k: 2\n  a: 1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := edited(t, editHead+c.before, manifest.Options{}, c.operation)
			if diff := cmp.Diff(editHead+c.after, got); err != nil || diff != "" {
				t.Errorf("error %v, difference:\n%s", err, diff)
			}
		})
	}
}

func TestEditJSON(t *testing.T) {
	const before = "{\n\t\"apiVersion\": \"v1\",\n\t\"kind\": \"K\",\n\t\"m\": {\n\t\t\"a\": null,\n\t\t\"b\": 1.50\n\t}\n}"
	const after = "{\n\t\"apiVersion\": \"v1\",\n\t\"kind\": \"K\",\n\t\"m\": {\n\t\t\"a\": \"<x>\",\n\t\t\"l\": {\n\t\t\t\"k\": true\n\t\t}\n\t}\n}"
	got, err := edited(t, before, manifest.Options{}, setOp("/m/a", "<x>"), removeOp("/m/b"), setOp("/m/l/k", true))
	if diff := cmp.Diff(after, got); err != nil || diff != "" {
		t.Errorf("error %v, difference:\n%s", err, diff)
	}
}

func TestEditRefusals(t *testing.T) {
	values := manifest.Options{Lookup: func(name string) (string, bool) { return map[string]string{"V": "long value"}[name], true }}
	for name, c := range map[string]struct {
		text      string
		operation Operation
		want      error
	}{
		"under a shared anchor": {"a: &x {k: 1}\nb: *x\n", setOp("/a/k", 2), errShared},
		"through an alias":      {"a: &x {k: 1}\nb: *x\n", setOp("/b/k", 2), errShared},
		"remove a merged key":   {"a: &x {k: 1}\nb: {<<: *x, l: 2}\n", removeOp("/b/k"), errShared},
		"variable":              {"a: ${V}\n", setOp("/a", "x"), errVariable},
		"part variable":         {"a: x-${V}\n", removeOp("/a"), errVariable},
		"empty variable":        {"a: ${EMPTY}\n", setOp("/a", "x"), errVariable},
		"copy of a variable":    {"a: ${V}\n", Operation{Op: "copy", From: "/a", Path: "/b"}, errVariable},
		"absent field":          {"a: 1\n", removeOp("/b"), errNoField},
		"through a scalar":      {"a: 1\n", setOp("/a/b", 1), errNoField},
		"past the end":          {"a: [1]\n", addOp("/a/2", 1), errNoField},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := edited(t, editHead+c.text, values, setOp("/kind", "Changed"), c.operation)
			if !errors.Is(err, c.want) || got != editHead+c.text {
				t.Errorf("got error %v and\n%s\nwant %v and no change", err, got, c.want)
			}
		})
	}

	for _, o := range []manifest.Options{values, {Template: true}} {
		got, err := edited(t, editHead+"m:\n  name: ${V}\n", o, setOp("/m/k", "x"))
		if want := editHead + "m:\n  name: ${V}\n  k: x\n"; err != nil || got != want {
			t.Errorf("beside a variable: got error %v and\n%s", err, got)
		}
	}
}

func TestInsertBefore(t *testing.T) {
	const added = "apiVersion: v1\nkind: New\n"
	for name, c := range map[string]struct{ before, after string }{
		"header":  {"# Licence\n\n# The K\n" + editHead, "# Licence\n\n" + added + "---\n# The K\n" + editHead},
		"CRLF":    {"apiVersion: v1\r\nkind: K\r\n", strings.ReplaceAll(added+"---\n"+editHead, "\n", "\r\n")},
		"list":    {"kind: List\nitems:\n- {apiVersion: v1, kind: K}\n", "kind: List\nitems:\n- apiVersion: v1\n  kind: New\n- {apiVersion: v1, kind: K}\n"},
		"JSON":    {`{"apiVersion":"v1","kind":"K"}`, "{\n  \"apiVersion\": \"v1\",\n  \"kind\": \"New\"\n}\n" + `{"apiVersion":"v1","kind":"K"}`},
		"further": {editHead + "--- # c\n" + editHead, editHead + "--- # c\n" + added + "---\n" + editHead},
	} {
		documents, _ := manifest.Parse("f", []byte(c.before), manifest.Options{})
		last := documents[len(documents)-1]
		editor := New(last.Source)
		err := editor.InsertBefore(last, added)
		if diff := cmp.Diff(c.after, string(editor.Bytes())); err != nil || diff != "" {
			t.Errorf("%s: error %v, difference:\n%s", name, err, diff)
		}
	}
}
