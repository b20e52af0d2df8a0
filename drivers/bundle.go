package drivers

import (
	"bytes"
	"context"
	"database/sql/driver"
	"errors"
	"slices"
	"strconv"

	"github.com/rowdelta/rowdelta/row"
)

// A Bundler is a [Digester] that can send the digests of many rows as one value, a bundle. Otherwise
// its protocol would add as many bytes to each row as the key and the digest have.
//
// For each row, a bundle has the digest and then a value of each column:
//   - NULL is [BundledNull] and a zero byte.
//   - A UUID is [BundledUUID] and its 16 bytes.
//   - An integer is the bits in which it differs from the column's base, in hexadecimal, and a zero byte.
//     Rows that lie together often have keys that are close, and these then take few digits.
//   - Any other value is its text and a zero byte.
type Bundler interface {
	// Bundles returns queries that together give each requested row once, or none if the table cannot be
	// cut into small parts. Each row of a result is a bundle, or NULL for an empty one, and then the base of each
	// integer column. Share is as in [Splitter].
	Bundles(ctx context.Context, conn *Conn, request BundleRequest) (queries []string, share string, err error)
}

// A BundleRequest says what a [Bundler] is to send.
type BundleRequest struct {
	Table *Table
	// Filter is a condition on the rows, or empty. Digest is what [Digester.Digest] has returned.
	Filter, Digest string
	Columns        []Column
	// Queries is the most that are wanted.
	Queries int
}

// The marks in a bundle. No UTF-8 text has them.
const (
	BundledNull = "\xff"
	BundledUUID = "\xfe"
)

// bundleTasks returns the reads that scan a view in bundles, or else row by row.
func (v *View) bundleTasks(ctx context.Context, bundler Bundler, workers int) (tasks []scanTask, share string, err error) {
	covered, others := v.Digests.Split(v.Values)
	request := BundleRequest{
		Table: v.Table, Filter: allOf(v.Where, v.live()), Digest: v.Digests.expression(v.Session, v.Table.Pick(covered)),
		Columns: v.scanColumns(slices.Concat(v.Key, v.Rank, others)), Queries: 1,
	}
	if v.mayShare(workers) { // No more, since a connection is idle for some round trips between two queries.
		request.Queries = workers
	}
	queries, share, err := bundler.Bundles(ctx, v.Session.conn, request)
	if err != nil || len(queries) == 0 {
		return []scanTask{v.partTask("")}, "", err
	}
	for _, query := range queries {
		tasks = append(tasks, func(ctx context.Context, s *Session, worker int, visit row.Visitor) error {
			return v.scanBundles(ctx, s, query, request.Columns, func(batch *row.Batch) error { return visit(worker, batch) })
		})
	}
	return tasks, share, nil
}

func (v *View) scanBundles(ctx context.Context, s *Session, query string, columns []Column, visit func(*row.Batch) error) error {
	b := bundleReader{columns: columns, keys: len(v.Key), ranked: len(v.Rank) > 0}
	var visitErr error
	err := s.query(ctx, query, func(values []driver.Value) (err error) {
		rest, _ := values[0].([]byte) // A part without rows gives NULL.
		for len(rest) > 0 && err == nil {
			if rest, err = b.next(rest, values[1:]); err == nil && (len(b.batch.Data) >= batchSize || len(rest) == 0) {
				visitErr = visit(&b.batch)
				b.batch.Reset()
				err = visitErr
			}
		}
		return err
	})
	if visitErr != nil {
		return visitErr
	}
	return v.failed("reading", err)
}

// A bundleReader turns bundles into a batch. Its columns are the key's, any rank, and the values beside the digest.
type bundleReader struct {
	columns []Column
	keys    int
	ranked  bool
	batch   row.Batch
	text    []byte // a buffer for a UUID or an integer
}

var errBundle = errors.New("the server has sent a malformed list of digests")

// next adds a bundle's first row to the batch.
func (b *bundleReader) next(bundle []byte, bases []driver.Value) (rest []byte, err error) {
	if len(bundle) < DigestSize {
		return nil, errBundle
	}
	data, rest := b.batch.Data, bundle[DigestSize:]
	var keyEnd int
	rank := row.Null
	for i := range b.columns {
		var text []byte
		if text, rest, err = b.cutValue(rest); err == nil && b.columns[i].Type.Kind == row.Integer {
			text, err = b.spellInteger(text, bases[0])
			bases = bases[1:]
		}
		if err != nil {
			return nil, err
		}
		if b.ranked && i == b.keys {
			rank = row.Unpack(nil, appendPrinted(nil, &b.columns[i], text))[0]
		} else if data = appendPrinted(data, &b.columns[i], text); i < b.keys {
			keyEnd = len(data)
		}
	}
	b.batch.Data = row.AppendField(data, bundle[:DigestSize])
	if b.ranked {
		b.batch.Add(keyEnd, rank.Rank())
	} else {
		b.batch.Add(keyEnd, 0)
	}
	return rest, nil
}

// cutValue splits off a bundle's next value, as text that is valid until the next call. Nil is NULL.
func (b *bundleReader) cutValue(bundle []byte) (text, rest []byte, err error) {
	if rest, isUUID := bytes.CutPrefix(bundle, []byte(BundledUUID)); isUUID && len(rest) >= row.UUIDBytes {
		b.text = row.AppendUUID(b.text[:0], rest[:row.UUIDBytes])
		return b.text, rest[row.UUIDBytes:], nil
	}
	switch text, rest, found := bytes.Cut(bundle, []byte{0}); {
	case !found:
		return nil, nil, errBundle
	case string(text) == BundledNull:
		return nil, rest, nil
	default:
		return text, rest, nil
	}
}

// spellInteger turns the bits in which an integer differs from a base into its text. Nil stays nil.
func (b *bundleReader) spellInteger(hex []byte, base driver.Value) ([]byte, error) {
	if hex == nil {
		return nil, nil
	}
	bits, err := strconv.ParseUint(string(hex), 16, 64)
	n, isNumber := base.(int64)
	if err != nil || !isNumber {
		return nil, errBundle
	}
	b.text = strconv.AppendInt(b.text[:0], n^int64(bits), 10)
	return b.text, nil
}

// appendPrinted appends, as a packed field, a value that the server has turned into text. Nil is NULL.
func appendPrinted(dst []byte, c *Column, text []byte) []byte {
	switch {
	case text == nil:
		return row.AppendNull(dst)
	case c.Verbatim && c.Type.Kind != row.Boolean:
		return row.AppendField(dst, text)
	default:
		return c.Type.AppendStored(dst, text)
	}
}
