package diagnose

import (
	"cmp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// The sources of history. A saved dump holds a line of a log as an Event of that component.
const (
	fromEvent   = "event"
	fromLog     = "log"
	fromBootLog = "boot log"
)

// event is something that was said of an object, in an Event or a log.
type event struct {
	about                   key
	uid                     string
	source, reason, message string
	warning                 bool
	time                    time.Time
}

// addEvent reads an Event of either API group.
func (s *Snapshot) addEvent(o *object) {
	s.seen.Events = s.seen.Events || !isLog(o.text("source", "component"))
	if strings.HasPrefix(cmp.Or(o.text("source", "component"), o.text("deprecatedSource", "component"), o.text("reportingController")), "capz-guard") {
		return
	}
	about := o.at("involvedObject")
	if about == nil {
		about = o.at("regarding")
	}
	e := event{
		about: keyOf(about, o.namespace), uid: fieldpath.Text(about, "uid"), source: fromEvent, warning: o.text("type") == corev1.EventTypeWarning,
		reason: o.text("reason"), message: cmp.Or(o.text("message"), o.text("note")),
	}
	if component := o.text("source", "component"); isLog(component) {
		e.source = component
	}
	e.time = cmp.Or(timeAt(o.content, "series", "lastObservedTime"), timeAt(o.content, "lastTimestamp"),
		timeAt(o.content, "deprecatedLastTimestamp"), timeAt(o.content, "eventTime"), o.created())
	s.events, s.latest = append(s.events, e), later(s.latest, e.time)
}

func isLog(source string) bool { return source == fromLog || source == fromBootLog }

// history sorts the events by object. What was said of an earlier object of the same name is left out.
// What was said of a machine that is gone goes to the MachineSet or control plane that its name begins with.
func (s *Snapshot) history() map[key][]event {
	byName := make(map[key]*object, len(s.objects)) // an Event may leave the API version out
	for k, o := range s.objects {
		byName[key{"", k.kind, k.namespace, k.name}] = o
	}
	history := map[key][]event{}
	for _, e := range s.events {
		o := s.objects[e.about]
		if o == nil && e.about.group == "" {
			o = byName[e.about]
		}
		if o == nil && e.about.is("Machine", "AzureMachine") {
			prefix := e.about.name[:max(0, strings.LastIndex(e.about.name, "-"))]
			o = cmp.Or(byName[key{"", "MachineSet", e.about.namespace, prefix}], byName[key{"", "KubeadmControlPlane", e.about.namespace, prefix}])
			if o != nil && e.time.After(o.created()) {
				history[o.key] = append(history[o.key], e)
			}
		} else if o != nil && (e.uid == "" || e.uid == cmp.Or(o.text("metadata", "uid"), e.uid)) {
			history[o.key] = append(history[o.key], e)
		}
	}
	return history
}

func (e event) eventType() string {
	if e.warning {
		return corev1.EventTypeWarning
	}
	return corev1.EventTypeNormal
}
