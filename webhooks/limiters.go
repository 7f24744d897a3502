package webhooks

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/capz-guard/capz-guard/internal/engine"
)

// quickRuleTimeout is the deadline of a rule in the quick limiter: thousands of times what one needs.
const quickRuleTimeout = 100 * time.Millisecond

// limiters keep each kind of costly work from holding up the others. Exempt requests enter only the large one.
type limiters struct {
	// large bounds the memory of big reviews, and reads the load on the API server.
	large, reads *limiter
	// quick evaluates under a short deadline. What misses that starts again in slow, under the real one.
	// It is narrow, since rules that share a core with many others would miss the deadline for that alone.
	quick, slow *limiter
	// azure takes the place of quick where requests may be waiting for Azure, and not for a core.
	azure *limiter
}

func newLimiters() limiters {
	return limiters{
		large: newLimiter(2, 256, 2*time.Second),
		reads: newLimiter(16, 256, 4*time.Second),
		quick: newLimiter(max(4, 2*runtime.GOMAXPROCS(0)), 256, 4*time.Second),
		azure: newLimiter(32, 256, 4*time.Second),
		slow:  newLimiter(4, 256, 3*time.Second),
	}
}

// limiter admits a few requests at once, and has a bounded number wait for a bounded time.
type limiter struct {
	slots    chan struct{}
	waiting  atomic.Int32
	maxQueue int32
	maxWait  time.Duration
}

func newLimiter(slots int, maxQueue int32, maxWait time.Duration) *limiter {
	return &limiter{slots: make(chan struct{}, slots), maxQueue: maxQueue, maxWait: maxWait}
}

// enter takes a slot, or returns errBusy.
func (l *limiter) enter(ctx context.Context) error {
	select {
	case l.slots <- struct{}{}:
		return nil
	default:
	}
	defer l.waiting.Add(-1)
	if l.waiting.Add(1) > l.maxQueue {
		return errBusy
	}
	select {
	case l.slots <- struct{}{}:
		return nil
	case <-ctx.Done():
	case <-time.After(l.maxWait):
	}
	return errBusy
}

func (l *limiter) leave() { <-l.slots }

func (l *limiter) do(ctx context.Context, work func()) error {
	if err := l.enter(ctx); err != nil {
		return err
	}
	defer l.leave()
	work()
	return nil
}

// evaluate has work run rules, a second time if one of them may only have needed longer.
func (l limiters) evaluate(ctx context.Context, e *engine.Engine, work func(*engine.Engine) []engine.RuleError) error {
	limited, shorter := e.WithRuleTimeout(quickRuleTimeout)
	first, again := l.quick, false
	if e.AsksAzure() {
		first = l.azure
	}
	err := first.do(ctx, func() {
		start := time.Now()
		again = len(work(limited)) > 0 && shorter && time.Since(start) >= quickRuleTimeout
	})
	if again {
		return l.slow.do(ctx, func() { work(e) })
	}
	return err
}
