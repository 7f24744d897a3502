package source

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileSize is the size in bytes of the largest file that is read.
const MaxFileSize = 256 << 20

// File is one input.
type File struct {
	// Name is the file as the user would write it, and Path its absolute path in its tree, with links followed.
	Name, Path string
	// Data is the file as it is stored. Text is that in UTF-8, without a byte order mark.
	Data, Text []byte
	// Err says why the file could not be read.
	Err error
	// InFolder is set for a file that nobody named. It may have nothing to do with Kubernetes.
	InFolder bool

	tree *Tree
	// named is the absolute path under which the file was found.
	named string
}

// NewFile returns a file that has no other beside it.
func NewFile(name string, data []byte) File {
	t := NewTree(embed.FS{})
	return File{Name: name, Path: t.absolute(name), tree: t, named: t.dir}.withData(data)
}

func (f File) withData(data []byte) File {
	f.Data = data
	if len(data) > MaxFileSize {
		f.Err = fmt.Errorf("the file is larger than the limit of %d MiB; split it", MaxFileSize>>20)
	} else if f.Text = decode(data); bytes.IndexByte(f.Text, 0) >= 0 {
		f.Err = errors.New("the file holds NUL bytes: it is binary, UTF-32, or UTF-16 without a byte order mark; save it as UTF-8")
	}
	return f
}

func decode(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // It replaces what is invalid, and cannot fail.
	return text
}

// WithText returns the file with other text, stored in the same encoding.
func (f File) WithText(text []byte) File {
	f.Text = text
	for mark, order := range map[string]unicode.Endianness{"\xff\xfe": unicode.LittleEndian, "\xfe\xff": unicode.BigEndian} {
		if bytes.HasPrefix(f.Data, []byte(mark)) {
			f.Data, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(text) // It cannot fail either.
			return f
		}
	}
	f.Data = slices.Concat([]byte(f.UTF8Mark()), text)
	return f
}

// UTF8Mark returns the UTF-8 byte order mark if the file starts with it, else "".
func (f File) UTF8Mark() string {
	if mark := "\ufeff"; bytes.HasPrefix(f.Data, []byte(mark)) {
		return mark
	}
	return ""
}
