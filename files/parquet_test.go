package files

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

func parquetOf[T any](t testing.TB, rows []T, options ...parquet.WriterOption) string {
	t.Helper()
	var file bytes.Buffer
	check(t, parquet.Write(&file, rows, options...))
	return file.String()
}

func TestParquetTypes(t *testing.T) {
	fixed := func(b ...byte) parquet.Value { return parquet.FixedLenByteArrayValue(b) }
	for _, c := range []struct {
		node  parquet.Node
		value parquet.Value
		kind  row.Kind
		want  string
	}{
		{parquet.String(), parquet.ValueOf("Köln"), row.Text, "Köln"},
		{parquet.String(), parquet.ValueOf(""), row.Text, ""},
		{parquet.Leaf(parquet.BooleanType), parquet.ValueOf(true), row.Boolean, "true"},
		{parquet.Int(8), parquet.Int32Value(-7), row.Integer, "-7"},
		{parquet.Leaf(parquet.Int64Type), parquet.Int64Value(math.MinInt64), row.Integer, "-9223372036854775808"},
		{parquet.Uint(32), parquet.Int32Value(-1), row.Integer, "4294967295"},
		{parquet.Uint(64), parquet.Int64Value(-1), row.Integer, "18446744073709551615"},
		{parquet.Leaf(parquet.FloatType), parquet.FloatValue(0.1), row.Float, "0.1"},
		{parquet.Leaf(parquet.DoubleType), parquet.DoubleValue(math.Inf(-1)), row.Float, "-Infinity"},
		{parquet.Decimal(3, 9, parquet.Int32Type), parquet.Int32Value(-50), row.Decimal, "-0.050"},
		{parquet.Decimal(0, 18, parquet.Int64Type), parquet.Int64Value(120), row.Decimal, "120"},
		{parquet.Decimal(2, 4, parquet.FixedLenByteArrayType(2)), fixed(0xff, 0x6a), row.Decimal, "-1.50"},
		{parquet.Decimal(2, 21, parquet.FixedLenByteArrayType(9)), fixed(0xff, 0, 0, 0, 0, 0, 0, 0, 0), row.Decimal, "-184467440737095516.16"},
		{parquet.Date(), parquet.Int32Value(-1), row.Date, "1969-12-31"},
		{parquet.Time(parquet.Millisecond), parquet.Int32Value(3_600_500), row.Time, "01:00:00.5"},
		{parquet.Timestamp(parquet.Microsecond), parquet.Int64Value(-1), row.Instant, "1969-12-31 23:59:59.999999+00"},
		{parquet.TimestampAdjusted(parquet.Nanosecond, false), parquet.Int64Value(1), row.Timestamp, "1970-01-01 00:00:00.000000001"},
		{parquet.Leaf(parquet.Int96Type), parquet.Int96Value(deprecated.Int96{0, 1, 2451545}), row.Timestamp, "2000-01-01 00:00:04.294967296"},
		{parquet.Time(parquet.Microsecond), parquet.Int64Value(86_400e6), row.Time, "24:00:00"},
		{parquet.Timestamp(parquet.Microsecond), parquet.Int64Value(math.MaxInt64), row.Instant, "infinity"},
		{parquet.Date(), parquet.Int32Value(-math.MaxInt32), row.Date, "-infinity"},
		{parquet.UUID(), fixed(0xab, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), row.UUID, "ab010203-0405-0607-0809-0a0b0c0d0e0f"},
		{parquet.Leaf(parquet.ByteArrayType), parquet.ByteArrayValue([]byte{0, 255}), row.Binary, `\x00ff`},
	} {
		var file bytes.Buffer
		w := parquet.NewWriter(&file, parquet.NewSchema("t", parquet.Group{"v": parquet.Optional(c.node)}))
		must(w.WriteRows([]parquet.Row{{c.value.Level(0, 1, 0)}, {parquet.NullValue().Level(0, 0, 0)}}))
		check(t, w.Close())
		write(t, "a.parquet", file.String())
		expect(t, "a.parquet", Options{}, "v\n1 "+c.want+"\n2 ~")

		typ := mustOpen(t, "a.parquet").Columns[0].Type
		if canonical, err := typ.Parse(c.want); typ.Kind != c.kind || err != nil || canonical.Text() != c.want {
			t.Errorf("%s has kind %v, in which it is %v, %v", c.want, typ.Kind, canonical, err)
		}
	}
}

// withMetadata returns a Parquet file with its metadata edited, to get what the library cannot write.
func withMetadata(t *testing.T, file string, edit func(*format.FileMetaData)) string {
	t.Helper()
	metadata := must(parquet.OpenFile(strings.NewReader(file), int64(len(file)))).Metadata()
	edit(metadata)
	tail := len(file) - len("sizePAR1")
	footer := must(thrift.Marshal(new(thrift.CompactProtocol), metadata))
	footer = binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))
	return file[:tail-int(binary.LittleEndian.Uint32([]byte(file[tail:])))] + string(footer) + "PAR1"
}

func TestParquetTypesThatAreStoredAsBytes(t *testing.T) {
	type values struct {
		Half     [2]byte
		Interval [12]byte
	}
	file := parquetOf(t, []values{{[2]byte{0x00, 0xc1}, [12]byte{0: 14, 4: 2, 8: 0xec, 9: 0x03}}, {Half: [2]byte{0x00, 0x7c}}})
	write(t, "a.parquet", withMetadata(t, file, func(m *format.FileMetaData) {
		m.Schema[1].LogicalType.Value = new(format.Float16Type)
		m.Schema[2].ConvertedType = thrift.New(deprecated.Interval)
	}))
	expect(t, "a.parquet", Options{}, "Half|Interval\n1 -2.5|P14M2DT1.004S\n2 Infinity|P0M0DT0.000S")
}

// emptyAsNothing compresses as parquet-java does.
type emptyAsNothing struct{ compress.Codec }

func (c emptyAsNothing) Encode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return c.Codec.Encode(dst, src)
}

func TestParquetPageOfNullsAlone(t *testing.T) {
	write(t, "a.parquet", parquetOf(t, []struct{ A *float32 }{{}}, parquet.DataPageVersion(2), parquet.Compression(emptyAsNothing{&parquet.Snappy})))
	expect(t, "a.parquet", Options{}, "A\n1 ~")
}

// DuckDB works out the differences between 32-bit integers in 64 bits, as if the column had those.
func TestParquetDeltasOf33Bits(t *testing.T) {
	type wide struct {
		Signed   int64 `parquet:"signed,optional,delta"` // Zero is NULL.
		Unsigned int64 `parquet:"unsigned,delta"`
	}
	rows, want := []wide{}, "signed|unsigned"
	for i := range int64(300) {
		r, signed := wide{Unsigned: (math.MaxUint32 + i*2654435761) % (1 << 32)}, "~"
		if i%7 > 0 {
			r.Signed = r.Unsigned + math.MinInt32
			signed = fmt.Sprint(r.Signed)
		}
		rows, want = append(rows, r), fmt.Sprintf("%s\n%d %s|%d", want, i+1, signed, r.Unsigned)
	}
	write(t, "a.parquet", withMetadata(t, parquetOf(t, rows, parquet.MaxRowsPerRowGroup(200)), func(m *format.FileMetaData) {
		for i, logical := range []parquet.Node{parquet.Int(32), parquet.Uint(32)} {
			e := &m.Schema[1+i]
			e.Type, e.LogicalType, e.ConvertedType = thrift.New(format.Int32), *logical.Type().LogicalType(), thrift.New(*logical.Type().ConvertedType())
			for _, group := range m.RowGroups {
				group.Columns[i].MetaData.Type = format.Int32
			}
		}
	}))
	expect(t, "a.parquet", Options{}, want)
}

func TestNestedParquetIsJSON(t *testing.T) {
	type point struct {
		X    *float64
		Tags []string `parquet:"Tags,list"`
	}
	type nested struct {
		Bare   []int32
		Grid   [][]int32 `parquet:"Grid,list"`
		Map    map[int32]string
		Point  *point
		Points []point `parquet:"Points,list"`
	}
	full := nested{
		Bare: []int32{1, 2}, Grid: [][]int32{{1, 2}, {}, {3}}, Map: map[int32]string{7: `"`},
		Point: &point{X: new(math.NaN())}, Points: []point{{new(1.5), []string{"a", "b"}}, {}},
	}
	write(t, "a.parquet", parquetOf(t, []nested{full, {}, full}))
	const spelled = `[1,2]|[[1,2],[],[3]]|{"7":"\""}|{"X":"NaN","Tags":[]}|[{"X":1.5,"Tags":["a","b"]},{"X":null,"Tags":[]}]`
	expect(t, "a.parquet", Options{}, "Bare|Grid|Map|Point|Points\n1 "+spelled+"\n2 []|[]|{}|~|[]\n3 "+spelled)
}

type parquetRow struct {
	ID   int64
	Name string `parquet:"Name,dict,snappy"`
	List []int32
}

func parquetRows(n int) (rows []parquetRow, dump string) {
	lines := []string{"ID|Name|List"}
	for i := range n {
		rows = append(rows, parquetRow{int64(i), fmt.Sprint("n", i%97), []int32{1, 2, int32(i)}})
		lines = append(lines, fmt.Sprintf("%d %d|n%d|[1,2,%d]", i+1, i, i%97, i))
	}
	return rows, strings.Join(lines, "\n")
}

func TestParquetAcrossPagesGroupsAndBlocks(t *testing.T) {
	for _, n := range []int{0, 30_000} {
		rows, want := parquetRows(n)
		write(t, "a.parquet", parquetOf(t, rows, parquet.MaxRowsPerRowGroup(7000), parquet.PageBufferSize(4096)))
		expect(t, "a.parquet", Options{}, want)
		if src := mustOpen(t, "a.parquet"); src.Untyped || src.Size != int64(n) || !src.Columns[0].NotNull {
			t.Errorf("got %+v", src)
		}
	}
}

func TestParquetPagesThatDoNotFitTogether(t *testing.T) {
	type wide struct {
		A     string   `parquet:",plain"`
		B     string   `parquet:",plain"`
		Maybe *string  `parquet:",plain"`
		List  []string `parquet:",plain"`
	}
	long := strings.Repeat("x", 50_000)
	rows := slices.Repeat([]wide{{long, "", &long, []string{long, ""}}, {"", long, nil, nil}}, 100)
	write(t, "a.parquet", parquetOf(t, rows, parquet.PageBufferSize(1<<30)))
	r := must(openParquetReader(t.Context(), must(newInput("a.parquet", nil)), Options{Memory: 1}))
	if spilled := must(r.columnsToSpill(&r.file.Metadata().RowGroups[0])); len(spilled) != 3 {
		t.Errorf("the columns %v are spilled, want three of the four", spilled)
	}
	check(t, r.close())
	expect(t, "a.parquet", Options{Memory: 1}, dump(t, "a.parquet", Options{}))

	src := must(Open(t.Context(), "a.parquet", Options{Memory: 1}))
	defer func() { check(t, src.Close()) }()
	var last source.Marks
	last.Add(int64(len(rows)) - 1)
	if src.Blocks = src.Columnar.Rows(t.Context(), &last); !slices.Equal(must(records(t, src)), []string{"200 |" + long + "|~|[]"}) {
		t.Error("the last row alone is another")
	}
	if hashes := must(hashesOf(t, src, 2)); hashes[0] == hashes[1] || !slices.Equal(hashes[2:], hashes[:len(rows)-2]) {
		t.Errorf("the hashes of two values in turn are %q", hashes)
	}
}

func TestParquetPageThatDoesNotFitAlone(t *testing.T) {
	write(t, "a.parquet", parquetOf(t, []struct{ A string }{{strings.Repeat("x", leastPageMemory)}}, parquet.Compression(&parquet.Snappy), parquet.DataPageStatistics(false), parquet.SkipPageBounds("A")))
	expect(t, "a.parquet", Options{Memory: 1}, `error: a.parquet: a page of column "A" takes 3…give --memory`)
}

func TestDamagedParquetLosesNoRows(t *testing.T) {
	const n = 20
	rows, _ := parquetRows(n)
	whole := parquetOf(t, rows)
	write(t, "cut.parquet", whole[:len(whole)-10], "empty.parquet", "")
	expect(t, "cut.parquet", Options{}, "error: cut.parquet: not a Parquet file, or cut off")
	expect(t, "empty.parquet", Options{}, "error: empty.parquet: not a Parquet file, or cut off")

	for i := range whole {
		damaged := []byte(whole)
		damaged[i] ^= 0x04
		check(t, os.WriteFile("a.parquet", damaged, 0o600))
		if got := dump(t, "a.parquet", Options{}); !strings.HasPrefix(got, "error: a.parquet") && strings.Count(got, "\n") != n {
			t.Errorf("damage at byte %d gives %s", i, got)
		}
	}
}

func TestParquetTextThatIsNotUTF8(t *testing.T) {
	type text struct{ A string }
	// Together the last two are a valid character.
	write(t, "a.parquet", parquetOf(t, []text{{"é"}, {""}, {"\xc3"}, {"\xa9"}}))
	expect(t, "a.parquet", Options{}, `error: a.parquet: row 3, column "A": the text is not UTF-8`)
}

func TestParquetNullsAmongValuesOfEveryLayout(t *testing.T) {
	type sparse struct {
		Plain  *string `parquet:",plain"`
		Dict   *string `parquet:",dict"`
		Fixed  *int32
		Coded  *int64 `parquet:",dict"`
		Truth  *bool
		Absent *string
	}
	rows, want := make([]sparse, 1000), "Plain|Dict|Fixed|Coded|Truth|Absent"
	for i := range rows {
		if i%7 == 0 || i/200 == 2 {
			want += fmt.Sprintf("\n%d ~|~|~|~|~|~", i+1)
			continue
		}
		text := strings.Repeat("x", i%150)
		rows[i] = sparse{&text, &text, new(int32(-i)), new(int64(i % 5)), new(i%3 == 0), nil}
		want += fmt.Sprintf("\n%d %s|%[2]s|%d|%d|%t|~", i+1, text, -i, i%5, i%3 == 0)
	}
	write(t, "a.parquet", parquetOf(t, rows, parquet.PageBufferSize(3000)))
	expect(t, "a.parquet", Options{}, want)
}
