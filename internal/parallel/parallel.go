// Package parallel spreads the work on a stream over the cores, and keeps the stream's order.
//
// The input is read on another goroutine, and ahead of the output, so its items must be the
// reader's to keep. All goroutines have ended when the output does.
package parallel

import (
	"iter"
	"sync"

	"github.com/rowdelta/rowdelta/row"
)

// Expand is [row.Expand] with about that many steps under way at once. A step should be worth a
// goroutine. What one returns beside an error is yielded before the error.
func Expand[In, Out any](in iter.Seq2[In, error], workers int, step func(In) ([]Out, error)) iter.Seq2[Out, error] {
	type task struct {
		done sync.WaitGroup
		made []Out
		err  error
	}
	return row.Produce(func(emit func(Out) error) error {
		tasks, stop := make(chan *task, workers), make(chan struct{})
		go func() {
			defer close(tasks)
			for item, err := range in {
				t := &task{err: err}
				if err == nil {
					t.done.Go(func() { t.made, t.err = step(item) })
				}
				tasks <- t
				select {
				case <-stop:
					return
				default:
				}
			}
		}()
		defer func() {
			close(stop)
			for t := range tasks {
				t.done.Wait()
			}
		}()
		for t := range tasks {
			t.done.Wait()
			if err := row.Each(row.Stream(t.made...), emit); err != nil {
				return err
			}
			if t.err != nil {
				return t.err
			}
		}
		return nil
	})
}

// Map is [row.Map] for small steps, which it takes in batches. Weigh gives an item's size in bytes.
func Map[In, Out any](in iter.Seq2[In, error], workers int, weigh func(In) int, step func(In) (Out, error)) iter.Seq2[Out, error] {
	return Expand(batches(in, weigh), workers, func(batch []In) ([]Out, error) {
		made := make([]Out, 0, len(batch))
		for _, item := range batch {
			out, err := step(item)
			if err != nil {
				return made, err
			}
			made = append(made, out)
		}
		return made, nil
	})
}

// Ahead makes the next items of a stream while the reader is busy with the earlier ones.
func Ahead[T any](in iter.Seq2[T, error], weigh func(T) int) iter.Seq2[T, error] {
	return Expand(batches(in, weigh), 1, func(batch []T) ([]T, error) { return batch, nil })
}

// batchSize is about a millisecond's work.
const batchSize = 256 << 10

func batches[T any](in iter.Seq2[T, error], weigh func(T) int) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		var batch []T
		size := 0
		for item, err := range in {
			if err != nil {
				if yield(batch, nil) {
					yield(nil, err)
				}
				return
			}
			if batch, size = append(batch, item), size+weigh(item); size < batchSize {
				continue
			}
			if !yield(batch, nil) {
				return
			}
			batch, size = make([]T, 0, len(batch)+len(batch)/8), 0
		}
		yield(batch, nil)
	}
}
