package rowdelta

import (
	"iter"

	"github.com/rowdelta/rowdelta/internal/parallel"
	"github.com/rowdelta/rowdelta/row"
)

// A judge takes one key's rows. It returns a verdict for each, and the writes that follow from them.
type judge func(row.Group) (verdicts, writes []row.Change, err error)

// A judgement is a group and what a judge made of it.
type judgement struct {
	row.Group
	verdicts, writes []row.Change
}

func (j judge) of(g row.Group) (judgement, error) {
	verdicts, writes, err := j(g)
	return judgement{g, verdicts, writes}, err
}

// all yields the groups' judgements in order. The judge must be safe for use by several goroutines.
func (j judge) all(groups iter.Seq2[row.Group, error], workers int) iter.Seq2[judgement, error] {
	return parallel.Map(groups, workers, weigh, j.of)
}

func weigh(g row.Group) (size int) {
	for _, record := range g.Source {
		size += record.Row.Size()
	}
	for _, stored := range g.Target {
		size += stored.Size()
	}
	return size
}
