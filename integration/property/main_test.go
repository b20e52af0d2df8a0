package property

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/rowdelta/rowdelta/internal/testdb"
)

// serverShare is how many cases SQLite gets for each one that a server gets.
const serverShare = 8

var cases = flag.Int("cases", 32, "random cases per property on SQLite; a server gets an eighth")

func TestMain(m *testing.M) {
	setFlag("rapid.seed", "1")
	setFlag("rapid.nofailfile", "true")
	os.Exit(testdb.Main(m))
}

func setFlag(name, value string) {
	if err := flag.Set(name, value); err != nil {
		panic(err)
	}
}

// forAll checks a property on every engine, each case in a world of its own.
func forAll(t *testing.T, property func(*world)) {
	testdb.Each(t, func(t *testing.T, engine *testdb.Engine) {
		n := *cases
		if engine != testdb.SQLite {
			n = max(n/serverShare, 1)
		}
		setFlag("rapid.checks", strconv.Itoa(n))
		db, root, count := engine.New(t), t.TempDir(), 0
		rapid.Check(t, func(t *rapid.T) {
			count++
			w := &world{T: t, db: db, dir: fmt.Sprint(root, "/", count)}
			w.must(os.Mkdir(w.dir, 0o700))
			defer func() { w.must(os.RemoveAll(w.dir)) }()
			w.run("DROP TABLE IF EXISTS t")
			property(w)
		})
	})
}
