package report

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

// writeGitHub writes workflow commands, which GitHub Actions shows on the lines of a pull request. It shows only ten
// of a level there, and in the log nothing but the message, so each message says again what it is about.
func (r *Report) writeGitHub(w io.Writer) error {
	escapeProperty := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	var b strings.Builder
	annotate := func(level, title, file string, line, column int, lines ...string) {
		b.WriteString("::" + level + " ")
		if file != "" {
			fmt.Fprintf(&b, "file=%s,line=%d,col=%d,", escapeProperty.Replace(Plain(filepath.ToSlash(file))), max(line, 1), max(column, 1))
		}
		for i := range lines {
			lines[i] = strings.ReplaceAll(Plain(lines[i]), "%", "%25")
		}
		fmt.Fprintf(&b, "title=%s::%s\n", escapeProperty.Replace(Plain(title)), strings.Join(lines, "%0A"))
	}
	for _, f := range r.Findings {
		title, about := "["+f.Rule+"] "+f.Object.String(), "["+f.Rule+"] "+f.Object.qualified()
		if f.File != "" {
			about = place(f.File, f.Line, f.Column) + ": " + title
		}
		lines := strings.Split(f.advice(), "\n")
		lines[0] = about + ": " + lines[0]
		annotate(level(f), title, f.File, f.Line, f.Column, lines...)
	}
	for _, m := range r.Errors {
		annotate("error", tool, m.File, m.Line, 0, m.String())
	}
	for _, m := range r.remarks() {
		annotate("notice", tool, m.File, m.Line, 0, m.String())
	}
	if r.Change != nil {
		for _, e := range r.Change.Effects {
			level := "notice"
			if e.Effect == Delete {
				level = "warning"
			}
			annotate(level, e.Effect+" "+e.Object.String(), e.File, e.Line, 0, e.message().String())
		}
	}
	for _, line := range append([]string{r.tally()}, r.closing()...) {
		b.WriteString(Plain(line) + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

const tool = "capz-guard"

// level is the word for an action that GitHub and SARIF share.
func level(f Finding) string {
	if f.Action == Deny {
		return "error"
	}
	return "warning"
}
