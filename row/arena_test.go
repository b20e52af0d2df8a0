package row

import (
	"runtime"
	"strings"
	"testing"
	"unsafe"
	"weak"
)

func TestAnArenaLetsGoOfLargeRows(t *testing.T) {
	var arena Arena
	packed := New(strings.Repeat("x", 1<<20)).Pack(nil)
	var texts []weak.Pointer[byte]
	for range 10 {
		source, target := arena.Unpack(packed, 1), arena.Unpack(packed, 1)
		arena.AppendRecord(nil, Record{Row: source})
		arena.AppendRow(nil, target)
		texts = append(texts, weak.Make(unsafe.StringData(source[0].Text())), weak.Make(unsafe.StringData(target[0].Text())))
	}
	runtime.GC()
	for i, text := range texts[:len(texts)-2] {
		if text.Value() != nil {
			t.Errorf("row %d is still in memory", i)
		}
	}
	runtime.KeepAlive(&arena)
}

func TestAnArenaTakesNoSpareRoomForLargeRows(t *testing.T) {
	var arena Arena
	packed := New(strings.Repeat("x", arenaSize+100)).Pack(nil)
	const rows = 100
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range rows {
		arena.AppendRow(nil, arena.Unpack(packed, 1))
	}
	runtime.ReadMemStats(&after)
	if each := int(after.TotalAlloc-before.TotalAlloc) / rows; each > len(packed)*5/4 {
		t.Errorf("a row of %d bytes takes %d", len(packed), each)
	}
}
