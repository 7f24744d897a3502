package azure

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/runtime"
)

// Options says where facts come from: Saved first, then Azure if there is a Credential.
type Options struct {
	Saved      *Facts
	Credential azcore.TokenCredential
	// Transport replaces the network, for tests.
	Transport policy.Transporter
	// Observe hears of every lookup, from several goroutines at once.
	Observe func(Lookup)
}

// Lookup is one question and its answer: an Image, a Size, or the reason why it is Unknown.
type Lookup struct {
	Question string
	Image    *Image
	Size     *Size
	Unknown  string
}

// Limits bound one review.
type Limits struct {
	// Subscriptions may be read as well as the cluster's own.
	Subscriptions []string
	// Timeout is how long the whole review waits for Azure.
	Timeout time.Duration
}

// Client answers from saved facts, from memory and from Azure. It is a collector of its own metric.
type Client struct {
	prometheus.Collector

	options Options
	lookups *prometheus.CounterVec
	images  *cache[imageKey, Image]
	sizes   *cache[place, map[string]Size]
}

// New makes no call.
func New(options Options) *Client {
	if options.Saved == nil {
		options.Saved = &Facts{}
	}
	azure := newConnections(options.Credential, options.Transport)
	lookups := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "capz_guard_azure_lookups_total",
		Help: "Azure facts that rules asked for. Every result but known leaves the fact unknown.",
	}, []string{"fact", "result"})
	return &Client{
		Collector: lookups, options: options, lookups: lookups,
		images: newCache(4096, azure.image, func(image Image) bool { return image.Missing != "" }),
		sizes:  newCache(32, azure.sizes, func(map[string]Size) bool { return false }),
	}
}

var (
	errNoSubscription = errors.New("no subscription to ask in is known")
	errNotSaved       = errors.New("it is not in the facts file")
	errNotAllowed     = errors.New("its subscription is neither the cluster's nor under azure.subscriptions in the settings")
)

// Begin starts the clock for one request, or for one object of a check. The function that it
// returns gives input.azure for an object's needs, or nil when nothing is known.
func (c *Client) Begin(ctx context.Context, limits Limits) func(needs map[string]any) map[string]any {
	if deadline, ok := ctx.Deadline(); ok {
		limits.Timeout = min(limits.Timeout, time.Until(deadline)/2) // The rules need the rest.
	}
	r := c.review(limits)
	return func(value map[string]any) map[string]any { return r.input(ctx, readNeeds(value)) }
}

type review struct {
	client   *Client
	limits   Limits
	deadline time.Time
	// answers keeps the states before and after a request from seeing different facts.
	answers sync.Map
}

func (c *Client) review(limits Limits) *review {
	return &review{client: c, limits: limits, deadline: time.Now().Add(limits.Timeout)}
}

func (r *review) input(ctx context.Context, n needs) map[string]any {
	ctx, cancel := context.WithDeadline(ctx, r.deadline)
	defer cancel()

	var size *Size
	images := make([]*Image, len(n.images))
	var lookups sync.WaitGroup
	for i, id := range n.images {
		lookups.Go(func() { images[i] = r.image(ctx, n.place, id) })
	}
	if sizeForm(n.size) != nil && n.location != "" && n.subscription != "" {
		size = r.size(ctx, n.place, n.size)
	}
	lookups.Wait()

	input := map[string]any{}
	if size != nil {
		input["size"] = plain(size)
	}
	var known []any
	for _, image := range images {
		if image != nil {
			fact := plain(image)
			if n.defaulted {
				fact["default"] = true
			}
			known = append(known, fact)
		}
	}
	if known != nil {
		input["images"] = known
	}
	if len(input) == 0 {
		return nil
	}
	if n.location != "" {
		input["location"] = n.location
	}
	return input
}

func plain(fact any) map[string]any {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(fact) // Facts hold only text and booleans.
	return fields
}

func (r *review) image(ctx context.Context, at place, id string) *Image {
	ref, wellFormed := parseReference(id)
	if !wellFormed || ref.public() && at.location == "" {
		return nil
	}
	return r.answer("image", id, at, func() (Lookup, error) {
		image, saved := r.client.options.Saved.image(at, id)
		if !saved {
			key, err := r.imageKey(at, ref)
			if err == nil {
				image, err = r.client.images.get(ctx, key, r.limits.Timeout)
			}
			if err != nil {
				return Lookup{}, err
			}
		}
		image.ID, image.Cloud, image.Location = id, at.cloud, at.location
		return Lookup{Image: &image}, nil
	}).Image
}

// imageKey picks the subscription to ask in, within the limits.
func (r *review) imageKey(at place, ref reference) (imageKey, error) {
	listed := func(id string) bool { return strings.EqualFold(id, ref.subscription) }
	switch {
	case r.client.options.Credential == nil:
		return imageKey{}, errNotSaved
	case !ref.public() && (ref.subscription == at.subscription || slices.ContainsFunc(r.limits.Subscriptions, listed)):
		at.subscription = ref.subscription
	case !ref.public():
		return imageKey{}, errNotAllowed
	case at.subscription == "" && len(r.limits.Subscriptions) > 0:
		at.subscription = r.limits.Subscriptions[0]
	case at.subscription == "":
		return imageKey{}, errNoSubscription
	}
	return imageKey{at, ref}, nil
}

func (r *review) size(ctx context.Context, at place, name string) *Size {
	return r.answer("size", name, at, func() (Lookup, error) {
		size, saved := r.client.options.Saved.size(at, name)
		if !saved {
			if r.client.options.Credential == nil {
				return Lookup{}, errNotSaved
			}
			sizes, err := r.client.sizes.get(ctx, at, r.limits.Timeout)
			if err != nil {
				return Lookup{}, err
			}
			if size = sizes[strings.ToLower(name)]; !size.Offered {
				size.Name = name
			}
		}
		size.Cloud, size.Subscription, size.Location = at.cloud, at.subscription, at.location
		return Lookup{Size: &size}, nil
	}).Size
}

// answer asks a question once in a review, and accounts for it.
func (r *review) answer(fact, name string, at place, ask func() (Lookup, error)) Lookup {
	key := [...]any{fact, name, at}
	if known, found := r.answers.Load(key); found {
		return known.(Lookup)
	}
	lookup, err := ask()
	result, reason := outcome(err)
	lookup.Question, lookup.Unknown = fact+" "+name, reason
	if at.location != "" {
		lookup.Question += " in " + at.location
	}
	r.client.lookups.WithLabelValues(fact, result).Inc()
	if observe := r.client.options.Observe; observe != nil {
		observe(lookup)
	}
	r.answers.Store(key, lookup)
	return lookup
}

// outcome returns the metric's result, and for a failure one line that says why.
func outcome(err error) (result, reason string) {
	if err == nil {
		return "known", ""
	}
	result, reason = "error", strings.Join(strings.Fields(err.Error()), " ")
	if answer, ok := errors.AsType[*azcore.ResponseError](err); ok {
		reason = strings.TrimSpace(fmt.Sprintf("Azure answered %d %s", answer.StatusCode, answer.ErrorCode))
		switch answer.StatusCode {
		case http.StatusUnauthorized, http.StatusForbidden:
			result = "refused"
		case http.StatusTooManyRequests:
			result = "throttled"
		}
	}
	_, rejected := errors.AsType[*azidentity.AuthenticationFailedError](err)
	switch {
	case rejected:
		result = "refused"
	case errors.Is(err, errSlow), errors.Is(err, context.DeadlineExceeded):
		result = "timeout"
	case errors.Is(err, errThrottled), errors.Is(err, errBusy):
		result = "throttled"
	case errors.Is(err, errNotAllowed), errors.Is(err, errNoSubscription), errors.Is(err, errNotSaved):
		result = "skipped"
	}
	return result, reason
}
