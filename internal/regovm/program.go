// Package regovm runs Rego that OPA's planner has compiled ahead of time. It needs no parsing or compiling at start, and
// takes a fraction of the time of OPA's interpreter. Builtins are OPA's own, but for a few shortcuts.
// Where an evaluation meets an error, it only says so: the interpreter then gives the answer.
package regovm

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/valyala/fastjson"

	"github.com/capz-guard/capz-guard/internal/regovalue"
)

// opcode is a statement of OPA's intermediate representation. The comments name the operands.
type opcode byte

const (
	opAssign     opcode = '=' // target, value
	opAssignOnce opcode = ':' // target, value
	opReset      opcode = '0' // target
	opDot        opcode = '.' // target, collection, key
	opLen        opcode = '#' // target, collection
	opCall       opcode = 'f' // target, arguments
	opBuiltin    opcode = 'b' // target, arguments
	opRelation   opcode = 'w' // target, arguments
	opAppend     opcode = '+' // array, value
	opAdd        opcode = '|' // set, value
	opInsert     opcode = 'i' // object, key, value
	opInsertOnce opcode = 'I' // object, key, value
	opEqual      opcode = 'e' // value, value
	opNotEqual   opcode = 'n' // value, value
	opDefined    opcode = 'd' // local
	opUndefined  opcode = 'u' // local
	opIsArray    opcode = 'A' // value
	opIsObject   opcode = 'O' // value
	opIsSet      opcode = 'S' // value
	opScan       opcode = '*' // collection, key, value; and a block
	opNot        opcode = '!' // a block
	opBlocks     opcode = '{' // blocks
	opBreak      opcode = '^' // the count of blocks to leave beyond its own
	opReturn     opcode = 'r' // value
)

// An operand is the number of a local or, if it is negative, the complement of the number of a constant.
type operand = int32

// The first locals of each function.
const (
	inputLocal operand = iota
	dataLocal
)

type instruction struct {
	op      opcode
	a, b, c operand
	// arguments are those of a call, and callee or builtin is what it calls.
	arguments []operand
	callee    *function
	builtin   *builtin
	blocks    [][]instruction
}

// function is all the definitions of one rule or function. Its code is read when it is first called.
type function struct {
	text string
	once sync.Once

	locals     int
	parameters []operand
	constants  []*ast.Term
	blocks     [][]instruction
	// fixed is set for a rule that does not depend on the input. Its value is then kept for good.
	fixed bool
	value atomic.Pointer[*ast.Term]
}

// Program is compiled Rego with its data. It is safe for concurrent use.
type Program struct {
	functions map[string]*function
	// data is the root document, and tables stands in it for data.facts, of which table reads a part.
	data, tables *ast.Term
	table        map[string]func() *ast.Term
	parsers      fastjson.ParserPool
}

// Load indexes what Write has written.
func Load(text string) *Program {
	p := &Program{functions: make(map[string]*function, strings.Count(text, "\n")), tables: ast.ObjectTerm(), table: map[string]func() *ast.Term{}}
	p.data = ast.ObjectTerm(ast.Item(ast.StringTerm("facts"), p.tables))
	for line := range strings.Lines(text) {
		name, code, _ := strings.Cut(line, "\t")
		if table, isTable := strings.CutPrefix(name, tablePrefix); isTable {
			p.table[table] = sync.OnceValue(func() *ast.Term { return readConstant(fastjson.MustParse(code)) })
		} else {
			p.functions[name] = &function{text: code}
		}
	}
	return p
}

const tablePrefix = "data.facts."

// link reads a function: its count of locals, whether it is fixed, and its parameters, constants and blocks.
func (p *Program) link(f *function) {
	parser := p.parsers.Get()
	defer p.parsers.Put(parser)
	code, _ := parser.Parse(f.text) // Write has made it
	parts := code.GetArray()
	f.locals, f.fixed, f.parameters = parts[0].GetInt(), parts[1].GetBool(), readOperands(parts[2].GetArray())
	for _, constant := range parts[3].GetArray() {
		f.constants = append(f.constants, readConstant(constant))
	}
	f.blocks = p.readBlocks(parts[4:])
}

func readOperands(items []*fastjson.Value) []operand {
	operands := make([]operand, len(items))
	for i, item := range items {
		operands[i] = operand(item.GetInt()) //nolint:gosec // Write has made it
	}
	return operands
}

func (p *Program) readBlocks(items []*fastjson.Value) [][]instruction {
	blocks := make([][]instruction, len(items))
	for i, item := range items {
		blocks[i] = make([]instruction, len(item.GetArray()))
		for j, statement := range item.GetArray() {
			blocks[i][j] = p.readInstruction(statement.GetArray())
		}
	}
	return blocks
}

// readInstruction reads an opcode, which a callee's name may follow, then operands, and then blocks.
func (p *Program) readInstruction(items []*fastjson.Value) instruction {
	head, end := string(items[0].GetStringBytes()), 1
	for end < len(items) && items[end].Type() == fastjson.TypeNumber {
		end++
	}
	in := instruction{op: opcode(head[0]), blocks: p.readBlocks(items[end:])}
	for i, field := range []*operand{&in.a, &in.b, &in.c}[:min(3, end-1)] {
		*field = operand(items[1+i].GetInt()) //nolint:gosec // Write has made it
	}
	if name := head[1:]; in.op == opCall {
		in.callee, in.arguments = p.functions[name], readOperands(items[2:end])
	} else if name != "" {
		in.builtin, in.arguments = newBuiltin(name), readOperands(items[2:end])
	}
	return in
}

// readConstant reads JSON in which a list starts with a letter: a for an array, s for a set, o for an object's keys and values.
func readConstant(value *fastjson.Value) *ast.Term {
	switch value.Type() {
	case fastjson.TypeString:
		return ast.StringTerm(string(value.GetStringBytes()))
	case fastjson.TypeNumber:
		return ast.NewTerm(ast.Number(strings.Clone(value.String())))
	case fastjson.TypeTrue, fastjson.TypeFalse:
		return ast.InternedTerm(value.GetBool())
	case fastjson.TypeNull, fastjson.TypeObject:
		return ast.InternedNullTerm
	case fastjson.TypeArray:
	}
	items := value.GetArray()
	terms := make([]*ast.Term, len(items)-1)
	for i, item := range items[1:] {
		terms[i] = readConstant(item)
	}
	switch string(items[0].GetStringBytes()) {
	case "a":
		return ast.ArrayTerm(terms...)
	case "s":
		for i := range terms {
			terms[i] = regovalue.Expand(terms[i])
		}
		return ast.SetTerm(terms...)
	}
	return objectOf(terms)
}
