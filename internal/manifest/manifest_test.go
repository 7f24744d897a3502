package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

const typeLines = "apiVersion: v1\nkind: Thing\n"

func readAll(t *testing.T, text string, o Options) []*Document {
	t.Helper()
	documents, errs := Parse("f.yaml", []byte(text), o)
	if len(errs) > 0 {
		t.Fatalf("reading %q: %v", text, errs)
	}
	return documents
}

func TestValuesAreKubectls(t *testing.T) {
	for _, body := range []string{
		"v: [yes, No, on, OFF, y, n, 'yes', \"on\", true, ~, null, Null, '']",
		"v: [1, -1, +1, 0644, 0o17, 0x1F, 0b11, 1_000, 1.0, 1.30, 1e3, .5, 1e30, 08, 1:30, 9223372036854775807]",
		"v: [2024-01-02, 2024-01-02T03:04:05Z, 1.2.3, <<, =, 12e03, 0., -.5]",
		"v: [!!str 1, !!int '2', !!float 3, !!bool yes, !!binary aGk=, !custom 4, !!null '']",
		"v: {1: a, yes: b, 1.5: c, 0x10: d}",
		"a: &a {x: 1, z: 2}\nb: &b {x: 3, w: 4}\nv: {z: 0, <<: [*a, *b], w: 5}\nu: *b",
		"v: |\n  yes\nw: >-\n  1\nu:\n",
		"v: \"\\u00e9\\t\"\r\nw: |\r\n  a\r\n  b\r\n",
	} {
		text := typeLines + body
		data, err := kubeyaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		var want map[string]any
		if err := kubejson.Unmarshal(data, &want); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, readAll(t, text, Options{})[0].Object); diff != "" {
			t.Errorf("%s:\n%s", body, diff)
		}
	}
}

func TestFormsAndPositions(t *testing.T) {
	const plain = typeLines + "spec:\n  v: 1\n"
	const object = `{"apiVersion": "v1", "kind": "Thing", "spec": {"v": 1}}`
	for name, c := range map[string]struct{ text, want string }{
		"plain":        {plain, "4:3"},
		"separators":   {"---\n# only a comment\n--- # note\n" + plain + "---\n---\nnull\n---\n" + plain + "...\n", "7:3 15:3"},
		"CRLF":         {strings.ReplaceAll(plain+"---\n", "\n", "\r\n") + plain, "4:3 9:3"},
		"Latin-1":      {"# caf\xe9\n" + plain, "5:3"},
		"U+2028":       {"a: \"x\u2028 y\"\n" + plain, "5:3"},
		"flow":         {"{apiVersion: v1, kind: Thing, é: 1, spec: {v: 1}}", "1:44"},
		"merge":        {typeLines + "a: &a\n  v: 1\nspec:\n  <<: *a\n", "4:3"},
		"JSON":         {"{\n\t\"apiVersion\": \"v1\", \"kind\": \"Thing\", \"a\": \"\\ud83d\\ude00\\/\",\n\t\"spec\": {\"v\": 1.0}\n}\n", "3:11"},
		"JSON stream":  {object + "\n" + object + "\n---\n" + object, "1:48 2:48 4:48"},
		"List":         {"apiVersion: v1\nkind: List\nitems:\n- " + object + "\n- " + object, "4:50 5:50"},
		"typed List":   {"apiVersion: v1\nkind: ThingList\nitems:\n- spec:\n    v: 1\n", "5:5"},
		"empty List":   {"apiVersion: v1\nkind: List\nitems: []\n", ""},
		"nothing":      {"", ""},
		"only a break": {"\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, d := range readAll(t, c.text, Options{}) {
				if v, _ := (fieldpath.Path{"spec", "v"}).Get(d.Object); v != int64(1) || d.Object["kind"] != "Thing" {
					t.Errorf("read %v", d.Object)
				}
				line, column := d.Position(fieldpath.Path{"spec", "v", "absent", 2})
				got = append(got, fmt.Sprintf("%d:%d", line, column))
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("positions %v, want %s", got, c.want)
			}
		})
	}
}

func TestBadInput(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for _, c := range []struct {
		body  string
		line  int // within body
		cause string
	}{
		{"a: 1\nb: 2\na: hunter2\n", 3, `duplicate key "a"`},
		{"a: 1\n" + typeLines[:15], 2, `"---" missing`},
		{"a:\n\tb: hunter2\n", 2, "tab"},
		{"a:\n  b: 1\n\tc: hunter2\n", 3, "tab"},
		{"a:\n    b: 1\n    c: 2\n  d: hunter2\n", 4, "indentation"},
		{"a: 1\nb: hunter2: c\n", 2, "quote a value"},
		{"a: 1\nb: 'hunter2\nc: 2\n", 2, "never closed"},
		{"a: 1\nb: *hunter2\n", 2, "no anchor"},
		{"a: 1\nb: !!int hunter2\n", 2, "does not fit"},
		{"a: .inf\n", 1, "JSON cannot hold"},
		{"a: 1\nb: {{ hunter2 }}\n", 2, `"{{"`},
		{"a: 1\nb: hunter2\x1b\n", 2, "U+001B"},
		{"a:\n  b: 1\n\u00a0\u00a0c\nd: 1\n", 3, "U+00A0"},
		{"<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> main\n", 1, "merge conflict"},
		{"a: {<<: hunter2}\n", 1, "merges only"},
		{"a: 1\n--- hunter2\n", 2, "only a comment"},
		{"a: 1\r---\rb: 2\r\n", 1, "second document"},
		{"a: &a [*a]\n", 1, "limit of 200"},
		{"a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "\n", 1, "limit of 200"},
		{"a: " + strings.Repeat("[", 20000) + "\n", 1, "limit of 200"},
		{bomb, 1, "aliases expand"},
		{"a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 5000) + "]\n", 1, "1 MiB of text"},
		{"---\n```yaml\na: 1\n```\n", 2, "Markdown"},
		{"a: @hunter2\n", 1, "quote a value"},
		{"---\n{\n\"a\": 1\n\"b\": \"hunter2\"\n}\n", 4, "invalid JSON: invalid character after object key:value pair"},
		{"---\n{\n\"a\": \"hunter2\",\n", 3, "invalid JSON: unexpected end"},
		{"---\n- hunter2\n", 2, "it is a list"},
		{"---\n\napiVersion: v1\n", 3, "kind is not set"},
	} {
		text := typeLines + "---\n" + typeLines + c.body + "---\n" + typeLines + "last: true\n"
		documents, errs := Parse("f.yaml", []byte(text), Options{})
		if len(errs) != 1 || errs[0].Line != c.line+5 || !strings.Contains(errs[0].Message, c.cause) || strings.Contains(errs[0].Error(), "hunter2") {
			t.Errorf("%.60q: got %v, want %q on line %d", c.body, errs, c.cause, c.line+5)
		}
		if len(documents) < 2 || documents[len(documents)-1].Object["last"] != true {
			t.Errorf("%.60q: its siblings were lost", c.body)
		}
	}
}

func TestOvergrown(t *testing.T) {
	long := "a: &a " + strings.Repeat("x", 100_000) + "\n"
	for text, want := range map[string]bool{
		long + "b: [*a, *a, *a]": false, "a: '&*'\nb: [": false, "a: &a [*a]": true,
		"first: 1\n---\n" + long + "b: [" + strings.Repeat("*a,", 100) + "]": true,
	} {
		if Overgrown([]byte(text)) != want {
			t.Errorf("%.40q: want %v", text, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(typeLines+"a: &a {b: [1, '${X:=y}']}\nc: {<<: *a}\n--- # x\n"), false)
	f.Add([]byte(`{"apiVersion":"v1","kind":"List","items":[{"apiVersion":"v1","kind":"A","a":"${X}"}]} {}`), true)
	f.Add([]byte(typeLines+"a:\r\n\t- b"), true)
	f.Fuzz(func(t *testing.T, data []byte, template bool) {
		lines := strings.Count(string(data), "\n") + 1
		documents, errs := Parse("f", data, Options{Template: template})
		for _, err := range errs {
			if err.Line < 1 || err.Line > lines {
				t.Errorf("%v is outside the file's %d lines", err, lines)
			}
		}
		for _, d := range documents {
			for key := range d.Object {
				if line, column := d.Position(fieldpath.Path{key, 0, "b"}); line < 1 || line > lines || column < 1 {
					t.Errorf("%q stands at %d:%d, outside the file's %d lines", key, line, column, lines)
				}
			}
		}
	})
}
