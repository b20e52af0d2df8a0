package files

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowdelta/rowdelta/source"
)

// A stream is the text of a file, unpacked and decoded.
type stream struct {
	io.Reader
	name string
	// path is set if the text is byte for byte that of a regular file.
	path string
	// size is that of the file as it is stored, or zero if unknown. stored counts what was read of it.
	size   int64
	stored countingReader
	file   *os.File
	// unwatch is set for a stream that may stall.
	unwatch func()
}

func openStream(ctx context.Context, path string, opts Options) (*stream, error) {
	s := &stream{name: displayName(path)}
	if err := s.openFile(path, opts.Stdin); err != nil {
		return nil, err
	}
	if s.path == "" {
		s.watch(ctx)
	}
	s.Reader = &s.stored
	err := s.unpack(compression(path))
	if err == nil {
		err = s.decode(opts.Encoding)
	}
	if err != nil {
		return nil, errors.Join(s.explain(err), s.Close())
	}
	return s, nil
}

func (s *stream) openFile(path string, stdin io.Reader) error {
	if path == stdinName {
		if s.stored.Reader = stdin; stdin == nil {
			s.stored.Reader = os.Stdin
		}
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	s.stored.Reader, s.file = file, file
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		s.path, s.size = path, info.Size()
	}
	return nil
}

// watch lets ctx end a read from a pipe whose writer has stalled. The goroutine ends with that read.
func (s *stream) watch(ctx context.Context) {
	from := s.stored.Reader
	reader, writer := io.Pipe()
	go func() {
		_, err := io.CopyBuffer(writer, struct{ io.Reader }{from}, make([]byte, source.BlockSize))
		writer.CloseWithError(err)
	}()
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
	s.stored.Reader, s.unwatch = reader, func() { stop(); _ = reader.Close() }
}

func (s *stream) unpack(extension string) error {
	var unpacked io.Reader
	switch extension {
	case gzipExtension:
		archive, err := gzip.NewReader(s.Reader)
		if err != nil {
			return err
		}
		unpacked = archive
	case zstdExtension:
		archive, err := zstd.NewReader(s.Reader, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		unpacked = archive // With a concurrency of one it starts no goroutine, and needs no closing.
	default:
		return nil
	}
	s.Reader, s.path = unpacked, ""
	return nil
}

// decode turns the bytes into UTF-8. Bytes that are UTF-8 already, or claim to be, pass unchanged:
// they are validated block by block, where the line is known.
func (s *stream) decode(name string) error {
	var decoder transform.Transformer = transform.Nop
	if name != "" {
		encoding, err := htmlindex.Get(name)
		if err != nil {
			return fmt.Errorf("--encoding %q is unknown; try windows-1252, utf-16le or shift_jis", name)
		}
		if encoding != unicode.UTF8 {
			decoder = encoding.NewDecoder()
		}
	}
	buffered := bufio.NewReader(s.Reader)
	first, err := buffered.Peek(1)
	if err != nil {
		return err
	}
	s.Reader = buffered
	if decoder != transform.Nop || first[0] >= utf8.RuneSelf { // else there is nothing to decode or strip
		s.Reader, s.path = transform.NewReader(buffered, unicode.BOMOverride(decoder)), ""
	}
	return nil
}

// explain names the file in an error from reading it.
func (s *stream) explain(err error) error {
	switch {
	case errors.Is(err, io.EOF):
		return fmt.Errorf("%s is empty", s.name)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s is cut off: %w", s.name, err)
	default:
		return fmt.Errorf("%s: %w", s.name, err)
	}
}

// Close releases the file. It leaves standard input open.
func (s *stream) Close() error {
	if s.unwatch != nil {
		s.unwatch()
	}
	file := s.file
	if s.file = nil; file == nil {
		return nil
	}
	return file.Close()
}

type countingReader struct {
	io.Reader
	count int64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count += int64(n)
	return n, err
}
