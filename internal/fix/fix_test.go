package fix

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/internal/source"
)

var builtin = sync.OnceValues(policy.Builtin)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const settingsHead = "apiVersion: capz-guard.dev/v1\nkind: Settings\n"

func newEngine(custom ...*policy.Set) *engine.Engine {
	s := must(settings.Parse("settings.yaml", []byte(settingsHead)))
	return must(engine.New(s, engine.Options{}, append(custom, must(builtin()))...))
}

func input(data []byte) check.Input {
	return check.Input{Files: []source.File{source.NewFile("f.yaml", data)}}
}

// mended returns the first file after a fix, and fails if a second fix would change it.
func mended(t *testing.T, e *engine.Engine, in check.Input, o Options) ([]byte, *Outcome) {
	t.Helper()
	outcome := must(Run(t.Context(), e, in, o))
	if len(outcome.Changes) == 0 {
		return in.Files[0].Data, outcome
	}
	in.Files = []source.File{source.NewFile(in.Files[0].Name, outcome.Changes[0].After)}
	if again := must(Run(t.Context(), e, in, o)); len(again.Changes) > 0 {
		t.Errorf("a second fix changes more:\n%s", must(again.Changes[0].Diff(in.Variables)))
	}
	return in.Files[0].Data, outcome
}

// styles returns the same objects as people and tools write them.
func styles(data []byte) map[string][]byte {
	documents, _ := manifest.Parse("", data, manifest.Options{})
	var objects []any
	var block, flow bytes.Buffer
	for _, d := range documents {
		objects = append(objects, d.Object)
		block.WriteString("--- # next\n" + string(must(yaml.Marshal(d.Object))))
		var node yaml.Node
		must(0, node.Encode(d.Object))
		for _, child := range node.Content {
			child.Style = yaml.FlowStyle
		}
		flow.WriteString("---\n" + string(must(yaml.Marshal(&node))))
	}
	list := map[string]any{"apiVersion": "v1", "kind": "List", "items": objects}
	return map[string][]byte{
		"as written": data, "four spaces": block.Bytes(), "flow": flow.Bytes(),
		"PowerShell": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")))),
		"YAML list":  must(yaml.Marshal(list)), "JSON list": must(json.MarshalIndent(list, "", "\t")),
	}
}

func TestEveryRuleWithAPatch(t *testing.T) {
	covered := 0
	for _, file := range must(filepath.Glob("../../policies/*/*/bad.yaml")) {
		rule := filepath.Base(filepath.Dir(file))
		s := must(settings.Load(""))
		if text, err := os.ReadFile(filepath.Join(filepath.Dir(file), "settings.yaml")); err == nil {
			s = must(settings.Parse("settings.yaml", text))
		}
		only := map[string]settings.Rule{}
		for _, other := range must(builtin()).Rules {
			only[other.ID] = settings.Rule{Action: settings.Off}
		}
		only[rule], s.Rules = s.Rules[rule], only
		e := must(engine.New(s, engine.Options{}, must(builtin())))
		data := must(os.ReadFile(file))
		if len(patchable(t, e, data)) == 0 {
			continue
		}
		covered++
		for style, before := range styles(data) {
			t.Run(rule+"/"+style, func(t *testing.T) {
				after, outcome := mended(t, e, input(before), Options{})
				if left := patchable(t, e, after); len(left) > 0 || len(outcome.Report.Errors) > 0 {
					t.Fatalf("left: %+v\n%v %v", left, outcome.Report.Notes, outcome.Report.Errors)
				}
				if had, has := schemaErrors(before), schemaErrors(after); len(has) > len(had) {
					t.Errorf("the patch breaks the schema: %q", has)
				}
				wantOtherLinesKept(t, before, after, patchable(t, e, before))
			})
		}
	}
	if covered == 0 {
		t.Error("no example has a patch")
	}
	t.Logf("%d rules have a patch", covered)
}

func patchable(t *testing.T, e *engine.Engine, data []byte) []check.Finding {
	result := must(check.Load(input(data)).Judge(t.Context(), e, check.Options{}))
	return slices.DeleteFunc(result.Findings, func(f check.Finding) bool { return len(f.Fill)+len(f.Rewrite) == 0 })
}

func schemaErrors(data []byte) (messages []string) {
	for _, entry := range check.Load(input(data)).Entries {
		for _, e := range entry.Object.SchemaErrors {
			messages = append(messages, e.Path.String()+" "+e.Message)
		}
	}
	return messages
}

// wantOtherLinesKept allows changes to the lines of a patched field and to the line of its parent, and a comma in JSON.
func wantOtherLinesKept(t *testing.T, before, after []byte, findings []check.Finding) {
	t.Helper()
	original := source.NewFile("", before)
	old, text := original.Text, source.NewFile("", after).Text
	lines := strings.SplitAfter(string(old), "\n")
	depth := func(line int) int { return len(lines[line-1]) - len(strings.TrimLeft(lines[line-1], " \t")) }
	free := map[int]bool{}
	for _, f := range findings {
		var paths []fieldpath.Path
		for _, fill := range f.Fill {
			paths = append(paths, fill.Path)
		}
		for _, edit := range f.Rewrite {
			paths = append(paths, fieldpath.FromPointer(edit.Path, f.Object.Map()), fieldpath.FromPointer(edit.From, f.Object.Map()))
		}
		for _, p := range slices.DeleteFunc(paths, func(p fieldpath.Path) bool { return len(p) == 0 }) {
			first, _ := f.Entry.Document.Position(p)
			parent, _ := f.Entry.Document.Position(p[:len(p)-1])
			free[first], free[parent] = true, true
			for line := first + 1; first != parent && line < len(lines); line++ {
				if rest := strings.TrimSpace(lines[line-1]); depth(line) <= depth(first) && strings.IndexAny(rest, "-]}") != 0 {
					break
				}
				free[line] = true
			}
		}
	}
	bare := func(line string) string { return strings.Replace(line, ",\n", "\n", 1) }
	rest := strings.SplitAfter(string(text), "\n")
	for i, line := range lines {
		if !free[i+1] {
			found := slices.IndexFunc(rest, func(other string) bool { return bare(other) == bare(line) })
			if found < 0 || !bytes.Equal(original.WithText(text).Data, after) {
				t.Fatalf("line %d or the encoding changed:\n%s", i+1, udiff.Unified("before", "after", string(old), string(text)))
			}
			rest = rest[found+1:]
		}
	}
}

// customRule has one finding, with a rewrite, for each annotation of a Cluster that has the value "bad".
func customRule(operation string) *policy.Set {
	return must(policy.Compile(policy.Sources{"rule.rego": []byte(`# METADATA
# title: Test
# custom:
#   kinds: [Cluster]
package rules.custom["test"]

findings contains {"message": key, "rewrite": [` + operation + `]} if input.object.metadata.annotations[key] == "bad"
`)}))
}

func TestWhatCannotBeMendedIsListed(t *testing.T) {
	const head = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata:\n  name: c\n"
	e := newEngine(customRule(`{"op": "replace", "path": concat("/", ["/metadata/annotations", key]), "value": "good"}`))
	for text, reason := range map[string]string{
		head + "  annotations: {a: &x bad}\n  labels: {b: *x}\n":    "anchor",
		head + "  annotations:\n    a: ${V}\n":                      "variable",
		head + "  annotations: {a: bad}\nsops: {mac: x}\n":          "SOPS",
		head + "  annotations: {a: bad}\n---\n" + head + "\tb: 1\n": "the file has errors",
	} {
		in := input([]byte(text))
		in.Variables.Lookup = func(string) (string, bool) { return "bad", true }
		if _, outcome := mended(t, e, in, Options{}); len(outcome.Changes) > 0 || !noted(outcome, reason) {
			t.Errorf("%s: changes %q, notes %v", reason, outcome.Changes, outcome.Report.Notes)
		}
	}

	twice := head + "  annotations: {a: bad, b: bad}\n"
	if after, _ := mended(t, e, input([]byte(twice+"---\n"+twice)), Options{}); bytes.Count(after, []byte("good")) != 4 {
		t.Errorf("not every finding of every copy was mended:\n%s", after)
	}
	useless := newEngine(customRule(`{"op": "add", "path": "/metadata/labels", "value": {"a": "b"}}`))
	if _, outcome := mended(t, useless, input([]byte(twice)), Options{}); len(outcome.Changes) > 0 || !noted(outcome, "leave the finding there") {
		t.Errorf("a useless patch: %v", outcome.Report.Notes)
	}
	endless := newEngine(customRule(`{"op": "move", "from": concat("", ["/metadata/annotations/", key]), "path": concat("", ["/metadata/annotations/x", key])}`))
	if _, err := Run(t.Context(), endless, input([]byte(twice)), Options{}); err == nil {
		t.Error("patches that never settle gave no error")
	}
}

func noted(outcome *Outcome, text string) bool {
	for _, note := range outcome.Report.Notes {
		if strings.Contains(note.Message, text) {
			return true
		}
	}
	return false
}
