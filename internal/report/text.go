package report

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// IsTerminal reports whether w is a terminal that understands escape sequences.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// UseColor reports whether w is a terminal, and NO_COLOR is not set.
func UseColor(w io.Writer) bool { return IsTerminal(w) && os.Getenv("NO_COLOR") == "" }

const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	green  = "32"
	yellow = "1;33"
)

func (r *Report) writeText(w io.Writer, color bool) error {
	paint := func(style, s string) string {
		if !color {
			return Plain(s)
		}
		return "\x1b[" + style + "m" + Plain(s) + "\x1b[0m"
	}
	out := bufio.NewWriter(w) // It keeps the first error for Flush.
	line := func(parts ...string) { _, _ = out.WriteString(strings.Join(parts, "") + "\n") }

	for _, f := range r.Findings {
		action := paint(yellow, f.Action)
		if f.Action == Deny {
			action = paint(red, f.Action)
		}
		if f.File == "" {
			line(action, "  ", paint(bold, f.Object.qualified()), "  [", Plain(f.Rule), "]")
		} else {
			line(paint(bold, place(f.File, f.Line, f.Column)), "  ", action, "  ", Plain(f.Object.String()), "  [", Plain(f.Rule), "]")
		}
		line("  ", Plain(f.Message))
		for _, more := range f.labelled() {
			line("  ", paint(green, more[0]), " ", Plain(more[1]))
		}
		if f.Source != "" {
			line(paint(faint, fmt.Sprintf("  %4d | %s", f.Line, excerpt(f.Source, f.Column))))
		}
		line()
	}
	if r.Change != nil {
		for _, e := range r.Change.Effects {
			style := map[string]string{Delete: red, Roll: yellow, Scale: green, Create: green}[e.Effect]
			line(paint(bold, place(e.File, e.Line, 0)), "  ", paint(style, e.Effect), "  ", Plain(e.Object.String()), "  (", count(int(e.Machines), "machine"), ")")
			line("  ", Plain(e.Reason), "\n")
		}
	}
	for _, m := range r.Errors {
		line(paint(red, "error:"), " ", Plain(m.String()))
	}
	for _, m := range r.remarks() {
		line(paint(bold, "note:"), " ", Plain(m.String()))
	}
	line(r.tally())
	for _, closing := range r.closing() {
		line(Plain(closing))
	}
	return out.Flush()
}

// excerpt shortens a long line to the part around a column.
func excerpt(line string, column int) string {
	const width = 120
	runes := []rune(strings.ReplaceAll(line, "\t", " "))
	if start := min(column-1, len(runes)); len(runes) > width && start > width/2 {
		runes = append([]rune("…"), runes[start:]...)
	}
	if len(runes) > width {
		runes = append(runes[:width], '…')
	}
	return string(runes)
}

func (r *Report) tally() string {
	s := r.Summary()
	text := fmt.Sprintf("%s: %s, %s", count(s.Objects, "object"), count(s.Deny, "denial"), count(s.Warn, "warning"))
	if len(r.Suppressed) > 0 {
		text += fmt.Sprintf(", %d suppressed", len(r.Suppressed))
	}
	if s.Old != nil {
		text += ", " + count(*s.Old, "old finding")
	}
	if len(r.Errors) > 0 {
		text += ", " + count(len(r.Errors), "error")
	}
	if s.Clusters+s.Unjudged > 0 {
		text += "; " + count(s.Clusters, "cluster") + " judged"
	}
	if s.Unjudged > 0 {
		text += fmt.Sprintf(", %d not", s.Unjudged)
	}
	return text
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
