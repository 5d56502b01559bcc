package mask_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/architect-sdk/architect/internal/mask"
)

// The time must not grow with the number of secrets, as each line of a private key is one.
func BenchmarkFinder(b *testing.B) {
	content := bytes.Repeat([]byte("func main() { token := os.Getenv(\"TOKEN\") } // some ordinary code\n"), 1<<14)
	for _, count := range []int{1, 100} {
		b.Run(fmt.Sprint(count, " secrets"), func(b *testing.B) {
			var secrets []string
			for i := range count {
				secrets = append(secrets, fmt.Sprintf("%x-9f8e7d6c5b", i*7919))
			}
			finder := mask.NewFinder(secrets)
			b.SetBytes(int64(len(content)))
			for b.Loop() {
				finder.In(content)
			}
		})
	}
}
