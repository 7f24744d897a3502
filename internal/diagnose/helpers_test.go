package diagnose

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/source"
)

var (
	noon    = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)
	builtin = sync.OnceValue(func() *Diagnoser { return must(New(must(policy.BuiltinCauses()))) })
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// dump holds documents as JSON, by Kind/name. Its methods take YAML in which @5 is the time five minutes ago, and return copies.
type dump map[string]string

func load(file string) dump {
	return dump{}.add(strings.Split(string(must(os.ReadFile("testdata/"+file))), "---\n")[1:]...)
}

func toJSON(text string) []byte {
	return must(yaml.YAMLToJSON([]byte(regexp.MustCompile(`@\d+`).ReplaceAllStringFunc(text, func(minutes string) string {
		return `"` + noon.Add(-must(time.ParseDuration(minutes[1:]+"m"))).Format(time.RFC3339) + `"`
	}))))
}

func (d dump) add(documents ...string) dump {
	d = d.without()
	for _, document := range documents {
		var content map[string]any
		must(0, json.Unmarshal(toJSON(document), &content))
		o := newObject(content)
		d[o.kind+"/"+o.name] = string(toJSON(document))
	}
	return d
}

// without drops objects, given as Kind or Kind/name.
func (d dump) without(names ...string) dump {
	kept := dump{}
	for name, document := range d {
		if kind, _, _ := strings.Cut(name, "/"); !slices.Contains(names, kind) && !slices.Contains(names, name) {
			kept[name] = document
		}
	}
	return kept
}

func (d dump) patch(name, patch string) dump {
	d = d.without()
	d[name] = string(must(jsonpatch.MergePatch([]byte(d[name]), toJSON(patch))))
	return d
}

// says replaces an object's conditions. Each is "Type=Status Reason minutes message".
func (d dump) says(name string, conditions ...string) dump {
	var written []string
	for _, condition := range conditions {
		parts := append(strings.SplitN(condition, " ", 4), "")
		kind, status, _ := strings.Cut(parts[0], "=")
		written = append(written, fmt.Sprintf(`{type: %s, status: "%s", reason: %s, lastTransitionTime: @%s, message: %q}`, kind, status, parts[1], parts[2], parts[3]))
	}
	return d.patch(name, "status: {conditions: ["+strings.Join(written, ", ")+"]}")
}

func (d dump) event(about, reason string, minutes int, message string) dump {
	kind, name, _ := strings.Cut(about, "/")
	return d.add(fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: e%d}, involvedObject: {kind: %s, name: %s}, type: Warning, reason: %s, lastTimestamp: @%d, message: %q}`,
		len(d), kind, name, reason, minutes, message))
}

// noNode makes a Machine one that was created some minutes ago, and has not joined.
func (d dump) noNode(name string, minutes int) dump {
	created := fmt.Sprintf("metadata: {creationTimestamp: @%d}", minutes)
	return d.patch("Machine/"+name, created+"\nstatus: {nodeRef: null, conditions: null}").patch("AzureMachine/"+name, created).
		says("AzureMachine/"+name, fmt.Sprintf("VMRunning=True Ready %d", minutes))
}

func (d dump) String() string {
	var text strings.Builder
	for _, document := range d {
		fmt.Fprintf(&text, "---\n%s\n", document)
	}
	return text.String()
}

func read(t testing.TB, text string) *Snapshot {
	t.Helper()
	s, errs := ReadDump([]source.File{source.NewFile("dump.yaml", []byte(text))})
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	return s
}

func run(t testing.TB, s *Snapshot) *Report {
	t.Helper()
	r, err := builtin().Run(t.Context(), s, Options{Clusters: s.Clusters(), Now: noon})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// summary gives the verdict with the causes, or with the first wait.
func summary(d Diagnosis) string {
	parts := []string{d.Verdict}
	for _, c := range d.Causes {
		parts = append(parts, c.Rule+" on "+c.Object.String())
	}
	if len(d.Waits) > 0 {
		parts = append(parts, d.Waits[0].For+" on "+d.Waits[0].Object.String())
	}
	return strings.Join(parts, "; ")
}

func response(code, sentence string) string {
	return fmt.Sprintf("failed to create or update resource shop/x (service: virtualmachine): PUT https://management.azure.com/x\n--------\n"+
		"RESPONSE 409: Conflict\nERROR CODE: %s\n--------\n{\"error\": {\"code\": %[1]q, \"message\": %q}}", code, sentence)
}
