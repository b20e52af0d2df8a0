package property

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/history"
)

func TestHistoryAgreesWithModel(t *testing.T) { forAll(t, playSnapshots) }

func TestHistoryCanBePlannedAndReversed(t *testing.T) {
	forAll(t, func(w *world) {
		w.roundTrip = true
		playSnapshots(w)
	})
}

// playSnapshots loads a snapshot on each of a few days, and on some days more than one.
func playSnapshots(w *world) {
	w.drawColumns(w.flip("null keys"))
	d := drawDimension(w, false)
	d.drawTypes()
	d.create()
	m := &historyModel{dimension: d, versions: map[string][]*version{}}
	snapshots := map[int][]record{}
	var snapshot []record
	for range 1 + w.upTo("more days", 4) {
		m.today += oneOf(w, "days later", 1, 0, 30)
		job := w.drawJob(d.job)
		job.History.AsOf = day(m.today)
		snapshot = w.distinct(w.drawRecords(snapshot))
		snapshots[m.today] = w.drawSource(&job, w.multiply(snapshot))
		before, want := w.read(), m.load(snapshots[m.today])
		w.expectTally(w.load(job), want)
		w.expectTable(m.table())
		d.expectPastKept(before)
		w.expectRerunIdle(job)
	}
	d.expectSound()
	for today, snapshot := range snapshots {
		d.expectAsOf(today, snapshot)
	}
}

// expectPastKept checks that every stored row is still there, with its generated key and, if it had
// been closed, its type 2 values and dates.
func (d *dimension) expectPastKept(before []record) {
	h, now := &d.job.History, map[string]bool{}
	fixed := slices.Concat(names(d.keys), d.type2, h.Type0, []string{"sk", "since", "until", "seq"})
	for _, r := range d.read() {
		now[r.pick(fixed)], now[r["sk"]+d.keyOf(r)] = true, true
	}
	for _, r := range before {
		if !now[r["sk"]+d.keyOf(r)] || !d.isCurrent(r) && !now[r.pick(fixed)] {
			d.Fatalf("the past has changed: %v", r)
		}
	}
}

// expectAsOf queries the table as its users do. Keys that were not in the day's snapshot are seen
// too if they are never closed, or are dated back by --first-from.
func (d *dimension) expectAsOf(today int, snapshot []record) {
	h := &d.job.History
	if h.ValidFrom == "" || h.ValidTo == "" {
		return
	}
	present, at := map[string]bool{}, d.spell(day(today))
	for _, r := range snapshot {
		present[d.keyOf(r)] = true
	}
	exact := d.job.Deletes == rowdelta.CloseDeletes && h.FirstFrom.IsZero()
	held := slices.DeleteFunc(d.read(), func(r record) bool {
		ended := r["until"] != null && (r["until"] < at || r["until"] == at && !h.EndInclusive)
		return r["since"] > at || ended || !exact && !present[d.keyOf(r)]
	})
	columns := append(names(d.keys), d.type2...)
	d.expectSame("the table as of "+at, picked(held, columns), picked(snapshot, columns))
}

// A historyModel keeps a list of versions per key.
type historyModel struct {
	*dimension
	versions map[string][]*version
	today    int
	lastKey  int
	tally
}

func (m *historyModel) table() (table []record) {
	for _, versions := range m.versions {
		table = append(table, m.render(versions)...)
	}
	return table
}

func (m *historyModel) load(snapshot []record) tally {
	before, present := map[*version]version{}, map[string]bool{}
	for _, versions := range m.versions {
		for _, v := range versions {
			before[v] = *v
		}
	}
	m.tally = tally{}
	for _, r := range snapshot {
		present[m.keyOf(r)] = true
		m.take(r)
	}
	for key, versions := range m.versions {
		if last := versions[len(versions)-1]; !present[key] && last.to == open && m.job.Deletes == rowdelta.CloseDeletes {
			last.to = m.today
			m.Deleted++
		}
	}
	for v, old := range before {
		if v.to != old.to || !maps.Equal(v.values, old.values) {
			m.Updates++
		}
	}
	return m.tally
}

func (m *historyModel) take(r record) {
	h, key := &m.job.History, m.keyOf(r)
	if m.versions[key] == nil {
		m.New++
		first := r.with(record{"zone": "1", "previous": null})
		if m.add(key, first); !h.FirstFrom.IsZero() {
			m.versions[key][0].from = firstDay
		}
		return
	}
	last := m.versions[key][len(m.versions[key])-1]
	compared := slices.DeleteFunc(names(m.values), func(name string) bool { return slices.Contains(slices.Concat(h.Type0, m.job.Ignore), name) })
	switch {
	case last.to != open:
		m.New++
		last = m.add(key, last.values)
	case last.values.pick(compared) == r.pick(compared):
		m.Identical++
		return
	case last.values.pick(m.type2) == r.pick(m.type2), h.SameInstant == history.Correct && last.from == m.today:
		m.Changed++
	default:
		m.Changed++
		last.to = m.today
		last = m.add(key, last.values)
	}
	m.overwrite(last, r)
}

func (m *historyModel) add(key string, values record) *version {
	m.Inserts++
	m.lastKey += int(cmp.Or(m.job.Increment, 1))
	v := &version{values: values.with(record{"sk": strconv.Itoa(m.lastKey)}), from: m.today, to: open}
	m.versions[key] = append(m.versions[key], v)
	return v
}

func (m *historyModel) overwrite(v *version, r record) {
	h, old := &m.job.History, v.values
	v.values = old.with(r)
	for _, name := range h.Type0 {
		v.values[name] = old[name]
	}
	for _, pair := range h.Type3 {
		if old[pair.Column] != r[pair.Column] {
			v.values[pair.Previous] = old[pair.Column]
		}
	}
	for _, name := range h.Type1 {
		for _, other := range m.versions[m.keyOf(r)] {
			other.values = other.values.with(record{name: r[name]})
		}
	}
}
