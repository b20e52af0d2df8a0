package rowdelta

import (
	"iter"
	"sync"

	"github.com/rowdelta/rowdelta/row"
)

// A judge takes one key's rows. It returns a verdict for each, and the writes that follow from them.
type judge func(row.Group) (verdicts, writes []row.Change, err error)

// A judgement is a group and what a judge made of it.
type judgement struct {
	row.Group
	verdicts, writes []row.Change
	err              error
}

func (j judge) of(g row.Group) judgement {
	verdicts, writes, err := j(g)
	return judgement{g, verdicts, writes, err}
}

// docketSize is the weight of the groups that one goroutine judges at a time: a millisecond's work.
const docketSize = 256 << 10

type docket struct {
	cases []judgement
	size  int
	done  sync.WaitGroup
}

// ahead yields the judgements in order, and makes the next ones meanwhile. The judge must be safe
// for use by several goroutines.
func (j judge) ahead(groups iter.Seq2[row.Group, error], workers int) iter.Seq2[judgement, error] {
	return row.Produce(func(emit func(judgement) error) error {
		dockets, turn := make([]docket, workers+1), 0
		defer func() {
			for i := range dockets {
				dockets[i].done.Wait()
			}
		}()
		// pass starts the docket that is being filled, and empties the oldest to take its place.
		pass := func() error {
			dockets[turn].start(j)
			turn = (turn + 1) % len(dockets)
			return dockets[turn].finish(emit)
		}
		err := row.Each(groups, func(g row.Group) error {
			d := &dockets[turn]
			if d.cases, d.size = append(d.cases, judgement{Group: g}), d.size+weigh(g); d.size < docketSize {
				return nil
			}
			return pass()
		})
		for i := 0; i < len(dockets) && err == nil; i++ {
			err = pass()
		}
		return err
	})
}

func (d *docket) start(j judge) {
	d.done.Go(func() {
		for i := range d.cases {
			d.cases[i] = j.of(d.cases[i].Group)
		}
	})
}

func (d *docket) finish(emit func(judgement) error) error {
	d.done.Wait()
	cases := d.cases
	d.cases, d.size = d.cases[:0], 0
	return row.Each(row.Stream(cases...), emit)
}

// weigh returns about how many bytes a group holds.
func weigh(g row.Group) (size int) {
	const valueSize = 24
	add := func(r row.Row) {
		for _, v := range r {
			size += valueSize + len(v.Text())
		}
	}
	for _, record := range g.Source {
		add(record.Row)
	}
	for _, stored := range g.Target {
		add(stored)
	}
	return size
}
