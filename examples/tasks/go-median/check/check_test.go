package median

import "testing"

func TestCheck(t *testing.T) {
	values := []float64{9, 1, 4, 2}
	if Median(values) != 3 || values[0] != 9 || Median([]float64{5, 1, 2}) != 2 || Median(nil) != 0 {
		t.Fatal("wrong median, or the input changed")
	}
}
