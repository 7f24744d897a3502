package render

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"
)

// A mark is the number of a template's line, between two private-use characters.
const (
	openMark  = "\ue002"
	closeMark = "\ue003"
)

// instrumentation says what to add to a template, besides the counting of its steps.
type instrumentation struct {
	// marks has its output say which line gave each part.
	marks bool
	// file, if it is not 0, has each key that its named templates write say so, with that number.
	file int
	// lenient makes a value unknown that it requires and lacks.
	lenient bool
	// watched, if it is not "", is the name by which it tells the guard that an unknown value steers it.
	watched string
}

// linesPerFile puts the number of a file and that of a line into one.
const linesPerFile = 1_000_000

// instrument returns a template that counts its steps. A text that does not parse is returned as it is, for the engine to report.
func instrument(text string, how instrumentation) string {
	const name = "\x00"
	top, trees := parse.New(name), map[string]*parse.Tree{}
	top.Mode = parse.SkipFuncCheck
	if _, err := top.Parse(text, "", "", trees); err != nil {
		return text
	}
	lineStarts := []int{0}
	for line := range strings.Lines(text) {
		lineStarts = append(lineStarts, lineStarts[len(lineStarts)-1]+len(line))
	}
	named := instrumentation{file: how.file, lenient: how.lenient}
	if how.watched != "" {
		named.watched = anyTemplate
	}
	var result strings.Builder
	for defined, tree := range trees {
		if defined != name {
			instrumenter{named, lineStarts}.list(tree.Root)
			result.WriteString("{{define " + strconv.Quote(defined) + "}}" + step + tree.Root.String() + "{{end}}")
		}
	}
	if trees[name] == nil {
		return result.String()
	}
	instrumenter{instrumentation{marks: how.marks, lenient: how.lenient, watched: how.watched}, lineStarts}.list(trees[name].Root)
	return result.String() + step + trees[name].Root.String()
}

// instrumenter changes a parse tree that is then only printed, so a text or an identifier may hold any code.
type instrumenter struct {
	instrumentation
	lineStarts []int
}

func code(text string) parse.Node {
	return &parse.TextNode{NodeType: parse.NodeText, Text: []byte(text)}
}

func (in instrumenter) mark(offset int) string {
	line, _ := slices.BinarySearch(in.lineStarts, offset+1)
	return openMark + strconv.Itoa(in.file*linesPerFile+line) + closeMark
}

var keyLine = regexp.MustCompile(`^([ -]*)[\w./-]+:(\s|$)`)

// marked returns a line of text with its mark. A named template may give a part of a value, so only its keys get one.
func (in instrumenter) marked(line string, offset int) string {
	if in.marks {
		return in.mark(offset) + line
	}
	if match := keyLine.FindStringSubmatch(line); match != nil && in.file > 0 {
		return match[1] + in.mark(offset) + line[len(match[1]):]
	}
	return line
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
				nodes = append(nodes, code(in.marked(strings.ReplaceAll(line, "{", `{{"{"}}`), offset))) // One might come to stand before an action.
				offset += len(line)
			}
			continue
		case *parse.ActionNode:
			in.watchTests(typed.Pipe, false)
			in.pipe(typed.Pipe)
		case *parse.TemplateNode:
			in.pipe(typed.Pipe)
		case *parse.IfNode:
			in.watchTests(typed.Pipe, true)
			in.branch(&typed.BranchNode)
		case *parse.WithNode:
			in.branch(&typed.BranchNode)
		case *parse.RangeNode:
			in.branch(&typed.BranchNode)
			typed.List.Nodes = slices.Insert(typed.List.Nodes, 0, code(step))
		}
		nodes = append(nodes, code(in.marked("", offset)), node)
	}
	list.Nodes = nodes
}

func (in instrumenter) branch(node *parse.BranchNode) {
	in.pipe(node.Pipe)
	in.list(node.List)
	in.list(node.ElseList)
}

// pipe also bounds the functions that make a long list or text in one call.
func (in instrumenter) pipe(pipe *parse.PipeNode) {
	if pipe == nil {
		return
	}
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
				command.Args[j+1] = boundedSize(argument)
			}
			if i > 0 {
				function.Ident = bounded + " | " + function.Ident
			}
		case (function.Ident == "repeat" || strings.HasPrefix(function.Ident, "rand") && function.Ident != "randInt") && len(command.Args) > 1:
			command.Args[1] = boundedSize(command.Args[1])
		case in.lenient && function.Ident == "required" && len(command.Args) > 1:
			function.Ident, command.Args[1] = "default", parse.NewIdentifier(`"${REQUIRED}"`)
		case in.lenient && function.Ident == "fail":
			function.Ident = `and ""`
		}
	}
}

func boundedSize(argument parse.Node) parse.Node {
	return parse.NewIdentifier("((" + argument.String() + ") | " + bounded + ")")
}
