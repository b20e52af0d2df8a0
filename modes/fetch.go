package modes

import (
	"context"
	"errors"
	"iter"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// A PackedInput is an [Input] that can fetch records without making rows of them. Candidates wait in
// packed form, so that saves much where they are many.
type PackedInput interface {
	Input
	// FetchPacked yields the same records as Fetch. Each is valid until the next.
	FetchPacked(ctx context.Context, marks *source.Marks) iter.Seq2[row.PackedRecord, error]
}

func fetchPacked(ctx context.Context, from Input, marks *source.Marks) iter.Seq2[row.PackedRecord, error] {
	if packer, ok := from.(PackedInput); ok {
		return packer.FetchPacked(ctx, marks)
	}
	return row.PackRecords(from.Fetch(ctx, marks))
}

// fetchOne returns the record at a position that a scan has given.
func fetchOne(ctx context.Context, from Input, position int64) (row.Record, error) {
	var marks source.Marks
	marks.Add(position)
	for record, err := range from.Fetch(ctx, &marks) {
		return record, err
	}
	return row.Record{}, errors.New("a row that was scanned cannot be fetched")
}
