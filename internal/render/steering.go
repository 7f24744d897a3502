package render

import (
	"fmt"
	"slices"
	"strings"
	"text/template/parse"
)

// steers starts what a template tells the guard when an unknown value decides its way. Its name follows.
const steers = "steers "

// anyTemplate stands for the name of a named template's caller.
const anyTemplate = "*"

// findSteering renders once more, to see in which templates an unknown value is tested, and not only printed.
func (h *helmRun) findSteering() {
	if h.unknowns && strings.Contains(asJSON(h.values), "${") {
		g := newGuard()
		g.steered = map[string]bool{}
		_, _ = h.render(h.values, g) // The other renderings report an error.
		h.steered = g.steered
	}
}

// watchedOperand gives the value of an operand, and calls the guard if that is unknown.
const watchedOperand = `(first (list %[1]s (and (kindIs "string" %[1]s) (contains "${" (print %[1]s)) (lookup "" "" "" %[2]q))))`

// watchTests has each operand of a condition, or of a comparison outside one, tell the guard if it is unknown.
func (in instrumenter) watchTests(pipe *parse.PipeNode, condition bool) {
	if pipe == nil || in.watched == "" {
		return
	}
	tests := func(command *parse.CommandNode) bool {
		return slices.Contains([]string{"eq", "ne", "ternary"}, command.Args[0].String())
	}
	condition = condition || slices.ContainsFunc(pipe.Cmds, tests)
	for i, command := range pipe.Cmds {
		for j, argument := range command.Args {
			switch typed := argument.(type) {
			case *parse.PipeNode:
				in.watchTests(typed, condition)
			case *parse.FieldNode, *parse.VariableNode, *parse.DotNode:
				if isMethod := j == 0 && (i > 0 || len(command.Args) > 1); condition && !isMethod {
					command.Args[j] = parse.NewIdentifier(fmt.Sprintf(watchedOperand, argument, steers+in.watched))
				}
			}
		}
	}
}
