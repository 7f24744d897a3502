package agree

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
)

// answers remembers what the API server says. Nothing is stored while edits are tried, so each request has one answer.
type answers struct {
	mu    sync.Mutex
	known map[[sha256.Size]byte]answer
}

type answer struct {
	Status      int
	ContentType string
	Body        []byte
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// unrecorded takes the place of an API server when answers are read from a file.
func unrecorded(*http.Request) (*http.Response, error) {
	return nil, errors.New("the file of answers lacks this request: remove it, and run again")
}

func (a *answers) before(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		var sent []byte
		if r.Body != nil {
			sent, _ = io.ReadAll(r.Body) // It is in memory.
			r = r.Clone(r.Context())
			r.Body = io.NopCloser(bytes.NewReader(sent))
		}
		key := sha256.Sum256(fmt.Append(nil, r.Method, r.URL.RequestURI(), r.Header.Get("Accept"), string(sent)))
		a.mu.Lock()
		got, found := a.known[key]
		a.mu.Unlock()
		if !found {
			response, err := next.RoundTrip(r)
			if err != nil {
				return nil, err
			}
			defer response.Body.Close()
			got = answer{Status: response.StatusCode, ContentType: response.Header.Get("Content-Type")}
			if got.Body, err = io.ReadAll(response.Body); err != nil {
				return nil, err
			}
			a.mu.Lock()
			a.known[key] = got
			a.mu.Unlock()
		}
		header := http.Header{"Content-Type": {got.ContentType}}
		return &http.Response{StatusCode: got.Status, Header: header, Body: io.NopCloser(bytes.NewReader(got.Body)), Request: r}, nil
	})
}

func (a *answers) read(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return gob.NewDecoder(file).Decode(&a.known)
}

func (a *answers) write(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(file).Encode(a.known), file.Close())
}
