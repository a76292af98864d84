package simulate

import (
	"context"
	"iter"

	"github.com/seatbelt/seatbelt/simulate/record"
)

// Run yields the result of each record, in order. Reading, judging and the
// caller's own work on the results each go on at the same time.
func (s *Simulator) Run(ctx context.Context, records iter.Seq[*record.Record]) iter.Seq[Result] {
	read := ahead(func(yield func(Result) bool) {
		for r := range records {
			if !yield(Result{Record: r}) {
				return
			}
		}
	})
	return ahead(func(yield func(Result) bool) {
		for r := range read {
			if !yield(s.Judge(ctx, r.Record)) {
				return
			}
		}
	})
}

// ahead runs a sequence on a goroutine of its own, a batch or two in front of its consumer.
func ahead(results iter.Seq[Result]) iter.Seq[Result] {
	const batchLength, batchBytes = 256, 1 << 20
	return func(yield func(Result) bool) {
		batches, stop := make(chan []Result, 1), make(chan struct{})
		defer close(stop)
		go func() {
			defer close(batches)
			batch, size := make([]Result, 0, batchLength), 0
			send := func() bool {
				select {
				case batches <- batch:
					batch, size = make([]Result, 0, batchLength), 0
					return true
				case <-stop:
					return false
				}
			}
			for r := range results {
				batch, size = append(batch, r), size+r.Record.Size
				if (len(batch) == batchLength || size >= batchBytes || r.Record.Last) && !send() {
					return
				}
			}
			send()
		}()
		for batch := range batches {
			for _, r := range batch {
				if !yield(r) {
					return
				}
			}
		}
	}
}
