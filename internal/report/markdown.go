package report

import (
	"fmt"
	"io"
	"strings"
	"unicode"
)

// GitHub takes a comment of up to 65,536 characters. Each section gets a share of that, in bytes.
const (
	clustersBytes = 14_000
	findingsBytes = 30_000
	effectsBytes  = 12_000
	messagesBytes = 3_500
	cellRunes     = 600
)

// writeMarkdown writes a pull request's comment, or a job's summary.
func (r *Report) writeMarkdown(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "## %s\n\n%s\n", tool, r.tally())
	if text := r.noEffect(); text != "" {
		b.WriteString("\n" + text + "\n")
	}
	var clusters, effects, findings, errs, notes [][]string
	if r.Change != nil {
		for _, o := range r.Change.outcomes() {
			clusters = append(clusters, []string{o.cluster, strings.Join(o.phrases, "; ")})
		}
		for _, e := range r.Change.Effects {
			effects = append(effects, []string{e.Effect, clusterName(e.Object.Namespace, e.Cluster), fmt.Sprint(e.Machines), place(e.File, e.Line, 0), e.Reason})
		}
	}
	for _, action := range []string{Deny, Warn} {
		for _, f := range r.Findings {
			if f.Action == action {
				findings = append(findings, []string{f.Action, f.Rule, f.Object.qualified(), place(f.File, f.Line, 0), f.advice()})
			}
		}
	}
	for _, m := range r.Errors {
		errs = append(errs, []string{place(m.File, m.Line, 0), m.Message})
	}
	for _, m := range r.remarks() {
		notes = append(notes, []string{place(m.File, m.Line, 0), m.Message})
	}
	table(&b, "Errors", messagesBytes, errs, "place", "error")
	table(&b, "Clusters", clustersBytes, clusters, "cluster", "what the change does")
	table(&b, "Findings", findingsBytes, findings, "verdict", "rule", "object", "place", "finding")
	table(&b, "Effects", effectsBytes, effects, "effect", "cluster", "machines", "place", "reason")
	table(&b, "Notes", messagesBytes, notes, "place", "note")
	_, err := io.WriteString(w, b.String())
	return err
}

// table writes a section with the rows that fit in its budget, and counts the rest.
func table(b *strings.Builder, title string, budget int, rows [][]string, heads ...string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(b, "\n### %s\n\n| %s |\n|%s\n", title, strings.Join(heads, " | "), strings.Repeat("---|", len(heads)))
	for i, row := range rows {
		for j := range row {
			row[j] = cell(row[j])
		}
		line := "| " + strings.Join(row, " | ") + " |\n"
		if budget -= len(line); budget < 0 {
			fmt.Fprintf(b, "\nAnd %d more: `-o json` lists them all.\n", len(rows)-i)
			return
		}
		b.WriteString(line)
	}
}

// cell makes a user's text safe for a table. It can neither format, link, mention anyone nor close an issue.
func cell(text string) string {
	if runes := []rune(text); len(runes) > cellRunes {
		text = string(runes[:cellRunes]) + "…"
	}
	var b strings.Builder
	for i, line := range strings.Split(text, "\n") {
		if i > 0 {
			b.WriteString("<br>")
		}
		line = Plain(line)
		for at, r := range line {
			switch {
			// GitHub finds mentions, references and links in the rendered text, so only an unseen joiner stops those.
			case r == '@' || r == '#' || r == ':' && !strings.HasPrefix(line[at:], ": ") && !startsWithDigit(line[at+1:]) || r == '.' && strings.HasSuffix(line[:at], "www"):
				b.WriteString(string(r) + "&#8288;")
			case strings.ContainsRune("\\`*_[]<>|~&!$", r):
				fmt.Fprintf(&b, "&#%d;", r)
			default:
				b.WriteRune(r)
			}
		}
	}
	return b.String()
}

func startsWithDigit(s string) bool { return s != "" && unicode.IsDigit(rune(s[0])) }
