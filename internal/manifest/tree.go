package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// problem is an error at an offset into one document, as it stands in the file.
type problem struct {
	offset  int
	message string
}

// Tree is one parsed document, with the way back from its nodes to the file.
type Tree struct {
	Root *yaml.Node // nil for an empty document
	expansion
	JSON       bool // The Column of each node is then an offset into text.
	lineStarts func() []int
}

// yamlBreak matches what the YAML parser counts as the end of a line, which is more than editors do.
var yamlBreak = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")

func parseTree(text []byte, isJSON bool, vars *variables) (*Tree, []problem) {
	expanded, problems := vars.expand(text)
	if problems != nil {
		return nil, problems
	}
	t := &Tree{expansion: expanded}
	t.lineStarts = sync.OnceValue(func() []int {
		starts := []int{0}
		for _, match := range yamlBreak.FindAllIndex(t.Text, -1) {
			starts = append(starts, match[1])
		}
		return starts
	})
	if t.JSON = isJSON && json.Valid(t.Text); t.JSON {
		decoder := json.NewDecoder(bytes.NewReader(t.Text))
		decoder.UseNumber()
		t.Root = t.jsonNode(decoder)
		return t, nil
	}

	text = bytesAsText(t.Text)
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return t, nil
		case err != nil:
			return nil, []problem{t.explain(err, text)}
		case t.Root != nil:
			return nil, []problem{{t.offset(&document), `a second document starts here, which kubectl would drop: ` +
				`it needs "---" on a line of its own, with LF or CRLF line ends`}}
		}
		t.Root = document.Content[0]
	}
}

// bytesAsText puts U+FFFD for each byte that is not UTF-8, as kubectl does.
func bytesAsText(data []byte) []byte {
	if utf8.Valid(data) {
		return data
	}
	return []byte(string(bytes.Runes(data)))
}

// jsonNode reads valid JSON. The YAML parser cannot: it refuses surrogate pairs and long keys.
func (t *Tree) jsonNode(decoder *json.Decoder) *yaml.Node {
	rest := bytes.TrimLeft(t.Text[decoder.InputOffset():], " \t\r\n,:")
	node := &yaml.Node{Kind: yaml.ScalarNode, Column: len(t.Text) - len(rest)}
	token, _ := decoder.Token()
	switch token := token.(type) {
	case json.Delim:
		node.Kind = yaml.SequenceNode
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for decoder.More() {
			node.Content = append(node.Content, t.jsonNode(decoder))
		}
		_, _ = decoder.Token()
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case json.Number, bool:
		node.Value = fmt.Sprint(token)
	}
	return node
}

// offset returns where a node stands in the document, before substitution.
func (t *Tree) offset(node *yaml.Node) int { return t.Original(t.Start(node)) }

// Start returns where a node starts in Text, its anchor and tag included.
func (t *Tree) Start(node *yaml.Node) int {
	if t.JSON {
		return node.Column
	}
	offset := t.lineStart(node.Line)
	for range node.Column - 1 {
		_, size := utf8.DecodeRune(t.Text[offset:])
		offset += size
	}
	return offset
}

func (t *Tree) lineStart(line int) int {
	starts := t.lineStarts()
	return starts[min(max(line, 1), len(starts))-1]
}

var (
	yamlError       = regexp.MustCompile(`(?s)^(?:.*?yaml: )?(?:line (\d+): )?(.*)$`)
	unknownAnchor   = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	misplaced       = regexp.MustCompile(`^did not find expected (key|'-' indicator|node content|<document start>|',' or)`)
	tabIndent       = regexp.MustCompile(`^[ -]*\t`)
	oddSpace        = regexp.MustCompile(`(?m)(?:^ *|:)([\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}\x{feff}])`)
	jsonStart       = regexp.MustCompile(`^\s*\{\s*("|//)`)
	quotedCharacter = regexp.MustCompile(` '.+?'`)
	mergeConflict   = regexp.MustCompile(`(?m)^(<{7}|>{7}) `)
)

func splitYAMLError(err error) (line int, cause string) {
	match := yamlError.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(match[1])
	return line, match[2]
}

// explain turns the parser's error into one with the right line and a cause that a person can act on.
func (t *Tree) explain(err error, parsed []byte) problem {
	at := func(offset int, message string) problem {
		return problem{t.Original(max(offset, 0)), "invalid YAML: " + message}
	}
	line, cause := splitYAMLError(err)
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(t.Text, &struct{}{})); ok && jsonStart.Match(t.Text) {
		cause = quotedCharacter.ReplaceAllString(syntax.Error(), "")
		return problem{t.Original(int(syntax.Offset) - 1), "invalid JSON: " + cause}
	}
	if match := unknownAnchor.FindStringSubmatch(cause); match != nil {
		// The name is not quoted: it may be a password that starts with "*".
		return at(bytes.Index(t.Text, []byte("*"+match[1])), `an alias names no anchor of this document; quote a value that starts with "*"`)
	}
	if i := bytes.IndexFunc(t.Text, isControl); i >= 0 {
		r, _ := utf8.DecodeRune(t.Text[i:])
		return at(i, fmt.Sprintf("the control character %U is not allowed", r))
	}
	if match := mergeConflict.FindIndex(t.Text); match != nil {
		return at(match[0], "a Git merge conflict is not resolved")
	}
	if match := oddSpace.FindSubmatchIndex(t.Text); match != nil {
		r, _ := utf8.DecodeRune(t.Text[match[2]:])
		return at(match[2], fmt.Sprintf("%s; this line has the invisible character %U, where YAML takes only plain spaces", cause, r))
	}
	if strings.HasPrefix(cause, "exceeded max depth") {
		return problem{t.Original(t.lineStart(line)), tooDeep}
	}

	// This parser names the line where the enclosing block starts. kubectl's names the line at fault,
	// though it counts from 0 for a misplaced token.
	if isMisplaced := misplaced.MatchString(cause); isMisplaced || strings.Contains(cause, "tab character") {
		if _, err := kubeyaml.YAMLToJSON(parsed); err != nil {
			line, _ = splitYAMLError(err)
		}
		if isMisplaced {
			line++
			cause += "; check the indentation, quotes and brackets here and just above"
		}
	}
	offset := t.lineStart(line)
	switch {
	case tabIndent.Match(t.Text[offset:]):
		cause = "the line is indented with a tab; use spaces"
	case bytes.HasPrefix(t.Text[offset:], []byte("```")):
		cause = "remove the Markdown code fence"
	case strings.HasPrefix(cause, "found character that cannot start"):
		cause += "; quote a value that starts with @, % or `"
	case strings.HasPrefix(cause, "mapping values are not allowed"):
		cause += `; check the indentation, and quote a value that holds ": "`
	case strings.HasPrefix(cause, "found unexpected end of stream"):
		cause = "a quote is never closed"
	}
	return at(offset, cause)
}

func isControl(r rune) bool {
	return unicode.IsControl(r) && !unicode.IsSpace(r) || r == '\f' || r == '\v'
}
