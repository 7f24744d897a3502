package policy

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/open-policy-agent/opa/v1/bundle"
)

// largestBundle is the most that a bundle may unpack to, in bytes.
const largestBundle = 16 << 20

// IsBundle reports whether a file is meant for an OPA bundle, by its name or by its start.
func IsBundle(name string, content []byte) bool {
	return strings.HasSuffix(name, ".tar.gz") || path.Ext(name) == ".tgz" || bytes.HasPrefix(content, []byte("\x1f\x8b"))
}

// Bundle returns the rules and their data as an OPA bundle, without their tests. The root goes from each name.
// Equal sources give equal bytes.
func (s Sources) Bundle(root string) ([]byte, error) {
	data, err := s.Data()
	if err != nil {
		return nil, err
	}
	b := bundle.Bundle{Data: data}
	b.Manifest.Init()
	b.Manifest.RegoVersion = new(1)
	for _, name := range s.WithoutTests().Modules() {
		inside := path.Join("/", strings.TrimPrefix(name, path.Clean(root)+"/"))
		b.Modules = append(b.Modules, bundle.ModuleFile{URL: inside, Path: inside, Raw: s[name]})
	}
	var archive bytes.Buffer
	if err := bundle.NewWriter(&archive).DisableFormat(true).Write(b); err != nil {
		return nil, fmt.Errorf("writing the bundle: %w", err)
	}
	return archive.Bytes(), nil
}

// Unpack returns the files of a bundle, named from its root.
func Unpack(name string, content []byte) (map[string][]byte, error) {
	files, err := unpack(content)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read as a bundle (%w): build it again with `capz-guard policy build`", name, err)
	}
	return files, nil
}

// unpack reads the archive to its end first, since that is where its checksum is.
func unpack(content []byte) (map[string][]byte, error) {
	compressed, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	whole, err := io.ReadAll(io.LimitReader(compressed, largestBundle+1))
	if err != nil {
		return nil, err
	}
	files, archive, size := map[string][]byte{}, tar.NewReader(bytes.NewReader(whole)), int64(0)
	for {
		header, err := archive.Next()
		if err == nil {
			size += header.Size // which for a sparse file is more than is stored
		}
		switch {
		case max(int64(len(whole)), size) > largestBundle:
			return nil, fmt.Errorf("it unpacks to over %d MiB", largestBundle>>20)
		case errors.Is(err, io.EOF):
			return files, nil
		case err != nil:
			return nil, err
		case header.Typeflag != tar.TypeReg:
			continue
		}
		if files[path.Join("/", header.Name)[1:]], err = io.ReadAll(archive); err != nil {
			return nil, err
		}
	}
}
