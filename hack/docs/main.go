// Command docs writes docs/rules, docs/causes and docs/library.md from the METADATA blocks under policies/ and causes/.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/causes"
	"github.com/capz-guard/capz-guard/internal/catalogue"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/policies"
)

const notice = "<!-- Generated from policies/ by `make generate`. -->\n"

func main() {
	if err := write(); err != nil {
		log.Fatal(err)
	}
}

func write() error {
	files, err := pages()
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll("docs/rules"), os.RemoveAll("docs/causes")); err != nil {
		return err
	}
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// pages returns the text of each generated file, by its path in the repository.
func pages() (map[string]string, error) {
	set, err := policy.Builtin()
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	index := notice + "# Rules\n\n`capz-guard explain RULE` prints the same pages. [Settings](../settings.md) has the table from basis to verdict.\n" +
		"The rules were checked against upstream's source, and none has been tried against real Azure.\n"
	category := ""
	for _, rule := range catalogue.ByCategory(set.Rules) {
		if rule.Category != category {
			category = rule.Category
			index += fmt.Sprintf("\n## %s\n\n| rule | basis | finds |\n|---|---|---|\n", category)
		}
		index += fmt.Sprintf("| [%s](%[1]s.md) | %s | %s |\n", rule.ID, rule.Basis, rule.Title)
		files["docs/rules/"+rule.ID+".md"] = notice + catalogue.Page(rule)
	}
	files["docs/rules/README.md"] = index
	library, err := describeLibrary(policies.FS())
	files["docs/library.md"] = notice + "# The Rego library\n\nEvery rule can import these packages, and what is listed here keeps working in later releases. " +
		"Names that start with `_` and the tables under `data.facts` are private. `data.fixture` is for tests.\n" + library
	return files, errors.Join(err, addCauses(files))
}

func addCauses(files map[string]string) error {
	builtin, err := policy.BuiltinCauses()
	if err != nil {
		return err
	}
	notice := strings.Replace(notice, "policies/", "causes/", 1)
	index := notice + "# Causes\n\nWhat [`capz-guard diagnose`](../diagnose.md) can name. For one machine or pool, the earlier row wins. " +
		"A cause without a stage has that of the object that shows it.\n\n| cause | stage | means |\n|---|---|---|\n"
	for _, cause := range slices.SortedFunc(slices.Values(builtin.All), func(a, b *policy.Cause) int { return cmp.Compare(a.Order, b.Order) }) {
		index += fmt.Sprintf("| [%s](%[1]s.md) | %s | %s |\n", cause.ID, cause.Stage, cause.Title)
		files["docs/causes/"+cause.ID+".md"] = notice + catalogue.CausePage(cause)
	}
	files["docs/causes/README.md"] = index
	library, err := describeLibrary(causes.FS())
	files["docs/causes/library.md"] = notice + "# The library for causes\n\nEvery cause can import `data.diagnosis`, and its tests `data.dump`. " +
		"Names that start with `_` are private.\n" + library
	return err
}

func describeLibrary(tree fs.FS) (string, error) {
	modules, err := policy.Glob(tree, "lib/*.rego", "fixture/*.rego").WithoutTests().Parse()
	if err != nil {
		return "", err
	}
	about, entries := map[string]string{}, map[string][]string{}
	for _, module := range modules {
		name := module.Package.Path.String()
		for _, block := range module.Annotations {
			if block.Scope == "package" {
				about[name] = block.Description + "\n\n"
			}
		}
		for _, rule := range module.Rules {
			if len(rule.Annotations) > 0 && !strings.HasPrefix(signature(rule), "_") {
				description := strings.ReplaceAll(strings.Join(strings.Fields(rule.Annotations[0].Description), " "), "|", `\|`)
				entries[name] = append(entries[name], fmt.Sprintf("| `%s` | %s |\n", signature(rule), description))
			}
		}
	}
	text := ""
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		slices.Sort(entries[name])
		text += fmt.Sprintf("\n## %s\n\n%s| name | gives |\n|---|---|\n%s", name, about[name], strings.Join(slices.Compact(entries[name]), ""))
	}
	return text, nil
}

func signature(rule *ast.Rule) string {
	name := rule.Head.Ref()[0].Value.String()
	if len(rule.Head.Args) > 0 {
		name += rule.Head.Args.String()
	}
	return name
}
