package diagnose

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// recordLimit bounds one entry of a log, in bytes. The rest of a longer one is skipped.
	recordLimit = 32 << 10
	// How many different errors are kept: of a controller, for each object; of a boot log, for each VM.
	controllerLines, bootLines = 5, 150
)

var (
	klogHeader = regexp.MustCompile(`(?:^|\s)[IWEF](\d{4} \d\d:\d\d:\d\d)\.\d+\s+\d+ `)
	// fieldPattern reads key="value", "key"="value" and "key":"value".
	fieldPattern = regexp.MustCompile(`(?:"([\w ]+)"[=:] ?|(\w+)=)("(?:[^"\\]|\\.)*"|\d+\.?\d*)`)
	hostPattern  = regexp.MustCompile(`(?i)(?:set hostname to|hostname set to) <?([a-z0-9][a-z0-9-]*)`)
	// tracePattern finds a command that a shell echoes. It is no error, whatever words it has, and may hold any credential.
	tracePattern = regexp.MustCompile(`(?:^|\s)\++ `)
)

// logReader keeps, of any amount of log, the latest few errors about each object of the snapshot.
type logReader struct {
	now     time.Time
	objects map[string]*object // by kind/namespace/name, the kind in lower case
	hosts   map[string][]*machine
	kept    map[*object][]keptLine

	// host is the VM that a boot log is about so far, and booted holds its errors.
	host   string
	booted []keptLine
}

// keptLine is an error, with its text less the digits, by which repeats are known.
type keptLine struct {
	shape string
	event
}

// AddLog reads a controller's log, in klog's format or as JSON, or the boot log of a VM. It holds one entry at a time.
// Objects must have been added before.
func (s *Snapshot) AddLog(name string, log io.Reader, now time.Time) error {
	r := &logReader{now: now, objects: map[string]*object{}, kept: map[*object][]keptLine{}}
	for k, o := range s.objects {
		r.objects[strings.ToLower(k.kind)+"/"+k.namespace+"/"+k.name] = o
	}
	r.hosts = byHostName(s.index().clusters(s.Clusters()))
	if err := r.read(transform.NewReader(log, textunicode.BOMOverride(transform.Nop))); err != nil {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	r.switchHost("", cmp.Or(r.host, r.knownHost(name)))
	if len(r.kept) == 0 {
		s.Notes = append(s.Notes, name+" holds no error about an object or a VM of these clusters")
	}
	for _, lines := range r.kept {
		for _, line := range lines {
			s.events = append(s.events, line.event)
		}
	}
	return nil
}

func (x *index) clusters(names []types.NamespacedName) (clusters []*cluster) {
	for _, name := range names {
		clusters = append(clusters, x.cluster(name))
	}
	return clusters
}

func (r *logReader) read(log io.Reader) error {
	lines := bufio.NewReaderSize(log, recordLimit)
	var record []byte // an entry whose value klog has spread over lines, from `err=<` to ` >`
	for cut := false; ; {
		line, long, err := lines.ReadLine()
		if errors.Is(err, io.EOF) {
			r.controllerEntry(string(record) + "\n")
			return nil
		} else if err != nil {
			return err
		}
		_, inner, indented := bytes.Cut(line, []byte("\t"))
		switch {
		case cut:
		case len(record) > 0 && indented:
			if len(record) < recordLimit {
				record = append(append(record, '\n'), inner...)
			}
		case len(record) > 0:
			r.controllerEntry(string(record) + "\n" + string(line))
			record = record[:0]
		case bytes.HasSuffix(line, []byte("=<")):
			record = append(record, line...)
		default:
			r.line(line)
		}
		cut = long
	}
}

func (r *logReader) line(line []byte) {
	has := func(text string) bool { return bytes.Contains(line, []byte(text)) }
	if has(`namespace="`) || has(`"namespace"`) {
		if has(`err="`) || has(`"err"`) || has(`"error"`) || has(`error="`) {
			r.controllerEntry(string(line))
		}
		return
	}
	text := string(line)
	lower := strings.ToLower(text)
	if strings.Contains(lower, "hostname") {
		if match := hostPattern.FindStringSubmatch(lower); match != nil && match[1] != r.host {
			r.switchHost(match[1], r.host)
		}
	}
	if r.host == "" {
		r.host = r.knownHost(lower)
	}
	says := func(word string) bool { return strings.Contains(lower, word) }
	if slices.ContainsFunc([]string{"error", "fail", "could not", "couldn't", "unable", "timed out"}, says) && !tracePattern.MatchString(text) {
		r.booted = keep(r.booted, event{source: fromBootLog, message: text, warning: true}, bootLines)
	}
}

func (r *logReader) knownHost(text string) string {
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return c != '-' && !unicode.IsLetter(c) && !unicode.IsDigit(c) }) {
		if r.hosts[word] != nil {
			return word
		}
	}
	return ""
}

// switchHost gives the errors so far to the VM that wrote them. If no name has been seen yet, they are the next one's.
func (r *logReader) switchHost(next, previous string) {
	if r.host = next; previous == "" {
		return
	}
	for _, m := range r.hosts[previous] {
		o := cmp.Or(m.vm, m.owner())
		for _, line := range r.booted {
			line.about = o.key
			r.kept[o] = keep(r.kept[o], line.event, bootLines)
		}
	}
	r.booted = nil
}

// keep appends an error in place of an earlier one that differs only in its digits, or else of the oldest.
func keep(lines []keptLine, e event, limit int) []keptLine {
	shape := strings.Map(func(c rune) rune {
		if unicode.IsDigit(c) {
			return -1
		}
		return c
	}, e.message)
	lines = append(slices.DeleteFunc(lines, func(line keptLine) bool { return line.shape == shape }), keptLine{shape, e})
	return slices.Delete(lines, 0, max(0, len(lines)-limit))
}

func (r *logReader) controllerEntry(entry string) {
	before, rest, spread := strings.Cut(entry, "=<\n")
	message, after := "", ""
	if end := strings.LastIndex(rest, "\n"); spread && end >= 0 {
		message, after = rest[:end], rest[end:]
	}
	fields := readFields(before + after)
	kind := cmp.Or(fields["controllerKind"], fields["reconciler kind"], fields["kind"], fields["controller"])
	// Where the entry names its object as Kind="namespace/name", a second `name` may be that of something else.
	o := cmp.Or(r.objects[strings.ToLower(kind)+"/"+fields[kind]], r.objects[strings.ToLower(kind)+"/"+fields["namespace"]+"/"+fields["name"]])
	e := event{source: fromLog, message: cmp.Or(message, fields["err"], fields["error"]), warning: true, time: r.timeOf(before, fields["ts"])}
	if o != nil && e.message != "" && (e.time.IsZero() || !e.time.Before(o.created())) {
		e.about = o.key
		r.kept[o] = keep(r.kept[o], e, controllerLines)
	}
}

// readFields returns the first value of each key.
func readFields(entry string) map[string]string {
	fields := map[string]string{}
	for _, match := range fieldPattern.FindAllStringSubmatch(entry, -1) {
		value, err := strconv.Unquote(match[3])
		if err != nil && json.Unmarshal([]byte(match[3]), &value) != nil {
			value = match[3]
		}
		if name := match[1] + match[2]; fields[name] == "" {
			fields[name] = value
		}
	}
	return fields
}

// timeOf reads klog's header, which has no year, or the time of a JSON entry.
func (r *logReader) timeOf(entry, ts string) time.Time {
	if match := klogHeader.FindStringSubmatch(entry[:min(len(entry), 256)]); match != nil {
		t, err := time.Parse("2006 0102 15:04:05", fmt.Sprint(r.now.Year(), " ", match[1]))
		if err == nil && t.After(r.now.AddDate(0, 6, 0)) {
			return t.AddDate(-1, 0, 0)
		}
		return t
	}
	if number, err := strconv.ParseFloat(ts, 64); err == nil && number > 1e11 { // Kubernetes writes milliseconds, and zap seconds
		return time.UnixMilli(int64(number)).UTC()
	} else if err == nil {
		return time.Unix(int64(number), 0).UTC()
	}
	t, _ := time.Parse(time.RFC3339, ts) // The zero time stands for none.
	return t
}
