package files

import (
	"context"
	"io"
)

// OpenText opens a text file as [Open] would, unpacked and without its byte-order mark, for a
// caller that knows the format.
func OpenText(path string) (io.ReadCloser, error) {
	text, err := openStream(context.Background(), path, Options{})
	if err != nil {
		return nil, err
	}
	return text, nil
}
