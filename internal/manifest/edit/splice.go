package edit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// splice puts text, whose lines end in "\n", in place of a range. One edit lists its splices in order.
type splice struct {
	from, to int
	text     string
}

func insertAt(offset int, text string) splice { return splice{offset, offset, text} }

func (l layout) replace(at entry, value any) []splice {
	old := at.value()
	from, to := l.content(old), l.end(old)
	if old.Anchor == "" {
		from = l.Start(old) // The tag goes with the old value.
	}
	quotes := old.Style & (yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle)
	if l.isFlow(at.parent) {
		text := l.renderFlow(at, []any{value}, quotes)
		if l.isAbsent(old) {
			from = l.pastIndicator(at)
			return []splice{{from, max(from, to), " " + text}}
		}
		return []splice{{from, to, text}}
	}

	// What follows the colon or the dash: head on its line, and tail below.
	var text string
	if indent := l.indent(l.entryStart(at)); at.key() != nil {
		text = strings.TrimPrefix(l.renderBlock(map[string]any{"k": value}, indent, quotes), "k:")
	} else {
		text = strings.TrimPrefix(l.renderBlock([]any{value}, indent, quotes), "-")
	}
	head, _, _ := strings.Cut(text, "\n")
	lineEnd := l.skip(restOfLine, to)
	tail := insertAt(lineEnd, text[len(head):])

	after := l.pastIndicator(at)
	if old.Anchor != "" {
		after = l.pastProperties(old)
	}
	isBlock := old.Kind != yaml.ScalarNode && old.Kind != yaml.AliasNode && !l.isFlow(old)
	switch firstLineEnd := l.skip(restOfLine, after); {
	case l.isAbsent(old):
		gap := l.skip(spaces, to)
		if l.has(gap, '#') {
			head += string(l.Text[to:gap])
		}
		return []splice{{after, max(after, gap), head}, tail}
	case firstLineEnd < from && (isBlock || head == ""):
		return []splice{insertAt(after, head), {firstLineEnd, lineEnd, tail.text}}
	case head == "" || isBlock || at.key() == nil && tail.text != "":
		return []splice{{after, to, head}, tail}
	default:
		return []splice{{from, to, head[1:]}, tail}
	}
}

func (l layout) rename(at entry, key string) []splice {
	quotes := at.key().Style & (yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle)
	return []splice{{l.content(at.key()), l.end(at.key()), l.renderFlow(at, []any{key}, quotes)}}
}

// insert returns the ways to add a key or an item, the best first.
func (l layout) insert(at entry, segment, value any) [][]splice {
	var added any = []any{value}
	if key, isKey := segment.(string); isKey {
		added, at.index = map[string]any{key: value}, at.count()
	}
	if at.count() == 0 {
		return nil
	}
	next, previous := at.sibling(min(at.index, at.count()-1)), at.sibling(max(at.index-1, 0))
	start, end := l.entryStart(next), l.end(previous.value())
	if !l.isFlow(at.parent) {
		indent := l.indent(start)
		text := l.renderBlock(added, indent, 0)
		// A key may also go further up, for when the last value is a text that a line break would lengthen.
		before := []splice{insertAt(start, text+"\n"+indent)}
		if at.index == 0 {
			return [][]splice{before}
		}
		return [][]splice{{insertAt(l.skip(restOfLine, end), "\n"+indent+text)}, before}
	}

	text, gap := l.renderFlow(next, added, 0), " "
	if indent, ownLine := l.margin(start); ownLine {
		gap = "\n" + indent
	} else if l.JSON && !bytes.Contains(l.Text, []byte(`": `)) {
		gap = ""
	}
	comma, endsLine := l.flowLineEnd(end)
	switch lineEnd := l.skip(restOfLine, end); {
	case at.index == 0:
		return [][]splice{{insertAt(start, text+","+gap)}}
	case endsLine && comma && strings.HasPrefix(gap, "\n"):
		return [][]splice{{insertAt(lineEnd, gap+text+",")}}
	case endsLine && at.index == at.count() && strings.HasPrefix(gap, "\n"):
		return [][]splice{{insertAt(end, ","), insertAt(lineEnd, gap+text)}}
	default:
		return [][]splice{{insertAt(end, ","+gap+text)}}
	}
}

var flowLineEnd = regexp.MustCompile(`^[ \t]*(,?)[ \t]*(?:#.*)?\r?\n`)

// flowLineEnd reports whether at most a comma and a comment follow on the line.
func (l layout) flowLineEnd(offset int) (comma, endsLine bool) {
	match := flowLineEnd.FindSubmatch(l.Text[offset:])
	return match != nil && len(match[1]) > 0, match != nil
}

// remove takes out one of several entries, with the comment on its own line.
func (l layout) remove(at entry) []splice {
	start, end := l.entryStart(at), l.end(at.value())
	margin, ownLine := l.margin(start)
	lineEnd := l.skip(restOfLine, end)
	lines := splice{from: start - len(margin), to: l.skip(lineEnding, lineEnd)}
	if !l.isFlow(at.parent) {
		if !ownLine { // The next key moves up behind the dash.
			return []splice{{from: start, to: l.skip(whitespace, lineEnd)}}
		}
		if lines.to == lineEnd { // The file ends without a line break, and still will.
			shorter := lines
			shorter.from = len(bytes.TrimSuffix(bytes.TrimSuffix(l.Text[:lines.from], []byte("\n")), []byte("\r")))
			if at.index > 0 && !endsInBlockText(at.sibling(at.index-1).value()) {
				lines = shorter
			}
		}
		return []splice{lines}
	}

	comma, endsLine := l.flowLineEnd(end)
	switch {
	case ownLine && endsLine && comma:
		return []splice{lines}
	case at.index < at.count()-1:
		return []splice{{from: start, to: l.entryStart(at.sibling(at.index + 1))}}
	case at.index == 0:
		return []splice{{from: start, to: end}}
	}
	previousEnd := l.end(at.sibling(at.index - 1).value())
	if previousComma := l.skip(blank, previousEnd); ownLine && endsLine && previousComma < lines.from {
		return []splice{{from: previousComma, to: previousComma + 1}, lines}
	}
	return []splice{{from: previousEnd, to: end}}
}

func endsInBlockText(node *yaml.Node) bool {
	for len(node.Content) > 0 {
		node = node.Content[len(node.Content)-1]
	}
	return node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
}

// renderBlock writes a mapping or a list of one entry in the document's style, to start at the indent.
func (l layout) renderBlock(value any, indent string, quotes yaml.Style) string {
	var style blockStyle
	style.learn(l.Root)
	lines := strings.Split(renderYAML(value, style, quotes, 0), "\n")
	for i := 1; i < len(lines); i++ {
		if lines[i] != "" {
			lines[i] = indent + lines[i]
		}
	}
	return strings.Join(lines, "\n")
}

// renderFlow writes the one entry of a mapping or a list, to stand beside a neighbour in a flow collection.
func (l layout) renderFlow(neighbour entry, value any, quotes yaml.Style) string {
	if key := neighbour.key(); !l.JSON && (key == nil || key.Style != yaml.DoubleQuotedStyle) {
		text := renderYAML(value, blockStyle{}, quotes, yaml.FlowStyle)
		return text[1 : len(text)-1]
	}
	indent, ownLine := l.margin(l.entryStart(neighbour))
	if !ownLine || !l.JSON {
		text := renderJSON(value, "")
		return text[1 : len(text)-1]
	}
	outer, _ := l.margin(l.Start(neighbour.parent))
	step := cmp.Or(strings.TrimPrefix(indent, spaces.FindString(outer)), "  ")
	text := renderJSON(value, step)
	return strings.ReplaceAll(strings.TrimSpace(text[1:len(text)-1]), "\n"+step, "\n"+indent)
}

func renderJSON(value any, step string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", step)
	_ = encoder.Encode(value) // The value came from JSON.
	return strings.TrimSuffix(text.String(), "\n")
}

// renderYAML gives the quotes to the value of the first entry, if it is text.
func renderYAML(value any, style blockStyle, quotes, flow yaml.Style) string {
	var node yaml.Node
	if node.Encode(value) != nil { // The library cannot read back some texts that start with white space.
		return "[]" // which fails the check of the edit
	}
	node.Style = flow
	if last := node.Content[len(node.Content)-1]; quotes != 0 && last.Tag == "!!str" && !strings.Contains(last.Value, "\n") {
		last.Style = quotes
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(cmp.Or(style.step, 2))
	if !style.indentedLists {
		encoder.CompactSeqIndent()
	}
	_ = encoder.Encode(&node) // The node came from the encoder.
	return strings.TrimSuffix(text.String(), "\n")
}

// blockStyle is how a document indents.
type blockStyle struct {
	step                   int
	sawList, indentedLists bool
}

// learn takes each habit from its first example.
func (s *blockStyle) learn(node *yaml.Node) {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 && child.Style == 0 && child.Anchor == "" {
			switch step := child.Column - node.Content[i-1].Column; {
			case child.Kind == yaml.MappingNode && s.step == 0 && step > 1:
				s.step = step
			case child.Kind == yaml.SequenceNode && !s.sawList:
				s.sawList, s.indentedLists = true, step > 0
			}
		}
		s.learn(child)
	}
}
