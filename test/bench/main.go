// Command bench measures capz-guard beside a webhook that does nothing and beside conftest, and prints
// the ratios against their targets. Rivals take turns, so that a noisy machine slows them alike. It needs Linux.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

type bench struct {
	binary, dir                        string
	fleets, checks                     []int
	rounds, requests, stored, overlaid int
	targets                            []target
}

// target is a measured figure with the most that it may be.
type target struct {
	name      string
	got, most float64
	required  bool
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	b := &bench{fleets: []int{10, 1000, 10000}, checks: []int{1, 100, 1000}}
	parts := flag.String("parts", "check,webhook,apply", "what to measure")
	soak := flag.Duration("soak", 0, "instead, churn objects in a real API server for this long, and watch memory and goroutines")
	floor := flag.String("floor", "", "instead, be the webhook that does nothing, at this `address` (the benchmark starts this itself)")
	flag.StringVar(&b.binary, "binary", os.Getenv("CAPZ_GUARD_BIN"), "the capz-guard to measure (default: build one)")
	flag.Func("fleets", "clusters known to the webhook (default 10,1000,10000)", sizes(&b.fleets))
	flag.Func("checks", "clusters to check (default 1,100,1000)", sizes(&b.checks))
	flag.IntVar(&b.rounds, "rounds", 5, "turns that each rival gets; a webhook gets three times as many with one client")
	flag.IntVar(&b.requests, "requests", 150, "requests in a turn of one client; 32 clients send four times as many")
	flag.IntVar(&b.stored, "stored", 1000, "clusters in the real API server")
	flag.IntVar(&b.overlaid, "overlays", 1000, "kustomize overlays to check; 0 leaves that out")
	flag.Parse()
	if *floor != "" {
		return serveFloor(*floor)
	}
	chosen := strings.Split(*parts, ",")
	if slices.ContainsFunc(chosen, func(p string) bool { return p != "check" && p != "webhook" && p != "apply" }) || min(b.rounds, b.requests, b.stored) < 1 {
		return errors.New("-parts takes check, webhook and apply, and every count must be positive")
	}
	if b.dir, err = os.MkdirTemp("", "capz-guard-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	if err := b.build(); err != nil {
		return err
	}
	fmt.Printf("%s, %s/%s, %d cores\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if *soak > 0 {
		return errors.Join(b.soak(*soak), b.summarise())
	}
	// The check comes first: a child's peak memory counts from what this process held when it started it.
	for _, part := range []struct {
		name string
		run  func() error
	}{{"check", b.check}, {"webhook", b.webhook}, {"apply", b.apply}} {
		if slices.Contains(chosen, part.name) {
			if err := part.run(); err != nil {
				return fmt.Errorf("measuring %s: %w", part.name, err)
			}
		}
	}
	return b.summarise()
}

func sizes(into *[]int) func(string) error {
	return func(list string) error {
		*into = nil
		for item := range strings.SplitSeq(list, ",") {
			n, err := strconv.Atoi(item)
			if err != nil || n < 1 {
				return fmt.Errorf("%q is not a number of clusters", item)
			}
			*into = append(*into, n)
		}
		slices.Sort(*into)
		return nil
	}
}

func (b *bench) build() (err error) {
	if b.binary != "" {
		b.binary, err = filepath.Abs(b.binary)
		return err
	}
	b.binary = filepath.Join(b.dir, "capz-guard")
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-tags=kustomize_disable_go_plugin_support", "-o", b.binary, "github.com/capz-guard/capz-guard").CombinedOutput(); err != nil {
		return fmt.Errorf("building capz-guard: %w\n%s", err, output)
	}
	return nil
}

// summarise fails if a required target is missed.
func (b *bench) summarise() (err error) {
	rows := []string{"target\tmeasured\tat most\t"}
	for _, t := range b.targets {
		outcome := "met"
		if t.got > t.most {
			outcome = "MISSED"
		}
		if t.got > t.most && t.required {
			err = errors.Join(err, errors.New("missed a required target: "+t.name))
		}
		rows = append(rows, fmt.Sprintf("%s\t%.2f\t%.2f\t%s", t.name, t.got, t.most, outcome))
	}
	printTable("Targets", rows)
	return err
}

func printTable(title string, rows []string) {
	fmt.Printf("\n%s\n", title)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, strings.Join(rows, "\n"))
	_ = table.Flush()
}

func percentile[T time.Duration | float64](samples []T, p int) T {
	return slices.Sorted(slices.Values(samples))[(len(samples)-1)*p/100]
}

func ratio[T time.Duration | float64](a, b T) float64 { return float64(a) / float64(b) }

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }
