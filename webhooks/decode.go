package webhooks

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/valyala/fastjson"
	corev1 "k8s.io/api/core/v1"
)

// The limits of a review. An API server sends two objects of 3 MiB at most.
const (
	maxBodyBytes = 7 << 20
	maxValues    = 100_000
	maxDepth     = 200
	// A review above either of these takes the large limiter, and its memory is not reused.
	smallBodyBytes = 128 << 10
	smallValues    = 5_000
)

// scratch is the memory that a review is read and parsed into.
type scratch struct {
	body   bytes.Buffer
	parser fastjson.Parser
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// read receives and parses a review. Call release when it has been answered.
func (r *review) read(out http.ResponseWriter, in *http.Request, large *limiter) error {
	if mediaType, _, _ := strings.Cut(in.Header.Get("Content-Type"), ";"); in.Method != http.MethodPost || mediaType != "application/json" {
		return errors.New("it must be a POST of application/json")
	}
	if in.ContentLength > maxBodyBytes {
		return &http.MaxBytesError{Limit: maxBodyBytes}
	}
	enterLarge := func() (err error) {
		if r.limiter == nil {
			if err = large.enter(in.Context()); err == nil {
				r.limiter = large
			}
		}
		return err
	}
	r.scratch = scratches.Get().(*scratch)
	body := &r.scratch.body
	_, err := io.CopyN(body, in.Body, smallBodyBytes)
	if err == nil {
		if err := enterLarge(); err != nil {
			return err
		}
		// A sender that stalls must not keep the slot. A writer that has no deadlines has no network either.
		_ = http.NewResponseController(out).SetReadDeadline(time.Now().Add(reviewTimeout))
		body.Grow(max(0, int(in.ContentLength)-body.Len()) + bytes.MinRead)
		_, err = body.ReadFrom(http.MaxBytesReader(out, in.Body, maxBodyBytes-smallBodyBytes))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	values, depth, err := measure(body.Bytes())
	if err != nil {
		return err
	}
	if values > smallValues {
		if err := enterLarge(); err != nil {
			return err
		}
	}
	text := body.Bytes()
	if r.tooComplex = values > maxValues || depth > maxDepth; r.tooComplex {
		if text, err = outline(text); err != nil {
			return err
		}
	}
	var root *fastjson.Value
	if err = fastjson.ValidateBytes(text); err == nil { // the parser alone lets some faults pass
		root, err = r.scratch.parser.ParseBytes(text)
	}
	if err != nil {
		return fmt.Errorf("it is not JSON: %.200w", err)
	}
	return r.parse(root)
}

func (r *review) release() {
	if r.limiter != nil {
		r.limiter.leave()
	} else if r.scratch != nil && r.scratch.body.Len() < smallBodyBytes {
		r.scratch.body.Reset()
		scratches.Put(r.scratch)
	}
}

// measure returns about how many values a JSON text holds, and how deep they nest, before any memory is spent on them.
func measure(text []byte) (values, deepest int, err error) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted && c < ' ': // fastjson misses one that comes before an escape
			return 0, 0, fmt.Errorf("it is not JSON: byte %d is a control character in a string", i+1)
		case quoted:
		case c == ',':
			values++
		case c == '{' || c == '[':
			values, depth = values+1, depth+1
			deepest = max(deepest, depth)
		case c == '}' || c == ']':
			depth--
		}
	}
	return values, deepest, nil
}

// content returns an object as unstructured.Unstructured holds it, less the bookkeeping that is often most of it.
func content(object *fastjson.Value) map[string]any {
	metadata := object.Get("metadata")
	metadata.Del("managedFields")
	metadata.Get("annotations").Del(corev1.LastAppliedConfigAnnotation)
	decoded, _ := decode(object).(map[string]any)
	return decoded
}

func decode(value *fastjson.Value) any {
	switch value.Type() {
	case fastjson.TypeObject:
		fields := value.GetObject()
		decoded := make(map[string]any, fields.Len())
		fields.Visit(func(key []byte, field *fastjson.Value) { decoded[string(key)] = decode(field) })
		return decoded
	case fastjson.TypeArray:
		items := value.GetArray()
		decoded := make([]any, len(items))
		for i, item := range items {
			decoded[i] = decode(item)
		}
		return decoded
	case fastjson.TypeString:
		return string(value.GetStringBytes())
	case fastjson.TypeNumber:
		if whole, err := value.Int64(); err == nil {
			return whole
		}
		if fraction, err := strconv.ParseFloat(value.String(), 64); err == nil { // fastjson's own reading can be off in the last digit
			return fraction
		}
		return nil // it is out of range, so no API server sent it
	case fastjson.TypeTrue, fastjson.TypeFalse:
		return value.GetBool()
	default:
		return nil
	}
}
