package render

import (
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// knownPart cuts a Go template down to what its known parameters decide. Running the rest would take an unknown
// parameter for a missing one, and so choose a fallback or an else that Argo CD may not.
type knownPart struct {
	parameters
	// variables holds those of the template whose values are unknown.
	variables map[string]bool
	lostLines bool
}

var (
	// givesLines matches code that may give keys or items, and not only a value.
	givesLines       = regexp.MustCompile(`\n|: |\b(toYaml|to\w*Json|n?indent|template)\b`)
	templateVariable = regexp.MustCompile(`\$\w+`)
	soleField        = regexp.MustCompile(`^\{\{((?:\.\w+)+)\}\}$`)
)

// reduce replaces each node that needs an unknown. atTop is set where the dot is all the parameters.
func (k *knownPart) reduce(list *parse.ListNode, atTop bool) {
	if list == nil {
		return
	}
	for i, node := range list.Nodes {
		var pipe *parse.PipeNode
		var branch *parse.BranchNode
		switch node := node.(type) {
		case *parse.ActionNode:
			pipe = node.Pipe
		case *parse.TemplateNode:
			pipe = node.Pipe
		case *parse.IfNode:
			pipe, branch = node.Pipe, &node.BranchNode
		case *parse.WithNode:
			pipe, branch = node.Pipe, &node.BranchNode
		case *parse.RangeNode:
			pipe, branch = node.Pipe, &node.BranchNode
		}
		if pipe != nil && !k.decides(pipe, atTop) {
			list.Nodes[i] = code(k.standIn(node, pipe))
		} else if branch != nil {
			k.reduce(branch.List, atTop && node.Type() == parse.NodeIf)
			k.reduce(branch.ElseList, atTop)
		}
	}
}

// standIn returns the text for a node that cannot be run.
func (k *knownPart) standIn(node parse.Node, pipe *parse.PipeNode) string {
	written, isAction := node.String(), node.Type() == parse.NodeAction
	if !isAction || len(pipe.Decl) > 0 {
		for _, name := range templateVariable.FindAllString(written, -1) { // It may set any of them.
			k.variables[name] = true
		}
	}
	if match := soleField.FindStringSubmatch(written); match != nil {
		if text := fieldpath.Text(k.values, strings.Split(match[1], ".")[1:]...); text != "" { // A part of it is known.
			return text
		}
	}
	switch {
	case isAction && len(pipe.Decl) > 0:
		return ""
	case givesLines.MatchString(written):
		k.lostLines = true
		return ""
	}
	return unknown(pipe.String())
}

// decides reports whether all that a part of a pipeline reads is known.
func (k *knownPart) decides(node parse.Node, atTop bool) bool {
	switch node := node.(type) {
	case *parse.PipeNode:
		return !slices.ContainsFunc(node.Decl, func(v *parse.VariableNode) bool { return k.variables[v.Ident[0]] }) &&
			!slices.ContainsFunc(node.Cmds, func(command *parse.CommandNode) bool { return !k.decides(command, atTop) })
	case *parse.CommandNode:
		if key, isText := node.Args[len(node.Args)-1].(*parse.StringNode); isText && atTop && node.String() == "index . "+key.Quoted {
			return k.has(key.Text)
		}
		return !slices.ContainsFunc(node.Args, func(argument parse.Node) bool { return !k.decides(argument, atTop) })
	case *parse.ChainNode:
		return k.decides(node.Node, atTop)
	case *parse.DotNode:
		return !atTop || k.has()
	case *parse.FieldNode:
		return !atTop || k.has(node.Ident...)
	case *parse.VariableNode:
		if node.Ident[0] == "$" {
			return k.has(node.Ident[1:]...)
		}
		return !k.variables[node.Ident[0]]
	}
	return true
}

func (k *knownPart) has(keys ...string) bool {
	value := fieldpath.At(k.values, keys...)
	return (!k.open || len(keys) > 0 && value != nil) && !strings.Contains(asJSON(value), "${")
}
