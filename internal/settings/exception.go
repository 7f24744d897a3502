package settings

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// Exception lets objects break a rule. Empty fields match everything, and `*` any run of characters.
type Exception struct {
	Rule      Pattern   `yaml:"rule"`
	Namespace Pattern   `yaml:"namespace"`
	Kind      Pattern   `yaml:"kind"`
	Name      Pattern   `yaml:"name"`
	Cluster   Pattern   `yaml:"cluster"`
	Selector  *Selector `yaml:"selector"`
	Reason    string    `yaml:"reason"`
	Expires   Expiry    `yaml:"expires"`

	file string
	line int
}

// Names reports whether the exception is for that rule and object, as far as their names tell.
func (e *Exception) Names(rule, kind, namespace, name string) bool {
	matches := func(pattern Pattern, value string) bool { return pattern.text == "" || pattern.Match(value) }
	return e.Rule.Match(rule) && matches(e.Kind, kind) && matches(e.Namespace, namespace) && matches(e.Name, name)
}

// LooksAtClusters reports whether Selects has a say.
func (e *Exception) LooksAtClusters() bool { return e.Cluster.text != "" || e.Selector != nil }

// Selects reports whether the exception is for an object with those labels, in that cluster or, for "", in none.
func (e *Exception) Selects(cluster string, objectLabels map[string]string) bool {
	return (e.Cluster.text == "" || cluster != "" && e.Cluster.Match(cluster)) && (e.Selector == nil || e.Selector.Matches(labels.Set(objectLabels)))
}

// Expired reports whether the exception has ended by that time.
func (e *Exception) Expired(now time.Time) bool {
	return !e.Expires.IsZero() && !now.Before(e.Expires.Time)
}

// LastDay returns the date, in UTC, of the last moment before the expiry.
func (e Expiry) LastDay() string { return e.Add(-time.Second).UTC().Format(time.DateOnly) }

// Note is a remark about a line of the settings.
type Note struct {
	File    string
	Line    int
	Message string
}

func (n Note) String() string { return fmt.Sprintf("%s:%d: %s", n.File, n.Line, n.Message) }

// Note returns a remark about the exception.
func (e *Exception) Note(message string) Note { return Note{e.file, e.line, message} }
