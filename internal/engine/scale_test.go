package engine_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
)

// Memory that is allocated stands for work, and is the same from run to run.
func TestTenTimesTheWorkersCostAtMostTwelveTimes(t *testing.T) {
	e := engineWith(t, "")
	allocated := func(workers int) float64 {
		g := graph.New().Overlay(read(t, "../../examples/clusters/correct.yaml")...)
		for i := range workers {
			objects := read(t, "../../examples/clusters/correct.yaml", "shop-workers", fmt.Sprint("w", i))
			for _, o := range objects[len(objects)-3:] {
				g.Put(o)
			}
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for _, o := range g.Objects() {
			expect(t, o.String(), e.Judge(t.Context(), g, o, engine.Check), "")
		}
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	if ratio := allocated(400) / allocated(40); ratio > 12 {
		t.Errorf("400 groups of workers allocate %.1f times what 40 do", ratio)
	}
}
