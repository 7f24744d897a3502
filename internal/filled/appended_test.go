package filled_test

import (
	"encoding/json"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/filled"
)

func withSpec(t *testing.T, spec string) (object map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte("{metadata: {}, spec: "+spec+"}"), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

func asJSON(value any) []byte {
	text, _ := json.Marshal(value)
	return text
}

func TestWhatWasAddedToAListFollowsIt(t *testing.T) {
	created := &filled.Patch{Object: withSpec(t, "{commands: [a], subnets: [{name: one}, {name: two}]}")}
	created.Append(fieldpath.Path{"spec", "commands"}, "ca")
	created.Append(fieldpath.Path{"spec", "files"}, map[string]any{"path": "/ca"})
	created.Fill(fieldpath.Path{"spec", "subnets", 1, "role"}, "node")
	if created.Append(fieldpath.Path{"spec", "commands"}, "ca") || created.Append(fieldpath.Path{"spec"}, "ca") {
		t.Error("it appended twice, or to what is no list")
	}
	created.Record()
	stored := created.Object
	fieldpath.Path{"spec", "files", 0, "owner"}.Set(stored, "root") // a default of upstream's
	if record := fieldpath.Text(stored, "metadata", "annotations", filled.Annotation); !strings.HasPrefix(record, "spec.commands[+") {
		t.Errorf("the record is %s", record)
	}

	const file = "files: [{path: /ca, owner: root}]"
	for sent, want := range map[string]string{
		"{}":                 "{commands: [ca], " + file + "}",
		"{commands: [a]}":    "{commands: [a, ca], " + file + "}",
		"{commands: [b, a]}": "{commands: [b, a, ca], " + file + "}",
		"{commands: [ca, a], files: [{path: /ca, owner: me}]}": "{commands: [ca, a], files: [{path: /ca, owner: me}]}",
		"{commands: [], subnets: [{name: two}, {name: one}]}":  "{commands: [ca], subnets: [{name: two, role: node}, {name: one}], " + file + "}",
		"{subnets: [{name: one}, {name: three}]}":              "{commands: [ca], subnets: [{name: one}, {name: three}], " + file + "}",
	} {
		restored := filled.Restore(stored, withSpec(t, sent))
		operations, _ := jsonpatch.DecodePatch(asJSON(restored.Operations))
		patched, err := operations.Apply(asJSON(withSpec(t, sent)))
		if got := asJSON(restored.Object["spec"]); err != nil || !jsonpatch.Equal(patched, asJSON(restored.Object)) || !jsonpatch.Equal(got, asJSON(withSpec(t, want)["spec"])) {
			t.Errorf("%s became %s, and by its patch %s (%v)", sent, got, patched, err)
		}
	}
}
