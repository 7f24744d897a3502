package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/capz-guard/capz-guard/internal/report"
)

// progress is one line on a terminal, which appears once a run has taken a second.
type progress struct {
	mu    sync.Mutex
	out   io.Writer // nil where it is no terminal
	next  time.Time
	shown bool
}

func newProgress(out io.Writer) *progress {
	if !report.IsTerminal(out) {
		out = nil
	}
	return &progress{out: out, next: time.Now().Add(time.Second)}
}

func (p *progress) show(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.out != nil && time.Now().After(p.next) {
		p.next, p.shown = time.Now().Add(100*time.Millisecond), true
		_, _ = fmt.Fprintf(p.out, "\rchecked %d of %d objects", done, total)
	}
}

func (p *progress) clear() {
	if p.shown {
		p.shown = false
		_, _ = io.WriteString(p.out, "\r\x1b[K")
	}
}
