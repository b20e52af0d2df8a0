package drivers

import (
	"bytes"
	"context"
	"database/sql/driver"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/rowdelta/rowdelta/row"
)

// A Bundler is a [Digester] and [Splitter] that can send all digests of a part of a table as one
// value. Otherwise its protocol would add as many bytes to each row as the key and the digest have.
type Bundler interface {
	// Bundle returns an aggregate that gives bytes: for each row its digest, and then the text of each
	// column or else [BundledNull], each followed by a zero byte. A UUID may instead be [BundledUUID]
	// and its 16 bytes, with nothing after them.
	Bundle(digest string, columns []Column) string
}

// The marks in a bundle. No UTF-8 text has them.
const (
	BundledNull = "\xff"
	BundledUUID = "\xfe"
)

// readDigests is [View.readValues] for a view with digests. The decoder has only the columns that they do not cover.
func (v *View) readDigests(d *decoder, start int) (list string, pack func(dst []byte, values []driver.Value) []byte) {
	covered, _ := v.Digests.Split(v.Values)
	last := len(d.columns)
	return v.Session.selectList(d.columns) + ", " + v.Digests.expression(v.Session, v.Table.Pick(covered)), func(dst []byte, values []driver.Value) []byte {
		return row.AppendField(d.pack(dst, values, start, last), values[last].([]byte))
	}
}

// bundleTasks returns the reads that scan a view in bundles. A table that cannot be divided into
// small parts is read row by row, since its bundle could have any size.
func (v *View) bundleTasks(ctx context.Context, workers int) (tasks []scanTask, share string, err error) {
	// The link is idle between two statements, so each reads several parts.
	const statementsPerWorker, mostParts = 2, 32
	parts, share, err := v.splitInto(ctx, workers, math.MaxInt)
	if err != nil || len(parts) < 2 {
		return []scanTask{v.partTask("")}, "", err
	}
	for some := range slices.Chunk(parts, min(len(parts)/(workers*statementsPerWorker)+1, mostParts)) {
		tasks = append(tasks, func(ctx context.Context, s *Session, worker int, visit row.Visitor) error {
			return v.scanBundles(ctx, s, some, worker, visit)
		})
	}
	return tasks, share, nil
}

func (v *View) scanBundles(ctx context.Context, s *Session, parts []string, worker int, visit row.Visitor) error {
	covered, others := v.Digests.Split(v.Values)
	b := bundleReader{columns: v.scanColumns(slices.Concat(v.Key, v.Rank, others)), keys: len(v.Key), ranked: len(v.Rank) > 0}
	bundle := s.Dialect.(Bundler).Bundle(v.Digests.expression(s, v.Table.Pick(covered)), b.columns)
	selects := make([]string, len(parts))
	for i, part := range parts {
		selects[i] = "SELECT " + bundle + " FROM " + v.Table.From() + where(v.Where, v.live(), part)
	}
	var visitErr error
	err := s.query(ctx, strings.Join(selects, " UNION ALL "), func(values []driver.Value) (err error) {
		rest, _ := values[0].([]byte) // A part without rows gives NULL.
		for len(rest) > 0 && err == nil {
			if rest, err = b.next(rest); err == nil && (len(b.batch.Data) >= batchSize || len(rest) == 0) {
				visitErr = visit(worker, &b.batch)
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
	uuid    []byte // a buffer for the text of a UUID
}

var errBundle = errors.New("the server has sent a malformed list of digests")

// next adds a bundle's first row to the batch.
func (b *bundleReader) next(bundle []byte) (rest []byte, err error) {
	if len(bundle) < DigestSize {
		return nil, errBundle
	}
	data, rest := b.batch.Data, bundle[DigestSize:]
	var keyEnd int
	rank := row.Null
	for i := range b.columns {
		var text []byte
		if text, rest, err = b.cutValue(rest); err != nil {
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
		b.uuid = row.AppendUUID(b.uuid[:0], rest[:row.UUIDBytes])
		return b.uuid, rest[row.UUIDBytes:], nil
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
