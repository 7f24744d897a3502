package render

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

// The limits of one rendering of a chart. A step is a turn of a loop, or a call of a template.
const (
	maxSteps     = 250_000
	maxTime      = 20 * time.Second
	maxHeap      = 1 << 30
	maxSelfCalls = 1000
)

var errEndless = errors.New("a template was stopped at the limit")

// guard stops templates that do not end. Helm's engine cannot be interrupted and takes no functions of ours, but its
// lookup function asks us for a client: instrument has each step call that.
type guard struct {
	// NamespaceableResourceInterface is nil: lookup calls only the methods below, which find nothing.
	dynamic.NamespaceableResourceInterface
	// inValues has the templates in the values guarded too, which spoils the output.
	inValues bool

	steps, selfCalls int
	deadline         time.Time
	heapLimit        uint64
	err              error
}

func newGuard() *guard { return &guard{deadline: time.Now().Add(maxTime), heapLimit: heap() + maxHeap} }

func heap() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// The calls that instrument adds.
const (
	step     = `{{if lookup "" "step" "" "-"}}{{end}}`
	selfCall = `{{if lookup "" "tpl" "" "-"}}{{end}}`
)

func (g *guard) step(kind string) error {
	if g.steps++; kind == "tpl" {
		g.selfCalls++
	}
	switch {
	case g.steps > maxSteps:
		g.err = fmt.Errorf("%w of %d loop turns and calls", errEndless, maxSteps)
	case g.selfCalls > maxSelfCalls:
		g.err = fmt.Errorf("%w of %d calls of tpl from values", errEndless, maxSelfCalls)
	case time.Now().After(g.deadline):
		g.err = fmt.Errorf("%w of %s", errEndless, maxTime)
	case heap() > g.heapLimit:
		g.err = fmt.Errorf("%w of %d MiB of memory", errEndless, maxHeap>>20)
	}
	return g.err
}

// GetClientFor counts a step.
func (g *guard) GetClientFor(_, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	return g, false, g.step(kind)
}

// Get finds nothing, as in `helm template`.
func (*guard) Get(context.Context, string, metav1.GetOptions, ...string) (*unstructured.Unstructured, error) {
	return nil, apierrors.NewNotFound(runtimeschema.GroupResource{}, "")
}

// List finds nothing.
func (*guard) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	return nil, apierrors.NewNotFound(runtimeschema.GroupResource{}, "")
}

// loops matches a template in a value that might not end.
var loops = regexp.MustCompile(`\{\{[^}]*\b(tpl|range|until)\b`)

func guardValues(value any) any {
	switch value := value.(type) {
	case string:
		if loops.MatchString(value) && strings.Contains(value, "tpl") {
			return selfCall + instrument(value, false, false)
		} else if loops.MatchString(value) {
			return instrument(value, false, false)
		}
	case []any:
		guarded := make([]any, len(value))
		for i, item := range value {
			guarded[i] = guardValues(item)
		}
		return guarded
	case map[string]any:
		guarded := make(map[string]any, len(value))
		for key, child := range value {
			guarded[key] = guardValues(child)
		}
		return guarded
	}
	return value
}

// A mark is the number of a template's line, between two private-use characters.
const (
	openMark  = "\ue002"
	closeMark = "\ue003"
)

// instrument returns a template that counts its steps. With marks, its output says which line gave each part. With lenient,
// a value that it requires and lacks becomes unknown. A text that does not parse is returned as it is, for the engine to report.
func instrument(text string, marks, lenient bool) string {
	const name = "\x00"
	top, trees := parse.New(name), map[string]*parse.Tree{}
	top.Mode = parse.SkipFuncCheck
	if _, err := top.Parse(text, "", "", trees); err != nil {
		return text
	}
	var result strings.Builder
	for defined, tree := range trees {
		if defined != name {
			instrumenter{lenient: lenient}.list(tree.Root)
			result.WriteString("{{define " + strconv.Quote(defined) + "}}" + step + tree.Root.String() + "{{end}}")
		}
	}
	if trees[name] == nil {
		return result.String()
	}
	in := instrumenter{lenient: lenient}
	for offset := range len(text) {
		if marks && (offset == 0 || text[offset-1] == '\n') {
			in.lineStarts = append(in.lineStarts, offset)
		}
	}
	in.list(trees[name].Root)
	return result.String() + step + trees[name].Root.String()
}

// instrumenter changes a parse tree that is then only printed, so a text or an identifier may hold any code.
type instrumenter struct {
	// lineStarts is nil where no marks are wanted.
	lineStarts []int
	lenient    bool
}

func code(text string) parse.Node {
	return &parse.TextNode{NodeType: parse.NodeText, Text: []byte(text)}
}

func (in instrumenter) mark(offset int) string {
	if in.lineStarts == nil {
		return ""
	}
	line, _ := slices.BinarySearch(in.lineStarts, offset+1)
	return openMark + strconv.Itoa(line) + closeMark
}

func (in instrumenter) list(list *parse.ListNode) {
	if list == nil {
		return
	}
	var nodes []parse.Node
	for _, node := range list.Nodes {
		offset := int(node.Position())
		switch typed := node.(type) {
		case *parse.TextNode:
			for line := range strings.Lines(string(typed.Text)) {
				nodes = append(nodes, code(in.mark(offset)+strings.ReplaceAll(line, "{", `{{"{"}}`))) // One might come to stand before an action.
				offset += len(line)
			}
			continue
		case *parse.ActionNode:
			in.pipe(typed.Pipe)
		case *parse.TemplateNode:
			in.pipe(typed.Pipe)
		case *parse.IfNode:
			in.branch(&typed.BranchNode)
		case *parse.WithNode:
			in.branch(&typed.BranchNode)
		case *parse.RangeNode:
			in.branch(&typed.BranchNode)
			typed.List.Nodes = slices.Insert(typed.List.Nodes, 0, code(step))
		}
		nodes = append(nodes, code(in.mark(offset)), node)
	}
	list.Nodes = nodes
}

func (in instrumenter) branch(node *parse.BranchNode) {
	in.pipe(node.Pipe)
	in.list(node.List)
	in.list(node.ElseList)
}

// pipe also bounds the functions that make a long list in one call, to just over the steps that a loop may take.
func (in instrumenter) pipe(pipe *parse.PipeNode) {
	if pipe == nil {
		return
	}
	bounded := fmt.Sprintf("min %d | max -%[1]d | int", maxSteps+1)
	for i, command := range pipe.Cmds {
		for _, argument := range command.Args {
			if chain, isChain := argument.(*parse.ChainNode); isChain {
				argument = chain.Node
			}
			if inner, isPipe := argument.(*parse.PipeNode); isPipe {
				in.pipe(inner)
			}
		}
		function, isCall := command.Args[0].(*parse.IdentifierNode)
		switch {
		case !isCall:
		case function.Ident == "until" || function.Ident == "untilStep" || function.Ident == "seq":
			for j, argument := range command.Args[1:] {
				command.Args[j+1] = parse.NewIdentifier("((" + argument.String() + ") | " + bounded + ")")
			}
			if i > 0 {
				function.Ident = bounded + " | " + function.Ident
			}
		case in.lenient && function.Ident == "required" && len(command.Args) > 1:
			function.Ident, command.Args[1] = "default", parse.NewIdentifier(`"${REQUIRED}"`)
		case in.lenient && function.Ident == "fail":
			function.Ident = `and ""`
		}
	}
}
