package catalogue

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/causes"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/policies"
)

// Page describes a rule in Markdown that also reads well as plain text.
func Page(rule *policy.Rule) string {
	return page(rule, func(item func(name, text string)) { describeRule(rule, item) })
}

// CausePage is Page for a cause of diagnose.
func CausePage(cause *policy.Cause) string {
	return page(cause.Rule, func(item func(name, text string)) {
		item("Found by", "`capz-guard diagnose`")
		item("Stage", cmp.Or(cause.Stage, "that of the object that shows it"))
		item("Fix", cause.Fix)
		item("Explains", strings.Join(cause.Explains, ", "))
		item("Rules that may account for it", strings.Join(cause.Rules, ", "))
	})
}

func describeRule(rule *policy.Rule, item func(name, text string)) {
	item("Kinds", strings.ReplaceAll(strings.Join(rule.Kinds, ", "), "*", "all"))
	item("Basis", fmt.Sprintf("%s (%s)", rule.Basis, verdicts(rule)))
	item("Requests", strings.ReplaceAll(strings.Trim(fmt.Sprint(rule.Operations), "[]"), " ", ", "))
	item("Fix", rule.Fix)
	item("Link", rule.Link)
	item("Patch", patch(rule))
	item("Needs", map[string]string{
		"azure": "Azure facts (`--azure` or `--facts`)", "params": "its params to be set",
		"schemaErrors": "`check`, since an API server refuses these itself", "topology": "a Cluster with a ClusterClass",
		"variable": "a `${` in some value of the object",
	}[rule.Needs])
	if rule.Strict {
		item("Strict", "the markers of a move or a restore do not turn it into a warning, and it denies when it fails")
	}
	for _, name := range slices.Sorted(maps.Keys(rule.Params)) {
		form := strings.Join(rule.Params[name].Type, " or ")
		if slices.Contains(rule.Required, name) {
			form += ", required"
		}
		item("Param `"+name+"`", fmt.Sprintf("%s (%s)", rule.Params[name].Description, form))
	}
}

// page has describe list the facts.
func page(rule *policy.Rule, describe func(item func(name, text string))) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n\n**%s.**\n\n", rule.ID, strings.TrimSuffix(rule.Title, "."))
	if rule.Description != "" {
		fmt.Fprintf(&b, "%s\n\n", Wrap(rule.Description, ""))
	}
	item := func(name, text string) {
		if text != "" {
			fmt.Fprintf(&b, "%s\n", Wrap("- "+name+": "+text, "  "))
		}
	}
	describe(item)
	list := func(heading, format string, items []string) {
		if len(items) > 0 {
			fmt.Fprintf(&b, "\n## %s\n\n", heading)
		}
		for _, text := range items {
			fmt.Fprintf(&b, format, text)
		}
	}
	list("Symptoms", "- `%s`\n", rule.Symptoms)
	list("Evidence", "- %s\n", rule.Evidence)
	for _, example := range [][2]string{
		{"Settings for the examples", "settings.yaml"}, {"Azure facts for the examples", "facts.yaml"}, {"Bad", "bad.yaml"}, {"Good", "good.yaml"},
	} {
		if text := beside(rule, example[1]); text != "" {
			fmt.Fprintf(&b, "\n## %s\n\n```yaml\n%s\n```\n", example[0], strings.TrimSpace(text))
		}
	}
	return b.String()
}

func verdicts(rule *policy.Rule) string {
	switch rule.Basis {
	case policy.Likely:
		return "a warning"
	case policy.Absent:
		return "a warning, but denied by `check --complete` and the audit"
	case policy.Related:
		return "a warning from the webhook, denied by `check`"
	}
	return "denied"
}

func patch(rule *policy.Rule) string {
	switch fills, rewrites := rule.Patches(); {
	case fills:
		return "the webhook and `fix` can fill the field in"
	case rewrites:
		return "`fix` can mend the file"
	}
	return ""
}

// beside returns a file of the rule's folder, or "".
func beside(rule *policy.Rule, name string) string {
	name = path.Join(path.Dir(rule.File), name)
	read := os.ReadFile
	if tree := policies.FS(); !rule.Custom {
		if rule.Category == policy.CauseCategory {
			tree = causes.FS()
		}
		read = func(name string) ([]byte, error) { return fs.ReadFile(tree, name) }
	}
	text, _ := read(name)
	return string(text)
}

// Wrap breaks text at spaces to fit a terminal, and indents each line but the first.
func Wrap(text, indent string) string {
	const width = 100
	var b strings.Builder
	for paragraph := range strings.Lines(text) {
		column := 0
		for _, word := range strings.Fields(paragraph) {
			// A line that starts with a mark of Markdown would change its meaning.
			if column > 0 && column+len(word) >= width && !strings.ContainsAny(word[:1], "-*+#>0123456789") {
				b.WriteString("\n" + indent)
				column = len(indent)
			} else if column > 0 {
				b.WriteByte(' ')
			}
			b.WriteString(word)
			column += len(word) + 1
		}
		b.WriteByte('\n')
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// ByCategory orders rules by category, then id.
func ByCategory(rules []*policy.Rule) []*policy.Rule {
	return slices.SortedStableFunc(slices.Values(rules), func(a, b *policy.Rule) int { return strings.Compare(a.Category, b.Category) })
}
