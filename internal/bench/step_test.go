package bench_test

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"testing"
)

func play(ctx context.Context, run runner, s *script) error {
	answer, err := run(context.WithValue(ctx, scriptKey{}, s))
	if err == nil && (answer != "done" || s.echoed != s.calls) {
		err = fmt.Errorf("the answer is %q after %d of %d calls", answer, s.echoed, s.calls)
	}
	return err
}

func BenchmarkStep(b *testing.B) {
	for _, contender := range contenders {
		for _, n := range []int{10, 100, 1000} {
			b.Run(fmt.Sprintf("%s/%d", contender.name, n), func(b *testing.B) {
				run, err := contender.build()
				if err != nil {
					b.Fatal(err)
				}
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				for b.Loop() {
					if err := play(b.Context(), run, &script{calls: n}); err != nil {
						b.Fatal(err)
					}
				}
				runtime.ReadMemStats(&after)
				steps := float64(b.N * n)
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/steps, "ns/step")
				b.ReportMetric(float64(after.Mallocs-before.Mallocs)/steps, "allocs/step")
				b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/steps, "B/step")
			})
		}
	}
}

// BenchmarkLiveRuns holds 1,000 runs of one agent in their model call after ten steps, and weighs heap and stacks.
func BenchmarkLiveRuns(b *testing.B) {
	const runs = 1000
	for _, contender := range contenders {
		b.Run(contender.name, func(b *testing.B) {
			run, err := contender.build()
			if err != nil {
				b.Fatal(err)
			}
			var most float64
			for b.Loop() {
				var waiting, finished sync.WaitGroup
				release, before := make(chan struct{}), inUse()
				waiting.Add(runs)
				for range runs {
					finished.Go(func() {
						if err := play(b.Context(), run, &script{calls: 10, beforeAnswer: func() { waiting.Done(); <-release }}); err != nil {
							panic(err)
						}
					})
				}
				waiting.Wait()
				most = max(most, inUse()-before)
				close(release)
				finished.Wait()
			}
			b.ReportMetric(most/runs/1024, "KiB/run")
		})
	}
}

func inUse() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}
