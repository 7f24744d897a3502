package policy

import (
	"math"
	"net"
	"regexp"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// itemSize is roughly what a value takes as an item of a collection. Sizes are floats, since a forecast may be 2^128.
const itemSize = 48

// ownSize is the size of a value, less that of its items, which it mostly shares with others.
func ownSize(value ast.Value) float64 {
	switch v := value.(type) {
	case ast.String:
		return float64(len(v))
	case ast.Number:
		return math.Max(0, float64(len(v)-itemSize)) // counting is free
	case *ast.Array:
		return float64(v.Len()) * itemSize
	case interface{ Len() int }: // a set or an object, which has a hash table too
		return float64(v.Len()) * 4 * itemSize
	}
	return 0
}

// writtenSize is about the length of a value as text, where a part counts each time that it is used. It stops past the budget.
func writtenSize(term *ast.Term) (size float64) {
	ast.WalkTerms(term, func(part *ast.Term) bool {
		size += 8
		if text, ok := part.Value.(ast.String); ok {
			size += float64(len(text))
		}
		return size > memoryBudget
	})
	return size
}

// padding matches a verb of sprintf that may be up to a million characters wide.
var padding = regexp.MustCompile(`%[^a-zA-Z%]*(\d{4}|\*)`)

// foreseenSize bounds the result of a builtin that can return far more than it is given. It is 0 for the others.
func foreseenSize(name string, operands []*ast.Term) float64 {
	text := func(i int) string { return segment(operands[i]) }
	length := func(i int) float64 { return float64(len(text(i))) }
	times := func(i int, part string) float64 { return float64(strings.Count(text(i), part)) }
	number := func(i int) float64 {
		n, _ := operands[i].Value.(ast.Number)
		f, _ := n.Float64()
		return f
	}
	switch name {
	case "numbers.range":
		return math.Abs(number(1)-number(0)) * itemSize
	case "numbers.range_step":
		return math.Abs(number(1)-number(0)) / math.Max(1, number(2)) * itemSize
	case "net.cidr_expand":
		return addresses(text(0)) * 4 * itemSize
	case "bits.lsh":
		return number(1) * itemSize
	case "concat":
		return writtenSize(operands[1]) + length(0)*ownSize(operands[1].Value)/itemSize
	case "sprintf":
		return length(0) + writtenSize(operands[1])*(1+times(0, "[")) + 1e6*float64(len(padding.FindAllStringIndex(text(0), memoryBudget>>19)))
	case "replace":
		return length(0) + times(0, text(1))*length(2)
	case "strings.replace_n":
		size := length(1)
		if pairs, ok := operands[0].Value.(ast.Object); ok {
			pairs.Foreach(func(old, replacement *ast.Term) { size += times(1, segment(old)) * ownSize(replacement.Value) })
		}
		return size
	case "regex.replace":
		size := length(0) * (1 + times(2, "$"))
		if most := size + length(0)*length(2); most < memoryBudget/16 {
			return most
		}
		return size + matches(text(1), text(0))*length(2)
	case "split":
		return times(0, text(1)) * itemSize
	case "indexof_n":
		return times(0, text(1)) * itemSize
	case "regex.split", "regex.find_n", "regex.find_all_string_submatch_n":
		if length(1)*itemSize < memoryBudget/16 {
			return 0
		}
		return matches(text(0), text(1)) * itemSize
	case "json.unmarshal", "yaml.unmarshal":
		return length(0) * 8
	case "json.marshal", "json.marshal_with_options", "yaml.marshal", "urlquery.encode_object", "internal.template_string", "array.flatten":
		return writtenSize(operands[0])
	}
	return 0
}

func addresses(block string) float64 {
	_, network, err := net.ParseCIDR(block)
	if err != nil {
		return 0
	}
	ones, bits := network.Mask.Size()
	return math.Exp2(float64(bits - ones))
}

func matches(pattern, text string) (count float64) {
	if compiled, err := regexp.Compile(pattern); err == nil {
		compiled.ReplaceAllStringFunc(text, func(string) string { count++; return "" })
	}
	return count
}
