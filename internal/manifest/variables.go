package manifest

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/drone/envsubst/v2"
	"github.com/drone/envsubst/v2/parse"
)

// Braces would end a flow collection, so private-use characters stand in for them while a
// template is parsed.
const (
	openVariable  = "\ue000"
	closeVariable = "\ue001"
)

func restoreVariables(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, openVariable, "${"), closeVariable, "}")
}

// variables holds what each ${...} of one file becomes. A nil *variables substitutes nothing.
type variables struct {
	Options
	results map[string]result
}

type result struct {
	value   string
	problem string
}

const noValue = " has no value; give it one, or use --template to leave it unknown"

// spacedVariable matches ${ NAME }, which clusterctl still accepts.
var spacedVariable = regexp.MustCompile(`\$\{\s*([A-Za-z0-9_$]+)\s*\}`)

// escapedVariable matches what follows the $$ of $${ NAME }, out of which clusterctl takes the spaces too.
var escapedVariable = regexp.MustCompile(`^\{\s*[A-Za-z0-9_$]+\s*\}`)

// backstageVariable matches ${{ name }}, and fleetAction the Go templates that Fleet writes between "${" and "}".
var (
	backstageVariable = regexp.MustCompile(`^\$\{\{\s*([\w.]*)[^\n]*\}\}$`)
	fleetAction       = regexp.MustCompile(`^\$\{(-?\s|\.)[^\n]*\}$`)
)

// bareVariable matches $NAME, which GNU envsubst fills.
var bareVariable = regexp.MustCompile(`\$([A-Za-z_]\w*)`)

// braceVariables writes $NAME as ${NAME} in a value that is one word. Anything longer may be a script.
func braceVariables(value string) string {
	if !strings.Contains(value, "$") || strings.ContainsAny(value, " \n") {
		return value
	}
	return bareVariable.ReplaceAllString(value, "$${$1}")
}

func newVariables(text []byte, o Options) *variables {
	if o.Lookup == nil && !o.Template {
		return nil
	}
	if o.Lookup == nil {
		o.Lookup = func(string) (string, bool) { return "", false }
	}
	v := &variables{Options: o, results: map[string]result{}}
	required := map[string]bool{}
	for start, end := range expressions(text) {
		if _, known := v.results[string(text[start:end])]; !known {
			expression := string(text[start:end])
			v.results[expression] = v.evaluate(expression, required)
		}
	}
	return v
}

// maxExpression bounds the search for a closing brace.
const maxExpression = 64 << 10

// expressions yields the range of each $$ and each outermost ${...}. One that is not closed within
// its document yields just its opening.
func expressions(text []byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start := 0; start+1 < len(text); start++ {
			if text[start] != '$' || text[start+1] != '$' && text[start+1] != '{' {
				continue
			}
			end := start + 2
			if text[start+1] == '{' {
				end += closingBrace(text[end:min(len(text), end+maxExpression)])
			} else {
				end += len(escapedVariable.Find(text[end:]))
			}
			if !yield(start, end) {
				return
			}
			start = end - 1
		}
	}
}

// closingBrace returns the length of text up to the brace that closes an open "${", or 0.
func closingBrace(text []byte) int {
	const maxNesting = 16
	depth := 1
	for i, c := range text {
		switch {
		case c == '{' && (i == 0 || text[i-1] == '$'):
			depth++
		case c == '}':
			depth--
		case c == '\n' && bytes.HasPrefix(text[i:], []byte("\n---")), depth > maxNesting:
			return 0
		}
		if depth == 0 {
			return i + 1
		}
	}
	return 0
}

// evaluate follows clusterctl, where the first use of a variable in a file decides whether it needs a value.
func (v *variables) evaluate(expression string, required map[string]bool) (r result) {
	const malformed = `malformed ${...} expression, which clusterctl would refuse; write "$$" for a literal "$"`
	defer func(written string) {
		if recover() != nil { // envsubst panics on some substring ranges.
			r = result{problem: malformed}
		}
		if r.problem == malformed && (v.Lenient || fleetAction.MatchString(written)) {
			r = result{value: written}
		}
	}(expression)
	if match := backstageVariable.FindStringSubmatch(expression); match != nil && v.Template {
		return result{value: openVariable + match[1] + closeVariable}
	}
	expression = spacedVariable.ReplaceAllString(expression, "$${$1}")
	parsed, err := parse.Parse(expression)
	if err != nil {
		return result{problem: malformed}
	}
	if use, ok := parsed.Root.(*parse.FuncNode); ok {
		if _, seen := required[use.Param]; !seen {
			required[use.Param] = len(use.Args) == 0
		}
		switch _, given := v.Lookup(use.Param); {
		case !given && v.Template:
			return result{value: openVariable + use.Param + closeVariable}
		case !given && required[use.Param]:
			return result{problem: "variable " + use.Param + noValue}
		}
	}
	value, err := envsubst.Eval(expression, func(name string) string {
		value, _ := v.Lookup(name)
		return value
	})
	if err != nil {
		return result{problem: malformed}
	}
	return result{value: value}
}

// expansion is a document after substitution.
type expansion struct {
	Text          []byte
	Substitutions []Substitution
}

// Substitution says that the range [From, To) of the file's text became [Start, End).
type Substitution struct{ From, To, Start, End int }

// Original maps an offset back. Anything inside a substituted value stands where its variable does.
func (e expansion) Original(offset int) int {
	i := sort.Search(len(e.Substitutions), func(i int) bool { return e.Substitutions[i].Start > offset }) - 1
	switch {
	case i < 0:
		return offset
	case offset < e.Substitutions[i].End:
		return e.Substitutions[i].From
	default:
		return e.Substitutions[i].To + offset - e.Substitutions[i].End
	}
}

func (v *variables) expand(text []byte) (expansion, []problem) {
	if v == nil {
		return expansion{Text: text}, nil
	}
	e := expansion{Text: make([]byte, 0, len(text))}
	var problems []problem
	copied := 0
	for from, to := range expressions(text) {
		r, known := v.results[string(text[from:to])]
		if !known { // The expression runs over the end of a JSON value.
			r = v.evaluate(string(text[from:to]), map[string]bool{})
		}
		if r.problem != "" && !slices.ContainsFunc(problems, func(p problem) bool { return p.message == r.problem }) {
			problems = append(problems, problem{from, r.problem})
		}
		e.Text = append(e.Text, text[copied:from]...)
		e.Substitutions = append(e.Substitutions, Substitution{from, to, len(e.Text), len(e.Text) + len(r.value)})
		e.Text = append(e.Text, r.value...)
		copied = to
	}
	e.Text = append(e.Text, text[copied:]...)
	return e, problems
}
