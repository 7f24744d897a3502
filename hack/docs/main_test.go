package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestGeneratedPagesAreCurrent(t *testing.T) {
	t.Chdir("../..")
	want, err := pages()
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range want {
		if got, _ := os.ReadFile(name); string(got) != text {
			t.Errorf("%s is stale: run make generate", name)
		}
	}
	present, _ := filepath.Glob("docs/rules/*")
	causes, _ := filepath.Glob("docs/causes/*")
	for _, name := range append(present, causes...) {
		if want[name] == "" {
			t.Errorf("%s belongs to no rule or cause: run make generate", name)
		}
	}
}

func TestLinksBetweenPagesLeadSomewhere(t *testing.T) {
	t.Chdir("../..")
	docs, _ := filepath.Glob("docs/*.md")
	for _, page := range append(docs, "README.md", "docs/rules/README.md", "docs/causes/README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range regexp.MustCompile(`\]\(([^)#\s]+)[^)]*\)`).FindAllStringSubmatch(string(text), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil && !strings.Contains(link[1], "://") {
				t.Errorf("%s links to %s, which does not exist", page, link[1])
			}
		}
	}
}
