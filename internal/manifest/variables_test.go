package manifest

import (
	"strings"
	"testing"

	"github.com/drone/envsubst/v2"
	"github.com/google/go-cmp/cmp"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

func sampleVariable(name string) (string, bool) {
	value, found := map[string]string{"NAME": "Shop", "EMPTY": "", "COUNT": "3", "LINES": "\n  - a\n  - b"}[name]
	return value, found
}

func TestVariables(t *testing.T) {
	for _, c := range []struct {
		body     string
		template bool
		want     any
	}{
		{"v: ${NAME}-${ NAME }", false, "Shop-Shop"},
		{"v: ${COUNT}", false, int64(3)},
		{"v: ${EMPTY:=a}${UNSET:-b}${UNSET=${NAME,,}}", false, "abshop"},
		{`v: ${UNSET:=""}`, false, ""},
		{"a: ${UNSET:=x}\nv: a${UNSET}", false, "a"},
		{"v: $${UNSET} $NAME $$", false, "${UNSET} $NAME $"},
		{"v: ${LINES}", false, []any{"a", "b"}},
		{"v: [${A}, '${A:=x}-${NAME}', {k: ${B:=${C}}}]", true, []any{"${A}", "${A}-Shop", map[string]any{"k": "${B}"}}},
		{"v:\n  ${A}: ${B:=\"x: y\"}", true, map[string]any{"${A}": "${B}"}},
	} {
		d := readAll(t, typeLines+c.body+"\nw: {a: ${NAME}, b: 1}\n", Options{Lookup: sampleVariable, Template: c.template})[0]
		if diff := cmp.Diff(c.want, d.Object["v"]); diff != "" {
			t.Errorf("%s:\n%s", c.body, diff)
		}
		if line, column := d.Position(fieldpath.Path{"w", "b"}); line != 4+strings.Count(c.body, "\n") || column != 17 {
			t.Errorf("%s: the field after it stands at %d:%d", c.body, line, column)
		}
	}
}

func TestVariableErrors(t *testing.T) {
	for body, want := range map[string]string{
		"a: 1\nv: ${UNSET}\nw: ${UNSET:=late}\n---\nx: ${UNSET}": "f:4: variable UNSET has no value",
		"v: ${hunter2[@]}":        "f:3: malformed",
		"v: ${NAME":               "f:3: malformed",
		"a: ${LINES}\nv:\n\tw: 1": "f:5: invalid YAML: the line is indented with a tab",
	} {
		_, errs := Parse("f", []byte(typeLines+body), Options{Lookup: sampleVariable})
		if len(errs) != 1 || !strings.HasPrefix(errs[0].Error(), want) || strings.Contains(errs[0].Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s", body, errs, want)
		}
	}
}

// Substituting one expression at a time, which keeps positions, must equal substituting the whole text.
func FuzzSubstitution(f *testing.F) {
	for _, seed := range []string{"a ${NAME} $$ $${X} $$$", "${X:=${NAME}-{a}}}", `${NAME/h/\/}${#NAME}${NAME:1:2}`, "${NAME:3:-9}", "$${0 } $${ NAME }"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, problems := newVariables([]byte(text), Options{Lookup: sampleVariable}).expand([]byte(text))
		for offset := range len(got.Text) + 1 {
			if original := got.Original(offset); original < 0 || original > len(text) {
				t.Fatalf("offset %d maps to %d", offset, original)
			}
		}
		if problems != nil || strings.ContainsRune(text, 0) { // envsubst stops at a NUL.
			return
		}
		want, err := envsubst.Eval(spacedVariable.ReplaceAllString(text, "$${$1}"), func(name string) string {
			value, _ := sampleVariable(name)
			return value
		})
		if err == nil && want != string(got.Text) {
			t.Errorf("got %q, want %q", got.Text, want)
		}
	})
}
