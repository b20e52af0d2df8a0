// Package outfile writes files that are private to the user, and appear whole or not at all.
package outfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A File is written under a temporary name until it is published.
type File struct {
	*os.File
	path      string // empty for a device or pipe, which is written directly
	published bool
}

// Create starts a file. Whatever has the name stays until Publish.
func Create(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		direct, err := os.OpenFile(path, os.O_WRONLY, 0)
		return &File{File: direct}, err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".rowdelta-*.tmp")
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("creating %s: %w", path, failure.Err)
	}
	return &File{File: temporary, path: path}, err
}

// Publish puts the file on disk under its name.
func (f *File) Publish() error {
	if f.path == "" {
		return f.Close()
	}
	err := errors.Join(f.Sync(), f.Close())
	if err == nil {
		err = os.Rename(f.Name(), f.path)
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

// Abandon removes the file unless it has been published, so it can be deferred.
func (f *File) Abandon() {
	if _ = f.Close(); f.path != "" && !f.published {
		_ = os.Remove(f.Name())
	}
}

// Retract removes a published file that has turned out to describe what never happened.
func (f *File) Retract() {
	if f.published {
		_ = os.Remove(f.path)
	}
}
