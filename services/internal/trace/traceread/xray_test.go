package traceread

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestUsualTimesAreReadExactlyAsParseFloatReadsThem(t *testing.T) {
	random, after := rand.New(rand.NewPCG(1, 2)), strings.Repeat(",", 24)
	for range 100_000 {
		digits := fmt.Sprintf("%017d", random.Int64N(1e17))
		for _, text := range []string{"1." + digits[:8+random.IntN(9)] + "E9", "1" + digits[:9] + "." + digits[9:10+random.IntN(8)]} {
			wanted, err := strconv.ParseFloat(text, 64)
			if seconds, length := usualSeconds(text + after); err != nil || seconds != wanted || length != len(text) {
				require.FailNow(t, "misread", "%s as %f with %d bytes", text, seconds, length)
			}
		}
	}
	for _, text := range []string{
		"1.7E9", "1.64146211954E8", "1.64146211954E91", "1.64146211954e9", "1.64146211954512345E9", "1.641462119545",
		"1641462119", "1641462119.", "1641462119.123456789", "1641462119.5E1", "16414621195.45", "1e41462119.5", "2641462119.5", `"1641462119.5"`,
	} {
		_, length := usualSeconds(text + after)
		require.Zero(t, length, text)
	}
}
