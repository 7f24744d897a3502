package diagnose

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// component differs from the audit's, which removes the Events of its own that it did not mean to write.
	component      = "capz-guard-diagnose"
	managedByLabel = "app.kubernetes.io/managed-by"
	// refresh is how often an Event is written again. By default an API server drops one an hour after its last write.
	refresh = 30 * time.Minute
)

// notices writes the Events and the metric of stuck clusters, and remembers them, so that nothing is sent twice.
type notices struct {
	reader  *Reader
	gauge   *prometheus.GaugeVec
	written map[types.NamespacedName]map[string]notice // by cluster, then by the Event's name
}

type notice struct {
	// cause is empty for what an earlier leader wrote, until it is confirmed.
	cause, says string
	first, last time.Time
}

// adopt takes over what earlier leaders wrote, once.
func (n *notices) adopt(ctx context.Context, namespace string) error {
	if n.written != nil {
		return nil
	}
	written := map[types.NamespacedName]map[string]notice{}
	err := n.reader.list(ctx, events, namespace, managedByLabel+"="+component, func(content map[string]any) {
		e := newObject(content)
		cluster := types.NamespacedName{Namespace: e.namespace, Name: e.text("involvedObject", "name")}
		if written[cluster] == nil {
			written[cluster] = map[string]notice{}
		}
		written[cluster][e.name] = notice{first: timeAt(content, "firstTimestamp")}
	})
	if err != nil {
		return fmt.Errorf("listing events: %w", err)
	}
	n.written = written
	return nil
}

// announcement is the text of an Event. It comes in two parts, since the evidence holds ages, which always change.
type announcement struct{ says, evidence string }

func announcements(d Diagnosis) map[string]announcement {
	all := map[string]announcement{}
	for _, c := range slices.Backward(d.Causes) { // of two with one id, the first is announced
		fix := c.Fix
		if len(c.Findings) > 0 {
			fix = fmt.Sprintf("%s; [%s] %s", fix, c.Findings[0].Rule, c.Findings[0].Fix)
		}
		all[c.Rule] = announcement{fmt.Sprintf("[%s] %s: %s (fix: %s)", c.Rule, c.Object, c.Message, fix), strings.Join(c.Evidence, "; ")}
	}
	if d.Verdict == Unknown {
		w := d.Waits[0]
		all[Unknown] = announcement{
			fmt.Sprintf("[%s] %s has waited over %s for %s. `capz-guard diagnose %s -n %s` says what to collect.", Unknown, w.Object, human(w.LimitSeconds), w.For, d.Name, d.Namespace),
			strings.Join(w.Evidence, "; "),
		}
	}
	return all
}

// sync makes the diagnosis all that is said of a cluster. root is needed only if it is stuck.
func (n *notices) sync(ctx context.Context, cluster types.NamespacedName, root *object, d Diagnosis, now time.Time) error {
	before, after := n.written[cluster], map[string]notice{}
	var errs []error
	for cause, a := range announcements(d) {
		name := fmt.Sprintf("%s-%.12x", component, sha256.Sum256([]byte(root.text("metadata", "uid")+cause)))
		current := before[name]
		if current.cause = cause; current.says != a.says || now.Sub(current.last) >= refresh {
			if current.first.IsZero() {
				current.first = now
			}
			err := n.put(ctx, name, root, strings.TrimSpace(a.says+" "+a.evidence), current.first, now)
			if errs = append(errs, err); err == nil {
				current.says, current.last = a.says, now
			}
		}
		after[name] = current
	}
	for name, old := range before {
		if _, stays := after[name]; stays {
			continue
		}
		n.gauge.DeleteLabelValues(cluster.Namespace, cluster.Name, old.cause)
		if err := n.reader.client.Resource(events).Namespace(cluster.Namespace).Delete(ctx, name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			errs, after[name] = append(errs, fmt.Errorf("deleting the Event %s/%s: %w", cluster.Namespace, name, err)), notice{}
		}
	}
	for _, current := range after {
		if current.cause != "" {
			n.gauge.WithLabelValues(cluster.Namespace, cluster.Name, current.cause).Set(1)
		}
	}
	if n.written[cluster] = after; len(after) == 0 {
		delete(n.written, cluster)
	}
	return errors.Join(errs...)
}

func (n *notices) put(ctx context.Context, name string, root *object, message string, first, now time.Time) error {
	body, err := json.Marshal(&corev1.Event{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{managedByLabel: component}},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: root.text("apiVersion"), Kind: root.kind, Namespace: root.namespace, Name: root.name, UID: types.UID(root.text("metadata", "uid")),
		},
		Source: corev1.EventSource{Component: component}, Type: corev1.EventTypeWarning, Reason: "ClusterStuck", Count: 1,
		Message: shorten(message, 1024), FirstTimestamp: metav1.NewTime(first), LastTimestamp: metav1.NewTime(now),
	})
	if err == nil {
		_, err = n.reader.client.Resource(events).Namespace(root.namespace).Patch(ctx, name, types.ApplyPatchType, body,
			metav1.PatchOptions{FieldManager: component, Force: new(true)})
	}
	if err != nil {
		return fmt.Errorf("writing an Event on the Cluster %s/%s: %w", root.namespace, root.name, err)
	}
	return nil
}
