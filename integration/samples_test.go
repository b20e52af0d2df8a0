package integration

import (
	"slices"
	"strings"

	"github.com/rowdelta/rowdelta/internal/testdb"
)

// A typeSample is a column type with values at its limits, spelled as a CSV file would have them.
type typeSample struct {
	declared string
	values   []string
	// works names the engines that hold all the values, and fails those that must refuse some.
	// An engine in neither has servers of both kinds.
	works, fails string
}

func valuesOf(declared string, values ...string) typeSample {
	return typeSample{declared: declared, values: values, works: "sqlite postgres mysql sqlserver"}
}

func (s typeSample) onlyOn(engines ...string) typeSample {
	s.fails = strings.Join(slices.DeleteFunc(strings.Fields(s.works), func(e string) bool { return slices.Contains(engines, e) }), " ")
	s.works = strings.Join(engines, " ")
	return s
}

// zeroByte is text that PostgreSQL cannot hold. SQL Server can, but Babelfish cannot.
func zeroByte(declared string) typeSample {
	return typeSample{declared: declared, values: []string{"a\x00b"}, works: "sqlite mysql", fails: "postgres"}
}

var (
	int64Limits   = []string{"-9223372036854775808", "0", "9223372036854775807"}
	float32Limits = []string{"-3.4e+38", "1.1754944e-38", "0.1", "16777216"}
	float64Limits = []string{"-1.7976931348623157e+308", "2.2250738585072014e-308", "0.30000000000000004", "1e+20"}
	awkwardTexts  = []string{"", " a ", "NULL", `'"\N\.%_,;--`, "a\tb\r\nGO\n$(c)\\\n", "é日本😀" + strings.Repeat("x", 9000)}
	awkwardBytes  = []string{`\x`, `\x00`, `\x27225c0a0d1aff00`, `\x` + strings.Repeat("fe", 9000)}
	someUUIDs     = []string{"00112233-4455-6677-8899-ffffffffffff", "a0000000-0000-0000-0000-000000000000"}
	nines38       = strings.Repeat("9", 28) + "." + strings.Repeat("9", 10)
)

// samplePrelude makes the types that the samples name.
var samplePrelude = map[*testdb.Engine][]string{
	testdb.Postgres: {
		"CREATE TYPE mood AS ENUM ('sad', 'ok', 'Glad')", "CREATE TYPE pair AS (n int, s text)",
		"CREATE DOMAIN price AS numeric(6,2) CHECK (VALUE >= 0)", "CREATE DOMAIN tags AS varchar(3)[]",
	},
}

var typeSamples = map[*testdb.Engine][]typeSample{
	testdb.SQLite: {
		valuesOf("integer", int64Limits...),
		valuesOf("real", float64Limits...),
		valuesOf("numeric(15,2)", "-9999999999999.99", "0.01", "7.00"),
		valuesOf("numeric", "-0.5", "7", "123456789012345"),
		valuesOf("numeric", "9223372036854775807", "0.000000000000001"),
		valuesOf("boolean", "0", "1"),
		valuesOf("text", awkwardTexts...),
		zeroByte("text"),
		valuesOf("varchar(3)", "", "007", "😀😀😀"),
		valuesOf("blob", awkwardBytes...),
		valuesOf("date", "0001-01-01", "9999-12-31"),
		valuesOf("time", "00:00:00", "23:59:59.999999"),
		valuesOf("timestamp", "0001-01-01 00:00:00", "9999-12-31 23:59:59.999999"),
		valuesOf("timestamptz", "1969-12-31 23:59:59.5+00:00"),
		valuesOf("uuid", someUUIDs...),
	},
	testdb.Postgres: {
		valuesOf("smallint", "-32768", "32767"),
		valuesOf("integer", "-2147483648", "2147483647"),
		valuesOf("bigint", int64Limits...),
		valuesOf("numeric(9,2)", "-9999999.99", "0.00", "0.01"),
		valuesOf("numeric(38,10)", "-"+nines38, "0.0000000001"),
		valuesOf("numeric(80,40)", "-0."+strings.Repeat("1", 40), strings.Repeat("9", 40)+"."+strings.Repeat("9", 40)),
		valuesOf("numeric", "-0.5", "0", "12345678901234567890.123456789012"),
		valuesOf("numeric", "1"+strings.Repeat("0", 200), "0."+strings.Repeat("0", 200)+"1"),
		valuesOf("numeric", "NaN", "Infinity", "-Infinity").onlyOn("postgres"),
		valuesOf("real", float32Limits...),
		valuesOf("double precision", float64Limits...),
		valuesOf("double precision", "NaN", "Infinity", "-Infinity").onlyOn("postgres"),
		valuesOf("boolean", "false", "true"),
		valuesOf("char(3)", "", "a", "😀😀😀"),
		valuesOf("varchar(3)", "", "a ", "😀😀😀"),
		valuesOf("text", awkwardTexts...),
		valuesOf("bytea", awkwardBytes...),
		valuesOf("date", "0001-01-01", "1582-10-10", "9999-12-31"),
		valuesOf("date", "-infinity", "0044-03-15 BC", "10000-01-01", "infinity").onlyOn("postgres"),
		valuesOf("time", "00:00:00", "23:59:59.999999"),
		valuesOf("time(0)", "24:00:00").onlyOn("sqlite", "postgres", "mysql"),
		valuesOf("timetz", "00:00:00+14", "23:59:59.999999-05:30"),
		valuesOf("timestamp", "0001-01-01 00:00:00", "9999-12-31 23:59:59.999999"),
		valuesOf("timestamp(0)", "-infinity", "2026-03-29 02:30:00", "infinity").onlyOn("postgres"),
		valuesOf("timestamptz", "0001-01-01 00:00:00+00", "9999-12-31 23:59:59.999999+00"),
		valuesOf("timestamptz(3)", "-infinity", "2026-10-25 00:30:00.001+00", "infinity").onlyOn("postgres"),
		valuesOf("interval", "-178000000 years", "00:00:00.000001", "1 year 2 mons -3 days +25:00:00"),
		valuesOf("uuid", someUUIDs...),
		valuesOf("json", `{"b":1,  "a":1.50}`, "null", `"é\n"`),
		valuesOf("jsonb", `{"a": 1.50, "b": [null]}`, "null", `"é\n"`),
		valuesOf("xml", "<a>é</a>"),
		valuesOf("integer[]", "{}", "{{1,2},{3,NULL}}", "[0:1]={1,2}"),
		valuesOf("text[]", `{"",NULL,"NULL","a,\"b\\"}`),
		valuesOf("mood", "sad", "ok", "Glad"),
		valuesOf("mood[]", "{ok,sad}"),
		valuesOf("pair", `(1,"a b")`, "(2,)"),
		valuesOf("price", "0.00", "9999.99"),
		valuesOf("tags", "{abc}"),
		valuesOf("inet", "10.0.0.1", "2001:db8::/32"),
		valuesOf("bit varying(9)", "0", "000000001"),
		valuesOf("int4range", "empty", "[1,5)"),
		valuesOf("point", "(0.1,-2)"),
	},
	testdb.MySQL: {
		valuesOf("tinyint(1)", "-128", "1", "127"),
		valuesOf("tinyint unsigned", "0", "255"),
		valuesOf("smallint", "-32768", "32767"),
		valuesOf("mediumint unsigned", "16777215"),
		valuesOf("int unsigned", "4294967295"),
		valuesOf("bigint", int64Limits...),
		valuesOf("bigint unsigned", "0", "18446744073709551615"),
		valuesOf("bit(1)", "0", "1"),
		valuesOf("bit(64)", "5", "18446744073709551615"),
		valuesOf("year", "1901", "2155"),
		valuesOf("decimal(9,2)", "-9999999.99", "0.00", "0.01"),
		valuesOf("decimal(65,30)", "-"+strings.Repeat("9", 35)+"."+strings.Repeat("9", 30)),
		valuesOf("float", float32Limits...),
		valuesOf("double", float64Limits...),
		valuesOf("char(3) CHARACTER SET utf8mb4", "", "a", "😀😀😀"),
		valuesOf("varchar(3) CHARACTER SET latin1", "", "é€ÿ"),
		valuesOf("varchar(3) CHARACTER SET cp1251", "Жук"),
		valuesOf("varchar(3) CHARACTER SET utf16", "😀é "),
		valuesOf("text CHARACTER SET utf8mb4", awkwardTexts...),
		zeroByte("text CHARACTER SET utf8mb4"),
		valuesOf("binary(2)", `\x0000`, `\xff00`),
		valuesOf("blob", awkwardBytes...),
		valuesOf("enum('b','a','1')", "1", "a", "b"),
		valuesOf("set('b','a')", "a", "b,a"),
		valuesOf("json", `{"a": 1.5, "b": [null]}`, "null"),
		valuesOf("date", "0001-01-01", "9999-12-31"),
		valuesOf("date", "0000-00-00", "2026-00-00").onlyOn("mysql"),
		valuesOf("time(6)", "-838:59:59", "00:00:00.000001", "838:59:59"),
		valuesOf("datetime(6)", "1000-01-01 00:00:00", "9999-12-31 23:59:59.999999"),
		valuesOf("datetime", "0000-00-00 00:00:00").onlyOn("mysql"),
		valuesOf("timestamp(6)", "1970-01-01 00:00:01", "2038-01-19 03:14:07.999999"),
	},
	testdb.SQLServer: {
		valuesOf("tinyint", "0", "255"),
		valuesOf("smallint", "-32768", "32767"),
		valuesOf("int", "-2147483648", "2147483647"),
		valuesOf("bigint", int64Limits...),
		valuesOf("bit", "0", "1"),
		valuesOf("decimal(9,2)", "-9999999.99", "0.00", "0.01"),
		valuesOf("decimal(38,10)", "-"+nines38, "0.0000000001"),
		valuesOf("money", "-922337203685477.5808", "0.0001", "922337203685477.5807"),
		valuesOf("smallmoney", "-214748.3648", "214748.3647"),
		valuesOf("real", float32Limits...),
		valuesOf("float", float64Limits...),
		valuesOf("char(3)", "", "a", "é€ÿ"),
		valuesOf("varchar(3)", "", "a ", "é€ÿ"),
		valuesOf("varchar(max)", strings.Repeat("é", 9000)),
		valuesOf("nchar(3)", "", "日本語"),
		valuesOf("nvarchar(3)", "", "a😀"),
		valuesOf("nvarchar(max)", awkwardTexts[1:4]...),
		valuesOf("binary(2)", `\x0000`, `\xff00`),
		valuesOf("varbinary(max)", awkwardBytes[1:]...),
		valuesOf("varbinary(9)", awkwardBytes[0]), // As a key it is the same as a zero byte.
		valuesOf("date", "0001-01-01", "9999-12-31"),
		valuesOf("time(6)", "00:00:00", "23:59:59.999999"),
		valuesOf("smalldatetime", "1900-01-01T00:00:00", "2079-06-06T23:59:00"),
		valuesOf("datetime", "1753-01-01T00:00:00.003", "9999-12-31T23:59:59.997"),
		valuesOf("datetime2(6)", "0001-01-01T00:00:00", "9999-12-31T23:59:59.999999"),
		valuesOf("datetimeoffset(6)", "2026-01-01T00:00:00.000001+14:00", "9999-12-31T23:59:59.999999+00:00"),
		valuesOf("uniqueidentifier", someUUIDs...),
	},
}

// respelledSamples hold values that PostgreSQL stores in a spelling of its own, or rounds.
var respelledSamples = []typeSample{
	valuesOf("numeric", "+.5", "-0", "1e3", "nan"),
	valuesOf("numeric(4,1)", "1.25", "-0.04", "NaN"),
	valuesOf("real", "0.1000000001", "16777217", "inf", "1e-45"),
	valuesOf("char(4)", "a  "),
	valuesOf("boolean", "yes", "F"),
	valuesOf("time(1)", "1:02:03.46"),
	valuesOf("timestamp(2)", "2026-12-31T23:59:59.999", "2026-01-01"),
	valuesOf("timestamptz(0)", "2026-01-01 05:45:00.6+05:45", "1800-01-01T00:00:00Z"),
	valuesOf("interval", "36 hours", "P1Y2M", "1.5 weeks"),
	valuesOf("interval day to minute", "1 day 02:03:04"),
	valuesOf("uuid", "A0EEBC999C0B4EF8BB6D6BB9BD380A11"),
	valuesOf("bytea", `\xFF0a`),
	valuesOf("jsonb", `{"b":1e2,"a":0,"a":"\u00e9"}`, "[ ]"),
	valuesOf("numeric(3,1)[]", "{ 1, 2.25 }"),
	valuesOf("timestamptz[]", `{"2026-01-01 01:00+01"}`),
	valuesOf("price", "1.005"),
	valuesOf("tags", `{ "a" }`),
	valuesOf("cidr", "10.1"),
	valuesOf("int4range", "(1,5]"),
}
