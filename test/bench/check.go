package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

//go:embed testdata/conftest-baseline.rego
var conftestRules []byte

const checkHeading = "clusters\tprogram\ttime\tCPU\tpeak memory"

// runs are the timings of one command.
type runs struct {
	wall, cpu []time.Duration
	peakMiB   []float64
}

func (r *runs) add(program string, args ...string) error {
	cmd, start := exec.Command(program, args...), time.Now()
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s on a correct fleet: %w\n%.2000s", program, err, output)
	}
	r.wall, r.cpu = append(r.wall, time.Since(start)), append(r.cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	r.peakMiB = append(r.peakMiB, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
	return nil
}

func (r *runs) time() time.Duration { return percentile(r.wall, 50) }

func (r *runs) memory() float64 { return percentile(r.peakMiB, 50) }

func (r *runs) row(name string, size int) string {
	return fmt.Sprintf("%d\t%s\t%s\t%s\t%.0f MiB", size, name, milliseconds(r.time()), milliseconds(percentile(r.cpu, 50)), r.memory())
}

func (b *bench) check() error {
	conftest, _ := exec.LookPath("conftest")
	if conftest == "" {
		fmt.Println("conftest is not on PATH, so check is measured without a rival")
	}
	rules := filepath.Join(b.dir, "baseline.rego")
	err := os.WriteFile(rules, conftestRules, 0o600)
	dirs, ours, theirs := map[int]string{}, map[int]*runs{}, map[int]*runs{}
	for _, size := range b.checks {
		if ours[size], theirs[size] = new(runs), new(runs); err == nil {
			dirs[size], err = fleet{size: size}.write(b.dir)
		}
	}
	for range b.rounds {
		for _, size := range b.checks {
			if err == nil {
				err = ours[size].add(b.binary, "check", dirs[size])
			}
			if err == nil && conftest != "" {
				err = theirs[size].add(conftest, "test", "--combine", "--policy", rules, dirs[size])
			}
		}
	}
	if err != nil {
		return err
	}

	rows := []string{checkHeading}
	for i, size := range b.checks {
		rows = append(rows, ours[size].row("capz-guard", size))
		if conftest != "" {
			rows = append(rows, theirs[size].row("conftest", size))
		}
		name := fmt.Sprintf("check of %d: ", size)
		switch {
		case conftest == "":
		case size == 1:
			b.targets = append(b.targets, target{name + "time, to conftest's", ratio(ours[1].time(), theirs[1].time()), 2, true})
		case size >= 1000:
			b.targets = append(b.targets, target{name + "time, to conftest's", ratio(ours[size].time(), theirs[size].time()), 0.5, true})
		}
		if smaller := b.checks[max(0, i-1)]; smaller >= 100 && smaller < size {
			b.targets = append(b.targets, target{
				fmt.Sprintf("%stime, to that of %d", name, smaller), ratio(ours[size].time(), ours[smaller].time()), 1.1 * float64(size) / float64(smaller), true,
			})
		}
	}
	printTable(fmt.Sprintf("check: medians of %d runs", b.rounds), rows)
	if conftest == "" {
		return nil
	}
	if err := b.change(slices.Max(b.checks), conftest, rules); err != nil || b.overlaid == 0 {
		return err
	}
	return b.overlays(b.overlaid, conftest, rules)
}
