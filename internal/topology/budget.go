package topology

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"
	"time"

	"github.com/Masterminds/sprig/v3"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capz-guard/capz-guard/internal/manifest"
)

// What the Go templates of one rendering may spend, together and in one run, in bytes that they handle.
const (
	totalBudget, templateBudget = 64 << 20, 16 << 20
	// A round of a loop and a call of a named template cost this much, besides their text.
	roundCost, callCost = 100, 4 << 10
	// largestProduct bounds a function whose work is the product of its arguments.
	largestProduct = 64 << 20
	deepestValue   = 200
)

var errOverBudget = errors.New("over budget")

// budget runs Go templates as Cluster API does, but stops one that costs too much. Cluster API's run cannot be stopped.
type budget struct {
	// left is what the running template has, and reserve what is kept for the others.
	left, reserve int
	deadline      time.Time
	functions     template.FuncMap
	parsed        map[string]*template.Template
}

func newBudget(deadline time.Time) *budget {
	b := &budget{reserve: totalBudget, deadline: deadline, functions: template.FuncMap{
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	}, parsed: map[string]*template.Template{}}
	maps.Copy(b.functions, sprig.HermeticTxtFuncMap())
	for name, function := range b.functions {
		b.functions[name] = b.metered(name, reflect.ValueOf(function))
	}
	b.functions["capzGuardSpend"] = func(cost int) string { b.spend(cost); return "" }
	b.functions["capzGuardWeigh"] = func(value any) any { b.weigh(reflect.ValueOf(value), 0); return value }
	return b
}

// run returns what a template prints, and whether it stayed within the budget. Any other failure is left to Cluster API.
func (b *budget) run(text string, data map[string]any) (printed string, within bool) {
	if _, known := b.parsed[text]; !known {
		b.parsed[text] = b.parse(text)
	}
	remaining := b.reserve + max(0, b.left)
	b.left, b.reserve = min(remaining, templateBudget), max(0, remaining-templateBudget)
	out := &meteredBuffer{budget: b}
	if t := b.parsed[text]; t != nil && errors.Is(t.Execute(out, runtime.DeepCopyJSON(data)), errOverBudget) {
		return "", false
	}
	return out.String(), !manifest.Overgrown(out.Bytes())
}

type meteredBuffer struct {
	bytes.Buffer
	budget *budget
}

func (m *meteredBuffer) Write(p []byte) (int, error) {
	if m.budget.left -= len(p); m.budget.left < 0 {
		return 0, errOverBudget
	}
	return m.Buffer.Write(p)
}

// spend panics, which inside a template's function is how to fail.
func (b *budget) spend(cost int) {
	if b.left -= cost; b.left < 0 || cost >= roundCost && time.Now().After(b.deadline) {
		panic(errOverBudget)
	}
}

// weigh spends what writing a value out would take: a part that it holds twice counts twice.
func (b *budget) weigh(value reflect.Value, depth int) {
	if depth > deepestValue {
		panic(errOverBudget)
	}
	b.spend(8)
	switch value.Kind() {
	case reflect.String:
		b.spend(value.Len())
	case reflect.Interface:
		b.weigh(value.Elem(), depth)
	case reflect.Slice, reflect.Map:
		for key, item := range value.Seq2() {
			b.weigh(key, depth+1)
			b.weigh(item, depth+1)
		}
	default:
	}
}

// metered returns a function that pays for its arguments and its result.
func (b *budget) metered(name string, function reflect.Value) any {
	return reflect.MakeFunc(function.Type(), func(arguments []reflect.Value) []reflect.Value {
		sizes := make([]float64, len(arguments))
		for i, argument := range arguments {
			before := b.left
			b.weigh(argument, 0)
			sizes[i] = float64(before - b.left)
		}
		work := worstCase(name, arguments, sizes)
		if work > largestProduct {
			panic(errOverBudget)
		}
		b.spend(roundCost + int(work)/64)
		call := function.Call
		if function.Type().IsVariadic() {
			call = function.CallSlice
		}
		results := call(arguments)
		b.weigh(results[0], 0)
		return results
	}).Interface()
}

var (
	// These are slow, or give another answer each time.
	unrepeatable = regexp.MustCompile(`^(bcrypt|htpasswd|derivePassword|encryptAES|shuffle|rand\w+|gen[A-Z]\w+)$`)
	wideVerb     = regexp.MustCompile(`%[^a-zA-Z%]*(\*|\d{3})`)
)

// worstCase returns the work of a function that can do far more than read its arguments.
func worstCase(name string, arguments []reflect.Value, sizes []float64) float64 {
	switch name {
	case "until", "untilStep", "seq":
		return 64 * largestNumber(arguments)
	case "repeat", "indent", "nindent":
		return largestNumber(arguments) * float64(arguments[1].Len())
	case "uniq", "mustUniq":
		return sizes[0] * sizes[0] / 64
	case "printf":
		format := arguments[0].String()
		return float64(strings.Count(format, "%"))*sizes[1] + 1e6*float64(len(wideVerb.FindAllString(format, -1)))
	}
	switch {
	case slices.Contains([]string{"replace", "join", "wrapWith", "without", "mustWithout"}, name), strings.Contains(strings.ToLower(name), "regex") && len(sizes) > 1:
		slices.Sort(sizes)
		return sizes[len(sizes)-1] * sizes[len(sizes)-2]
	case unrepeatable.MatchString(name):
		return math.Inf(1)
	}
	return 0
}

func largestNumber(values []reflect.Value) (largest float64) {
	for _, value := range values {
		if value.CanInt() {
			largest = max(largest, math.Abs(float64(value.Int())))
		} else if value.Kind() == reflect.Slice {
			for _, item := range value.Seq2() {
				largest = max(largest, largestNumber([]reflect.Value{item}))
			}
		}
	}
	return largest
}

// parse returns nil for a template that does not parse. Each loop, named template and printed value is made to pay.
func (b *budget) parse(text string) *template.Template {
	t, err := template.New("patch").Funcs(b.functions).Parse(text)
	if err != nil {
		return nil
	}
	for _, named := range t.Templates() {
		meter(named.Root)
		charge(named.Root, roundCost)
	}
	return t
}

func meter(nodes *parse.ListNode) {
	if nodes == nil {
		return
	}
	branch := func(b *parse.BranchNode) {
		meter(b.List)
		meter(b.ElseList)
	}
	calls := 0
	for _, node := range nodes.Nodes {
		switch n := node.(type) {
		case *parse.ActionNode:
			if len(n.Pipe.Decl) == 0 {
				n.Pipe.Cmds = append(n.Pipe.Cmds, action("capzGuardWeigh").Pipe.Cmds...)
			}
		case *parse.IfNode:
			branch(&n.BranchNode)
		case *parse.WithNode:
			branch(&n.BranchNode)
		case *parse.RangeNode:
			branch(&n.BranchNode)
			charge(n.List, roundCost)
		case *parse.TemplateNode:
			calls++
		}
	}
	if calls > 0 {
		charge(nodes, calls*callCost)
	}
}

func charge(nodes *parse.ListNode, cost int) {
	nodes.Nodes = slices.Insert(nodes.Nodes, 0, parse.Node(action(fmt.Sprint("capzGuardSpend ", cost+len(nodes.String())))))
}

func action(text string) *parse.ActionNode {
	tree, _ := parseTemplate("{{" + text + "}}") // It is well formed.
	return tree.Root.Nodes[0].(*parse.ActionNode)
}
