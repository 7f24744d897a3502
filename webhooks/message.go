package webhooks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/redact"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// An API server passes on 4,096 characters of warnings from all webhooks and itself. Past that, it cuts each
// to 256, which would lose the fix. These leave room for upstream's.
const (
	validateWarningRunes = 2800
	mutateWarningRunes   = 900
	denialRunes          = 8192
	// partRunes bounds a message, a fix or a quoted value, and countRunes the line that counts the rest.
	partRunes  = 700
	countRunes = 100
)

// rank orders notes, from the most important down.
type rank int

const (
	rankWouldDeny rank = iota
	rankCertain
	rankFailure
	rankRelated
	rankAbsent
	rankLikely
	rankElsewhere
)

// note is one line of an answer.
type note struct {
	rank       rank
	rule, text string
}

type notes []note

// lines returns the most important notes that fit in the budget, then a count of the rest.
func (n notes) lines(budget int) []string {
	slices.SortStableFunc(n, func(a, b note) int { return cmp.Compare(a.rank, b.rank) })
	var lines []string
	for i, item := range n {
		line := plain(oneLine("[" + item.rule + "] " + item.text))
		if slices.Contains(lines, line) {
			continue
		}
		if i == 0 {
			line = clip(line, budget-countRunes)
		}
		if budget -= utf8.RuneCountInString(line); budget < countRunes {
			return append(lines, fmt.Sprintf("and %d more from capz-guard: `capz-guard check` lists them all", len(n)-i))
		}
		lines = append(lines, line)
	}
	return lines
}

// rules returns the ids of the notes' rules, with commas between them.
func (n notes) rules() string {
	ids := make([]string, len(n))
	for i, item := range n {
		ids[i] = item.rule
	}
	slices.Sort(ids)
	return strings.Join(slices.Compact(ids), ",")
}

func (j *judgement) findingNote(f engine.Finding) note {
	if j.elsewhere(f.Object) && f.Action == settings.Deny {
		j.logger(j.review).Info("a class would break a strict rule", "rule", f.Rule, "cluster", f.Object.NamespacedName(), "message", f.Message)
		return note{rankElsewhere, f.Rule, "this change would break a strict rule for a Cluster in another namespace, which capz-guard's log names"}
	}
	if j.elsewhere(f.Object) {
		return note{rankElsewhere, f.Rule, "this change affects an object in another namespace: the audit reports it there"}
	}
	n := note{rule: f.Rule, rank: map[policy.Basis]rank{
		policy.Certain: rankCertain, policy.Related: rankRelated, policy.Absent: rankAbsent, policy.Likely: rankLikely,
	}[f.Basis]}
	switch {
	case len(f.Fill) > 0 && j.request.Operation == policy.Create && !j.request.StrictRulesOnly && j.warnMode(j.engine, j.review):
		n.rank, n.text = rankCertain, "would be filled in, but for warn mode: "
	case f.WouldDeny:
		n.rank, n.text = rankWouldDeny, "would be refused, but for warn mode: "
	}
	n.text += j.naming(f.Object)
	if field := f.Path.String(); !strings.Contains(f.Message, field) {
		n.text += clip(field, partRunes/2) + ": "
	}
	n.text += clip(f.Message, partRunes)
	if f.Fix != "" {
		n.text = strings.TrimRight(n.text, ". \n") + ". Fix: " + clip(f.Fix, partRunes)
	}
	if f.Awaits && f.Action == settings.Deny {
		n.text = strings.TrimRight(n.text, ". \n") + ". An add-on or other object that comes later in the same apply is not seen yet, " +
			"and a dry run stores none: put it first, or apply a second time"
	}
	if f.Help != "" {
		n.text = strings.TrimRight(n.text, ". \n") + ". " + clip(f.Help, partRunes)
	}
	if f.Link != "" { // last, so that no full stop is taken for a part of it
		n.text = strings.TrimRight(n.text, " \n") + " See " + clip(f.Link, partRunes)
	}
	return n
}

func (j *judgement) errorNote(failure engine.RuleError) note {
	if j.elsewhere(failure.Object) {
		return note{rankElsewhere, failure.Rule, "the rule failed on an object in another namespace"}
	}
	text := j.naming(failure.Object) + "the rule failed: " + clip(failure.Err.Error(), partRunes)
	return note{rankFailure, failure.Rule, text + ". Fix: ask capz-guard's administrator to mend the rule, or to turn it off"}
}

func fillNote(f engine.Fill) note {
	value, _ := json.Marshal(redact.Document(f.Value)) // it was decoded from JSON
	if redact.Hidden(nil, f.Path) {
		value = []byte(redact.Mark)
	}
	if f.Append {
		return note{rankCertain, f.Rule, fmt.Sprintf("%s has been given the item %s. Copy that to your manifest", f.Path, clip(string(value), partRunes/4))}
	}
	return note{rankCertain, f.Rule, fmt.Sprintf("%s was empty, and has been filled in with %s. Copy that to your manifest",
		f.Path, clip(string(value), partRunes/4))}
}

// naming returns the name of an object that is not the request's own.
func (j *judgement) naming(o *graph.Object) string {
	if o.Key == j.subject.Key {
		return ""
	}
	return o.String() + ": "
}

// clip takes the middle out of a text that is too long, since what will break is usually said last.
func clip(text string, limit int) string {
	if len(text) <= limit || utf8.RuneCountInString(text) <= limit {
		return text
	}
	half := (limit - 3) / 2
	head := []rune(text[:min(len(text), half*utf8.UTFMax)])
	tail := []rune(text[max(0, len(text)-half*utf8.UTFMax):])
	return string(head[:half]) + "..." + string(tail[len(tail)-half:])
}

// oneLine leaves single spaces between printable characters. An API server drops a warning that holds any other.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// immutable matches what makes Flux, with force, delete the live object and create it again.
var immutable = regexp.MustCompile(`(?i)(is\s+)immutable|immutable(\s+field)`)

// plain rewords the phrases that a GitOps tool would act on.
func plain(text string) string { return immutable.ReplaceAllString(text, "${1}unchangeable${2}") }
