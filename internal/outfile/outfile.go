// Package outfile writes files that are private to the user, and appear whole or not at all.
package outfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Stdout is the path that stands for standard output.
const Stdout = "-"

const (
	temporaryName = ".rowdelta-*.tmp"
	// abandonedAfter is how long a temporary file must lie untouched to count as a killed run's.
	// A run that was only that slow fails when it publishes, which is before its commit.
	abandonedAfter = 7 * 24 * time.Hour
)

// A File is written under a temporary name until it is published.
type File struct {
	io.Writer
	file      *os.File // nil for a standard stream, which stays open
	path      string   // empty for a stream, device or pipe, which is written directly
	published bool
}

// Create starts a file. Whatever has the name stays until Publish.
func Create(path string) (*File, error) {
	info, err := os.Stat(path)
	if stream := standardStream(path, info); stream != nil {
		return &File{Writer: stream}, nil
	}
	if err == nil && !info.Mode().IsRegular() {
		direct, err := os.OpenFile(path, os.O_WRONLY, 0)
		return &File{Writer: direct, file: direct}, err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	sweep(filepath.Dir(path))
	temporary, err := os.CreateTemp(filepath.Dir(path), temporaryName)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("creating %s: %w", path, failure.Err)
	}
	return &File{Writer: temporary, file: temporary, path: path}, err
}

// standardStream keeps /dev/stderr from replacing the log that it was redirected to.
func standardStream(path string, info fs.FileInfo) *os.File {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if own, _ := stream.Stat(); path == Stdout || os.SameFile(info, own) {
			return stream
		}
	}
	return nil
}

// sweep removes what killed runs have left in a folder. What it cannot remove does no harm.
func sweep(dir string) {
	folder := os.DirFS(dir)
	names, _ := fs.Glob(folder, temporaryName)
	for _, name := range names {
		if info, err := fs.Stat(folder, name); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
}

// Publish puts the file on disk under its name.
func (f *File) Publish() error {
	if f.file == nil {
		return nil
	}
	if f.path == "" {
		return f.file.Close()
	}
	err := errors.Join(f.file.Sync(), f.file.Close())
	if err == nil {
		_ = os.Link(f.path, f.predecessor()) // There may be none, or no links.
		err = os.Rename(f.file.Name(), f.path)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", f.path, err)
	}
	f.published = true
	if folder, err := os.Open(filepath.Dir(f.path)); err == nil {
		_ = folder.Sync() // Not every system can sync a folder.
		_ = folder.Close()
	}
	return nil
}

// predecessor is the name under which the replaced file waits for a Retract.
func (f *File) predecessor() string { return f.file.Name() + ".old.tmp" }

// Retract takes back a published file that has turned out to describe what never happened.
func (f *File) Retract() {
	if f.published && os.Rename(f.predecessor(), f.path) != nil {
		_ = os.Remove(f.path)
	}
}

// Abandon removes what is left under temporary names. It is deferred, and spares a published file.
func (f *File) Abandon() {
	_ = f.file.Close() // It may be nil or closed.
	if f.path != "" {
		_, _ = os.Remove(f.file.Name()), os.Remove(f.predecessor())
	}
}
