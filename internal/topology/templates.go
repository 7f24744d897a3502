package topology

import (
	"slices"
	"strings"
	"text/template/parse"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// inspection is what the text of a Go template says about running it.
type inspection struct {
	*run
	// reads lists the variables that it reads.
	reads []fieldpath.Path
	// unknown is set where running it would tell nothing, since it computes with an unknown value.
	unknown bool
}

// inspect reads a template, or a patch's condition. One that does not parse is left to fail in CAPI's words.
func (r *run) inspect(template string, condition bool) (reads []fieldpath.Path, unknown bool) {
	tree, defined := parseTemplate(template)
	if tree == nil {
		return nil, r.holdsStandIn(template)
	}
	in := &inspection{run: r}
	in.list(tree.Root, !condition)
	// A named template sees the variables under other names.
	return in.reads, in.unknown || defined > 1 && r.holdsStandIn(r.in.Cluster)
}

// parseTemplate also counts the templates that the text defines, itself included. The tree is nil if it does not parse.
func parseTemplate(text string) (tree *parse.Tree, defined int) {
	tree, all := parse.New("patch"), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", all); err != nil {
		return nil, 0
	}
	return tree, len(all)
}

// list walks some text and actions. A stand-in survives being printed, but no function, and decides no condition.
func (in *inspection) list(nodes *parse.ListNode, printed bool) {
	if nodes == nil {
		return
	}
	branch := func(b *parse.BranchNode) {
		in.pipe(b.Pipe, false)
		in.list(b.List, printed)
		in.list(b.ElseList, printed)
	}
	for _, node := range nodes.Nodes {
		switch n := node.(type) {
		case *parse.ActionNode:
			in.pipe(n.Pipe, printed && onlyPrints(n.Pipe))
		case *parse.IfNode:
			branch(&n.BranchNode)
		case *parse.WithNode:
			branch(&n.BranchNode)
		case *parse.RangeNode:
			branch(&n.BranchNode)
		}
	}
}

// onlyPrints recognises {{ .field }} and {{ .field | quote }}.
func onlyPrints(pipe *parse.PipeNode) bool {
	commands := pipe.Cmds
	return len(pipe.Decl) == 0 && len(commands[0].Args) == 1 && commands[0].Args[0].Type() == parse.NodeField &&
		(len(commands) == 1 || len(commands) == 2 && commands[1].String() == "quote")
}

func (in *inspection) pipe(pipe *parse.PipeNode, printed bool) {
	in.unknown = in.unknown || in.holdsStandIn(pipe.String())
	for _, command := range pipe.Cmds {
		if name, ok := keyOfRoot(command.Args); ok {
			in.read(name, printed)
		}
		for _, argument := range command.Args {
			in.argument(argument, printed)
		}
	}
}

// keyOfRoot recognises a variable that is read as in {{ index . "name" }}.
func keyOfRoot(args []parse.Node) (string, bool) {
	if len(args) < 3 || !slices.Contains([]string{"index", "get", "hasKey"}, args[0].String()) || args[1].String() != "." && args[1].String() != "$" {
		return "", false
	}
	if key, ok := args[2].(*parse.StringNode); ok {
		return key.Text, true
	}
	return "", false
}

func (in *inspection) argument(node parse.Node, printed bool) {
	switch n := node.(type) {
	case *parse.PipeNode:
		in.pipe(n, false)
	case *parse.ChainNode:
		in.argument(n.Node, false)
	case *parse.FieldNode:
		in.read(strings.Join(n.Ident, "."), printed)
	case *parse.VariableNode:
		if n.Ident[0] == "$" && len(n.Ident) > 1 {
			in.read(strings.Join(n.Ident[1:], "."), printed)
		}
	}
}

func (in *inspection) read(name string, printed bool) {
	path := parseReference(name)
	onTheWay, within := in.unknownAt(path)
	in.reads, in.unknown = append(in.reads, path), in.unknown || onTheWay || within && !printed
}
