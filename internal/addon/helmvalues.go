package addon

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"
	"text/template/parse"

	"github.com/Masterminds/sprig/v3"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
)

// computed stands in the text for whatever a template action would print.
const computed = "capz-guard-computed"

// chartValues is what a Go template of Helm values says without being run. It is never run: its
// result would differ for each cluster, and its author could make it take any time.
type chartValues struct {
	// values holds null where the template computes a value.
	values map[string]any
	// complete is false where the template may set keys that values lacks.
	complete bool
	// reads lists the fields that the template reads, such as .Cluster.metadata.name.
	reads []any
	text  strings.Builder
}

func readValues(source string) *chartValues {
	v := &chartValues{complete: true}
	tree := parse.New("values")
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(source, "", "", map[string]*parse.Tree{}); err != nil {
		return &chartValues{}
	}
	v.write(tree.Root)
	var lines []string
	for line := range strings.Lines(v.text.String()) {
		if strings.ReplaceAll(strings.TrimSpace(line), computed, "") == "" && strings.Contains(line, computed) {
			v.complete = false // whole lines are computed
		} else {
			lines = append(lines, line)
		}
	}
	if text := []byte(strings.Join(lines, "")); manifest.Overgrown(text) || yaml.Unmarshal(text, &v.values) != nil {
		v.values, v.complete = nil, false
	}
	fieldpath.Walk(v.values, func(path fieldpath.Path, value any) {
		if s, _ := value.(string); strings.Contains(s, computed) || holdsVariable(s) {
			path.Set(v.values, nil)
		}
	})
	return v
}

func (v *chartValues) write(nodes *parse.ListNode) {
	for _, node := range nodes.Nodes {
		switch n := node.(type) {
		case *parse.TextNode:
			v.text.Write(n.Text)
		case *parse.ActionNode:
			v.read(n.Pipe)
			if len(n.Pipe.Decl) == 0 {
				v.text.WriteString(computed)
			}
		case *parse.RangeNode: // one round shows what each looks like
			v.read(n.Pipe)
			v.write(n.List)
		case *parse.IfNode, *parse.WithNode, *parse.TemplateNode:
			if strings.Contains(n.String(), "\n") {
				v.complete = false
			} else {
				v.text.WriteString(computed)
			}
		}
	}
}

func (v *chartValues) read(pipe *parse.PipeNode) {
	for _, command := range pipe.Cmds {
		for _, argument := range command.Args {
			switch n := argument.(type) {
			case *parse.PipeNode:
				v.read(n)
			case *parse.FieldNode:
				if !slices.Contains(v.reads, any(n.String())) {
					v.reads = append(v.reads, n.String())
				}
			}
		}
	}
}

// substituted matches an action that clusterctl or Flux has yet to change: one with a ${VARIABLE}, or an escaped $$.
var substituted = regexp.MustCompile(`\{\{[^}]*\$[${]`)

var sprigFunctions = sync.OnceValue(sprig.TxtFuncMap)

// parseError says why the Helm add-on provider cannot parse a valuesTemplate, as in "line 3: unexpected EOF", or returns "".
func parseError(source string) string {
	if !strings.Contains(source, "{{") || substituted.MatchString(source) {
		return ""
	}
	if _, err := template.New("values").Funcs(sprigFunctions()).Parse(source); err != nil {
		return "line " + strings.TrimPrefix(err.Error(), "template: values:")
	}
	return ""
}
