package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const manyClients = 32

// longRun multiplies the turns in which CPU is measured, so that the largest fleet's rare garbage collections fall into them.
const longRun = 3

// load is what one server did with some requests.
type load struct {
	latencies []time.Duration
	cpu       time.Duration
}

func (l *load) cpuEach() time.Duration { return l.cpu / time.Duration(len(l.latencies)) }

// send has the clients share that many requests, each of which must be allowed without a warning.
func (l *load) send(client *http.Client, s *server, k reviewKind, clients, requests int) error {
	latencies, bodies := make([]time.Duration, requests), s.reviews[k]
	var next atomic.Int64
	var group errgroup.Group
	before, errBefore := s.cpu()
	for range clients {
		group.Go(func() error {
			for i := next.Add(1) - 1; i < int64(requests); i = next.Add(1) - 1 {
				body := bytes.ReplaceAll(bodies[rand.IntN(len(bodies))], []byte(serial), strconv.AppendUint(nil, rand.Uint64(), 16))
				start := time.Now()
				response, err := client.Post("https://"+s.address+k.path, "application/json", bytes.NewReader(body))
				if err != nil {
					return err
				}
				answer, err := io.ReadAll(response.Body)
				latencies[i] = time.Since(start)
				if err = errors.Join(err, response.Body.Close()); err != nil {
					return err
				}
				if !bytes.Contains(answer, []byte(`"allowed":true`)) || bytes.Contains(answer, []byte(`"warnings"`)) {
					return fmt.Errorf("%s, %s: a correct object got the answer %s", s.name, k, answer)
				}
			}
			return nil
		})
	}
	err := group.Wait()
	after, errAfter := s.cpu()
	l.latencies, l.cpu = append(l.latencies, latencies...), l.cpu+after-before
	return errors.Join(err, errBefore, errAfter)
}

func (b *bench) webhook() error {
	client, err := writeCertificate(b.dir)
	if err != nil {
		return err
	}
	servers := []*server{{name: "floor", fleet: fleet{size: b.fleets[0]}}}
	for _, crowded := range []bool{false, true} {
		for _, size := range b.fleets {
			f := fleet{size, crowded}
			servers = append(servers, &server{name: f.String(), fleet: f})
		}
	}
	defer func() {
		for _, s := range servers {
			s.stop()
		}
	}()
	for i, s := range servers {
		if err := b.launch(s, i == 0); err != nil {
			return err
		}
	}
	if err := b.compare(client, servers, plainReviews(), 1, b.requests, longRun*b.rounds); err != nil {
		return err
	}
	if err := b.compare(client, servers, plainReviews(), manyClients, 4*b.requests, b.rounds); err != nil {
		return err
	}
	rows := []string{"server\tresident"}
	for _, s := range servers {
		resident, err := s.residentMiB()
		if err != nil {
			return err
		}
		rows = append(rows, fmt.Sprintf("%s\t%.0f MiB", s.name, resident))
		if s.fleet == (fleet{size: 1000}) && s != servers[0] {
			b.targets = append(b.targets, target{name: "webhook: MiB with 1000 clusters, from files", got: resident, most: 150})
		}
	}
	printTable("webhook: memory after the load", rows)
	// Rendering comes last, so that its garbage is not collected in the turns of the other reviews.
	return b.compare(client, servers, []reviewKind{classReview()}, 1, b.requests, b.rounds)
}

func (b *bench) launch(s *server, floor bool) (err error) {
	if s.reviews, err = s.fleet.reviews(); err != nil {
		return err
	}
	if floor {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		return s.start(b.dir, self, "-floor")
	}
	files, err := s.fleet.write(b.dir)
	if err == nil {
		err = os.WriteFile(filepath.Join(files, "class.yaml"), []byte(s.fleet.render(0, "class")), 0o600)
	}
	if err != nil {
		return err
	}
	return s.start(b.dir, b.binary, "--webhook-bind-address",
		"serve", "--with="+files, "--cert-dir=.", "--metrics-bind-address=0", "--health-probe-bind-address=0")
}

// compare gives every server the same turns. The first server is the floor.
func (b *bench) compare(client *http.Client, servers []*server, kinds []reviewKind, clients, requests, rounds int) error {
	for _, s := range servers {
		for _, k := range kinds { // opens the connections, and warms what is built on first use
			if err := new(load).send(client, s, k, manyClients, 2*manyClients); err != nil {
				return err
			}
		}
	}
	loads, totals := make([][]load, len(servers)), make([]time.Duration, len(servers))
	// A total spans the whole run, and so includes the garbage that a server collects during the turns of others.
	readTotals := func() (err error) {
		for i, s := range servers {
			now, failure := s.cpu()
			totals[i], err = now-totals[i], errors.Join(err, failure)
		}
		return err
	}
	for i := range loads {
		loads[i] = make([]load, len(kinds))
	}
	err := readTotals()
	for range rounds {
		for j, k := range kinds {
			for _, i := range rand.Perm(len(servers)) {
				if err == nil {
					err = loads[i][j].send(client, servers[i], k, clients, requests)
				}
			}
		}
	}
	if err = errors.Join(err, readTotals()); err != nil {
		return err
	}

	rows := []string{"review\tserver\tp50\tp99\tCPU each\tp99, to the floor's\tCPU, to the floor's"}
	worst := map[string]float64{} // by operation
	for j, k := range kinds {
		for i, s := range servers {
			l, floor := &loads[i][j], &loads[0][j]
			p99 := percentile(l.latencies, 99)
			slower, dearer := ratio(p99, percentile(floor.latencies, 99)), ratio(l.cpuEach(), floor.cpuEach())
			rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%.2f\t%.2f",
				k, s.name, milliseconds(percentile(l.latencies, 50)), milliseconds(p99), milliseconds(l.cpuEach()), slower, dearer))
			if operation := string(k.operation) + k.variant; i > 0 && clients == 1 {
				worst[operation] = max(worst[operation], dearer)
			} else if i > 0 {
				worst[operation] = max(worst[operation], slower)
			}
		}
	}
	printTable(fmt.Sprintf("webhook: %d clients, %d requests a row", clients, rounds*requests), rows)
	if kinds[0] == classReview() { // it has no target
		return nil
	}
	measure := "p99 with 32 clients"
	if clients == 1 {
		measure = "CPU with one client"
		b.noteGrowth(servers[1:], totals[1:])
	}
	for _, operation := range []string{"CREATE", "UPDATE", "UPDATE" + newVersion} {
		name := fmt.Sprintf("webhook: %s, worst %s, to the floor's", measure, operation)
		b.targets = append(b.targets, target{name, worst[operation], 5, clients == 1 && operation == "CREATE"})
	}
	return nil
}

func (b *bench) noteGrowth(servers []*server, cpu []time.Duration) {
	for i, s := range servers {
		smallest := slices.IndexFunc(servers, func(other *server) bool { return other.fleet.crowded == s.fleet.crowded })
		if i != smallest && s.fleet.size == slices.Max(b.fleets) {
			b.targets = append(b.targets, target{fmt.Sprintf("webhook: CPU with %s, to that with %d", s.name, b.fleets[0]), ratio(cpu[i], cpu[smallest]), 1.2, true})
		}
	}
}
