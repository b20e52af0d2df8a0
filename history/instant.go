package history

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rowdelta/rowdelta/row"
)

// An instant is a moment with its stamp, and the values of the two columns for that.
type instant struct {
	moment, stamp time.Time
	start, end    row.Value
}

// expect works out a moment's values once. If it has none, the first row that needs them says so.
func (b *Books) expect(moment time.Time) {
	at := instant{moment: moment}
	var errs [3]error
	at.stamp, errs[0] = b.stamp(moment)
	at.start, errs[1] = b.startValue(at.stamp)
	at.end, errs[2] = b.endValue(at.stamp)
	if cmp.Or(errs[:]...) == nil {
		b.usual = &at
	}
}

func (b *Books) startValue(from time.Time) (row.Value, error) {
	if b.usual != nil && from.Equal(b.usual.stamp) {
		return b.usual.start, nil
	}
	return b.from.FromTime(from)
}

func (b *Books) endValue(end time.Time) (row.Value, error) {
	if b.usual != nil && end.Equal(b.usual.stamp) {
		return b.usual.end, nil
	}
	last := b.step(end, -1)
	if last.Year() >= farYear || b.isOpenEnd(last) {
		return row.Null, fmt.Errorf("a version cannot end at %s, which would read as an --open-end marker", b.spell(end))
	}
	return b.to.FromTime(last)
}
