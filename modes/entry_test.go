package modes

import (
	"math"
	"reflect"
	"testing"

	"github.com/rowdelta/rowdelta/row"
)

// OneHash has two keys that only their text tells apart.
var OneHash = row.New("1036964", "1167690")

func TestTheKeysOfOneHashHaveOneHash(t *testing.T) {
	if a, b := hashKey(OneHash[:1].Pack(nil)), hashKey(OneHash[1:].Pack(nil)); a != b {
		t.Fatalf("got %v and %v; search for another pair", a, b)
	}
}

func TestAnEntryKeepsAnyReference(t *testing.T) {
	for _, ref := range []int64{0, 1, 255, 256, 1 << 40, -1, math.MinInt64, UnknownRank} {
		want := entry{[]byte("key"), newDigest([]byte("key and values"), 3, 1), ref}
		packed := want.pack(want.pack(nil))
		var got entry
		if rest := got.unpack(got.unpack(packed)); len(rest) > 0 || !reflect.DeepEqual(got, want) || string(keyOf(packed)) != "key" {
			t.Errorf("got %v and %d more bytes; want %v", got, len(rest), want)
		}
	}
}
