package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
)

// PaceCollector tunes the process's garbage collector for a command line. A server does that once it has a graph.
func PaceCollector(args []string) {
	if slices.Index(args, "serve") != 0 {
		paceCollector(commandPace)
	}
}

// paceCollector sets the garbage collector's headroom after each collection, from the MiB that survived it.
// GOGC in the environment overrides it.
func paceCollector(percent func(liveMiB int) int) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(percent(int(live[0].Value.Uint64() >> 20)))
	runtime.AddCleanup(new([32]byte), paceCollector, percent) // the next collection frees it
}

// serverPace keeps a usual fleet's server small, and one under costly reviews too. A large fleet gets headroom
// in step with its objects: a collection visits each of them, and a request must not cost more for that.
func serverPace(objects, liveMiB int) int {
	const usualObjects, objectsPerMiB = 5000, 225
	return max(80, 100*(objects-usualObjects)/objectsPerMiB/max(liveMiB, 1))
}

// commandPace lets a few files be checked without a collection, and spends up to 256 MiB on fewer collections for many.
func commandPace(liveMiB int) int { return min(max(100, 25600/max(liveMiB, 1)), 1200) }
