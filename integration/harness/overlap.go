package harness

import (
	"slices"
	"sync"
)

// Together runs a statement from several goroutines at once, and returns the sum of their counts.
func Together(writers int, write func(writer int) *Outcome) (sum int) {
	outcomes := make([]*Outcome, writers)
	var group sync.WaitGroup
	start := make(chan struct{})
	for i := range outcomes {
		group.Go(func() {
			<-start
			outcomes[i] = write(i)
		})
	}
	close(start)
	group.Wait()
	for _, o := range outcomes {
		o.T.Helper()
		sum += int(o.Writes(int(o.Affected)).Affected)
	}
	return sum
}

// EitherWay returns the numbers from first to last, backwards for every other writer.
func EitherWay(writer, first, last int) []int {
	numbers := IDs(first, last)
	if writer%2 == 1 {
		slices.Reverse(numbers)
	}
	return numbers
}
