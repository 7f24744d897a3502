package webhooks

import (
	"context"
	"errors"

	"github.com/capz-guard/capz-guard/internal/engine"
)

// validate takes a request through its steps, and stops at the first that settles it.
func (w *webhook) validate(ctx context.Context, e *engine.Engine, r *review) (answer, error) {
	if exempt(e, r) {
		return allow(resultExempt), nil
	}
	if err := cannotJudge(e, r); err != nil {
		return answer{}, err
	}
	j, err := w.begin(ctx, e, r)
	if err != nil {
		return answer{}, err
	}

	// Most verdicts need only the cache.
	cached, err := j.admit(ctx)
	if err != nil {
		return answer{}, err
	}
	if cached, err = j.withRecentUses(ctx, cached); err != nil {
		return answer{}, err
	}
	if !j.needsLiveRead(cached) {
		return j.answer(cached), nil
	}

	// This one rests on other objects, of which the cache may be behind.
	err = j.readLive(ctx, j.neighboursIn(cached)...)
	if errors.Is(err, errUnread) {
		return j.downgradeUnconfirmed(ctx, cached)
	}
	if err != nil && !cached.Denied() { // a warning is not worth turning a request away for
		return j.answer(cached), nil
	}
	if err != nil {
		return answer{}, err
	}
	confirmed, err := j.admit(ctx)
	if err != nil {
		return answer{}, err
	}
	return j.answer(confirmed), nil
}
