package schema

import (
	"encoding/json"
	"io/fs"
	"regexp"
	"testing"
)

// A new release of upstream may bring a pattern that needs a form.
func TestEachPatternHasAFormAndEachFormAPattern(t *testing.T) {
	used := map[string]bool{}
	names, _ := fs.Glob(crdFiles, "crds/*")
	for _, name := range names {
		data, _ := crdFiles.ReadFile(name)
		for _, match := range regexp.MustCompile(`"pattern": ?("(?:[^"\\]|\\.)*")`).FindAllSubmatch(data, -1) {
			var pattern string
			if err := json.Unmarshal(match[1], &pattern); err != nil {
				t.Fatal(err)
			}
			used[formOf(pattern, "")] = true
			if formOf(pattern, "") == formOf("^$", "") {
				t.Errorf("%s: %s has no form", name, pattern)
			}
		}
	}
	for _, form := range forms {
		if !used[form.words] {
			t.Errorf("no pattern has the form %q", form.words)
		}
	}
}
